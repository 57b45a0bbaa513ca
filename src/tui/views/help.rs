//! The help: how a migration goes, what the signs mean, and every key.

use ratatui::layout::Rect;

use super::canvas::{Canvas, padded};
use crate::config::{Action, BINDINGS, Role};
use crate::module::ABSENT;
use crate::tui::layout::inside;
use crate::tui::state::State;
use crate::tui::text::fit;

const KEYS_WIDTH: usize = 15;

pub fn draw(canvas: &mut Canvas<'_>, pane: Rect, scroll: usize) {
    let (lines, area) = (lines(canvas.state), padded(inside(pane)));
    let more = lines.len().saturating_sub(scroll + usize::from(area.height));
    canvas.pane(
        pane,
        "Help",
        &if more > 0 {
            format!("{more} more lines")
        } else {
            String::new()
        },
        true,
    );
    for (row, (lead, text)) in area.rows().zip(lines.into_iter().skip(scroll)) {
        let lead = if text.is_empty() {
            canvas.span(Role::Strong, lead)
        } else {
            canvas.span(Role::Accent, fit(&lead, KEYS_WIDTH))
        };
        canvas.line(row, vec![lead, canvas.span(Role::Plain, text)]);
    }
}

pub fn help_length(state: &State) -> usize {
    lines(state).len()
}

/// Each as its keys and their meaning, or as a heading and nothing.
fn lines(state: &State) -> Vec<(String, String)> {
    let introduction = match (&state.module, &state.upgrade) {
        (Some(_), _) => about_modules(state),
        (_, Some(_)) => about_upgrades(state),
        _ => about_exports(state),
    };
    [introduction, every_key(state)].concat()
}

fn about_modules(state: &State) -> Vec<(String, String)> {
    let words = [
        (
            "Landfall compares the environments, and makes a variable of each difference.",
            "",
        ),
        (ABSENT, "A value that an environment does not have"),
    ];
    let keys = [
        (Action::Mark, "On two rows in turn: join variables, or pair objects"),
        (Action::Rename, "Rename the variable"),
        (Action::Split, "Give each field its own variable; among objects, unpair"),
        (Action::Undo, "Undo the last of those"),
        (
            Action::Overview,
            "Show how the objects are paired, or the variables again",
        ),
        (Action::Back, "Go back, as far as the choice of environments"),
    ];
    introduction(state, &words, &keys)
}

fn about_upgrades(state: &State) -> Vec<(String, String)> {
    let words = [
        (
            "Landfall moves the code to the current resource types, and replaces nothing.",
            "",
        ),
        (
            "✓ import",
            "Terraform forgets it and imports it again, in a plain apply",
        ),
        ("✓ code", "The state has nothing of it, so only the code changes"),
        ("! kept", "An import would change something, so it keeps its old type"),
        (
            "! adopt",
            "It is upgraded, and `landfall adopt` renames it in the state",
        ),
        ("✗ stuck", "It needs an edit first; the finding says which"),
    ];
    let keys = [
        (Action::Mark, "Upgrade a block that is kept, or keep it again"),
        (Action::MarkAll, "Upgrade all that are kept, as --all does"),
        (Action::RaiseHelm, "Raise the Helm provider too, as --helm does"),
    ];
    introduction(state, &words, &keys)
}

fn introduction(state: &State, words: &[(&str, &str)], keys: &[(Action, &str)]) -> Vec<(String, String)> {
    let words = words.iter().map(|(sign, meaning)| ((*sign).into(), (*meaning).into()));
    let keys = keys
        .iter()
        .map(|(action, meaning)| (state.config.keys.label(*action), (*meaning).into()));
    words.chain([Default::default()]).chain(keys).collect()
}

fn about_exports(state: &State) -> Vec<(String, String)> {
    let keys = &state.config.keys;
    let [mark, all, namespace, resolve, review] = [
        Action::Mark,
        Action::MarkAll,
        Action::MarkNamespace,
        Action::Resolve,
        Action::Review,
    ]
    .map(|action| keys.label(action));
    vec![
        (
            "Landfall writes Terraform to a folder. Nothing is applied without your yes.".into(),
            String::new(),
        ),
        (
            "1 Mark".into(),
            format!("{mark} for one object, {all} for the list, {namespace} for the namespace"),
        ),
        (
            "2 Resolve".into(),
            format!("{resolve} walks what needs a decision; the safest choice is first"),
        ),
        (
            "3 Save".into(),
            format!(
                "{review} shows the files, and {} writes them",
                keys.label(Action::Choose)
            ),
        ),
        (
            "4 Finish".into(),
            format!(
                "{} opens the checklist, which leads through the apply",
                keys.label(Action::Overview)
            ),
        ),
    ]
}

/// And then the signs of the list of objects.
fn every_key(state: &State) -> Vec<(String, String)> {
    let (keys, mut lines) = (&state.config.keys, Vec::new());
    for (heading, is_here) in [("Keys here", true), ("Keys in other views", false)] {
        lines.extend([Default::default(), (heading.into(), String::new())]);
        for binding in BINDINGS
            .iter()
            .filter(|binding| (binding.places.contains(&state.ground()) && state.offers(binding.action)) == is_here)
        {
            let names: Vec<_> = keys.keys(binding.action).iter().map(ToString::to_string).collect();
            lines.push((names.join(" "), binding.help.into()));
        }
    }
    if state.is_drafting() {
        return lines;
    }
    let signs = [
        ("", ""),
        ("Signs", ""),
        ("● ○", "Marked, not marked. What the folder holds starts marked"),
        ("✓ exact", "Terraform adopts, edits and rebuilds it faithfully"),
        ("! to decide", "Exact as it is, but someone should look at it"),
        ("! restarts", "The first apply restarts its pods once"),
        ("✗ not exact", "Something would go wrong; the finding says what"),
        ("✗ no safe form", "It cannot be exported in any allowed form"),
        ("-", "A field that is not written, or an object that is skipped"),
        ("+", "Several fields that are not written, folded into one line"),
        ("typed", "A resource such as kubernetes_deployment_v1"),
        ("manifest", "kubernetes_manifest, for what a typed one would damage"),
        ("kubectl", "kubectl_manifest, from a third-party provider"),
    ];
    lines.extend(signs.map(|(sign, meaning)| (sign.into(), meaning.into())));
    lines
}
