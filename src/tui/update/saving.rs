//! Saving what the review proposes, and going on to the checklist.

use std::sync::Arc;

use super::link;
use super::pages::{open_checklist, read_folder};
use crate::export::PreparedModule;
use crate::source::{Memory, Source};
use crate::tui::jobs::{Proposal, Receipt, Review};
use crate::tui::message::Task;
use crate::tui::state::{BlockingJob, Link, State};
use crate::workspace::Changes;

pub fn save(state: &mut State) {
    if let Some(review) = state.page.review().cloned() {
        state.queue.blocking_job = Some(BlockingJob::Save);
        // The link's has a context, which need not be that of each of a module's folders.
        let of_module = state.module.as_ref().map(|draft| draft.request.connection.clone());
        let connection = of_module.or(state.link.connection.clone());
        state.run(Task::Save(review, connection.unwrap_or_default()));
    }
}

pub fn saved(state: &mut State, receipt: Result<Receipt, String>) {
    state.queue.blocking_job = None;
    let (receipt, review) = match (receipt, state.page.review().cloned()) {
        (Ok(receipt), Some(review)) => (receipt, review),
        (receipt, _) => {
            receipt.err().into_iter().for_each(|problem| state.refuse(problem));
            return read_folder(state);
        }
    };
    match &review.proposal {
        Some(Proposal::Export(changes)) => note_marks_saved(state, &review, changes),
        Some(Proposal::Module(prepared)) => go_to_first_folder(state, prepared),
        Some(Proposal::Upgrade(upgrade)) => {
            (state.upgrade, state.output.saved_upgrade) = (None, Some(upgrade.clone()));
            link::refresh(state);
        }
        None => {}
    }
    let output = &mut state.output;
    (output.receipt, output.is_newly_saved) = (Some(receipt), true);
    (output.news, output.checklist, output.verdicts) = (None, None, None);
    open_checklist(state);
}

fn note_marks_saved(state: &mut State, review: &Review, Changes { record, .. }: &Changes) {
    let work = &mut state.history.work;
    let held = state.output.folder.iter().flat_map(|folder| &folder.saved);
    let let_go = held
        .map(Arc::as_ref)
        .filter(|id| !record.resources.contains_key(id) && !record.modules.contains_key(id));
    for id in review.vanished.iter().chain(let_go) {
        Arc::make_mut(&mut work.marks).remove(id);
    }
    (work.queries, work.picks, work.forgotten) = Default::default();
    state.history.note_saved();
    let output = &mut state.output;
    output.has_chosen_place |= output.backend.take().is_some() || output.flags.secrets.is_some();
}

/// A module may have a folder for each cluster, and the checklist is of one folder in its own cluster.
fn go_to_first_folder(state: &mut State, prepared: &PreparedModule) {
    state.module = None;
    let Some(first) = prepared.roots.iter().find_map(|root| root.changes.as_ref()) else {
        return link::refresh(state);
    };
    state.output.path.clone_from(&first.folder);
    if first.record.cluster.is_none() && state.link.source.is_none() {
        // It was made of files, so no step may run against whatever cluster the kubeconfig names.
        state.link = Link {
            name: "files".into(),
            source: Some(Source::Memory(Arc::new(Memory::new(Vec::new())))),
            ..Link::default()
        };
    }
    let other_context = first
        .context
        .clone()
        .filter(|name| *name != state.link.name && state.link.contexts.contains(name));
    // A switch would lose marks that are not saved.
    match other_context.filter(|_| !state.history.is_unsaved()) {
        Some(name) => link::switch_context(state, name),
        None => link::refresh(state),
    }
}
