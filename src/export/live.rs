//! The live side of a comparison: objects as the cluster has them, each read once and in the version that is asked for.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, stream};

use super::ExportError;
use super::facts::learn_facts;
use super::gathered::Gathered;
use super::reads::{How, Read, perform_all};
use crate::convert::Facts;
use crate::object::{Object, ObjectId, group_of, version_of};
use crate::schema::Kind;
use crate::source::{ClusterError, Discovery, Source};

const AT_ONCE: usize = 8;
/// Past this many objects of one kind in one namespace, a list is quicker than asking for each.
const FEW: usize = 8;

#[derive(Clone)]
pub enum Found {
    Present(Arc<Object>),
    Absent,
    /// With the reason.
    NotRead(String),
}

pub struct Live {
    pub source: Source,
    pub discovery: Discovery,
    pub facts: Facts,
    /// In the version that the server prefers.
    found: HashMap<ObjectId, Found>,
    in_other_versions: HashMap<(ObjectId, String), Found>,
}

impl Found {
    pub fn object(&self) -> Option<&Arc<Object>> {
        match self {
            Self::Present(object) => Some(object),
            _ => None,
        }
    }

    fn of(answer: Result<Option<Arc<Object>>, ClusterError>) -> Self {
        match answer {
            Ok(object) => object.map_or(Self::Absent, Self::Present),
            Err(error) => Self::NotRead(error.to_string()),
        }
    }
}

impl Live {
    pub fn new(source: Source, discovery: Discovery) -> Self {
        Self {
            source,
            discovery,
            facts: Facts::default(),
            found: HashMap::new(),
            in_other_versions: HashMap::new(),
        }
    }

    pub async fn open(source: Source) -> Result<Self, ExportError> {
        let discovery = source.kinds().await?;
        Ok(Self::new(source, discovery))
    }

    /// Takes what an export has read already.
    pub fn reuse(&mut self, gathered: &Gathered) {
        self.facts = gathered.facts.clone();
        let is_preferred = |object: &&Arc<Object>| {
            let kind = self.discovery.kind_of(&object.id);
            object.id.is_release() || kind.is_some_and(|kind| kind.api_version() == object.api_version())
        };
        let objects = gathered.objects.iter().filter(is_preferred);
        self.found
            .extend(objects.map(|object| (object.id.clone(), Found::Present(object.clone()))));
    }

    /// The id as the cluster has it: a resource may leave out the namespace, or give one to a kind that has none.
    pub fn settled(&self, id: &ObjectId) -> ObjectId {
        self.discovery.with_settled_namespace(id, "default")
    }

    /// The API version is empty for a release.
    pub fn get(&self, id: &ObjectId, api_version: &str) -> Found {
        let found = match self.found.get(id) {
            Some(Found::Present(object)) if !id.is_release() && object.api_version() != api_version => {
                self.in_other_versions.get(&(id.clone(), api_version.to_owned()))
            }
            found => found,
        };
        found
            .cloned()
            .unwrap_or_else(|| Found::NotRead("it was not asked for".into()))
    }

    /// Reads each object in its API version, with the CRDs, accounts and autoscalers that tell what its fields mean.
    pub async fn read(&mut self, wanted: Vec<(ObjectId, String)>) {
        let unread: BTreeSet<_> = wanted
            .iter()
            .map(|(id, _)| id)
            .filter(|id| !self.found.contains_key(id))
            .collect();
        let (releases, objects): (Vec<_>, Vec<_>) = unread.into_iter().partition(|id| id.is_release());
        let mut answers = self.read_objects(&objects).await;
        let source = &self.source;
        let of_releases: Vec<_> = releases
            .into_iter()
            .map(|id| async move { (id.clone(), Found::of(source.release(id).await)) })
            .collect();
        answers.extend(stream::iter(of_releases).buffered(AT_ONCE).collect::<Vec<_>>().await);

        let new: Vec<_> = answers
            .iter()
            .filter_map(|(_, found)| found.object().cloned())
            .collect();
        new.iter().for_each(|object| self.facts.learn(object));
        learn_facts(&self.source, &self.discovery.kinds, &new, &mut self.facts, &|_, _| {
            false
        })
        .await;
        self.found.extend(answers);
        for (id, api_version) in wanted {
            self.read_in_other_version(id, api_version).await;
        }
    }

    /// Asks Argo CD, Flux and Helm which of the objects that were read they list.
    pub async fn ask_tools(&mut self) {
        let objects: Vec<_> = self
            .found
            .values()
            .filter_map(|found| Some(&**found.object()?))
            .collect();
        self.facts
            .neighbours
            .tool_lists
            .ask(&self.source, &self.discovery, &objects)
            .await;
    }

    async fn read_objects(&self, ids: &[&ObjectId]) -> Vec<(ObjectId, Found)> {
        let (mut answers, mut by_list) = (Vec::new(), BTreeMap::<_, Vec<&ObjectId>>::new());
        for id in ids {
            match self.discovery.kind_of(id) {
                Some(kind) => by_list
                    .entry((kind, kind.namespaced.then_some(&*id.namespace)))
                    .or_default()
                    .push(id),
                None => answers.push(((*id).clone(), self.without_a_kind(id))),
            }
        }
        let long_lists = by_list
            .iter()
            .filter(|(_, ids)| ids.len() > FEW)
            .map(|(place, _)| *place);
        let how = How::List { selector: None };
        let lists: BTreeSet<_> = long_lists
            .map(|(kind, namespace)| Read {
                kind,
                namespace,
                how: how.clone(),
            })
            .collect();
        let mut listed = perform_all(&self.source, &lists);
        while let Some((read, answer)) = listed.next().await {
            // An account that may not list them may still get each.
            let Ok((objects, _)) = answer else { continue };
            let by_name: HashMap<_, _> = objects.iter().map(|object| (&object.id.name, object)).collect();
            for id in by_list.remove(&(read.kind, read.namespace)).unwrap_or_default() {
                answers.push((id.clone(), Found::of(Ok(by_name.get(&id.name).copied().cloned()))));
            }
        }
        let mut gets = Vec::new();
        for ((kind, _), ids) in by_list {
            for id in ids {
                gets.push(async move {
                    (
                        id.clone(),
                        Found::of(self.source.get(kind, &id.namespace, &id.name).await),
                    )
                });
            }
        }
        answers.extend(stream::iter(gets).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await);
        answers
    }

    /// A kind that the server lacks has no objects, unless its API only failed to answer.
    fn without_a_kind(&self, id: &ObjectId) -> Found {
        let failure = self.discovery.failed.iter().find(|(api, _)| group_of(api) == id.group);
        failure.map_or(Found::Absent, |(_, error)| Found::NotRead(error.to_string()))
    }

    async fn read_in_other_version(&mut self, id: ObjectId, api_version: String) {
        let preferred = self.found.get(&id).and_then(Found::object);
        let is_other = preferred.is_some_and(|object| !id.is_release() && object.api_version() != api_version);
        let Some(kind) = self.discovery.kind_of(&id).filter(|_| is_other) else {
            return;
        };
        let kind = Kind {
            version: version_of(&api_version).into(),
            ..kind.clone()
        };
        let found = match Found::of(self.source.get(&kind, &id.namespace, &id.name).await) {
            Found::Absent => Found::NotRead(format!("the server no longer serves it as {api_version}")),
            found => found,
        };
        self.in_other_versions.insert((id, api_version), found);
    }
}
