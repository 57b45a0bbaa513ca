//! `.landfall/base.json`: each block and file as the last export generated it, for the three-way merge.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::block_key::BlockKey;
use crate::object::ObjectId;
use crate::terraform::Address;

pub(super) const BASE: &str = ".landfall/base.json";

/// Each text by the path of its root module and then its key, as in `crds/resource kubernetes_manifest.crd_x`.
/// An import has no text, and only records that it was once written.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub(super) struct Base(BTreeMap<String, String>);

impl Base {
    /// Git takes changes of neighbouring lines for a conflict, so a blank line stands between the entries.
    pub fn to_text(&self) -> String {
        let as_json = |text: &String| serde_json::to_string(text).unwrap_or_default();
        let mut lines = String::from("{\n");
        for (position, (key, text)) in self.0.iter().enumerate() {
            let gap = if position == 0 { "" } else { ",\n\n" };
            lines.extend([gap, "  ", &as_json(key), ": ", &as_json(text)]);
        }
        lines + "\n}\n"
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Takes out the entries with these keys.
    pub fn take(&mut self, is_wanted: impl Fn(&str) -> bool) -> Self {
        Self(self.0.extract_if(.., |key, _| is_wanted(key)).collect())
    }

    /// Gives the entries that the whole did not have, without their texts.
    pub fn add_to(mut self, whole: &mut Self) -> Self {
        self.0.retain(|key, _| !whole.has(key));
        for (key, text) in &mut self.0 {
            whole.0.insert(key.clone(), std::mem::take(text));
        }
        self
    }

    pub fn get(&self, root: &str, key: &BlockKey) -> Option<&str> {
        self.0.get(&format!("{root}{key}")).map(String::as_str)
    }

    /// Gives the text that it had before.
    pub fn set(&mut self, root: &str, key: &BlockKey, text: impl Into<String>) -> Option<String> {
        self.0.insert(format!("{root}{key}"), text.into())
    }

    pub fn remove(&mut self, root: &str, key: &BlockKey) -> Option<String> {
        self.0.remove(&format!("{root}{key}"))
    }

    /// The flat block of an object that a module holds.
    pub fn member(&self, id: &ObjectId) -> Option<&str> {
        self.0.get(&format!("member {id}")).map(String::as_str)
    }

    pub fn set_member(&mut self, id: &ObjectId, block: Option<&str>) {
        match block {
            Some(block) => self.0.insert(format!("member {id}"), block.into()),
            None => self.0.remove(&format!("member {id}")),
        };
    }

    /// For a file that a block reads. Gives the text that it had before.
    pub fn set_file(&mut self, path: &str, text: &str) -> Option<String> {
        self.0.insert(format!("file {path}"), text.into())
    }

    pub fn remove_file(&mut self, path: &str) -> Option<String> {
        self.0.remove(&format!("file {path}"))
    }

    pub fn file(&self, path: &str) -> Option<(&str, &str)> {
        let (key, text) = self.0.get_key_value(&format!("file {path}"))?;
        Some((key.strip_prefix("file ")?, text))
    }

    /// The files in a folder, at any depth, each after its path.
    pub fn files_in(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let prefix = format!("file {folder}/");
        let inside = self
            .0
            .range(prefix.clone()..)
            .take_while(move |(key, _)| key.starts_with(&prefix));
        inside.filter_map(|(key, text)| Some((key.strip_prefix("file ")?, text.as_str())))
    }

    /// The resources of a root, each with its text.
    pub fn resources(&self, root: &str) -> impl Iterator<Item = (Address, &str)> {
        self.blocks(root, "resource")
            .filter_map(|(address, text)| Some((address.parse().ok()?, text)))
    }

    pub fn variables(&self, root: &str) -> impl Iterator<Item = &str> {
        self.blocks(root, "variable").map(|(name, _)| name)
    }

    pub fn sensitive_variables(&self, root: &str) -> impl Iterator<Item = &str> {
        let sensitive = self
            .blocks(root, "variable")
            .filter(|(_, text)| text.contains("\n  sensitive "));
        sensitive.map(|(name, _)| name)
    }

    pub fn has_imports(&self, root: &str) -> bool {
        self.blocks(root, "import").next().is_some()
    }

    /// The blocks of one type in a root, each by the rest of its key.
    fn blocks(&self, root: &str, block_type: &str) -> impl Iterator<Item = (&str, &str)> {
        let prefix = format!("{root}{block_type} ");
        self.0
            .range(prefix.clone()..)
            .map_while(move |(key, text)| Some((key.strip_prefix(&prefix)?, text.as_str())))
    }

    /// Files a block under another key.
    pub fn rename(&mut self, root: &str, from: &BlockKey, to: &BlockKey) {
        if let Some(text) = self.remove(root, from) {
            self.set(root, to, text);
        }
    }
}
