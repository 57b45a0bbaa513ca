//! Drawing the upgrade's screen.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::state::{Page, Room, UpgradeScreen};
use crate::config::{Action, KeyScope, Role};
use crate::export::steps_after_upgrade;
use crate::object::some_of;
use crate::tui::layout::inside;
use crate::tui::text::{abridge, fit, sentence, wrap};
use crate::tui::views::{self, draw_question, next_steps, padded};
use crate::upgrade::{Item, Way};

type Canvas<'a> = views::Canvas<'a, UpgradeScreen>;

const TAG_WIDTH: usize = 11;

const HELP: &str = "Landfall moves the code to the current resource types, and replaces nothing.

✓ import   Terraform forgets it and imports it again, in a plain apply
✓ code     The state has nothing of it, so only the code changes
! kept     An import would change something, so it keeps its old type
! adopt    It is upgraded, and `landfall adopt` carries it over in the state
✗ stuck    It needs an edit first; the finding says which
";

pub(super) fn draw(screen: &UpgradeScreen, frame: &mut Frame<'_>) {
    let summary = screen.upgrade.summary();
    let summary_height = wrap(&summary, padded(frame.area()).width).len().max(1) as u16;
    let [header, body, status, footer] =
        Layout::vertical([Length(1), Fill(1), Length(summary_height), Length(1)]).areas(frame.area());
    let canvas = &mut Canvas {
        state: screen,
        config: &screen.config,
        buffer: frame.buffer_mut(),
    };
    let folder = abridge(
        &screen.upgrade.folder.display().to_string(),
        header.width.saturating_sub(22).into(),
    );
    canvas.line(
        padded(header),
        vec![
            canvas.span(Role::Accent, "landfall upgrade  "),
            canvas.span(Role::Strong, folder),
        ],
    );
    match screen.page {
        _ if screen.shows_help => draw_text(canvas, body, "Help", help(canvas)),
        Page::Saved => draw_text(canvas, body, "Saved", saved(canvas)),
        Page::Blocks | Page::Review => draw_rows_and_diff(canvas, body),
    }
    if let Some(adoption) = &screen.to_confirm {
        let (amount, steps) = (adoption.amount(), some_of(adoption.steps()));
        let question = format!(
            "Carry {amount} over in Terraform's state? A backup is kept, and nothing in the cluster changes.\n\n{steps}"
        );
        draw_question(canvas, body, &question);
    }
    canvas.status_line(status, screen.flash.as_deref(), &summary);
    draw_hints(canvas, padded(footer));
}

fn draw_rows_and_diff(canvas: &mut Canvas<'_>, body: Rect) {
    let screen = canvas.state;
    let warnings = screen
        .upgrade
        .warnings
        .iter()
        .flat_map(|warning| wrap(&format!("! {}", sentence(warning)), padded(body).width));
    let warnings: Vec<_> = warnings.map(|line| (Role::Warning, line)).collect();
    // The review has room for more of them, since it comes right before the save.
    let most = if screen.page == Page::Review {
        body.height / 2
    } else {
        body.height / 4
    };
    let [lead, rest] = Layout::vertical([Length((warnings.len() as u16).min(most)), Fill(1)]).areas(body);
    canvas.lines(padded(lead), warnings);

    let wanted = u16::try_from(screen.rows() + 2).unwrap_or(u16::MAX);
    let list_height = if screen.in_diff {
        3
    } else {
        wanted.min(rest.height * 2 / 5).max(3)
    };
    let [list, pane] = Layout::vertical([Length(list_height), Fill(1)]).areas(rest);
    draw_rows(canvas, list);

    let file = screen
        .upgrade
        .files
        .get(screen.cursor.index)
        .map(|file| file.path.clone());
    let (title, finding) = screen.item().map_or((file.unwrap_or_default(), String::new()), |item| {
        (item.title.clone(), explanation(item))
    });
    canvas.pane(pane, &title, "", screen.in_diff);
    let finding = wrap(&finding, padded(inside(pane)).width);
    let [above, below] = Layout::vertical([Length(finding.len() as u16), Fill(1)]).areas(inside(pane));
    canvas.lines(padded(above), finding.into_iter().map(|line| (Role::Strong, line)));

    let (most_scroll, is_side_by_side) =
        canvas.scrolled_diff(below, &screen.diff, [screen.scroll, screen.shift], screen.side_by_side);
    screen.room.set(Room {
        list_height: inside(list).height.into(),
        text_height: below.height.into(),
        most_scroll,
        is_side_by_side,
    });
}

