//! The list of objects, with how each would be exported.

use ratatui::layout::Rect;

use super::canvas::{Canvas, line_of};
use super::releases;
use crate::config::{Action, Role};
use crate::object::counted;
use crate::ownership::Custody;
use crate::tui::jobs::{Assessment, Fitness, Row, Status, every_kind};
use crate::tui::layout::{inside, table_body};
use crate::tui::state::{Focus, State, title};
use crate::tui::text::{abridge, fit};
use crate::verify::Verdict;
use crate::workspace::Standing;

const HEADINGS: [&str; 7] = ["NAMESPACE", "NAME", "FORM", "STATE", "FOLDER", "OWNER", "REMARK"];
const MARK_WIDTH: usize = 3;
const OWNER_WIDTH: usize = 12;

pub fn draw(canvas: &mut Canvas<'_>, pane: Rect) {
    let (state, list) = (canvas.state, &canvas.state.list);
    let (shown, has_focus) = (&list.shown, state.focus == Focus::List);
    let of_release = list
        .release
        .as_ref()
        .map(|id| format!("Objects of the release {}", id.name));
    let mut heading = of_release.or(list.kind.as_ref().map(title)).unwrap_or_default();
    match shown.status {
        _ if shown.rows.is_empty() => {}
        Status::Listed => heading += &format!(" ({})", shown.rows.len()),
        Status::Loading => heading += &format!(" ({} so far…)", shown.rows.len()),
        Status::Failed(_) => heading += &format!(" ({}, out of date)", shown.rows.len()),
    }
    if !list.sieve.filter.is_empty() {
        heading += &format!(" /{}", list.sieve.filter);
    }
    let verb = if list.sieve.show_skipped { "hides" } else { "shows" };
    let skipped =
        (shown.skipped > 0).then(|| format!("{} skipped, {} {verb} them", shown.skipped, canvas.key(Action::Hidden)));
    canvas.pane(pane, &heading, &skipped.unwrap_or_default(), has_focus);
    if shown.rows.is_empty() {
        let (role, headline, explanation) = absence(canvas);
        return canvas.notice(inside(pane), role, &headline, &explanation);
    }
    let area = table_body(pane);
    let (headings, widths) = match state.lists_releases() {
        true => (
            releases::HEADINGS,
            releases::widths(state, usize::from(area.width).saturating_sub(MARK_WIDTH)),
        ),
        false => (HEADINGS, widths(state, area.width.into())),
    };
    let draw_row = |canvas: &mut Canvas<'_>, line: Rect, mark: (Role, String), cells: [(Role, String); 7]| {
        let cells = cells.into_iter().zip(widths).filter(|(_, width)| *width > 0);
        let cells = cells.map(|((role, text), width)| (role, fit(&text, width - 1) + " "));
        canvas.line(
            line,
            [mark]
                .into_iter()
                .chain(cells)
                .map(|(role, text)| canvas.span(role, text))
                .collect(),
        );
    };
    draw_row(
        canvas,
        line_of(inside(pane), 0),
        (Role::Plain, " ".repeat(MARK_WIDTH)),
        headings.map(|name| (Role::Muted, name.into())),
    );
    for (line, index) in area
        .rows()
        .zip(list.cursor.kept_in_sight(shown.rows.len(), area.height.into()))
    {
        let (row, is_current) = (&shown.rows[index], index == list.cursor.index);
        let pointer = if is_current { "▸" } else { " " };
        let mark = match state.history.work.marks.contains(&row.id) {
            true => (Role::Success, format!("{pointer}● ")),
            false => (Role::Muted, format!("{pointer}○ ")),
        };
        let room = widths.map(|width| width.saturating_sub(1));
        let cells = match state.lists_releases() {
            true => releases::cells(row, cells(state, row, room[1], room[6])),
            false => cells(state, row, room[1], room[5]),
        };
        draw_row(canvas, line, mark, cells);
        if is_current && has_focus {
            canvas.select(line);
        }
    }
}

