//! Which objects a state holds, and at which addresses. It keeps only names, never a value.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::object::{FieldPath, FieldPattern, ObjectId, Part, entries, group_of, items, text_of};
use crate::sides::{Description, Mapped, MappedState, Method};
use crate::terraform::{Address, StateFault, StateFile, typed_object};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Holdings {
    /// With the serial, it tells a copy of a state from another state.
    lineage: String,
    serial: u64,
    pub instances: Vec<Holding>,
}

/// One instance of a resource.
#[derive(Debug, Clone, PartialEq)]
pub struct Holding {
    pub address: Address,
    /// The provider configuration, as the state spells it. All that shares one is in one cluster.
    pub provider: Arc<str>,
    pub held: Held,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Held {
    /// With the namespace that the state gives, whatever the kind's scope.
    pub id: ObjectId,
    /// For a release, the second in which it was first deployed.
    pub uid: Option<String>,
    pub extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Extent {
    Whole,
    /// All of an object that is meant to go away by itself.
    Fleeting,
    Fields(Vec<FieldPattern>),
    /// A Helm release, and so each of its objects.
    Release,
}

impl Holdings {
    pub fn of(state: &MappedState) -> Result<Self, StateFault> {
        let mut instances = Vec::new();
        for (instance, mapped) in &state.resources {
            let resource_type = &instance.address.resource_type;
            match held_by(resource_type, &instance.attributes, mapped) {
                Some(held) => instances.push(Holding {
                    address: instance.address.clone(),
                    provider: instance.provider.as_str().into(),
                    held,
                }),
                None if Mapped::knows(resource_type) => {
                    return Err(StateFault::UnknownShape(instance.resource().to_string()));
                }
                None => {}
            }
        }
        Ok(Self {
            lineage: state.lineage.clone(),
            serial: state.serial,
            instances,
        })
    }

    pub fn of_file(state: &StateFile) -> Result<Self, StateFault> {
        Self::of(&MappedState::of(state)?)
    }

    pub fn by_address(self) -> HashMap<Address, Held> {
        self.instances.into_iter().map(|it| (it.address, it.held)).collect()
    }
}

fn held_by(resource_type: &str, attributes: &Value, mapped: &Mapped) -> Option<Held> {
    let (id, uid, extent) = match mapped {
        Mapped::Object(it) if it.method == Method::Part => (it.id.clone(), None, Extent::Fields(fields_of(it))),
        Mapped::Object(it) if it.is_fleeting() => (it.id.clone(), it.uid.clone(), Extent::Fleeting),
        Mapped::Object(it) => (id_as_read(it), uid_as_read(it), Extent::Whole),
        Mapped::Release(it) => (
            it.id.clone(),
            it.first_deployed.map(|second| second.to_string()),
            Extent::Release,
        ),
        // A signing request is deleted once it is signed.
        Mapped::Nothing => (typed_object(resource_type, attributes)?, None, Extent::Fleeting),
        Mapped::Untold(_) => {
            let uid = attributes["uid"].as_str().or(attributes["metadata"][0]["uid"].as_str());
            (named_by(resource_type, attributes)?, uid.map(Into::into), Extent::Whole)
        }
    };
    let uid = uid.filter(|uid| !uid.is_empty());
    Some(Held { id, uid, extent })
}

/// A manifest may leave its namespace to the provider, which then has it in what it has read.
fn id_as_read(description: &Description) -> ObjectId {
    let namespace = description.read_back["metadata"]["namespace"].as_str();
    ObjectId {
        namespace: namespace.unwrap_or(&description.id.namespace).into(),
        ..description.id.clone()
    }
}

fn uid_as_read(description: &Description) -> Option<String> {
    let uid = description.read_back["metadata"]["uid"].as_str();
    uid.map(Into::into).or(description.uid.clone())
}

/// A resource whose fields cannot be told may still say which object is its own.
fn named_by(resource_type: &str, attributes: &Value) -> Option<ObjectId> {
    let as_kubectl_does = || {
        let group = group_of(attributes["api_version"].as_str()?);
        let (kind, name) = (attributes["kind"].as_str()?, attributes["name"].as_str()?);
        Some(ObjectId::new(group, kind, text_of(&attributes["namespace"]), name))
    };
    typed_object(resource_type, attributes).or_else(as_kubectl_does)
}

/// The keys and the variables that a resource for a part of an object holds.
fn fields_of(part: &Description) -> Vec<FieldPattern> {
    let at = |field: &FieldPath| field.get(&part.fields).unwrap_or(&Value::Null);
    let pod_spec = part.id.pod_spec_path().unwrap_or("spec.template.spec".into());
    let template_annotations = pod_spec.parent().unwrap_or_default().key("metadata").key("annotations");
    let mut fields = Vec::new();
    for map in Part::ALL.map(Part::field).iter().chain([&template_annotations]) {
        fields.extend(entries(at(map)).map(|(key, _)| map.key(key).to_string()));
    }
    for list in ["initContainers", "containers"].map(|list| pod_spec.key(list)) {
        for container in items(at(&list)) {
            let container_name = text_of(&container["name"]);
            let names = items(&container["env"]).iter().map(|it| text_of(&it["name"]));
            fields.extend(names.map(|name| format!("{list}[name={container_name:?}].env[name={name:?}]")));
        }
    }
    fields.into_iter().flat_map(FieldPattern::try_from).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn held(resource_type: &str, attributes: Value) -> Held {
        let held = held_by(resource_type, &attributes, &Mapped::of(resource_type, &attributes));
        held.unwrap_or_else(|| panic!("{resource_type} holds nothing"))
    }

    #[test]
    fn each_type_names_its_object() {
        let typed = json!({"metadata": [{"name": "b", "namespace": "a"}]});
        let head =
            json!({"apiVersion": "extensions/v1beta1", "kind": "Ingress", "metadata": {"name": "b", "namespace": "a"}});
        let kubectl = json!({"api_version": "v1", "kind": "Service", "name": "b", "namespace": "a"});
        for (resource_type, attributes, id) in [
            ("kubernetes_daemonset", typed.clone(), "DaemonSet.apps/a/b"),
            ("kubernetes_ingress", typed.clone(), "Ingress.networking.k8s.io/a/b"),
            ("kubernetes_daemon_set_v1", typed.clone(), "DaemonSet.apps/a/b"),
            (
                "kubernetes_horizontal_pod_autoscaler_v2beta2",
                typed.clone(),
                "HorizontalPodAutoscaler.autoscaling/a/b",
            ),
            (
                "kubernetes_default_service_account",
                typed.clone(),
                "ServiceAccount/a/b",
            ),
            ("kubernetes_secret_v1_data", typed, "Secret/a/b"),
            (
                "kubernetes_manifest",
                json!({"manifest": null, "object": {"value": head, "type": []}}),
                "Ingress.networking.k8s.io/a/b",
            ),
            (
                "kustomization_resource",
                json!({"manifest": head.to_string()}),
                "Ingress.networking.k8s.io/a/b",
            ),
            ("kubectl_manifest", kubectl, "Service/a/b"),
        ] {
            assert_eq!(held(resource_type, attributes).id.to_string(), id);
        }
    }

    #[test]
    fn a_release_reads_alike_from_both_versions_of_its_provider() {
        let deployed = json!({"first_deployed": 17, "values": "{}"});
        for metadata in [json!([deployed]), deployed] {
            let release = held(
                "helm_release",
                json!({"name": "b", "namespace": "a", "metadata": metadata}),
            );
            assert_eq!(
                (release.id, release.uid),
                (ObjectId::release("a", "b"), Some("17".into()))
            );
        }
    }

    #[test]
    fn a_job_that_deletes_itself_is_fleeting() {
        for (ttl, extent) in [("", Extent::Whole), ("60", Extent::Fleeting)] {
            let job = json!({"metadata": [{"name": "b"}], "spec": [{"ttl_seconds_after_finished": ttl}]});
            assert_eq!(held("kubernetes_job_v1", job).extent, extent);
        }
    }

    #[test]
    fn a_manifest_is_known_by_what_the_provider_has_read() {
        let typed = |metadata| json!({"type": [], "value": {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}});
        let read = json!({"name": "b", "namespace": "a", "uid": "7"});
        let pod = held(
            "kubernetes_manifest",
            json!({"manifest": typed(json!({"name": "b"})), "object": typed(read)}),
        );
        assert_eq!((pod.id.to_string(), pod.uid), ("Pod/a/b".into(), Some("7".into())));
    }

    #[test]
    fn a_part_holds_only_its_own_keys_and_variables() {
        let variables = json!({"api_version": "apps/v1", "kind": "Deployment", "metadata": [{"name": "b"}],
            "container": "web", "env": [{"name": "MODE", "value": "on"}]});
        let labels = json!({"api_version": "v1", "kind": "Node", "metadata": [{"name": "b"}], "labels": {"a/b": "c"}});
        for (resource_type, attributes, field) in [
            (
                "kubernetes_env",
                variables,
                r#"spec.template.spec.containers[name="web"].env[name="MODE"]"#,
            ),
            ("kubernetes_labels", labels, r#"metadata.labels["a/b"]"#),
        ] {
            let pattern = FieldPattern::try_from(field.to_owned()).expect("a pattern");
            assert_eq!(held(resource_type, attributes).extent, Extent::Fields(vec![pattern]));
        }
    }

    #[test]
    fn no_value_is_kept_and_a_resource_that_names_no_object_is_a_fault() {
        let holdings = |name: Value| {
            let attributes = json!({"metadata": [{"name": name}], "data": {"key": "hunter2"}});
            let resource = json!({"mode": "managed", "type": "kubernetes_secret", "name": "s", "instances": [{"attributes": attributes}]});
            let state = json!({"version": 4, "resources": [resource]}).to_string();
            Holdings::of_file(&StateFile::parse(state.as_bytes())?)
        };
        assert!(!format!("{:?}", holdings("db".into()).expect("a state")).contains("hunter2"));
        let fault = holdings(json!(["hunter2"])).expect_err("a fault").to_string();
        assert!(
            fault.contains("kubernetes_secret.s holds") && !fault.contains("hunter2"),
            "{fault}"
        );
    }
}
