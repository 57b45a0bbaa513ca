//! The wheel scrolls what is under the pointer, and a click puts the cursor there.

use crossterm::event::{MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::{code, lists, module, review, scrolling};
use crate::config::Action;
use crate::tui::choices::{choice_lines, in_sight};
use crate::tui::layout::{Areas, inside, table_body};
use crate::tui::state::{Cursor, Focus, Modal, State, View};

const WHEEL_LINES: isize = 3;

pub fn handle(state: &mut State, event: MouseEvent) {
    let pointer = Position::new(event.column, event.row);
    let wheel = match event.kind {
        MouseEventKind::ScrollUp => Some((Action::Up, -WHEEL_LINES)),
        MouseEventKind::ScrollDown => Some((Action::Down, WHEEL_LINES)),
        _ => None,
    };
    // How far the cursor moves, if the event is one for these lines.
    let distance = |lines: Rect, cursor: Cursor| {
        let clicked = || (cursor.top + usize::from(pointer.y - lines.y)) as isize - cursor.index as isize;
        lines
            .contains(pointer)
            .then(|| wheel.map_or_else(clicked, |(_, by)| by))
    };
    let areas = Areas::of(state);
    let repeat = |state: &mut State, act: fn(&mut State, Action)| {
        wheel
            .iter()
            .for_each(|(action, _)| (0..WHEEL_LINES).for_each(|_| act(state, *action)));
    };
    match (
        &state.modal,
        state.page.view,
        distance(areas.choices, state.page.cursor),
    ) {
        (Some(Modal::Help { .. }), ..) => repeat(state, scrolling::scroll_help),
        (Some(_), ..) => {}
        (_, View::Resolve, Some(_)) if wheel.is_none() => point_at_choice(state, areas.choices, pointer),
        (_, View::Review | View::Report | View::Upgrade, Some(by)) => review::step(state, by),
        (_, View::Module(_), Some(by)) => module::step(state, by),
        (_, _, Some(by)) => {
            state.page.cursor.step(by, usize::MAX);
            state.page.scroll = 0;
        }
        (_, View::Browse, _) => {
            let sides = [0, 1].map(|side| distance(inside(areas.code[side]), state.code.cursors[side]));
            let pointed = if let Some(by) = distance(inside(areas.kinds), state.kinds.cursor) {
                lists::step_kind(state, if wheel.is_some() { by.signum() } else { by });
                Focus::Kinds
            } else if let Some(by) = distance(table_body(areas.list), state.list.cursor) {
                lists::step_row(state, by);
                Focus::List
            } else if let Some((side, by)) = (0..2).find_map(|side| Some((side, sides[side]?))) {
                // The wheel moves the text at once, and not only when the cursor reaches the edge.
                let top = &mut state.code.cursors[side].top;
                *top = top.saturating_add_signed(wheel.map_or(0, |(_, by)| by));
                code::step(state, side, by);
                [Focus::Yaml, Focus::Hcl][side]
            } else {
                return;
            };
            if wheel.is_none() {
                state.focus = pointed;
            }
        }
        _ => repeat(state, scrolling::scroll),
    }
}

/// A choice may take several lines.
fn point_at_choice(state: &mut State, area: Rect, pointer: Position) {
    let Some(question) = state.page.question() else { return };
    let lines = choice_lines(state, &question.answers, area.width);
    let shown = in_sight(&lines, state.page.cursor.index, area.height);
    if let Some(line) = shown.get(usize::from(pointer.y - area.y)) {
        (state.page.cursor.index, state.page.scroll) = (line.answer, 0);
    }
}
