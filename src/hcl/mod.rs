//! Printing HCL with a map from its lines to the object's fields, and reading it back.

mod entry;
mod ignored;
mod long_maps;
mod merge;
mod outline;
mod print;
mod references;
mod repeated_keys;
mod splice;
mod strings;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use entry::{Entry, Shape};
pub use ignored::{ignored_paths, without_ignored_changes};
pub use merge::{
    Clash, Side, WHOLE, added_comments, advance_base, changes_not_on_disk, merge_blocks, merge_text, say_the_same,
};
pub use outline::{ParseError, lines_with_heredocs, outline};
pub use print::{Printed, print};
pub use references::{
    Reference, Selector, outline_with_references, references, selectors_of, syntax_tree, variables_in,
};
pub use splice::{Edit, line_end, line_start, splice};
pub use strings::{escape_template, fill_placeholders, is_identifier, placeholder, quote};

use crate::object::{FieldPath, ObjectId, read_documents};

/// An attribute, a block, a map entry or a list item.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    /// The attribute's name, the block's header or the map's key. Empty in a list.
    pub name: String,
    pub value: Expr,
    /// The field of the object that it stands for.
    pub field: Option<FieldPath>,
    pub comment: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    /// HCL on one line, printed as it is. Never a user's text.
    Code(String),
    /// Any text, which Terraform reads back unchanged if it is NFC.
    Text(String),
    /// The name of another object. It is printed as text, unless it becomes a reference first.
    NameOf(ObjectId),
    List(Vec<Node>),
    Map(Vec<Node>),
    Block(Vec<Node>),
    /// The lines of a YAML heredoc, already escaped.
    Yaml(Vec<(String, FieldPath)>),
    /// A heredoc's text with placeholders, and the interpolation that stands for each.
    Interpolated(String, Vec<String>),
    /// A function, with each argument on lines of its own.
    Call(&'static str, Vec<Node>),
    /// A value with code before and behind it, as in a conditional.
    Wrapped {
        before: String,
        inner: Box<Expr>,
        after: String,
    },
}

impl Node {
    pub fn new(name: impl Into<String>, value: Expr) -> Self {
        Self {
            name: name.into(),
            value,
            field: None,
            comment: None,
        }
    }

    pub fn code(name: &str, code: impl Into<String>) -> Self {
        Self::new(name, Expr::Code(code.into()))
    }

    pub fn text(name: &str, text: impl Into<String>) -> Self {
        Self::new(name, Expr::Text(text.into()))
    }

    pub fn block(header: impl Into<String>, body: Vec<Self>) -> Self {
        Self::new(header, Expr::Block(body))
    }

    pub fn of(self, field: FieldPath) -> Self {
        Self {
            field: Some(field),
            ..self
        }
    }

    /// With a blank line above it.
    pub fn set_apart(self) -> Self {
        Self {
            comment: self.comment.or(Some(String::new())),
            ..self
        }
    }

    pub fn commented(self, comment: impl Into<String>) -> Self {
        Self {
            comment: Some(comment.into()),
            ..self
        }
    }
}

impl Expr {
    pub fn wrapped(before: impl Into<String>, inner: Self, after: impl Into<String>) -> Self {
        Self::Wrapped {
            before: before.into(),
            inner: Box::new(inner),
            after: after.into(),
        }
    }

    pub fn yaml_encoded(document: Self) -> Self {
        Self::wrapped("yamlencode(", document, ")")
    }

    pub fn unwrapped(&self) -> &Self {
        match self {
            Self::Wrapped { inner, .. } => inner,
            other => other,
        }
    }

    /// A text in which the code at each position stands for the placeholder of that number.
    pub fn interpolated(text: &str, codes: &[String]) -> Self {
        if let Some(alone) = (0..codes.len()).find(|number| text.chars().eq([placeholder(*number)])) {
            return Self::Code(codes[alone].clone());
        }
        let interpolations: Vec<_> = codes.iter().map(|code| format!("${{{code}}}")).collect();
        match strings::heredoc_marker(text) {
            Some(_) => Self::Interpolated(text.into(), interpolations),
            None => Self::Code(fill_placeholders(&quote(text), &interpolations)),
        }
    }

    /// The items, entries or body of a list, a map or a block.
    pub fn children(&self) -> &[Node] {
        match self {
            Self::List(nodes) | Self::Map(nodes) | Self::Block(nodes) => nodes,
            _ => &[],
        }
    }

    /// A string, number, boolean or null.
    pub fn scalar(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::Text(text.clone()),
            other => Self::Code(other.to_string()),
        }
    }
}

/// The YAML in the first heredoc of some code. An interpolation is read as text.
pub fn read_yaml_heredoc(code: &str) -> Option<Value> {
    let (marker, rest) = code.split_once("<<")?.1.split_once('\n')?;
    let marker = marker.trim().trim_start_matches('-');
    let lines: Vec<_> = rest.lines().take_while(|line| line.trim() != marker).collect();
    Some(read_documents(&lines.join("\n")).into_iter().next()?.ok()?.value)
}
