//! The command line: flags, and one file for each command.

mod adopt;
mod backend;
mod convert;
mod coverage;
mod diff;
mod export;
mod file_diff;
mod finish;
mod flags;
mod handover;
mod log;
mod manual;
mod module;
mod output;
mod screen;
mod snippet;
mod status;
mod upgrade;
mod values;
mod verify;
mod warnings;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::config::Config;
use crate::export::ExportError;
use crate::files::FileError;
use crate::select::QueryError;
use crate::source::ClusterError;
use crate::terraform::TerraformError;
use crate::upgrade::UpgradeError;
use crate::workspace::WorkspaceError;

/// Brings a live Kubernetes cluster under Terraform or OpenTofu. No command changes the cluster; the screen runs an apply only after your yes.
///
/// With no command it opens the screen. Exit codes: 0 done, 1 error, 2 usage, 3 ran but found something.
#[derive(Parser)]
#[command(name = "landfall", version, propagate_version = true, max_term_width = 110)]
#[command(after_help = "Examples:\n  landfall --demo\n  landfall --context prod -n shop -o terraform")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    screen: screen::Args,
    #[command(flatten)]
    connection: flags::ConnectionFlags,
    /// Write what Landfall does to this file, with no value of any object
    #[arg(long, global = true, value_name = "FILE", help_heading = "Debugging")]
    log: Option<PathBuf>,
    /// Show every warning, instead of the first few of each kind
    #[arg(long, global = true, help_heading = "Debugging")]
    all_warnings: bool,
}

#[derive(Subcommand)]
enum Command {
    Export(export::Args),
    Convert(convert::Args),
    Status(status::Args),
    Diff(diff::Args),
    Coverage(coverage::Args),
    Upgrade(upgrade::Args),
    Module(module::Args),
    Adopt(adopt::Args),
    Verify(verify::Args),
    Handover(handover::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(landfall completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  landfall man | man -l -")]
    Man,
    /// Print where the config file is looked for
    #[command(after_help = "Example:\n  $EDITOR \"$(landfall config-path)\"")]
    ConfigPath,
}

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Done,
    FoundSomething,
}

impl Status {
    fn done_if(is_all_well: bool) -> Self {
        if is_all_well { Self::Done } else { Self::FoundSomething }
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Other(String),
    #[error("cannot write to {path} ({}); check the path, its permissions and the free space", .source.kind())]
    Write { path: PathBuf, source: io::Error },
}

macro_rules! from_export_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::Export(error.into())
            }
        }
    )*};
}
from_export_errors!(ClusterError, WorkspaceError, QueryError, TerraformError, UpgradeError);

/// The definition of every command and flag.
pub fn command() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let as_plugin = program.file_stem().is_some_and(|name| name == "kubectl-landfall");
    let mut command = if as_plugin {
        command().bin_name("kubectl landfall")
    } else {
        command()
    };
    let matches = command.get_matches_mut();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match screen::refuse_before_command(&command, &matches).and_then(|()| run(cli)) {
        Ok(Status::Done) => ExitCode::SUCCESS,
        Ok(Status::FoundSomething) => ExitCode::from(3),
        Err(failure) => {
            output::error(&failure);
            let is_usage = matches!(failure, Failure::Usage(_) | Failure::Export(ExportError::Query(_)));
            ExitCode::from(if is_usage { 2 } else { 1 })
        }
    }
}

fn run(
    Cli {
        command,
        screen,
        connection,
        log,
        all_warnings,
    }: Cli,
) -> Result<Status, Failure> {
    log.as_deref().map_or(Ok(()), log::start)?;
    warnings::show_all(all_warnings);
    let (config, config_warnings) = Config::load();
    let needs_no_settings = matches!(
        command,
        Some(Command::Completions { .. } | Command::Man | Command::ConfigPath)
    );
    if config.is_unsafe && !needs_no_settings {
        warnings::print(&config_warnings);
        return Err(Failure::Other(
            "the config file may say where secrets go and whose objects are, so nothing runs without it; correct that line".into(),
        ));
    }
    let connection = connection.into_connection();
    let Some(command) = command else {
        return screen::run(screen, connection, config, config_warnings);
    };
    warnings::print(&config_warnings);
    match command {
        Command::Export(args) => export::run(&args, &connection, &config),
        Command::Convert(args) => convert::run(&args, &config),
        Command::Status(args) => status::run(&args, &connection, &config),
        Command::Diff(args) => diff::run(args, &connection, &config),
        Command::Coverage(args) => coverage::run(&args, &connection, &config),
        Command::Upgrade(args) => upgrade::run(&args, &connection, config),
        Command::Module(args) => module::run(&args, &connection, config),
        Command::Adopt(args) => adopt::run(&args, &connection, &config),
        Command::Verify(args) => verify::run(&args, &connection, &config),
        Command::Handover(args) => handover::run(&args, &connection, &config),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man_page(),
        Command::ConfigPath => {
            output::result(&format!("{}\n", Config::path().unwrap_or_default().display())).map(|()| Status::Done)
        }
    }
}

/// Runs work that waits on a cluster or on Terraform.
fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|error| Failure::Other(format!("cannot start threads ({error}); check the system's limits")))?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}
