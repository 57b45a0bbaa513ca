//! Reading Helm's releases as if they were a kind.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use rayon::prelude::*;

use super::{ClusterError, Depth, Discovery, ListEvent, Source};
use crate::object::{Object, ObjectId, Release, text_of};
use crate::schema::Kind;

/// A watch would bring every Secret's metadata, so the records are polled.
const POLL_PAUSE: Duration = Duration::from_secs(5);

impl Source {
    /// The latest revision of each release that is installed, or of the one with this name.
    pub async fn releases(
        &self,
        namespace: Option<&str>,
        name: Option<&str>,
        depth: Depth,
    ) -> Result<Vec<Arc<Object>>, ClusterError> {
        let records = self.latest_records(namespace, name, depth).await?;
        let stand_in = |(id, record): (ObjectId, Arc<Object>)| match depth {
            Depth::Metadata => Object::outline_of_release(id, &record),
            Depth::Whole => Object::of_release(id, &record),
        };
        let mut releases: Vec<_> = records.into_par_iter().map(stand_in).collect();
        if depth == Depth::Whole && !releases.is_empty() {
            self.mark_those_of_k3s(&mut releases).await;
        }
        Ok(releases.into_iter().map(Arc::new).collect())
    }

    pub async fn release(&self, id: &ObjectId) -> Result<Option<Arc<Object>>, ClusterError> {
        let mut found = self.releases(Some(&id.namespace), Some(&id.name), Depth::Whole).await?;
        Ok(found.pop())
    }

    /// Each revision of a release that Helm still has a record of.
    pub async fn history(&self, release: &Release) -> Result<Vec<Object>, ClusterError> {
        let kind = if release.is_in_config_maps {
            "ConfigMap"
        } else {
            "Secret"
        };
        let Some(kind) = Kind::built_in("", kind) else {
            return Ok(Vec::new());
        };
        let (id, selector) = (&release.id, format!("owner=helm,name={}", release.id.name));
        let records = self
            .list_stored(&kind, Some(&id.namespace), Some(&selector), Depth::Whole)
            .await?;
        let own = records
            .iter()
            .filter(|record| record.recorded_release().as_ref() == Some(id));
        Ok(own.map(|record| Object::of_release(id.clone(), record)).collect())
    }

