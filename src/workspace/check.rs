//! Checking the folder that a save would leave, as a whole, before anything is written.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::base::Base;
use super::block_key::BlockKey;
use super::inventory::{Evidence, Inventory};
use super::root::Root;
use super::{Changes, Workspace, WorkspaceError};
use crate::compare::{Comparison, Difference, UNKNOWN};
use crate::convert::fields_of_block;
use crate::diagnostic::{Code, Diagnostic, FieldDecision};
use crate::files::declares_blocks;
use crate::object::{FieldPath, Object, ObjectId};
use crate::provider::{Form, fields_that_force_replacement};
use crate::terraform::Address;

impl Workspace {
    /// Refuses changes that would have a plan destroy an object or manage it twice. `written` are the objects that the
    /// changes are about. Gives a notice for each replacement that people may well intend.
    pub(super) fn check(
        &self,
        changes: &Changes,
        base: Base,
        written: &[&Object],
    ) -> Result<Vec<Diagnostic>, WorkspaceError> {
        let after = self.after(changes, base)?;
        let mut faults = after.repeated_names();
        let lacks_block = |object: &&Object| {
            let claim = after.claim(&object.id);
            claim.is_none_or(|claim| claim.evidence != Evidence::Record)
        };
        let (second_owners, lacking): (_, Vec<_>) =
            rayon::join(|| after.second_owners(), || written.iter().map(lacks_block).collect());
        faults.extend(second_owners);
        let mut notices = Vec::new();
        for (object, lacks_block) in written.iter().zip(lacking) {
            let id = &object.id;
            if lacks_block {
                faults.push(format!(
                    "no block would stand for {id}; restore its block from version control"
                ));
            }
            for field in self.replacing_fields(&after, object) {
                let fault = format!("{id}: a plan would delete it and create it again, since {field} changes");
                // Terraform created the objects of a folder without imports, and a new Job is how one changes a Job.
                match changes.record.imports {
                    true => faults.push(format!("{fault}; if that is what you want, make the change in the HCL")),
                    false => notices.push(Code::Replaces.says(fault)),
                }
            }
        }
        faults.extend(
            self.record
                .resources
                .keys()
                .flat_map(|id| self.unaccounted_addresses(&after, id)),
        );
        if faults.is_empty() {
            Ok(notices)
        } else {
            Err(WorkspaceError::Unsound(faults))
        }
    }

    /// The workspace as the next run would read it.
    fn after(&self, changes: &Changes, base: Base) -> Result<Self, WorkspaceError> {
        let mut texts: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for file in changes.files.iter().filter(|file| file.is_change()) {
            let (root, name) = file.path.split_at(file.path.find('/').map_or(0, |slash| slash + 1));
            if declares_blocks(name) && root != "files/" && !name.contains('/') {
                texts
                    .entry(root)
                    .or_default()
                    .push((file.after.clone(), name.to_owned()));
            }
        }
        let mut roots = self.roots.clone();
        for (path, texts) in texts {
            let root = roots.remove(path).unwrap_or_else(|| Root::empty(path));
            roots.insert(path.into(), root.with_files(&self.folder, texts, &base)?);
        }
        let (folder, record) = (self.folder.clone(), changes.record.clone());
        Ok(Self {
            inventory: Inventory::of(&folder, roots.values()),
            folder,
            record,
            base,
            roots,
            ..Self::default()
        })
    }

    fn repeated_names(&self) -> Vec<String> {
        let of_root = |root: &Root| -> Vec<_> {
            // Several imports can share a `to` that is an expression.
            let clashes = root
                .repeated
                .iter()
                .filter(|(key, _)| !matches!(key, BlockKey::Import(to) if !to.is_plain()));
            let fault = |(key, second): &(BlockKey, String)| {
                let (path, first) = (&root.path, root.file_holding(key).unwrap_or_default());
                format!("`{key}` stands twice, in {path}{first} and in {path}{second}; rename or delete one")
            };
            clashes.map(fault).collect()
        };
        self.roots.values().flat_map(of_root).collect()
    }

