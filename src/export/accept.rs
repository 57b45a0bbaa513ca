//! `--accept`: taking chosen objects although they are not exact.

use super::ExportError;
use super::gathered::Gathered;
use super::job::Job;
use crate::convert::LeftOut;
use crate::finding::{Choice, Decisions, Level};
use crate::select::Patterns;

impl Job<'_> {
    /// The decisions, with what is inexact accepted for each object that a pattern covers. Also gives a warning for
    /// each pattern that covers nothing.
    pub fn accept_inexact(
        &self,
        patterns: &[String],
        gathered: &Gathered,
    ) -> Result<(Decisions, Vec<String>), ExportError> {
        let (mut decisions, mut warnings) = (self.decisions.clone(), Vec::new());
        if patterns.is_empty() {
            return Ok((decisions, warnings));
        }
        let naming = self.recorded_naming()?;
        for pattern in patterns {
            let covered = gathered.covered_by(&Patterns::new([pattern])?);
            if covered.is_empty() {
                warnings.push(format!("--accept {pattern} matches no object of this export"));
            }
            for object in covered {
                let conversion = self.convert(object, &naming);
                if conversion.left_out != Some(LeftOut::Undecided) {
                    continue;
                }
                for finding in conversion.findings.iter().filter(|it| it.level == Level::Inexact) {
                    decisions.answer(object, finding, &Choice::Accept);
                }
            }
        }
        Ok((decisions, warnings))
    }
}
