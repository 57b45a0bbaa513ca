//! What people changed in an object that the cluster made.

use std::collections::{BTreeMap, BTreeSet};

use super::shipped::{is_add_on, is_in_every_cluster};
use crate::object::{
    FieldPath, FieldSet, LAST_APPLIED, Manager, Object, Part, RESTART_MANAGER, TYPED_MANAGER, Writer, entries,
    keys_of_steps,
};

/// Keys that tools and the server write along with an edit.
const BOOKKEEPING: &[&str] = &[
    LAST_APPLIED,
    "kubernetes.io/metadata.name",
    "kubernetes.io/change-cause",
];
const ACCOUNT_SETTINGS: &[&str] = &["imagePullSecrets", "automountServiceAccountToken"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edits {
    /// The keys of labels, annotations and a ConfigMap's data.
    pub parts: BTreeMap<Part, BTreeSet<String>>,
    /// The other fields. Only a default service account has a resource that carries those.
    pub elsewhere: BTreeSet<FieldPath>,
}

impl Edits {
    /// Metadata alone shows the edits, where there are field managers.
    pub(super) fn of(object: &Object) -> Self {
        if object.managers.is_empty() {
            Self::by_content(object)
        } else {
            Self::by_managers(object)
        }
    }

    fn by_managers(object: &Object) -> Self {
        let mut edits = Self::default();
        for manager in object.managers.iter().filter(|manager| is_an_editor(manager, object)) {
            for steps in FieldSet::of(&manager.fields()).iter() {
                edits.add(object, &keys_of_steps(steps));
            }
        }
        edits
    }

    /// A new namespace or default account is bare, so whatever it holds is an edit.
    fn by_content(object: &Object) -> Self {
        let mut edits = Self::default();
        let starts_bare = object.id.is("", "Namespace") || object.id.is_default_account();
        if !starts_bare || is_add_on(object) {
            return edits;
        }
        for map in ["labels", "annotations"] {
            for (key, _) in entries(&object.metadata()[map]) {
                edits.add(object, &["metadata", map, key]);
            }
        }
        for key in ACCOUNT_SETTINGS.iter().filter(|key| !object.body[**key].is_null()) {
            edits.add(object, &[key]);
        }
        edits
    }

    fn add(&mut self, object: &Object, keys: &[&str]) {
        let is_config_map = object.id.is("", "ConfigMap");
        let (part, key) = match keys {
            [.., key] if BOOKKEEPING.contains(key) => return,
            ["metadata", "labels", key] => (Part::Labels, key),
            ["metadata", "annotations", key] => (Part::Annotations, key),
            ["data", key] if is_config_map => (Part::Data, key),
            // A claim on a map comes with the claims on its entries.
            [] | [.., "metadata" | "labels" | "annotations"] | ["data" | "spec"] | ["status", ..] => return,
            _ => {
                self.elsewhere
                    .insert(keys.iter().fold(FieldPath::default(), |path, key| path.key(key)));
                return;
            }
        };
        self.parts.entry(part).or_default().insert((*key).to_owned());
    }

    /// Whether some resource would carry any of them.
    pub(super) fn can_be_taken(&self, object: &Object) -> bool {
        !self.parts.is_empty() || object.id.is_default_account() && !self.elsewhere.is_empty()
    }

    pub fn carried_fields(&self) -> Vec<FieldPath> {
        self.parts
            .iter()
            .flat_map(|(part, keys)| keys.iter().map(|key| part.field().key(key)))
            .collect()
    }
}

/// Whether the manager stands for a person, or for the resources that took a person's edits over.
pub(super) fn is_an_editor(manager: &Manager, object: &Object) -> bool {
    if Part::of_manager(&manager.name).is_some() {
        return true;
    }
    if manager.name == TYPED_MANAGER {
        return object.id.is_default_account();
    }
    let is_person = Writer::of(&manager.name) == Writer::Person && manager.subresource != "status";
    // Platforms install their add-ons with kubectl and Helm too, so there only a later change is a person's.
    let is_no_installer = manager.is_amendment() || is_in_every_cluster(object) && !is_add_on(object);
    is_person && is_no_installer && !matches!(manager.name.as_str(), RESTART_MANAGER | "before-first-apply")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn object(kind: &str, metadata: Value) -> Object {
        Object::new(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})).unwrap()
    }

    fn written_by(manager: &str, fields: Value) -> Value {
        json!({"manager": manager, "operation": "Update", "fieldsV1": fields})
    }

    fn carried(object: &Object) -> Vec<String> {
        let fields = Edits::of(object).carried_fields();
        fields.iter().map(FieldPath::to_string).collect()
    }

    #[test]
    fn in_an_add_on_only_a_later_change_is_a_persons() {
        let managers = [
            written_by(
                "kubectl-client-side-apply",
                json!({"f:data": {".": {}, "f:Corefile": {}}}),
            ),
            written_by("kubectl-edit", json!({"f:data": {"f:stubs": {}}})),
        ];
        let labels = json!({"addonmanager.kubernetes.io/mode": "EnsureExists"});
        let metadata = json!({"name": "dns", "namespace": "kube-system", "labels": labels, "managedFields": managers});
        assert_eq!(carried(&object("ConfigMap", metadata)), ["data.stubs"]);
    }

    #[test]
    fn without_managers_a_namespace_shows_its_edits_by_what_it_holds() {
        let labels = json!({"kubernetes.io/metadata.name": "default", "team": "shop"});
        let metadata = json!({"name": "default", "labels": labels, "annotations": {LAST_APPLIED: "{}"}});
        assert_eq!(carried(&object("Namespace", metadata)), ["metadata.labels.team"]);
    }

    #[test]
    fn only_a_default_account_carries_an_edit_outside_its_maps() {
        let can_be_taken = |kind: &str, name: &str, fields: Value| {
            let managers = [written_by("kubectl-patch", fields)];
            let edited = object(
                kind,
                json!({"name": name, "namespace": "default", "managedFields": managers}),
            );
            let edits = Edits::of(&edited);
            assert_eq!(edits.elsewhere.len(), 1);
            edits.can_be_taken(&edited)
        };
        assert!(can_be_taken(
            "ServiceAccount",
            "default",
            json!({"f:imagePullSecrets": {}})
        ));
        assert!(!can_be_taken(
            "Service",
            "kubernetes",
            json!({"f:spec": {"f:type": {}}})
        ));
    }
}
