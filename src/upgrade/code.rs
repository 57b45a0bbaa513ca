//! Reading a root module and the local modules that it calls.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::json::JsonFile;
use super::{Place, UpgradeError};
use crate::files::{FileError, declares_blocks, list, normalised, read, stem_of};
use crate::hcl::{Entry, Reference, Selector, lines_with_heredocs, outline_with_references};
use crate::terraform::Address;
use crate::workspace::WorkspaceError;

/// The position of the root among the modules.
pub(super) const ROOT: usize = 0;
/// It holds the blocks that are for one state only.
pub(super) const TEMPORARY_FILE: &str = "landfall-upgrade.tf";

pub struct Code {
    /// As the user named it.
    pub folder: PathBuf,
    pub(super) modules: Vec<Module>,
}

pub(super) struct Module {
    /// Absolute, and without links.
    pub folder: PathBuf,
    /// From the root: empty, or ending in a slash.
    pub path: String,
    /// With its test files.
    pub files: Vec<CodeFile>,
    pub json_files: Vec<JsonFile>,
    /// The position of the local module behind each call's name.
    pub calls: BTreeMap<String, usize>,
    /// The source of each other call.
    pub remote_calls: BTreeMap<String, String>,
}

pub(super) struct CodeFile {
    /// From the root.
    pub path: String,
    pub raw: String,
    /// With Unix line ends, but for the lines of heredocs. All positions are in this.
    pub text: String,
    pub blocks: Vec<Entry>,
    /// In the order of the text.
    pub references: Vec<Reference>,
    pub is_link: bool,
}

/// What a resource or a data source is called within its module.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub is_data: bool,
    pub resource_type: String,
    pub label: String,
}

impl Name {
    pub(super) fn of_block(block: &Entry) -> Option<Self> {
        let [resource_type, label] = &block.labels[..] else {
            return None;
        };
        matches!(block.name.as_str(), "resource" | "data").then(|| Self {
            is_data: block.name == "data",
            resource_type: resource_type.clone(),
            label: label.clone(),
        })
    }

    fn of_address(address: &Address) -> Self {
        Self {
            is_data: false,
            resource_type: address.resource_type.clone(),
            label: address.label.clone(),
        }
    }

    /// The name that a reference starts with, and the selectors after it.
    pub(super) fn at_start_of(selectors: &[Selector]) -> Option<(Self, &[Selector])> {
        let is_data = matches!(selectors.first()?, Selector::Name(first) if first == "data");
        let [Selector::Name(resource_type), Selector::Name(label), rest @ ..] = &selectors[usize::from(is_data)..]
        else {
            return None;
        };
        Some((
            Self {
                is_data,
                resource_type: resource_type.clone(),
                label: label.clone(),
            },
            rest,
        ))
    }

    pub(super) fn with_type(&self, resource_type: &str) -> Self {
        Self {
            resource_type: resource_type.into(),
            ..self.clone()
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.is_data { "data." } else { "" };
        write!(f, "{mode}{}.{}", self.resource_type, self.label)
    }
}

impl Code {
    pub fn read(folder: &Path) -> Result<Self, UpgradeError> {
        let no_terraform = || UpgradeError::NoTerraform(folder.into());
        let root = folder.canonicalize().map_err(|_| no_terraform())?;
        let (mut folders, mut modules) = (vec![root.clone()], Vec::new());
        while let Some(next) = folders.get(modules.len()) {
            let mut module = Module::read(folder, &root, next)?;
            for (caller, name, source) in module.sources() {
                if !source.starts_with("./") && !source.starts_with("../") {
                    module.remote_calls.insert(name, source);
                    continue;
                }
                let called = module.folder.join(&source).canonicalize();
                let called = called.map_err(|_| UpgradeError::NoModule {
                    caller,
                    folder: source.into(),
                })?;
                let known = folders.iter().position(|known| *known == called);
                let position = known.unwrap_or(folders.len());
                if known.is_none() {
                    folders.push(called);
                }
                module.calls.insert(name, position);
            }
            modules.push(module);
        }
        if modules[ROOT].files.is_empty() && modules[ROOT].json_files.is_empty() {
            return Err(no_terraform());
        }
        Ok(Self {
            folder: folder.into(),
            modules,
        })
    }

    /// The module that the address's calls lead to from another. `None` where one of them is not local.
    pub(super) fn module_of(&self, from: usize, address: &Address) -> Option<usize> {
        let called = |module: usize, (name, _): &(String, _)| self.modules[module].calls.get(name).copied();
        address.modules.iter().try_fold(from, called)
    }

    /// The block that an address names, as seen from a module.
    pub(super) fn place_of(&self, from: usize, address: &Address) -> Option<Place> {
        Some((self.module_of(from, address)?, Name::of_address(address)))
    }

    /// The top-level blocks of all modules, each with its module's position.
    pub(super) fn blocks(&self) -> impl Iterator<Item = (usize, &CodeFile, &Entry)> {
        let modules = self.modules.iter().enumerate();
        modules.flat_map(|(position, module)| module.blocks().map(move |(file, block)| (position, file, block)))
    }

    /// The resources and data sources of all modules, those inside a `check` block too.
    pub(super) fn declarations(&self) -> Vec<(Place, &CodeFile, &Entry)> {
        let mut declarations = Vec::new();
        for (module, file, top) in self.blocks() {
            for block in with_scoped_blocks(top) {
                if let Some(name) = Name::of_block(block) {
                    declarations.push(((module, name), file, block));
                }
            }
        }
        declarations
    }

