//! The attributes in a state, by address. They have the values of Secrets, so nothing here may be shown or logged.

use std::collections::HashMap;

use serde_json::Value;

use super::address::Address;
use super::state_format::StateFile;
use crate::object::{ObjectId, text_of};
use crate::provider::kind_of_type;

#[derive(Default)]
pub struct State(HashMap<Address, Value>);

impl State {
    pub fn of(state: &StateFile) -> Self {
        let current = state.instances(|_| true).into_iter().filter(|it| !it.is_deposed);
        Self(current.map(|it| (it.address, it.attributes)).collect())
    }

    pub fn has(&self, address: &Address) -> bool {
        self.0.contains_key(address)
    }

    /// Whether it holds this address, and not for another object of the same name.
    pub fn holds(&self, address: &Address, uid: &str) -> bool {
        self.0.get(address).is_some_and(|attributes| {
            let held = attributes["uid"].as_str().or(attributes["metadata"][0]["uid"].as_str());
            held.is_none_or(|held| held == uid)
        })
    }
}

/// The object of a typed resource's attributes.
pub fn typed_object(resource_type: &str, attributes: &Value) -> Option<ObjectId> {
    let ((group, kind), metadata) = (kind_of_type(resource_type)?, &attributes["metadata"][0]);
    let id = ObjectId::new(group, kind, text_of(&metadata["namespace"]), metadata["name"].as_str()?);
    Some(id).filter(|id| !id.is_release())
}
