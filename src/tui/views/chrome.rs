//! What frames every view: the header, the status line, and the footer of keys.

use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::{Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, padded};
use super::{code, environments, list};
use crate::config::{Action, BINDINGS, KeyScope, Role};
use crate::export::secret_fields;
use crate::tui::layout::Areas;
use crate::tui::state::{BlockingJob, Check, Modal, ModulePage, Purpose, State};
use crate::tui::text::{abridge, fit};

const MOST_STATUS_LINES: usize = 4;
const GAP: &str = "  ";
const TITLE: &str = "landfall  ";

pub fn header(canvas: &mut Canvas<'_>, area: Rect) {
    let (state, area) = (canvas.state, padded(area));
    if state.is_drafting() {
        return header_of_draft(canvas, area);
    }
    let mut facts = Vec::from_iter(state.link.is_silent.then(|| (Role::Failure, "✗ no answer".into())));
    facts.push((Role::Strong, format!("{} marked", state.history.work.marks.len())));
    if let Some(survey) = &state.survey {
        facts.extend((survey.to_decide > 0).then(|| (Role::Warning, format!("{} to decide", survey.to_decide))));
        facts.extend((!survey.gone.is_empty()).then(|| (Role::Failure, format!("{} deleted", survey.gone.len()))));
        facts.extend(survey.problem.as_ref().map(|_| (Role::Failure, "some unread".into())));
    }
    facts.extend(match &state.output.verdicts {
        _ if state.output.status != Check::Idle => Some((Role::Muted, "checking…".into())),
        None => None,
        Some(verdicts) if !verdicts.faults.is_empty() => Some((Role::Failure, "plan differs".into())),
        Some(verdicts) if verdicts.to_adopt > 0 => Some((Role::Warning, format!("{} to adopt", verdicts.to_adopt))),
        Some(_) => Some((Role::Success, "plan ok".into())),
    });
    let path = state.output.path.display().to_string();
    let short = state
        .output
        .path
        .file_name()
        .map(|name| format!("…/{}", name.display()));
    facts.push((
        Role::Muted,
        format!(
            "→ {}",
            short
                .filter(|_| path.width() > usize::from(area.width) / 4)
                .unwrap_or(path)
        ),
    ));
    let right: Vec<_> = facts
        .into_iter()
        .map(|(role, text)| canvas.span(role, format!("{GAP}{text}")))
        .collect();

    let room = usize::from(area.width).saturating_sub(right.iter().map(Span::width).sum());
    let (title, context, namespace) = whereabouts(state, room);
    let left = [
        (Role::Accent, title),
        (Role::Strong, &context),
        (Role::Plain, &namespace),
    ];
    canvas.line(area, left.map(|(role, text)| canvas.span(role, text)).into());
    canvas.right_aligned(area, right);
}

fn header_of_draft(canvas: &mut Canvas<'_>, area: Rect) {
    let (title, name) = match &canvas.state.module {
        Some(draft) => ("landfall module  ", format!("{}{GAP}", draft.request.name)),
        None => ("landfall upgrade  ", String::new()),
    };
    let room = usize::from(area.width).saturating_sub(title.len() + name.width() + 2);
    let folder = format!("→ {}", abridge(&canvas.state.output.path.display().to_string(), room));
    let parts = [(Role::Accent, title), (Role::Strong, &name), (Role::Muted, &folder)];
    canvas.line(area, parts.map(|(role, text)| canvas.span(role, text)).into());
}

/// The title gives way first. A name is never cut without a sign, since its start may be another one's name.
fn whereabouts(state: &State, width: usize) -> (&'static str, String, String) {
    let (context, namespace) = (&state.link.name, state.namespace.as_deref().unwrap_or("all namespaces"));
    let room = width.saturating_sub(" / ".len());
    let title = if TITLE.len() + context.width() + namespace.width() <= room {
        TITLE
    } else {
        ""
    };
    let namespace = abridge(namespace, room.saturating_sub(context.width()).max(room / 2));
    let context = abridge(context, room.saturating_sub(namespace.width()));
    (title, context, format!(" / {namespace}"))
}

