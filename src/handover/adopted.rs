//! The objects that an apply has taken, and what stands in the way of handing each over.

use std::collections::{BTreeMap, BTreeSet};

use super::patch::Holder;
use crate::config::Tools;
use crate::object::{Manager, Object, ObjectId, Writer, some_of};
use crate::ownership;
use crate::ownership::{ObjectClaims, Ownership, ToolClaim};
use crate::select::{Proof, ToolLists};
use crate::terraform::Address;

pub(super) struct Adopted<'a> {
    pub object: &'a Object,
    pub holder: Holder,
    ownership: Ownership,
}

impl<'a> Adopted<'a> {
    pub fn new(object: &'a Object, root: &str, addresses: &[Address], tools: &Tools, lists: &ToolLists) -> Self {
        let resource = |address: &Address| ownership::Holder::in_folder(&object.id, root, address.clone());
        let resources = addresses.iter().map(resource).collect();
        Self {
            object,
            holder: Holder::of(addresses),
            ownership: ObjectClaims::on(object, resources, tools, lists).settle(),
        }
    }

    /// The tool that has to let go first.
    pub fn keeper(&self) -> Option<&ToolClaim> {
        self.ownership.keepers().next()
    }

    /// Whether a tool other than Helm has to let go first.
    pub fn is_kept_beside_helm(&self) -> bool {
        self.ownership.keepers().any(|claim| claim.release.is_none())
    }

    /// Ends the claim of a release whose records the script deletes.
    pub fn leave_release(&mut self, id: &ObjectId) {
        self.ownership.tools.retain(|claim| claim.release.as_ref() != Some(id));
    }
}

/// The releases whose records list any of the objects.
pub(super) fn releases_of(adopted: &[Adopted<'_>]) -> BTreeSet<ObjectId> {
    let claims = adopted.iter().flat_map(|adopted| adopted.ownership.keepers());
    let listing = claims.filter(|claim| claim.proof == Proof::Listed);
    listing.filter_map(|claim| claim.release.clone()).collect()
}

/// A warning for each release or application that keeps some of the objects.
pub(super) fn about_keepers(kept: &[&Adopted<'_>]) -> Vec<String> {
    let reason = |adopted: &Adopted<'_>| {
        let ToolClaim {
            name, proof, leaving, ..
        } = adopted.keeper()?;
        Some(match proof {
            Proof::Unreadable(why) => format!("{name} may still keep them, and {why}"),
            _ => format!("{name} still lists them. {leaving}"),
        })
    };
    let by_reason = grouped(kept, |adopted| Vec::from_iter(reason(adopted)));
    by_reason
        .map(|(reason, objects)| format!("skipped {objects}: {reason}"))
        .collect()
}

/// A warning for each tool that has marked some of the objects, and has no list in this cluster.
pub(super) fn about_unasked_tools(free: &[&Adopted<'_>]) -> Vec<String> {
    let names = |adopted: &Adopted<'_>| adopted.ownership.tools.iter().map(|claim| claim.name.clone()).collect();
    let warning = |(name, objects)| {
        format!("{name} has marked {objects}, and has no list of them in this cluster; check that it has let go")
    };
    grouped(free, names).map(warning).collect()
}

/// A warning for each manager that Landfall cannot place, and that would keep a field which is deleted from the HCL.
pub(super) fn about_unknown_sharers(free: &[&Adopted<'_>], tools: &Tools, also: &[String]) -> Vec<String> {
    let is_unplaced = |manager: &&Manager| {
        manager.subresource.is_empty()
            && matches!(Writer::of(&manager.name), Writer::Unknown | Writer::Person)
            && !tools.is_replaced_by_terraform(manager)
            && !also.contains(&manager.name)
    };
    let names = |adopted: &Adopted<'_>| match adopted.holder {
        Holder::Manifest | Holder::Kubectl => {
            let unplaced = adopted.object.managers.iter().filter(is_unplaced);
            unplaced.map(|manager| manager.name.clone()).collect()
        }
        Holder::Typed | Holder::Parts => Vec::new(),
    };
    let warning = |(name, objects)| {
        format!(
            "{name} keeps its claims on {objects}, since it may be a controller; if it is not, add --manager {name}"
        )
    };
    grouped(free, names).map(warning).collect()
}

/// Each key, with some of the objects that have it.
fn grouped<Keys: Fn(&Adopted<'_>) -> Vec<String>>(
    adopted: &[&Adopted<'_>],
    keys_of: Keys,
) -> impl Iterator<Item = (String, String)> + use<Keys> {
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    for adopted in adopted {
        for key in keys_of(adopted) {
            groups.entry(key).or_default().insert(adopted.object.id.to_string());
        }
    }
    groups
        .into_iter()
        .map(|(key, objects)| (key, some_of(Vec::from_iter(objects))))
}
