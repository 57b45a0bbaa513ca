//! Asking the API server what it would store, and storing nothing.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::request::{Payload, Request};
use super::{Cluster, ClusterError, Depth, Transport};
use crate::object::{ObjectId, text_of};
use crate::schema::Kind;

/// A client that can send nothing but dry runs, and those only to the API server's own APIs.
pub struct DryRunClient {
    transport: Arc<Transport>,
    own_apis: OwnApis,
}

/// What the API server serves itself. It passes requests for an aggregated API on, to a server that may store them.
enum OwnApis {
    /// The names of the APIServices with no service behind them, such as `v1.apps`.
    Listed(HashSet<String>),
    /// Where those may not be read: the built-in kinds, and those of the CRDs with these names.
    BuiltInAnd(HashSet<String>),
}

/// A request that an apply would make.
pub enum Write {
    Create(Value),
    /// A JSON merge patch.
    Patch(Value),
    /// A server-side apply.
    Apply {
        object: Value,
        manager: String,
        force: bool,
    },
}

/// Its messages are the server's own, and may quote what was sent.
pub enum DryRunAnswer {
    WouldStore(Value),
    Refused(String),
    /// The account lacks the right to make this request.
    NotAllowed,
    /// Its namespace or its kind is not there yet.
    NotFound,
    /// Its API is aggregated, or may be.
    NotSent,
}

impl DryRunClient {
    pub async fn of(cluster: &Cluster) -> Self {
        Self {
            transport: cluster.transport.clone(),
            own_apis: OwnApis::of(cluster).await,
        }
    }

    pub async fn try_out(&self, kind: &Kind, id: &ObjectId, write: &Write) -> Result<DryRunAnswer, ClusterError> {
        if !self.own_apis.serve(kind) {
            return Ok(DryRunAnswer::NotSent);
        }
        let collection = Request::collection(kind, Some(&id.namespace));
        let (request, content_type, body) = match write {
            Write::Create(object) => (collection, "application/json", object),
            Write::Patch(patch) => (collection.segment(&id.name), "application/merge-patch+json", patch),
            Write::Apply { object, manager, force } => {
                let request = collection
                    .segment(&id.name)
                    .query("fieldManager", manager)
                    .query("force", force);
                (request, "application/apply-patch+yaml", object)
            }
        };
        let creates = matches!(write, Write::Create(_));
        let payload = Some(Payload {
            creates,
            content_type,
            body: body.to_string().into_bytes(),
        });
        let answer: Value = self.transport.json(&Request { payload, ..request }).await?;
        if answer["kind"] != "Status" || answer["apiVersion"] != "v1" {
            return Ok(DryRunAnswer::WouldStore(answer));
        }
        let message = text_of(&answer["message"]);
        // Admission refuses with 403 too, and only authorisation words it so.
        let lacks_right = ["cannot patch resource", "cannot create resource"]
            .iter()
            .any(|words| message.contains(words));
        Ok(match answer["code"].as_u64() {
            Some(403) if lacks_right => DryRunAnswer::NotAllowed,
            Some(404) => DryRunAnswer::NotFound,
            _ => DryRunAnswer::Refused(message.into()),
        })
    }
}

impl OwnApis {
    async fn of(cluster: &Cluster) -> Self {
        let list = async |group, kind, depth| {
            cluster
                .list(&Kind::built_in(group, kind)?, None, None, depth)
                .await
                .ok()
        };
        if let Some(services) = list("apiregistration.k8s.io", "APIService", Depth::Whole).await {
            let local = services.into_iter().filter(|it| it.body["spec"]["service"].is_null());
            return Self::Listed(local.map(|service| service.id.name).collect());
        }
        let crds = list("apiextensions.k8s.io", "CustomResourceDefinition", Depth::Metadata).await;
        Self::BuiltInAnd(crds.into_iter().flatten().map(|crd| crd.id.name).collect())
    }

    fn serve(&self, kind: &Kind) -> bool {
        match self {
            // The aggregator has no APIService for its own API.
            Self::Listed(_) if kind.group == "apiregistration.k8s.io" => true,
            Self::Listed(names) => names.contains(&format!("{}.{}", kind.version, kind.group)),
            Self::BuiltInAnd(crds) => kind.is_built_in() || crds.contains(&kind.resource()),
        }
    }
}
