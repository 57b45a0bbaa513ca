//! The `name<TAB>json` tables in `assets/`, parsed an entry at a time so that start-up costs nothing.

use std::sync::OnceLock;

use serde::de::DeserializeOwned;

pub struct Table<T>(Vec<(&'static str, &'static str, OnceLock<Option<T>>)>);

impl<T: DeserializeOwned> Table<T> {
    /// `text` is sorted by name.
    pub fn new(text: &'static str) -> Self {
        Self(
            text.lines()
                .filter_map(|line| line.split_once('\t'))
                .map(|(name, json)| (name, json, OnceLock::new()))
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> Option<(&'static str, &T)> {
        let (name, json, parsed) = &self.0[self.0.binary_search_by_key(&name, |entry| entry.0).ok()?];
        Some((name, parsed.get_or_init(|| serde_json::from_str(json).ok()).as_ref()?))
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|entry| entry.0)
    }
}
