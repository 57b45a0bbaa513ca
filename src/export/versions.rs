//! A manifest with another `apiVersion` would replace its object. So the old version stays while it is served, and
//! then the object is imported anew.

use std::sync::Arc;

use super::ExportError;
use super::gathered::{Gathered, Untaken};
use super::job::Job;
use crate::diagnostic::Decisions;
use crate::object::{Object, snake, version_of};
use crate::schema::Kind;
use crate::source::{Discovery, Presence, Source};
use crate::workspace::Workspace;

/// Reads each object again in the version that its block has, where that is another and is still served.
pub(super) async fn keep_served_versions(
    gathered: &mut Gathered,
    workspace: &Workspace,
    source: &Source,
    discovery: &Discovery,
) -> Result<(), ExportError> {
    for object in std::mem::take(&mut gathered.objects) {
        let id = &object.id;
        let Some((api_version, kind)) = other_version(workspace, &object).zip(discovery.kind_of(id)) else {
            gathered.objects.push(object);
            continue;
        };
        let kind = Kind {
            version: version_of(api_version).into(),
            ..kind.clone()
        };
        match source.get(&kind, &id.namespace, &id.name).await {
            Ok(as_on_disk) => gathered.objects.push(as_on_disk.unwrap_or_else(|| Arc::clone(&object))),
            Err(error) => {
                gathered.untaken.insert(
                    id.clone(),
                    Untaken {
                        presence: Presence::NotRead,
                        is_excluded: false,
                    },
                );
                gathered.could_not_read(&kind, Some(&id.namespace), error)?;
            }
        }
    }
    Ok(())
}

impl Job<'_> {
    /// Gives a new label to each object that has to change its version, or that stops being write-only: Terraform cannot
    /// import to an address that it is also told to forget.
    pub(super) fn relabel_new_imports(
        &self,
        gathered: &Gathered,
        decisions: &mut Decisions,
    ) -> Result<(), ExportError> {
        let needs_import = |object: &&Arc<Object>| {
            let changes_version = other_version(self.workspace, object).is_some();
            (changes_version || self.workspace.leaves_write_only(&object.id, self.settings))
                && self.passes_over(&object.id).is_none()
        };
        let objects: Vec<_> = gathered.objects.iter().filter(needs_import).collect();
        if objects.is_empty() {
            return Ok(());
        }
        let mut labels = self.recorded_naming()?.labels;
        for object in objects {
            let Some(recorded) = self.workspace.record.resources.get(&object.id) else {
                continue;
            };
            let stem = format!("{}_{}", recorded.label, snake(version_of(object.api_version())));
            let label = labels.another_label(&object.id, &stem);
            decisions.change(&object.id, |decided| decided.label = Some(label));
        }
        Ok(())
    }
}

/// The API version of the object's block, where that is not the object's.
fn other_version<'a>(workspace: &'a Workspace, object: &Object) -> Option<&'a str> {
    workspace
        .api_version_on_disk(&object.id)
        .filter(|on_disk| *on_disk != object.api_version())
}
