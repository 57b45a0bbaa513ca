//! Finding the references in HCL, such as `var.name` or `kubernetes_secret_v1.db.metadata[0].name`.

use std::fmt;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{Visit, visit_for_template_expr, visit_traversal};

use super::entry::Entry;
use super::outline::{ParseError, parse};
use super::strings::quote;

/// One step of a reference.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Selector {
    Name(String),
    Key(String),
    Index(u64),
    /// A splat, or an index that only Terraform could work out.
    Computed,
}

#[derive(Debug)]
pub struct Reference {
    pub selectors: Vec<Selector>,
    pub start: usize,
    /// Where each selector ends.
    pub ends: Vec<usize>,
    /// The type of the top-level block that it stands in.
    pub block_type: String,
}

/// Every reference of a file. Text and comments that only look like one are not among them.
pub fn references(text: &str) -> Result<Vec<Reference>, ParseError> {
    Ok(references_in(&parse(text)?.body))
}

/// A file's top-level entries and its references, from one reading.
pub fn outline_with_references(text: &str) -> Result<(Vec<Entry>, Vec<Reference>), ParseError> {
    let parsed = parse(text)?;
    let references = references_in(&parsed.body);
    Ok((parsed.into_outline(text), references))
}

/// A file as the parser gives it, to walk its expressions. A long map may lack entries that refer to nothing.
pub fn syntax_tree(text: &str) -> Result<Body, ParseError> {
    Ok(parse(text)?.body)
}

fn references_in(body: &Body) -> Vec<Reference> {
    let mut finder = Finder::default();
    for structure in body {
        if let Structure::Block(block) = structure {
            finder.block_type = block.ident.as_str().into();
        }
        finder.visit_structure(structure);
    }
    finder.found
}

/// The names of the input variables that a file or a block reads. `None` if it is no HCL.
pub fn variables_in(text: &str) -> Option<Vec<String>> {
    let name = |reference: Reference| match &reference.selectors[..] {
        [Selector::Name(first), Selector::Name(name), ..] if first == "var" => Some(name.clone()),
        _ => None,
    };
    Some(references(text).ok()?.into_iter().filter_map(name).collect())
}

/// The selectors of code that is one reference and nothing else.
pub fn selectors_of(code: &str) -> Option<Vec<Selector>> {
    let expression = hcl_edit::parser::parse_expr(code).ok()?;
    Some(reference(expression.as_traversal()?, "")?.selectors)
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, ".{name}"),
            Self::Key(key) => write!(f, "[{}]", quote(key)),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Computed => write!(f, "[*]"),
        }
    }
}

#[derive(Default)]
struct Finder {
    block_type: String,
    found: Vec<Reference>,
}

impl Visit for Finder {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        self.found.extend(reference(traversal, &self.block_type));
        visit_traversal(self, traversal);
    }

    /// The library's own walk passes over the collection of a `%{for}`.
    fn visit_for_template_expr(&mut self, directive: &ForTemplateExpr) {
        self.visit_expr(&directive.collection_expr);
        visit_for_template_expr(self, directive);
    }
}

fn reference(traversal: &Traversal, block_type: &str) -> Option<Reference> {
    let first = traversal.expr.as_variable()?.as_str();
    let start = traversal.span()?.start;
    let (mut selectors, mut ends) = (vec![Selector::Name(first.into())], vec![start + first.len()]);
    for operator in &traversal.operators {
        ends.push(operator.span()?.end);
        selectors.push(match operator.value() {
            TraversalOperator::GetAttr(name) => Selector::Name(name.as_str().into()),
            TraversalOperator::Index(Expression::String(key)) => Selector::Key(key.as_str().into()),
            TraversalOperator::Index(Expression::Number(index)) => {
                index.as_u64().map_or(Selector::Computed, Selector::Index)
            }
            TraversalOperator::LegacyIndex(index) => Selector::Index(*index.value()),
            _ => Selector::Computed,
        });
    }
    Some(Reference {
        selectors,
        start,
        ends,
        block_type: block_type.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_found_in_templates_and_not_in_text_or_comments() {
        let text = r#"locals {
  # a.comment
  one = "a.text ${b.first[0].x} $${an.escape}"
  two = <<-EOT
    a.line ${upper( c.second["k"] )}
  EOT
  all = [for item in d.third[*].id : 1 + e.fourth]
  cut = "%{for item in f.fifth}%{if g.sixth}x%{endif}%{endfor}"
}"#;
        let found = references(text).expect("HCL");
        let code: Vec<_> = found
            .iter()
            .map(|it| &text[it.start..it.ends[it.ends.len() - 1]])
            .collect();
        assert_eq!(
            code,
            [
                "b.first[0].x",
                "c.second[\"k\"]",
                "d.third[*].id",
                "e.fourth",
                "f.fifth",
                "g.sixth"
            ]
        );
    }
}
