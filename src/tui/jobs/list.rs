//! Following a list as it changes, and counting what it holds.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

use super::Store;
use crate::object::{Object, ObjectId, items};
use crate::ownership::{Custody, Owners, Ownership};
use crate::schema::Kind;
use crate::select::{Neighbours, Skip, SkipReason, ToolLists, skips};
use crate::source::{ClusterError, Depth, ListEvent};

/// Changes that come this close together are shown together.
const BATCH: Duration = Duration::from_millis(100);
const AT_ONCE: usize = 8;
const SHORT_LIST: usize = 500;

#[derive(Clone)]
pub struct Row {
    pub id: Arc<ObjectId>,
    /// Perhaps its metadata only.
    pub object: Arc<Object>,
    pub skip: Option<Skip>,
    /// Known once the row is sifted, and only for what people made.
    pub ownership: Option<Ownership>,
    /// Whether a state holds it, so that it cannot be marked.
    pub is_held: bool,
    /// What the other tools said when the row was made.
    tool_lists: ToolLists,
}

#[derive(Clone, Default)]
pub enum Status {
    #[default]
    Loading,
    Listed,
    Failed(ClusterError),
}

#[derive(Clone, Default)]
pub struct Listing {
    pub rows: Arc<Vec<Arc<Row>>>,
    pub status: Status,
    /// Once the list is complete.
    pub count: Option<Count>,
    /// The kinds that a list of all lacks.
    pub unread: Vec<String>,
    /// Whether the user asked for these very objects, so that none is hidden.
    pub shows_skipped: bool,
}

/// How many objects a kind has.
#[derive(Clone, Copy)]
pub struct Count {
    pub all: usize,
    /// Those that an export takes.
    pub taken: usize,
    /// Whether none is anyone's own: each is generated or built in.
    pub is_noise: bool,
}

impl Count {
    pub fn of(reasons: impl Iterator<Item = Option<SkipReason>>) -> Self {
        reasons.fold(
            Self {
                all: 0,
                taken: 0,
                is_noise: true,
            },
            |count, reason| Self {
                all: count.all + 1,
                taken: count.taken + usize::from(reason.is_none()),
                is_noise: count.is_noise && reason.is_some_and(SkipReason::is_nobodys_own),
            },
        )
    }
}

/// A short list is read, to tell what people made. A long one is only counted.
pub async fn count(store: &Store, kind: &Kind, namespace: Option<&str>) -> Result<Count, ClusterError> {
    let all = store.source.count(kind, namespace).await?;
    if all == 0 || all > SHORT_LIST {
        return Ok(Count {
            all,
            taken: all,
            is_noise: all == 0,
        });
    }
    let objects = store.source.list(kind, namespace, Depth::Metadata).await?;
    let mut neighbours = store.neighbours_of(kind, namespace).await;
    neighbours.tool_lists = store.ask_tools(&objects).await;
    Ok(Count::of(objects.iter().map(|object| {
        first_skip(store, object, &neighbours).map(|skip| skip.reason)
    })))
}

fn first_skip(store: &Store, object: &Object, neighbours: &Neighbours) -> Option<Skip> {
    skips(object, neighbours, &store.tools).into_iter().next()
}

impl Row {
    /// The row with what the states and the folder say of it.
    pub(super) fn under(&self, owners: &Owners) -> Self {
        let is_nobodys_own = self.skip.as_ref().is_some_and(|skip| skip.reason.is_nobodys_own());
        let is_in_a_state = || owners.expecting(&self.id).iter().any(|holder| holder.is_whole());
        if is_nobodys_own && !is_in_a_state() {
            return self.clone();
        }
        let is_held = owners.holder_elsewhere(&self.object, &self.tool_lists).is_some();
        let skip = self
            .skip
            .clone()
            .or_else(|| owners.unknown_state(&self.object, &self.tool_lists));
        Self {
            skip: skip.filter(|_| !is_held),
            ownership: Some(owners.of(&self.object, &self.tool_lists)),
            is_held,
            ..self.clone()
        }
    }

    /// Its address in Terraform, or else whatever keeps it or wrote it.
    pub fn owner(&self) -> String {
        let named = self.ownership.as_ref().and_then(|ownership| {
            let whole = ownership
                .holders
                .iter()
                .find(|holder| holder.is_whole())
                .or(ownership.holders.first());
            let address = whole
                .filter(|_| ownership.custody != Custody::Unmanaged)
                .map(|it| it.address.to_string());
            address.or_else(|| Some(ownership.tool()?.name.clone()))
        });
        named.unwrap_or_else(|| self.writer().unwrap_or_default().into())
    }

