//! Deciding which of a release's values stay out of its values file.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::template_path;
use crate::convert::Context;
use crate::convert::credentials::{Treatment, finding};
use crate::diagnostic::{Diagnostic, FieldDecision, ObjectDecisions};
use crate::hcl::{outline, quote, variables_in};
use crate::helm::{set_name, values_of_resource};
use crate::object::{FieldPath, Object, Release, Step, scalars_in, snake, text_of};

#[derive(Default)]
pub(super) struct SortedValues {
    /// A variable stands for each.
    pub hidden: BTreeSet<FieldPath>,
    /// Credentials that the values file has already, and that nobody has decided on.
    in_folder: Vec<FieldPath>,
    /// The user's own entries in the block set these, from sensitive values.
    set_by_user: Vec<FieldPath>,
    /// The values file as it was last generated.
    file_before: Value,
}

impl SortedValues {
    pub fn of(object: &Object, release: &Release, context: &Context<'_>, decided: &ObjectDecisions) -> Self {
        let mut sorted = Self {
            file_before: file_before(context),
            ..Self::default()
        };
        let earlier = context.earlier;
        let variables_before = earlier.and_then(|it| variables_in(it.block?)).unwrap_or_default();
        let all = &release.values;
        let scalars = scalars_in(all);
        let users = UsersCode::of(
            context,
            &Vec::from_iter(scalars.iter().map(|(field, _)| set_name(field))),
        );
        for (field, value) in scalars {
            if !value.is_string() && !value.is_number() {
                continue;
            }
            let pattern = field.among_values().pattern(&object.body);
            let is_in_file = field
                .pattern(all)
                .resolve(&sorted.file_before)
                .and_then(|it| it.get(&sorted.file_before))
                == Some(value);
            let is_credential = release.credentials().binary_search(&field).is_ok();
            let is_known = context.facts.sensitive.is_in(text_of(value));
            // What the last export made a variable stays one, even if this export has not read what it copies.
            let was_variable = variables_before.contains(&variable_name(context, &field, all))
                && earlier.is_some_and(|earlier| !earlier.decided.fields.contains_key(&pattern));
            let may_be_users = users.gives_unnamed_values && value.is_string();
            match decided.fields.get(&pattern) {
                _ if users.names.contains(&set_name(&field)) => sorted.set_by_user.push(field),
                Some(FieldDecision::Keep) => {}
                Some(FieldDecision::Variable) => drop(sorted.hidden.insert(field)),
                _ if is_in_file && is_credential => sorted.in_folder.push(field),
                _ if is_credential || is_known || was_variable || may_be_users && !is_in_file => {
                    sorted.hidden.insert(field);
                }
                _ => {}
            }
        }
        sorted
    }

    pub fn findings(&self) -> Vec<Diagnostic> {
        let in_folder = self.in_folder.iter();
        in_folder
            .map(|field| finding(&field.among_values(), "this value", Treatment::InFolder))
            .collect()
    }

    /// The values, with the places that the user's entries set as the file had them. Any change would be an upgrade.
    pub fn without_users_settings(&self, all: &Value) -> Value {
        let mut rest = all.clone();
        for field in &self.set_by_user {
            if let Some(before) = field.get(&self.file_before) {
                field.set(&mut rest, before.clone());
                continue;
            }
            take_out(field, &mut rest);
            for around in std::iter::successors(field.parent(), FieldPath::parent) {
                let is_left_empty = around.get(&rest) == Some(&json!({})) && around.last_key().is_some();
                if is_left_empty && around.get(&self.file_before).is_none() {
                    take_out(&around, &mut rest);
                }
            }
        }
        rest
    }
}

/// What people have added to the block that gives the chart sensitive values.
#[derive(Default)]
struct UsersCode {
    /// The names of their entries under `set_sensitive`, and of others that read a sensitive variable.
    names: Vec<String>,
    /// Whether other code of theirs does, so that any new value may come from there.
    gives_unnamed_values: bool,
}

impl UsersCode {
    /// `names` are those of all the release's values, as `--set` has them.
    fn of(context: &Context<'_>, names: &[String]) -> Self {
        let mut users = Self::default();
        let Some((on_disk, generated)) = context.earlier.and_then(|it| it.on_disk.zip(it.block)) else {
            return users;
        };
        let own_variable = format!("var.{}_", context.label.stem);
        let blocks = outline(on_disk).unwrap_or_default();
        for attribute in blocks.iter().flat_map(|block| &block.children) {
            let is_set = attribute.name.starts_with("set");
            // An entry is an item of a list, or else a line of an expression.
            let entries: Vec<_> = match attribute.children.is_empty() {
                true => on_disk[attribute.value.clone()].lines().collect(),
                false => attribute.children.iter().map(|it| &on_disk[it.span.clone()]).collect(),
            };
            for entry in entries.into_iter().filter(|_| is_set || attribute.name == "values") {
                let is_added = !generated.contains(entry.trim()) && !entry.contains(&own_variable);
                let is_sensitive = attribute.name == "set_sensitive" && is_added && entry.contains('=');
                if !is_sensitive && !context.users_variables.is_read_in(entry) {
                    continue;
                }
                let is_named = |name: &&String| {
                    entry.contains(&quote(name)) || entry.split('=').next().is_some_and(|key| key.trim() == *name)
                };
                match names.iter().find(is_named).filter(|_| is_set) {
                    Some(name) => users.names.push(name.clone()),
                    None => users.gives_unnamed_values = true,
                }
            }
        }
        users
    }
}

/// The values that the files of the last export had in plain text.
fn file_before(context: &Context<'_>) -> Value {
    let template = template_path(&context.label.stem);
    let files = context.earlier.iter().flat_map(|earlier| &earlier.files);
    let plain = |(path, text): &(&str, &str)| match *path == template {
        true => text.replace("$${", "${").replace("%%{", "%{"),
        false => text.to_string(),
    };
    values_of_resource(&json!({"values": Vec::from_iter(files.map(plain))})).unwrap_or_default()
}

pub(super) fn variable_name(context: &Context<'_>, field: &FieldPath, all: &Value) -> String {
    let words = field.pattern(all).steps().into_iter().map(|step| match step {
        Step::Key(key) if key == "value" => String::new(),
        Step::Key(word) | Step::Named(word) => word.to_snake_case(),
        Step::Index(index) => index.to_string(),
    });
    format!("{}_{}", context.label.stem, snake(&words.collect::<Vec<_>>().join("_")))
}

/// A list item keeps its place, as an empty text.
pub(super) fn take_out(field: &FieldPath, values: &mut Value) {
    let map = field
        .parent()
        .and_then(|parent| parent.get_mut(values)?.as_object_mut());
    match map.zip(field.last_key()) {
        Some((map, key)) => drop(map.remove(&key)),
        None => field.set(values, "".into()),
    }
}
