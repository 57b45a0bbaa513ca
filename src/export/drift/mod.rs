//! Holding each resource of a folder's states against the cluster. It needs no plan and no variable's value.

mod judge;
mod look;
mod of_export;
mod verdict;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

pub use look::Look;
pub use verdict::{Compared, DriftReport, DriftVerdict};

use super::live::{Found, Live};
use super::{ExportError, Progress, Request};
use crate::diagnostic::Code;
use crate::object::{FieldPath, Object, ObjectId, Release};
use crate::ownership::{OwnState, Owners};
use crate::sides::{Description, Mapped};
use crate::source::{Discovery, Source};
use crate::terraform::{CodeError, Instance, SharedDownloads, StatePlace, Terraform, state_place};
use crate::workspace::Workspace;
use judge::Judge;

/// Which of a state's resources to compare.
#[derive(Clone, Copy)]
pub enum DriftScope<'a> {
    All,
    /// With the objects of the releases among them.
    These(&'a HashSet<&'a ObjectId>),
}

pub struct DriftCheck<'a> {
    pub workspace: &'a Workspace,
    pub owners: &'a Owners,
    pub scope: DriftScope<'a>,
    /// The one drifted field that is to count as wanted, so that an export takes it alone.
    pub taken: Option<&'a (ObjectId, FieldPath)>,
}

/// One instance of a state, with the object that it describes.
struct AppliedResource<'a> {
    instance: &'a Instance,
    mapped: &'a Mapped,
    /// As the cluster has it.
    id: Option<ObjectId>,
    /// What the chart of a release has rendered.
    members: Vec<Description>,
    /// The revision of a release that has the values of the state, where that is not the latest.
    revision: Option<Arc<Object>>,
}

impl DriftCheck<'_> {
    pub async fn run(&self, live: &mut Live) -> DriftReport {
        let mut report = DriftReport::default();
        for state in self.owners.own_states() {
            let resources = self.read_objects(state, live).await;
            let judge = Judge::new(self, state, live);
            let compared = resources.par_iter().flat_map_iter(|resource| judge.compare(resource));
            report.objects.par_extend(compared);
        }
        report.gaps.extend(self.owners.unread_states());
        for root in &self.owners.uninitialised_roots {
            let root = self.workspace.folder.join(root);
            report.gaps.push(Code::UnreadState.says(format!(
                "the state of {} is not read, since its backend needs an init",
                root.display()
            )));
        }
        report
    }

    async fn read_objects<'a>(&self, own: &'a OwnState, live: &mut Live) -> Vec<AppliedResource<'a>> {
        let described = own.state.resources.iter().map(|(instance, mapped)| AppliedResource {
            id: mapped.id().map(|id| live.settled(id)),
            members: Vec::new(),
            revision: None,
            instance,
            mapped,
        });
        let mut resources: Vec<_> = described.filter(|it| self.is_in_scope(it)).collect();

        let wanted = resources.iter().filter_map(|resource| {
            let api_version = resource.mapped.description().map(|it| it.api_version.clone());
            Some((resource.id.clone()?, api_version.unwrap_or_default()))
        });
        live.read(wanted.collect()).await;
        for resource in &mut resources {
            resource.read_release(live).await;
        }
        let members: Vec<_> = resources.iter().flat_map(|it| it.members.clone()).collect();
        live.read_described(&members).await;
        resources
    }

    fn is_in_scope(&self, resource: &AppliedResource<'_>) -> bool {
        match (self.scope, &resource.id) {
            _ if matches!(resource.mapped, Mapped::Nothing) => false,
            (DriftScope::All, _) => true,
            (DriftScope::These(ids), id) => id.as_ref().is_some_and(|id| ids.contains(id)),
        }
    }
}

impl AppliedResource<'_> {
    async fn read_release(&mut self, live: &Live) {
        let (Some(described), Some(id)) = (self.mapped.release(), &self.id) else {
            return;
        };
        let Found::Present(object) = live.get(id, "") else {
            return;
        };
        let Some(installed) = object.release() else { return };
        self.members = live.describe_rendering(&installed.members, &installed.namespace);
        if !described.describes(installed) {
            let history = live.source.history(installed).await.unwrap_or_default();
            let number = |revision: &Object| revision.release().map(|release| release.revision);
            let is_applied = |release: &Release| described.describes(release);
            let applied = history.into_iter().filter(|it| it.release().is_some_and(is_applied));
            self.revision = applied.max_by_key(number).map(Arc::new);
        }
    }
}

impl Request {
    /// Of one object of the folder.
    pub async fn drift_of(&self, id: &ObjectId, source: &Source, discovery: &Discovery) -> DriftReport {
        if !self.workspace.holds(id) {
            return DriftReport::default();
        }
        let mut live = Live::new(source.clone(), discovery.clone());
        live.facts.tools = self.tools.clone();
        let check = DriftCheck {
            workspace: &self.workspace,
            owners: &self.owners(source, discovery).await,
            scope: DriftScope::These(&HashSet::from([id])),
            taken: None,
        };
        check.run(&mut live).await
    }
}

impl DriftReport {
    /// Each object of an export that is in a state, as it was applied. `None` stands for the object as it is.
    pub(super) fn applied_objects(&self) -> HashMap<ObjectId, Option<Arc<Object>>> {
        let mut applied = HashMap::new();
        for compared in self.objects.iter().filter(|it| it.is_applied) {
            let is_known = compared.verdict == DriftVerdict::InSync || compared.as_applied.is_some();
            if let Some(id) = compared.object.clone().filter(|_| is_known) {
                // An object that is held in parts has an entry for each.
                let entry: &mut Option<_> = applied.entry(id).or_default();
                *entry = entry.take().or(compared.as_applied.clone());
            }
        }
        applied
    }
}

/// Runs `init` in each root whose state cannot be read without one, as in a fresh clone.
pub async fn open_backends(
    workspace: &Workspace,
    terraform: &Terraform,
    progress: Progress<'_>,
) -> Result<(), ExportError> {
    if !workspace.record.exists() && matches!(state_place(&workspace.folder), StatePlace::Nowhere) {
        return Err(CodeError::NoTerraform(workspace.folder.clone()).into());
    }
    let mut downloads = SharedDownloads::new(None);
    for root in workspace.root_paths().map(|root| workspace.folder.join(root)) {
        if matches!(state_place(&root), StatePlace::Backend { is_initialised: false }) {
            progress(&format!("{} init in {}", terraform.name(&root), root.display()), 0, 0);
            downloads.init(terraform, &root).await?;
        }
    }
    Ok(())
}
