//! Finding the fields that must be variables although no decision names them, because their values are sensitive.

use super::Context;
use super::clean::Cleaned;
use super::spelling::Spellings;
use crate::config::SecretMode;
use crate::diagnostic::{Choice, Code, Diagnostic, FieldDecision, Level, ObjectDecisions};
use crate::object::{FieldPath, FieldPattern, Object, Step, entries, items, snake, text_of, texts_in};

pub(super) fn sensitive_copies(
    object: &Object,
    context: &Context<'_>,
    cleaned: &Cleaned,
    decided: &ObjectDecisions,
    spellings: &Spellings<'_>,
) -> Vec<FieldPath> {
    let body = &cleaned.body;
    let mut fields = meant_by_stale_decisions(cleaned, decided);
    fields.extend(still_variables(context, cleaned, spellings));
    fields.extend(fed_by_users_variables(context, cleaned, spellings));
    if context.settings.secrets != SecretMode::Inline {
        fields.extend(texts_in(body, &|text| context.facts.sensitive.is_in(text)));
    }
    let is_decided = |field: &FieldPath| {
        let settles = |decision: &FieldDecision| matches!(decision, FieldDecision::Keep | FieldDecision::Variable);
        cleaned
            .decisions
            .iter()
            .any(|(decided, decision)| decided == field && settles(decision))
    };
    fields.retain(|field| cleaned.reaches(field) && !is_secrets_own(object, field) && !is_decided(field));
    fields.sort();
    fields.dedup();
    fields
}

/// Whether the field is among the values of a Secret, which have variables of their own.
pub(super) fn is_secrets_own(object: &Object, field: &FieldPath) -> bool {
    object.id.is_secret() && FieldPath::from("data").covers(field)
}

/// The name that a field's variable has, unless another has it already.
pub(super) fn variable_name(context: &Context<'_>, pattern: &FieldPattern) -> String {
    let what = pattern.steps().into_iter().rev().find_map(|step| match step {
        Step::Key(name) | Step::Named(name) if name != "value" => Some(name),
        _ => None,
    });
    format!("{}_{}", context.label.stem, snake(&what.unwrap_or_default()))
}

/// A decision stops matching when a container is renamed, and its value is no less sensitive for that.
fn meant_by_stale_decisions(cleaned: &Cleaned, decided: &ObjectDecisions) -> Vec<FieldPath> {
    let body = &cleaned.body;
    let is_stale = |pattern: &&FieldPattern| pattern.resolve(body).is_none();
    let variables = decided
        .fields
        .iter()
        .filter(|(_, decision)| **decision == FieldDecision::Variable);
    let stale: Vec<_> = variables.map(|(pattern, _)| pattern).filter(is_stale).collect();
    if stale.is_empty() {
        return Vec::new();
    }
    let mut fields = texts_in(body, &|_| true);
    fields.retain(|field| stale.iter().any(|pattern| pattern.resembles(field, body)));
    fields
}

/// What the last export made a variable stays one, even if this export has not read the Secret that it copies.
fn still_variables(context: &Context<'_>, cleaned: &Cleaned, spellings: &Spellings<'_>) -> Vec<FieldPath> {
    let own_variable = format!("var.{}_", context.label.stem);
    let has_own_variable = |block: &str| block.contains(&own_variable);
    let Some(earlier) = context
        .earlier
        .filter(|earlier| earlier.block.is_some_and(has_own_variable))
    else {
        return Vec::new();
    };
    let mut fields = texts_in(&cleaned.body, &|_| true);
    fields.retain(|field| {
        let pattern = field.pattern(&cleaned.body);
        // Someone has taken that decision back.
        let was_decided = earlier.decided.fields.contains_key(&pattern);
        let variable = format!("var.{}", variable_name(context, &pattern));
        !was_decided && spellings.generated(field).contains(&variable)
    });
    fields
}

/// What a sensitive variable of the user's has put into a field is sensitive, also where no file tells its value.
fn fed_by_users_variables(context: &Context<'_>, cleaned: &Cleaned, spellings: &Spellings<'_>) -> Vec<FieldPath> {
    let is_read_on_disk = |block: &str| context.users_variables.is_read_in(block);
    if !context
        .earlier
        .is_some_and(|earlier| earlier.on_disk.is_some_and(is_read_on_disk))
    {
        return Vec::new();
    }
    let mut fields = texts_in(&cleaned.body, &|_| true);
    fields.retain(|field| {
        let text = field.get(&cleaned.body).map_or("", text_of);
        context.users_variables.is_read_in(spellings.on_disk(field)) && !spellings.had_value(field, text)
    });
    fields
}

/// For each map that has a sensitive value among its keys, where no variable can stand for it.
pub(super) fn sensitive_keys(context: &Context<'_>, cleaned: &Cleaned) -> Vec<Diagnostic> {
    if context.settings.secrets == SecretMode::Inline {
        return Vec::new();
    }
    let block_before = context.earlier.and_then(|earlier| earlier.block).unwrap_or_default();
    let is_sensitive = |key: &str| context.facts.sensitive.is_in(key) && !block_before.contains(key);
    let mut keys = keys_in(&cleaned.body, &is_sensitive);
    keys.retain(|key| cleaned.reaches(key));
    let mut maps: Vec<_> = keys.iter().filter_map(FieldPath::parent).collect();
    maps.dedup();
    maps.retain(|map| !cleaned.decisions.contains(&(map.clone(), FieldDecision::Keep)));
    let message = "one of its keys holds a sensitive value, and no variable can stand for a key, so the object cannot \
                   be exported; the decision `keep` for this field makes that value public";
    maps.into_iter().map(|map| unhidden(map, message)).collect()
}

/// For each number or switch that a decision asks to hide. A sensitive variable is a text, so none can stand for it.
pub(super) fn sensitive_numbers(cleaned: &Cleaned) -> Vec<Diagnostic> {
    let message = "a decision asks for a sensitive variable, and only a text can be one, so the object cannot be \
                   exported; the decision `keep` for this field makes its value public";
    let mut findings = Vec::new();
    for (field, decision) in &cleaned.decisions {
        let is_no_text = field
            .get(&cleaned.body)
            .is_some_and(|it| it.is_number() || it.is_boolean());
        if *decision == FieldDecision::Variable && is_no_text && cleaned.reaches(field) {
            findings.push(unhidden(field.clone(), message));
        }
    }
    findings
}

fn unhidden(field: FieldPath, message: &str) -> Diagnostic {
    Diagnostic::new(Code::SensitiveCopy, Level::Inexact, Some(field), message)
        .offering([Choice::Skip, Choice::Field(FieldDecision::Keep)])
}

/// The outermost fields whose own keys pass the test. Paths are built for those alone.
fn keys_in(value: &serde_json::Value, test: &dyn Fn(&str) -> bool) -> Vec<FieldPath> {
    let inside = |step: &dyn Fn() -> Step, child| -> Vec<_> {
        let found = keys_in(child, test).into_iter();
        found
            .map(|field| FieldPath::of_steps(&[vec![step()], field.steps()].concat()))
            .collect()
    };
    let mut found = Vec::new();
    for (key, child) in entries(value) {
        match test(key) {
            true => found.push(FieldPath::default().key(key)),
            false => found.extend(inside(&|| Step::Key(key.clone()), child)),
        }
    }
    for (index, item) in items(value).iter().enumerate() {
        found.extend(inside(&|| Step::Index(index), item));
    }
    found
}
