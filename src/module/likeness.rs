//! Leaving beside the calls what the environments share too little of for a module to help.

use std::collections::HashSet;

use super::Environment;
use super::align::name_of;
use super::forms::Group;
use crate::diagnostic::{Code, Diagnostic};
use crate::hcl::Node;
use crate::object::{counted, some_of};

/// A smaller difference than this many fields is never in the way.
const FEW_FIELDS: usize = 20;
/// Nor are this many objects that one environment has alone.
const FEW_OBJECTS: usize = 3;

/// Takes such groups out, and says so.
pub(super) fn keep_alike(groups: &mut Vec<Group>, environments: &[Environment], notes: &mut Vec<Diagnostic>) {
    let unlike: Vec<_> = groups
        .extract_if(.., |group| differs_too_much(group))
        .map(|it| it.title())
        .collect();
    if !unlike.is_empty() {
        notes.push(Code::KeptApart.says(format!(
            "the environments share less than half the fields of these, so they stay beside the calls: {}",
            some_of(unlike)
        )));
    }
    for (position, Environment { label, .. }) in environments.iter().enumerate() {
        let is_its_alone = |group: &Group| group.members[position].is_some() && group.present().count() == 1;
        let is_shared = |group: &&Group| group.members[position].is_some() && !is_its_alone(group);
        let alone = groups.iter().filter(|group| is_its_alone(group)).count();
        if alone > FEW_OBJECTS && alone * 3 > groups.iter().filter(is_shared).count() {
            let titles = groups.extract_if(.., |group| is_its_alone(group)).map(|it| it.title());
            notes.push(Code::KeptApart.says(format!(
                "{label} has {} that no other environment has, so they stay beside its call: {}",
                counted(alone, "object"),
                some_of(titles.collect())
            )));
        }
    }
}

/// Whether fewer than half of the fields are in more than one environment. Their values may well differ.
pub(super) fn differs_too_much(group: &Group) -> bool {
    let (mut seen, mut shared) = (HashSet::new(), HashSet::new());
    for (_, _, draft) in group.present() {
        let mut fields = HashSet::new();
        add_fields(&draft.resources[0].body, "", &mut fields);
        shared.extend(fields.into_iter().filter(|field| !seen.insert(field.clone())));
    }
    let alone = seen.len() - shared.len();
    group.present().count() > 1 && alone > FEW_FIELDS && alone > shared.len()
}

fn add_fields(nodes: &[Node], path: &str, fields: &mut HashSet<String>) {
    for node in nodes {
        // A name that holds the environment's own would hide all that is alike below it.
        let is_keyed = path.ends_with("env") || node.name == "env";
        let item = name_of(node).filter(|_| is_keyed).map(|name| format!("[{name}]"));
        let step = if node.name.is_empty() { "" } else { "." };
        let path = format!("{path}{step}{}{}", node.name, item.unwrap_or_default());
        match node.value.children() {
            [] => drop(fields.insert(path)),
            _ if is_keyed && path.ends_with(']') => drop(fields.insert(path)),
            children => add_fields(children, &path, fields),
        }
    }
}
