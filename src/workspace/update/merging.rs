//! Laying a new block over the disk's, or only comparing the two, and telling a conflict from what merely looks like one.

use super::Updater;
use crate::convert::Unit;
use crate::diagnostic::Code;
use crate::files::FileError;
use crate::hcl::{Clash, ParseError, Side, WHOLE, changes_not_on_disk, references};
use crate::terraform::Address;
use crate::workspace::block_key::BlockKey;
use crate::workspace::block_merge::Versions;
use crate::workspace::root::Root;
use crate::workspace::{BASE, Conflict, Drift, Evidence, WorkspaceError};

impl Updater<'_> {
    pub(super) fn conflict(&mut self, subject: &str, clash: Clash) -> Option<Side> {
        let picked = self.update.picks.side(subject, &clash.field);
        self.changes.conflicts.push(Conflict {
            subject: subject.into(),
            clash,
            picked,
        });
        picked
    }

    /// The block on disk with the changes since the last export, or `None` if there is no such block.
    pub(super) fn merged(
        &mut self,
        root: &Root,
        key: &BlockKey,
        subject: &str,
        new: &str,
    ) -> Result<Option<String>, WorkspaceError> {
        let base = self.base.set(&root.path, key, new).unwrap_or_default();
        let Some(disk) = root.block(key) else { return Ok(None) };
        let only_drift = self.update.takes_only_drift;
        let versions = Versions {
            base: &base,
            disk,
            applied: self.applied.block(&root.path, key),
            new,
            is_by_terraform: self.applied.is_by_terraform(&root.path, key),
        };
        let settled = versions.settle(subject, self.update.picks, only_drift, &|clash| {
            self.follows_lost_address(clash)
        });
        let settled = settled.map_err(|error| self.damaged(key, &error))?;
        for field in &settled.overruled {
            self.note_overruled(subject, field);
        }
        self.changes.conflicts.extend(settled.conflicts);
        self.base.set(&root.path, key, settled.base);
        Ok(Some(settled.text))
    }

    pub(super) fn note_overruled(&mut self, subject: &str, field: &str) {
        self.changes.overruled.insert(subject.into());
        self.changes.notices.push(Code::YoursToUpdate.says(format!(
            "{subject}: {field} has drifted, and your own code for it is kept, so the next apply undoes the drift; --prefer cluster takes it"
        )));
    }

    /// Reports how an object has changed since its block became the user's. Picking the disk's side accepts that.
    pub(super) fn watch(&mut self, Unit { object, conversion }: &Unit) -> Result<(), WorkspaceError> {
        let (workspace, id) = (self.workspace, &object.id);
        let Some(claim) = workspace.users_claim(id) else {
            return Ok(());
        };
        if claim.evidence == Evidence::Possible {
            let reason = claim.describe();
            self.changes.notices.push(Code::CheckYourCode.says(format!(
                "{id}: {reason}; if it does not, restore the block, or a plan destroys the object"
            )));
        }
        // The state says more than the last export does.
        if let Some(None) = self.update.applied.get(id) {
            return Ok(());
        }
        if id.is_secret() {
            let why = "its block is yours, and no state has its values yet";
            self.changes.uncompared.insert(id.clone(), why);
        }
        let path = workspace.record.root_of(id);
        let is_accepted = self.update.picks.side(&id.to_string(), WHOLE) == Some(Side::Disk);
        let mut fields = Vec::new();
        for (address, new) in conversion.blocks() {
            let key = BlockKey::resource(address);
            let is_comparable =
                claim.address.resource_type == address.resource_type && claim.evidence != Evidence::Possible;
            let theirs = workspace.on_disk(id, &claim.address.block()).filter(|_| is_comparable);
            let Some(base) = workspace.generated(id, address).or(theirs) else {
                self.changes.notices.push(Code::YoursToUpdate.says(format!(
                    "{id} cannot be compared with {}, so a change of it would not show",
                    claim.address
                )));
                let why = "its block is yours, and no state has it yet";
                self.changes.uncompared.insert(id.clone(), why);
                continue;
            };
            let changes =
                changes_not_on_disk(base, theirs.unwrap_or(base), new).map_err(|error| self.damaged(&key, &error))?;
            fields.extend(
                changes
                    .into_iter()
                    .filter(|change| !self.follows_lost_address(change))
                    .map(|change| change.field),
            );
            if is_accepted {
                self.base.set(&path, &key, new);
            }
        }
        if !fields.is_empty() && !is_accepted {
            self.changes.drift.push(Drift {
                id: id.clone(),
                claim,
                fields,
            });
        }
        Ok(())
    }

    /// Whether the generated text changed only because a block that it referred to is now the user's.
    fn follows_lost_address(&self, clash: &Clash) -> bool {
        let Some(base) = clash
            .base
            .as_ref()
            .filter(|_| !self.lost_addresses.is_empty() && clash.field != WHOLE)
        else {
            return false;
        };
        // It is an attribute, or an item of a list.
        let found = references(&format!("{base}\n")).or_else(|_| references(&format!("item = {base}\n")));
        let mut addresses = found
            .iter()
            .flatten()
            .filter_map(|reference| Address::at_start_of(&reference.selectors));
        !base.contains('{') && addresses.any(|(address, _)| self.lost_addresses.contains(&address))
    }

    fn damaged(&self, key: &BlockKey, error: &ParseError) -> WorkspaceError {
        WorkspaceError::File(FileError::Damaged {
            path: self.workspace.folder.join(BASE),
            problem: format!("{key}: {error}"),
        })
    }
}
