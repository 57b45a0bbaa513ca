//! Lists, counts and gets objects.

use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tokio::sync::oneshot;

use super::page::{Page, nameless, object_of};
use super::request::Request;
use super::{Cluster, ClusterError};
use crate::object::Object;
use crate::schema::Kind;

const PAGE_SIZE: usize = 500;
const PAGES_IN_FLIGHT: usize = 3;
const RESTARTS: usize = 3;
/// A server that cannot give metadata alone falls back to whole objects.
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// How much of each object a list holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Metadata,
    Whole,
}

impl Cluster {
    /// Every matching object of one snapshot, or an error: never a part.
    pub async fn list(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        selector: Option<&str>,
        depth: Depth,
    ) -> Result<Vec<Object>, ClusterError> {
        let mut request = list_request(kind, namespace, depth);
        if let Some(selector) = selector {
            request = request.query("labelSelector", selector);
        }
        let mut restarts = 0;
        loop {
            match self
                .pages(kind, request.clone(), PAGE_SIZE)
                .map_ok(|page| page.objects)
                .try_concat()
                .await
            {
                Err(ClusterError::Expired { .. }) if restarts < RESTARTS => restarts += 1,
                listed => return listed,
            }
        }
    }

    pub async fn count(&self, kind: &Kind, namespace: Option<&str>) -> Result<usize, ClusterError> {
        let Page { objects, position } = self.first_of(kind, namespace).await?;
        match (position.r#continue, position.remaining_item_count) {
            (None, _) => Ok(objects.len()),
            (Some(_), Some(remaining)) => Ok(objects.len().saturating_add(remaining)),
            (Some(_), None) => Ok(self.list(kind, namespace, None, Depth::Metadata).await?.len()),
        }
    }

    /// Whether the server says that no namespace has an object of the kind.
    pub async fn has_none(&self, kind: &Kind) -> bool {
        let page = self.first_of(kind, None).await;
        page.is_ok_and(|page| page.objects.is_empty() && page.position.r#continue.is_none())
    }

    /// A page of one object's metadata.
    async fn first_of(&self, kind: &Kind, namespace: Option<&str>) -> Result<Page, ClusterError> {
        let request = list_request(kind, namespace, Depth::Metadata).query("limit", 1);
        Page::parse(&self.transport.bytes(&request).await?, kind, oneshot::channel().0)
    }

    /// `namespace` is empty for a cluster-scoped kind.
    pub async fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Object>, ClusterError> {
        // No object has such a name, and the URL would lead elsewhere.
        if matches!(name, "" | "." | "..") || name.contains('/') {
            return Ok(None);
        }
        match self
            .transport
            .json(&Request::collection(kind, Some(namespace)).segment(name))
            .await
        {
            Ok(body) => object_of(kind, body).map(Some).map_err(|_| nameless(kind)),
            Err(error) if error.is_gone() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The pages in order, each fetched while the one before is parsed. Read no further than the first error.
    pub(super) fn pages(
        &self,
        kind: &Kind,
        request: Request,
        first_size: usize,
    ) -> BoxStream<'static, Result<Page, ClusterError>> {
        let (transport, kind) = (self.transport.clone(), Arc::new(kind.clone()));
        let parsing = stream::try_unfold(None, move |previous: Option<oneshot::Receiver<String>>| {
            let (transport, kind, request) = (transport.clone(), kind.clone(), request.clone());
            async move {
                let request = match previous {
                    None => request.query("limit", first_size),
                    Some(token) => match token.await {
                        Ok(token) => request.query("limit", PAGE_SIZE).query("continue", token),
                        Err(_) => return Ok(None),
                    },
                };
                let bytes = transport.bytes(&request).await?;
                let (sender, token) = oneshot::channel();
                let task = tokio::task::spawn_blocking(move || Page::parse(&bytes, &kind, sender));
                let page = async move {
                    let reason = "its parsing was interrupted".into();
                    task.await.unwrap_or(Err(ClusterError::Unreadable {
                        what: request.what,
                        reason,
                    }))
                };
                Ok(Some((page, Some(token))))
            }
        });
        parsing.try_buffered(PAGES_IN_FLIGHT).boxed()
    }
}

pub(super) fn list_request(kind: &Kind, namespace: Option<&str>, depth: Depth) -> Request {
    let request = Request::collection(kind, namespace);
    match depth {
        Depth::Metadata => request.accept(METADATA_LIST),
        Depth::Whole => request,
    }
}
