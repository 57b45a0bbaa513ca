//! Predicting where `kubernetes_manifest` crashes on a custom resource.
//!
//! The provider gives each schema node a Terraform type. A schemaless node is dynamic, and a list with anything
//! dynamic in its item schema becomes a tuple of one element, which the provider then stretches to fit the value.
//! It forgets to stretch the tuples inside a tuple that needed no stretching, and those inside a map.
//!
//! It does so with the server's copy too. So the whole object counts, with its defaults, whatever the HCL writes of it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::attempt::{Attempt, Harm};
use crate::diagnostic::Code;
use crate::object::{FieldPath, entries};
use crate::schema::{Schema, Surroundings};

pub(super) fn check(body: &Value, schema: Schema<'_>, attempt: &mut Attempt) {
    if !schema.is_built_in() {
        PanicSearch { root: body, attempt }.walk(body, schema, &FieldPath::default(), Above::default());
    }
}

#[derive(Clone, Copy, Default)]
struct Above {
    map: bool,
    /// `None` outside any tuple. Otherwise whether one around it was stretched.
    stretched: Option<bool>,
}

struct PanicSearch<'a> {
    root: &'a Value,
    attempt: &'a mut Attempt,
}

impl PanicSearch<'_> {
    fn walk(&mut self, value: &Value, schema: Schema<'_>, path: &FieldPath, above: Above) {
        match value {
            _ if schema.is_schemaless() => {}
            Value::Object(_) => self.map(value, schema, path, above),
            Value::Array(list) => self.list(list, schema.item(), path, above),
            _ => {}
        }
    }

    fn map(&mut self, map: &Value, schema: Schema<'_>, path: &FieldPath, mut above: Above) {
        if let Some(values) = schema.map_values().filter(|_| !schema.has_properties()) {
            above.map = true;
            let shapes: BTreeSet<_> = entries(map).map(|(_, entry)| shape(entry, values)).collect();
            if shapes.len() > 1 {
                self.panics(path, "crashes on a map whose schemaless values differ in shape");
            }
        }
        let is_read = |key: &str| !(path.is_root() && matches!(key, "metadata" | "status"));
        for (key, child) in entries(map).filter(|(key, _)| is_read(key)) {
            self.walk(child, schema.field(key), &path.key(key), above);
        }
        let around = Surroundings {
            parent: map,
            root: self.root,
        };
        for (key, property) in schema
            .properties()
            .filter(|(key, _)| is_read(key) && map[*key].is_null())
        {
            if let Some(default) = schema.default_of(key, around) {
                self.walk(&default, property, &path.key(key), above);
            }
        }
    }

    fn list(&mut self, list: &[Value], item_schema: Schema<'_>, path: &FieldPath, mut above: Above) {
        if !item_schema.is_loosely_typed() {
            return;
        }
        if list.len() != 1 && (above.map || above.stretched == Some(false)) {
            return self.panics(
                path,
                "crashes on this list of loosely typed items, since it lies in a map or in a list of one",
            );
        }
        above.stretched = Some(above.stretched == Some(true) || list.len() != 1);
        for (index, item) in list.iter().enumerate() {
            self.walk(item, item_schema, &path.index(index), above);
        }
    }

    fn panics(&mut self, field: &FieldPath, effect: &str) {
        self.attempt.problem(Code::ProviderPanic, Harm::Unsafe, field, effect);
    }
}

/// The Terraform type that the provider infers for the schemaless parts of a value.
fn shape(value: &Value, schema: Schema<'_>) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match value {
        _ if !schema.is_loosely_typed() => String::new(),
        Value::Object(map) => {
            let loose = map.iter().filter(|(key, _)| schema.field(key).is_loosely_typed());
            format!(
                "{{{}}}",
                join(
                    loose
                        .map(|(key, child)| format!("{key:?}:{}", shape(child, schema.field(key))))
                        .collect()
                )
            )
        }
        Value::Array(list) => format!(
            "[{}]",
            join(list.iter().map(|item| shape(item, schema.item())).collect())
        ),
        Value::String(_) => "string".into(),
        Value::Number(_) => "number".into(),
        Value::Bool(_) => "bool".into(),
        Value::Null => "null".into(),
    }
}
