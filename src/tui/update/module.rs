//! The pages of a module: picking environments, and adjusting the matrix of their differences.

use std::sync::Arc;

use super::scrolling::{scroll, sidestep};
use crate::config::Action;
use crate::export::ModuleRequest;
use crate::hcl::Side;
use crate::module::Adjustment;
use crate::object::some_of;
use crate::tui::jobs::{DraftJob, FoundModule};
use crate::tui::layout::Areas;
use crate::tui::state::{Confirmed, ModuleDraft, ModulePage, Purpose, State, View, reads, stride};

/// How many lines are shown above the one that reads a variable.
const LINES_ABOVE: usize = 2;

pub fn begin(state: &mut State, mut request: ModuleRequest, is_from_browsing: bool) {
    // A prompt for a login would land in the middle of the screen.
    request.connection.may_prompt = false;
    let mut contexts = state.link.contexts.clone();
    contexts.sort_by_key(|name| *name != state.link.name);
    state.module = Some(ModuleDraft {
        request: request.clone(),
        contexts,
        is_from_browsing,
        ..ModuleDraft::default()
    });
    if request.environments.is_empty() {
        return list_namespaces(state);
    }
    open(state, ModulePage::Environments);
    state.draft(DraftJob::Compare(request));
}

pub fn open(state: &mut State, page: ModulePage) {
    state.open(View::Module(page));
    hold(state, None);
    step(state, 0);
}

/// Moves the cursor, and scrolls the HCL to where it reads the row's variable.
pub fn step(state: &mut State, by: isize) {
    let (Some(draft), View::Module(page)) = (&state.module, state.page.view) else {
        return;
    };
    state.page.cursor.step(by, draft.rows(page));
    let row = state.page.cursor.index;
    let subject = draft.resource(page, row).zip(draft.variable(page, row));
    let first_use =
        subject.and_then(|(resource, variable)| resource.text.lines().position(|line| reads(line, variable)));
    state.page.scroll = first_use.unwrap_or(0).saturating_sub(LINES_ABOVE);
}

pub fn act(state: &mut State, action: Action) {
    let Some((draft, page)) = state.module_page() else {
        return;
    };
    match (
        stride(action, Areas::of(state).choices.height.into()),
        draft.found.clone(),
    ) {
        (Some(_), _) if state.page.in_diff => scroll(state, action),
        (Some(by), _) => step(state, by),
        (None, Some(found)) if page != ModulePage::Environments => in_matrix(state, found, action),
        (None, _) => among_environments(state, action),
    }
}

fn among_environments(state: &mut State, action: Action) {
    let Some(draft) = &mut state.module else { return };
    match action {
        Action::Mark => {
            let under_cursor = draft.namespaces.get(state.page.cursor.index).cloned();
            under_cursor.into_iter().for_each(|name| draft.pick(name));
        }
        Action::NextPane if draft.contexts.len() > 1 => {
            draft.contexts.rotate_left(1);
            list_namespaces(state);
        }
        Action::Choose if draft.is_compared => open(state, ModulePage::Variables),
        Action::Choose => {
            let request = draft.request.clone();
            state.draft(DraftJob::Compare(request));
        }
        Action::Back if !draft.is_from_browsing => state.quit(),
        Action::Back if draft.is_adjusted() => state.ask(
            "Your changes to the module are not saved. Leave and lose them?",
            Confirmed::LeaveModule,
        ),
        Action::Back => leave(state),
        _ => {}
    }
}

fn list_namespaces(state: &mut State) {
    let Some(draft) = &mut state.module else { return };
    draft.namespaces.clear();
    let job = DraftJob::ListNamespaces(draft.request.clone(), draft.contexts.first().cloned());
    open(state, ModulePage::Environments);
    state.draft(job);
}

pub fn leave(state: &mut State) {
    state.module = None;
    state.open(View::Browse);
}

