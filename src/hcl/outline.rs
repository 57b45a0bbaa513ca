//! Reading HCL into an outline of byte ranges, so that it can be edited without reprinting what people wrote.

use hcl_edit::structure::Body;

use super::entry::{Entry, entries_of};
use super::is_identifier;
use super::long_maps::SetAside;
use super::repeated_keys::RepeatedKeys;

#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    problem: String,
}

/// The top-level entries of a file.
pub fn outline(text: &str) -> Result<Vec<Entry>, ParseError> {
    Ok(parse(text)?.into_outline(text))
}

pub(super) struct Parsed {
    /// It has every reference, but may lack plain entries of long maps.
    pub body: Body,
    set_aside: SetAside,
    repeated: RepeatedKeys,
}

impl Parsed {
    pub fn into_outline(mut self, text: &str) -> Vec<Entry> {
        let mut entries = entries_of(&self.body, text);
        self.set_aside.put_back(&mut entries);
        self.repeated.settle(&mut entries, text);
        entries
    }
}

pub(super) fn parse(text: &str) -> Result<Parsed, ParseError> {
    let mut masked = mask_false_end_markers(text);
    let set_aside = SetAside::take_from(&mut masked);
    let mut repeated = RepeatedKeys::default();
    loop {
        match hcl_edit::parser::parse_body(&masked) {
            Ok(body) => {
                return Ok(Parsed {
                    body,
                    set_aside,
                    repeated,
                });
            }
            Err(error) if repeated.disguise(&error, &mut masked) => {}
            Err(error) => {
                return Err(ParseError {
                    line: error.location().line(),
                    column: error.location().column(),
                    problem: error.message().to_owned(),
                });
            }
        }
    }
}

/// Each line with its line end, and the end marker of the heredoc whose text it is, if any.
pub fn lines_with_heredocs(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut marker = None;
    text.split_inclusive('\n').map(move |line| {
        let words = line.trim();
        let inside = marker.filter(|end| words != *end);
        if marker.is_some() {
            marker = inside;
        } else if !words.starts_with(['#', '/']) {
            marker = words
                .rsplit_once("<<")
                .map(|(_, end)| end.trim_start_matches('-'))
                .filter(|end| is_identifier(end));
        }
        (line, inside)
    })
}

/// The parser ends a heredoc at any line that starts with its marker. This spoils such starts, and moves no byte.
fn mask_false_end_markers(text: &str) -> String {
    let mut masked = text.to_owned();
    let mut at = 0;
    for (line, marker) in lines_with_heredocs(text) {
        if marker.is_some_and(|end| end.is_ascii() && line.trim_start().starts_with(end)) {
            let start = at + line.len() - line.trim_start().len();
            masked.replace_range(start..=start, ".");
        }
        at += line.len();
    }
    masked
}
