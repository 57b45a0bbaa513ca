//! The last steps of `export` and `convert`: warn, report, save and sum up.

use std::fs::File;
use std::io::Write;

use super::flags::ResultFlags;
use super::status::say_next;
use super::{Failure, Status, output, warnings};
use crate::export::{Prepared, saved_headline};
use crate::source::Connection;
use crate::status::FolderChange;
use crate::terraform::Terraform;
use crate::workspace::Changes;

pub(super) const NOT_STRICT: &str = "Nothing was written, because --strict asks for a whole and exact export.";

/// Calls `write` unless `--strict` forbids it.
pub(super) fn finish(
    flags: &ResultFlags,
    prepared: &Prepared,
    connection: &Connection,
    write: impl FnOnce() -> Result<(), Failure>,
) -> Result<Status, Failure> {
    output::hide(prepared.sensitive());
    let refused = flags.strict && !prepared.is_whole_and_exact();
    warnings::print(&prepared.warnings());
    save_and_report(flags, (!refused).then_some(write), |is_saved| prepared.report(is_saved))?;
    prepared.summary().iter().for_each(output::say);
    if refused {
        output::say(NOT_STRICT);
    } else if let Some(changes) = &prepared.changes {
        say_saved(changes, vec![changes], connection)?;
    }
    Ok(Status::done_if(
        !refused && prepared.is_whole() && prepared.open_conflicts() == 0,
    ))
}

/// The report follows the save, so that it lists only files that were written. `report` hears whether they were.
pub(super) fn save_and_report(
    flags: &ResultFlags,
    save: Option<impl FnOnce() -> Result<(), Failure>>,
    report: impl FnOnce(bool) -> serde_json::Value,
) -> Result<(), Failure> {
    let Some(path) = &flags.report else {
        return save.map_or(Ok(()), |save| save());
    };
    let failed = |source| Failure::Write {
        path: path.clone(),
        source,
    };
    // A report that has nowhere to go stops the save.
    let file = (path.as_os_str() != "-").then(|| File::create(path));
    let file = file.transpose().map_err(failed)?;
    let saved = save.map(|save| save());
    let text = output::known_values().safe_json(report(matches!(saved, Some(Ok(())))));
    let reported = match file {
        Some(mut file) => file.write_all(text.as_bytes()).map_err(failed),
        None => output::to_stdout(&text),
    };
    saved.unwrap_or(Ok(())).and(reported)
}

/// Writes the folder, where there is anything to write.
pub(super) fn save(prepared: &Prepared) -> Result<(), Failure> {
    Ok(prepared.changes.as_ref().map_or(Ok(()), Changes::save)?)
}

/// `exports` are the parts of the save, each of one folder with a record.
pub(super) fn say_saved(saved: &Changes, exports: Vec<&Changes>, connection: &Connection) -> Result<(), Failure> {
    let headline = saved_headline(saved);
    if saved.visible().next().is_none() {
        output::say(headline);
        return Ok(());
    }
    let changes: Vec<_> = exports.into_iter().map(FolderChange::by_export).collect();
    say_next(&headline, &changes, &Terraform::default(), connection)
}