/// What the status line says of the row or the field under the cursor, in as many lines as that takes.
pub fn remark(canvas: &Canvas<'_>, status: Rect) -> Vec<(Role, String)> {
    let remark = match canvas.state.place() {
        KeyScope::Kinds | KeyScope::List => list::remark(canvas),
        KeyScope::Code => code::remark(canvas),
        // One line, since the panes leave no more.
        KeyScope::Module => {
            return Vec::from_iter(
                module_remark(canvas.state).map(|text| (Role::Muted, fit(&text, padded(status).width.into()))),
            );
        }
        _ => None,
    };
    let Some((role, text)) = remark else { return Vec::new() };
    let lines = canvas
        .state
        .wrap(&text, padded(status).width)
        .into_iter()
        .take(MOST_STATUS_LINES);
    lines.map(|line| (role, line)).collect()
}

fn module_remark(state: &State) -> Option<String> {
    let (draft, page) = state.module_page()?;
    Some(match page {
        ModulePage::Environments => environments::remark(draft),
        ModulePage::Variables => draft.masked(&draft.variable(page, state.page.cursor.index)?.description),
        ModulePage::Objects => "The objects of one row share a resource.".into(),
    })
}

/// A long message grows upwards over the view, until the next key.
pub fn status(canvas: &mut Canvas<'_>, areas: &Areas, remark: Vec<(Role, String)>) {
    let (state, area) = (canvas.state, padded(areas.status));
    let waiting = state
        .queue
        .waiting_for
        .filter(|_| state.queue.is_noticeable)
        .map(|awaited| match state.queue.blocking_job {
            Some(BlockingJob::Save) => (Role::Warning, "Saving…".into()),
            _ => (
                Role::Warning,
                format!("Waiting for {awaited}… {} stops waiting", canvas.key(Action::Back)),
            ),
        });
    if let Some((role, text)) = waiting.or(state.flash.clone()) {
        let lines = canvas.state.wrap(
            &if role == Role::Failure {
                format!("✗ {text}")
            } else {
                text
            },
            area.width,
        );
        let height = (lines.len().min(MOST_STATUS_LINES) as u16).min(area.bottom());
        let area = Rect {
            y: area.bottom() - height,
            height,
            ..areas.status
        };
        Clear.render(area, canvas.buffer);
        return canvas.lines(padded(area), lines.into_iter().map(|line| (role, line)));
    }
    canvas.lines(area, remark);
}

