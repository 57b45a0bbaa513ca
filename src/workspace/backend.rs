//! Where a root module keeps its state.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::disk::{list, read};
use super::root::{Root, stem_of};
use super::scaffold::with_rules;
use super::{FileChange, Workspace, WorkspaceError, save};
use crate::hcl::outline;
use crate::object::entries;

/// From the folder: where `adopt` keeps each state as it was.
pub const BACKUPS: &str = ".landfall/backups/";
pub const DEFAULT_WORKSPACE: &str = "default";
/// Backends that work without the setting that tells one state from another, each with that setting.
const OPTIONAL_PLACES: [(&str, &str); 4] = [("local", "path"), ("gcs", "prefix"), ("oss", "key"), ("cos", "key")];
/// What a remote run leaves out when it uploads a folder. Git's rules do not count there.
pub(super) const UPLOAD_RULES: &str = ".terraformignore";

struct Backend {
    /// Its type, or `cloud` for a cloud block.
    kind: String,
    /// The names of what its block sets.
    settings: Vec<String>,
}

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
            .find_map(|path| Some((path, backend_of(&self.folder.join(path))?.kind)))?;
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
    let in_code = backend_of(root).map(|backend| backend.kind);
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
    let file = local_state_file(root, chosen_workspace(root).as_deref().unwrap_or(DEFAULT_WORKSPACE));
    if file.exists() || !code_files(root).is_empty() {
        StatePlace::File(file)
    } else {
        StatePlace::Nowhere
    }
}

/// `None` where the default workspace is selected only because nobody chose one.
pub fn chosen_workspace(root: &Path) -> Option<String> {
    let named = std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
    named.or_else(|| {
        let selected = read(&data_folder(root).join("environment")).ok()??;
        Some(selected.trim().to_owned()).filter(|name| !name.is_empty() && name != DEFAULT_WORKSPACE)
    })
}

pub fn local_state_file(root: &Path, workspace: &str) -> PathBuf {
    match workspace {
        DEFAULT_WORKSPACE => root.join("terraform.tfstate"),
        name => root.join("terraform.tfstate.d").join(name).join("terraform.tfstate"),
    }
}

/// The type of a backend that is not initialised, and of which a plain `init` might choose another state than the team's.
pub fn backend_without_settings(root: &Path) -> Option<String> {
    let is_given = std::env::var("TF_CLI_ARGS_init").is_ok_and(|arguments| arguments.contains("-backend-config"));
    if is_given || !matches!(state_place(root), StatePlace::Backend { is_initialised: false }) {
        return None;
    }
    let Backend { kind, settings } = backend_of(root)?;
    let lacks_place = match OPTIONAL_PLACES.iter().find(|(backend, _)| *backend == kind) {
        Some((_, place)) => !settings.iter().any(|setting| setting == place),
        // A cloud block takes its settings from the environment, and fails without them.
        None => settings.is_empty() && kind != "cloud",
    };
    lacks_place.then_some(kind)
}

pub(super) fn code_files(root: &Path) -> Vec<String> {
    let mut names = list(root).unwrap_or_default();
    names.retain(|name| stem_of(name.strip_suffix(".json").unwrap_or(name)).is_some());
    names
}

fn backend_of(root: &Path) -> Option<Backend> {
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

fn backend_in_hcl(text: &str) -> Option<Backend> {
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
    let block = settings.find(|setting| matches!(setting.name.as_str(), "backend" | "cloud"))?;
    Some(Backend {
        kind: block.labels.first().unwrap_or(&block.name).clone(),
        settings: block.children.iter().map(|setting| setting.name.clone()).collect(),
    })
}

fn backend_in_json(file: &Value) -> Option<Backend> {
    // A block may be given as a list of one.
    let block = |value: &Value| value.get(0).unwrap_or(value).clone();
    let settings = block(&file["terraform"]);
    let (kind, body) = match &settings["cloud"] {
        Value::Null => block(&settings["backend"]).as_object()?.clone().into_iter().next()?,
        cloud => ("cloud".into(), cloud.clone()),
    };
    let settings = entries(&block(&body)).map(|(name, _)| name.clone()).collect();
    Some(Backend { kind, settings })
}
