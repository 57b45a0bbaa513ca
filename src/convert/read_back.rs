//! Reading a resource back into the shape of its object, to tell which fields it sets.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::attributes::{MAY_BE_NULL, attributes_as_planned, attributes_of, is_generated, nested_blocks};
use crate::compare::UNKNOWN;
use crate::hcl::{Shape, outline, read_yaml_heredoc};
use crate::object::{Object, Part, entries, is_zero};
use crate::provider::{Block, Form, Pair, Quirk, WriteOnly, typed_resource};
use crate::schema::Schema;

/// The fields that a resource block sets. Their values may be spelt otherwise than the object's.
pub fn fields_of_block(block: &str, object: &Object) -> Option<Value> {
    read_block(block, object, |code| {
        serde_json::from_str(code).unwrap_or(UNKNOWN.into())
    })
}

/// The fields of a typed block with each `dynamic` block written out, as often as its plan has it. A field that the
/// provider would fill in counts as absent where its expression may give null.
pub fn fields_surely_written(block: &str, planned: &Value, object: &Object) -> Option<Value> {
    let resource = outline(block).ok()?.into_iter().next()?;
    let attributes = attributes_as_planned(&resource, block, planned);
    translate_resource(&attributes, object, Filled::SurelyByHand)
}

/// The same fields as [`fields_of_block`], each with its literal text or else with the code of its expression.
pub fn sources_of_block(block: &str, object: &Object) -> Option<Value> {
    read_block(block, object, |code| code.into())
}

/// `of_code` gives the value for an expression that is no text, list or map.
fn read_block(block: &str, object: &Object, of_code: fn(&str) -> Value) -> Option<Value> {
    let resource = outline(block).ok()?.into_iter().next()?;
    let resource_type = resource.labels.first()?;
    let read = |entry| attributes_of(entry, block, of_code);
    if let Some(part) = Part::of_resource_type(resource_type) {
        return Some(fields_of_part(part, read(resource.child(part.attribute())?)));
    }
    match Form::of_resource_type(resource_type)? {
        Form::Manifest => Some(read(resource.child("manifest")?)),
        // As a module has it, without the `yamlencode` around it.
        Form::Kubectl if resource.child("yaml_body")?.shape == Shape::Map => Some(read(resource.child("yaml_body")?)),
        Form::Kubectl => read_yaml_heredoc(resource.code("yaml_body", block)?),
        Form::Release => None,
        Form::Typed => translate_resource(&read(&resource), object, Filled::ByHand),
    }
}

/// The fields that a typed resource has in a plan, without those that only the provider filled in.
pub fn fields_of_plan(attributes: &Value, object: &Object) -> Option<Value> {
    translate_resource(attributes, object, Filled::ByProvider)
}

/// An object that has these entries in this part, and nothing else.
fn fields_of_part(part: Part, entries: Value) -> Value {
    let mut fields = serde_json::json!({"metadata": {}});
    part.field().set(&mut fields, entries);
    fields
}

#[derive(Clone, Copy, PartialEq)]
enum Filled {
    ByHand,
    /// By hand, and not through an expression that may leave it to the provider.
    SurelyByHand,
    ByProvider,
    /// By the provider, where the values matter too.
    WithValues,
}

/// An attribute without the values that it may leave to the provider.
fn surely_set(value: &Value, pair: &Pair) -> Value {
    match value {
        // A server gives each port a number of its own, so any expression that repeats another's has given null.
        _ if *value == UNKNOWN && pair.key == "nodePort" => Value::Null,
        _ if *value == MAY_BE_NULL && pair.field.computed => Value::Null,
        _ if *value == MAY_BE_NULL => UNKNOWN.into(),
        Value::Object(_) => entries(value)
            .map(|(key, child)| (key.clone(), surely_set(child, pair)))
            .collect(),
        _ => value.clone(),
    }
}

fn translate_resource(attributes: &Value, object: &Object, filled: Filled) -> Option<Value> {
    let (_, block) = typed_resource(object.api_version(), &object.id.kind)?;
    let schema = Schema::built_in(object.api_version(), &object.id.kind)?;
    let mut fields = translate(attributes, schema, block, filled);
    if object.id.is_secret() && (!attributes["binary_data"].is_null() || has_write_only_values(attributes)) {
        // Its values are spread over several attributes.
        fields.insert("data".into(), UNKNOWN.into());
    }
    Some(fields.into())
}

fn has_write_only_values(attributes: &Value) -> bool {
    let is_empty = |it: &WriteOnly| attributes[it.values].as_object().is_some_and(Map::is_empty);
    WriteOnly::is_used(attributes) && !WriteOnly::ALL.iter().any(is_empty)
}

/// Gives the attributes of one block the API's names.
fn translate(attributes: &Value, schema: Schema<'static>, block: &'static Block, filled: Filled) -> Map<String, Value> {
    let mut fields = match block.group() {
        Some((name, group)) => {
            let first = nested_blocks(&attributes[name]).first();
            translate(first.unwrap_or(&Value::Null), schema, group, filled)
        }
        None => Map::new(),
    };
    let dynamic_in_json = &attributes["dynamic"];
    for pair in block.pairs(schema) {
        let sure = (filled == Filled::SurelyByHand && pair.field.block.is_none())
            .then(|| surely_set(&attributes[pair.name], pair));
        let value = sure.as_ref().unwrap_or(&attributes[pair.name]);
        if is_generated(dynamic_in_json, pair.name) {
            fields.insert(pair.key.into(), UNKNOWN.into());
            continue;
        }
        let is_filler = is_zero(value) || pair.field.default.as_ref() == Some(value);
        // A state has a zero for each value that is not set, so a zero counts only where the default is another.
        let has_other_default = pair.field.default.as_ref().is_some_and(|default| !is_zero(default));
        let is_empty_map = value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty);
        let is_unset = *value == "" || is_zero(value) && !has_other_default || is_empty_map;
        if value.is_null() || filled == Filled::ByProvider && is_filler || filled == Filled::WithValues && is_unset {
            continue;
        }
        let nested = pair
            .field
            .block
            .as_ref()
            .filter(|_| value.is_array() || value.is_object());
        let translated = match nested {
            Some(inner) if pair.schema.r#type() == "array" => {
                let item = |item| Value::from(translate(item, pair.schema.item(), inner, filled));
                nested_blocks(value).iter().map(item).collect()
            }
            Some(inner) => match nested_blocks(value).first() {
                Some(only) => translate(only, pair.schema, inner, filled).into(),
                None => continue,
            },
            _ if filled == Filled::WithValues => api_value(value, pair).unwrap_or_else(|| value.clone()),
            _ => value.clone(),
        };
        fields.insert(pair.key.into(), translated);
    }
    fields
}

