//! Drawing the matrix: a row for each variable or resource, a column for each environment, and the HCL beside it.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use unicode_width::UnicodeWidthStr;

use super::state::{Found, ModuleScreen, Page, Room};
use crate::config::Role;
use crate::module::ABSENT;
use crate::object::printable;
use crate::tui::layout::{ROOMY, inside};
use crate::tui::text::{abridge, fit, wrap};
use crate::tui::views::{self, coloured_pieces, padded};

pub(super) type Canvas<'a> = views::Canvas<'a, ModuleScreen>;

const NARROWEST_COLUMN: usize = 12;
/// Of one value, above the HCL.
const MOST_LINES: usize = 3;

pub(super) fn draw(canvas: &mut Canvas<'_>, body: Rect, found: &Found) {
    let screen = canvas.state;
    let [table, code] = if body.width >= ROOMY {
        Layout::horizontal([Fill(5), Fill(4)]).areas(body)
    } else {
        let wanted = u16::try_from(screen.rows() + 3).unwrap_or(u16::MAX);
        let height = if screen.in_text {
            4
        } else {
            wanted.min(body.height * 3 / 5)
        };
        Layout::vertical([Length(height), Fill(1)]).areas(body)
    };
    let list_height = draw_table(canvas, table, found);
    let (text_height, most_scroll) = draw_code(canvas, code, found);
    screen.room.set(Room {
        list_height,
        text_height,
        most_scroll,
        ..Room::default()
    });
}

/// The name of a row, and then its cell for each environment.
fn cells(screen: &ModuleScreen, found: &Found, row: usize) -> Vec<String> {
    let mut cells = Vec::new();
    if screen.page == Page::Objects {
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
        .map(|cell| printable(&screen.masked(cell)).into_owned())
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

/// Gives how many rows it has room for.
fn draw_table(canvas: &mut Canvas<'_>, pane: Rect, found: &Found) -> usize {
    let screen = canvas.state;
    let [heading, area] = Layout::vertical([Length(1), Fill(1)]).areas(inside(pane));
    let (mut cursor, height) = (screen.cursor, usize::from(area.height));
    cursor.follow(screen.rows(), height);

    let module = &found.module;
    let (title, longest) = match screen.page {
        Page::Objects => ("Objects", module.resources.iter().map(|it| it.title.width()).max()),
        _ => ("Differences", module.variables.iter().map(|it| it.name.width()).max()),
    };
    let width = usize::from(area.width).saturating_sub(2);
    let first_width = (longest.unwrap_or(0) + 1).min(width * 9 / 20);
    let environments = &found.comparison.environments;
    let columns = ((width - first_width) / NARROWEST_COLUMN).clamp(1, environments.len());
    let shift = if screen.in_text {
        0
    } else {
        screen.shift.min(environments.len() - columns)
    };
    let column_width = (width - first_width) / columns;
    let line = |cells: &[String]| {
        let cell = |text: &str, width: usize| fit(text, width.saturating_sub(1)) + " ";
        let values = without_common_start(&cells[1..], column_width);
        let values = values.iter().skip(shift).take(columns).map(|it| cell(it, column_width));
        let name = abridge(&cells[0], first_width.saturating_sub(1));
        (cell(&name, first_width), values.collect::<String>())
    };

    let mut footnote = format!("{} of {}", (cursor.index + 1).min(screen.rows()), screen.rows());
    if columns < environments.len() {
        footnote = format!("← → {} more environments  {footnote}", environments.len() - columns);
    }
    canvas.pane(pane, title, &footnote, !screen.in_text);
    let labels = environments.iter().map(|environment| environment.label.clone());
    let (gap, labels) = line(&Vec::from_iter([String::new()].into_iter().chain(labels)));
    canvas.line(heading, vec![canvas.span(Role::Strong, format!("  {gap}{labels}"))]);
    if screen.rows() == 0 {
        canvas.notice(area, Role::Muted, "The environments do not differ.", "");
    }
    for (place, row) in area.rows().zip(cursor.in_sight(screen.rows(), height)) {
        let (name, values) = line(&cells(screen, found, row));
        let pointer = if row == cursor.index { "▸" } else { " " };
        let mark = if screen.held_row == Some(row) { "●" } else { " " };
        let spans = vec![
            canvas.span(Role::Accent, format!("{pointer}{mark}")),
            canvas.span(Role::Key, name),
            canvas.span(Role::Plain, values),
        ];
        canvas.line(place, spans);
        if row == cursor.index && !screen.in_text {
            canvas.select(place);
        }
    }
    height
}

/// Gives its height, and how far it can be scrolled.
fn draw_code(canvas: &mut Canvas<'_>, pane: Rect, found: &Found) -> (usize, usize) {
    let screen = canvas.state;
    let title = screen.resource().map(|it| it.address.to_string());
    canvas.pane(pane, &title.unwrap_or_default(), "", screen.in_text);
    let Some(resource) = screen.resource() else {
        return (0, 0);
    };

    // The table cuts long values, so where there is room they stand here too.
    let inner = padded(inside(pane));
    let labels = found.comparison.environments.iter().map(|it| &it.label);
    let values = labels.zip(cells(screen, found, screen.cursor.index).into_iter().skip(1));
    let wrapped = |(label, value)| {
        wrap(&format!("{label}: {value}"), inner.width)
            .into_iter()
            .take(MOST_LINES)
    };
    let mut values: Vec<_> = values.flat_map(wrapped).collect();
    values.push(String::new());
    if values.len() * 3 > inner.height.into() {
        values.clear();
    }
    let [above, area] = Layout::vertical([Length(values.len() as u16), Fill(1)]).areas(inner);
    canvas.lines(above, values.into_iter().map(|line| (Role::Strong, line)));

    let text = screen.masked(&resource.text);
    let most_scroll = text.lines().count().saturating_sub(area.height.into());
    let shift = if screen.in_text { screen.shift } else { 0 };
    for (place, line) in area.rows().zip(text.lines().skip(screen.scroll.min(most_scroll))) {
        let pieces = match screen.is_about_row(line) {
            true => vec![(Role::Added, line)],
            false => coloured_pieces(line),
        };
        let spans = pieces
            .into_iter()
            .map(|(role, piece)| canvas.span(role, piece))
            .collect();
        canvas.shifted(place, spans, shift);
    }
    (area.height.into(), most_scroll)
}
