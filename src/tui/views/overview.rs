//! How much is in Terraform, part by part.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::canvas::{Canvas, line_of, padded};
use crate::config::Role;
use crate::object::counted;
use crate::ownership::Custody;
use crate::tui::jobs::{Grouping, Overview, Tally};
use crate::tui::layout::{Areas, inside};
use crate::tui::text::fit;

const COLUMNS: [(&str, Custody, Role); 7] = [
    ("TERRAFORM", Custody::Terraform, Role::Success),
    ("PENDING", Custody::Pending, Role::Accent),
    ("UNMANAGED", Custody::Unmanaged, Role::Plain),
    ("OTHER", Custody::OtherTool, Role::Plain),
    ("TWICE", Custody::Twice, Role::Failure),
    ("MISSING", Custody::Missing, Role::Failure),
    ("UNKNOWN", Custody::Unknown, Role::Failure),
];
/// These columns are shown only when they count something, which leaves room for the bars.
const RARE: [Custody; 2] = [Custody::Pending, Custody::Unknown];
/// With the space before it.
const PERCENT_WIDTH: usize = 6;

pub fn draw(canvas: &mut Canvas<'_>, areas: &Areas, overview: &Overview) {
    let (state, counts) = (canvas.state, overview.total.counts);
    let scope = state.namespace.as_deref().unwrap_or("the cluster");
    let (held, all) = (counts.of(Custody::Terraform), counted(counts.all(), "object"));
    let title = format!(
        "Overview of {scope}: {held} of {all} in Terraform ({}%)",
        counts.percent()
    );
    canvas.pane(areas.body, &title, "█ in Terraform  ▒ marked  · the rest", true);

    let mut columns = COLUMNS.to_vec();
    columns.retain(|(_, custody, _)| !RARE.contains(custody) || counts.of(*custody) > 0);
    let cell = |name: &str, text: &dyn ToString| format!("{:>1$}", text.to_string(), name.len().max(5) + 1);
    let headings: String = columns.iter().map(|(name, ..)| cell(name, name)).collect();
    let room = usize::from(areas.choices.width).saturating_sub(headings.len() + PERCENT_WIDTH);
    let name_width = (room * 3 / 5).max(room.min(16)).min(36);
    let first = fit(
        if state.namespace.is_some() {
            " KIND"
        } else {
            " NAMESPACE"
        },
        name_width,
    );
    canvas.line(
        line_of(inside(areas.body), 0),
        vec![canvas.span(Role::Muted, first + &headings)],
    );

    let in_sight = state
        .page
        .cursor
        .in_sight(overview.parts.len(), areas.choices.height.into());
    for (row, index) in areas.choices.rows().zip(in_sight) {
        let (part, tally) = &overview.parts[index];
        let name = match part {
            Grouping::Namespace(name) if name.is_empty() => "(cluster-wide)",
            Grouping::Namespace(name) | Grouping::Kind { kind: name, .. } => name,
        };
        let mut spans = vec![canvas.span(Role::Plain, fit(&format!(" {name}"), name_width))];
        for &(name, custody, role) in &columns {
            let number = tally.counts.of(custody);
            spans.push(canvas.span(if number == 0 { Role::Muted } else { role }, cell(name, &number)));
        }
        spans.push(canvas.span(Role::Plain, cell("", &format!("{}%", tally.counts.percent().floor()))));
        let width = spans.iter().map(Span::width).sum::<usize>() as u16;
        spans.extend(bar(canvas, tally, (room - name_width).saturating_sub(2).min(40)));
        canvas.line(row, spans);
        if index == state.page.cursor.index {
            canvas.select(Rect {
                width: width.min(row.width),
                ..row
            });
        }
    }
    if let Some((role, remark)) = remark(overview, state.page.cursor.index).filter(|_| state.flash.is_none()) {
        canvas.shifted(padded(areas.status), vec![canvas.span(role, remark)], 0);
    }
}

/// What is wrong in the part under the cursor, or else what is in doubt of the whole.
fn remark(overview: &Overview, index: usize) -> Option<(Role, String)> {
    let faults = overview.parts.get(index).map_or(&[][..], |(_, tally)| &tally.faults);
    match (faults, &overview.doubts[..]) {
        ([], []) => None,
        ([], doubts) => Some((Role::Warning, format!("! {}", doubts.join("; ")))),
        (faults, _) => Some((Role::Failure, format!("✗ {}", faults.join("; ")))),
    }
}

fn bar(canvas: &Canvas<'_>, tally: &Tally, width: usize) -> Vec<Span<'static>> {
    let (held, all) = (tally.counts.of(Custody::Terraform), tally.counts.all().max(1));
    let (filled, taken) = (held * width / all, (held + tally.marked) * width / all);
    let parts = [
        (Role::Plain, " ", 1),
        (Role::Success, "█", filled),
        (Role::Accent, "▒", taken - filled),
        (Role::Muted, "·", width - taken),
    ];
    parts
        .map(|(role, sign, count)| canvas.span(role, sign.repeat(count)))
        .into()
}
