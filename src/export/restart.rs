//! `--restart`: accepting, for chosen workloads, the one restart that the typed resource costs.

use super::ExportError;
use super::gathered::Gathered;
use super::job::Job;
use crate::convert::LeftOut;
use crate::diagnostic::{Code, Decisions, Diagnostic};
use crate::provider::Form;

impl Job<'_> {
    /// The decisions, with the restart accepted for each object that a pattern covers and that it makes typed. Also
    /// gives a warning for each pattern that covers nothing, and for each workload that stays as it is.
    pub fn accept_restarts(
        &self,
        patterns: &[String],
        gathered: &Gathered,
    ) -> Result<(Decisions, Vec<Diagnostic>), ExportError> {
        self.decide_by_pattern("--restart", patterns, gathered, |object, naming, decisions| {
            let as_it_is = self.convert(object, naming);
            let is_typed = as_it_is.form() == Form::Typed && as_it_is.left_out != Some(LeftOut::Unsafe);
            let would_restart = as_it_is.findings.iter().any(|finding| finding.code == Code::Restart);
            if is_typed || !would_restart && object.id.pod_spec_path().is_none() {
                return None;
            }
            let mut trial = Decisions::default();
            trial.change(&object.id, |decided| {
                decided.clone_from(self.decisions.of(&object.id));
                decided.accept_restart();
            });
            let restarted = Job {
                decisions: &trial,
                ..*self
            }
            .convert(object, naming);
            if restarted.form() == Form::Typed && restarted.left_out != Some(LeftOut::Unsafe) {
                decisions.objects.extend(trial.objects);
                return None;
            }
            Some(Code::Idle.says(format!(
                "{} would not be typed even with a restart; --report says why",
                object.id
            )))
        })
    }
}
