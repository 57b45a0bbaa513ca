//! Predicting where `kubernetes_manifest` fails, from the object and its schema.

use std::collections::BTreeSet;

use serde_json::Value;

use super::attempt::{Attempt, Harm};
use super::clean::Cleaned;
use super::injected::gets_token_volume;
use super::input::Input;
use super::panics;
use super::store::{child_schema, is_undeclared};
use crate::diagnostic::{Code, Reason};
use crate::object::{FieldPath, entries, items};
use crate::schema::Schema;

/// From here on the provider turns an int-or-string integer into text.
const LARGEST_INT_OR_STRING: u64 = 1 << 31;

/// A server rounds such a number where it holds a float, and the provider takes none that 64 bits cannot hold.
const HUGE: f64 = 9e18;

/// Records the problems, and returns the fields that `computed_fields` must name.
pub(super) fn check(input: &Input<'_>, cleaned: &Cleaned, attempt: &mut Attempt) -> BTreeSet<FieldPath> {
    let mut check = Check {
        input,
        cleaned,
        attempt,
        computed: BTreeSet::new(),
    };
    check.whole_object();
    match input.schema {
        // The provider has no type for the schemas inside a CRD, and passes them through.
        Some(_) if input.object.id.is_crd() => check.schemaless(&cleaned.body, &FieldPath::default()),
        Some(schema) => {
            check.walk(&cleaned.body, schema, &FieldPath::default(), false);
            panics::check(&cleaned.body, schema, check.attempt);
        }
        None => check.schemaless(&cleaned.body, &FieldPath::default()),
    }
    check.computed
}

struct Check<'a> {
    input: &'a Input<'a>,
    cleaned: &'a Cleaned,
    attempt: &'a mut Attempt,
    computed: BTreeSet<FieldPath>,
}

