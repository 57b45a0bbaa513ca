//! Editing text by byte ranges.

use std::ops::Range;

pub type Edit = (Range<usize>, String);

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |newline| at + newline + 1)
}

pub fn splice(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut spliced, mut next) = (String::new(), 0);
    for (range, replacement) in edits {
        spliced += &text[next..range.start.max(next)];
        spliced += &replacement;
        next = next.max(range.end);
    }
    spliced + &text[next..]
}
