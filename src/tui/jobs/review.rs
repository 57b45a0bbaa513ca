//! Putting the marks through the pipeline, and saving what comes out.

use std::sync::Arc;

use super::JobContext;
use super::entries::{ReviewEntry, entries};
use crate::export::{Prepared, Request, next_commands, saved_headline};
use crate::object::{ObjectId, counted};
use crate::source::on_own_thread;
use crate::workspace::Changes;

pub struct Review {
    pub entries: Vec<Arc<ReviewEntry>>,
    pub summary: Vec<String>,
    /// What the user must say yes to before it is saved.
    pub doubts: Vec<String>,
    /// `None` where a new folder would hold nothing.
    pub changes: Option<Changes>,
    /// Marked objects that no longer exist, and that the folder will not hold.
    pub vanished: Vec<ObjectId>,
}

/// What a save did.
pub struct Receipt {
    pub headline: String,
    pub summary: Vec<String>,
    pub commands: Vec<String>,
}

pub async fn review(job_context: JobContext) -> Result<Review, String> {
    let JobContext {
        store,
        folder,
        work,
        request,
        ..
    } = job_context;
    if let Some(problem) = &folder.problem {
        return Err(problem.clone());
    }
    let mut request = Request::clone(&request);
    request.exceptions.unmarked = folder
        .saved
        .difference(&work.marks)
        .map(|id| ObjectId::clone(id))
        .collect();
    let prepared = request.prepare(&store.source, work.selection(), &|_, _, _| {}).await;
    let prepared = prepared.map_err(|error| error.to_string())?;
    Ok(on_own_thread(move || Review::of(prepared)).await)
}

impl Review {
    fn of(prepared: Prepared) -> Self {
        Self {
            entries: entries(&prepared).into_iter().map(Arc::new).collect(),
            summary: prepared.summary(),
            doubts: prepared.doubts().iter().map(ToString::to_string).collect(),
            vanished: prepared.vanished().cloned().collect(),
            changes: prepared.changes,
        }
    }
}

pub fn save(review: &Review) -> Result<Receipt, String> {
    let changes = review.changes.as_ref().ok_or("there is nothing to save")?;
    changes.save().map_err(|error| error.to_string())?;
    let mut summary = review.summary.clone();
    summary.extend(
        review
            .vanished
            .iter()
            .map(|id| format!("{id} was marked, but no longer exists.")),
    );
    let conflicts = changes.open_conflicts().count();
    summary.extend((conflicts > 0).then(|| format!("Your edit is kept in {}.", counted(conflicts, "open conflict"))));

    Ok(Receipt {
        headline: saved_headline(changes),
        summary,
        commands: next_commands(changes),
    })
}
