//! The bodies and facts that have been read from one source, so that each is read once.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::config::Tools;
use crate::convert::Facts;
use crate::diagnostic::ChartSource;
use crate::export::{Request, Studying, learn_facts, read_neighbours, read_objects};
use crate::object::{Object, ObjectId};
use crate::schema::Kind;
use crate::select::{Neighbours, ToolLists};
use crate::source::{ClusterError, Discovery, Source};

pub struct Store {
    pub source: Source,
    pub discovery: Discovery,
    pub tools: Tools,
    bodies: Mutex<HashMap<ObjectId, Arc<Object>>>,
    facts: tokio::sync::Mutex<Arc<Facts>>,
    tool_lists: tokio::sync::Mutex<ToolLists>,
    /// The kinds and namespaces whose facts are learnt.
    learnt: Mutex<HashSet<(String, String)>>,
    /// For the folder's sensitive values, and the sources of charts.
    request: Mutex<Option<Arc<Request>>>,
    /// What each release's study in the facts was made from, and whether it has a proof.
    studied: Mutex<HashMap<ObjectId, (StudyKey, bool)>>,
}

/// The version of a release's record, the source of its chart, and the output folder.
type StudyKey = (Option<String>, Option<ChartSource>, PathBuf);

pub struct Fetched {
    pub objects: Vec<Arc<Object>>,
    pub facts: Arc<Facts>,
    /// Without one, whatever is missing no longer exists.
    pub error: Option<ClusterError>,
}

impl Store {
    pub async fn discover(source: Source, tools: Tools) -> Result<Arc<Self>, ClusterError> {
        let discovery = source.kinds().await?;
        let mut facts = Facts::default();
        facts.tools = tools.clone();
        Ok(Arc::new(Self {
            source,
            discovery,
            tools,
            bodies: Mutex::default(),
            facts: Arc::new(facts).into(),
            tool_lists: Default::default(),
            learnt: Mutex::default(),
            request: Mutex::default(),
            studied: Mutex::default(),
        }))
    }

    /// The objects that exist, in the order asked for, with what converting them needs.
    pub async fn fetch(&self, ids: &[Arc<ObjectId>]) -> Fetched {
        self.fetch_proving(ids, false).await
    }

    /// With `proves`, Helm's dry run is made for each release. That is too slow for one that is only looked at.
    pub async fn fetch_proving(&self, ids: &[Arc<ObjectId>], proves: bool) -> Fetched {
        let mut found = HashMap::new();
        let mut missing = Vec::new();
        for id in ids {
            match lock(&self.bodies).get(id) {
                Some(object) => drop(found.insert(object.id.clone(), object.clone())),
                None => missing.push(&**id),
            }
        }
        let (read, error) = read_objects(&self.source, &self.discovery, &missing).await;
        if error.as_ref().is_some_and(|error| !error.is_forbidden()) {
            return Fetched {
                objects: Vec::new(),
                facts: Arc::default(),
                error,
            };
        }
        let entries = read.into_iter().map(|object| (object.id.clone(), object));
        lock(&self.bodies).extend(entries.clone());
        found.extend(entries);
        let objects: Vec<_> = ids.iter().filter_map(|id| found.remove(id)).collect();
        self.study(&objects, proves).await;
        Fetched {
            facts: self.facts_for(&objects).await,
            objects,
            error,
        }
    }

    pub fn use_request(&self, request: Arc<Request>) {
        *lock(&self.request) = Some(request);
    }

