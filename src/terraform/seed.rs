//! Putting a release or a write-only Secret into a state just as an apply that made it would have left it.
//!
//! An import cannot do that. It leaves out a release's repository and values, so that the next apply upgrades. And it
//! reads a Secret's values, which then stay in the state.

use serde_json::{Value, json};

use super::address::Address;
use crate::object::{Object, Release, entries, items, text_of};
use crate::provider::{HELM_RELEASE, WriteOnly};

const PASSWORD: &str = "repository_password";

/// What a plan says of such a resource in the root module, and a state needs.
pub struct Seed {
    /// Where the state has it until a pending `moved` block is applied.
    pub(super) address: Address,
    provider: String,
    schema_version: u64,
    /// They hold the values of credentials, and must never be shown.
    attributes: Value,
    sensitive: Value,
}

impl Seed {
    /// `resource` is an entry of the plan's `resource_changes`.
    pub(super) fn of(address: &Address, resource: &Value, plan: &Value) -> Option<Self> {
        let is_seeded = address.resource_type == HELM_RELEASE || WriteOnly::is_used(&resource["change"]["after"]);
        if !is_seeded || !address.is_plain() {
            return None;
        }
        let entry_in = |section: &str| {
            let entries = items(&plan[section]["root_module"]["resources"]);
            entries.iter().find(|entry| entry["address"] == resource["address"])
        };
        let configured = entry_in("configuration")?;
        let alias = text_of(&configured["provider_config_key"]).split_once('.');
        let alias = alias.map(|(_, alias)| format!(".{alias}")).unwrap_or_default();
        let earlier = resource["previous_address"].as_str().map(str::parse::<Address>);
        let (attributes, mut sensitive) = (
            &resource["change"]["after"],
            resource["change"]["after_sensitive"].clone(),
        );
        // Terraform 1.7 stores no mark that only the provider's schema gives, and plans an update where it finds one.
        if text_of(&plan["terraform_version"]).starts_with("1.7.") && attributes[PASSWORD].is_null() {
            sensitive.as_object_mut()?.remove(PASSWORD);
        }
        Some(Self {
            address: earlier.unwrap_or(Ok(address.clone())).ok().filter(Address::is_plain)?,
            provider: format!("provider[{}]{alias}", resource["provider_name"]),
            schema_version: entry_in("planned_values")?["schema_version"].as_u64()?,
            attributes: attributes.clone(),
            sensitive,
        })
    }

    pub(super) fn to_resource(&self, object: &Object) -> Value {
        let attributes = match object.release() {
            Some(release) => self.of_release(release),
            None => self.of_secret(object),
        };
        json!({
            "mode": "managed",
            "type": self.address.resource_type,
            "name": self.address.label,
            "provider": self.provider,
            "instances": [{
                "schema_version": self.schema_version,
                "attributes": attributes,
                "sensitive_attributes": sensitive_paths(&self.sensitive, &[]),
            }],
        })
    }

    /// With the metadata that the object has, so that an edit of the block is still to be applied.
    fn of_secret(&self, secret: &Object) -> Value {
        let (mut attributes, live) = (self.attributes.clone(), secret.metadata());
        WriteOnly::drop_values(&mut attributes);
        attributes["id"] = format!("{}/{}", secret.id.namespace, secret.id.name).into();
        let metadata = &mut attributes["metadata"][0];
        metadata["uid"] = live["uid"].clone();
        metadata["resource_version"] = live["resourceVersion"].clone();
        for map in ["labels", "annotations"] {
            let as_live = |(key, _): (&String, &Value)| Some((key.clone(), live[map].get(key)?.clone()));
            if metadata[map].is_object() {
                metadata[map] = entries(&metadata[map]).filter_map(as_live).collect();
            }
        }
        attributes
    }

    fn of_release(&self, release: &Release) -> Value {
        let mut attributes = self.attributes.clone();
        attributes["id"] = release.id.name.as_str().into();
        // The next refresh fills in the values and the notes, with the sensitive values hidden as the provider does it.
        attributes["metadata"] = json!({
            "name": release.id.name,
            "namespace": release.namespace,
            "revision": release.revision,
            "chart": release.chart.name(),
            "version": release.chart.version(),
            "app_version": release.chart.text("appVersion"),
            "first_deployed": release.first_deployed,
            "last_deployed": release.last_deployed,
            "values": "{}",
            "notes": "",
        });
        attributes
    }
}

/// A plan marks sensitive values in a tree, and a state lists their paths.
pub(super) fn sensitive_paths(marks: &Value, path: &[Value]) -> Vec<Value> {
    if *marks == true {
        return vec![path.into()];
    }
    let attributes = entries(marks).map(|(name, inner)| (json!({"type": "get_attr", "value": name}), inner));
    let index = |(index, inner)| {
        (
            json!({"type": "index", "value": {"value": index, "type": "number"}}),
            inner,
        )
    };
    let children = attributes.chain(items(marks).iter().enumerate().map(index));
    children
        .flat_map(|(step, inner)| sensitive_paths(inner, &[path, &[step]].concat()))
        .collect()
}
