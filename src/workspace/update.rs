//! Working out what an export changes in the folder, while keeping what people changed there.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::layout::file_of;
use super::readdress::{Moves, Readdress};
use super::root::{Edits, Root, resource_key};
use super::{
    Access, BASE, FileChange, RECORD, Record, Workspace, WorkspaceError, read, record, rekey, root_of, save, scaffold,
    secrets,
};
use crate::config::SecretMode;
use crate::convert::{Address, Conversion, Variable};
use crate::finding::Form;
use crate::hcl::{Clash, Side, WHOLE, added_comments, advance_base, merge_blocks, merge_text};
use crate::object::ObjectId;

pub struct Update<'a> {
    /// The new record, but for the addresses and stems, which are still the old ones.
    pub record: Record,
    pub resources: Vec<(&'a ObjectId, &'a Conversion)>,
    pub departures: &'a [Departure],
    pub access: &'a Access,
    /// Point the providers at `access`, even where they were set up for another cluster.
    pub redirect: bool,
    pub picks: &'a Picks,
}

/// An object of an earlier export that this one no longer takes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Departure {
    pub id: ObjectId,
    /// Whether it has left the cluster too.
    pub gone: bool,
    /// Whether someone has deleted its block.
    pub deleted: bool,
    /// Replace its block with a `removed` one.
    pub forget: bool,
}

/// A change on disk and a change in the cluster that cannot both stand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conflict {
    /// The object, or the file.
    pub subject: String,
    pub clash: Clash,
    /// Unless the user picks, the disk's side stands and the conflict comes up again.
    pub picked: Option<Side>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Picks {
    pub all: Option<Side>,
    /// By subject and field.
    pub each: BTreeMap<(String, String), Side>,
}

pub struct Changes {
    pub folder: PathBuf,
    /// Unchanged ones too, by path.
    pub files: Vec<FileChange>,
    pub conflicts: Vec<Conflict>,
    /// What else the user should know of the result, a sentence each.
    pub notices: Vec<String>,
    pub record: Record,
}

impl Picks {
    pub(super) fn side(&self, subject: &str, field: &str) -> Option<Side> {
        self.each.get(&(subject.into(), field.into())).copied().or(self.all)
    }
}

impl Changes {
    pub fn save(&self) -> Result<(), WorkspaceError> {
        save::save(&self.folder, &self.files)
    }

    pub fn open_conflicts(&self) -> impl Iterator<Item = &Conflict> {
        self.conflicts.iter().filter(|conflict| conflict.picked.is_none())
    }
}

impl Workspace {
    pub fn update(&self, update: Update<'_>) -> Result<Changes, WorkspaceError> {
        let (old_layout, layout) = (self.record.settings.layout, update.record.settings.layout);
        if self.record.resources.keys().any(|id| root_of(id, old_layout) != root_of(id, layout)) {
            return Err(WorkspaceError::LayoutMovesRoots);
        }
        let record = Record { version: record::VERSION, ..update.record.clone() };
        let changes = Changes {
            folder: self.folder.clone(),
            files: Vec::new(),
            conflicts: Vec::new(),
            notices: Vec::new(),
            record,
        };
        let mut writer = Writer { workspace: self, update: &update, base: self.base.clone(), changes };
        let mut by_root: BTreeMap<String, RootWork<'_>> = BTreeMap::new();
        for id in self.record.resources.keys() {
            by_root.entry(root_of(id, layout)).or_default().recorded.push(id);
        }
        for resource in &update.resources {
            by_root.entry(root_of(resource.0, layout)).or_default().resources.push(*resource);
        }
        for departure in update.departures {
            by_root.entry(root_of(&departure.id, layout)).or_default().departures.push(departure);
        }
        for (path, work) in by_root {
            writer.root(self.roots.get(&path).cloned().unwrap_or_else(|| Root::empty(&path)), work)?;
        }
        writer.finish()
    }
}

#[derive(Default)]
struct RootWork<'a> {
    recorded: Vec<&'a ObjectId>,
    resources: Vec<(&'a ObjectId, &'a Conversion)>,
    departures: Vec<&'a Departure>,
}

struct Writer<'a> {
    workspace: &'a Workspace,
    update: &'a Update<'a>,
    base: BTreeMap<String, String>,
    changes: Changes,
}

