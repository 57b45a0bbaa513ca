//! The keys of the kinds, the list and the overview.

use super::lists::{arrange_kinds, go_back, jump, show_members, show_namespace, step_kind, step_row};
use super::{marks, pages, resolve};
use crate::config::{Action, Role};
use crate::tui::jobs::Grouping;
use crate::tui::layout::{Areas, room, table_body};
use crate::tui::message::{Content, Effect, TerminalRequest};
use crate::tui::state::{Focus, Purpose, State, View, stride};

const PANES: [Focus; 4] = [Focus::Kinds, Focus::List, Focus::Yaml, Focus::Hcl];

pub fn act(state: &mut State, action: Action) {
    let areas = Areas::of(state);
    let turned = |by: usize| PANES[(state.focus as usize + by) % PANES.len()];
    match (action, state.focus) {
        (Action::NextPane, _) => state.focus = turned(1),
        (Action::PreviousPane, _) => state.focus = turned(PANES.len() - 1),
        (Action::Choose | Action::Right | Action::Back, Focus::Kinds) => state.focus = Focus::List,
        (Action::Choose | Action::Right, _) if state.row().is_some() => state.focus = Focus::Yaml,
        (Action::Left, _) => state.focus = Focus::Kinds,
        (Action::Back, _) if state.zoomed => state.zoomed = false,
        (Action::Back, Focus::List) => go_back(state),
        (Action::Back, _) => state.focus = Focus::List,
        (Action::Filter, _) => {
            state.focus = Focus::List;
            state.prompt(Purpose::Filter, state.list.sieve.filter.clone());
        }
        (Action::Hidden, _) => {
            state.list.sieve.show_skipped ^= true;
            arrange_kinds(state);
        }
        (Action::Zoom, _) => state.zoomed ^= true,
        (Action::Omitted, _) => state.code.is_unfolded ^= true,
        (Action::Overview, _) if state.has_checklist() => pages::open_checklist(state),
        (Action::Overview, _) => state.open(View::Overview),
        (Action::Diff, _) if state.row().is_some() => state.open(View::Diff),
        (Action::Copy, focus) => copy(state, focus.side().unwrap_or(1)),
        (Action::Mark, _) => marks::toggle(state),
        (Action::MarkAll | Action::UnmarkAll, _) => marks::mark_shown(state, action == Action::MarkAll),
        (Action::MarkNamespace | Action::MarkNeeds | Action::MarkUnmanaged, _) => marks::find(state, action),
        (Action::Members, _) => show_members(state),
        (Action::Rename, _) => resolve::begin_rename(state),
        (Action::Reset, _) => resolve::reset(state),
        (_, Focus::Kinds) => stride(action, room(areas.kinds))
            .into_iter()
            .for_each(|by| step_kind(state, by)),
        _ => stride(action, table_body(areas.list).height.into())
            .into_iter()
            .for_each(|by| step_row(state, by)),
    }
}

fn copy(state: &mut State, side: usize) {
    let Some(detail) = state.detail() else { return };
    let masked = if detail.id.is_secret() && !detail.revealed && side == 0 {
        ", with its values masked"
    } else {
        ""
    };
    let said = format!("Copied the {} of {}{masked}", ["YAML", "HCL"][side], detail.id);
    state
        .effects
        .push(Effect::Terminal(TerminalRequest::Copy(detail.sides[side].text.clone())));
    state.flash = Some((Role::Success, said));
}

pub fn act_in_overview(state: &mut State, action: Action) {
    let Some(Content::Overview(overview)) = state.page.content() else {
        return;
    };
    let (length, part) = (
        overview.parts.len(),
        overview
            .parts
            .get(state.page.cursor.index)
            .map(|(part, _)| part.clone()),
    );
    match (action, part) {
        (Action::MarkUnmanaged, _) => marks::find(state, action),
        (Action::Choose, Some(Grouping::Namespace(name))) => {
            show_namespace(state, Some(name).filter(|name| !name.is_empty()))
        }
        (Action::Choose, Some(Grouping::Kind { kind, group })) => jump(state, &format!("{kind}.{group}")),
        _ => {
            let by = stride(action, Areas::of(state).choices.height.into());
            state.page.cursor.step(by.unwrap_or(0), length);
        }
    }
}
