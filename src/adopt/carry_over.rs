//! What `adopt` does after an upgrade: renaming resources in the state, and respelling releases for the new provider.

use std::path::{Path, PathBuf};

use super::backup::back_up;
use crate::export::{ExportError, Progress};
use crate::object::{counted, some_of};
use crate::provider::HELM_RELEASE;
use crate::terraform::{Action, Address, CodeError, CodeTree, StateFile, Terraform, TerraformError};
use crate::upgrade::{Rename, locks_current_helm, pending_renames};

pub struct CarryOver {
    pub root: PathBuf,
    before: StateFile,
    renames: Vec<Rename>,
    releases: Vec<Address>,
}

impl CarryOver {
    /// `None` where there is nothing to do.
    pub async fn prepare(
        root: &Path,
        terraform: &Terraform,
        progress: Progress<'_>,
    ) -> Result<Option<Self>, ExportError> {
        if Self::code_of(root)?.is_some() {
            progress(&format!("{} init in {}", terraform.name(root), root.display()), 0, 1);
            terraform.init(root).await?;
        }
        Self::find(root, terraform).await
    }

    fn code_of(root: &Path) -> Result<Option<CodeTree>, CodeError> {
        match CodeTree::read(root) {
            // An export with a root for each namespace has no code at its top.
            Err(CodeError::NoTerraform(_)) if root.join("landfall.yaml").exists() => Ok(None),
            code => code.map(Some),
        }
    }

    /// The same for a root that is initialised.
    pub async fn find(root: &Path, terraform: &Terraform) -> Result<Option<Self>, ExportError> {
        let Some(code) = Self::code_of(root)? else {
            return Ok(None);
        };
        let Ok(before) = terraform.state(root).await? else {
            return Ok(None);
        };
        let mut releases = before.instances(|resource_type| resource_type == HELM_RELEASE);
        let is_raised = locks_current_helm(root)?;
        releases.retain(|release| is_raised && release.is_of_old_helm_provider());
        let carry_over = Self {
            root: root.into(),
            renames: pending_renames(&code, &before)?,
            releases: releases.into_iter().map(|release| release.address).collect(),
            before,
        };
        Ok(Some(carry_over).filter(|it| !it.steps().is_empty()))
    }

    pub fn steps(&self) -> Vec<String> {
        let renames = self
            .renames
            .iter()
            .map(|Rename { from, new_type }| format!("{from} as {new_type}"));
        renames
            .chain(
                self.releases
                    .iter()
                    .map(|address| format!("{address} as the Helm provider's version 3 spells it")),
            )
            .collect()
    }

    /// Gives the path of the backup.
    pub async fn carry_out(&self, terraform: &Terraform, progress: Progress<'_>) -> Result<PathBuf, ExportError> {
        let root = &self.root;
        let backup = back_up(
            terraform,
            root,
            "",
            self.before.to_json(0).map_err(|_| self.unreadable())?,
        )
        .await?;
        let not_adopted = |why: String| ExportError::NotAdopted {
            root: root.clone(),
            why,
        };
        if !self.renames.is_empty() {
            progress("renaming in the state", 0, 2);
            let mut state = self.before.clone();
            Rename::apply_to(&self.renames, &mut state).map_err(|_| self.unreadable())?;
            self.push(terraform, &state)
                .await
                .map_err(|error| not_adopted(error.to_string()))?;
        }
        if !self.releases.is_empty() {
            progress("planning the releases", 1, 2);
            self.respell_releases(terraform)
                .await
                .map_err(|why| match self.renames.len() {
                    0 => not_adopted(why),
                    count => ExportError::HalfCarriedOver {
                        root: root.clone(),
                        done: format!("renamed {}", counted(count, "resource")),
                        why,
                    },
                })?;
        }
        Ok(backup)
    }

    /// All of them or none. A state that said otherwise than the cluster would swallow an edit.
    async fn respell_releases(&self, terraform: &Terraform) -> Result<(), String> {
        // Before the plan, so that an apply which comes after this makes the push fail.
        let state = terraform.state(&self.root).await.map_err(|error| error.to_string())?;
        let mut state = state.map_err(|_| self.unreadable().to_string())?;
        let plan = terraform.plan(&self.root).await.map_err(|error| error.to_string())?;
        let changes = plan
            .resources
            .iter()
            .filter(|change| self.releases.contains(&change.address));
        for change in changes.filter(|change| change.action != Action::Destroy && change.action != Action::Forget) {
            let address = &change.address;
            if change.action == Action::Create {
                return Err(format!(
                    "Terraform's helm provider does not see the release of {address}; check its login"
                ));
            }
            if !change.only_respells_a_release() {
                let fields = some_of(change.release_edits());
                return Err(format!(
                    "the plan of {address} also changes {fields}; undo that edit, or apply it with the old provider first"
                ));
            }
            state
                .respell_release(change)
                .map_err(|_| self.unreadable().to_string())?;
        }
        self.push(terraform, &state).await.map_err(|error| error.to_string())
    }

    async fn push(&self, terraform: &Terraform, state: &StateFile) -> Result<(), TerraformError> {
        terraform
            .push(&self.root, state.to_json(1).map_err(|_| self.unreadable())?)
            .await
    }

    fn unreadable(&self) -> TerraformError {
        TerraformError::Unreadable(self.root.clone())
    }
}
