//! One object made ready for the forms: cleaned, with its schema and its stand-ins.

use serde_json::Value;

use super::Context;
use super::address::names_a_kind;
use super::clean::{Cleaned, clean};
use super::evidence::Authorship;
use super::read_back::fields_of_block;
use super::stand_ins::StandIns;
use crate::config::SecretMode;
use crate::diagnostic::ObjectDecisions;
use crate::object::{Claims, FieldPath, KUBECTL_MANAGER, Manager, Object, Writer};
use crate::provider::{DEFAULT_ACCOUNT, Form};
use crate::schema::Schema;
use crate::select::{
    Edits, Owner, Proof, Skip, SkipReason, edits_of_built_in, marks_left_behind, skips, terraform_skip,
};

/// What every form works from.
pub(super) struct Input<'a> {
    pub object: &'a Object,
    pub context: &'a Context<'a>,
    pub decided: &'a ObjectDecisions,
    /// `None` for a custom resource whose CRD is not known.
    pub schema: Option<Schema<'a>>,
    pub evidence: Authorship<'a>,
    pub cleaned: Cleaned,
    pub stand_ins: StandIns,
    /// Why an export would not take it unasked.
    pub skips: Vec<Skip>,
    /// For a built-in object of which only people's edits are taken.
    pub parts: Option<Edits>,
}

impl<'a> Input<'a> {
    pub fn new(object: &'a Object, context: &'a Context<'a>, decided: &'a ObjectDecisions) -> Self {
        let schema = context.facts.schema(object);
        let evidence = Authorship::of(object, &|| last_written(object, context));
        let stale_marks = stale_marks(object, context);
        let mut cleaned = clean(
            object,
            &evidence,
            schema.unwrap_or(Schema::unknown()),
            context.facts,
            decided,
            &stale_marks,
        );
        let parts = edits_to_take(object, context, decided);
        if let Some(edits) = &parts {
            cleaned.keep_only(&edits.carried_fields());
        }
        let stand_ins = StandIns::new(object, context, &cleaned, decided);
        let mut skips = skips(object, &context.facts.neighbours, &context.facts.tools);
        // Marks that are about to go are no reason to warn of their tool.
        let is_by_mark_alone = |owner: Owner<'_>| owner.proof == Proof::Mark && owner.tool.asks.is_some();
        if !stale_marks.is_empty() && context.facts.deployer_of(object).is_some_and(is_by_mark_alone) {
            skips.retain(|skip| skip.reason != SkipReason::Managed);
        }
        if skips.is_empty() && context.adopting && context.earlier.is_none() {
            skips.extend(terraform_skip(object, &context.facts.tools));
        }
        Self {
            object,
            context,
            decided,
            schema,
            evidence,
            cleaned,
            stand_ins,
            skips,
            parts,
        }
    }

    pub fn kind(&self) -> &'a str {
        &self.object.id.kind
    }

    /// Whether it is a Secret whose values are to stay out of the state.
    pub fn is_write_only(&self) -> bool {
        self.object.id.is_secret() && self.context.settings.secrets == SecretMode::WriteOnly && self.parts.is_none()
    }

    pub fn allows_restart(&self) -> bool {
        self.decided.restart || self.context.settings.allow_restart
    }

    pub fn last_written(&self) -> Option<Value> {
        last_written(self.object, self.context)
    }

    /// Whether it is a namespace's default account, and the folder does not hold it as an ordinary one.
    pub fn is_account_to_amend(&self) -> bool {
        let is_ordinary = |resource_type: &str| names_a_kind(resource_type) && resource_type != DEFAULT_ACCOUNT;
        self.object.id.is_default_account()
            && !self
                .context
                .earlier
                .is_some_and(|earlier| is_ordinary(&earlier.address.resource_type))
    }
}

/// The fields that the last export wrote.
fn last_written(object: &Object, context: &Context<'_>) -> Option<Value> {
    fields_of_block(context.earlier?.block?, object)
}

/// The marks of tools that have let go, once the hand-over has made them Terraform's alone. Until then they are written,
/// since adopting an object leaves it as it is.
fn stale_marks(object: &Object, context: &Context<'_>) -> Vec<FieldPath> {
    let (Some(earlier), facts) = (context.earlier, context.facts) else {
        return Vec::new();
    };
    let is_terraforms = |manager: &&Manager| {
        Writer::of(&manager.name) == Writer::Terraform
            || manager.name == KUBECTL_MANAGER && earlier.address.form() == Some(Form::Kubectl)
    };
    let mut marks = marks_left_behind(object, &facts.tools, &facts.neighbours.tool_lists);
    if !marks.is_empty() {
        let claims = Claims::of(object);
        marks.retain(|mark| {
            let managers = claims.holders(mark);
            !managers.is_empty() && managers.iter().all(is_terraforms)
        });
    }
    marks
}

fn edits_to_take(object: &Object, context: &Context<'_>, decided: &ObjectDecisions) -> Option<Edits> {
    let is_wanted_whole = object.id.is_default_account() || decided.form.is_some();
    if is_wanted_whole {
        return None;
    }
    let mut edits = edits_of_built_in(object)?;
    match context.earlier {
        // A part whose last entry has gone keeps its block, so that no address changes.
        Some(earlier) if !earlier.parts.is_empty() => {
            for part in &earlier.parts {
                edits.parts.entry(*part).or_default();
            }
        }
        Some(_) => return None,
        None if context.facts.is_wanted_whole(&object.id) => return None,
        None => {}
    }
    (!edits.parts.is_empty()).then_some(edits)
}
