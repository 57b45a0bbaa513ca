//! Asking for each result that the screen needs and does not have.

use std::sync::Arc;

use super::pages::{make_checklist, quiet_connection};
use crate::tui::jobs::{JobContext, Showing, Status};
use crate::tui::message::Task;
use crate::tui::state::{Inputs, Report, Same, State, View, stamp};

/// `rows` is how many of the list are in sight.
pub fn ask(state: &mut State, rows: usize) {
    lists(state);
    make_checklist(state);
    if let Some(entry) = state.page.entry().cloned()
        && state.slots.entry.ask((Same(entry.clone()), state.revealed))
    {
        state.run(Task::DiffEntry(entry, state.revealed));
    }
    let Some((job_context, inputs)) = state.job_context().zip(state.inputs()) else {
        return;
    };
    let State {
        slots,
        list,
        survey,
        touched,
        ..
    } = state;
    let surveyed = || survey.clone().map(Same);
    let mut tasks = Vec::new();
    if slots.survey.ask((inputs.clone(), Same(touched.clone()))) {
        tasks.push(Task::Survey(job_context.clone()));
    }
    if let Some(row) = list.shown.rows.get(list.cursor.index) {
        let showing = Showing {
            revealed: state.revealed,
            is_unfolded: state.code.is_unfolded,
        };
        if slots.detail.ask((inputs.clone(), surveyed(), stamp(row), showing)) {
            tasks.push(Task::Detail(job_context.clone(), row.clone(), showing));
        }
    }
    let in_sight = &list.shown.rows[list.cursor.in_sight(list.shown.rows.len(), rows)];
    let stamps = in_sight.iter().map(|row| stamp(row)).collect();
    if !in_sight.is_empty() && slots.assess.ask((inputs.clone(), surveyed(), stamps)) {
        tasks.push(Task::Assess(job_context.clone(), in_sight.to_vec()));
    }
    tasks.extend(view(state, job_context, inputs));
    tasks.into_iter().for_each(|task| state.run(task));
}

fn lists(state: &mut State) {
    let Some(store) = state.link.store.clone() else { return };
    if let Some(kind) = state.list.kind.clone()
        && state
            .slots
            .watch
            .restart((Same(store.clone()), kind.clone(), state.namespace.clone()))
    {
        let namespace = state.namespace.clone().filter(|_| kind.namespaced);
        state.run(match state.list.release.clone() {
            Some(id) => Task::ListMembers(store.clone(), id),
            None => Task::Watch(store.clone(), kind, namespace),
        });
    }
    if let Some(Inputs { store, folder, .. }) = state.inputs()
        && state.slots.owners.restart((Same(store.clone()), Same(folder.clone())))
    {
        state.run(Task::FindOwners(store, folder));
    }
    let list = &state.list;
    let has_news = !list.listing.rows.is_empty() || !matches!(list.listing.status, Status::Loading);
    if has_news
        && state.slots.sift.ask((
            Same(list.listing.rows.clone()),
            Same(state.owners.clone()),
            list.sieve.clone(),
            list.sought.clone(),
        ))
    {
        state.run(Task::Sift(
            list.listing.clone(),
            state.owners.clone(),
            list.sieve.clone(),
        ));
    }
    if state
        .slots
        .count
        .restart((Same(store.clone()), state.namespace.clone()))
    {
        state.run(Task::Count(store.clone(), state.namespace.clone()));
    }
    let survey = state.survey.clone().filter(|_| state.link.connection.is_some());
    for (kind, namespaces) in survey.iter().flat_map(|survey| &survey.tally) {
        let namespace = namespaces
            .keys()
            .next()
            .filter(|_| kind.namespaced && namespaces.len() == 1);
        if state
            .slots
            .guards
            .get(kind)
            .is_none_or(|guarded| guarded.is_some() && guarded.as_ref() != namespace)
        {
            state.slots.guards.insert(kind.clone(), namespace.cloned());
            state.run(Task::Guard(store.clone(), kind.clone(), namespace.cloned()));
        }
    }
}

fn view(state: &mut State, job_context: JobContext, inputs: Inputs) -> Option<Task> {
    let mut live = None;
    let task = match state.page.view {
        View::Browse | View::Checklist | View::Upgrade | View::Module(_) => return None,
        View::Review if state.is_drafting() => return None,
        View::Report => match state.page.report? {
            Report::Drift => Task::Drift(job_context, quiet_connection(state)),
            Report::Plan { asks_server } => Task::Plan {
                folder: inputs.folder.clone(),
                connection: quiet_connection(state)?,
                asks_server,
            },
        },
        View::Diff => {
            let row = state.row()?;
            live = Some((state.survey.clone().map(Same), stamp(row), state.revealed));
            Task::Compare(job_context, row.id.clone(), state.revealed)
        }
        View::Resolve => Task::Question(
            job_context,
            state.survey.clone().filter(|_| is_surveyed(state))?,
            state.page.topic.clone(),
        ),
        View::Review => Task::Review(job_context, state.page.scope.clone()),
        View::Overview => Task::Overview(job_context, state.namespace.clone()),
    };
    state
        .slots
        .view
        .restart((inputs, state.page.topic.clone(), live))
        .then_some(task)
}

/// Whether the survey takes in all that the user has done.
pub fn is_surveyed(state: &State) -> bool {
    state.surveyed == state.inputs()
}

/// Whether the view's content takes in all that the user has done.
pub fn is_filled(state: &State) -> bool {
    let asked = state.slots.view.answered();
    asked.is_some_and(|(inputs, topic, _)| Some(inputs) == state.inputs().as_ref() && *topic == state.page.topic)
}

/// Whether the rows that are shown take in the states, so that marking them can give nothing a second owner.
pub fn shows_owners(state: &State) -> bool {
    let are_read = state.slots.owners.answered().is_some();
    are_read && Arc::ptr_eq(&state.list.shown.owners, &state.owners)
}
