//! Writing what the blocks read: variables, secret values and extracted files.

use std::collections::HashSet;

use serde_json::json;

use super::Updater;
use crate::compare::same_values;
use crate::config::SecretMode;
use crate::convert::{Unit, Variable, chart_folder, template_path, values_path};
use crate::hcl::{Clash, Side, WHOLE, merge_text};
use crate::helm::values_of_resource;
use crate::workspace::block_key::BlockKey;
use crate::workspace::disk::read;
use crate::workspace::edits::PendingEdits;
use crate::workspace::root::Root;
use crate::workspace::{FileChange, WorkspaceError, blocks, secrets};

impl Updater<'_> {
    pub(super) fn variables(
        &mut self,
        root: &Root,
        edits: &mut PendingEdits,
        written: &[&Unit],
    ) -> Result<(), WorkspaceError> {
        let variables: Vec<&Variable> = written.iter().flat_map(|unit| &unit.conversion.variables).collect();
        for variable in &variables {
            let (key, new) = (BlockKey::Variable(variable.name.clone()), blocks::variable(variable));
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
        let mut has_values = false;
        if self.changes.record.settings.secrets != SecretMode::Variables {
            let (folder, subject) = (&self.workspace.folder, format!("{}{}", root.path, secrets::FILE));
            let mut overwrite = |name: &str, is_edited: bool| {
                let masked = Some("(a secret value)".to_owned());
                !is_edited
                    || self.conflict(&subject, Clash::between(name, masked.clone(), masked)) == Some(Side::Cluster)
            };
            let sensitive: Vec<_> = variables.iter().copied().filter(|it| it.is_sensitive).collect();
            let change = secrets::update(folder, &root.path, &sensitive, &retired, &mut overwrite)?;
            has_values = change.before.is_some();
            self.changes.files.push(change);
        }
        if !has_values {
            let has_variables = |unit: &&&Unit| {
                (unit.object.id.is_secret() || unit.object.id.is_release()) && !unit.conversion.variables.is_empty()
            };
            self.changes.uncompared_secrets += written.iter().filter(has_variables).count();
        }
        Ok(())
    }

    pub(super) fn extracted_files(
        &mut self,
        root: &Root,
        Unit { object, conversion }: &Unit,
    ) -> Result<(), WorkspaceError> {
        let in_folder = |path: &str| format!("{}{path}", root.path);
        for (path, text) in &conversion.files {
            let is_values = object.id.is_release() && *path == values_path(&conversion.stem);
            self.extracted_file(in_folder(path), text, is_values)?;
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

    fn extracted_file(&mut self, path: String, new: &str, is_values: bool) -> Result<(), WorkspaceError> {
        let before = read(&self.workspace.folder.join(&path))?;
        let base = self.base.set_file(&path, new).unwrap_or_default();
        let disk = before.as_deref().unwrap_or(&base);
        // Any change to a values file is an upgrade, so one that says the same in other words stays.
        let says_the_same = is_values && before.is_some() && have_same_values(disk, new);
        let merged = if says_the_same {
            Some(disk.into())
        } else {
            merge_text(&base, disk, new)
        };
        let after = merged.unwrap_or_else(|| {
            let clash = Clash::between(WHOLE, Some(disk.into()), Some(new.into()));
            let picked = self.conflict(&path, clash);
            if picked.is_none() {
                self.base.set_file(&path, &base);
            }
            if picked == Some(Side::Cluster) { new } else { disk }.into()
        });
        self.changes.files.push(FileChange::new(path, before, Some(after)));
        Ok(())
    }
}

fn have_same_values(one: &str, other: &str) -> bool {
    let [one, other] =
        [one, other].map(|text| values_of_resource(&json!({"values": [text.trim_start_matches('\u{feff}')]})));
    one.zip(other).is_some_and(|(one, other)| same_values(&one, &other))
}
