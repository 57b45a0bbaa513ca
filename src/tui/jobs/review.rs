//! Putting the marks through the pipeline, and saving what comes out.

use std::sync::Arc;

use super::entries::{ReviewEntry, entries};
use super::{JobContext, Proposal, Receipt};
use crate::diagnostic::Diagnostic;
use crate::export::{Prepared, Request};
use crate::object::{FieldPath, ObjectId};
use crate::select::Selection;
use crate::source::{Connection, on_own_thread};
use crate::status::Step;
use crate::tui::text::sentence;
use crate::verify::Verification;

#[derive(Default)]
pub struct Review {
    pub title: String,
    pub entries: Vec<Arc<ReviewEntry>>,
    pub summary: Vec<String>,
    /// Those that stand above the entries.
    pub warnings: Vec<String>,
    /// What the user must say yes to before it is saved.
    pub doubts: Vec<String>,
    /// `None` where a new folder would hold nothing.
    pub proposal: Option<Proposal>,
    /// Marked objects that no longer exist, and that the folder will not hold.
    pub vanished: Vec<ObjectId>,
    /// Paragraphs that stand in place of the entries.
    pub text: Vec<String>,
    /// The step of the checklist that it is about.
    pub step: Option<Step>,
    /// The plan of the whole folder, if it has just made one.
    pub plan: Option<Verification>,
}

/// What a review exports.
#[derive(Clone, Default, PartialEq)]
pub enum ReviewScope {
    #[default]
    Marks,
    /// Those, and whatever the selection that the folder records takes now.
    Recorded,
    /// The drift of one object, or of one of its fields.
    Drift(ObjectId, Option<FieldPath>),
}

pub async fn review(job_context: JobContext, scope: ReviewScope) -> Result<Review, String> {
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
    let mut selection = work.selection();
    match scope {
        ReviewScope::Marks => {}
        ReviewScope::Recorded => {
            let mut recorded = folder.workspace.usual_selection();
            let is_taken_out = |id: &ObjectId| work.taken_out.contains(id) && !work.marks.contains(id);
            let taken_out = work.taken_out.iter().filter(|id| is_taken_out(id));
            recorded.exclude(taken_out, &Selection::default());
            recorded.objects.retain(|id| !is_taken_out(id));
            selection.extend(&recorded);
        }
        ReviewScope::Drift(id, field) => {
            // An export adds decisions of its own, which only the record has.
            request.decisions = folder.request.decisions.clone();
            request.taken_field = field.map(|field| (id.clone(), field));
            selection = Selection {
                objects: [id].into(),
                ..Selection::default()
            };
        }
    }
    let prepared = request.prepare(&store.source, selection, &|_, _, _| {}).await;
    let prepared = prepared.map_err(|error| error.to_string())?;
    Ok(on_own_thread(move || Review::of(prepared)).await)
}

impl Review {
    fn of(prepared: Prepared) -> Self {
        Self {
            title: "Review".into(),
            text: Vec::new(),
            step: None,
            plan: None,
            entries: entries(&prepared),
            summary: prepared.summary(),
            doubts: prepared.doubts().into_iter().map(as_asked).collect(),
            vanished: prepared.vanished().cloned().collect(),
            warnings: Vec::new(),
            proposal: prepared.changes.map(|changes| Proposal::Export(Box::new(changes))),
        }
    }
}

/// `connection` is for the commands that follow.
pub async fn save(review: Arc<Review>, connection: &Connection) -> Result<Receipt, String> {
    let to_save = review.clone();
    let saved = on_own_thread(move || to_save.proposal.as_ref().map(Proposal::save)).await;
    let (saved, proposal) = saved.zip(review.proposal.as_ref()).ok_or("there is nothing to save")?;
    saved?;
    let vanished = review.vanished.iter();
    let remarks = vanished
        .map(|id| format!("{id} was marked, but no longer exists."))
        .collect();
    Ok(proposal.receipt(&review.summary, remarks, connection).await)
}

/// Without its remedy, which is a flag. The review has a key for it.
pub(super) fn as_asked(doubt: Diagnostic) -> String {
    sentence(&Diagnostic { remedy: None, ..doubt }.describe())
}