    /// A module, and all the local ones that it leads to.
    pub(super) fn with_descendants(&self, module: usize) -> Vec<usize> {
        let (mut found, mut next) = (vec![module], 0);
        while let Some(module) = found.get(next).copied() {
            for called in self.modules[module].calls.values() {
                if !found.contains(called) {
                    found.push(*called);
                }
            }
            next += 1;
        }
        found
    }
}

impl Module {
    /// `named` is the root as the user named it, for messages.
    fn read(named: &Path, root: &Path, folder: &Path) -> Result<Self, UpgradeError> {
        let way = pathdiff::diff_paths(folder, root).unwrap_or_else(|| folder.into());
        let path: String = way.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        let mut names = list(folder)?;
        // Editors leave hidden files such as `.#main.tf`, which Terraform ignores too.
        names.retain(|name| !name.starts_with('.') && !folder.join(name).is_dir());
        let tests = list(&folder.join("tests"))?.into_iter().filter(|name| is_test(name));
        names.extend(tests.map(|name| format!("tests/{name}")));
        names.sort();

        let code = names.par_iter().filter(|name| stem_of(name).is_some() || is_test(name));
        let files: Vec<_> = code
            .map(|name| CodeFile::read(named, format!("{path}{name}")))
            .collect();
        let mut json_files = Vec::new();
        let is_json_code = |name: &&String| name.strip_suffix(".json").and_then(stem_of).is_some();
        for name in names.iter().filter(is_json_code) {
            let (path, text) = (format!("{path}{name}"), read(&folder.join(name))?.unwrap_or_default());
            json_files.push(JsonFile::parse(path.clone(), text).map_err(|source| UpgradeError::Json { path, source })?);
        }
        Ok(Self {
            folder: folder.into(),
            path,
            files: files.into_iter().collect::<Result<_, _>>()?,
            json_files,
            calls: BTreeMap::new(),
            remote_calls: BTreeMap::new(),
        })
    }

    /// The place, the name and the source of each call.
    fn sources(&self) -> Vec<(String, String, String)> {
        let calls = self.blocks().filter(|(_, block)| block.name == "module");
        let source = |(file, block): (&CodeFile, &Entry)| {
            Some((
                file.file_and_line(block.span.start),
                block.labels.first()?.clone(),
                block.text("source")?.into(),
            ))
        };
        let mut sources: Vec<_> = calls.filter_map(source).collect();
        for file in &self.json_files {
            let calls = file.calls().into_iter();
            sources.extend(calls.map(|(name, source)| (file.path.clone(), name, source)));
        }
        sources
    }

    /// The top-level blocks of all its files.
    pub fn blocks(&self) -> impl Iterator<Item = (&CodeFile, &Entry)> {
        self.files
            .iter()
            .flat_map(|file| file.blocks.iter().map(move |block| (file, block)))
    }

    /// The path of its temporary file, which need not exist.
    pub fn temporary_file(&self) -> String {
        format!("{}{TEMPORARY_FILE}", self.path)
    }

    pub fn is_outside_the_root(&self) -> bool {
        self.path.starts_with("../")
    }
}

/// A top-level block, and then what it holds if it is a `check`, which can have a data source of its own.
pub(super) fn with_scoped_blocks(top: &Entry) -> impl Iterator<Item = &Entry> {
    let scoped = top.children.iter().filter(|_| top.name == "check");
    std::iter::once(top).chain(scoped)
}

/// In a heredoc a carriage return is part of the value, so it stays with its line wherever that is changed or moved.
fn normalised_outside_heredocs(raw: &str) -> String {
    let line = |(line, heredoc): (&str, Option<&str>)| match heredoc {
        Some(_) => line.to_owned(),
        None => normalised(line),
    };
    lines_with_heredocs(raw).map(line).collect()
}

fn is_test(name: &str) -> bool {
    name.ends_with(".tftest.hcl") || name.ends_with(".tofutest.hcl")
}

impl CodeFile {
    pub fn read(root: &Path, path: String) -> Result<Self, WorkspaceError> {
        let on_disk = root.join(&path);
        let raw = read(&on_disk)?.unwrap_or_default();
        let text = normalised_outside_heredocs(&raw);
        let (blocks, mut references) =
            outline_with_references(&text).map_err(|error| FileError::syntax(&on_disk, &error))?;
        references.sort_by_key(|reference| reference.start);
        Ok(Self {
            is_link: on_disk.is_symlink(),
            path,
            raw,
            text,
            blocks,
            references,
        })
    }

    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether its blocks only amend others, which stand elsewhere.
    pub fn is_override(&self) -> bool {
        !declares_blocks(self.name())
    }

    pub fn is_temporary(&self) -> bool {
        self.name() == TEMPORARY_FILE
    }

    pub fn references_in(&self, entry: &Entry) -> &[Reference] {
        let before = |position: usize| self.references.partition_point(|it| it.start < position);
        &self.references[before(entry.span.start)..before(entry.span.end)]
    }

    /// Such as `main.tf:12`.
    pub fn file_and_line(&self, position: usize) -> String {
        format!("{}:{}", self.path, self.text[..position].matches('\n').count() + 1)
    }

    /// The position among the top-level blocks of the one that this byte lies in.
    pub fn block_index_at(&self, position: usize) -> usize {
        self.blocks.partition_point(|block| block.span.end <= position)
    }

    /// Each reference, with the top-level block that it stands in.
    pub fn references_in_blocks(&self) -> impl Iterator<Item = (&Reference, &Entry)> {
        self.references
            .iter()
            .filter_map(|reference| Some((reference, self.blocks.get(self.block_index_at(reference.start))?)))
    }
}
