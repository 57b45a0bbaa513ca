//! What a save did, and what follows it.

use crate::files::{folder_name, folder_word};
use crate::object::counted;
use crate::upgrade::Upgrade;
use crate::workspace::Changes;

pub fn saved_headline(changes: &Changes) -> String {
    let folder = folder_name(&changes.folder);
    match changes.visible().count() {
        0 => format!("Nothing changed in {folder}."),
        count => format!("Wrote {} in {folder}.", counted(count, "file")),
    }
}

/// What follows an upgrade beyond the step that is due, a sentence each.
pub fn about_later_steps(upgrade: &Upgrade) -> Vec<String> {
    let adoption = format!(
        "No plan works until `landfall adopt {}` has carried the state over.",
        folder_word(&upgrade.folder)
    );
    let adoption = upgrade.needs_adoption().then_some(adoption);
    adoption.into_iter().chain(about_temporary_files(upgrade)).collect()
}

fn about_temporary_files(upgrade: &Upgrade) -> Option<String> {
    let paths = upgrade
        .temporary_files()
        .map(|path| folder_word(&upgrade.folder.join(path)));
    let paths: Vec<_> = paths.collect();
    (!paths.is_empty()).then(|| format!("After the apply, delete {}.", paths.join(" and ")))
}
