//! The steps that follow from the cluster alone: other tools, drift, and what is not managed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Checklist, StatusCheck, Step, StepKind};
use crate::convert::Unit;
use crate::diagnostic::{Diagnostic, described};
use crate::export::{DriftVerdict, Look, Prepared};
use crate::object::{counted, some_of};
use crate::select::Proof;

impl Look {
    /// Whether an export would take a change of the cluster into the code.
    pub(super) fn has_changes_to_take(&self) -> bool {
        let changes = self.export.iter().flat_map(|export| &export.changes);
        changes.into_iter().any(|changes| !changes.updated.is_empty())
    }
}

/// Helm is not among them, since the hand-over ends its claim.
pub(super) fn other_tools_step(export: &Prepared) -> Step {
    let (owners, lists) = (&export.provenance.owners, export.gathered.tool_lists());
    let workspace = &export.request.workspace;
    let mut kept = BTreeMap::<_, Vec<_>>::new();
    for object in export
        .gathered
        .objects
        .iter()
        .filter(|it| workspace.claim(&it.id).is_some())
    {
        let ownership = owners.of(object, lists);
        for claim in ownership.keepers().filter(|claim| claim.release.is_none()) {
            let advice = match &claim.proof {
                Proof::Unreadable(why) => format!("It cannot be asked: {why}"),
                _ => claim.leaving.clone(),
            };
            kept.entry((claim.name.clone(), advice))
                .or_default()
                .push(object.id.to_string());
        }
    }
    if kept.is_empty() {
        return Step::done(StepKind::OtherTools, "none keeps these objects");
    }
    let names = some_of(kept.keys().map(|(name, _)| name.clone()).collect());
    let sentence = |((name, advice), objects)| format!("{name} keeps {}. {advice}", some_of(objects));
    let details = kept.into_iter().map(sentence).collect();
    Step::stuck(StepKind::OtherTools, format!("{names} must let go first"), details)
}

impl StatusCheck<'_> {
    pub(super) fn add_watching_steps(&self, list: &mut Checklist, seen: &Look) {
        let drift = Step {
            drift: Some(Arc::new(seen.drift.clone())),
            ..self.drift_step(list, seen)
        };
        list.steps.push(drift);
        list.steps
            .extend(seen.export.as_ref().map(|it| self.unmanaged_step(it)));
    }

    fn drift_step(&self, list: &Checklist, seen: &Look) -> Step {
        use StepKind::*;
        let report = &seen.drift;
        let mut details: Vec<_> = report
            .noteworthy()
            .map(|it| format!("{} {}", it.subject(), it.outcome()))
            .collect();
        details.extend(described(&report.gaps));
        let conflicts = seen
            .export
            .iter()
            .flat_map(Prepared::conflict_warnings)
            .map(Diagnostic::describe);
        details.extend(conflicts);
        let moved = report.noteworthy().filter(|it| it.verdict != DriftVerdict::NotCompared);
        let moved = format!("{} changed in the cluster", counted(moved.count(), "object"));

        let is_unapplied = report.objects.is_empty() || report.objects.iter().any(|it| !it.is_applied);
        let unapplied = list.first_open(&[Apply]).filter(|_| is_unapplied);
        // An export without a state would take the way back of every applied edit for a conflict.
        match list.first_open(&[Values, Init]) {
            Some(earlier) => Step::after(Drift, earlier),
            // With no drift, what an export would write may be an edit that the code has taken back.
            None if seen.has_changes_to_take() && (report.has_drift() || list.first_open(&[Apply]).is_none()) => {
                let summary = if report.has_drift() {
                    moved
                } else {
                    "the code can follow the cluster".into()
                };
                let updates = seen.export.iter().flat_map(Prepared::updates_to_come);
                Step::due(Drift, summary, self.commands.export()).with_details([details, updates.collect()].concat())
            }
            None if report.has_drift() => Step::stuck(Drift, moved, details),
            None if let Some(apply) = unapplied => Step::after(Drift, apply),
            None if !details.is_empty() => Step::stuck(Drift, "not everything could be compared", details),
            None => Step::done(Drift, format!("{} as applied", counted(report.objects.len(), "object"))),
        }
    }

    fn unmanaged_step(&self, export: &Prepared) -> Step {
        let (kind, workspace) = (StepKind::Unmanaged, self.workspace());
        let new = export.outcome.exported.iter();
        let new = new.filter(|unit| workspace.claim(&unit.object.id).is_none());
        let new = new.filter(|unit| !workspace.record.modules.contains_key(&unit.object.id));
        let (written, left_out): (Vec<_>, Vec<_>) = new.partition(|unit| unit.conversion.is_written());
        let summary = format!(
            "{} in the selection, and in no block",
            counted(written.len() + left_out.len(), "object")
        );
        let mut details: Vec<_> = written.iter().map(|unit| unit.object.id.to_string()).collect();
        details.extend(left_out.iter().map(|unit| {
            let id = &unit.object.id;
            format!("{id} is left out; settle its findings, or take it from the selection with --exclude")
        }));
        let was_deleted = |unit: &&Unit| workspace.record.resources.contains_key(&unit.object.id);
        match (written.is_empty(), left_out.is_empty()) {
            // An export would write the block again, and an apply would destroy the object. Only a person knows which is meant.
            _ if written.iter().any(was_deleted) => Step::stuck(kind, summary, details),
            (false, _) => Step::due(kind, summary, self.commands.export()).with_details(details),
            (true, false) => Step::stuck(kind, summary, details),
            (true, true) if !export.is_whole() => {
                Step::stuck(kind, "not all could be read", described(&export.warnings()))
            }
            (true, true) => Step::done(kind, "every object in the selection has a block"),
        }
    }
}
