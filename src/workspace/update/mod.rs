//! Working out what an export changes in the folder, while keeping what people changed there.

mod applied;
mod backends;
mod merging;
mod module;
mod resources;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use applied::{AppliedObjects, is_by_terraform};
pub use module::ModuleCalls;

use super::addition::Addition;
use super::base::Base;
use super::block_key::BlockKey;
use super::edits::PendingEdits;
use super::layout::file_of;
use super::providers::{ProviderNeeds, ignored_kubeconfigs};
use super::reasons::{self, Reason};
use super::root::Root;
use super::{
    Changes, ClusterAccess, Departure, Picks, Record, Workspace, WorkspaceError, pins, same_root, scaffold, uploads,
};
use crate::config::SecretMode;
use crate::convert::Unit;
use crate::diagnostic::Code;
use crate::files::{FileChange, carriage_return_in_heredoc, read};
use crate::object::{ObjectId, some_of};
use crate::provider::{Form, Provider, WriteOnly};
use crate::terraform::{Address, LOCAL_FILE, NewBackend, TERRAGRUNT_CACHE, is_terragrunt};
use applied::AppliedTexts;

pub struct Update<'a> {
    /// The new record, but for the addresses and stems, which are still the old ones.
    pub record: Record,
    pub written: Vec<&'a Unit>,
    /// Objects whose blocks people have made their own. They are compared, and never written.
    pub watched: &'a [Unit],
    pub departures: &'a [Departure],
    pub module: &'a ModuleCalls,
    pub access: &'a ClusterAccess,
    /// Point the providers at `access`, even where they were set up for another cluster.
    pub redirect: bool,
    /// For each root that has none.
    pub backend: Option<&'a NewBackend>,
    /// For a new environment of a module, the roots of the others.
    pub other_environments: &'a [std::path::PathBuf],
    pub picks: &'a Picks,
    pub applied: &'a AppliedObjects,
    /// Whether each block takes only what differs from `applied`, and nothing else that is new since the last export.
    pub takes_only_drift: bool,
}

impl Workspace {
    pub fn update(&self, update: Update<'_>) -> Result<Changes, WorkspaceError> {
        let root_of = |id: &ObjectId| update.record.root_of(id);
        if self
            .record
            .resources
            .keys()
            .any(|id| self.record.root_of(id) != root_of(id))
        {
            return Err(WorkspaceError::LayoutMovesRoots);
        }
        let record = update.record.clone();
        let changes = Changes {
            folder: self.folder.clone(),
            record,
            context: update.access.context.clone(),
            ..Changes::default()
        };
        let unreachable = self
            .record
            .resources
            .iter()
            .filter(|(id, _)| self.address_to_refer_to(id).is_none());
        let lost_addresses = unreachable.map(|(_, address)| address).collect();
        let mut updater = Updater {
            workspace: self,
            update: &update,
            base: self.base.clone(),
            applied: AppliedTexts::of(&update),
            lost_addresses,
            reasons_to_give: reasons::not_given(&self.roots),
            may_have_local_file: false,
            addition: self.addition_by(&update),
            changes,
        };

        let mut by_root: BTreeMap<String, RootWork<'_>> = BTreeMap::new();
        for id in self.record.resources.keys() {
            by_root.entry(root_of(id)).or_default().recorded.push(id);
        }
        for unit in &update.written {
            by_root.entry(root_of(&unit.object.id)).or_default().written.push(unit);
        }
        for departure in update.departures.iter().filter(|left| self.member(&left.id).is_none()) {
            by_root
                .entry(root_of(&departure.id))
                .or_default()
                .departures
                .push(departure);
        }
        if !self.record.modules.is_empty() {
            by_root.entry(String::new()).or_default();
        }
        for member in &update.module.members {
            by_root.entry(String::new()).or_default().in_module.push(member);
        }
        update.watched.iter().try_for_each(|unit| updater.watch(unit))?;
        for (path, work) in by_root {
            updater.root(
                self.roots.get(&path).cloned().unwrap_or_else(|| Root::empty(&path)),
                work,
            )?;
        }
        let record = &mut updater.changes.record;
        record.applied_first.retain(|id| record.resources.contains_key(id));
        record.modules.retain(|id, _| !record.resources.contains_key(id));
        record.settle_version();
        updater.add_own_files()?;
        updater.note_write_only();

        let Updater { mut changes, base, .. } = updater;
        let objects: Vec<_> = update.written.iter().map(|unit| &*unit.object).collect();
        let notices = self.check(&changes, base, &objects)?;
        changes.notices.extend(notices);
        Ok(changes)
    }

