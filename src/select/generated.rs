//! Recognising what a controller made from something else.

use std::collections::HashSet;

use super::owner::owner_of;
use super::signs::{controlling_owner, has_mark, is_persons_with_additions, written_only_by};
use super::tool_lists::ToolLists;
use crate::config::{Meaning, Tools};
use crate::object::{BOUND_BY_CONTROLLER, Object, ObjectId, Writer, entries, items};

pub(super) const GENERATED_KINDS: &[(&str, &str)] = &[
    ("", "Event"),
    ("events.k8s.io", "Event"),
    ("coordination.k8s.io", "Lease"),
    ("coordination.k8s.io", "LeaseCandidate"),
    ("apps", "ControllerRevision"),
    ("certificates.k8s.io", "CertificateSigningRequest"),
    ("networking.k8s.io", "IPAddress"),
    ("resource.k8s.io", "ResourceSlice"),
    ("storage.k8s.io", "CSIStorageCapacity"),
    ("storage.k8s.io", "VolumeAttachment"),
    ("metrics.k8s.io", "PodMetrics"),
    ("metrics.k8s.io", "NodeMetrics"),
    ("cilium.io", "CiliumIdentity"),
];
/// Labels and annotations that Kubernetes' own controllers put on what they make, with what that is.
const GENERATED_MARKS: &[(&str, &str, &str)] = &[
    (
        "PersistentVolume",
        "pv.kubernetes.io/provisioned-by",
        "a provisioned volume",
    ),
    (
        "Endpoints",
        "endpoints.kubernetes.io/managed-by",
        "the endpoints of a selector",
    ),
    (
        "Endpoints",
        "control-plane.alpha.kubernetes.io/leader",
        "a leader's lock",
    ),
    (
        "ConfigMap",
        "control-plane.alpha.kubernetes.io/leader",
        "a leader's lock",
    ),
    ("Pod", "kubernetes.io/config.mirror", "the mirror of a static pod"),
];

/// What other objects say about one, where its own metadata does not tell.
#[derive(Debug, Clone, Default)]
pub struct Neighbours {
    /// Claims named so, and then numbered, are a StatefulSet's.
    claim_stems: HashSet<(String, String)>,
    selecting_services: HashSet<(String, String)>,
    /// Volumes that a person named in a claim. CSI drivers tell people to mark those as provisioned too.
    chosen_volumes: HashSet<String>,
    pub tool_lists: ToolLists,
}

impl Neighbours {
    pub fn learn(&mut self, object: &Object) {
        let ObjectId { namespace, name, .. } = &object.id;
        if object.id.is("apps", "StatefulSet") {
            let claims = items(&object.body["spec"]["volumeClaimTemplates"])
                .iter()
                .filter_map(|claim| claim["metadata"]["name"].as_str());
            self.claim_stems
                .extend(claims.map(|claim| (namespace.clone(), format!("{claim}-{name}"))));
        } else if object.id.is("", "Service") && entries(&object.body["spec"]["selector"]).next().is_some() {
            self.selecting_services.insert((namespace.clone(), name.clone()));
        } else if object.id.is("", "PersistentVolumeClaim") && object.annotation(BOUND_BY_CONTROLLER).is_none() {
            self.chosen_volumes
                .extend(object.body["spec"]["volumeName"].as_str().map(str::to_owned));
        }
    }
}

/// The group and kind of the neighbours that tell whether an object of this kind is generated.
pub fn telling_kind(group: &str, kind: &str) -> Option<(&'static str, &'static str)> {
    match (group, kind) {
        ("", "Endpoints") => Some(("", "Service")),
        ("", "PersistentVolumeClaim") => Some(("apps", "StatefulSet")),
        ("", "PersistentVolume") => Some(("", "PersistentVolumeClaim")),
        _ => None,
    }
}

/// Kinds with many objects of which few are anyone's own, so that their metadata is worth reading first.
pub fn is_mostly_generated(group: &str, kind: &str) -> bool {
    let often = [
        ("", "Pod"),
        ("", "Endpoints"),
        ("apps", "ReplicaSet"),
        ("discovery.k8s.io", "EndpointSlice"),
    ];
    often.contains(&(group, kind))
}

