//! Opening the output folder, and laying the user's work over what it records.

use std::path::PathBuf;
use std::sync::Arc;

use super::work::{Marks, Work};
use crate::config::{Overrides, Tools};
use crate::convert::Facts;
use crate::export::{ExportError, Naming, Request};
use crate::files::expand_home;
use crate::ownership::StateSource;
use crate::source::{Source, on_own_thread};
use crate::terraform::{NewBackend, StatePlace, lacks_a_state_place, state_place};
use crate::workspace::Workspace;

pub struct Folder {
    pub workspace: Arc<Workspace>,
    /// What an export to it would ask for, before the user has done anything.
    pub request: Request,
    /// The recorded objects that the source can speak for.
    pub saved: Marks,
    pub naming: Arc<Naming>,
    pub has_terraform: bool,
    /// Whether it is an export whose first state would be a file on this machine.
    pub has_no_state_place: bool,
    /// Why it could not be read. It then counts as empty, and nothing can be saved.
    pub problem: Option<String>,
}

pub struct Opening {
    pub path: PathBuf,
    /// The config file's settings, then the flags'.
    pub layers: [Overrides; 2],
    pub states: Vec<StateSource>,
    pub tools: Tools,
    pub backend: Option<NewBackend>,
    /// Files or the sample, which know nothing of the folder's other objects.
    pub partial_source: Option<Source>,
    pub last: Option<Arc<Folder>>,
    pub work: Work,
}

pub async fn open(opening: Opening) -> Result<(Arc<Folder>, Work), ExportError> {
    let Opening {
        path,
        layers,
        states,
        tools,
        backend,
        partial_source,
        last,
        work,
    } = opening;
    let path = expand_home(&path);
    let mut folder = on_own_thread(move || {
        let readable = Workspace::open(&path)
            .map_err(Into::into)
            .and_then(|workspace| Folder::of(workspace, &layers));
        readable.or_else(|error| {
            let mut empty = Workspace::default();
            empty.folder = path;
            Ok::<_, ExportError>(Folder {
                problem: Some(error.to_string()),
                ..Folder::of(empty, &layers)?
            })
        })
    })
    .await?;
    (folder.request.states, folder.request.tools) = (states, tools);
    folder.request.backend = backend;
    if let Some(source) = partial_source {
        let discovery = source.kinds().await?;
        for id in std::mem::take(&mut folder.saved) {
            let Some(kind) = discovery.kind_of(&id) else { continue };
            folder
                .saved
                .extend(source.get(kind, &id.namespace, &id.name).await?.map(|_| id));
        }
    }
    Ok(on_own_thread(move || {
        let work = folder.under(work, last.as_deref());
        (Arc::new(folder), work)
    })
    .await)
}

impl Folder {
    fn of(workspace: Workspace, [config, flags]: &[Overrides; 2]) -> Result<Self, ExportError> {
        let settings = workspace.settings_with(config, flags);
        let workspace = Arc::new(workspace);
        let request = Request::new(workspace.clone(), settings);
        let naming = Arc::new(request.job(&Facts::default()).recorded_naming()?);
        let saved = workspace.held().cloned().map(Arc::new).collect();
        let (path, record) = (&workspace.folder, &workspace.record);
        let lacks_a_place = |root: &String| lacks_a_state_place(&path.join(root));
        Ok(Self {
            has_terraform: record.exists() || !matches!(state_place(path), StatePlace::Nowhere),
            has_no_state_place: record.exists() && record.root_order().iter().all(lacks_a_place),
            workspace,
            request,
            saved,
            naming,
            problem: None,
        })
    }

    /// What it newly records is marked, and its decisions stand wherever the user has not changed them.
    fn under(&self, mut work: Work, last: Option<&Self>) -> Work {
        let last = last.filter(|last| last.workspace.folder == self.workspace.folder);
        let is_new = |id: &&Arc<_>| last.is_none_or(|last| !last.saved.contains(*id));
        Arc::make_mut(&mut work.marks).extend(self.saved.iter().filter(is_new).cloned());

        let none = Default::default();
        let before = last.map_or(&none, |last| &last.workspace.record.decisions);
        let mut decisions = self.workspace.record.decisions.clone();
        for id in work.decisions.objects.keys().chain(before.objects.keys()) {
            if work.decisions.of(id) != before.of(id) {
                decisions.change(id, |decided| decided.clone_from(work.decisions.of(id)));
            }
        }
        decisions
            .taken_over
            .extend(work.decisions.taken_over.difference(&before.taken_over).cloned());
        decisions
            .taken_over
            .retain(|it| work.decisions.taken_over.contains(it) || !before.taken_over.contains(it));
        Work {
            decisions: Arc::new(decisions),
            ..work
        }
    }
}
