//! Finding what one key marks together: a namespace's, the unmanaged ones, a release's, or all that one needs.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::work::Marks;
use super::{JobContext, Store};
use crate::convert::references;
use crate::export::{Gathered, gather};
use crate::object::{Object, ObjectId, entries};
use crate::ownership::{Custody, Owners};
use crate::schema::Kind;
use crate::select::{Query, Selection, SkipReason, skips};
use crate::source::Depth;

pub struct FoundMarks {
    pub ids: Marks,
    /// What a later export would find them by.
    pub query: Option<Query>,
    /// Completes "Marked 3 objects".
    pub described: String,
    /// What could not be read, so that the set may lack something.
    pub unread: Vec<String>,
}

/// The query for a namespace, or for the whole cluster.
pub fn whole(namespace: Option<String>) -> Query {
    Query {
        namespaces: namespace.into_iter().collect(),
        ..Query::default()
    }
}

/// Only a cluster has Helm's records.
fn with_releases(job_context: &JobContext, namespace: Option<String>) -> Query {
    Query {
        releases: job_context.store.discovery.kinds.iter().any(Kind::is_release),
        ..whole(namespace)
    }
}

/// What an export of the query would take, and the owners that it went by.
async fn gather_whole(
    JobContext { store, request, .. }: &JobContext,
    query: &Query,
) -> Result<(Gathered, Owners), String> {
    let owners = request.owners(&store.source, &store.discovery).await;
    let selection = Selection::of(query.clone());
    let gathered = gather(&store.source, &store.discovery, &selection, &[], &owners, &|_, _, _| {}).await;
    Ok((gathered.map_err(|error| error.to_string())?, owners))
}

pub async fn namespace(job_context: &JobContext, namespace: String) -> Result<FoundMarks, String> {
    let query = with_releases(job_context, Some(namespace.clone()));
    let (gathered, _) = gather_whole(job_context, &query).await?;
    let skipped = gathered.skipped.len() + gathered.held.len() + gathered.unlisted.values().sum::<usize>();
    Ok(FoundMarks {
        ids: gathered
            .objects
            .iter()
            .map(|object| Arc::new(object.id.clone()))
            .collect(),
        query: Some(query),
        described: format!(" of {namespace}; an export skips {skipped} more, which are generated, built in or held"),
        unread: gathered.unreadable.into_iter().map(|unread| unread.what).collect(),
    })
}

pub async fn unmanaged(job_context: &JobContext, namespace: Option<String>) -> Result<FoundMarks, String> {
    let described = format!(
        " that nothing holds in {}",
        namespace.as_deref().unwrap_or("the cluster")
    );
    let query = with_releases(job_context, namespace);
    let (gathered, owners) = gather_whole(job_context, &query).await?;
    if let Some(error) = owners.errors.first() {
        return Err(format!("nothing was marked: {error}"));
    }
    let unmanaged = gathered
        .objects
        .iter()
        .filter(|object| owners.of(object, gathered.tool_lists()).custody == Custody::Unmanaged);
    Ok(FoundMarks {
        ids: unmanaged.map(|object| Arc::new(object.id.clone())).collect(),
        query: Some(query),
        described,
        unread: gathered.unreadable.into_iter().map(|unread| unread.what).collect(),
    })
}

/// Every object that the tool of this one keeps together with it. `name` is that release or application.
pub async fn kept_with(job_context: &JobContext, object: Arc<Object>, name: String) -> Result<FoundMarks, String> {
    let JobContext { store, request, .. } = job_context;
    let Store { source, discovery, .. } = &**store;
    let owners = request.owners(source, discovery).await;
    // Helm's record names the objects. For another tool, the whole cluster is searched.
    let recorded = match object.parent_release() {
        Some(id) => source.release(&id).await.ok().flatten(),
        None => None,
    };
    let selection = match recorded.as_ref().and_then(|object| object.release()) {
        Some(release) => Selection {
            objects: discovery.members_of(release).into_iter().collect(),
            ..Selection::default()
        },
        None => Selection::of(Query {
            include: [SkipReason::Managed].into(),
            ..Query::default()
        }),
    };
    let gathered = gather(source, discovery, &selection, &[], &owners, &|_, _, _| {})
        .await
        .map_err(|error| error.to_string())?;
    let is_kept = |object: &Object| {
        gathered
            .facts
            .deployer_of(object)
            .is_some_and(|it| it.to_string() == name)
    };
    let kept = gathered.objects.iter().filter(|object| is_kept(object));
    Ok(FoundMarks {
        ids: kept.map(|object| Arc::new(object.id.clone())).collect(),
        query: None,
        described: format!(": all of {name}"),
        unread: gathered.unreadable.into_iter().map(|unread| unread.what).collect(),
    })
}

