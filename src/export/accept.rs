//! `--accept`: taking chosen objects although they are not exact.

use super::ExportError;
use super::gathered::Gathered;
use super::job::Job;
use crate::convert::LeftOut;
use crate::diagnostic::{Choice, Decisions, Diagnostic, Level};

impl Job<'_> {
    /// The decisions, with what is inexact accepted for each object that a pattern covers. Also gives a warning for
    /// each pattern that covers nothing.
    pub fn accept_inexact(
        &self,
        patterns: &[String],
        gathered: &Gathered,
    ) -> Result<(Decisions, Vec<Diagnostic>), ExportError> {
        self.decide_by_pattern("--accept", patterns, gathered, |object, naming, decisions| {
            let conversion = self.convert(object, naming);
            if conversion.left_out != Some(LeftOut::Undecided) {
                return None;
            }
            for finding in conversion.findings.iter().filter(|it| it.level == Level::Inexact) {
                decisions.answer(object, finding, &Choice::Accept);
            }
            None
        })
    }
}
