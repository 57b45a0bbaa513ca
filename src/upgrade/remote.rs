//! The modules that come from a registry or from git. They are named, and never changed.

use std::sync::Arc;

use serde::Deserialize;

use crate::files::read;
use crate::secret::without_login;
use crate::terraform::{CodeFile, CodeTree, Module, ROOT, code_files, data_folder};

pub(super) struct RemoteModule {
    pub name: String,
    pub source: String,
    /// Its code and that of the modules inside it, where `init` has fetched them.
    pub files: Vec<Arc<CodeFile>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Fetched>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Fetched {
    /// The names of the calls that lead to it, joined by dots.
    key: String,
    dir: String,
}

fn manifest_of(code: &CodeTree) -> Manifest {
    let text = read(&data_folder(&code.folder).join("modules/modules.json"))
        .ok()
        .flatten();
    text.and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default()
}

/// Each module that is not local, by the names of the calls that lead to it, joined by dots.
pub(super) fn fetched_modules(code: &CodeTree) -> impl Iterator<Item = (String, Module)> {
    let fetched = manifest_of(code).modules.into_iter();
    let remote = fetched.filter(|it| !it.key.is_empty() && first_remote_call(code, &it.key).is_some());
    remote.map(|it| (it.key.clone(), module_of(code, &it)))
}

pub(super) fn remote_modules(code: &CodeTree) -> Vec<RemoteModule> {
    let manifest = manifest_of(code);
    let mut remote = Vec::new();
    for (position, module) in code.modules.iter().enumerate() {
        for (name, source) in &module.remote_calls {
            let inside = manifest
                .modules
                .iter()
                .filter(|it| first_remote_call(code, &it.key) == Some((position, name)));
            let files = inside.flat_map(|fetched| module_of(code, fetched).files).collect();
            remote.push(RemoteModule {
                name: format!("{}module.{name}", module.path),
                source: without_login(source),
                files,
            });
        }
    }
    remote
}

/// The local module that the calls leave at, and the name of that call.
fn first_remote_call<'a>(code: &CodeTree, key: &'a str) -> Option<(usize, &'a str)> {
    let mut position = ROOT;
    for name in key.split('.') {
        match code.modules[position].calls.get(name) {
            Some(called) => position = *called,
            None => return Some((position, name)),
        }
    }
    None
}

/// With those of its files that can be read.
fn module_of(code: &CodeTree, fetched: &Fetched) -> Module {
    let path = format!("{}/", fetched.dir);
    let names = code_files(&code.folder.join(&path)).unwrap_or_default();
    let files = names
        .iter()
        .map(|name| CodeFile::read(&code.folder, format!("{path}{name}")));
    let files = files.flatten().map(Arc::new).collect();
    Module::of_files(path, files)
}
