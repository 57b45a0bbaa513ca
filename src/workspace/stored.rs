//! Landfall's own files: the record and the base, each as one main file and a part for each addition.
//!
//! An entry stays in the file where it was first written, since moving it would conflict with other branches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::WorkspaceError;
use super::base::{BASE, Base};
use super::record::{PARTS_FOLDER, Record};
use super::record_part::RecordPart;
use crate::files::{FileChange, FileError, RECORD, list, read};

#[derive(Default)]
pub(super) struct Stored {
    /// By path from the folder.
    texts: BTreeMap<String, String>,
    /// What each addition holds, by its name.
    additions: BTreeMap<String, (RecordPart, Base)>,
}

fn record_path(addition: &str) -> String {
    format!("{PARTS_FOLDER}/{addition}.yaml")
}

fn base_path(addition: &str) -> String {
    format!(".landfall/base.{addition}.json")
}

impl Stored {
    pub fn read(folder: &Path) -> Result<(Self, Record, Base), WorkspaceError> {
        let mut stored = Self::default();
        let record = stored.read_text(folder, RECORD.into())?;
        let record = record.map(|text| Record::parse(text, &folder.join(RECORD)));
        let mut record = record.transpose()?.unwrap_or_default();
        let mut base = stored.read_base(folder, BASE.into())?;

        for name in addition_names(folder)? {
            let path = record_path(&name);
            let part = stored.read_text(folder, path.clone())?;
            let part = part.map(|text| RecordPart::parse(text, &folder.join(&path)));
            let part = part.transpose()?.unwrap_or_default().add_to(&mut record);
            let base_part = stored.read_base(folder, base_path(&name))?.add_to(&mut base);
            stored.additions.insert(name, (part, base_part));
        }
        Ok((stored, record, base))
    }

    fn read_text(&mut self, folder: &Path, path: String) -> Result<Option<&str>, WorkspaceError> {
        let text = read(&folder.join(&path))?;
        Ok(text.map(|text| self.texts.entry(path).or_insert(text).as_str()))
    }

    fn read_base(&mut self, folder: &Path, path: String) -> Result<Base, WorkspaceError> {
        let file = folder.join(&path);
        let parsed = self.read_text(folder, path)?.map(serde_json::from_str).transpose();
        let parsed = parsed.map_err(|error| damaged(&file, &error))?;
        Ok(parsed.unwrap_or_default())
    }

    pub fn has_addition(&self, name: &str) -> bool {
        self.additions.contains_key(name)
    }

    /// The files that hold the next record. What the last one lacks goes to the addition, if there is one.
    pub fn record_files(
        &self,
        folder: &Path,
        [last, next]: [&Record; 2],
        addition: Option<&str>,
    ) -> Result<Vec<FileChange>, WorkspaceError> {
        let mut main = next.clone();
        let mut parts: Vec<_> = self
            .additions
            .iter()
            .map(|(name, (held, _))| (name.as_str(), held.take_again(&mut main)))
            .collect();
        parts.extend(addition.map(|name| (name, RecordPart::take_new(&mut main, last))));
        if parts.iter().any(|(_, part)| !part.is_empty()) {
            main.allow_parts();
        }

        let unwritable = |error| damaged(&folder.join(RECORD), &error);
        let mut files = vec![self.change(RECORD.into(), Some(main.to_text().map_err(unwritable)?))];
        for (name, part) in parts {
            let text = (!part.is_empty()).then(|| part.to_text()).transpose();
            files.push(self.change(record_path(name), text.map_err(unwritable)?));
        }
        Ok(files)
    }

    /// As `record_files`, for the base.
    pub fn base_files(&self, [last, next]: [&Base; 2], addition: Option<&str>) -> Vec<FileChange> {
        if self.additions.is_empty() && addition.is_none() {
            return vec![self.change(BASE.into(), Some(next.to_text()))];
        }
        let mut main = next.clone();
        let mut parts: Vec<_> = self
            .additions
            .iter()
            .map(|(name, (_, held))| (name.as_str(), main.take(|key| held.has(key))))
            .collect();
        parts.extend(addition.map(|name| (name, main.take(|key| !last.has(key)))));
        let of_part = |(name, part): (&str, Base)| {
            let text = (part != Base::default()).then(|| part.to_text());
            self.change(base_path(name), text)
        };
        let parts = parts.into_iter().map(of_part);
        parts.chain([self.change(BASE.into(), Some(main.to_text()))]).collect()
    }

    /// The files of the record as they are. `None` where its main file is missing.
    pub fn same_record_files(&self) -> Option<Vec<FileChange>> {
        self.same_files(RECORD, record_path)
    }

    pub fn same_base_files(&self) -> Option<Vec<FileChange>> {
        self.same_files(BASE, base_path)
    }

    fn same_files(&self, main: &str, path_of: fn(&str) -> String) -> Option<Vec<FileChange>> {
        let same = |path: String| self.change(path.clone(), self.texts.get(&path).cloned());
        let paths = self.additions.keys().map(|name| path_of(name)).chain([main.into()]);
        self.texts.contains_key(main).then(|| paths.map(same).collect())
    }

    fn change(&self, path: String, after: Option<String>) -> FileChange {
        let before = self.texts.get(&path).cloned();
        FileChange::new(path, before, after)
    }
}

fn addition_names(folder: &Path) -> Result<BTreeSet<String>, WorkspaceError> {
    let mut names = BTreeSet::from_iter(super::record_part::names_in(folder)?);
    for file in list(&folder.join(".landfall"))? {
        let name = file.strip_prefix("base.").and_then(|rest| rest.strip_suffix(".json"));
        names.extend(name.map(str::to_owned));
    }
    Ok(names)
}

fn damaged(path: &Path, error: &dyn std::error::Error) -> WorkspaceError {
    WorkspaceError::File(FileError::Damaged {
        path: path.into(),
        problem: error.to_string(),
    })
}

impl Record {
    /// The record alone, of a folder that is only looked at. Empty where it has none.
    pub fn read(folder: &Path) -> Result<Self, WorkspaceError> {
        let path = folder.join(RECORD);
        let mut record = read(&path)?.map_or(Ok(Self::default()), |text| Self::parse(&text, &path))?;
        for name in super::record_part::names_in(folder)? {
            let path = folder.join(record_path(&name));
            RecordPart::parse(&read(&path)?.unwrap_or_default(), &path)?.add_to(&mut record);
        }
        Ok(record)
    }
}
