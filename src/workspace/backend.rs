//! Where a root module keeps its state.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::disk::{list, read};
use super::root::{Root, stem_of};
use super::scaffold::with_rules;
use super::{FileChange, Workspace, WorkspaceError, save};
use crate::hcl::outline;

/// From the folder: where `adopt` keeps each state as it was.
pub const BACKUPS: &str = ".landfall/backups/";
/// What a remote run leaves out when it uploads a folder. Git's rules do not count there.
pub(super) const UPLOAD_RULES: &str = ".terraformignore";

impl Workspace {
    /// Whether the folder has, or may come to have, backups that a remote run would upload.
    pub(super) fn needs_upload_rules(&self) -> bool {
        self.folder.join(BACKUPS).exists() || plans_remotely(&self.folder)
    }

    /// A backend belongs to one root, so a root that Landfall adds would keep its state in a local file.
    pub(super) fn unshared_backend(&self, root: &Root) -> Option<String> {
        if !root.files.is_empty() {
            return None;
        }
        let (other, backend) = self
            .roots
            .keys()
            .find_map(|path| Some((path, backend_of(&self.folder.join(path))?)))?;
        let (new, other) = (self.folder.join(&root.path), self.folder.join(other));
        Some(format!(
            "{} is a new root, and does not share the {backend} backend of {}; give it a backend with a state of its own \
             before the first apply",
            new.display(),
            other.display()
        ))
    }
}

/// Whether a plan of the root may upload its folder, and run elsewhere.
pub fn plans_remotely(root: &Path) -> bool {
    // A wrapper may have written the backend's block for `init` alone.
    let chosen = read(&data_folder(root).join("terraform.tfstate")).ok().flatten();
    let chosen: Value = serde_json::from_str(&chosen.unwrap_or_default()).unwrap_or_default();
    let in_code = backend_of(root);
    let backend = in_code.as_deref().or(chosen["backend"]["type"].as_str());
    matches!(backend, Some("remote" | "cloud"))
}

pub(super) fn upload_rules(folder: &Path) -> Result<FileChange, WorkspaceError> {
    let before = read(&folder.join(UPLOAD_RULES))?;
    let after = with_rules(before.as_deref(), &[BACKUPS]);
    Ok(FileChange::new(UPLOAD_RULES.into(), before, Some(after)))
}

pub fn keep_backups_from_uploads(folder: &Path) -> Result<(), WorkspaceError> {
    save::save_without_trace(folder, &[upload_rules(folder)?])
}

/// Where a root's state is, as far as its files tell.
pub enum StatePlace {
    /// It need not exist yet.
    File(PathBuf),
    /// Only Terraform can fetch it.
    Backend { is_initialised: bool },
    /// The folder holds no Terraform.
    Nowhere,
}

/// Where `init` keeps what it has fetched and chosen.
pub fn data_folder(root: &Path) -> PathBuf {
    root.join(std::env::var_os("TF_DATA_DIR").unwrap_or(".terraform".into()))
}

pub fn state_place(root: &Path) -> StatePlace {
    let data = data_folder(root);
    // A wrapper may have written the backend's block, or `init` may have been given it.
    let is_initialised = data.join("terraform.tfstate").exists();
    if is_initialised || backend_of(root).is_some() {
        return StatePlace::Backend { is_initialised };
    }
    let selected = std::env::var("TF_WORKSPACE")
        .ok()
        .or_else(|| read(&data.join("environment")).ok()?);
    let file = match selected.as_deref().map(str::trim) {
        None | Some("" | "default") => root.join("terraform.tfstate"),
        Some(name) => root.join("terraform.tfstate.d").join(name).join("terraform.tfstate"),
    };
    if file.exists() || !code_files(root).is_empty() {
        StatePlace::File(file)
    } else {
        StatePlace::Nowhere
    }
}

fn code_files(root: &Path) -> Vec<String> {
    let mut names = list(root).unwrap_or_default();
    names.retain(|name| stem_of(name.strip_suffix(".json").unwrap_or(name)).is_some());
    names
}

/// The type of the root's backend, `cloud` for a cloud block, and `None` where it names neither.
fn backend_of(root: &Path) -> Option<String> {
    let in_file = |name: String| {
        let is_json = name.strip_suffix(".json").and_then(stem_of).is_some();
        let text = read(&root.join(&name)).ok()??;
        if is_json {
            backend_in_json(&serde_json::from_str(&text).ok()?)
        } else {
            backend_in_hcl(&text)
        }
    };
    let mut names = code_files(root);
    names.sort_by_key(|name| !name.contains("override."));
    names.into_iter().find_map(in_file)
}

fn backend_in_hcl(text: &str) -> Option<String> {
    // Most files are large, and hold only resources.
    if !text.lines().any(|line| {
        line.trim_start_matches(['\u{feff}', ' ', '\t'])
            .starts_with("terraform")
    }) {
        return None;
    }
    let blocks = outline(text.trim_start_matches('\u{feff}')).ok()?;
    let mut settings = blocks
        .iter()
        .filter(|block| block.name == "terraform")
        .flat_map(|block| &block.children);
    settings.find_map(|setting| match setting.name.as_str() {
        "backend" => setting.labels.first().cloned(),
        "cloud" => Some("cloud".into()),
        _ => None,
    })
}

fn backend_in_json(file: &Value) -> Option<String> {
    // A block may be given as a list of one.
    let block = |value: &Value| value.get(0).unwrap_or(value).clone();
    let settings = block(&file["terraform"]);
    if !settings["cloud"].is_null() {
        return Some("cloud".into());
    }
    block(&settings["backend"]).as_object()?.keys().next().cloned()
}
