//! Learning the values of a root's sensitive variables, Landfall's and the user's, from wherever they are set.
//!
//! A file that cannot be read teaches nothing. Whoever goes on to use it says so.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::backend_block::code_files;
use super::base::Base;
use super::disk::{list, read};
use super::root::Root;
use super::secrets;
use crate::convert::UsersVariables;
use crate::hcl::outline;
use crate::object::{SensitiveValues, entries, items, scalars_in, spelling};

/// How far below a root files for `-var-file` are looked for, as in `environments/prod/secrets.tfvars`.
const DEEPEST_FILE: usize = 3;

/// The name of a variable, and a value that something gives it.
type Assignment = (String, Value);

pub(super) fn learn(
    folder: &Path,
    root: &Root,
    base: &Base,
    sensitive: &mut SensitiveValues,
    users: &mut UsersVariables,
) {
    let path = folder.join(&root.path);
    let landfalls: HashSet<_> = base.sensitive_variables(&root.path).collect();
    let mut assignments = sensitive_declarations(&path, root);
    assignments.retain(|(name, _)| !landfalls.contains(name.as_str()));
    for (name, _) in &assignments {
        users.0.entry(name.clone()).or_default();
    }

    let names: HashSet<_> = landfalls
        .iter()
        .copied()
        .chain(users.0.keys().map(String::as_str))
        .collect();
    assignments.extend(names.iter().filter_map(|name| from_environment(name)));
    let own_file = path.join(secrets::FILE);
    if !names.is_empty() {
        let others = files_of_values(&path).filter(|file| *file != own_file);
        let of_others = others.flat_map(|file| assignments_in(&file));
        assignments.extend(of_others.filter(|(name, _)| names.contains(name.as_str())));
    }
    assignments.extend(assignments_in(&own_file));

    for (name, value) in assignments {
        let scalars = scalars_in(&value).into_iter().filter(|(_, value)| !value.is_null());
        for (field, value) in scalars {
            let text = spelling(value);
            match (landfalls.contains(name.as_str()), field.last_key()) {
                (true, key) => sensitive.learn_entry(&key.unwrap_or(name.clone()), &text),
                (false, None) => sensitive.learn_credential(&text),
                // The user has called it sensitive, even if its key is one like `user`.
                (false, Some(key)) => [&key, &name].iter().for_each(|key| sensitive.learn_entry(key, &text)),
            }
            if let Some(texts) = users.0.get_mut(&name) {
                texts.push(text);
            }
        }
    }
}

/// The value that Terraform would give a variable of the root, as far as that is written out.
pub(super) fn value_of_variable(root: &Path, name: &str) -> Option<Value> {
    let default = || declarations_of(root, name).flatten().last();
    given_value(root, name).or_else(default)
}

/// As `value_of_variable`, without the default. The last of these counts: the environment, Terraform's own files, the
/// automatic ones by name, and the named ones.
pub(super) fn given_value(root: &Path, name: &str) -> Option<Value> {
    let mut automatic = list(root).unwrap_or_default();
    automatic.retain(|file| file.trim_end_matches(".json").ends_with(".auto.tfvars"));
    automatic.sort();
    let usual = ["terraform.tfvars", "terraform.tfvars.json"].map(String::from);
    let files = usual.into_iter().chain(automatic).map(|file| root.join(file));
    let in_files = files.chain(named_files(root)).flat_map(|file| assignments_in(&file));
    let assignments = from_environment(name).into_iter().chain(in_files);
    assignments.filter(|it| it.0 == name).last().map(|it| it.1)
}

/// The default, if any, of each block that declares the variable. Overrides come last.
pub(super) fn declarations_of(root: &Path, name: &str) -> impl Iterator<Item = Option<Value>> {
    let mut files = code_files(root);
    files.sort_by_key(|file| (file.contains("override."), file.clone()));
    let texts = files.into_iter().map(|file| text_in(&root.join(file)));
    texts.filter(move |text| text.contains(name)).filter_map(move |text| {
        let mut blocks = outline(&text).ok()?.into_iter();
        let block = blocks.find(|block| block.name == "variable" && block.labels == [name])?;
        Some(block.child("default").map(|default| default.literal(&text)))
    })
}

/// Each sensitive variable that the root declares, with its default or a null.
fn sensitive_declarations(path: &Path, root: &Root) -> Vec<Assignment> {
    let mut declared = Vec::new();
    for (_, block, text) in root.entries().filter(|(_, block, _)| block.name == "variable") {
        let is_true = |attribute| block.code(attribute, text).is_some_and(|code| code.contains("true"));
        if let Some(name) = block
            .labels
            .first()
            .filter(|_| is_true("sensitive") || is_true("ephemeral"))
        {
            let default = block.child("default").map(|default| default.literal(text));
            declared.push((name.clone(), default.unwrap_or_default()));
        }
    }
    for file in root.unread.iter().map(|name| json_in(&path.join(name))) {
        // Blocks may be given as a list of maps.
        let groups = items(&file["variable"]).iter().chain([&file["variable"]]);
        let sensitive = groups.flat_map(entries).filter(|(_, block)| block["sensitive"] == true);
        declared.extend(sensitive.map(|(name, block)| (name.clone(), block["default"].clone())));
    }
    declared
}

pub(super) fn from_environment(name: &str) -> Option<Assignment> {
    let text = std::env::var(format!("TF_VAR_{name}")).ok()?;
    let is_collection = text.starts_with(['{', '[']);
    let parsed = is_collection.then(|| assignments_of(&format!("{name} = {text}\n")).pop());
    Some(parsed.flatten().unwrap_or((name.into(), text.into())))
}

/// Those in and below the root, and those that Terraform's own settings name.
fn files_of_values(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let holds_values = |path: &PathBuf| path.to_string_lossy().trim_end_matches(".json").ends_with(".tfvars");
    let below = WalkDir::new(root)
        .max_depth(DEEPEST_FILE)
        .into_iter()
        .filter_entry(is_visible);
    let below = below.flatten().map(DirEntry::into_path).filter(holds_values);

    below.chain(named_files(root))
}

fn named_files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let settings = ["TF_CLI_ARGS", "TF_CLI_ARGS_plan", "TF_CLI_ARGS_apply"].map(std::env::var);
    let words = settings
        .into_iter()
        .flatten()
        .flat_map(|line| shlex::split(&line).unwrap_or_default());
    words.filter_map(|word| Some(root.join(word.trim_start_matches('-').strip_prefix("var-file=")?)))
}

fn assignments_in(file: &Path) -> Vec<Assignment> {
    if file.extension().is_some_and(|ending| ending == "json") {
        let values = json_in(file);
        return entries(&values)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
    }
    assignments_of(&text_in(file))
}

fn assignments_of(text: &str) -> Vec<Assignment> {
    let attributes = outline(text).unwrap_or_default();
    attributes
        .iter()
        .map(|it| (it.name.clone(), it.literal(text)))
        .collect()
}

fn json_in(file: &Path) -> Value {
    serde_json::from_str(&text_in(file)).unwrap_or_default()
}

fn text_in(file: &Path) -> String {
    super::normalised(&read(file).ok().flatten().unwrap_or_default())
}
