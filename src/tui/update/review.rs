//! Reading the folder, moving in a review, and changing what it holds.

use std::sync::Arc;

use super::pages::open_review_of;
use super::saving::save;
use super::scrolling::scroll;
use crate::config::{Action, Role};

use crate::tui::jobs::{Folder, ReviewScope, Toggle, Work};
use crate::tui::layout::Areas;
use crate::tui::state::{Confirmed, Modal, Purpose, State, View, stride};

pub fn opened(state: &mut State, opened: Result<(Arc<Folder>, Work), String>) {
    state.output.is_opening = false;
    let (folder, work) = match opened {
        Ok(opened) => opened,
        Err(problem) => return state.refuse(problem),
    };
    state.history.rebase(work);
    if let Some(problem) = folder.problem.clone().filter(|_| state.page.view != View::Review) {
        state.flash = Some((Role::Failure, problem));
    }
    state.output.folder = Some(folder);
}

pub fn act(state: &mut State, action: Action) {
    let is_text = state.page.review().is_some_and(|review| review.entries.is_empty());
    match action {
        Action::Choose => confirm(state),
        Action::Mark => toggle(state),
        Action::Folder => state.prompt(Purpose::Folder, state.output.path.display().to_string()),
        Action::NextPane | Action::PreviousPane => state.page.in_diff ^= true,
        _ if state.page.in_diff || is_text => scroll(state, action),
        _ => step(
            state,
            stride(action, Areas::of(state).choices.height.into()).unwrap_or(0),
        ),
    }
}

pub fn step(state: &mut State, by: isize) {
    if let Some(review) = state.page.review().cloned() {
        state
            .page
            .cursor
            .step_among(by, &review.entries, |entry| entry.is_heading());
        (state.page.scroll, state.revealed) = (0, false);
    }
}

fn toggle(state: &mut State) {
    let Some(entry) = state.page.entry().cloned() else {
        return;
    };
    let Some(toggle) = &entry.toggle else {
        return state.say(match state.page.view {
            View::Report => "Only the drift of a block that Landfall wrote can be taken into the code",
            _ => "Files follow from the objects, which are listed below them",
        });
    };
    if let Toggle::Take(id, field) = toggle {
        return match state.history.is_unsaved() {
            true => state.refuse("your marks and decisions are not saved; save or undo them first"),
            false => open_review_of(state, ReviewScope::Drift(id.clone(), field.clone())),
        };
    }
    state.edit(format!("{}: {}", entry.subject, toggle.hint()), |work| match toggle {
        Toggle::TakeOut(id) => work.take_out(id),
        Toggle::Forget(id, true) => drop(Arc::make_mut(&mut work.forgotten).insert(id.clone())),
        Toggle::Forget(id, false) => drop(Arc::make_mut(&mut work.forgotten).remove(id)),
        Toggle::Pick(conflict, side) => drop(Arc::make_mut(&mut work.picks).each.insert(conflict.clone(), *side)),
        Toggle::Take(..) | Toggle::Upgrade(..) => {}
    });
}

fn confirm(state: &mut State) {
    match (&state.page.content, state.page.review()) {
        (_, Some(review)) if review.proposal.is_none() => {
            state.refuse("there is nothing to save; mark some objects first")
        }
        (_, Some(review)) if review.doubts.is_empty() => save(state),
        (_, Some(review)) => {
            state.modal = Some(Modal::Confirm {
                question: format!("{}\n\nSave all the same?", review.doubts.join("\n\n")),
                action: Confirmed::Save,
            });
        }
        (Some(Err(_)), _) => state.refuse("nothing was saved"),
        _ => state.refuse_offline(),
    }
}
