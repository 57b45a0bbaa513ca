//! The pages that only show: what has drifted, what an apply would do, and what a step of the checklist is about.
//!
//! Each is a review with nothing to save.

use std::sync::Arc;

use super::entries::{ReviewEntry, Toggle};
use super::{JobContext, Review};
use crate::config::Role;
use crate::export::{Compared, DriftReport, DriftVerdict};
use crate::source::{Connection, Source};
use crate::status::Step;
use crate::tui::text::sentence;
use crate::verify::{Verdict, Verification, Verified, count_verdicts};
use crate::workspace::Workspace;

pub async fn drift(job_context: JobContext, connection: Option<Connection>) -> Result<Review, String> {
    let JobContext { store, folder, .. } = job_context;
    let (Source::Cluster(cluster), Some(connection)) = (&store.source, connection) else {
        return Err("drift needs a cluster, and these objects come from none".into());
    };
    let look = folder
        .request
        .clone()
        .look(&connection, Some(cluster.clone()), &|_, _, _| {});
    let report = look.await.map_err(|error| error.to_string())?.drift;
    Ok(Review::of_drift(&report, &folder.workspace))
}

impl Review {
    fn of_report(title: impl Into<String>, summary: Vec<String>, entries: Vec<ReviewEntry>) -> Self {
        Self {
            title: title.into(),
            entries: entries.into_iter().map(Arc::new).collect(),
            summary,
            ..Self::default()
        }
    }

    pub fn of_drift(report: &DriftReport, workspace: &Workspace) -> Self {
        let gaps = report
            .gaps
            .iter()
            .map(|gap| ReviewEntry::of_words(("unread", Role::Failure), &gap.describe()));
        let mut entries: Vec<_> = gaps.collect();
        let mut objects: Vec<_> = report.objects.iter().collect();
        objects.sort_by_key(|compared| compared.verdict == DriftVerdict::InSync);
        entries.extend(objects.into_iter().flat_map(|it| entries_of_object(it, workspace)));
        Self::of_report(
            "Drift: as applied (-), and in the cluster (+)",
            in_a_line(report.counts()),
            entries,
        )
    }

    pub fn of_plan(plan: &Verification) -> Self {
        let remarks = plan.remarks();
        let mut entries: Vec<_> = remarks
            .iter()
            .map(|it| ReviewEntry::of_words(("plan", Role::Warning), it))
            .collect();
        let mut resources: Vec<_> = plan.resources.iter().collect();
        resources.sort_by_key(|it| (!it.fails(true), !it.is_noteworthy(), it.verdict == Verdict::Unchanged));
        entries.extend(resources.into_iter().flat_map(entries_of_resource));
        let counts = in_a_line(count_verdicts(&plan.resources));
        Self::of_report("Plan: in the cluster (-), and after the apply (+)", counts, entries)
    }

    pub fn of_step(step: &Step, workspace: &Workspace) -> Self {
        let mut review = match (&step.plan, &step.drift) {
            (Some(plan), _) => {
                let mut review = Self::of_plan(plan);
                // The entries say the rest.
                review.summary.extend(step.details.last().cloned());
                review
            }
            (_, Some(report)) if !report.objects.is_empty() => Self::of_drift(report, workspace),
            _ => Self {
                text: step.details.iter().map(|it| sentence(it)).collect(),
                ..Self::of_report(format!("{}: {}", step.title(), step.summary), Vec::new(), Vec::new())
            },
        };
        review.step = Some(step.clone());
        review
    }
}

fn in_a_line(counts: Vec<String>) -> Vec<String> {
    let counts: Vec<_> = counts.iter().map(|line| line.trim().replace("  ", " ")).collect();
    Vec::from_iter((!counts.is_empty()).then(|| counts.join(", ") + "."))
}

/// Its own, and one for each field that can be taken alone.
fn entries_of_object(compared: &Compared, workspace: &Workspace) -> Vec<ReviewEntry> {
    let look = match compared.verdict {
        DriftVerdict::InSync => ("in sync", Role::Muted),
        DriftVerdict::Drifted => ("drifted", Role::Warning),
        DriftVerdict::Missing => ("missing", Role::Failure),
        DriftVerdict::NotCompared => ("unknown", Role::Failure),
    };
    let yaml = &compared.yaml;
    let mut own = ReviewEntry::of_yaml(look, compared.subject(), format!("It {}.", compared.outcome()), yaml);
    let is_landfalls = |id: &&_| compared.is_recorded || workspace.record.modules.contains_key(*id);
    let is_drifted = compared.verdict == DriftVerdict::Drifted;
    let Some(id) = compared.object.as_ref().filter(is_landfalls).filter(|_| is_drifted) else {
        return vec![own];
    };
    own.toggle = Some(Toggle::Take(id.clone(), None));
    let mut entries = vec![own];
    let are_apart = compared.is_recorded && compared.is_applied && !id.is_release();
    for drifted in compared
        .fields
        .iter()
        .filter(|_| are_apart && compared.fields.len() > 1)
    {
        let subject = drifted.field.to_string();
        let mut entry = ReviewEntry::of_yaml(("  field", Role::Muted), subject, format!("{drifted}."), yaml);
        entry.toggle = Some(Toggle::Take(id.clone(), Some(drifted.field.clone())));
        entries.push(entry);
    }
    entries
}

/// A release has one more for each object that it changes.
fn entries_of_resource(verified: &Verified) -> Vec<ReviewEntry> {
    let tag = match verified.verdict {
        _ if verified.awaits_adoption() => "to adopt",
        Verdict::Imports => "imports",
        Verdict::Unchanged => "same",
        Verdict::StateOnly => "state",
        Verdict::Forgotten => "forgets",
        Verdict::Creates => "creates",
        Verdict::Changes => "changes",
        Verdict::Replaces => "replaces",
        Verdict::Destroys => "destroys",
    };
    let role = match (verified.fails(true), verified.is_noteworthy()) {
        (true, _) => Role::Failure,
        (_, true) => Role::Warning,
        _ => Role::Success,
    };
    let (own, members): (Vec<_>, Vec<_>) = verified
        .changes
        .iter()
        .partition(|it| Some(&it.id) == verified.object.as_ref());
    let yaml = own
        .first()
        .or(members.first())
        .map(|it| it.yaml.clone())
        .unwrap_or_default();
    let words = format!("It {}.", verified.outcome());
    let mut entries = vec![ReviewEntry::of_yaml((tag, role), verified.subject(), words, &yaml)];
    for member in members {
        let words = if member.rolls_pods { "Its pods would roll." } else { "" };
        entries.push(ReviewEntry::of_yaml(
            ("  object", Role::Muted),
            member.id.to_string(),
            words.into(),
            &member.yaml,
        ));
    }
    entries
}
