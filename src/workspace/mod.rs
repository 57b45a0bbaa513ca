//! The output folder: names, files, `landfall.yaml`, the merge with what is on disk, and safe saving.

mod addition;
mod address_change;
mod base;
mod block_key;
mod block_merge;
mod changes;
mod check;
mod departure;
mod edits;
mod holding;
mod inventory;
mod kubeconfig;
mod labels;
mod layout;
mod local_files;
mod local_modules;
pub mod module_code;
mod pins;
mod providers;
mod reasons;
mod record;
mod record_part;
mod root;
mod same_root;
mod scaffold;
mod secrets;
mod snippet;
mod stored;
mod update;
mod uploads;
mod variable_block;
mod variable_values;
mod write_only;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use block_merge::Versions;
pub use changes::{Changes, Conflict, Drift, Picks};
pub use departure::{Departure, Fate};
pub use inventory::{Claim, Evidence};
pub use kubeconfig::ClusterAccess;
pub use labels::{Labels, kind_words};
pub use layout::{file_order, root_of};
pub use local_modules::{LocalModule, Member, MemberPlace, git_attributes};
pub use pins::{constraints_in, is_source_of, refuse_faulty_helm_provider};
pub use record::Record;
pub use scaffold::versions_block;
pub use snippet::{SnippetValues, snippet};
pub use update::{AppliedObjects, ModuleCalls, Update, is_by_terraform};
pub use uploads::{BACKUPS, keep_backups_from_uploads};
pub use write_only::Supplied;

use crate::config::{Overrides, Settings};
use crate::convert::{Conversion, UsersVariables, files_folder, template_path, values_path};
use crate::files::{FileError, RECORD, git, recover};
use crate::hcl::{self, Side};
use crate::object::{Object, ObjectId, Part};
use crate::secret::SensitiveValues;
use crate::select::Selection;
use crate::source::Connection;
use crate::terraform::Address;
use base::{BASE, Base};
use block_key::BlockKey;
use inventory::Inventory;
use root::Root;
use stored::Stored;

/// A folder as it was when it was opened.
#[derive(Default)]
pub struct Workspace {
    pub folder: PathBuf,
    pub record: Record,
    /// The values of its sensitive variables.
    pub sensitive: SensitiveValues,
    pub users_variables: UsersVariables,
    /// The local modules that its own root calls, if any holds an exported object.
    pub modules: Vec<LocalModule>,
    members: HashMap<ObjectId, Member>,
    base: Base,
    /// By path from the folder: empty, or ending in a slash.
    roots: BTreeMap<String, Root>,
    inventory: Inventory,
    /// Whether git tracks it, so that other branches may change it too.
    is_tracked: bool,
    stored: Stored,
    /// Whether the stored files lack something that the blocks showed, such as a rename by hand.
    is_behind: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkspaceError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "{path} has format version {version}, and this Landfall reads up to version {}; upgrade Landfall",
        record::VERSION
    )]
    Newer { path: PathBuf, version: u64 },
    #[error("nothing was saved, because a plan could then harm the cluster:\n  {}", .0.join("\n  "))]
    Unsound(Vec<String>),
    #[error(
        "nothing was saved, because {path} would hold a sensitive value at line {line}, where no variable can stand \
         for it; skip the object with --exclude, or take back the decision that sets the value"
    )]
    Leak { path: String, line: usize },
    #[error(
        "{place} holds the helm provider at {version}, and 3.0.0 and 3.0.1 send a mask to the cluster in place of a \
         sensitive value; allow 3.1 or later, and run init -upgrade"
    )]
    FaultyHelmProvider { place: PathBuf, version: String },
    #[error(
        "nothing was saved, because git would commit {0} with the sensitive values; take it out of git with \
         `git rm --cached` and have it ignored, or use --secrets variables"
    )]
    NotIgnored(PathBuf),
    #[error(
        "nothing was saved, because git does not trust the repository's owner, and so will not say whether it ignores {0}; \
         add the repository to git's safe.directory, or use --secrets variables"
    )]
    GitDistrusts(PathBuf),
    #[error(
        "nothing was saved, because {root} has {backend} already; leave --backend out, or change that yourself and run \
         `init -migrate-state`"
    )]
    HasBackend { root: PathBuf, backend: String },
    #[error(
        "nothing was saved, because the provider in {root} is configured from {maker} of the same root, and no manifest \
         can be planned while that cluster does not exist; export to a root beside it, as with `-o {beside} --state {root}`"
    )]
    ClusterInSameRoot {
        root: PathBuf,
        maker: String,
        beside: PathBuf,
    },
    #[error(
        "that layout would move resources between root modules, and a plan would destroy them; keep the layout, or export into a new folder"
    )]
    LayoutMovesRoots,
    #[error("{address} cannot be the address of {object}, because {problem}; choose another label")]
    BadLabel {
        object: String,
        address: String,
        problem: &'static str,
    },
}

