//! Lists of several kinds together: `:all`, and the objects of a release.
//!
//! Each is read once, since a watch on each kind would burden the server.

use std::sync::Arc;

use futures::{StreamExt, stream};

use super::Store;
use super::list::{Listing, Row, Status, judge};
use crate::export::read_objects;
use crate::object::{Object, ObjectId};
use crate::schema::Kind;
use crate::select::{Neighbours, skips_all};
use crate::source::{ClusterError, Depth};

const AT_ONCE: usize = 8;

/// Stands where a list has its kind. No real one has an empty version.
pub fn every_kind() -> Kind {
    Kind {
        group: String::new(),
        kind: "All".into(),
        version: String::new(),
        plural: "all".into(),
        short_names: Vec::new(),
        namespaced: true,
    }
}

/// `publish` hears the whole list each time that it grows.
pub async fn list(store: &Store, namespace: Option<&str>, publish: impl Fn(Listing)) {
    let is_wanted = |kind: &&Kind| {
        (kind.namespaced || namespace.is_none()) && skips_all(&kind.group, &kind.kind).is_none() && !kind.is_release()
    };
    store.forget_tool_lists().await;
    let kinds = store.discovery.kinds.iter().filter(is_wanted);
    let reads: Vec<_> = kinds.map(|kind| rows_of(store, kind, namespace)).collect();
    let mut answers = stream::iter(reads).buffer_unordered(AT_ONCE);
    let mut listing = Listing::default();
    while let Some((kind, answer)) = answers.next().await {
        match answer {
            Ok(rows) if rows.is_empty() => {}
            Ok(rows) => {
                let all = Arc::make_mut(&mut listing.rows);
                all.extend(rows);
                all.sort_by(|left, right| left.id.cmp(&right.id));
                publish(listing.clone());
            }
            Err(error) if error.needs_login() => {
                return publish(Listing {
                    status: Status::Failed(error),
                    ..listing
                });
            }
            Err(_) => listing.unread.push(kind.resource()),
        }
    }
    // A new `Arc` tells the screen that there is news.
    let rows = Arc::new(listing.rows.to_vec());
    publish(Listing {
        rows,
        status: Status::Listed,
        ..listing
    });
}

/// The release's members and hooks that exist.
pub async fn members(store: &Store, id: &ObjectId) -> Listing {
    let (rows, status) = match read_members(store, id).await {
        Ok(objects) => {
            let mut neighbours = Neighbours::default();
            neighbours.tool_lists = store.ask_tools(&objects).await;
            let mut rows = Vec::new();
            for object in objects {
                let kind = store
                    .discovery
                    .kind_of(&object.id)
                    .cloned()
                    .unwrap_or_else(|| Kind::of(&object));
                rows.push(judge(store, &kind, object, &neighbours).await);
            }
            rows.sort_by(|left, right| left.id.cmp(&right.id));
            (rows, Status::Listed)
        }
        Err(error) => (Vec::new(), Status::Failed(error)),
    };
    Listing {
        rows: Arc::new(rows),
        status,
        shows_skipped: true,
        ..Listing::default()
    }
}

async fn read_members(store: &Store, id: &ObjectId) -> Result<Vec<Arc<Object>>, ClusterError> {
    let Store { source, discovery, .. } = store;
    let object = source.release(id).await?;
    let Some(release) = object.as_ref().and_then(|object| object.release()) else {
        return Ok(Vec::new());
    };
    let ids = [discovery.members_of(release), discovery.hooks_of(release)].concat();
    let (objects, error) = read_objects(source, discovery, &Vec::from_iter(&ids)).await;
    error.map_or(Ok(objects), Err)
}

async fn rows_of<'a>(
    store: &Store,
    kind: &'a Kind,
    namespace: Option<&str>,
) -> (&'a Kind, Result<Vec<Arc<Row>>, ClusterError>) {
    let objects = match store.source.list(kind, namespace, Depth::Metadata).await {
        Ok(objects) if !objects.is_empty() => objects,
        nothing => return (kind, nothing.map(|_| Vec::new())),
    };
    let mut neighbours = store.neighbours_of(kind, namespace).await;
    neighbours.tool_lists = store.ask_tools(&objects).await;
    let mut rows = Vec::new();
    for object in objects {
        rows.push(judge(store, kind, object, &neighbours).await);
    }
    (kind, Ok(rows))
}
