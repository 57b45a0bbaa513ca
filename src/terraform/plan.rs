//! The one parser of plans: what a plan's JSON says of each resource, and of itself.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::address::Address;
use super::marks::marked_in_plan;
use super::seed::Seed;
use crate::compare::{Comparison, UNKNOWN};
use crate::object::{FieldPath, entries, is_zero, items, scalars_in, text_of};

pub struct Plan {
    /// The values of `kubeconfig_path` and `kube_context`, if the root has them.
    pub kubeconfig: Option<String>,
    pub context: Option<String>,
    /// Of the program that made it.
    pub terraform_version: String,
    pub resources: Vec<ResourceChange>,
    /// By name.
    pub changed_outputs: Vec<String>,
    /// Why an apply of the code would do more than it says, as the end of a sentence.
    pub incompleteness: Option<&'static str>,
    /// The texts in the values of the root's sensitive variables.
    pub sensitive_variables: Vec<String>,
}

pub struct ResourceChange {
    pub address: Address,
    pub importing: bool,
    /// Whether the state has it under another address.
    pub is_moved: bool,
    pub action: Action,
    /// The attributes that an update or a replacement changes, by their innermost paths.
    pub attributes: Vec<FieldPath>,
    /// The attributes now and after the apply. They hold the values of Secrets, and must never be shown.
    pub before: Value,
    /// With [`UNKNOWN`] for each value that is not known yet.
    pub after: Value,
    /// The attributes that the state had, where the plan has read others or found the resource gone.
    pub before_refresh: Option<Value>,
    pub(super) after_sensitive: Value,
    /// The values that Terraform marks as sensitive, before or after.
    pub marked_values: HashSet<String>,
    /// For a `helm_release` of the root module.
    pub seed: Option<Seed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Keep,
    Update,
    Create,
    Replace,
    Destroy,
    Forget,
}

impl Plan {
    /// Fails with what it cannot understand.
    pub(super) fn read(plan: &Value) -> Result<Self, String> {
        let variable = |name: &str| plan["variables"][name]["value"].as_str().map(str::to_owned);
        let managed = items(&plan["resource_changes"])
            .iter()
            .filter(|resource| resource["mode"] == "managed");
        if !plan["format_version"].is_string() {
            return Err("it has no format version".into());
        }
        let refreshed = items(&plan["resource_drift"])
            .iter()
            .filter(|it| it["change"]["actions"][0] != "no-op");
        let refreshed: HashMap<_, _> = refreshed
            .map(|it| (text_of(&it["address"]), &it["change"]["before"]))
            .collect();
        let read = |resource: &Value| {
            let before_refresh = refreshed.get(text_of(&resource["address"])).copied().cloned();
            Ok(ResourceChange {
                before_refresh,
                ..resource_change(resource, plan)?
            })
        };
        let changed_outputs = entries(&plan["output_changes"]).filter(|(_, change)| change["actions"][0] != "no-op");
        Ok(Self {
            kubeconfig: variable("kubeconfig_path"),
            context: variable("kube_context"),
            terraform_version: text_of(&plan["terraform_version"]).into(),
            resources: managed.map(read).collect::<Result<_, String>>()?,
            changed_outputs: changed_outputs.map(|(name, _)| name.clone()).collect(),
            incompleteness: incompleteness(plan),
            sensitive_variables: sensitive_variables(plan),
        })
    }
}

fn incompleteness(plan: &Value) -> Option<&'static str> {
    // OpenTofu does not mark such a plan, but it too leaves resources of the state unplanned.
    let planned: HashSet<_> = items(&plan["resource_changes"])
        .iter()
        .map(|it| text_of(&it["address"]))
        .collect();
    let (mut modules, mut leaves_some_out) = (vec![&plan["prior_state"]["values"]["root_module"]], false);
    while let Some(module) = modules.pop() {
        let mut managed = items(&module["resources"]).iter().filter(|it| it["mode"] == "managed");
        leaves_some_out |= managed.any(|it| !planned.contains(text_of(&it["address"])));
        modules.extend(items(&module["child_modules"]));
    }
    if plan["errored"] == true {
        Some("ended in an error, so it does not tell all that an apply would do; correct that, and plan again")
    } else if plan["complete"] == false || leaves_some_out {
        Some(
            "leaves out some resources, so an apply may do more; plan without -target, -exclude and -refresh-only, also in TF_CLI_ARGS",
        )
    } else {
        None
    }
}

