//! What in an export's result needs the user's attention.

use std::collections::BTreeMap;

use super::gathered::{Skipped, Unreadable};
use super::generated_names;
use super::job::Outcome;
use super::prepared::Prepared;
use crate::convert::Unit;
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::object::{at_most, some_of};
use crate::secret::SensitiveValues;
use crate::workspace::{Changes, Conflict, Departure, Drift, Fate};

const RESTART: &str = "kept as manifests, since a typed resource would add default values on the first apply, which restarts any pods; --restart PATTERN accepts that for some, and --allow-restart for all";

/// A value in a message is cut after this many characters.
const LONGEST_VALUE: usize = 100;
/// Enough for the built-in kinds of a namespace, since someone has to ask for the rights to each.
const MOST_KINDS: usize = 30;

impl Prepared {
    /// What needs the user's attention. What is wrong with the input has been said while it was read.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let is_new = |notice: &&Diagnostic| !matches!(notice.code, Code::Input | Code::FaultyInput);
        let mut warnings = about_objects(&self.outcome);
        warnings.extend(self.notices.iter().filter(is_new).cloned());
        warnings
    }

    /// What kept a value from being written, where only values are.
    pub fn problems_with_values(&self) -> Vec<Diagnostic> {
        let Some(changes) = &self.changes else {
            return Vec::new();
        };
        let mut problems = Vec::new();
        if !changes.lacking_values.is_empty() {
            problems.extend(could_not_read(&self.gathered.unreadable));
            let names = some_of(changes.lacking_values.clone());
            let lack = Code::SensitiveValue.says(format!("the cluster gave no value for {names}"));
            problems.push(lack.advising("supply each yourself, as with TF_VAR_NAME"));
        }
        problems.extend(self.conflict_warnings().cloned());
        problems
    }

    pub fn conflict_warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.notices.iter().filter(|notice| notice.code == Code::Conflict)
    }

    pub(super) fn find_notices(&self) -> Vec<Diagnostic> {
        let (gathered, owners) = (&self.gathered, &self.provenance.owners);
        let mut notices = could_not_read(&gathered.unreadable);
        for target in &gathered.not_found {
            notices.push(Code::NotFound.says(format!("the cluster has no {target}")));
        }
        notices.extend(self.outcome.departures.iter().filter_map(departure));
        let edited = gathered.skipped.iter().filter(|it| !it.edited.is_empty());
        notices.extend(edited.map(edit_not_carried));
        for tool in &gathered.unasked_tools {
            notices.push(Code::ToolNotAsked.says(format!(
                "some objects were skipped by their marks alone, since their owner is {tool}"
            )));
        }
        notices.extend(owners.unread_states().chain(owners.notes.iter().cloned()));
        if self.adds_beside_unread_state() {
            let risk = Code::UnreadState.says("the folder's own state may hold the new objects already");
            notices.push(risk.advising("run init there, and export again"));
        }
        if let Some(changes) = &self.changes {
            notices.extend(changes.notices.iter().cloned());
            notices.extend(changes.drift.iter().map(drift));
        }
        let folder = &self.request.workspace.folder;
        notices.extend(gathered.mutators.iter().map(|mutator| mutator.describe(folder)));
        notices.extend(self.rebuild_obstacles());
        notices.extend(generated_names::warnings(&self.outcome));
        notices.extend(self.idle_choices());
        let conflicts = self.changes.iter().flat_map(Changes::open_conflicts);
        notices.extend(conflicts.map(|open| conflict(open, self.sensitive())));
        notices
    }
}

