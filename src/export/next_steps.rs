//! What a save did, and the commands to run after it.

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

pub fn steps_after_upgrade(upgrade: &Upgrade) -> Vec<String> {
    let (program, folder) = (Terraform::default().name(&upgrade.folder), folder_word(&upgrade.folder));
    let mut commands = vec![format!("{program} -chdir={folder} init")];
    commands.extend(upgrade.needs_adoption().then(|| format!("landfall adopt {folder}")));
    commands.extend([
        format!("landfall verify {folder}"),
        format!("{program} -chdir={folder} apply"),
    ]);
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
    let program = Terraform::default().name(&folder.join(roots.first().map_or("", String::as_str)));
    let releases = record.releases().count();
    let move_state = |root| {
        format!(
            "{program} -chdir={} init -migrate-state",
            folder_word(&folder.join(root))
        )
    };
    let mut commands: Vec<_> = states_to_move.iter().map(move_state).collect();
    commands.extend((releases > 0).then(|| format!("landfall adopt {}", folder_word(folder))));
    commands.push(format!("landfall verify {}", folder_word(folder)));
    if roots.len() > 3 {
        commands.push(format!(
            "for root in {}/*/; do {program} -chdir=\"$root\" init && {program} -chdir=\"$root\" apply || break; done",
            folder_word(folder)
        ));
    } else {
        commands.extend(
            roots
                .iter()
                .map(|root| folder_word(&folder.join(root)))
                .map(|root| format!("{program} -chdir={root} init && {program} -chdir={root} apply")),
        );
    }
    if record.imports && (releases == 0 || record.resources.len() + record.modules.len() > releases) {
        let context = context
            .as_ref()
            .map(|name| format!(" --context={}", shell_word(name)))
            .unwrap_or_default();
        commands.push(format!("landfall handover {}{context} | bash", folder_word(folder)));
    }
    commands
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
