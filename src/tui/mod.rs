//! The screen.

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::{Config, Overrides};
use crate::source::{Connection, Memory};

/// What the command line says about the screen.
pub struct Launch {
    pub origin: Origin,
    pub namespace: Namespace,
    /// `KIND` or `KIND/NAME` to open at.
    pub start_at: Option<String>,
    pub folder: PathBuf,
    pub flags: Overrides,
    pub config: Config,
    /// To show once the screen is up.
    pub warnings: Vec<String>,
    pub no_mouse: bool,
}

pub enum Origin {
    Cluster(Connection),
    /// `adopting` is whether the objects are taken to exist already.
    Memory {
        name: String,
        objects: Arc<Memory>,
        adopting: bool,
    },
}

pub enum Namespace {
    All,
    Named(String),
    /// The context's own, or all for files.
    Usual,
}

/// Runs until the user quits, and gives the lines to print afterwards.
pub fn run(_launch: Launch) -> std::io::Result<Vec<String>> {
    Err(std::io::ErrorKind::Unsupported.into())
}
