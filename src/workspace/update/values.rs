//! Writing what the blocks read: variables, secret values and extracted files.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::Updater;
use crate::compare::same_values;
use crate::config::SecretMode;
use crate::convert::{Unit, Variable, chart_folder, template_path, values_path};
use crate::files::{FileChange, SECRETS_FILE, read};
use crate::hcl::{Clash, Side, WHOLE, merge_text};
use crate::helm::values_of_resource;
use crate::object::ObjectId;
use crate::workspace::block_key::BlockKey;
use crate::workspace::edits::PendingEdits;
use crate::workspace::root::Root;
use crate::workspace::variable_block::declaration_of;
use crate::workspace::{WorkspaceError, secrets};

impl Updater<'_> {
    pub(super) fn variables(
        &mut self,
        root: &Root,
        edits: &mut PendingEdits,
        written: &[&Unit],
    ) -> Result<(), WorkspaceError> {
        let variables: Vec<&Variable> = written.iter().flat_map(|unit| &unit.conversion.variables).collect();
        for variable in &variables {
            let (key, new) = (BlockKey::Variable(variable.name.clone()), declaration_of(variable));
            match self.merged(root, &key, &key.to_string(), &new)? {
                Some(block) if root.block(&key) != Some(&block) => edits.replace(root, &key, block),
                Some(_) => {}
                None => edits.append(root, "variables.tf", &new),
            }
        }
        // A variable that nothing reads any more would still have to be given a value.
        let in_use: HashSet<_> = variables.iter().map(|variable| variable.name.as_str()).collect();
        let declared = self.base.variables(&root.path);
        let mut retired: Vec<_> = declared
            .filter(|name| !in_use.contains(name))
            .map(str::to_owned)
            .collect();
        if !retired.is_empty() {
            let read = edits.variables_read(root);
            retired.retain(|name| read.as_ref().is_some_and(|read| !read.contains(name)));
        }
        for name in &retired {
            self.remove(root, edits, &BlockKey::Variable(name.clone()));
        }
        let mut on_disk = HashSet::new();
        if self.changes.record.settings.secrets != SecretMode::Variables {
            let owners: HashMap<_, _> = written.iter().flat_map(|unit| owned_variables(unit)).collect();
            let folder = &self.workspace.folder;
            let mut settle = |variable: &Variable, on_disk: &Value, is_edited: bool| {
                let value = self.secret_value(root, variable, on_disk, is_edited);
                if let Some(id) = owners.get(&variable.name).filter(|_| value != *on_disk) {
                    self.changes.note_update(id, [format!("var.{}", variable.name)]);
                }
                value
            };
            let sensitive: Vec<_> = variables.iter().copied().filter(|it| it.is_sensitive).collect();
            let change = secrets::update(folder, &root.path, &sensitive, &retired, &mut settle)?;
            on_disk = secrets::names_in(change.before.as_deref().unwrap_or_default());
            self.changes.files.push(change);
        }
        for Unit { object, conversion } in written {
            let has_no_copy = |variable: &Variable| variable.is_sensitive && !on_disk.contains(&variable.name);
            if conversion.variables.iter().any(has_no_copy) {
                let why = "this folder has no copy of its sensitive values, and no state has them yet";
                self.changes.uncompared.insert(object.id.clone(), why);
            }
        }
        Ok(())
    }

    /// What the file of secret values is to say, where it says otherwise than the cluster.
    fn secret_value(&mut self, root: &Root, variable: &Variable, on_disk: &Value, is_edited: bool) -> Value {
        let (applied, live) = (self.applied.value(&root.path, &variable.name), &variable.value);
        let takes_all = !is_edited && !self.update.takes_only_drift;
        let merged = applied.and_then(|applied| merge_values(applied, on_disk, live));
        if let Some(value) = takes_all.then(|| live.clone()).or(merged) {
            return value;
        }
        let (subject, masked) = (format!("{}{}", root.path, SECRETS_FILE), "(a secret value)");
        let clash = Clash::between(&variable.name, Some(masked.into()), Some(masked.into()));
        match self.conflict(&subject, clash) {
            Some(Side::Cluster) => live.clone(),
            _ => on_disk.clone(),
        }
    }

    pub(super) fn extracted_files(
        &mut self,
        root: &Root,
        Unit { object, conversion }: &Unit,
    ) -> Result<(), WorkspaceError> {
        let in_folder = |path: &str| format!("{}{path}", root.path);
        for (path, text) in &conversion.files {
            let is_values = object.id.is_release() && *path == values_path(&conversion.stem);
            if self.extracted_file(in_folder(path), text, is_values)? {
                self.changes.note_update(&object.id, [in_folder(path)]);
            }
        }
        // Helm would go on installing a template that a new version of the chart no longer has.
        if object.id.is_release() {
            let written: HashSet<_> = conversion.files.iter().map(|(path, _)| in_folder(path)).collect();
            let of_chart = self.base.files_in(&in_folder(&chart_folder(&conversion.stem)));
            let earlier = of_chart.chain(self.base.file(&in_folder(&template_path(&conversion.stem))));
            let retired: Vec<_> = earlier
                .map(|(path, _)| path.to_owned())
                .filter(|it| !written.contains(it))
                .collect();
            retired.into_iter().try_for_each(|path| self.retire_file(path))?;
        }
        Ok(())
    }

    fn retire_file(&mut self, path: String) -> Result<(), WorkspaceError> {
        let before = read(&self.workspace.folder.join(&path))?;
        let base = self.base.remove_file(&path);
        let picked = match before.is_some() && before != base {
            true => self.conflict(&path, Clash::between(WHOLE, before.clone(), None)),
            false => Some(Side::Cluster),
        };
        match picked {
            Some(Side::Cluster) => self.changes.files.push(FileChange::new(path, before, None)),
            Some(Side::Disk) => {}
            None => drop(self.base.set_file(&path, &base.unwrap_or_default())),
        }
        Ok(())
    }

    /// Tells whether it changes a file that was there.
    fn extracted_file(&mut self, path: String, new: &str, is_values: bool) -> Result<bool, WorkspaceError> {
        let before = read(&self.workspace.folder.join(&path))?;
        let base = self.base.set_file(&path, new).unwrap_or_default();
        let disk = before.as_deref().unwrap_or(&base);
        let is_by_terraform = before.is_some() && self.applied.is_by_terraform("", &path);
        let applied = self
            .applied
            .file(&path)
            .filter(|_| disk != base || is_by_terraform || self.update.takes_only_drift);
        // Any change to a values file is an upgrade, so one that says the same in other words stays.
        let says_the_same = is_values && before.is_some() && have_same_values(disk, new);
        let merged = match applied {
            _ if says_the_same => Some(disk.into()),
            // An edit that was applied is no rival to the drift.
            Some(applied) if is_by_terraform || self.update.takes_only_drift => merge_text(applied, disk, new),
            Some(applied) => merge_file([&base, applied, disk, new], is_values),
            None => merge_text(&base, disk, new),
        };
        let after = merged.unwrap_or_else(|| {
            let clash = Clash::between(WHOLE, Some(disk.into()), Some(new.into()));
            let picked = match base == new {
                true => self.update.picks.side(&path, WHOLE),
                false => self.conflict(&path, clash),
            };
            match picked {
                None if base == new => self.note_overruled(&path, "what it holds"),
                None => drop(self.base.set_file(&path, &base)),
                Some(_) => {}
            }
            if picked == Some(Side::Cluster) { new } else { disk }.into()
        });
        let is_updated = before.as_ref().is_some_and(|before| *before != after);
        self.changes.files.push(FileChange::new(path, before, Some(after)));
        Ok(is_updated)
    }
}

