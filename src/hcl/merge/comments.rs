//! Finding people's comments, which an outline does not hold.

use std::collections::HashSet;
use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::visit::{Visit, visit_expr};

use crate::hcl::syntax_tree;

const MARKS: [&str; 3] = ["#", "//", "/*"];

/// The comments that `edited` has and `original` has not, each on lines of its own. Both are whole blocks.
pub fn added_comments(original: &str, edited: &str) -> String {
    let all = |text| comments(0..str::len(text), text);
    let known: HashSet<_> = all(original).into_iter().collect();
    all(edited)
        .into_iter()
        .filter(|comment| !known.contains(comment))
        .map(|comment| format!("{comment}\n"))
        .collect()
}

/// The comments that start within a range of a block.
pub(super) fn comments(range: Range<usize>, source: &str) -> Vec<&str> {
    if !MARKS.iter().any(|mark| source[range.clone()].contains(mark)) {
        return Vec::new();
    }
    let mut templates = Templates::default();
    syntax_tree(source).iter().for_each(|body| templates.visit_body(body));
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(rest) = source.get(at..).filter(|_| at < range.end) {
        if let Some(template) = templates.0.iter().find(|template| template.contains(&at)) {
            at = template.end;
            continue;
        }
        let length = match rest.as_bytes() {
            [b'/', b'*', ..] => rest.find("*/").map_or(rest.len(), |end| end + 2),
            [b'/', b'/', ..] | [b'#', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'"', ..] => quoted_length(rest),
            _ => rest.chars().next().map_or(1, char::len_utf8),
        };
        if range.contains(&at) && MARKS.iter().any(|mark| rest.starts_with(mark)) {
            found.push(rest[..length].trim_end());
        }
        at += length;
    }
    found
}

/// Of the quoted text that this starts with.
fn quoted_length(text: &str) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '"' | '\n' => return at + 1,
            _ => {}
        }
    }
    text.len()
}

/// The places of heredocs, and of quoted texts with interpolations, which may hold quotes of their own.
#[derive(Default)]
struct Templates(Vec<Range<usize>>);

impl Visit for Templates {
    fn visit_expr(&mut self, expression: &Expression) {
        match expression {
            Expression::HeredocTemplate(_) | Expression::StringTemplate(_) => self.0.extend(expression.span()),
            _ => visit_expr(self, expression),
        }
    }
}
