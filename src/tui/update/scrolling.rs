//! Scrolling text that has no cursor.

use crate::config::Action;
use crate::tui::layout::{Areas, room};
use crate::tui::state::{Modal, State, stride};
use crate::tui::views::{code_extent, explanation, help_length, text_length};

/// Columns of one step sideways.
const SIDESTEP: isize = 8;

pub fn sidestep(shift: usize, action: Action) -> usize {
    shift.saturating_add_signed(if action == Action::Left { -SIDESTEP } else { SIDESTEP })
}

/// Scrolls the view's diff, or its text.
pub fn scroll(state: &mut State, action: Action) {
    let areas = Areas::of(state);
    let height = room(areas.diff).saturating_sub(explanation(state, areas.diff).len());
    let length = match state.page.review().filter(|review| !review.text.is_empty()) {
        Some(review) => text_length(state, review, areas.diff),
        None => areas.diff_length(state),
    };
    let (length, height) = code_extent(state, areas.diff).unwrap_or((length, height));
    let (by, last) = (stride(action, height).unwrap_or(0), length.saturating_sub(height));
    state.page.scroll = state.page.scroll.min(last).saturating_add_signed(by).min(last);
}

/// Any action that is no move closes the help.
pub fn scroll_help(state: &mut State, action: Action) {
    let Some(Modal::Help { scroll }) = state.modal.take() else {
        return;
    };
    let height = room(Areas::of(state).body);
    let last = help_length(state).saturating_sub(height);
    state.modal = stride(action, height).map(|by| Modal::Help {
        scroll: scroll.saturating_add_signed(by).min(last),
    });
}
