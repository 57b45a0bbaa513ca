//! The review: what a save would write, and what needs a look first.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::canvas::{Canvas, padded};
use super::diff;
use crate::config::{Action, Role};
use crate::tui::jobs::Review;
use crate::tui::layout::{Areas, inside};
use crate::tui::lead::lead_lines;
use crate::tui::state::{State, View};

const TAG_WIDTH: usize = 9;

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas, review: &Review) {
    let (state, page, lead) = (canvas.state, &canvas.state.page, padded(areas.lead));
    let mut words = lead_lines(state, review, lead.width);
    let hidden = words.len().saturating_sub(lead.height.into());
    if hidden > 0 {
        words.truncate(usize::from(lead.height).saturating_sub(1));
        words.push((Role::Muted, format!("… and {} more lines", hidden + 1)));
    }
    canvas.lines(lead, words);
    if review.entries.is_empty() {
        let paragraphs = review.text.iter().map(|it| (Role::Plain, it.clone())).collect();
        canvas.paragraphs(areas.diff, (&review.title, true), paragraphs, page.scroll);
        return;
    }

    let rows = review.entries.iter().filter(|entry| !entry.is_heading());
    let passed = review
        .entries
        .iter()
        .take(page.cursor.index + 1)
        .filter(|entry| !entry.is_heading());
    let mut footnote = format!("{} of {}", passed.count(), rows.count());
    if page.view == View::Review {
        footnote += &format!(
            " · {} saves in {}",
            canvas.key(Action::Choose),
            state.output.path.display()
        );
    }
    canvas.pane(areas.list, &review.title, &footnote, !page.in_diff);
    let area = areas.choices;
    for (row, index) in area
        .rows()
        .zip(page.cursor.in_sight(review.entries.len(), area.height.into()))
    {
        let (entry, is_current) = (&review.entries[index], index == page.cursor.index);
        let pointer = if is_current { "▸" } else { " " };
        let tag = if entry.is_heading() {
            String::new()
        } else {
            format!("{pointer} {:TAG_WIDTH$} ", entry.tag)
        };
        let role = if entry.is_heading() { entry.role } else { Role::Plain };
        canvas.shifted(
            row,
            vec![canvas.span(entry.role, tag), canvas.span(role, &entry.subject)],
            0,
        );
        if is_current && !page.in_diff {
            canvas.select(row);
        }
    }
    let words = explanation(state, areas.diff);
    let [above, below] = Layout::vertical([Length(words.len() as u16), Fill(1)]).areas(inside(areas.diff));
    let subject = page.entry().map_or("", |entry| &entry.subject);
    canvas.pane(
        areas.diff,
        subject,
        &diff::more_below(state, areas, below),
        page.in_diff,
    );
    canvas.lines(padded(above), words.into_iter().map(|line| (Role::Strong, line)));
    diff::draw(canvas, areas, below);
}

pub fn text_length(state: &State, review: &Review, pane: Rect) -> usize {
    let width = padded(inside(pane)).width;
    review
        .text
        .iter()
        .map(|paragraph| state.wrap(paragraph, width).len())
        .sum()
}

/// The lines above an entry's diff, which leave room for some of it.
pub fn explanation(state: &State, pane: Rect) -> Vec<String> {
    let area = padded(inside(pane));
    let mut lines = state
        .page
        .entry()
        .map(|entry| state.wrap(&entry.explanation, area.width))
        .unwrap_or_default();
    lines.truncate(usize::from(area.height).saturating_sub(2));
    lines
}
