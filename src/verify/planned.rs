//! One resource of a plan, with the objects that it describes before and after the apply.

use std::collections::HashMap;

use crate::export::Live;
use crate::object::{Object, ObjectId};
use crate::sides::Mapped;
use crate::terraform::{Action, Address, ResourceChange};

pub struct Planned<'a> {
    pub change: &'a ResourceChange,
    /// As the last apply left it, which is before the plan read the cluster.
    pub applied: Mapped,
    /// As the plan found it.
    pub before: Mapped,
    pub after: Mapped,
    /// The object that it holds now, or else the one that it will.
    pub id: Option<ObjectId>,
    /// Whether an export wrote it.
    pub is_recorded: bool,
    pub rendering: Rendering,
}

/// What Helm says of a release.
#[derive(Default)]
pub enum Rendering {
    #[default]
    NotNeeded,
    /// The objects that the apply would send.
    Objects(Vec<Object>),
    /// Where the local chart renders otherwise than the one that is installed.
    EditedChart(String),
    /// With the reason.
    Failed(String),
}

impl<'a> Planned<'a> {
    pub fn of(change: &'a ResourceChange, recorded: &HashMap<Address, &ObjectId>) -> Self {
        let mapped = |attributes| Mapped::of(&change.address.resource_type, attributes);
        let (before, after) = (mapped(&change.before), mapped(&change.after));
        // An import puts the whole live object into the state, and nothing of that was applied.
        let applied = match change.importing {
            true => Mapped::Nothing,
            false => mapped(change.before_refresh.as_ref().unwrap_or(&change.before)),
        };
        let recorded = recorded.get(&change.address).copied();
        Self {
            id: before.id().or(after.id()).or(recorded).cloned(),
            is_recorded: recorded.is_some(),
            rendering: Rendering::NotNeeded,
            change,
            applied,
            before,
            after,
        }
    }

    pub fn settle_id(&mut self, live: &Live) {
        self.id = self.id.as_ref().map(|id| live.settled(id));
    }

    /// Empty for a release.
    pub fn api_version(&self) -> &str {
        let description = self.before.description().or(self.after.description());
        description.map_or("", |it| &it.api_version)
    }

    pub fn wanted(&self) -> Option<(ObjectId, String)> {
        let id = self.id.clone().filter(|_| self.change.action != Action::Forget)?;
        Some((id, self.api_version().to_owned()))
    }
}
