//! A whole state, to read instances from and to change for `adopt`. It holds secret values, so it is never shown.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::address::Address;
use super::marks::marked_in_state;
use super::old_release::{RELEASE_SCHEMA_VERSION, settled_attributes};
use super::plan::ResourceChange;
use super::seed::{Seed, sensitive_paths};
use super::state_format::{
    FORMAT_VERSION, Fields, StateFault, StateFile, StoredInstance, StoredResource, instance_key,
};
use crate::object::Object;
use crate::provider::HELM_RELEASE;

pub struct Instance {
    pub address: Address,
    pub attributes: Value,
    /// Tainted, or left over from a replacement.
    pub is_unsettled: bool,
    /// A leftover that the next apply destroys.
    pub is_deposed: bool,
    /// Its provider configuration, as the state spells it.
    pub provider: String,
    sensitive_paths: Vec<Value>,
    schema_version: u64,
}

impl Instance {
    pub fn id(&self) -> &str {
        self.attributes["id"].as_str().unwrap_or_default()
    }

    pub fn has_sensitive_values(&self) -> bool {
        !self.sensitive_paths.is_empty()
    }

    /// The values that Terraform marks as sensitive in it.
    pub fn marked_values(&self) -> HashSet<String> {
        marked_in_state(&self.attributes, &self.sensitive_paths)
    }

    /// Its address with its modules' keys, and without its own.
    pub fn resource(&self) -> Address {
        Address {
            key: None,
            ..self.address.clone()
        }
    }

    pub fn is_of_old_helm_provider(&self) -> bool {
        // A refresh by the new provider raises the version, and leaves this empty post-renderer behind.
        let is_half_upgraded = self.attributes["postrender"]["binary_path"] == "";
        self.address.resource_type == HELM_RELEASE && (self.schema_version < RELEASE_SCHEMA_VERSION || is_half_upgraded)
    }
}

fn instances_of(resource: StoredResource<'_>) -> Result<Vec<Instance>, StateFault> {
    let address = resource
        .address()
        .ok_or_else(|| StateFault::UnknownShape(resource.name()))?;
    let instance = |stored: StoredInstance<'_>| Instance {
        address: stored.address_in(&address),
        is_unsettled: stored.status.as_deref() == Some("tainted") || stored.deposed.is_some(),
        is_deposed: stored.deposed.is_some(),
        attributes: serde_json::from_str(stored.attributes()).unwrap_or_default(),
        provider: stored.provider.unwrap_or_else(|| resource.provider.clone()),
        sensitive_paths: stored.sensitive_attributes.unwrap_or_default(),
        schema_version: stored.schema_version,
    };
    Ok(resource.instances.into_iter().map(instance).collect())
}

/// `None` for a data source.
fn address_of(resource: &RawValue) -> Option<Address> {
    StoredResource::managed(resource)?.address()
}

fn edit(
    resource: &mut Box<RawValue>,
    change: impl FnOnce(&mut Fields, &mut Vec<Fields>) -> Result<(), serde_json::Error>,
) -> Result<(), serde_json::Error> {
    let mut fields: Fields = serde_json::from_str(resource.get())?;
    let mut instances = serde_json::from_str(fields.get("instances").map_or("[]", |listed| listed.get()))?;
    change(&mut fields, &mut instances)?;
    fields.insert("instances".into(), to_raw_value(&instances)?);
    *resource = to_raw_value(&fields)?;
    Ok(())
}

