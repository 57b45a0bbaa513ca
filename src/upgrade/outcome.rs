//! An upgrade that is worked out and not yet saved: its files, each block's way, and what else to know.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Place;
use super::estate::Estate;
use super::names::TEMPORARY_FILE;
use super::subjects::Way;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{FileChange, FileError, normalised, save_without_trace};
use crate::hcl::{Entry, outline};
use crate::object::counted;

pub struct Upgrade {
    pub folder: PathBuf,
    /// Only those that change, by their paths from the folder.
    pub files: Vec<FileChange>,
    /// What needs a person comes first.
    pub items: Vec<Item>,
    /// A sentence each.
    pub warnings: Vec<Diagnostic>,
    /// Whether something besides the items was not read, or stays old. A warning says what.
    pub(super) has_gaps: bool,
}

/// A block that has an old type, or a release of the old Helm provider.
pub struct Item {
    pub place: Place,
    /// Its name, after the path of its module.
    pub title: String,
    pub way: Way,
    pub new_type: String,
    pub reason: Option<String>,
    /// The file, and the block's position among those at its top.
    pub(super) source: (String, usize),
}

impl Upgrade {
    fn count(&self, way: Way) -> usize {
        self.items.iter().filter(|item| item.way == way).count()
    }

    pub fn needs_adoption(&self) -> bool {
        self.count(Way::InState) > 0
    }

    /// Whether all was read, and nothing stays old once it is saved.
    pub fn is_complete(&self) -> bool {
        !self.has_gaps && self.items.iter().all(|item| item.way.upgrades())
    }

    pub fn summary(&self) -> String {
        let ways = [
            (Way::Imported, "to import again"),
            (Way::InState, "for `landfall adopt`"),
            (Way::CodeOnly, "only in the code"),
            (Way::Kept, "kept for now"),
            (Way::Stuck, "that cannot be upgraded"),
        ];
        let counts = ways.iter().filter(|(way, _)| self.count(*way) > 0);
        let counts: Vec<_> = counts
            .map(|(way, words)| format!("{} {words}", self.count(*way)))
            .collect();
        match self.items.len() {
            0 => "No block has an old type.".into(),
            all => format!("{} to upgrade: {}.", counted(all, "block"), counts.join(", ")),
        }
    }

    /// The files that hold only blocks for the state, and can go once that is applied.
    pub fn temporary_files(&self) -> impl Iterator<Item = &str> {
        self.files
            .iter()
            .map(|file| file.path.as_str())
            .filter(|path| path.ends_with(TEMPORARY_FILE))
    }

    /// The text of each item's block, before and after.
    pub fn blocks(&self, estate: &Estate) -> Vec<[String; 2]> {
        let texts = |text: &str, blocks: &[Entry]| {
            Vec::from_iter(blocks.iter().map(|block| normalised(&text[block.span.clone()])))
        };
        let files = estate.code.modules.iter().flat_map(|module| &module.files);
        let before: HashMap<_, _> = files
            .map(|file| (&file.path, texts(&file.text, &file.blocks)))
            .collect();
        let mut after = before.clone();
        for file in &self.files {
            let text = normalised(file.after.as_deref().unwrap_or_default());
            after.insert(&file.path, texts(&text, &outline(&text).unwrap_or_default()));
        }
        let both = |item: &Item| {
            let (path, position) = &item.source;
            let texts = [&before, &after].map(|files| files.get(path)?.get(*position).cloned());
            texts.map(Option::unwrap_or_default)
        };
        self.items.iter().map(both).collect()
    }

    /// All files or none, and none over a later edit.
    pub fn save(&self) -> Result<(), FileError> {
        // A save stays inside one folder, so it starts above any module that lies outside the root.
        let levels_up = |file: &FileChange| file.path.matches("../").count();
        let levels = self.files.iter().map(levels_up).max().unwrap_or(0);
        let root = self.folder.canonicalize().map_err(|source| FileError::List {
            path: self.folder.clone(),
            source,
        })?;
        let top = root.ancestors().nth(levels).unwrap_or(&root);
        let from_top = |file: &FileChange| {
            let start = root.ancestors().nth(levels_up(file)).unwrap_or(top);
            let path = start
                .strip_prefix(top)
                .unwrap_or(Path::new(""))
                .join(file.path.trim_start_matches("../"));
            FileChange::new(path.to_string_lossy().into(), file.before.clone(), file.after.clone())
        };
        save_without_trace(top, &Vec::from_iter(self.files.iter().map(from_top)))
    }
}

impl Item {
    /// Its name, what becomes of it and why, where that is not the usual.
    pub fn finding(&self) -> Option<Diagnostic> {
        let fate = match self.way {
            Way::Stuck => "cannot be upgraded",
            Way::Kept => "keeps its old type",
            Way::InState => "needs `landfall adopt`",
            Way::Imported | Way::CodeOnly => return None,
        };
        Some(Code::NotUpgraded.says(format!("{} {fate}: {}", self.title, self.reason.as_ref()?)))
    }
}