    /// Studies the releases among the objects, unless the facts have as good a study already.
    async fn study(&self, objects: &[Arc<Object>], proves: bool) {
        let Some(request) = lock(&self.request).clone() else {
            return;
        };
        let key = |object: &Object| {
            let chart = request.decisions.of(&object.id).chart.clone();
            (
                object.resource_version().map(Into::into),
                chart,
                request.workspace.folder.clone(),
            )
        };
        let is_due = |object: &&Arc<Object>| {
            let is_as_good = |(known, is_proven): &(StudyKey, bool)| *known == key(object) && (*is_proven || !proves);
            object.id.is_release() && !lock(&self.studied).get(&object.id).is_some_and(is_as_good)
        };
        let due: Vec<_> = objects.iter().filter(is_due).cloned().collect();
        if due.is_empty() {
            return;
        }
        let (source, discovery, owners) = (&self.source, &self.discovery, &request.folder_owners());
        let mut studies = Studying {
            request: &request,
            source,
            discovery,
            owners,
            proves,
        }
        .study(&due)
        .await;
        let mut facts = self.facts.lock().await;
        // Another job may have brought a proof meanwhile.
        for object in due.iter().filter(is_due) {
            Arc::make_mut(&mut facts)
                .studies
                .extend(studies.remove_entry(&object.id));
            lock(&self.studied).insert(object.id.clone(), (key(object), proves));
        }
    }

    /// One object, or why it cannot be had.
    pub async fn fetch_one(&self, id: &Arc<ObjectId>) -> Result<(Arc<Object>, Arc<Facts>), String> {
        let Fetched {
            mut objects,
            facts,
            error,
        } = self.fetch(std::slice::from_ref(id)).await;
        let why = || error.map_or(format!("{id} no longer exists"), |error| error.to_string());
        Ok((objects.pop().ok_or_else(why)?, facts))
    }

    async fn facts_for(&self, objects: &[Arc<Object>]) -> Arc<Facts> {
        let mut shared = self.facts.lock().await;
        let facts = Arc::make_mut(&mut shared);
        objects.iter().for_each(|object| facts.learn(object));
        if let Some(request) = lock(&self.request).as_ref() {
            facts.sensitive.extend(&request.workspace.sensitive);
        }
        facts.neighbours.tool_lists = self.ask_tools(objects).await;
        // A job may be cancelled midway, so nothing counts as learnt until it is.
        let learning = Mutex::new(Vec::new());
        let is_known = |kind: &str, namespace: &str| {
            let entry = (kind.to_owned(), namespace.to_owned());
            let is_known = lock(&self.learnt).contains(&entry);
            lock(&learning).push(entry);
            is_known
        };
        learn_facts(&self.source, &self.discovery.kinds, objects, facts, &is_known).await;
        lock(&self.learnt).extend(lock(&learning).drain(..));
        shared.clone()
    }

    /// What an export would know of other objects when it judges those of this kind.
    pub async fn neighbours_of(&self, kind: &Kind, namespace: Option<&str>) -> Neighbours {
        let mut neighbours = Neighbours::default();
        read_neighbours(&self.source, &self.discovery, kind, namespace)
            .await
            .iter()
            .flatten()
            .for_each(|it| neighbours.learn(it));
        neighbours
    }

    /// What the other tools say of these objects. Each list is read once, until `forget_tool_lists`.
    pub async fn ask_tools(&self, objects: &[Arc<Object>]) -> ToolLists {
        let objects: Vec<_> = objects.iter().map(Arc::as_ref).collect();
        let mut lists = self.tool_lists.lock().await;
        lists.ask(&self.source, &self.discovery, &objects).await;
        lists.clone()
    }

    pub async fn forget_tool_lists(&self) {
        *self.tool_lists.lock().await = ToolLists::default();
    }

    /// Drops the body of each object that a list shows in another version.
    pub fn drop_changed<'a>(&self, listed: impl IntoIterator<Item = &'a Object>) {
        let mut bodies = lock(&self.bodies);
        for object in listed {
            if bodies
                .get(&object.id)
                .is_some_and(|body| body.resource_version() != object.resource_version())
            {
                bodies.remove(&object.id);
            }
        }
    }

    /// Drops the body of an object that is no more.
    pub fn drop_deleted(&self, id: &ObjectId) {
        lock(&self.bodies).remove(id);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