/// The file with its drift, and with what else is new, such as a value that has left the block's `set`.
/// `None` for a conflict.
fn merge_file([base, applied, disk, new]: [&str; 4], is_values: bool) -> Option<String> {
    let with_drift = merge_text(applied, disk, new);
    let with_the_rest = with_drift.as_deref().and_then(|text| merge_text(base, text, new));
    if !is_values {
        return with_the_rest.or(with_drift);
    }
    let attempts = [&with_drift, &with_the_rest, &merge_text(base, disk, new)];
    let exact = attempts
        .into_iter()
        .flatten()
        .find(|text| have_same_values(text, new))
        .cloned();
    // Or else the file has an edit that is not applied yet.
    let without_drift = with_drift.clone().filter(|_| applied == new);
    exact
        .or(with_the_rest.filter(|text| have_same_values(text, text)))
        .or(without_drift)
}

fn owned_variables(unit: &Unit) -> impl Iterator<Item = (&String, &ObjectId)> {
    unit.conversion.variables.iter().map(|it| (&it.name, &unit.object.id))
}

/// The disk's value with the cluster's changes, key by key. `None` where both have changed the same one.
fn merge_values(applied: &Value, disk: &Value, live: &Value) -> Option<Value> {
    if live == applied || live == disk {
        return Some(disk.clone());
    }
    if disk == applied {
        return Some(live.clone());
    }
    // Null stands for a value that is no plain string, which could not be written back.
    if disk.as_object()?.values().any(Value::is_null) {
        return None;
    }
    let keys: BTreeSet<_> = disk.as_object()?.keys().chain(live.as_object()?.keys()).collect();
    let mut merged = Map::new();
    for key in keys {
        merged.insert(key.clone(), merge_values(&applied[key], &disk[key], &live[key])?);
    }
    merged.retain(|_, value| !value.is_null());
    Some(merged.into())
}

fn have_same_values(one: &str, other: &str) -> bool {
    let [one, other] =
        [one, other].map(|text| values_of_resource(&json!({"values": [text.trim_start_matches('\u{feff}')]})));
    one.zip(other).is_some_and(|(one, other)| same_values(&one, &other))
}
