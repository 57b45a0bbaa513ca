//! Where a folder stands, and what is next. Nothing is stored: each step follows from the folder, the states, the plans
//! and the cluster.

mod applying;
mod commands;
mod next;
mod preparing;
mod step;
mod watching;

pub use commands::{Call, CommandLine};
pub use next::{FolderChange, Next};
pub use step::{Checklist, Step, StepKind, StepState};

use crate::export::{ExportError, Progress, Request};
use crate::source::{Cluster, Connection};
use crate::terraform::{CodeError, PlanTarget, Terraform};
use crate::verify::Verifier;
use crate::workspace::Workspace;
use commands::Commands;

pub struct StatusCheck<'a> {
    /// What an export to the folder would ask for.
    request: Request,
    terraform: &'a Terraform,
    connection: &'a Connection,
    commands: Commands<'a>,
    roots: Vec<String>,
}

impl<'a> StatusCheck<'a> {
    pub fn new(
        mut request: Request,
        terraform: &'a Terraform,
        connection: &'a Connection,
    ) -> Result<Self, ExportError> {
        request.terraform = terraform.for_plans(&request.workspace.sensitive, PlanTarget::default());
        let verifier = Verifier::new(&request.workspace, terraform, &request.tools, connection);
        let (folder, roots) = (&request.workspace.folder, verifier.roots());
        if roots.is_empty() {
            return Err(CodeError::NoTerraform(folder.clone()).into());
        }
        Ok(Self {
            commands: Commands::new(folder, verifier.runner(), connection),
            request,
            terraform,
            connection,
            roots,
        })
    }

    /// It reads and plans, and writes nothing. `opened` spares a second login.
    pub async fn checklist(&self, opened: Option<Cluster>, progress: Progress<'_>) -> Result<Checklist, ExportError> {
        let seen = match self.request.clone().look(self.connection, opened, progress).await {
            Err(error @ (ExportError::WrongCluster { .. } | ExportError::File(_) | ExportError::Workspace(_))) => {
                return Err(error);
            }
            seen => seen,
        };
        let mut list = Checklist::default();
        list.steps.push(self.tools_step(seen.as_ref()));
        list.steps
            .extend([self.values_step(seen.as_ref().ok()), self.init_step(false)]);
        let Ok(seen) = seen else {
            self.add_waiting_steps(&mut list);
            return Ok(list);
        };
        list.steps.extend(seen.export.as_ref().map(watching::other_tools_step));
        self.add_terraform_steps(&mut list, &seen, progress).await;
        self.add_watching_steps(&mut list, &seen);
        Ok(list)
    }

    /// For files and for the sample, where nothing may run. `why` says so.
    pub fn checklist_without_cluster(&self, why: &str) -> Checklist {
        let tools = Step::stuck(StepKind::Tools, why, self.obstacles_to_plans());
        let mut list = Checklist {
            steps: vec![tools, self.values_step(None)],
        };
        self.add_waiting_steps(&mut list);
        for step in list.steps.iter_mut().filter(|step| !step.is_done()) {
            let command = match step.kind {
                StepKind::Init => self.init_step(false).command().cloned(),
                StepKind::Adopt => self.has_something_to_seed().then(|| self.commands.adopt()),
                StepKind::Apply => step.root.as_deref().map(|root| self.commands.apply(root)),
                StepKind::Handover => self.workspace().record.imports.then(|| self.commands.hand_over()),
                _ => None,
            };
            step.details
                .extend(command.map(|command| format!("With a cluster, `{command}` does it.")));
        }
        list
    }

    fn workspace(&self) -> &Workspace {
        &self.request.workspace
    }

    fn verifier(&self) -> Verifier<'_> {
        Verifier::new(self.workspace(), self.terraform, &self.request.tools, self.connection)
    }

    /// Adds each step that the list lacks, as one that waits for the first.
    fn add_waiting_steps(&self, list: &mut Checklist) {
        use StepKind::*;
        let is_export = self.workspace().record.exists();
        for kind in [Init, OtherTools, Adopt, Apply, Handover, Drift, Unmanaged] {
            let is_for_exports = matches!(kind, OtherTools | Handover | Unmanaged);
            if list.steps.iter().any(|step| step.kind == kind) || is_for_exports && !is_export {
                continue;
            }
            let step = Step::waiting(kind, "needs the cluster");
            match kind {
                Apply => list.steps.extend(self.roots.iter().map(|root| Step {
                    root: Some(root.clone()),
                    ..step.clone()
                })),
                _ => list.steps.push(step),
            }
        }
    }
}