fn in_matrix(state: &mut State, found: Arc<FoundModule>, action: Action) {
    let Some((draft, page)) = state.module_page() else {
        return;
    };
    let (module, is_variables) = (&found.module, page == ModulePage::Variables);
    let (row, held, is_decided) = (
        state.page.cursor.index,
        draft.held_row,
        draft.request.picks.all.is_some(),
    );
    let key_of = |row: usize| Some(module.variables.get(row)?.key.clone());
    let member_of = |row: usize| module.resources.get(row)?.first_member();
    match (action, held) {
        (Action::NextPane, _) => (state.page.in_diff, state.page.shift) = (!state.page.in_diff, 0),
        (Action::Back, _) if state.page.in_diff => (state.page.in_diff, state.page.shift) = (false, 0),
        (Action::Left | Action::Right, _) if state.page.in_diff => {
            state.page.shift = sidestep(state.page.shift, action)
        }
        // The table moves by environments.
        (Action::Left, _) => state.page.shift = state.page.shift.saturating_sub(1),
        (Action::Right, _) => {
            state.page.shift = (state.page.shift + 1).min(found.comparison.environments.len().saturating_sub(1))
        }
        (Action::Mark, None) => hold(state, Some(row)),
        (Action::Mark, Some(held)) if held == row => hold(state, None),
        (Action::Mark, Some(held)) if is_variables => {
            let keys = key_of(held).zip(key_of(row));
            add(state, &found, keys.map(|(one, other)| Adjustment::Join(one, other)));
        }
        (Action::Mark, Some(held)) => {
            let members = member_of(held).zip(member_of(row));
            add(state, &found, members.map(|(one, other)| Adjustment::Pair(one, other)));
        }
        (Action::Split, _) if !is_variables => add(state, &found, member_of(row).map(Adjustment::Unpair)),
        (Action::Split, _) if module.variables.get(row).is_some_and(|it| it.fields == 1) => {
            state.refuse("it sets only one field, so there is nothing to split")
        }
        (Action::Split, _) => add(state, &found, key_of(row).map(Adjustment::Split)),
        (Action::Rename, _) if is_variables => {
            let name = module.variables.get(row).map(|variable| variable.name.clone());
            name.into_iter().for_each(|name| state.prompt(Purpose::Variable, name));
        }
        (Action::Undo, _) => match found.adjustments.split_last() {
            Some((_, earlier)) => adjust(state, &found, earlier.to_vec()),
            None => state.say("There is nothing to undo"),
        },
        (Action::Overview, _) if is_variables => open(state, ModulePage::Objects),
        (Action::Review, _) if !is_decided && !found.edited.is_empty() => {
            let question = format!(
                "You have edited the blocks of {}. Give up those edits? If not, the blocks stay beside the module.",
                some_of(found.edited.clone())
            );
            state.ask(question, Confirmed::GiveUpEdits);
        }
        (Action::Review, _) => review(state),
        (Action::Back, Some(_)) => hold(state, None),
        (Action::Back, None) if is_variables => list_namespaces(state),
        (Action::Back | Action::Overview, _) => open(state, ModulePage::Variables),
        _ => {}
    }
}

fn hold(state: &mut State, row: Option<usize>) {
    if let Some(draft) = &mut state.module {
        draft.held_row = row;
    }
}

fn add(state: &mut State, found: &FoundModule, adjustment: Option<Adjustment>) {
    adjust(
        state,
        found,
        found.adjustments.iter().cloned().chain(adjustment).collect(),
    );
}

/// They are kept only if the module can be found with them.
fn adjust(state: &mut State, found: &FoundModule, adjustments: Vec<Adjustment>) {
    hold(state, None);
    state.draft(DraftJob::Adjust {
        comparison: found.comparison.clone(),
        adjustments,
        keeps_edits: found.keeps_edits,
    });
}

pub fn rename(state: &mut State, name: &str) {
    let Some(found) = state.module.as_ref().and_then(|draft| draft.found.clone()) else {
        return;
    };
    let variable = found.module.variables.get(state.page.cursor.index);
    add(
        state,
        &found,
        variable.map(|it| Adjustment::Rename(it.key.clone(), name.trim().into())),
    );
}

/// The user has said whether the module replaces the blocks that they have edited.
pub fn edits_decided(state: &mut State, gives_them_up: bool) {
    if let Some(draft) = &mut state.module {
        draft.request.picks.all = Some(if gives_them_up { Side::Cluster } else { Side::Disk });
    }
    review(state);
}

fn review(state: &mut State) {
    let Some(draft) = &state.module else { return };
    let keeps_edits = draft.request.picks.all == Some(Side::Disk);
    if let Some(found) = draft.found.clone() {
        state.draft(DraftJob::ReviewModule { found, keeps_edits });
    }
}
