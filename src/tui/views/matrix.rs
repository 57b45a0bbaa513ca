//! Drawing the matrix: a row for each variable or resource, a column for each environment, and the HCL beside it.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, padded};
use super::syntax;
use crate::config::Role;
use crate::module::ABSENT;
use crate::object::printable;
use crate::tui::jobs::FoundModule;
use crate::tui::layout::{Areas, inside};
use crate::tui::state::{ModulePage, State, reads};
use crate::tui::text::{abridge, fit};

const NARROWEST_COLUMN: usize = 12;
/// Of one value, above the HCL.
const MOST_LINES: usize = 3;

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas) {
    draw_table(canvas, areas);
    draw_code(canvas, areas.diff);
}

/// The name of a row, and then its cell for each environment.
fn cells(found: &FoundModule, page: ModulePage, row: usize) -> Vec<String> {
    let mut cells = Vec::new();
    if page == ModulePage::Objects {
        let resource = &found.module.resources[row];
        let names = resource
            .members
            .iter()
            .map(|flat| flat.as_ref().map_or(ABSENT, |it| &it.unit.object.id.name));
        cells.push(resource.title.clone());
        cells.extend(names.map(Into::into));
    } else {
        let variable = &found.module.variables[row];
        cells.push(variable.name.clone());
        cells.extend((0..found.comparison.environments.len()).map(|environment| variable.shown(environment)));
    }
    cells
        .iter()
        .map(|cell| printable(&found.comparison.sensitive.mask(cell)).into_owned())
        .collect()
}

/// Values that are too long lose the words that all start with, so that what differs stays in sight.
fn without_common_start(values: &[String], width: usize) -> Vec<String> {
    let present = || values.iter().filter(|value| *value != ABSENT);
    let Some(long) = present().find(|value| value.width() >= width) else {
        return values.into();
    };
    let starts = long
        .match_indices(['.', '-', '/', ':', '=', ' '])
        .map(|(at, _)| &long[..=at]);
    let common = starts
        .take_while(|start| present().all(|value| value.starts_with(start)))
        .last();
    let shortened = |value: &String| match common.and_then(|start| value.strip_prefix(start)) {
        Some(rest) => format!("…{rest}"),
        None => value.clone(),
    };
    values.iter().map(shortened).collect()
}

fn draw_table(canvas: &mut Canvas<'_>, areas: &Areas) {
    let state = canvas.state;
    let Some((draft, page)) = state.module_page() else {
        return;
    };
    let Some(found) = &draft.found else { return };
    let (pane, area, cursor, rows) = (areas.list, areas.choices, state.page.cursor, draft.rows(page));
    let heading = Rect {
        height: inside(pane).height.min(1),
        ..inside(pane)
    };

    let module = &found.module;
    let (title, longest) = match page {
        ModulePage::Objects => ("Objects", module.resources.iter().map(|it| it.title.width()).max()),
        _ => ("Differences", module.variables.iter().map(|it| it.name.width()).max()),
    };
    let width = usize::from(area.width).saturating_sub(2);
    let first_width = (longest.unwrap_or(0) + 1).min(width * 9 / 20);
    let environments = &found.comparison.environments;
    let columns = ((width - first_width) / NARROWEST_COLUMN).clamp(1, environments.len());
    let shift = if state.page.in_diff {
        0
    } else {
        state.page.shift.min(environments.len() - columns)
    };
    let column_width = (width - first_width) / columns;
    let line = |cells: &[String]| {
        let cell = |text: &str, width: usize| fit(text, width.saturating_sub(1)) + " ";
        let values = without_common_start(&cells[1..], column_width);
        let values = values.iter().skip(shift).take(columns).map(|it| cell(it, column_width));
        let name = abridge(&cells[0], first_width.saturating_sub(1));
        (cell(&name, first_width), values.collect::<String>())
    };

    let mut footnote = format!("{} of {}", (cursor.index + 1).min(rows), rows);
    if columns < environments.len() {
        footnote = format!("← → {} more environments  {footnote}", environments.len() - columns);
    }
    canvas.pane(pane, title, &footnote, !state.page.in_diff);
    let labels = environments.iter().map(|environment| environment.label.clone());
    let (gap, labels) = line(&Vec::from_iter([String::new()].into_iter().chain(labels)));
    canvas.line(heading, vec![canvas.span(Role::Strong, format!("  {gap}{labels}"))]);
    if rows == 0 {
        canvas.lines(padded(area), [(Role::Muted, "The environments do not differ.".into())]);
    }
    for (place, row) in area.rows().zip(cursor.in_sight(rows, area.height.into())) {
        let (name, values) = line(&cells(found, page, row));
        let pointer = if row == cursor.index { "▸" } else { " " };
        let mark = if draft.held_row == Some(row) { "●" } else { " " };
        let spans = vec![
            canvas.span(Role::Accent, format!("{pointer}{mark}")),
            canvas.span(Role::Key, name),
            canvas.span(Role::Plain, values),
        ];
        canvas.line(place, spans);
        if row == cursor.index && !state.page.in_diff {
            canvas.select(place);
        }
    }
}

