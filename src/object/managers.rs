//! An object's `managedFields`: who wrote which field.

use serde_json::Value;

/// One entry of `metadata.managedFields`.
#[derive(Debug, Clone)]
pub struct Manager {
    pub name: String,
    /// Server-side apply, which owns only what it sent. An update also owns the defaults that it caused.
    pub applied: bool,
    pub subresource: String,
    /// Kept as text: the tree is several times the size of the object, and is needed only while converting.
    fields: String,
}

impl Manager {
    pub(super) fn list(managed_fields: Value) -> Vec<Self> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        super::items(&managed_fields)
            .iter()
            .map(|entry| Self {
                name: text(&entry["manager"]),
                applied: entry["operation"] == "Apply",
                subresource: text(&entry["subresource"]),
                fields: entry["fieldsV1"].to_string(),
            })
            .collect()
    }

    /// The `fieldsV1` tree.
    pub fn fields(&self) -> Value {
        serde_json::from_str(&self.fields).unwrap_or_default()
    }
}
