//! One part of an outline, with its byte ranges, made from what the parser gives.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use serde_json::Value;

/// An attribute, a block, a map entry or a list item.
#[derive(Debug, Clone)]
pub struct Entry {
    /// A block's type, an attribute's name or a map's key. Empty in a list.
    pub name: String,
    pub labels: Vec<String>,
    pub shape: Shape,
    /// From its name to the end of its value.
    pub span: Range<usize>,
    /// Its value. For a block, the same as `span`.
    pub value: Range<usize>,
    pub children: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    Block,
    Map,
    List,
    /// A string with no template in it.
    Text(String),
    Other,
}

impl Entry {
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The literal string under `name`.
    pub fn text(&self, name: &str) -> Option<&str> {
        match &self.child(name)?.shape {
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The source of the value under `name`.
    pub fn code<'a>(&self, name: &str, source: &'a str) -> Option<&'a str> {
        source.get(self.child(name)?.value.clone())
    }

    /// Its value as data. What only Terraform could work out is null.
    pub fn literal(&self, source: &str) -> Value {
        let code = &source[self.value.clone()];
        let children = self.children.iter();
        match &self.shape {
            Shape::Text(text) => text.as_str().into(),
            Shape::List => children.map(|item| item.literal(source)).collect(),
            Shape::Map | Shape::Block => children.map(|it| (it.name.clone(), it.literal(source))).collect(),
            Shape::Other if code.starts_with("<<") => {
                let lines = code.split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n'));
                textwrap::dedent(lines.unwrap_or_default().0).into()
            }
            Shape::Other => serde_json::from_str(code).unwrap_or_default(),
        }
    }
}

pub(super) fn entries_of(body: &Body, text: &str) -> Vec<Entry> {
    body.iter()
        .map(|structure| match structure {
            Structure::Attribute(attribute) => entry_of(
                attribute.key.as_str().into(),
                attribute.key.span(),
                &attribute.value,
                text,
            ),
            Structure::Block(block) => {
                let span = block.span().unwrap_or_default();
                Entry {
                    name: block.ident.as_str().into(),
                    labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                    shape: Shape::Block,
                    value: span.clone(),
                    span,
                    children: entries_of(&block.body, text),
                }
            }
        })
        .collect()
}

pub(super) fn entry_of(name: String, key: Option<Range<usize>>, expr: &Expression, text: &str) -> Entry {
    let value = expr.span().unwrap_or_default();
    let (shape, children) = match expr {
        Expression::String(string) => (Shape::Text(string.as_str().into()), Vec::new()),
        Expression::Array(items) => (
            Shape::List,
            items
                .iter()
                .map(|item| entry_of(String::new(), None, item, text))
                .collect(),
        ),
        Expression::Object(map) => {
            let children = map.iter().map(|(key, value)| {
                let name = match key {
                    ObjectKey::Ident(name) => name.as_str(),
                    ObjectKey::Expression(Expression::String(name)) => name.as_str(),
                    ObjectKey::Expression(other) => &text[other.span().unwrap_or_default()],
                };
                entry_of(name.into(), key.span(), value.expr(), text)
            });
            (Shape::Map, children.collect())
        }
        _ => (Shape::Other, Vec::new()),
    };
    Entry {
        name,
        labels: Vec::new(),
        shape,
        span: key.map_or(value.start, |key| key.start)..value.end,
        value,
        children,
    }
}
