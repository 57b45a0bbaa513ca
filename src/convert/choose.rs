//! Choosing the first form that is exact, and saying why the others are not.

use super::attempt::{Attempt, Harm, Input, Problem};
use super::{kubectl, manifest, typed};
use crate::finding::{Choice, Code, Finding, Form, Level};
use crate::object::{FieldPath, Step, is_nfc};
use crate::provider::{Update, update_of};
use crate::select::{SkipReason, skips};

pub(super) struct Chosen {
    pub attempt: Attempt,
    pub findings: Vec<Finding>,
    pub left_out: bool,
    /// For the reader of the HCL, where the form is surprising.
    pub comment: Option<String>,
}

pub(super) fn choose(input: &Input<'_>) -> Chosen {
    let allowed = &input.context.settings.forms;
    let forced = input.decided.form.and_then(|form| attempt(input, form));
    let is_forced = forced.is_some();
    let last =
        input.context.last_form.filter(|form| !is_forced && allowed.contains(form) && !input.decided.steer_the_form());
    let mut kept = forced.or_else(|| attempt(input, last?).filter(|attempt| attempt.harm(input).is_none()));

    // The forms that are preferred to the chosen one are tried even so: the user should hear why they lost.
    let mut passed_over = Vec::new();
    for form in allowed.iter().filter(|_| !is_forced) {
        if kept.as_ref().is_some_and(|kept| kept.form == *form) {
            break;
        }
        match attempt(input, *form) {
            Some(attempt) if attempt.harm(input).is_some() => passed_over.push(attempt),
            Some(attempt) => {
                kept.get_or_insert(attempt);
                break;
            }
            None => {}
        }
    }
    let fails_loudly = |attempt: &Attempt| {
        attempt.harm(input) == Some(Harm::Loud)
            && (input.allows_restart() || attempt.problems.iter().all(|problem| problem.harm == Harm::Loud))
    };
    let (mut attempt, left_out) = match (kept, passed_over.iter().position(fails_loudly)) {
        (Some(attempt), _) => {
            let shows_secret = attempt.problems.iter().any(|problem| problem.code == Code::SecretInPlan);
            (attempt, shows_secret)
        }
        (None, Some(loud)) => (passed_over.remove(loud), false),
        (None, None) if input.object.id.is_secret() && !passed_over.is_empty() => (passed_over.remove(0), true),
        (None, None) => (passed_over.pop().unwrap_or_else(|| no_allowed_form(input)), true),
    };

    let is_exact = attempt.harm(input).is_none();
    let mut findings = std::mem::take(&mut attempt.notes);
    findings.extend(input.cleaned.findings.iter().cloned());
    let remedies = if is_exact { Vec::new() } else { remedies(input, attempt.form) };
    findings.extend(explain(input, &attempt, Outcome::Used { remedies: &remedies, left_out }));
    for other in &passed_over {
        findings.extend(explain(input, other, Outcome::PassedOver { used: attempt.form, is_exact }));
    }
    let comment = match findings.iter().find(|finding| finding.level == Level::Inexact) {
        Some(finding) => Some(format!("Not exact: {finding}")),
        None => passed_over.last().and_then(|other| {
            other.problems.iter().max_by_key(|problem| problem.harm).map(|problem| why_not(input, other.form, problem))
        }),
    };
    Chosen { attempt, findings, left_out, comment }
}

fn attempt(input: &Input<'_>, form: Form) -> Option<Attempt> {
    let mut attempt = match form {
        Form::Typed => typed::attempt(input)?,
        Form::Manifest => manifest::attempt(input),
        Form::Kubectl => return Some(kubectl::attempt(input)),
    };
    let may_be_in_every_cluster = matches!(input.kind(), "Namespace" | "ServiceAccount" | "ConfigMap" | "Service")
        || input.object.label("kubernetes.io/bootstrapping").is_some();
    if may_be_in_every_cluster
        && skips(input.object, &input.context.facts.neighbours).iter().any(|skip| skip.reason == SkipReason::BuiltIn)
    {
        attempt.problem(
            Code::AlreadyExists,
            Harm::Loud,
            &FieldPath::default(),
            "cannot create it on a new cluster, which makes its own",
        );
    }
    Some(attempt)
}

/// Only the typed form is allowed, and the kind has none.
fn no_allowed_form(input: &Input<'_>) -> Attempt {
    let mut attempt = manifest::attempt(input);
    attempt.problem(
        Code::UnsupportedField,
        Harm::Unsafe,
        &FieldPath::default(),
        "is not an allowed form, and this kind has no typed resource",
    );
    attempt
}

