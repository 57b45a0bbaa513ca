//! Moving Terraform that people wrote from the old resource types to the current ones, replacing nothing.
//!
//! An `Estate` is all that was read. An `Upgrade` is worked out from it with no I/O, and has written nothing yet.

mod blocks;
mod constraints;
mod definitions;
mod estate;
mod evaluate;
mod files;
mod first_version;
mod guards;
mod helm;
mod helm_values;
mod hidden_keys;
mod imports;
mod ingress;
mod moves;
mod names;
mod outcome;
mod planner;
mod reactions;
mod remote;
mod renames;
mod rewrite;
mod secrets;
mod shape;
mod sharing;
mod state_blocks;
mod subjects;
mod types;
mod uses;
mod waiting;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use definitions::Definitions;
pub use estate::{Estate, locks_current_helm};
pub use imports::keys_lost_by_update;
pub use names::Name;
pub use outcome::{Item, Upgrade};
pub use renames::{Rename, pending_renames};
pub use subjects::Way;

use crate::files::FileError;
use crate::terraform::{CodeError, TerraformError};
use crate::workspace::WorkspaceError;

/// A block's module, by its position in the `CodeTree`, and its name there.
pub type Place = (usize, Name);

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Whether to upgrade what no import brings in unchanged, too.
    pub all: bool,
    /// As `all`, for single blocks.
    pub chosen: BTreeSet<Place>,
    /// Whether the Helm provider is raised as well.
    pub helm: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum UpgradeError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    Terraform(#[from] TerraformError),
    #[error(transparent)]
    CodeTree(#[from] CodeError),
    #[error("the state of {root} {problem}")]
    State { root: PathBuf, problem: String },
    #[error("{0}")]
    FirstVersion(String),
    #[error(
        "{place} moves {address}, and that is not applied yet; apply it, then upgrade. \
         If the code is upgraded already, make the move with `terraform state mv`"
    )]
    PendingMove { place: String, address: String },
}
