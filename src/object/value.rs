//! Looking into JSON values, whatever type they turn out to have.

use super::FieldPath;
use serde_json::{Map, Value};

/// The items of a list, and none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of a map, and none for anything else.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The text of a string, and an empty one for anything else.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Whether it is a scalar that Go starts a field with: `false`, `0` or the empty text.
pub fn is_zero(value: &Value) -> bool {
    *value == false || *value == 0 || *value == ""
}

/// Whether it is more than null and empty maps.
pub fn has_values(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.values().any(has_values),
        other => !other.is_null(),
    }
}

/// A value as text, with no quotes. A typed resource holds some numbers as text.
pub fn spelling(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Sorts keys as people write them: first what a thing is, then the rest, which all rank the same.
pub fn reading_rank(key: &str) -> usize {
    const FIRST: &[&str] = &[
        "apiVersion",
        "kind",
        "metadata",
        "name",
        "namespace",
        "labels",
        "image",
        "type",
        "key",
        "operator",
        "replicas",
        "selector",
        "command",
        "args",
        "containers",
        "served",
        "storage",
    ];
    FIRST.iter().position(|first| *first == key).unwrap_or(FIRST.len())
}

pub fn entries_in_reading_order(map: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut ordered: Vec<_> = map.iter().collect();
    ordered.sort_by_cached_key(|(key, _)| reading_rank(key));
    ordered
}

/// The place of each text inside a value that passes the test. Paths are built for those alone.
pub fn texts_in(value: &Value, test: &dyn Fn(&str) -> bool) -> Vec<FieldPath> {
    fn holds_one(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
        value.as_str().is_some_and(test)
            || entries(value).any(|(_, child)| holds_one(child, test))
            || items(value).iter().any(|item| holds_one(item, test))
    }
    let mut found = Vec::new();
    let mut open = Vec::from_iter(holds_one(value, test).then(|| (value, FieldPath::default())));
    while let Some((value, path)) = open.pop() {
        let children = entries(value).filter(|(_, child)| holds_one(child, test));
        open.extend(children.map(|(key, child)| (child, path.key(key))));
        let listed = items(value)
            .iter()
            .enumerate()
            .filter(|(_, item)| holds_one(item, test));
        open.extend(listed.map(|(index, item)| (item, path.index(index))));
        found.extend(value.is_string().then_some(path));
    }
    found.sort();
    found
}

/// Each value inside this one that is neither a map nor a list, with its place.
pub fn scalars_in(value: &Value) -> Vec<(FieldPath, &Value)> {
    let (mut scalars, mut open) = (Vec::new(), vec![(FieldPath::default(), value)]);
    while let Some((field, value)) = open.pop() {
        match value {
            Value::Object(map) => open.extend(map.iter().map(|(key, child)| (field.key(key), child))),
            Value::Array(list) => open.extend(list.iter().enumerate().map(|(index, item)| (field.index(index), item))),
            _ => scalars.push((field, value)),
        }
    }
    scalars
}
