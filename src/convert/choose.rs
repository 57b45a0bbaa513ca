//! Choosing the first form that is exact, or else the one that does least harm.

use super::attempt::{Attempt, Harm};
use super::explain::{Ruling, explain, take_care, why_not};
use super::input::Input;
use super::{kubectl, manifest, parts, typed};
use crate::diagnostic::{Choice, Code, Diagnostic, Level};
use crate::object::FieldPath;
use crate::provider::{DEFAULT_ACCOUNT, Form};
use crate::select::is_built_in;

pub(super) struct Chosen {
    pub attempt: Attempt,
    pub findings: Vec<Diagnostic>,
    /// Whether even this attempt would do harm.
    pub is_unsafe: bool,
    /// For the reader of the HCL, where the form is surprising.
    pub comment: Option<String>,
}

pub(super) fn choose(input: &Input<'_>) -> Chosen {
    let (kept, mut passed_over) = first_exact(input);
    let is_sound_today = |attempt: &Attempt| attempt.harm(input) == Some(Harm::Later);
    let fails_loudly = |attempt: &Attempt| {
        attempt.harm(input) == Some(Harm::Loud)
            && (input.allows_restart() || attempt.problems.iter().all(|problem| problem.harm != Harm::Respells))
    };
    let (mut attempt, is_unsafe) = if let Some(attempt) = kept {
        let shows_secret = attempt
            .problems
            .iter()
            .any(|problem| problem.code == Code::SecretInPlan);
        let spoils_parts = input.parts.is_some() && attempt.harm(input) == Some(Harm::Unsafe);
        (attempt, shows_secret || spoils_parts)
    } else if let Some(sound) = passed_over.iter().position(is_sound_today) {
        // The forms after it did no better, and nobody would expect them.
        passed_over.truncate(sound + 1);
        (passed_over.remove(sound), false)
    } else if let Some(loud) = passed_over.iter().position(fails_loudly) {
        (passed_over.remove(loud), false)
    } else if input.object.id.is_secret() && !passed_over.is_empty() {
        (passed_over.remove(0), true)
    } else {
        (passed_over.pop().unwrap_or_else(|| no_allowed_form(input)), true)
    };

    let is_exact = attempt.harm(input).is_none();
    let mut findings = std::mem::take(&mut attempt.notes);
    findings.extend(input.cleaned.findings.iter().cloned());
    let remedies = if is_exact || input.parts.is_some() {
        Vec::new()
    } else {
        remedies(input, attempt.form)
    };
    findings.extend(explain(
        input,
        &attempt,
        Ruling::Used {
            remedies: &remedies,
            is_unsafe,
        },
    ));
    for other in &passed_over {
        findings.extend(explain(
            input,
            other,
            Ruling::PassedOver {
                used: attempt.form,
                is_exact,
            },
        ));
    }
    let inexact = findings.iter().find(|finding| finding.level == Level::Inexact);
    let later = attempt.problems.iter().find(|problem| problem.harm == Harm::Later);
    let comment = match (inexact, later) {
        (Some(finding), _) => Some(format!("Not exact: {finding}")),
        (None, Some(problem)) => Some(take_care(problem)),
        (None, None) => passed_over.last().and_then(|other| {
            other
                .problems
                .iter()
                .max_by_key(|problem| problem.harm)
                .map(|problem| why_not(input, other.form, problem))
        }),
    };
    Chosen {
        attempt,
        findings,
        is_unsafe,
        comment,
    }
}

/// The form that is decided, stays or is the first to be exact, if there is one, and the forms that lost before it.
fn first_exact(input: &Input<'_>) -> (Option<Attempt>, Vec<Attempt>) {
    if let Some(parts) = &input.parts {
        return (Some(parts::attempt(input, parts)), Vec::new());
    }
    if let Some(forced) = input.decided.form.and_then(|form| attempt(input, form)) {
        return (Some(forced), Vec::new());
    }
    let mut allowed = input.context.settings.forms.clone();
    if (input.is_account_to_amend() || input.is_write_only()) && !allowed.contains(&Form::Typed) {
        allowed.push(Form::Typed);
    }
    let earlier = input.context.earlier;
    // Trouble that only an edit would meet is no reason to change an address unasked.
    let will_do = |attempt: &Attempt| match attempt.harm(input) {
        Some(Harm::Later) => earlier.is_some_and(|it| it.had_same_forms && it.address.form() == Some(attempt.form)),
        harm => harm.is_none(),
    };
    let last_form = earlier
        .filter(|earlier| !earlier.asks_anew && !input.decided.steer_the_form())
        .and_then(|earlier| earlier.address.form())
        .filter(|form| allowed.contains(form));
    let kept = last_form.and_then(|form| attempt(input, form)).filter(will_do);

    // The forms that are preferred to the chosen one are tried even so: the user should hear why they lost.
    let mut passed_over = Vec::new();
    let preferred = allowed
        .iter()
        .take_while(|form| kept.as_ref().is_none_or(|kept| kept.form != **form));
    let mut first = None;
    for attempt in preferred.filter_map(|form| attempt(input, *form)) {
        if will_do(&attempt) {
            first = Some(attempt);
            break;
        }
        passed_over.push(attempt);
    }
    (kept.or(first), passed_over)
}

fn attempt(input: &Input<'_>, form: Form) -> Option<Attempt> {
    let mut attempt = match form {
        Form::Typed => typed::attempt(input)?,
        Form::Manifest => manifest::attempt(input),
        Form::Kubectl if input.is_write_only() => {
            let mut attempt = kubectl::attempt(input);
            let effect = "keeps a Secret's values in the state, which --secrets write-only rules out";
            attempt.problem(Code::SecretInPlan, Harm::Unsafe, &FieldPath::default(), effect);
            attempt
        }
        Form::Kubectl => return Some(kubectl::attempt(input)),
        Form::Release => return None,
    };
    let may_be_in_every_cluster = matches!(input.kind(), "Namespace" | "ServiceAccount" | "ConfigMap" | "Service")
        || input.object.label("kubernetes.io/bootstrapping").is_some();
    if may_be_in_every_cluster && attempt.resource_type != DEFAULT_ACCOUNT && is_built_in(input.object) {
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
