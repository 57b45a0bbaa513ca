//! Laying nodes out as `terraform fmt` would.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

use super::strings::{escape_template, fill_placeholders, free_marker, heredoc_marker, map_key, quote};
use super::{Expr, Node};
use crate::object::{FieldPath, ObjectId, printable};

/// A list of plain values stays on one line up to this width.
const INLINE_WIDTH: usize = 80;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Printed {
    pub text: String,
    /// For each line, the field that it stands for.
    pub fields: Vec<Option<FieldPath>>,
}

/// Prints a block or an attribute, or a bare value if it has no name.
pub fn print(node: &Node) -> Printed {
    let mut printed = Printed::default();
    printed.append(node, true);
    printed
}

impl Printed {
    /// Adds the lines of a node. The map of lines takes more time and memory than the text, so it is optional.
    pub fn append(&mut self, node: &Node, maps_lines: bool) {
        let mut printer = Printer {
            text: &mut self.text,
            fields: maps_lines.then_some(&mut self.fields),
        };
        printer.sequence(std::slice::from_ref(node), 0, Within::Body);
    }
}

struct Printer<'a> {
    text: &'a mut String,
    fields: Option<&'a mut Vec<Option<FieldPath>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Body,
    Map,
    List,
}

enum Layout<'a> {
    Line(Cow<'a, str>),
    Heredoc { marker: String, text: &'a str },
    Open,
}

impl Layout<'_> {
    /// `terraform fmt` aligns neighbouring `=` signs, except on lines that leave a bracket open.
    fn aligns(&self, node: &Node) -> bool {
        match self {
            Layout::Line(_) => !matches!(node.value, Expr::Block(_)),
            Layout::Heredoc { text, .. } => text.ends_with('\n'),
            Layout::Open => matches!(node.value, Expr::Yaml(_)),
        }
    }
}

fn layout(value: &Expr) -> Layout<'_> {
    match value {
        Expr::Code(code) => Layout::Line(code.into()),
        Expr::Text(text) | Expr::Interpolated(text, _) | Expr::NameOf(ObjectId { name: text, .. }) => {
            heredoc_marker(text).map_or_else(
                || Layout::Line(quote(text).into()),
                |marker| Layout::Heredoc { marker, text },
            )
        }
        Expr::Map(nodes) | Expr::Block(nodes) if nodes.is_empty() => Layout::Line("{}".into()),
        Expr::List(items) => inline_list(items).map_or(Layout::Open, |line| Layout::Line(line.into())),
        Expr::Wrapped { before, inner, after } => match layout(inner) {
            Layout::Line(line) => Layout::Line(format!("{before}{line}{after}").into()),
            _ => Layout::Open,
        },
        _ => Layout::Open,
    }
}

fn inline_list(items: &[Node]) -> Option<String> {
    let mut line = String::from("[");
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            line.push_str(", ");
        }
        match &item.value {
            Expr::Code(code) => line.push_str(code),
            Expr::Text(text) if !text.contains('\n') => line.push_str(&quote(text)),
            _ => return None,
        }
        if line.len() > INLINE_WIDTH {
            return None;
        }
    }
    Some(line + "]")
}