/// The table cuts long values, so where there is room they stand above the HCL too.
fn values_above(state: &State, area: Rect) -> Option<Vec<String>> {
    let (draft, page) = state.module_page()?;
    let (found, row) = (draft.found.as_ref()?, state.page.cursor.index);
    draft.resource(page, row)?;
    let labels = found.comparison.environments.iter().map(|it| &it.label);
    let values = labels.zip(cells(found, page, row).into_iter().skip(1));
    let wrapped = |(label, value)| {
        state
            .wrap(&format!("{label}: {value}"), area.width)
            .into_iter()
            .take(MOST_LINES)
    };
    let mut lines: Vec<_> = values.flat_map(wrapped).collect();
    lines.push(String::new());
    (lines.len() * 3 <= area.height.into()).then_some(lines)
}

/// How many lines the row's HCL has, and how many of them fit in the pane. `None` on other pages.
pub fn code_extent(state: &State, pane: Rect) -> Option<(usize, usize)> {
    let (draft, page) = state.module_page()?;
    let text = draft.masked(&draft.resource(page, state.page.cursor.index)?.text);
    let area = padded(inside(pane));
    let taken = values_above(state, area).map_or(0, |lines| lines.len());
    Some((text.lines().count(), usize::from(area.height) - taken))
}

fn draw_code(canvas: &mut Canvas<'_>, pane: Rect) {
    let (state, row) = (canvas.state, canvas.state.page.cursor.index);
    let Some((draft, page)) = state.module_page() else {
        return;
    };
    let Some((resource, (length, height))) = draft.resource(page, row).zip(code_extent(state, pane)) else {
        return canvas.pane(pane, "", "", state.page.in_diff);
    };
    let scroll = state.page.scroll.min(length.saturating_sub(height));
    let footnote = match length.saturating_sub(scroll + height) {
        0 => String::new(),
        more => format!("↓ {more} more"),
    };
    canvas.pane(pane, &resource.address.to_string(), &footnote, state.page.in_diff);

    let inner = padded(inside(pane));
    let values = values_above(state, inner).unwrap_or_default();
    let [above, area] = Layout::vertical([Length(values.len() as u16), Fill(1)]).areas(inner);
    canvas.lines(above, values.into_iter().map(|line| (Role::Strong, line)));

    let shift = if state.page.in_diff { state.page.shift } else { 0 };
    for (place, line) in area.rows().zip(draft.masked(&resource.text).lines().skip(scroll)) {
        let pieces = match draft.variable(page, row).is_some_and(|variable| reads(line, variable)) {
            true => vec![(Role::Added, line)],
            false => syntax::pieces(line),
        };
        let spans = pieces
            .into_iter()
            .map(|(role, piece)| canvas.span(role, piece))
            .collect();
        canvas.shifted(place, spans, shift);
    }
}
