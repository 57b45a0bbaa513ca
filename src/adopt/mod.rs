//! Putting releases and write-only Secrets into Terraform's state, so that no apply installs, upgrades or reads them.
//!
//! Each root gets one push of a finished state. So there is no moment at which an apply would upgrade.

mod backup;
mod carry_over;

pub use carry_over::CarryOver;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic};
use crate::export::{ExportError, Progress};
use crate::object::{Object, ObjectId, counted, text_of};
use crate::provider::WriteOnly;
use crate::schema::Kind;
use crate::source::Source;
use crate::terraform::{Action, Address, Plan, ResourceChange, StateFile, Terraform, TerraformError, describe_state};
use crate::verify::{Seeding, Verifier, awaits_seed, seeding};
use crate::workspace::refuse_faulty_helm_provider;
use backup::{back_up, make_local_state_private, restoring_command};

/// What `landfall adopt` would do. Nothing is changed until it is carried out.
pub struct Adoption {
    folder: PathBuf,
    terraform: Terraform,
    roots: Vec<RootAdoption>,
    /// What an upgrade has left to do. No plan can be made before it, so it is done alone.
    carry_over: Option<CarryOver>,
    /// The releases that an apply would fail on, each with the reason.
    pub refusals: Vec<Diagnostic>,
}

struct RootAdoption {
    root: String,
    before: StateFile,
    after: StateFile,
    adopted: Vec<Adopted>,
}

struct Adopted {
    address: Address,
    description: String,
    identity: Identity,
    /// Whether the state has had its values so far.
    was_stored: bool,
}

/// What tells it from one of the same name in another cluster.
enum Identity {
    Release { first_deployed: Option<i64> },
    Secret { uid: String },
}

impl Adoption {
    /// Plans each root that has releases or write-only Secrets, and reads those from its cluster.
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
        let has_seed = |root: &String| record.to_seed().any(|id| record.root_of(id) == *root);
        let roots: Vec<_> = record.root_order().into_iter().filter(has_seed).collect();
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
        let source = Source::Cluster(verifier.cluster_of(root, &plan).await?);