/// All that a typed resource has in a state or a plan, with each value spelt as the API has it.
pub fn values_of_attributes(attributes: &Value, api_version: &str, kind: &str) -> Option<Value> {
    let (_, block) = typed_resource(api_version, kind)?;
    let mut fields = translate(
        attributes,
        Schema::built_in(api_version, kind)?,
        block,
        Filled::WithValues,
    );
    if kind == "Secret" {
        let (mut data, binary) = (encoded_texts(&attributes["data"]), &attributes["binary_data"]);
        if *binary == UNKNOWN {
            data = binary.clone();
        } else if data != UNKNOWN {
            entries(binary).for_each(|(key, value)| data[key] = value.clone());
        }
        fields.insert("data".into(), data);
    }
    Some(fields.into())
}

/// A Secret's values, from the texts that Terraform has for them.
pub fn encoded_texts(texts: &Value) -> Value {
    match texts {
        Value::Object(_) => entries(texts)
            .map(|(key, text)| (key.clone(), encoded_texts(text)))
            .collect(),
        Value::String(text) if text != UNKNOWN => BASE64_STANDARD.encode(text).into(),
        other => other.clone(),
    }
}

/// Undoes the encodings of the provider. `None` for a value that needs none of that.
fn api_value(value: &Value, pair: &Pair) -> Option<Value> {
    if let Value::Array(list) = value {
        // A state has null for an empty text in a list.
        return Some(
            list.iter()
                .map(|item| if item.is_null() { "".into() } else { item.clone() })
                .collect::<Vec<Value>>()
                .into(),
        );
    }
    let text = value.as_str().filter(|text| *text != UNKNOWN)?;
    let has = |test: fn(&Quirk) -> bool| pair.quirks("").any(test);
    Some(match pair.schema.r#type() {
        _ if has(|quirk| matches!(quirk, Quirk::Octal)) => u32::from_str_radix(text, 8).ok()?.into(),
        _ if has(|quirk| matches!(quirk, Quirk::Decoded)) => BASE64_STANDARD.encode(text).into(),
        "integer" | "boolean" => serde_json::from_str(text).ok()?,
        _ if pair.schema.is_int_or_string() => text.parse::<i64>().map_or_else(|_| value.clone(), Value::from),
        _ => value.clone(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_typed_block_is_read_under_the_names_of_the_api() {
        let service = Object::new(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}));
        let block = r#"resource "kubernetes_service_v1" "web" {
          spec {
            cluster_ip = var.address
            port { node_port = 30080 }
            port { name = "https" }
          }
        }"#;
        let wanted = json!({"spec": {"clusterIP": UNKNOWN, "ports": [{"nodePort": 30080}, {"name": "https"}]}});
        assert_eq!(fields_of_block(block, &service.expect("an object")), Some(wanted));
    }

    #[test]
    fn a_dynamic_block_is_written_out_without_what_it_may_leave_to_the_provider() {
        let service = Object::new(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}));
        let block = r#"resource "kubernetes_service_v1" "web" {
          spec {
            port { port = 80 }
            dynamic "port" {
              for_each = var.ports
              content {
                name        = try(port.value.name, null)
                target_port = try(port.value.target, null)
                node_port   = port.value.node
              }
            }
          }
        }"#;
        let planned = json!({"spec": [{"port": [{}, {}, {}]}]});
        let service = service.expect("an object");
        let written = fields_surely_written(block, &planned, &service);
        let ports = json!([{"port": 80}, {"name": UNKNOWN}, {"name": UNKNOWN}]);
        assert_eq!(written, Some(json!({"spec": {"ports": ports}})));

        let in_json = "resource \"kubernetes_service_v1\" \"web\" {\n  spec = { dynamic = { port = {} } }\n}\n";
        let planned = json!({"spec": [{"port": [{"name": "http", "node_port": 30080}]}]});
        let written = fields_surely_written(in_json, &planned, &service);
        assert_eq!(written, Some(json!({"spec": {"ports": [{"name": UNKNOWN}]}})));
    }

    #[test]
    fn nested_blocks_that_json_spells_as_maps_are_read_too() {
        let service = Object::new(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}));
        let service = service.expect("an object");
        let spec = |spec: &str| {
            let block = format!("resource \"kubernetes_service_v1\" \"web\" {{\n  spec = {spec}\n}}\n");
            fields_of_block(&block, &service).expect("a resource")["spec"].clone()
        };
        assert_eq!(
            spec("{ port = { node_port = 30080 } }"),
            json!({"ports": [{"nodePort": 30080}]})
        );
        assert_eq!(
            spec("[{ dynamic = { port = { for_each = var.ports } } }]"),
            json!({"ports": UNKNOWN})
        );
    }
}
