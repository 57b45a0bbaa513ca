//! Kinds of object: those that a server reports, and those that Kubernetes ships.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::table::Table;
use crate::object::{Object, ObjectId, group_of, items, text_of, version_of};

static BUILT_IN: LazyLock<Table<BuiltInKind>> =
    LazyLock::new(|| Table::new(include_str!("../../assets/kubernetes-kinds.tsv")));

/// API versions that Kubernetes no longer serves, the kinds that it concerns (all, if none), and the successor.
const REMOVED: &[(&str, &[&str], &str)] = &[
    (
        "extensions/v1beta1",
        &["Deployment", "DaemonSet", "ReplicaSet"],
        "apps/v1",
    ),
    (
        "extensions/v1beta1",
        &["Ingress", "NetworkPolicy"],
        "networking.k8s.io/v1",
    ),
    ("extensions/v1beta1", &["PodSecurityPolicy"], "Pod Security admission"),
    ("policy/v1beta1", &["PodSecurityPolicy"], "Pod Security admission"),
    ("autoscaling/v2beta1", &[], "autoscaling/v2"),
    ("autoscaling/v2beta2", &[], "autoscaling/v2"),
];

/// A kind at the version that Landfall reads it in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    pub group: String,
    pub kind: String,
    pub version: String,
    pub plural: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
}

#[derive(Deserialize)]
pub(super) struct BuiltInKind {
    pub r#type: String,
    plural: String,
    namespaced: bool,
    short_names: Vec<String>,
}

pub(super) fn built_in(api_version: &str, kind: &str) -> Option<&'static BuiltInKind> {
    BUILT_IN.get(&format!("{api_version}/{kind}")).map(|(_, entry)| entry)
}

impl Kind {
    /// The kind of a built-in object, also where it is written in another version.
    pub fn built_in(group: &str, kind: &str) -> Option<Self> {
        ["v2", "v1"].into_iter().find_map(|version| {
            let entry = built_in(format!("{group}/{version}").trim_start_matches('/'), kind)?;
            Some(Self {
                group: group.into(),
                kind: kind.into(),
                version: version.into(),
                plural: entry.plural.clone(),
                short_names: entry.short_names.clone(),
                namespaced: entry.namespaced,
            })
        })
    }

    /// Helm's releases, which no server has as a kind.
    pub fn release() -> Self {
        let ObjectId { group, kind, .. } = ObjectId::release("", "");
        Self {
            group,
            kind,
            version: "v1".into(),
            plural: "releases".into(),
            short_names: vec!["helm".into()],
            namespaced: true,
        }
    }

    pub fn is_release(&self) -> bool {
        self.kind == "Release" && self.group == "helm.sh"
    }

    /// The group and the name of every built-in kind.
    pub fn built_in_names() -> impl Iterator<Item = (&'static str, &'static str)> {
        let versions_and_kinds = BUILT_IN.names().filter_map(|name| name.rsplit_once('/'));
        versions_and_kinds.map(|(api_version, kind)| (group_of(api_version), kind))
    }

    /// The kind that a CustomResourceDefinition defines, at its storage version.
    pub fn defined_by(crd: &Object) -> Self {
        let text = |value: &Value| text_of(value).to_owned();
        let spec = &crd.body["spec"];
        let stored = items(&spec["versions"])
            .iter()
            .find(|version| version["storage"] == true);
        Self {
            group: text(&spec["group"]),
            kind: text(&spec["names"]["kind"]),
            version: stored.map(|version| text(&version["name"])).unwrap_or_default(),
            plural: text(&spec["names"]["plural"]),
            short_names: items(&spec["names"]["shortNames"]).iter().map(text).collect(),
            namespaced: spec["scope"] != "Cluster",
        }
    }

