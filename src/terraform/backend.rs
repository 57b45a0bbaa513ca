//! Where a root module keeps its state.

use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::backend_block::Backend;
use super::code::code_files;
use crate::files::read;

pub const DEFAULT_WORKSPACE: &str = "default";
/// Terragrunt runs Terraform in a copy of the root below this folder.
pub const TERRAGRUNT_CACHE: &str = ".terragrunt-cache/";
pub const TERRAGRUNTS_BACKEND: &str = "the backend that terragrunt.hcl gives it";
const STATE_FILE: &str = "terraform.tfstate";

/// Whether a plan of the root may upload its folder, and run elsewhere.
pub fn plans_remotely(root: &Path) -> bool {
    // A wrapper may have written the backend's block for `init` alone.
    let backend = Backend::of(root).or_else(|| initialised_backend(root));
    backend.is_some_and(|backend| matches!(backend.kind.as_str(), "remote" | "cloud"))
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

/// Whether only Terragrunt can reach the root's state. Where it has run in the root itself, Terraform can too.
pub fn is_terragrunt(root: &Path) -> bool {
    let has_settings = ["terragrunt.hcl", "terragrunt.hcl.json"]
        .iter()
        .any(|name| root.join(name).exists());
    has_settings && !data_folder(root).join(STATE_FILE).exists() && !has_local_state(root)
}

pub fn has_local_state(root: &Path) -> bool {
    let has_content = root.join(STATE_FILE).metadata().is_ok_and(|file| file.len() > 0);
    has_content || root.join("terraform.tfstate.d").exists()
}

pub fn state_place(root: &Path) -> StatePlace {
    if is_terragrunt(root) {
        let is_initialised = working_folder(root) != root;
        return StatePlace::Backend { is_initialised };
    }
    // A wrapper may have written the backend's block, or `init` may have been given it.
    let is_initialised = data_folder(root).join(STATE_FILE).exists();
    if is_initialised || Backend::of(root).is_some() {
        return StatePlace::Backend { is_initialised };
    }
    let file = local_state_file(root, chosen_workspace(root).as_deref().unwrap_or(DEFAULT_WORKSPACE));
    if file.exists() || code_files(root).is_ok_and(|names| !names.is_empty()) {
        StatePlace::File(file)
    } else {
        StatePlace::Nowhere
    }
}

/// Why a root needs an `init`, as far as its files tell.
#[derive(PartialEq)]
pub enum InitNeed {
    None,
    First,
    /// It has a local state, and has since been given a backend.
    MovingState,
}

pub fn init_need(root: &Path) -> InitNeed {
    match state_place(root) {
        _ if is_terragrunt(root) => InitNeed::None,
        StatePlace::Backend { is_initialised: false } if has_local_state(root) => InitNeed::MovingState,
        StatePlace::Backend { is_initialised: false } => InitNeed::First,
        _ if data_folder(root).exists() => InitNeed::None,
        _ => InitNeed::First,
    }
}

/// Whether the root has no backend and no state, so that its first state would be a file on this machine.
pub fn lacks_a_state_place(root: &Path) -> bool {
    matches!(state_place(root), StatePlace::File(_)) && !has_local_state(root) && !is_terragrunt(root)
}

/// The backend and the workspace that a write would go to, once the root is initialised.
pub fn describe_state(root: &Path) -> String {
    let workspace = chosen_workspace(root).unwrap_or(DEFAULT_WORKSPACE.into());
    let place = match (file_of_state(root), initialised_backend(root)) {
        (Some(file), _) => format!("the file {} on this machine", file.display()),
        (None, backend) => backend.map_or("its backend".into(), |backend| backend.describe()),
    };
    format!("{place}, workspace {workspace:?}")
}

/// The file that a write of an initialised root's state would go to. `None` for a backend elsewhere.
pub fn file_of_state(root: &Path) -> Option<PathBuf> {
    let folder = working_folder(root);
    let workspace = chosen_workspace(&folder);
    let Some(backend) = initialised_backend(root) else {
        return Some(local_state_file(
            &folder,
            workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE),
        ));
    };
    let path = match workspace {
        None => backend.text("path").unwrap_or(STATE_FILE).into(),
        Some(name) => {
            let workspaces = backend.text("workspace_dir").unwrap_or("terraform.tfstate.d");
            Path::new(workspaces).join(name).join(STATE_FILE)
        }
    };
    (backend.kind == "local").then(|| folder.join(path))
}

/// Where Terraform itself runs for a root. Of Terragrunt's copies, that is the one that was initialised last.
pub fn working_folder(root: &Path) -> PathBuf {
    if !is_terragrunt(root) {
        return root.into();
    }
    let is_outside_data =
        |entry: &walkdir::DirEntry| !entry.path().parent().is_some_and(|it| it.ends_with(".terraform"));
    let copies = WalkDir::new(root.join(TERRAGRUNT_CACHE)).into_iter();
    let data = copies.filter_entry(is_outside_data).flatten();
    let data = data.filter(|entry| entry.file_name() == ".terraform");
    let latest = data.max_by_key(|entry| entry.metadata().ok().and_then(|it| it.modified().ok()));
    latest
        .and_then(|data| Some(data.path().parent()?.into()))
        .unwrap_or(root.into())
}

/// With the settings that `init` was given.
fn initialised_backend(root: &Path) -> Option<Backend> {
    let text = read(&data_folder(&working_folder(root)).join(STATE_FILE)).ok()??;
    let chosen: Value = serde_json::from_str(&text).ok()?;
    Some(Backend {
        kind: chosen["backend"]["type"].as_str()?.into(),
        settings: serde_json::from_value(chosen["backend"]["config"].clone()).unwrap_or_default(),
    })
}

/// `None` where the default workspace is selected only because nobody chose one.
pub fn chosen_workspace(root: &Path) -> Option<String> {
    let named = std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
    named.or_else(|| {
        let selected = read(&data_folder(&working_folder(root)).join("environment")).ok()??;
        Some(selected.trim().to_owned()).filter(|name| !name.is_empty() && name != DEFAULT_WORKSPACE)
    })
}

pub fn local_state_file(root: &Path, workspace: &str) -> PathBuf {
    match workspace {
        DEFAULT_WORKSPACE => root.join(STATE_FILE),
        name => root.join("terraform.tfstate.d").join(name).join(STATE_FILE),
    }
}
