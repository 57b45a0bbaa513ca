//! Fields that a cluster is known to fill in, whatever the field managers say.

use serde_json::Value;

use super::evidence::Authorship;
use super::facts::Facts;
use crate::diagnostic::Reason;
use crate::object::{
    BOUND_BY_CONTROLLER, Document, FieldPath, LAST_APPLIED, Object, RESTARTED_AT, Writer, entries, items,
    read_documents, text_of,
};

const SERVER_METADATA: [&str; 7] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "selfLink",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];
const BOOKKEEPING_ANNOTATIONS: [&str; 3] = [
    LAST_APPLIED,
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
];
const CONTROLLER_ANNOTATIONS: &[&str] = &[
    "pv.kubernetes.io/bind-completed",
    BOUND_BY_CONTROLLER,
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/selected-node",
    "kubernetes.io/service-account.uid",
    "kubernetes.io/limit-ranger",
    "endpoints.kubernetes.io/last-change-trigger-time",
    "cloud.google.com/neg-status",
    "batch.kubernetes.io/job-tracking",
];
/// Argo Rollouts points a Service at one revision of its pods with this.
const SELECTOR_KEYS: &[&str] = &["rollouts-pod-template-hash"];
/// How the name starts of the volume that admission adds to a pod.
const TOKEN_VOLUME: &str = "kube-api-access-";
const JOB_LABELS: [&str; 4] = [
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
];

pub(super) struct Injected<'a> {
    pub object: &'a Object,
    pub facts: &'a Facts,
    pub evidence: &'a Authorship<'a>,
    /// The marks of other tools that the next apply is to remove.
    pub stale_marks: &'a [FieldPath],
}

