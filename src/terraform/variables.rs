//! The values of a root's variables, from wherever Terraform would take them. A file that cannot be read gives none.

use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::code::files_that;
use crate::files::{list, normalised, read};
use crate::hcl::outline;
use crate::object::entries;

/// How far below a root files for `-var-file` are looked for, as in `environments/prod/secrets.tfvars`.
const DEEPEST_FILE: usize = 3;

/// The name of a variable, and a value that something gives it.
pub type Assignment = (String, Value);

/// The value that Terraform would give a variable of the root, as far as that is written out.
pub fn value_of_variable(root: &Path, name: &str) -> Option<Value> {
    let default = || declarations_of(root, name).flatten().last();
    given_value(root, name).or_else(default)
}

/// As `value_of_variable`, without the default. The last of these counts: the environment, Terraform's own files, the
/// automatic ones by name, and the named ones.
pub fn given_value(root: &Path, name: &str) -> Option<Value> {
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
pub fn declarations_of(root: &Path, name: &str) -> impl Iterator<Item = Option<Value>> {
    files_that(root, |text| text.contains(name))
        .into_iter()
        .filter_map(move |file| {
            let mut variables = file.blocks.iter().filter(|block| block.name == "variable");
            let block = variables.find(|block| block.labels == [name])?;
            Some(block.child("default").map(|default| default.literal(&file.text)))
        })
}

pub fn from_environment(name: &str) -> Option<Assignment> {
    let text = std::env::var(format!("TF_VAR_{name}")).ok()?;
    let is_collection = text.starts_with(['{', '[']);
    let parsed = is_collection.then(|| assignments_of(&format!("{name} = {text}\n")).pop());
    Some(parsed.flatten().unwrap_or((name.into(), text.into())))
}

/// Those in and below the root, and those that Terraform's own settings name.
pub fn files_of_values(root: &Path) -> impl Iterator<Item = PathBuf> {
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

pub fn assignments_in(file: &Path) -> Vec<Assignment> {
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

pub fn json_in(file: &Path) -> Value {
    serde_json::from_str(&text_in(file)).unwrap_or_default()
}

fn text_in(file: &Path) -> String {
    normalised(&read(file).ok().flatten().unwrap_or_default())
}