pub fn footer(canvas: &mut Canvas<'_>, area: Rect) {
    let (state, area) = (canvas.state, padded(area));
    let place = state.place();
    let hint = |action, words: &str| {
        [
            canvas.span(Role::Accent, canvas.key(action)),
            canvas.span(Role::Plain, format!(" {words}{GAP}")),
        ]
    };
    let width = |hint: &[Span<'_>]| hint.iter().map(Span::width).sum::<usize>();
    let help =
        (place != KeyScope::Help && Action::Help.binding().places.contains(&place)).then(|| hint(Action::Help, "help"));
    let mut room = (usize::from(area.width) + GAP.len()).saturating_sub(help.as_ref().map_or(0, |help| width(help)));
    let mut spans = Vec::new();
    for binding in BINDINGS
        .iter()
        .filter(|binding| !state.config.keys.keys(binding.action).is_empty())
    {
        let usual = binding.hints.iter().find(|(at, _)| *at == place);
        let Some(words) = usual.and_then(|(_, usual)| wording(state, binding.action, usual)) else {
            continue;
        };
        let hint = hint(binding.action, words);
        let Some(left) = room.checked_sub(width(&hint)) else {
            break;
        };
        room = left;
        spans.extend(hint);
    }
    spans.extend(help.into_iter().flatten());
    canvas.line(area, spans);
}

/// `None` where the action would do nothing now.
fn wording(state: &State, action: Action, usual: &'static str) -> Option<&'static str> {
    let (place, question) = (state.place(), state.page.question());
    let is_secret = || match state.page.entry() {
        Some(entry) => entry.is_secret,
        None => {
            place != KeyScope::Review
                && state
                    .row()
                    .is_some_and(|row| !secret_fields(&row.object).is_empty() || row.id.is_secret())
        }
    };
    let options = state.upgrade.as_ref().map(|draft| &draft.options);
    let applies = match (action, place) {
        _ if !state.offers(action) => false,
        (_, KeyScope::Module) => return module_wording(state, action, usual),
        (Action::MarkAll, KeyScope::Upgrade) if options?.all => return Some("not all"),
        (Action::RaiseHelm, _) if options?.helm => return Some("not Helm"),
        (Action::Mark, KeyScope::Review | KeyScope::Report | KeyScope::Upgrade) => {
            return Some(state.page.entry()?.toggle.as_ref()?.hint());
        }
        (Action::Reveal, _) => return is_secret().then_some(if state.revealed { "mask" } else { usual }),
        (Action::NextPane, KeyScope::Review | KeyScope::Report | KeyScope::Upgrade) if state.page.in_diff => {
            return Some("list");
        }
        (Action::NextPane, KeyScope::Report) => state.page.entry().is_some(),
        (Action::Yes, KeyScope::Report) => {
            let step = state.page.review().and_then(|review| review.step.as_ref());
            step.is_some_and(|step| step.command().is_some())
        }
        (Action::Overview, _) if !state.has_checklist() => return Some("overview"),
        (Action::Copy, KeyScope::Checklist) => !state.next_commands().is_empty(),
        (Action::Omitted, _) if state.code.is_unfolded => return Some("fold"),
        (Action::Hidden, _) if state.list.sieve.show_skipped => return Some("hide skipped"),
        (Action::MarkNamespace | Action::MarkNeeds | Action::Form, _) if state.lists_releases() => false,
        (
            Action::Mark | Action::MarkAll | Action::Form | Action::Diff | Action::Rename | Action::MarkNeeds,
            KeyScope::List,
        ) => state.row().is_some(),
        (Action::Choose, KeyScope::Resolve) | (Action::PageDown | Action::Split, KeyScope::Resolve) => {
            question.is_some()
        }
        (Action::MarkAll, KeyScope::Resolve) => question
            .and_then(|it| it.answers.get(state.page.cursor.index))
            .is_some_and(|it| it.alike.is_some()),
        (Action::Next | Action::Previous, KeyScope::Resolve) => {
            question.and_then(|it| it.place).is_some_and(|(_, total)| total > 1)
        }
        (Action::Next, _) => !state.code.search.is_empty(),
        (Action::Resolve, KeyScope::Review) => state.survey.as_ref().is_some_and(|survey| !survey.open.is_empty()),
        (Action::NextPane, KeyScope::Prompt) => {
            matches!(&state.modal, Some(Modal::Prompt(it)) if matches!(it.purpose, Purpose::Jump | Purpose::Namespace | Purpose::Context | Purpose::Backend | Purpose::Secrets))
        }
        (Action::Members, _) => state.row().is_some_and(|row| row.id.is_release()),
        (Action::Undo, _) => state.history.can_undo(),
        (Action::Redo, _) => state.history.can_redo(),
        _ => true,
    };
    applies.then_some(usual)
}

/// `usual` is for the variables.
fn module_wording(state: &State, action: Action, usual: &'static str) -> Option<&'static str> {
    let (draft, page) = state.module_page()?;
    match (page, action) {
        (ModulePage::Environments, Action::Mark) => Some("pick"),
        (ModulePage::Environments, Action::NextPane) => (draft.contexts.len() > 1).then_some("next context"),
        (ModulePage::Environments, Action::Back) => draft.is_from_browsing.then_some("browse"),
        (ModulePage::Environments, _) => matches!(action, Action::Choose | Action::Quit).then_some(usual),
        (_, Action::Mark) if draft.held_row.is_some() => Some("on the other row"),
        (_, Action::Back) if draft.held_row.is_some() => Some("cancel"),
        _ if draft.held_row.is_some() => None,
        (_, Action::Undo) => draft.is_adjusted().then_some(usual),
        (_, Action::Choose) | (ModulePage::Variables, Action::Back) => None,
        (ModulePage::Objects, Action::Rename | Action::Overview) => None,
        (ModulePage::Objects, Action::Mark) => Some("pair"),
        (ModulePage::Objects, Action::Split) => Some("unpair"),
        _ => Some(usual),
    }
}
