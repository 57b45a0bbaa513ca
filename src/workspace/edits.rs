//! Edits to the blocks of a root module, which leave the rest of each file alone.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::addition::Addition;
use super::block_key::BlockKey;
use super::root::Root;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{FileChange, normalised, restored};
use crate::hcl::{Edit, splice, variables_in};
use crate::terraform::CodeFile;

/// Changes to a root that are yet to be made.
#[derive(Default)]
pub(super) struct PendingEdits {
    splices: BTreeMap<String, Vec<Edit>>,
    appended: BTreeMap<String, String>,
    addition: Option<Addition>,
}

impl PendingEdits {
    pub fn within(addition: Option<Addition>) -> Self {
        Self {
            addition,
            ..Self::default()
        }
    }

    /// Within an addition, the block goes to the addition's own file of that name.
    pub fn append(&mut self, root: &Root, file: &str, block: &str) {
        let own_file = self.addition.as_ref().map(|it| it.file_for(&root.path, file));
        self.append_shared(root, own_file.as_deref().unwrap_or(file), block);
    }

    /// For a block that each branch would write alike, so that git takes the two for one.
    pub fn append_shared(&mut self, root: &Root, file: &str, block: &str) {
        let text = self.appended.entry(root.file_standing_for(file)).or_default();
        if !text.is_empty() {
            text.push('\n');
        }
        text.push_str(block);
    }

    /// Whether the root has this file, or gets it by these edits.
    pub fn will_have(&self, root: &Root, file: &str) -> bool {
        let file = root.file_standing_for(file);
        root.files.contains_key(&file) || self.appended.contains_key(&file)
    }

    pub fn insert(&mut self, file: &str, at: Range<usize>, text: String) {
        self.splices.entry(file.into()).or_default().push((at, text));
    }

    /// The variables that the root's files will read once the edits are made. `None` if that cannot be told.
    pub fn variables_read(&self, root: &Root) -> Option<HashSet<String>> {
        let edited = |(name, file): (&String, &Arc<CodeFile>)| {
            splice(&file.text, self.splices.get(name).cloned().unwrap_or_default())
        };
        let mut read = HashSet::new();
        let uneditable = root.uneditable_files().map(|file| file.text.clone());
        for text in root
            .files
            .iter()
            .map(edited)
            .chain(uneditable)
            .chain(self.appended.values().cloned())
        {
            read.extend(variables_in(&text)?);
        }
        Some(read)
    }

    pub fn replace(&mut self, root: &Root, key: &BlockKey, block: String) {
        if let Some((file, lines)) = root.blocks.get(key) {
            self.insert(file, lines.clone(), block);
        }
    }

    pub fn remove(&mut self, root: &Root, key: &BlockKey) {
        if let Some((file, lines)) = root.blocks.get(key) {
            let has_blank_line = root
                .files
                .get(file)
                .is_some_and(|it| it.text[lines.end..].starts_with('\n'));
            let blank_line = usize::from(has_blank_line);
            self.insert(file, lines.start..lines.end + blank_line, String::new());
        }
    }

    /// A notice for each block in JSON that an edit was meant for.
    pub fn left_undone(&self, root: &Root) -> Vec<Diagnostic> {
        let is_aimed_at = |file: &String, lines: &Range<usize>| {
            let mut splices = self.splices.get(file).into_iter().flatten();
            root.json_files.contains_key(file) && splices.any(|(at, _)| lines.contains(&at.start))
        };
        let blocks = root.blocks.iter().filter(|(_, (file, lines))| is_aimed_at(file, lines));
        let notice = |(key, (file, _)): (&BlockKey, &(String, _))| {
            in_json(
                root,
                file,
                &format!("its `{key}` has to change, so write that block as HCL and export again"),
            )
        };
        let mut notices: Vec<_> = blocks.map(notice).collect();
        notices.sort_by_key(Diagnostic::describe);
        notices
    }

    /// Every file of the root, before and after.
    pub fn into_files(mut self, root: &Root) -> Vec<FileChange> {
        let mut names: Vec<_> = root.files.keys().chain(self.appended.keys()).cloned().collect();
        names.sort();
        names.dedup();
        let change = |name: String| {
            let file = root.files.get(&name);
            let (splices, appended) = (
                self.splices.remove(&name).unwrap_or_default(),
                self.appended.remove(&name),
            );
            let (was_cut, before) = (!splices.is_empty(), file.map(|file| file.raw.clone()));
            let mut text = file.map_or_else(String::new, |file| splice(&file.text, splices));
            if was_cut {
                text = text.trim_matches('\n').to_owned() + "\n";
            }
            if let Some(appended) = appended {
                text = if text.trim().is_empty() {
                    appended
                } else {
                    format!("{}\n\n{appended}", text.trim_end_matches('\n'))
                };
            }
            let after = match file {
                _ if was_cut && text.trim().is_empty() && !root.is_link(&name) => None,
                Some(file) if normalised(&file.raw) == text => before.clone(),
                Some(file) => Some(restored(&file.raw, &text)),
                None => Some(text),
            };
            FileChange::new(format!("{}{name}", root.path), before, after)
        };
        names.into_iter().map(change).collect()
    }
}

pub(super) fn in_json(root: &Root, file: &str, advice: &str) -> Diagnostic {
    let said = Code::LeftUndone.says(format!("{}{file} is JSON, which Landfall does not edit", root.path));
    said.advising(advice)
}
