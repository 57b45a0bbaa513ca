//! How an entry of any JSON answer names its object.

use serde_json::Value;

use crate::object::ObjectId;

pub fn identified(id: &ObjectId, mut entry: Value) -> Value {
    for (key, value) in [
        ("object", &id.to_string()),
        ("group", &id.group),
        ("kind", &id.kind),
        ("namespace", &id.namespace),
        ("name", &id.name),
    ] {
        entry[key] = value.as_str().into();
    }
    entry
}
