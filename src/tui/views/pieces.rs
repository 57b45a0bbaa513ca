//! What the screens of one job, an upgrade or a module, draw alike.

use ratatui::layout::Rect;

use super::canvas::{Canvas, padded};
use super::diff::draw_diff;
use crate::config::{Action, Role};
use crate::tui::jobs::{Diff, Sign};
use crate::tui::layout::{ROOMY, inside};
use crate::tui::text::{fit, wrap};

const KEY_WIDTH: usize = 11;

impl<S> Canvas<'_, S> {
    /// A message grows upwards over the view, until the next key. Without one, the line has the remark.
    pub fn status_line(&mut self, status: Rect, message: Option<&str>, remark: &str) {
        let Some(message) = message else {
            let area = padded(status);
            let lines = match area.height {
                1 => vec![fit(remark, area.width.into())],
                _ => wrap(remark, area.width),
            };
            return self.lines(area, lines.into_iter().map(|line| (Role::Muted, line)));
        };
        let lines = wrap(message, padded(status).width);
        let height = (lines.len() as u16).min(status.y);
        let area = Rect {
            y: status.bottom() - height.min(status.bottom()),
            height,
            ..status
        };
        let filled = lines.iter().map(|line| (Role::Warning, fit(line, area.width.into())));
        self.lines(padded(area), filled);
    }

    pub fn hints(&mut self, area: Rect, hints: Vec<(Action, &str)>) {
        let hint = |(action, words)| {
            [
                self.span(Role::Accent, self.key(action)),
                self.span(Role::Plain, format!(" {words}  ")),
            ]
        };
        self.line(area, hints.into_iter().flat_map(hint).collect());
    }

    /// Paragraphs that fill a pane. Gives how far they can be scrolled.
    pub fn paragraphs(
        &mut self,
        pane: Rect,
        (title, has_focus): (&str, bool),
        paragraphs: Vec<(Role, String)>,
        scroll: usize,
    ) -> usize {
        let area = padded(inside(pane));
        let wrapped = |(role, text): (Role, String)| wrap(&text, area.width).into_iter().map(move |line| (role, line));
        let lines: Vec<_> = paragraphs.into_iter().flat_map(wrapped).collect();
        let most_scroll = lines.len().saturating_sub(area.height.into());
        let footnote = match most_scroll.saturating_sub(scroll) {
            0 => String::new(),
            more => format!("↓ {more} more"),
        };
        self.pane(pane, title, &footnote, has_focus);
        self.lines(area, lines.into_iter().skip(scroll.min(most_scroll)));
        most_scroll
    }

    /// Gives how far it can be scrolled, and whether it is side by side, which by default depends on the room.
    pub fn scrolled_diff(
        &mut self,
        area: Rect,
        diff: &Diff,
        [scroll, shift]: [usize; 2],
        side_by_side: Option<bool>,
    ) -> (usize, bool) {
        let has_two_sides = diff.lines.iter().any(|line| line.sign == Sign::Removed);
        let is_side_by_side = side_by_side.unwrap_or(area.width + 2 >= ROOMY && has_two_sides);
        let length = if is_side_by_side {
            diff.pairs.len()
        } else {
            diff.lines.len()
        };
        let most_scroll = length.saturating_sub(area.height.into());
        draw_diff(self, area, diff, [scroll.min(most_scroll), shift], is_side_by_side);
        (most_scroll, is_side_by_side)
    }

    /// An introduction, and then a line for each key.
    pub fn help_text(&self, introduction: &str, keys: &[(Action, &str)]) -> Vec<(Role, String)> {
        let line = |(action, words): &(Action, &str)| format!("\n{}{words}", fit(&self.key(*action), KEY_WIDTH));
        vec![(
            Role::Plain,
            introduction.to_owned() + &keys.iter().map(line).collect::<String>(),
        )]
    }
}

/// The commands that follow a save, as paragraphs.
pub fn next_steps(commands: &[String]) -> Vec<(Role, String)> {
    let steps = commands.iter().map(|step| (Role::Key, format!("  {step}")));
    [(Role::Strong, "\nNext, in a shell:".into())]
        .into_iter()
        .chain(steps)
        .collect()
}
