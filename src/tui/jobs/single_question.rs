//! The question about one finding of one object.

use std::sync::Arc;

use serde_json::Value;

use super::question::{Alike, Answer, Case, Question};
use super::{Diff, JobContext};
use crate::convert::{Conversion, Facts, LeftOut};
use crate::diagnostic::{Choice, Decisions, Diagnostic, FieldDecision};
use crate::export::{Job, Visibility};
use crate::object::some_of;
use crate::provider::Form;
use crate::tui::text::sentence;

/// What it takes to work out the answers to a finding.
pub struct Asker<'a> {
    pub job_context: &'a JobContext,
    pub facts: &'a Facts,
    /// Every open finding, among which some may be alike.
    pub open: &'a [&'a Case],
    pub typed_value: Option<&'a Value>,
}

impl Asker<'_> {
    pub fn ask(&self, case @ (object, finding): &Case) -> Question {
        let before = self.convert(case, &self.job_context.work.decisions);
        let answers = finding.choices.iter().map(|offer| self.answer(case, offer, &before));
        let subject = match self.job_context.work.marks.contains(&object.id) {
            true => object.id.to_string(),
            false => format!("{} (not marked)", object.id),
        };
        let field_line = finding.field().map(|field| format!("{field}\n"));
        Question {
            object: object.clone(),
            finding: finding.clone(),
            subject,
            field: finding.field().cloned(),
            // The finding's remedy names flags, for which the choices stand here.
            wording: field_line.unwrap_or_default() + &sentence(&finding.message),
            place: None,
            answers: answers.collect(),
        }
    }

    fn convert(&self, (object, _): &Case, decisions: &Decisions) -> Conversion {
        let job = Job {
            decisions,
            ..self.job_context.job(self.facts)
        };
        job.convert(object, &self.job_context.naming)
    }

    fn answer(&self, case @ (object, finding): &Case, offer: &Choice, before: &Conversion) -> Answer {
        let choice = match self.typed_value {
            Some(value) if *offer == Choice::SET => Choice::Field(FieldDecision::Set { set: value.clone() }),
            _ => offer.clone(),
        };
        let mut decisions = Decisions::clone(&self.job_context.work.decisions);
        decisions.answer(object, finding, &choice);
        let awaits_typing = choice == Choice::SET || choice == Choice::NameChart;
        let after = (!awaits_typing).then(|| self.convert(case, &decisions));

        // A border has no room to name every object, and none may restart unseen.
        let keeps_restart = finding.restarts_pods && after.as_ref().is_some_and(|after| after.restarts);
        let alike = match choice == Choice::Restart || keeps_restart {
            true => None,
            false => self.alike(finding, offer, &choice, decisions.clone()),
        };
        let preview_title = match finding.diff {
            Some(_) => "Now (-), and as the chart has it (+)",
            None => "The HCL with this choice",
        };
        Answer {
            choice: offer.clone(),
            label: offer.describe(),
            effect: effect(&choice, before, after.as_ref()),
            preview_title: preview_title.into(),
            preview: Arc::new(self.preview(finding, &choice, before, after.as_ref().unwrap_or(before))),
            must_be_read: false,
            decisions: Arc::new(decisions),
            report: format!("{}: {}", object.id.name, offer.describe()),
            alike,
        }
    }

    fn alike(&self, finding: &Diagnostic, offer: &Choice, choice: &Choice, mut decisions: Decisions) -> Option<Alike> {
        let mut names = Vec::new();
        for (object, other) in self.open {
            if other.is_like(finding) && other.choices.contains(offer) {
                decisions.answer(object, other, choice);
                names.push(object.id.name.clone());
            }
        }
        (names.len() > 1).then(|| Alike {
            count: names.len(),
            names: some_of(names),
            decisions: Arc::new(decisions),
        })
    }

    fn preview(&self, finding: &Diagnostic, choice: &Choice, before: &Conversion, after: &Conversion) -> Diff {
        let masked = Visibility::Masked(&self.facts.sensitive);
        let (old, new) = (&before.hcl.text, &after.hcl.text);
        match &finding.diff {
            Some(diff) => Diff::of_finding(diff),
            None if *choice == Choice::Skip => Diff::of_hcl(old, "", 0, masked),
            // Two forms share hardly a line, and their diff would open with a screenful of the old one.
            None if after.form() != before.form() => Diff::of_hcl("", new, 0, masked),
            None => Diff::of_hcl(old, new, line_of(finding, before).unwrap_or(0), masked),
        }
    }
}

/// The first line of the HCL that holds the finding's field.
fn line_of(finding: &Diagnostic, conversion: &Conversion) -> Option<usize> {
    let field = finding.field()?;
    let mut lines = conversion.hcl.fields.iter();
    lines.position(|line| line.as_ref().is_some_and(|it| field.covers(it)))
}

fn effect(choice: &Choice, before: &Conversion, after: Option<&Conversion>) -> String {
    let Some(after) = after else {
        return "you type it next".into();
    };
    let verdict = match choice {
        Choice::Skip => return "skipped".into(),
        Choice::Restart if after.form() != Form::Typed => return "not yet: another finding rules that form out".into(),
        _ if after.left_out == Some(LeftOut::Unsafe) => return "it cannot be exported".into(),
        _ if after.left_out == Some(LeftOut::Undecided) => "still left out",
        _ if !after.is_exact() => "not exact",
        Choice::Field(FieldDecision::Drop | FieldDecision::Set { .. }) => "alters the object",
        _ if after.restarts => "restarts its pods once",
        Choice::Restart => "the first apply adds default values",
        _ => "exact",
    };
    let sameness = if before.hcl.text == after.hcl.text {
        ", same HCL"
    } else {
        ""
    };
    format!("{}, {verdict}{sameness}", after.form())
}
