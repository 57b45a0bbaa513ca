//! An export's result in words.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Gathered, Outcome};
use crate::config::Layout;
use crate::finding::{Code, Form, Level};
use crate::object::counted;
use crate::select::SkipReason;
use crate::workspace::{Changes, Departure, Record};

/// Past this many in one root, a plan takes minutes.
const LARGE_ROOT: usize = 1000;
/// A list of objects is cut after this many. The report has them all.
const NAMED: usize = 8;

/// What needs the user's attention, one line each.
pub fn warnings(gathered: &Gathered, outcome: &Outcome, changes: Option<&Changes>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut choices: BTreeMap<(Code, &str), Vec<String>> = BTreeMap::new();
    for exported in &outcome.exported {
        let (object, findings) = (&exported.object, &exported.conversion.findings);
        let subject =
            object.place.as_ref().map_or_else(|| object.id.to_string(), |place| format!("{} ({place})", object.id));
        for finding in findings.iter().filter(|finding| finding.level == Level::Inexact || finding.is_open()) {
            match finding.code {
                Code::Restart if finding.level == Level::Choice => {
                    choices.entry((finding.code, RESTART)).or_default().push(object.id.to_string())
                }
                Code::Managed => {
                    choices.entry((finding.code, &finding.message)).or_default().push(object.id.to_string())
                }
                _ => lines.push(format!("{subject}: {finding}")),
            }
        }
    }
    lines.extend(
        choices.into_iter().map(|((code, message), objects)| format!("{}: {message} [{code}]", some_of(objects))),
    );

    let mut unreadable: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for unread in &gathered.unreadable {
        let why = if unread.error.is_forbidden() {
            "forbidden; ask for get and list rights, or leave them out with --exclude".into()
        } else {
            unread.error.to_string()
        };
        unreadable.entry(why).or_default().push(&unread.what);
    }
    lines.extend(unreadable.into_iter().map(|(why, kinds)| format!("could not read {}: {why}", kinds.join(", "))));
    lines.extend(outcome.departures.iter().map(departure));
    if let Some(changes) = changes {
        lines.extend(changes.notices.iter().cloned());
        lines.extend(changes.open_conflicts().map(|conflict| {
            let (subject, field) = (&conflict.subject, &conflict.clash.field);
            format!("{subject}: {field} changed both on disk and in the cluster, and your edit is kept; settle the conflict on the screen, or with --prefer disk|cluster")
        }));
    }
    lines
}

const RESTART: &str = "kept as manifests, since a typed resource would respell them on the first apply and roll any pods; --allow-restart accepts that";

fn departure(Departure { id, gone, deleted, forget }: &Departure) -> String {
    match (forget, gone) {
        (true, _) => {
            format!("{id}: its block is replaced by a removed block, so Terraform lets go of it and deletes nothing")
        }
        _ if *deleted => format!(
            "{id}: its block was deleted, so the next apply would destroy it; --forget writes a removed block, which keeps it"
        ),
        (_, true) => format!(
            "{id} no longer exists, but its block stays, so the next apply would create it again; --forget writes a removed block instead"
        ),
        _ => format!(
            "{id} has left the selection, but its block stays, so Terraform goes on managing it; --forget writes a removed block instead"
        ),
    }
}

