//! Opening each page, and reading the folder anew for those that start from the disk.

use std::sync::Arc;

use crate::source::{Connection, Source};
use crate::status::Step;
use crate::status::StepKind;
use crate::tui::jobs::{Opening, Review, ReviewScope};
use crate::tui::message::{Content, Task};
use crate::tui::state::{Check, Report, State, View};

pub fn read_folder(state: &mut State) {
    state.output.is_opening = true;
    state.run(Task::Open(Box::new(Opening {
        path: state.output.path.clone(),
        layers: [state.config.export.clone(), state.output.flags.clone()],
        states: state.output.states.clone(),
        tools: state.config.tools.clone(),
        backend: state.output.backend.clone(),
        partial_source: state.link.source.clone().filter(|_| state.link.connection.is_none()),
        last: state.output.folder.clone(),
        work: state.history.work.clone(),
    })));
}

pub fn open_review(state: &mut State) {
    open_review_of(state, ReviewScope::Marks);
}

/// People edit the files while the screen is open, so each review starts from the disk.
pub fn open_review_of(state: &mut State, scope: ReviewScope) {
    let row = state
        .page
        .checklist_row
        .or((state.page.view == View::Checklist).then_some(state.page.cursor));
    state.open(View::Review);
    (state.page.scope, state.page.checklist_row) = (scope, row);
    read_folder(state);
}

/// Each look starts from the disk, since the user may have run a step in another terminal.
pub fn open_checklist(state: &mut State) {
    state.open(View::Checklist);
    state.output.status = Check::Due;
    read_folder(state);
}

/// Where one is due, once the folder is read and the login is over.
pub fn make_checklist(state: &mut State) {
    let State { link, output, .. } = &*state;
    let is_connecting = link.source.is_none() && link.error.is_none();
    let is_due = output.status == Check::Due && !output.is_opening && !is_connecting;
    let Some(folder) = output.folder.clone().filter(|_| is_due) else {
        return;
    };
    let cluster = match &link.source {
        Some(Source::Cluster(cluster)) => Some(cluster.clone()),
        _ => None,
    };
    state.output.status = Check::Running("starting".into());
    let may_init = std::mem::take(&mut state.output.is_newly_saved) && state.config.verify;
    state.run(Task::Status {
        folder,
        connection: quiet_connection(state),
        cluster,
        may_init,
    });
}

/// A prompt for a login would land in the middle of the screen.
pub fn quiet_connection(state: &State) -> Option<Connection> {
    let connection = state.link.connection.clone()?;
    Some(Connection {
        may_prompt: false,
        ..connection
    })
}

pub fn open_step(state: &mut State, step: &Step) {
    let Some(folder) = state.output.folder.clone() else {
        return;
    };
    let row = state.page.cursor;
    if step.kind == StepKind::Unmanaged && step.command().is_none() && !step.needs_a_person {
        state.open(View::Overview);
    } else {
        state.open(View::Report);
        let details = Review::of_step(step, &folder.workspace);
        state.page.content = Some(Ok(Content::Review(Arc::new(details))));
    }
    state.page.checklist_row = Some(row);
}

pub fn open_drift(state: &mut State) {
    open_report(state, Report::Drift);
}

pub fn open_plan(state: &mut State, asks_server: bool) {
    match state.link.connection {
        Some(_) => open_report(state, Report::Plan { asks_server }),
        None => state.refuse("there is no cluster to plan against; run `landfall verify` where there is one"),
    }
}

fn open_report(state: &mut State, report: Report) {
    let row = (state.page.view == View::Checklist).then_some(state.page.cursor);
    let row = row.or(state.page.checklist_row);
    state.open(View::Report);
    // The report may show that the last plan no longer holds.
    state.output.verdicts = None;
    (state.page.report, state.page.checklist_row) = (Some(report), row);
    read_folder(state);
}

/// To the checklist, if the page was opened from there.
pub fn go_back(state: &mut State) {
    match state.page.checklist_row {
        Some(row) => {
            state.open(View::Checklist);
            state.page.cursor = row;
        }
        None => state.open(View::Browse),
    }
}
