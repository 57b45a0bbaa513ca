//! Following a path through a typed resource and its object at once.

use super::{Block, Pair, typed_resource};
use crate::object::{FieldPath, Step};
use crate::schema::Schema;

/// The innermost attribute or block that carries the field. `None` where the typed resource has none for it.
pub fn pair_at(api_version: &str, kind: &str, field: &FieldPath) -> Option<&'static Pair> {
    let (mut block, mut schema) = (
        typed_resource(api_version, kind)?.1,
        Schema::built_in(api_version, kind)?,
    );
    let mut last = None;
    for step in field.steps() {
        let Step::Key(key) = step else { continue };
        let pair = pairs_with_group(block, schema).find(|pair| pair.key == key)?;
        last = Some(pair);
        let Some(inner) = &pair.field.block else { break };
        (block, schema) = (inner, inside(pair));
    }
    last
}

/// The field that a path such as `spec[0].container[1].image` stands for. `None` where it stands for none.
pub fn field_of_attribute(api_version: &str, kind: &str, steps: &[Step]) -> Option<FieldPath> {
    let (mut block, mut schema) = (
        typed_resource(api_version, kind)?.1,
        Schema::built_in(api_version, kind)?,
    );
    let (mut field, mut is_in_list) = (Vec::new(), false);
    for (position, step) in steps.iter().enumerate() {
        let Step::Key(name) = step else {
            // A block that stands for a map is a list of one all the same.
            field.extend(is_in_list.then(|| step.clone()));
            continue;
        };
        is_in_list = false;
        if block.group().is_some_and(|(group, _)| group == name) {
            continue;
        }
        let pair = pairs_with_group(block, schema).find(|pair| pair.name == name)?;
        field.push(Step::Key(pair.key.into()));
        let Some(inner) = &pair.field.block else {
            field.extend_from_slice(&steps[position + 1..]);
            break;
        };
        (block, schema, is_in_list) = (inner, inside(pair), pair.schema.r#type() == "array");
    }
    Some(FieldPath::of_steps(&field))
}

fn pairs_with_group(block: &'static Block, schema: Schema<'static>) -> impl Iterator<Item = &'static Pair> {
    let grouped = block
        .group()
        .into_iter()
        .flat_map(move |(_, group)| group.pairs(schema));
    block.pairs(schema).iter().chain(grouped)
}

/// The API type of the block's attributes.
fn inside(pair: &Pair) -> Schema<'static> {
    if pair.schema.r#type() == "array" {
        pair.schema.item()
    } else {
        pair.schema
    }
}
