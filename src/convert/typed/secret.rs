//! A Secret's values in the typed resource, which takes text decoded and anything else as base64.

use crate::convert::attempt::Attempt;
use crate::convert::input::Input;
use crate::hcl::{Expr, Node};
use crate::object::FieldPath;
use crate::provider::WriteOnly;

const RAISE: &str = "Raise the revision with each change of the values, or they are not sent.";
const NO_VALUES: &str = "These keep what others write into it out of the state. A new revision would empty it.";

pub(super) fn data(input: &Input<'_>, attempt: &mut Attempt, nodes: &mut Vec<Node>) {
    if input.is_write_only() {
        return;
    }
    let data = FieldPath::from("data");
    for part in &input.stand_ins.secret {
        let value = match &part.variable {
            Some(name) => Expr::Code(format!("var.{name}")),
            None => Expr::Map(
                part.values
                    .iter()
                    .map(|(key, value)| Node::new(key, Expr::scalar(value)).of(data.key(key)))
                    .collect(),
            ),
        };
        nodes.push(Node::new(if part.is_binary { "binary_data" } else { "data" }, value).of(data.clone()));
        if part.is_binary && input.context.adopting && input.object.body["immutable"] == true {
            attempt.alters(
                &data,
                "imports binary values as text, and would replace an immutable Secret to correct that",
            );
        }
    }
}

/// Adds the write-only attributes. Even a Secret with no values of its own needs them, or the provider reads what it has.
pub(super) fn write_only(input: &Input<'_>, attempt: &mut Attempt) {
    let variable = |is_binary: bool| {
        let part = input.stand_ins.secret.iter().find(|part| part.is_binary == is_binary)?;
        Some(format!("var.{}", part.variable.as_ref()?))
    };
    let (attributes, code, comment) = match (variable(false), variable(true)) {
        (Some(texts), Some(binary)) => (WriteOnly::BASE64, WriteOnly::joined(&texts, &binary), RAISE),
        (None, Some(binary)) => (WriteOnly::BASE64, binary, RAISE),
        (Some(texts), None) => (WriteOnly::TEXT, texts, RAISE),
        (None, None) => (WriteOnly::TEXT, "{}".into(), NO_VALUES),
    };
    attempt.body.extend([
        Node::code(attributes.values, code).of("data".into()).commented(comment),
        Node::code(attributes.revision, "1"),
    ]);
    // No plan sees the values, so there is nothing to ignore.
    let is_about_values = |attribute: &str| attribute == "data" || attribute.starts_with("data[");
    attempt.ignored.retain(|(attribute, _)| !is_about_values(attribute));
}
