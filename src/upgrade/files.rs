//! The new text of each file, once it is decided what to upgrade.

use std::collections::BTreeMap;

use super::constraints::{self, PROVIDER, TO_MOVE};
use super::estate::Estate;
use super::guards;
use super::helm_values::Translation;
use super::moves::Moves;
use super::rewrite::Rewriter;
use super::state_blocks::{self, CHECK_COMMENT, HEADER, Imports};
use super::subjects::Subjects;
use crate::files::{FileChange, restored};
use crate::hcl::{Edit, splice};
use crate::provider::Provider;
use crate::terraform::{CodeFile, ROOT};
use crate::workspace::WorkspaceError;

pub(super) struct Writer<'a> {
    pub estate: &'a Estate,
    pub subjects: &'a Subjects<'a>,
    pub moves: &'a Moves,
    pub raised: &'a [Provider],
    /// `None` where the Helm provider is not raised.
    pub helm: Option<&'a Translation>,
    /// For each module, whether its constraints may be raised.
    pub may_change: Vec<bool>,
}

/// By path: the text on disk, and the new one with Unix line ends.
#[derive(Default)]
struct Texts(BTreeMap<String, (Option<String>, String)>);

impl Texts {
    fn set(&mut self, file: &CodeFile, text: String) {
        self.0.insert(file.path.clone(), (Some(file.raw.clone()), text));
    }

    /// A file that does not exist yet is a temporary one.
    fn of(&mut self, path: String) -> &mut String {
        &mut self.0.entry(path).or_insert((None, HEADER.into())).1
    }

    fn into_changes(self) -> Vec<FileChange> {
        let change = |(path, (before, text)): (String, (Option<String>, String))| {
            let after = restored(before.as_deref().unwrap_or_default(), &text);
            FileChange::new(path, before, Some(after))
        };
        self.0.into_iter().map(change).filter(FileChange::is_change).collect()
    }
}

impl Writer<'_> {
    pub fn files(&self) -> Result<Vec<FileChange>, WorkspaceError> {
        let (code, lock) = (&self.estate.code, &self.estate.lock);
        let rewriter = Rewriter {
            code,
            subjects: self.subjects,
            helm: self.helm,
        };
        let guards = guards::by_file(code, self.subjects, self.moves);
        let imports = Imports::missing(self.subjects, self.moves);
        let mut conditions = match imports.blocks.is_empty() {
            true => BTreeMap::new(),
            false => imports.conditions(code, self.moves),
        };

        let mut texts = Texts::default();
        for (position, module) in code.modules.iter().enumerate() {
            let gets_guards = module.files.iter().any(|file| guards.contains_key(&file.path));
            let mut check = conditions.remove(&position).map(|lines| state_blocks::check(&lines));
            // Other roots may have the same file, and other values in it.
            for file in module.files.iter().filter(|file| !file.is_link) {
                let mut edits = Vec::new();
                if self.may_change[position] {
                    edits.extend(self.provider_edits(file));
                    let versions = constraints::of_terraform(file).filter(|_| !guards.is_empty());
                    edits.extend(versions.filter_map(|entry| TO_MOVE.raise(entry, gets_guards)));
                }
                if let Some(earlier) = file.blocks.iter().find(|block| state_blocks::is_check(block)) {
                    edits.extend(check.take().map(|check| (earlier.span.clone(), check)));
                }
                let text = rewriter.rewrite(position, file, edits).map_err(|error| {
                    WorkspaceError::Unsound(vec![format!("{} could not be translated ({error})", file.path)])
                })?;
                texts.set(file, text);
            }
            if let Some(check) = check {
                *texts.of(module.temporary_file()) += &format!("\n{CHECK_COMMENT}{check}\n");
            }
        }
        if !imports.blocks.is_empty() {
            *texts.of(code.modules[ROOT].temporary_file()) += &imports.blocks;
        }
        for (path, blocks) in guards {
            guards::append(texts.of(path), &blocks);
        }
        if !lock.is_link {
            let old_entries = |provider: &Provider| constraints::old_lock_removals(lock, *provider);
            texts.set(
                lock,
                splice(&lock.text, self.raised.iter().flat_map(old_entries).collect()),
            );
        }
        Ok(texts.into_changes())
    }

    fn provider_edits(&self, file: &CodeFile) -> Vec<Edit> {
        let entries = self.raised.iter().flat_map(|it| constraints::of_provider(file, *it));
        entries.filter_map(|entry| PROVIDER.raise(entry, true)).collect()
    }
}
