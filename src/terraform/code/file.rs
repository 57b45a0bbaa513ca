//! One file of Terraform's code, in either syntax.

use std::path::Path;
use std::sync::OnceLock;

use super::json::as_hcl;
use crate::files::{FileError, is_override, list, normalised, read, stem_of};
use crate::hcl::{Entry, Reference, lines_with_heredocs, outline, outline_with_references, references};

pub struct CodeFile {
    /// From the root.
    pub path: String,
    /// As it is on disk.
    pub raw: String,
    /// With Unix line ends. For a file in JSON, the HCL that says the same. All positions are in this.
    pub text: String,
    pub blocks: Vec<Entry>,
    /// Whether it is a symbolic link, which other roots may share.
    pub is_link: bool,
    references: OnceLock<Vec<Reference>>,
}

/// The names of the files that Terraform or OpenTofu reads as code, in order.
pub fn code_files(folder: &Path) -> Result<Vec<String>, FileError> {
    let mut names = list(folder)?;
    names.retain(|name| stem_of(name.strip_suffix(".json").unwrap_or(name)).is_some());
    // Editors leave hidden files such as `.#main.tf`, which Terraform ignores too.
    names.retain(|name| !name.starts_with('.') && !folder.join(name).is_dir());
    names.sort();
    Ok(names)
}

/// The files of a folder that can be read and whose text is worth parsing, overrides last. Most files are large, and
/// hold only resources.
pub fn files_that(folder: &Path, is_worth_it: impl Fn(&str) -> bool) -> Vec<CodeFile> {
    let mut names = code_files(folder).unwrap_or_default();
    names.sort_by_key(|name| is_override(name));
    let parse = |name: String| {
        let raw = read(&folder.join(&name)).ok()?.filter(|raw| is_worth_it(raw))?;
        CodeFile::parse(folder, name, raw).ok()
    };
    names.into_iter().filter_map(parse).collect()
}

impl CodeFile {
    /// One that does not exist is empty.
    pub fn read(root: &Path, path: String) -> Result<Self, FileError> {
        let raw = read(&root.join(&path))?.unwrap_or_default();
        Self::parse(root, path, raw)
    }

    /// A heredoc keeps its carriage returns, since they are part of its value.
    pub fn parse(root: &Path, path: String, raw: String) -> Result<Self, FileError> {
        let on_disk = root.join(&path);
        let text = match path.ends_with(".json") {
            true => as_hcl(&raw).map_err(|error| FileError::json(&on_disk, &error))?,
            false => normalised_outside_heredocs(&raw),
        };
        let (blocks, found) = outline_with_references(&text).map_err(|error| FileError::syntax(&on_disk, &error))?;
        Ok(Self {
            is_link: on_disk.is_symlink(),
            references: in_order(found).into(),
            path,
            raw,
            text,
            blocks,
        })
    }

    /// With the blocks of `skimmed`, which is `text` with spaces in place of the parts that need no parsing.
    pub fn skim(root: &Path, path: String, raw: String, text: String, skimmed: &str) -> Result<Self, FileError> {
        let on_disk = root.join(&path);
        Ok(Self {
            blocks: outline(skimmed).map_err(|error| FileError::syntax(&on_disk, &error))?,
            is_link: on_disk.is_symlink(),
            references: OnceLock::new(),
            path,
            raw,
            text,
        })
    }

    /// The same file on disk, as an edit would leave it.
    pub fn with_text(&self, text: String) -> Result<Self, FileError> {
        Ok(Self {
            blocks: outline(&text).map_err(|error| FileError::syntax(self.path.as_ref(), &error))?,
            path: self.path.clone(),
            raw: self.raw.clone(),
            references: OnceLock::new(),
            is_link: self.is_link,
            text,
        })
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_json(&self) -> bool {
        self.path.ends_with(".json")
    }

    /// Whether its blocks only amend others, which stand elsewhere.
    pub fn is_override(&self) -> bool {
        is_override(self.name())
    }

    pub fn each_block(&self) -> impl Iterator<Item = (&Self, &Entry)> {
        self.blocks.iter().map(move |block| (self, block))
    }

    /// In the order of the text.
    pub fn references(&self) -> &[Reference] {
        self.references
            .get_or_init(|| in_order(references(&self.text).unwrap_or_default()))
    }

    pub fn references_in(&self, entry: &Entry) -> &[Reference] {
        let before = |position: usize| self.references().partition_point(|it| it.start < position);
        &self.references()[before(entry.span.start)..before(entry.span.end)]
    }

    /// Such as `main.tf:12`. A file in JSON has other lines than its text, so it gives only its path.
    pub fn file_and_line(&self, position: usize) -> String {
        if self.is_json() {
            return self.path.clone();
        }
        format!("{}:{}", self.path, self.text[..position].matches('\n').count() + 1)
    }

    /// The position among the top-level blocks of the one that this byte lies in.
    pub fn block_index_at(&self, position: usize) -> usize {
        self.blocks.partition_point(|block| block.span.end <= position)
    }

    /// Each reference, with the top-level block that it stands in.
    pub fn references_in_blocks(&self) -> impl Iterator<Item = (&Reference, &Entry)> {
        self.references()
            .iter()
            .filter_map(|reference| Some((reference, self.blocks.get(self.block_index_at(reference.start))?)))
    }
}

fn in_order(mut references: Vec<Reference>) -> Vec<Reference> {
    references.sort_by_key(|reference| reference.start);
    references
}

fn normalised_outside_heredocs(raw: &str) -> String {
    let line = |(line, heredoc): (&str, Option<&str>)| match heredoc {
        Some(_) => line.to_owned(),
        None => normalised(line),
    };
    lines_with_heredocs(raw).map(line).collect()
}
