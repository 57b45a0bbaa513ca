//! What becomes of a list item's fields when the item moves.
//!
//! The typed resources and `kubernetes_manifest` know an item by its position. What the HCL leaves out of an item,
//! they take from the item that stood there before.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::attempt::{Attempt, Harm};
use super::input::Input;
use crate::diagnostic::{Code, Diagnostic, Level, Reason};
use crate::object::{FieldPath, ObjectId, items, spelling};

/// Whether Kubernetes refuses to have items added, removed or moved here.
pub(super) fn is_frozen(id: &ObjectId, field: &FieldPath) -> bool {
    let frozen = match (id.group.as_str(), id.kind.as_str()) {
        ("", "Pod") | ("batch", "Job") => "spec",
        ("apps", "StatefulSet") => "spec.volumeClaimTemplates",
        _ => return false,
    };
    FieldPath::from(frozen).covers(field)
}

/// Compares a field of a list item with the same field of the other items, once for each list.
#[derive(Default)]
pub(super) struct ItemComparison(HashMap<(FieldPath, FieldPath), bool>);

impl ItemComparison {
    /// Whether the items of the list around `field` differ in it. `None` where it lies in no list that can change.
    pub fn differ(&mut self, input: &Input<'_>, field: &FieldPath) -> Option<bool> {
        let place = field.within_item().filter(|_| !is_frozen(&input.object.id, field))?;
        let compare = |(list, within): &(FieldPath, FieldPath)| {
            let list = list.get(&input.cleaned.body).map_or(&[][..], items);
            let is_set = |value: &&Value| !value.is_null() && *value != "";
            let values: Vec<_> = list.iter().map(|item| within.get(item).filter(is_set)).collect();
            values.windows(2).any(|pair| pair[0] != pair[1])
        };
        Some(*self.0.entry(place).or_insert_with_key(compare))
    }
}

/// Notes the values that the HCL cannot write, and that would stay in place while their item moves.
pub(super) fn check_unwritten(input: &Input<'_>, attempt: &mut Attempt) {
    check_node_ports(input, attempt);
    let mut neighbours = ItemComparison::default();
    let left_to_controllers = input
        .cleaned
        .omitted
        .iter()
        .filter(|(_, reason)| **reason == Reason::Controller);
    let mut fields: Vec<_> = left_to_controllers.map(|(field, _)| field).collect();
    fields.sort();
    for field in fields {
        // For an item that a controller added, it is the list that belongs to an outer item.
        let held = if field.last_key().is_some() {
            Some(field.clone())
        } else {
            field.parent()
        };
        if held.is_some_and(|held| neighbours.differ(input, &held) == Some(true)) {
            let effect = "would give this value of a controller to another item if the items around it moved";
            attempt.problem(Code::EditMoves, Harm::Later, field, effect);
        }
    }
}

fn check_node_ports(input: &Input<'_>, attempt: &mut Attempt) {
    let spec = &input.cleaned.body["spec"];
    let allocates =
        spec["type"] == "NodePort" || spec["type"] == "LoadBalancer" && spec["allocateLoadBalancerNodePorts"] != false;
    if !input.object.id.is("", "Service") || !allocates {
        return;
    }
    let ports = items(&spec["ports"]);
    for (index, port) in ports.iter().enumerate() {
        let field = FieldPath::from("spec.ports").index(index).key("nodePort");
        if !port["nodePort"].is_null() && input.cleaned.writes(&field) {
            continue;
        }
        if ports.len() > 1 {
            let effect = "would give an allocated node port to another port if you deleted, inserted or moved one";
            attempt.problem(Code::EditMoves, Harm::Later, &field, effect);
        } else {
            let message = "a port that you add ahead of this one would get its node port, so add ports after it";
            attempt
                .notes
                .push(Diagnostic::new(Code::EditMoves, Level::Note, Some(field), message));
        }
    }
}

/// The lists in which the API takes two items with one key, each with the fields of that key.
const KEYS_THAT_MAY_REPEAT: &[(&str, &str, &[&str])] = &[
    ("Container", "env", &["name"]),
    ("Container", "ports", &["containerPort", "protocol"]),
    ("PodSpec", "hostAliases", &["ip"]),
    ("PodSpec", "imagePullSecrets", &["name"]),
    ("ServiceAccount", "secrets", &["name"]),
];

/// Notes each item that repeats the key of an earlier one, which a server-side apply refuses.
pub(super) fn check_repeated_keys(input: &Input<'_>, attempt: &mut Attempt) {
    let Some(schema) = input.schema.filter(|schema| schema.is_built_in()) else {
        return;
    };
    let body = &input.cleaned.body;
    let mut owners = vec![FieldPath::default()];
    if let Some((path, pod)) = input.object.pod_spec() {
        for list in ["initContainers", "containers"] {
            owners.extend((0..items(&pod[list]).len()).map(|index| path.key(list).index(index)));
        }
        owners.push(path);
    }
    for owner in owners {
        let type_name = schema.at(&owner).name();
        for (_, list, key_fields) in KEYS_THAT_MAY_REPEAT.iter().filter(|(owner, ..)| *owner == type_name) {
            let (list, mut seen) = (owner.key(list), HashSet::new());
            for (index, item) in list.get(body).map_or(&[][..], items).iter().enumerate() {
                let key_value = |field: &&str| match &item[*field] {
                    Value::Null if *field == "protocol" => "TCP".into(),
                    value => spelling(value),
                };
                let key: Vec<_> = key_fields.iter().map(key_value).collect();
                if !seen.insert(key) && input.cleaned.reaches(&list.index(index)) {
                    let effect = format!(
                        "is refused by the server, since an earlier item has this {}",
                        key_fields[0]
                    );
                    attempt.problem(Code::RepeatedKey, Harm::Loud, &list.index(index), effect);
                }
            }
        }
    }
}
