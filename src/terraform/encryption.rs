//! Keeping a copy of a state encrypted as OpenTofu keeps the state itself.
//!
//! `state pull` prints it in clear. So the copy is a small root of its own, with the same `encryption` block and a
//! local state, into which the state is pushed.

use std::path::Path;

use serde_json::{Value, json};

use super::backend_block::may_have_settings;
use super::code::files_that;
use crate::files::{FileError, list, normalised, read, stem_of};
use crate::hcl::outline;
use crate::object::items;

/// The files of a root that encrypts its state as this one does, by name. `None` where this one encrypts nothing.
pub fn encrypting_root(root: &Path) -> Result<Option<Vec<(String, String)>>, FileError> {
    if !encrypts(root) {
        return Ok(None);
    }
    let mut files = Vec::new();
    for name in list(root)? {
        let is_json = name.ends_with(".json");
        let plain_name = name.trim_end_matches(".json");
        let is_code = stem_of(plain_name).is_some();
        if !is_code && plain_name != "terraform.tfvars" && !plain_name.ends_with(".auto.tfvars") {
            continue;
        }
        let text = normalised(&read(&root.join(&name))?.unwrap_or_default());
        let kept = match (is_code, is_json) {
            (false, _) => text,
            (true, false) => encryption_in_hcl(&text),
            (true, true) => encryption_in_json(&text),
        };
        files.extend((!kept.is_empty()).then_some((name, kept)));
    }
    Ok(Some(files))
}

pub(super) fn encrypts(root: &Path) -> bool {
    let files = files_that(root, may_have_settings);
    let mut blocks = files.iter().flat_map(|file| &file.blocks);
    let has_block = blocks.any(|block| block.name == "terraform" && block.child("encryption").is_some());
    std::env::var_os("TF_ENCRYPTION").is_some() || has_block
}

/// The `encryption` block, with all that it may read.
fn encryption_in_hcl(text: &str) -> String {
    let mut kept = String::new();
    for block in outline(text).unwrap_or_default() {
        if matches!(block.name.as_str(), "variable" | "locals") {
            kept += &format!("{}\n", &text[block.span]);
        } else if let Some(encryption) = block.child("encryption").filter(|_| block.name == "terraform") {
            kept += &format!("terraform {{\n  {}\n}}\n", &text[encryption.span.clone()]);
        }
    }
    kept
}

fn encryption_in_json(text: &str) -> String {
    let file: Value = serde_json::from_str(text).unwrap_or_default();
    let mut kept = json!({});
    for key in ["variable", "locals"].into_iter().filter(|key| !file[key].is_null()) {
        kept[key] = file[key].clone();
    }
    // Blocks may be given as a list.
    let mut blocks = items(&file["terraform"]).iter().chain([&file["terraform"]]);
    if let Some(encryption) = blocks.find_map(|block| block.get("encryption")) {
        kept["terraform"] = json!({"encryption": encryption});
    }
    kept.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encryption_is_found_in_any_block_of_a_list() {
        let root = tempfile::tempdir().expect("a folder");
        let code = json!({"terraform": [{"required_version": ">= 1.7"}, {"encryption": {"state": {}}}]});
        std::fs::write(root.path().join("main.tf.json"), code.to_string()).expect("a writable folder");
        let kept = json!({"terraform": {"encryption": {"state": {}}}}).to_string();
        let files = encrypting_root(root.path()).expect("a readable folder");
        assert_eq!(files, Some(vec![("main.tf.json".into(), kept)]));
    }
}
