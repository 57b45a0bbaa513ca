//! The steps of a migration, each with how it stands, in words and in JSON.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::commands::CommandLine;
use crate::export::DriftReport;
use crate::verify::Verification;

/// In the order in which they are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    Tools,
    Values,
    Init,
    OtherTools,
    Adopt,
    Apply,
    Handover,
    Drift,
    Unmanaged,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StepState {
    Done,
    /// This command does it.
    Due(CommandLine),
    /// For an earlier step, or for something that only a person can do.
    Waiting,
}

#[derive(Clone)]
pub struct Step {
    pub kind: StepKind,
    /// For an apply: the path of its root from the folder.
    pub root: Option<String>,
    pub state: StepState,
    /// How it stands, in a few words.
    pub summary: String,
    /// A sentence each.
    pub details: Vec<String>,
    /// Whether it waits for a person, and not for an earlier step.
    pub needs_a_person: bool,
    /// For an apply: what it would do.
    pub plan: Option<Arc<Verification>>,
    pub drift: Option<Arc<DriftReport>>,
    /// For an adoption: each state that it would write.
    pub states: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Checklist {
    pub steps: Vec<Step>,
}

impl StepKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Tools => "Tools and rights",
            Self::Values => "Values",
            Self::Init => "Init",
            Self::OtherTools => "Other tools",
            Self::Adopt => "Adopt",
            Self::Apply => "Apply",
            Self::Handover => "Hand-over",
            Self::Drift => "Drift",
            Self::Unmanaged => "Unmanaged",
        }
    }
}

impl Step {
    fn new(kind: StepKind, state: StepState, summary: impl Into<String>) -> Self {
        Self {
            kind,
            state,
            summary: summary.into(),
            root: None,
            details: Vec::new(),
            needs_a_person: false,
            plan: None,
            drift: None,
            states: Vec::new(),
        }
    }

    pub(super) fn done(kind: StepKind, summary: impl Into<String>) -> Self {
        Self::new(kind, StepState::Done, summary)
    }

    pub(super) fn due(kind: StepKind, summary: impl Into<String>, command: CommandLine) -> Self {
        Self::new(kind, StepState::Due(command), summary)
    }

    pub(super) fn waiting(kind: StepKind, summary: impl Into<String>) -> Self {
        Self::new(kind, StepState::Waiting, summary)
    }

    pub(super) fn after(kind: StepKind, earlier: &Self) -> Self {
        Self::waiting(kind, format!("after “{}”", earlier.title()))
    }

    /// No command can do it. The details say what can.
    pub(super) fn stuck(kind: StepKind, summary: impl Into<String>, details: Vec<String>) -> Self {
        Self {
            needs_a_person: true,
            ..Self::waiting(kind, summary).with_details(details)
        }
    }

    pub(super) fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    pub fn title(&self) -> String {
        match self.root.as_deref() {
            None | Some("") => self.kind.title().into(),
            Some(root) => format!("{} {root}", self.kind.title()),
        }
    }

    pub fn is_done(&self) -> bool {
        self.state == StepState::Done
    }

    pub fn command(&self) -> Option<&CommandLine> {
        match &self.state {
            StepState::Due(command) => Some(command),
            _ => None,
        }
    }

    pub fn state_name(&self) -> &'static str {
        match self.state {
            StepState::Done => "done",
            StepState::Due(_) => "due",
            StepState::Waiting => "waiting",
        }
    }

    fn to_json(&self) -> Value {
        let mut entry = json!({
            "step": self.kind,
            "state": self.state_name(),
            "summary": self.summary,
            "details": self.details,
        });
        if let Some(root) = &self.root {
            entry["root"] = root.as_str().into();
        }
        if let Some(command) = self.command() {
            entry["command"] = command.to_string().into();
        }
        entry
    }
}

impl Checklist {
    pub fn is_done(&self) -> bool {
        self.steps.iter().all(Step::is_done)
    }

    /// Two steps may have the same, which is then given once.
    pub fn due_commands(&self) -> Vec<String> {
        let mut commands: Vec<_> = self
            .steps
            .iter()
            .filter_map(Step::command)
            .map(ToString::to_string)
            .collect();
        commands.dedup();
        commands
    }

    pub fn to_json(&self) -> Value {
        let steps: Vec<_> = self.steps.iter().map(Step::to_json).collect();
        json!({"version": 1, "ok": self.is_done(), "steps": steps})
    }

    /// The first step of these kinds that is not done.
    pub(super) fn first_open(&self, kinds: &[StepKind]) -> Option<&Step> {
        self.steps
            .iter()
            .find(|step| kinds.contains(&step.kind) && !step.is_done())
    }
}
