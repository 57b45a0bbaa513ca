//! The values that a typed resource's state has, although its block may not write them.
//!
//! The provider takes whatever it reads for an attribute that is optional and computed, so no plan shows such a value.

use serde_json::Value;

use super::description::{Description, Method};
use super::live_object::{LiveObject, is_bookkeeping};
use crate::compare::{UNKNOWN, mean_the_same};
use crate::object::{FieldPath, Manager, Writer, scalars_in};
use crate::provider::Quirk;

impl Description {
    /// The scalars in computed attributes that the object has too, that no server would have put there, and whose
    /// writers all pass the test.
    pub fn computed_fields(&self, live: &LiveObject<'_>, is_by: &dyn Fn(&Manager) -> bool) -> Vec<FieldPath> {
        if self.method != Method::Typed || !live.object.managers.iter().any(is_by) {
            return Vec::new();
        }
        let mut fields = Vec::new();
        for (field, value) in scalars_in(&self.fields) {
            let writers = live.claims.writers(&field);
            let is_live = |present: &Value| mean_the_same(value, present, live.schema.at(&field));
            if !writers.is_empty()
                && writers.into_iter().all(is_by)
                && field.with_ancestors().any(|it| is_computed(&it, live))
                && field.get(&live.object.body).is_some_and(is_live)
                && !is_bookkeeping(&field)
                && live.reason_unasked(&field).is_none()
            {
                fields.push(field);
            }
        }
        fields
    }

    /// Those of them that people have changed by hand. What a person made the object with is no change.
    pub fn amended_fields(&self, live: &LiveObject<'_>) -> Vec<FieldPath> {
        self.computed_fields(live, &|manager| {
            manager.writer() == Writer::Person && manager.is_amendment()
        })
    }

    /// The same description without the amended fields that its block does not write, which are then drift again.
    pub fn without_amendments(&self, written: &Value, live: &LiveObject<'_>) -> Self {
        let mut without = self.clone();
        for field in self.amended_fields(live) {
            if is_left_to_the_provider(&field, written, live) && field.last_key().is_some() {
                field.set(&mut without.fields, Value::Null);
            }
        }
        without
    }
}

/// Whether a block with these fields leaves out a computed attribute that holds the field. An expression may write it.
pub fn is_left_to_the_provider(field: &FieldPath, written: &Value, live: &LiveObject<'_>) -> bool {
    let mut outermost_unwritten = None;
    for ancestor in field.with_ancestors() {
        match ancestor.get(written).filter(|value| !value.is_null()) {
            Some(value) if *value == UNKNOWN => return false,
            Some(_) => break,
            None => outermost_unwritten = Some(ancestor),
        }
    }
    outermost_unwritten.is_some_and(|field| is_computed(&field, live))
}

fn is_computed(field: &FieldPath, live: &LiveObject<'_>) -> bool {
    let is_computed_block = |quirk: &Quirk| matches!(quirk, Quirk::ComputedBlock);
    let pair = live.typed_pair(field);
    pair.is_some_and(|pair| pair.field.computed || pair.quirks(&live.object.id.kind).any(is_computed_block))
}
