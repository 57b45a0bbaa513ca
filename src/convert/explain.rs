//! Turning a form's problems into findings, with the choices that would settle each.

use super::attempt::{Attempt, Harm, Problem};
use super::input::Input;
use crate::diagnostic::{Choice, Diagnostic, FieldDecision, Level, Reason, Remedy};
use crate::object::{FieldPath, Step, is_nfc};
use crate::provider::{Form, UpdateMethod, update_of};

#[derive(Clone, Copy)]
pub(super) enum Ruling<'a> {
    Used { remedies: &'a [Choice], is_unsafe: bool },
    PassedOver { used: Form, is_exact: bool },
}

pub(super) fn explain(input: &Input<'_>, attempt: &Attempt, outcome: Ruling<'_>) -> Vec<Diagnostic> {
    let is_files_fault = |problem: &&Problem| {
        problem.field.is_some()
            && input
                .cleaned
                .findings
                .iter()
                .any(|fault| fault.level == Level::Inexact && fault.field() == problem.field.as_ref())
    };
    let (defaults, others): (Vec<_>, Vec<_>) = attempt
        .problems
        .iter()
        .filter(|problem| !is_files_fault(problem))
        .partition(|problem| problem.harm == Harm::Respells);
    let mut findings: Vec<_> = others
        .into_iter()
        .map(|problem| finding(input, attempt.form, problem, problem.effect.clone(), outcome))
        .collect();
    if let Some(first) = defaults.first() {
        let mut names: Vec<_> = defaults.iter().map(|problem| problem.effect.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let restarts_pods = update_of(input.kind()) == UpdateMethod::Rolls;
        let consequence = if restarts_pods {
            "which restarts its pods once"
        } else {
            "which changes no behaviour"
        };
        let effect = format!(
            "would write {} into the object on the first apply, {consequence}",
            names.join(", ")
        );
        // Accepting it is of no use while something else rules the form out.
        let outcome = match outcome {
            Ruling::PassedOver { used, is_exact } => Ruling::PassedOver {
                used,
                is_exact: is_exact && findings.is_empty(),
            },
            used => used,
        };
        findings.push(Diagnostic {
            restarts_pods,
            ..finding(input, attempt.form, first, effect, outcome)
        });
    }
    findings
}

fn finding(input: &Input<'_>, form: Form, problem: &Problem, effect: String, outcome: Ruling<'_>) -> Diagnostic {
    let said = format!("{} {effect}", form.resource());
    let new = |level, message: String| Diagnostic::new(problem.code, level, problem.field.clone(), message);
    let adds_defaults = problem.harm == Harm::Respells;
    let edits = if adds_defaults {
        Vec::new()
    } else {
        edits(input, problem.field.as_ref())
    };
    match outcome {
        Ruling::Used { .. } if adds_defaults && input.allows_restart() => new(Level::Note, said),
        Ruling::Used { remedies, .. } if problem.harm == Harm::Later => {
            let is_allocated = |field: &FieldPath| input.cleaned.omitted.get(field) == Some(&Reason::Allocated);
            let write_it = problem
                .field
                .as_ref()
                .is_some_and(is_allocated)
                .then_some(Choice::Field(FieldDecision::Keep));
            Diagnostic {
                remedy: flags_for(remedies),
                ..new(Level::Choice, said)
            }
            .offering([Choice::Accept])
            .offering(write_it)
            .offering(remedies.iter().cloned())
        }
        Ruling::PassedOver { .. } if problem.harm == Harm::Later => new(Level::Note, said),
        Ruling::Used { remedies, is_unsafe } => {
            let fate = if is_unsafe {
                ", so the object cannot be exported"
            } else {
                ""
            };
            Diagnostic {
                remedy: flags_for(remedies),
                ..new(Level::Inexact, format!("{said}{fate}"))
            }
            .offering(remedies.iter().cloned())
            .offering([Choice::Skip])
            .offering(edits)
            .offering((!is_unsafe).then_some(Choice::Accept))
        }
        Ruling::PassedOver { .. } if adds_defaults && input.allows_restart() => new(Level::Note, said),
        Ruling::PassedOver { used, is_exact } => {
            let offers = if adds_defaults { vec![Choice::Restart] } else { edits };
            if is_exact && form == Form::Typed && !offers.is_empty() {
                Diagnostic {
                    is_optional: true,
                    ..new(Level::Choice, format!("{said}, so {} is used", used.resource()))
                }
                .offering([Choice::Accept])
                .offering(offers)
            } else {
                new(Level::Note, said)
            }
        }
    }
}

fn flags_for(remedies: &[Choice]) -> Option<Remedy> {
    let flag = |remedy: &Choice| match remedy {
        Choice::Form(Form::Kubectl) => "--forms typed,manifest,kubectl".to_owned(),
        Choice::Form(form) => format!("the {form} form"),
        _ => "--allow-restart".to_owned(),
    };
    let flags: Vec<_> = remedies.iter().map(flag).collect();
    (!flags.is_empty()).then(|| Remedy::ExactWith(flags.join(" or with ")))
}

/// The changes to a field that could get round a problem with it.
fn edits(input: &Input<'_>, field: Option<&FieldPath>) -> Vec<Choice> {
    let Some((field, value)) = field.and_then(|field| Some((field, field.get(&input.cleaned.body)?))) else {
        return Vec::new();
    };
    if field.steps().len() < 2 || matches!(field.as_str(), "metadata.name" | "metadata.namespace") {
        return Vec::new();
    }
    // A value that is set is stored in landfall.yaml, where a Secret's must never be.
    let settable = !value.is_object() && !value.is_array() && !input.object.id.is_secret();
    [settable.then_some(Choice::SET), Some(Choice::DROP)]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn why_not(input: &Input<'_>, form: Form, problem: &Problem) -> String {
    let resource = if form == Form::Typed {
        "a typed resource"
    } else {
        form.resource()
    };
    match problem.harm {
        Harm::Respells if update_of(input.kind()) == UpdateMethod::Rolls => {
            format!("Not {resource}, whose first apply would restart the pods.")
        }
        Harm::Respells => format!("Not {resource}, whose first apply would change the object."),
        _ => format!("Not {resource}, which {}.", effect_with_key(problem)),
    }
}

pub(super) fn take_care(problem: &Problem) -> String {
    format!("Take care: this resource {}.", effect_with_key(problem))
}

fn effect_with_key(problem: &Problem) -> String {
    let steps = problem.field.iter().flat_map(FieldPath::steps);
    let key = steps
        .filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None })
        .next_back();
    match key.filter(|key| is_nfc(key)) {
        Some(key) => format!("{} ({key})", problem.effect),
        None => problem.effect.clone(),
    }
}
