//! One line of an object's YAML or HCL.

use crate::diagnostic::{Level, Reason};
use crate::object::FieldPath;

#[derive(Default)]
pub struct CodeLine {
    pub text: String,
    pub field: Option<FieldPath>,
    pub omitted: Option<Reason>,
    /// Whether a field that is not written begins here, so that the reason is given.
    pub starts_omission: bool,
    pub finding: Option<(Level, String)>,
    /// Whether it is a later line of a long text, which has no syntax.
    pub is_text: bool,
    /// The same field on the other side, or failing that the nearest one before it.
    pub twin: usize,
    pub is_linked: bool,
    /// The lines that it stands for, if it is a fold.
    pub folded: Vec<CodeLine>,
}

impl CodeLine {
    /// Whether a search finds it. `sought` is in lower case.
    pub fn holds(&self, sought: &str) -> bool {
        if self.is_fold() {
            return self.folded.iter().any(|line| line.holds(sought));
        }
        // The last-applied annotation repeats every word of the object.
        let is_copy = self.is_text && self.omitted == Some(Reason::Bookkeeping);
        !is_copy && self.text.to_ascii_lowercase().contains(sought)
    }

    pub fn is_fold(&self) -> bool {
        !self.folded.is_empty()
    }
}
