//! The object in the attributes of a `kubectl_manifest`.

use serde_json::Value;

use crate::object::{read_documents, text_of};

pub fn yaml_body(resource: &Value) -> Value {
    let mut documents = read_documents(text_of(&resource["yaml_body"])).into_iter().flatten();
    documents.next().map(|document| document.value).unwrap_or_default()
}