/// How an object's HCL stands to the last export.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    New,
    Saved,
    Changed,
}

impl Workspace {
    /// Reads a folder, which need not exist. Completes a save that was interrupted there.
    pub fn open(folder: &Path) -> Result<Self, WorkspaceError> {
        recover(folder)?;
        let root_paths = layout::roots_in(folder)?;
        let (stored, record, base) = Stored::read(folder)?;

        let read_root = |path: String| Ok((path.clone(), Root::read(folder, path, &base)?));
        let roots: BTreeMap<_, _> = root_paths
            .into_par_iter()
            .map(read_root)
            .collect::<Result<_, WorkspaceError>>()?;
        let (mut sensitive, mut users_variables) = Default::default();
        for root in roots.values() {
            variable_values::learn(folder, root, &base, &mut sensitive, &mut users_variables);
        }
        let mut workspace = Self {
            sensitive,
            users_variables,
            is_behind: false,
            modules: Vec::new(),
            members: HashMap::new(),
            folder: folder.into(),
            inventory: Inventory::of(folder, roots.values()),
            roots,
            base,
            record,
            is_tracked: git::tracks(&folder.join(RECORD)),
            stored,
        };
        workspace.reconcile();
        workspace.read_modules()?;
        tracing::debug!(folder = %folder.display(), recorded = workspace.record.resources.len(), workspace.is_behind, "opened");
        Ok(workspace)
    }

    /// The folder's own settings, or the config file's for a new folder, under the flags.
    pub fn settings_with(&self, config: &Overrides, flags: &Overrides) -> Settings {
        let usual = if self.record.exists() {
            self.record.settings.clone()
        } else {
            Settings::default().with(config)
        };
        let settings = usual.with(flags);
        let provider = settings
            .provider
            .clone()
            .and_then(|named| providers::resolve(named, self.roots.values()));
        Settings { provider, ..settings }
    }

    /// The paths of the root modules that are on disk.
    pub fn root_paths(&self) -> impl Iterator<Item = &str> {
        self.roots.keys().map(String::as_str)
    }

    /// Whether a `moved` or a `removed` block takes the state away from this address.
    pub fn is_leaving(&self, root: &str, address: &Address) -> bool {
        let keys = [BlockKey::Moved(address.clone()), BlockKey::Removed(address.block())];
        self.roots
            .get(root)
            .is_some_and(|root| keys.iter().any(|key| root.block(key).is_some()))
    }

    pub fn standing(&self, id: &ObjectId, conversion: &Conversion) -> Standing {
        let is_as_generated = |(address, text): (&Address, &str)| self.generated(id, address) == Some(text);
        let says_the_same = |base: &str| hcl::say_the_same(base, &conversion.hcl.text);
        match self.block_on_disk(id) {
            _ if self.member(id).is_some() && self.base.member(id).is_none_or(says_the_same) => Standing::Saved,
            None => Standing::New,
            Some(_) if conversion.blocks().all(is_as_generated) => Standing::Saved,
            Some(_) => Standing::Changed,
        }
    }

