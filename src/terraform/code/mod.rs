//! The one tree of a root's code: the root module, and the local modules that it calls.

mod file;
mod json;
mod moved;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub use file::{CodeFile, code_files, files_that};
pub use moved::MovedBlocks;

use super::Address;
use crate::files::{FileError, list};
use crate::hcl::Entry;

/// The position of the root among the modules.
pub const ROOT: usize = 0;

pub struct CodeTree {
    /// As the user named it.
    pub folder: PathBuf,
    pub modules: Vec<Module>,
    /// Why each local module that is missing from the tree could not be read.
    faults: Vec<CodeError>,
}

#[derive(Default)]
pub struct Module {
    /// Absolute, and without links.
    pub folder: PathBuf,
    /// From the root: empty, or ending in a slash.
    pub path: String,
    /// Those in HCL, which can be edited. Overrides and tests are among them.
    pub files: Vec<Arc<CodeFile>>,
    pub json_files: Vec<Arc<CodeFile>>,
    /// The position of the local module behind each call's name.
    pub calls: BTreeMap<String, usize>,
    /// The source of each call of a module from a registry or from git.
    pub remote_calls: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CodeError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0} holds no Terraform; name the folder of a root module")]
    NoTerraform(PathBuf),
    #[error("{caller} calls the module {folder}, which is no folder; correct its source")]
    NoModule { caller: String, folder: PathBuf },
}

/// A `module` block.
struct Call {
    name: String,
    source: String,
    /// Its file and line.
    place: String,
}

impl CodeTree {
    /// All of it with its tests, or the first fault.
    pub fn read(folder: &Path) -> Result<Self, CodeError> {
        let root = Module::read(folder, String::new())?;
        if root.is_empty() {
            return Err(CodeError::NoTerraform(folder.into()));
        }
        let mut code = Self::around(folder, root);
        if !code.faults.is_empty() {
            return Err(code.faults.remove(0));
        }
        for module in &mut code.modules {
            module.read_tests(folder)?;
        }
        Ok(code)
    }

    /// From a root that is read already. A module that cannot be read is in neither list of its caller's calls.
    pub fn around(folder: &Path, mut root: Module) -> Self {
        root.folder = folder.canonicalize().unwrap_or(folder.into());
        let mut code = Self {
            folder: folder.into(),
            modules: vec![root],
            faults: Vec::new(),
        };
        let mut caller = ROOT;
        while caller < code.modules.len() {
            for call in code.modules[caller].module_blocks() {
                if !is_local_source(&call.source) {
                    code.modules[caller].remote_calls.insert(call.name, call.source);
                    continue;
                }
                match code.find_or_read(caller, &call) {
                    Ok(called) => drop(code.modules[caller].calls.insert(call.name, called)),
                    Err(fault) => code.faults.push(fault),
                }
            }
            caller += 1;
        }
        code
    }

    /// The position of the module that a call leads to.
    fn find_or_read(&mut self, caller: usize, call: &Call) -> Result<usize, CodeError> {
        let folder = self.modules[caller].folder.join(&call.source).canonicalize();
        let folder = folder.map_err(|_| CodeError::NoModule {
            caller: call.place.clone(),
            folder: call.source.clone().into(),
        })?;
        if let Some(known) = self.modules.iter().position(|module| module.folder == folder) {
            return Ok(known);
        }
        let way = pathdiff::diff_paths(&folder, &self.modules[ROOT].folder).unwrap_or(folder.clone());
        let path = way.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        let module = Module::read(&self.folder, path)?;
        self.modules.push(Module { folder, ..module });
        Ok(self.modules.len() - 1)
    }

    /// The module that the address's calls lead to from another. `None` where one of them is not local.
    pub fn module_of(&self, from: usize, address: &Address) -> Option<usize> {
        let called = |module: usize, (name, _): &(String, _)| self.modules[module].calls.get(name).copied();
        address.modules.iter().try_fold(from, called)
    }

