//! Something to decide on, with what each answer would do.

use std::sync::Arc;

use serde_json::Value;

use super::Diff;
use crate::diagnostic::{Choice, Decisions, Diagnostic};
use crate::object::{FieldPath, Object, ObjectId};

#[derive(Clone, Default, PartialEq)]
pub struct Topic {
    /// The object under the cursor, which is asked about even if it is not marked.
    pub guest: Option<Arc<ObjectId>>,
    /// One of its fields, to decide on instead of walking.
    pub field: Option<FieldPath>,
    pub position: usize,
    /// What has been typed as another value.
    pub value: Option<Value>,
}

/// A finding with its object.
pub type Case = (Arc<Object>, Diagnostic);

pub struct Question {
    /// The first one, where it is asked for several objects at once.
    pub object: Arc<Object>,
    pub finding: Diagnostic,
    /// What it is about, for the title.
    pub subject: String,
    /// The field that the wording opens with, on a line of its own.
    pub field: Option<FieldPath>,
    pub wording: String,
    /// Its position and the number of all, in a walk.
    pub place: Option<(usize, usize)>,
    pub answers: Vec<Answer>,
}

#[derive(Clone)]
pub struct Answer {
    pub choice: Choice,
    pub label: String,
    pub effect: String,
    pub preview_title: String,
    pub preview: Arc<Diff>,
    /// Whether the preview lists objects that would restart, so that it must be read to its end first.
    pub must_be_read: bool,
    /// All decisions, once it is taken.
    pub decisions: Arc<Decisions>,
    /// What to tell the user then.
    pub report: String,
    pub alike: Option<Alike>,
}

/// Two or more findings that one answer can settle together.
#[derive(Clone)]
pub struct Alike {
    pub count: usize,
    /// Of their objects, ready to show.
    pub names: String,
    pub decisions: Arc<Decisions>,
}
