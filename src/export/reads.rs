//! The requests that a selection comes to: as few as will do, and metadata alone where that is enough.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{Stream, StreamExt, stream};

use super::ExportError;
use crate::config::Tools;
use crate::object::{Object, ObjectId};
use crate::schema::{Kind, is_built_in_group};
use crate::select::{
    LabelSelector, Neighbours, Query, Selection, SkipReason, is_mostly_generated, skips, skips_all, telling_kind,
};
use crate::source::{ClusterError, Depth, Discovery, Source};

const AT_ONCE: usize = 8;
/// Up to this many objects of a kind are asked for one by one. It is more than a screen holds, so that browsing never
/// reads a whole list.
const FEW: usize = 200;

/// Up to this many namespaces, each is read without asking first whether a kind has any object.
const FEW_NAMESPACES: usize = 3;

/// Past this many, a second list is quicker than asking for each in turn.
const FEW_AFTER_METADATA: usize = 20;

/// One request, or one list of several pages.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Read<'a> {
    pub kind: &'a Kind,
    pub namespace: Option<&'a str>,
    pub how: How<'a>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum How<'a> {
    List {
        selector: Option<&'a str>,
    },
    /// Metadata first, then the whole of what that does not rule out.
    Sift {
        selector: Option<&'a str>,
    },
    Get(&'a str),
    Count(SkipReason),
}

/// The objects that were read, and the number that were only counted.
type Answer = Result<(Vec<Arc<Object>>, usize), ClusterError>;

pub(super) fn reads<'a>(selection: &'a Selection, discovery: &'a Discovery) -> Result<BTreeSet<Read<'a>>, ExportError> {
    // It repeats the core group's events.
    let is_a_view = |kind: &Kind| kind.group == "events.k8s.io";
    let mut reads = BTreeSet::new();
    for query in &selection.queries {
        check(query, discovery)?;
        let exclusions = query.exclusions()?;
        let is_wanted = |kind: &&Kind| query.reaches(kind) && !is_a_view(kind) && !exclusions.cover_all(kind);
        reads.extend(
            discovery
                .kinds
                .iter()
                .filter(is_wanted)
                .flat_map(|kind| reads_of_kind(query, kind)),
        );
    }
    reads.extend(reads_by_name(selection.objects.iter(), discovery));
    Ok(reads)
}

fn reads_by_name<'a>(ids: impl Iterator<Item = &'a ObjectId>, discovery: &'a Discovery) -> BTreeSet<Read<'a>> {
    let mut by_list: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, kind) in ids.filter_map(|id| Some((id, discovery.kind_of(id)?))) {
        by_list
            .entry((kind, kind.namespaced.then_some(id.namespace.as_str())))
            .or_default()
            .push(How::Get(&id.name));
    }
    let mut reads = BTreeSet::new();
    for ((kind, namespace), gets) in by_list {
        let hows = if gets.len() > FEW {
            vec![How::List { selector: None }]
        } else {
            gets
        };
        reads.extend(hows.into_iter().map(|how| Read { kind, namespace, how }));
    }
    reads
}

/// Those of the objects that exist, and the errors of the reads that failed. Only a refusal lets the others go on.
pub async fn read_objects(
    source: &Source,
    discovery: &Discovery,
    ids: &[&ObjectId],
) -> (Vec<Arc<Object>>, Option<ClusterError>) {
    let reads = reads_by_name(ids.iter().copied(), discovery);
    let mut answers = perform_all(source, &reads);
    let (mut objects, mut refusal) = (Vec::new(), None);
    while let Some((_, answer)) = answers.next().await {
        match answer {
            Ok((found, _)) => objects.extend(found),
            Err(error) if error.is_forbidden() => refusal = Some(error),
            Err(error) => return (Vec::new(), Some(error)),
        }
    }
    (objects, refusal)
}

/// The objects that tell whether those of a kind are generated. A failure comes with their own kind.
pub async fn read_neighbours<'a>(
    source: &Source,
    discovery: &'a Discovery,
    kind: &Kind,
    namespace: Option<&str>,
) -> Result<Vec<Arc<Object>>, (&'a Kind, ClusterError)> {
    let telling = telling_kind(&kind.group, &kind.kind);
    let telling =
        telling.and_then(|(group, name)| discovery.kinds.iter().find(|it| it.group == group && it.kind == name));
    match telling {
        Some(telling) => source
            .list(telling, namespace, Depth::Whole)
            .await
            .map_err(|error| (telling, error)),
        None => Ok(Vec::new()),
    }
}

/// Refuses a kind that the cluster does not have, and a selector that it would not take.
fn check(query: &Query, discovery: &Discovery) -> Result<(), ExportError> {
    if let Some((unknown, _)) = query
        .named_kinds()
        .find(|(name, _)| discovery.kind_named(name).is_none())
    {
        let is_its_api = |api: &str| unknown.split_once('.').is_some_and(|(_, group)| api.starts_with(group));
        return Err(match discovery.failed.iter().find(|(api, _)| is_its_api(api)) {
            Some((_, error)) => error.clone().into(),
            None => ExportError::UnknownKind(unknown.into()),
        });
    }
    query.selector.as_deref().map(str::parse::<LabelSelector>).transpose()?;
    Ok(())
}