impl Printer<'_> {
    fn line(&mut self, depth: usize, parts: &[&str], field: Option<&FieldPath>) {
        if parts.iter().any(|part| !part.is_empty()) {
            (0..depth).for_each(|_| self.text.push_str("  "));
        }
        self.text.extend(parts.iter().copied());
        self.text.push('\n');
        if let Some(fields) = &mut self.fields {
            fields.push(field.cloned());
        }
    }

    fn sequence(&mut self, nodes: &[Node], depth: usize, within: Within) {
        let layouts: Vec<_> = nodes.iter().map(|node| layout(&node.value)).collect();
        let keys: Vec<Cow<'_, str>> = nodes
            .iter()
            .map(|node| {
                if within == Within::Map {
                    map_key(&node.name)
                } else {
                    node.name.as_str().into()
                }
            })
            .collect();
        let width = |index: usize| {
            if keys[index].is_ascii() {
                keys[index].len()
            } else {
                keys[index].graphemes(true).count()
            }
        };
        let stands_apart = |index: usize| {
            within == Within::Body
                && (!matches!(layouts[index], Layout::Line(_)) || matches!(nodes[index].value, Expr::Block(_)))
        };
        let gap_before = |index: usize| {
            index > 0
                && (stands_apart(index)
                    || stands_apart(index - 1)
                    || within == Within::Body && nodes[index].comment.is_some())
        };
        let joins_previous = |index: usize| {
            index > 0
                && !gap_before(index)
                && nodes[index].comment.is_none()
                && (index - 1..=index).all(|at| layouts[at].aligns(&nodes[at]))
        };
        let mut column = 0;
        for (index, node) in nodes.iter().enumerate() {
            if gap_before(index) {
                self.line(0, &[], None);
            }
            for comment in node.comment.iter().flat_map(|comment| comment.lines()) {
                self.line(depth, &["# ", printable(comment).trim_end()], None);
            }
            if !joins_previous(index) {
                let end = (index + 1..nodes.len())
                    .find(|next| !joins_previous(*next))
                    .unwrap_or(nodes.len());
                column = (index..end).map(width).max().unwrap_or(0);
            }
            let lead = match node.value {
                _ if keys[index].is_empty() => String::new(),
                Expr::Block(_) => [&keys[index], " "].concat(),
                _ => [&keys[index], " ".repeat(column - width(index)).as_str(), " = "].concat(),
            };
            self.value(
                &lead,
                node,
                &layouts[index],
                depth,
                if within == Within::List { "," } else { "" },
            );
        }
    }

    fn value(&mut self, lead: &str, node: &Node, layout: &Layout<'_>, depth: usize, tail: &str) {
        let field = node.field.as_ref();
        match (layout, &node.value) {
            (Layout::Line(line), _) => self.line(depth, &[lead, line, tail], field),
            (Layout::Heredoc { marker, text }, _) => {
                // Nothing may follow an end marker on its line, so a comma needs brackets to stand behind.
                let opening = match (text.ends_with('\n'), tail) {
                    (false, _) => "chomp(",
                    (true, "") => "",
                    (true, _) => "(",
                };
                self.line(depth, &[lead, opening, "<<-", marker], field);
                let mut escaped = escape_template(text);
                if let Expr::Interpolated(_, interpolations) = &node.value {
                    escaped = fill_placeholders(&escaped, interpolations).into();
                }
                for line in escaped.lines() {
                    self.line(depth + 1, &[line], field);
                }
                self.line(depth, &[marker], field);
                if !opening.is_empty() {
                    self.line(depth, &[")", tail], field);
                }
            }
            (_, Expr::Yaml(lines)) => {
                let marker = free_marker("YAML", lines.iter().map(|(line, _)| line.as_str()));
                self.line(depth, &[lead, "<<-", &marker], None);
                for (line, field) in lines {
                    self.line(depth + 1, &[line], Some(field));
                }
                self.line(depth, &[&marker], None);
            }
            (_, Expr::List(nodes) | Expr::Map(nodes) | Expr::Block(nodes)) => {
                let (open, close, within) = match node.value {
                    Expr::List(_) => ("[", "]", Within::List),
                    Expr::Map(_) => ("{", "}", Within::Map),
                    _ => ("{", "}", Within::Body),
                };
                self.line(depth, &[lead, open], field);
                self.sequence(nodes, depth + 1, within);
                self.line(depth, &[close, tail], None);
            }
            (_, Expr::Call(function, arguments)) => {
                self.line(depth, &[lead, function, "("], field);
                self.sequence(arguments, depth + 1, Within::List);
                self.line(depth, &[")", tail], None);
            }
            (_, Expr::Wrapped { before, inner, after }) => {
                let inner = Node::new("", Expr::clone(inner));
                let (lead, tail) = (format!("{lead}{before}"), format!("{after}{tail}"));
                self.value(&lead, &inner, &self::layout(&inner.value), depth, &tail);
            }
            (_, Expr::Code(_) | Expr::Text(_) | Expr::Interpolated(..) | Expr::NameOf(_)) => {}
        }
    }
}
