//! The view that fills the screen, and where the user is in it.

use std::sync::Arc;

use super::{Cursor, ModulePage};
use crate::tui::jobs::{Diff, Question, Review, ReviewEntry, ReviewScope, Topic};
use crate::tui::message::Content;

#[derive(Default)]
pub struct Page {
    pub view: View,
    pub content: Option<Result<Content, String>>,
    pub topic: Topic,
    pub cursor: Cursor,
    pub entry_diff: Option<Diff>,
    /// Whether the keys scroll the review's diff, and not its list.
    pub in_diff: bool,
    pub scroll: usize,
    pub shift: usize,
    pub scope: ReviewScope,
    /// `None` for the details of a step, which need no job.
    pub report: Option<Report>,
    /// Where the cursor was in the checklist, if the page was opened from there.
    pub checklist_row: Option<Cursor>,
}

impl Page {
    pub fn content(&self) -> Option<&Content> {
        self.content.as_ref()?.as_ref().ok()
    }

    pub fn question(&self) -> Option<&Question> {
        if let Content::Question(question) = self.content()? {
            question.as_deref()
        } else {
            None
        }
    }

    pub fn review(&self) -> Option<&Arc<Review>> {
        if let Content::Review(review) = self.content()? {
            Some(review)
        } else {
            None
        }
    }

    pub fn entry(&self) -> Option<&Arc<ReviewEntry>> {
        self.review()?.entries.get(self.cursor.index)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Drift,
    Plan { asks_server: bool },
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum View {
    #[default]
    Browse,
    Diff,
    Resolve,
    Review,
    Checklist,
    /// The drift, the plan, or the details of a step.
    Report,
    Overview,
    /// The blocks of an upgrade.
    Upgrade,
    Module(ModulePage),
}
