//! Completing what an export knows to be sensitive, before any object is converted for good.

use rayon::prelude::*;

use super::ExportError;
use super::gathered::Gathered;
use super::request::{Provenance, Request};
use crate::convert::may_hold_credentials;
use crate::diagnostic::FieldDecision;
use crate::object::{Object, entries};
use crate::secret::SensitiveValues;
use crate::source::Target;

impl Request {
    /// Adds what the folder, the decisions and the guesses tell to the values of the Secrets that were read.
    pub(super) fn complete_sensitive_values(
        &self,
        gathered: &mut Gathered,
        provenance: &Provenance,
    ) -> Result<(), ExportError> {
        let sensitive = &mut gathered.facts.sensitive;
        sensitive.extend(&self.workspace.sensitive);
        for object in &gathered.objects {
            self.learn_decided_values(object, sensitive);
        }
        if let Some(target) = &provenance.target {
            allow_names_of(target, sensitive);
        }
        self.learn_guessed_credentials(gathered)
    }

    fn learn_decided_values(&self, object: &Object, sensitive: &mut SensitiveValues) {
        for (pattern, decision) in &self.decisions.of(&object.id).fields {
            let Some(value) = pattern.resolve(&object.body).and_then(|field| field.get(&object.body)) else {
                continue;
            };
            match (decision, value.as_str()) {
                (FieldDecision::Variable, Some(text)) => sensitive.learn_credential(text),
                (FieldDecision::Keep, Some(text)) => sensitive.allow(text),
                (FieldDecision::Keep, None) => entries(value).for_each(|(key, _)| sensitive.allow(key)),
                _ => {}
            }
        }
    }

    /// A credential that becomes a variable in one object must not be committed with another, under any name.
    ///
    /// The next export learns these values from the folder in the same way, and so changes nothing.
    fn learn_guessed_credentials(&self, gathered: &mut Gathered) -> Result<(), ExportError> {
        let objects = gathered.objects.par_iter();
        let suspects: Vec<_> = objects
            .filter(|object| object.id.is_release() || may_hold_credentials(object))
            .collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let job = self.job(&gathered.facts);
        let naming = job.recorded_naming()?;
        let variables: Vec<_> = suspects
            .into_par_iter()
            .flat_map_iter(|object| job.convert(object, &naming).variables)
            .collect();
        for variable in variables.iter().filter(|variable| variable.is_sensitive) {
            if let Some(text) = variable.value.as_str() {
                gathered.facts.sensitive.learn_entry(&variable.name, text);
            }
        }
        Ok(())
    }
}

/// The folder names the cluster, and so may a Secret.
fn allow_names_of(target: &Target, sensitive: &mut SensitiveValues) {
    let paths = target.kubeconfig_paths.iter().filter_map(|path| path.to_str());
    for text in paths.chain([target.context.as_str(), &target.server]) {
        sensitive.allow(text);
    }
}
