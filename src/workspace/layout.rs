//! Which root module and which file an object goes to.

use std::path::Path;

use super::WorkspaceError;
use crate::config::Layout;
use crate::files::{is_root_name, list};
use crate::object::{ObjectId, file_name, snake};

/// Files of the layout's own, and one that Terraform reads specially.
const RESERVED: [&str; 8] = [
    "versions",
    "providers",
    "variables",
    "imports",
    "moved",
    "cluster",
    "override",
    "landfall-incomplete",
];
/// As a reader would meet them: what a workload needs, the workload, then what leads to it.
const KIND_ORDER: [&str; 18] = [
    "Namespace",
    "ServiceAccount",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "ConfigMap",
    "Secret",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "Job",
    "Service",
    "Ingress",
];

/// Its path from the folder: empty, or ending in a slash. `is_first` puts it into the root of the CRDs.
pub fn root_of(id: &ObjectId, layout: Layout, is_first: bool) -> String {
    let is_first = is_first || id.is_crd();
    match layout {
        Layout::Roots if is_first => "00-crds/".into(),
        Layout::Roots if id.namespace.is_empty() => "10-cluster/".into(),
        Layout::Roots => format!("{}/", file_name(&format!("ns-{}", id.namespace)).to_lowercase()),
        _ if is_first => "crds/".into(),
        _ => String::new(),
    }
}

/// The folders that some layout could use as roots.
pub(super) fn roots_in(folder: &Path) -> Result<Vec<String>, WorkspaceError> {
    let roots = list(folder)?
        .into_iter()
        .filter(|name| is_root_name(name) && folder.join(name).is_dir());
    Ok(roots.map(|name| name + "/").chain([String::new()]).collect())
}

/// Names that differ only in case, or in characters that a file cannot have, share a file.
pub(super) fn file_of(id: &ObjectId, layout: Layout) -> String {
    let home = if id.is("", "Namespace") && layout != Layout::Roots {
        &id.name
    } else {
        &id.namespace
    };
    let stem = match layout {
        Layout::Object => [id.namespace.as_str(), &snake(&id.kind), &id.name]
            .join("_")
            .trim_start_matches('_')
            .to_owned(),
        Layout::Kind => snake(&id.kind),
        _ if id.is_crd() => "crds".into(),
        _ if home.is_empty() => return "cluster.tf".into(),
        _ => home.clone(),
    };
    let stem = file_name(&stem).to_lowercase();
    let is_reserved = RESERVED.contains(&stem.as_str()) || stem.ends_with("_override");
    format!("{stem}{}.tf", if is_reserved { "_" } else { "" })
}

/// Sorts objects into the order that their blocks are first written in.
pub fn file_order(id: &ObjectId) -> (usize, &str, &str, &str, &str) {
    let rank = KIND_ORDER
        .iter()
        .position(|kind| *kind == id.kind)
        .unwrap_or(KIND_ORDER.len());
    (rank, &id.kind, &id.group, &id.namespace, &id.name)
}
