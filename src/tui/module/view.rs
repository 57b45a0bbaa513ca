//! Drawing the module's screen, but for its matrix.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::matrix::{self, Canvas};
use super::state::{ModuleScreen, Page, Question, Room};
use crate::config::{Action, KeyScope, Role};
use crate::export::{PreparedModule, saved_headline};
use crate::object::some_of;
use crate::tui::layout::inside;
use crate::tui::text::{fit, sentence};
use crate::tui::views::{draw_question, next_steps, padded};

const HELP: &str = "Landfall compares the environments, and makes a variable of each difference. \
    A dash is a value that an environment does not have.
";

const KEYS: [(Action, &str); 9] = [
    (Action::Rename, "Rename the variable"),
    (
        Action::Split,
        "Give each of its fields its own variable; among objects, unpair",
    ),
    (Action::Mark, "On two rows in turn: join variables, or pair objects"),
    (Action::Undo, "Undo the last of those"),
    (
        Action::Overview,
        "Show how the objects are paired, or the variables again",
    ),
    (Action::NextPane, "Scroll the HCL, or go back to the table"),
    (Action::Review, "Review the files, then save them"),
    (Action::Back, "Go back, as far as the choice of environments"),
    (Action::Quit, "Leave"),
];

pub(super) fn draw(screen: &ModuleScreen, frame: &mut Frame<'_>) {
    let [header, body, status, footer] =
        Layout::vertical([Length(1), Fill(1), Length(1), Length(1)]).areas(frame.area());
    let canvas = &mut Canvas {
        state: screen,
        config: &screen.config,
        buffer: frame.buffer_mut(),
    };
    let heading = vec![
        canvas.span(Role::Accent, "landfall module  "),
        canvas.span(Role::Strong, &screen.request.name),
        canvas.span(Role::Muted, format!("  → {}", screen.request.folder.display())),
    ];
    canvas.line(padded(header), heading);
    match (screen.page, &screen.found, &screen.prepared) {
        _ if screen.shows_help => draw_text(canvas, body, "Help", canvas.help_text(HELP, &KEYS)),
        (Page::Saved, _, Some(prepared)) => draw_text(canvas, body, "Saved", saved(screen, prepared)),
        (Page::Review, _, Some(prepared)) => draw_review(canvas, body, prepared),
        (Page::Variables | Page::Objects, Some(found), _) => matrix::draw(canvas, body, found),
        _ => draw_environments(canvas, body),
    }
    if let Some(question) = screen.question {
        draw_question(canvas, body, &wording(screen, question));
    }
    canvas.hints(padded(footer), hints(screen));
    match &screen.new_name {
        Some(line) => {
            let caret = canvas.typed_line(padded(status), "Name: ", line, screen.flash.as_deref());
            frame.set_cursor_position(caret);
        }
        None => canvas.status_line(status, screen.flash.as_deref(), &screen.masked(&remark(screen))),
    }
}

fn wording(screen: &ModuleScreen, question: Question) -> String {
    if question == Question::Quit {
        return "Your changes to the module are not saved. Leave and lose them?".into();
    }
    let edited = screen.found.iter().flat_map(|found| found.comparison.edited());
    format!(
        "You have edited the blocks of {}. Give up those edits? If not, the blocks stay beside the module.",
        some_of(edited.map(ToString::to_string).collect())
    )
}

fn remark(screen: &ModuleScreen) -> String {
    let module = screen.found.as_ref().map(|found| &found.module);
    let variable = module.and_then(|module| module.variables.get(screen.cursor.index));
    match (screen.waiting_for, screen.page) {
        (Some(doing), _) => doing.into(),
        (_, Page::Environments) => {
            let picked = screen.request.environments.iter().map(|it| it.location.to_string());
            match Vec::from_iter(picked).join(", ") {
                none if none.is_empty() => "Pick two or more namespaces that hold the same application.".into(),
                picked => format!("Picked: {picked}"),
            }
        }
        (_, Page::Variables) => variable.map(|it| it.description.clone()).unwrap_or_default(),
        (_, Page::Objects) => "The objects of one row share a resource.".into(),
        (_, Page::Review | Page::Saved) => String::new(),
    }
}

fn draw_environments(canvas: &mut Canvas<'_>, pane: Rect) {
    let screen = canvas.state;
    let title = screen
        .contexts
        .first()
        .map_or("Namespaces".into(), |it| format!("Namespaces of {it}"));
    canvas.pane(pane, &title, "", true);
    let row = |name: &String| format!("{} {name}", if screen.position_of(name).is_some() { "●" } else { " " });
    draw_list(canvas, inside(pane), screen.namespaces.iter().map(row).collect());
}

