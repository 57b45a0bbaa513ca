//! Comments that say, once in a folder, why its resources have settings that a reviewer would question.

use std::collections::BTreeMap;

use super::root::Root;
use crate::convert::Unit;
use crate::provider::{Form, no_wait};

pub(super) struct Reason {
    attribute: &'static str,
    pub comment: &'static str,
}

const FORCE_CONFLICTS: Reason = Reason {
    attribute: "force_conflicts",
    comment: "\
# Why resources here have force_conflicts = true: whoever made an object, such as
# kubectl, still owns its fields, and without it Kubernetes would refuse to let
# Terraform change one. It takes over only the fields that are written here.
",
};

const WAIT_FOR_ROLLOUT: Reason = Reason {
    attribute: "wait_for_rollout",
    comment: "\
# Why workloads here have wait_for_rollout = false: otherwise one that is unhealthy,
# or that needs something not yet applied, holds up the apply and then fails it.
# The cost is that an apply succeeds even if the new pods never start. Follow it
# with `kubectl rollout status`, or set it to true where an apply should wait.
",
};

/// The reasons for the settings that no root has so far. Each is written with the first resource that has its setting,
/// so one that people have deleted does not come back.
pub(super) fn not_given(roots: &BTreeMap<String, Root>) -> Vec<Reason> {
    let files = || roots.values().flat_map(|root| root.files.values());
    let is_new = |reason: &Reason| !files().any(|file| file.text.contains(reason.attribute));
    [FORCE_CONFLICTS, WAIT_FOR_ROLLOUT].into_iter().filter(is_new).collect()
}

impl Reason {
    pub fn is_about(&self, Unit { object, conversion }: &Unit) -> bool {
        match conversion.form() {
            Form::Kubectl => true,
            Form::Manifest => self.attribute == FORCE_CONFLICTS.attribute,
            Form::Typed => no_wait(&object.id.kind).is_some_and(|setting| setting.attribute == self.attribute),
            Form::Release => false,
        }
    }
}
