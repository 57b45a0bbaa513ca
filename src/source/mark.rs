//! What tells one cluster from another.

use serde::{Deserialize, Serialize};

use super::Source;
use crate::schema::Kind;

/// Tells one cluster from another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterMark {
    pub server: String,
    /// The UID of its `kube-system` namespace, which is the same by whatever route the cluster is reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
}

impl ClusterMark {
    pub fn is(&self, other: &Self) -> bool {
        self.uid
            .as_ref()
            .zip(other.uid.as_ref())
            .map_or(self.server == other.server, |(one, other)| one == other)
    }
}

/// `None` for files and for the sample.
pub async fn cluster_mark(source: &Source) -> Option<ClusterMark> {
    let server = source.target()?.server.clone();
    let system = source
        .get(&Kind::built_in("", "Namespace")?, "", "kube-system")
        .await
        .ok()
        .flatten();
    Some(ClusterMark {
        server,
        uid: system.and_then(|namespace| namespace.metadata()["uid"].as_str().map(str::to_owned)),
    })
}
