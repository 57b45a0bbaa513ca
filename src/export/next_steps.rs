//! What a save did, and how a sentence or a shell names a folder.

use std::path::Path;

use crate::object::counted;
use crate::terraform::Terraform;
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

pub fn about_temporary_files(upgrade: &Upgrade) -> Option<String> {
    let paths = upgrade
        .temporary_files()
        .map(|path| folder_word(&upgrade.folder.join(path)));
    let paths: Vec<_> = paths.collect();
    (!paths.is_empty()).then(|| format!("After the apply, delete {}.", paths.join(" and ")))
}

pub fn steps_after_upgrade(upgrade: &Upgrade) -> Vec<String> {
    let (program, folder) = (program_in(&upgrade.folder), folder_word(&upgrade.folder));
    let mut commands = vec![format!("{program} init")];
    commands.extend(upgrade.needs_adoption().then(|| format!("landfall adopt {folder}")));
    commands.extend([format!("landfall verify {folder}"), format!("{program} apply")]);
    let passing: Vec<_> = upgrade
        .temporary_files()
        .map(|path| folder_word(&upgrade.folder.join(path)))
        .collect();
    commands.extend((!passing.is_empty()).then(|| format!("rm {}", passing.join(" "))));
    commands
}

pub fn next_commands(
    Changes {
        folder,
        record,
        context,
        states_to_move,
        ..
    }: &Changes,
) -> Vec<String> {
    let roots = record.root_order();
    let releases = record.releases().count();
    let move_state = |root| format!("{} init -migrate-state", program_in(&folder.join(root)));
    let mut commands: Vec<_> = states_to_move.iter().map(move_state).collect();
    // A folder that builds its objects has none to adopt.
    let has_seeds = releases > 0 || record.imports && record.to_seed().next().is_some();
    commands.extend(has_seeds.then(|| format!("landfall adopt {}", folder_word(folder))));
    commands.push(format!("landfall verify {}", folder_word(folder)));
    let programs = roots.iter().map(|root| program_in(&folder.join(root)));
    commands.extend(programs.map(|program| format!("{program} init && {program} apply")));
    if record.imports && (releases == 0 || record.resources.len() + record.modules.len() > releases) {
        let context = context
            .as_ref()
            .map(|name| format!(" --context={}", shell_word(name)))
            .unwrap_or_default();
        commands.push(format!("landfall handover {}{context} | bash", folder_word(folder)));
    }
    commands
}

/// Such as `terraform -chdir=prod`.
fn program_in(root: &Path) -> String {
    let (program, place) = Terraform::default().as_typed(root);
    format!("{program} {}", shell_word(&place))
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
