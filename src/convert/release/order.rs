//! Which releases an empty cluster needs before others, and before all else.

use std::collections::{BTreeMap, BTreeSet};

use crate::object::ObjectId;

#[derive(Debug, Clone, Default)]
pub struct ReleaseOrder {
    /// The new releases that go into the root of the CRDs.
    pub first: BTreeSet<ObjectId>,
    /// By release, those that install the CRDs of its objects.
    needs: BTreeMap<ObjectId, BTreeSet<ObjectId>>,
}

impl ReleaseOrder {
    /// Two charts may each use the other's CRDs. Terraform refuses a circle, so the need that closes one is dropped.
    pub fn add_need(&mut self, user: &ObjectId, installer: &ObjectId) {
        if !self.waits_for(installer, user) {
            self.needs.entry(user.clone()).or_default().insert(installer.clone());
        }
    }

    pub(super) fn needs_of(&self, release: &ObjectId) -> impl Iterator<Item = &ObjectId> {
        self.needs.get(release).into_iter().flatten()
    }

    /// Also through other releases.
    pub fn waits_for(&self, user: &ObjectId, installer: &ObjectId) -> bool {
        let (mut open, mut seen) = (vec![user], BTreeSet::new());
        while let Some(release) = open.pop() {
            open.extend(self.needs_of(release).filter(|needed| seen.insert(*needed)));
        }
        seen.contains(installer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_need_that_would_close_a_circle_is_dropped() {
        let [one, two, three] = ["one", "two", "three"].map(|name| ObjectId::release("default", name));
        let mut order = ReleaseOrder::default();
        order.add_need(&one, &two);
        order.add_need(&two, &three);
        order.add_need(&three, &one);
        assert!(order.waits_for(&one, &three));
        assert!(!order.waits_for(&three, &one));
    }
}
