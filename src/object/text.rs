//! Text from a cluster, made fit for messages.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

/// What base64 stands for, where that is text. As for a server, line ends in it do not count.
pub fn decoded_text(encoded: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded.replace(['\n', '\r'], "")).ok()?;
    String::from_utf8(bytes).ok()
}

/// The text with control and direction-changing characters spelt out, so that a terminal only displays it.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if acts(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Terraform rewrites every string to Unicode NFC, so only such text passes through it unchanged.
pub fn is_nfc(text: &str) -> bool {
    text.is_ascii() || unicode_normalization::is_nfc(text)
}

/// `1 object`, `2 objects`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of the names, and how many more there are.
pub fn some_of(names: Vec<String>) -> String {
    at_most(8, names)
}

/// Up to `most` of the names, and how many more there are.
pub fn at_most(most: usize, mut names: Vec<String>) -> String {
    let left_off = names.len().saturating_sub(most);
    names.truncate(most);
    match left_off {
        0 => names.join(", "),
        _ => format!("{} and {left_off} more", names.join(", ")),
    }
}
