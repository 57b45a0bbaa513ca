//! A `.tf.json` file. Landfall follows its calls of modules, and does not rewrite it.

use serde_json::Value;

use crate::object::{entries, items};

pub(super) struct JsonFile {
    /// From the root.
    pub path: String,
    pub text: String,
    value: Value,
}

impl JsonFile {
    pub fn parse(path: String, text: String) -> Result<Self, serde_json::Error> {
        let value = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        Ok(Self { path, text, value })
    }

    /// Whether it has a top-level block of this type.
    pub fn has_key(&self, block_type: &str) -> bool {
        objects(&self.value).any(|top| top.get(block_type).is_some())
    }

    /// The type, the label and the body of each resource.
    pub fn resources(&self) -> Vec<((String, String), &Value)> {
        let mut resources = Vec::new();
        let groups = objects(&self.value).flat_map(|top| objects(&top["resource"]));
        for (resource_type, labelled) in groups.flat_map(entries) {
            for (label, bodies) in objects(labelled).flat_map(entries) {
                resources.extend(objects(bodies).map(|body| ((resource_type.clone(), label.clone()), body)));
            }
        }
        resources
    }

    /// The name and the source of each call.
    pub fn calls(&self) -> Vec<(String, String)> {
        let groups = objects(&self.value).flat_map(|top| objects(&top["module"]));
        let source = |(name, call): (&String, &Value)| {
            let source = objects(call).find_map(|body| body["source"].as_str())?;
            Some((name.clone(), source.to_owned()))
        };
        groups.flat_map(entries).filter_map(source).collect()
    }
}

/// At each level of a block, Terraform takes an object or a list of objects.
fn objects(value: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(value).chain(items(value)).filter(|it| it.is_object())
}
