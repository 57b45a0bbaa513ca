//! The values that a typed resource's state has, although its block does not write them.
//!
//! The provider takes whatever it reads for an attribute that is optional and computed, so no plan shows such a value.

use serde_json::Value;

use super::description::{Description, Method};
use super::live_object::{LiveObject, is_bookkeeping};
use crate::compare::{UNKNOWN, mean_the_same};
use crate::object::{FieldPath, Manager, Writer, scalars_in};
use crate::provider::Quirk;

impl Description {
    /// The scalars that are so, and that no server would have put there. `written` has the fields of its block.
    pub fn retained_fields(&self, written: &Value, live: &LiveObject<'_>) -> Vec<FieldPath> {
        if self.method != Method::Typed {
            return Vec::new();
        }
        let is_live = |field: &FieldPath, value: &Value| {
            let present = field.get(&live.object.body);
            present.is_some_and(|present| mean_the_same(value, present, live.schema.at(field)))
        };
        let is_computed = |field: FieldPath| {
            let is_computed_block = |quirk: &Quirk| matches!(quirk, Quirk::ComputedBlock);
            let pair = live.typed_pair(&field);
            pair.is_some_and(|pair| pair.field.computed || pair.quirks(&self.id.kind).any(is_computed_block))
        };
        let mut retained = Vec::new();
        for (field, value) in scalars_in(&self.fields) {
            if outermost_unwritten(&field, written).is_some_and(is_computed)
                && is_live(&field, value)
                && !is_bookkeeping(&field)
                && live.reason_unasked(&field).is_none()
            {
                retained.push(field);
            }
        }
        retained
    }

    /// The same description without what it has retained of people's changes, which are then drift again.
    pub fn without_peoples_values(&self, written: &Value, live: &LiveObject<'_>) -> Self {
        let is_peoples = |manager: &&Manager| matches!(manager.writer(), Writer::Person | Writer::Unknown);
        let mut without = self.clone();
        for field in self.retained_fields(written, live) {
            let writers = live.claims.writers(&field);
            if !writers.is_empty() && writers.iter().all(is_peoples) && field.last_key().is_some() {
                field.set(&mut without.fields, Value::Null);
            }
        }
        without
    }
}

/// `None` where the block writes the field, or may do so through an expression.
fn outermost_unwritten(field: &FieldPath, written: &Value) -> Option<FieldPath> {
    let mut unwritten = None;
    for ancestor in field.with_ancestors() {
        match ancestor.get(written).filter(|value| !value.is_null()) {
            Some(value) => return unwritten.filter(|_| *value != UNKNOWN),
            None => unwritten = Some(ancestor),
        }
    }
    unwritten
}
