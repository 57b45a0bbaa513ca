//! Text as HCL literals that evaluate to exactly that text.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;

/// Stops `${` and `%{` from opening a template.
pub fn escape_template(text: &str) -> Cow<'_, str> {
    if text.contains("${") || text.contains("%{") {
        text.replace("${", "$${").replace("%{", "%%{").into()
    } else {
        text.into()
    }
}

pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    let text = escape_template(text);
    if text
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')
    {
        quoted.push_str(&text);
    } else {
        for c in text.chars() {
            match c {
                '"' | '\\' => quoted.extend(['\\', c]),
                '\n' => quoted.push_str("\\n"),
                '\r' => quoted.push_str("\\r"),
                '\t' => quoted.push_str("\\t"),
                _ if is_invisible(c) => drop(write!(quoted, "\\u{:04x}", u32::from(c))),
                _ => quoted.push(c),
            }
        }
    }
    quoted.push('"');
    quoted
}

/// A character of Unicode's private area, which marks a place in a text.
pub fn placeholder(number: usize) -> char {
    ('\u{e000}'..).nth(number).unwrap_or(char::MAX)
}

/// The text with the filling at each position in place of the placeholder of that number.
pub fn fill_placeholders(text: &str, fillings: &[String]) -> String {
    let numbered = fillings.iter().enumerate();
    numbered.fold(text.into(), |text, (number, filling)| {
        text.replace(placeholder(number), filling)
    })
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

pub(super) fn map_key(key: &str) -> Cow<'_, str> {
    if is_identifier(key) && !matches!(key, "for" | "null" | "true" | "false") {
        key.into()
    } else {
        quote(key).into()
    }
}

/// The end marker for a heredoc of this text, where an indented heredoc gives it back exactly.
pub(super) fn heredoc_marker(text: &str) -> Option<String> {
    if !text.trim_end_matches('\n').contains('\n') || text.contains(|c| is_invisible(c) && c != '\n' && c != '\t') {
        return None;
    }
    let mut lines = text.lines().filter(|line| !line.is_empty());
    // Terraform strips the indentation that all lines share, by graphemes, but leaves blank lines alone.
    let joins_indentation = |line: &str| {
        let indentation = line.len() - line.trim_start().len();
        !line.is_ascii()
            && !format!(" {line}")
                .grapheme_indices(true)
                .any(|(at, _)| at == indentation + 1)
    };
    let exact = lines
        .clone()
        .all(|line| !line.trim().is_empty() && !joins_indentation(line))
        && lines.any(|line| !line.starts_with(char::is_whitespace));
    exact.then(|| free_marker("EOT", text.lines()))
}

/// A marker that no line starts with. Terraform would allow more, but other HCL parsers do not.
pub(super) fn free_marker<'a>(stem: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let alike: Vec<_> = lines
        .map(str::trim)
        .filter_map(|line| line.strip_prefix(stem))
        .collect();
    // Longer than any run of underscores that follows the stem, so one pass settles it.
    let longest = alike
        .iter()
        .map(|rest| rest.len() - rest.trim_start_matches('_').len())
        .max();
    format!("{stem}{}", "_".repeat(longest.map_or(0, |longest| longest + 1)))
}
