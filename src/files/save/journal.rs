//! The list of what a committed save changes, from which it can be completed or undone. Every step can be repeated.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{FileChange, create_file};
use crate::files::FileError;
use crate::files::disk::read;
use crate::files::names::stem_of;

const FILE: &str = "journal.json";
const GUARD: &str = "landfall-incomplete.tf";
const GUARD_TEXT: &str = "A save was interrupted. Run landfall in this folder again, and it settles the save.\n";

pub(super) struct Journal<'a> {
    folder: PathBuf,
    /// Holds the journal, and each new file under its position until it is moved into place.
    committed: PathBuf,
    steps: Vec<JournalEntry<'a>>,
}

/// `None` is a file that is not there.
#[derive(Serialize, Deserialize)]
struct JournalEntry<'a> {
    path: String,
    before: Option<Cow<'a, str>>,
    after: Option<Cow<'a, str>>,
}

impl JournalEntry<'_> {
    fn writes(&self) -> bool {
        self.after.is_some()
    }
}

impl<'a> Journal<'a> {
    /// `committed` is where the staging folder will be once the save is committed.
    pub fn new(folder: &Path, committed: &Path, changed: &[&'a FileChange]) -> Self {
        let step = |change: &&'a FileChange| JournalEntry {
            path: change.path.clone(),
            before: change.before.as_deref().map(Cow::from),
            after: change.after.as_deref().map(Cow::from),
        };
        Self {
            folder: folder.into(),
            committed: committed.into(),
            steps: changed.iter().map(step).collect(),
        }
    }

    pub fn write(&self, staging: &Path) -> io::Result<()> {
        // It may hold secret values.
        let mut file = BufWriter::with_capacity(1 << 16, create_file(&staging.join(FILE), true)?);
        serde_json::to_writer(&mut file, &self.steps)?;
        file.into_inner()?.sync_all()
    }

    pub fn read(folder: &Path, committed: &Path) -> Result<Option<Self>, FileError> {
        let path = committed.join(FILE);
        let Some(text) = read(&path)? else { return Ok(None) };
        let steps = serde_json::from_str::<Vec<JournalEntry<'_>>>(&text)
            .ok()
            .filter(|steps| steps.iter().all(|step| may_be_written(&step.path)));
        let steps = steps.ok_or(FileError::Damaged {
            path,
            problem: "it is no list of the folder's files".into(),
        })?;
        Ok(Some(Self {
            folder: folder.into(),
            committed: committed.into(),
            steps,
        }))
    }

    /// The files that someone has changed since: those that the save has yet to reach, and those that it has placed.
    pub fn edited_files(&self) -> Result<(Vec<&str>, Vec<&str>), FileError> {
        let (mut waiting, mut placed) = (Vec::new(), Vec::new());
        for (position, step) in self.steps.iter().enumerate() {
            let path = self.folder.join(&step.path);
            let is_waiting = !step.writes() || self.staged(position).exists();
            let is_edited = ![&step.before, &step.after].contains(&&read(&path)?.map(Cow::from));
            if is_edited {
                (if is_waiting { &mut waiting } else { &mut placed }).push(step.path.as_str());
            }
        }
        Ok((waiting, placed))
    }

    pub fn complete(&self) -> io::Result<()> {
        for guard in self.guards() {
            make_parent(&guard)?;
            fs::write(guard, GUARD_TEXT)?;
        }
        for (position, step) in self.steps.iter().enumerate() {
            let (staged, path) = (self.staged(position), self.folder.join(&step.path));
            if step.writes() && staged.exists() {
                put_in_place(&staged, &path)?;
            } else if !step.writes() && path.exists() {
                fs::remove_file(path)?;
            }
        }
        self.close()
    }

    /// Puts back each file that is still as the save left it.
    pub fn undo(&self) -> io::Result<()> {
        for JournalEntry { path, before, after } in &self.steps {
            let path = self.folder.join(path);
            match before {
                _ if fs::read_to_string(&path).ok().as_deref() != after.as_deref() => {}
                Some(text) => fs::write(path, text.as_bytes())?,
                None => fs::remove_file(path)?,
            }
        }
        self.close()
    }

    fn close(&self) -> io::Result<()> {
        self.guards()
            .iter()
            .filter(|guard| guard.exists())
            .try_for_each(fs::remove_file)?;
        fs::remove_dir_all(&self.committed)
    }

    fn staged(&self, position: usize) -> PathBuf {
        self.committed.join(position.to_string())
    }

    /// One for each root that the save touches.
    fn guards(&self) -> BTreeSet<PathBuf> {
        let in_roots = self
            .steps
            .iter()
            .map(|step| step.path.as_str())
            .filter(|path| stem_of(path).is_some() && !path.split('/').any(|part| part == "files"));
        in_roots
            .map(|path| self.folder.join(path).with_file_name(GUARD))
            .collect()
    }
}

/// Whether it is inside the folder, or in the modules beside it, where a root for each environment has them.
pub fn may_be_written(path: &str) -> bool {
    Path::new(path.strip_prefix("../modules/").unwrap_or(path))
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
}

fn put_in_place(staged: &Path, path: &Path) -> io::Result<()> {
    make_parent(path)?;
    // A rename would leave a link's other names behind, and cannot cross to another file system.
    if is_linked(path) || fs::rename(staged, path).is_err() {
        let modified = staged.metadata()?.modified()?;
        fs::copy(staged, path)?;
        fs::File::options().write(true).open(path)?.set_modified(modified)?;
        fs::remove_file(staged)?;
    }
    Ok(())
}

fn is_linked(path: &Path) -> bool {
    #[cfg(unix)]
    if path
        .metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) > 1)
    {
        return true;
    }
    path.is_symlink()
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
