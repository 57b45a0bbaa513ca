//! Findings that hold whichever form an object takes.

use super::attempt::Attempt;
use super::credentials::Credential;
use super::facts::Gap;
use super::input::Input;
use crate::config::Meaning;
use crate::diagnostic::{Choice, Code, Decisions, Diagnostic, FieldDecision, Level};
use crate::object::{FieldPath, FieldPattern, texts_in};
use crate::provider::Form;
use crate::schema::{Kind, is_built_in_group, successor};
use crate::select::{Skip, SkipReason, owner_of};

pub(super) fn advise(input: &Input<'_>, attempt: &Attempt, decisions: &Decisions) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    findings.extend(ownership(input, decisions));
    findings.extend(unknown_kind(input));
    findings.extend(unread_autoscalers(input));
    findings.extend(unwritten_replicas(input, attempt));
    findings.extend(decided(input));
    findings.extend(input.stand_ins.credentials.iter().map(Credential::finding));
    findings.extend(hidden_copies(input));
    findings.extend(left_and_needed(input));
    findings.extend(hashed_name(input));
    findings
}

fn ownership(input: &Input<'_>, decisions: &Decisions) -> Vec<Diagnostic> {
    let explain = |skip: &Skip| {
        let risk = match skip.reason {
            SkipReason::Managed => {
                let (object, facts) = (input.object, input.context.facts);
                let deployer = facts.deployer_of(object);
                let owner = deployer.or_else(|| owner_of(object, &facts.tools, Meaning::Terraform))?;
                let release = owner.to_string();
                let message = format!(
                    "it is {}, and {} would undo or delete what Terraform does. {}",
                    skip.because,
                    owner.tool.name,
                    owner.handover()
                );
                return Some(match decisions.taken_over.contains(&release) {
                    true => Diagnostic::new(Code::Managed, Level::Note, None, message),
                    false => Diagnostic::new(Code::Managed, Level::Choice, None, message)
                        .offering([Choice::Skip, Choice::TakeOver(release)]),
                });
            }
            SkipReason::Generated | SkipReason::BuiltIn => "Terraform may fight whatever keeps it",
            SkipReason::Hook | SkipReason::Finished => "Terraform runs it again whenever it is gone",
        };
        Some(Diagnostic::new(
            Code::NormallySkipped,
            Level::Note,
            None,
            format!("exports normally skip objects like this ({}); {risk}", skip.because),
        ))
    };
    input.skips.iter().filter_map(explain).collect()
}

fn unknown_kind(input: &Input<'_>) -> Option<Diagnostic> {
    let object = input.object;
    let (api_version, id) = (object.api_version(), &object.id);
    let inexact = |code, message: String| {
        Diagnostic::new(code, Level::Inexact, Some("apiVersion".into()), message)
            .offering([Choice::Skip, Choice::Accept])
    };
    if input.schema.is_some() {
        return None;
    }
    if input.context.facts.lacks(Gap::Definitions, "") && !is_built_in_group(&id.group) {
        return Some(inexact(
            Code::Unreadable,
            "its CRD could not be read, so its defaults are written and the provider's failures cannot be foreseen"
                .into(),
        ));
    }
    if let Some(successor) = successor(api_version, &id.kind).filter(|_| object.place.is_some()) {
        return Some(inexact(
            Code::RemovedApi,
            format!(
                "Kubernetes no longer serves {api_version} for {}, so the plan would fail; move it to {successor}",
                id.kind
            ),
        ));
    }
    // A server that serves it knows better than the tables here.
    object.place.as_ref()?;
    if let Some(kind) = Kind::built_in(&id.group, &id.kind) {
        return Some(inexact(
            Code::RemovedApi,
            format!(
                "Kubernetes serves {} as {}, not {api_version}; correct the file",
                id.kind,
                kind.api_version()
            ),
        ));
    }
    let message = match id.namespace.as_str() {
        _ if input.context.facts.definition(id).is_some() => {
            return Some(inexact(
                Code::RemovedApi,
                format!("its CRD has no version {api_version}; correct the file"),
            ));
        }
        "" => "its CRD is not in the input; apply the CRD before planning this".into(),
        namespace => format!(
            "its CRD is not in the input, so it is taken to be namespaced, in {namespace}; apply the CRD before planning this"
        ),
    };
    Some(
        Diagnostic::new(Code::UnknownKind, Level::Choice, Some("kind".into()), message)
            .offering([Choice::Accept, Choice::Skip]),
    )
}

