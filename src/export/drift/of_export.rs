//! What an export adds to the comparison: the objects that no state holds yet, and the drift that the code has taken.

use std::collections::{HashMap, HashSet};

use super::verdict::{Compared, DriftReport, DriftVerdict};
use crate::convert::Conversion;
use crate::diagnostic::Code;
use crate::export::prepared::Prepared;
use crate::object::{FieldPath, ObjectId};
use crate::sides::{Change, DriftedField};
use crate::source::Presence;
use crate::workspace::{Changes, Fate};

impl Prepared {
    /// One verdict for each object in scope that the folder holds.
    pub fn drift_report(&self) -> DriftReport {
        let mut report = self.gathered.drift.clone();
        let Some(changes) = &self.changes else { return report };
        self.settle_taken_drift(&mut report, changes);
        let in_a_state: HashSet<_> = report.objects.iter().filter_map(|it| it.object.clone()).collect();
        let mut changed = changed_fields(changes);
        let workspace = &self.request.workspace;
        let entry = |id: &ObjectId| {
            let recorded = workspace.record.resources.get(id).cloned();
            let address = recorded.or(workspace.module_claim(id).map(|claim| claim.address))?;
            let entry = Compared {
                is_applied: false,
                is_recorded: true,
                ..Compared::in_sync(&workspace.record.root_of(id), &address, Some(id.clone()))
            };
            (!in_a_state.contains(id)).then_some(entry)
        };

        let mut seen = HashSet::new();
        for unit in self.outcome.exported.iter().chain(&self.outcome.watched) {
            let id = &unit.object.id;
            let Some(entry) = entry(id).filter(|_| seen.insert(id)) else {
                continue;
            };
            let mut fields = changed.remove(&id.to_string()).unwrap_or_default();
            let findings = &unit.conversion.findings;
            fields.extend(
                findings
                    .iter()
                    .any(|it| it.code == Code::ReleaseDrift)
                    .then(|| "objects".into()),
            );
            report.objects.push(match changes.uncompared.get(id) {
                _ if !unit.conversion.is_written() => entry.not_compared("an export would now leave it out"),
                None if fields.is_empty() && has_a_disputed_value(changes, &unit.conversion) => {
                    entry.not_compared("a value or a file that it reads is in conflict")
                }
                Some(why) if fields.is_empty() => entry.not_compared(*why),
                _ => entry.with_fields(fields.into_iter().map(changed_field).collect()),
            });
        }
        let is_let_go = |id: &ObjectId| {
            let mut departures = self.outcome.departures.iter().filter(|left| left.id == *id);
            departures
                .next()
                .is_none_or(|left| matches!(left.fate(), Fate::Released | Fate::Gone))
        };
        for (id, untaken) in self.gathered.untaken.iter().filter(|(_, it)| !it.is_excluded) {
            report
                .objects
                .extend(entry(id).and_then(|entry| match untaken.presence {
                    Presence::Absent | Presence::Present if is_let_go(id) => None,
                    Presence::Absent => Some(Compared {
                        verdict: DriftVerdict::Missing,
                        ..entry
                    }),
                    Presence::NotRead => Some(entry.not_compared("it could not be read")),
                    Presence::Present => Some(entry.not_compared("it has left the selection, and no state has it")),
                }));
        }
        report
    }

    /// A change that the code has taken in is no drift, although the state learns of it only in the next apply.
    fn settle_taken_drift(&self, report: &mut DriftReport, changes: &Changes) {
        let disputed = changes.conflicts.iter().map(|it| &it.subject).chain(&changes.overruled);
        let disputed: HashSet<_> = disputed.collect();
        let units: HashMap<_, _> = self
            .outcome
            .written()
            .map(|it| (&it.object.id, &it.conversion))
            .collect();
        let has_taken = |compared: &Compared| {
            let id = compared.object.as_ref().filter(|_| compared.is_recorded)?;
            let (conversion, _) = (units.get(id)?, self.outcome.applied.get(id)?);
            // A dispute about a variable or a file does not name its object.
            let reads_others = !conversion.variables.is_empty() || !conversion.files.is_empty();
            let is_disputed = disputed.contains(&id.to_string()) || reads_others && !disputed.is_empty();
            let is_open = is_disputed || changes.updated.contains_key(id) || changes.uncompared.contains_key(id);
            // A `set` of the user's may stand against the values that an export writes.
            let is_open = is_open || id.is_release() && self.request.workspace.is_edited(id, &compared.address);
            let is_written =
                |it: &DriftedField| it.field.as_str() != "status" && conversion.omission(&it.field).is_none();
            Some(!is_open && self.request.workspace.claim(id).is_some() && compared.fields.iter().all(is_written))
        };
        for compared in report
            .objects
            .iter_mut()
            .filter(|it| it.verdict == DriftVerdict::Drifted && it.reason.is_none())
        {
            if has_taken(compared) == Some(true) {
                *compared = Compared {
                    is_recorded: true,
                    ..Compared::in_sync(&compared.root, &compared.address, compared.object.take())
                };
            }
        }
    }
}

/// A conflict about a variable or a file names that, and not its object.
fn has_a_disputed_value(changes: &Changes, conversion: &Conversion) -> bool {
    changes.conflicts.iter().any(|conflict| {
        conversion.variables.iter().any(|it| it.name == conflict.clash.field)
            || conversion
                .files
                .iter()
                .any(|(path, _)| conflict.subject.ends_with(path))
    })
}

/// By object, with the names that its block has for them.
fn changed_fields(changes: &Changes) -> HashMap<String, Vec<String>> {
    let mut changed = HashMap::<_, Vec<_>>::new();
    for (id, fields) in &changes.updated {
        changed.entry(id.to_string()).or_default().extend(fields.clone());
    }
    for drift in &changes.drift {
        changed
            .entry(drift.id.to_string())
            .or_default()
            .extend(drift.fields.clone());
    }
    for conflict in &changes.conflicts {
        let fields = changed.entry(conflict.subject.clone()).or_default();
        fields.push(conflict.clash.field.clone());
    }
    changed
}

fn changed_field(name: String) -> DriftedField {
    DriftedField {
        field: FieldPath::from(name.as_str()),
        change: Change::Changed,
        author: None,
        values: [None, None],
    }
}
