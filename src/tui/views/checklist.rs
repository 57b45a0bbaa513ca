//! The checklist: how each step of the migration stands, and what the one under the cursor is about.

use super::canvas::{Canvas, padded};
use crate::config::{Action, Role};
use crate::status::Step;
use crate::status::{Checklist, StepState};
use crate::tui::layout::{Areas, inside};
use crate::tui::lead::news;
use crate::tui::state::Check;
use crate::tui::text::{fit, sentence};

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas) {
    let state = canvas.state;
    let lead = padded(areas.lead);
    canvas.lines(lead, news(state, lead.width));
    let doing = match &state.output.status {
        Check::Idle => None,
        Check::Due => Some("reading the folder"),
        Check::Running(doing) => Some(doing.as_str()),
    };
    let title = format!("Checklist of {}", state.output.path.display());
    let Some(checklist) = state.checklist() else {
        let pane = areas.list.union(areas.diff);
        canvas.pane(pane, &title, "", true);
        return match (doing, &state.output.checklist) {
            (None, Some(Err(problem))) => canvas.notice(inside(pane), Role::Failure, "✗ Failed", problem),
            _ => canvas.notice(
                inside(pane),
                Role::Muted,
                "Checking, which applies nothing…",
                doing.unwrap_or_default(),
            ),
        };
    };
    let done = checklist.steps.iter().filter(|step| step.is_done()).count();
    let footnote = match doing {
        Some(_) => "checking…".into(),
        None => format!("{done} of {} done", checklist.steps.len()),
    };
    canvas.pane(areas.list, &title, &footnote, true);
    draw_steps(canvas, areas, checklist, doing.is_some());

    let step = checklist.steps.get(state.page.cursor.index);
    let (title, paragraphs) = match (doing, step) {
        (Some(doing), _) => ("Checking".into(), vec![(Role::Muted, format!("{doing}…"))]),
        _ if checklist.is_done() => ("All done".into(), vec![(Role::Success, ALL_DONE.into())]),
        (_, step) => step.map(|step| (step.title(), about(canvas, step))).unwrap_or_default(),
    };
    canvas.paragraphs(areas.diff, (&title, false), paragraphs, 0);
}

const ALL_DONE: &str =
    "✓ Every step is done. Commit the folder. `landfall status` checks all of this again, and fits a nightly job.";

fn draw_steps(canvas: &mut Canvas<'_>, areas: &Areas, checklist: &Checklist, is_stale: bool) {
    let (cursor, steps) = (canvas.state.page.cursor, &checklist.steps);
    let width = steps
        .iter()
        .map(|step| step.title().chars().count())
        .max()
        .unwrap_or_default();
    let in_sight = cursor.in_sight(steps.len(), areas.choices.height.into());
    for (row, index) in areas.choices.rows().zip(in_sight) {
        let step = &steps[index];
        let (role, sign) = match step.state {
            StepState::Done => (Role::Success, "✓ done"),
            StepState::Due(_) => (Role::Accent, "→ due"),
            StepState::Waiting if step.needs_a_person => (Role::Failure, "! waiting"),
            StepState::Waiting => (Role::Muted, "· waiting"),
        };
        let pointer = if index == cursor.index { "▸" } else { " " };
        let dimmed = |role| if is_stale { Role::Muted } else { role };
        let spans = vec![
            canvas.span(dimmed(role), format!("{pointer} {}", fit(sign, 11))),
            canvas.span(dimmed(Role::Strong), fit(&step.title(), width.min(24) + 2)),
            canvas.span(dimmed(Role::Plain), &step.summary),
        ];
        canvas.shifted(row, spans, 0);
        if index == cursor.index {
            canvas.select(row);
        }
    }
}

fn about(canvas: &Canvas<'_>, step: &Step) -> Vec<(Role, String)> {
    let key = canvas.key(Action::Choose);
    if canvas.state.must_ask_for_place_before(step) {
        let words = format!(
            "Press {key} to choose where Terraform's state is to live: on a backend that your team shares, or in a local file. This step comes after that."
        );
        return vec![(Role::Strong, words)];
    }
    let mut paragraphs = Vec::new();
    if let Some(command) = step.command() {
        paragraphs.push((
            Role::Strong,
            format!("Press {key} to see what it does. It runs only after your yes."),
        ));
        paragraphs.push((Role::Key, command.to_string()));
    } else {
        paragraphs.push((Role::Strong, sentence(&step.summary)));
    }
    paragraphs.extend(step.details.iter().map(|it| (Role::Plain, sentence(it))));
    paragraphs
}
