//! The questions that are asked once for many objects: whether to allow the kubectl provider, and whether to use typed
//! resources although the first apply adds default values.

use std::sync::Arc;

use super::Diff;
use super::question::{Answer, Case, Question};
use crate::diagnostic::{Choice, Code, Decisions, Diagnostic, Level};
use crate::provider::Form;

const USE_KUBECTL: Choice = Choice::Form(Form::Kubectl);

/// Whether one question is asked for both findings.
pub fn is_shared(one: &Diagnostic, other: &Diagnostic) -> bool {
    let offers_typed = one.is_optional && one.code == Code::Restart;
    needs_kubectl(one) && needs_kubectl(other) || offers_typed && one.is_like(other)
}

/// Whether the kubectl form is the safest way to make its object exact.
fn needs_kubectl(finding: &Diagnostic) -> bool {
    finding.level == Level::Inexact && finding.choices.first() == Some(&USE_KUBECTL)
}

/// Makes the question about the first of the cases one about them all.
pub fn widen(single: Question, cases: &[&Case], decisions: &Decisions) -> Question {
    let mut names: Vec<_> = cases.iter().map(|(object, _)| object.id.to_string()).collect();
    names.dedup();
    let group = Group {
        cases,
        decisions,
        count: names.len(),
        names: Arc::new(Diff::of_list(names.into_iter())),
    };
    match needs_kubectl(&single.finding) {
        _ if group.count == 1 => single,
        true => about_kubectl(single, &group),
        false => about_typed(single, &group),
    }
}

/// The findings of one question.
struct Group<'a> {
    cases: &'a [&'a Case],
    decisions: &'a Decisions,
    /// Of their objects.
    count: usize,
    names: Arc<Diff>,
}

impl Group<'_> {
    fn answer_for_all(&self, subject: &str, choice: Choice, label: String, effect: &str) -> Answer {
        let mut decisions = self.decisions.clone();
        for (object, finding) in self.cases {
            decisions.answer(object, finding, &choice);
        }
        Answer {
            must_be_read: choice == Choice::Restart && self.cases.iter().any(|(_, finding)| finding.restarts_pods),
            choice,
            report: format!("{subject}: {label}"),
            label,
            effect: effect.into(),
            preview_title: format!("This choice covers {subject}"),
            preview: self.names.clone(),
            decisions: Arc::new(decisions),
            alike: None,
        }
    }
}

/// One of the answers to the question about the first object, among the answers for all.
fn answer_for_first(single: &Question, answer: &Answer, label: String) -> Answer {
    Answer {
        label,
        preview_title: format!("The HCL of {} with this choice", single.subject),
        alike: None,
        ..answer.clone()
    }
}

fn about_kubectl(single: Question, group: &Group<'_>) -> Question {
    let count = group.count;
    let subject = format!("{count} objects");
    let for_all = [
        (USE_KUBECTL, format!("Use kubectl_manifest for all {count}"), "exact"),
        (Choice::Skip, format!("Skip all {count}"), "they stay out of Terraform"),
    ];
    let for_all = for_all.map(|(choice, label, effect)| group.answer_for_all(&subject, choice, label, effect));
    let name = &single.object.id.name;
    let for_first = |answer: &Answer| answer_for_first(&single, answer, format!("{name} alone: {}", answer.label));
    let answers = for_all
        .into_iter()
        .chain(single.answers.iter().map(for_first))
        .collect();
    let wording = format!(
        "The official provider has no exact form for these, so they need kubectl_manifest, from the third-party \
         provider alekc/kubectl. Allow it?\nFor {name}, {}.",
        single.finding.message
    );
    Question {
        subject,
        field: None,
        wording,
        answers,
        ..single
    }
}

fn about_typed(single: Question, group: &Group<'_>) -> Question {
    let count = group.count;
    let (subject, consequence, cost) = match single.finding.restarts_pods {
        true => (
            format!("{count} workloads"),
            "restarts the pods once",
            "restarts all their pods once",
        ),
        false => (
            format!("{count} objects"),
            "changes no behaviour",
            "the first apply adds default values",
        ),
    };
    let for_all = |choice, label, effect| group.answer_for_all(&subject, choice, label, effect);
    let keep_all = for_all(
        Choice::Accept,
        format!("Keep all {count} as they are"),
        "exact, nothing restarts",
    );
    let type_all = for_all(Choice::Restart, format!("Use typed for all {count}"), cost);
    let type_first = single.answers.iter().find(|answer| answer.choice == Choice::Restart);
    let label = format!("Use typed for {} alone", single.object.id.name);
    let type_first = type_first.map(|answer| answer_for_first(&single, answer, label));
    Question {
        subject,
        field: None,
        wording: format!(
            "These are exact as manifests. The typed resource is easier to read and edit, \
             but its first apply adds default values, which {consequence}."
        ),
        answers: [Some(keep_all), type_first, Some(type_all)]
            .into_iter()
            .flatten()
            .collect(),
        ..single
    }
}
