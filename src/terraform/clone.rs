//! Telling what a clone lacks, where Terraform would only list its errors.

use std::path::Path;

use super::TerraformError;
use crate::files::export_around;
use crate::object::some_of;

/// A provider that is given an unknown context only warns, and then tries a server on this machine.
pub(super) fn check_context(root: &Path, missing: impl Fn(&Path) -> Option<String>) -> Result<(), TerraformError> {
    let missing = export_around(root).and_then(|(folder, _)| Some((folder, missing(root)?)));
    missing.map_or(Ok(()), |(folder, context)| {
        Err(TerraformError::LacksContext { folder, context })
    })
}

/// `said` is what a failed command has printed.
pub(super) fn missing_values(root: &Path, said: &str) -> Option<TerraformError> {
    let names = unset_variables(said);
    let names = (!names.is_empty()).then(|| some_of(names))?;
    let fill = export_around(root).map(|(folder, _)| {
        let folder = folder.display();
        format!("write them from the cluster with `landfall export -o {folder} --values-only`, or ")
    });
    Some(TerraformError::LacksValues {
        root: root.into(),
        names,
        advice: fill.unwrap_or_default() + "supply each, as with TF_VAR_NAME",
    })
}

fn unset_variables(said: &str) -> Vec<String> {
    // Terraform wraps its lines anywhere.
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    let mentions = said.split("input variable \"").skip(1);
    let names = mentions.filter_map(|rest| rest.split_once('"').filter(|(_, rest)| rest.starts_with(" is not set")));
    names.map(|(name, _)| format!("var.{name}")).collect()
}
