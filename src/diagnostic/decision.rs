//! What the user chose, in a shape that is stored and replayed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{ChartSource, Diagnostic};
use crate::object::{FieldPattern, Object, ObjectId};
use crate::provider::Form;

/// One answer to a finding.
#[derive(Debug, Clone, PartialEq)]
pub enum Choice {
    /// Leave things as they are.
    Accept,
    Form(Form),
    Restart,
    Field(FieldDecision),
    Skip,
    /// Take a whole release from the tool that manages it.
    TakeOver(String),
    /// Say where a release's chart is. The answer is typed afterwards.
    NameChart,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldDecision {
    Drop,
    /// Write it, although it is normally not written.
    Keep,
    /// Leave it to its controller.
    Leave,
    /// A sensitive one.
    Variable,
    PlainVariable,
    #[serde(untagged)]
    Set {
        set: Value,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Decisions {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub objects: BTreeMap<ObjectId, ObjectDecisions>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub taken_over: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ObjectDecisions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<Form>,
    /// The last part of its Terraform address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// For a release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<ChartSource>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restart: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skip: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<FieldPattern, FieldDecision>,
    /// Findings, each as its code and then its field.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted: BTreeSet<String>,
}

static UNDECIDED: ObjectDecisions = ObjectDecisions {
    form: None,
    label: None,
    chart: None,
    restart: false,
    skip: false,
    fields: BTreeMap::new(),
    accepted: BTreeSet::new(),
};

impl Decisions {
    pub fn of(&self, id: &ObjectId) -> &ObjectDecisions {
        self.objects.get(id).unwrap_or(&UNDECIDED)
    }

    /// Changes an object's decisions, and keeps no entry for one that has none.
    pub fn change(&mut self, id: &ObjectId, change: impl FnOnce(&mut ObjectDecisions)) {
        let mut decided = self.objects.remove(id).unwrap_or_default();
        change(&mut decided);
        if decided != UNDECIDED {
            self.objects.insert(id.clone(), decided);
        }
    }

    pub fn answer(&mut self, object: &Object, finding: &Diagnostic, choice: &Choice) {
        match (choice, finding.field()) {
            (Choice::Accept, _) => self.change(&object.id, |decided| {
                decided.accepted.extend([acceptance(object, finding)])
            }),
            (Choice::Form(form), _) => self.change(&object.id, |decided| decided.form = Some(*form)),
            (Choice::Restart, _) => self.change(&object.id, ObjectDecisions::accept_restart),
            (Choice::Skip, _) => self.change(&object.id, |decided| decided.skip = true),
            (Choice::TakeOver(release), _) => self.taken_over.extend([release.clone()]),
            (Choice::Field(decision), Some(field)) => self.change(&object.id, |decided| {
                decided.fields.insert(field.pattern(&object.body), decision.clone());
            }),
            (Choice::Field(_), None) | (Choice::NameChart, _) => {}
        }
    }
}

impl ObjectDecisions {
    /// The fields of the findings that were accepted.
    pub fn accepted_fields(&self) -> impl Iterator<Item = FieldPattern> {
        let field = |entry: &String| FieldPattern::try_from(entry.split_once(' ')?.1.to_owned()).ok();
        self.accepted.iter().filter_map(field)
    }

    pub fn accepts(&self, object: &Object, finding: &Diagnostic) -> bool {
        !self.accepted.is_empty() && self.accepted.contains(&acceptance(object, finding))
    }

    /// What is accepted, and is none of these findings.
    pub fn unmet_acceptances(&self, object: &Object, findings: &[Diagnostic]) -> Vec<&String> {
        let is_met = |accepted: &String| findings.iter().any(|finding| acceptance(object, finding) == *accepted);
        self.accepted.iter().filter(|accepted| !is_met(accepted)).collect()
    }

    /// Lets the typed resource be chosen although its first apply rolls the pods.
    pub fn accept_restart(&mut self) {
        (self.restart, self.form) = (true, None);
    }

    /// Whether any of them bears on the choice of form.
    pub fn steer_the_form(&self) -> bool {
        self.form.is_some() || self.restart || !self.fields.is_empty()
    }
}

fn acceptance(object: &Object, finding: &Diagnostic) -> String {
    match finding.field() {
        Some(field) => format!("{} {}", finding.code, field.pattern(&object.body)),
        None => finding.code.to_string(),
    }
}

impl Choice {
    /// The offer to set another value, which the user has yet to give.
    pub const SET: Self = Self::Field(FieldDecision::Set { set: Value::Null });
    pub const DROP: Self = Self::Field(FieldDecision::Drop);

    pub fn name(&self) -> &'static str {
        match self {
            Self::Accept => "accept",
            Self::Form(form) => form.name(),
            Self::Restart => "restart",
            Self::Field(FieldDecision::Drop) => "drop",
            Self::Field(FieldDecision::Keep) => "keep",
            Self::Field(FieldDecision::Leave) => "leave",
            Self::Field(FieldDecision::Variable) => "variable",
            Self::Field(FieldDecision::PlainVariable) => "plain-variable",
            Self::Field(FieldDecision::Set { .. }) => "set",
            Self::Skip => "skip",
            Self::TakeOver(_) => "take-over",
            Self::NameChart => "chart",
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Accept => "Keep it as it is".into(),
            Self::Form(Form::Kubectl) => "Use kubectl_manifest (a third-party provider)".into(),
            Self::Form(form) => format!("Use {}", form.resource()),
            Self::Restart => "Accept that, and use the typed resource".into(),
            Self::Field(FieldDecision::Drop) => "Drop the field".into(),
            Self::Field(FieldDecision::Keep) => "Write the field".into(),
            Self::Field(FieldDecision::Leave) => "Leave the field to its controller".into(),
            Self::Field(FieldDecision::Variable) => "Make it a sensitive variable".into(),
            Self::Field(FieldDecision::PlainVariable) => "Make it a variable, with this value as its default".into(),
            Self::Field(FieldDecision::Set { .. }) => "Set another value".into(),
            Self::Skip => "Skip the object".into(),
            Self::TakeOver(release) => format!("Take over all of {release}"),
            Self::NameChart => "Say where the chart is".into(),
        }
    }
}

impl Serialize for Choice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