impl Injected<'_> {
    /// Why to leave out the field `key` of `parent`, whose API type is `owner`.
    pub fn field(&self, owner: &str, parent: &Value, key: &str, path: &FieldPath) -> Option<Reason> {
        let id = &self.object.id;
        let value = &parent[key];
        let unasked = |reason| (!self.evidence.is_authored(path)).then_some(reason);
        let bound_by_controller = || self.object.annotation(BOUND_BY_CONTROLLER).is_some();
        match (owner, key) {
            _ if self.stale_marks.contains(path) => Some(Reason::StaleMark),
            (_, "status") if path.as_str() == "status" || owner == "PersistentVolumeClaim" => Some(Reason::Status),
            ("ObjectMeta", _) if SERVER_METADATA.contains(&key) => Some(Reason::Bookkeeping),
            ("ObjectMeta", "generateName") if !parent["name"].is_null() => Some(Reason::Allocated),
            ("ObjectMeta", "ownerReferences") => Some(Reason::Allocated),
            ("Secret", "stringData") => Some(Reason::Merged),
            ("Secret", "data") if parent["type"] == "kubernetes.io/service-account-token" => Some(Reason::Controller),
            ("ClusterRole", "rules") if parent["aggregationRule"].is_object() => Some(Reason::Controller),
            (_, "replicas") if path.as_str() == "spec.replicas" && self.facts.is_autoscaled(id) => {
                Some(Reason::Controller)
            }
            ("WebhookClientConfig" | "APIServiceSpec", "caBundle") if self.gets_ca_injected(path) => {
                Some(Reason::Controller)
            }
            ("ServiceSpec", "clusterIP") if value != "None" => unasked(Reason::Allocated),
            ("ServiceSpec", "clusterIPs") if value[0] != "None" => unasked(Reason::Allocated),
            ("ServiceSpec", "ipFamilies" | "healthCheckNodePort") | ("ServicePort", "nodePort") => {
                unasked(Reason::Allocated)
            }
            ("JobSpec", "selector") if parent["manualSelector"] != true => Some(Reason::Allocated),
            ("PersistentVolumeClaimSpec", "volumeName") | ("PersistentVolumeSpec", "claimRef")
                if bound_by_controller() =>
            {
                Some(Reason::Allocated)
            }
            ("ObjectReference", "uid" | "resourceVersion") => Some(Reason::Allocated),
            ("ObjectReference", "apiVersion" | "kind") if id.kind == "PersistentVolume" => Some(Reason::Controller),
            ("PodSpec", "nodeName" | "priority" | "preemptionPolicy" | "overhead") if id.kind == "Pod" => {
                unasked(Reason::Allocated)
            }
            ("PodSpec", "ephemeralContainers") => Some(Reason::Status),
            ("", _) => self.metadata_key(key, value, path),
            _ => None,
        }
    }

    fn metadata_key(&self, key: &str, value: &Value, path: &FieldPath) -> Option<Reason> {
        let id = &self.object.id;
        let within = |map: &str| FieldPath::from(map).covers(path);
        if !path.as_str().contains("metadata.") {
            None
        } else if within("metadata.annotations") {
            if BOOKKEEPING_ANNOTATIONS.contains(&key) {
                return Some(Reason::Bookkeeping);
            }
            (CONTROLLER_ANNOTATIONS.contains(&key) || id.is_secret() && holds_secret_copy(value))
                .then_some(Reason::Controller)
        } else if key == RESTARTED_AT && id.restart_annotations() == path.parent() {
            Some(Reason::Controller)
        } else if id.is("batch", "Job")
            && JOB_LABELS.contains(&key)
            && self.object.body["spec"]["manualSelector"] != true
        {
            Some(Reason::Allocated)
        } else if key == "kubernetes.io/legacy-token-last-used" {
            Some(Reason::Controller)
        } else {
            (key == "kubernetes.io/metadata.name" && id.is("", "Namespace")).then_some(Reason::Default)
        }
    }

    /// Whether a controller is known to keep this key in a Service's selector.
    pub fn is_selector_key(&self, map: &FieldPath, key: &str) -> bool {
        SELECTOR_KEYS.contains(&key) && self.object.id.is("", "Service") && map.as_str() == "spec.selector"
    }

    fn gets_ca_injected(&self, path: &FieldPath) -> bool {
        let asks = |key: &str| {
            key.starts_with("cert-manager.io/inject-") || key == "service.beta.openshift.io/inject-cabundle"
        };
        entries(&self.object.metadata()["annotations"]).any(|(key, _)| asks(key))
            || self
                .evidence
                .program(path)
                .is_some_and(|(_, writer)| writer != Writer::Terraform)
    }

    /// Why to leave out an item of the list `key`.
    pub fn item(&self, owner: &str, key: &str, item: &Value, path: &FieldPath) -> Option<Reason> {
        let id = &self.object.id;
        let name = item["name"].as_str().unwrap_or_default();
        let added = match (owner, key) {
            ("ObjectMeta", "finalizers") => true,
            ("PodSpec", "volumes") | ("Container", "volumeMounts") => {
                id.kind == "Pod" && name.starts_with(TOKEN_VOLUME)
            }
            ("PodSpec", "tolerations") if id.kind == "Pod" => {
                let lenient =
                    item["key"] == "node.kubernetes.io/not-ready" || item["key"] == "node.kubernetes.io/unreachable";
                return (lenient && item["tolerationSeconds"] == 300 && !self.evidence.is_deliberate(path))
                    .then_some(Reason::Default);
            }
            ("ServiceAccount", "secrets") => name
                .strip_prefix(&id.name)
                .is_some_and(|rest| rest.starts_with("-token-")),
            _ => false,
        };
        (added && !self.evidence.is_authored(path)).then_some(Reason::Controller)
    }
}

/// Whether admission will add a token volume to those that this pod has of its own.
pub(super) fn gets_token_volume(object: &Object, facts: &Facts) -> bool {
    let spec = &object.body["spec"];
    let has_own = items(&spec["volumes"])
        .iter()
        .any(|volume| !text_of(&volume["name"]).starts_with(TOKEN_VOLUME));
    has_own
        && spec["automountServiceAccountToken"]
            .as_bool()
            .unwrap_or_else(|| facts.mounts_token(&object.id.namespace, spec))
}

/// Whether an annotation of a Secret holds a copy of its manifest, as several deployment tools keep.
pub fn holds_secret_copy(annotation: &Value) -> bool {
    let Some(text) = annotation.as_str() else { return false };
    let has_data = |document: Document| {
        ["data", "stringData"]
            .iter()
            .any(|key| document.value[*key].is_object())
    };
    // The first two are gzip and zip, in base64.
    text.starts_with("H4sI")
        || text.starts_with("UEsDB")
        || text.contains("\"data\":{")
        || read_documents(text).into_iter().flatten().any(has_data)
}
