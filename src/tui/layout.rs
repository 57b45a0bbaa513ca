//! Where each part of the screen is, for drawing, scrolling and the mouse alike.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};

use super::choices::choice_lines;
use super::jobs::{Diff, Question, Review, Sign};
use super::lead::{lead_lines, news};
use super::state::{Focus, ModulePage, State, View};

/// From these widths the kinds get the full height, and then keep it while the user reads code.
pub const ROOMY: u16 = 110;
const WIDE: u16 = 140;

/// A part that is not shown has no area.
#[derive(Default)]
pub struct Areas {
    pub header: Rect,
    pub body: Rect,
    pub status: Rect,
    pub footer: Rect,
    pub kinds: Rect,
    pub list: Rect,
    pub code: [Rect; 2],
    /// Of the other views: words at the top, lines to choose from, and a diff.
    pub lead: Rect,
    pub choices: Rect,
    pub diff: Rect,
}

pub fn inside(pane: Rect) -> Rect {
    pane.inner(Margin::new(1, 1))
}

/// The number of lines that fit in a pane.
pub fn room(pane: Rect) -> usize {
    inside(pane).height.into()
}

/// The lines of a table, under its border and its column names.
pub fn table_body(pane: Rect) -> Rect {
    Layout::vertical([Length(1), Fill(1)]).areas::<2>(inside(pane))[1]
}

/// A short list leaves its room to the code. A filter changes nothing, so that typing one moves no pane.
fn list_height(state: &State, available: u16) -> u16 {
    let most = if available > 30 {
        available * 2 / 5
    } else {
        available / 2
    };
    let count = state
        .list
        .kind
        .as_ref()
        .and_then(|kind| state.kinds.counts.get(kind)?.as_ref().ok());
    let rows = count.map(|count| {
        if state.list.sieve.show_skipped {
            count.all
        } else {
            count.taken
        }
    });
    rows.map_or(most, |rows| (rows.max(5) + 3).min(most.into()) as u16)
}

impl Areas {
    pub fn of(state: &State) -> Self {
        let screen = Rect::new(0, 0, state.size.width, state.size.height);
        let [header, body, status, footer] = Layout::vertical([Length(1), Fill(1), Length(1), Length(1)]).areas(screen);
        let mut areas = Self {
            header,
            body,
            status,
            footer,
            ..Self::default()
        };
        if let Some((draft, page)) = state.module_page() {
            areas.module(state, page, draft.rows(page));
            return areas;
        }
        match (state.page.question(), state.page.review()) {
            _ if state.page.view == View::Browse => areas.browse(state),
            (Some(question), _) => areas.resolve(state, question),
            (_, Some(review)) => areas.review(state, review),
            _ if state.page.view == View::Checklist => areas.checklist(state),
            _ if state.page.view == View::Overview => areas.choices = table_body(body),
            _ => areas.diff = body,
        }
        areas
    }

    pub fn pane(&mut self, focus: Focus) -> &mut Rect {
        match focus {
            Focus::Kinds => &mut self.kinds,
            Focus::List => &mut self.list,
            Focus::Yaml => &mut self.code[0],
            Focus::Hcl => &mut self.code[1],
        }
    }

    /// Gives the status line `height` lines, which the panes above it lose.
    pub fn widen_status(&mut self, height: u16) {
        let top = self
            .status
            .bottom()
            .saturating_sub(height)
            .max(self.body.y)
            .min(self.status.y);
        (self.status.y, self.status.height) = (top, self.status.bottom() - top);
        let [yaml, hcl] = &mut self.code;
        for pane in [&mut self.kinds, &mut self.list, yaml, hcl] {
            pane.height = pane.height.min(top.saturating_sub(pane.y));
        }
    }