impl StateFile {
    /// The state that a push builds on: the root's own, or its first.
    pub fn or_first(state: Option<Self>, terraform_version: &str) -> Result<Self, serde_json::Error> {
        let head = json!({"version": FORMAT_VERSION, "terraform_version": terraform_version, "outputs": {}});
        let mut state = state.unwrap_or(Self {
            lineage: String::new(),
            serial: 0,
            resources: Vec::new(),
            rest: serde_json::from_str(&head.to_string())?,
        });
        // A backend that has no state yet may give one with no lineage, too.
        if state.lineage.is_empty() {
            state.lineage = format!("{:032x}", fastrand::u128(..));
        }
        Ok(state)
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    /// Adds the release or the Secret, in place of any that has its address.
    pub fn seed(&mut self, seed: &Seed, object: &Object) -> Result<(), serde_json::Error> {
        self.resources
            .retain(|resource| address_of(resource).as_ref() != Some(&seed.address));
        self.resources.push(to_raw_value(&seed.to_resource(object))?);
        Ok(())
    }

    /// Those of the managed resources whose type passes the test, as far as their addresses can be read.
    pub fn instances(&self, is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<Instance> {
        self.by_resource(is_wanted).into_iter().flatten().flatten().collect()
    }

    /// The same, where one whose address cannot be read is a fault.
    pub fn all_instances(&self, is_wanted: impl Fn(&str) -> bool + Sync) -> Result<Vec<Instance>, StateFault> {
        let by_resource: Result<Vec<_>, _> = self.by_resource(is_wanted).into_iter().collect();
        Ok(by_resource?.into_iter().flatten().collect())
    }

    fn by_resource(&self, is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<Result<Vec<Instance>, StateFault>> {
        let managed = self.resources.par_iter().filter_map(|it| StoredResource::managed(it));
        managed.filter(|it| is_wanted(&it.r#type)).map(instances_of).collect()
    }

    /// Gives resources another type, and perhaps another schema version. What depends on them follows.
    pub fn retype(&mut self, types: &HashMap<Address, (String, Option<u64>)>) -> Result<(), serde_json::Error> {
        let mut dependencies = HashMap::new();
        for (address, (new_type, _)) in types {
            let old = address.block();
            let new = Address {
                resource_type: new_type.clone(),
                ..old.clone()
            };
            dependencies.insert(old.to_string(), new.to_string());
        }
        for resource in &mut self.resources {
            let retyping = address_of(resource).and_then(|address| types.get(&address));
            edit(resource, |fields, instances| {
                if let Some((new_type, _)) = retyping {
                    fields.insert("type".into(), to_raw_value(new_type)?);
                }
                for instance in instances {
                    if let Some((_, Some(version))) = retyping {
                        instance.insert("schema_version".into(), to_raw_value(version)?);
                    }
                    if let Some(listed) = instance.get_mut("dependencies") {
                        let names: Vec<String> = serde_json::from_str(listed.get())?;
                        let renamed: BTreeSet<_> = names
                            .iter()
                            .map(|name| dependencies.get(name).unwrap_or(name))
                            .collect();
                        *listed = to_raw_value(&renamed)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Stores a release of the old Helm provider as the new one plans it.
    pub fn respell_release(&mut self, change: &ResourceChange) -> Result<(), serde_json::Error> {
        let of_resource = Address {
            key: None,
            ..change.address.clone()
        };
        let is_it = |instance: &&mut Fields| {
            let key = instance
                .get("index_key")
                .and_then(|key| serde_json::from_str(key.get()).ok());
            key.and_then(|key| instance_key(&key)) == change.address.key && !instance.contains_key("deposed")
        };
        for resource in &mut self.resources {
            if address_of(resource).as_ref() != Some(&of_resource) {
                continue;
            }
            edit(resource, |_, instances| {
                for instance in instances.iter_mut().filter(is_it) {
                    instance.remove("private");
                    instance.insert("schema_version".into(), to_raw_value(&RELEASE_SCHEMA_VERSION)?);
                    instance.insert("attributes".into(), to_raw_value(&settled_attributes(change))?);
                    instance.insert(
                        "sensitive_attributes".into(),
                        to_raw_value(&sensitive_paths(&change.after_sensitive, &[]))?,
                    );
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Terraform takes a push only if its serial is past the stored one, which shuts out a write that came between.
    pub fn to_json(&self, serials_later: u64) -> Result<Vec<u8>, serde_json::Error> {
        let mut whole = self.rest.clone();
        whole.insert("lineage".into(), to_raw_value(&self.lineage)?);
        whole.insert("serial".into(), to_raw_value(&(self.serial + serials_later))?);
        whole.insert("resources".into(), to_raw_value(&self.resources)?);
        serde_json::to_vec(&whole)
    }

    /// How many writes later the other is.
    pub fn serials_until(&self, other: &Self) -> u64 {
        other.serial.saturating_sub(self.serial)
    }
}
