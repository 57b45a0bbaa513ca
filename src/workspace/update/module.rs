//! Writing the calls of modules, and bringing objects into them and out of them.

use std::collections::HashSet;

use super::Updater;
use crate::convert::Unit;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::FileChange;
use crate::hcl::added_comments;
use crate::object::{ObjectId, first_free, printable};
use crate::terraform::{Address, Transition};
use crate::workspace::address_change::{AddressChange, Route};
use crate::workspace::block_key::BlockKey;
use crate::workspace::edits::PendingEdits;
use crate::workspace::module_code::with_first_index;
use crate::workspace::root::Root;
use crate::workspace::{Conflict, WorkspaceError};

/// What modules add to, and change in, the folder's own root.
#[derive(Default)]
pub struct ModuleCalls {
    /// The new calls.
    pub blocks: Vec<String>,
    /// The calls that were there, each by its name.
    pub changed: Vec<(String, String)>,
    /// The objects that come into a module, each at its address there.
    pub members: Vec<Unit>,
    /// Those that stay where they are.
    pub kept: Vec<Unit>,
    /// Those that Terraform is to let go of, each with the address that it has in the state.
    pub leaving: Vec<(ObjectId, Address)>,
    /// The blocks that have got a `count`, under each call.
    pub counted: Vec<Address>,
    /// For the next merge, the flat block of each object that stays.
    pub bases: Vec<(ObjectId, String)>,
    pub files: Vec<FileChange>,
    pub conflicts: Vec<Conflict>,
    /// Each field that changes, and each whose drift the user's own code stands against.
    pub updated: Vec<(ObjectId, String)>,
    pub overruled: Vec<(ObjectId, String)>,
    pub notices: Vec<Diagnostic>,
}

