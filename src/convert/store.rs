//! Respelling an object from a file as a server would store it, and finding what a server would refuse.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::admission::{admit, complete_bounds};
use super::facts::Facts;
use crate::diagnostic::{Choice, Code, Diagnostic, Level};
use crate::object::{FieldPath, Object};
use crate::schema::{Schema, Surroundings, canonical_quantity, is_built_in_group};

/// The body as stored, but for defaults and for values that the server drops.
pub(super) fn as_stored(object: &Object, schema: Schema<'_>, facts: &Facts, faults: &mut Vec<Diagnostic>) -> Value {
    let mut body = object.body.clone();
    if !object.is_stored() {
        if object.id.is("", "Pod") {
            admit(&mut body, &object.id.namespace, facts);
        }
        respell(&mut body, schema, &FieldPath::default(), faults);
        faults.extend(bad_name(object));
        if body["spec"].is_null()
            && schema.is_built_in()
            && lacking(&Value::Null, schema.field("spec")).next().is_some()
        {
            faults.push(missing("spec".into()));
        }
    }
    if object.id.is_secret() {
        merge_string_data(&mut body);
    }
    body
}

/// The schema under a key. A CRD need not declare the three fields that every object has.
pub(super) fn child_schema<'a>(schema: Schema<'a>, parent: &FieldPath, key: &str) -> Schema<'a> {
    if key == "metadata" && parent.is_root() {
        Schema::object_metadata()
    } else {
        schema.field(key)
    }
}

pub(super) fn is_undeclared(schema: Schema<'_>, parent: &FieldPath, key: &str) -> bool {
    let is_common = parent.is_root() && matches!(key, "apiVersion" | "kind" | "metadata" | "status");
    schema.has_properties() && schema.property(key).is_none() && !is_common
}

fn respell(value: &mut Value, schema: Schema<'_>, path: &FieldPath, faults: &mut Vec<Diagnostic>) {
    if let Some(expected) = mismatch(value, schema) {
        let advice = if expected == "text" && !value.is_object() && !value.is_array() {
            "put the value in quotes"
        } else {
            "correct the file"
        };
        faults.push(invalid(
            path,
            format!("Kubernetes takes {expected} here, and would refuse the object; {advice}"),
        ));
        return;
    }
    faults.extend(
        lacking(value, schema)
            .filter(|_| value.is_object())
            .map(|key| missing(path.key(key))),
    );
    match value {
        Value::Object(map) => {
            complete(map, schema);
            let is_status = |key: &str| path.is_root() && key == "status";
            for (key, child) in map
                .iter_mut()
                .filter(|(key, child)| !child.is_null() && !is_status(key))
            {
                if !is_undeclared(schema, path, key) {
                    respell(child, child_schema(schema, path, key), &path.key(key), faults);
                } else if !schema.keeps_unknown_fields() && !schema.is_embedded_resource() {
                    let hint = schema
                        .nearest_property(key)
                        .map_or_else(|| "remove it".into(), |name| format!("did you mean {name}?"));
                    let message = format!("this kind has no such field, and a server refuses or drops it; {hint}");
                    faults.push(
                        Diagnostic::new(Code::UnknownField, Level::Inexact, Some(path.key(key)), message)
                            .offering([Choice::DROP, Choice::Skip]),
                    );
                }
            }
        }
        Value::Array(list) => {
            for (index, item) in list.iter_mut().enumerate() {
                respell(item, schema.item(), &path.index(index), faults);
            }
        }
        Value::String(_) | Value::Number(_) if schema.is_quantity() => {
            match canonical_quantity(
                value
                    .as_str()
                    .map_or(value.to_string(), |text| text.trim().to_owned())
                    .as_str(),
            ) {
                Some(canonical) => *value = canonical.into(),
                None => faults.push(invalid(
                    path,
                    "this is no quantity; write it like 500m, 2 or 1Gi".into(),
                )),
            }
        }
        Value::String(text) if schema.is_built_in() && schema.is_base64() => {
            text.retain(|c| c != '\n' && c != '\r');
            if BASE64_STANDARD.decode(&*text).is_err() {
                faults.push(invalid(path, "Kubernetes takes base64 here; encode the value".into()));
            }
        }
        _ => {}
    }
}

