//! A `helm_release` whose state the Helm provider's version 2 wrote.
//!
//! Version 3 reads that with empty values for absent ones, and `set` in another order. It plans the difference as an
//! update, and every update is a full upgrade.

use std::collections::BTreeSet;

use serde_json::Value;

use super::plan::{Action, ResourceChange};
use crate::compare::UNKNOWN;
use crate::object::{entries, items};
use crate::provider::HELM_RELEASE;

/// Of the states that version 3 writes.
pub(super) const RELEASE_SCHEMA_VERSION: u64 = 2;

impl ResourceChange {
    /// Whether it is an update of such a release that says nothing new.
    pub fn only_respells_a_release(&self) -> bool {
        // Version 3 makes this revision up as it reads an old state.
        let is_old = self.before["set_wo_revision"] == 1 && self.after["set_wo_revision"].is_null();
        let is_update = self.action == Action::Update && self.address.resource_type == HELM_RELEASE;
        is_update && is_old && self.release_edits().is_empty()
    }

    /// The attributes of a release whose meaning would change.
    pub fn release_edits(&self) -> Vec<String> {
        let [before, after] = [&self.before, &settled_attributes(self)].map(meaning);
        let names: BTreeSet<_> = entries(&before).chain(entries(&after)).map(|(name, _)| name).collect();
        let is_edited = |name: &&String| before[*name] != after[*name] && *name != "set_wo_revision";
        names.into_iter().filter(is_edited).cloned().collect()
    }
}

/// The planned attributes, with the present ones where the plan leaves them to the apply.
pub(super) fn settled_attributes(change: &ResourceChange) -> Value {
    let settled = |(name, planned): (&String, &Value)| {
        let is_unknown = *planned == UNKNOWN && matches!(name.as_str(), "id" | "metadata" | "manifest" | "resources");
        (
            name.clone(),
            if is_unknown { &change.before[name] } else { planned }.clone(),
        )
    };
    entries(&change.after).map(settled).collect()
}

/// Without what is empty, and with the entries of `set` and `set_sensitive` in one order.
fn meaning(attributes: &Value) -> Value {
    let is_empty = |value: &Value| {
        value.is_null() || *value == false || *value == "" || value.as_array().is_some_and(Vec::is_empty)
    };
    let without_empty = |map: &Value| -> Value {
        entries(map)
            .filter(|(_, value)| !is_empty(value))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    };
    let mut meaning = without_empty(attributes);
    meaning["postrender"] = without_empty(&attributes["postrender"]);
    // Version 2 stores the chart's own spelling of its version, and no `devel` beside one, which Helm then ignores.
    if let Some(version) = attributes["version"].as_str() {
        meaning["version"] = version.trim_start_matches('v').into();
        meaning["devel"] = Value::Null;
    }
    for name in ["set", "set_sensitive"] {
        let mut settings: Vec<_> = items(&attributes[name]).iter().map(without_empty).collect();
        // The sort is stable, so two settings of one name must agree in their order.
        settings.sort_by_key(|setting| setting["name"].to_string());
        settings.dedup();
        meaning[name] = settings.into();
    }
    meaning
}
