//! The requests that a selection comes to: as few as will do, and metadata alone where that is enough.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{Stream, StreamExt, TryStreamExt, stream};

use super::ExportError;
use crate::object::Object;
use crate::schema::Kind;
use crate::select::{LabelSelector, Neighbours, Selection, SkipReason, is_mostly_generated, skips, skips_all};
use crate::source::{ClusterError, Depth, Source};

const AT_ONCE: usize = 8;
/// Up to this many objects or namespaces, asking for each is cheaper than listing all.
const FEW: usize = 20;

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

pub(super) fn reads<'a>(
    selection: &'a Selection,
    kinds: &'a [Kind],
    failed: &[(String, ClusterError)],
) -> Result<BTreeSet<Read<'a>>, ExportError> {
    let mut reads = BTreeSet::new();
    for query in &selection.queries {
        if let Some((unknown, _)) =
            query.named_kinds().find(|(name, _)| !kinds.iter().any(|kind| kind.answers_to(name)))
        {
            let of_its_group =
                failed.iter().find(|(api, _)| unknown.split_once('.').is_some_and(|(_, group)| api.starts_with(group)));
            return Err(of_its_group
                .map_or_else(|| ExportError::UnknownKind(unknown.into()), |(_, error)| error.clone().into()));
        }
        query.selector.as_deref().map(str::parse::<LabelSelector>).transpose()?;
        let (selector, exclusions) = (query.selector.as_deref(), query.exclusions()?);
        // These repeat the core group's events, or measure objects.
        let is_a_view = |kind: &Kind| matches!(kind.group.as_str(), "events.k8s.io" | "metrics.k8s.io");
        for kind in kinds.iter().filter(|kind| query.reaches(kind) && !is_a_view(kind) && !exclusions.cover_all(kind)) {
            let names: Vec<_> =
                query.named_kinds().filter(|(name, _)| kind.answers_to(name)).map(|(_, name)| name).collect();
            let mut namespaces: Vec<_> =
                query.namespaces.iter().filter(|_| kind.namespaced).map(|namespace| Some(namespace.as_str())).collect();
            let only_named =
                !names.is_empty() && names.iter().all(Option::is_some) && (!kind.namespaced || !namespaces.is_empty());
            namespaces.extend(namespaces.is_empty().then_some(None));
            let hows = match skips_all(&kind.group, &kind.kind) {
                _ if only_named => names.into_iter().flatten().map(How::Get).collect(),
                _ if names.is_empty() && !kind.namespaced && !query.namespaces.is_empty() => {
                    query.namespaces.iter().map(|name| How::Get(name)).collect()
                }
                _ if names.iter().any(Option::is_some)
                    || query.include.contains(&SkipReason::Generated)
                    || query.include.contains(&SkipReason::BuiltIn) =>
                {
                    vec![How::List { selector }]
                }
                Some(_) if selector.is_some() => Vec::new(),
                Some(reason) => vec![How::Count(reason)],
                None if is_mostly_generated(&kind.group, &kind.kind) => vec![How::Sift { selector }],
                None => vec![How::List { selector }],
            };
            reads.extend(hows.iter().flat_map(|how| {
                namespaces.iter().map(|namespace| Read { kind, namespace: *namespace, how: how.clone() })
            }));
        }
    }
    let mut marked: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (id, kind) in selection.objects.iter().filter_map(|id| Some((id, kinds.iter().find(|kind| kind.holds(id))?))) {
        marked.entry((kind, kind.namespaced.then_some(id.namespace.as_str()))).or_default().push(How::Get(&id.name));
    }
    for ((kind, namespace), gets) in marked {
        let hows = if gets.len() > FEW { vec![How::List { selector: None }] } else { gets };
        reads.extend(hows.into_iter().map(|how| Read { kind, namespace, how }));
    }
    Ok(reads)
}

pub(super) fn perform_all<'a>(
    source: &'a Source,
    reads: &'a BTreeSet<Read<'a>>,
) -> impl Stream<Item = (&'a Read<'a>, Answer)> + Unpin {
    stream::iter(reads.iter().map(|read| perform(source, read)).collect::<Vec<_>>()).buffer_unordered(AT_ONCE)
}

async fn perform<'a>(source: &Source, read: &'a Read<'a>) -> (&'a Read<'a>, Answer) {
    let Read { kind, namespace, .. } = *read;
    let answer = async {
        let objects = match read.how {
            How::Count(_) => return Ok((Vec::new(), source.count(kind, namespace).await?)),
            How::Get(name) => Vec::from_iter(source.get(kind, namespace.unwrap_or_default(), name).await?),
            How::List { selector } => source.list_matching(kind, namespace, selector, Depth::Whole).await?,
            How::Sift { selector } => {
                let is_ruled_out = |object: &Arc<Object>| {
                    skips(object, &Neighbours::default()).iter().any(|skip| skip.reason <= SkipReason::BuiltIn)
                };
                let (mut objects, open): (Vec<_>, Vec<_>) = source
                    .list_matching(kind, namespace, selector, Depth::Metadata)
                    .await?
                    .into_iter()
                    .partition(is_ruled_out);
                if open.len() > FEW {
                    source.list_matching(kind, namespace, selector, Depth::Whole).await?
                } else {
                    let ids: Vec<_> = open.iter().map(|object| object.id.clone()).collect();
                    let whole: Vec<_> = stream::iter(ids)
                        .then(|id| async move { source.get(kind, &id.namespace, &id.name).await })
                        .try_collect()
                        .await?;
                    objects.extend(whole.into_iter().flatten());
                    objects
                }
            }
        };
        Ok((objects, 0))
    };
    (read, answer.await)
}
