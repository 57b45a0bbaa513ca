//! The strokes that every view draws with.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Paragraph, Widget};

use crate::config::{Action, Role};
use crate::tui::layout::inside;
use crate::tui::state::State;
use crate::tui::text::{fit, sentence, span};

pub struct Canvas<'a> {
    pub state: &'a State,
    pub buffer: &'a mut Buffer,
}

/// The `index`th line of an area, which is empty if there is none.
pub fn line_of(area: Rect, index: usize) -> Rect {
    area.rows().nth(index).unwrap_or_default()
}

/// With a column of air on each side.
pub fn padded(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

impl Canvas<'_> {
    pub fn style(&self, role: Role) -> Style {
        self.state.config.theme[role]
    }

    pub fn span(&self, role: Role, text: impl AsRef<str>) -> Span<'static> {
        span(text, self.style(role))
    }

    pub fn key(&self, action: Action) -> String {
        self.state.config.keys.label(action)
    }

    pub fn line(&mut self, area: Rect, spans: Vec<Span<'_>>) {
        Line::from(spans).render(area, self.buffer);
    }

    pub fn right_aligned(&mut self, area: Rect, spans: Vec<Span<'_>>) {
        Line::from(spans).right_aligned().render(area, self.buffer);
    }

    /// A line without its first `shift` columns, and with a sign where it runs past the edge.
    pub fn shifted(&mut self, area: Rect, spans: Vec<Span<'_>>, shift: usize) {
        let line = Line::from(spans);
        let is_cut = line.width() > shift + usize::from(area.width);
        Paragraph::new(line)
            .scroll((0, shift.try_into().unwrap_or(u16::MAX)))
            .render(area, self.buffer);
        if is_cut {
            self.right_aligned(area, vec![self.span(Role::Muted, "…")]);
        }
    }

    pub fn lines(&mut self, area: Rect, lines: impl IntoIterator<Item = (Role, String)>) {
        for (row, (role, text)) in area.rows().zip(lines) {
            self.line(row, vec![self.span(role, text)]);
        }
    }

    /// One even bar, whatever the colours under it.
    pub fn select(&mut self, area: Rect) {
        self.buffer.set_style(area, Style::reset());
        self.buffer.set_style(area, self.style(Role::Selected));
    }

    /// The pane with the keys has the heavier border, so that colour is not needed to tell.
    pub fn pane(&mut self, area: Rect, title: &str, footnote: &str, has_focus: bool) {
        let (border, role) = if has_focus {
            (BorderType::Thick, Role::Accent)
        } else {
            (BorderType::Plain, Role::Muted)
        };
        let label = |text: &str, role| {
            let text = fit(text, usize::from(area.width.saturating_sub(4)));
            span(
                if text.trim().is_empty() {
                    String::new()
                } else {
                    format!(" {} ", text.trim_end())
                },
                Style::reset().patch(self.style(role)),
            )
        };
        let block = Block::bordered()
            .border_type(border)
            .border_style(self.style(role))
            .title(label(title, if has_focus { Role::Accent } else { Role::Strong }))
            .title_bottom(Line::from(label(footnote, Role::Muted)).right_aligned());
        Clear.render(area, self.buffer);
        block.render(area, self.buffer);
    }

    /// Paragraphs that fill a pane.
    pub fn paragraphs(
        &mut self,
        pane: Rect,
        (title, has_focus): (&str, bool),
        paragraphs: Vec<(Role, String)>,
        scroll: usize,
    ) {
        let area = padded(inside(pane));
        let wrapped = |(role, text): (Role, String)| {
            self.state
                .wrap(&text, area.width)
                .into_iter()
                .map(move |line| (role, line))
        };
        let lines: Vec<_> = paragraphs.into_iter().flat_map(wrapped).collect();
        let most_scroll = lines.len().saturating_sub(area.height.into());
        let footnote = match most_scroll.saturating_sub(scroll) {
            0 => String::new(),
            more => format!("↓ {more} more"),
        };
        self.pane(pane, title, &footnote, has_focus);
        self.lines(area, lines.into_iter().skip(scroll.min(most_scroll)));
    }

    /// What stands in a pane in place of its content.
    pub fn notice(&mut self, area: Rect, role: Role, headline: &str, explanation: &str) {
        let area = padded(area);
        let words = if explanation.is_empty() {
            Vec::new()
        } else {
            self.state.wrap(&sentence(explanation), area.width)
        };
        let gap = (usize::from(area.height) > words.len() + 1).then(|| (role, String::new()));
        self.lines(
            area,
            gap.into_iter()
                .chain([(role, headline.into())])
                .chain(words.into_iter().map(|line| (Role::Plain, line))),
        );
    }
}
