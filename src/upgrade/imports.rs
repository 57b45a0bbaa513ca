//! What becomes of a resource that Terraform forgets and imports again.
//!
//! An import reads the object as a refresh does, but with no state to go by. So it lacks exactly those parts of the
//! state that the provider reads only because the state has them, and the first apply writes those.

use serde_json::Value;

use super::hidden_keys::{HiddenKeys, MAPS};
use super::types::SIGNING_REQUEST;
use crate::object::{FieldPath, Object, entries, has_values, is_zero, items, some_of, text_of};
use crate::provider::{UpdateMethod, kind_of_type, update_of};
use crate::terraform::Instance;

/// The server puts it back on a Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// The attributes that the first apply would write, without changing the object. Fails with what it would do instead.
pub(super) fn after_import(
    instance: &Instance,
    object: Option<&Object>,
    hidden: &HiddenKeys,
) -> Result<Vec<String>, String> {
    let (resource_type, attributes) = (instance.address.resource_type.as_str(), &instance.attributes);
    let kind = kind_of_type(resource_type).map_or("", |(_, kind)| kind);
    if let Some(why) = why_not_importable(instance, kind, hidden) {
        return Err(why.into());
    }
    let mut written = unread_attributes(attributes, hidden);
    if !written.is_empty() && update_of(kind) == UpdateMethod::Overwrites {
        return Err("the update after an import would overwrite the whole object".into());
    }
    if needs_object(instance, hidden) {
        let object = object.ok_or(
            "an import hides its labels or annotations, and writing them again deletes any others; \
             with --kubeconfig and --context, Landfall can check for those",
        )?;
        let lost = keys_lost_by_update(&Value::Null, attributes, object);
        let lost = lost
            .iter()
            .filter(|field| rewritten_maps(attributes, hidden).any(|map| map.covers(field)));
        let lost: Vec<_> = lost.filter_map(FieldPath::last_key).collect();
        if !lost.is_empty() {
            return Err(format!("the update after an import would delete {}", some_of(lost)));
        }
    }
    // An import does not know which values came from sensitive variables, and Terraform plans that as an update.
    if instance.has_sensitive_values() {
        written.push("its sensitive marks".into());
    }
    Ok(written)
}

/// Why no import can bring it in as it is.
fn why_not_importable(instance: &Instance, kind: &str, hidden: &HiddenKeys) -> Option<&'static str> {
    let attributes = &instance.attributes;
    let (metadata, spec) = (&attributes["metadata"][0], &attributes["spec"][0]);
    let is_set = |value: &Value| has_values(value) && !is_zero(value);
    let is_own_token = |secret: &Value| {
        let name = text_of(&secret["name"]);
        name.starts_with(&format!("{}-token-", text_of(&metadata["name"]))) && attributes["default_secret_name"] != name
    };
    Some(match kind {
        _ if instance.is_unsettled => "it is tainted or half replaced, which an import would forget",
        _ if instance.id().is_empty() => "the state has no id to import it by",
        _ if instance.address.resource_type == SIGNING_REQUEST => {
            "its request is deleted once it is signed, so there is nothing to import"
        }
        "Secret" if attributes["immutable"] == true && is_set(&attributes["binary_data"]) => {
            "an import reads its binary_data as data, and since it is immutable the plan would replace it"
        }
        "Secret" if is_set(&attributes["data_wo_revision"]) || is_set(&attributes["binary_data_wo_revision"]) => {
            "an import would read its write-only values into the state"
        }
        "Job" if is_set(&spec["ttl_seconds_after_finished"]) => {
            "it deletes itself when it ends, and an import would then fail"
        }
        "Job" if spec["manual_selector"] == true => {
            "an import hides labels of its manual selector, so the plan could replace it"
        }
        "ServiceAccount" if items(&attributes["secret"]).iter().any(is_own_token) => {
            "an import may take its token for the cluster's own, and the update would list that twice"
        }
        "ReplicationController" if has_hidden_keys(&spec["template"][0]["metadata"][0], hidden) => {
            "an import hides labels or annotations of its pod template"
        }
        _ => return None,
    })
}

fn unread_attributes(attributes: &Value, hidden: &HiddenKeys) -> Vec<String> {
    let is_unread = |(name, value): &(&String, &Value)| match name.as_str() {
        // An import of a claim sets this one.
        "wait_until_bound" => **value == false,
        "timeouts" => has_values(value),
        "target_state" => !items(value).is_empty(),
        // Only a Secret has a type, and a ConfigMap's binary data is read apart.
        "binary_data" => has_values(value) && attributes["type"].is_string(),
        "metadata" => has_hidden_keys(&value[0], hidden),
        "spec" => !items(&value[0]["update_strategy"]).is_empty(),
        name => name.starts_with("wait_") && **value == true,
    };
    let mut unread: Vec<_> = entries(attributes)
        .filter(is_unread)
        .map(|(name, _)| name.clone())
        .collect();
    if unread.iter().any(|name| name == "binary_data") {
        unread.push("data".into());
    }
    unread
}

fn has_hidden_keys(metadata: &Value, hidden: &HiddenKeys) -> bool {
    MAPS.iter()
        .any(|map| entries(&metadata[map]).any(|(key, _)| hidden.has(map, key)))
}

/// The maps of the object that an import reads as empty, although the state has keys in them.
fn rewritten_maps(attributes: &Value, hidden: &HiddenKeys) -> impl Iterator<Item = FieldPath> {
    let is_all_hidden = move |map: &&str| {
        let keys = &attributes["metadata"][0][map];
        entries(keys).next().is_some() && entries(keys).all(|(key, _)| hidden.has(map, key))
    };
    MAPS.into_iter()
        .filter(is_all_hidden)
        .map(|map| FieldPath::from("metadata").key(map))
}

/// Whether only the live object tells if the import is exact.
pub(super) fn needs_object(instance: &Instance, hidden: &HiddenKeys) -> bool {
    rewritten_maps(&instance.attributes, hidden).next().is_some()
}

/// The labels and annotations that an update deletes unseen: it replaces a map that the state has as empty.
pub fn keys_lost_by_update(before: &Value, after: &Value, object: &Object) -> Vec<FieldPath> {
    let mut lost = Vec::new();
    for map in MAPS {
        let [old, new] = [before, after].map(|attributes| &attributes["metadata"][0][map]);
        if entries(old).next().is_none() && entries(new).next().is_some() {
            let live = entries(&object.metadata()[map]).map(|(key, _)| key);
            let others =
                live.filter(|key| new.get(key).is_none() && !(*key == NAME_LABEL && object.id.is("", "Namespace")));
            lost.extend(others.map(|key| FieldPath::from("metadata").key(map).key(key)));
        }
    }
    lost
}
