//! Taking decisions: answers to findings, forms, labels, and going back on them.

use std::sync::Arc;

use super::scrolling::scroll;
use crate::config::Action;
use crate::diagnostic::{ChartSource, Choice, Decisions};
use crate::files::expand_home;
use crate::object::{FieldPath, ObjectId, counted};
use crate::provider::Form;
use crate::tui::jobs::{Question, Topic};
use crate::tui::layout::{Areas, room};
use crate::tui::message::Task;
use crate::tui::state::{BlockingJob, Purpose, State, View, stride};

/// Walks the findings from the object under the cursor, or decides on one of its fields.
pub fn begin(state: &mut State, field: Option<FieldPath>) {
    let is_on_a_row = matches!(state.page.view, View::Browse | View::Diff);
    let guest = state.row().filter(|_| is_on_a_row).map(|row| row.id.clone());
    state.open(View::Resolve);
    state.page.topic = Topic {
        guest,
        field,
        ..Topic::default()
    };
}

pub fn asked(state: &mut State, question: Option<&Question>) {
    let subject = |question: &Question| {
        (
            question.subject.clone(),
            question.object.id.clone(),
            question.finding.clone(),
        )
    };
    if question.map(subject) != state.page.question().map(subject) {
        (state.page.cursor, state.page.scroll) = Default::default();
    }
    state.page.topic.position = question
        .and_then(|question| question.place)
        .map_or(0, |(position, _)| position);
}

pub fn act(state: &mut State, action: Action) {
    let Some(question) = state.page.question() else { return };
    let (place, length) = (question.place, question.answers.len());
    let choice = question
        .answers
        .get(state.page.cursor.index)
        .map(|answer| &answer.choice);
    match (action, place) {
        (Action::Choose | Action::MarkAll, _) if choice == Some(&Choice::NameChart) => {
            state.prompt(Purpose::Chart(question.object.id.clone()), String::new());
        }
        (Action::Choose | Action::MarkAll, _) if choice == Some(&Choice::SET) => {
            let present = question
                .finding
                .field()
                .and_then(|field| field.get(&question.object.body))
                .cloned()
                .unwrap_or_default();
            let text = present.as_str().map_or_else(|| present.to_string(), Into::into);
            state.page.topic.value = Some(present.clone());
            state.prompt(
                Purpose::Value {
                    present,
                    for_all: action == Action::MarkAll,
                },
                text,
            );
        }
        (Action::Choose | Action::MarkAll, _) => answer(state, action == Action::MarkAll),
        (Action::Next | Action::Previous, Some((position, total))) => {
            state.page.topic.position = (position + if action == Action::Next { 1 } else { total - 1 }) % total;
        }
        (Action::PageUp | Action::PageDown, _) => scroll(state, action),
        _ => {
            state.page.cursor.step(stride(action, length).unwrap_or(0), length);
            state.page.scroll = 0;
        }
    }
}

pub fn answer(state: &mut State, for_all: bool) {
    let Some(question) = state.page.question() else { return };
    let Some(answer) = question.answers.get(state.page.cursor.index) else {
        return;
    };
    if answer.must_be_read && !shows_end_of_preview(state) {
        let key = state.config.keys.label(Action::PageDown);
        return state.refuse(format!(
            "more would restart than are in sight; go to the end of the list with {key} first"
        ));
    }
    let (decisions, report) = match answer.alike.as_ref().filter(|_| for_all) {
        Some(alike) => (
            alike.decisions.clone(),
            format!("{}: {}", counted(alike.count, "finding"), answer.label),
        ),
        None => (answer.decisions.clone(), answer.report.clone()),
    };
    let is_walking = question.place.is_some();
    let (choice, object) = (answer.choice.clone(), question.object.clone());
    state.edit(report, |work| work.decisions = decisions);
    // To take over only what is marked would leave the rest with no owner.
    if let Choice::TakeOver(name) = choice
        && let Some(job_context) = state.job_context()
    {
        state.run(Task::FindKept(job_context, object, name));
        state.queue.blocking_job = Some(BlockingJob::Edit);
    }
    state.page.topic.value = None;
    if !is_walking {
        state.open(View::Browse);
    }
}

fn shows_end_of_preview(state: &State) -> bool {
    let areas = Areas::of(state);
    state.page.scroll + room(areas.diff) >= areas.diff_length(state)
}

pub fn name_chart(state: &mut State, id: &ObjectId, text: &str) {
    match ChartSource::typed(text, &expand_home(&state.output.path)) {
        Ok(source) => state.edit(format!("{}: its chart is at {source}", id.name), |work| {
            Arc::make_mut(&mut work.decisions).change(id, |decided| decided.chart = Some(source));
        }),
        Err(problem) => state.refuse(problem),
    }
}

pub fn next_form(state: &mut State) {
    if let Some((job_context, row)) = state.job_context().zip(state.row()) {
        state.run(Task::NextForm(job_context, row.id.clone()));
        state.queue.blocking_job = Some(BlockingJob::Edit);
    }
}

pub fn reformed(state: &mut State, reformed: Result<(Decisions, Form), String>) {
    match state
        .queue
        .blocking_job
        .take_if(|blocking_job| *blocking_job == BlockingJob::Edit)
        .map(|_| reformed)
    {
        Some(Ok((decisions, form))) => {
            let party = if form == Form::Kubectl {
                ", from the third-party provider alekc/kubectl"
            } else {
                ""
            };
            state.edit(format!("It now uses {}{party}", form.resource()), |work| {
                work.decisions = Arc::new(decisions)
            });
        }
        Some(Err(problem)) => state.refuse(problem),
        None => {}
    }
}

pub fn begin_rename(state: &mut State) {
    if let Some(detail) = state.detail() {
        state.prompt(Purpose::Rename(detail.id.clone()), detail.address.label.clone());
    }
}

pub fn reset(state: &mut State) {
    let Some(id) = state.row().map(|row| row.id.clone()) else {
        return;
    };
    if !state.history.work.decisions.objects.contains_key(&id) {
        return state.say(format!("Nothing is decided about {id}"));
    }
    state.edit(format!("Took back the decisions about {id}"), |work| {
        drop(Arc::make_mut(&mut work.decisions).objects.remove(&id))
    });
}

pub fn retrace(state: &mut State, action: Action) {
    let (step, verb, past) = match action {
        Action::Undo => (state.history.undo(), "undo", "Undone"),
        _ => (state.history.redo(), "redo", "Redone"),
    };
    state.say(step.map_or(format!("There is nothing to {verb}"), |what| format!("{past}: {what}")));
}
