//! `landfall` with no command: the screen.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::parser::ValueSource;

use super::convert::read_input;
use super::flags::{StateFlags, refuse_inline_secrets};
use super::{Failure, Status, output};
use crate::config::{Config, Overrides};
use crate::diagnostic::{Diagnostic, described};
use crate::files::RECORD;
use crate::source::{ClusterError, Connection, Memory};
use crate::tui::{self, FirstPage, Launch, Namespace, Origin};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").multiple(true))]
pub(super) struct Args {
    /// The namespace to start in [default: the context's]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    /// Start in all namespaces
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The folder to save in [default: the current one if it is an export, else terraform]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Open the built-in sample cluster
    #[arg(long, conflicts_with_all = ["file", "kustomize", "state"])]
    demo: bool,
    /// Open a file or a folder of manifests instead of a cluster; - for stdin; may be repeated
    #[arg(short, long, value_name = "PATH", num_args = 1.., conflicts_with = "state", group = "input")]
    file: Vec<PathBuf>,
    /// Open what a kustomization builds, instead of a cluster; may be repeated
    #[arg(short, long, value_name = "DIR", conflicts_with = "state", group = "input")]
    kustomize: Vec<PathBuf>,
    /// With -f or -k: the objects exist already, so import them
    #[arg(long, requires = "input")]
    import: bool,
    /// The kind or the object to start at
    #[arg(long, value_name = "KIND[/NAME]")]
    open: Option<String>,
    /// Leave the mouse to the terminal
    #[arg(long)]
    no_mouse: bool,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    settings: Overrides,
}

/// `landfall -n shop export` would otherwise export another namespace than the one it names.
pub(super) fn refuse_before_command(command: &clap::Command, matches: &clap::ArgMatches) -> Result<(), Failure> {
    let Some(name) = matches.subcommand_name() else {
        return Ok(());
    };
    let is_given = |flag: &&clap::Arg| {
        !flag.is_global_set()
            && matches
                .try_contains_id(flag.get_id().as_str())
                .is_ok_and(|is_there| is_there)
            && matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
    };
    match command.get_arguments().find(is_given).and_then(clap::Arg::get_long) {
        Some(flag) => Err(Failure::Usage(format!(
            "--{flag} stands before `{name}`, where it belongs to the screen; put it after"
        ))),
        None => Ok(()),
    }
}

pub(super) fn run(
    args: Args,
    connection: Connection,
    config: Config,
    mut warnings: Vec<Diagnostic>,
) -> Result<Status, Failure> {
    refuse_inline_secrets(&args.settings)?;
    let has_files = !args.file.is_empty() || !args.kustomize.is_empty();
    let origin = if args.demo {
        Origin::Memory {
            name: "sample".into(),
            objects: Arc::new(Memory::sample()),
            adopting: true,
        }
    } else if !has_files {
        match connection.target() {
            // The screen offers them.
            Err(ClusterError::NoContext { contexts, .. }) if !contexts.is_empty() && has_terminal() => {}
            target => drop(target?),
        }
        Origin::Cluster(connection)
    } else {
        let files = read_input(&args.file, &args.kustomize, args.namespace.as_deref(), false)?;
        warnings.extend(super::warnings::about_input(&files));
        Origin::Memory {
            name: "files".into(),
            objects: Arc::new(Memory::new(files.objects)),
            adopting: args.import,
        }
    };
    require_terminal("`landfall export` or `landfall convert`")?;
    let namespace = match args.namespace {
        _ if args.all_namespaces || has_files => Namespace::All,
        Some(name) => Namespace::Named(name),
        None => Namespace::Usual,
    };
    // The sample must never be saved into a real export unasked.
    let is_in_export = Path::new(RECORD).exists() && !args.demo;
    let usual_folder = if is_in_export { "." } else { "terraform" };
    let launch = Launch {
        first_page: FirstPage::Objects,
        origin,
        namespace,
        start_at: args.open,
        folder: args.output.unwrap_or(usual_folder.into()),
        flags: args.settings,
        states: args.states.sources(),
        config,
        warnings: described(&warnings),
        no_mouse: args.no_mouse,
    };
    let farewell = tui::run(launch).map_err(terminal_failed)?;
    farewell.lines.iter().for_each(output::say);
    Ok(Status::Done)
}

/// Whether stdout can show the screen.
pub(super) fn has_terminal() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
}

pub(super) fn require_terminal(instead: &str) -> Result<(), Failure> {
    match has_terminal() {
        true => Ok(()),
        false => Err(Failure::Other(format!(
            "the screen needs a terminal, and a TERM other than dumb; in a script, use {instead}"
        ))),
    }
}

pub(super) fn terminal_failed(error: std::io::Error) -> Failure {
    Failure::Other(format!(
        "the terminal failed ({error}); try another, or run the command in a pipe"
    ))
}
