//! Telling what people made from what a cluster, a controller or another tool keeps.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::object::{LAST_APPLIED, Object, ObjectId, Writer, entries, items};
use crate::schema::is_built_in_group;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// Made by a controller from something else
    Generated,
    /// Part of Kubernetes or of a cloud's add-ons
    BuiltIn,
    /// Helm and Argo CD hooks
    Hook,
    /// Jobs and pods that have ended, and live Jobs with a TTL
    Finished,
    /// Tracked by Helm, Argo CD or Flux
    Managed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skip {
    pub reason: SkipReason,
    /// The evidence, in a few words.
    pub because: String,
}

/// The deployment tool that tracks an object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    Helm { release: String, namespace: String },
    ArgoCd { application: String },
    Flux { kind: &'static str, name: String, namespace: String },
}

/// What other objects say about one, for clusters and dumps that keep no field managers.
#[derive(Debug, Clone, Default)]
pub struct Neighbours {
    /// Claims named so, and then numbered, are a StatefulSet's.
    claim_stems: HashSet<(String, String)>,
    selecting_services: HashSet<(String, String)>,
}

const GENERATED_KINDS: &[(&str, &str)] = &[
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
const BUILT_IN_KINDS: &[(&str, &str)] = &[("", "Node"), ("", "ComponentStatus"), ("storage.k8s.io", "CSINode")];
/// Kind, namespace (`*` for any) and name of what a control plane makes for itself.
const BUILT_IN_NAMES: &[(&str, &str, &[&str])] = &[
    ("Namespace", "", &["default", "kube-system", "kube-public", "kube-node-lease"]),
    ("ServiceAccount", "*", &["default"]),
    ("ConfigMap", "*", &["kube-root-ca.crt", "openshift-service-ca.crt"]),
    (
        "ConfigMap",
        "kube-system",
        &["extension-apiserver-authentication", "kube-apiserver-legacy-service-account-token-tracking"],
    ),
    ("Service", "default", &["kubernetes"]),
    ("Endpoints", "default", &["kubernetes"]),
    ("EndpointSlice", "default", &["kubernetes"]),
    ("ServiceCIDR", "", &["kubernetes"]),
    ("PriorityClass", "", &["system-cluster-critical", "system-node-critical"]),
];
/// Labels and annotations of bootstrap objects and of the add-ons of EKS, GKE, AKS and k3s.
const BUILT_IN_MARKS: &[&str] = &[
    "kubernetes.io/bootstrapping",
    "kube-aggregator.kubernetes.io/automanaged",
    "apf.kubernetes.io/autoupdate-spec",
    "addonmanager.kubernetes.io/mode",
    "eks.amazonaws.com/component",
    "components.gke.io/component-name",
    "components.gke.io/layer",
    "kubernetes.azure.com/managedby",
];
const BUILT_IN_MANAGERS: &[&str] = &["kube-apiserver", "kubeadm", "kube-addon-manager", "eks", "eks-internal", "k3s"];
/// Labels and annotations that a controller puts on what it makes, with what that is.
const GENERATED_MARKS: &[(&str, &str, &str)] = &[
    ("PersistentVolume", "pv.kubernetes.io/provisioned-by", "a provisioned volume"),
    ("Secret", "cert-manager.io/certificate-name", "an issued certificate"),
    ("Secret", "service.beta.openshift.io/originating-service-name", "an issued certificate"),
    ("Secret", "reconcile.external-secrets.io/data-hash", "synced from a secret store"),
    ("Endpoints", "endpoints.kubernetes.io/managed-by", "the endpoints of a selector"),
    ("Endpoints", "control-plane.alpha.kubernetes.io/leader", "a leader's lock"),
    ("ConfigMap", "control-plane.alpha.kubernetes.io/leader", "a leader's lock"),
    ("Pod", "kubernetes.io/config.mirror", "the mirror of a static pod"),
];

impl Neighbours {
    pub fn learn(&mut self, object: &Object) {
        let ObjectId { namespace, name, .. } = &object.id;
        if object.id.is("apps", "StatefulSet") {
            let claims = items(&object.body["spec"]["volumeClaimTemplates"])
                .iter()
                .filter_map(|claim| claim["metadata"]["name"].as_str());
            self.claim_stems.extend(claims.map(|claim| (namespace.clone(), format!("{claim}-{name}"))));
        } else if object.id.is("", "Service") && entries(&object.body["spec"]["selector"]).next().is_some() {
            self.selecting_services.insert((namespace.clone(), name.clone()));
        }
    }
}

/// The reason to skip every object of a kind, if there is one.
pub fn skips_all(group: &str, kind: &str) -> Option<SkipReason> {
    let reasons = [(GENERATED_KINDS, SkipReason::Generated), (BUILT_IN_KINDS, SkipReason::BuiltIn)];
    reasons.into_iter().find(|(kinds, _)| kinds.contains(&(group, kind))).map(|(_, reason)| reason)
}

/// Kinds with many objects of which few are anyone's own, so that their metadata is worth reading first.
pub fn is_mostly_generated(group: &str, kind: &str) -> bool {
    let often = [("", "Pod"), ("", "Endpoints"), ("apps", "ReplicaSet"), ("discovery.k8s.io", "EndpointSlice")];
    often.contains(&(group, kind))
}

/// Every reason to skip the object, the strongest first. Metadata alone shows nearly all of them.
pub fn skips(object: &Object, neighbours: &Neighbours) -> Vec<Skip> {
    let skip = |reason, because: Option<String>| because.map(|because| Skip { reason, because });
    // What is derived inherits labels, which say nothing about the derived object itself.
    if let Some(skip) = skip(SkipReason::BuiltIn, built_in(object))
        .or_else(|| skip(SkipReason::Generated, generated(object, neighbours)))
    {
        return vec![skip];
    }
    let hook = ["helm.sh/hook", "argocd.argoproj.io/hook"]
        .into_iter()
        .find_map(|key| Some(format!("a {} hook", object.annotation(key)?)));
    let managed = owner_of(object).map(|owner| format!("part of {owner}"));
    [skip(SkipReason::Hook, hook), skip(SkipReason::Finished, finished(object)), skip(SkipReason::Managed, managed)]
        .into_iter()
        .flatten()
        .collect()
}

fn has_mark(object: &Object, key: &str) -> bool {
    object.label(key).or_else(|| object.annotation(key)).is_some()
}

/// Whether the object has field managers, and the test picks out all that wrote more than its status.
fn written_only_by(object: &Object, test: impl Fn(&str) -> bool) -> bool {
    let mut writers = object.managers.iter().filter(|manager| manager.subresource.is_empty()).peekable();
    // Whoever creates a bare service account owns no field of it, and so leaves no trace.
    let may_be_a_persons = object.id.is("", "ServiceAccount") && object.id.namespace != "kube-system"
        || object.annotation(LAST_APPLIED).is_some();
    !may_be_a_persons && writers.peek().is_some() && writers.all(|manager| test(&manager.name))
}

fn built_in(object: &Object) -> Option<String> {
    let id = &object.id;
    if controlling_owner(object).is_some() {
        return None;
    }
    let named = is_built_in_group(&id.group)
        && BUILT_IN_NAMES.iter().any(|(kind, namespace, names)| {
            *kind == id.kind && (*namespace == "*" || *namespace == id.namespace) && names.contains(&id.name.as_str())
        });
    if named || BUILT_IN_KINDS.contains(&(&id.group, &id.kind)) {
        return Some("part of every cluster".into());
    }
    // A manifest that a person keeps may copy the labels of a bootstrap object. The server's own copy has no such record.
    let mark = BUILT_IN_MARKS.iter().find(|key| has_mark(object, key));
    if let Some(mark) = mark.filter(|mark| {
        **mark != "kubernetes.io/bootstrapping" || object.is_stored() && object.annotation(LAST_APPLIED).is_none()
    }) {
        return Some(format!("marked {mark}"));
    }
    let of_the_system = id.namespace == "kube-system"
        && id.kind == "ServiceAccount"
        && object.is_stored()
        && object.managers.is_empty()
        && object.annotation(LAST_APPLIED).is_none()
        && (id.name.ends_with("-controller") || CONTROLLER_ACCOUNTS.contains(&id.name.as_str()));
    let by_the_platform = !GENERATED_KINDS.contains(&(&id.group, &id.kind))
        && written_only_by(object, |name| {
            BUILT_IN_MANAGERS.contains(&name)
                || name.starts_with("deploy@")
                || name.starts_with("api-priority-and-fairness")
        });
    (of_the_system || by_the_platform || id.name.starts_with("eks:")).then(|| "made by the control plane".into())
}

/// The accounts of Kubernetes' own controllers whose names do not say so.
const CONTROLLER_ACCOUNTS: &[&str] = &[
    "bootstrap-signer",
    "generic-garbage-collector",
    "horizontal-pod-autoscaler",
    "persistent-volume-binder",
    "pod-garbage-collector",
    "root-ca-cert-publisher",
    "token-cleaner",
    "legacy-service-account-token-cleaner",
];

fn controlling_owner(object: &Object) -> Option<String> {
    let owner = items(&object.metadata()["ownerReferences"]).iter().find(|owner| owner["controller"] == true)?;
    Some(format!("owned by {}/{}", owner["kind"].as_str()?, owner["name"].as_str()?))
}

fn generated(object: &Object, neighbours: &Neighbours) -> Option<String> {
    let id = &object.id;
    let here = |name: &str| (id.namespace.clone(), name.to_owned());
    let marked = GENERATED_MARKS.iter().find(|(kind, key, _)| id.is("", kind) && has_mark(object, key));
    let numbered = id.name.rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
    let evidence = if let Some(owner) = controlling_owner(object) {
        return Some(owner);
    } else if let Some((.., what)) = marked {
        what
    } else if GENERATED_KINDS.contains(&(&id.group, &id.kind)) && object.is_stored() {
        "a record that the cluster keeps"
    } else if object.label("owner") == Some("helm")
        && (id.is_secret() || id.is("", "ConfigMap"))
        && object.label("version").is_some()
    {
        "Helm's record of a release"
    } else if id.is("", "Endpoints") && neighbours.selecting_services.contains(&here(&id.name)) {
        "the endpoints of a selector"
    } else if id.is("", "PersistentVolumeClaim")
        && object.is_stored()
        && object.managers.is_empty()
        && numbered.is_some_and(|(stem, _)| neighbours.claim_stems.contains(&here(stem)))
    {
        "a StatefulSet's claim"
    } else if written_only_by(object, |name| matches!(name, "kube-controller-manager" | "kube-scheduler" | "kubelet")) {
        "made by a Kubernetes controller"
    } else if written_only_by(object, |name| Writer::of(name) == Writer::Controller) {
        return Some(format!(
            "made by {}",
            object.managers.iter().find(|manager| manager.subresource.is_empty())?.name
        ));
    } else if object.metadata()["deletionTimestamp"].is_string() {
        "being deleted"
    } else {
        return None;
    };
    Some(evidence.into())
}

fn finished(object: &Object) -> Option<String> {
    let status = &object.body["status"];
    let evidence = if object.id.is("", "Pod") && (status["phase"] == "Succeeded" || status["phase"] == "Failed") {
        "it has ended"
    } else if !object.id.is("batch", "Job") || !object.is_stored() {
        return None;
    } else if items(&status["conditions"])
        .iter()
        .any(|state| state["status"] == "True" && (state["type"] == "Complete" || state["type"] == "Failed"))
    {
        "it has ended"
    } else if !object.body["spec"]["ttlSecondsAfterFinished"].is_null() {
        "it deletes itself when it ends"
    } else {
        return None;
    };
    Some(evidence.into())
}

/// The `managed-by` label proves nothing: `helm template` writes it too.
pub fn owner_of(object: &Object) -> Option<Owner> {
    for (kind, prefix) in [("HelmRelease", "helm"), ("Kustomization", "kustomize")] {
        let label = |key: &str| object.labels()?.get(&format!("{prefix}.toolkit.fluxcd.io/{key}"))?.as_str();
        if let Some(name) = label("name") {
            return Some(Owner::Flux {
                kind,
                name: name.into(),
                namespace: label("namespace").unwrap_or_default().into(),
            });
        }
    }
    let by_argo = object.managers.iter().any(|manager| {
        matches!(manager.name.as_str(), "argocd-controller" | "argocd-application-controller")
            && manager.subresource.is_empty()
    });
    let application = object
        .annotation("argocd.argoproj.io/tracking-id")
        .and_then(|tracking| tracking.split(':').next())
        .or_else(|| object.label("argocd.argoproj.io/instance"))
        .or_else(|| object.label("app.kubernetes.io/instance").filter(|_| by_argo));
    if let Some(application) = application {
        return Some(Owner::ArgoCd { application: application.into() });
    }
    let release = object.annotation("meta.helm.sh/release-name")?.into();
    Some(Owner::Helm {
        release,
        namespace: object.annotation("meta.helm.sh/release-namespace").unwrap_or_default().into(),
    })
}

impl Owner {
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Helm { .. } => "Helm",
            Self::ArgoCd { .. } => "Argo CD",
            Self::Flux { .. } => "Flux",
        }
    }

    /// How to make the tool let go without deleting anything.
    pub fn handover(&self) -> &'static str {
        match self {
            Self::Helm { .. } => {
                "After the first apply, delete Helm's release records (its Secrets labelled owner=helm). Never run helm uninstall: it deletes the objects."
            }
            Self::ArgoCd { .. } => {
                "Before the first apply, delete the application with --cascade=false, which leaves the objects in place."
            }
            Self::Flux { .. } => {
                "Before the first apply, suspend it with flux suspend and then delete it: a suspended one leaves its objects in place."
            }
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Helm { release, namespace } => write!(f, "Helm release {namespace}/{release}"),
            Self::ArgoCd { application } => write!(f, "Argo CD application {application}"),
            Self::Flux { kind, name, namespace } => write!(f, "Flux {kind} {namespace}/{name}"),
        }
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Generated => "generated",
            Self::BuiltIn => "built-in",
            Self::Hook => "hook",
            Self::Finished => "finished",
            Self::Managed => "managed",
        })
    }
}
