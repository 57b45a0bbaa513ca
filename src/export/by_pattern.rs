//! Taking a decision for each object that the patterns of a flag cover.

use super::ExportError;
use super::gathered::Gathered;
use super::job::{Job, Naming};
use crate::diagnostic::{Code, Decisions, Diagnostic};
use crate::object::Object;
use crate::select::Patterns;

impl Job<'_> {
    /// The decisions after `decide` has seen each covered object. Also gives the warnings that `decide` returns, and
    /// one for each pattern that covers nothing.
    pub(super) fn decide_by_pattern(
        &self,
        flag: &str,
        patterns: &[String],
        gathered: &Gathered,
        decide: impl Fn(&Object, &Naming, &mut Decisions) -> Option<Diagnostic>,
    ) -> Result<(Decisions, Vec<Diagnostic>), ExportError> {
        let (mut decisions, mut warnings) = (self.decisions.clone(), Vec::new());
        if patterns.is_empty() {
            return Ok((decisions, warnings));
        }
        let naming = self.recorded_naming()?;
        for pattern in patterns {
            let covered = gathered.covered_by(&Patterns::new([pattern])?);
            if covered.is_empty() {
                warnings.push(Code::Idle.says(format!("{flag} {pattern} matches no object of this export")));
            }
            for object in covered {
                warnings.extend(decide(object, &naming, &mut decisions));
            }
        }
        Ok((decisions, warnings))
    }
}
