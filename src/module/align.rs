//! Lining up the children of one map, block or list across environments.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::names::{Spelling, common_names};
use crate::hcl::{Expr, Node, print};

/// After `name`, the fields that tell an item from its neighbours, in the API's spelling and the provider's.
const WEAKER_KEYS: [&str; 9] = [
    "containerPort",
    "container_port",
    "port",
    "key",
    "path",
    "host",
    "ip",
    "type",
    "kind",
];

/// One child as each environment has it, if it does.
pub(super) struct Row<'a> {
    /// What tells it from its neighbours. Empty for an item that is matched by its position.
    pub key: String,
    pub nodes: Vec<Option<&'a Node>>,
}

/// For each name among the children, the nodes that each environment has under it.
pub(super) fn by_name<'a>(children: &[&'a [Node]]) -> Vec<(&'a str, Vec<Vec<&'a Node>>)> {
    let mut order: Vec<&str> = Vec::new();
    let mut nodes: HashMap<&str, Vec<Vec<&Node>>> = HashMap::new();
    for (environment, of_environment) in children.iter().enumerate() {
        let mut previous = None;
        for node in *of_environment {
            let under_name = nodes.entry(&node.name).or_insert_with(|| {
                // It goes behind the one that it follows here, which is most often the last so far.
                let place = order.iter().rposition(|name| Some(*name) == previous);
                order.insert(place.map_or(0, |place| place + 1), &node.name);
                vec![Vec::new(); children.len()]
            });
            under_name[environment].push(node);
            previous = Some(node.name.as_str());
        }
    }
    order.into_iter().filter_map(|name| nodes.remove_entry(name)).collect()
}

/// The items of one list, in an order that keeps every environment's own.
pub(super) fn items<'a>(lists: &[Vec<&'a Node>], spellings: &[Spelling]) -> Vec<Row<'a>> {
    let all = || lists.iter().flatten();
    let length = lists.iter().map(Vec::len).max().unwrap_or(0);
    let have_names = all().all(|item| scalar_under(item, "name").is_some());
    if !have_names && lists.iter().all(|list| list.is_empty() || list.len() == length) {
        let row = |position: usize| Row {
            key: String::new(),
            nodes: lists.iter().map(|list| list.get(position).copied()).collect(),
        };
        return (0..length).map(row).collect();
    }
    let mut fields = ["name"].into_iter().chain(WEAKER_KEYS);
    let field = fields.find(|field| all().all(|item| scalar_under(item, field).is_some()));
    let key_of = |item: &&Node| {
        let by_field = field.and_then(|field| scalar_under(item, field));
        by_field.map_or_else(|| content_key(item), Into::into)
    };
    let keys: Vec<Vec<String>> = lists.iter().map(|list| list.iter().map(key_of).collect()).collect();
    let keys: Vec<Vec<&str>> = keys
        .iter()
        .map(|keys| keys.iter().map(String::as_str).collect())
        .collect();
    by_keys(lists, &common_names(&keys, spellings))
}

/// An item that has another place in one environment gets two rows, since order can matter.
fn by_keys<'a>(lists: &[Vec<&'a Node>], keys: &[Vec<String>]) -> Vec<Row<'a>> {
    let mut rows: Vec<Row<'a>> = Vec::new();
    for (environment, (list, keys)) in lists.iter().zip(keys).enumerate() {
        let known: Vec<_> = rows.iter().map(|row| row.key.clone()).collect();
        let mut earlier = std::mem::take(&mut rows).into_iter();
        for change in capture_diff_slices(Algorithm::Myers, &known, keys) {
            let (tag, old, new) = change.as_tag_tuple();
            rows.extend(earlier.by_ref().take(old.len()));
            if tag != DiffTag::Equal {
                rows.extend(keys[new.clone()].iter().map(|key| Row {
                    key: key.clone(),
                    nodes: vec![None; lists.len()],
                }));
            }
            let first = rows.len() - new.len();
            for (row, item) in rows[first..].iter_mut().zip(&list[new]) {
                row.nodes[environment] = Some(item);
            }
        }
    }
    rows
}

/// What tells an item from its neighbours, where those are not at hand.
pub(super) fn item_key(item: &Node) -> String {
    let mut fields = ["name"].into_iter().chain(WEAKER_KEYS);
    let by_field = fields.find_map(|field| scalar_under(item, field));
    by_field.map_or_else(|| content_key(item), Into::into)
}

pub(super) fn name_of(item: &Node) -> Option<&str> {
    scalar_under(item, "name")
}

/// For an item without a key: an argument's flag, the first name inside it, or else all of it.
fn content_key(item: &Node) -> String {
    if let Some(text) = scalar(&item.value) {
        return text.split('=').next().unwrap_or(text).into();
    }
    let inner_name = item.value.children().iter().find_map(|it| scalar_under(it, "name"));
    inner_name.map_or_else(|| print(item).text, Into::into)
}

fn scalar_under<'a>(item: &'a Node, field: &str) -> Option<&'a str> {
    scalar(&item.value.children().iter().find(|child| child.name == field)?.value)
}

pub(super) fn scalar(value: &Expr) -> Option<&str> {
    match value {
        Expr::Text(text) | Expr::Code(text) => Some(text),
        Expr::NameOf(target) => Some(&target.name),
        _ => None,
    }
}
