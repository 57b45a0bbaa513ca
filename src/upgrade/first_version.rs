//! Recognising code for version 1 of a provider. Version 2 spells it otherwise, and Landfall does not translate that.

use super::constraints::{self, SECOND_VERSION};
use crate::hcl::{Entry, Shape};
use crate::provider::Provider;
use crate::terraform::{CodeFile, CodeTree};

/// A phrase that says where the code shows it.
pub(super) fn sign_of(code: &CodeTree, lock: &CodeFile, provider: Provider) -> Option<String> {
    let in_lock = constraints::locked(lock, provider).filter_map(|block| block.child("version"));
    let files = code.modules.iter().flat_map(|module| &module.files);
    let in_code = files.flat_map(|file| constraints::of_provider(file, provider).map(move |entry| (&**file, entry)));
    let mut versions = in_code.chain(in_lock.map(|entry| (lock, entry)));
    let pinned = versions.find(|(_, entry)| SECOND_VERSION.is_ruled_out_by(entry));
    let spelt = || {
        code.blocks()
            .find_map(|(_, file, block)| Some((file, spelling_in(block, provider)?)))
    };
    let (file, entry) = pinned.or_else(spelt)?;
    Some(format!(
        "{} is for version 1 of the {} provider (`{}`); follow the provider's guide to version 2 first",
        file.file_and_line(entry.span.start),
        provider.name(),
        entry.name
    ))
}

/// A part of the block that only version 1 takes.
fn spelling_in(block: &Entry, provider: Provider) -> Option<&Entry> {
    let label = block.labels.first()?;
    match block.name.as_str() {
        "provider" if label == provider.name() => block.child("kubernetes").unwrap_or(block).child("load_config_file"),
        "resource" if provider == Provider::Kubernetes && label.starts_with("kubernetes_") => quantity_block_in(block),
        _ => None,
    }
}

/// A container's `limits` and `requests` were blocks, and are maps now.
fn quantity_block_in(block: &Entry) -> Option<&Entry> {
    let mut nested = block.children.iter().filter(|child| child.shape == Shape::Block);
    nested.find_map(|child| match (block.name.as_str(), child.name.as_str()) {
        ("resources", "limits" | "requests") => Some(child),
        _ => quantity_block_in(child),
    })
}
