//! A Kubernetes object, its identity and field paths, and its YAML.

mod claims;
mod field_set;
mod id;
mod identified;
mod managers;
mod names;
mod part;
mod path;
mod print;
mod read;
mod release;
mod scalar;
mod text;
mod value;

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

pub use claims::{Claims, Mention, Mentioned};
pub use field_set::{FieldSet, keys_of_steps};
pub use id::{ObjectId, group_of, version_of};
pub use identified::identified;
pub use managers::{
    BY_HAND_MANAGER, KUBECTL_MANAGER, MANIFEST_MANAGER, Manager, RESTART_MANAGER, TYPED_MANAGER, Writer,
};
pub use names::{file_name, first_free, first_free_from, snake, without_hash};
pub use part::Part;
pub use path::{FieldPath, FieldPattern, Step};
pub use print::{YamlLine, fits_block, print_yaml, yaml_text};
pub use read::{Document, SyntaxError, read_documents};
pub use release::{ChartFile, Hook, RecordFault, Release, VALUES, objects_in};
pub use scalar::is_sops_ciphertext;
pub use text::{at_most, counted, decoded_text, is_nfc, printable, some_of};
pub use value::{
    entries, entries_in_reading_order, has_values, is_zero, items, reading_rank, scalars_in, spelling, text_of,
    texts_in,
};

/// Where `kubectl apply` keeps the manifest that it last sent.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What `kubectl rollout restart` writes among the annotations of a pod template.
pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// On a claim or a volume that the cluster, and no person, paired with the other.
pub const BOUND_BY_CONTROLLER: &str = "pv.kubernetes.io/bound-by-controller";

/// One object, as a cluster or a file gave it.
#[derive(Debug, Clone)]
pub struct Object {
    pub id: ObjectId,
    /// Everything but `metadata.managedFields`, which is in `managers`.
    pub body: Value,
    pub managers: Vec<Manager>,
    /// Its place, if it was read from a file.
    pub place: Option<Place>,
    /// What Helm has recorded, if it stands for a release.
    pub record: Option<Arc<Result<Release, RecordFault>>>,
}

/// A line of an input file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    pub line: usize,
}

/// Why a value is no Kubernetes object.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum NotAnObject {
    #[error("it has no {0}; add one")]
    Missing(&'static str),
    #[error("its {0} is not text; put the value in quotes")]
    NotText(&'static str),
    #[error("it has generateName and no name, and Terraform needs a fixed one; add metadata.name")]
    Unnamed,
    #[error("its {0} holds a slash or a control character, which Kubernetes refuses; rename it")]
    BadName(&'static str),
    #[error("it is encrypted with SOPS; convert what `sops --decrypt` prints")]
    Encrypted,
}

impl Object {
    pub fn new(mut body: Value) -> Result<Self, NotAnObject> {
        let text = |value: &Value, field: &'static str| match value {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text.clone()),
            _ => Err(NotAnObject::NotText(field)),
        };
        let segment = |value: &Value, field: &'static str| {
            let text = text(value, field)?;
            if text.contains(|c: char| c == '/' || c.is_control()) {
                Err(NotAnObject::BadName(field))
            } else {
                Ok(text)
            }
        };
        let api_version = text(&body["apiVersion"], "apiVersion")?;

        let metadata = &body["metadata"];
        if is_sops_ciphertext(&api_version) || is_sops_ciphertext(text_of(&metadata["name"])) {
            return Err(NotAnObject::Encrypted);
        }
        let id = ObjectId {
            group: group_of(&api_version).into(),
            kind: segment(&body["kind"], "kind")?,
            namespace: segment(&metadata["namespace"], "metadata.namespace")?,
            name: segment(&metadata["name"], "metadata.name")?,
        };
        for (field, value) in [("apiVersion", &api_version), ("kind", &id.kind)] {
            if value.is_empty() {
                return Err(NotAnObject::Missing(field));
            }
        }
        if id.name.is_empty() {
            let generated = metadata["generateName"].is_string();
            return Err(if generated {
                NotAnObject::Unnamed
            } else {
                NotAnObject::Missing("metadata.name")
            });
        }
        let managed = body["metadata"]
            .as_object_mut()
            .and_then(|metadata| metadata.remove("managedFields"));
        Ok(Self {
            id,
            body,
            managers: managed.map(Manager::list).unwrap_or_default(),
            place: None,
            record: None,
        })
    }

    pub fn api_version(&self) -> &str {
        self.body["apiVersion"].as_str().unwrap_or_default()
    }

    pub fn metadata(&self) -> &Value {
        &self.body["metadata"]
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata()["labels"][key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata()["annotations"][key].as_str()
    }

    pub fn resource_version(&self) -> Option<&str> {
        self.metadata()["resourceVersion"].as_str()
    }

    /// Whether an API server has been over it, so that it holds defaults and allocated values.
    pub fn is_stored(&self) -> bool {
        let metadata = self.metadata();
        ["uid", "resourceVersion", "creationTimestamp"]
            .iter()
            .any(|key| metadata[*key].as_str().is_some_and(|v| !v.is_empty()))
    }

    /// Whether Terraform's `kubernetes` backend keeps a state in it, or the lock of one.
    pub fn keeps_a_terraform_state(&self) -> bool {
        let is_labelled = self.label("tfstate") == Some("true");
        let is_shaped_so = || self.id.name.starts_with("tfstate-") && self.body["data"]["tfstate"].is_string();
        self.id.is_secret() && (is_labelled || is_shaped_so())
            || self.id.is("coordination.k8s.io", "Lease") && is_labelled
    }

    /// Moves it into a namespace, or out of any with an empty name.
    pub fn set_namespace(&mut self, namespace: &str) {
        namespace.clone_into(&mut self.id.namespace);
        if let Some(metadata) = self.body["metadata"].as_object_mut() {
            match namespace {
                "" => metadata.remove("namespace"),
                _ => metadata.insert("namespace".into(), namespace.into()),
            };
        }
    }

    pub fn pod_spec(&self) -> Option<(FieldPath, &Value)> {
        let path = self.id.pod_spec_path()?;
        path.get(&self.body).map(|spec| (path.clone(), spec))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
