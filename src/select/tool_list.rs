//! One tool's own list of what it keeps, read from an Application, a Kustomization, a HelmRelease or Helm's record.

use serde_json::Value;

use crate::config::ListKind;
use crate::object::{Object, ObjectId, items, text_of};
use crate::source::Discovery;

#[derive(Debug, Default)]
pub(super) struct ToolList {
    pub called: String,
    /// Each way in which a mark can name it.
    pub names: Vec<String>,
    pub objects: Vec<ObjectId>,
    /// If not, it also counts as having each object whose mark names it.
    pub is_complete: bool,
    /// Argo CD and Flux can deploy to other clusters, whose objects may have the same names.
    pub is_for_this_cluster: bool,
}

/// The group and the kind of the objects that hold such lists.
pub(super) fn resource_of(kind: ListKind) -> (&'static str, &'static str) {
    match kind {
        ListKind::ArgoCdApplication => ("argoproj.io", "Application"),
        ListKind::FluxKustomization => ("kustomize.toolkit.fluxcd.io", "Kustomization"),
        ListKind::FluxHelmRelease => ("helm.toolkit.fluxcd.io", "HelmRelease"),
        ListKind::HelmRecord => ("helm.sh", "Release"),
    }
}

/// The list that the object's mark names, if it names one.
pub(super) fn name_in_mark(kind: ListKind, object: &Object) -> Option<String> {
    let value = |key: &str| object.annotation(key).or(object.label(key));
    match kind {
        ListKind::ArgoCdApplication => {
            let mark = value("argocd.argoproj.io/tracking-id").or(value("argocd.argoproj.io/instance"))?;
            mark.split(':').next().map(str::to_owned)
        }
        ListKind::FluxKustomization | ListKind::FluxHelmRelease => {
            let (group, _) = resource_of(kind);
            let namespace = value(&format!("{group}/namespace"))?;
            Some(format!("{namespace}/{}", value(&format!("{group}/name"))?))
        }
        ListKind::HelmRecord => object.parent_release().as_ref().map(full_name),
    }
}

impl ToolList {
    pub fn of(kind: ListKind, object: &Object, discovery: &Discovery) -> Self {
        match kind {
            ListKind::ArgoCdApplication => Self::of_application(object, discovery),
            ListKind::FluxKustomization => Self::of_kustomization(object),
            ListKind::FluxHelmRelease => Self::of_helm_release(object),
            ListKind::HelmRecord => Self::of_record(object, discovery),
        }
    }

    fn of_application(application: &Object, discovery: &Discovery) -> Self {
        let ObjectId { namespace, name, .. } = &application.id;
        let destination = &application.body["spec"]["destination"];
        let resources = &application.body["status"]["resources"];
        let id_of = |entry: &Value| {
            let [group, kind, namespace, name] = ["group", "kind", "namespace", "name"].map(|key| text_of(&entry[key]));
            let id = ObjectId::new(group, kind, namespace, name);
            discovery.with_settled_namespace(&id, text_of(&destination["namespace"]))
        };
        Self {
            called: format!("Argo CD application {name}"),
            // The second is for an Application outside Argo CD's own namespace.
            names: vec![name.clone(), format!("{namespace}_{name}")],
            objects: items(resources).iter().map(id_of).collect(),
            is_complete: resources.is_array(),
            is_for_this_cluster: text_of(&destination["server"]).starts_with("https://kubernetes.default.svc")
                || destination["name"] == "in-cluster",
        }
    }

    fn of_kustomization(kustomization: &Object) -> Self {
        let name = full_name(&kustomization.id);
        let entries = &kustomization.body["status"]["inventory"]["entries"];
        Self {
            called: format!("Flux Kustomization {name}"),
            names: vec![name],
            objects: items(entries).iter().filter_map(inventory_id).collect(),
            is_complete: entries.is_array(),
            is_for_this_cluster: kustomization.body["spec"]["kubeConfig"].is_null(),
        }
    }

    /// It has only the release. The objects of that name it in their labels.
    fn of_helm_release(helm_release: &Object) -> Self {
        let (id, spec) = (&helm_release.id, &helm_release.body["spec"]);
        let release_name = match (spec["releaseName"].as_str(), spec["targetNamespace"].as_str()) {
            (Some(name), _) => name.to_owned(),
            (None, Some(target)) => format!("{target}-{}", id.name),
            (None, None) => id.name.clone(),
        };
        let record_namespace = spec["storageNamespace"].as_str().unwrap_or(&id.namespace);
        Self {
            called: format!("Flux HelmRelease {}", full_name(id)),
            names: vec![full_name(id)],
            objects: vec![ObjectId::release(record_namespace, &release_name)],
            is_complete: false,
            is_for_this_cluster: spec["kubeConfig"].is_null(),
        }
    }

    fn of_record(record: &Object, discovery: &Discovery) -> Self {
        let release = record.release();
        let objects = release.map(|release| [discovery.members_of(release), discovery.hooks_of(release)].concat());
        Self {
            called: format!("Helm release {}", full_name(&record.id)),
            names: vec![full_name(&record.id)],
            objects: objects.unwrap_or_default(),
            // After a failed upgrade, Helm still has the objects of the revision before.
            is_complete: release.is_some_and(|release| release.is_deployed()),
            is_for_this_cluster: true,
        }
    }
}

fn full_name(id: &ObjectId) -> String {
    format!("{}/{}", id.namespace, id.name)
}

/// Flux writes `NAMESPACE_NAME_GROUP_KIND`, with `__` for a colon in the name.
fn inventory_id(entry: &Value) -> Option<ObjectId> {
    let (namespace, rest) = text_of(&entry["id"]).split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    Some(ObjectId::new(group, kind, namespace, &name.replace("__", ":")))
}
