//! Taking only the sensitive pieces out of a text of many lines, so that a config file stays in the HCL.

use std::ops::Range;

use crate::hcl::placeholder;
use crate::object::{is_nfc, snake};

/// Each has a variable of its own, and more would be harder to read than one for the whole text.
const MOST_PIECES: usize = 16;
const LONGEST_NAME: usize = 40;

/// A text with a placeholder for each of its pieces.
pub(super) struct Pieces {
    pub template: String,
    pub pieces: Vec<Piece>,
}

pub(super) struct Piece {
    /// The word before it, such as `password`.
    pub name: String,
    pub value: String,
}

impl Pieces {
    /// `places` are where the text is sensitive. `None` where it has to be one variable as a whole.
    pub fn cut(text: &str, mut places: Vec<Range<usize>>) -> Option<Self> {
        let has_placeholder = text.contains(|c| (placeholder(0)..placeholder(MOST_PIECES)).contains(&c));
        let spans_lines = places.iter().any(|place| text[place.clone()].contains('\n'));
        let is_config = text.trim().contains('\n') && is_nfc(text) && !text.contains("PRIVATE KEY");
        if !is_config || places.is_empty() || has_placeholder || spans_lines {
            return None;
        }
        places.sort_by_key(|place| place.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for place in places {
            if merged.last().is_some_and(|last| place.end <= last.end) {
                continue;
            }
            let place = widened(text, place)?;
            match merged.last_mut() {
                Some(last) if place.start <= last.end => last.end = place.end,
                _ => merged.push(place),
            }
            if merged.len() > MOST_PIECES {
                return None;
            }
        }

        let (mut template, mut pieces, mut copied_until) = (String::new(), Vec::new(), 0);
        for (number, place) in merged.into_iter().enumerate() {
            let before = &text[copied_until..place.start];
            template.push_str(before);
            template.push(placeholder(number));
            copied_until = place.end;
            pieces.push(Piece {
                name: last_word(before),
                value: text[place].into(),
            });
        }
        template.push_str(&text[copied_until..]);
        Some(Self { template, pieces })
    }
}

/// Where a credential ends is a guess, so the piece goes on to its closing quote or to the end of its line.
/// `None` where it may go on past that.
fn widened(text: &str, place: Range<usize>) -> Option<Range<usize>> {
    // Base64 may have part of the value before the match, and a `$` or a `%` would escape the interpolation.
    let before = text[..place.start].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "+/$%".contains(c));
    let rest_of_line = text[place.end..].lines().next().unwrap_or_default().trim_end();
    let opening_quote = before.chars().next_back().filter(|c| matches!(c, '"' | '\''));
    let is_in_url = before.ends_with(':') && rest_of_line.starts_with('@') && rest_of_line.matches('@').count() == 1;
    let starts_a_block =
        before.trim_end_matches([' ', '\t']).ends_with('\n') && before.trim_end().ends_with(['|', '>', '-']);
    let length = match opening_quote {
        _ if starts_a_block => return None,
        Some(quote) => rest_of_line.rfind(quote)?,
        None if is_in_url => 0,
        None => rest_of_line.len(),
    };
    Some(before.len()..place.end + length)
}

fn last_word(before: &str) -> String {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let mut words = line.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    let word = words.find(|word| word.contains(char::is_alphabetic) && word.len() <= LONGEST_NAME);
    snake(word.unwrap_or("value"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> Option<(String, Vec<String>)> {
        let places = text
            .match_indices("hunter2")
            .map(|(start, found)| start..start + found.len());
        let Pieces { template, pieces } = Pieces::cut(text, places.collect())?;
        let pieces = pieces.iter().map(|piece| format!("{}={}", piece.name, piece.value));
        Some((template.replace(|c: char| !c.is_ascii(), "_"), pieces.collect()))
    }

    #[test]
    fn a_piece_takes_all_that_could_be_part_of_the_credential() {
        let text = "password: \"hunter2, and more\" # why\nurl: db://app:hunter2@db/app\npin = $hunter2;x y\n";
        let (template, pieces) = cut(text).unwrap();
        assert_eq!(template, "password: \"_\" # why\nurl: db://app:_@db/app\npin = _\n");
        assert_eq!(
            pieces,
            ["password=hunter2, and more", "app=hunter2", "pin=$hunter2;x y"]
        );
    }

    #[test]
    fn a_single_line_and_a_credential_that_may_span_lines_are_not_cut() {
        for text in [
            "password: hunter2",
            "a: \"hunter2\n  more\"\n",
            "a: |\n  hunter2\n  more\n",
            "a: \u{e000}\nb: hunter2\n",
        ] {
            assert_eq!(cut(text), None, "{text}");
        }
    }
}
