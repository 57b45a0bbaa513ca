//! Flags that several commands share.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use super::Failure;
use super::backend::InitFlags;
use crate::config::{Overrides, SecretMode};
use crate::export::Exceptions;
use crate::hcl::Side;
use crate::ownership::StateSource;
use crate::select::SkipReason;
use crate::source::Connection;
use crate::terraform::Terraform;
use crate::workspace::Picks;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub(super) struct ConnectionFlags {
    /// The kubeconfig to use, instead of KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use, instead of the current one
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The user to act as
    #[arg(long = "as", global = true, value_name = "USER")]
    impersonate: Option<String>,
    /// A group to act as; may be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP", requires = "impersonate")]
    impersonate_groups: Vec<String>,
    /// How long the server may stay silent, such as 10s or 2m; 0 for no limit [default: 30s]
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    request_timeout: Option<Duration>,
}

#[derive(clap::Args)]
pub(super) struct ExceptionFlags {
    /// Take objects that are skipped for these reasons
    #[arg(long, value_name = "REASON,...", value_delimiter = ',')]
    include: Vec<SkipReason>,
    /// Skip KIND, KIND/NAME or NAMESPACE/KIND/NAME, with * for any text; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Make these workloads typed, which rolls their pods once; patterns as for --exclude; may be repeated
    #[arg(long, value_name = "PATTERN")]
    restart: Vec<String>,
    /// Take these objects although they are not exact; patterns as for --exclude; may be repeated
    #[arg(long, value_name = "PATTERN")]
    accept: Vec<String>,
}

#[derive(clap::Args)]
pub(super) struct StateFlags {
    /// Terraform that holds objects already: a state file, a root folder, or - for stdin; may be repeated
    #[arg(long, value_name = "SOURCE")]
    pub state: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct ResultFlags {
    /// Write nothing and exit 3 if an object is inexact, cannot be exported, or could not be read
    #[arg(long)]
    pub strict: bool,
    /// Write a JSON account of every object and field; - for stdout
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Where a field changed both on disk and in the cluster, the side that stands
    #[arg(long, value_name = "SIDE")]
    prefer: Option<Prefer>,
}

#[derive(clap::Args)]
pub(super) struct PlanFlags {
    /// The program to run [default: the one that made the lock file, else terraform, else tofu]
    #[arg(long, value_name = "PROGRAM")]
    terraform: Option<PathBuf>,
    /// Let a remote or cloud backend run the plan, which uploads the folder with its secret values
    #[arg(long)]
    allow_upload: bool,
    #[command(flatten)]
    init: InitFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Prefer {
    /// Your edit
    Disk,
    /// The object as it is now
    Cluster,
}

impl ConnectionFlags {
    pub fn into_connection(self) -> Connection {
        let Self {
            kubeconfig,
            context,
            impersonate,
            impersonate_groups,
            request_timeout,
        } = self;
        Connection {
            kubeconfig,
            context,
            impersonate,
            impersonate_groups,
            request_timeout,
            may_prompt: std::io::stdin().is_terminal(),
        }
    }
}

impl ExceptionFlags {
    pub fn to_exceptions(&self) -> Exceptions {
        Exceptions {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            restart: self.restart.clone(),
            accept: self.accept.clone(),
            ..Exceptions::default()
        }
    }
}

impl StateFlags {
    pub fn sources(&self) -> Vec<StateSource> {
        let mut seen = HashSet::new();
        self.state
            .iter()
            .filter(|path| seen.insert(*path))
            .map(|path| StateSource::named(path))
            .collect()
    }
}

impl PlanFlags {
    pub fn terraform(&self) -> Result<Terraform, Failure> {
        let mut terraform = Terraform::new(self.terraform.as_deref());
        terraform.may_upload = self.allow_upload;
        terraform.backend_config = self.init.config()?;
        Ok(terraform)
    }
}

impl ResultFlags {
    pub fn picks(&self) -> Picks {
        let side = |prefer| match prefer {
            Prefer::Disk => Side::Disk,
            Prefer::Cluster => Side::Cluster,
        };
        Picks {
            all: self.prefer.map(side),
            ..Picks::default()
        }
    }
}

/// For whatever writes a folder, which is made to be committed.
pub(super) fn refuse_inline_secrets(settings: &Overrides) -> Result<(), Failure> {
    let problem = "--secrets inline is only for `landfall convert` to a file or to stdout; a folder keeps the values \
                   in a file that git ignores";
    match settings.secrets {
        Some(SecretMode::Inline) => Err(Failure::Usage(problem.into())),
        _ => Ok(()),
    }
}

/// As kubectl takes it: a bare number is seconds.
fn duration(text: &str) -> Result<Duration, String> {
    text.parse()
        .map(Duration::from_secs)
        .or_else(|_| humantime::parse_duration(text))
        .map_err(|_| "write a time such as 10s, 2m or 500ms".into())
}
