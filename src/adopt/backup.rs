//! The copy of a state that is kept before `adopt` changes it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::export::ExportError;
use crate::files::{FileError, create_file, folder_word};
use crate::object::file_name;
use crate::terraform::{Terraform, encrypting_root, file_of_state};
use crate::workspace::{BACKUPS, keep_backups_from_uploads};

/// `root` is the path of the state's root module from the folder. Gives the path of the copy: a file, or for an
/// encrypted state a folder in which `state pull` prints it.
pub(super) async fn back_up(
    terraform: &Terraform,
    folder: &Path,
    root: &str,
    state: Vec<u8>,
) -> Result<PathBuf, ExportError> {
    let backups = folder.join(BACKUPS);
    // A state holds secret values, so git and remote runs are told first.
    keep_backups_from_uploads(folder)?;
    write_private(&backups.join(".gitignore"), b"*\n")?;

    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    let name = file_name(&format!("{root}{}", time.replace(':', "")));
    let Some(files) = encrypting_root(&folder.join(root))? else {
        let copy = backups.join(name + ".tfstate");
        write_private(&copy, &state)?;
        return Ok(copy);
    };
    let copy = backups.join(name);
    for (name, text) in files {
        write_private(&copy.join(name), text.as_bytes())?;
    }
    // OpenTofu keeps the mode of a state file that is there.
    write_private(&copy.join("terraform.tfstate"), b"")?;
    if let Err(error) = terraform.push_to_copy(&folder.join(root), &copy, state).await {
        let _ = std::fs::remove_dir_all(&copy);
        return Err(ExportError::NotAdopted {
            root: folder.join(root),
            why: format!("the state is encrypted, and no encrypted backup could be made: {error}"),
        });
    }
    Ok(copy)
}

/// Terraform makes a local state readable by all, and keeps the mode of one that is there. Its backup goes the same way.
pub(super) fn make_local_state_private(root: &Path) -> Result<(), FileError> {
    let Some(file) = file_of_state(root) else { return Ok(()) };
    let files = [file.with_added_extension("backup"), file];
    let mut missing = files.iter().filter(|file| !file.exists());
    missing.try_for_each(|file| write_private(file, b""))
}

/// The command that puts a copy back, when it is run in the state's root module.
pub(super) fn restoring_command(terraform: &Terraform, root: &Path, copy: &Path) -> String {
    let program = terraform.name(root);
    let path = folder_word(&std::path::absolute(copy).unwrap_or(copy.into()));
    match copy.is_dir() {
        true => format!("{program} -chdir={path} state pull | {program} state push -force -"),
        false => format!("{program} state push -force {path}"),
    }
}

fn write_private(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = create_file(path, true)?;
        file.write_all(content)?;
        file.sync_all()
    };
    write().map_err(|source| FileError::Write {
        path: path.into(),
        source,
    })
}
