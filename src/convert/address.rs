//! The labels that an object goes by, and the ids that import it.

use crate::object::Object;
use crate::provider::{Form, kind_of_type};
use crate::terraform::Address;

/// The names that an object goes by, whichever form it takes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    /// Under a typed resource, whose type names the kind.
    pub typed: String,
    /// Under a manifest.
    pub general: String,
    /// The start of the names of its variables and files. A rename leaves it alone, since others supply the values.
    pub stem: String,
}

impl Address {
    pub(super) fn labelled(resource_type: &str, label: &Label) -> Self {
        Self::new(
            resource_type,
            if names_a_kind(resource_type) {
                &label.typed
            } else {
                &label.general
            },
        )
    }
}

/// Whether a resource type is for one kind, so that its labels need not name the kind.
pub fn names_a_kind(resource_type: &str) -> bool {
    kind_of_type(resource_type).is_some()
}

pub(super) fn import_id(object: &Object, form: Form) -> String {
    let (api_version, kind, name) = (object.api_version(), &object.id.kind, &object.id.name);
    match (form, object.id.namespace.as_str()) {
        (Form::Typed, "") => name.clone(),
        (Form::Typed | Form::Release, namespace) => format!("{namespace}/{name}"),
        (Form::Manifest, "") => format!("apiVersion={api_version},kind={kind},name={name}"),
        (Form::Manifest, namespace) => {
            format!("apiVersion={api_version},kind={kind},namespace={namespace},name={name}")
        }
        (Form::Kubectl, "") => format!("{api_version}//{kind}//{name}"),
        (Form::Kubectl, namespace) => format!("{api_version}//{kind}//{name}//{namespace}"),
    }
}
