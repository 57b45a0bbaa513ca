//! People's edits of a built-in object, as resources that each hold one part of it.

use super::attempt::Attempt;
use super::input::Input;
use crate::diagnostic::{Choice, Code, Diagnostic, Level, Omission, Reason};
use crate::hcl::{Expr, Node};
use crate::object::{FieldPath, Part};
use crate::provider::Form;
use crate::select::Edits;

/// The first part is the attempt's own resource, and the others follow it.
pub(super) fn attempt(input: &Input<'_>, edits: &Edits) -> Attempt {
    let mut attempt = Attempt::new(Form::Typed, "");
    let mut resources = Vec::new();
    for (part, keys) in &edits.parts {
        let entries = keys
            .iter()
            .filter_map(|key| entry(input, *part, key, &mut attempt))
            .collect();
        resources.push((part.resource_type(), body(input, *part, entries)));
    }
    attempt.companions = resources.split_off(1);
    (attempt.resource_type, attempt.body) = resources.pop().unwrap_or_default();
    attempt.omitted.extend(["apiVersion", "kind"].map(|field| Omission {
        field: field.into(),
        reason: Reason::Implied,
    }));

    for field in &edits.elsewhere {
        let message = "someone changed this in a built-in object, and a rebuilt cluster would lack the change";
        let finding = Diagnostic::new(Code::BuiltInEdit, Level::Choice, Some(field.clone()), message);
        attempt.notes.push(finding.offering([Choice::Accept]));
    }
    attempt
}

fn entry(input: &Input<'_>, part: Part, key: &str, attempt: &mut Attempt) -> Option<Node> {
    let field = part.field().key(key);
    let value = field
        .get(&input.cleaned.body)
        .filter(|_| input.cleaned.writes(&field))?;
    attempt.check_nfc(&field, key, value.as_str());
    let expr = input
        .stand_ins
        .expression(&field)
        .unwrap_or_else(|| Expr::scalar(value));
    Some(Node::new(key, expr).of(field))
}

fn body(input: &Input<'_>, part: Part, entries: Vec<Node>) -> Vec<Node> {
    let object = input.object;
    let mut body = Vec::new();
    if part != Part::Data {
        body.push(Node::text("api_version", object.api_version()));
        body.push(Node::text("kind", &object.id.kind));
    }
    let mut metadata = vec![Node::text("name", &object.id.name).of("metadata.name".into())];
    if !object.id.namespace.is_empty() {
        let field = FieldPath::from("metadata.namespace");
        let namespace = input
            .stand_ins
            .expression(&field)
            .unwrap_or_else(|| Expr::Text(object.id.namespace.clone()));
        metadata.push(Node::new("namespace", namespace).of(field));
    }
    body.push(Node::block("metadata", metadata));
    body.push(Node::new(part.attribute(), Expr::Map(entries)).of(part.field()));
    body.push(Node::text("field_manager", part.manager()));
    // Whoever set an entry claims it, and the first edit would conflict with them.
    body.push(Node::code("force", "true"));
    body
}
