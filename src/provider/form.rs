//! The kinds of resource that can carry an object.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{HELM_RELEASE, Provider, kind_of_type};
use crate::object::Part;

/// The kind of Terraform resource that carries an object.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// kubernetes_deployment_v1 and its kin
    #[default]
    Typed,
    /// kubernetes_manifest
    Manifest,
    /// kubectl_manifest, from the third-party provider alekc/kubectl
    Kubectl,
    /// helm_release, which only a release takes, so that nobody chooses it
    #[value(skip)]
    #[serde(skip_deserializing)]
    Release,
}

impl Form {
    /// Those that an object can take.
    pub const ALL: [Self; 3] = [Self::Typed, Self::Manifest, Self::Kubectl];

    /// `None` for a type that holds no Kubernetes object, or that Landfall does not know.
    pub fn of_resource_type(resource_type: &str) -> Option<Self> {
        let is_typed = kind_of_type(resource_type).is_some() || Part::of_resource_type(resource_type).is_some();
        let untyped = [Self::Manifest, Self::Kubectl, Self::Release]
            .into_iter()
            .find(|form| form.resource() == resource_type);
        untyped.or(is_typed.then_some(Self::Typed))
    }

    pub fn provider(self) -> Provider {
        match self {
            Self::Typed | Self::Manifest => Provider::Kubernetes,
            Self::Kubectl => Provider::Kubectl,
            Self::Release => Provider::Helm,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Typed => "typed",
            Self::Manifest => "manifest",
            Self::Kubectl => "kubectl",
            Self::Release => "release",
        }
    }

    /// How a sentence refers to it. For all but the typed form, this is its resource type.
    pub fn resource(self) -> &'static str {
        match self {
            Self::Typed => "the typed resource",
            Self::Manifest => "kubernetes_manifest",
            Self::Kubectl => "kubectl_manifest",
            Self::Release => HELM_RELEASE,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
