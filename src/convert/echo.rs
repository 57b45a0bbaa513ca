//! The defaults that a `kubernetes_manifest` must spell out to stay editable.
//!
//! On an update the provider sends back each value that the object has and that the HCL never had, by its position.
//! So an unwritten default outlives the probe or the volume source that held it, and lands in whichever item takes
//! its place. A default that every item of a list has, with one value, does no harm there and stays unwritten.

use serde_json::Value;

use super::input::Input;
use super::lists::is_frozen;
use super::store::child_schema;
use crate::diagnostic::Reason;
use crate::object::{FieldPath, entries, has_values, items};
use crate::schema::{Schema, Surroundings};

/// Each field with its default. An object from a file does not have those fields yet.
pub(super) fn needed_defaults(input: &Input<'_>) -> Vec<(FieldPath, Value)> {
    let mut search = Search {
        input,
        found: Vec::new(),
    };
    // The schemas inside a CRD are large, and have no defaults.
    if let Some(schema) = input.schema.filter(|_| !input.object.id.is_crd()) {
        search.walk(&input.cleaned.body, schema, &FieldPath::default(), false);
    }
    search.found
}

struct Search<'a> {
    input: &'a Input<'a>,
    found: Vec<(FieldPath, Value)>,
}

impl Search<'_> {
    /// `can_go` tells whether an edit can remove `value` and keep the list item, or the object, that holds it.
    fn walk(&mut self, value: &Value, schema: Schema<'_>, path: &FieldPath, can_go: bool) {
        let Input { object, cleaned, .. } = self.input;
        if is_frozen(&object.id, path) {
            return;
        }
        for (index, item) in items(value).iter().enumerate().filter(|(_, item)| item.is_object()) {
            let field = path.index(index);
            if cleaned.writes(&field) {
                self.walk(item, schema.item(), &field, false);
            }
        }
        if !value.is_object() {
            return;
        }
        let around = Surroundings {
            parent: value,
            root: &cleaned.body,
        };
        let is_needed = |key: &str| can_go || schema.default_varies(key);
        for (key, child) in entries(value) {
            let is_container = child.is_object() || child.is_array();
            if !is_container && !is_needed(key) {
                continue;
            }
            let field = path.key(key);
            match cleaned.omitted.get(&field) {
                Some(Reason::Default) if is_needed(key) && has_values(child) => self.found.push((field, child.clone())),
                None if is_container => {
                    let is_always_there =
                        path.is_root() || schema.requires(key) || schema.default_of(key, around).is_some();
                    let is_entry_of_map = schema.property(key).is_none();
                    let can_go = !is_entry_of_map && (can_go || !is_always_there);
                    self.walk(child, child_schema(schema, path, key), &field, can_go);
                }
                _ => {}
            }
        }
        if object.is_stored() {
            return;
        }
        for (key, property) in schema.properties().filter(|(key, _)| value[*key].is_null()) {
            if !is_needed(key) && schema.is_built_in() {
                continue;
            }
            let default = schema
                .default_of(key, around)
                .map(|default| self.filled(default, property))
                .filter(|default| is_needed(key) || has_loose_list(default, property));
            self.found
                .extend(default.filter(has_values).map(|default| (path.key(key), default)));
        }
    }

    /// A default, with the defaults of the fields inside it.
    fn filled(&self, mut default: Value, schema: Schema<'_>) -> Value {
        for (key, property) in schema.properties() {
            let around = Surroundings {
                parent: &default,
                root: &self.input.cleaned.body,
            };
            if default.is_object()
                && default[key].is_null()
                && let Some(inner) = schema.default_of(key, around)
            {
                default[key] = self.filled(inner, property);
            }
        }
        default
    }
}

/// The provider takes the type of such a list from the HCL, so it fails on one that only the server has.
fn has_loose_list(value: &Value, schema: Schema<'_>) -> bool {
    match value {
        _ if schema.is_schemaless() => false,
        Value::Array(_) => schema.is_loosely_typed(),
        _ => entries(value).any(|(key, child)| has_loose_list(child, schema.field(key))),
    }
}
