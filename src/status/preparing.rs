//! The steps that come before any plan: the tools, the values and `init`.

use super::commands::Commands;
use super::{StatusCheck, Step, StepKind};
use crate::config::SecretMode;
use crate::diagnostic::described;
use crate::export::{ExportError, Look, could_not_read};
use crate::object::{counted, some_of};
use crate::terraform::{InitNeed, init_need, is_terragrunt};

impl StatusCheck<'_> {
    /// Landfall sends nothing but reads, so the right to write shows only in an apply.
    pub(super) fn tools_step(&self, seen: Result<&Look, &ExportError>) -> Step {
        let mut problems = self.obstacles_to_plans();
        let mut summary = "no plan can be made here";
        match seen {
            Err(error) => {
                summary = "the cluster cannot be read";
                problems.push(error.to_string());
            }
            Ok(Look {
                export: Some(export), ..
            }) if !export.gathered.unreadable.is_empty() => {
                summary = "some kinds cannot be read";
                problems.extend(described(&could_not_read(&export.gathered.unreadable)));
            }
            Ok(_) => {}
        }
        let program = self.terraform.name(&self.workspace().folder.join(&self.roots[0]));
        match problems.is_empty() {
            true => Step::done(StepKind::Tools, format!("{program} is there, and the cluster answers")),
            false => Step::stuck(StepKind::Tools, summary, problems),
        }
    }

    pub(super) fn obstacles_to_plans(&self) -> Vec<String> {
        let lacking = |root: &String| {
            let root = self.workspace().folder.join(root);
            let terraform = self.terraform;
            terraform
                .check_installed(&root)
                .and(terraform.check_may_plan(&root))
                .err()
        };
        Vec::from_iter(self.roots.iter().find_map(lacking).map(|error| error.to_string()))
    }

    pub(super) fn values_step(&self, seen: Option<&Look>) -> Step {
        let (workspace, runner) = (self.workspace(), self.verifier().runner());
        let (mut variables, mut details) = (Vec::new(), Vec::new());
        for root in self.roots.iter().filter(|_| workspace.record.exists()) {
            variables.extend(
                workspace
                    .variables_without_values(root)
                    .map(|name| format!("var.{name}")),
            );
            let context = runner.check_context(&workspace.folder.join(root));
            details.extend(context.err().map(|error| error.to_string()));
        }
        details.dedup();
        let summary = match variables.len() {
            0 if details.is_empty() => return Step::done(StepKind::Values, "every variable has its value"),
            0 => "this machine has another name for the context".into(),
            count => format!("this copy lacks the values of {}", counted(count, "variable")),
        };
        if details.is_empty() && workspace.record.settings.secrets == SecretMode::Variables {
            let advice = format!("Supply {}, as with TF_VAR_NAME.", some_of(variables));
            return Step::stuck(StepKind::Values, summary, vec![advice]);
        }
        if let Some(gone) = seen
            .and_then(|seen| self.deleted_sources(seen, &variables))
            .filter(|_| details.is_empty())
        {
            let advice = format!(
                "{gone} no longer exists. Supply {}, or let go of it with `landfall export --forget`.",
                some_of(variables)
            );
            return Step::stuck(StepKind::Values, summary, vec![advice]);
        }
        details.extend((!variables.is_empty()).then(|| format!("Git does not carry {}.", some_of(variables))));
        details.push("This writes only files that git ignores, and takes their values from the cluster.".into());
        Step::due(StepKind::Values, summary, self.commands.fill_values()).with_details(details)
    }

    /// The objects that these variables took their values from, if the cluster has none of them any more.
    fn deleted_sources(&self, seen: &Look, variables: &[String]) -> Option<String> {
        let departures = seen.export.iter().flat_map(|export| &export.outcome.departures);
        let gone: Vec<_> = departures.filter(|left| left.gone).map(|left| &left.id).collect();
        let source = |variable: &String| {
            let name = variable.trim_start_matches("var.");
            let id = gone.iter().find(|id| self.workspace().reads_variable(id, name))?;
            Some(id.to_string())
        };
        variables.iter().map(source).collect::<Option<_>>().map(some_of)
    }

    pub(super) fn init_step(&self, is_outdated: bool) -> Step {
        init_step(&self.commands, &self.roots, is_outdated)
    }
}

/// `is_outdated` is whether the code is known to ask for more than the last `init` fetched.
pub(super) fn init_step(commands: &Commands<'_>, roots: &[String], is_outdated: bool) -> Step {
    let mut due = Vec::new();
    for root in roots {
        let path = commands.folder.join(root);
        let need = init_need(&path);
        if need == InitNeed::None && !is_outdated {
            continue;
        }
        if let Err(error) = commands.terraform.backend_config.init_options(&path) {
            return Step::stuck(StepKind::Init, "the backend lacks settings", vec![error.to_string()]);
        }
        due.push((root.as_str(), need == InitNeed::MovingState));
    }
    if due.is_empty() && roots.iter().all(|root| is_terragrunt(&commands.folder.join(root))) {
        return Step::done(StepKind::Init, "Terragrunt does that as it needs");
    }
    if due.is_empty() {
        return Step::done(StepKind::Init, format!("{} initialised", counted(roots.len(), "root")));
    }
    let summary = match due.iter().any(|(_, moves_state)| *moves_state) {
        true => "a local state is to move to its backend".into(),
        false => format!("{} to initialise", counted(due.len(), "root")),
    };
    let details = vec!["This fetches the providers and opens the backend. It changes no object.".into()];
    Step::due(StepKind::Init, summary, commands.init(&due)).with_details(details)
}
