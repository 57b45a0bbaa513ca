//! Whether two values mean the same to an API server, however they are spelt.

use serde_json::Value;

use super::UNKNOWN;
use crate::object::{entries, spelling};
use crate::schema::{Schema, canonical_quantity};

/// An unknown value equals nothing, not even another unknown one.
pub fn mean_the_same(one: &Value, other: &Value, schema: Schema<'_>) -> bool {
    match (one, other) {
        (Value::Object(map), Value::Object(others)) => {
            let is_shared = |(key, value): (&String, &Value)| {
                let twin = others.get(key);
                twin.is_some_and(|twin| mean_the_same(value, twin, schema.field(key)))
            };
            map.len() == others.len() && entries(one).all(is_shared)
        }
        (Value::Array(list), Value::Array(others)) => {
            let is_same = |(one, other)| mean_the_same(one, other, schema.item());
            list.len() == others.len() && list.iter().zip(others).all(is_same)
        }
        (Value::Object(_) | Value::Array(_), _) | (_, Value::Object(_) | Value::Array(_)) => false,
        // JSON does not tell `2` from `2.0`, and past 63 bits YAML gives a whole number as a float.
        (Value::Number(number), Value::Number(another)) if number.is_f64() || another.is_f64() => {
            number.as_f64() == another.as_f64()
        }
        _ if one == other => *one != UNKNOWN,
        _ => has_a_type(schema) && as_stored(one, schema) == as_stored(other, schema),
    }
}

/// For values that no schema describes, such as a chart's.
pub fn same_values(one: &Value, other: &Value) -> bool {
    mean_the_same(one, other, Schema::unknown())
}

/// Where the field has a type, the providers turn `80` and `"80"` into that.
fn has_a_type(schema: Schema<'_>) -> bool {
    !schema.r#type().is_empty() || schema.is_int_or_string() || schema.is_quantity()
}

fn as_stored(scalar: &Value, schema: Schema<'_>) -> String {
    match spelling(scalar) {
        text if schema.is_quantity() => canonical_quantity(&text).unwrap_or(text),
        text if schema.is_base64() => text.split_whitespace().collect(),
        text => text,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_spelling_counts_only_where_the_schema_does_not_settle_it() {
        let pod = Schema::built_in("v1", "Pod").expect("a schema");
        let container = pod.at(&"spec.containers[0]".into());
        let one = json!({"ports": [{"containerPort": "80"}], "resources": {"limits": {"cpu": 0.5}}});
        let other = json!({"ports": [{"containerPort": 80}], "resources": {"limits": {"cpu": "500m"}}});
        assert!(mean_the_same(&one, &other, container));
        assert!(!mean_the_same(&json!("80"), &json!(80), Schema::unknown()));
        assert!(mean_the_same(&json!(2.0), &json!(2), Schema::unknown()));
        assert!(!mean_the_same(&json!(UNKNOWN), &json!(UNKNOWN), Schema::unknown()));
    }
}
