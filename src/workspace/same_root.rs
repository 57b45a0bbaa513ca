//! Noticing a provider that is configured from a cluster which the same root makes.
//!
//! A `kubernetes_manifest` is planned against its cluster, so such a root cannot be planned once that cluster is gone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::block_key::BlockKey;
use super::root::Root;
use crate::hcl::{Selector, references};
use crate::provider::ProviderName;

/// The resource or the module of the root that the provider's block reads, also through locals and data sources.
pub(super) fn maker_of_cluster(root: &Root, provider: &ProviderName) -> Option<String> {
    let key = BlockKey::Provider {
        name: provider.name.clone(),
        alias: provider.alias.clone(),
    };
    let (mut unread, mut seen) = (vec![root.block(&key)?.to_owned()], HashSet::new());
    while let Some(code) = unread.pop() {
        for reference in references(&format!("{code}\n")).unwrap_or_default() {
            let names: Vec<_> = reference.selectors.iter().map_while(name_of).collect();
            if !seen.insert(names.join(".")) {
                continue;
            }
            match names[..] {
                ["local", name, ..] => unread.extend(local(root, name)),
                ["data", kind, name, ..] => unread.extend(block(root, "data", &[kind, name])),
                ["module", name, ..] => return Some(format!("module.{name}")),
                [kind, name, ..] if block(root, "resource", &[kind, name]).is_some() => {
                    return Some(format!("{kind}.{name}"));
                }
                _ => {}
            }
        }
    }
    None
}

/// A name for the root that should have the objects instead.
pub(super) fn folder_beside(root: &Path) -> PathBuf {
    match root.file_name() {
        Some(name) => root.with_file_name(format!("{}-objects", name.to_string_lossy())),
        None => root.join("../objects"),
    }
}

fn name_of(selector: &Selector) -> Option<&str> {
    match selector {
        Selector::Name(name) => Some(name),
        _ => None,
    }
}

fn local(root: &Root, name: &str) -> Option<String> {
    let mut blocks = root.entries().filter(|(_, block, _)| block.name == "locals");
    blocks.find_map(|(_, block, text)| Some(text[block.child(name)?.span.clone()].to_owned()))
}

fn block(root: &Root, block_type: &str, labels: &[&str]) -> Option<String> {
    let mut blocks = root.entries();
    let (_, block, text) = blocks.find(|(_, block, _)| block.name == block_type && block.labels == labels)?;
    Some(text[block.span.clone()].into())
}
