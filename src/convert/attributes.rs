//! Reading a block's attributes into a value, in the shape that they have in a state or a plan.

use serde_json::{Map, Value};

use crate::compare::UNKNOWN;
use crate::hcl::{Entry, Shape};
use crate::object::{entries, items};

/// Stands for an expression that mentions null, as `lookup(port, "node_port", null)` does.
pub(super) const MAY_BE_NULL: &str = "\0may be null";

/// `of_code` gives the value for an expression that is no text, list or map. A `dynamic` block is unknown.
pub(super) fn attributes_of(entry: &Entry, source: &str, of_code: fn(&str) -> Value) -> Value {
    value_of(entry, source, of_code, &Value::Null)
}

/// With each `dynamic` block written out, as often as the resource's plan has it.
pub(super) fn attributes_as_planned(resource: &Entry, source: &str, planned: &Value) -> Value {
    let of_code = |code: &str| {
        let unknown = if mentions_null(code) { MAY_BE_NULL } else { UNKNOWN };
        serde_json::from_str(code).unwrap_or(unknown.into())
    };
    let mut attributes = value_of(resource, source, of_code, planned);
    add_untold_blocks(&mut attributes, planned);
    attributes
}

/// The blocks of one type. In a `.tf.json` file, a single one needs no list around it.
pub(super) fn nested_blocks(value: &Value) -> &[Value] {
    match value {
        Value::Object(_) => std::slice::from_ref(value),
        _ => items(value),
    }
}

/// Whether blocks of this type come from what a `.tf.json` file has under `dynamic`.
pub(super) fn is_generated(dynamic_in_json: &Value, block_type: &str) -> bool {
    let mut generators = nested_blocks(dynamic_in_json).iter();
    generators.any(|by_type| by_type.get(block_type).is_some())
}

/// As Terraform's JSON has it: each type of nested block is a list. `planned` is the entry in a plan, or null.
fn value_of(entry: &Entry, source: &str, of_code: fn(&str) -> Value, planned: &Value) -> Value {
    let read = |child: &Entry, planned: &Value| value_of(child, source, of_code, planned);
    match &entry.shape {
        Shape::Text(text) => text.as_str().into(),
        Shape::Other => of_code(&source[entry.value.clone()]),
        Shape::List => entry.children.iter().map(|child| read(child, &Value::Null)).collect(),
        Shape::Map | Shape::Block => {
            let mut map = Map::new();
            for child in &entry.children {
                if child.shape != Shape::Block {
                    map.insert(child.name.clone(), read(child, &Value::Null));
                    continue;
                }
                let block_type = generated_type(child).unwrap_or(&child.name);
                let planned = &planned[block_type];
                let Some((content, count)) = written_out(child, entry, planned) else {
                    map.insert(block_type.clone(), UNKNOWN.into());
                    continue;
                };
                if let Value::Array(blocks) = map.entry(block_type).or_insert(Value::Array(Vec::new())) {
                    for _ in 0..count {
                        blocks.push(read(content, &planned[blocks.len()]));
                    }
                }
            }
            map.into()
        }
    }
}

/// The type of the blocks that a `dynamic` one generates.
fn generated_type(block: &Entry) -> Option<&String> {
    block.labels.first().filter(|_| block.name == "dynamic")
}

/// The body of a block, and how often it stands in the plan. `None` where that cannot be told.
fn written_out<'e>(block: &'e Entry, parent: &Entry, planned: &Value) -> Option<(&'e Entry, usize)> {
    let Some(block_type) = generated_type(block) else {
        return Some((block, 1));
    };
    let generators = parent
        .children
        .iter()
        .filter(|it| generated_type(it) == Some(block_type));
    let plain_blocks = parent.children.iter().filter(|it| it.name == *block_type);
    let count = planned.as_array()?.len().checked_sub(plain_blocks.count())?;
    (generators.count() == 1).then_some((block.child("content")?, count))
}

/// Where a `dynamic` block could not be written out, adds the blocks of the plan, in which any value may be null.
fn add_untold_blocks(written: &mut Value, planned: &Value) {
    let Value::Object(written) = written else { return };
    let in_json = written.remove("dynamic").unwrap_or_default();
    for (block_type, planned) in entries(planned).filter(|(_, value)| value[0].is_object()) {
        let is_generated = is_generated(&in_json, block_type);
        match written.get_mut(block_type) {
            Some(Value::Array(blocks)) if !is_generated => {
                let pairs = blocks.iter_mut().zip(items(planned));
                pairs.for_each(|(block, planned)| add_untold_blocks(block, planned));
            }
            Some(block @ Value::Object(_)) if !is_generated => add_untold_blocks(block, &planned[0]),
            None if !is_generated => {}
            _ => drop(written.insert(block_type.clone(), untold(planned))),
        }
    }
}

/// The same blocks, with nothing known of any value.
fn untold(planned: &Value) -> Value {
    match planned {
        Value::Object(_) => entries(planned)
            .map(|(key, child)| (key.clone(), untold(child)))
            .collect(),
        Value::Array(list) if planned[0].is_object() || list.is_empty() => list.iter().map(untold).collect(),
        _ => MAY_BE_NULL.into(),
    }
}

/// A comparison with null does not count.
fn mentions_null(code: &str) -> bool {
    let code = code.replace("== null", "").replace("!= null", "");
    let mut words = code.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.any(|word| word == "null")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_counts_as_a_result_and_not_in_a_comparison_or_a_name() {
        assert!(mentions_null(r#"lookup(port.value, "node_port", null)"#));
        assert!(!mentions_null("var.port != null ? var.port : var.null_port"));
    }
}
