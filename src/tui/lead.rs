//! The lines that stand above a list. The layout needs their number, and the view their text.

use super::jobs::Review;
use super::state::{State, View};
use super::text::sentence;
use crate::config::{Action, Role};
use crate::status::Step;

/// What the last save or step has left to say.
pub fn news(state: &State, width: u16) -> Vec<(Role, String)> {
    let mut paragraphs = Vec::new();
    match (&state.output.news, &state.output.receipt) {
        (Some(Ok(done)), _) => paragraphs.push((Role::Success, format!("✓ {done}"))),
        (Some(Err(problem)), _) => paragraphs.push((Role::Failure, format!("✗ {}", sentence(problem)))),
        (None, Some(receipt)) => {
            paragraphs.push((Role::Success, format!("✓ {}", receipt.headline)));
            paragraphs.extend(receipt.remarks.iter().map(|it| (Role::Warning, it.clone())));
        }
        (None, None) => {}
    }
    wrapped(state, paragraphs, width)
}

/// What stands above the list: the question of a step that is due, the doubts, and the summary of a report.
pub fn lead_lines(state: &State, review: &Review, width: u16) -> Vec<(Role, String)> {
    let mut paragraphs = Vec::new();
    if let Some(command) = review.step.as_ref().and_then(Step::command) {
        let [yes, no] = [Action::Yes, Action::No].map(|action| state.config.keys.label(action));
        paragraphs.push((Role::Accent, format!("Run this? {yes} yes, {no} no")));
        paragraphs.push((Role::Key, command.to_string()));
    }
    paragraphs.extend(review.doubts.iter().map(|it| (Role::Failure, it.clone())));
    // The rest of an export's summary is an entry, which leaves the room to the content.
    let shown = if state.page.view == View::Review { 1 } else { usize::MAX };
    paragraphs.extend(review.summary.iter().take(shown).map(|it| (Role::Plain, it.clone())));
    paragraphs.extend(
        review
            .warnings
            .iter()
            .map(|it| (Role::Warning, format!("! {}", sentence(it)))),
    );
    wrapped(state, paragraphs, width)
}

fn wrapped(state: &State, paragraphs: Vec<(Role, String)>, width: u16) -> Vec<(Role, String)> {
    let lines = |(role, text): (Role, String)| state.wrap(&text, width).into_iter().map(move |line| (role, line));
    paragraphs.into_iter().flat_map(lines).collect()
}
