//! Asks a cluster which kinds it can list.

use std::time::Duration;

use futures::future::{join_all, try_join};
use serde::Deserialize;

use super::request::Request;
use super::{Cluster, ClusterError};
use crate::object::ObjectId;
use crate::schema::Kind;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";
const GROUP_TIMEOUT: Duration = Duration::from_secs(5);
/// The groups, and the parents of groups, whose APIs only measure, report or act. No apply could make what they list.
const GROUPS_WITHOUT_OBJECTS: [&str; 10] = [
    "controlplane.antrea.io",
    "metrics.eks.amazonaws.com",
    "metrics.k8s.io",
    "packages.operators.coreos.com",
    "stats.antrea.io",
    "subresources.kubevirt.io",
    "system.antrea.io",
    "tap.linkerd.io",
    "upload.cdi.kubevirt.io",
    "visibility.kueue.x-k8s.io",
];

#[derive(Debug, Clone, Default)]
pub struct Discovery {
    /// Sorted, each once, at the most preferred version that serves it.
    pub kinds: Vec<Kind>,
    /// Each `group/version` whose kinds are unknown.
    pub failed: Vec<(String, ClusterError)>,
}

/// `/api` or `/apis`, in whichever form the server has.
#[derive(Deserialize)]
struct Root {
    items: Option<Vec<AggregatedGroup>>,
    groups: Option<Vec<NamedGroup>>,
    /// Of the core group.
    versions: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct AggregatedGroup {
    #[serde(default)]
    metadata: GroupName,
    /// Most preferred first.
    versions: Option<Vec<Version>>,
}

#[derive(Default, Deserialize)]
struct GroupName {
    #[serde(default)]
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NamedGroup {
    name: String,
    versions: Option<Vec<Version>>,
    preferred_version: Option<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    resources: Option<Vec<Resource>>,
    freshness: String,
}

/// The fields of both forms of discovery.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    #[serde(alias = "resource")]
    name: String,
    kind: String,
    response_kind: Option<ResponseKind>,
    namespaced: bool,
    scope: String,
    short_names: Option<Vec<String>>,
    verbs: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResponseKind {
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerVersion {
    git_version: String,
}

/// A group's version, with its resources unless they must be asked for.
struct Api {
    group: String,
    version: String,
    resources: Option<Result<Vec<Resource>, ClusterError>>,
}

impl Discovery {
    pub fn kind_of(&self, id: &ObjectId) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.holds(id))
    }

    /// By any name that kubectl takes. Where two groups have it, the core group comes first.
    pub fn kind_named(&self, name: &str) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.answers_to(name))
    }
}

impl Cluster {
    /// A group that fails is named in the result, and costs only its own kinds.
    pub async fn kinds(&self) -> Result<Discovery, ClusterError> {
        let (core, named) = try_join(self.apis("/api"), self.apis("/apis")).await?;
        let mut discovery = Discovery::default();
        let apis = core.into_iter().chain(named).filter(Api::may_hold_objects);
        for (name, kinds) in join_all(apis.map(|api| self.kinds_of(api))).await {
            match kinds {
                Ok(kinds) => discovery.kinds.extend(kinds),
                Err(error) => discovery.failed.push((name, error)),
            }
        }
        // The sort is stable, so the preferred version stays first.
        discovery
            .kinds
            .sort_by(|a, b| (&a.group, &a.kind).cmp(&(&b.group, &b.kind)));
        discovery.kinds.dedup_by(|a, b| a.group == b.group && a.kind == b.kind);
        discovery.failed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(discovery)
    }

    /// Such as `v1.34.3`.
    pub async fn version(&self) -> Result<String, ClusterError> {
        let answer: ServerVersion = self.transport.json(&Request::new("the version", "/version")).await?;
        Ok(answer.git_version)
    }