fn reads_of_kind<'a>(query: &'a Query, kind: &'a Kind) -> Vec<Read<'a>> {
    let selector = query.selector.as_deref();
    let names: Vec<_> = query
        .named_kinds()
        .filter(|(name, _)| kind.answers_to(name))
        .map(|(_, name)| name)
        .collect();
    let is_everywhere = !kind.namespaced || query.namespaces.is_empty();
    let only_named = !names.is_empty() && names.iter().all(Option::is_some) && !(kind.namespaced && is_everywhere);
    let usual_skip = skips_all(&kind.group, &kind.kind);
    let is_included = |reason: &SkipReason| usual_skip.map_or(reason.is_nobodys_own(), |usual| usual == *reason);
    let takes_skipped = names.iter().any(Option::is_some) || query.include.iter().any(is_included);
    let hows = match usual_skip {
        _ if only_named => names.into_iter().flatten().map(How::Get).collect(),
        // The Namespace objects of the selected namespaces.
        _ if names.is_empty() && !kind.namespaced && !query.namespaces.is_empty() => {
            query.namespaces.iter().map(|name| How::Get(name)).collect()
        }
        _ if takes_skipped => vec![How::List { selector }],
        Some(_) if selector.is_some() => Vec::new(),
        Some(reason) => vec![How::Count(reason)],
        None if is_mostly_generated(&kind.group, &kind.kind) => vec![How::Sift { selector }],
        None => vec![How::List { selector }],
    };
    let namespaces = if is_everywhere {
        vec![None]
    } else {
        query.namespaces.iter().map(|it| Some(&**it)).collect()
    };
    let in_each = |how: How<'a>| {
        namespaces.iter().map(move |&namespace| Read {
            kind,
            namespace,
            how: how.clone(),
        })
    };
    hows.into_iter().flat_map(in_each).collect()
}

/// Most kinds have no object anywhere, and one request tells that for all namespaces.
pub(super) async fn kinds_without_objects<'a>(source: &Source, reads: &BTreeSet<Read<'a>>) -> BTreeSet<&'a Kind> {
    let Source::Cluster(cluster) = source else {
        return BTreeSet::new();
    };
    let mut read_counts: BTreeMap<&Kind, usize> = BTreeMap::new();
    for read in reads.iter().filter(|read| !matches!(read.how, How::Get(_))) {
        *read_counts.entry(read.kind).or_default() += 1;
    }
    // An aggregated API may answer as it likes, and a look at every namespace's Secrets would alarm an audit.
    let may_ask = |kind: &Kind| is_built_in_group(&kind.group) && kind.kind != "Secret";
    read_counts.retain(|kind, count| *count > FEW_NAMESPACES && may_ask(kind));
    let ask = async |kind| cluster.has_none(kind).await.then_some(kind);
    let answers = stream::iter(Vec::from_iter(read_counts.into_keys().map(ask))).buffer_unordered(AT_ONCE);
    answers.filter_map(std::future::ready).collect().await
}

pub(super) fn perform_all<'a>(
    source: &'a Source,
    reads: impl IntoIterator<Item = &'a Read<'a>>,
) -> impl Stream<Item = (&'a Read<'a>, Answer)> + Unpin {
    stream::iter(reads.into_iter().map(|read| perform(source, read)).collect::<Vec<_>>()).buffer_unordered(AT_ONCE)
}

async fn perform<'a>(source: &Source, read: &'a Read<'a>) -> (&'a Read<'a>, Answer) {
    let Read { kind, namespace, .. } = *read;
    let objects = match read.how {
        How::Count(_) => {
            return (
                read,
                source.count(kind, namespace).await.map(|count| (Vec::new(), count)),
            );
        }
        How::Get(name) => source
            .get(kind, namespace.unwrap_or_default(), name)
            .await
            .map(Vec::from_iter),
        How::List { selector } => source.list_matching(kind, namespace, selector, Depth::Whole).await,
        How::Sift { selector } => sift(source, kind, namespace, selector).await,
    };
    (read, objects.map(|objects| (objects, 0)))
}

async fn sift(
    source: &Source,
    kind: &Kind,
    namespace: Option<&str>,
    selector: Option<&str>,
) -> Result<Vec<Arc<Object>>, ClusterError> {
    let tools = Tools::default();
    let is_ruled_out = |object: &Arc<Object>| {
        skips(object, &Neighbours::default(), &tools)
            .iter()
            .any(|skip| skip.reason.is_nobodys_own())
    };
    let listed = source.list_matching(kind, namespace, selector, Depth::Metadata).await?;
    let (mut objects, open): (Vec<_>, Vec<_>) = listed.into_iter().partition(is_ruled_out);
    if open.len() > FEW_AFTER_METADATA {
        return source.list_matching(kind, namespace, selector, Depth::Whole).await;
    }
    for object in open {
        objects.extend(source.get(kind, &object.id.namespace, &object.id.name).await?);
    }
    Ok(objects)
}
