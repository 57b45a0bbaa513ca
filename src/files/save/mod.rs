//! Saving all files or none.
//!
//! New contents go to a staging folder first. Renaming that folder commits the save; its files are then moved into
//! place, by this run or by the next. Until they all are, a file of invalid HCL stops Terraform from planning.

mod journal;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::FileError;
use super::disk::{list, read};
use super::names::SECRETS_FILE;
use super::unedited::mark_unedited;
use journal::Journal;
pub use journal::may_be_written;

const OWN_FOLDER: &str = ".landfall";
const COMMITTED: &str = "committed";

/// One file before and after a save. `None` is a file that is not there.
#[derive(Clone, PartialEq, Eq)]
pub struct FileChange {
    /// From the folder, with forward slashes.
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// For a file of secrets: whether it holds only what Landfall wrote.
    pub unedited: bool,
}

impl FileChange {
    pub fn new(path: String, before: Option<String>, after: Option<String>) -> Self {
        Self {
            path,
            before,
            after,
            unedited: false,
        }
    }

    /// With its path from further out. `folder` is empty, or ends in a slash.
    pub fn inside(mut self, folder: &str) -> Self {
        self.path.insert_str(0, folder);
        self
    }

    pub fn is_change(&self) -> bool {
        self.before != self.after
    }

    /// Its content must not be shown unasked.
    pub fn is_secret(&self) -> bool {
        self.path.rsplit('/').next() == Some(SECRETS_FILE)
    }

    /// Landfall's own bookkeeping, which no one reviews.
    pub fn is_internal(&self) -> bool {
        self.path.split('/').any(|folder| folder == OWN_FOLDER)
    }

    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            _ if !self.is_change() => "same",
            (None, _) => "new",
            (_, None) => "deleted",
            _ => "changed",
        }
    }
}

/// Refuses if any file is no longer what the changes were worked out from.
pub fn save(folder: &Path, files: &[FileChange]) -> Result<(), FileError> {
    let changed: Vec<_> = files.iter().filter(|file| file.is_change()).collect();
    if changed.is_empty() {
        return Ok(());
    }
    if let Some(file) = changed.iter().find(|file| !may_be_written(&file.path)) {
        return Err(failed(&folder.join(&file.path))(io::ErrorKind::InvalidFilename.into()));
    }
    let own = folder.join(OWN_FOLDER);
    fs::create_dir_all(&own).map_err(failed(folder))?;
    let _lock = lock(folder)?;
    settle(folder)?;
    files.par_iter().try_for_each(|file| {
        let path = folder.join(&file.path);
        if read(&path)? == file.before {
            Ok(())
        } else {
            Err(FileError::Changed(path))
        }
    })?;
    let staging = own.join("staging");
    let journal = Journal::new(folder, &own.join(COMMITTED), &changed);
    if let Err(error) = stage(folder, &staging, &changed, &journal) {
        let _ = fs::remove_dir_all(&staging);
        return Err(failed(folder)(error));
    }
    fs::rename(&staging, own.join(COMMITTED)).map_err(failed(folder))?;
    journal.complete().map_err(|error| {
        // If this fails too, the journal stays for the next run.
        let _ = journal.undo();
        failed(folder)(error)
    })
}

/// For a folder that is not Landfall's own, where nothing else should be left to commit.
pub fn save_without_trace(folder: &Path, files: &[FileChange]) -> Result<(), FileError> {
    let own = folder.join(OWN_FOLDER);
    let was_there = own.exists();
    let saved = save(folder, files);
    if !was_there && !own.join(COMMITTED).exists() && !matches!(saved, Err(FileError::Busy(_))) {
        let _ = fs::remove_dir_all(own);
    }
    saved
}

/// Settles a save that was committed and then interrupted.
pub fn recover(folder: &Path) -> Result<(), FileError> {
    if !folder.join(OWN_FOLDER).join(COMMITTED).exists() {
        return Ok(());
    }
    let _lock = lock(folder)?;
    settle(folder)
}

/// Completes an interrupted save, or undoes it if that would write over a later edit.
fn settle(folder: &Path) -> Result<(), FileError> {
    let committed = folder.join(OWN_FOLDER).join(COMMITTED);
    let Some(journal) = Journal::read(folder, &committed)? else {
        return if committed.exists() {
            fs::remove_dir_all(&committed).map_err(failed(folder))
        } else {
            Ok(())
        };
    };
    let (waiting, placed) = journal.edited_files()?;
    tracing::debug!(
        ?waiting,
        ?placed,
        "an interrupted save, and the files that were edited since"
    );
    if waiting.is_empty() {
        journal.complete().map_err(failed(folder))
    } else if placed.is_empty() {
        journal.undo().map_err(failed(folder))
    } else {
        Err(FileError::Interrupted {
            files: [waiting, placed].concat().join(", "),
            journal: committed,
        })
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> FileError {
    move |source| FileError::Write {
        path: path.into(),
        source,
    }
}

/// The system releases it when the process ends, however that happens.
fn lock(folder: &Path) -> Result<File, FileError> {
    let own = folder.join(OWN_FOLDER);
    let file = File::options()
        .create(true)
        .append(true)
        .open(own.join("lock"))
        .map_err(failed(folder))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(FileError::Busy(folder.into())),
        Err(TryLockError::Error(error)) => Err(failed(folder)(error)),
    }
}

fn stage(folder: &Path, staging: &Path, changed: &[&FileChange], journal: &Journal<'_>) -> io::Result<()> {
    // Staged files can hold secrets, so git is told of them before there are any.
    fs::write(staging.with_file_name(".gitignore"), ignore_rules(folder, changed))?;
    if staging.exists() {
        fs::remove_dir_all(staging)?;
    }
    fs::create_dir(staging)?;
    let stage_file = |(position, change): (usize, &&FileChange)| {
        let Some(text) = &change.after else { return Ok(()) };
        let mut file = create_file(&staging.join(position.to_string()), change.is_secret())?;
        file.write_all(text.as_bytes())?;
        match folder.join(&change.path).metadata() {
            _ if change.unedited => mark_unedited(&file)?,
            Ok(existing) if !change.is_secret() => file.set_permissions(existing.permissions())?,
            _ => {}
        }
        file.sync_all()
    };
    let (noted, staged) = rayon::join(
        || journal.write(staging),
        || changed.par_iter().enumerate().try_for_each(stage_file),
    );
    noted.and(staged)
}

/// The rule for the parts of the base comes with the first of them, so that until then no save changes this file.
fn ignore_rules(folder: &Path, changed: &[&FileChange]) -> String {
    let is_part = |name: &str| name.starts_with("base.") && name != "base.json";
    let on_disk = list(&folder.join(OWN_FOLDER)).unwrap_or_default();
    let new = changed.iter().filter_map(|file| file.path.strip_prefix(".landfall/"));
    let has_parts = on_disk.iter().map(String::as_str).chain(new).any(is_part);
    let parts = if has_parts { "!base.*.json\n" } else { "" };
    format!("*\n!.gitignore\n!base.json\n{parts}")
}

/// Opens an empty file to write. A new private one can be read only by its owner, on systems that have modes.
pub fn create_file(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    if is_private {
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    options.write(true).create(true).truncate(true).open(path)
}