fn some_of(mut names: Vec<String>) -> String {
    let more = names.len().saturating_sub(NAMED);
    names.truncate(NAMED);
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

/// The counts of what was taken and what was not.
pub fn summary(gathered: &Gathered, outcome: &Outcome, changes: Option<&Changes>) -> Vec<String> {
    let written = outcome.written().count();
    let in_form = |form: Form| outcome.written().filter(|exported| exported.conversion.form() == form).count();
    let forms: Vec<_> = Form::ALL
        .into_iter()
        .filter(|form| in_form(*form) > 0)
        .map(|form| format!("{} {form}", in_form(form)))
        .collect();
    let inexact = outcome.written().filter(|exported| !exported.conversion.is_exact()).count();
    let verdict = if inexact == 0 { "all exact".into() } else { format!("{inexact} not exact") };
    let mut lines = vec![if written == 0 {
        "No objects to convert.".into()
    } else {
        format!("{}: {}; {verdict}.", counted(written, "object"), forms.join(", "))
    }];

    let left_out: Vec<_> = outcome
        .exported
        .iter()
        .filter(|exported| exported.conversion.left_out)
        .map(|exported| exported.object.id.to_string())
        .collect();
    let restarts: Vec<_> = outcome.restarts().into_iter().map(ToString::to_string).collect();
    for (objects, what) in
        [(left_out, "Left out, as no allowed form is safe"), (restarts, "The first apply restarts the pods of")]
    {
        lines.extend((!objects.is_empty()).then(|| format!("{what}: {}.", some_of(objects))));
    }
    let mut skipped: BTreeMap<SkipReason, (usize, Vec<String>)> =
        gathered.unlisted.iter().map(|(reason, count)| (*reason, (*count, Vec::new()))).collect();
    for entry in &gathered.skipped {
        let (count, names) = skipped.entry(entry.skip.reason).or_default();
        *count += 1;
        // A cluster has hundreds of the first two, but in a file each is something that a person expects to see.
        if entry.skip.reason > SkipReason::BuiltIn || gathered.from_files {
            names.push(entry.id.to_string());
        }
    }
    for (reason, (count, names)) in skipped.into_iter().filter(|(_, (count, _))| *count > 0) {
        let names = if names.is_empty() { String::new() } else { format!(": {}", some_of(names)) };
        lines.push(format!("Skipped {count} {reason} (--include {reason} takes them){names}."));
    }
    let mut passed_over: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    outcome.passed_over.iter().for_each(|(id, why)| passed_over.entry(why).or_default().push(id.to_string()));
    lines.extend(passed_over.into_iter().map(|(why, ids)| format!("Passed over {}: {why}.", some_of(ids))));
    lines.extend((gathered.excluded > 0).then(|| format!("Excluded {} by --exclude.", gathered.excluded)));
    lines.extend(
        (!gathered.unreadable.is_empty()).then(|| {
            format!("This export is partial: {} could not be read.", counted(gathered.unreadable.len(), "kind"))
        }),
    );
    if let Some(Changes { record, .. }) = changes {
        let earlier = record
            .resources
            .len()
            .saturating_sub(written + outcome.departures.iter().filter(|left| !left.forget).count());
        lines.extend((earlier > 0).then(|| {
            format!(
                "Kept the blocks of {} from earlier exports, outside this selection; Terraform goes on managing them.",
                counted(earlier, "object")
            )
        }));
        if record.resources.len() > LARGE_ROOT && record.settings.layout != Layout::Roots {
            lines.push("A plan of this many resources is slow. Consider a new folder with --layout roots, which plans each namespace alone.".into());
        }
    }
    lines
}

/// What to run after saving, with `program` being `terraform` or `tofu`.
pub fn next_commands(folder: &Path, record: &Record, program: &str) -> Vec<String> {
    let word = |path: &Path| {
        let path = path.to_string_lossy().trim_end_matches('/').to_owned();
        let path = if path.starts_with('-') { format!("./{path}") } else { path };
        shlex::try_quote(&path).map_or_else(|_| path.clone(), Into::into)
    };
    let roots = record.root_order();
    let mut commands = vec![format!("landfall verify {}", word(folder))];
    if roots.len() > 3 {
        commands.push(format!(
            "for root in {}/*/; do {program} -chdir=\"$root\" init && {program} -chdir=\"$root\" apply || break; done",
            word(folder)
        ));
    } else {
        commands.extend(
            roots
                .iter()
                .map(|root| word(&folder.join(root)))
                .map(|root| format!("{program} -chdir={root} init && {program} -chdir={root} apply")),
        );
    }
    commands
}
