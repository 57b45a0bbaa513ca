//! `landfall diff`: what a new export would change.

use serde_json::{Value, json};

use super::export::Scope;
use super::file_diff::{as_text, for_terminal, unified};
use super::{Failure, Status, output, warnings};
use crate::config::Config;
use crate::export::{ExportError, Visibility};
use crate::object::counted;
use crate::source::Connection;
use crate::workspace::FileChange;

/// Show what a new export would change in a folder, and exit 3 if anything would
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landfall diff -o terraform")]
pub(super) struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Print JSON instead of a diff
    #[arg(long)]
    json: bool,
    /// Also exit 3 if an object is not exact, although it was accepted
    #[arg(long)]
    strict: bool,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let request = args.scope.request(config)?;
    let no_export = ExportError::NoExport(request.workspace.folder.clone());
    if !request.workspace.record.exists() {
        return Err(no_export.into());
    }
    let prepared = args.scope.prepare(request, connection)?;
    output::hide(prepared.sensitive());
    let masked = Visibility::Masked(prepared.sensitive());
    let changes = prepared.changes.as_ref().ok_or(no_export)?;
    let files: Vec<_> = changes.differing().collect();
    let is_gone = prepared.outcome.departures.iter().any(|departure| departure.gone);
    let has_drift = !files.is_empty()
        || is_gone
        || prepared.open_conflicts() > 0
        || !changes.drift.is_empty()
        || prepared.outcome.release_drift().next().is_some();
    let is_unsure = prepared.gathered.unread().next().is_some()
        || !prepared.is_whole()
        || args.strict && !prepared.is_whole_and_exact();

    if args.json {
        let mut report = prepared.report(true);
        let mut answer = json!({"version": 1, "changed": has_drift, "uncompared_secrets": changes.uncompared_secrets});
        answer["files"] = files.iter().map(|file| as_json(file, masked)).collect();
        for key in ["conflicts", "departed", "drift", "release_drift", "unreadable"] {
            answer[key] = report[key].take();
        }
        output::result(&output::json(&answer))?;
    } else {
        files
            .iter()
            .try_for_each(|file| output::result(&as_text(file, masked)))?;
        for (id, diff) in prepared.outcome.release_drift() {
            output::result(&for_terminal(&format!(
                "--- {id}, in the cluster\n+++ {id}, as its chart rendered it\n{diff}"
            )))?;
        }
    }
    // Without their diffs, which are on stdout.
    let whole = prepared.warnings();
    let first_lines: Vec<_> = whole.iter().filter_map(|warning| warning.lines().next()).collect();
    warnings::print(&first_lines);
    if changes.uncompared_secrets > 0 {
        let secrets = counted(changes.uncompared_secrets, "Secret");
        output::warning(format_args!(
            "could not compare the values of {secrets}, since this folder has no copy of them"
        ));
    }
    output::say(match (files.len(), has_drift) {
        (0, false) if is_unsure => "No drift was found, but the export would not be whole and exact.".into(),
        (0, false) => "A new export would change nothing.".into(),
        (0, true) => {
            "A new export would change no file, but the cluster and the folder differ as the warnings say.".into()
        }
        (count, _) => format!("A new export would change {}.", counted(count, "file")),
    });
    Ok(Status::done_if(!has_drift && !is_unsure))
}

fn as_json(file: &FileChange, visibility: Visibility<'_>) -> Value {
    json!({"path": file.path, "change": file.verb(), "diff": unified(file, visibility)})
}
