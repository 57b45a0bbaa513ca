//! Findings, their codes and wording, and the decisions that settle them.

mod chart_source;
mod code;
mod decision;
mod omission;

use std::fmt;

use serde::Serialize;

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
    /// Exact as it is, or but for a later edit that the finding names. The user may prefer otherwise.
    Choice,
    /// One of the promises does not hold.
    Inexact,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub code: Code,
    pub level: Level,
    pub field: Option<FieldPath>,
    /// What would happen, in plain words. It never quotes a Secret or a credential.
    pub message: String,
    /// The flags that would make it exact, for those who are not at the screen.
    pub remedy: Option<String>,
    /// The safest first.
    pub choices: Vec<Choice>,
    /// Whether the user has seen it and chosen to leave things as they are.
    pub accepted: bool,
    /// Whether it only offers the typed resource in place of a form that is exact, so that it needs no answer.
    #[serde(skip)]
    pub is_optional: bool,
    /// Whether what it describes would restart pods.
    #[serde(skip)]
    pub restarts_pods: bool,
    /// What would change, as lines that start with `-` or `+` under the name of each object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Finding {
    pub fn new(code: Code, level: Level, field: Option<FieldPath>, message: impl Into<String>) -> Self {
        Self {
            code,
            level,
            field,
            message: message.into(),
            remedy: None,
            choices: Vec::new(),
            accepted: false,
            is_optional: false,
            restarts_pods: false,
            diff: None,
        }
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
                .field
                .as_ref()
                .filter(|_| !matches!(finding.code, Code::Restart | Code::ProviderPanic))
                .map(FieldPath::shape)
        };
        let trouble = |finding: &Self| (finding.code, finding.level, finding.restarts_pods);
        trouble(self) == trouble(other) && shape(self) == shape(other)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = &self.field {
            write!(f, "{field}: ")?;
        }
        let remedy = self
            .remedy
            .as_ref()
            .map(|remedy| format!("; it is exact with {remedy}"))
            .unwrap_or_default();
        write!(f, "{}{remedy} [{}]", self.message, self.code)
    }
}
