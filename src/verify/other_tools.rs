//! Finding the objects of a plan that another tool or a second resource keeps too. No plan shows either.

use std::collections::HashMap;

use super::judge::Judge;
use super::planned::Planned;
use super::verdict::Verified;
use crate::diagnostic::{Code, Diagnostic};
use crate::ownership::{Holder, ObjectClaims, ToolClaim};
use crate::select::Proof;
use crate::sides::Method;
use crate::terraform::Action;

impl Judge<'_> {
    /// Adds a trouble where another tool lists the object, or where that cannot be told.
    pub fn note_other_tools(&self, planned: &Planned<'_>, verified: &mut Verified) {
        // People hold a few fields of a tool's object on purpose.
        let is_beside_a_tool =
            !planned.is_recorded && planned.after.description().is_some_and(|it| it.method == Method::Part);
        if matches!(planned.change.action, Action::Create | Action::Forget) || is_beside_a_tool {
            return;
        }
        let Ok(object) = self.object_of(planned) else { return };
        let (facts, address) = (self.facts(), planned.change.address.clone());
        let holder = Holder::in_folder(&object.id, self.root, address);
        let ownership = ObjectClaims::on(&object, vec![holder], &facts.tools, &facts.neighbours.tool_lists).settle();
        verified.add_troubles(ownership.keepers().take(1).map(kept_by).collect());
    }

    /// Adds a trouble to each resource that will share the whole of its object with another.
    pub fn note_second_holders(&self, planned: &[Planned<'_>], verified: &mut [Verified]) {
        let mut by_object: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, resource) in planned.iter().enumerate() {
            let is_whole = resource.after.description().is_some_and(|it| it.method != Method::Part);
            if is_whole && matches!(resource.change.action, Action::Keep | Action::Update) {
                by_object.entry(&resource.id).or_default().push(position);
            }
        }
        // Of the user's own resources, only the UID tells that their providers lead to one cluster.
        let has_uid = |resource: &Planned<'_>| resource.before.description().is_some_and(|it| it.uid.is_some());
        for mut positions in by_object.into_values().filter(|positions| positions.len() > 1) {
            let is_exported = positions.iter().any(|it| planned[*it].is_recorded);
            positions.retain(|it| is_exported || has_uid(&planned[*it]));
            let holder_at = |position: &usize| {
                let object = self.object_of(&planned[*position]).ok()?;
                Some(Holder::in_folder(
                    &object.id,
                    self.root,
                    planned[*position].change.address.clone(),
                ))
            };
            let claims = ObjectClaims {
                holders: positions.iter().filter_map(holder_at).collect(),
                ..ObjectClaims::default()
            };
            let ownership = claims.settle();
            for position in positions {
                let Some(rival) = ownership.rival_of(&planned[position].change.address) else {
                    continue;
                };
                let advice = format!("make this one or {} forget it with a removed block", rival.address);
                verified[position].add_troubles(vec![Diagnostic::trouble(Code::SecondHolder, advice)]);
            }
        }
    }
}

fn kept_by(claim: &ToolClaim) -> Diagnostic {
    let ToolClaim { name, leaving, .. } = claim;
    match &claim.proof {
        Proof::Unreadable(why) => {
            Diagnostic::trouble(Code::ToolNotAsked, format!("it has the mark of {name}, and {why}"))
        }
        _ => Diagnostic::trouble(Code::OtherTool, format!("{name} still lists it. {leaving}")),
    }
}