impl Check<'_> {
    fn whole_object(&mut self) {
        let Input {
            object,
            context,
            schema,
            ..
        } = self.input;
        let cleaned = self.cleaned;
        let (id, root) = (&object.id, FieldPath::default());
        if id.is_secret() && !context.style.map_only {
            self.attempt.problem(
                Code::SecretInPlan,
                Harm::Unsafe,
                &root,
                "prints a Secret's values in its plan",
            );
        } else if id.is("apps", "DaemonSet") {
            self.fails(
                Harm::Loud,
                &root,
                "applies each edit of a DaemonSet's pods, but then reports an inconsistent result",
            );
        } else if id.is("", "Pod") && gets_token_volume(object, context.facts) {
            self.fails(
                Harm::Loud,
                &"spec.volumes".into(),
                "reports an inconsistent result when admission adds the token volume",
            );
        } else if schema.is_some_and(|schema| !schema.has_properties()) {
            let harm = if context.adopting { Harm::Unsafe } else { Harm::Loud };
            self.fails(
                harm,
                &root,
                "destroys and creates an object whose CRD declares no fields, on import and on every edit",
            );
        }
        if context.adopting && id.name.contains([',', '=']) {
            self.fails(
                Harm::Unsafe,
                &"metadata.name".into(),
                "cannot import a name with a comma or an equals sign",
            );
        }
        let extended_on_creation = match (id.group.as_str(), id.kind.as_str()) {
            ("batch", "Job") => "spec.template.metadata.labels",
            ("", "Pod") => "spec.tolerations",
            ("", "PersistentVolume" | "PersistentVolumeClaim") => "metadata.finalizers",
            _ => return,
        };
        let field = FieldPath::from(extended_on_creation);
        if field.get(&cleaned.body).is_some() && cleaned.writes(&field) {
            self.computed.insert(field);
        }
    }

    fn fails(&mut self, harm: Harm, field: &FieldPath, effect: &str) {
        self.attempt.problem(Code::ManifestFails, harm, field, effect);
    }

    fn walk(&mut self, value: &Value, schema: Schema<'_>, path: &FieldPath, in_map: bool) {
        let cleaned = self.cleaned;
        let custom = !schema.is_built_in();
        if custom && in_map && has_empty_object(value, schema.is_schemaless()) {
            self.fails(
                Harm::Unsafe,
                path,
                "does not send an empty object that lies inside a map",
            );
        }
        if custom && schema.is_schemaless() {
            if cleaned
                .omitted
                .iter()
                .any(|(field, reason)| *reason == Reason::Controller && path.covers(field))
            {
                self.computed.insert(path.clone());
            }
            return self.schemaless(value, path);
        }
        let in_map = in_map || custom && !schema.has_properties() && schema.map_values().is_some();
        let mut children = Vec::new();
        match value {
            Value::Object(map) => {
                for (key, child) in map {
                    if custom && is_undeclared(schema, path, key) && cleaned.writes(&path.key(key)) {
                        self.fails(
                            Harm::Unsafe,
                            &path.key(key),
                            "fails the plan on a field that the CRD does not declare",
                        );
                    } else if !(path.is_root() && matches!(key.as_str(), "apiVersion" | "kind")) {
                        children.push((child, child_schema(schema, path, key), path.key(key)));
                    }
                }
            }
            Value::Array(list) => {
                children.extend(
                    list.iter()
                        .enumerate()
                        .map(|(index, item)| (item, schema.item(), path.index(index))),
                );
            }
            _ => self.scalar(value, schema, path),
        }
        for (child, child_schema, field) in children {
            if cleaned.writes(&field) {
                self.walk(child, child_schema, &field, in_map);
            } else if !schema.has_properties()
                && cleaned.omitted.get(&field) != Some(&Reason::Empty)
                && !matches!(path.as_str(), "metadata.labels" | "metadata.annotations")
            {
                // A map or a list that is written must equal the server's copy.
                self.computed.insert(path.clone());
            }
        }
    }

    fn scalar(&mut self, value: &Value, schema: Schema<'_>, path: &FieldPath) {
        match value {
            Value::Null => self.schemaless(value, path),
            Value::String(text)
                if (schema.is_int_or_string() || schema.has_int_or_string_format()) && text.parse::<i64>().is_ok() =>
            {
                self.fails(Harm::Unsafe, path, "sends this text as a number")
            }
            Value::Number(number)
                if schema.is_int_or_string()
                    && number
                        .as_i64()
                        .is_none_or(|whole| whole.unsigned_abs() >= LARGEST_INT_OR_STRING) =>
            {
                self.fails(Harm::Unsafe, path, "sends this number as text");
            }
            Value::Number(number) if !number.is_i64() => self.schemaless(value, path),
            _ => {}
        }
    }

    /// What fails whatever the schema says, and where there is none.
    fn schemaless(&mut self, value: &Value, path: &FieldPath) {
        if !has_null_or_huge_number(value) || !self.cleaned.writes(path) {
            return;
        }
        if value.is_null() {
            let harm = if self.input.context.adopting {
                Harm::Unsafe
            } else {
                Harm::Loud
            };
            self.fails(harm, path, "cannot send a null, which differs from absence here");
        } else if value.is_number() {
            self.fails(Harm::Unsafe, path, "fails on a number this large");
        }
        for (key, child) in entries(value) {
            self.schemaless(child, &path.key(key));
        }
        for (index, item) in items(value).iter().enumerate() {
            self.schemaless(item, &path.index(index));
        }
    }
}

fn has_null_or_huge_number(value: &Value) -> bool {
    value.is_null()
        || value.as_f64().is_some_and(|number| number.abs() > HUGE)
        || entries(value).any(|(_, child)| has_null_or_huge_number(child))
        || items(value).iter().any(has_null_or_huge_number)
}

fn has_empty_object(value: &Value, at_any_depth: bool) -> bool {
    value.as_object().is_some_and(|map| map.values().all(Value::is_null))
        || at_any_depth
            && entries(value)
                .map(|(_, child)| child)
                .chain(items(value))
                .any(|child| has_empty_object(child, true))
}
