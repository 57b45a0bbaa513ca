//! Finding the objects of a plan that another tool still keeps. No plan shows that it would undo the apply.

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
