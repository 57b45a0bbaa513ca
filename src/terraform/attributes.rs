//! What a typed resource's attributes say of its object.

use serde_json::Value;

use crate::object::{ObjectId, text_of};
use crate::provider::kind_of_type;

/// The object of a typed resource's attributes.
pub fn typed_object(resource_type: &str, attributes: &Value) -> Option<ObjectId> {
    let ((group, kind), metadata) = (kind_of_type(resource_type)?, &attributes["metadata"][0]);
    let id = ObjectId::new(group, kind, text_of(&metadata["namespace"]), metadata["name"].as_str()?);
    Some(id).filter(|id| !id.is_release())
}
