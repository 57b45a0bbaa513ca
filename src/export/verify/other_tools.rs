//! Finding the objects of a plan that another tool still keeps. No plan shows that it would undo the apply.

use std::collections::HashMap;

use super::Verifier;
use super::trouble::{Trouble, TroubleCode};
use super::verdict::{Verdict, Verified};
use crate::export::owners::{Holder, ObjectClaims, ToolClaim};
use crate::select::Proof;
use crate::terraform::Plan;

impl Verifier<'_> {
    /// Adds a trouble to each entry whose object another tool lists, and to each of which that cannot be told.
    pub(super) async fn ask_other_tools(&self, plan: &Plan, verified: &mut [Verified]) {
        let is_in_cluster = |entry: &&mut Verified| !matches!(entry.verdict, Verdict::Creates | Verdict::Forgotten);
        let entries = verified.iter_mut().filter(is_in_cluster);
        let entries: Vec<_> = entries
            .filter_map(|entry| Some((entry.object.clone()?, entry)))
            .collect();
        let ids = entries.iter().map(|(id, _)| id.clone()).collect();
        let (gathered, failure) = match self.read_live(plan, ids).await {
            Ok(live) => (live.map(|live| live.gathered).unwrap_or_default(), None),
            Err(error) => (Default::default(), Some(error.to_string())),
        };
        let failure = failure.or_else(|| Some(gathered.unreadable.first()?.error.to_string()));
        let objects: HashMap<_, _> = gathered.objects.iter().map(|object| (&object.id, object)).collect();
        let (tools, lists) = (&gathered.facts.tools, gathered.tool_lists());

        for (id, entry) in entries {
            if let Some(object) = objects.get(&id) {
                let holder = Holder::in_folder(&id, &entry.root, entry.address.clone());
                let ownership = ObjectClaims::on(object, vec![holder], tools, lists).settle();
                entry.add_troubles(ownership.keepers().take(1).map(kept_by).collect());
            } else if let Some(why) = failure.as_ref().filter(|_| !entry.is_fault) {
                entry.add_troubles(vec![trouble(TroubleCode::Unchecked, why.clone())]);
            }
        }
    }
}

fn kept_by(claim: &ToolClaim) -> Trouble {
    let ToolClaim { name, leaving, .. } = claim;
    match &claim.proof {
        Proof::Unreadable(why) => trouble(
            TroubleCode::ToolNotAsked,
            format!("it has the mark of {name}, and {why}"),
        ),
        _ => trouble(TroubleCode::OtherTool, format!("{name} still lists it. {leaving}")),
    }
}

fn trouble(code: TroubleCode, remedy: String) -> Trouble {
    Trouble {
        code,
        fields: Vec::new(),
        remedy,
    }
}
