//! The answers to a question as lines of a width, with nothing cut off.

use unicode_width::UnicodeWidthStr;

use super::jobs::Answer;
use super::text::fit;
use crate::tui::state::State;

/// Columns to the left of each line, for the pointer.
const POINTER_WIDTH: u16 = 3;
const GAP: &str = "  ";

pub struct ChoiceLine {
    /// The index of the answer that it is part of.
    pub answer: usize,
    pub label: String,
    pub effect: String,
}

/// Each effect stands beside its label where it fits, and otherwise below it.
pub fn choice_lines(state: &State, answers: &[Answer], width: u16) -> Vec<ChoiceLine> {
    let width = width.saturating_sub(POINTER_WIDTH);
    let widest_label = answers.iter().map(|it| it.label.width()).max().unwrap_or(0);
    let widest_effect = answers.iter().map(|it| it.effect.width()).max().unwrap_or(0);
    let room = usize::from(width).saturating_sub(GAP.len());
    let column = widest_label.min(room.saturating_sub(widest_effect));
    let mut lines = Vec::new();
    for (answer, Answer { label, effect, .. }) in answers.iter().enumerate() {
        let line = |label, effect| ChoiceLine { answer, label, effect };
        if label.width() + effect.width() <= room {
            lines.push(line(fit(label, column.max(label.width())) + GAP, effect.clone()));
            continue;
        }
        for part in state.wrap(label, width) {
            lines.push(line(part, String::new()));
        }
        for part in state.wrap(&format!("{GAP}{effect}"), width) {
            lines.push(line(String::new(), part));
        }
    }
    lines
}

/// The lines that fit in `height`, which always include those of the current answer.
pub fn in_sight(lines: &[ChoiceLine], current: usize, height: u16) -> &[ChoiceLine] {
    let end_of_current = lines.partition_point(|line| line.answer <= current);
    &lines[end_of_current.saturating_sub(height.into())..]
}
