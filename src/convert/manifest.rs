//! The manifest form: the cleaned object as the value of `kubernetes_manifest`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::attempt::Attempt;
use super::clean::Cleaned;
use super::input::Input;
use super::{echo, hazards, lists, unowned};
use crate::diagnostic::Reason;
use crate::hcl::{Expr, Node};
use crate::object::{FieldPath, entries_in_reading_order};
use crate::provider::Form;

pub(super) fn attempt(input: &Input<'_>) -> Attempt {
    let mut attempt = Attempt::new(Form::Manifest, Form::Manifest.resource());
    let unwatched = unowned::must_be_written(input, &mut attempt);
    let cleaned = with_needed_fields(input, &unwatched, &mut attempt);
    let manifest = Node::new("manifest", tree(input, &cleaned, &mut attempt));
    attempt.body.push(manifest);

    lists::check_unwritten(input, &mut attempt);
    lists::check_repeated_keys(input, &mut attempt);
    let mut computed = hazards::check(input, &cleaned, &mut attempt);
    computed.extend(unwatched.iter().filter_map(FieldPath::parent));
    computed.extend(input.object.id.restart_annotations());
    attempt.body.extend(computed_fields(&computed));
    if input.context.adopting {
        // Whoever made the object owns its fields, and the first edit would conflict with them.
        attempt.body.push(Node::block(
            "field_manager",
            vec![Node::code("force_conflicts", "true")],
        ));
    }
    attempt
}

/// What is written of the object, as an HCL value.
pub(super) fn tree(input: &Input<'_>, cleaned: &Cleaned, attempt: &mut Attempt) -> Expr {
    let mut writer = Writer {
        input,
        cleaned,
        attempt,
    };
    writer.node("", &cleaned.body, FieldPath::default()).value
}

/// The cleaned object, with what this form cannot leave out.
fn with_needed_fields<'a>(input: &'a Input<'_>, unwatched: &[FieldPath], attempt: &mut Attempt) -> Cow<'a, Cleaned> {
    let mut cleaned = Cow::Borrowed(&input.cleaned);
    let mut needed = unwatched.to_vec();
    for (field, default) in echo::needed_defaults(input) {
        match cleaned.omitted.get(&field) {
            Some(Reason::Default) => {}
            None | Some(Reason::Empty) => field.set(&mut cleaned.to_mut().body, default),
            Some(_) => continue,
        }
        needed.push(field);
    }
    for field in &needed {
        cleaned.to_mut().restore(field);
    }
    attempt.restored.extend(needed);
    cleaned
}

fn computed_fields(computed: &BTreeSet<FieldPath>) -> Option<Node> {
    if computed.is_empty() {
        return None;
    }
    // Naming any field replaces the provider's own two.
    let fields = ["metadata.labels", "metadata.annotations"]
        .into_iter()
        .chain(computed.iter().map(FieldPath::as_str));
    let list = Expr::List(fields.map(|field| Node::text("", field)).collect());
    Some(Node::new("computed_fields", list).commented("The cluster adds entries of its own to these."))
}

struct Writer<'a> {
    input: &'a Input<'a>,
    cleaned: &'a Cleaned,
    attempt: &'a mut Attempt,
}

impl Writer<'_> {
    fn node(&mut self, name: &str, value: &Value, field: FieldPath) -> Node {
        self.attempt.check_nfc(&field, name, value.as_str());
        let input = self.input;
        let mut child = |name: &str, value: &Value, field: FieldPath| {
            self.cleaned.writes(&field).then(|| self.node(name, value, field))
        };
        let expr = match value {
            Value::Object(map) => Expr::Map(
                entries_in_reading_order(map)
                    .into_iter()
                    .filter_map(|(key, value)| child(key, value, field.key(key)))
                    .collect(),
            ),
            Value::Array(list) => Expr::List(
                list.iter()
                    .enumerate()
                    .filter_map(|(index, item)| child("", item, field.index(index)))
                    .collect(),
            ),
            _ => input
                .stand_ins
                .expression(&field)
                .unwrap_or_else(|| Expr::scalar(value)),
        };
        Node {
            field: (!input.context.style.without_line_map).then_some(field),
            ..Node::new(name, expr)
        }
    }
}