/// Each with the gap after it, and 0 for a column that has no room. The name comes first.
fn widths(state: &State, width: usize) -> [usize; 7] {
    let shown = &state.list.shown;
    let mut assessed = state.list.assessments.values().flatten();
    let has_long_state = assessed.any(|it| it.fitness == Fitness::NoSafeForm);
    let [fitness, standing] = [
        if has_long_state { 15 } else { 13 },
        if state.output.verdicts.is_none() { 8 } else { 12 },
    ];
    let mut left = width.saturating_sub(MARK_WIDTH + fitness + standing);
    let has_namespaces = state.namespace.is_none() && shown.namespace_width > 0;
    let namespace = if has_namespaces {
        (shown.namespace_width.max(9) + 1).min(left / 3)
    } else {
        0
    };
    left -= namespace;
    let kind = if is_of_every_kind(state) {
        shown.kind_width + 1
    } else {
        0
    };
    let wanted = (kind + shown.name_width).max(6) + 2;
    let mut take = |column: usize, name: usize| {
        let taken = if left >= column + wanted.min(name) { column } else { 0 };
        left -= taken;
        taken
    };
    let (form, owner) = (take(9, if kind > 0 { 40 } else { 12 }), take(OWNER_WIDTH, 28));
    let name = wanted.min(left);
    // An address is long, and gets up to two thirds of what is over.
    let more = if owner == 0 {
        0
    } else {
        (shown.owner_width + 1).saturating_sub(owner).min((left - name) * 2 / 3)
    };
    let (owner, left) = (owner + more, left - more);
    [
        namespace,
        name,
        form,
        fitness,
        standing,
        owner,
        Some(left - name).filter(|rest| *rest > 24).unwrap_or(0),
    ]
}

fn is_of_every_kind(state: &State) -> bool {
    state.list.kind.as_ref().is_some_and(|kind| *kind == every_kind())
}

fn cells(state: &State, row: &Row, name_width: usize, owner_width: usize) -> [(Role, String); 7] {
    let muted = |text: &str| (Role::Muted, text.to_owned());
    let (form, fitness, standing) = match state.list.assessments.get(&row.id) {
        None => (muted(""), muted("…"), muted("")),
        Some(Err(_)) => (muted(""), (Role::Failure, "✗ unreadable".into()), muted("")),
        Some(Ok(it)) => (
            (Role::Plain, it.form.name().into()),
            fitness(it.fitness),
            standing(state, row, it),
        ),
    };
    let skip = row
        .skip
        .as_ref()
        .filter(|_| !state.history.work.marks.contains(&row.id));
    let name = if is_of_every_kind(state) {
        format!("{}/{}", row.id.kind, row.id.name)
    } else {
        row.id.name.clone()
    };
    let name = (
        if skip.is_some() { Role::Muted } else { Role::Plain },
        abridge(&name, name_width),
    );
    let (form, fitness, standing) = match skip {
        _ if is_held_twice(row) => (form, (Role::Failure, "✗ held twice".into()), muted("")),
        _ if row.is_held => (muted(""), (Role::Success, "✓ terraform".into()), muted("")),
        Some(skip) => (form, muted(&format!("- {}", skip.reason)), standing),
        None => (form, fitness, standing),
    };
    [
        muted(&row.id.namespace),
        name,
        form,
        fitness,
        standing,
        muted(&abridge(&row.owner(), owner_width)),
        muted(&note(state, row).unwrap_or_default()),
    ]
}

fn fitness(fitness: Fitness) -> (Role, String) {
    match fitness {
        Fitness::Exact => (Role::Success, "✓ exact".into()),
        Fitness::Restarts => (Role::Warning, "! restarts".into()),
        Fitness::ToDecide(1) => (Role::Warning, "! to decide".into()),
        Fitness::ToDecide(count) => (Role::Warning, format!("! decide {count}")),
        Fitness::Inexact => (Role::Failure, "✗ not exact".into()),
        Fitness::LeftOut => (Role::Failure, "✗ left out".into()),
        Fitness::NoSafeForm => (Role::Failure, "✗ no safe form".into()),
        Fitness::Skipped => (Role::Muted, "- skipped".into()),
    }
}

fn standing(state: &State, row: &Row, assessment: &Assessment) -> (Role, String) {
    let verdicts = state.output.verdicts.as_ref();
    let verified = verdicts.and_then(|verdicts| verdicts.by_object.get(&row.id));
    match (assessment.standing, verified) {
        (Standing::New, _) => (Role::Plain, "new".into()),
        (Standing::Changed, _) => (Role::Warning, "changed".into()),
        (Standing::Saved, None) => (Role::Success, "saved".into()),
        (Standing::Saved, Some(verified)) if verified.awaits_adoption() => (Role::Warning, "! to adopt".into()),
        (Standing::Saved, Some(verified)) => {
            let word = match verified.verdict {
                Verdict::Imports | Verdict::StateOnly | Verdict::Unchanged if verified.fails(false) => "differs",
                // A manifest's import is planned as an update that changes nothing.
                Verdict::Imports | Verdict::StateOnly => "imports",
                Verdict::Unchanged => "unchanged",
                Verdict::Forgotten => "forgotten",
                Verdict::Creates => "creates",
                Verdict::Changes => "changes",
                Verdict::Replaces => "replaces",
                Verdict::Destroys => "destroys",
            };
            if verified.fails(false) {
                (Role::Failure, format!("✗ {word}"))
            } else {
                (Role::Success, format!("✓ {word}"))
            }
        }
    }
}

