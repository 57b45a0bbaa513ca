//! Fields that are a controller's, and that a server-side apply would remove if the HCL left them out.

use super::attempt::{Attempt, Harm};
use super::input::Input;
use crate::diagnostic::{Code, Reason};
use crate::object::{Claims, FieldPath, KUBECTL_MANAGER, LAST_APPLIED, MANIFEST_MANAGER, Manager, RESTARTED_AT};
use crate::provider::Form;

/// The fields that this form has to write after all, and should not watch. Notes what that costs.
pub(super) fn must_be_written(input: &Input<'_>, attempt: &mut Attempt) -> Vec<FieldPath> {
    if !input.context.adopting {
        return Vec::new();
    }
    let mut fields = input.cleaned.in_atomic_maps.clone();
    for field in &fields {
        let effect = "cannot leave one key of this map to its controller, so an edit would set the key back";
        attempt.problem(Code::ControllerField, Harm::Later, field, effect);
    }
    if attempt.form == Form::Kubectl {
        for field in removed_by_kubectl(input) {
            let effect = "must write this field or remove it, so once someone has changed it, export again before you \
                          edit, or the edit sets it back";
            attempt.problem(Code::ControllerField, Harm::Later, &field, effect);
            fields.push(field);
        }
    } else {
        fields.extend(restart_that_only_terraform_holds(input));
        for field in inside_schemaless(input) {
            let effect = "fails if it does not write a controller's key where the CRD has no schema, and fails again when the controller adds another";
            attempt.problem(Code::ControllerField, Harm::Later, &field, effect);
            fields.push(field);
        }
    }
    fields
}

/// The provider takes the type of a schemaless value from the HCL, and the server's copy must have just that type.
fn inside_schemaless(input: &Input<'_>) -> Vec<FieldPath> {
    let Some(schema) = input.schema.filter(|schema| !schema.is_built_in()) else {
        return Vec::new();
    };
    let is_inside = |field: &FieldPath| {
        let parent = field
            .parent()
            .filter(|parent| !FieldPath::from("metadata").covers(parent));
        parent.is_some_and(|parent| schema.at(&parent).is_schemaless())
    };
    let left_out = input
        .cleaned
        .omitted
        .iter()
        .filter(|(_, reason)| **reason == Reason::Controller);
    let mut fields: Vec<_> = left_out.map(|(field, _)| field.clone()).filter(is_inside).collect();
    fields.sort();
    fields
}

/// `kubectl_manifest` takes over the claims of `kubectl apply`, and removes what only those kept.
fn removed_by_kubectl(input: &Input<'_>) -> Vec<FieldPath> {
    let Input { object, cleaned, .. } = input;
    // Annotations of the object itself restart nothing, and one of them may be a copy of a Secret.
    let is_content = |field: &FieldPath| !FieldPath::from("metadata").covers(field);
    let left_out = cleaned
        .omitted
        .iter()
        .filter(|(field, reason)| **reason == Reason::Controller && is_content(field));
    let mut fields: Vec<_> = left_out.map(|(field, _)| field.clone()).collect();
    fields.retain(|field| !cleaned.in_atomic_maps.contains(field));
    fields.sort();
    if fields.is_empty() {
        return fields;
    }
    if object.managers.is_empty() {
        let is_restart_or_replicas = |key: String| key == RESTARTED_AT || key == "replicas";
        fields.retain(|field| {
            field.last_key().is_some_and(is_restart_or_replicas) && input.evidence.is_deliberate(field)
        });
        return fields;
    }
    let claims = Claims::of(object);
    let applied_on_client = claims.holders(&FieldPath::from("metadata.annotations").key(LAST_APPLIED));
    let is_taken_over = |manager: &&Manager| match manager.applied {
        true => manager.name == KUBECTL_MANAGER,
        false => applied_on_client.iter().any(|applier| applier.name == manager.name),
    };
    fields.retain(|field| {
        let holders = claims.holders(field);
        !holders.is_empty() && holders.iter().all(is_taken_over)
    });
    fields
}

/// A restart that the HCL has had so far. Taking it out would roll the pods, unless another manager keeps it.
fn restart_that_only_terraform_holds(input: &Input<'_>) -> Option<FieldPath> {
    let field = input.object.id.restart_annotations()?.key(RESTARTED_AT);
    if input.cleaned.omitted.get(&field) != Some(&Reason::Controller) {
        return None;
    }
    field.get(&input.last_written()?)?;
    let holders = Claims::of(input.object).holders(&field);
    holders
        .iter()
        .all(|manager| manager.name == MANIFEST_MANAGER)
        .then_some(field)
}
