//! What follows a save: the plan that checks it, and the adoption of its releases.

use std::sync::Arc;

use crate::export::Adoption;
use crate::source::Connection;
use crate::tui::jobs::Folder;
use crate::tui::message::Task;
use crate::tui::state::{BlockingJob, Confirmed, Modal, State, Verification, View};

pub fn verify(state: &mut State, asks_server: bool) {
    if let Some((folder, connection)) = begin(state) {
        state.run(Task::Verify {
            folder,
            connection,
            asks_server,
        });
    }
}

pub fn prepare_adoption(state: &mut State) {
    if !state.can_adopt() {
        return state.refuse("only releases that were saved from a cluster need adopting");
    }
    if let Some((folder, connection)) = begin(state) {
        state.output.adoption = None;
        state.run(Task::PrepareAdoption(folder, connection));
    }
}

fn begin(state: &mut State) -> Option<(Arc<Folder>, Connection)> {
    let Some((folder, connection)) = state.output.folder.clone().zip(state.link.connection.clone()) else {
        state.refuse("there is no cluster to ask; run `landfall verify --server` where there is one");
        return None;
    };
    state.output.verification = Verification::Running("starting".into());
    Some((
        folder,
        Connection {
            may_prompt: false,
            ..connection
        },
    ))
}

/// Asks before the state is written.
pub fn adoption_prepared(state: &mut State, adoption: Result<Arc<Adoption>, String>) {
    state.output.verification = Verification::Idle;
    state.output.adoption = match adoption {
        Err(problem) => Some(Err(problem)),
        Ok(adoption) if adoption.steps().is_empty() => match adoption.refusals.is_empty() {
            true => Some(Ok("There is nothing to adopt.".into())),
            false => Some(Err(adoption.refusals.join("\n"))),
        },
        // The user has moved on, and a key that is meant for something else must not answer the question.
        Ok(_) if state.page.view != View::Saved || state.modal.is_some() => None,
        Ok(adoption) => {
            let question = format!(
                "Put these into Terraform's state? A backup is kept, and nothing in the cluster changes.\n\nIt writes to {}.\n\n{}",
                adoption.states().join(", and to "),
                adoption.steps().join("\n")
            );
            state.modal = Some(Modal::Confirm {
                question,
                action: Confirmed::Adopt(adoption),
            });
            None
        }
    };
}

pub fn adopt(state: &mut State, adoption: Arc<Adoption>) {
    state.queue.blocking_job = Some(BlockingJob::Save);
    state.run(Task::Adopt(adoption));
}

pub fn adopted(state: &mut State, outcome: Result<String, String>) {
    state.queue.blocking_job = None;
    state.output.verification = if outcome.is_ok() {
        Verification::Due
    } else {
        Verification::Idle
    };
    state.output.adoption = Some(outcome);
}
