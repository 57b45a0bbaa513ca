//! Sharing a release's values out: most to a file, integers to `set`, and credentials to variables.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::sensitive::{SortedValues, take_out, variable_name};
use super::{in_module, values_path};
use crate::convert::{Context, Variable};
use crate::finding::{FieldDecision, Finding, ObjectDecisions};
use crate::hcl::{Expr, Node};
use crate::helm::{ESCAPED_IN_VALUES, set_name};
use crate::object::{
    FieldPath, FieldPattern, Object, ObjectId, Release, Step, VALUES, first_free, is_nfc, printable, yaml_text,
};

#[derive(Default)]
pub(super) struct Values {
    /// `values`, `set` and `set_sensitive`.
    pub nodes: Vec<Node>,
    pub file: String,
    pub variables: Vec<Variable>,
    pub credentials: BTreeSet<FieldPath>,
    /// The credentials that the provider fails to hide in a plan.
    pub printed: Vec<FieldPath>,
    pub findings: Vec<Finding>,
    pub idle_decisions: Vec<String>,
}

impl Values {
    pub fn of(object: &Object, release: &Release, context: &Context<'_>, decided: &ObjectDecisions) -> Self {
        let all = &release.values;
        let sorted = SortedValues::of(object, release, context, decided);
        let mut values = Self {
            findings: sorted.findings(),
            credentials: sorted.hidden.clone(),
            idle_decisions: idle_decisions(object, decided),
            ..Self::default()
        };
        let (plain, documents) = by_carrier(&values.credentials, all);
        let is_in_a_document = |field: &&FieldPath| documents.iter().any(|document| document.covers(field));
        let integers = context
            .facts
            .study(&release.id)
            .into_iter()
            .flat_map(|study| &study.integers);
        let integers: Vec<_> = integers.filter(|field| !is_in_a_document(field)).collect();

        let file = format!("file({})", in_module(&values_path(&context.label.stem)));
        let mut sources = vec![Node::code("", file)];
        for field in &documents {
            let value = yaml_text(&only(field, all)).into();
            sources.push(Node::code("", values.add_variable(release, context, field, value)));
        }
        values
            .nodes
            .push(Node::new("values", Expr::List(sources)).of(VALUES.into()));

        let integer = |field: &&FieldPath| entry(field, vec![Node::text("value", value_at(field, all).to_string())]);
        if !integers.is_empty() {
            let set = Node::new("set", Expr::List(integers.iter().map(integer).collect()));
            values
                .nodes
                .push(set.commented("The chart would get these as floats from the file."));
        }
        let mut sensitive = Vec::new();
        for field in &plain {
            let variable = values.add_variable(release, context, field, value_at(field, all).clone());
            let escaped = format!(r#"replace({variable}, {ESCAPED_IN_VALUES}, "\\$0")"#);
            sensitive.push(entry(
                field,
                vec![Node::text("type", "string"), Node::code("value", escaped)],
            ));
        }
        if !sensitive.is_empty() {
            let set = Node::new("set_sensitive", Expr::List(sensitive));
            values
                .nodes
                .push(set.commented("Helm reads these as it does --set, so their commas and backslashes are escaped."));
        }

        // The provider hides only what it finds by splitting a name at its dots.
        let is_hidden = |field: &FieldPath| plain.contains(field) && !set_name(field).contains(['\\', '[']);
        values.printed = values
            .credentials
            .iter()
            .filter(|field| !is_hidden(field))
            .cloned()
            .collect();
        let moved = plain.iter().chain(&documents).chain(integers).collect();
        values.file = file_without(sorted.without_users_settings(all), &moved);
        values
    }

    /// Gives the expression that reads it.
    fn add_variable(&mut self, release: &Release, context: &Context<'_>, field: &FieldPath, value: Value) -> String {
        let is_taken = |name: &str| self.variables.iter().any(|variable| variable.name == name);
        let name = first_free(&variable_name(context, field, &release.values), is_taken);
        let form = if value == *value_at(field, &release.values) {
            ""
        } else {
            ", as a YAML document of values"
        };
        let ObjectId {
            namespace,
            name: release,
            ..
        } = &release.id;
        let description = format!("{field} of the Helm release {namespace}/{release}{form}");
        let expression = format!("var.{name}");
        self.variables.push(Variable {
            name,
            description,
            value,
            is_sensitive: true,
        });
        expression
    }
}

/// The credentials that `set_sensitive` carries exactly, and the places that go whole into a YAML document instead.
/// That is for a number, and for text that Terraform would normalise. A document can only replace a list as a whole.
fn by_carrier(credentials: &BTreeSet<FieldPath>, all: &Value) -> (Vec<FieldPath>, BTreeSet<FieldPath>) {
    let is_plain = |field: &&FieldPath| value_at(field, all).as_str().is_some_and(is_nfc) && is_nfc(field.as_str());
    let (mut plain, others): (Vec<_>, Vec<_>) = credentials.iter().partition(is_plain);
    let outside_lists = |field: &FieldPath| {
        let keys: Vec<_> = field
            .steps()
            .into_iter()
            .take_while(|step| matches!(step, Step::Key(_)))
            .collect();
        FieldPath::of_steps(&keys)
    };
    let documents: BTreeSet<_> = others.into_iter().map(outside_lists).collect();
    plain.retain(|field| !documents.iter().any(|document| document.covers(field)));
    (plain.into_iter().cloned().collect(), documents)
}

fn idle_decisions(object: &Object, decided: &ObjectDecisions) -> Vec<String> {
    let is_idle = |(pattern, decision): &(&FieldPattern, &FieldDecision)| {
        let field = pattern
            .resolve(&object.body)
            .filter(|it| FieldPath::from(VALUES).covers(it));
        let value = field.and_then(|field| field.get(&object.body));
        let is_plain = value.is_some_and(|value| value.is_string() || value.is_number());
        !is_plain || !matches!(decision, FieldDecision::Keep | FieldDecision::Variable)
    };
    let idle = decided.fields.iter().filter(is_idle);
    idle.map(|(pattern, _)| format!("the field {pattern}")).collect()
}

/// An item of `set` or of `set_sensitive`.
fn entry(field: &FieldPath, rest: Vec<Node>) -> Node {
    let attributes = std::iter::once(Node::text("name", set_name(field))).chain(rest);
    Node::new("", Expr::Map(attributes.collect())).of(field.among_values())
}

pub(super) fn value_at<'a>(field: &FieldPath, all: &'a Value) -> &'a Value {
    field.get(all).unwrap_or(&Value::Null)
}

/// The values with nothing but this field, which lies in no list.
fn only(field: &FieldPath, all: &Value) -> Value {
    let wrap = |inner, step| match step {
        Step::Key(key) => json!({key: inner}),
        _ => inner,
    };
    field.steps().into_iter().rev().fold(value_at(field, all).clone(), wrap)
}

/// A null or an empty map stays, since either can undo a default of the chart.
fn file_without(mut rest: Value, moved: &BTreeSet<&FieldPath>) -> String {
    let mut header = String::new();
    for field in moved {
        header += &format!("# The HCL sets {}.\n", printable(field.as_str()));
        take_out(field, &mut rest);
    }
    header + &yaml_text(&rest)
}
