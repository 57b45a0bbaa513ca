//! The JSON patch that takes one object's claims from the tools that Terraform replaces.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::config::Tools;
use crate::object::{
    BY_HAND_MANAGER, FieldSet, KUBECTL_MANAGER, MANIFEST_MANAGER, Manager, Object, Part, RESTART_MANAGER, RESTARTED_AT,
    TYPED_MANAGER, keys_of_steps,
};
use crate::provider::Form;
use crate::terraform::Address;

const ENTRIES: &str = "/metadata/managedFields";

/// How Terraform holds an object.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Holder {
    Typed,
    Manifest,
    Kubectl,
    Parts,
}

pub struct Patch<'a> {
    pub operations: Vec<Value>,
    /// The entries that it removes.
    pub dropped: Vec<&'a Manager>,
}

impl Holder {
    /// The first address tells.
    pub fn of(addresses: &[Address]) -> Self {
        match addresses.first().map(|address| (address.form(), address.part())) {
            Some((_, Some(_))) => Self::Parts,
            Some((Some(Form::Manifest), _)) => Self::Manifest,
            Some((Some(Form::Kubectl), _)) => Self::Kubectl,
            _ => Self::Typed,
        }
    }

    /// Whether this entry is the resource's own.
    pub fn is(self, manager: &Manager) -> bool {
        manager.subresource.is_empty()
            && match self {
                Self::Typed => manager.name == TYPED_MANAGER,
                Self::Manifest => manager.name == MANIFEST_MANAGER && manager.applied,
                Self::Kubectl => manager.name == KUBECTL_MANAGER && manager.applied,
                Self::Parts => Part::of_manager(&manager.name).is_some(),
            }
    }

    /// Whether a hand-over takes this entry's claims, unless it is told of more.
    pub fn takes_over_from(self, manager: &Manager, tools: &Tools) -> bool {
        // The resource of an earlier form leaves its claims behind too.
        let is_earlier_form = self != Self::Parts
            && [Self::Typed, Self::Manifest, Self::Parts]
                .iter()
                .any(|form| form.is(manager));
        !self.is(manager) && !keeps_a_restart(manager) && (tools.is_replaced_by_terraform(manager) || is_earlier_form)
    }
}

/// `None` where no claim is left to take.
pub fn patch<'a>(object: &'a Object, holder: Holder, tools: &Tools, also: &[String]) -> Option<Patch<'a>> {
    let is_dropped = |manager: &Manager| {
        holder.takes_over_from(manager, tools)
            || also.contains(&manager.name) && !holder.is(manager) && manager.subresource != "status"
    };
    let entries = || object.managers.iter().enumerate();
    let dropped: Vec<_> = entries().filter(|(_, manager)| is_dropped(manager)).collect();
    let inheritance = inheritance(object, holder, &dropped);
    if dropped.is_empty() && inheritance.is_empty() {
        return None;
    }
    let mut operations = unchanged_since(object);
    for (index, manager) in &dropped {
        operations.extend(same_entry(*index, manager));
    }
    let mut added = Vec::new();
    for ((name, api_version), inherited) in inheritance {
        let is_heir = |manager: &Manager| {
            manager.name == name
                && manager.subresource.is_empty()
                && manager.applied == (name == MANIFEST_MANAGER)
                && manager.api_version == api_version
                && !is_dropped(manager)
        };
        match entries().find(|(_, manager)| is_heir(manager)) {
            Some((index, heir)) => {
                let mut fields = claims(heir);
                inherited.iter().for_each(|steps| fields.insert(steps));
                operations.extend(same_entry(index, heir));
                operations.push(
                    json!({"op": "replace", "path": format!("{ENTRIES}/{index}/fieldsV1"), "value": fields.to_tree()}),
                );
            }
            // A manager that applies has one entry, and this is for another version than that.
            None if name == MANIFEST_MANAGER => {}
            None => added.push(json!({"op": "add", "path": format!("{ENTRIES}/-"), "value": {
                "manager": name,
                "operation": "Update",
                "apiVersion": api_version,
                "fieldsType": "FieldsV1",
                "fieldsV1": inherited.to_tree(),
            }})),
        }
    }
    // From the last, so that the positions of the others hold.
    for (index, _) in dropped.iter().rev() {
        operations.push(json!({"op": "remove", "path": format!("{ENTRIES}/{index}")}));
    }
    operations.extend(added);
    Some(Patch {
        operations,
        dropped: dropped.into_iter().map(|(_, manager)| manager).collect(),
    })
}

