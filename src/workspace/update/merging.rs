//! Laying a new block over the disk's, or only comparing the two, and telling a conflict from what merely looks like one.

use super::Updater;
use super::hot_fix::applied_places;
use crate::convert::{Address, Unit};
use crate::hcl::{Clash, ParseError, Side, WHOLE, advance_base, changes_not_on_disk, merge_blocks, references};
use crate::provider::WriteOnly;
use crate::workspace::block_key::BlockKey;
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
        if base == new || disk == base {
            return Ok(Some(if disk == base { new } else { disk }.into()));
        }
        let attributes = match key {
            BlockKey::Resource(address) => self.update.applied.get(&root.path).and_then(|state| state.get(address)),
            _ => None,
        };
        let applied = attributes
            .map(|attributes| applied_places(disk, attributes))
            .unwrap_or_default();
        let settled = |clash: &Clash| {
            if self.follows_lost_address(clash) {
                return Some(Side::Disk);
            }
            // A raised revision means nothing once its attribute has gone.
            if WriteOnly::is_revision(&clash.field) && clash.cluster.is_none() {
                return Some(Side::Cluster);
            }
            // The edit reached the cluster, so what is there now is a later change and no rival.
            clash
                .place
                .as_ref()
                .is_some_and(|place| applied.contains(place))
                .then_some(Side::Cluster)
        };
        let pick = |clash: &Clash| {
            settled(clash)
                .or(self.update.picks.side(subject, &clash.field))
                .unwrap_or(Side::Disk)
        };
        let (merged, mut clashes) = merge_blocks(&base, disk, new, &pick).map_err(|error| self.damaged(key, &error))?;
        clashes.retain(|clash| settled(clash).is_none());

        let mut open = Vec::new();
        for clash in clashes {
            let field = clash.field.clone();
            open.extend(self.conflict(subject, clash).is_none().then_some(field));
        }
        if !open.is_empty() {
            let advanced = advance_base(&base, new, &open).map_err(|error| self.damaged(key, &error))?;
            self.base.set(&root.path, key, advanced);
        }
        Ok(Some(merged))
    }

    /// Reports how an object has changed since its block became the user's. Picking the disk's side accepts that.
    pub(super) fn watch(&mut self, Unit { object, conversion }: &Unit) -> Result<(), WorkspaceError> {
        let (workspace, id) = (self.workspace, &object.id);
        let Some(claim) = workspace.users_claim(id) else {
            return Ok(());
        };
        if claim.evidence == Evidence::Possible {
            let reason = claim.describe();
            self.changes.notices.push(format!(
                "{id}: {reason}; if it does not, restore the block, or a plan destroys the object"
            ));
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
                self.changes.notices.push(format!(
                    "{id} cannot be compared with {}, so a change of it would not show",
                    claim.address
                ));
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
        WorkspaceError::Damaged {
            path: self.workspace.folder.join(BASE),
            problem: format!("{key}: {error}"),
        }
    }
}
