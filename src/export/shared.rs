//! Objects that an export takes although another resource holds them too, in part or as a whole.

use super::gathered::Gathered;
use crate::diagnostic::{Code, Decisions, Diagnostic, FieldDecision};
use crate::object::{FieldPattern, some_of};
use crate::ownership::{Extent, Owners};

/// Leaves to other resources the fields that they hold, unless the user has decided otherwise. Names each
/// object that is shared, also one that the folder had before it knew of the other resource.
pub(super) fn share_with_states(gathered: &Gathered, owners: &Owners, decisions: &mut Decisions) -> Vec<Diagnostic> {
    let mut shared = Vec::new();
    for object in gathered
        .objects
        .iter()
        .filter(|object| !owners.in_states(object, gathered.tool_lists()).is_empty())
    {
        let (id, holders) = (&object.id, owners.of(object, gathered.tool_lists()).holders);
        let wholes: Vec<_> = holders
            .iter()
            .filter(|holder| holder.is_whole())
            .map(ToString::to_string)
            .collect();
        if wholes.len() > 1 {
            shared.push(Code::HeldTwice.says(format!(
                "{id} is held twice, by {}, and either can destroy it; make one of them forget it with a removed block",
                wholes.join(", and ")
            )));
        }
        for holder in holders.iter().filter(|holder| !owners.is_landfalls(id, holder)) {
            let Extent::Fields(fields) = &holder.extent else {
                continue;
            };
            let is_present = |field: &&FieldPattern| {
                field
                    .resolve(&object.body)
                    .is_some_and(|it| it.get(&object.body).is_some())
            };
            let undecided = fields
                .iter()
                .filter(is_present)
                .filter(|field| !decisions.of(id).fields.contains_key(*field));
            let undecided: Vec<_> = undecided.cloned().collect();
            if undecided.is_empty() {
                continue;
            }
            let names = some_of(undecided.iter().map(ToString::to_string).collect());
            shared.push(Code::HeldInPart.says(format!(
                "{id}: {names} is left to {} in {}",
                holder.address, holder.state
            )));
            decisions.change(id, |decided| {
                decided
                    .fields
                    .extend(undecided.into_iter().map(|field| (field, FieldDecision::Leave)));
            });
        }
    }
    shared
}
