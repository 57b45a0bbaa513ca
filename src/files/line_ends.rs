//! Editing a file with Unix line ends, and giving each line its own back.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::hcl::lines_with_heredocs;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Past this, more lines count as new, which only gives them the file's usual line end.
const PATIENCE: Duration = Duration::from_secs(2);

/// With Unix line ends and no byte order mark.
pub fn normalised(raw: &str) -> String {
    raw.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}

/// The edited text, in which each line that stayed or changed ends as it does in `raw`. A new line ends as most do, except in a
/// heredoc, where a carriage return would become part of the value.
pub fn restored(raw: &str, edited: &str) -> String {
    let mark = if raw.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.to_string()
    } else {
        String::new()
    };
    if !raw.contains("\r\n") {
        return mark + edited;
    }
    let raw_lines: Vec<_> = raw.trim_start_matches(BYTE_ORDER_MARK).split_inclusive('\n').collect();
    let is_mostly_crlf = raw.matches("\r\n").count() * 2 > raw_lines.len();
    let before = normalised(raw);
    let old: Vec<_> = before.split_inclusive('\n').collect();
    let (new, heredocs): (Vec<_>, Vec<_>) = lines_with_heredocs(edited).unzip();

    let mut text = mark;
    for change in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE)) {
        if change.tag() == DiffTag::Equal {
            text.extend(raw_lines[change.old_range()].iter().copied());
            continue;
        }
        let replaced = &raw_lines[change.old_range()];
        for (offset, line) in change.new_range().enumerate() {
            let is_crlf = match replaced.get(offset).filter(|old| old.ends_with('\n')) {
                Some(old) if replaced.len() == change.new_range().len() => old.ends_with("\r\n"),
                _ => is_mostly_crlf,
            };
            match is_crlf && heredocs[line].is_none() {
                true => text.push_str(&new[line].replace('\n', "\r\n")),
                false => text.push_str(new[line]),
            }
        }
    }
    text
}

/// The number of the first line of a heredoc that ends in a carriage return.
pub fn carriage_return_in_heredoc(raw: &str) -> Option<usize> {
    let position = lines_with_heredocs(raw).position(|(line, heredoc)| heredoc.is_some() && line.ends_with("\r\n"))?;
    Some(position + 1)
}