/// Adds the fields that a server derives from others, and that a typed resource must be told.
fn complete(map: &mut Map<String, Value>, schema: Schema<'_>) {
    match (schema.name(), map.get("serviceAccount").cloned()) {
        ("PodSpec", Some(alias)) => drop(map.entry("serviceAccountName").or_insert(alias)),
        ("LimitRangeItem", _) => complete_bounds(map),
        ("Volume", _) if map.iter().all(|(key, source)| key == "name" || source.is_null()) => {
            drop(map.insert("emptyDir".into(), Map::new().into()))
        }
        _ => {}
    }
}

/// The required fields that a map does not have. A built-in kind takes the zero value for many required scalars.
fn lacking<'a>(map: &Value, schema: Schema<'a>) -> impl Iterator<Item = &'a str> {
    let is_enforced = move |key: &str| {
        !schema.is_built_in() || schema.field(key).has_properties() || matches!(key, "containers" | "versions")
    };
    let has_default = move |key: &str| {
        schema
            .default_of(
                key,
                Surroundings {
                    parent: map,
                    root: &Value::Null,
                },
            )
            .is_some()
    };
    schema.required().filter(move |key| {
        map[*key].is_null() && is_enforced(key) && !has_default(key) && !schema.field(key).is_nullable()
    })
}

fn missing(path: FieldPath) -> Diagnostic {
    Diagnostic::new(
        Code::InvalidValue,
        Level::Inexact,
        Some(path),
        "Kubernetes requires this field, and would refuse the object; add it",
    )
    .offering([Choice::Skip])
}

fn bad_name(object: &Object) -> Option<Diagnostic> {
    let id = &object.id;
    let takes_dns_names = matches!(id.group.as_str(), "" | "apps" | "batch" | "autoscaling")
        || !is_built_in_group(&id.group)
        || id.kind == "Ingress";
    let is_bad = takes_dns_names
        && id
            .name
            .contains(|c: char| !c.is_ascii_lowercase() && !c.is_ascii_digit() && c != '-' && c != '.');
    let message = "Kubernetes takes only lower-case letters, digits, - and . in this name; rename the object";
    is_bad.then(|| {
        Diagnostic::new(
            Code::InvalidValue,
            Level::Inexact,
            Some("metadata.name".into()),
            message,
        )
        .offering([Choice::Skip])
    })
}

fn invalid(path: &FieldPath, message: String) -> Diagnostic {
    Diagnostic::new(Code::InvalidValue, Level::Inexact, Some(path.clone()), message)
        .offering([Choice::DROP, Choice::Skip])
}

/// What the schema expects, where the value is something else.
pub(super) fn mismatch(value: &Value, schema: Schema<'_>) -> Option<&'static str> {
    let (fits, expected) = match schema.r#type() {
        _ if value.is_null() => return None,
        // `additionalProperties` and `items` of a CRD take more than a schema.
        _ if schema.name() == "JSONSchemaProps" => return None,
        "string" => (value.is_string(), "text"),
        "integer" => (value.is_i64(), "a whole number"),
        "number" => (value.is_number(), "a number"),
        "boolean" => (value.is_boolean(), "true or false"),
        "array" => (value.is_array(), "a list"),
        "object" => (value.is_object(), "a map"),
        _ if schema.is_quantity() || schema.is_int_or_string() => {
            (value.is_string() || value.is_number(), "a number or text")
        }
        _ => return None,
    };
    (!fits).then_some(expected)
}

/// `stringData` is only a way of writing `data`, and wins over it.
fn merge_string_data(secret: &mut Value) {
    let Some(plain) = secret["stringData"].as_object().cloned() else {
        return;
    };
    let mut data = secret["data"].as_object().cloned().unwrap_or_else(Map::new);
    for (key, value) in plain {
        let text = if value.is_null() {
            String::new()
        } else {
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        };
        data.insert(key, BASE64_STANDARD.encode(text).into());
    }
    secret["data"] = data.into();
}
