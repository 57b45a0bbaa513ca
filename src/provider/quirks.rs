//! The ways in which a typed resource can depart from the API. Its JSON schema shows none of them.

use serde_json::Value;

use crate::object::FieldPath;

/// Has the schema of a service account, but on creation waits for the one that the cluster makes.
pub const DEFAULT_ACCOUNT: &str = "kubernetes_default_service_account_v1";

/// Holds a PersistentVolume's source, which the API has directly under `spec`.
pub(super) const GROUPING_BLOCK: &str = "persistent_volume_source";

#[derive(Debug)]
pub(super) struct Row {
    /// The API type, such as `PodSpec`.
    pub owner: &'static str,
    pub key: &'static str,
    /// The kinds that it holds for. Empty for all.
    pub kinds: &'static [&'static str],
    pub quirk: Quirk,
}

#[derive(Debug)]
pub enum Quirk {
    /// The attribute has another name than the field.
    Named(&'static str),
    /// A file mode, written as an octal string.
    Octal,
    /// Base64 in the API, and plain text in Terraform.
    Decoded,
    /// Validation refuses, or the provider crashes on, the values that the test picks out.
    Rejects(fn(&Value) -> bool, &'static str),
    /// The provider sends or reads something else for the values that the test picks out.
    Alters(fn(&Value) -> bool, &'static str),
    /// Kubernetes lets this field be edited in place, and the provider would replace the object.
    ReplacedOnEdit,
    /// An edit goes wrong as the text says, for the values that the test picks out. It is too rare to rule the form out.
    Caveat(fn(&Value) -> bool, &'static str),
    /// The provider fills an absent block from the state, so what is inside it counts as absent too.
    ComputedBlock,
    /// An import takes an item that is named as the account's token for the cluster's own, and never reads it again.
    HidesOwnToken,
    /// An empty block is read as absent, so writing one would never settle.
    OmittedWhenEmpty,
    /// Leaving out the server's default would not give the server's default.
    AlwaysWritten,
    /// Terraform reorders it as a set, and the order means nothing.
    Unordered,
    /// The cluster may fill it in, and an update would wipe that or replace the object.
    IgnoredWhenAbsent,
    /// What becomes of the field where the object does not have it.
    WhenAbsent(Absent),
}

#[derive(Debug, Clone, Copy)]
pub enum Absent {
    /// The provider reads absence as its own default, so nothing differs.
    ReadAsDefault,
    /// The provider's default means the same as absence, but adopting writes it into the object.
    AddedByApply,
    /// As `AddedByApply`, but `ignore_changes` safely keeps it out.
    Ignored,
    /// Only the zero value, written out, stands for absence.
    WrittenAsZero,
    /// The provider would send something else, so the value that absence means is written out.
    Spelt(fn() -> Value),
    /// As `Spelt`, with the value that the pod's service account gives.
    FromServiceAccount,
    /// As `Spelt`, with the value that the pod's security context gives.
    FromPod,
    /// No HCL stands for absence, where the test picks out the field's parent.
    Impossible(fn(&Value) -> bool, &'static str),
}

/// What the provider does when a resource's HCL differs from the object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UpdateMethod {
    /// Patches the object.
    Patches,
    /// Patches the object, and its pods roll.
    Rolls,
    /// Sends the whole object, without what the HCL does not hold.
    Overwrites,
    /// Destroys the object and creates another, for most of its spec.
    Replaces,
    /// As `Replaces`, and an update in place never sends the pod spec, so ignoring part of that is safe.
    ReplacesPods,
}

pub fn update_of(kind: &str) -> UpdateMethod {
    match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" => UpdateMethod::Rolls,
        "CronJob" | "Ingress" | "IngressClass" => UpdateMethod::Overwrites,
        "Job" | "Pod" => UpdateMethod::ReplacesPods,
        "ReplicationController" | "PersistentVolume" | "PersistentVolumeClaim" | "PodDisruptionBudget" => {
            UpdateMethod::Replaces
        }
        _ => UpdateMethod::Patches,
    }
}

/// The subtree that the typed resource sends whole when these fields change, so that all else in it is lost.
pub fn rewritten_by_update(kind: &str, changed: &[FieldPath]) -> Option<FieldPath> {
    let subtree = FieldPath::from(match kind {
        _ if update_of(kind) == UpdateMethod::Overwrites => "",
        "Deployment" | "DaemonSet" | "ReplicationController" | "LimitRange" | "ResourceQuota" | "APIService" => "spec",
        "StatefulSet" => "spec.template",
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => "webhooks",
        _ => return None,
    });
    changed.iter().any(|field| subtree.covers(field)).then_some(subtree)
}

/// Whether an attribute of a typed resource only says how the provider works, or what it has seen.
pub fn only_steers_the_provider(attribute: &str) -> bool {
    attribute.starts_with("wait_")
        || matches!(
            attribute,
            "id" | "timeouts" | "status" | "target_state" | "default_secret_name"
        )
}

/// The fields whose change makes the typed resource delete the object and create it again.
pub fn fields_that_force_replacement(kind: &str) -> &'static [&'static str] {
    match kind {
        "Deployment" | "DaemonSet" => &["spec.selector"],
        "StatefulSet" => &[
            "spec.selector",
            "spec.serviceName",
            "spec.podManagementPolicy",
            "spec.revisionHistoryLimit",
            "spec.volumeClaimTemplates",
        ],
        "Job" => &[
            "spec.template.spec",
            "spec.completions",
            "spec.completionMode",
            "spec.podFailurePolicy",
        ],
        "CronJob" => &[
            "spec.jobTemplate.spec.completions",
            "spec.jobTemplate.spec.completionMode",
        ],
        "Pod" => &["spec.containers", "spec.initContainers", "spec.volumes"],
        "PodDisruptionBudget" => &["spec"],
        "Service" => &["spec.clusterIP", "spec.loadBalancerClass"],
        "Secret" => &["type"],
        "PersistentVolumeClaim" => &[
            "spec.accessModes",
            "spec.storageClassName",
            "spec.volumeName",
            "spec.volumeMode",
            "spec.selector",
        ],
        "PersistentVolume" => &["spec.csi", "spec.nfs", "spec.hostPath", "spec.local", "spec.volumeMode"],
        "RoleBinding" | "ClusterRoleBinding" => &["roleRef"],
        "StorageClass" => &[
            "provisioner",
            "parameters",
            "volumeBindingMode",
            "mountOptions",
            "allowedTopologies",
        ],
        "PriorityClass" => &["value", "preemptionPolicy"],
        "RuntimeClass" => &["handler"],
        "ResourceQuota" => &["spec.scopes"],
        "APIService" => &["spec.service"],
        _ => &[],
    }
}

/// How to stop an apply from waiting, which makes the first plan show an update and can hang on what is created later.
pub struct NoWait {
    pub attribute: &'static str,
    /// As HCL.
    pub value: &'static str,
    /// Whether an import reads another value, so that the first plan would show this one.
    pub differs_on_import: bool,
}

pub fn no_wait(kind: &str) -> Option<NoWait> {
    let (attribute, value) = match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" => ("wait_for_rollout", "false"),
        "Job" => ("wait_for_completion", "false"),
        "Service" => ("wait_for_load_balancer", "false"),
        "Secret" => ("wait_for_service_account_token", "false"),
        "PersistentVolumeClaim" => ("wait_until_bound", "false"),
        "Pod" => ("target_state", r#"["Pending", "Running", "Succeeded"]"#),
        _ => return None,
    };
    Some(NoWait {
        attribute,
        value,
        differs_on_import: matches!(kind, "PersistentVolumeClaim" | "Pod"),
    })
}

/// Whether a typed resource sends this value of its own accord, and the object behaves as it would without it.
pub fn is_filler(key: &str, value: &Value) -> bool {
    match key {
        "automountServiceAccountToken" | "enableServiceLinks" | "allowPrivilegeEscalation" => value == true,
        "shareProcessNamespace"
        | "privileged"
        | "readOnlyRootFilesystem"
        | "runAsNonRoot"
        | "optional"
        | "readOnly"
        | "immutable"
        | "manualSelector"
        | "hostProcess" => value == false,
        "mountPropagation" => value == "None",
        "operator" => value == "Equal",
        "fsType" | "value" => value == "",
        "backoffLimit" => value == 6,
        "parallelism" => value == 1,
        _ => false,
    }
}

/// Whether the provider hides this label or annotation of an object until the HCL has written it.
pub fn is_hidden_key(key: &str) -> bool {
    let domain = key.split('/').next().unwrap_or(key);
    domain.ends_with("kubernetes.io") && !matches!(domain, "app.kubernetes.io" | "service.beta.kubernetes.io")
        || key.contains("deprecated.daemonset.template.generation")
}
