//! An object's `managedFields`: who wrote which field.

use serde_json::Value;

use super::{Part, text_of};

/// The field manager of `kubernetes_manifest`.
pub const MANIFEST_MANAGER: &str = "Terraform";
/// The field manager of the typed resources.
pub const TYPED_MANAGER: &str = "HashiCorp";
/// The field manager of `kubectl_manifest`, and of `kubectl apply --server-side`.
pub const KUBECTL_MANAGER: &str = "kubectl";
/// The field manager of `kubectl rollout restart`.
pub const RESTART_MANAGER: &str = "kubectl-rollout";
/// Holds, after a hand-over, what people changed in a built-in object and Terraform does not carry.
pub const BY_HAND_MANAGER: &str = "edited-by-hand";

/// One entry of `metadata.managedFields`.
#[derive(Debug, Clone)]
pub struct Manager {
    pub name: String,
    /// Server-side apply, which owns only what it sent. An update also owns the defaults that it caused.
    pub applied: bool,
    pub subresource: String,
    /// The version whose fields it names.
    pub api_version: String,
    /// When it last changed the object. Empty where the server noted none.
    pub time: String,
    /// Kept as text: the tree is several times the size of the object, and is needed only while converting.
    fields: String,
}

impl Manager {
    pub(super) fn list(managed_fields: Value) -> Vec<Self> {
        let text = |value: &Value| text_of(value).to_owned();
        super::items(&managed_fields)
            .iter()
            .map(|entry| Self {
                name: text(&entry["manager"]),
                applied: entry["operation"] == "Apply",
                subresource: text(&entry["subresource"]),
                api_version: text(&entry["apiVersion"]),
                time: text(&entry["time"]),
                fields: entry["fieldsV1"].to_string(),
            })
            .collect()
    }

    /// Who is behind it, as far as its name and its way of writing tell.
    pub fn writer(&self) -> Writer {
        match Writer::of(&self.name) {
            _ if self.subresource == "status" => Writer::Controller,
            Writer::Unknown if self.subresource == "scale" => Writer::Controller,
            // A pipeline that applies under a name of its own.
            Writer::Unknown if self.applied => Writer::Person,
            writer => writer,
        }
    }

    pub fn operation(&self) -> &'static str {
        if self.applied { "Apply" } else { "Update" }
    }

    /// Whether it is a command that changes an existing object, and so claims just the fields that it changed.
    pub fn is_amendment(&self) -> bool {
        const COMMANDS: &[&str] = &[
            "kubectl-edit",
            "kubectl-patch",
            "kubectl-set",
            "kubectl-label",
            "kubectl-annotate",
        ];
        let name = self.name.as_str();
        self.subresource == "scale" || COMMANDS.contains(&name) || matches!(name, RESTART_MANAGER | BY_HAND_MANAGER)
    }

    /// Whether it wrote through a subresource, or only says how the object is doing.
    pub fn only_reports(&self) -> bool {
        // Where a kind has no status subresource, its controller writes the status as it would any field.
        let has_only_status = || {
            let fields = self.fields();
            !fields["f:status"].is_null() && fields["f:spec"].is_null()
        };
        !self.subresource.is_empty() || self.fields.contains("f:status") && has_only_status()
    }

    /// Roughly how much it owns.
    pub fn size(&self) -> usize {
        self.fields.len()
    }

    /// The `fieldsV1` tree.
    pub fn fields(&self) -> Value {
        serde_json::from_str(&self.fields).unwrap_or_default()
    }
}

/// Who is behind a field manager, as far as its name tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// A person, or a tool that applies what people wrote.
    Person,
    /// Terraform, which also sends defaults and whatever else it has read.
    Terraform,
    Controller,
    Unknown,
}

impl Writer {
    pub fn of(manager: &str) -> Self {
        const PEOPLES_TOOLS: &[&str] = &[
            "kubectl",
            "helm",
            "argocd-controller",
            "argocd-application-controller",
            "kustomize",
            "pulumi",
            "kapp",
            "k9s",
            "mozilla",
            "dashboard",
            "node-fetch",
            "openapi-generator",
            "curl",
            "skaffold",
            "tilt",
            "before-first-apply",
            BY_HAND_MANAGER,
        ];
        const CONTROLLER_WORDS: &[&str] = &[
            "controller",
            "operator",
            "injector",
            "certgen",
            "kubelet",
            "scheduler",
            "apiserver",
            "autoscaler",
            "keda",
            "provisioner",
            "pilot-discovery",
            "reloader",
            "external-secrets",
        ];
        let name = manager.to_lowercase();
        if matches!(name.as_str(), "terraform" | "hashicorp" | "opentofu")
            || name.starts_with("terraform-provider")
            || Part::of_manager(manager).is_some()
        {
            Self::Terraform
        } else if name == "oc" || PEOPLES_TOOLS.iter().any(|tool| name.starts_with(tool)) {
            Self::Person
        } else if name == "manager"
            || name.starts_with("cert-manager")
            || CONTROLLER_WORDS.iter().any(|word| name.contains(word))
        {
            Self::Controller
        } else {
            Self::Unknown
        }
    }
}