fn sensitive_variables(plan: &Value) -> Vec<String> {
    let declared = entries(&plan["configuration"]["root_module"]["variables"]);
    let sensitive = declared.filter(|(_, variable)| variable["sensitive"] == true);
    let scalars = sensitive.flat_map(|(name, _)| scalars_in(&plan["variables"][name]["value"]));
    scalars
        .filter_map(|(_, value)| value.as_str().map(Into::into))
        .collect()
}

fn resource_change(resource: &Value, plan: &Value) -> Result<ResourceChange, String> {
    let address: Address = text_of(&resource["address"]).parse()?;
    let change = &resource["change"];
    let actions: Vec<_> = items(&change["actions"]).iter().filter_map(Value::as_str).collect();
    let action = match actions[..] {
        ["update"] => Action::Update,
        ["create"] => Action::Create,
        ["delete"] => Action::Destroy,
        ["forget"] => Action::Forget,
        ["no-op"] => Action::Keep,
        ["create", "delete" | "forget"] | ["delete" | "forget", "create"] => Action::Replace,
        _ => return Err(format!("{address} has the unknown action {}", change["actions"])),
    };
    let (before, mut after) = (change["before"].clone(), change["after"].clone());
    mark_unknown(&mut after, &change["after_unknown"]);
    Ok(ResourceChange {
        seed: Seed::of(&address, resource, plan),
        after_sensitive: change["after_sensitive"].clone(),
        marked_values: marked_in_plan(change),
        is_moved: resource["previous_address"].is_string(),
        importing: !change["importing"].is_null(),
        attributes: match action {
            Action::Update | Action::Replace => changed_attributes(&before, &after, &address),
            _ => Vec::new(),
        },
        before_refresh: None,
        address,
        action,
        before,
        after,
    })
}

fn changed_attributes(before: &Value, after: &Value, address: &Address) -> Vec<FieldPath> {
    // A typed resource's state has a zero or null, as it happens, for a value that is not set.
    let is_typed = address.resource_type.starts_with("kubernetes_");
    let is_unset = |side: Option<&Value>| is_typed && side.is_none_or(is_zero);
    let differences = Comparison::plain().differences(after, before).into_iter();
    differences
        .filter(|it| !is_unset(it.wanted) || !is_unset(it.present))
        .map(|it| it.field)
        .collect()
}

fn mark_unknown(value: &mut Value, unknown: &Value) {
    match (value, unknown) {
        (value, Value::Bool(true)) => *value = UNKNOWN.into(),
        (Value::Object(map), _) => {
            entries(unknown).for_each(|(key, unknown)| mark_unknown(map.entry(key).or_insert(Value::Null), unknown));
        }
        (Value::Array(list), _) => list
            .iter_mut()
            .zip(items(unknown))
            .for_each(|(item, unknown)| mark_unknown(item, unknown)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn read(resource_type: &str, change: Value) -> Result<ResourceChange, String> {
        let address = format!("module.a[\"b\"].{resource_type}.c");
        let resource = json!({"mode": "managed", "type": resource_type, "address": address, "change": change});
        Ok(
            Plan::read(&json!({"format_version": "1.2", "resource_changes": [resource]}))?
                .resources
                .remove(0),
        )
    }

    #[test]
    fn an_action_that_is_not_known_is_an_error() {
        let action = |actions: Value| read("null_resource", json!({"actions": actions})).map(|change| change.action);
        assert_eq!(action(json!(["no-op"])), Ok(Action::Keep));
        assert_eq!(action(json!(["create", "delete"])), Ok(Action::Replace));
        for unknown in [json!(["migrate"]), json!([]), json!(["update", "delete"])] {
            assert!(action(unknown).is_err_and(|problem| problem.contains("unknown action")));
        }
    }

    #[test]
    fn an_unknown_value_is_a_change_and_an_unset_one_is_none() {
        let before = json!({"spec": [{"replicas": "1", "paused": null}]});
        let (after, unknown) = (
            json!({"spec": [{"paused": false}]}),
            json!({"spec": [{"replicas": true}]}),
        );
        let change = json!({"actions": ["update"], "before": before, "after": after, "after_unknown": unknown});
        let change = read("kubernetes_deployment_v1", change).expect("a change");
        assert_eq!(change.attributes, ["spec[0].replicas".into()]);
    }

    #[test]
    fn a_plan_that_skips_a_resource_of_the_state_is_incomplete() {
        let module = json!({"child_modules": [{"resources": [{"mode": "managed", "address": "module.a.b.c"}]}]});
        let mut plan = json!({"prior_state": {"values": {"root_module": module}}});
        assert!(incompleteness(&plan).is_some());
        plan["resource_changes"] = json!([{"address": "module.a.b.c"}]);
        assert_eq!(incompleteness(&plan), None);
    }
}
