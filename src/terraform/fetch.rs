//! The one way to a root's state. It takes no lock, and changes nothing.

use std::path::{Path, PathBuf};

use super::backend::{DEFAULT_WORKSPACE, StatePlace, chosen_workspace, local_state_file, state_place};
use super::state_format::StateFile;
use super::{StateFault, Terraform, TerraformError};
use crate::object::some_of;
use crate::source::on_own_thread;

/// Why a root has no state at hand.
#[derive(Debug, Clone, PartialEq)]
pub enum NoState {
    NoTerraform,
    NothingApplied,
    /// The user has selected a workspace in which nothing is applied yet. These others have a state.
    NewWorkspace(Vec<String>),
    /// It may have one.
    BackendNotInitialised,
}

impl Terraform {
    /// A local state is read as a file, which needs neither Terraform nor its providers.
    pub async fn state(&self, root: &Path) -> Result<Result<StateFile, NoState>, TerraformError> {
        let read = match state_place(root) {
            StatePlace::Nowhere => return Ok(Err(NoState::NoTerraform)),
            StatePlace::Backend { is_initialised: false } => return Ok(Err(NoState::BackendNotInitialised)),
            StatePlace::Backend { is_initialised: true } => self.pull(root).await,
            StatePlace::File(file) if !file.exists() => Err(StateFault::Empty),
            StatePlace::File(file) => match read_state_file(file).await {
                Err(StateFault::Encrypted) => self.pull(root).await.map_err(StateFault::behind_encryption),
                read => read,
            },
        };
        let unreadable = |fault| TerraformError::State {
            root: root.into(),
            fault,
        };
        let state = match read {
            Ok(state) if !state.is_empty() => return Ok(Ok(state)),
            Ok(state) => Ok(state),
            Err(StateFault::Empty) => Err(NoState::NothingApplied),
            Err(fault) => return Err(unreadable(fault)),
        };

        let chosen = chosen_workspace(root);
        let mut others = self.workspaces(root).await;
        others.retain(|name| name != chosen.as_deref().unwrap_or(DEFAULT_WORKSPACE));
        match chosen {
            _ if others.is_empty() => Ok(state),
            Some(_) => Ok(Err(NoState::NewWorkspace(others))),
            None => Err(unreadable(StateFault::in_workspaces(others))),
        }
    }

    async fn pull(&self, root: &Path) -> Result<StateFile, StateFault> {
        let pulled = self.run(root, &["state", "pull", "-no-color"]).await;
        let json = pulled.map_err(|error| StateFault::NotPulled(error.to_string()))?;
        on_own_thread(move || StateFile::parse(&json)).await
    }

    /// The names of the root's workspaces that have a state, as far as that can be told.
    pub async fn workspaces(&self, root: &Path) -> Vec<String> {
        if matches!(state_place(root), StatePlace::Backend { is_initialised: true }) {
            let listed = self.run(root, &["workspace", "list", "-no-color"]).await;
            return listed_workspaces(&String::from_utf8_lossy(&listed.unwrap_or_default()));
        }
        let folders = root.join("terraform.tfstate.d").read_dir().into_iter().flatten();
        let mut names: Vec<String> = folders
            .flatten()
            .map(|folder| folder.file_name().to_string_lossy().into())
            .collect();
        names.push(DEFAULT_WORKSPACE.into());
        names.retain(|name| local_state_file(root, name).exists());
        names.sort();
        names
    }
}

impl StateFault {
    pub fn in_workspaces(others: Vec<String>) -> Self {
        Self::InOtherWorkspaces(some_of(others))
    }

    fn behind_encryption(self) -> Self {
        match self {
            Self::NotPulled(why) => Self::NotDecrypted(why),
            other => other,
        }
    }
}

pub async fn read_state_file(path: PathBuf) -> Result<StateFile, StateFault> {
    let open = |path| std::fs::File::open(path).map_err(|error| StateFault::Unreadable(error.kind()));
    on_own_thread(move || StateFile::read(open(path)?)).await
}

/// There is no JSON of this list. Each name has a line of its own, and notes and warnings may stand around them.
fn listed_workspaces(printed: &str) -> Vec<String> {
    let names = printed
        .lines()
        .filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
    names
        .filter(|name| !name.is_empty() && !name.contains(' '))
        .map(Into::into)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_and_warnings_are_no_workspaces() {
        let printed = "\nWarning: Deprecated Parameter\n\n  on main.tf line 3, in terraform:\n   3: a = 1\n\n  \
                       default\n* prod\n\n\nThe active workspace is being overridden using the TF_WORKSPACE environment\n\
                       variable.\n";
        assert_eq!(listed_workspaces(printed), ["default", "prod"]);
    }
}
