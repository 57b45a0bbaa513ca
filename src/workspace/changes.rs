//! What a save would do: the files, and the conflicts that the user has or has not settled.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::record::PARTS_FOLDER;
use super::scaffold::GIT_ATTRIBUTES;
use super::uploads::UPLOAD_RULES;
use super::{Claim, Record, WorkspaceError};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{FileChange, RECORD, SECRETS_FILE, save};
use crate::hcl::{Clash, Side, WHOLE};
use crate::object::ObjectId;
use crate::secret::SensitiveValues;
use crate::terraform::LOCAL_FILE;

#[derive(Default)]
pub struct Changes {
    pub folder: PathBuf,
    /// Unchanged ones too, by path.
    pub files: Vec<FileChange>,
    pub conflicts: Vec<Conflict>,
    /// What has changed in the objects of blocks that people have made their own.
    pub drift: Vec<Drift>,
    /// The objects whose change would not show without a state, each with the reason.
    pub uncompared: BTreeMap<ObjectId, &'static str>,
    /// The objects of earlier exports that this one changes, each with the fields, files or variables that change.
    pub updated: BTreeMap<ObjectId, Vec<String>>,
    /// The objects and files whose drift the user's own code stands against.
    pub overruled: BTreeSet<String>,
    /// What else the user should know of the result, a sentence each.
    pub notices: Vec<Diagnostic>,
    /// The roots that get a backend, and have a local state that `init` has to move there.
    pub states_to_move: Vec<String>,
    /// The variables that the cluster gave no value for, where only values are written.
    pub lacking_values: Vec<String>,
    /// The context that the objects were read through, if they come from a cluster.
    pub context: Option<String>,
    pub record: Record,
}

/// A change on disk and a change in the cluster that cannot both stand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    /// The object, or the file.
    pub subject: String,
    pub clash: Clash,
    /// Unless the user picks, the disk's side stands and the conflict comes up again.
    pub picked: Option<Side>,
}

/// Changes in the cluster that Landfall reports, and does not write.
#[derive(Debug, Clone, PartialEq)]
pub struct Drift {
    pub id: ObjectId,
    pub claim: Claim,
    pub fields: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Picks {
    pub all: Option<Side>,
    /// By subject and field.
    pub each: BTreeMap<(String, String), Side>,
}

impl Changes {
    pub fn save(&self) -> Result<(), WorkspaceError> {
        tracing::debug!(folder = %self.folder.display(), files = self.visible().count(), "saving");
        Ok(save(&self.folder, &self.files)?)
    }

    /// Refuses where a file that is committed would get a sensitive value. What people put there is theirs.
    pub fn guard(&mut self, sensitive: &SensitiveValues) -> Result<(), WorkspaceError> {
        let committed: Vec<_> = self.files.iter().filter(|file| !file.is_secret()).collect();
        let before = committed
            .par_iter()
            .flat_map_iter(|file| values_in(&file.before, sensitive));
        let there_already: HashSet<_> = before.map(|(_, value)| value).collect();
        let after: Vec<_> = committed
            .par_iter()
            .map(|file| values_in(&file.after, sensitive))
            .collect();
        let mut notices = Vec::new();
        for (file, found) in committed.iter().zip(after) {
            let (path, text) = (&file.path, file.after.as_deref().unwrap_or_default());
            let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
            if let Some((offset, _)) = found.iter().find(|(_, value)| !there_already.contains(value)) {
                return Err(WorkspaceError::Leak {
                    path: path.clone(),
                    line: line_at(*offset),
                });
            }
            if let Some((offset, _)) = found.first() {
                let line = line_at(*offset);
                notices.push(Code::SensitiveValue.says(format!(
                    "{path}:{line} holds a sensitive value; use a variable there before you commit it"
                )));
            }
        }
        self.notices.extend(notices);
        Ok(())
    }

    /// The files that change, without Landfall's own bookkeeping.
    pub fn visible(&self) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(|file| file.is_change() && !file.is_internal())
    }

    /// Those of them that show a difference between the folder and the cluster.
    pub fn differing(&self) -> impl Iterator<Item = &FileChange> {
        // A clone of the folder lacks the files that git ignores, or the values that its environment supplies.
        let only_grows = |file: &FileChange| {
            let [before, after] = [&file.before, &file.after].map(|text| text.as_deref().unwrap_or_default());
            after.starts_with(before)
        };
        let is_local = move |file: &FileChange| file.is_secret() && only_grows(file) || file.path.ends_with(LOCAL_FILE);
        let is_about_folder = |file: &FileChange| {
            [GIT_ATTRIBUTES, UPLOAD_RULES, RECORD].contains(&&*file.path) || file.path.starts_with(PARTS_FOLDER)
        };
        self.visible()
            .filter(move |file| !is_local(file) && !is_about_folder(file))
    }

    pub(super) fn note_update(&mut self, id: &ObjectId, fields: impl IntoIterator<Item = String>) {
        for field in fields {
            self.updated.entry(id.clone()).or_default().push(field);
        }
    }

    pub fn open_conflicts(&self) -> impl Iterator<Item = &Conflict> {
        self.conflicts.iter().filter(|conflict| conflict.picked.is_none())
    }
}

/// Each sensitive part of a file, with its offset.
fn values_in<'t>(text: &'t Option<String>, sensitive: &SensitiveValues) -> Vec<(usize, &'t str)> {
    let text = text.as_deref().unwrap_or_default();
    sensitive
        .find_in(text)
        .map(|place| (place.start, &text[place]))
        .collect()
}

impl Conflict {
    /// Whether its texts may hold the values of a Secret.
    pub fn is_secret(&self) -> bool {
        self.subject.starts_with("Secret/") || self.subject.ends_with(SECRETS_FILE)
    }

    /// The field as it is on disk and in the cluster, where that may be shown. `None` inside is a removed field.
    pub fn values(&self, sensitive: &SensitiveValues) -> Option<[Option<String>; 2]> {
        let masked = |text: &Option<String>| text.as_ref().map(|text| sensitive.mask(text).into_owned());
        (!self.is_secret() && self.clash.field != WHOLE)
            .then(|| [masked(&self.clash.disk), masked(&self.clash.cluster)])
    }
}

impl Picks {
    pub fn side(&self, subject: &str, field: &str) -> Option<Side> {
        self.each.get(&(subject.into(), field.into())).copied().or(self.all)
    }
}
