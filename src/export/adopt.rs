//! Putting releases into Terraform's state, so that no apply installs or upgrades them.
//!
//! Each root gets one push of a finished state. So there is no moment at which an apply would upgrade.

use std::path::PathBuf;

use super::backup::{back_up, make_local_state_private, restoring_command};
use super::carry_over::CarryOver;
use super::verify::{Seeding, Verifier, seeding};
use super::{ExportError, Progress};
use crate::convert::Address;
use crate::object::{ObjectId, Release, counted};
use crate::source::Source;
use crate::terraform::{Action, Plan, StateFile, Terraform, TerraformError};
use crate::workspace::{describe_state, refuse_faulty_helm_provider};

/// What `landfall adopt` would do. Nothing is changed until it is carried out.
pub struct Adoption {
    folder: PathBuf,
    terraform: Terraform,
    roots: Vec<RootAdoption>,
    /// What an upgrade has left to do. No plan can be made before it, so it is done alone.
    carry_over: Option<CarryOver>,
    /// The releases that an apply would fail on, each with the reason.
    pub refusals: Vec<String>,
}

struct RootAdoption {
    root: String,
    before: StateFile,
    after: StateFile,
    releases: Vec<Adopted>,
}

struct Adopted {
    address: Address,
    description: String,
    /// Tells the release from one of the same name in another cluster.
    first_deployed: Option<i64>,
}

impl Adoption {
    /// Plans each root that has releases, and reads those from its cluster.
    pub async fn prepare(verifier: &Verifier<'_>, progress: Progress<'_>) -> Result<Self, ExportError> {
        let workspace = verifier.workspace;
        let record = &workspace.record;
        let terraform = verifier.runner();
        let mut adoption = Self {
            folder: workspace.folder.clone(),
            carry_over: CarryOver::prepare(&workspace.folder, &terraform, progress).await?,
            terraform,
            roots: Vec::new(),
            refusals: Vec::new(),
        };
        if adoption.carry_over.is_some() {
            return Ok(adoption);
        }
        let has_release = |root: &String| record.releases().any(|id| record.root_of(id) == *root);
        let roots: Vec<_> = record.root_order().into_iter().filter(has_release).collect();
        for (done, root) in roots.iter().enumerate() {
            progress(
                &format!("planning {}", workspace.folder.join(root).display()),
                done,
                roots.len(),
            );
            adoption.prepare_root(verifier, root).await?;
        }
        Ok(adoption)
    }

    async fn prepare_root(&mut self, verifier: &Verifier<'_>, root: &str) -> Result<(), ExportError> {
        let path = self.folder.join(root);
        let unreadable = || TerraformError::Unreadable(path.clone());
        self.terraform.check_may_plan(&path)?;
        self.terraform.init(&path).await?;
        refuse_faulty_helm_provider(&path)?;
        // Before the plan, so that an apply which comes after this makes the push fail.
        let state = self.terraform.state(&path).await?;
        let plan = self.terraform.plan(&path).await?;
        let before = StateFile::or_first(state.ok(), &plan.terraform_version).map_err(|_| unreadable())?;
        let source = Source::Cluster(verifier.cluster_of(&plan).await?);

        let (recorded, mut after, mut releases) = (verifier.recorded_in(root), before.clone(), Vec::new());
        for change in plan.resources.iter().filter(|change| change.action != Action::Keep) {
            let Some(id) = recorded.get(&change.address).filter(|id| id.is_release()) else {
                continue;
            };
            // One that is not installed is for the apply to install.
            let Some(object) = source.release(id).await? else {
                continue;
            };
            match (seeding(verifier.workspace, change, &object), &change.seed) {
                (Seeding::Due(release), Some(seed)) => {
                    after.seed(seed, release).map_err(|_| unreadable())?;
                    releases.push(Adopted::new(root, &change.address, release));
                }
                (Seeding::Impossible(why), _) => self.refusals.push(format!("{id} cannot be adopted: {why}")),
                _ => {}
            }
        }
        if !releases.is_empty() {
            self.roots.push(RootAdoption {
                root: root.into(),
                before,
                after,
                releases,
            });
        }
        Ok(())
    }

