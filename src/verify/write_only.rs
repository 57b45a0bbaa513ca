//! Judging a write-only Secret. Its plan has only a revision, so the values are those that the folder supplies.

use std::collections::BTreeSet;

use serde_json::Value;

use super::judge::Judge;
use super::planned::Planned;
use super::verdict::Verified;
use crate::compare::UNKNOWN;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::folder_word;
use crate::object::{FieldPath, Manager, Object, Writer, entries};
use crate::provider::WriteOnly;
use crate::sides::{Description, LiveObject, Mapped};
use crate::terraform::{Action, ResourceChange};
use crate::workspace::Supplied;

/// Whether it is a write-only Secret that the state lacks, or has with its values.
pub fn awaits_seed(change: &ResourceChange) -> bool {
    let is_seeded = WriteOnly::is_used(&change.before) && !WriteOnly::are_values_in(&change.before);
    WriteOnly::is_used(&change.after) && !is_seeded
}

/// Whether the apply replaces all of the Secret's values by those of the write-only attributes.
fn sends_values(change: &ResourceChange) -> bool {
    let is_new = |it: &WriteOnly| it.revision_in(&change.before) != it.revision_in(&change.after);
    change.action == Action::Replace || WriteOnly::ALL.iter().any(is_new)
}

impl Judge<'_> {
    /// Gives each side of a write-only Secret its values, so that it is compared as any object is.
    pub fn fill_in_values(&self, planned: &mut Planned<'_>) {
        let change = planned.change;
        if !WriteOnly::is_used(&change.after) {
            return;
        }
        let object = self.object_of(planned).ok();
        let live = object.as_ref().map(|object| LiveObject::new(object, self.facts()));
        let present = object.as_ref().map(|it| it.body["data"].clone()).unwrap_or_default();
        let sent = match self.supplied(change) {
            _ if !sends_values(change) => present.clone(),
            Supplied::Values(values) => values,
            Supplied::Nothing => serde_json::json!({}),
            Supplied::Lacks(_) | Supplied::Untold => UNKNOWN.into(),
        };
        replace(&mut planned.before, |it| it.with_values(present));
        replace(&mut planned.after, |it| it.with_values(sent));
        if let Some(live) = live {
            replace(&mut planned.applied, |it| it.with_values_as_applied(&live, &[]));
        }
    }

    pub fn judge_write_only(&self, planned: &Planned<'_>, verified: &mut Verified) {
        let (change, object) = (planned.change, self.object_of(planned).ok());
        let folder = folder_word(&self.workspace.folder);
        if planned.is_recorded && object.is_some() && awaits_seed(change) {
            let remedy = format!("run `landfall adopt {folder}` before you apply");
            let trouble = Diagnostic::trouble_about(Code::NotAdopted, vec!["data".into()], remedy);
            return verified.troubles.extend(trouble);
        }
        self.judge_object(planned, verified);
        let trouble = if !WriteOnly::is_used(&change.after) {
            let remedy =
                "put the revision back, or switch with `landfall export --secrets file`, which imports it anew";
            (change.action == Action::Update).then(|| Diagnostic::trouble(Code::Empties, remedy))
        } else if WriteOnly::are_values_in(&change.before) {
            let remedy = "an import reads them, so take it out of the state and have `landfall adopt` put it back";
            change
                .importing
                .then(|| Diagnostic::trouble(Code::StoresValues, remedy))
        } else {
            self.trouble_with_values(change, object.as_deref(), &folder)
        };
        verified.troubles.extend(trouble);
    }

    fn trouble_with_values(
        &self,
        change: &ResourceChange,
        object: Option<&Object>,
        folder: &str,
    ) -> Option<Diagnostic> {
        match (self.supplied(change), sends_values(change)) {
            (Supplied::Lacks(variable), true) => {
                let remedy = format!("give {variable} all of the Secret's keys, as with TF_VAR_NAME");
                Some(Diagnostic::trouble(Code::NoValues, remedy))
            }
            (Supplied::Values(values), true) => {
                let is_raised = |it: &WriteOnly| {
                    [&change.before, &change.after]
                        .iter()
                        .all(|side| it.revision_in(side).is_some())
                };
                let is_rotation = change.action == Action::Update && WriteOnly::ALL.iter().any(is_raised);
                let remedy = "supply the new values, or put the revision back";
                (is_rotation && differing_keys(&values, object?).is_empty())
                    .then(|| Diagnostic::trouble(Code::SameValues, remedy))
            }
            (Supplied::Values(values), false) => {
                let mut keys = differing_keys(&values, object?);
                // The keys that a controller adds were never the folder's.
                let live = LiveObject::new(object?, self.facts());
                keys.retain(|field| live.reason_unasked(field).is_none());
                let remedy = format!(
                    "raise the revision to send yours, or take the cluster's with `landfall export -o {folder} --values-only`"
                );
                Diagnostic::trouble_about(Code::NotSent, keys, remedy)
            }
            (Supplied::Lacks(variable), false) if is_first_update_lost(change, object?) => {
                let remedy =
                    format!("its revision was raised, and no update arrived; supply {variable}, and raise it again");
                Diagnostic::trouble_about(Code::NotSent, vec!["data".into()], remedy)
            }
            _ => None,
        }
    }

    fn supplied(&self, change: &ResourceChange) -> Supplied {
        self.workspace.supplied_values(self.root, &change.address)
    }
}

fn replace(side: &mut Mapped, change: impl FnOnce(&Description) -> Description) {
    if let Mapped::Object(described) = side {
        **described = change(described);
    }
}

fn differing_keys(values: &Value, secret: &Object) -> Vec<FieldPath> {
    let live = &secret.body["data"];
    let keys: BTreeSet<_> = entries(values).chain(entries(live)).map(|(key, _)| key).collect();
    let differing = keys.into_iter().filter(|key| values[*key] != live[*key]);
    differing.map(|key| FieldPath::from("data").key(key)).collect()
}

/// A failed update leaves its revision in the state all the same. Without the values, that shows only where Terraform
/// has never written to the Secret. The claims that a hand-over gives it have no time.
fn is_first_update_lost(change: &ResourceChange, secret: &Object) -> bool {
    let is_raised = |it: &WriteOnly| it.revision_in(&change.after).is_some_and(|revision| *revision != 1);
    let has_written = |manager: &Manager| manager.writer() == Writer::Terraform && !manager.time.is_empty();
    WriteOnly::ALL.iter().any(is_raised) && !secret.managers.is_empty() && !secret.managers.iter().any(has_written)
}