/// The findings that are pressing, each with its object. Some are said once for all the objects that have them.
fn about_objects(outcome: &Outcome) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut shared: BTreeMap<(Code, &str), Vec<String>> = BTreeMap::new();
    for Unit { object, conversion } in &outcome.exported {
        let is_pressing = |finding: &&Diagnostic| finding.level == Level::Inexact || finding.is_open();
        let mut pressing: Vec<_> = conversion.findings.iter().filter(is_pressing).collect();
        // One line will do for all the ports of a Service.
        pressing.dedup_by(|next, first| next.code == Code::EditMoves && next.message == first.message);
        for finding in pressing {
            let message = match finding.code {
                Code::Restart if finding.level == Level::Choice => RESTART,
                Code::Managed => &finding.message,
                _ => {
                    let place = object.place.as_ref().map(|place| format!(" ({place})"));
                    let subject = format!("{}{}", object.id, place.unwrap_or_default());
                    warnings.push(finding.clone().about(subject));
                    continue;
                }
            };
            let objects = shared.entry((finding.code, message)).or_default();
            objects.push(object.id.to_string());
        }
    }
    for ((code, message), objects) in shared {
        warnings.push(code.says(message).about(some_of(objects)));
    }
    warnings
}

/// One for each cause, with the kinds that it kept from being read.
pub fn could_not_read(unreadable: &[Unreadable]) -> Vec<Diagnostic> {
    let mut by_cause: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for unread in unreadable {
        let why = if unread.error.is_forbidden() {
            "forbidden; ask for get and list rights, or skip them with --exclude".into()
        } else {
            unread.error.to_string()
        };
        by_cause.entry(why).or_default().push(unread.what.clone());
    }
    by_cause
        .into_iter()
        .map(|(why, kinds)| Code::NotRead.says(format!("could not read {}: {why}", at_most(MOST_KINDS, kinds))))
        .collect()
}

fn conflict(conflict: &Conflict, sensitive: &SensitiveValues) -> Diagnostic {
    let (subject, field) = (&conflict.subject, &conflict.clash.field);
    let [disk, cluster] = conflict.values(sensitive).map_or_else(Default::default, |values| {
        values.map(|it| format!(" ({})", brief(it.as_deref())))
    });
    let said = format!("{field} changed both on disk{disk} and in the cluster{cluster}, and your edit is kept");
    let advice = "settle the conflict on the screen, or with --prefer disk|cluster";
    Code::Conflict.says(said).about(subject).advising(advice)
}

/// The value of a field of HCL, on one short line.
fn brief(field: Option<&str>) -> String {
    let Some(field) = field else { return "removed".into() };
    let line = field.split_whitespace().collect::<Vec<_>>().join(" ");
    let value = line
        .split_once(" = ")
        .filter(|(key, _)| !key.contains('{'))
        .map_or(&*line, |(_, value)| value);
    let cut: String = value.chars().take(LONGEST_VALUE).collect();
    if cut.len() < value.len() { cut + "…" } else { cut }
}

fn drift(Drift { id, claim, fields }: &Drift) -> Diagnostic {
    let (fields, address) = (some_of(fields.clone()), &claim.address);
    let said = format!("{fields} changed in the cluster, and {address} is yours to update");
    Code::YoursToUpdate
        .says(said)
        .about(id)
        .advising("--prefer disk accepts the difference")
}

/// What a rebuilt cluster would lack.
fn edit_not_carried(Skipped { id, edited, .. }: &Skipped) -> Diagnostic {
    let fields = some_of(edited.iter().map(ToString::to_string).collect());
    let said = Code::BuiltInEdit.says(format!("{id} is built in, and someone changed {fields}"));
    said.advising("a rebuilt cluster would lack that, unless you take the whole object by naming it")
}

fn departure(left: &Departure) -> Option<Diagnostic> {
    const FORGET: &str = "--forget writes a removed block instead";
    let id = &left.id;
    let departed = |words: &str| Code::Departed.says(format!("{id}{words}"));
    Some(match left.fate() {
        Fate::Gone => return None,
        Fate::Released => {
            departed(": its block is replaced by a removed block, so Terraform lets go of it and deletes nothing")
        }
        Fate::Unwatched => departed(" is dropped from the record; its block is yours, and stays as it is"),
        Fate::Destroyed => {
            let said = Code::Destroys.says("its block was deleted, so the next apply would destroy it");
            said.about(id)
                .advising("--forget writes a removed block, which keeps it")
        }
        Fate::Recreated => {
            departed(" no longer exists, but its block stays, so the next apply would create it again").advising(FORGET)
        }
        Fate::StillManaged => {
            departed(" has left the selection, but its block stays, so Terraform goes on managing it").advising(FORGET)
        }
    })
}