    /// Objects with two blocks, and blocks with two objects.
    fn second_owners(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let mut objects: HashMap<(String, Address), &ObjectId> = HashMap::new();
        for id in self.record.resources.keys() {
            let Some(own) = self.claim(id).filter(|claim| claim.evidence <= Evidence::Literals) else {
                continue;
            };
            let mut others = self
                .inventory
                .claims(id)
                .into_iter()
                .filter(|other| other.evidence == Evidence::Literals);
            if let Some(other) = others.find(|other| (&other.root, &other.address) != (&own.root, &own.address)) {
                let [one, other] = [&own, &other].map(|claim| format!("{}{}", claim.root, claim.address));
                faults.push(format!(
                    "{id} has two blocks, {one} and {other}; replace one by a removed block"
                ));
            }
            if let Some(other) = objects.insert((own.root, own.address.clone()), id) {
                faults.push(format!(
                    "landfall.yaml gives {} to both {other} and {id}; correct it",
                    own.address
                ));
            }
        }
        faults
    }

    /// The fields whose change between the two workspaces would replace the object.
    fn replacing_fields(&self, after: &Self, object: &Object) -> Vec<String> {
        let id = &object.id;
        let (Some(old), Some(new)) = (self.record.resources.get(id), after.record.resources.get(id)) else {
            return Vec::new();
        };
        let (Some(old_block), Some(new_block)) = (self.on_disk(id, old), after.on_disk(id, new)) else {
            return Vec::new();
        };
        if old_block == new_block || after.has(id, &BlockKey::Removed(old.clone())) {
            return Vec::new();
        }
        if self.api_version_on_disk(id) != after.api_version_on_disk(id) {
            return vec!["apiVersion".into()];
        }
        // A plan reads the object first, so HCL that only follows the cluster replaces nothing.
        let mut decided = after.record.decisions.of(id).fields.values();
        let is_altered = decided.any(|it| matches!(it, FieldDecision::Drop | FieldDecision::Set { .. }));
        let follows_cluster = object.is_stored() && !is_altered;
        if follows_cluster || new.form() != Some(Form::Typed) || new.part().is_some() {
            return Vec::new();
        }
        let [old, new] = [old_block, new_block].map(|block| fields_of_block(block, object).unwrap_or_default());
        let is_replacing = |field: &FieldPath| {
            let is_as_live = object.is_stored() && field.get(&new) == field.get(&object.body);
            field.get(&old).is_some_and(|old| differs(old, field.get(&new))) && !is_as_live
        };
        let fields = fields_that_force_replacement(&id.kind)
            .iter()
            .map(|field| FieldPath::from(*field));
        fields.filter(is_replacing).map(|field| field.to_string()).collect()
    }

    /// Addresses whose block goes, with nothing to tell Terraform why.
    fn unaccounted_addresses(&self, after: &Self, id: &ObjectId) -> Vec<String> {
        let had_block = self
            .addresses(id)
            .into_iter()
            .filter(|address| self.on_disk(id, address).is_some());
        let keys = [BlockKey::Resource, BlockKey::Moved, BlockKey::Removed];
        let unaccounted = had_block.filter(|address| !keys.iter().any(|key| after.has(id, &key(address.clone()))));
        unaccounted
            .map(|address| format!("{address} would go with no moved or removed block, which destroys {id}"))
            .collect()
    }

    /// Whether the object's root has this block.
    fn has(&self, id: &ObjectId, key: &BlockKey) -> bool {
        self.roots
            .get(&self.record.root_of(id))
            .is_some_and(|root| root.block(key).is_some())
    }
}

/// Whether two readings of HCL differ in their literals. A name that became a reference is the same name.
fn differs(old: &Value, new: Option<&Value>) -> bool {
    let is_known = |side: Option<&Value>| side.is_none_or(|value| *value != UNKNOWN);
    let is_literal = |difference: &Difference<'_>| is_known(difference.wanted) && is_known(difference.present);
    Comparison::plain()
        .differences(new.unwrap_or(&Value::Null), old)
        .iter()
        .any(is_literal)
}
