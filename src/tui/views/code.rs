//! An object's YAML beside its HCL.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use super::syntax::pieces;
use crate::config::{Action, Role};
use crate::diagnostic::Level;
use crate::object::printable;
use crate::tui::jobs::CodeLine;
use crate::tui::layout::inside;
use crate::tui::text::clip;

pub fn draw(canvas: &mut Canvas<'_>, panes: [Rect; 2]) {
    let state = canvas.state;
    let focused = state.focus.side();
    let Some(detail) = state.detail() else {
        panes
            .into_iter()
            .enumerate()
            .for_each(|(side, pane)| canvas.pane(pane, ["YAML", "HCL"][side], "", focused == Some(side)));
        if let Some(Err(problem)) = state.code.detail.as_ref().filter(|_| state.row().is_some()) {
            canvas.notice(
                inside(panes[focused.unwrap_or(0)]),
                Role::Failure,
                "✗ Unreadable",
                problem,
            );
        }
        return;
    };
    let manager = state
        .row()
        .and_then(|row| row.writer())
        .map(|name| format!(", by {name}"));
    let secrecy = detail.id.is_secret().then_some(if detail.revealed {
        " (revealed, decoded)"
    } else {
        " (masked)"
    });
    let titles = [
        format!(
            "{} {}{}{}",
            if detail.id.is_release() { "Values of" } else { "YAML" },
            detail.id.name,
            secrecy.unwrap_or_default(),
            manager.unwrap_or_default()
        ),
        format!("HCL {}", detail.address),
    ];
    let leading = focused.and_then(|side| detail.sides[side].lines.get(state.code.cursors[side].index));
    for (side, pane) in panes.into_iter().enumerate() {
        let (lines, cursor, area) = (&detail.sides[side].lines, state.code.cursors[side], inside(pane));
        let footnote = match leading.and_then(|line| line.omitted).filter(|_| side == 1) {
            Some(_) if leading.is_some_and(CodeLine::is_fold) => "not written".into(),
            Some(reason) => format!("not written: {}", reason.describe()),
            None if focused.is_some() => format!("{}/{}", cursor.index + 1, lines.len()),
            None => String::new(),
        };
        canvas.pane(pane, &titles[side], &footnote, focused == Some(side));
        for (row, index) in area.rows().zip(cursor.kept_in_sight(lines.len(), area.height.into())) {
            let is_current =
                index == cursor.index && (focused == Some(side) || leading.is_some_and(|line| line.is_linked));
            line(canvas, row, &lines[index]);
            if is_current {
                canvas.select(row);
            }
        }
    }
}

fn flag(line: &CodeLine) -> (Role, &'static str) {
    match (&line.finding, line.omitted) {
        (Some((Level::Inexact | Level::Incomplete, _)), _) => (Role::Failure, "✗"),
        (Some((Level::Choice | Level::Warning, _)), _) => (Role::Warning, "!"),
        (Some((Level::Note, _)), _) => (Role::Muted, "i"),
        (None, Some(_)) if line.is_fold() => (Role::Muted, "+"),
        (None, Some(_)) => (Role::Muted, "-"),
        (None, None) => (Role::Plain, " "),
    }
}

fn line(canvas: &mut Canvas<'_>, row: Rect, line: &CodeLine) {
    let code = &canvas.state.code;
    let [gutter, area] = Layout::horizontal([Length(2), Fill(1)]).areas(row);
    let (role, sign) = flag(line);
    canvas.line(gutter, vec![canvas.span(role, sign)]);
    let text = printable(clip(&line.text, code.shift + usize::from(area.width) + 2));
    let pieces = match line.omitted {
        _ if matches!(role, Role::Failure | Role::Warning) => vec![(role, &*text)],
        Some(_) => vec![(Role::Muted, &*text)],
        None if line.is_text => vec![(Role::String, &*text)],
        None => pieces(&text),
    };
    let reason = line.omitted.filter(|_| line.starts_omission && area.width >= 40);
    let reason = reason
        .map(|reason| format!(" ‹{}›", reason.describe()))
        .unwrap_or_default();
    let [area, margin] = Layout::horizontal([Fill(1), Length(reason.width() as u16)]).areas(area);
    canvas.line(margin, vec![canvas.span(Role::Muted, reason)]);
    canvas.shifted(
        area,
        pieces
            .into_iter()
            .map(|(role, piece)| canvas.span(role, piece))
            .collect(),
        code.shift,
    );
    let sought = code.search.to_ascii_lowercase();
    for (at, _) in text
        .to_ascii_lowercase()
        .match_indices(&sought)
        .filter(|_| !sought.is_empty())
    {
        let [start, end] = [at, at + sought.len()].map(|at| text[..at].width().saturating_sub(code.shift) as u16);
        let found = Rect {
            x: area.x.saturating_add(start),
            width: end - start,
            ..area
        }
        .intersection(area);
        canvas.buffer.set_style(found, canvas.style(Role::Warning).reversed());
    }
}

/// For the status line: the field under the cursor, and what becomes of it.
pub fn remark(canvas: &Canvas<'_>) -> Option<(Role, String)> {
    let (state, side) = (canvas.state, canvas.state.focus.side()?);
    let line = state.detail()?.sides[side].lines.get(state.code.cursors[side].index)?;
    let (role, sign) = flag(line);
    Some(match (&line.finding, line.omitted) {
        (Some((_, message)), _) => (role, format!("{sign} {message}")),
        _ if line.is_fold() => (
            Role::Plain,
            format!(
                "These fields are not written; {} unfolds them, with the reasons",
                canvas.key(Action::Choose)
            ),
        ),
        (None, Some(reason)) if reason.can_be_put_back() => (
            Role::Plain,
            format!(
                "Not written: {}; {} puts it back",
                reason.describe(),
                canvas.key(Action::Choose)
            ),
        ),
        (None, Some(reason)) => (Role::Plain, format!("Not written: {}", reason.describe())),
        (None, None) => (Role::Muted, line.field.as_ref()?.to_string()),
    })
}
