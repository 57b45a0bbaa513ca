//! Every known quirk of a field in hashicorp/kubernetes 3.x, one row each.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::quirks::Absent::{
    AddedByApply, FromPod, FromServiceAccount, Ignored, Impossible, ReadAsDefault, Spelt, WrittenAsZero,
};
use super::quirks::Quirk::{
    self, Alters, AlwaysWritten, Caveat, ComputedBlock, Decoded, IgnoredWhenAbsent, Named, Octal, OmittedWhenEmpty,
    Rejects, ReplacedOnEdit, Unordered, WhenAbsent,
};
use super::quirks::Row;
use crate::object::{entries, items, text_of};

const NEVER_READ: &str = "never reads it back, so the plan would never settle";
const NOT_SENT: &str = "does not send this value";
const REFUSED: &str = "refuses this value";
const CRASHES: &str = "crashes on it";
const SENT_EMPTY: &str = "sends an empty value in its place, which the server refuses";
const REPLACES: &str = "deletes the object and creates it again";
/// The kinds whose pod template Kubernetes lets people edit.
const WORKLOADS: &[&str] = &["Deployment", "StatefulSet", "DaemonSet", "CronJob"];
/// Kubernetes allows these more than DNS names, and their typed resources do not.
const FREELY_NAMED: &[&str] = &[
    "PodDisruptionBudget",
    "PersistentVolume",
    "CSIDriver",
    "IngressClass",
    "APIService",
];

