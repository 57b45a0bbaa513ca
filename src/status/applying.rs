//! The steps that follow from the plans: adopting, each root's apply, and the hand-over.

use std::sync::Arc;

use super::{Checklist, StatusCheck, Step, StepKind, StepState};
use crate::adopt::CarryOver;
use crate::diagnostic::{Code, described};
use crate::export::{ExportError, Look, Progress};
use crate::handover::hand_over;
use crate::object::counted;
use crate::terraform::describe_state;
use crate::upgrade::UpgradeError;
use crate::verify::{Verdict, Verification, Verified};

/// Of each root, in their order.
type Plans = Vec<Result<Verification, ExportError>>;

impl StatusCheck<'_> {
    pub(super) async fn add_terraform_steps(&self, list: &mut Checklist, seen: &Look, progress: Progress<'_>) {
        use StepKind::*;
        let mut plans = Plans::new();
        let mut adopt = match list.first_open(&[Values, Init]).or(self.lacks_terraform(list)) {
            Some(earlier) => Step::after(Adopt, earlier),
            None => match self.carry_over_step().await {
                Some(step) => step,
                None => {
                    plans = self.verifier().verify_each(&self.roots, progress).await;
                    self.adopt_step(&plans)
                }
            },
        };
        if plans
            .iter()
            .any(|plan| plan.as_ref().is_err_and(ExportError::asks_for_init))
        {
            let init = self.init_step(true);
            (adopt, plans) = (Step::after(Adopt, &init), Plans::new());
            list.steps
                .iter_mut()
                .filter(|it| it.kind == Init)
                .for_each(|it| *it = init.clone());
        }
        if plans.is_empty() && self.workspace().record.exists() && !self.has_something_to_seed() {
            adopt = Step::done(Adopt, NOTHING_TO_ADOPT);
        }
        list.steps.push(adopt);

        let mut plans = plans.into_iter();
        for root in &self.roots {
            let earlier = list.first_open(&[Tools, Values, Init, OtherTools, Adopt, Apply]);
            let step = self.apply_step(root, plans.next(), earlier, seen);
            let root = Some(root.clone());
            list.steps.push(Step { root, ..step });
        }
        if seen.export.is_some() {
            let step = self.handover_step(list, seen, progress).await;
            list.steps.push(step);
        }
    }

    fn lacks_terraform<'l>(&self, list: &'l Checklist) -> Option<&'l Step> {
        let tools = list.first_open(&[StepKind::Tools]);
        tools.filter(|_| !self.obstacles_to_plans().is_empty())
    }

    pub(super) fn has_something_to_seed(&self) -> bool {
        let record = &self.workspace().record;
        record.releases().next().is_some() || record.imports && record.to_seed().next().is_some()
    }

    /// What an upgrade has left to do. No plan can be made before it.
    async fn carry_over_step(&self) -> Option<Step> {
        let folder = &self.workspace().folder;
        let steps = match CarryOver::find(folder, self.terraform).await {
            Ok(found) => found?.steps(),
            Err(ExportError::Upgrade(error @ (UpgradeError::State { .. } | UpgradeError::PendingMove { .. }))) => {
                let summary = "the state cannot be carried over";
                return Some(Step::stuck(StepKind::Adopt, summary, vec![error.to_string()]));
            }
            // The plan fails on the same code or state, and says more.
            Err(_) => return None,
        };
        let summary = format!("{} to carry over in the state", counted(steps.len(), "resource"));
        Some(self.adoption(summary, steps, [""].into_iter()))
    }

    fn adopt_step(&self, plans: &Plans) -> Step {
        let with = |code: Code| -> Vec<&Verified> {
            let all = plans.iter().flatten().flat_map(|plan| &plan.resources);
            all.filter(|it| it.troubles.iter().any(|trouble| trouble.code == code))
                .collect()
        };
        let (due, impossible) = (with(Code::NotAdopted), with(Code::NotAdoptable));
        if !due.is_empty() {
            let mut roots: Vec<_> = due.iter().map(|it| it.root.as_str()).collect();
            roots.dedup();
            let summary = format!("{} that no import can bring in", counted(due.len(), "resource"));
            return self.adoption(summary, due.iter().map(|it| it.subject()).collect(), roots.into_iter());
        }
        if !impossible.is_empty() {
            let summary = format!("{} cannot be adopted", counted(impossible.len(), "resource"));
            return Step::stuck(
                StepKind::Adopt,
                summary,
                impossible.iter().map(|it| it.describe()).collect(),
            );
        }
        let record = &self.workspace().record;
        let has_seeds = |root: &String| record.to_seed().any(|id| record.root_of(id) == *root);
        let is_unplanned = |(root, plan): (&String, &Result<_, _>)| plan.is_err() && has_seeds(root);
        match self.has_something_to_seed() {
            // A root that cannot be planned may need an earlier one's apply, which this must not hold up.
            true if self.roots.iter().zip(plans).take(1).any(is_unplanned) => {
                Step::waiting(StepKind::Adopt, "needs a plan that works")
            }
            true if self.roots.iter().zip(plans).any(is_unplanned) => Step::done(
                StepKind::Adopt,
                "done where a plan works; a later root may still need it",
            ),
            true => Step::done(StepKind::Adopt, "the state has each release and Secret that needs it"),
            false => Step::done(StepKind::Adopt, NOTHING_TO_ADOPT),
        }
    }

    fn adoption<'r>(&self, summary: String, subjects: Vec<String>, roots: impl Iterator<Item = &'r str>) -> Step {
        let states: Vec<_> = roots
            .map(|root| describe_state(&self.workspace().folder.join(root)))
            .collect();
        let mut details = vec!["No import can bring these in unchanged, so Landfall puts them into the state itself. It keeps a backup, and changes none of your objects.".into()];
        details.extend(
            states
                .iter()
                .map(|state| format!("It writes to {state}."))
                .chain(subjects),
        );
        Step {
            states,
            ..Step::due(StepKind::Adopt, summary, self.commands.adopt()).with_details(details)
        }
    }

    /// `earlier` is the first step before it that is not done.
    fn apply_step(
        &self,
        root: &str,
        plan: Option<Result<Verification, ExportError>>,
        earlier: Option<&Step>,
        seen: &Look,
    ) -> Step {
        let kind = StepKind::Apply;
        let plan = match (plan, earlier) {
            (Some(Ok(plan)), _) => Arc::new(plan),
            (Some(Err(_)), Some(earlier)) if earlier.kind == kind => return Step::after(kind, earlier),
            (Some(Err(error)), _) => return Step::stuck(kind, "the plan fails", vec![error.to_string()]),
            (None, Some(earlier)) => return Step::after(kind, earlier),
            (None, None) => return Step::waiting(kind, "needs a plan"),
        };
        let command = self.commands.apply(root);
        let obstacles: Vec<_> = plan.resources.iter().filter(|it| stands_in_the_way(it)).collect();
        let step = match earlier {
            _ if obstacles.is_empty() && plan.has_nothing_to_apply() => {
                Step::done(kind, format!("{} applied", counted(plan.resources.len(), "resource")))
            }
            Some(earlier) => Step::after(kind, earlier),
            None if seen.has_changes_to_take() && seen.drift.has_drift() => {
                Step::waiting(kind, "after “Drift”, so that it undoes nothing")
            }
            None if !obstacles.is_empty() || !plan.gaps.is_empty() => {
                let mut details: Vec<_> = obstacles.iter().map(|it| it.describe()).collect();
                details.extend(described(&plan.gaps));
                details.push(format!("To apply all the same, run `{command}`."));
                Step::stuck(kind, "the plan needs a look first", details)
            }
            None => {
                let state = describe_state(&self.workspace().folder.join(root));
                Step::due(kind, plan_in_brief(&plan), command).with_details(vec![format!("It writes to {state}.")])
            }
        };
        Step {
            plan: Some(plan),
            ..step
        }
    }

    async fn handover_step(&self, list: &Checklist, seen: &Look, progress: Progress<'_>) -> Step {
        use StepKind::*;
        let (workspace, tools) = (self.workspace(), &self.request.tools);
        if !workspace.record.imports {
            return Step::done(Handover, "Terraform made these objects itself");
        }
        if let Some(earlier) = list.first_open(&[Tools, Values, Init, OtherTools, Adopt]) {
            return Step::after(Handover, earlier);
        }
        let opened = (self.connection, Some(seen.cluster.clone()));
        let handover = match hand_over(workspace, self.terraform, opened, tools, &[], progress).await {
            Ok(handover) => handover,
            Err(error) => return Step::stuck(Handover, "it cannot be prepared", vec![error.to_string()]),
        };
        let is_due = |step: &&Step| step.kind == Apply && matches!(step.state, StepState::Due(_));
        let (due_apply, open_apply) = (list.steps.iter().find(is_due), list.first_open(&[Apply]));
        let lacking = ["kubectl", "bash"]
            .into_iter()
            .find(|program| which::which(program).is_err());
        match (handover.actions.is_empty(), due_apply.or(open_apply)) {
            (true, Some(apply)) if handover.awaits_an_apply => Step::after(Handover, apply),
            (true, _) if handover.is_whole && !handover.awaits_an_apply => {
                Step::done(Handover, "Terraform is the only owner").with_details(described(&handover.warnings))
            }
            (true, _) => Step::stuck(
                Handover,
                "some objects cannot be handed over",
                described(&handover.warnings),
            ),
            // An apply that waits for a person may be waiting for just this.
            (false, Some(apply)) if !apply.needs_a_person => Step::after(Handover, apply),
            (false, _) if let Some(program) = lacking => {
                let advice = format!("The hand-over is a script that needs {program}; put that on the PATH.");
                Step::stuck(Handover, "a program is missing", vec![advice])
            }
            (false, _) => {
                let purpose = "This ends the claims of kubectl and Helm, so that a field you delete from the HCL leaves the object. No pod restarts.";
                let details = [vec![purpose.into()], handover.actions, described(&handover.warnings)].concat();
                Step::due(Handover, handover.brief, self.commands.hand_over()).with_details(details)
            }
        }
    }
}

