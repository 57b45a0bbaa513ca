//! The screen: `update` turns messages into state and effects, `jobs` does the slow work, and `views` only read.

mod app;
mod choices;
mod jobs;
mod layout;
mod lead;
mod message;
mod running;
mod state;
mod terminal;
mod text;
mod update;
mod views;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use app::App;

use crate::config::{Config, Overrides};
use crate::export::ModuleRequest;
use crate::ownership::StateSource;
use crate::source::{Connection, Memory, Source};
use crate::upgrade::{Estate, Options, Upgrade};

/// What the command line says about the screen.
pub struct Launch {
    pub first_page: FirstPage,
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

/// Whichever it is, it leads to the review and then to the checklist.
pub enum FirstPage {
    /// Or the checklist, for a folder that holds an export.
    Objects,
    Module(Box<ModuleRequest>),
    /// The upgrade is that of the estate, with those options.
    Upgrade(Box<(Estate, Options, Upgrade)>),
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

/// What is left once the screen is gone.
pub struct Farewell {
    pub lines: Vec<String>,
    pub saved_upgrade: Option<Arc<Upgrade>>,
}

impl Launch {
    pub fn of_module(request: ModuleRequest, config: Config) -> Self {
        let origin = match &request.stand_in {
            Some(Source::Memory(objects)) => Origin::Memory {
                name: "sample".into(),
                objects: objects.clone(),
                adopting: request.imports,
            },
            _ => Origin::Cluster(request.connection.clone()),
        };
        let [_, flags] = request.layers.clone();
        let (folder, states) = (request.folder.clone(), request.states.clone());
        Self {
            flags,
            states,
            ..Self::at(FirstPage::Module(Box::new(request)), origin, folder, config)
        }
    }

    pub fn of_upgrade(
        estate: Estate,
        options: Options,
        upgrade: Upgrade,
        connection: Connection,
        config: Config,
    ) -> Self {
        let folder = upgrade.folder.clone();
        let first_page = FirstPage::Upgrade(Box::new((estate, options, upgrade)));
        Self::at(first_page, Origin::Cluster(connection), folder, config)
    }

    fn at(first_page: FirstPage, origin: Origin, folder: PathBuf, config: Config) -> Self {
        Self {
            first_page,
            origin,
            namespace: Namespace::Usual,
            start_at: None,
            folder,
            flags: Overrides::default(),
            states: Vec::new(),
            config,
            warnings: Vec::new(),
            no_mouse: false,
        }
    }
}

/// Runs until the user quits.
pub fn run(launch: Launch) -> std::io::Result<Farewell> {
    let runtime = tokio::runtime::Runtime::new()?;
    let farewell = runtime.block_on(terminal::run(launch));
    // Long enough for the tasks to end the programs that they started.
    runtime.shutdown_timeout(Duration::from_millis(500));
    farewell
}
