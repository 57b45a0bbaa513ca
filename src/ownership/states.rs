//! Reading the states that were named or recorded, and the folder's own.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, stream};

use super::holdings::Holdings;
use crate::files::expand_home;
use crate::files::real_path;
use crate::sides::MappedState;
use crate::source::on_own_thread;
use crate::terraform::{
    NoState, StateFault, StateFile, StatePlace, Terraform, TerraformError, read_state_file, state_place,
};
use crate::workspace::{Record, Workspace};

/// Each is in memory as a whole while it is read.
const AT_ONCE: usize = 4;

/// What `--state` names.
#[derive(Clone)]
pub enum StateSource {
    /// A state file or a root folder.
    Path(PathBuf),
    /// Standard input, which can be read only once.
    Piped(Arc<Result<Holdings, StateFault>>),
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("the state {name} {problem}")]
pub struct StateError {
    pub name: String,
    problem: String,
}

pub(super) struct KnownState {
    pub name: Arc<str>,
    /// For the output folder's own state, the path of its root.
    pub own_root: Option<Arc<str>>,
    /// Of the folder, where Landfall wrote that.
    pub record: Option<Arc<Record>>,
    pub holdings: Holdings,
}

#[derive(Default)]
pub(super) struct States {
    pub known: Vec<KnownState>,
    pub errors: Vec<StateError>,
    /// Those of the output folder that could be read, by root. `None` where nothing is applied.
    pub own: BTreeMap<Arc<str>, Option<Arc<MappedState>>>,
    /// The output folder's roots whose state cannot be had without an `init`.
    pub uninitialised: BTreeSet<String>,
    /// The paths from the output folder to the named states that could be read.
    pub to_record: BTreeSet<PathBuf>,
}

/// One state file, or one root module.
struct Wanted {
    path: PathBuf,
    own_root: Option<Arc<str>>,
    record: Option<Arc<Record>>,
    /// What `--state` said to lead here.
    named: Option<PathBuf>,
}

impl StateSource {
    pub fn named(path: &Path) -> Self {
        match path.to_str() {
            Some("-") => {
                let state = StateFile::read(std::io::stdin().lock());
                Self::Piped(Arc::new(state.and_then(|state| Holdings::of_file(&state))))
            }
            _ => Self::Path(expand_home(path)),
        }
    }
}

impl States {
    pub async fn read(workspace: &Workspace, sources: &[StateSource], terraform: &Terraform) -> Self {
        let mut states = Self::default();
        let mut wanted = states.own_roots(workspace);
        for source in sources {
            if let StateSource::Path(path) = source {
                wanted.extend(roots_or_file(path, Some(path)));
            }
        }
        for path in &workspace.record.states {
            let path = way_from(Path::new("."), &workspace.folder.join(path));
            wanted.extend(roots_or_file(&path, None));
        }
        let mut seen = HashSet::new();
        wanted.retain(|wanted| seen.insert(real_path(&wanted.path)));

        let reads: Vec<_> = wanted.into_iter().map(|it| it.read(terraform)).collect();
        let mut answers = stream::iter(reads).buffered(AT_ONCE);
        while let Some((wanted, file)) = answers.next().await {
            let holdings = match &file {
                Ok(Some(file)) => Holdings::of(file),
                Ok(None) => Ok(Holdings::default()),
                Err(fault) => Err(fault.clone()),
            };
            let holdings = holdings.map_err(|fault| fault.to_string());
            if let (Some(root), Ok(file)) = (&wanted.own_root, file) {
                states.own.insert(root.clone(), file.map(Arc::new));
            }
            // A pipe will not be there next time.
            if let Some(named) = &wanted.named
                && holdings.is_ok()
                && (named.is_file() || named.is_dir())
            {
                states.to_record.insert(way_from(&workspace.folder, named));
            }
            let name = name_of(&wanted.path);
            let known = |holdings| KnownState {
                name: name.as_str().into(),
                own_root: wanted.own_root,
                record: wanted.record,
                holdings,
            };
            states.add(&name, holdings.map(known));
        }
        for source in sources {
            if let StateSource::Piped(holdings) = source {
                let known = |holdings| KnownState {
                    name: "-".into(),
                    own_root: None,
                    record: None,
                    holdings,
                };
                let holdings = Result::clone(holdings).map_err(|fault| fault.to_string());
                states.add("on standard input", holdings.map(known));
            }
        }
        states
    }

    fn own_roots(&mut self, workspace: &Workspace) -> Vec<Wanted> {
        let record = Arc::new(workspace.record.clone());
        let mut wanted = Vec::new();
        for root in workspace.root_paths() {
            let path = workspace.folder.join(root);
            match state_place(&path) {
                StatePlace::Nowhere => {}
                StatePlace::Backend { is_initialised: false } => drop(self.uninitialised.insert(root.into())),
                _ => wanted.push(Wanted {
                    path,
                    own_root: Some(root.into()),
                    record: Some(record.clone()),
                    named: None,
                }),
            }
        }
        wanted
    }

    /// A copy of a state that is known already is no second owner.
    fn add(&mut self, name: &str, state: Result<KnownState, String>) {
        match state {
            Ok(state) if self.known.iter().any(|known| known.holdings == state.holdings) => {}
            Ok(state) => self.known.push(state),
            Err(problem) => self.errors.push(StateError {
                name: name.into(),
                problem,
            }),
        }
    }
}

/// A folder that Landfall wrote may have several roots.
fn roots_or_file(path: &Path, named: Option<&PathBuf>) -> Vec<Wanted> {
    let record = Record::read(path)
        .ok()
        .filter(|record| !record.resources.is_empty())
        .map(Arc::new);
    let paths = match &record {
        Some(record) => record.root_order().iter().map(|root| path.join(root)).collect(),
        None => vec![path.to_owned()],
    };
    let wanted = |path| Wanted {
        path,
        own_root: None,
        record: record.clone(),
        named: named.cloned(),
    };
    paths.into_iter().map(wanted).collect()
}

impl Wanted {
    /// `None` where nothing is applied.
    async fn read(self, terraform: &Terraform) -> (Self, Result<Option<MappedState>, StateFault>) {
        let file = match self.path.is_dir() {
            true => self.read_root(terraform).await,
            false => read_state_file(self.path.clone()).await.map(Some),
        };
        let map = move || file?.as_ref().map(MappedState::of).transpose();
        (self, on_own_thread(map).await)
    }

    async fn read_root(&self, terraform: &Terraform) -> Result<Option<StateFile>, StateFault> {
        match terraform.state(&self.path).await {
            Ok(Ok(state)) => Ok(Some(state)),
            // The workspace may have been chosen for the output folder alone.
            Ok(Err(NoState::NewWorkspace(others))) if self.own_root.is_none() => Err(StateFault::in_workspaces(others)),
            Ok(Err(NoState::NothingApplied | NoState::NewWorkspace(_))) => Ok(None),
            Ok(Err(NoState::NoTerraform)) => Err(StateFault::NoRoot),
            Ok(Err(NoState::BackendNotInitialised)) => Err(StateFault::NotInitialised),
            Err(TerraformError::State { fault, .. }) => Err(fault),
            Err(error) => Err(StateFault::NotPulled(error.to_string())),
        }
    }
}

pub(super) fn name_of(path: &Path) -> String {
    path.components().as_path().display().to_string()
}

fn way_from(start: &Path, end: &Path) -> PathBuf {
    let end = real_path(end);
    let way = pathdiff::diff_paths(&end, real_path(start)).unwrap_or(end);
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