/// The other forms that would be exact, the safest first.
fn remedies(input: &Input<'_>, used: Form) -> Vec<Choice> {
    let mut remedies = Vec::new();
    let mut restart = None;
    for other in Form::ALL.into_iter().filter_map(|form| attempt(input, form)) {
        match other.harm(input) {
            None if other.form != used => remedies.push(Choice::Form(other.form)),
            Some(Harm::Respells) => restart = Some(Choice::Restart),
            _ => {}
        }
    }
    remedies.extend(restart);
    remedies
}

#[derive(Clone, Copy)]
enum Outcome<'a> {
    Used { remedies: &'a [Choice], left_out: bool },
    PassedOver { used: Form, is_exact: bool },
}

fn explain(input: &Input<'_>, attempt: &Attempt, outcome: Outcome<'_>) -> Vec<Finding> {
    let is_files_fault = |problem: &&Problem| {
        problem.field.is_some()
            && input.cleaned.findings.iter().any(|fault| fault.level == Level::Inexact && fault.field == problem.field)
    };
    let (respelt, others): (Vec<_>, Vec<_>) = attempt
        .problems
        .iter()
        .filter(|problem| !is_files_fault(problem))
        .partition(|problem| problem.harm == Harm::Respells);
    let mut findings: Vec<_> = others
        .into_iter()
        .map(|problem| finding(input, attempt.form, problem, problem.effect.clone(), outcome))
        .collect();
    if let Some(first) = respelt.first() {
        let mut names: Vec<_> = respelt.iter().map(|problem| problem.effect.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let consequence = if update_of(input.kind()) == Update::Rolls {
            "which rolls its pods once"
        } else {
            "which changes no behaviour"
        };
        let effect = format!("would write {} into the object on the first apply, {consequence}", names.join(", "));
        // Accepting it is of no use while something else rules the form out.
        let outcome = match outcome {
            Outcome::PassedOver { used, is_exact } => {
                Outcome::PassedOver { used, is_exact: is_exact && findings.is_empty() }
            }
            used => used,
        };
        findings.push(finding(input, attempt.form, first, effect, outcome));
    }
    findings
}

fn finding(input: &Input<'_>, form: Form, problem: &Problem, effect: String, outcome: Outcome<'_>) -> Finding {
    let said = format!("{} {effect}", form.resource());
    let new = |level, message: String| Finding::new(problem.code, level, problem.field.clone(), message);
    let respells = problem.harm == Harm::Respells;
    let edits = if respells { Vec::new() } else { edits(input, problem.field.as_ref()) };
    match outcome {
        Outcome::Used { .. } if respells && input.allows_restart() => new(Level::Note, said),
        Outcome::Used { remedies, left_out } => {
            let flags: Vec<_> = remedies
                .iter()
                .map(|remedy| match remedy {
                    Choice::Form(Form::Kubectl) => "--forms typed,manifest,kubectl".to_owned(),
                    Choice::Form(form) => format!("the {form} form"),
                    _ => "--allow-restart".to_owned(),
                })
                .collect();
            let fate = if left_out { ", so the object is left out" } else { "" };
            let remedy = (!flags.is_empty()).then(|| flags.join(" or with "));
            Finding { remedy, ..new(Level::Inexact, format!("{said}{fate}")) }
                .offering(remedies.iter().cloned())
                .offering([Choice::Skip])
                .offering(edits)
                .offering((!left_out).then_some(Choice::Accept))
        }
        Outcome::PassedOver { .. } if respells && input.allows_restart() => new(Level::Note, said),
        Outcome::PassedOver { used, is_exact } => {
            let offers = if respells { vec![Choice::Restart] } else { edits };
            if is_exact && form == Form::Typed && !offers.is_empty() {
                new(Level::Choice, format!("{said}, so {} is used", used.resource()))
                    .offering([Choice::Accept])
                    .offering(offers)
            } else {
                new(Level::Note, said)
            }
        }
    }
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
    [settable.then_some(Choice::SET), Some(Choice::DROP)].into_iter().flatten().collect()
}

fn why_not(input: &Input<'_>, form: Form, problem: &Problem) -> String {
    let resource = if form == Form::Typed { "a typed resource" } else { form.resource() };
    let key = problem
        .field
        .iter()
        .flat_map(FieldPath::steps)
        .filter_map(|step| if let Step::Key(key) = step { Some(key) } else { None })
        .next_back();
    match (problem.harm, key.filter(|key| is_nfc(key))) {
        (Harm::Respells, _) if update_of(input.kind()) == Update::Rolls => {
            format!("Not {resource}, whose first apply would restart the pods.")
        }
        (Harm::Respells, _) => format!("Not {resource}, whose first apply would change the object."),
        (_, Some(key)) => format!("Not {resource}, which {} ({key}).", problem.effect),
        (_, None) => format!("Not {resource}, which {}.", problem.effect),
    }
}