fn draw_list(canvas: &mut Canvas<'_>, area: Rect, rows: Vec<String>) {
    let (screen, list_height) = (canvas.state, usize::from(area.height));
    let mut cursor = screen.cursor;
    cursor.follow(rows.len(), list_height);
    for (place, row) in area.rows().zip(cursor.in_sight(rows.len(), list_height)) {
        let pointer = if row == cursor.index { "▸" } else { " " };
        canvas.line(
            place,
            vec![canvas.span(Role::Plain, format!("{pointer} {}", rows[row]))],
        );
        if row == cursor.index && !screen.in_text {
            canvas.select(place);
        }
    }
    screen.room.set(Room {
        list_height,
        ..screen.room.get()
    });
}

fn draw_review(canvas: &mut Canvas<'_>, body: Rect, prepared: &PreparedModule) {
    let (screen, files) = (canvas.state, canvas.state.files());
    let wanted = u16::try_from(screen.rows() + 2).unwrap_or(u16::MAX);
    let height = if screen.in_text {
        3
    } else {
        wanted.min(body.height * 2 / 5)
    };
    let [list, pane] = Layout::vertical([Length(height), Fill(1)]).areas(body);
    let footnote = format!("{} of {}", screen.cursor.index + 1, screen.rows());
    canvas.pane(list, "Review", &footnote, !screen.in_text);
    let rows = files.iter().map(|file| format!("{}{}", fit(file.verb(), 9), file.path));
    draw_list(
        canvas,
        inside(list),
        ["Summary and warnings".into()].into_iter().chain(rows).collect(),
    );

    let Some(file) = screen.cursor.index.checked_sub(1).and_then(|row| files.get(row)) else {
        let summary = prepared.summary().into_iter().map(|line| (Role::Plain, line));
        let warnings = prepared
            .warnings()
            .into_iter()
            .map(|line| (Role::Warning, format!("! {}", sentence(&line))));
        return draw_text(canvas, pane, "Summary", summary.chain(warnings).collect());
    };
    canvas.pane(pane, &file.path, "", screen.in_text);
    let position = [screen.scroll, screen.shift];
    let (most_scroll, is_side_by_side) =
        canvas.scrolled_diff(inside(pane), &screen.diff, position, screen.side_by_side);
    screen.room.set(Room {
        text_height: inside(pane).height.into(),
        most_scroll,
        is_side_by_side,
        ..screen.room.get()
    });
}

fn draw_text(canvas: &mut Canvas<'_>, pane: Rect, title: &str, paragraphs: Vec<(Role, String)>) {
    let screen = canvas.state;
    let masked = paragraphs.into_iter().map(|(role, text)| (role, screen.masked(&text)));
    screen.room.set(Room {
        text_height: inside(pane).height.into(),
        most_scroll: canvas.paragraphs(pane, (title, true), masked.collect(), screen.scroll),
        ..screen.room.get()
    });
}

fn saved(screen: &ModuleScreen, prepared: &PreparedModule) -> Vec<(Role, String)> {
    let headline = (Role::Success, format!("✓ {}", saved_headline(&prepared.changes)));
    [
        vec![headline],
        screen.news.clone(),
        next_steps(&prepared.next_commands()),
    ]
    .concat()
}

fn hints(screen: &ModuleScreen) -> Vec<(Action, &'static str)> {
    let (save, help, back) = ((Action::Review, "save"), (Action::Help, "help"), (Action::Back, "back"));
    let pane = (Action::NextPane, "pane");
    match (screen.scope(), screen.page) {
        (KeyScope::Confirm, _) => vec![(Action::Yes, "yes"), (Action::No, "no"), back],
        (KeyScope::Prompt, _) => vec![(Action::Choose, "ok"), (Action::Back, "cancel")],
        (KeyScope::Help, _) => vec![back],
        (_, Page::Environments) => {
            let mut hints = vec![(Action::Mark, "pick"), (Action::Choose, "compare")];
            hints.extend((screen.contexts.len() > 1).then_some((Action::NextPane, "next context")));
            [hints, vec![(Action::Quit, "leave"), help]].concat()
        }
        _ if screen.held_row.is_some() => vec![(Action::Mark, "on the other row"), (Action::Back, "cancel")],
        (_, Page::Variables) => vec![
            (Action::Rename, "rename"),
            (Action::Split, "split"),
            (Action::Mark, "join"),
            (Action::Overview, "objects"),
            save,
            pane,
            (Action::Undo, "undo"),
            help,
        ],
        (_, Page::Objects) => vec![
            (Action::Mark, "pair"),
            (Action::Split, "unpair"),
            (Action::Undo, "undo"),
            save,
            pane,
            back,
            help,
        ],
        (_, Page::Review) => vec![(Action::Choose, "save"), pane, (Action::Reveal, "reveal"), back, help],
        (_, Page::Saved) => vec![(Action::Quit, "leave")],
    }
}
