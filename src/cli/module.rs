//! `landfall module`: one module from several environments.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::backend::BackendFlags;
use super::convert::read_input;
use super::finish::{NOT_STRICT, save_and_report, say_saved};
use super::flags::{ExceptionFlags, ResultFlags, StateFlags, refuse_inline_secrets};
use super::output::{self, Bar};
use super::screen::{has_terminal, require_terminal, terminal_failed};
use super::{Failure, Status, block_on, warnings};
use crate::config::{Config, Overrides};
use crate::export::{Comparison, EnvironmentSource, Location, ModuleRequest, Prepared};
use crate::hcl::Side;
use crate::object::{printable, some_of};
use crate::source::{Connection, Memory, Source};
use crate::tui;

/// In the printed matrix, a value is cut after this many characters.
const LONGEST_VALUE: usize = 60;

/// Compare environments, and write one module with a call for each. Without -o it shows how they differ
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  landfall module shop shop-dev shop-prod -o terraform\n  landfall module shop dev=kind:shop prod=eks:shop -o terraform\n  landfall module shop -k dev=overlays/dev -k prod=overlays/prod -o terraform\n  landfall module shop --demo"
)]
pub(super) struct Args {
    /// The module's name, and its folder under modules/
    name: String,
    /// A namespace, as [LABEL=][CONTEXT:]NAMESPACE; with none, pick them on the screen
    #[arg(value_name = "ENVIRONMENT")]
    environments: Vec<String>,
    /// An environment from a file or a folder of manifests; may be repeated
    #[arg(short, long, value_name = "LABEL=PATH")]
    file: Vec<String>,
    /// An environment from a kustomization; may be repeated
    #[arg(short, long, value_name = "LABEL=PATH")]
    kustomize: Vec<String>,
    /// The folder to write to [on the screen, default: terraform]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Open the screen, also with -o
    #[arg(long, conflicts_with_all = ["strict", "report"])]
    screen: bool,
    /// With -f or -k: the objects exist already, so import them
    #[arg(long)]
    import: bool,
    /// Take the namespaces from the built-in sample cluster
    #[arg(long)]
    demo: bool,
    #[command(flatten)]
    exceptions: ExceptionFlags,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    backend: BackendFlags,
    #[command(flatten)]
    settings: Overrides,
    #[command(flatten)]
    result: ResultFlags,
}

pub(super) fn run(args: &Args, connection: &Connection, config: Config) -> Result<Status, Failure> {
    if args.output.is_none() && (args.result.strict || args.result.report.is_some()) {
        return Err(Failure::Usage(
            "--strict and --report are about a save; name a folder with -o".into(),
        ));
    }
    refuse_inline_secrets(&args.settings)?;
    let request = ModuleRequest {
        name: args.name.clone(),
        folder: args.output.clone().unwrap_or("terraform".into()),
        environments: args.environments()?,
        connection: connection.clone(),
        stand_in: args.demo.then(|| Source::Memory(Arc::new(Memory::sample()))),
        imports: args.import || args.demo,
        layers: [config.export.clone(), args.settings.clone()],
        exceptions: args.exceptions.to_exceptions(),
        picks: args.result.picks(),
        states: args.states.sources(),
        tools: config.tools.clone(),
        backend: args.backend.backend()?,
    };
    if args.screen || request.environments.is_empty() || args.output.is_none() && has_terminal() {
        require_terminal("`landfall module NAME ENVIRONMENT... -o DIR`")?;
        let farewell = tui::run(tui::Launch::of_module(request, config)).map_err(terminal_failed)?;
        farewell.lines.iter().for_each(output::say);
        return Ok(Status::Done);
    }
    if args.output.is_none() && request.backend.is_some() {
        return Err(Failure::Usage("--backend is for a folder; name one with -o".into()));
    }
    let comparison = block_on(async {
        let bar = Bar::new();
        Ok(request.read(&|doing, done, total| bar.show(doing, done, total)).await?)
    })?;
    output::hide(&comparison.sensitive);
    match args.output {
        Some(_) => write(&comparison, &args.result, connection),
        None => print_matrix(&comparison),
    }
}