pub async fn needs(store: &Store, owners: &Owners, id: Arc<ObjectId>) -> Result<FoundMarks, String> {
    let (first, _) = store.fetch_one(&id).await?;
    let (mut seen, mut taken, mut unread) = (BTreeSet::from([id.clone()]), vec![id], Vec::new());
    let mut open = vec![first];
    while let Some(object) = open.pop() {
        let named = references(&object.id, &object.body).into_iter();
        // A binding's other subjects are no need of this object's.
        let mut wanted: Vec<_> = named
            .filter(|(field, _)| taken.len() == 1 || !field.as_str().starts_with("subjects"))
            .map(|(_, id)| id)
            .collect();
        let custom = store.discovery.kind_of(&object.id).filter(|kind| !kind.is_built_in());
        wanted.extend(
            custom.map(|kind| ObjectId::new("apiextensions.k8s.io", "CustomResourceDefinition", "", &kind.resource())),
        );
        for kind in kinds_that_serve(&object.id)
            .iter()
            .filter_map(|name| store.discovery.kind_named(name))
        {
            match store
                .source
                .list(kind, kind.namespaced.then_some(&object.id.namespace), Depth::Whole)
                .await
            {
                Ok(others) => wanted.extend(
                    others
                        .iter()
                        .filter(|other| serves(other, &object))
                        .map(|other| other.id.clone()),
                ),
                Err(_) => unread.push(kind.resource()),
            }
        }
        let wanted: Vec<_> = wanted
            .into_iter()
            .map(Arc::new)
            .filter(|id| seen.insert(id.clone()))
            .collect();
        let fetched = store.fetch(&wanted).await;
        unread.extend(fetched.error.map(|_| format!("all that {} names", object.id)));
        let lists = &fetched.facts.neighbours.tool_lists;
        let is_free = |needed: &Arc<Object>| {
            skips(needed, &fetched.facts.neighbours, &store.tools).is_empty()
                && owners.unknown_state(needed, lists).is_none()
                && owners.holder_elsewhere(needed, lists).is_none()
        };
        for needed in fetched.objects.into_iter().filter(is_free) {
            taken.push(Arc::new(needed.id.clone()));
            open.push(needed);
        }
    }
    let names: Vec<_> = taken.iter().map(|id| format!("{} {}", id.kind, id.name)).collect();
    Ok(FoundMarks {
        ids: taken.into_iter().collect(),
        query: None,
        described: format!(": {}", names.join(", ")),
        unread,
    })
}

/// The kinds that point at the object, and not the other way round.
fn kinds_that_serve(id: &ObjectId) -> &'static [&'static str] {
    match id.pod_spec_path() {
        Some(_) => &["services"],
        None if id.is("", "ServiceAccount") => &[
            "rolebindings.rbac.authorization.k8s.io",
            "clusterrolebindings.rbac.authorization.k8s.io",
        ],
        None => &[],
    }
}

fn serves(other: &Object, object: &Object) -> bool {
    let Some(template) = object
        .id
        .pod_spec_path()
        .and_then(|spec| spec.parent()?.get(&object.body))
    else {
        return references(&other.id, &other.body)
            .iter()
            .any(|(_, named)| *named == object.id);
    };
    let mut selector = entries(&other.body["spec"]["selector"]).peekable();
    selector.peek().is_some() && selector.all(|(key, value)| template["metadata"]["labels"][key] == *value)
}
