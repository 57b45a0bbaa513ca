//! The one type for all that is said about an object or a folder, and the decisions that settle it.

mod chart_source;
mod code;
mod decision;
mod omission;
mod trouble;

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;

pub use chart_source::ChartSource;
pub use code::Code;
pub use decision::{Choice, Decisions, FieldDecision, ObjectDecisions};
pub use omission::{Omission, Reason};

use crate::object::FieldPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// For information.
    Note,
    /// It needs a look, and stops nothing.
    Warning,
    /// Exact as it is, or but for a later edit that it names. The user may prefer otherwise.
    Choice,
    /// One of the promises does not hold.
    Inexact,
    /// Something in scope was not read or not done, so the command cannot say that all is well.
    Incomplete,
}

/// What a user can do, in words. Where the screen can do it, a `Choice` says so too.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Remedy {
    /// The flags that would make an object exact.
    ExactWith(String),
    Advice(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub code: Code,
    pub level: Level,
    /// The objects that it is about, where the message does not name them. A conversion's have none yet.
    pub subject: Option<String>,
    pub fields: Vec<FieldPath>,
    /// What would happen, in plain words.
    pub message: String,
    pub remedy: Option<Remedy>,
    /// The safest first.
    pub choices: Vec<Choice>,
    /// Whether the user has seen it and chosen to leave things as they are.
    pub accepted: bool,
    /// Whether it only offers the typed resource in place of a form that is exact, so that it needs no answer.
    pub is_optional: bool,
    /// Whether what it describes would restart pods.
    pub restarts_pods: bool,
    /// What would change, as lines that start with `-` or `+` under the name of each object.
    pub diff: Option<String>,
}

impl Diagnostic {
    pub fn new(code: Code, level: Level, field: Option<FieldPath>, message: impl Into<String>) -> Self {
        Self {
            code,
            level,
            subject: None,
            fields: field.into_iter().collect(),
            message: message.into(),
            remedy: None,
            choices: Vec::new(),
            accepted: false,
            is_optional: false,
            restarts_pods: false,
            diff: None,
        }
    }

    pub fn about(self, subject: impl ToString) -> Self {
        Self {
            subject: Some(subject.to_string()),
            ..self
        }
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self {
            remedy: Some(Remedy::Advice(advice.into())),
            ..self
        }
    }

    /// Of a finding, which is about one field at most.
    pub fn field(&self) -> Option<&FieldPath> {
        self.fields.first()
    }

    /// With its subject and its remedy, and without its code.
    pub fn describe(&self) -> String {
        let subject = self.subject.as_ref().map(|subject| format!("{subject}: "));
        // Any other message names its fields itself.
        let field = self
            .field()
            .filter(|_| self.code.is_a_finding())
            .map(|field| format!("{field}: "));
        let remedy = match &self.remedy {
            Some(Remedy::ExactWith(flags)) => format!("; it is exact with {flags}"),
            Some(Remedy::Advice(advice)) => format!("; {advice}"),
            None => String::new(),
        };
        let lead: String = subject.into_iter().chain(field).collect();
        format!("{lead}{}{remedy}", self.message)
    }

    pub fn offering(mut self, choices: impl IntoIterator<Item = Choice>) -> Self {
        self.choices.extend(choices);
        self
    }

    /// Whether it still waits for the user.
    pub fn is_open(&self) -> bool {
        self.level != Level::Note && !self.accepted
    }

    /// Whether someone should answer it before a save.
    pub fn needs_a_person(&self) -> bool {
        self.is_open() && !self.is_optional
    }

    /// Whether one answer suits both: the same trouble and consequence, with the same field in any list position.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |finding: &Self| {
            finding
                .field()
                .filter(|_| !matches!(finding.code, Code::Restart | Code::ProviderPanic))
                .map(FieldPath::shape)
        };
        let trouble = |finding: &Self| (finding.code, finding.level, finding.restarts_pods);
        trouble(self) == trouble(other) && shape(self) == shape(other)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.describe(), self.code)
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entry = json!({
            "code": self.code,
            "level": self.level,
            "subject": self.subject,
            "field": self.field(),
            "fields": self.fields,
            "message": self.message,
            "remedy": self.remedy,
            "choices": self.choices,
            "accepted": self.accepted,
        });
        if let Some(diff) = &self.diff {
            entry["diff"] = diff.as_str().into();
        }
        entry.serialize(serializer)
    }
}

/// Each as a sentence, without its code.
pub fn described<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    diagnostics.into_iter().map(Diagnostic::describe).collect()
}