fn unread_autoscalers(input: &Input<'_>) -> Option<Diagnostic> {
    let replicas = FieldPath::from("spec.replicas");
    let unsure = input.context.facts.lacks(Gap::Autoscalers, &input.object.id.namespace)
        && replicas.get(&input.object.body).is_some()
        && input.cleaned.writes(&replicas);
    let message = "autoscalers could not be read; if one scales this, Terraform will set the replicas back";
    unsure.then(|| {
        Diagnostic::new(Code::Unreadable, Level::Choice, Some(replicas), message)
            .offering([Choice::Accept, Choice::Field(FieldDecision::Leave)])
    })
}

/// Writing the count would set the autoscaler back at each apply, so a rebuilt workload starts without it.
fn unwritten_replicas(input: &Input<'_>, attempt: &Attempt) -> Option<Diagnostic> {
    let replicas = FieldPath::from("spec.replicas");
    let is_written = input.cleaned.writes(&replicas) || attempt.restored.contains(&replicas);
    let is_left_out = input.context.facts.is_autoscaled(&input.object.id) && !is_written;
    let count = replicas.get(&input.object.body)?.as_u64()?;
    let is_worth_telling = is_left_out && count != 1 && input.evidence.is_deliberate(&replicas);
    let message = "the declared count is left to the autoscaler; on an empty cluster it starts with one replica, \
                   until the autoscaler raises that";
    is_worth_telling.then(|| Diagnostic::new(Code::Autoscaled, Level::Note, Some(replicas), message))
}

fn hashed_name(input: &Input<'_>) -> Option<Diagnostic> {
    input.object.id.name_before_hash()?;
    let message = "its name ends in kustomize's hash; an edit keeps that name, and so no longer rolls the pods";
    Some(Diagnostic::new(
        Code::HashedName,
        Level::Note,
        Some("metadata.name".into()),
        message,
    ))
}

fn hidden_copies(input: &Input<'_>) -> impl Iterator<Item = Diagnostic> {
    let message = "it holds a value that is known to be sensitive, so it is a variable";
    let note = move |field: &FieldPath| {
        Diagnostic::new(Code::SensitiveCopy, Level::Note, Some(field.clone()), message).offering([
            Choice::Field(FieldDecision::Variable),
            Choice::Field(FieldDecision::Keep),
        ])
    };
    input.stand_ins.copies.iter().map(note)
}

/// For each field that a decision leaves to a controller, although no server takes the object without it.
fn left_and_needed(input: &Input<'_>) -> impl Iterator<Item = Diagnostic> {
    let message = "it is left to a controller, but Kubernetes requires it, so a new cluster would refuse the object";
    let fault = move |field: &FieldPath| {
        Diagnostic::new(Code::Decided, Level::Inexact, Some(field.clone()), message)
            .offering([Choice::Field(FieldDecision::Keep), Choice::Accept])
    };
    input.cleaned.left_and_needed.iter().map(fault)
}

fn decided(input: &Input<'_>) -> Vec<Diagnostic> {
    let note = |(field, decision): &(FieldPath, FieldDecision)| {
        let message = match decision {
            FieldDecision::Drop if input.context.adopting => {
                "dropped: a rebuilt object lacks it, and an apply may remove it from this one"
            }
            FieldDecision::Drop => "dropped: the object is built without it",
            FieldDecision::Set { .. } if input.context.adopting => {
                "set to another value, which the first apply writes to the object"
            }
            FieldDecision::Set { .. } => "set to another value",
            _ => return None,
        };
        Some(Diagnostic::new(
            Code::Decided,
            Level::Note,
            Some(field.clone()),
            message,
        ))
    };
    input.cleaned.decisions.iter().filter_map(note).collect()
}

/// The decisions about the object that have no effect.
pub(super) fn idle_decisions(input: &Input<'_>, form: Form, findings: &[Diagnostic]) -> Vec<String> {
    let (decided, body) = (input.decided, &input.cleaned.body);
    let is_idle = |(pattern, decision): &(&FieldPattern, &FieldDecision)| {
        let value = pattern.resolve(body).and_then(|field| field.get(body));
        // Only a text can be a sensitive variable.
        let lacks_text = |value| **decision == FieldDecision::Variable && texts_in(value, &|_| true).is_empty();
        value.is_none_or(lacks_text)
    };
    let fields = decided
        .fields
        .iter()
        .filter(is_idle)
        .map(|(pattern, _)| format!("the field {pattern}"));
    let other_form = decided
        .form
        .filter(|decided| *decided != form)
        .map(|form| format!("the form {form}"));
    let accepted = decided
        .unmet_acceptances(input.object, findings)
        .into_iter()
        // An accepted credential is not looked for again.
        .filter(|accepted| !accepted.starts_with(Code::Credential.name()))
        .map(|it| format!("accepting {it}"));
    fields.chain(other_form).chain(accepted).collect()
}
