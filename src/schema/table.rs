//! The `name<TAB>json` tables in `assets/`, parsed an entry at a time so that start-up costs nothing.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::de::DeserializeOwned;

pub struct Table<T> {
    text: &'static str,
    /// Each entry's JSON, and what that gives once it is asked for.
    by_name: HashMap<&'static str, (&'static str, OnceLock<Option<T>>)>,
}

impl<T: DeserializeOwned> Table<T> {
    pub fn new(text: &'static str) -> Self {
        let entries = rows(text).map(|(name, json)| (name, (json, OnceLock::new())));
        Self {
            text,
            by_name: entries.collect(),
        }
    }

    pub fn get(&self, name: &str) -> Option<(&'static str, &T)> {
        let (name, (json, parsed)) = self.by_name.get_key_value(name)?;
        Some((name, parsed.get_or_init(|| serde_json::from_str(json).ok()).as_ref()?))
    }

    /// In the order of the text.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        rows(self.text).map(|(name, _)| name)
    }
}

fn rows(text: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    text.lines().filter_map(|line| line.split_once('\t'))
}
