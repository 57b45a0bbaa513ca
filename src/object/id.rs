//! What identifies an object in a cluster, whichever API version serves it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::FieldPath;

/// Written `Kind.group/namespace/name`, without the parts that it does not have.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectId {
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub kind: String,
    /// Empty for the core group.
    pub group: String,
    pub name: String,
}

impl ObjectId {
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            kind: kind.into(),
            group: group.into(),
            name: name.into(),
        }
    }

    /// Stands for a Helm release, which is no object of the cluster.
    pub fn release(namespace: &str, name: &str) -> Self {
        Self::new("helm.sh", "Release", namespace, name)
    }

    pub fn is_release(&self) -> bool {
        self.is("helm.sh", "Release")
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    /// The namespace that people think of it as part of. That of a Namespace is itself.
    pub fn home(&self) -> &str {
        if self.is("", "Namespace") {
            &self.name
        } else {
            &self.namespace
        }
    }

    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    /// For a ConfigMap or a Secret that kustomize generated, the name that it was asked for.
    pub fn name_before_hash(&self) -> Option<&str> {
        super::without_hash(&self.name).filter(|_| self.is_secret() || self.is("", "ConfigMap"))
    }

    /// Where a pod or a built-in workload has its pod spec.
    pub fn pod_spec_path(&self) -> Option<FieldPath> {
        Some(FieldPath::from(match (self.group.as_str(), self.kind.as_str()) {
            ("", "Pod") => "spec",
            ("", "PodTemplate") => "template.spec",
            ("batch", "CronJob") => "spec.jobTemplate.spec.template.spec",
            ("", "ReplicationController")
            | ("batch", "Job")
            | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => "spec.template.spec",
            _ => return None,
        }))
    }

    /// The annotations of its pod template, for a workload that `kubectl rollout restart` takes.
    pub fn restart_annotations(&self) -> Option<FieldPath> {
        let can_restart = self.group == "apps" && matches!(&*self.kind, "Deployment" | "StatefulSet" | "DaemonSet");
        can_restart.then(|| "spec.template.metadata.annotations".into())
    }

    pub fn is_default_account(&self) -> bool {
        self.is("", "ServiceAccount") && self.name == "default"
    }

    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        if !self.group.is_empty() {
            write!(f, ".{}", self.group)?;
        }
        if !self.namespace.is_empty() {
            write!(f, "/{}", self.namespace)?;
        }
        write!(f, "/{}", self.name)
    }
}

impl FromStr for ObjectId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [kind, name] => (kind, "", name),
            [kind, namespace, name] => (kind, namespace, name),
            _ => return Err(format!("`{text}` names no object; write Kind.group/namespace/name")),
        };
        let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
        Ok(Self::new(group, kind, namespace, name))
    }
}

impl TryFrom<String> for ObjectId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> Self {
        id.to_string()
    }
}

/// `apps` for `apps/v1`, and nothing for the core group's `v1`.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// `v1` for both `apps/v1` and `v1`.
pub fn version_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or(api_version, |(_, version)| version)
}