    /// Whether the server says that it has no such API. Any account may ask.
    pub async fn lacks_api(&self, group: &str, version: &str) -> bool {
        let answer = self.transport.bytes(&Request::api(group, version)).await;
        answer.is_err_and(|error| error.is_gone())
    }

    async fn apis(&self, path: &str) -> Result<Vec<Api>, ClusterError> {
        let request = Request::new("the list of APIs", path).accept(AGGREGATED);
        let no_discovery = || ClusterError::Unreadable {
            what: request.what.clone(),
            reason: "there is none".into(),
        };
        let root: Root = match self.transport.json(&request).await {
            Err(error) if error.is_gone() => return Err(no_discovery()),
            root => root?,
        };
        root.into_apis().ok_or_else(no_discovery)
    }

    async fn kinds_of(&self, api: Api) -> (String, Result<Vec<Kind>, ClusterError>) {
        let Api {
            group,
            version,
            resources,
        } = api;
        let request = Request {
            brief_timeout: Some(GROUP_TIMEOUT),
            ..Request::api(&group, &version)
        };
        let resources = match resources {
            Some(resources) => resources,
            None => self
                .transport
                .json(&request)
                .await
                .map(|list: Version| list.resources.unwrap_or_default()),
        };
        let as_kind = |resource: Resource| resource.into_kind(&group, &version);
        (
            request.what,
            resources.map(|resources| resources.into_iter().filter_map(as_kind).collect()),
        )
    }
}

impl Root {
    /// Each group's most preferred version comes first. `None` where the answer has none of the forms.
    fn into_apis(self) -> Option<Vec<Api>> {
        let mut apis = Vec::new();
        if let Some(groups) = self.items {
            for group in groups {
                let versions = group.versions.into_iter().flatten();
                apis.extend(versions.map(|version| Api::aggregated(&group.metadata.name, version)));
            }
        } else if let Some(groups) = self.groups {
            for group in groups {
                let preferred = group.preferred_version.unwrap_or_default().version;
                let mut versions = group.versions.unwrap_or_default();
                versions.sort_by_key(|entry| entry.version != preferred);
                apis.extend(
                    versions
                        .into_iter()
                        .map(|entry| Api::unasked(&group.name, entry.version)),
                );
            }
        } else {
            apis.extend(self.versions?.into_iter().map(|version| Api::unasked("", version)));
        }
        Some(apis)
    }
}

impl Api {
    fn may_hold_objects(&self) -> bool {
        let is_within = |parent: &&str| self.group == *parent || self.group.ends_with(&format!(".{parent}"));
        !GROUPS_WITHOUT_OBJECTS.iter().any(is_within)
    }

    fn unasked(group: &str, version: String) -> Self {
        Self {
            group: group.into(),
            version,
            resources: None,
        }
    }

    fn aggregated(group: &str, entry: Version) -> Self {
        let resources = match entry.freshness.as_str() {
            "Stale" => Err(ClusterError::Server {
                what: Request::api(group, &entry.version).what,
                code: 503,
                message: "the service behind this API does not answer".into(),
            }),
            _ => Ok(entry.resources.unwrap_or_default()),
        };
        Self {
            group: group.into(),
            version: entry.version,
            resources: Some(resources),
        }
    }
}

impl Resource {
    fn into_kind(self, group: &str, version: &str) -> Option<Kind> {
        let kind = self.response_kind.map_or(self.kind, |response| response.kind);
        let takes = |wanted: &&str| self.verbs.iter().flatten().any(|verb| verb == wanted);
        // Some kinds only report, as OLM's PackageManifest does, and no apply could make one.
        let can_be_managed = ["list", "create", "patch"].iter().all(takes);
        let is_subresource = self.name.contains('/');
        (can_be_managed && !is_subresource && !kind.is_empty()).then(|| Kind {
            group: group.into(),
            kind,
            version: version.into(),
            plural: self.name,
            short_names: self.short_names.unwrap_or_default(),
            namespaced: self.namespaced || self.scope == "Namespaced",
        })
    }
}
