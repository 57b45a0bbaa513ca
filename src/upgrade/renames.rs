//! The renames in a state that wait for `landfall adopt`.

use std::collections::{BTreeSet, HashMap};

use super::UpgradeError;
use super::moves::{Moves, refuse_pending};
use super::types::{is_old, new_schema_version};
use crate::terraform::{Address, CodeTree, ROOT, StateFile};

/// One resource that a state has under its old type, and the code under the new one.
pub struct Rename {
    /// With its modules' keys, and without its own.
    pub from: Address,
    pub new_type: String,
}

pub fn pending_renames(code: &CodeTree, state: &StateFile) -> Result<Vec<Rename>, UpgradeError> {
    let moves = Moves::in_code(code);
    if moves.guarded.is_empty() {
        return Ok(Vec::new());
    }
    let mut instances = state.instances(|resource_type| resource_type.starts_with("kubernetes_"));
    let resources: BTreeSet<_> = instances.iter().map(|instance| instance.resource()).collect();

    // A move of the old type would no longer find a renamed instance, and the plan would destroy it.
    instances.retain(|instance| {
        let place = code.place_of(ROOT, &instance.address);
        place
            .is_none_or(|place| moves.guarded.contains_key(moves.last_of(&place)) || moves.guarded.contains_key(&place))
    });
    refuse_pending(code, &instances)?;

    let mut renames = Vec::new();
    for from in resources.iter().filter(|address| is_old(&address.resource_type)) {
        let Some(new_type) = code.place_of(ROOT, from).and_then(|place| moves.guarded.get(&place)) else {
            continue;
        };
        let to = Address {
            resource_type: new_type.clone(),
            ..from.clone()
        };
        if resources.contains(&to) {
            return Err(UpgradeError::State {
                root: code.folder.clone(),
                problem: format!("has both {from} and {to}; take one out with `terraform state rm`"),
            });
        }
        renames.push(Rename {
            from: from.clone(),
            new_type: to.resource_type,
        });
    }
    Ok(renames)
}

impl Rename {
    pub fn apply_to(renames: &[Self], state: &mut StateFile) -> Result<(), serde_json::Error> {
        let mut types = HashMap::new();
        for Self { from, new_type } in renames {
            let schema_version = new_schema_version(&from.resource_type);
            types.insert(from.clone(), (new_type.clone(), schema_version));
        }
        state.retype(&types)
    }
}
