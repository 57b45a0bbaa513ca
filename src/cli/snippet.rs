//! The output of `landfall convert` where it is no folder: the resources alone, on stdout or in one file.

use std::io::{self, Write};
use std::path::Path;

use super::{Failure, output};
use crate::config::SecretMode;
use crate::convert::Variable;
use crate::diagnostic::Code;
use crate::export::{Outcome, Prepared};
use crate::files::{create_file, save_without_trace};
use crate::object::{counted, some_of};
use crate::schema::Kind;
use crate::workspace::{SnippetValues, snippet};

/// Where the resources go.
pub(super) enum Destination<'a> {
    Stdout,
    File { path: &'a Path, overwrite: bool },
}

pub(super) fn write(prepared: &Prepared, to: Destination<'_>) -> Result<(), Failure> {
    let (outcome, mode) = (&prepared.outcome, prepared.request.settings.secrets);
    let secrets = outcome.written().filter(|unit| unit.object.id.is_secret()).count();
    let has_inline_secrets = secrets > 0 && mode == SecretMode::Inline;
    if has_inline_secrets {
        let secrets = counted(secrets, "Secret");
        output::warning(Code::SensitiveValue.says(format!("the values of {secrets} are in the HCL as plain text")));
    }
    if holds_a_kind_with_its_crd(outcome) {
        output::warning(
            Code::Rebuild.says("a custom resource cannot be planned before its CRD exists; apply the CRDs first with -target, or convert into a folder, which gives them a root of their own"),
        );
    }
    let conversions = || outcome.written().map(|unit| &unit.conversion);
    let pieces = snippet(conversions(), prepared.request.objects_exist);
    let variables = conversions().flat_map(|conversion| &conversion.variables);
    let to_keep: Vec<_> = variables
        .filter(|it| it.is_sensitive && mode != SecretMode::Variables)
        .collect();
    match to {
        Destination::Stdout => {
            warn_of_missing_values(&to_keep);
            pieces.iter().try_for_each(|piece| output::code(piece))
        }
        Destination::File { path, overwrite } => {
            let text = pieces.concat();
            refuse_other_content(path, &text, overwrite)?;
            write_values_beside(path, &to_keep, overwrite)?;
            write_file(path, &text, has_inline_secrets).map_err(|source| cannot_write(path, source))
        }
    }
}

fn warn_of_missing_values(variables: &[&Variable]) {
    if !variables.is_empty() {
        output::warning(Code::SensitiveValue.says(format!(
            "the HCL declares {}, and no value is written; -o FILE.tf puts the values in a file that git ignores, \
             and --secrets inline in the HCL",
            counted(variables.len(), "sensitive variable")
        )));
    }
}

fn write_values_beside(path: &Path, variables: &[&Variable], overwrite: bool) -> Result<(), Failure> {
    // Nothing belongs beside a device or a pipe.
    let is_stream = path.exists() && !path.is_file() || path.starts_with("/dev");
    if variables.is_empty() || is_stream {
        warn_of_missing_values(variables);
        return Ok(());
    }
    let folder = path
        .parent()
        .filter(|it| !it.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let SnippetValues { files, differing } = SnippetValues::of(folder, variables)?;
    let [_, values] = &files;
    let values_path = path.with_file_name(&values.path);
    if !differing.is_empty() && !overwrite {
        return Err(Failure::Other(format!(
            "{} has other values for {}; replace them with -x, or write to another folder",
            values_path.display(),
            some_of(differing)
        )));
    }
    save_without_trace(folder, &files)?;
    output::say(format_args!(
        "The sensitive values are in {}, which git ignores.",
        values_path.display()
    ));
    Ok(())
}

fn holds_a_kind_with_its_crd(outcome: &Outcome) -> bool {
    let objects = || outcome.written().map(|exported| &exported.object);
    let defined: Vec<_> = objects()
        .filter(|object| object.id.is_crd())
        .map(|crd| Kind::defined_by(crd))
        .collect();
    objects().any(|object| defined.iter().any(|kind| kind.holds(&object.id)))
}

fn refuse_other_content(path: &Path, text: &str, overwrite: bool) -> Result<(), Failure> {
    let existing = path.is_file().then(|| std::fs::read(path)).transpose();
    let existing = existing.map_err(|source| cannot_write(path, source))?;
    if !overwrite && existing.is_some_and(|existing| !existing.is_empty() && existing != text.as_bytes()) {
        let problem = format!(
            "{} exists already; replace it with -x, or name another file",
            path.display()
        );
        return Err(Failure::Other(problem));
    }
    Ok(())
}

fn write_file(path: &Path, text: &str, is_private: bool) -> io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    create_file(path, is_private)?.write_all(text.as_bytes())
}

fn cannot_write(path: &Path, source: io::Error) -> Failure {
    Failure::Write {
        path: path.into(),
        source,
    }
}
