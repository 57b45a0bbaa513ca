//! Reading the folder, changing what the review holds, saving, and starting the check.

use std::sync::Arc;

use super::pages::{open_checklist, open_review_of, read_folder};
use super::scrolling::scroll;
use crate::config::{Action, Role};

use crate::tui::jobs::{Folder, Receipt, ReviewScope, Toggle, Work};
use crate::tui::layout::Areas;
use crate::tui::message::Task;
use crate::tui::state::{BlockingJob, Confirmed, Modal, Purpose, State, View, stride};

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
        Toggle::Take(..) => {}
    });
}

fn confirm(state: &mut State) {
    match (&state.page.content, state.page.review()) {
        (_, Some(review)) if review.changes.is_none() => {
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

pub fn save(state: &mut State) {
    if let Some(review) = state.page.review().cloned() {
        state.queue.blocking_job = Some(BlockingJob::Save);
        state.run(Task::Save(review, state.link.connection.clone().unwrap_or_default()));
    }
}

pub fn saved(state: &mut State, receipt: Result<Receipt, String>) {
    state.queue.blocking_job = None;
    match (receipt, state.page.review().cloned()) {
        (Ok(receipt), Some(review)) => {
            let work = &mut state.history.work;
            let held = state
                .output
                .folder
                .iter()
                .flat_map(|folder| &folder.saved)
                .map(Arc::as_ref);
            let let_go = held.filter(|id| {
                review
                    .changes
                    .as_ref()
                    .is_some_and(|it| !it.record.resources.contains_key(id) && !it.record.modules.contains_key(id))
            });
            for id in review.vanished.iter().chain(let_go) {
                Arc::make_mut(&mut work.marks).remove(id);
            }
            (work.queries, work.picks, work.forgotten) = Default::default();
            state.history.note_saved();
            let output = &mut state.output;
            output.has_chosen_place |= output.backend.take().is_some() || output.flags.secrets.is_some();
            (output.receipt, output.is_newly_saved) = (Some(receipt), true);
            (output.news, output.checklist, output.verdicts) = (None, None, None);
            return open_checklist(state);
        }
        (receipt, _) => receipt.err().into_iter().for_each(|problem| state.refuse(problem)),
    }
    read_folder(state);
}
