//! Which objects a state holds, and at which addresses. Only names are read out of it, never a value.

use std::sync::Arc;

use super::StateFault;
use super::address::Address;
use super::held::{Held, held_by};
use super::state_format::{StateFile, StoredResource};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Holdings {
    /// With the serial, it tells a copy of a state from another state.
    lineage: String,
    serial: u64,
    pub instances: Vec<Holding>,
}

/// One instance of a resource.
#[derive(Debug, Clone, PartialEq)]
pub struct Holding {
    pub address: Address,
    /// The provider configuration, as the state spells it. All that shares one is in one cluster.
    pub provider: Arc<str>,
    pub held: Held,
}

impl Holdings {
    pub fn of(state: &StateFile) -> Result<Self, StateFault> {
        let mut instances = Vec::new();
        for resource in state.managed() {
            instances.extend(holdings_of(&resource)?);
        }
        Ok(Self {
            lineage: state.lineage.clone(),
            serial: state.serial,
            instances,
        })
    }
}

fn holdings_of(resource: &StoredResource<'_>) -> Result<Vec<Holding>, StateFault> {
    let unknown = || StateFault::UnknownShape(resource.name());
    let (address, shared_provider) = (resource.address(), Arc::from(resource.provider.as_str()));
    let mut holdings = Vec::new();
    for instance in resource.instances.iter().filter(|instance| instance.deposed.is_none()) {
        let Some(held) = held_by(&resource.r#type, instance.attributes()).map_err(|_| unknown())? else {
            continue;
        };
        let own_provider = instance.provider.as_deref().map(Arc::from);
        holdings.push(Holding {
            address: instance.address_in(address.as_ref().ok_or_else(unknown)?),
            provider: own_provider.unwrap_or_else(|| Arc::clone(&shared_provider)),
            held,
        });
    }
    Ok(holdings)
}
