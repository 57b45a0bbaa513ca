//! The screen: `update` turns messages into state and effects, `jobs` does the slow work, and `views` only read.

mod app;
mod choices;
mod jobs;
mod layout;
mod lead;
mod message;
mod module;
mod running;
mod standalone;
mod state;
mod terminal;
mod text;
mod update;
mod upgrade;
mod views;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use app::App;
pub use module::ModuleScreen;
pub use standalone::Standalone;
pub use upgrade::{UpgradeLaunch, UpgradeScreen};

use crate::config::{Config, Overrides};
use crate::export::{ModuleRequest, StateSource};
use crate::source::{Connection, Memory};
use crate::upgrade::Upgrade;

/// What the command line says about the screen.
pub struct Launch {
    pub origin: Origin,
    pub namespace: Namespace,
    /// `KIND` or `KIND/NAME` to open at.
    pub start_at: Option<String>,
    pub folder: PathBuf,
    pub flags: Overrides,
    pub states: Vec<StateSource>,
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
pub fn run(launch: Launch) -> std::io::Result<Vec<String>> {
    in_a_runtime(terminal::run(launch))
}

/// As `run`, for the screen of `landfall upgrade`.
/// It also gives the upgrade, if that was saved.
pub fn run_upgrade(launch: UpgradeLaunch) -> std::io::Result<(Vec<String>, Option<Upgrade>)> {
    let mut screen = UpgradeScreen::new(launch);
    let last_words = in_a_runtime(terminal::run_alone(&mut screen))?;
    Ok((last_words, screen.into_saved()))
}

/// As `run`, for the screen of `landfall module`.
pub fn run_module(request: ModuleRequest, config: Config) -> std::io::Result<Vec<String>> {
    in_a_runtime(terminal::run_alone(&mut ModuleScreen::new(request, config)))
}

fn in_a_runtime(screen: impl Future<Output = std::io::Result<Vec<String>>>) -> std::io::Result<Vec<String>> {
    let runtime = tokio::runtime::Runtime::new()?;
    let farewell = runtime.block_on(screen);
    // Long enough for the tasks to end the programs that they started.
    runtime.shutdown_timeout(Duration::from_millis(500));
    farewell
}