fn draw_rows(canvas: &mut Canvas<'_>, pane: Rect) {
    let (screen, area) = (canvas.state, inside(pane));
    let (title, footnote) = match screen.page {
        Page::Blocks => (
            "Blocks",
            format!("{} of {}", (screen.cursor.index + 1).min(screen.rows()), screen.rows()),
        ),
        _ => ("Review", format!("{} saves", canvas.key(Action::Choose))),
    };
    canvas.pane(pane, title, &footnote, !screen.in_diff);
    let mut cursor = screen.cursor;
    cursor.follow(screen.rows(), area.height.into());
    for (row, index) in area.rows().zip(cursor.in_sight(screen.rows(), area.height.into())) {
        let ((role, tag), subject) = match screen.page {
            Page::Blocks => (
                tag_of(screen.upgrade.items[index].way),
                &screen.upgrade.items[index].title,
            ),
            _ => (
                (Role::Plain, screen.upgrade.files[index].verb()),
                &screen.upgrade.files[index].path,
            ),
        };
        let pointer = if index == cursor.index { "▸" } else { " " };
        let subject = abridge(subject, usize::from(row.width).saturating_sub(TAG_WIDTH + 2));
        canvas.line(
            row,
            vec![
                canvas.span(role, format!("{pointer} {}", fit(tag, TAG_WIDTH))),
                canvas.span(Role::Plain, subject),
            ],
        );
        if index == cursor.index && !screen.in_diff {
            canvas.select(row);
        }
    }
}

fn tag_of(way: Way) -> (Role, &'static str) {
    match way {
        Way::Stuck => (Role::Failure, "✗ stuck"),
        Way::Kept => (Role::Warning, "! kept"),
        Way::InState => (Role::Warning, "! adopt"),
        Way::Imported => (Role::Success, "✓ import"),
        Way::CodeOnly => (Role::Success, "✓ code"),
    }
}

fn explanation(item: &Item) -> String {
    let usual = match item.way {
        Way::Imported => format!(
            "Terraform imports it again as {}, and its object stays as it is.",
            item.new_type
        ),
        Way::InState => format!(
            "`landfall adopt` renames it to {}, along with the others.",
            item.new_type
        ),
        _ => "The state has nothing of it, so only the code changes.".into(),
    };
    item.finding()
        .map_or(usual, |finding| format!("It{}.", &finding[item.title.len()..]))
}

fn draw_text(canvas: &mut Canvas<'_>, pane: Rect, title: &str, paragraphs: Vec<(Role, String)>) {
    let screen = canvas.state;
    let most_scroll = canvas.paragraphs(pane, (title, true), paragraphs, screen.scroll);
    screen.room.set(Room {
        text_height: inside(pane).height.into(),
        most_scroll,
        ..screen.room.get()
    });
}

fn saved(canvas: &Canvas<'_>) -> Vec<(Role, String)> {
    let screen = canvas.state;
    let mut paragraphs = vec![(Role::Success, format!("✓ {}", screen.headline()))];
    paragraphs.extend(screen.news.iter().cloned());
    paragraphs.extend(match screen.waiting_for {
        Some(doing) => Some((Role::Muted, doing.into())),
        None => screen.awaits_adoption.then(|| {
            (
                Role::Warning,
                format!("! Press {} to adopt, before any apply.", canvas.key(Action::Adopt)),
            )
        }),
    });
    paragraphs.extend(next_steps(&steps_after_upgrade(&screen.upgrade)));
    paragraphs
}

fn help(canvas: &Canvas<'_>) -> Vec<(Role, String)> {
    let keys = [
        (Action::Mark, "Upgrade a block that is kept, or keep it again"),
        (Action::MarkAll, "Upgrade all that are kept, as --all does"),
        (Action::RaiseHelm, "Raise the Helm provider too, as --helm does"),
        (Action::Review, "Review the files, then save them"),
        (Action::NextPane, "Scroll the diff, or go back to the list"),
        (Action::Split, "Show the old HCL beside the new, or above it"),
        (Action::Reveal, "Reveal or mask secret values"),
        (Action::Quit, "Quit"),
    ];
    canvas.help_text(HELP, &keys)
}

fn draw_hints(canvas: &mut Canvas<'_>, area: Rect) {
    let screen = canvas.state;
    let choice = screen.item().and_then(|item| match item.way {
        Way::Kept => Some((Action::Mark, "upgrade")),
        _ => screen.can_keep(&item.place).then_some((Action::Mark, "keep")),
    });
    let all = (Action::MarkAll, if screen.options.all { "not all" } else { "all" });
    let helm = (
        Action::RaiseHelm,
        if screen.options.helm { "not Helm" } else { "Helm too" },
    );
    let (pane, help, quit) = (
        (Action::NextPane, "pane"),
        (Action::Help, "help"),
        (Action::Quit, "quit"),
    );
    let hints: Vec<_> = match screen.place() {
        KeyScope::Upgrade => choice
            .into_iter()
            .chain([all, (Action::Review, "save"), helm, pane, quit, help])
            .collect(),
        KeyScope::Review => vec![
            (Action::Choose, "save"),
            pane,
            (Action::Split, "side by side"),
            (Action::Back, "back"),
            help,
        ],
        KeyScope::Checklist => screen
            .awaits_adoption
            .then_some((Action::Adopt, "adopt"))
            .into_iter()
            .chain([quit])
            .collect(),
        KeyScope::Confirm => vec![(Action::Yes, "yes"), (Action::No, "no")],
        _ => vec![(Action::Back, "back")],
    };
    canvas.hints(area, hints);
}
