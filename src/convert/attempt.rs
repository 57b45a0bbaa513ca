//! One object in one form, with what would go wrong.

use super::Context;
use super::address::Address;
use super::clean::{Cleaned, clean};
use super::stand_ins::StandIns;
use crate::finding::{Code, Finding, Form, ObjectDecisions, Omission};
use crate::hcl::{Expr, Node};
use crate::object::{FieldPath, Object};
use crate::provider::{Update, update_of};
use crate::schema::Schema;

/// What every form works from.
pub(super) struct Input<'a> {
    pub object: &'a Object,
    pub context: &'a Context<'a>,
    pub decided: &'a ObjectDecisions,
    /// `None` for a custom resource whose CRD is not known.
    pub schema: Option<Schema<'a>>,
    pub cleaned: Cleaned,
    pub stand_ins: StandIns,
}

pub(super) struct Attempt {
    pub form: Form,
    pub resource_type: &'static str,
    pub body: Vec<Node>,
    pub problems: Vec<Problem>,
    pub notes: Vec<Finding>,
    /// What this form leaves out beyond cleaning, and what it has to write after all.
    pub omitted: Vec<Omission>,
    pub restored: Vec<FieldPath>,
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
    /// The first apply writes values that mean the same as their absence.
    Respells,
    /// Terraform reports an error of its own, and harms nothing.
    Loud,
    /// It would change the object, lose something in silence, or break the whole plan.
    Unsafe,
}

impl<'a> Input<'a> {
    pub fn new(object: &'a Object, context: &'a Context<'a>, decided: &'a ObjectDecisions) -> Self {
        let schema = context.facts.schema(object);
        let cleaned = clean(object, schema.unwrap_or(Schema::unknown()), context.facts, decided);
        let stand_ins = StandIns::new(object, context, &cleaned);
        Self { object, context, decided, schema, cleaned, stand_ins }
    }

    pub fn kind(&self) -> &'a str {
        &self.object.id.kind
    }

    pub fn allows_restart(&self) -> bool {
        self.decided.restart || self.context.settings.allow_restart
    }
}

impl Attempt {
    pub fn new(form: Form, resource_type: &'static str) -> Self {
        let (body, problems, notes, omitted, restored, changes, ignored) = Default::default();
        Self { form, resource_type, body, problems, notes, omitted, restored, changes, ignored }
    }

    pub fn problem(&mut self, code: Code, harm: Harm, field: &FieldPath, effect: impl Into<String>) {
        self.problems.push(Problem {
            code,
            harm,
            field: (!field.is_root()).then(|| field.clone()),
            effect: effect.into(),
        });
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
        update_of(input.kind()) == Update::Rolls && self.problems.iter().any(|problem| problem.harm == Harm::Respells)
    }

    pub fn into_resource(mut self, input: &Input<'_>, address: &Address) -> Node {
        let style = input.context.style;
        if style.map_only
            && let Some(manifest) = self.body.iter().position(|node| node.name == "manifest")
        {
            return Node { name: String::new(), ..self.body.swap_remove(manifest) };
        }
        let mut body = Vec::new();
        body.extend(
            style
                .provider
                .iter()
                .filter(|_| self.form != Form::Kubectl)
                .map(|provider| Node::code("provider", provider)),
        );
        body.append(&mut self.body);
        let awaited = input.stand_ins.awaited(self.form);
        if !awaited.is_empty() {
            body.push(Node::new(
                "depends_on",
                Expr::List(awaited.iter().map(|address| Node::code("", address.to_string())).collect()),
            ));
        }
        let mut lifecycle = Vec::new();
        // Deleting one of these deletes data or other objects with it.
        let id = &input.object.id;
        if id.is_crd()
            || id.group.is_empty() && matches!(input.kind(), "Namespace" | "PersistentVolumeClaim" | "PersistentVolume")
        {
            lifecycle.push(Node::code("prevent_destroy", "true"));
        }
        if !self.ignored.is_empty() {
            let mut reasons: Vec<_> = self.ignored.iter().map(|(_, reason)| *reason).collect();
            reasons.sort_unstable();
            reasons.dedup();
            let attributes = self.ignored.into_iter().map(|(attribute, _)| Node::code("", attribute)).collect();
            lifecycle.push(Node::new("ignore_changes", Expr::List(attributes)).commented(reasons.join("\n")));
        }
        if !lifecycle.is_empty() {
            body.push(Node::block("lifecycle", lifecycle));
        }
        Node::block(format!("resource \"{}\" \"{}\"", address.resource_type, address.label), body)
    }
}
