//! Taking keys in order, each once what it acts on is there, and passing it to its view.

use crossterm::event::KeyCode;

use super::scrolling::{scroll, scroll_help, sidestep};
use super::waiting::awaited;
use super::{browse, checklist, code, draft, link, module, mouse, pages, prompt, resolve, review, saving, upgrade};
use crate::config::{Action, Key, KeyScope};
use crate::tui::layout::Areas;
use crate::tui::message::{Effect, Input, Task, TerminalRequest};
use crate::tui::state::{BlockingJob, Confirmed, Modal, Purpose, State, TypedLine};

pub fn arrive(state: &mut State, input: Input) {
    let Input::Key(key) = input else {
        // By the time that a wait is over, something else is under the pointer.
        return state
            .queue
            .inputs
            .extend(state.queue.waiting_for.is_none().then_some(input));
    };
    let may_give_up = state.queue.is_noticeable && state.queue.blocking_job != Some(BlockingJob::Save);
    match state.config.keys.action(state.place(), key) {
        Some(Action::Abort) => return state.effects.push(Effect::Terminal(TerminalRequest::Quit)),
        Some(Action::Back) if may_give_up => {
            state.queue = Default::default();
            return state.say("Stopped waiting");
        }
        // A terminal sends Esc and then a key just as it sends Alt with that key.
        None if key.alt => {
            return state
                .queue
                .inputs
                .extend([Key::plain(KeyCode::Esc), Key { alt: false, ..key }].map(Input::Key));
        }
        _ => {}
    }
    state.queue.inputs.push_back(input);
}

/// Acts on the next input, unless there is none or it has to wait.
pub fn take_next(state: &mut State) -> bool {
    let next = state.queue.inputs.front().copied();
    let awaited = match (state.queue.blocking_job, next) {
        (Some(BlockingJob::Edit), _) => Some("the objects"),
        (Some(BlockingJob::Draft(subject)), _) => Some(subject),
        (Some(BlockingJob::Save), _) => Some("the save"),
        (None, Some(Input::Key(key))) => action_of(state, key).and_then(|action| awaited(state, action)),
        (None, _) => None,
    };
    if std::mem::replace(&mut state.queue.waiting_for, awaited) != awaited {
        state.queue.is_noticeable = false;
        state.effects.extend(awaited.map(|_| Effect::Run(Task::Wait)));
    }
    let Some(input) = next.filter(|_| awaited.is_none()) else {
        return false;
    };
    state.queue.inputs.pop_front();
    state.flash = None;
    match input {
        Input::Mouse(event) => mouse::handle(state, event),
        Input::Key(key) => match action_of(state, key) {
            Some(action) => act(state, action),
            None => prompt::edit(state, key),
        },
    }
    true
}

fn action_of(state: &State, key: Key) -> Option<Action> {
    let place = state.place();
    state
        .config
        .keys
        .action(place, key)
        .filter(|action| state.offers(*action))
        .filter(|_| place != KeyScope::Prompt || !TypedLine::takes(key))
}

fn act(state: &mut State, action: Action) {
    match state.modal.take() {
        Some(Modal::Prompt(open)) => prompt::act(state, open, action),
        Some(help @ Modal::Help { .. }) => {
            state.modal = Some(help);
            scroll_help(state, action);
        }
        Some(Modal::Confirm { action: confirmed, .. }) => match (confirmed, action) {
            (Confirmed::Quit, Action::Yes | Action::Quit) => {
                state.effects.push(Effect::Terminal(TerminalRequest::Quit))
            }
            (Confirmed::Save, Action::Yes) => saving::save(state),
            (Confirmed::LeaveModule, Action::Yes) => module::leave(state),
            (Confirmed::GiveUpEdits, Action::Yes | Action::No) => module::edits_decided(state, action == Action::Yes),
            (Confirmed::SwitchContext(name), Action::Yes) => link::switch_context(state, name),
            _ => {}
        },
        None => act_in_view(state, action),
    }
}

fn act_in_view(state: &mut State, action: Action) {
    match (action, state.ground()) {
        (Action::Quit, _) => state.quit(),
        (Action::Help, _) => state.modal = Some(Modal::Help { scroll: 0 }),
        (_, KeyScope::Module) => module::act(state, action),
        (Action::Jump, _) => state.prompt(Purpose::Jump, String::new()),
        (Action::Refresh, place) => {
            link::refresh(state);
            if place == KeyScope::Checklist {
                pages::open_checklist(state);
            }
        }
        (Action::Yes, _) => checklist::run_step(state),
        (Action::Drift, _) => pages::open_drift(state),
        (Action::Plan | Action::AskServer, _) => pages::open_plan(state, action == Action::AskServer),
        (Action::Mark | Action::MarkAll | Action::RaiseHelm | Action::Review | Action::Back, KeyScope::Upgrade) => {
            upgrade::act(state, action)
        }
        (Action::Review, _) => pages::open_review(state),
        (Action::Resolve, _) => resolve::begin(state, None),
        (Action::Form, _) => resolve::next_form(state),
        (Action::Undo | Action::Redo, _) => resolve::retrace(state, action),
        (Action::Reveal, _) => state.revealed = !state.revealed,
        (Action::Split, _) => {
            state.side_by_side = state.diff().map(|diff| !Areas::of(state).is_side_by_side(state, diff))
        }
        (_, KeyScope::Code) if code::act(state, action) => {}
        (_, KeyScope::Kinds | KeyScope::List | KeyScope::Code) => browse::act(state, action),
        (Action::Back, KeyScope::Review | KeyScope::Report) if state.page.in_diff => state.page.in_diff = false,
        (Action::Back, KeyScope::Review) if state.is_drafting() => draft::leave_review(state),
        (Action::Back | Action::No, _) => pages::go_back(state),
        (Action::Left | Action::Right, _) => state.page.shift = sidestep(state.page.shift, action),
        (_, KeyScope::Resolve) => resolve::act(state, action),
        (_, KeyScope::Review | KeyScope::Report | KeyScope::Upgrade) => review::act(state, action),
        (_, KeyScope::Checklist) => checklist::act(state, action),
        (_, KeyScope::Overview) => browse::act_in_overview(state, action),
        _ => scroll(state, action),
    }
}
