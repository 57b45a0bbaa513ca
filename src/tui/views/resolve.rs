//! One question, its choices, and what the highlighted choice would give.

use ratatui::layout::Rect;

use super::canvas::{Canvas, line_of, padded};
use super::diff;
use crate::config::{Action, Role};
use crate::diagnostic::Level;
use crate::tui::choices::{choice_lines, in_sight};
use crate::tui::jobs::{Answer, Question};
use crate::tui::layout::{Areas, inside, room};
use crate::tui::text::span;

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas, question: Option<&Question>) {
    let state = canvas.state;
    let Some(question) = question else {
        canvas.pane(areas.body, "Findings", "", true);
        let (role, headline, next) = match state.history.work.marks.len() {
            0 => (
                Role::Plain,
                "Nothing is marked",
                format!(
                    "Go back with {}, and mark objects with {}",
                    canvas.key(Action::Back),
                    canvas.key(Action::Mark)
                ),
            ),
            _ => (
                Role::Success,
                "✓ Nothing is left to decide",
                format!(
                    "Press {} to review and save the marked objects",
                    canvas.key(Action::Review)
                ),
            ),
        };
        return canvas.notice(inside(areas.body), role, headline, &next);
    };
    draw_wording(canvas, areas.lead, question);
    draw_choices(canvas, areas.choices, question);
    if let Some(answer) = question.answers.get(state.page.cursor.index) {
        draw_preview(canvas, areas, answer);
    }
}

fn draw_wording(canvas: &mut Canvas<'_>, pane: Rect, question: &Question) {
    let finding = &question.finding;
    let place = question.place.map_or("Field".into(), |(position, total)| {
        format!("Question {} of {total}", position + 1)
    });
    let footnote = match finding.level {
        Level::Inexact | Level::Incomplete => format!("✗ not exact as it is [{}]", finding.code),
        Level::Choice if finding.is_optional => format!("exact as it is, and needs no answer [{}]", finding.code),
        Level::Choice => format!("exact as it is; the safest choice is first [{}]", finding.code),
        Level::Note | Level::Warning => String::new(),
    };
    canvas.pane(pane, &format!("{place}: {}", question.subject), &footnote, true);
    let area = padded(inside(pane));
    let field_lines = question
        .field
        .as_ref()
        .map_or(0, |field| canvas.state.wrap(field.as_str(), area.width).len());
    let words = canvas.state.wrap(&question.wording, area.width).into_iter().enumerate();
    canvas.lines(
        area,
        words.map(|(index, line)| (if index < field_lines { Role::Key } else { Role::Plain }, line)),
    );
}

fn draw_choices(canvas: &mut Canvas<'_>, area: Rect, question: &Question) {
    let current = canvas.state.page.cursor.index;
    let lines = choice_lines(canvas.state, &question.answers, area.width);
    let mut pointer = Some(" ▸ ");
    for (row, line) in area.rows().zip(in_sight(&lines, current, area.height)) {
        let is_current = line.answer == current;
        let lead = pointer.take_if(|_| is_current).unwrap_or("   ");
        let label = canvas.span(Role::Strong, format!("{lead}{}", line.label));
        canvas.line(row, vec![label, canvas.span(Role::Muted, &line.effect)]);
        if is_current {
            canvas.select(row);
        }
    }
}

fn draw_preview(canvas: &mut Canvas<'_>, areas: &Areas, answer: &Answer) {
    let state = canvas.state;
    let below = areas
        .diff_length(state)
        .saturating_sub(state.page.scroll + room(areas.diff));
    let footnote = match &answer.alike {
        Some(alike) => format!("Alike: {}", alike.names),
        None if below > 0 => format!("↓ {below} more, with {}", canvas.key(Action::PageDown)),
        None => String::new(),
    };
    canvas.pane(areas.diff, &answer.preview_title, &footnote, false);
    diff::draw(canvas, areas, inside(areas.diff));
    if let Some(count) = answer.alike.as_ref().map(|alike| alike.count) {
        let offer = format!(
            " {count} are alike: {} chooses for all {count} ",
            canvas.key(Action::MarkAll)
        );
        let border = padded(line_of(areas.diff, 0));
        canvas.right_aligned(border, vec![span(offer, canvas.style(Role::Warning).not_dim())]);
    }
}
