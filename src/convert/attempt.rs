//! One object in one form, with what would go wrong.

use std::collections::HashSet;

use super::input::Input;
use crate::diagnostic::{Code, Diagnostic, Omission};
use crate::hcl::Node;
use crate::object::{FieldPath, is_nfc};
use crate::provider::{Form, UpdateMethod, update_of};

#[derive(Default)]
pub(super) struct Attempt {
    pub form: Form,
    pub resource_type: &'static str,
    pub body: Vec<Node>,
    /// The type and the body of each further resource, where the object is held in parts.
    pub companions: Vec<(&'static str, Vec<Node>)>,
    pub problems: Vec<Problem>,
    pub notes: Vec<Diagnostic>,
    /// What this form leaves out beyond cleaning, and what it has to write after all.
    pub omitted: Vec<Omission>,
    pub restored: HashSet<FieldPath>,
    pub changes: Vec<(FieldPath, serde_json::Value)>,
    /// Entries of `ignore_changes`, each with its reason.
    pub ignored: Vec<(String, &'static str)>,
}

pub(super) struct Problem {
    pub code: Code,
    pub harm: Harm,
    pub field: Option<FieldPath>,
    /// The rest of a sentence that starts with the resource.
    pub effect: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Harm {
    /// Adopting and rebuilding are exact, but an edit that the problem names would do more than it says.
    Later,
    /// The first apply writes values that mean the same as their absence.
    Respells,
    /// Terraform reports an error of its own, and harms nothing.
    Loud,
    /// It would change the object, lose something in silence, or break the whole plan.
    Unsafe,
}

impl Attempt {
    pub fn new(form: Form, resource_type: &'static str) -> Self {
        Self {
            form,
            resource_type,
            ..Self::default()
        }
    }

    pub fn problem(&mut self, code: Code, harm: Harm, field: &FieldPath, effect: impl Into<String>) {
        self.problems.push(Problem {
            code,
            harm,
            field: (!field.is_root()).then(|| field.clone()),
            effect: effect.into(),
        });
    }

    /// Notes a value that the typed resource refuses.
    pub fn rejects(&mut self, field: &FieldPath, effect: impl Into<String>) {
        self.problem(Code::ProviderRejects, Harm::Unsafe, field, effect);
    }

    /// Notes a value that the typed resource would send or read as another.
    pub fn alters(&mut self, field: &FieldPath, effect: impl Into<String>) {
        self.problem(Code::ProviderAlters, Harm::Unsafe, field, effect);
    }

    /// Notes a key or a value that Terraform would rewrite.
    pub fn check_nfc(&mut self, field: &FieldPath, key: &str, text: Option<&str>) {
        if !is_nfc(key) || text.is_some_and(|text| !is_nfc(text)) {
            let effect = "would write other bytes for this text, which is not in Unicode NFC";
            self.problem(Code::NotNfc, Harm::Unsafe, field, effect);
        }
    }

    /// The worst that would happen and that the user has not allowed.
    pub fn harm(&self, input: &Input<'_>) -> Option<Harm> {
        self.problems
            .iter()
            .map(|problem| problem.harm)
            .filter(|harm| *harm != Harm::Respells || !input.allows_restart())
            .max()
    }

    pub fn restarts(&self, input: &Input<'_>) -> bool {
        update_of(input.kind()) == UpdateMethod::Rolls
            && self.problems.iter().any(|problem| problem.harm == Harm::Respells)
    }
}
