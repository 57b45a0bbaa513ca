//! Writing `set` for the values that a chart must get as integers, since a values file makes every number a float.
//!
//! One inside a list stays in its file, and the HCL finds its place there at each plan. So it moves with its item.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{in_module, value_at};
use crate::hcl::{Expr, Node, is_identifier, quote};
use crate::helm::{index_name, name_template};
use crate::object::{FieldPath, Step, scalars_in};

/// `file_of` gives the path of the file that has a field.
pub(super) fn set_integers(
    integers: &[&FieldPath],
    all: &Value,
    file_of: &dyn Fn(&FieldPath) -> String,
) -> Option<Node> {
    let mut entries = Vec::new();
    // The fields that differ only in their positions share one expression.
    let mut in_lists: BTreeMap<String, Vec<&FieldPath>> = BTreeMap::new();
    for field in integers {
        if field.within_item().is_some() {
            in_lists.entry(name_template(field)).or_default().push(field);
        } else {
            let name = Node::code("name", name_template(field));
            let value = Node::text("value", value_at(field, all).to_string());
            entries.push(Node::new("", Expr::Map(vec![name, value])).of(field.among_values()));
        }
    }
    let mut lists = Vec::from_iter((!entries.is_empty()).then(|| Node::new("", Expr::List(entries))));
    for fields in in_lists.values() {
        lists.push(Node::code("", for_each_item(fields, all, &file_of(fields[0]))).of(fields[0].among_values()));
    }
    let set = match lists.len() {
        0 | 1 => lists.pop()?.value,
        _ => Expr::Call("concat", lists),
    };
    Some(Node::new("set", set).commented("The chart would get these as floats from the file."))
}

/// An expression that gives an entry for the same field of each item.
fn for_each_item(fields: &[&FieldPath], all: &Value, file: &str) -> String {
    let name = name_template(fields[0]);
    let mut loops = Vec::new();
    let mut value = format!("yamldecode(file({}))", in_module(file));
    for step in fields[0].steps() {
        match step {
            Step::Key(key) | Step::Named(key) if is_identifier(&key) => value += &format!(".{key}"),
            Step::Key(key) | Step::Named(key) => value += &format!("[{}]", quote(&key)),
            Step::Index(_) => {
                let index = index_name(loops.len());
                let item = index.replace("index", "item");
                loops.push(format!("[for {index}, {item} in try({value}, []) : "));
                value = item;
            }
        }
    }
    let mut alike = scalars_in(all)
        .into_iter()
        .filter(|(field, _)| name_template(field) == name);
    let condition = match alike.all(|(field, _)| fields.contains(&&field)) {
        true => format!("can({value})"),
        false => {
            let numbers: BTreeSet<_> = fields.iter().map(|field| value_at(field, all).to_string()).collect();
            format!("contains([{}], try({value}, \"\"))", Vec::from_iter(numbers).join(", "))
        }
    };
    let entries = format!(
        "{}{{ name = {name}, value = {value} }} if {condition}{}",
        loops.concat(),
        "]".repeat(loops.len())
    );
    if loops.len() > 1 {
        format!("flatten({entries})")
    } else {
        entries
    }
}
