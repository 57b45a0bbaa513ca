//! The resources that hold only some fields of an object.

use serde_json::{Value, json};

use crate::convert::{encoded_texts, values_of_attributes};
use crate::object::{ObjectId, group_of, text_of};

/// The object with just the fields that such a resource holds. `None` for any other type.
pub(super) fn fields_of_parts(resource_type: &str, attributes: &Value) -> Option<Value> {
    let named = (text_of(&attributes["api_version"]), text_of(&attributes["kind"]));
    let (api_version, kind) = match resource_type {
        "kubernetes_labels" | "kubernetes_annotations" | "kubernetes_env" => named,
        "kubernetes_config_map_v1_data" => ("v1", "ConfigMap"),
        "kubernetes_secret_v1_data" => ("v1", "Secret"),
        "kubernetes_node_taint" => ("v1", "Node"),
        _ => return None,
    };
    let metadata = &attributes["metadata"][0];
    let metadata = json!({"name": metadata["name"], "namespace": metadata["namespace"]});
    let mut body = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});

    let pod_spec = ObjectId::new(group_of(api_version), kind, "", "").pod_spec_path();
    let pod_spec = pod_spec.map_or("spec.template.spec".into(), |path| path.to_string());
    let mut set = |way: &str, value: &Value| {
        if !value.is_null() {
            *way.split('.').fold(&mut body, |parent, key| &mut parent[key]) = value.clone();
        }
    };
    match resource_type {
        "kubernetes_labels" => set("metadata.labels", &attributes["labels"]),
        "kubernetes_annotations" => {
            let template = pod_spec.strip_suffix(".spec").unwrap_or("spec.template");
            set("metadata.annotations", &attributes["annotations"]);
            set(
                &format!("{template}.metadata.annotations"),
                &attributes["template_annotations"],
            );
        }
        "kubernetes_env" => {
            let (list, container) = container_with_variables(attributes);
            set(&format!("{pod_spec}.{list}"), &container);
        }
        "kubernetes_node_taint" => set("spec.taints", &attributes["taint"]),
        "kubernetes_secret_v1_data" => set("data", &encoded_texts(&attributes["data"])),
        _ => set("data", &attributes["data"]),
    }
    Some(body)
}

/// The name of the container's list, and that list with the one container.
fn container_with_variables(attributes: &Value) -> (&'static str, Value) {
    let (list, name) = match text_of(&attributes["init_container"]) {
        "" => ("containers", &attributes["container"]),
        _ => ("initContainers", &attributes["init_container"]),
    };
    // Its `env` blocks are those of a pod's container.
    let pod = json!({"spec": [{"container": [{"name": name, "env": attributes["env"]}]}]});
    let mut pod = values_of_attributes(&pod, "v1", "Pod").unwrap_or_default();
    (list, pod["spec"]["containers"].take())
}
