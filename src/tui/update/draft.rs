//! What a module and an upgrade share: taking in their jobs' results, and the way back from their review.

use super::{module, upgrade};
use crate::tui::jobs::Drafted;
use crate::tui::state::{BlockingJob, ModulePage, State, View};

pub fn drafted(state: &mut State, drafted: Result<Drafted, String>) {
    // The user may have stopped waiting.
    if state
        .queue
        .blocking_job
        .take_if(|job| matches!(job, BlockingJob::Draft(_)))
        .is_none()
    {
        return;
    }
    match (drafted, &mut state.module) {
        (Err(problem), _) => state.refuse(problem),
        (Ok(Drafted::Upgrade(draft)), _) => upgrade::changed(state, draft),
        (Ok(_), None) => {}
        (Ok(Drafted::Namespaces(names)), Some(draft)) => draft.namespaces = names,
        (Ok(Drafted::Compared(found)), Some(draft)) => {
            (draft.found, draft.is_compared) = (Some(found), true);
            module::open(state, ModulePage::Variables);
        }
        (Ok(Drafted::Adjusted(found)), Some(draft)) => {
            draft.found = Some(found);
            module::step(state, 0);
        }
        (Ok(Drafted::ModuleReview(found, review)), Some(draft)) => {
            draft.found = Some(found);
            state.show(View::Review, review);
        }
    }
}

pub fn leave_review(state: &mut State) {
    match state.upgrade.clone() {
        // Even with no block, that page can raise the Helm provider.
        Some(draft) => state.show(View::Upgrade, draft.blocks.clone()),
        None => module::open(state, ModulePage::Variables),
    }
}