impl Updater<'_> {
    /// For the members that have blocks of their own so far.
    pub(super) fn moves_into_module(&self, members: &[&Unit]) -> Vec<AddressChange> {
        let address_change = |unit: &&Unit| {
            let id = &unit.object.id;
            Some(AddressChange {
                from: self.workspace.record.resources.get(id)?.clone(),
                step: match self.needs_new_import(unit) {
                    true => Route::Forget,
                    false => Route::IntoModule(unit.conversion.address.clone()),
                },
                name: id.name.clone(),
            })
        };
        members.iter().filter_map(address_change).collect()
    }

    /// An import to a block with a `count` must name the instance.
    pub(super) fn follow_counts(&mut self, root: &mut Root) -> Result<(), WorkspaceError> {
        // Another root that calls the module may have given it the `count`.
        let instances = self.workspace.members.values().map(|member| &member.address);
        let mut counted: Vec<_> = instances.filter(|it| it.key.is_some()).map(Address::block).collect();
        counted.extend(self.update.module.counted.iter().cloned());
        for address in self
            .changes
            .record
            .modules
            .values_mut()
            .filter(|it| counted.contains(it))
        {
            *address = address.first_instance();
        }
        counted.retain(|address| root.block(&BlockKey::import(address)).is_some());
        if !counted.is_empty() {
            root.rewrite(&|text| with_first_index(text, &counted))?;
        }
        Ok(())
    }

    pub(super) fn call_modules(&mut self, root: &Root, edits: &mut PendingEdits) {
        let calls = self.update.module;
        calls
            .blocks
            .iter()
            .for_each(|call| edits.append(root, "modules.tf", call));
        for (name, block) in &calls.changed {
            let key = BlockKey::Module(name.clone());
            if root.block(&key) != Some(block) {
                edits.replace(root, &key, block.clone());
            }
        }
        for (id, address) in &calls.leaving {
            self.let_go(root, edits, id, address);
        }
        for unit in &calls.members {
            self.bring_in(root, edits, unit);
        }
        for (id, block) in &calls.bases {
            self.base.set_member(id, Some(block));
        }
        for Unit { object, conversion } in &calls.kept {
            let has_stem = self.workspace.member(&object.id).is_some_and(|it| it.stem.is_some());
            if !has_stem && !conversion.variables.is_empty() {
                self.changes
                    .record
                    .stems
                    .insert(object.id.clone(), conversion.stem.clone());
            }
        }
        for (id, field) in &calls.updated {
            self.changes.note_update(id, [field.clone()]);
        }
        for (id, field) in &calls.overruled {
            self.note_overruled(&id.to_string(), field);
        }
        let mut paths = HashSet::new();
        self.changes
            .files
            .extend(calls.files.iter().filter(|file| paths.insert(&file.path)).cloned());
        self.changes.conflicts.extend(calls.conflicts.iter().cloned());
        self.changes.notices.extend(calls.notices.iter().cloned());
    }

    /// A `removed` block cannot name one instance, nor a block that other calls still have. So the object first moves
    /// to an address of its own.
    fn let_go(&mut self, root: &Root, edits: &mut PendingEdits, id: &ObjectId, from: &Address) {
        let call = from.modules.first().map_or("", |(name, _)| name);
        let aside = |label: &str| Address::new(&from.resource_type, label);
        let label = first_free(&format!("forgotten_{call}_{}", from.label), |label| {
            root.block(&BlockKey::Removed(aside(label))).is_some()
        });
        let is_destroyed = self
            .update
            .departures
            .iter()
            .any(|left| left.id == *id && left.is_destroyed);
        if !is_destroyed && root.block(&BlockKey::Moved(from.clone())).is_none() {
            edits.append(root, "moved.tf", &Transition::Move(from, &aside(&label)).block());
            edits.append(root, "moved.tf", &Transition::Forget(&aside(&label)).block());
        }
        for imported in [from.block(), from.first_instance()] {
            edits.remove(root, &BlockKey::Import(imported));
        }
        self.base.set_member(id, None);
        self.changes.record.modules.remove(id);
        self.changes.record.stems.remove(id);
        self.changes.record.selection.objects.remove(id);
    }

    fn bring_in(&mut self, root: &Root, edits: &mut PendingEdits, unit: &Unit) {
        let (id, conversion) = (&unit.object.id, &unit.conversion);
        if let Some(flat) = self.changes.record.resources.remove(id) {
            self.keep_comments(root, edits, id, &flat);
            self.remove(root, edits, &BlockKey::Resource(flat));
        }
        match conversion.variables.is_empty() {
            true => self.changes.record.stems.remove(id),
            false => self.changes.record.stems.insert(id.clone(), conversion.stem.clone()),
        };
        self.changes
            .record
            .modules
            .insert(id.clone(), conversion.address.clone());
        self.base.set_member(id, Some(&conversion.hcl.text));
        // It may have been let go of once.
        edits.remove(root, &BlockKey::Moved(conversion.address.clone()));
        let changes_form = self.workspace.member(id).is_some();
        if changes_form && !self.changes.record.imports {
            self.changes.notices.push(Code::Reimported.says(format!(
                "{id} changes form, so it is imported anew; if it was never applied, delete that import block"
            )));
        }
        // Beside a move the import does nothing, unless the flat block was never applied.
        let exists = self.changes.record.imports || changes_form || self.needs_new_import(unit);
        if let Some(import_id) = conversion.import_id.as_ref().filter(|_| exists) {
            edits.append(
                root,
                "imports.tf",
                &Transition::Import(&conversion.address, import_id).block(),
            );
        }
    }

    /// People's comments on a block that goes are about one environment, so they stay in the root, beside its call.
    fn keep_comments(&self, root: &Root, edits: &mut PendingEdits, id: &ObjectId, flat: &Address) {
        let comments_on = |key: BlockKey| {
            let generated = self.workspace.base.get("", &key).unwrap_or_default();
            root.block(&key)
                .map(|disk| added_comments(generated, disk))
                .unwrap_or_default()
        };
        let comments = comments_on(BlockKey::resource(flat)) + &comments_on(BlockKey::import(flat));
        if !comments.is_empty() {
            edits.append(
                root,
                "modules.tf",
                &format!("# On {}:\n{comments}", printable(&id.to_string())),
            );
        }
    }
}