    /// Never ends. It lists the releases again whenever a record has changed.
    pub(super) fn watch_releases(&self, namespace: Option<&str>) -> BoxStream<'static, ListEvent> {
        let (source, namespace) = (self.clone(), namespace.map(str::to_owned));
        let polls = stream::unfold((true, None), move |(is_first, mut known)| {
            let (source, namespace) = (source.clone(), namespace.clone());
            async move {
                if !is_first {
                    tokio::time::sleep(POLL_PAUSE).await;
                }
                let events = source.poll_releases(namespace.as_deref(), &mut known).await;
                Some((
                    events.unwrap_or_else(|error| vec![ListEvent::Failed(error)]),
                    (false, known),
                ))
            }
        });
        polls.flat_map(stream::iter).boxed()
    }

    /// `known` has the versions of the records that were last reported, and nothing after a failure.
    async fn poll_releases(
        &self,
        namespace: Option<&str>,
        known: &mut Option<Vec<String>>,
    ) -> Result<Vec<ListEvent>, ClusterError> {
        let before = known.take();
        let records = self.latest_records(namespace, None, Depth::Metadata).await?;
        let versions: Vec<_> = records
            .values()
            .filter_map(|record| record.resource_version())
            .map(Into::into)
            .collect();
        let mut events = Vec::new();
        if before.as_ref() != Some(&versions) {
            let releases = self.releases(namespace, None, Depth::Whole).await?;
            let page = releases.into_iter().map(Arc::unwrap_or_clone).collect();
            events = vec![ListEvent::Started, ListEvent::Page(page), ListEvent::Listed];
        }
        *known = Some(versions);
        Ok(events)
    }

    async fn latest_records(
        &self,
        namespace: Option<&str>,
        name: Option<&str>,
        depth: Depth,
    ) -> Result<BTreeMap<ObjectId, Arc<Object>>, ClusterError> {
        let of_name = name.map(|name| format!(",name={name}")).unwrap_or_default();
        let selector = format!("owner=helm,status!=superseded{of_name}");
        let (mut records, mut refusal) = (Vec::new(), None);
        // Helm keeps its records in Secrets, unless it is told to use ConfigMaps.
        for kind in ["ConfigMap", "Secret"]
            .iter()
            .filter_map(|kind| Kind::built_in("", kind))
        {
            match self.list_stored(&kind, namespace, Some(&selector), depth).await {
                Ok(listed) => records.extend(listed),
                Err(error) if kind.kind == "ConfigMap" && error.is_gone() => {}
                Err(error) if kind.kind == "ConfigMap" && error.is_forbidden() => refusal = Some(error),
                Err(error) => return Err(error),
            }
        }
        // A release that is asked for by name may be in just what could not be read.
        if let Some(error) = refusal.filter(|_| name.is_some() && records.is_empty()) {
            return Err(error);
        }
        records.sort_by_cached_key(|record| {
            record
                .label("version")
                .and_then(|revision| revision.parse::<u64>().ok())
        });
        let by_release = records
            .into_iter()
            .filter_map(|record| Some((record.recorded_release()?, record)));
        let mut latest = BTreeMap::new();
        latest.extend(by_release.filter(|(id, _)| name.is_none_or(|name| name == id.name)));
        latest.retain(|_, record| record.label("status") != Some("uninstalled"));
        Ok(latest)
    }

    /// k3s leaves no mark on a release, so its `HelmChart` is named in an annotation of the object that stands for it.
    async fn mark_those_of_k3s(&self, releases: &mut [Object]) {
        let kind = Kind {
            group: "helm.cattle.io".into(),
            kind: "HelmChart".into(),
            plural: "helmcharts".into(),
            short_names: Vec::new(),
            ..Kind::release()
        };
        let charts = match (self.list_stored(&kind, None, None, Depth::Whole).await, self) {
            (Ok(charts), _) => charts,
            // A narrow account is refused also where there is no such kind.
            (Err(error), Self::Cluster(cluster))
                if !error.is_gone() && !cluster.lacks_api(&kind.group, &kind.version).await =>
            {
                for release in releases {
                    release.body["metadata"]["annotations"]["helm.cattle.io/not-read"] = "true".into();
                }
                return;
            }
            (Err(_), _) => return,
        };
        for chart in charts {
            let target = Some(text_of(&chart.body["spec"]["targetNamespace"])).filter(|name| !name.is_empty());
            let id = ObjectId::release(target.unwrap_or(&chart.id.namespace), &chart.id.name);
            if let Some(release) = releases.iter_mut().find(|release| release.id == id) {
                let name = format!("{}/{}", chart.id.namespace, chart.id.name);
                release.body["metadata"]["annotations"]["helm.cattle.io/helm-chart"] = name.into();
            }
        }
    }
}

impl Discovery {
    /// A manifest may leave the namespace out, or give one to a kind that has none.
    pub fn with_settled_namespace(&self, id: &ObjectId, usual: &str) -> ObjectId {
        let namespace = match self.kind_of(id) {
            Some(kind) if !kind.namespaced => "",
            Some(_) if id.namespace.is_empty() => usual,
            _ => &id.namespace,
        };
        ObjectId {
            namespace: namespace.into(),
            ..id.clone()
        }
    }

    pub fn members_of(&self, release: &Release) -> Vec<ObjectId> {
        let settled = |member: &Object| self.with_settled_namespace(&member.id, &release.namespace);
        release.members.iter().map(settled).collect()
    }

    pub fn hooks_of(&self, release: &Release) -> Vec<ObjectId> {
        let hooks = release.hooks.iter().map(|hook| &hook.object.id);
        hooks
            .map(|id| self.with_settled_namespace(id, &release.namespace))
            .collect()
    }
}