impl Args {
    fn environments(&self) -> Result<Vec<EnvironmentSource>, Failure> {
        let mut environments = Vec::new();
        for (label, place) in self.environments.iter().map(|text| labelled(text)) {
            // A context's own name may hold colons, and a namespace's cannot.
            let (context, name) = place
                .rsplit_once(':')
                .map_or((None, place), |(it, name)| (Some(it.into()), name));
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
                return Err(Failure::Usage(format!(
                    "`{name}` cannot be a namespace; write [LABEL=][CONTEXT:]NAMESPACE, or use -f or -k for files"
                )));
            }
            let location = Location::Namespace {
                context,
                name: name.into(),
            };
            environments.push(EnvironmentSource { label, location });
        }
        for (texts, is_built) in [(&self.file, false), (&self.kustomize, true)] {
            for (label, path) in texts.iter().map(|text| labelled(text)) {
                let paths = [PathBuf::from(path)];
                let files = match is_built {
                    true => read_input(&[], &paths, None, false)?,
                    false => read_input(&paths, &[], None, false)?,
                };
                warnings::print(&warnings::about_input(&files));
                let location = Location::Files {
                    path: path.into(),
                    objects: files.objects,
                };
                environments.push(EnvironmentSource { label, location });
            }
        }
        Ok(environments)
    }
}

fn labelled(text: &str) -> (Option<String>, &str) {
    match text.split_once('=').filter(|_| !Path::new(text).exists()) {
        Some((label, rest)) => (Some(label.into()), rest),
        None => (None, text),
    }
}

fn write(comparison: &Comparison, flags: &ResultFlags, connection: &Connection) -> Result<Status, Failure> {
    let (edited, preferred) = (comparison.edited(), flags.picks().all);
    let module = comparison.module(&[], preferred == Some(Side::Disk))?;
    let prepared = comparison.prepare(&module)?;
    let has_conflict = !edited.is_empty() && preferred.is_none();
    let is_not_strict = flags.strict && !prepared.roots.iter().all(Prepared::is_whole_and_exact);
    warnings::print(&prepared.warnings());
    let save = (!has_conflict && !is_not_strict).then_some(|| Ok(prepared.save()?));
    save_and_report(flags, save, |is_saved| prepared.report(is_saved))?;
    if has_conflict {
        output::say(format_args!(
            "Nothing was written, because the module would lose your edits to the blocks of {}. \
             --prefer disk keeps those blocks beside the module, and --prefer cluster gives the edits up.",
            some_of(edited.iter().map(ToString::to_string).collect())
        ));
        return Ok(Status::FoundSomething);
    }
    if is_not_strict {
        output::say(NOT_STRICT);
        return Ok(Status::FoundSomething);
    }
    prepared.summary().iter().for_each(output::say);
    let of_roots = prepared.roots.iter().flat_map(|root| &root.changes);
    say_saved(&prepared.changes, of_roots.collect(), connection)?;
    let is_all_well = |root: &Prepared| root.is_whole() && root.open_conflicts() == 0;
    Ok(Status::done_if(prepared.roots.iter().all(is_all_well)))
}

/// A row for each difference, and a column for each environment.
fn print_matrix(comparison: &Comparison) -> Result<Status, Failure> {
    let module = comparison.module(&[], false)?;
    let labels = comparison.environments.iter().map(|it| it.label.clone());
    let mut rows: Vec<Vec<_>> = vec![["VARIABLE".into()].into_iter().chain(labels).collect()];
    for variable in &module.variables {
        let values = (0..comparison.environments.len()).map(|environment| variable.shown(environment));
        rows.push([variable.name.clone()].into_iter().chain(values).collect());
    }
    for (column, cell) in rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()) {
        *cell = printable(&comparison.sensitive.mask(cell)).into_owned();
        if let Some((end, _)) = cell.char_indices().nth(LONGEST_VALUE).filter(|_| column > 0) {
            cell.replace_range(end.., "…");
        }
    }
    let width_of = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width_of).collect();
    for row in &rows {
        let padded = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - cell.width() + 2);
        let line: String = row.iter().zip(&widths).map(padded).collect();
        output::result(&format!("{}\n", line.trim_end()))?;
    }
    let unread = comparison.unread();
    warnings::print(&[&unread[..], &module.notes].concat());
    output::say("-o DIR writes the module.");
    Ok(Status::done_if(unread.is_empty()))
}