    /// The top-level blocks of all modules, each with its module's position.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, &CodeFile, &Entry)> {
        let modules = self.modules.iter().enumerate();
        modules.flat_map(|(position, module)| module.blocks().map(move |(file, block)| (position, file, block)))
    }

    /// A module, and all the local ones that it leads to.
    pub fn with_descendants(&self, module: usize) -> Vec<usize> {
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
    /// `path` leads from the root to it.
    fn read(root: &Path, path: String) -> Result<Self, FileError> {
        let names = code_files(&root.join(&path))?.into_par_iter();
        let read = |name: String| CodeFile::read(root, format!("{path}{name}")).map(Arc::new);
        // Of several faults, the first by name is told.
        let files: Vec<_> = names.map(read).collect();
        let files = files.into_iter().collect::<Result<_, _>>()?;
        Ok(Self::of_files(path, files))
    }

    fn read_tests(&mut self, root: &Path) -> Result<(), FileError> {
        for folder in [self.path.clone(), format!("{}tests/", self.path)] {
            for name in list(&root.join(&folder))?.iter().filter(|name| is_test(name)) {
                self.files.push(CodeFile::read(root, format!("{folder}{name}"))?.into());
            }
        }
        self.files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(())
    }

    pub fn of_files(path: String, files: Vec<Arc<CodeFile>>) -> Self {
        let (json_files, files) = files.into_iter().partition(|file| file.is_json());
        Self {
            path,
            files,
            json_files,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.json_files.is_empty()
    }

    /// The top-level blocks of its files in HCL.
    pub fn blocks(&self) -> impl Iterator<Item = (&CodeFile, &Entry)> {
        self.files.iter().flat_map(|file| file.each_block())
    }

    /// The top-level blocks in either syntax, in the order in which Terraform merges them: overrides last.
    pub fn blocks_in_either_syntax(&self) -> impl Iterator<Item = (&CodeFile, &Entry)> {
        let mut files: Vec<_> = self.files.iter().chain(&self.json_files).collect();
        files.retain(|file| !is_test(&file.path));
        files.sort_by_key(|file| file.is_override());
        files.into_iter().flat_map(|file| file.each_block())
    }

    /// An override's source takes the place of the first one.
    fn module_blocks(&self) -> Vec<Call> {
        let mut calls: Vec<Call> = Vec::new();
        let mut positions = BTreeMap::new();
        for (file, block) in self.blocks_in_either_syntax() {
            let ("module", [name], Some(source)) = (block.name.as_str(), &block.labels[..], block.text("source"))
            else {
                continue;
            };
            let call = Call {
                name: name.clone(),
                source: source.into(),
                place: file.file_and_line(block.span.start),
            };
            match *positions.entry(name).or_insert(calls.len()) {
                earlier if earlier < calls.len() => calls[earlier] = call,
                _ => calls.push(call),
            }
        }
        calls
    }
}

/// Whether a module's source is a folder, and not a registry or git.
pub fn is_local_source(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}

fn is_test(name: &str) -> bool {
    !name.starts_with('.') && (name.ends_with(".tftest.hcl") || name.ends_with(".tofutest.hcl"))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().expect("a folder");
        for (path, text) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
            fs::write(path, text).expect("a writable file");
        }
        folder
    }

    #[test]
    fn calls_are_followed_through_json_overrides_and_circles() {
        let folder = folder_with(&[
            (
                "main.tf",
                "module \"app\" {\n  source = \"example/app/kubernetes\"\n}\n",
            ),
            ("a_override.tf", "module \"app\" {\n  source = \"./app\"\n}\n"),
            (
                "app/main.tf.json",
                r#"{"module": {"back": {"source": "../"}, "far": {"source": "a/b/c"}}}"#,
            ),
            (".#main.tf", "an editor's lock"),
        ]);
        let code = CodeTree::read(folder.path()).expect("code");
        let [root, app] = &code.modules[..] else {
            panic!("{} modules", code.modules.len());
        };
        assert_eq!((root.calls["app"], root.remote_calls.len()), (1, 0));
        assert_eq!(
            (&*app.path, app.calls["back"], &*app.remote_calls["far"]),
            ("app/", ROOT, "a/b/c")
        );
    }

    #[test]
    fn a_broken_test_hides_no_module_from_an_export() {
        let call = "module \"app\" {\n  source = \"./app\"\n}\n";
        let folder = folder_with(&[
            ("main.tf", call),
            ("app/main.tf", ""),
            ("app/tests/a.tftest.hcl", "run {"),
        ]);
        let root = Module::read(folder.path(), String::new()).expect("a module");
        assert_eq!(CodeTree::around(folder.path(), root).modules[ROOT].calls["app"], 1);
        assert!(CodeTree::read(folder.path()).is_err());
    }

    #[test]
    fn a_module_that_cannot_be_read_is_a_fault_or_a_gap_in_the_tree() {
        let folder = folder_with(&[("main.tf", "\nmodule \"app\" {\n  source = \"./gone\"\n}\n")]);
        let fault = CodeTree::read(folder.path()).err().expect("a fault").to_string();
        assert!(fault.starts_with("main.tf:2 calls the module ./gone"), "{fault}");
        let root = Module::read(folder.path(), String::new()).expect("a module");
        assert!(CodeTree::around(folder.path(), root).modules[ROOT].calls.is_empty());
    }
}