fn is_held_twice(row: &Row) -> bool {
    row.ownership
        .as_ref()
        .is_some_and(|ownership| ownership.custody == Custody::Twice)
}

fn note(state: &State, row: &Row) -> Option<String> {
    if let Some(ownership) = row.ownership.as_ref().filter(|_| row.is_held || is_held_twice(row)) {
        return Some(format!("held by {ownership}"));
    }
    let skip = row.skip.as_ref().map(|skip| format!("skipped: {}", skip.because));
    match state.list.assessments.get(&row.id)? {
        Ok(assessment) => skip.or(assessment.remark.clone()),
        Err(problem) => Some(problem.clone()),
    }
}

/// For the status line.
pub fn remark(canvas: &Canvas<'_>) -> Option<(Role, String)> {
    let (state, row) = (canvas.state, canvas.state.row()?);
    if state.link.is_silent {
        return Some((
            Role::Failure,
            "✗ The cluster does not answer, so this may be out of date. Trying again…".into(),
        ));
    }
    if let Status::Failed(error) = &state.list.shown.status {
        return Some((Role::Failure, format!("✗ {error}")));
    }
    if let unread @ [_, ..] = &state.list.listing.unread[..] {
        return Some((Role::Warning, format!("! could not read {}", unread.join(", "))));
    }
    let is_open = |it: &Assessment| {
        row.skip.is_none()
            && !row.is_held
            && !is_held_twice(row)
            && matches!(
                it.fitness,
                Fitness::ToDecide(_) | Fitness::Inexact | Fitness::LeftOut | Fitness::NoSafeForm
            )
    };
    Some(match (note(state, row), state.list.assessments.get(&row.id)) {
        (Some(note), Some(Ok(it))) if is_open(it) => (
            fitness(it.fitness).0,
            format!("{} resolves: {note}", canvas.key(Action::Resolve)),
        ),
        (Some(note), _) => (Role::Muted, note),
        (None, Some(Ok(it))) if it.could_be_typed => (
            Role::Muted,
            format!(
                "Exact. Press {} to see how to make it a typed resource.",
                canvas.key(Action::Resolve)
            ),
        ),
        (None, _) => (
            Role::Muted,
            format!(
                "{} reads the code, {} goes to the kinds",
                canvas.key(Action::Choose),
                canvas.key(Action::Left)
            ),
        ),
    })
}

/// Why there are no rows.
fn absence(canvas: &Canvas<'_>) -> (Role, String, String) {
    let (state, shown) = (canvas.state, &canvas.state.list.shown);
    let (jump, refresh) = (canvas.key(Action::Jump), canvas.key(Action::Refresh));
    let is_namespaced = state.list.kind.as_ref().is_some_and(|kind| kind.namespaced);
    let switch = if is_namespaced {
        format!("{jump}ns switches the namespace.")
    } else {
        String::new()
    };
    match (&state.link.store, &state.link.error, &shown.status) {
        (None, None, _) => (
            Role::Muted,
            format!("Connecting to {}…", state.link.name),
            match state.link.is_silent {
                true => "it does not answer; check that it is up, and your network, VPN or proxy".into(),
                false => String::new(),
            },
        ),
        (None, Some(error), _) => (
            Role::Failure,
            "✗ Not connected".into(),
            format!("{error}. {refresh} tries again, and {jump}ctx switches the context"),
        ),
        _ if state.list.kind.is_none() => (Role::Plain, "There are no objects".into(), String::new()),
        (.., Status::Loading) => (Role::Muted, "Loading…".into(), String::new()),
        (.., Status::Failed(error)) if error.is_forbidden() => (
            Role::Warning,
            "⊘ Forbidden".into(),
            format!("{error}. {switch}").trim_end().into(),
        ),
        (.., Status::Failed(error)) => (Role::Failure, "✗ Failed, and trying again".into(), error.to_string()),
        _ if !shown.sieve.filter.is_empty() => {
            let help = shown
                .bad_filter
                .clone()
                .unwrap_or(format!("({} clears the filter.)", canvas.key(Action::Back)));
            (Role::Plain, "Nothing matches".into(), help)
        }
        _ if shown.skipped > 0 => {
            let reasons: Vec<_> = shown.reasons.iter().map(ToString::to_string).collect();
            let why = format!(
                "An export skips what is {}. Press {} to see and mark such objects",
                reasons.join(" or "),
                canvas.key(Action::Hidden)
            );
            (
                Role::Plain,
                format!("Only {}", counted(shown.skipped, "skipped object")),
                why,
            )
        }
        _ => (
            Role::Plain,
            state
                .namespace
                .as_ref()
                .filter(|_| is_namespaced)
                .map_or("There are none".into(), |name| format!("There are none in {name}")),
            switch,
        ),
    }
}
