//! What a save did, and how a sentence or a shell names a folder.

use std::path::Path;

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

/// A folder as a sentence names it.
pub fn folder_name(path: &Path) -> String {
    match path == Path::new(".") {
        true => "the current folder".into(),
        false => path.display().to_string(),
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

pub fn folder_word(path: &Path) -> String {
    let path = path.to_string_lossy().trim_end_matches('/').to_owned();
    shell_word(&if path.starts_with('-') {
        format!("./{path}")
    } else {
        path
    })
}

/// The text as one word of a shell command. No shell can take a NUL, so that is spelt out.
pub fn shell_word(text: &str) -> String {
    let text = text.replace('\0', "\\0");
    shlex::try_quote(&text).map(String::from).unwrap_or_default()
}
