//! The fields that a resource's code leaves to others, so that a change of them is no drift.

use serde_json::Value;

use super::description::{Description, Method};
use crate::hcl::Selector;
use crate::object::{FieldPath, Step, items, text_of};
use crate::provider::field_of_attribute;

/// The fields of the object that `ignore_changes` and `ignore_fields` name. `ignored` has the paths of the first.
pub fn given_away(description: &Description, attributes: &Value, ignored: &[Vec<Selector>]) -> Vec<FieldPath> {
    let mut fields = Vec::new();
    for steps in ignored.iter().map(|selectors| steps_of(selectors)) {
        let name = match steps.first() {
            Some(Step::Key(name)) => name.as_str(),
            _ => "",
        };
        let inside = |map: &str| {
            let mut all = FieldPath::from(map).steps();
            all.extend_from_slice(&steps[1..]);
            FieldPath::of_steps(&all)
        };
        fields.extend(match (&description.method, name) {
            (_, "") => Some(FieldPath::default()),
            (_, "data" | "binary_data") if description.id.is_secret() => Some(inside("data")),
            (Method::Typed, _) => field_of_attribute(&description.api_version, &description.id.kind, &steps),
            (Method::Part, "labels" | "annotations") => Some(inside(&format!("metadata.{name}"))),
            (Method::Part, "data") => Some(inside("data")),
            (Method::Part, "env" | "taint" | "template_annotations") => Some("spec".into()),
            (_, "manifest" | "object" | "yaml_body") => Some(inside("")),
            _ => None,
        });
    }
    for dotted in items(&attributes["ignore_fields"]) {
        fields.extend(dotted_field(text_of(dotted), &description.fields));
    }
    fields
}

/// The fields of the object that stands for a release that `ignore_changes` names.
pub fn ignored_attributes(ignored: &[Vec<Selector>]) -> Vec<FieldPath> {
    let field = |selectors: &Vec<Selector>| match selectors.first() {
        None => Some(FieldPath::default()),
        Some(Selector::Name(name)) if name == "version" => Some("chart".into()),
        Some(Selector::Name(name)) if name == "values" || name.starts_with("set") => Some("values".into()),
        Some(_) => None,
    };
    ignored.iter().filter_map(field).collect()
}

fn steps_of(selectors: &[Selector]) -> Vec<Step> {
    let step = |selector: &Selector| match selector {
        Selector::Name(key) | Selector::Key(key) => Some(Step::Key(key.clone())),
        Selector::Index(index) => Some(Step::Index(usize::try_from(*index).ok()?)),
        Selector::Computed => None,
    };
    selectors.iter().map_while(step).collect()
}

/// The kubectl provider joins keys and positions with dots, also where a key holds dots itself.
fn dotted_field(dotted: &str, body: &Value) -> Option<FieldPath> {
    let (mut field, mut value, mut rest) = (FieldPath::default(), body, dotted);
    while !rest.is_empty() {
        let is_in_free_map = matches!(field.last_key().as_deref(), Some("labels" | "annotations" | "data"));
        let (step, after) = rest.split_once('.').filter(|_| !is_in_free_map).unwrap_or((rest, ""));
        (field, value) = match step.parse::<usize>() {
            Ok(index) if value.is_array() => (field.index(index), &value[index]),
            _ => (field.key(step), &value[step]),
        };
        rest = after;
    }
    Some(field).filter(|field| !field.is_root())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::hcl::selectors_of;
    use crate::sides::Mapped;

    fn fields(resource_type: &str, attributes: Value, ignored: &[&str]) -> Vec<String> {
        let ignored: Vec<_> = ignored
            .iter()
            .map(|code| selectors_of(code).unwrap_or_default())
            .collect();
        let mapped = Mapped::of(resource_type, &attributes);
        let given = given_away(mapped.description().expect("an object"), &attributes, &ignored);
        given.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_typed_path_is_given_the_names_of_the_api() {
        let ignored = [
            "spec[0].template[0].spec[0].container[1].image",
            "spec.0.replicas",
            "metadata[0].annotations[\"a.b/c\"]",
            "timeouts[0].create",
        ];
        let found = fields("kubernetes_deployment", json!({"metadata": [{"name": "a"}]}), &ignored);
        let wanted = [
            "spec.template.spec.containers[1].image",
            "spec.replicas",
            "metadata.annotations[\"a.b/c\"]",
        ];
        assert_eq!(found, wanted);
    }

    #[test]
    fn the_kubectl_provider_has_a_list_of_its_own() {
        let yaml = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}";
        let attributes = json!({"yaml_body": yaml, "ignore_fields": ["spec.ports.0.port", "metadata.labels.a.b/c"]});
        let found = fields("kubectl_manifest", attributes, &[]);
        assert_eq!(found, ["spec.ports[0].port", "metadata.labels[\"a.b/c\"]"]);
    }
}
