//! The namespaces that a module's environments are picked from.

use super::canvas::Canvas;
use crate::config::Role;
use crate::tui::layout::Areas;
use crate::tui::state::{BlockingJob, ModuleDraft};

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas) {
    let state = canvas.state;
    let Some(draft) = &state.module else { return };
    let (cursor, names) = (state.page.cursor, &draft.namespaces);
    let title = draft
        .contexts
        .first()
        .map_or("Namespaces".into(), |it| format!("Namespaces of {it}"));
    let footnote = format!("{} of {}", (cursor.index + 1).min(names.len()), names.len());
    canvas.pane(areas.list, &title, &footnote, true);
    if let Some(BlockingJob::Draft(subject)) = state.queue.blocking_job {
        return canvas.notice(areas.choices, Role::Muted, &format!("Reading {subject}…"), "");
    }
    for (row, index) in areas
        .choices
        .rows()
        .zip(cursor.in_sight(names.len(), areas.choices.height.into()))
    {
        let pointer = if index == cursor.index { "▸" } else { " " };
        let mark = if draft.position_of(&names[index]).is_some() {
            "●"
        } else {
            " "
        };
        canvas.line(
            row,
            vec![canvas.span(Role::Plain, format!("{pointer} {mark} {}", names[index]))],
        );
        if index == cursor.index {
            canvas.select(row);
        }
    }
}

pub fn remark(draft: &ModuleDraft) -> String {
    let picked: Vec<_> = draft
        .request
        .environments
        .iter()
        .map(|it| it.location.to_string())
        .collect();
    match picked.is_empty() {
        true => "Pick two or more namespaces that hold the same application.".into(),
        false => format!("Picked: {}", picked.join(", ")),
    }
}
