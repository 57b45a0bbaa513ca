//! What the name of a file or a folder says of it.

use std::path::{Path, PathBuf};

pub const RECORD: &str = "landfall.yaml";

/// The one file that holds sensitive values.
pub const SECRETS_FILE: &str = "secrets.auto.tfvars";

/// The name without its ending, for a file that Terraform or OpenTofu reads as HCL.
pub fn stem_of(name: &str) -> Option<&str> {
    name.strip_suffix(".tf").or_else(|| name.strip_suffix(".tofu"))
}

/// Whether a file of code, in either syntax, only amends blocks that stand elsewhere.
pub fn is_override(name: &str) -> bool {
    let stem = stem_of(name.strip_suffix(".json").unwrap_or(name));
    stem.is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

/// Whether Terraform reads the file as HCL, and not as an override.
pub fn declares_blocks(name: &str) -> bool {
    stem_of(name).is_some() && !is_override(name)
}

pub fn is_root_name(name: &str) -> bool {
    matches!(name, "crds" | "00-crds" | "10-cluster") || name.starts_with("ns-")
}

/// The folder of the export that has this root, and the root's name there, which is empty for the top one.
pub fn export_around(root: &Path) -> Option<(PathBuf, String)> {
    if root.join(RECORD).exists() {
        return Some((root.components().collect(), String::new()));
    }
    let whole = std::path::absolute(root).ok()?;
    let name = whole.file_name()?.to_str().filter(|name| is_root_name(name))?;
    let folder = root.parent().filter(|it| it.file_name().is_some()).or(whole.parent())?;
    folder.join(RECORD).exists().then(|| (folder.into(), name.into()))
}
