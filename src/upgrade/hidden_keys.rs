//! The labels and annotations that the provider reads only where the state has them, and so not in an import.

use regex::Regex;

use crate::hcl::{Entry, Shape};
use crate::provider::is_hidden_key;
use crate::terraform::{CodeTree, Module};

pub(super) const MAPS: [&str; 2] = ["labels", "annotations"];

/// The patterns of `ignore_labels` and `ignore_annotations` in all provider blocks, each with its map.
/// `None` stands for one that only Terraform can work out, and that may match any key.
pub(super) struct HiddenKeys(Vec<(&'static str, Option<Regex>)>);

impl HiddenKeys {
    pub fn in_code(code: &CodeTree) -> Self {
        let pattern = |item: &Entry| match &item.shape {
            Shape::Text(text) => Regex::new(text).ok(),
            _ => None,
        };
        let mut patterns = Vec::new();
        let blocks = code.modules.iter().flat_map(Module::blocks_in_either_syntax);
        let blocks = blocks.map(|(_, block)| block);
        for provider in blocks.filter(|block| block.name == "provider" && block.labels == ["kubernetes"]) {
            for map in MAPS {
                match provider.child(&format!("ignore_{map}")) {
                    Some(list) if list.shape == Shape::List => {
                        patterns.extend(list.children.iter().map(|item| (map, pattern(item))));
                    }
                    Some(_) => patterns.push((map, None)),
                    None => {}
                }
            }
        }
        Self(patterns)
    }

    /// Whether a pattern that can be read matches the key.
    pub fn surely_ignores(&self, map: &str, key: &str) -> bool {
        let mut patterns = self.0.iter().filter(|(of, _)| *of == map);
        patterns.any(|(_, pattern)| pattern.as_ref().is_some_and(|it| it.is_match(key)))
    }

    /// Whether the provider may hide the key.
    pub fn has(&self, map: &str, key: &str) -> bool {
        let mut patterns = self.0.iter().filter(|(of, _)| *of == map);
        is_hidden_key(key) || patterns.any(|(_, pattern)| pattern.as_ref().is_none_or(|it| it.is_match(key)))
    }
}
