//! The way into the one pipeline, for the screen and for every command.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::job::Job;
use crate::config::{Settings, Tools};
use crate::convert::{Facts, Style};
use crate::diagnostic::{ChartSource, Decisions};
use crate::object::{FieldPath, ObjectId};
use crate::ownership::{Owners, StateSource};
use crate::select::{Selection, SkipReason};
use crate::source::{ClusterMark, Discovery, Source, Target};
use crate::terraform::{NewBackend, Terraform};
use crate::workspace::{Picks, Record, Workspace};

/// All that decides what a save writes, but for the objects.
#[derive(Clone)]
pub struct Request {
    /// One with no folder for a snippet, which is converted and not saved.
    pub workspace: Arc<Workspace>,
    pub settings: Settings,
    pub decisions: Arc<Decisions>,
    /// Whether the objects are known to exist already, as those of a cluster are.
    pub objects_exist: bool,
    pub style: Style,
    pub picks: Arc<Picks>,
    pub forget: Forget,
    pub exceptions: Exceptions,
    /// Besides those that the folder records.
    pub states: Vec<StateSource>,
    /// Pulls those that are in a backend.
    pub terraform: Terraform,
    pub tools: Tools,
    /// Whether the objects of the folder's states are compared also where the selection does not take them.
    pub compares_whole_state: bool,
    /// The one drifted field to take into the code, where no other change is to be.
    pub taken_field: Option<(ObjectId, FieldPath)>,
    /// For each root that has none.
    pub backend: Option<NewBackend>,
    /// For a new environment of a module, the roots of the others. It follows their backend.
    pub other_environments: Vec<PathBuf>,
    /// Whether only the files that git ignores are written.
    pub values_only: bool,
}

/// The departed objects that Terraform is to let go of.
#[derive(Clone)]
pub enum Forget {
    All,
    These(Arc<BTreeSet<ObjectId>>),
}

/// What this request adds to, or takes from, what its selection or its input gives.
#[derive(Clone, Default)]
pub struct Exceptions {
    pub include: Vec<SkipReason>,
    pub exclude: Vec<String>,
    pub restart: Vec<String>,
    pub accept: Vec<String>,
    /// Whether each query also takes Helm's releases.
    pub releases: bool,
    /// By release.
    pub charts: Vec<(ObjectId, ChartSource)>,
    /// Recorded objects that were unmarked on the screen.
    pub unmarked: Vec<ObjectId>,
}

/// Where the objects came from, as the folder records it.
#[derive(Default)]
pub struct Provenance {
    pub selection: Selection,
    pub cluster: Option<ClusterMark>,
    pub target: Option<Target>,
    /// Objects that decisions are about, and that are not in the source.
    pub decided_and_absent: Vec<ObjectId>,
    pub owners: Owners,
}

impl Request {
    /// With the folder's own decisions, and no exceptions.
    pub fn new(workspace: Arc<Workspace>, settings: Settings) -> Self {
        Self {
            decisions: Arc::new(workspace.record.decisions.clone()),
            workspace,
            settings,
            objects_exist: false,
            style: Style::default(),
            picks: Arc::default(),
            forget: Forget::These(Arc::default()),
            exceptions: Exceptions::default(),
            states: Vec::new(),
            terraform: Terraform::default(),
            tools: Tools::default(),
            compares_whole_state: false,
            taken_field: None,
            backend: None,
            other_environments: Vec::new(),
            values_only: false,
        }
    }

    /// Reads the states as they are now.
    pub async fn owners(&self, source: &Source, discovery: &Discovery) -> Owners {
        self.folder_owners()
            .with_states(&self.states, &self.terraform, source, discovery)
            .await
    }

    /// What can be told of owners before any state is read.
    pub fn folder_owners(&self) -> Owners {
        Owners::of_folder(self.workspace.clone(), self.tools.clone())
    }

    pub fn job<'a>(&'a self, facts: &'a Facts) -> Job<'a> {
        let Self {
            workspace,
            settings,
            decisions,
            objects_exist,
            style,
            picks,
            ..
        } = self;
        Job {
            workspace,
            settings,
            facts,
            decisions,
            objects_exist: *objects_exist,
            style,
            picks,
        }
    }
}

impl Provenance {
    /// The folder's cluster and this one, where they are not the same.
    pub fn other_cluster<'a>(&'a self, record: &'a Record) -> Option<(&'a ClusterMark, &'a ClusterMark)> {
        record
            .cluster
            .as_ref()
            .zip(self.cluster.as_ref())
            .filter(|(recorded, current)| !recorded.is(current))
    }
}
