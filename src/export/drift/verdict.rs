//! Whether the cluster has moved from what was applied, object by object, in words and in JSON.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use crate::diagnostic::Diagnostic;
use crate::object::{Object, ObjectId, at_most, identified};
use crate::sides::{DriftedField, YamlDiff, subject_of, tally};
use crate::terraform::Address;

/// The diff has the others.
const MOST_FIELDS: usize = 8;

#[derive(Default, Clone)]
pub struct DriftReport {
    pub objects: Vec<Compared>,
    /// Why a state could not be held against the cluster, a sentence each.
    pub gaps: Vec<Diagnostic>,
}

/// One object that a resource holds.
#[derive(Clone)]
pub struct Compared {
    /// `None` where the resource does not tell which it is.
    pub object: Option<ObjectId>,
    pub root: String,
    pub address: Address,
    pub verdict: DriftVerdict,
    pub fields: Vec<DriftedField>,
    /// Why it is not compared, or why no export can take its drift.
    pub reason: Option<String>,
    pub yaml: YamlDiff,
    /// The object as it would be without its drift. It may hold secret values.
    pub as_applied: Option<Arc<Object>>,
    /// The same but for the one field that an export is to take.
    pub with_taken_field: Option<Arc<Object>>,
    /// Whether a state has it. Until then it is compared as it was exported.
    pub is_applied: bool,
    /// Whether an export wrote its block, and so can take the drift into it.
    pub is_recorded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DriftVerdict {
    InSync,
    Drifted,
    Missing,
    NotCompared,
}

impl DriftVerdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::InSync => "in sync",
            Self::Drifted => "drifted",
            Self::Missing => "missing",
            Self::NotCompared => "not compared",
        }
    }
}

impl DriftReport {
    pub fn noteworthy(&self) -> impl Iterator<Item = &Compared> {
        self.objects.iter().filter(|it| it.verdict != DriftVerdict::InSync)
    }

    pub fn has_drift(&self) -> bool {
        self.noteworthy().any(|it| it.verdict != DriftVerdict::NotCompared)
    }

    /// How many objects have each verdict, a line for each.
    pub fn counts(&self) -> Vec<String> {
        tally(self.objects.iter().map(|it| it.verdict), DriftVerdict::words)
    }

    pub fn objects_as_json(&self) -> Value {
        self.objects.iter().map(Compared::to_json).collect()
    }
}

impl Compared {
    pub(super) fn in_sync(root: &str, address: &Address, object: Option<ObjectId>) -> Self {
        Self {
            object,
            root: root.into(),
            address: address.clone(),
            verdict: DriftVerdict::InSync,
            fields: Vec::new(),
            reason: None,
            yaml: YamlDiff::default(),
            as_applied: None,
            with_taken_field: None,
            is_applied: true,
            is_recorded: false,
        }
    }

    pub(super) fn not_compared(self, reason: impl Into<String>) -> Self {
        Self {
            verdict: DriftVerdict::NotCompared,
            reason: Some(reason.into()),
            ..self
        }
    }

    pub(super) fn with_fields(self, fields: Vec<DriftedField>) -> Self {
        let verdict = match fields.is_empty() {
            true => DriftVerdict::InSync,
            false => DriftVerdict::Drifted,
        };
        Self {
            verdict,
            fields,
            ..self
        }
    }

    pub fn subject(&self) -> String {
        subject_of(&self.root, &self.address, self.object.as_ref(), self.is_recorded)
    }

    /// The end of a sentence about the subject.
    pub fn outcome(&self) -> String {
        let fields = || at_most(MOST_FIELDS, self.fields.iter().map(ToString::to_string).collect());
        match self.verdict {
            DriftVerdict::InSync => "is in sync".into(),
            DriftVerdict::Drifted if let Some(reason) = &self.reason => format!("has drifted: {}. {reason}", fields()),
            DriftVerdict::Drifted if self.is_applied => format!("has drifted: {}", fields()),
            DriftVerdict::Drifted => format!("has changed since it was exported: {}", fields()),
            DriftVerdict::Missing => "is missing: someone has deleted it".into(),
            DriftVerdict::NotCompared => format!("is not compared: {}", self.reason.as_deref().unwrap_or_default()),
        }
    }

    /// A unified diff with its header, or nothing.
    pub fn diff(&self) -> String {
        let headed = |id| self.yaml.headed(id, ["as applied", "in the cluster"]);
        self.object.as_ref().map(headed).unwrap_or_default()
    }

    fn to_json(&self) -> Value {
        let entry = json!({
            "object": null,
            "root": self.root,
            "address": self.address,
            "verdict": self.verdict,
            "fields": self.fields.iter().map(|it| &it.field).collect::<Vec<_>>(),
            "changes": self.fields,
            "reason": self.reason,
            "diff": self.yaml.unified(),
        });
        match &self.object {
            Some(id) => identified(id, entry),
            None => entry,
        }
    }
}