const NOTHING_TO_ADOPT: &str = "no release or Secret needs it";

/// Whether the apply would not do what its plan says, or would undo someone's change.
fn stands_in_the_way(verified: &Verified) -> bool {
    use Code::*;
    // Other tools have a step of their own, and Helm lets go only in the hand-over.
    let mut troubles = verified.troubles.iter();
    troubles.any(|it| it.is_fault() && !matches!(it.code, Upgrades | Restarts | OtherTool))
}

/// The gravest first, since a narrow screen cuts the end.
fn plan_in_brief(plan: &Verification) -> String {
    use Verdict::*;
    let deeds: [(&[Verdict], &str); 6] = [
        (&[Destroys], "to destroy"),
        (&[Replaces], "to replace"),
        (&[Changes], "to change"),
        (&[Creates], "to create"),
        (&[Forgotten], "to let go of"),
        (&[Imports, StateOnly], "to take into the state unchanged"),
    ];
    let counts = deeds.into_iter().filter_map(|(verdicts, deed)| {
        let count = plan
            .resources
            .iter()
            .filter(|it| verdicts.contains(&it.verdict))
            .count();
        (count > 0).then(|| format!("{count} {deed}"))
    });
    match counts.collect::<Vec<_>>() {
        counts if counts.is_empty() => "it changes only Terraform's state".into(),
        counts => counts.join(", "),
    }
}