    /// Each resource that would be put into a state, a line for each.
    pub fn steps(&self) -> Vec<String> {
        let releases = self.roots.iter().flat_map(|root| &root.releases);
        let carried = self.carry_over.iter().flat_map(CarryOver::steps);
        releases
            .map(|release| release.description.clone())
            .chain(carried)
            .collect()
    }

    /// Each state that would be written: its backend, its key and its workspace.
    pub fn states(&self) -> Vec<String> {
        let roots = self.roots.iter().map(|root| self.folder.join(&root.root));
        let roots = roots.chain(self.carry_over.iter().map(|it| it.root.clone()));
        roots.map(|root| describe_state(&root)).collect()
    }

    /// Such as `3 releases`.
    pub fn amount(&self) -> String {
        counted(
            self.steps().len(),
            if self.carry_over.is_some() {
                "resource"
            } else {
                "release"
            },
        )
    }

    /// Gives the paths of the backups.
    pub async fn carry_out(&self, progress: Progress<'_>) -> Result<Vec<PathBuf>, ExportError> {
        if let Some(carry_over) = &self.carry_over {
            return Ok(vec![carry_over.carry_out(&self.terraform, progress).await?]);
        }
        let mut backups = Vec::new();
        for (done, root) in self.roots.iter().enumerate() {
            progress(
                &format!("adopting in {}", self.folder.join(&root.root).display()),
                done,
                self.roots.len(),
            );
            backups.push(self.carry_out_in(root).await?);
        }
        Ok(backups)
    }

    async fn carry_out_in(&self, adoption: &RootAdoption) -> Result<PathBuf, ExportError> {
        let root = self.folder.join(&adoption.root);
        let json = |state: &StateFile, later| {
            state
                .to_json(later)
                .map_err(|_| TerraformError::Unreadable(root.clone()))
        };
        let not_adopted = |why: String| ExportError::NotAdopted {
            root: root.clone(),
            why,
        };
        let backup = back_up(
            &self.terraform,
            &self.folder,
            &adoption.root,
            json(&adoption.before, 0)?,
        )
        .await?;
        make_local_state_private(&root)?;
        let pushed = self.terraform.push(&root, json(&adoption.after, 1)?).await;
        pushed.map_err(|error| not_adopted(error.to_string()))?;

        let seeded = self.terraform.state(&root).await;
        let why = match self.terraform.plan(&root).await {
            Ok(plan) => adoption.releases.iter().find_map(|release| release.fault_in(&plan)),
            Err(error) => Some(error.to_string()),
        };
        let Some(why) = why else { return Ok(backup) };
        // Terraform may have raised the serial again as it stored the push.
        let seeded = seeded.ok().and_then(Result::ok);
        let writes = seeded.map_or(1, |seeded| adoption.before.serials_until(&seeded));
        Err(
            match self.terraform.push(&root, json(&adoption.before, writes + 1)?).await {
                Ok(()) => not_adopted(why),
                Err(error) => ExportError::NotRestored {
                    command: restoring_command(&self.terraform, &root, &backup),
                    restoring: error.to_string(),
                    root,
                    why,
                },
            },
        )
    }
}

impl Adopted {
    fn new(root: &str, address: &Address, release: &Release) -> Self {
        let (ObjectId { namespace, name, .. }, chart) = (&release.id, &release.chart);
        let revision = release.revision;
        Self {
            address: address.clone(),
            description: format!(
                "{namespace}/{name} ({} {}, revision {revision}) as {root}{address}",
                chart.name(),
                chart.version()
            ),
            first_deployed: release.first_deployed,
        }
    }

    /// What the plan after the push has against it.
    fn fault_in(&self, plan: &Plan) -> Option<String> {
        let address = &self.address;
        let change = plan.resources.iter().find(|change| change.address == *address);
        let seen = change.and_then(|change| change.before["metadata"]["first_deployed"].as_i64());
        match change {
            _ if seen != self.first_deployed => Some(format!(
                "Terraform's helm provider does not see the release of {address}; check its login, and that it leads to this cluster"
            )),
            Some(change) if change.action == Action::Keep => None,
            _ => Some(format!(
                "a plan would still change {address}; check whether the release or its files changed meanwhile"
            )),
        }
    }
}
