//! Finding who else uses a root's code. Their states still have the old types.
//!
//! No search can find them all, and the guards stop the plans of those that it misses. It only spares them that surprise.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::files::{read, stem_of};
use crate::object::some_of;
use crate::terraform::{CodeFile, CodeTree, ROOT, data_folder};

/// The search for other callers ends after this many files and folders.
const MOST_ENTRIES: usize = 100_000;
/// Outside a repository, it goes this deep from the folder above the root.
const DEPTH_WITHOUT_GIT: usize = 3;

/// The settings by which backends tell one state from another.
const STATE_NAMES: [&str; 11] = [
    "address",
    "bucket",
    "container_name",
    "key",
    "name",
    "namespace",
    "path",
    "prefix",
    "schema_name",
    "secret_suffix",
    "storage_account_name",
];

/// Its word boundary is ASCII's. With Unicode's, a large file that is not all ASCII takes many times as long.
static LOCAL_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[^#/\n]*(?-u:\b)source\s*=\s*"(\.\.?(/[^"]*)?)""#).expect("the pattern is valid")
});

/// For each module that is shared, a phrase that says with whom.
pub(super) fn sharers(code: &CodeTree, workspaces: &[String]) -> BTreeMap<usize, String> {
    let mut direct = BTreeMap::new();
    for (position, module) in code.modules.iter().enumerate() {
        if module.is_outside_the_root() {
            let phrase = format!("{} lies outside the root, so other roots may use it", module.path);
            direct.insert(position, phrase);
        }
    }
    for (position, users) in other_users(code) {
        let (module, users) = (&code.modules[position].path, some_of(Vec::from_iter(users)));
        let module = if module.is_empty() { "the root" } else { module };
        direct.insert(position, format!("{module} is also used by {users}"));
    }
    if let Some(setting) = state_name_from_outside(code) {
        let phrase = format!("the backend's {setting} comes from -backend-config, so other states may use the code");
        direct.insert(ROOT, phrase);
    }
    if workspaces.len() > 1 {
        let names = some_of(workspaces.to_vec());
        direct.insert(ROOT, format!("the workspaces {names} share the code"));
    }
    let mut all = direct.clone();
    for (position, phrase) in direct {
        for descendant in code.with_descendants(position) {
            all.entry(descendant).or_insert_with(|| phrase.clone());
        }
    }
    all
}

/// The setting that names the state, if `init` was given it and the code does not have it.
fn state_name_from_outside(code: &CodeTree) -> Option<&'static str> {
    let initialised = read(&data_folder(&code.folder).join("terraform.tfstate")).ok()??;
    let initialised: Value = serde_json::from_str(&initialised).ok()?;
    let root = &code.modules[ROOT];
    let is_in_code = |setting: &str, value: &str| {
        let settings = root
            .blocks_in_either_syntax()
            .filter(|(_, block)| block.name == "terraform");
        let mut backends = settings.filter_map(|(_, block)| block.child("backend"));
        backends.any(|backend| backend.text(setting) == Some(value))
    };
    STATE_NAMES.into_iter().find(|setting| {
        let value = initialised["backend"]["config"][setting].as_str();
        value.is_some_and(|value| !is_in_code(setting, value))
    })
}

/// By module, the files that link to one of its own, or that call it and are not part of the root's tree.
fn other_users(code: &CodeTree) -> BTreeMap<usize, BTreeSet<String>> {
    let root = &code.modules[ROOT].folder;
    let walk = match root.ancestors().find(|folder| folder.join(".git").exists()) {
        Some(repository) => WalkDir::new(repository),
        None => WalkDir::new(root.parent().unwrap_or(root)).max_depth(DEPTH_WITHOUT_GIT),
    };
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && name != "node_modules"
    };
    let position_of = |folder: &Path| code.modules.iter().position(|module| module.folder == folder);

    let mut users = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in walk.into_iter().filter_entry(is_searched).flatten().take(MOST_ENTRIES) {
        let name = entry.file_name().to_string_lossy();
        let folder = entry.path().parent().unwrap_or(root);
        let is_json = name.strip_suffix(".json").and_then(stem_of).is_some();
        if stem_of(&name).is_none() && !is_json && name != "terragrunt.hcl" {
            continue;
        }
        let mut used = Vec::new();
        if entry.path_is_symlink() {
            let target = entry.path().canonicalize().unwrap_or_default();
            used.extend(target.parent().filter(|it| *it != folder).map(Path::to_owned));
        }
        if position_of(folder).is_none() {
            let sources = sources_in(entry.path(), is_json).into_iter();
            used.extend(sources.filter_map(|source| folder.join(source).canonicalize().ok()));
        }
        for position in used.iter().filter_map(|used| position_of(used)) {
            let way = pathdiff::diff_paths(entry.path(), root).unwrap_or_default();
            users.entry(position).or_default().insert(way.display().to_string());
        }
    }
    users
}

/// The sources of the modules that a file calls, as far as it can be read.
fn sources_in(path: &Path, is_json: bool) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    if !is_json {
        return LOCAL_SOURCE
            .captures_iter(&text)
            .map(|source| source[1].into())
            .collect();
    }
    let file = CodeFile::parse(Path::new(""), path.display().to_string(), text);
    let calls = file
        .iter()
        .flat_map(|file| &file.blocks)
        .filter(|block| block.name == "module");
    calls.filter_map(|call| Some(call.text("source")?.into())).collect()
}
