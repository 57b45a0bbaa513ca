//! The values that a diff of someone's Terraform must not show.

use crate::hcl::{Entry, Shape};
use crate::object::{entries, items, text_of};
use crate::secret::{SensitiveValues, names_a_credential};
use crate::terraform::{CodeTree, Instance};

pub(super) fn sensitive_values(code: &CodeTree, instances: &[Instance]) -> SensitiveValues {
    let mut sensitive = SensitiveValues::default();
    for Instance {
        address, attributes, ..
    } in instances
    {
        sensitive.allow(text_of(&attributes["metadata"][0]["name"]));
        if address.resource_type.starts_with("kubernetes_secret") {
            entries(&attributes["data"]).for_each(|(key, value)| sensitive.learn_entry(key, text_of(value)));
        }
        for setting in items(&attributes["set_sensitive"]) {
            if let Some(value) = setting["value"].as_str() {
                sensitive.learn_credential(value);
            }
        }
    }
    for (.., block) in code.blocks() {
        learn_literals(block, false, &mut sensitive);
    }
    sensitive
}

fn learn_literals(entry: &Entry, is_in_sensitive_setting: bool, sensitive: &mut SensitiveValues) {
    if let Shape::Text(text) = &entry.shape
        && (is_in_sensitive_setting && entry.name == "value" || names_a_credential(&entry.name))
    {
        sensitive.learn_credential(text);
    }
    let is_inside = is_in_sensitive_setting || entry.name == "set_sensitive";
    for child in &entry.children {
        learn_literals(child, is_inside, sensitive);
    }
}