    /// `None` where no other branch can add to the folder, and for a new layout, which moves every block anyway.
    fn addition_by(&self, update: &Update<'_>) -> Option<Addition> {
        let (last, next) = (&self.record, &update.record);
        if !self.is_tracked || last.settings.layout != next.settings.layout {
            return None;
        }
        let units = || update.written.iter().copied().chain(&update.module.members);
        let recorded = |id: &ObjectId| last.resources.get(id).or(last.modules.get(id));
        let new = units().map(|unit| &unit.object.id).filter(|id| recorded(id).is_none());
        let moving = update.written.iter().filter(|unit| {
            let (id, address) = (&unit.object.id, &unit.conversion.address);
            recorded(id).is_some() && !self.addresses(id).contains(address)
        });
        let forgotten = update.departures.iter().filter(|it| it.forget).map(|it| &it.id);
        let moving: Vec<_> = moving.map(|unit| &unit.object.id).chain(forgotten).collect();
        Addition::of([last, next], &Vec::from_iter(new), &moving, |name| {
            self.stored.has_addition(name)
        })
    }
}

#[derive(Default)]
struct RootWork<'a> {
    recorded: Vec<&'a ObjectId>,
    written: Vec<&'a Unit>,
    departures: Vec<&'a Departure>,
    in_module: Vec<&'a Unit>,
}

struct Updater<'a> {
    workspace: &'a Workspace,
    update: &'a Update<'a>,
    base: Base,
    applied: AppliedTexts<'a>,
    /// Recorded addresses that other blocks can no longer refer to as they were generated to.
    lost_addresses: HashSet<&'a Address>,
    reasons_to_give: Vec<Reason>,
    /// Whether git has to ignore an override of the kubeconfig's path, here or in a clone.
    may_have_local_file: bool,
    addition: Option<Addition>,
    changes: Changes,
}

