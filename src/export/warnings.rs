//! What in an export's result needs the user's attention.

use std::collections::BTreeMap;

use super::gathered::{Gathered, Skipped, Unreadable};
use super::generated_names;
use super::job::Outcome;
use super::prepared::Prepared;
use crate::diagnostic::{Code, Level};
use crate::object::{at_most, some_of};
use crate::secret::SensitiveValues;
use crate::workspace::{Changes, Conflict, Departure, Drift, Fate};

const RESTART: &str = "kept as manifests, since a typed resource would add default values on the first apply, which restarts any pods; --restart PATTERN accepts that for some, and --allow-restart for all";

/// A value in a message is cut after this many characters.
const LONGEST_VALUE: usize = 100;
/// In lines.
const LONGEST_DIFF: usize = 20;
/// Enough for the built-in kinds of a namespace, since someone has to ask for the rights to each.
const MOST_KINDS: usize = 30;

impl Prepared {
    /// What needs the user's attention, one line each. A finding may have a diff on further lines.
    pub fn warnings(&self) -> Vec<String> {
        let mut lines = about_objects(&self.gathered, &self.outcome);
        lines.extend(self.notes());
        lines.extend(self.conflict_warnings());
        lines
    }

    pub fn conflict_warnings(&self) -> impl Iterator<Item = String> {
        let open = self.changes.iter().flat_map(Changes::open_conflicts);
        open.map(|open| conflict(open, self.sensitive()))
    }

    /// What kept a value from being written, where only values are.
    pub fn problems_with_values(&self) -> Vec<String> {
        let Some(changes) = &self.changes else {
            return Vec::new();
        };
        let mut lines = Vec::new();
        if !changes.lacking_values.is_empty() {
            lines.extend(could_not_read(&self.gathered.unreadable));
            lines.push(format!(
                "the cluster gave no value for {}; supply each yourself, as with TF_VAR_NAME",
                some_of(changes.lacking_values.clone())
            ));
        }
        lines.extend(self.conflict_warnings());
        lines
    }

    /// Those of the warnings that offer no choice: about the folder, the flags and the decisions.
    pub fn notes(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(
            self.gathered
                .skipped
                .iter()
                .filter(|it| !it.edited.is_empty())
                .map(edit_not_carried),
        );
        for tool in &self.gathered.unasked_tools {
            lines.push(format!(
                "some objects were skipped by their marks alone, since their owner is {tool}"
            ));
        }
        let owners = &self.provenance.owners;
        for error in &owners.errors {
            lines.extend(error.to_string().lines().map(str::to_owned));
        }
        lines.extend(
            owners
                .notes
                .iter()
                .chain(&self.shared.twice)
                .chain(&self.shared.in_part)
                .cloned(),
        );
        if let Some(changes) = &self.changes {
            lines.extend(changes.old_pins.iter().chain(&changes.notices).cloned());
            lines.extend(changes.drift.iter().map(drift));
        }
        lines.extend(
            self.gathered
                .mutators
                .iter()
                .map(|mutator| mutator.describe(&self.request.workspace.folder)),
        );
        lines.extend(self.rebuild_obstacles());
        lines.extend(generated_names::warnings(&self.outcome));
        lines.extend(self.idle_choices());
        lines
    }
}

fn about_objects(gathered: &Gathered, outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    let mut choices: BTreeMap<(Code, &str), Vec<String>> = BTreeMap::new();
    for exported in &outcome.exported {
        let (object, findings) = (&exported.object, &exported.conversion.findings);
        let subject = object
            .place
            .as_ref()
            .map_or_else(|| object.id.to_string(), |place| format!("{} ({place})", object.id));
        let mut pressing: Vec<_> = findings
            .iter()
            .filter(|it| it.level == Level::Inexact || it.is_open())
            .collect();
        // One line will do for all the ports of a Service.
        pressing.dedup_by(|next, first| next.code == Code::EditMoves && next.message == first.message);
        for finding in pressing {
            match finding.code {
                Code::Restart if finding.level == Level::Choice => choices
                    .entry((finding.code, RESTART))
                    .or_default()
                    .push(object.id.to_string()),
                Code::Managed => choices
                    .entry((finding.code, &finding.message))
                    .or_default()
                    .push(object.id.to_string()),
                _ => lines.push(format!(
                    "{subject}: {finding}{}",
                    finding.diff.as_deref().map(indented).unwrap_or_default()
                )),
            }
        }
    }
    lines.extend(
        choices
            .into_iter()
            .map(|((code, message), objects)| format!("{}: {message} [{code}]", some_of(objects))),
    );

    lines.extend(could_not_read(&gathered.unreadable));
    lines.extend(
        gathered
            .not_found
            .iter()
            .map(|target| format!("the cluster has no {target}")),
    );
    lines.extend(outcome.departures.iter().filter_map(departure));
    lines
}

/// The start of a diff, to go below a warning.
fn indented(diff: &str) -> String {
    let shown: String = diff
        .lines()
        .take(LONGEST_DIFF)
        .map(|line| format!("\n  {line}"))
        .collect();
    match diff.lines().count().saturating_sub(LONGEST_DIFF) {
        0 => shown,
        more => format!("{shown}\n  and {more} more lines, which --report has"),
    }
}

/// A sentence for each cause, with the kinds that it kept from being read.
pub fn could_not_read(unreadable: &[Unreadable]) -> Vec<String> {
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
        .map(|(why, kinds)| format!("could not read {}: {why}", at_most(MOST_KINDS, kinds)))
        .collect()
}

fn conflict(conflict: &Conflict, sensitive: &SensitiveValues) -> String {
    let (subject, field) = (&conflict.subject, &conflict.clash.field);
    let [disk, cluster] = conflict.values(sensitive).map_or_else(Default::default, |values| {
        values.map(|it| format!(" ({})", brief(it.as_deref())))
    });
    format!(
        "{subject}: {field} changed both on disk{disk} and in the cluster{cluster}, and your edit is kept; settle the conflict on the screen, or with --prefer disk|cluster"
    )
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

fn drift(Drift { id, claim, fields }: &Drift) -> String {
    let (fields, address) = (some_of(fields.clone()), &claim.address);
    format!(
        "{id}: {fields} changed in the cluster, and {address} is yours to update; --prefer disk accepts the difference"
    )
}

/// What a rebuilt cluster would lack.
fn edit_not_carried(Skipped { id, edited, .. }: &Skipped) -> String {
    let fields = some_of(edited.iter().map(ToString::to_string).collect());
    let code = Code::BuiltInEdit;
    format!(
        "{id} is built in, and someone changed {fields}; a rebuilt cluster would lack that, unless you take the whole object by naming it [{code}]"
    )
}

fn departure(left: &Departure) -> Option<String> {
    let id = &left.id;
    Some(match left.fate() {
        Fate::Gone => return None,
        Fate::Released => {
            format!("{id}: its block is replaced by a removed block, so Terraform lets go of it and deletes nothing")
        }
        Fate::Unwatched => format!("{id} is dropped from the record; its block is yours, and stays as it is"),
        Fate::Destroyed => format!(
            "{id}: its block was deleted, so the next apply would destroy it; --forget writes a removed block, which keeps it"
        ),
        Fate::Recreated => format!(
            "{id} no longer exists, but its block stays, so the next apply would create it again; --forget writes a removed block instead"
        ),
        Fate::StillManaged => format!(
            "{id} has left the selection, but its block stays, so Terraform goes on managing it; --forget writes a removed block instead"
        ),
    })
}