#[rustfmt::skip]
static ROWS: &[Row] = &[
    // Names
    row("DaemonSetSpec", "updateStrategy", Named("strategy")),
    row("StorageClass", "provisioner", Named("storage_provisioner")),
    row("AzureDiskVolumeSource", "diskURI", Named("data_disk_uri")),
    row("Glusterfs*", "endpoints", Named("endpoints_name")),
    row("RBD*", "monitors", Named("ceph_monitors")),
    row("RBD*", "user", Named("rados_user")),
    row("RBD*", "image", Named("rbd_image")),
    row("RBD*", "pool", Named("rbd_pool")),

    // Encodings
    row("*", "defaultMode", Octal),
    row("KeyToPath", "mode", Octal),
    row("DownwardAPIVolumeFile", "mode", Octal),
    row("*", "caBundle", Decoded),
    row("WebhookClientConfig", "caBundle", IgnoredWhenAbsent),
    row("APIServiceSpec", "caBundle", IgnoredWhenAbsent),

    // Sets
    row("*SelectorRequirement", "values", Unordered),
    row("TopologySelectorLabelRequirement", "values", Unordered),
    row("PolicyRule", "*", Unordered),
    row("*", "accessModes", Unordered),
    row("PodSecurityContext", "supplementalGroups", Unordered),
    row("ServiceSpec", "externalIPs", Unordered),
    row("ServiceSpec", "loadBalancerSourceRanges", Unordered),
    row("Endpoints", "subsets", Unordered),
    row("EndpointSubset", "addresses", Unordered),
    row("*", "selector", Alters(reorders_values, "reorders its values on an edit, and the selector cannot change")).on(&["Deployment", "DaemonSet"]),

    // Empty blocks
    row("PodSpec", "securityContext", OmittedWhenEmpty),
    row("PodSpec", "affinity", OmittedWhenEmpty),
    row("PodSpec", "dnsConfig", OmittedWhenEmpty),
    row("Affinity", "*", OmittedWhenEmpty),
    row("Container", "resources", OmittedWhenEmpty),
    row("DeploymentSpec", "strategy", OmittedWhenEmpty),
    row("StatefulSetSpec", "updateStrategy", OmittedWhenEmpty),
    row("*Webhook", "namespaceSelector", OmittedWhenEmpty),
    row("*Webhook", "objectSelector", OmittedWhenEmpty),
    row("LimitRange", "spec", OmittedWhenEmpty),
    row("ResourceQuota", "spec", Rejects(is_empty, CRASHES)),
    row("ResourceQuotaSpec", "scopeSelector", Rejects(is_empty, CRASHES)),
    row("IngressSpec", "rules", Alters(holds_empty, "drops every rule where one is empty")),
    row("NodeSelector", "nodeSelectorTerms", Alters(holds_empty, "drops every term where one is empty")),
    row("ProjectedVolumeSource", "sources", Alters(holds_empty, "drops every source where one is empty")),

    // The server's defaults that the provider does not share
    row("StatefulSetSpec", "revisionHistoryLimit", AlwaysWritten),
    row("StatefulSetUpdateStrategy", "rollingUpdate", AlwaysWritten),
    row("HorizontalPodAutoscalerBehavior", "*", AlwaysWritten),
    row("HPAScalingRules", "selectPolicy", AlwaysWritten),
    row("PodSpec", "terminationGracePeriodSeconds", AlwaysWritten).on(&["ReplicationController"]),

    // Absent fields
    row("PodSpec", "automountServiceAccountToken", WhenAbsent(FromServiceAccount)),
    row("PodSpec", "enableServiceLinks", WhenAbsent(AddedByApply)),
    row("PodSpec", "priorityClassName", IgnoredWhenAbsent).on(&["Pod"]),
    row("SecurityContext", "allowPrivilegeEscalation", WhenAbsent(AddedByApply)),
    row("SecurityContext", "runAsNonRoot", WhenAbsent(FromPod)),
    row("Toleration", "operator", WhenAbsent(AddedByApply)),
    row("VolumeMount", "mountPropagation", WhenAbsent(ReadAsDefault)),
    row("ServiceSpec", "allocateLoadBalancerNodePorts", WhenAbsent(ReadAsDefault)),
    row("ServiceAccount", "secrets", Quirk::HidesOwnToken),
    row("ServiceAccount", "automountServiceAccountToken", WhenAbsent(Ignored)),
    row("StorageClass", "allowVolumeExpansion", WhenAbsent(WrittenAsZero)),
    row("*", "namespace", WhenAbsent(WrittenAsZero)),
    row("JobSpec", "backoffLimit", WhenAbsent(Impossible(|job| !job["backoffLimitPerIndex"].is_null(), "sets it to 6"))),
    row("JobSpec", "backoffLimit", WhenAbsent(AddedByApply)),
    row("JobSpec", "parallelism", WhenAbsent(AddedByApply)),
    row("JobSpec", "completions", WhenAbsent(Impossible(|job| job["parallelism"].as_i64().is_some_and(|pods| pods != 1), "sets it to 1"))),
    row("JobSpec", "completions", WhenAbsent(Ignored)),
    row("JobSpec", "backoffLimitPerIndex", WhenAbsent(Impossible(|job| job["completionMode"] == "Indexed", "sets it to 0"))),
    row("JobSpec", "maxFailedIndexes", WhenAbsent(Impossible(|job| job["completionMode"] == "Indexed", "sets it to 0"))),
    row("HorizontalPodAutoscalerBehavior", "scaleUp", WhenAbsent(Impossible(|_| true, "fills in scaling rules of its own"))),
    row("HorizontalPodAutoscalerBehavior", "scaleDown", WhenAbsent(Impossible(|_| true, "fills in scaling rules of its own"))),
    row("HPAScalingRules", "stabilizationWindowSeconds", WhenAbsent(Spelt(|| json!(300)))),
    row("PodFailurePolicyOnExitCodesRequirement", "containerName", WhenAbsent(Impossible(|_| true, "crashes without it"))),
    row("WindowsSecurityContextOptions", "gmsaCredentialSpec", WhenAbsent(Impossible(|_| true, SENT_EMPTY))),
    row("WindowsSecurityContextOptions", "gmsaCredentialSpecName", WhenAbsent(Impossible(|_| true, SENT_EMPTY))),
    row("WindowsSecurityContextOptions", "runAsUserName", WhenAbsent(Impossible(|_| true, SENT_EMPTY))),

    // Values that are lost on the way
    row("DeploymentSpec", "paused", Alters(|paused| paused == true, NEVER_READ)),
    row("ConfigMapProjection", "optional", Alters(|optional| optional == true, NEVER_READ)),
    row("Volume", "cephfs", Alters(|_| true, "turns the volume into an emptyDir")),
    row("PodSpec", "os", Alters(|os| os["name"] == "windows", "adds fields that a Windows pod may not have")),
    row("Volume", "name", Alters(looks_like_token_volume, NEVER_READ)),
    row("Toleration", "key", Alters(|key| text_of(key).starts_with("node.kubernetes.io/"), NEVER_READ)).on(&["Pod"]),
    row("PersistentVolumeClaimSpec", "storageClassName", Alters(|class| class == "", "does not send an empty class, so the default class would apply")),
    row("StatefulSet", "spec", Alters(|spec| !spec["minReadySeconds"].is_null() && spec["volumeClaimTemplates"].is_null(), "drops minReadySeconds where there are no claim templates")),
    row("CronJobSpec", "startingDeadlineSeconds", Alters(|seconds| seconds == 0, NOT_SENT)),
    row("HorizontalPodAutoscalerSpec", "minReplicas", Alters(|replicas| replicas == 0, NOT_SENT)),
    row("*MetricSource", "target", Alters(target_mismatches_type, "drops a target that does not match its type")),
    row("JobSpec", "manualSelector", Alters(|manual| manual == true, "strips the labels that a manual selector needs")),
    row("ObjectMeta", "labels", Alters(|labels| entries(labels).any(|(key, _)| key == "job-name" || key == "controller-uid"), NEVER_READ)).on(&["CronJob"]),
    row("PodTemplateSpec", "metadata", Alters(has_hidden_key, NEVER_READ)).on(&["ReplicationController"]),

    // Edits
    row("PodDisruptionBudget", "spec", ReplacedOnEdit),
    row("Volume", "ephemeral", ReplacedOnEdit).on(WORKLOADS),
    row("NodeSelectorTerm", "matchFields", ReplacedOnEdit).on(WORKLOADS),
    row("ReplicationControllerSpec", "template", ReplacedOnEdit),
    row("JobSpec", "completions", ReplacedOnEdit).on(&["CronJob"]),
    row("JobSpec", "completionMode", ReplacedOnEdit).on(&["CronJob"]),
    row("JobSpec", "backoffLimitPerIndex", ReplacedOnEdit).on(&["CronJob"]),
    row("JobSpec", "podFailurePolicy", ReplacedOnEdit).on(&["CronJob"]),
    row("StorageClass", "mountOptions", ReplacedOnEdit),
    row("StorageClass", "allowedTopologies", ReplacedOnEdit),
    row("APIServiceSpec", "service", ReplacedOnEdit),
    row("StatefulSetSpec", "revisionHistoryLimit", Caveat(|_| true, REPLACES)),
    row("*TemplateSpec", "metadata", Caveat(is_named, "deletes the object and creates it again, if the name or the namespace changes")).on(WORKLOADS),
    row("Container", "image", Caveat(|_| true, REPLACES)).on(&["Pod"]),
    row("JobSpec", "ttlSecondsAfterFinished", Caveat(|_| true, "has no effect, and the plan never settles")).on(&["Job"]),
    row("Container", "resources", ComputedBlock),
    row("DeploymentSpec", "strategy", ComputedBlock),

    // Values that validation refuses
    row("ContainerPort", "protocol", Rejects(|protocol| protocol == "SCTP", REFUSED)),
    row("Container", "restartPolicy", Rejects(|policy| policy != "Always", REFUSED)),
    row("EmptyDirVolumeSource", "medium", Rejects(|medium| !matches!(text_of(medium), "Memory" | "HugePages" | "HugePages-2Mi" | "HugePages-1Gi"), REFUSED)),
    row("ResourceQuotaSpec", "scopes", Rejects(|scopes| items(scopes).iter().any(is_new_quota_scope), REFUSED)),
    row("ScopedResourceSelectorRequirement", "scopeName", Rejects(is_new_quota_scope, REFUSED)),
    row("JobSpec", "completions", Rejects(|count| count == 0, REFUSED)),
    row("*", "activeDeadlineSeconds", Rejects(|seconds| seconds == 0, REFUSED)),
    row("PodFailurePolicyOnExitCodesRequirement", "values", Rejects(|codes| items(codes).iter().any(|code| code == 0), REFUSED)),
    row("StatefulSetSpec", "revisionHistoryLimit", Rejects(|limit| limit == 0, REFUSED)),
    row("ObjectMeta", "name", Rejects(|name| !is_dns_name(name), "takes only DNS names")).on(FREELY_NAMED),
    row("ObjectMeta", "generateName", Rejects(|_| true, "refuses it beside a name")),
    row("PodDNSConfig", "searches", Rejects(|domains| !items(domains).iter().all(is_dns_name), "takes only DNS names")),
    row("ServiceSpec", "loadBalancerIP", Rejects(|address| text_of(address).parse::<IpAddr>().is_err(), REFUSED)),
    row("ServiceSpec", "loadBalancerSourceRanges", Rejects(|ranges| items(ranges).iter().any(|range| text_of(range).contains(' ')), REFUSED)),
    row("PodSpec", "imagePullSecrets", Rejects(|secrets| items(secrets).iter().any(|secret| text_of(&secret["name"]).is_empty()), CRASHES)),
    row("Capabilities", "*", Rejects(|names| items(names).iter().any(|name| name == ""), CRASHES)),
    row("TypedLocalObjectReference", "apiGroup", Rejects(|group| group == "", REFUSED)),
];