    /// The kind of the object that made it, or else the first program that wrote it.
    pub fn writer(&self) -> Option<&str> {
        let parents = items(&self.object.metadata()["ownerReferences"]);
        let first = self
            .object
            .managers
            .iter()
            .find(|manager| manager.subresource.is_empty());
        let program = first.map(|manager| {
            if manager.name.starts_with("kubectl") {
                "kubectl"
            } else {
                &manager.name
            }
        });
        parents.iter().find_map(|parent| parent["kind"].as_str()).or(program)
    }
}

/// Never ends. `publish` hears the whole list, and `report` the objects that change or leave once it is complete.
pub async fn follow(
    store: &Store,
    kind: &Kind,
    namespace: Option<&str>,
    publish: impl Fn(Listing),
    report: impl Fn(Vec<Arc<ObjectId>>),
) {
    store.forget_tool_lists().await;
    let mut neighbours = store.neighbours_of(kind, namespace).await;
    let mut events = store.source.watch(kind, namespace);
    let mut rows: BTreeMap<Arc<ObjectId>, Arc<Row>> = BTreeMap::new();
    let (mut status, mut unseen, mut touched) = (Status::Loading, HashSet::new(), Vec::new());
    let mut due: Option<Instant> = None;
    loop {
        let event = match due {
            Some(due) if due <= Instant::now() => None,
            Some(due) => timeout_at(due, events.next()).await.ok().flatten(),
            None => events.next().await,
        };
        let (mut arrived, mut left, mut is_urgent) = (Vec::new(), Vec::new(), false);
        match event {
            None => {
                let reasons = rows.values().map(|row| row.skip.as_ref().map(|skip| skip.reason));
                let count = matches!(status, Status::Listed).then(|| Count::of(reasons));
                publish(Listing {
                    rows: Arc::new(rows.values().cloned().collect()),
                    status: status.clone(),
                    count,
                    ..Listing::default()
                });
                if !touched.is_empty() {
                    report(std::mem::take(&mut touched));
                }
                due = None;
            }
            Some(ListEvent::Started) => unseen = rows.keys().cloned().collect(),
            Some(ListEvent::Page(page)) => (is_urgent, arrived) = (rows.is_empty() && page.len() > AT_ONCE, page),
            Some(ListEvent::Changed(object)) => arrived.push(object),
            Some(ListEvent::Deleted(id)) => left.push(Arc::new(id)),
            Some(ListEvent::Listed) => {
                left.extend(unseen.drain());
                is_urgent = !matches!(std::mem::replace(&mut status, Status::Listed), Status::Listed);
            }
            Some(ListEvent::Failed(error)) => (status, is_urgent) = (Status::Failed(error), true),
        }
        arrived.retain(|object| {
            unseen.remove(&object.id);
            rows.get(&object.id)
                .is_none_or(|row| row.object.resource_version() != object.resource_version())
        });
        if is_urgent || !arrived.is_empty() || !left.is_empty() {
            due = if is_urgent {
                Some(Instant::now())
            } else {
                due.or(Some(Instant::now() + BATCH))
            };
        }
        let arrived: Vec<_> = arrived.into_iter().map(Arc::new).collect();
        // A list that was read before a tool made an object cannot have it.
        let is_new =
            |object: &Arc<Object>| !rows.contains_key(&object.id) && object.metadata()["ownerReferences"].is_null();
        if matches!(status, Status::Listed) && arrived.iter().any(is_new) {
            store.forget_tool_lists().await;
        }
        if !arrived.is_empty() {
            neighbours.tool_lists = store.ask_tools(&arrived).await;
        }
        let judged: Vec<_> = arrived
            .into_iter()
            .map(|object| judge(store, kind, object, &neighbours))
            .collect();
        let arrived: Vec<_> = stream::iter(judged).buffered(AT_ONCE).collect().await;
        store.drop_changed(arrived.iter().map(|row| &*row.object));
        for id in &left {
            store.drop_deleted(id);
            rows.remove(id);
        }
        if !matches!(status, Status::Loading) {
            touched.extend(left.into_iter().chain(arrived.iter().map(|row| row.id.clone())));
        }
        rows.extend(arrived.into_iter().map(|row| (row.id.clone(), row)));
    }
}

/// Only its body tells whether a Job or a pod has ended.
pub(super) async fn judge(store: &Store, kind: &Kind, object: Arc<Object>, neighbours: &Neighbours) -> Arc<Row> {
    let mut row = Row {
        id: Arc::new(object.id.clone()),
        skip: first_skip(store, &object, neighbours),
        object,
        ownership: None,
        is_held: false,
        tool_lists: neighbours.tool_lists.clone(),
    };
    if row.skip.is_none()
        && (row.id.is("batch", "Job") || row.id.is("", "Pod"))
        && let Ok(Some(whole)) = store.source.get(kind, &row.id.namespace, &row.id.name).await
    {
        row.skip = first_skip(store, &whole, neighbours);
    }
    Arc::new(row)
}
