//! A diff, unified or side by side, with its changed words marked.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::canvas::Canvas;
use crate::config::Role;
use crate::tui::jobs::{Diff, DiffLine, Sign};
use crate::tui::layout::Areas;
use crate::tui::state::State;
use crate::tui::text::{clip, span};

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas, area: Rect) {
    let state = canvas.state;
    let Some(diff) = state.diff() else { return };
    let scroll = state
        .page
        .scroll
        .min(areas.diff_length(state).saturating_sub(area.height.into()));
    draw_diff(
        canvas,
        area,
        diff,
        [scroll, state.page.shift],
        areas.is_side_by_side(state, diff),
    );
}

/// For the border of a pane whose diff has only this area.
pub fn more_below(state: &State, areas: &Areas, area: Rect) -> String {
    match areas
        .diff_length(state)
        .saturating_sub(state.page.scroll + usize::from(area.height))
    {
        0 => String::new(),
        more => format!("↓ {more} more"),
    }
}

/// Without its first `scroll` rows and `shift` columns.
fn draw_diff(canvas: &mut Canvas<'_>, area: Rect, diff: &Diff, [scroll, shift]: [usize; 2], is_side_by_side: bool) {
    if !is_side_by_side {
        return area
            .rows()
            .zip(&diff.lines[scroll..])
            .for_each(|(row, it)| line(canvas, row, it, shift));
    }
    for (row, pair) in area.rows().zip(&diff.pairs[scroll..]) {
        let [old, new] = pair.map(|index| index.map(|index| &diff.lines[index]));
        if let Some(across) = old.filter(|line| matches!(line.sign, Sign::Heading | Sign::Remark)) {
            line(canvas, row, across, shift);
            continue;
        }
        let [left, rule, right] = Layout::horizontal([Fill(1), Length(1), Fill(1)]).areas(row);
        canvas.line(rule, vec![canvas.span(Role::Muted, "│")]);
        for (half, side) in [(left, old), (right, new)] {
            side.into_iter().for_each(|it| line(canvas, half, it, shift));
        }
    }
}

fn line(canvas: &mut Canvas<'_>, row: Rect, line: &DiffLine, shift: usize) {
    let (role, sign, shift) = match line.sign {
        Sign::Heading => (Role::Accent, "", 0),
        Sign::Remark => (Role::Muted, " ", 0),
        Sign::Same => (Role::Plain, "  ", shift),
        Sign::Removed => (Role::Removed, "- ", shift),
        Sign::Added => (Role::Added, "+ ", shift),
    };
    let [gutter, area] = Layout::horizontal([Length(sign.len().max(1) as u16), Fill(1)]).areas(row);
    canvas.line(gutter, vec![canvas.span(role, sign)]);
    let style = canvas.style(role);
    let pieces = line.pieces.iter().map(|(is_changed, text)| {
        let is_marked = *is_changed && !text.trim().is_empty();
        span(
            clip(text, shift + usize::from(area.width) + 2),
            if is_marked { style.reversed() } else { style },
        )
    });
    canvas.shifted(area, pieces.collect(), shift);
}