        let (recorded, mut after, mut adopted) = (verifier.recorded_in(root), before.clone(), Vec::new());
        for change in &plan.resources {
            let Some(id) = recorded.get(&change.address) else {
                continue;
            };
            let found = if id.is_release() && change.action != Action::Keep {
                self.due_release(verifier, &source, change, id).await?
            } else if awaits_seed(change) {
                self.due_secret(&source, change, id).await?
            } else {
                None
            };
            if let Some((seed, object)) = change.seed.as_ref().zip(found) {
                after.seed(seed, &object).map_err(|_| unreadable())?;
                adopted.push(Adopted::new(root, change, &object));
            }
        }
        if !adopted.is_empty() {
            self.roots.push(RootAdoption {
                root: root.into(),
                before,
                after,
                adopted,
            });
        }
        Ok(())
    }

    /// `None` for one that the state has already, or that is for the apply to install.
    async fn due_release(
        &mut self,
        verifier: &Verifier<'_>,
        source: &Source,
        change: &ResourceChange,
        id: &ObjectId,
    ) -> Result<Option<Arc<Object>>, ExportError> {
        let Some(object) = source.release(id).await? else {
            return Ok(None);
        };
        match seeding(verifier.workspace, change, &object) {
            Seeding::Due => return Ok(Some(object)),
            Seeding::Impossible(why) => self
                .refusals
                .push(Code::NotAdoptable.says(format!("{id} cannot be adopted: {why}"))),
            Seeding::Done => {}
        }
        Ok(None)
    }

    /// `None` for one that is for the apply to create.
    async fn due_secret(
        &mut self,
        source: &Source,
        change: &ResourceChange,
        id: &ObjectId,
    ) -> Result<Option<Arc<Object>>, ExportError> {
        let Some(kind) = Kind::built_in("", "Secret") else {
            return Ok(None);
        };
        let object = source.get(&kind, &id.namespace, &id.name).await?;
        let planned = &change.after["metadata"][0];
        let why = if planned["name"] != *id.name || planned["namespace"] != *id.namespace {
            "its block names another Secret; restore the name and the namespace"
        } else if change.seed.is_none() {
            "only a block of the root module, without for_each or count, can be adopted; move it there first"
        } else {
            return Ok(object);
        };
        self.refusals
            .extend(object.map(|_| Code::NotAdoptable.says(format!("{id} cannot be adopted: {why}"))));
        Ok(None)
    }

    fn adopted(&self) -> impl Iterator<Item = &Adopted> {
        self.roots.iter().flat_map(|root| &root.adopted)
    }

    /// Each resource that would be put into a state, a line for each.
    pub fn steps(&self) -> Vec<String> {
        let carried = self.carry_over.iter().flat_map(CarryOver::steps);
        self.adopted().map(|it| it.description.clone()).chain(carried).collect()
    }

    /// What the user should know once it is carried out.
    pub fn afterword(&self) -> Option<&'static str> {
        self.adopted().any(|it| it.was_stored).then_some(
            "The state no longer holds the values of those Secrets. Its old versions and its backups still do; delete \
             them, or rotate the values.",
        )
    }

    /// Each state that would be written: its backend, its key and its workspace.
    pub fn states(&self) -> Vec<String> {
        let roots = self.roots.iter().map(|root| self.folder.join(&root.root));
        let roots = roots.chain(self.carry_over.iter().map(|it| it.root.clone()));
        roots.map(|root| describe_state(&root)).collect()
    }

    /// Such as `3 releases and 1 Secret`.
    pub fn amount(&self) -> String {
        if self.carry_over.is_some() {
            return counted(self.steps().len(), "resource");
        }
        let is_secret = |it: &&Adopted| matches!(it.identity, Identity::Secret { .. });
        let secrets = self.adopted().filter(is_secret).count();
        match (self.adopted().count() - secrets, secrets) {
            (releases, 0) => counted(releases, "release"),
            (0, _) => counted(secrets, "Secret"),
            (releases, _) => format!("{} and {}", counted(releases, "release"), counted(secrets, "Secret")),
        }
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
            Ok(plan) => adoption.adopted.iter().find_map(|it| it.fault_in(&plan)),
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
    fn new(root: &str, change: &ResourceChange, object: &Object) -> Self {
        let (ObjectId { namespace, name, .. }, address) = (&object.id, &change.address);
        let (details, identity) = match object.release() {
            Some(release) => {
                let (chart, first_deployed) = (&release.chart, release.first_deployed);
                let details = format!("{} {}, revision {}", chart.name(), chart.version(), release.revision);
                (details, Identity::Release { first_deployed })
            }
            None => {
                let uid = text_of(&object.metadata()["uid"]).into();
                ("a Secret, without its values".into(), Identity::Secret { uid })
            }
        };
        Self {
            address: address.clone(),
            description: format!("{namespace}/{name} ({details}) as {root}{address}"),
            identity,
            was_stored: !change.importing && WriteOnly::are_values_in(&change.before),
        }
    }

    /// What the plan after the push has against it.
    fn fault_in(&self, plan: &Plan) -> Option<String> {
        let address = &self.address;
        let change = plan.resources.iter().find(|change| change.address == *address);
        let metadata = change.map_or(&Value::Null, |change| &change.before["metadata"]);
        let unseen = |provider: &str, what: &str| {
            format!(
                "Terraform's {provider} provider does not see the {what} of {address}; check its login, and that it leads to this cluster"
            )
        };
        match &self.identity {
            Identity::Secret { uid } if metadata[0]["uid"] != **uid => Some(unseen("kubernetes", "Secret")),
            Identity::Secret { .. } => change
                .is_some_and(awaits_seed)
                .then(|| format!("the provider still reads the values of {address}; upgrade it")),
            Identity::Release { first_deployed } if metadata["first_deployed"].as_i64() != *first_deployed => {
                Some(unseen("helm", "release"))
            }
            Identity::Release { .. } => change.is_none_or(|change| change.action != Action::Keep).then(|| {
                format!("a plan would still change {address}; check whether the release or its files changed meanwhile")
            }),
        }
    }
}
