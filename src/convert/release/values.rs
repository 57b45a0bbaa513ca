//! Sharing a release's values out: most to a file, integers to `set`, and credentials to variables.
//!
//! Nothing names a list item by its position, since an insert would then give its value to another item.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::integers::set_integers;
use super::sensitive::{SortedValues, take_out, variable_name};
use super::{in_module, template_path, value_at, values_path};
use crate::convert::{Context, Variable};
use crate::diagnostic::{Diagnostic, FieldDecision, ObjectDecisions};
use crate::hcl::{Expr, Node, escape_template, is_identifier};
use crate::helm::{ESCAPED_IN_VALUES, merge_values, set_name};
use crate::object::{
    FieldPath, FieldPattern, Object, ObjectId, Release, Step, VALUES, YamlLine, first_free, is_nfc, print_yaml,
    printable, spelling, yaml_text,
};

const TEMPLATE_HEADER: &str = "# The lists that hold a sensitive value. Terraform fills this template in.\n";

#[derive(Default)]
pub(super) struct Values {
    /// `values`, `set` and `set_sensitive`.
    pub nodes: Vec<Node>,
    /// Each after its path from the root module.
    pub files: Vec<(String, String)>,
    pub variables: Vec<Variable>,
    pub credentials: BTreeSet<FieldPath>,
    /// The credentials that the provider fails to hide in a plan.
    pub printed: Vec<FieldPath>,
    pub findings: Vec<Diagnostic>,
    pub idle_decisions: Vec<String>,
}

/// The credentials, by what carries them to the chart.
#[derive(Default)]
struct Carriers {
    /// Through `set_sensitive`, which takes text outside lists.
    settings: Vec<FieldPath>,
    /// Through the template, which has their whole lists.
    in_lists: Vec<FieldPath>,
    /// The places that go whole into a variable with a YAML document: a number, or text that Terraform would normalise.
    documents: BTreeSet<FieldPath>,
}

impl Values {
    pub fn of(object: &Object, release: &Release, context: &Context<'_>, decided: &ObjectDecisions) -> Self {
        let (all, stem) = (&release.values, &context.label.stem);
        let sorted = SortedValues::of(object, release, context, decided);
        let mut values = Self {
            findings: sorted.findings(),
            credentials: sorted.hidden.clone(),
            idle_decisions: idle_decisions(object, decided),
            ..Self::default()
        };
        let carriers = Carriers::of(&values.credentials, all);
        let lists: BTreeSet<_> = carriers.in_lists.iter().map(outside_lists).collect();
        let integers = context.facts.study(&release.id).into_iter();
        let mut integers: Vec<_> = integers.flat_map(|study| &study.integers).collect();
        integers.retain(|field| !carriers.documents.contains(&outside_lists(field)));

        let landfalls = sorted.without_users_settings(all);
        let outside_any_list = integers.iter().copied().filter(|field| outside_lists(field) == **field);
        let moved = carriers
            .settings
            .iter()
            .chain(&carriers.documents)
            .chain(outside_any_list);
        let file = file_without(landfalls.clone(), &moved.collect(), &lists, stem);
        values.files.push((values_path(stem), file));

        let mut sources = vec![Node::code("", format!("file({})", in_module(&values_path(stem))))];
        if !lists.is_empty() {
            sources.push(values.add_template(release, context, &carriers.in_lists, only(&lists, &landfalls)));
        }
        for field in &carriers.documents {
            let document = yaml_text(&only([field], all));
            let variable = values.add_variable(release, context, field, document);
            sources.push(Node::code("", format!("var.{variable}")));
        }
        values
            .nodes
            .push(Node::new("values", Expr::List(sources)).of(VALUES.into()));
        let file_of = |field: &FieldPath| match lists.contains(&outside_lists(field)) {
            true => template_path(stem),
            false => values_path(stem),
        };
        values.nodes.extend(set_integers(&integers, all, &file_of));
        values.add_settings(release, context, &carriers.settings);

        // The provider hides only what it finds by splitting a name at its dots.
        let is_hidden = |field: &&FieldPath| carriers.settings.contains(field) && !set_name(field).contains('\\');
        values.printed = values.credentials.iter().filter(|it| !is_hidden(it)).cloned().collect();
        values
    }

