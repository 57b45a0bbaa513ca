//! Ordering what an empty cluster needs: a release that installs CRDs goes before whatever uses them.
//!
//! Another release can wait for it with `depends_on`. A manifest cannot even be planned before its CRD exists, so for
//! that the release goes into the root of the CRDs, which is applied first.

use std::collections::{BTreeMap, BTreeSet};

use super::gathered::Gathered;
use super::prepared::Prepared;
use super::request::Request;
use crate::config::Layout;
use crate::convert::ReleaseOrder;
use crate::diagnostic::{Code, Diagnostic};
use crate::helm::Study;
use crate::object::{ObjectId, some_of};

impl Request {
    pub(super) fn order_releases(&self, gathered: &Gathered) -> ReleaseOrder {
        let mut order = ReleaseOrder::default();
        if gathered.facts.studies.is_empty() {
            return order;
        }
        let record = &self.workspace.record;
        let job = self.job(&gathered.facts);
        let ids = gathered.objects.iter().map(|object| &object.id);
        let taken: BTreeSet<_> = ids.filter(|id| job.passes_over(id).is_none()).collect();
        let releases = taken.iter().filter_map(|id| Some((*id, gathered.facts.study(id)?)));
        let releases: BTreeMap<_, _> = releases.collect();
        // A CRD that has a block of its own is in the first root already.
        let has_block = |crd: &ObjectId| taken.contains(crd) || record.resources.contains_key(crd);
        let installs = |study: &Study, user: &ObjectId| {
            let mut crds = study.crds.iter();
            crds.any(|crd| crd.kind.holds(user) && !has_block(&crd.id))
        };

        let mut due = Vec::new();
        for (id, study) in &releases {
            let has_other_users = study
                .crds
                .iter()
                .any(|crd| crd.may_have_other_users && !has_block(&crd.id));
            if has_other_users || taken.iter().any(|user| installs(study, user)) {
                due.push(*id);
            }
            for (user, of_user) in releases.iter().filter(|(user, _)| *user != id) {
                if of_user.objects.iter().any(|object| installs(study, object)) {
                    order.add_need(user, id);
                    // No `depends_on` leads from one namespace's root to another's.
                    let is_in_other_root = self.settings.layout == Layout::Roots && user.namespace != id.namespace;
                    due.extend(is_in_other_root.then_some(*id));
                }
            }
        }
        // What the folder has already keeps its root, and so its state.
        let is_new = |id: &ObjectId| !record.resources.contains_key(id);
        while let Some(release) = due.pop() {
            if !is_new(release) || !order.first.insert(release.clone()) {
                continue;
            }
            due.extend(releases.keys().filter(|other| order.waits_for(release, other)));
        }
        order
    }
}

impl Prepared {
    /// Where the roots and `depends_on` cannot give the order that an empty cluster needs, a sentence each.
    pub(super) fn rebuild_obstacles(&self) -> Vec<Diagnostic> {
        let (Some(changes), facts) = (&self.changes, &self.gathered.facts) else {
            return Vec::new();
        };
        let record = &changes.record;
        let mut lines = Vec::new();
        for unit in self.outcome.written() {
            let (id, address) = (&unit.object.id, &unit.conversion.address);
            let Some(study) = facts.study(id) else { continue };
            let is_first = |id: &ObjectId| record.applied_first.contains(id);
            let crds = study.crds.iter().filter(|crd| !record.resources.contains_key(&crd.id));
            let kinds: Vec<_> = crds.map(|crd| &crd.kind).collect();
            let is_defined = |user: &ObjectId| kinds.iter().any(|kind| kind.holds(user));
            let is_too_early = |user: &&ObjectId| match facts.study(user) {
                _ if kinds.is_empty() || *user == id => false,
                Some(of_user) => {
                    let is_after = match record.root_of(user) == record.root_of(id) {
                        true => facts.release_order.waits_for(user, id),
                        false => is_first(id),
                    };
                    of_user.objects.iter().any(is_defined) && !is_after
                }
                None => is_defined(user) && !is_first(id),
            };
            let waiting: Vec<_> = record
                .resources
                .keys()
                .filter(is_too_early)
                .map(ToString::to_string)
                .collect();
            if !waiting.is_empty() {
                lines.push(Code::Rebuild.says(format!(
                    "{address} installs the CRDs of {}, and cannot be ordered before that; on an empty cluster, \
                     apply with -target={address} first",
                    some_of(waiting)
                )));
            }
        }
        lines
    }
}
