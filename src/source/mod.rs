//! Where objects come from: a cluster, files, or the built-in sample.

mod cluster;
mod files;
mod input_error;
mod kustomize;
mod mark;
mod memory;
mod own_thread;
mod release;

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::{self, BoxStream};

pub use cluster::{
    Cluster, ClusterError, Connection, Depth, Discovery, DryRunAnswer, DryRunClient, ListEvent, Target, Write,
};
pub use files::Files;
pub use input_error::InputError;
pub use kustomize::read_inputs;
pub use mark::{ClusterMark, cluster_mark};
pub use memory::Memory;
pub use own_thread::on_own_thread;

use crate::object::{Object, ObjectId};
use crate::schema::Kind;

/// Whether an object is in a source. One that could not be read, or was not asked for, is not absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    Absent,
    NotRead,
}

/// Anything that can be browsed and exported as a cluster can.
#[derive(Clone)]
pub enum Source {
    Cluster(Cluster),
    Memory(Arc<Memory>),
}

impl Source {
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Cluster(cluster) => Some(cluster.target()),
            Self::Memory(_) => None,
        }
    }

    /// With Helm's releases as a last kind, where there can be any.
    pub async fn kinds(&self) -> Result<Discovery, ClusterError> {
        let mut discovery = match self {
            Self::Cluster(cluster) => cluster.kinds().await?,
            Self::Memory(memory) => Discovery {
                kinds: memory.kinds(),
                failed: Vec::new(),
            },
        };
        let has_releases = match self {
            Self::Cluster(_) => discovery.kind_named("secrets").is_some(),
            Self::Memory(_) => !self.releases(None, None, Depth::Metadata).await?.is_empty(),
        };
        discovery.kinds.extend(has_releases.then(Kind::release));
        Ok(discovery)
    }

    pub async fn list(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        depth: Depth,
    ) -> Result<Vec<Arc<Object>>, ClusterError> {
        self.list_matching(kind, namespace, None, depth).await
    }

    /// The selector only saves work: the result may hold objects that it does not match.
    pub async fn list_matching(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        selector: Option<&str>,
        depth: Depth,
    ) -> Result<Vec<Arc<Object>>, ClusterError> {
        match kind.is_release() {
            true => self.releases(namespace, None, depth).await,
            false => self.list_stored(kind, namespace, selector, depth).await,
        }
    }

    async fn list_stored(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        selector: Option<&str>,
        depth: Depth,
    ) -> Result<Vec<Arc<Object>>, ClusterError> {
        match self {
            Self::Cluster(cluster) => Ok(cluster
                .list(kind, namespace, selector, depth)
                .await?
                .into_iter()
                .map(Arc::new)
                .collect()),
            Self::Memory(memory) => Ok(memory.list(kind, namespace).cloned().collect()),
        }
    }

    pub async fn count(&self, kind: &Kind, namespace: Option<&str>) -> Result<usize, ClusterError> {
        match self {
            _ if kind.is_release() => Ok(self.releases(namespace, None, Depth::Metadata).await?.len()),
            Self::Cluster(cluster) => cluster.count(kind, namespace).await,
            Self::Memory(memory) => Ok(memory.list(kind, namespace).count()),
        }
    }

    pub async fn get(&self, kind: &Kind, namespace: &str, name: &str) -> Result<Option<Arc<Object>>, ClusterError> {
        match self {
            _ if kind.is_release() => self.release(&ObjectId::release(namespace, name)).await,
            Self::Cluster(cluster) => Ok(cluster.get(kind, namespace, name).await?.map(Arc::new)),
            Self::Memory(memory) => Ok(memory.get(kind, namespace, name)),
        }
    }

    /// Never ends. From a cluster, all objects but releases hold only their metadata.
    pub fn watch(&self, kind: &Kind, namespace: Option<&str>) -> BoxStream<'static, ListEvent> {
        match self {
            _ if kind.is_release() => self.watch_releases(namespace),
            Self::Cluster(cluster) => cluster.watch(kind, namespace),
            Self::Memory(memory) => {
                let page = memory
                    .list(kind, namespace)
                    .map(|object| Object::clone(object))
                    .collect();
                stream::iter([ListEvent::Started, ListEvent::Page(page), ListEvent::Listed])
                    .chain(stream::pending())
                    .boxed()
            }
        }
    }
}