    /// The kind of an object, as far as the object alone tells.
    pub fn of(object: &Object) -> Self {
        let id = &object.id;
        Self::built_in(&id.group, &id.kind).unwrap_or_else(|| Self {
            group: id.group.clone(),
            kind: id.kind.clone(),
            version: version_of(object.api_version()).into(),
            plural: format!("{}s", id.kind.to_lowercase()),
            short_names: Vec::new(),
            namespaced: !id.namespace.is_empty(),
        })
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    /// `deployments.apps`, which is also the name of a custom kind's CRD.
    pub fn resource(&self) -> String {
        if self.group.is_empty() {
            self.plural.clone()
        } else {
            format!("{}.{}", self.plural, self.group)
        }
    }

    pub fn holds(&self, id: &ObjectId) -> bool {
        id.is(&self.group, &self.kind)
    }

    pub fn is_built_in(&self) -> bool {
        is_built_in_group(&self.group) && Self::built_in(&self.group, &self.kind).is_some()
    }

    /// Whether kubectl would take `name` for this kind: its plural, singular or short name, perhaps with the group.
    pub fn answers_to(&self, name: &str) -> bool {
        // Plain `releases` is left to the CRDs of that name.
        if self.is_release() && !name.contains('.') {
            return name.eq_ignore_ascii_case("helm");
        }
        let (name, group) = name.split_once('.').unwrap_or((name, &self.group));
        let mut names = [&self.plural, &self.kind].into_iter().chain(&self.short_names);
        group.eq_ignore_ascii_case(&self.group) && names.any(|known| known.eq_ignore_ascii_case(name))
    }
}

/// Groups that a CRD cannot have, or that Kubernetes itself fills.
pub fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || BUILT_IN.names().any(|name| name.split('/').next() == Some(group))
}

/// The scope of a kind of Kubernetes itself, also where it is newer or older than the tables.
pub fn is_namespaced(group: &str, kind: &str) -> Option<bool> {
    const CLUSTER_WIDE_GROUPS: &[&str] = &[
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "internal.apiserver.k8s.io",
        "node.k8s.io",
        "storage.k8s.io",
        "storagemigration.k8s.io",
    ];
    const CLUSTER_WIDE_KINDS: &[(&str, &str)] = &[
        ("certificates.k8s.io", "ClusterTrustBundle"),
        ("extensions", "PodSecurityPolicy"),
        ("networking.k8s.io", "ClusterCIDR"),
        ("policy", "PodSecurityPolicy"),
        ("resource.k8s.io", "DeviceTaintRule"),
        ("resource.k8s.io", "ResourceClass"),
    ];
    let is_cluster_wide = CLUSTER_WIDE_GROUPS.contains(&group) || CLUSTER_WIDE_KINDS.contains(&(group, kind));
    Kind::built_in(group, kind)
        .map(|known| known.namespaced)
        .or(is_cluster_wide.then_some(false))
}

/// The API version and kind that were probably meant, where a built-in group has no such kind.
pub fn nearest_kind(api_version: &str, kind: &str) -> Option<(&'static str, &'static str)> {
    let group = group_of(api_version);
    if Kind::built_in(group, kind).is_some() || !is_built_in_group(group) || successor(api_version, kind).is_some() {
        return None;
    }
    let distance = |known: &str| strsim::damerau_levenshtein(&known.to_lowercase(), &kind.to_lowercase());
    BUILT_IN
        .names()
        .filter_map(|name| name.rsplit_once('/'))
        .filter(|(_, known)| distance(known) <= 2)
        .min_by_key(|(_, known)| distance(known))
}

/// What replaced a built-in kind's API version, if Kubernetes has removed it.
pub fn successor(api_version: &str, kind: &str) -> Option<String> {
    let listed = REMOVED
        .iter()
        .find(|(old, kinds, _)| *old == api_version && (kinds.is_empty() || kinds.contains(&kind)));
    if let Some((.., new)) = listed {
        return Some((*new).into());
    }
    let (group, version) = api_version.split_once('/')?;
    let current = Kind::built_in(group, kind).filter(|_| version.contains("alpha") || version.contains("beta"))?;
    Some(current.api_version())
}
