//! How each message changes the state. Nothing here waits, reads, writes or converts.

mod browse;
mod checklist;
mod code;
mod draft;
mod input;
mod link;
mod lists;
mod marks;
mod module;
mod mouse;
mod pages;
mod prompt;
mod resolve;
mod review;
mod saving;
mod scrolling;
mod state_place;
mod upgrade;
mod waiting;
mod wants;

use std::sync::Arc;

use ratatui::layout::Size;

pub use link::start;

use super::jobs::Survey;
use super::layout::{Areas, room, table_body};
use super::message::{Content, Effect, Message, TerminalRequest, Verdicts};
use super::state::{Check, State, View};
use crate::config::Role;
use crate::object::counted;

pub fn update(state: &mut State, message: Message) -> Vec<Effect> {
    receive(state, message);
    settle(state);
    while input::take_next(state) {
        settle(state);
    }
    std::mem::take(&mut state.effects)
}

fn receive(state: &mut State, message: Message) {
    match message {
        Message::Inputs(inputs) => inputs.into_iter().for_each(|input| input::arrive(state, input)),
        Message::Resized(width, height) => state.size = Size::new(width, height),
        Message::Waited => state.queue.is_noticeable = state.queue.waiting_for.is_some(),
        Message::LoginNeeded(connection) => state.effects.push(Effect::Terminal(TerminalRequest::LogIn(connection))),
        Message::Connected(source) => link::connected(state, source),
        Message::Discovered(store) => link::discovered(state, store),
        Message::Probed { answers } => state.link.is_silent = !answers,
        Message::Counted(counts) => {
            state.kinds.counts.extend(counts);
            lists::arrange_kinds(state);
        }
        Message::Namespaces(names) => state.namespaces = names,
        Message::Listed(listing) => link::listed(state, listing),
        Message::Touched(ids) if ids.iter().any(|id| state.history.work.marks.contains(id)) => {
            state.touched = Arc::new(ids)
        }
        Message::Touched(_) => {}
        Message::FoundOwners(owners) => link::owners_found(state, *owners),
        Message::Sifted(shown) => lists::sifted(state, shown),
        Message::Assessed(assessments) => {
            state.slots.assess.finish();
            state.list.assessments = assessments;
        }
        Message::Detailed(detail) => code::detailed(state, detail),
        Message::Surveyed(survey) => surveyed(state, survey),
        Message::Opened(opened) => review::opened(state, opened),
        Message::FoundMarks(found) => marks::found(state, found),
        Message::Reformed(reformed) => resolve::reformed(state, reformed),
        Message::Filled(content) => filled(state, content),
        Message::EntryDiffed(diff) => {
            if state.slots.entry.finish().is_some() {
                state.page.entry_diff = Some(diff);
            }
        }
        Message::Drafted(drafted) => draft::drafted(state, drafted),
        Message::Saved(receipt) => saving::saved(state, receipt),
        Message::Checking(doing) if state.output.status != Check::Due => state.output.status = Check::Running(doing),
        Message::Checking(_) => {}
        Message::Checked(checklist) if state.output.status != Check::Due => checklist::checked(state, checklist),
        Message::Checked(_) => {}
        Message::StepEnded(outcome) => checklist::step_ended(state, outcome),
    }
}

fn surveyed(state: &mut State, survey: Survey) {
    let known = state.survey.as_ref().map(|last| &last.gone);
    let newly_gone: Vec<_> = survey
        .gone
        .iter()
        .filter(|id| known.is_none_or(|known| !known.contains(*id)))
        .collect();
    let news = match newly_gone[..] {
        [] => None,
        [id] => Some(format!("{id} is marked, but has been deleted")),
        _ => Some(format!(
            "{} have been deleted; the review names them",
            counted(newly_gone.len(), "marked object")
        )),
    };
    if let Some(news) = news {
        state.flash = Some((Role::Failure, news));
    }
    state.surveyed = state.slots.survey.finish().map(|(inputs, _)| inputs.clone());
    state.survey = Some(Arc::new(survey));
}

fn filled(state: &mut State, content: Result<Content, String>) {
    if state
        .slots
        .view
        .finish()
        .is_none_or(|(_, topic, _)| *topic != state.page.topic)
    {
        return;
    }
    match &content {
        Ok(Content::Question(question)) => resolve::asked(state, question.as_deref()),
        Ok(Content::Review(review)) => {
            let cursor = &mut state.page.cursor;
            cursor.step_among(0, &review.entries, |entry| entry.is_heading());
            if let Some(plan) = &review.plan {
                state.output.verdicts = Some(Verdicts::of(plan));
            }
        }
        Err(problem) if state.page.topic.field.is_some() => {
            state.open(Default::default());
            return state.refuse(problem);
        }
        _ => {}
    }
    state.page.content = Some(content);
}

/// Brings every cursor into sight, then asks for whatever the screen now needs.
fn settle(state: &mut State) {
    let areas = Areas::of(state);
    state.kinds.cursor.follow(state.kinds.lines.len(), room(areas.kinds));
    let rows = if state.page.review().is_some() {
        0
    } else {
        table_body(areas.list).height.into()
    };
    state.list.cursor.follow(state.list.shown.rows.len(), rows);
    code::align(state, &areas);
    let steps = state.checklist().filter(|_| state.page.view == View::Checklist);
    if let Some(choices) = steps
        .map(|it| it.steps.len())
        .or(state.module_page().map(|(draft, page)| draft.rows(page)))
        .or(state.page.content().map(Content::choices))
    {
        state.page.cursor.follow(choices, areas.choices.height.into());
    }
    wants::ask(state, rows);
}
