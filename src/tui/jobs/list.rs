//! Following a list as it changes, and sifting it for the rows to show.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use tokio::time::{Instant, timeout_at};

use super::store::{AT_ONCE, Store};
use crate::object::{Object, ObjectId, items};
use crate::schema::Kind;
use crate::select::{LabelSelector, Neighbours, Skip, SkipReason, owner_of, skips};
use crate::source::{ClusterError, Depth, ListEvent};

/// Changes that come this close together are shown together.
const BATCH: Duration = Duration::from_millis(100);
const SHORT_LIST: usize = 500;

pub struct Row {
    pub id: Arc<ObjectId>,
    /// Perhaps its metadata only.
    pub object: Object,
    pub skip: Option<Skip>,
    pub manager: String,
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

/// What the user wants to see of a list.
#[derive(Clone, Default, PartialEq)]
pub struct Sieve {
    pub filter: String,
    pub show_skipped: bool,
}

#[derive(Default)]
pub struct Shown {
    pub rows: Vec<Arc<Row>>,
    pub status: Status,
    pub sieve: Sieve,
    /// How many an export skips, whether they are shown or not.
    pub skipped: usize,
    pub reasons: BTreeSet<SkipReason>,
    pub bad_filter: Option<String>,
    pub name_width: usize,
    pub namespace_width: usize,
}

impl Count {
    pub fn of(reasons: impl Iterator<Item = Option<SkipReason>>) -> Self {
        reasons.fold(Self { all: 0, taken: 0, is_noise: true }, |count, reason| Self {
            all: count.all + 1,
            taken: count.taken + usize::from(reason.is_none()),
            is_noise: count.is_noise && reason.is_some_and(|reason| reason <= SkipReason::BuiltIn),
        })
    }
}

/// A short list is read, to tell what people made. A long one is only counted.
pub async fn count(store: &Store, kind: &Kind, namespace: Option<&str>) -> Result<Count, ClusterError> {
    let all = store.source.count(kind, namespace).await?;
    if all == 0 || all > SHORT_LIST {
        return Ok(Count { all, taken: all, is_noise: all == 0 });
    }
    let objects = store.source.list(kind, namespace, Depth::Metadata).await?;
    Ok(Count::of(objects.iter().map(|object| first_skip(object).map(|skip| skip.reason))))
}

fn first_skip(object: &Object) -> Option<Skip> {
    skips(object, &Neighbours::default()).into_iter().next()
}

impl Shown {
    pub fn is_loading(&self) -> bool {
        matches!(self.status, Status::Loading)
    }
}

impl Row {
    fn new(object: Object) -> Self {
        let owner = items(&object.metadata()["ownerReferences"]).iter().find_map(|owner| owner["kind"].as_str());
        let writer = object.managers.iter().find(|manager| manager.subresource.is_empty());
        let writer = writer.map(|manager| if manager.name.starts_with("kubectl") { "kubectl" } else { &manager.name });
        let manager = owner.or(owner_of(&object).map(|owner| owner.tool())).or(writer).unwrap_or_default().into();
        let skip = first_skip(&object);
        Self { id: Arc::new(object.id.clone()), object, skip, manager }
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
                publish(Listing { rows: Arc::new(rows.values().cloned().collect()), status: status.clone(), count });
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
            rows.get(&object.id).is_none_or(|row| row.object.resource_version() != object.resource_version())
        });
        if is_urgent || !arrived.is_empty() || !left.is_empty() {
            due = if is_urgent { Some(Instant::now()) } else { due.or(Some(Instant::now() + BATCH)) };
        }
        let judged: Vec<_> = arrived.into_iter().map(|object| judge(store, kind, object)).collect();
        let arrived: Vec<_> = stream::iter(judged).buffered(AT_ONCE).collect().await;
        store.drop_changed(&arrived);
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
async fn judge(store: &Store, kind: &Kind, object: Object) -> Arc<Row> {
    let mut row = Row::new(object);
    if row.skip.is_none()
        && (row.id.is("batch", "Job") || row.id.is("", "Pod"))
        && let Ok(Some(whole)) = store.source.get(kind, &row.id.namespace, &row.id.name).await
    {
        row.skip = first_skip(&whole);
    }
    Arc::new(row)
}

pub fn sift(listing: &Listing, sieve: Sieve) -> Shown {
    let skips = || listing.rows.iter().filter_map(|row| row.skip.as_ref());
    let mut shown = Shown {
        rows: listing.rows.iter().filter(|row| sieve.show_skipped || row.skip.is_none()).cloned().collect(),
        status: listing.status.clone(),
        skipped: skips().count(),
        reasons: skips().map(|skip| skip.reason).collect(),
        ..Shown::default()
    };
    let widest = |part: fn(&ObjectId) -> &str| shown.rows.iter().map(|row| part(&row.id).len()).max().unwrap_or(0);
    (shown.name_width, shown.namespace_width) = (widest(|id| &id.name), widest(|id| &id.namespace));
    match sieve.filter.trim().strip_prefix("-l").map(str::parse::<LabelSelector>) {
        Some(Ok(selector)) => shown.rows.retain(|row| selector.matches(&row.object)),
        Some(Err(error)) => (shown.rows, shown.bad_filter) = (Vec::new(), Some(error.to_string())),
        None if sieve.filter.trim().is_empty() => {}
        None => shown.rows = by_name(&shown.rows, &sieve.filter),
    }
    Shown { sieve, ..shown }
}

/// Loose matches are shown only when there is no literal one, since marking all shown takes them too.
fn by_name(rows: &[Arc<Row>], filter: &str) -> Vec<Arc<Row>> {
    let (mut matcher, mut characters) = (Matcher::default(), Vec::new());
    let mut scored = |pattern: &Pattern| -> Vec<_> {
        let score = |row: &Arc<Row>| {
            let with_namespace = filter.contains('/').then(|| format!("{}/{}", row.id.namespace, row.id.name));
            let text = Utf32Str::new(with_namespace.as_ref().unwrap_or(&row.id.name), &mut characters);
            Some((pattern.score(text, &mut matcher)?, row.clone()))
        };
        rows.iter().filter_map(score).collect()
    };
    let fuzzy = Pattern::parse(filter, CaseMatching::Ignore, Normalization::Smart);
    let mut literal = fuzzy.clone();
    for atom in literal.atoms.iter_mut().filter(|atom| atom.kind == AtomKind::Fuzzy) {
        atom.kind = AtomKind::Substring;
    }
    let mut matches = scored(&literal);
    if matches.is_empty() {
        matches = scored(&fuzzy);
        matches.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    }
    matches.into_iter().map(|(_, row)| row).collect()
}
