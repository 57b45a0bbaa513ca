//! Writing each object's block and import, and following it to a new address or form.

use std::collections::BTreeSet;

use super::Updater;
use crate::convert::{Conversion, Unit};
use crate::diagnostic::Code;
use crate::files::FileChange;
use crate::hcl::{Clash, Side, WHOLE, added_comments, changes_not_on_disk};
use crate::object::ObjectId;
use crate::terraform::{Address, Transition};
use crate::workspace::address_change::{AddressChange, AddressChanges, Route};
use crate::workspace::block_key::BlockKey;
use crate::workspace::edits::PendingEdits;
use crate::workspace::layout::file_of;
use crate::workspace::root::Root;
use crate::workspace::{Departure, Picks, WorkspaceError};

impl Updater<'_> {
    /// An edit cannot be carried from one form to another, so the old form stays unless the user gives the edit up.
    pub(super) fn holds_form(&mut self, Unit { object, conversion }: &Unit) -> bool {
        if self
            .workspace
            .held_address(&object.id, &conversion.address, &Picks::default())
            .is_none()
        {
            return false;
        }
        let on_disk = self.workspace.block_on_disk(&object.id).map(String::from);
        let clash = Clash::between(WHOLE, on_disk, Some(conversion.hcl.text.clone()));
        self.conflict(&object.id.to_string(), clash) != Some(Side::Cluster)
    }

    /// Whether the resource that the object has would replace it, or cannot become the new one.
    pub(super) fn needs_new_import(&self, Unit { object, conversion }: &Unit) -> bool {
        let recorded = self.workspace.record.resources.get(&object.id);
        recorded.is_some_and(|old| old.has_other_form_than(&conversion.address))
            || self
                .workspace
                .leaves_write_only(&object.id, &self.update.record.settings)
            || self
                .workspace
                .api_version_on_disk(&object.id)
                .is_some_and(|old| old != object.api_version())
    }

    /// The resources that get another address, or that Terraform lets go of.
    pub(super) fn address_changes(&self, written: &[&Unit], departures: &[&Departure]) -> Vec<AddressChange> {
        let mut address_changes = Vec::new();
        for unit in written {
            let (id, wanted) = (&unit.object.id, &unit.conversion.address);
            for from in self.workspace.addresses(id) {
                // Each part of an object follows its label.
                let to = from
                    .part()
                    .filter(|_| wanted.part().is_some())
                    .map_or(wanted.clone(), |part| wanted.of_part(part));
                if to != from {
                    let step = if self.needs_new_import(unit) {
                        Route::Reimport(to)
                    } else {
                        Route::Move(to)
                    };
                    address_changes.push(AddressChange {
                        from,
                        step,
                        name: id.name.clone(),
                    });
                }
            }
        }
        for Departure { id, .. } in departures
            .iter()
            .filter(|left| left.forget && !left.is_users && !left.is_destroyed)
        {
            let forget = |from| AddressChange {
                from,
                step: Route::Forget,
                name: id.name.clone(),
            };
            address_changes.extend(self.workspace.addresses(id).into_iter().map(forget));
        }
        address_changes
    }

    pub(super) fn note_dangling_references(&mut self, root: &Root, files: &[FileChange], changes: &[AddressChange]) {
        if changes.is_empty() {
            return;
        }
        let address_changes = AddressChanges::new(changes);
        for file in root.uneditable_files() {
            let gone = address_changes.dangling(&file.text).into_iter();
            for address in BTreeSet::from_iter(gone.map(|(_, address)| address)) {
                let said = format!("{}{} reads {address}, which is no longer there", root.path, file.path);
                let advice = "Landfall edits no override and no JSON, so correct it before you plan";
                self.changes.notices.push(Code::LeftUndone.says(said).advising(advice));
            }
        }
        if changes.iter().all(|change| change.relabelled().is_some()) {
            return;
        }
        for FileChange { path, after, .. } in files {
            for (line, address) in address_changes.dangling(after.as_deref().unwrap_or_default()) {
                self.changes.notices.push(Code::CheckYourCode.says(format!(
                    "{path}:{line} reads {address}, which is no longer there; correct that line before you plan"
                )));
            }
        }
    }

    pub(super) fn depart(&mut self, root: &Root, edits: &mut PendingEdits, departure: &Departure) {
        let Departure {
            id,
            gone,
            deleted,
            is_users,
            forget,
            ..
        } = departure;
        for address in self.workspace.addresses(id) {
            // An import with no object, or no block, would fail the plan.
            if (*gone || *deleted || *forget) && !is_users {
                self.remove(root, edits, &BlockKey::import(&address));
            }
            if *forget && *is_users {
                self.base.remove(&root.path, &BlockKey::import(&address));
                self.base.remove(&root.path, &BlockKey::Resource(address));
            } else if *forget {
                self.remove(root, edits, &BlockKey::Resource(address));
            }
        }
        if *forget {
            self.changes.record.resources.remove(id);
            self.changes.record.selection.objects.remove(id);
        }
    }

    /// Tells Terraform of each new address, so that no plan destroys what had the old one.
    pub(super) fn follow_address_changes(
        &mut self,
        root: &mut Root,
        edits: &mut PendingEdits,
        address_changes: &[AddressChange],
    ) -> Result<(), WorkspaceError> {
        if address_changes.is_empty() {
            return Ok(());
        }
        let by_address = AddressChanges::new(address_changes);
        root.rewrite(&|text| by_address.apply(text))?;
        let generated = self.base.resources(&root.path);
        let rewritten: Vec<_> = generated
            .filter_map(|(address, text)| Some((address, by_address.apply(text)?)))
            .collect();
        for (address, text) in rewritten {
            self.base.set(&root.path, &BlockKey::Resource(address), text);
        }
        for address_change in address_changes {
            let from = &address_change.from;
            tracing::debug!(%from, to = address_change.to().map(ToString::to_string), "an address changes");
            if let Some(to) = address_change.to() {
                edits.remove(root, &BlockKey::Moved(to.clone()));
                edits.remove(root, &BlockKey::Removed(to.clone()));
            }
            if let Some(to) = address_change.relabelled() {
                self.base
                    .rename(&root.path, &BlockKey::resource(from), &BlockKey::resource(to));
            }
            if let Route::Move(to) = &address_change.step {
                edits.append(root, "moved.tf", &Transition::Move(from, to).block());
                self.base
                    .rename(&root.path, &BlockKey::import(from), &BlockKey::import(to));
            } else {
                let block = match &address_change.step {
                    Route::IntoModule(to) => Transition::Move(from, to).block(),
                    _ => Transition::Forget(from).block(),
                };
                edits.append(root, "moved.tf", &block);
                self.remove(root, edits, &BlockKey::import(from));
            }
        }
        Ok(())
    }

    pub(super) fn resource(
        &mut self,
        root: &Root,
        edits: &mut PendingEdits,
        unit: &Unit,
    ) -> Result<(), WorkspaceError> {
        let (id, conversion) = (&unit.object.id, &unit.conversion);
        let address = &conversion.address;
        let recorded = self.workspace.record.resources.get(id);
        let old_form = recorded.filter(|old| old.has_other_form_than(address));
        if let Some(old) = old_form {
            self.change_form(root, edits, id, old, conversion);
            self.changes
                .note_update(id, [format!("its form, now {}", address.resource_type)]);
        } else {
            for (address, new) in conversion.blocks() {
                self.block(root, edits, id, address, new)?;
            }
        }
        self.import(root, edits, unit);
        if id.is_secret() && conversion.import_id.is_none() {
            // An import that is still to be applied would bring the values into the state.
            self.remove(root, edits, &BlockKey::import(address));
        }
        // A part that comes later takes nothing from the one that is recorded.
        let recorded_part = recorded.and_then(Address::part).filter(|_| old_form.is_none());
        let address = recorded_part.map_or_else(|| address.clone(), |part| address.of_part(part));
        self.changes.record.resources.insert(id.clone(), address);
        if !conversion.variables.is_empty() || !conversion.files.is_empty() {
            self.changes.record.stems.insert(id.clone(), conversion.stem.clone());
        }
        Ok(())
    }

    /// People delete import blocks once they have served, so each is written only once.
    fn import(&mut self, root: &Root, edits: &mut PendingEdits, unit: &Unit) {
        let Conversion {
            address,
            import_id: Some(import_id),
            ..
        } = &unit.conversion
        else {
            return;
        };
        let (key, is_anew) = (BlockKey::import(address), self.needs_new_import(unit));
        if is_anew && !self.changes.record.imports {
            self.changes.notices.push(Code::Reimported.says(format!(
                "{} changes form or API version, so it is imported anew; if it was never applied, delete that import block",
                unit.object.id
            )));
        }
        self.note_unserved_version(root, unit);
        let is_wanted = self.changes.record.imports || is_anew;
        if !is_wanted {
            return;
        }
        let address_had_import = self.base.set(&root.path, &key, "").is_some();
        if self.is_made_by_an_earlier_root(&unit.object.id) {
            return self.lasting_import(root, edits, &unit.object.id, address, import_id);
        }
        // For a new object, that import was another object's.
        let has_served = address_had_import && self.workspace.record.resources.contains_key(&unit.object.id);
        if !has_served && root.block(&key).is_none() {
            edits.append(root, "imports.tf", &Transition::Import(address, import_id).block());
        }
    }

    /// Whether it is the namespace of a release that is applied first, and that has Helm create it.
    fn is_made_by_an_earlier_root(&self, id: &ObjectId) -> bool {
        let mut first = self.changes.record.applied_first.iter();
        id.is("", "Namespace") && first.any(|release| release.namespace == id.name)
    }

    /// An empty cluster needs this import too, so it goes beside the resource and not into `imports.tf`.
    fn lasting_import(&self, root: &Root, edits: &mut PendingEdits, id: &ObjectId, address: &Address, import_id: &str) {
        let key = BlockKey::import(address);
        if root
            .file_holding(&key)
            .is_none_or(|file| file == root.file_standing_for("imports.tf"))
        {
            let reason =
                "# Keep this import. On an empty cluster, a release in the root of the CRDs creates the namespace.\n";
            let file = file_of(id, self.changes.record.settings.layout);
            edits.remove(root, &key);
            edits.append(
                root,
                &file,
                &(reason.to_owned() + &Transition::Import(address, import_id).block()),
            );
        }
    }

    /// The provider reads a resource's state by its API version, so it fails even on one that is to be forgotten.
    fn note_unserved_version(&mut self, root: &Root, Unit { object, .. }: &Unit) {
        let id = &object.id;
        let old_version = self
            .workspace
            .api_version_on_disk(id)
            .filter(|old| *old != object.api_version());
        let Some((old_version, old_address)) = old_version.zip(self.workspace.record.resources.get(id)) else {
            return;
        };
        let place = if root.path.is_empty() { "the folder" } else { &root.path };
        self.changes.notices.push(Code::Reimported.says(format!(
            "{id} is imported anew, as {}; if {old_version} is no longer served, no plan works until you run `terraform state rm {old_address}` in {place}",
            object.api_version()
        )));
    }

    /// Merges one block with the disk, or adds it.
    fn block(
        &mut self,
        root: &Root,
        edits: &mut PendingEdits,
        id: &ObjectId,
        address: &Address,
        new: &str,
    ) -> Result<(), WorkspaceError> {
        let key = BlockKey::resource(address);
        if let Some(block) = self.merged(root, &key, &id.to_string(), new)? {
            if let Some(disk) = root.block(&key).filter(|disk| *disk != block) {
                let changed = changes_not_on_disk(disk, disk, &block).unwrap_or_default();
                self.changes.note_update(id, changed.into_iter().map(|it| it.field));
            }
            self.place(root, edits, id, &key, &block);
            return Ok(());
        }
        if self
            .workspace
            .addresses(id)
            .iter()
            .any(|earlier| earlier.resource_type == address.resource_type)
        {
            self.changes.notices.push(Code::CheckYourCode.says(format!(
                "{id}: its block had been deleted, and is written again; to let go of it, use --exclude with --forget"
            )));
        }
        edits.append(root, &file_of(id, self.changes.record.settings.layout), new);
        Ok(())
    }

    /// The new block takes the old one's place, under the comments that people had added to it.
    fn change_form(
        &mut self,
        root: &Root,
        edits: &mut PendingEdits,
        id: &ObjectId,
        old: &Address,
        conversion: &Conversion,
    ) {
        let (old_key, new) = (BlockKey::resource(old), &conversion.hcl.text);
        let base = self.base.remove(&root.path, &old_key).unwrap_or_default();
        for other_part in self.workspace.addresses(id).iter().filter(|address| *address != old) {
            self.remove(root, edits, &BlockKey::resource(other_part));
        }
        for (address, block) in conversion.blocks() {
            self.base.set(&root.path, &BlockKey::resource(address), block);
        }
        let Some(disk) = root.block(&old_key) else {
            return edits.append(root, &file_of(id, self.changes.record.settings.layout), new);
        };
        self.place(root, edits, id, &old_key, &(added_comments(&base, disk) + new));
    }

    /// For an object that stays in the record, and that this export does not write.
    pub(super) fn place_as_it_is(&self, root: &Root, edits: &mut PendingEdits, id: &ObjectId) {
        if !self.changes.record.resources.contains_key(id) || self.workspace.users_claim(id).is_some() {
            return;
        }
        for key in self.workspace.addresses(id).into_iter().map(BlockKey::Resource) {
            if let Some(block) = root.block(&key) {
                self.place(root, edits, id, &key, block);
            }
        }
    }

    /// Puts a block's new text where the block is, or in another file if the layout has changed.
    fn place(&self, root: &Root, edits: &mut PendingEdits, id: &ObjectId, key: &BlockKey, block: &str) {
        let [was, is] = [&self.workspace.record, &self.changes.record].map(|record| record.settings.layout);
        if was != is
            && root.file_holding(key) == Some(&root.file_standing_for(&file_of(id, was)))
            && file_of(id, was) != file_of(id, is)
        {
            edits.remove(root, key);
            edits.append(root, &file_of(id, is), block);
        } else if root.block(key) != Some(block) {
            edits.replace(root, key, block.into());
        }
    }
}
