//! The applied side: each resource of a state, with what it says of its object. It holds secret values.

use rayon::prelude::*;

use super::Mapped;
use crate::terraform::{Instance, StateFault, StateFile};

#[derive(Default)]
pub struct MappedState {
    pub lineage: String,
    pub serial: u64,
    /// Without the leftovers that the next apply destroys.
    pub resources: Vec<(Instance, Mapped)>,
}

impl MappedState {
    pub fn of(state: &StateFile) -> Result<Self, StateFault> {
        let instances = state.all_instances(Mapped::may_hold_objects)?.into_par_iter();
        let with_its_object = |instance: Instance| {
            let mapped = Mapped::of(&instance.address.resource_type, &instance.attributes);
            (instance, mapped)
        };
        Ok(Self {
            lineage: state.lineage.clone(),
            serial: state.serial,
            resources: instances.filter(|it| !it.is_deposed).map(with_its_object).collect(),
        })
    }
}