impl Writer<'_> {
    fn root(
        &mut self,
        mut root: Root,
        RootWork { recorded, mut resources, departures }: RootWork<'_>,
    ) -> Result<(), WorkspaceError> {
        let old = &self.workspace.record;
        resources.retain(|(id, conversion)| !self.holds_form(id, conversion));
        let moves: Vec<_> = (resources.iter().map(|(id, conversion)| (*id, Some(&conversion.address))))
            .chain(departures.iter().filter(|departure| departure.forget).map(|departure| (&departure.id, None)))
            .filter_map(|(id, to)| {
                Some(Readdress {
                    from: old.resources.get(id).filter(|from| Some(*from) != to)?.clone(),
                    to: to.cloned(),
                    name: id.name.clone(),
                })
            })
            .collect();
        let mut edits = Edits::default();
        self.follow_moves(&mut root, &mut edits, &moves)?;

        for (id, conversion) in &resources {
            self.resource(&root, &mut edits, id, conversion)?;
        }
        for Departure { id, gone, deleted, forget } in departures {
            let Some(address) = old.resources.get(id) else { continue };
            // An import with no object, or no block, would fail the plan.
            if *gone || *deleted || *forget {
                self.remove(&root, &mut edits, &format!("import {address}"));
            }
            if *forget {
                self.remove(&root, &mut edits, &resource_key(address));
                self.changes.record.resources.remove(id);
                self.changes.record.selection.objects.remove(id);
            }
        }
        let written: HashSet<_> = resources.iter().map(|(id, _)| *id).collect();
        for id in recorded.into_iter().filter(|id| !written.contains(id)) {
            if let Some(key) = self.changes.record.resources.get(id).map(resource_key)
                && let Some(block) = root.block(&key)
            {
                self.place(&root, &mut edits, id, &key, block);
            }
        }
        let uses_kubectl = resources.iter().any(|(_, conversion)| conversion.form() == Form::Kubectl);
        scaffold::complete(&root, &mut edits, uses_kubectl, self.update.access, self.update.redirect);
        self.variables(&root, &mut edits, &resources)?;
        let files = root.changes(edits);
        if moves.iter().any(|moved| moved.renamed().is_none()) {
            let moves = Moves::new(&moves);
            for file in &files {
                let dangling = moves.dangling(file.after.as_deref().unwrap_or_default());
                let notice = |(line, address)| {
                    format!(
                        "{}:{line} reads {address}, which is no longer there; correct that line before you plan",
                        file.path
                    )
                };
                self.changes.notices.extend(dangling.into_iter().map(notice));
            }
        }
        self.changes.files.extend(files);
        resources
            .iter()
            .flat_map(|(_, conversion)| &conversion.files)
            .try_for_each(|(path, text)| self.extracted_file(format!("{}{path}", root.path), text))
    }

    /// An edit cannot be carried from one form to another, so the old form stays unless the user gives the edit up.
    fn holds_form(&mut self, id: &ObjectId, conversion: &Conversion) -> bool {
        if self.workspace.held_address(id, &conversion.address, &Picks::default()).is_none() {
            return false;
        }
        let clash = Clash {
            field: WHOLE.into(),
            disk: self.workspace.block_on_disk(id).map(str::to_owned),
            cluster: Some(conversion.hcl.text.clone()),
        };
        self.conflict(&id.to_string(), clash) != Some(Side::Cluster)
    }

    fn conflict(&mut self, subject: &str, clash: Clash) -> Option<Side> {
        let picked = self.update.picks.side(subject, &clash.field);
        self.changes.conflicts.push(Conflict { subject: subject.into(), clash, picked });
        picked
    }

    /// Tells Terraform of each new address, so that no plan destroys what had the old one.
    fn follow_moves(&mut self, root: &mut Root, edits: &mut Edits, moves: &[Readdress]) -> Result<(), WorkspaceError> {
        if moves.is_empty() {
            return Ok(());
        }
        let index = Moves::new(moves);
        root.rewrite(&|text| index.apply(text))?;
        let resources = format!("{}resource ", root.path);
        for (_, text) in self.base.range_mut(resources.clone()..).take_while(|(key, _)| key.starts_with(&resources)) {
            *text = index.apply(text).unwrap_or_else(|| std::mem::take(text));
        }
        for moved in moves {
            if let Some(to) = &moved.to {
                edits.remove(root, &format!("moved {to}"));
                edits.remove(root, &format!("removed {to}"));
            }
            let Some(to) = moved.renamed() else {
                edits.append(root, "moved.tf", &scaffold::removed(&moved.from));
                continue;
            };
            edits.append(root, "moved.tf", &scaffold::moved(&moved.from, to));
            rekey(&mut self.base, &root.path, &moved.from, to);
        }
        Ok(())
    }

    fn resource(
        &mut self,
        root: &Root,
        edits: &mut Edits,
        id: &ObjectId,
        conversion: &Conversion,
    ) -> Result<(), WorkspaceError> {
        let (address, new) = (&conversion.address, &conversion.hcl.text);
        let recorded = self.workspace.record.resources.get(id);
        let old_form = recorded.filter(|old| old.resource_type != address.resource_type);
        let key = resource_key(address);
        if let Some(old) = old_form {
            self.change_form(root, edits, id, old, conversion);
            if !self.changes.record.imports {
                self.changes.notices.push(format!(
                    "{id} changes form, so it is imported anew; if it was never applied, delete that import block"
                ));
            }
        } else if let Some(block) = self.merged(root, &key, &id.to_string(), new)? {
            self.place(root, edits, id, &key, &block);
        } else {
            let notice = |_| {
                format!(
                    "{id}: its block had been deleted, and is written again; to let go of it, use --exclude with --forget"
                )
            };
            self.changes.notices.extend(recorded.map(notice));
            edits.append(root, &file_of(id, self.changes.record.settings.layout), new);
        }
        // People delete import blocks once they have served, so each is written only once.
        let import = format!("import {address}");
        if (self.changes.record.imports || old_form.is_some())
            && self.base.insert(format!("{}{import}", root.path), String::new()).is_none()
            && root.block(&import).is_none()
        {
            edits.append(root, "imports.tf", &scaffold::import(address, &conversion.import_id));
        }
        self.changes.record.resources.insert(id.clone(), address.clone());
        if !conversion.variables.is_empty() || !conversion.files.is_empty() {
            self.changes.record.stems.insert(id.clone(), conversion.stem.clone());
        }
        Ok(())
    }

    /// The new block takes the old one's place, under the comments that people had added to it.
    fn change_form(&mut self, root: &Root, edits: &mut Edits, id: &ObjectId, old: &Address, conversion: &Conversion) {
        let (old_key, new) = (resource_key(old), &conversion.hcl.text);
        let base = self.base.remove(&format!("{}{old_key}", root.path)).unwrap_or_default();
        self.base.insert(format!("{}{}", root.path, resource_key(&conversion.address)), new.clone());
        self.remove(root, edits, &format!("import {old}"));
        let Some(disk) = root.block(&old_key) else {
            return edits.append(root, &file_of(id, self.changes.record.settings.layout), new);
        };
        self.place(root, edits, id, &old_key, &(added_comments(&base, disk) + new));
    }

    /// Puts a block's new text where the block is, or in another file if the layout has changed.
    fn place(&self, root: &Root, edits: &mut Edits, id: &ObjectId, key: &str, block: &str) {
        let [was, is] = [&self.workspace.record, &self.changes.record].map(|record| record.settings.layout);
        if was != is && root.file_holding(key) == Some(&file_of(id, was)) && file_of(id, was) != file_of(id, is) {
            edits.remove(root, key);
            edits.append(root, &file_of(id, is), block);
        } else if root.block(key) != Some(block) {
            edits.replace(root, key, block.into());
        }
    }

    fn remove(&mut self, root: &Root, edits: &mut Edits, key: &str) {
        edits.remove(root, key);
        self.base.remove(&format!("{}{key}", root.path));
    }

    /// The block on disk with the changes since the last export, or `None` if there is no such block.
    fn merged(&mut self, root: &Root, key: &str, subject: &str, new: &str) -> Result<Option<String>, WorkspaceError> {
        let base_key = format!("{}{key}", root.path);
        let base = self.base.insert(base_key.clone(), new.into()).unwrap_or_default();
        let Some(disk) = root.block(key) else { return Ok(None) };
        if base == new || disk == base {
            return Ok(Some(if disk == base { new } else { disk }.into()));
        }
        let pick = |field: &str| self.update.picks.side(subject, field).unwrap_or(Side::Disk);
        let path = self.workspace.folder.join(BASE);
        let damaged = |error| WorkspaceError::Damaged { path: path.clone(), problem: format!("{key}: {error}") };
        let (merged, clashes) = merge_blocks(&base, disk, new, &pick).map_err(damaged)?;
        let open: Vec<_> = clashes
            .into_iter()
            .filter_map(|clash| self.conflict(subject, clash.clone()).is_none().then_some(clash.field))
            .collect();
        if !open.is_empty() {
            self.base.insert(base_key, advance_base(&base, new, &open).map_err(damaged)?);
        }
        Ok(Some(merged))
    }

    fn variables(
        &mut self,
        root: &Root,
        edits: &mut Edits,
        resources: &[(&ObjectId, &Conversion)],
    ) -> Result<(), WorkspaceError> {
        let variables: Vec<&Variable> = resources.iter().flat_map(|(_, conversion)| &conversion.variables).collect();
        for variable in &variables {
            let (key, new) = (format!("variable {}", variable.name), scaffold::variable(variable));
            match self.merged(root, &key, &key, &new)? {
                Some(block) if root.block(&key) != Some(&block) => edits.replace(root, &key, block),
                Some(_) => {}
                None => edits.append(root, "variables.tf", &new),
            }
        }
        // A variable that nothing reads any more would still have to be given a value.
        let in_use: HashSet<_> = variables.iter().map(|variable| variable.name.as_str()).collect();
        let prefix = format!("{}variable ", root.path);
        let declared = self
            .base
            .range(prefix.clone()..)
            .map_while(|(key, _)| key.strip_prefix(&prefix))
            .filter(|name| !in_use.contains(name));
        let mut retired: Vec<_> = declared.map(str::to_owned).collect();
        if !retired.is_empty() {
            let read = edits.variables_read(root);
            retired.retain(|name| !read.contains(name));
        }
        for name in &retired {
            self.remove(root, edits, &format!("variable {name}"));
        }
        if self.changes.record.settings.secrets != SecretMode::Variables {
            let (folder, subject) = (&self.workspace.folder, format!("{}{}", root.path, secrets::FILE));
            let mut overwrite = |name: &str| {
                let masked = Some("(a secret value)".to_owned());
                self.conflict(&subject, Clash { field: name.into(), disk: masked.clone(), cluster: masked })
                    == Some(Side::Cluster)
            };
            let change = secrets::update(folder, &root.path, &variables, &retired, &mut overwrite)?;
            self.changes.files.push(change);
        }
        Ok(())
    }

    fn extracted_file(&mut self, path: String, new: &str) -> Result<(), WorkspaceError> {
        let before = read(&self.workspace.folder.join(&path))?;
        let key = format!("file {path}");
        let base = self.base.insert(key.clone(), new.into()).unwrap_or_default();
        let disk = before.as_deref().unwrap_or(&base);
        let after = merge_text(&base, disk, new).unwrap_or_else(|| {
            let clash = Clash { field: WHOLE.into(), disk: Some(disk.into()), cluster: Some(new.into()) };
            let picked = self.conflict(&path, clash);
            if picked.is_none() {
                self.base.insert(key, base.clone());
            }
            if picked == Some(Side::Cluster) { new } else { disk }.into()
        });
        self.changes.files.push(FileChange::new(path, before, Some(after)));
        Ok(())
    }

    fn finish(mut self) -> Result<Changes, WorkspaceError> {
        let Workspace { folder, own_files, record, base, is_behind, .. } = self.workspace;
        let unwritable = |path: &str, problem: String| WorkspaceError::Damaged { path: folder.join(path), problem };
        let before = |path: &str| own_files.get(path).cloned().flatten();
        let record_text = match before(RECORD).filter(|_| !is_behind && *record == self.changes.record) {
            Some(unchanged) => unchanged,
            None => self.changes.record.to_text().map_err(|error| unwritable(RECORD, error.to_string()))?,
        };
        let base_text = match before(BASE).filter(|_| !is_behind && *base == self.base) {
            Some(unchanged) => unchanged,
            None => {
                serde_json::to_string_pretty(&self.base).map_err(|error| unwritable(BASE, error.to_string()))? + "\n"
            }
        };
        let ignore_rules = read(&folder.join(".gitignore"))?;
        self.changes.files.extend([
            FileChange::new(RECORD.into(), before(RECORD), Some(record_text)),
            FileChange::new(BASE.into(), before(BASE), Some(base_text)),
            FileChange::new(
                ".gitignore".into(),
                ignore_rules.clone(),
                Some(scaffold::gitignore(ignore_rules.as_deref())),
            ),
        ]);
        self.changes.files.retain(|file| file.before.is_some() || file.after.is_some());
        self.changes.files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(self.changes)
    }
}