/// The claims that outlive their entries, by the manager and the API version that get them.
fn inheritance<'a>(
    object: &'a Object,
    holder: Holder,
    dropped: &[(usize, &'a Manager)],
) -> BTreeMap<(&'static str, &'a str), FieldSet> {
    let own: Vec<_> = object
        .managers
        .iter()
        .filter(|manager| holder.is(manager))
        .map(claims)
        .collect();
    let mut inherited: BTreeMap<_, FieldSet> = BTreeMap::new();
    for (_, manager) in dropped {
        for steps in claims(manager).iter() {
            let is_held = own.iter().any(|own| own.contains(steps));
            if let Some(heir) = heir(holder, steps, is_held) {
                inherited
                    .entry((heir, manager.api_version.as_str()))
                    .or_default()
                    .insert(steps);
            }
        }
    }
    // Once another manager keeps the annotation of a restart, an export can take it out of the HCL.
    if object.managers.iter().any(keeps_a_restart) {
        return inherited;
    }
    let applies = |manager: &&Manager| holder.is(manager) && manager.applied;
    for manager in object.managers.iter().filter(applies) {
        for steps in claims(manager).iter().filter(|steps| is_restart(steps)) {
            inherited
                .entry((RESTART_MANAGER, manager.api_version.as_str()))
                .or_default()
                .insert(steps);
        }
    }
    inherited
}

/// Who gets a claim, if anyone does. `is_held` tells whether Terraform has it already.
fn heir(holder: Holder, steps: &[String], is_held: bool) -> Option<&'static str> {
    let keys = keys_of_steps(steps);
    let is_in_metadata = keys.contains(&"metadata");
    match holder {
        // Were it Terraform's alone, the next change of the annotations would remove it.
        _ if is_restart(steps) && holder != Holder::Parts => Some(RESTART_MANAGER),
        _ if is_held => None,
        // Claims do not bind a typed resource, but without any the object would look like a controller's.
        Holder::Typed => Some(TYPED_MANAGER),
        // A plan shows a list item that the HCL lacks as removed, and only its owner can remove it. Other people's
        // labels and annotations would go without a word.
        Holder::Manifest if !is_in_metadata => Some(MANIFEST_MANAGER),
        Holder::Manifest | Holder::Kubectl => None,
        // These are the only record of edits that the HCL does not carry.
        Holder::Parts => Some(BY_HAND_MANAGER).filter(|_| !matches!(keys[..], ["metadata", _] | ["data"])),
    }
}

fn claims(manager: &Manager) -> FieldSet {
    FieldSet::of(&manager.fields())
}

fn keeps_a_restart(manager: &Manager) -> bool {
    manager.name == RESTART_MANAGER && claims(manager).iter().any(is_restart)
}

fn is_restart(steps: &[String]) -> bool {
    keys_of_steps(steps) == ["spec", "template", "metadata", "annotations", RESTARTED_AT]
}

/// Tests that fail once the object has changed. Where it has a generation, a new status does not count.
fn unchanged_since(object: &Object) -> Vec<Value> {
    let metadata = object.metadata();
    let keys: &[&str] = if metadata["generation"].is_null() {
        &["uid", "resourceVersion"]
    } else {
        &["uid", "generation", "labels"]
    };
    let present = keys.iter().filter(|key| !metadata[**key].is_null());
    present
        .map(|key| test(format!("/metadata/{key}"), metadata[*key].clone()))
        .collect()
}

/// Tests that fail once another entry stands at this position, or this one has been written to.
fn same_entry(index: usize, manager: &Manager) -> Vec<Value> {
    let facts = [
        ("manager", manager.name.as_str()),
        ("operation", manager.operation()),
        ("time", &manager.time),
    ];
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(key, value)| test(format!("{ENTRIES}/{index}/{key}"), value.into()))
        .collect()
}

fn test(path: String, value: Value) -> Value {
    json!({"op": "test", "path": path, "value": value})
}
