//! The checklist: finding it, opening a step, and running one after a yes.

use std::sync::Arc;

use super::{marks, pages, state_place};
use crate::config::{Action, Role};
use crate::status::Step;
use crate::status::{Checklist, StepKind};
use crate::tui::jobs::ReviewScope;
use crate::tui::layout::Areas;
use crate::tui::message::{Effect, Task, TerminalRequest, Verdicts};
use crate::tui::state::{BlockingJob, Check, State, View, stride};
use crate::verify::Verification;

pub fn checked(state: &mut State, checklist: Result<Arc<Checklist>, String>) {
    if let Ok(checklist) = &checklist {
        let plans = checklist.steps.iter().filter_map(|step| step.plan.as_deref().cloned());
        let plan: Verification = plans.collect();
        state.output.verdicts = (!plan.resources.is_empty()).then(|| Verdicts::of(&plan));
        if state.page.view == View::Checklist {
            let steps = &checklist.steps;
            let open = steps
                .iter()
                .position(|step| step.command().is_some() || step.needs_a_person);
            state.page.cursor.index = open.unwrap_or(0);
        }
    }
    state.output.checklist = Some(checklist);
    state.output.status = Check::Idle;
}

pub fn act(state: &mut State, action: Action) {
    let steps = state.checklist().map(|it| it.steps.clone()).unwrap_or_default();
    let current = steps.get(state.page.cursor.index);
    match action {
        Action::Choose => current.into_iter().for_each(|step| open_step(state, step)),
        Action::Adopt => {
            let adopt = steps.iter().find(|step| step.kind == StepKind::Adopt);
            adopt.into_iter().for_each(|step| open_step(state, step));
        }
        Action::MarkUnmanaged => marks::find(state, action),
        Action::Copy => copy_commands(state),
        _ => {
            let by = stride(action, Areas::of(state).choices.height.into());
            state.page.cursor.step(by.unwrap_or(0), steps.len());
        }
    }
}

fn copy_commands(state: &mut State) {
    let commands = state.next_commands();
    if commands.is_empty() {
        return state.say("No command is due");
    }
    let text = commands.join("\n");
    state.effects.push(Effect::Terminal(TerminalRequest::Copy(text.into())));
    state.flash = Some((Role::Success, "Copied the commands that are due".into()));
}

/// The user has said yes to the step that the page shows.
pub fn run_step(state: &mut State) {
    let Some(step) = state.page.review().and_then(|review| review.step.clone()) else {
        return;
    };
    let Some(command) = step.command().cloned() else { return };
    state.output.news = None;
    match (
        step.kind,
        state.output.folder.clone().zip(pages::quiet_connection(state)),
    ) {
        // Whatever writes files is reviewed first.
        (StepKind::Drift | StepKind::Unmanaged, _) => pages::open_review_of(state, ReviewScope::Recorded),
        (StepKind::Adopt, Some((folder, connection))) => {
            state.queue.blocking_job = Some(BlockingJob::Save);
            state.run(Task::Adopt(folder, connection, step.states));
        }
        _ => {
            state.queue.blocking_job = Some(BlockingJob::Save);
            state
                .effects
                .push(Effect::Terminal(TerminalRequest::Run(step.title(), command)));
        }
    }
}

/// A failure comes back to the list with its cause.
pub fn step_ended(state: &mut State, outcome: Result<String, String>) {
    state.queue.blocking_job = None;
    if outcome.is_err() {
        // They were typed for a step that has worked.
        state.queue.inputs.clear();
    }
    state.output.news = Some(outcome);
    pages::open_checklist(state);
}

fn open_step(state: &mut State, step: &Step) {
    match state.must_ask_for_place_before(step) {
        true => state_place::ask(state),
        false => pages::open_step(state, step),
    }
}
