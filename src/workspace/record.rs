//! `landfall.yaml`: what was selected and decided, and the address that each object has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{WorkspaceError, root_of};
use crate::config::{LabelStyle, SecretMode, Settings};
use crate::diagnostic::Decisions;
use crate::files::FileError;
use crate::object::ObjectId;
use crate::select::Selection;
use crate::source::ClusterMark;
use crate::terraform::Address;

/// Holds the parts of the record that later exports added.
pub(super) const PARTS_FOLDER: &str = "landfall.d";
/// The newest that this Landfall reads.
pub(super) const VERSION: u64 = 4;
const VERSION_WITH_APPLIED_FIRST: u64 = 3;
/// A record that has nothing of a later version stays in this one, so that teammates need not upgrade Landfall for it.
const USUAL_VERSION: u64 = 2;
const HEADER: &str = "# Landfall's record of this folder. Commit it: `landfall export -o .` replays it.\n";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Record {
    /// Zero for a folder that has none yet.
    pub version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterMark>,
    /// Whether the objects existed before Terraform did.
    pub imports: bool,
    pub settings: Settings,
    /// The Terraform states whose objects an export skips, by their paths from the folder.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub states: BTreeSet<PathBuf>,
    pub selection: Selection,
    pub decisions: Decisions,
    /// An address's resource type tells the form.
    pub resources: BTreeMap<ObjectId, Address>,
    /// The objects that `landfall module` gave to a module, which is the user's from then on.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub modules: BTreeMap<ObjectId, Address>,
    /// The releases that install CRDs for other objects, and so are in the root of the CRDs.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub applied_first: BTreeSet<ObjectId>,
    /// The start of the names of an object's variables and files, where it has any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stems: BTreeMap<ObjectId, String>,
}

impl Record {
    pub(super) fn parse(text: &str, path: &Path) -> Result<Self, WorkspaceError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |problem: String| FileError::Damaged {
            path: path.into(),
            problem,
        };
        let parsed = serde_yaml::from_str::<Self>(text);
        let version = parsed
            .as_ref()
            .map(|record| record.version)
            .or_else(|_| serde_yaml::from_str(text).map(|Versioned { version }| version));
        match (version, parsed) {
            (Ok(version), _) if version > VERSION => Err(WorkspaceError::Newer {
                path: path.into(),
                version,
            }),
            (_, Err(error)) => Err(damaged(error.to_string()).into()),
            (Ok(0), _) => Err(damaged("it has no version".into()).into()),
            (_, Ok(record)) => record
                .flaw()
                .map_or(Ok(record.migrated(text)), |flaw| Err(damaged(flaw).into())),
        }
    }

    /// The record in the current version. Its file is rewritten only once something else in it changes.
    fn migrated(mut self, text: &str) -> Self {
        let names_a_style = || {
            let written = serde_yaml::from_str::<serde_yaml::Value>(text).unwrap_or_default();
            !written["settings"]["labels"].is_null()
        };
        // What is added to a folder of version 1 is labelled like what it holds, unless someone has added the setting.
        if self.version == 1 && !names_a_style() {
            self.settings.labels = LabelStyle::Short;
        }
        self.settle_version();
        self
    }

    /// Gives it the oldest of the current versions that can hold it.
    pub(super) fn settle_version(&mut self) {
        self.version = if self.settings.secrets == SecretMode::WriteOnly {
            VERSION
        } else if self.applied_first.is_empty() {
            USUAL_VERSION
        } else {
            VERSION_WITH_APPLIED_FIRST
        };
    }

    /// An older Landfall would not read the parts, and would take their objects for new.
    pub(super) fn allow_parts(&mut self) {
        self.version = VERSION;
    }

    /// Those that no import block brings into the state, and that `adopt` has to put there.
    pub fn to_seed(&self) -> impl Iterator<Item = &ObjectId> {
        let seeds_secrets = self.settings.secrets == SecretMode::WriteOnly;
        let is_seeded = move |id: &&ObjectId| id.is_release() || seeds_secrets && id.is_secret();
        self.resources.keys().filter(is_seeded)
    }

    pub fn root_of(&self, id: &ObjectId) -> String {
        root_of(id, self.settings.layout, self.applied_first.contains(id))
    }

    /// What Landfall could never have written.
    pub(super) fn flaw(&self) -> Option<String> {
        let bad_stem = self.stems.values().find(|stem| !crate::hcl::is_identifier(stem));
        let bad_address = self
            .resources
            .values()
            .find(|address| !address.is_plain() || address.form().is_none());
        let bad_stem = bad_stem.map(|stem| format!("the stem `{stem}` is no Terraform name"));
        bad_stem.or(bad_address.map(|address| format!("`{address}` is no address that Landfall writes")))
    }

    pub fn exists(&self) -> bool {
        self.version > 0
    }

    pub(super) fn to_text(&self) -> Result<String, serde_yaml::Error> {
        Ok(HEADER.to_owned() + &serde_yaml::to_string(self)?)
    }

    pub fn releases(&self) -> impl Iterator<Item = &ObjectId> {
        self.resources.keys().filter(|id| id.is_release())
    }

    /// The root modules that hold exported objects, in the order to apply them.
    pub fn root_order(&self) -> Vec<String> {
        let roots: BTreeSet<_> = self
            .resources
            .keys()
            .map(|id| self.root_of(id))
            .chain((!self.modules.is_empty()).then(String::new))
            .collect();
        let mut roots = Vec::from_iter(roots);
        roots.sort_by_key(String::is_empty);
        roots
    }
}
