//! The way out of the pipeline: what a save would do, and what stands against it.

use std::sync::Arc;

use super::gathered::Gathered;
use super::job::{Job, Outcome};
use super::request::{Provenance, Request};
use crate::convert::Unit;
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::object::{ObjectId, counted};
use crate::secret::SensitiveValues;
use crate::source::Presence;
use crate::workspace::Changes;

pub struct Prepared {
    /// With the decisions that the pipeline added.
    pub request: Request,
    pub gathered: Arc<Gathered>,
    pub outcome: Outcome,
    /// `None` for a snippet, and where a new folder would hold nothing.
    pub changes: Option<Changes>,
    pub provenance: Arc<Provenance>,
    /// All that is said of the folder, the states and the run. What is said of one object is in its conversion.
    pub notices: Vec<Diagnostic>,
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
        self.notices.iter().all(|notice| notice.level < Level::Incomplete)
            && self.outcome.exported.iter().all(|unit| unit.conversion.is_written())
    }

    /// Whether it takes new objects into a folder whose own state, which is not read, may hold them already.
    pub(super) fn adds_beside_unread_state(&self) -> bool {
        let workspace = &self.request.workspace;
        let is_new = |unit: &Unit| !workspace.holds(&unit.object.id);
        let mut unread_roots = self.provenance.owners.uninitialised_roots.iter();
        unread_roots.any(|root| workspace.has_users_resources(root)) && self.outcome.written().any(is_new)
    }

    /// Whether `--strict` lets it through.
    pub fn is_whole_and_exact(&self) -> bool {
        self.is_whole()
            && self.notices.iter().all(|notice| notice.level < Level::Inexact)
            && self.outcome.exported.iter().all(|unit| unit.conversion.is_exact())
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

    /// The servers of the folder's cluster and of this one, where they are two clusters.
    pub fn other_cluster(&self) -> Option<(String, String)> {
        let (recorded, current) = self.provenance.other_cluster(&self.request.workspace.record)?;
        Some((recorded.server.clone(), current.server.clone()))
    }

    /// What someone must say yes to before the screen saves. A command refuses, or exits 3.
    pub fn doubts(&self) -> Vec<Diagnostic> {
        let (record, mut doubts) = (&self.request.workspace.record, Vec::new());
        let unread = self.gathered.unread().count();
        if let Some(first) = self.gathered.unreadable.first().filter(|_| unread > 0) {
            let objects = counted(unread, "marked object");
            doubts.push(Code::NotRead.says(format!("this export lacks {objects}: {}", first.error)));
        }
        if let Some((recorded, current)) = self.other_cluster() {
            doubts.push(Code::OtherCluster.says(format!(
                "this folder was exported from {recorded}. Saving points it at another cluster, {current}"
            )));
        } else if let Some(recorded) = record.cluster.as_ref().filter(|_| self.provenance.cluster.is_none()) {
            doubts.push(Code::OtherCluster.says(format!(
                "this folder was exported from {}, and these objects do not come from there",
                recorded.server
            )));
        }
        let is_risky = |notice: &&Diagnostic| matches!(notice.code, Code::UnreadState | Code::Destroys);
        doubts.extend(self.notices.iter().filter(is_risky).cloned());
        let left_out = self.outcome.exported.len() - self.outcome.written().count();
        doubts.extend((left_out > 0).then(|| {
            let objects = counted(left_out, "object");
            Code::LeftOut.says(format!(
                "this export leaves out {objects} that no allowed form makes exact"
            ))
        }));
        doubts
    }
}
