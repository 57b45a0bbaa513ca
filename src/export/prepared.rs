//! The way out of the pipeline: what a save would do, and what stands against it.

use std::fmt;
use std::sync::Arc;

use super::gathered::Gathered;
use super::job::{Job, Outcome};
use super::request::{Provenance, Request};
use super::shared::Shared;
use crate::convert::Unit;
use crate::object::{ObjectId, counted};
use crate::secret::SensitiveValues;
use crate::source::Presence;
use crate::workspace::{Changes, Fate};

pub struct Prepared {
    /// With the decisions that the pipeline added.
    pub request: Request,
    pub gathered: Arc<Gathered>,
    pub outcome: Outcome,
    /// `None` for a snippet, and where a new folder would hold nothing.
    pub changes: Option<Changes>,
    pub provenance: Arc<Provenance>,
    /// What the patterns of `--restart` and `--accept` did not achieve.
    pub(super) idle_patterns: Vec<String>,
    pub(super) shared: Shared,
    /// Whether something cannot be done to an object of a module, as a warning says.
    pub(super) leaves_undone: bool,
}

/// A reason to ask before saving.
pub enum Doubt {
    OtherCluster { recorded: String, current: String },
    NotFromTheCluster { recorded: String },
    Unread { objects: usize, error: String },
    Destroys(ObjectId),
    UnreadState(String),
    LeftOut(usize),
}

impl Prepared {
    pub fn job(&self) -> Job<'_> {
        self.request.job(&self.gathered.facts)
    }

    /// What no message, report or pane may show unasked.
    pub fn sensitive(&self) -> &SensitiveValues {
        &self.gathered.facts.sensitive
    }

    /// Whether all in its scope could be read, and nothing of that is left out.
    pub fn is_whole(&self) -> bool {
        self.gathered.unreadable.is_empty()
            && self.gathered.unasked_tools.is_empty()
            && self.gathered.faulty_inputs == 0
            && !self.leaves_undone
            && self.provenance.owners.errors.is_empty()
            && !self.adds_beside_unread_state()
            && self.outcome.exported.iter().all(|unit| unit.conversion.is_written())
    }

    /// Whether it takes new objects into a folder whose own state, which is not read, may hold them already.
    fn adds_beside_unread_state(&self) -> bool {
        let workspace = &self.request.workspace;
        let is_new = |unit: &Unit| !workspace.holds(&unit.object.id);
        let mut unread_roots = self.provenance.owners.uninitialised_roots.iter();
        unread_roots.any(|root| workspace.has_users_resources(root)) && self.outcome.written().any(is_new)
    }

    /// Whether `--strict` lets it through.
    pub fn is_whole_and_exact(&self) -> bool {
        self.is_whole()
            && self.shared.twice.is_empty()
            && self.outcome.exported.iter().all(|unit| unit.conversion.is_exact())
            && self.changes.as_ref().is_none_or(|changes| changes.old_pins.is_empty())
    }

    pub fn open_conflicts(&self) -> usize {
        self.changes
            .as_ref()
            .map_or(0, |changes| changes.open_conflicts().count())
    }

    /// Marked objects that no longer exist, and that the folder will not hold.
    pub fn vanished(&self) -> impl Iterator<Item = &ObjectId> {
        let absent = self
            .gathered
            .untaken
            .iter()
            .filter(|(_, untaken)| untaken.presence == Presence::Absent);
        absent.map(|(id, _)| id).filter(|id| !self.request.workspace.holds(id))
    }

    pub fn doubts(&self) -> Vec<Doubt> {
        let (record, mut doubts) = (&self.request.workspace.record, Vec::new());
        let unread = self.gathered.unread().count();
        if let Some(first) = self.gathered.unreadable.first().filter(|_| unread > 0) {
            doubts.push(Doubt::Unread {
                objects: unread,
                error: first.error.to_string(),
            });
        }
        if let Some((recorded, current)) = self.provenance.other_cluster(record) {
            doubts.push(Doubt::OtherCluster {
                recorded: recorded.server.clone(),
                current: current.server.clone(),
            });
        } else if let Some(recorded) = record.cluster.as_ref().filter(|_| self.provenance.cluster.is_none()) {
            doubts.push(Doubt::NotFromTheCluster {
                recorded: recorded.server.clone(),
            });
        }
        doubts.extend(
            self.provenance
                .owners
                .errors
                .iter()
                .map(|error| Doubt::UnreadState(error.name.clone())),
        );
        let doomed = self
            .outcome
            .departures
            .iter()
            .filter(|left| matches!(left.fate(), Fate::Destroyed));
        doubts.extend(doomed.map(|left| Doubt::Destroys(left.id.clone())));
        let left_out = self.outcome.exported.len() - self.outcome.written().count();
        doubts.extend((left_out > 0).then_some(Doubt::LeftOut(left_out)));
        doubts
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherCluster { recorded, current } => {
                write!(
                    f,
                    "This folder was exported from {recorded}. Saving points it at another cluster, {current}."
                )
            }
            Self::NotFromTheCluster { recorded } => {
                write!(
                    f,
                    "This folder was exported from {recorded}, and these objects do not come from there."
                )
            }
            Self::Unread { objects, error } => {
                write!(f, "This export lacks {}: {error}.", counted(*objects, "marked object"))
            }
            Self::UnreadState(name) => write!(
                f,
                "The state {name} could not be read, and may hold these objects already."
            ),
            Self::LeftOut(count) => write!(
                f,
                "This export leaves out {} that no allowed form makes exact.",
                counted(*count, "object")
            ),
            Self::Destroys(id) => write!(f, "The block of {id} was deleted, so the next apply would destroy it."),
        }
    }
}