const fn row(owner: &'static str, key: &'static str, quirk: Quirk) -> Row {
    Row {
        owner,
        key,
        kinds: &[],
        quirk,
    }
}

impl Row {
    const fn on(self, kinds: &'static [&'static str]) -> Self {
        Self { kinds, ..self }
    }
}

/// The rows for the fields of one API type.
pub(super) fn rows(owner: &str) -> Vec<&'static Row> {
    ROWS.iter().filter(|row| fits(row.owner, owner)).collect()
}

/// A row's type or key may start or end with `*`.
pub(super) fn fits(pattern: &str, name: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => pattern == name,
    }
}

fn is_empty(value: &Value) -> bool {
    entries(value).next().is_none()
}

fn is_named(metadata: &Value) -> bool {
    ["name", "namespace", "generateName"]
        .iter()
        .any(|key| !text_of(&metadata[*key]).is_empty())
}

fn holds_empty(list: &Value) -> bool {
    items(list).iter().any(is_empty)
}

fn is_dns_name(name: &Value) -> bool {
    text_of(name).split('.').all(|part| {
        part.bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
            && !part.is_empty()
            && part.trim_matches('-') == part
    })
}

fn is_new_quota_scope(scope: &Value) -> bool {
    !matches!(
        text_of(scope),
        "Terminating" | "NotTerminating" | "BestEffort" | "NotBestEffort" | "PriorityClass"
    )
}

fn reorders_values(selector: &Value) -> bool {
    items(&selector["matchExpressions"])
        .iter()
        .any(|requirement| items(&requirement["values"]).len() > 1)
}

/// The provider takes such a volume for the token that admission adds.
fn looks_like_token_volume(name: &Value) -> bool {
    let is_suffix = |rest: &str| {
        rest.bytes()
            .take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
            .count()
            >= 5
    };
    text_of(name).starts_with("kube-api-access") || text_of(name).split("-token-").skip(1).any(is_suffix)
}

fn target_mismatches_type(target: &Value) -> bool {
    let wanted = match text_of(&target["type"]) {
        "Utilization" => "averageUtilization",
        "AverageValue" => "averageValue",
        _ => "value",
    };
    target[wanted].is_null() || entries(target).any(|(key, _)| key != "type" && key != wanted)
}

fn has_hidden_key(metadata: &Value) -> bool {
    entries(&metadata["labels"])
        .chain(entries(&metadata["annotations"]))
        .any(|(key, _)| super::is_hidden_key(key))
}
