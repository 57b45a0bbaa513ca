//! What lies over a view: a prompt with its completions, a question, or the help.

use ratatui::layout::Constraint::Length;
use ratatui::layout::{Position, Rect};
use ratatui::widgets::{Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, padded};
use super::help;
use crate::config::{Action, Role};
use crate::object::printable;
use crate::tui::layout::{Areas, inside};
use crate::tui::state::{Modal, Prompt, Purpose, TypedLine};
use crate::tui::text::fit;

const COMPLETIONS: usize = 10;
const WIDTH: u16 = 66;

/// Gives the place of the caret, if the user is typing.
pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas) -> Option<Position> {
    match canvas.state.modal.as_ref()? {
        Modal::Help { scroll } => help::draw(canvas, areas.body, *scroll),
        Modal::Prompt(_) if canvas.state.queue.is_noticeable => {}
        Modal::Prompt(open) => return Some(prompt(canvas, areas, open)),
        Modal::Confirm { question, .. } => draw_question(canvas, areas.body, question),
    }
    None
}

fn draw_question(canvas: &mut Canvas<'_>, body: Rect, question: &str) {
    let width = WIDTH.min(body.width);
    let [yes, no] = [Action::Yes, Action::No].map(|action| canvas.key(action));
    let lines = canvas.state.wrap(
        &format!("\n{question}\n\n{yes} yes    {no} no"),
        width.saturating_sub(4),
    );
    let pane = body.centered(Length(width), Length(lines.len() as u16 + 3));
    canvas.pane(pane, "Are you sure?", "", true);
    canvas.lines(padded(inside(pane)), lines.into_iter().map(|line| (Role::Strong, line)));
}

fn prompt(canvas: &mut Canvas<'_>, areas: &Areas, prompt: &Prompt) -> Position {
    let area = padded(areas.status);
    // An answer that is still to be typed is no mistake yet.
    let is_unanswered = matches!(prompt.purpose, Purpose::BackendSetting { .. }) && prompt.line.text.is_empty();
    let problem = prompt.problem(canvas.state).filter(|_| !is_unanswered);
    let caret = canvas.typed_line(area, &prompt.lead(), &prompt.line, problem.as_deref());

    let completions = prompt.completions(canvas.state);
    if !completions.is_empty() {
        let height = (completions.len().min(COMPLETIONS) as u16 + 2).min(areas.body.height);
        let pane = Rect {
            y: areas.body.bottom() - height,
            height,
            width: WIDTH.min(areas.body.width),
            ..areas.body
        };
        let first = (prompt.pick + 1).saturating_sub(inside(pane).height.into());
        canvas.pane(pane, "", &format!("{}/{}", prompt.pick + 1, completions.len()), true);
        for (row, (index, completion)) in inside(pane).rows().zip(completions.iter().enumerate().skip(first)) {
            let name = fit(
                &format!(" {}", completion.text),
                usize::from(row.width).saturating_sub(completion.remark.width() + 1),
            );
            canvas.line(
                row,
                vec![
                    canvas.span(Role::Plain, name),
                    canvas.span(Role::Muted, &completion.remark),
                ],
            );
            if index == prompt.pick {
                canvas.select(row);
            }
        }
    }
    caret
}

impl Canvas<'_> {
    /// Gives the place of the caret.
    fn typed_line(&mut self, area: Rect, lead: &str, line: &TypedLine, problem: Option<&str>) -> Position {
        let before_caret = lead.width() + printable(line.before_caret()).width();
        let shift = (before_caret + 1).saturating_sub(area.width.into());
        let mut spans = vec![self.span(Role::Accent, lead), self.span(Role::Plain, &line.text)];
        spans.extend(problem.map(|problem| self.span(Role::Failure, format!("  ✗ {problem}"))));
        Clear.render(area, self.buffer);
        self.shifted(area, spans, shift);
        Position::new(area.x + before_caret.saturating_sub(shift) as u16, area.y)
    }
}
