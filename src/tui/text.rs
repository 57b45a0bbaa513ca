//! Fitting text from anywhere into columns, and making it safe for the terminal.

use ratatui::style::Style;
use ratatui::text::Span;
use textwrap::{Options, WordSplitter};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::object::printable;
use crate::secret::SafeText;

/// Every piece of text on the screen is made by this, so that no control character reaches the terminal.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(printable(text.as_ref()).into_owned(), style)
}

/// The longest start of the text that takes at most `width` columns.
pub fn clip(text: &str, width: usize) -> &str {
    let mut used = 0;
    let beyond = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += grapheme.width();
        used > width
    });
    &text[..beyond.map_or(text.len(), |(at, _)| at)]
}

/// Exactly `width` columns: padded, or cut with an ellipsis.
pub fn fit(text: &str, width: usize) -> String {
    let text = printable(text);
    let cut = if text.width() > width && width > 0 {
        format!("{}…", clip(&text, width - 1))
    } else {
        clip(&text, width).into()
    };
    format!("{cut}{}", " ".repeat(width.saturating_sub(cut.width())))
}

/// Cut in the middle, since the names in one list often start alike.
pub fn abridge(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.into();
    }
    let start = clip(name, width / 3);
    let end = name
        .grapheme_indices(true)
        .map(|(at, _)| &name[at..])
        .find(|end| start.width() + end.width() < width);
    format!("{start}…{}", end.unwrap_or_default())
}

/// Breaks at spaces where it can, and at each line end. An indented line, such as a command, goes on further in.
pub fn wrap(text: &SafeText, width: u16) -> Vec<String> {
    let options = Options::new(usize::from(width).max(4)).word_splitter(WordSplitter::NoHyphenation);
    let broken = |line: &str| {
        let indent = if line.starts_with("  ") && width > 20 {
            "    "
        } else {
            ""
        };
        textwrap::wrap(&printable(line), options.clone().subsequent_indent(indent))
            .into_iter()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    text.lines().flat_map(broken).collect()
}

/// With a capital and a full stop, unless it starts with a name from code.
pub fn sentence(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    let is_prose =
        !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase()) && first_word != "kubectl";
    let text = if is_prose {
        text[..1].to_uppercase() + &text[1..]
    } else {
        text.into()
    };
    if text.ends_with(['.', '?']) || text.contains('\n') {
        text
    } else {
        text + "."
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::SensitiveValues;

    fn wrap(text: &str, width: u16) -> Vec<String> {
        super::wrap(&SensitiveValues::default().make_safe(text), width)
    }

    #[test]
    fn wide_combining_and_control_characters_keep_the_width() {
        assert_eq!(abridge("argocd-notifications-controller", 18), "argocd…-controller");
        assert_eq!(fit("日本語", 5), "日本…");
        assert_eq!(fit("日本語", 4), "日… ");
        assert_eq!(fit("e\u{301}x", 3), "e\u{301}x ");
        assert_eq!(fit("\u{1b}[2J", 10), "\\u{1b}[2J ");
    }

    #[test]
    fn wrapping_breaks_at_spaces_and_inside_a_word_that_is_too_long() {
        assert_eq!(
            wrap("one two three\n\nabcdefghij", 7),
            ["one two", "three", "", "abcdefg", "hij"]
        );
    }

    #[test]
    fn the_rest_of_a_command_does_not_look_like_another_one() {
        assert_eq!(
            wrap("  rm first.tf second.tf third.tf", 24),
            ["  rm first.tf second.tf", "    third.tf"]
        );
    }
}
