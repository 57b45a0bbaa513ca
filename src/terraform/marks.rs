//! The values that Terraform marks as sensitive in a resource, as a plan and a state say it.

use std::collections::HashSet;

use serde_json::Value;

use super::yaml_body::yaml_body;
use crate::helm::values_of_resource;
use crate::object::{entries, items, scalars_in, spelling, text_of};

/// `change` is that of one resource in a plan, where a tree of marks stands beside each side.
pub(super) fn marked_in_plan(change: &Value) -> HashSet<String> {
    let mut values = HashSet::new();
    for side in ["before", "after"] {
        let (attributes, marks) = (&change[side], &change[format!("{side}_sensitive")]);
        for (name, marks) in entries(marks) {
            let mut open = vec![(&attributes[name], marks)];
            while let Some((value, marks)) = open.pop() {
                if *marks == true {
                    add_marked(&mut values, name, value);
                }
                open.extend(entries(marks).map(|(key, inner)| (&value[key], inner)));
                open.extend(items(value).iter().zip(items(marks)));
            }
        }
        add_sensitive_fields(&mut values, attributes);
    }
    values
}

/// `paths` are the `sensitive_attributes` of an instance in a state.
pub(super) fn marked_in_state(attributes: &Value, paths: &[Value]) -> HashSet<String> {
    let mut values = HashSet::new();
    for steps in paths.iter().map(items) {
        let mut value = attributes;
        for step in steps {
            // An attribute that has no fixed type stands beside the type of its value.
            value = value
                .get("type")
                .and(value.get("value"))
                .filter(|inner| inner.is_object())
                .unwrap_or(value);
            value = match step["value"].get("value").unwrap_or(&step["value"]) {
                Value::String(key) => &value[key],
                index => &value[index.as_u64().unwrap_or_default() as usize],
            };
        }
        add_marked(
            &mut values,
            steps.first().map_or("", |first| text_of(&first["value"])),
            value,
        );
    }
    add_sensitive_fields(&mut values, attributes);
    values
}

fn add_marked(values: &mut HashSet<String>, attribute: &str, value: &Value) {
    let parsed;
    let value = match attribute {
        // The provider marks these whatever they hold.
        "yaml_body" | "yaml_incluster" | "live_manifest_incluster" => return,
        // Some part of this file of values is sensitive, and nothing tells which.
        "values" => {
            let files = if value.is_array() {
                value.clone()
            } else {
                vec![value.clone()].into()
            };
            parsed = values_of_resource(&serde_json::json!({"values": files})).unwrap_or_default();
            &parsed
        }
        _ => value,
    };
    let scalars = scalars_in(value).into_iter().map(|(_, scalar)| scalar);
    values.extend(
        scalars
            .filter(|it| it.is_number() || !text_of(it).is_empty())
            .map(spelling),
    );
}

/// The kubectl provider has a list of its own, of paths that are joined by dots.
fn add_sensitive_fields(values: &mut HashSet<String>, attributes: &Value) {
    for dotted in items(&attributes["sensitive_fields"]) {
        let body = yaml_body(attributes);
        add_marked(
            values,
            "",
            text_of(dotted).split('.').fold(&body, |value, key| &value[key]),
        );
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plan_and_a_state_mark_the_same_value() {
        let manifest = json!({"spec": {"pins": ["1234", "open"]}});
        let change = json!({"after": {"manifest": manifest}, "after_sensitive": {"manifest": {"spec": {"pins": [true, false]}}}});
        let attribute = |name: &str| json!({"type": "get_attr", "value": name});
        let path = json!([attribute("manifest"), attribute("spec"), attribute("pins"), {"type": "index", "value": {"value": 0}}]);
        let in_state = marked_in_state(&json!({"manifest": {"value": manifest, "type": []}}), &[path]);
        assert_eq!(in_state, HashSet::from(["1234".to_owned()]));
        assert_eq!(marked_in_plan(&change), in_state);
    }
}
