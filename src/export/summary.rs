//! The counts of what an export took and what it did not, in words.

use std::collections::{BTreeMap, BTreeSet};

use super::gathered::Gathered;
use super::job::Outcome;
use super::prepared::Prepared;
use crate::config::Layout;
use crate::convert::LeftOut;
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::files::folder_name;
use crate::object::{ObjectId, counted, some_of};
use crate::provider::Form;
use crate::select::SkipReason;
use crate::workspace::Changes;

/// Past this many in one root, a plan takes minutes.
const LARGE_ROOT: usize = 1000;
/// Each state or block that holds an object is a cause of its own, so there can be thousands.
const MOST_CAUSES: usize = 3;
const MOST_UPDATES: usize = 20;

impl Prepared {
    pub fn updates_to_come(&self) -> impl Iterator<Item = String> {
        let updated = self.changes.iter().flat_map(|changes| &changes.updated);
        updated.map(|(id, fields)| format!("An export would update {id}: {}.", some_of(fields.clone())))
    }

    /// The objects of earlier exports that a save changes, each with its fields.
    fn updates(&self) -> Vec<String> {
        let updated = self.changes.iter().flat_map(|changes| &changes.updated);
        let line = |(id, fields): (&ObjectId, &Vec<String>)| format!("Updated {id}: {}.", some_of(fields.clone()));
        let mut lines: Vec<_> = updated.clone().take(MOST_UPDATES).map(line).collect();
        let more = updated.count() - lines.len();
        lines.extend((more > 0).then(|| format!("Updated {more} more; --report names each, with its fields.")));
        lines
    }

    pub fn summary(&self) -> Vec<String> {
        let of_the_folder = self
            .changes
            .as_ref()
            .map(|changes| folder(&self.outcome, changes))
            .unwrap_or_default();
        [
            taken(&self.outcome),
            self.updates(),
            not_taken(&self.gathered, &self.outcome),
            of_the_folder,
        ]
        .concat()
    }

    /// What a save did where only the files that git ignores are written.
    pub fn values_headline(&self) -> String {
        let folder = folder_name(&self.request.workspace.folder);
        let files = self.changes.iter().flat_map(Changes::visible);
        match files.map(|file| file.path.clone()).collect::<Vec<_>>() {
            paths if paths.is_empty() => format!("Nothing changed in {folder}."),
            paths => format!("Updated {} in {folder}, and nothing that git tracks.", some_of(paths)),
        }
    }
}

fn taken(outcome: &Outcome) -> Vec<String> {
    let written = outcome.written().count();
    let in_form = |form: Form| {
        outcome
            .written()
            .filter(|exported| exported.conversion.form() == form)
            .count()
    };
    let forms: Vec<_> = Form::ALL
        .into_iter()
        .chain([Form::Release])
        .filter(|form| in_form(*form) > 0)
        .map(|form| match form {
            Form::Release => counted(in_form(form), "Helm release"),
            _ => format!("{} {form}", in_form(form)),
        })
        .collect();
    let inexact = outcome
        .written()
        .filter(|exported| !exported.conversion.is_exact())
        .count();
    let needing_care = outcome
        .written()
        .filter(|exported| exported.conversion.needs_care())
        .count();
    let doubts = [
        (inexact, "not exact"),
        (needing_care, "exact but for a later change that a finding names"),
    ];
    let doubts: Vec<_> = doubts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let verdict = if doubts.is_empty() {
        "all exact".into()
    } else {
        doubts.join(", ")
    };
    let mut lines = vec![if written == 0 {
        "No objects to convert.".into()
    } else {
        format!("{}: {}; {verdict}.", counted(written, "object"), forms.join(", "))
    }];

    let with_credentials = outcome.written().filter(|unit| {
        let is_hidden = |finding: &Diagnostic| finding.code == Code::Credential && finding.level == Level::Note;
        unit.conversion.findings.iter().any(is_hidden)
    });
    for unit in outcome.written() {
        let inferred = unit
            .conversion
            .findings
            .iter()
            .filter(|it| it.code == Code::ChartInferred);
        lines.extend(inferred.map(|finding| format!("{}: {}.", unit.object.id, finding.message)));
    }
    let lists = [
        (
            "Sensitive variables stand for what seem to be credentials inside the texts of",
            with_credentials.map(|unit| &unit.object.id).collect(),
        ),
        (
            "Cannot be exported, as no allowed form is safe",
            outcome.left_out(LeftOut::Unsafe).collect(),
        ),
        (
            "Left out as not exact, until that is mended or accepted (--accept PATTERN)",
            outcome.left_out(LeftOut::Undecided).collect(),
        ),
        (
            "The first apply restarts the pods of",
            Vec::from_iter(outcome.restarts()),
        ),
    ];
    for (what, objects) in lists.into_iter().filter(|(_, objects)| !objects.is_empty()) {
        lines.push(format!(
            "{what}: {}.",
            some_of(objects.iter().map(ToString::to_string).collect())
        ));
    }
    lines
}

