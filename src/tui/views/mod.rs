//! Drawing the state. A view only reads, and only the lines that are in sight.

mod canvas;
mod checklist;
mod chrome;
mod code;
mod diff;
mod environments;
mod help;
mod kinds;
mod list;
mod matrix;
mod modal;
mod overview;
mod releases;
mod resolve;
mod review;
mod syntax;

use ratatui::Frame;

pub use help::help_length;
pub use matrix::code_extent;
pub use review::{explanation, text_length};

use super::layout::{Areas, inside};
use super::message::Content;
use super::state::{ModulePage, Report, State, View};
use crate::config::Role;
use canvas::Canvas;

pub fn draw(state: &State, frame: &mut Frame<'_>) {
    let mut areas = Areas::of(state);
    let canvas = &mut Canvas {
        state,
        buffer: frame.buffer_mut(),
    };
    let remark = chrome::remark(canvas, areas.status);
    areas.widen_status(remark.len() as u16);
    chrome::header(canvas, areas.header);
    match (state.page.view, state.page.content()) {
        (View::Browse, _) => {
            kinds::draw(canvas, areas.kinds);
            list::draw(canvas, areas.list);
            code::draw(canvas, areas.code);
        }
        (View::Checklist, _) => checklist::draw(canvas, &areas),
        (View::Module(ModulePage::Environments), _) => environments::draw(canvas, &areas),
        (View::Module(_), _) => matrix::draw(canvas, &areas),
        (_, Some(Content::Diff(_))) => {
            let subject = state.row().map(|row| row.id.to_string()).unwrap_or_default();
            canvas.pane(
                areas.diff,
                &format!("Diff of {subject}"),
                &diff::more_below(state, &areas, inside(areas.diff)),
                true,
            );
            diff::draw(canvas, &areas, inside(areas.diff));
        }
        (_, Some(Content::Question(question))) => resolve::draw(canvas, &areas, question.as_deref()),
        (_, Some(Content::Review(review))) => review::draw(canvas, &areas, review),
        (_, Some(Content::Overview(overview))) => overview::draw(canvas, &areas, overview),
        (_, None) => {
            canvas.pane(areas.body, "", "", true);
            let offline = state
                .link
                .error
                .as_ref()
                .filter(|_| state.link.store.is_none())
                .map(ToString::to_string);
            match state
                .page
                .content
                .as_ref()
                .and_then(|content| content.as_ref().err())
                .or(offline.as_ref())
            {
                Some(problem) => canvas.notice(inside(areas.body), Role::Failure, "✗ Failed", problem),
                None => {
                    let doing = match state.page.report {
                        Some(Report::Plan { .. }) => "Making a plan, which applies nothing…",
                        Some(Report::Drift) => "Holding the state against the cluster…",
                        None => "Reading and converting…",
                    };
                    canvas.notice(inside(areas.body), Role::Muted, doing, "")
                }
            }
        }
    }
    chrome::footer(canvas, areas.footer);
    let caret = modal::draw(canvas, &areas);
    if caret.is_none() {
        chrome::status(canvas, &areas, remark);
    }
    caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
}
