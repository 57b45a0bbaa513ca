//! The kubectl form: the cleaned object as YAML, which `kubectl_manifest` applies without a schema.

use serde_json::Value;

use super::attempt::Attempt;
use super::clean::Cleaned;
use super::input::Input;
use super::stand_ins::StandIns;
use super::{lists, manifest, unowned};
use crate::hcl::{Expr, Node, escape_template, fill_placeholders, quote};
use crate::object::{FieldPath, Step, YamlLine, fits_block, print_yaml};
use crate::provider::Form;

pub(super) fn attempt(input: &Input<'_>) -> Attempt {
    let mut attempt = Attempt::new(Form::Kubectl, Form::Kubectl.resource());
    let unwatched = unowned::must_be_written(input, &mut attempt);
    lists::check_repeated_keys(input, &mut attempt);
    // The YAML can escape such text, and a variable cannot.
    for field in input.stand_ins.values.keys() {
        attempt.check_nfc(field, "", field.get(&input.cleaned.body).and_then(Value::as_str));
    }
    let mut cleaned = input.cleaned.clone();
    unwatched.iter().for_each(|field| cleaned.restore(field));

    let document = match input.context.style.yaml_as_tree {
        true => Expr::yaml_encoded(manifest::tree(input, &cleaned, &mut attempt)),
        false => heredoc(input, cleaned),
    };
    // Its field manager stays `kubectl`. Under any other name it removes the last-applied annotation, and with that
    // the evidence of which defaults a person set.
    attempt.body = vec![
        Node::new("yaml_body", document),
        Node::code("server_side_apply", "true"),
        Node::code("force_conflicts", "true"),
        Node::code("wait_for_rollout", "false"),
    ];
    if !unwatched.is_empty() {
        let names = unwatched.iter().map(|field| Node::text("", dotted(field))).collect();
        attempt
            .body
            .push(Node::new("ignore_fields", Expr::List(names)).commented("Others change these."));
    }
    attempt.restored.extend(unwatched);
    attempt
}

fn heredoc(input: &Input<'_>, mut cleaned: Cleaned) -> Expr {
    let StandIns { values, templates, .. } = &input.stand_ins;
    let mut values = values.clone();
    let mut body = std::mem::take(&mut cleaned.body);
    for (field, (template, codes)) in templates {
        if fits_block(template) {
            field.set(&mut body, template.as_str().into());
        } else {
            // The heredoc has to stay YAML as it is, since the next export reads it back.
            let quoted = quote(template).replace(": ", ":\\u0020").replace(" #", "\\u0020#");
            values.insert(field.clone(), interpolate(&quoted, codes));
        }
    }
    for field in values.keys() {
        field.set(&mut body, Value::Null);
    }
    let as_hcl = |YamlLine { text, field }| {
        let line = if let Some((code, lead)) = values.get(&field).zip(text.strip_suffix("null")) {
            format!("{}${{jsonencode({code})}}", escape_template(lead))
        } else if let Some((_, codes)) = templates.get(&field) {
            interpolate(&escape_template(&text), codes)
        } else {
            escape_template(&text).into_owned()
        };
        (line, field)
    };
    let lines = print_yaml(&body, &|field| cleaned.writes(field));
    Expr::Yaml(lines.into_iter().map(as_hcl).collect())
}

fn interpolate(escaped: &str, codes: &[String]) -> String {
    let interpolations: Vec<_> = codes.iter().map(|code| format!("${{{code}}}")).collect();
    fill_placeholders(escaped, &interpolations)
}

/// A path as `ignore_fields` takes it.
fn dotted(field: &FieldPath) -> String {
    let word = |step| match step {
        Step::Key(key) | Step::Named(key) => key,
        Step::Index(index) => index.to_string(),
    };
    field.steps().into_iter().map(word).collect::<Vec<_>>().join(".")
}