    /// The recorded address of the object, and then those of its other parts, if it is held in parts.
    pub fn addresses(&self, id: &ObjectId) -> Vec<Address> {
        let Some(recorded) = self.record.resources.get(id) else {
            return Vec::new();
        };
        let mut addresses = vec![recorded.clone()];
        if recorded.part().is_some() {
            let others = Part::ALL
                .map(|part| recorded.of_part(part))
                .into_iter()
                .filter(|other| other != recorded);
            addresses.extend(others.filter(|other| self.generated(id, other).or(self.on_disk(id, other)).is_some()));
        }
        addresses
    }

    /// The object's blocks as they stand on disk, with the comments above them. For one that a module holds, its
    /// flat block as it was last exported.
    pub fn block_on_disk(&self, id: &ObjectId) -> Option<Cow<'_, str>> {
        if self.member(id).is_some() {
            return self.base.member(id).map(Cow::from);
        }
        let blocks: Vec<_> = self
            .addresses(id)
            .iter()
            .filter_map(|address| self.on_disk(id, address))
            .collect();
        match blocks[..] {
            [] => None,
            [only] => Some(only.into()),
            _ => Some(blocks.join("\n").into()),
        }
    }

    /// The object's blocks as a save would leave them, with people's edits and comments.
    pub fn block_after_save(
        &self,
        object: &Object,
        conversion: &Conversion,
        applied: &AppliedObjects,
        picks: &Picks,
    ) -> String {
        let id = &object.id;
        if self.held_address(id, &conversion.address, picks).is_some() {
            return self.block_on_disk(id).unwrap_or_default().into();
        }
        let without_drift = applied.get(id).map(|it| it.as_ref().unwrap_or(conversion));
        let merged = |(address, new): (&Address, &str)| {
            let as_applied = without_drift.and_then(|it| it.blocks().find(|(other, _)| *other == address));
            let versions = |disk| Versions {
                // Without a base every difference is a conflict, in which the disk's side stands.
                base: self.generated(id, address).unwrap_or_default(),
                applied: as_applied.map(|(_, text)| text),
                disk,
                new,
                is_by_terraform: is_by_terraform(object, applied),
            };
            let settled = self
                .on_disk(id, address)
                .map(|disk| versions(disk).settle(&id.to_string(), picks, false, &|_| false));
            settled.and_then(Result::ok).map_or(new.to_owned(), |it| it.text)
        };
        Vec::from_iter(conversion.blocks().map(merged)).join("\n")
    }

    /// The way to the folder's cluster. In a root that no export wrote, that is the provider's.
    pub fn connection(&self, named: &Connection) -> Connection {
        match self.record.exists() {
            true => named.clone(),
            false => named.as_the_provider(),
        }
    }

    /// What an export takes that is given no scope. A folder that was made from files records no selection.
    pub fn usual_selection(&self) -> Selection {
        let mut selection = self.record.selection.clone();
        if selection.is_empty() {
            selection.objects.extend(self.held().cloned());
        }
        selection
    }

    /// One block of the object as the last export generated it.
    pub fn generated(&self, id: &ObjectId, address: &Address) -> Option<&str> {
        match address.modules.is_empty() {
            true => self.base.get(&self.record.root_of(id), &BlockKey::resource(address)),
            false => self.base.member(id),
        }
    }

    /// The values file or the extracted files of the object as they were generated, by their paths from its root.
    pub fn generated_files(&self, id: &ObjectId) -> Vec<(&str, &str)> {
        let Some(stem) = self.record.stems.get(id) else {
            return Vec::new();
        };
        let root = self.record.root_of(id);
        let values = [values_path(stem), template_path(stem)].map(|path| self.base.file(&format!("{root}{path}")));
        let extracted = self.base.files_in(&format!("{root}{}", files_folder(stem)));
        let files = values.into_iter().flatten().chain(extracted);
        files.map(|(path, text)| (&path[root.len()..], text)).collect()
    }

    /// The releases that a release's block waited for as it was generated.
    pub fn awaited_releases(&self, id: &ObjectId, address: &Address) -> Vec<&ObjectId> {
        let block = self.generated(id, address).filter(|_| id.is_release());
        let Some((_, awaited)) = block.and_then(|block| block.split_once("depends_on")) else {
            return Vec::new();
        };
        let addresses: Vec<_> = awaited.split(['[', ']', ',']).map(str::trim).collect();
        let is_awaited = |other: &&ObjectId| {
            let is_beside = self.record.root_of(other) == self.record.root_of(id);
            is_beside && addresses.contains(&&*self.record.resources[*other].to_string())
        };
        self.record.releases().filter(is_awaited).collect()
    }

    /// One block of the object as it is now.
    pub fn on_disk(&self, id: &ObjectId, address: &Address) -> Option<&str> {
        self.roots
            .get(&self.record.root_of(id))?
            .block(&BlockKey::resource(address))
    }

    /// Whether someone has changed what this block says.
    pub fn is_edited(&self, id: &ObjectId, address: &Address) -> bool {
        let generated = self.generated(id, address);
        self.on_disk(id, address)
            .is_some_and(|disk| !generated.is_some_and(|base| hcl::say_the_same(base, disk)))
    }

    /// Whether its block holds anything of the user's, if only a comment.
    pub fn has_hand_edits(&self, id: &ObjectId) -> bool {
        let has_comments = |address: &Address| {
            let texts = self.generated(id, address).zip(self.on_disk(id, address));
            texts.is_some_and(|(base, disk)| !hcl::added_comments(base, disk).is_empty())
        };
        self.addresses(id)
            .iter()
            .any(|address| self.is_edited(id, address) || has_comments(address))
    }

    /// Whether a root has a resource or a module call that no export wrote.
    pub fn has_users_resources(&self, path: &str) -> bool {
        let is_users = |key: &BlockKey| {
            matches!(key, BlockKey::Resource(_) | BlockKey::Module(_)) && self.base.get(path, key).is_none()
        };
        let has_one = |root: &Root| root.blocks.keys().any(is_users);
        self.roots.get(path).is_some_and(has_one)
    }

    /// Whether the folder's own root has a module block of this name.
    pub fn calls_module(&self, name: &str) -> bool {
        let root = self.roots.get("");
        root.is_some_and(|root| root.block(&BlockKey::Module(name.into())).is_some())
    }

    /// The address that the object keeps although its form changed, because the new block would undo an edit.
    pub fn held_address(&self, id: &ObjectId, wanted: &Address, picks: &Picks) -> Option<&Address> {
        let recorded = self
            .record
            .resources
            .get(id)
            .filter(|recorded| recorded.has_other_form_than(wanted))?;
        let is_edited = self.addresses(id).iter().any(|address| self.is_edited(id, address));
        (is_edited && picks.side(&id.to_string(), hcl::WHOLE) != Some(Side::Cluster)).then_some(recorded)
    }

    /// Whether a root declares this variable.
    pub fn declares_variable(&self, root: &str, name: &str) -> bool {
        self.roots
            .get(root)
            .is_some_and(|root| root.block(&BlockKey::Variable(name.into())).is_some())
    }

    /// Whether the object's block reads this variable, or did when it was generated.
    pub fn reads_variable(&self, id: &ObjectId, name: &str) -> bool {
        let addresses = self.addresses(id);
        let blocks = addresses
            .iter()
            .flat_map(|address| [self.generated(id, address), self.on_disk(id, address)]);
        blocks
            .flatten()
            .filter_map(hcl::variables_in)
            .flatten()
            .any(|read| read == name)
    }
}
