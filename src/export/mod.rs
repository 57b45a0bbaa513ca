//! The pipeline from a source to a workspace, and its report, for the screen and the commands alike.

mod accept;
mod by_pattern;
mod coverage;
mod drift;
mod facts;
mod gather;
mod gathered;
mod generated_names;
mod idle;
mod job;
mod listed;
mod live;
mod mask;
mod members;
mod module;
mod mutators;
mod next_steps;
mod pipeline;
mod prepared;
mod reads;
mod release_order;
mod releases;
mod report;
mod request;
mod restart;
mod sensitive;
mod shared;
mod summary;
mod versions;
mod warnings;

pub use coverage::{Counts, Coverage};
pub use drift::{Compared, DriftReport, DriftVerdict, Look, open_backends};
pub use facts::{check_cluster, learn_facts};
pub use gather::{gather, gather_objects};
pub use gathered::Gathered;
pub use job::{Job, Naming, Outcome};
pub use live::{Found, Live};
pub use mask::{Visibility, secret_fields};
pub use module::{Comparison, EnvironmentSource, Location, ModuleRequest, PreparedModule};
pub use next_steps::{about_later_steps, saved_headline};
pub use prepared::Prepared;
pub use reads::{read_neighbours, read_objects};
pub use releases::Studying;
pub use request::{Exceptions, Forget, Request};
pub use warnings::could_not_read;

use crate::files::FileError;
use crate::module::ModuleError;
use crate::ownership::StateError;
use crate::select::QueryError;
use crate::source::ClusterError;
use crate::terraform::{CodeError, TerraformError};
use crate::upgrade::UpgradeError;
use crate::workspace::WorkspaceError;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Cluster(#[from] ClusterError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Code(#[from] CodeError),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Terraform(#[from] TerraformError),
    #[error(transparent)]
    Upgrade(#[from] UpgradeError),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    State(#[from] StateError),
    #[error("the cluster has no kind `{0}`; `kubectl api-resources` lists those that it has")]
    UnknownKind(String),
    #[error("there is no {0} in the selected namespaces; check the name, and -n or -A")]
    NoSuchObject(String),
    #[error(
        "this folder was exported from {recorded}, and {current} is another cluster; choose the right --context, or confirm with --switch-cluster"
    )]
    OtherCluster { recorded: String, current: String },
    #[error(
        "this folder was exported from {recorded}, and {current} is another cluster; choose the right --context, or have the folder follow this cluster with `landfall export --switch-cluster`"
    )]
    WrongCluster { recorded: String, current: String },
    #[error("{0} holds no export; run `landfall export -o` with it first")]
    NoExport(std::path::PathBuf),
    #[error("nothing was adopted, and the state in {root} is as it was: {why}")]
    NotAdopted { root: std::path::PathBuf, why: String },
    #[error(
        "{done} in the state of {root}, but the releases are not carried over: {why}; run `landfall adopt` again before any apply"
    )]
    HalfCarriedOver {
        root: std::path::PathBuf,
        done: String,
        why: String,
    },
    #[error(
        "the state in {root} was seeded, but {why}, and it could not be put back ({restoring}); apply nothing before you run `{command}` there"
    )]
    NotRestored {
        root: std::path::PathBuf,
        why: String,
        restoring: String,
        command: String,
    },
}

impl ExportError {
    /// Whether a plan has failed for lack of an `init`. Terraform has no other way to say so than these words.
    pub fn asks_for_init(&self) -> bool {
        let words = self.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        matches!(self, Self::Terraform(_)) && ["terraform init", "tofu init"].iter().any(|it| words.contains(it))
    }
}

/// Hears how long work is going: what is being done, how many steps are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(&str, usize, usize) + Sync);