    fn browse(&mut self, state: &State) {
        let (body, in_code) = (self.body, state.focus.side().is_some());
        let halves = [Fill(1), Fill(1)];
        let kinds_width = Length((body.width / 5 + 4).clamp(22, 36));
        let list_above = |area: Rect, height| Layout::vertical([height, Fill(1)]).areas::<2>(area);
        let code;
        if state.zoomed {
            return *self.pane(state.focus) = body;
        } else if in_code && body.width < ROOMY {
            return self.code = Layout::vertical(halves).areas(body);
        } else if in_code && body.width < WIDE {
            [self.list, code] = list_above(body, Length(6));
        } else if body.width < ROOMY && state.focus == Focus::List && state.lists_releases() {
            // Their columns need the whole width.
            [self.list, code] = list_above(body, Length(list_height(state, body.height)));
        } else if body.width >= ROOMY || state.focus == Focus::Kinds {
            let rest;
            [self.kinds, rest] = Layout::horizontal([kinds_width, Fill(1)]).areas(body);
            [self.list, code] = list_above(rest, Length(list_height(state, body.height)));
        } else {
            let top;
            [top, code] = list_above(body, Length(list_height(state, body.height)));
            [self.kinds, self.list] = Layout::horizontal([kinds_width, Fill(1)]).areas(top);
        }
        self.code = Layout::horizontal(halves).areas(code);
    }

    fn resolve(&mut self, state: &State, question: &Question) {
        let words = state.wrap(&question.wording, self.body.width.saturating_sub(4)).len() as u16;
        let answers = choice_lines(state, &question.answers, inside(self.body).width).len() as u16;
        [self.lead, self.diff] = Layout::vertical([Length(words + answers + 3), Fill(1)]).areas(self.body);
        self.choices = Layout::vertical([Fill(1), Length(answers)]).areas::<2>(inside(self.lead))[1];
    }

    fn checklist(&mut self, state: &State) {
        let lead = (news(state, self.body.width.saturating_sub(2)).len() as u16).min(self.body.height / 2);
        let steps = state.checklist().map_or(0, |it| it.steps.len());
        let list = u16::try_from(steps + 2)
            .unwrap_or(u16::MAX)
            .min(self.body.height * 3 / 5);
        [self.lead, self.list, self.diff] = Layout::vertical([Length(lead), Length(list), Fill(1)]).areas(self.body);
        self.choices = inside(self.list);
    }

    fn module(&mut self, state: &State, page: ModulePage, rows: usize) {
        let body = self.body;
        if page == ModulePage::Environments {
            return (self.list, self.choices) = (body, inside(body));
        }
        let wanted = u16::try_from(rows.max(1) + 3).unwrap_or(u16::MAX);
        let height = if state.page.in_diff {
            4
        } else {
            wanted.min(body.height * 3 / 5)
        };
        let split = match body.width >= ROOMY {
            true => Layout::horizontal([Fill(5), Fill(4)]),
            false => Layout::vertical([Length(height), Fill(1)]),
        };
        [self.list, self.diff] = split.areas(body);
        self.choices = table_body(self.list);
    }

    fn review(&mut self, state: &State, review: &Review) {
        let words = lead_lines(state, review, self.body.width.saturating_sub(2));
        let height = (words.len() as u16).min(self.body.height / 3);
        let [lead, rest] = Layout::vertical([Length(height), Fill(1)]).areas(self.body);
        if review.entries.is_empty() {
            return (self.lead, self.diff) = (lead, rest);
        }
        let rows = u16::try_from(review.entries.len() + 2).unwrap_or(u16::MAX);
        let list_height = if state.page.in_diff {
            3
        } else {
            rows.min(rest.height * 2 / 5).max(3)
        };
        // The blocks of an upgrade need the whole width, for their old HCL beside their new.
        let split = match rest.width >= ROOMY && state.page.view != View::Upgrade {
            true => Layout::horizontal([Length((rest.width * 2 / 5).min(70)), Fill(1)]),
            false => Layout::vertical([Length(list_height), Fill(1)]),
        };
        [self.list, self.diff] = split.areas(rest);
        (self.lead, self.choices) = (lead, inside(self.list));
    }

    /// Unless the user says otherwise, only where there is room and something to put on each side.
    pub fn is_side_by_side(&self, state: &State, diff: &Diff) -> bool {
        state
            .side_by_side
            .unwrap_or_else(|| self.diff.width >= ROOMY && diff.lines.iter().any(|line| line.sign == Sign::Removed))
    }

    pub fn diff_length(&self, state: &State) -> usize {
        state.diff().map_or(0, |diff| {
            if self.is_side_by_side(state, diff) {
                diff.pairs.len()
            } else {
                diff.lines.len()
            }
        })
    }
}