impl Updater<'_> {
    fn root(&mut self, mut root: Root, work: RootWork<'_>) -> Result<(), WorkspaceError> {
        let RootWork {
            recorded,
            mut written,
            departures,
            in_module,
        } = work;
        let has_module = root.path.is_empty() && !self.workspace.record.modules.is_empty();
        let is_first_export = recorded.is_empty() && !has_module;
        written.retain(|unit| !self.holds_form(unit));
        let all_units = [&written[..], &in_module].concat();
        let kept = self.update.module.kept.iter().filter(|_| has_module);
        let with_variables: Vec<_> = all_units.iter().copied().chain(kept).collect();
        self.note_hazards(&root, &all_units)?;
        self.refuse_manifests_beside_their_cluster(&root, &all_units, is_first_export)?;

        let mut address_changes = self.address_changes(&written, &departures);
        address_changes.extend(self.moves_into_module(&in_module));
        let mut edits = PendingEdits::within(self.addition.clone());
        self.follow_counts(&mut root)?;
        self.follow_address_changes(&mut root, &mut edits, &address_changes)?;
        for unit in &written {
            self.resource(&root, &mut edits, unit)?;
        }
        for departure in departures {
            self.depart(&root, &mut edits, departure);
        }
        if has_module || !in_module.is_empty() {
            self.call_modules(&root, &mut edits);
        }
        // A new layout also moves the blocks that this export does not write.
        let is_written: HashSet<_> = written.iter().map(|unit| &unit.object.id).collect();
        for id in recorded.into_iter().filter(|id| !is_written.contains(id)) {
            self.place_as_it_is(&root, &mut edits, id);
        }

        self.providers(&root, &mut edits, &all_units, is_first_export)?;
        self.give_reasons(&root, &mut edits, &all_units);
        self.variables(&root, &mut edits, &with_variables)?;
        self.changes.notices.extend(edits.left_undone(&root));
        let files = edits.into_files(&root);
        self.note_dangling_references(&root, &files, &address_changes);
        self.changes.files.extend(files);
        written.iter().try_for_each(|unit| self.extracted_files(&root, unit))
    }

    fn providers(
        &mut self,
        root: &Root,
        edits: &mut PendingEdits,
        written: &[&Unit],
        is_first_export: bool,
    ) -> Result<(), WorkspaceError> {
        let mut providers = BTreeSet::from([Provider::Kubernetes]);
        providers.extend(written.iter().map(|unit| unit.conversion.provider));
        self.changes.notices.extend(scaffold::require(root, edits, &providers));

        let Workspace { record, inventory, .. } = self.workspace;
        let recorded: HashSet<_> = record
            .resources
            .keys()
            .flat_map(|id| self.workspace.addresses(id))
            .collect();
        let peoples = inventory
            .on_default_provider(&root.path)
            .filter(|address| !address.is_plain() || !recorded.contains(address));
        let needs = ProviderNeeds {
            providers: &providers,
            named: self.update.record.settings.provider.as_ref(),
            in_use: peoples.filter_map(|address| Some(address.form()?.provider())).collect(),
            is_first_export,
            access: self.update.access,
        };
        let completed = needs.complete(root, edits);
        self.changes.notices.extend(completed.notices);

        let Update { access, redirect, .. } = *self.update;
        let route = access.declare_variables(root, edits, completed.has_added, redirect);
        let backend = self.backend(root, edits)?;
        if let Some(route) = route {
            self.may_have_local_file = true;
            let local_file = access.local_file(&self.workspace.folder, root, (&route, backend), redirect)?;
            self.changes.files.push(local_file);
        }
        Ok(())
    }

    /// They go beside the providers, or below the resources in an addition, or where the providers' file is people's own.
    fn give_reasons(&mut self, root: &Root, edits: &mut PendingEdits, written: &[&Unit]) {
        self.reasons_to_give.retain(|reason| {
            let Some(unit) = written.iter().find(|unit| reason.is_about(unit)) else {
                return true;
            };
            let file = match edits.will_have(root, "providers.tf") && self.addition.is_none() {
                true => "providers.tf".into(),
                false => file_of(&unit.object.id, self.changes.record.settings.layout),
            };
            edits.append(root, &file, reason.comment);
            false
        });
    }

    /// Notes what in the root as it stands would make an apply differ from what Landfall foresees.
    fn note_hazards(&mut self, root: &Root, written: &[&Unit]) -> Result<(), WorkspaceError> {
        let (path, notices) = (&root.path, &mut self.changes.notices);
        for (name, file) in root.files.iter().filter(|(_, file)| file.raw.contains('\r')) {
            notices.extend(carriage_return_in_heredoc(&file.raw).map(|line| {
                Code::CheckYourCode.says(format!("{path}{name}:{line}: a heredoc has Windows line ends, which an apply sends to the cluster; save it with Unix ones"))
            }));
        }
        notices.extend(ignored_kubeconfigs(root));
        let has_release = written.iter().any(|unit| unit.object.id.is_release());
        for provider in [Some(Provider::Kubernetes), has_release.then_some(Provider::Helm)]
            .into_iter()
            .flatten()
        {
            notices.extend(pins::old_pins(&self.workspace.folder, root, provider)?);
        }
        Ok(())
    }

    /// A root that has such manifests already is only told, since they cannot move to another state unasked.
    fn refuse_manifests_beside_their_cluster(
        &mut self,
        root: &Root,
        written: &[&Unit],
        is_first_export: bool,
    ) -> Result<(), WorkspaceError> {
        let Workspace { record, folder, .. } = self.workspace;
        let is_new_manifest =
            |unit: &&Unit| unit.conversion.form() == Form::Manifest && !record.resources.contains_key(&unit.object.id);
        let named = self.update.record.settings.provider.clone();
        let provider = named.unwrap_or_else(|| Provider::Kubernetes.configuration());
        let maker = written
            .iter()
            .any(is_new_manifest)
            .then(|| same_root::maker_of_cluster(root, &provider));
        let Some(maker) = maker.flatten() else { return Ok(()) };
        let root: std::path::PathBuf = folder.join(&root.path).components().collect();
        if is_first_export {
            let beside = same_root::folder_beside(&root);
            return Err(WorkspaceError::ClusterInSameRoot { root, maker, beside });
        }
        self.changes.notices.push(Code::Rebuild.says(format!(
            "the provider in {} is configured from {maker}, so its manifests cannot be planned while that cluster does \
             not exist; export them to a root beside it",
            root.display()
        )));
        Ok(())
    }

    /// In a write-only folder: those outside this export, or in a block of people's own.
    fn secrets_left_in_the_state(&self) -> Vec<String> {
        let record = &self.changes.record;
        let is_stored = |(id, address): &(&ObjectId, &Address)| {
            let block = self.base.get(&record.root_of(id), &BlockKey::resource(address));
            !block.is_some_and(WriteOnly::is_used_in_block)
        };
        let held = record.resources.iter();
        let secrets = held.filter(|(id, address)| id.is_secret() && address.part().is_none());
        let stored = secrets.filter(|it| record.settings.secrets == SecretMode::WriteOnly && is_stored(it));
        stored.map(|(id, _)| id.to_string()).collect()
    }

    /// Says what write-only does not cover.
    fn note_write_only(&mut self) {
        let (last, next) = (&self.workspace.record, &self.changes.record);
        let stored = self.secrets_left_in_the_state();
        self.changes.notices.extend((!stored.is_empty()).then(|| {
            Code::SensitiveValue.says(format!(
                "the state still holds the values of {}, since no export has made them write-only",
                some_of(stored)
            ))
        }));
        let has_one = |record: &Record| record.to_seed().any(ObjectId::is_secret);
        if has_one(last) || !has_one(next) {
            return;
        }
        let had_secrets = last.resources.keys().any(ObjectId::is_secret);
        let notices = &mut self.changes.notices;
        notices.push(Code::SensitiveValue.says(
            "write-only Secrets need Terraform or OpenTofu 1.11; the state still holds a release's credentials, and \
             each copy of a value in another resource or in a Secret's metadata",
        ));
        notices.extend(had_secrets.then(|| {
            Code::SensitiveValue.says(
                "`landfall adopt` takes the values out of the state, but its old versions and backups still hold them; \
             delete those, or rotate the values",
            )
        }));
    }

    fn remove(&mut self, root: &Root, edits: &mut PendingEdits, key: &BlockKey) {
        edits.remove(root, key);
        self.base.remove(&root.path, key);
    }

    /// The record, the base and git's files.
    fn add_own_files(&mut self) -> Result<(), WorkspaceError> {
        let Workspace {
            folder,
            stored,
            record,
            base,
            is_behind,
            ..
        } = self.workspace;
        let addition = self.addition.as_ref().map(|it| it.name.as_str());
        let next = &self.changes.record;
        let record_files = || match stored.same_record_files().filter(|_| !is_behind && record == next) {
            Some(unchanged) => Ok(unchanged),
            None => stored.record_files(folder, [record, next], addition),
        };
        let base_files = || match stored.same_base_files().filter(|_| !is_behind && *base == self.base) {
            Some(unchanged) => unchanged,
            None => stored.base_files([base, &self.base], addition),
        };
        let (record_files, base_files) = rayon::join(record_files, base_files);
        let files = &mut self.changes.files;
        files.extend(record_files?.into_iter().chain(base_files));
        for (name, rules) in scaffold::GIT_FILES {
            let before = read(&folder.join(name))?;
            let mut after = scaffold::with_rules(before.as_deref(), rules);
            if name == scaffold::GIT_ATTRIBUTES && self.changes.record.releases().next().is_some() {
                after = scaffold::with_rules(Some(&after), &scaffold::RELEASE_ATTRIBUTES);
            }
            if name == scaffold::GIT_IGNORE && self.may_have_local_file {
                after = scaffold::with_rules(Some(&after), &[LOCAL_FILE]);
            }
            if name == scaffold::GIT_IGNORE && is_terragrunt(folder) {
                after = scaffold::with_rules(Some(&after), &[TERRAGRUNT_CACHE]);
            }
            files.push(FileChange::new(name.into(), before, Some(after)));
        }
        if self.workspace.needs_upload_rules() {
            files.push(uploads::upload_rules(folder)?);
        }
        files.retain(|file| file.before.is_some() || file.after.is_some());
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(())
    }
}