pub(super) fn why_generated(object: &Object, neighbours: &Neighbours, tools: &Tools) -> Option<String> {
    let id = &object.id;
    let here = |name: &str| (id.namespace.clone(), name.to_owned());
    let is_chosen = id.is("", "PersistentVolume") && neighbours.chosen_volumes.contains(&id.name);
    let marked = GENERATED_MARKS
        .iter()
        .find(|(kind, key, _)| id.is("", kind) && has_mark(object, key) && !is_chosen);
    let numbered = id
        .name
        .rsplit_once('-')
        .filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
    let evidence = if let Some(owner) = controlling_owner(object) {
        return Some(owner);
    } else if object.keeps_a_terraform_state() {
        "where Terraform keeps a state"
    } else if let Some((.., what)) = marked {
        what
    } else if let Some(maker) = owner_of(object, tools, Meaning::Generated)
        && !is_persons_with_additions(object)
    {
        return Some(maker.because());
    } else if GENERATED_KINDS.contains(&(&id.group, &id.kind)) && object.is_stored() {
        "a record that the cluster keeps"
    } else if object.recorded_release().is_some() && object.label("version").is_some() {
        "Helm's record of a release"
    } else if id.is("", "Endpoints") && neighbours.selecting_services.contains(&here(&id.name)) {
        "the endpoints of a selector"
    } else if id.is("", "PersistentVolumeClaim")
        && object.is_stored()
        && object.managers.is_empty()
        && numbered.is_some_and(|(stem, _)| neighbours.claim_stems.contains(&here(stem)))
    {
        "a StatefulSet's claim"
    } else if written_only_by(object, |name| {
        matches!(name, "kube-controller-manager" | "kube-scheduler" | "kubelet")
    }) {
        "made by a Kubernetes controller"
    } else if written_only_by(object, |name| Writer::of(name) == Writer::Controller) {
        let maker = object.managers.iter().find(|manager| manager.subresource.is_empty())?;
        return Some(format!("made by {}", maker.name));
    } else if object.metadata()["deletionTimestamp"].is_string() {
        "being deleted"
    } else {
        return None;
    };
    Some(evidence.into())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn stored(api_version: &str, kind: &str, name: &str, spec: Value) -> Object {
        let metadata = json!({"name": name, "namespace": "shop", "uid": "1", "resourceVersion": "1"});
        Object::new(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})).unwrap()
    }

    fn is_generated(object: &Object, beside: &Object) -> bool {
        let mut neighbours = Neighbours::default();
        neighbours.learn(beside);
        why_generated(object, &neighbours, &Tools::default()).is_some()
    }

    #[test]
    fn a_claim_is_a_stateful_sets_only_by_its_template_and_a_number() {
        let templates = json!({"volumeClaimTemplates": [{"metadata": {"name": "data"}}]});
        let set = stored("apps/v1", "StatefulSet", "db", templates);
        for (name, expected) in [("data-db-12", true), ("data-db-copy", false), ("logs-db-0", false)] {
            let claim = stored("v1", "PersistentVolumeClaim", name, json!({}));
            assert_eq!(is_generated(&claim, &set), expected, "{name}");
        }
    }

    #[test]
    fn endpoints_are_a_persons_where_their_service_selects_nothing() {
        let endpoints = stored("v1", "Endpoints", "db", Value::Null);
        let service = |selector| stored("v1", "Service", "db", json!({"selector": selector}));
        assert!(is_generated(&endpoints, &service(json!({"app": "db"}))));
        assert!(!is_generated(&endpoints, &service(json!({}))));
    }

    #[test]
    fn a_volume_marked_as_provisioned_is_a_persons_if_they_named_it_in_a_claim() {
        let mut volume = stored("v1", "PersistentVolume", "disk", json!({}));
        volume.body["metadata"]["annotations"] = json!({"pv.kubernetes.io/provisioned-by": "csi.example.com"});
        let mut claim = stored("v1", "PersistentVolumeClaim", "data", json!({"volumeName": "disk"}));
        assert!(!is_generated(&volume, &claim));
        claim.body["metadata"]["annotations"] = json!({BOUND_BY_CONTROLLER: "yes"});
        assert!(is_generated(&volume, &claim));
    }
}