fn not_taken(gathered: &Gathered, outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    let mut skipped: BTreeMap<SkipReason, (usize, Vec<String>)> = gathered
        .unlisted
        .iter()
        .map(|(reason, count)| (*reason, (*count, Vec::new())))
        .collect();
    for entry in &gathered.skipped {
        let (count, names) = skipped.entry(entry.skip.reason).or_default();
        *count += 1;
        // A cluster has hundreds of generated objects, but in a file each is something that a person expects to see.
        if !entry.skip.reason.is_nobodys_own() || gathered.from_files {
            names.push(entry.id.to_string());
        }
    }
    for (reason, (count, names)) in skipped.into_iter().filter(|(_, (count, _))| *count > 0) {
        let names = if names.is_empty() {
            String::new()
        } else {
            format!(": {}", some_of(names))
        };
        lines.push(format!(
            "Skipped {count} {reason} (--include {reason} takes them){names}."
        ));
    }
    let releases: BTreeSet<_> = gathered
        .skipped
        .iter()
        .filter_map(|skipped| skipped.release.as_ref())
        .collect();
    let untried = releases
        .into_iter()
        .filter(|id| !gathered.from_files && !gathered.has(id));
    let untried: Vec<_> = untried.map(|id| format!("{}/{}", id.namespace, id.name)).collect();
    lines.extend((!untried.is_empty()).then(|| {
        format!(
            "--releases takes each Helm release as one helm_release: {}.",
            some_of(untried)
        )
    }));
    if !gathered.in_releases.is_empty() {
        lines.push(format!(
            "Left {} to the releases that install them.",
            counted(gathered.in_releases.len(), "object")
        ));
    }
    let held = gathered.held.iter().map(|(id, holder)| match holder.is_applied {
        true => (id, format!("the state {}", holder.state)),
        false => (id, holder.address.to_string()),
    });
    lines.extend(skipped_by_cause(held, |holder, ids| {
        format!("Skipped {} that {holder} holds: {}.", ids.len(), some_of(ids))
    }));
    let edited = gathered.skipped.iter().filter(|skipped| !skipped.edited.is_empty());
    let edited: Vec<_> = edited.map(|skipped| skipped.id.to_string()).collect();
    lines.extend((!edited.is_empty()).then(|| format!("No resource carries the edits of: {}.", some_of(edited))));
    let declined = outcome.passed_over.iter().map(|(id, why)| (id, why.clone()));
    lines.extend(skipped_by_cause(declined, |why, ids| {
        format!("Skipped {}: {why}.", some_of(ids))
    }));
    lines.extend((gathered.excluded > 0).then(|| format!("Excluded {} by --exclude.", gathered.excluded)));
    lines.extend((!gathered.unreadable.is_empty()).then(|| {
        format!(
            "This export is partial: {} could not be read.",
            counted(gathered.unreadable.len(), "kind")
        )
    }));
    lines
}

/// A sentence for each of the first few causes, and one for all the rest.
fn skipped_by_cause<'a>(
    skipped: impl Iterator<Item = (&'a ObjectId, String)>,
    sentence: impl Fn(&str, Vec<String>) -> String,
) -> Vec<String> {
    let mut by_cause: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (id, cause) in skipped {
        by_cause.entry(cause).or_default().push(id.to_string());
    }
    let mut causes = by_cause.into_iter();
    let told = causes.by_ref().take(MOST_CAUSES);
    let mut lines: Vec<_> = told.map(|(cause, ids)| sentence(&cause, ids)).collect();
    let others: usize = causes.map(|(_, ids)| ids.len()).sum();
    if others > 0 {
        lines.push(format!(
            "Skipped {others} more like that; --report names each, with its reason."
        ));
    }
    lines
}

fn folder(outcome: &Outcome, changes: &Changes) -> Vec<String> {
    let (record, mut lines) = (&changes.record, Vec::new());
    let spoken_of = outcome.written().count()
        + outcome.watched.len()
        + outcome.departures.iter().filter(|left| !left.forget).count();
    let earlier = (record.resources.len() + record.modules.len()).saturating_sub(spoken_of);
    if earlier > 0 {
        lines.push(format!(
            "Kept the blocks of {} from earlier exports, outside this selection; Terraform goes on managing them.",
            counted(earlier, "object")
        ));
    }
    if record.resources.len() > LARGE_ROOT && record.settings.layout != Layout::Roots {
        lines.push("A plan of this many resources is slow. Consider a new folder with --layout roots, which plans each namespace alone.".into());
    }
    lines
}