    fn add_settings(&mut self, release: &Release, context: &Context<'_>, fields: &[FieldPath]) {
        if fields.is_empty() {
            return;
        }
        let entry = |field: &FieldPath| {
            let variable = self.add_variable(release, context, field, spelling(value_at(field, &release.values)));
            Node::code(&set_name(field), format!("var.{variable}")).of(field.among_values())
        };
        let by_name = Expr::Map(fields.iter().map(entry).collect());
        let escaped = format!(r#"replace(value, {ESCAPED_IN_VALUES}, "\\$0")"#);
        let settings = Expr::wrapped(
            "[for name, value in ",
            by_name,
            format!(r#" : {{ name = name, type = "string", value = {escaped} }}]"#),
        );
        let reason = "Helm reads these as it does --set, so their commas and backslashes are escaped.";
        self.nodes.push(Node::new("set_sensitive", settings).commented(reason));
    }

    /// Gives the item of `values` that fills it in. `lists` has nothing but the lists that hold the credentials.
    fn add_template(
        &mut self,
        release: &Release,
        context: &Context<'_>,
        credentials: &[FieldPath],
        mut lists: Value,
    ) -> Node {
        let stem = &context.label.stem;
        let (mut arguments, mut codes) = (Vec::new(), Vec::new());
        for field in credentials {
            let value = value_at(field, &release.values);
            let variable = self.add_variable(release, context, field, spelling(value));
            let short = variable
                .strip_prefix(&format!("{stem}_"))
                .filter(|it| is_identifier(it));
            let name = short.unwrap_or(&variable);
            let code = if value.is_number() {
                format!("tonumber({name})")
            } else {
                name.into()
            };
            codes.push((field, code));
            arguments.push(Node::code(name, format!("var.{variable}")).of(field.among_values()));
            field.set(&mut lists, Value::Null);
        }
        let line = |YamlLine { text, field }| {
            let code = codes.iter().find(|(credential, _)| **credential == field);
            match code.zip(text.strip_suffix("null")) {
                Some(((_, code), lead)) => format!("{}${{jsonencode({code})}}\n", escape_template(lead)),
                None => format!("{}\n", escape_template(&text)),
            }
        };
        let lines: String = print_yaml(&lists, &|_| true).into_iter().map(line).collect();
        let path = template_path(stem);
        let call = Expr::wrapped(
            format!("templatefile({}, ", in_module(&path)),
            Expr::Map(arguments),
            ")",
        );
        self.files.push((path, TEMPLATE_HEADER.to_owned() + &lines));
        Node::new("", call)
    }

    /// Gives its name.
    fn add_variable(&mut self, release: &Release, context: &Context<'_>, field: &FieldPath, text: String) -> String {
        let is_taken = |name: &str| self.variables.iter().any(|variable| variable.name == name);
        let name = first_free(&variable_name(context, field, &release.values), is_taken);
        let is_document = text != spelling(value_at(field, &release.values));
        let form = if is_document {
            ", as a YAML document of values"
        } else {
            ""
        };
        let ObjectId {
            namespace,
            name: release_name,
            ..
        } = &release.id;
        let place = field.pattern(&release.values);
        self.variables.push(Variable {
            name: name.clone(),
            description: format!("{place} of the Helm release {namespace}/{release_name}{form}"),
            value: text.into(),
            is_sensitive: true,
            is_ephemeral: false,
        });
        name
    }
}

impl Carriers {
    fn of(credentials: &BTreeSet<FieldPath>, all: &Value) -> Self {
        let mut carriers = Self::default();
        for field in credentials {
            let value = value_at(field, all);
            let is_in_list = outside_lists(field) != *field;
            let is_kept_as_it_is = is_nfc(&spelling(value)) && is_nfc(field.as_str());
            if is_kept_as_it_is && is_in_list {
                carriers.in_lists.push(field.clone());
            } else if is_kept_as_it_is && value.is_string() {
                carriers.settings.push(field.clone());
            } else {
                carriers.documents.insert(outside_lists(field));
            }
        }
        // A document can only replace a list as a whole.
        carriers
            .in_lists
            .retain(|field| !carriers.documents.contains(&outside_lists(field)));
        carriers
    }
}

/// The outermost list that holds the field, or else the field itself.
fn outside_lists(field: &FieldPath) -> FieldPath {
    let keys = field
        .steps()
        .into_iter()
        .take_while(|step| matches!(step, Step::Key(_)));
    FieldPath::of_steps(&Vec::from_iter(keys))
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

/// The values with nothing but these fields, which lie in no list.
fn only<'a>(fields: impl IntoIterator<Item = &'a FieldPath>, all: &Value) -> Value {
    let wrap = |inner, step| match step {
        Step::Key(key) => json!({key: inner}),
        _ => inner,
    };
    let mut kept = json!({});
    for field in fields {
        let alone = field.steps().into_iter().rev().fold(value_at(field, all).clone(), wrap);
        merge_values(&mut kept, alone);
    }
    kept
}

/// A null or an empty map stays, since either can undo a default of the chart.
fn file_without(mut rest: Value, in_hcl: &BTreeSet<&FieldPath>, lists: &BTreeSet<FieldPath>, stem: &str) -> String {
    let mut header = String::new();
    for field in in_hcl {
        header += &format!("# The HCL sets {}.\n", printable(field.as_str()));
        take_out(field, &mut rest);
    }
    for list in lists {
        header += &format!("# {} has {}.\n", template_path(stem), printable(list.as_str()));
        take_out(list, &mut rest);
    }
    header + &yaml_text(&rest)
}
