//! Modules: reading environments, what saving their module would do, and keeping it up to date.

mod drafting;
mod prepared;
mod reading;
mod step;
mod update;

pub use prepared::PreparedModule;
pub use reading::{EnvironmentSource, Location, ModuleRequest};
pub(super) use update::Revisions;

use super::ExportError;
use super::pipeline::Reading;
use crate::diagnostic::Diagnostic;
use crate::export::could_not_read;
use crate::module::{Adjustment, Drafter, Environment, Module, Revision, Writing};
use crate::object::{ObjectId, file_name, snake};
use crate::secret::SensitiveValues;
use reading::{Existing, refused};

/// The environments as they were read.
pub struct Comparison {
    pub request: ModuleRequest,
    /// Each with the objects that a module could hold.
    pub environments: Vec<Environment>,
    pub sensitive: SensitiveValues,
    /// One for all environments, or one for each.
    roots: Vec<Reading>,
    has_one_root: bool,
    /// The module, if these environments are added to one that is there.
    existing: Option<Existing>,
}

impl Comparison {
    /// What could not be read, and so may only seem to be missing from an environment.
    pub fn unread(&self) -> Vec<Diagnostic> {
        self.roots
            .iter()
            .flat_map(|root| could_not_read(&root.gathered.unreadable))
            .collect()
    }

    /// With `keeps_edits`, an object whose block has hand edits stays outside the module.
    pub fn module(&self, adjustments: &[Adjustment], keeps_edits: bool) -> Result<Module, ExportError> {
        let edited = if keeps_edits { self.edited() } else { Vec::new() };
        let without_edited = |environment: &Environment| {
            let objects = environment.objects.iter().filter(|it| !edited.contains(&&it.id));
            Environment {
                objects: objects.cloned().collect(),
                ..environment.clone()
            }
        };
        let environments: Vec<_> = self.environments.iter().map(without_edited).collect();
        let settings = &self.roots[0].request.settings;
        let drafter = Drafter {
            forms: &settings.forms,
            draft: &|environment, object, name, form| {
                let Reading { request, gathered, .. } = self.root_of(environment);
                let call = &self.environments[environment].call;
                request.job(&gathered.facts).draft_for_call(call, object, name, form)
            },
        };
        let exists = |call: Option<usize>, path: &str| {
            let is_there = |folder: String| self.request.folder.join(folder).join(path).exists();
            match call {
                Some(_) => (0..environments.len()).map(|it| self.root_path(it)).any(is_there),
                None => is_there(self.request.home()),
            }
        };
        let writing = Writing {
            extracts_files: settings.extract_files,
            calls_share_a_root: self.has_one_root,
            exists: &exists,
        };
        let Some(Existing { workspace, position }) = &self.existing else {
            return Ok(Module::of(&environments, &drafter, adjustments, &writing)?);
        };
        if !adjustments.is_empty() {
            return Err(refused(
                "this module is there already, so rename and join its variables in its files",
            ));
        }
        let revision = Revision::new(&workspace.modules[*position], &workspace.members_of(*position));
        Ok(Module::grown(revision, &environments, &drafter, &writing)?)
    }

    /// The objects whose blocks hold something of the user's, which the module would not have.
    pub fn edited(&self) -> Vec<&ObjectId> {
        let mut edited = Vec::new();
        for (position, environment) in self.environments.iter().enumerate() {
            let workspace = &self.root_of(position).request.workspace;
            let ids = environment.objects.iter().map(|object| &object.id);
            edited.extend(ids.filter(|id| workspace.has_hand_edits(id)));
        }
        edited
    }

    fn root_of(&self, environment: usize) -> &Reading {
        &self.roots[if self.has_one_root { 0 } else { environment }]
    }

    /// From the folder: empty, or ending in a slash.
    fn root_path(&self, environment: usize) -> String {
        match self.has_one_root {
            true => String::new(),
            false => file_name(&self.environments[environment].label) + "/",
        }
    }

    fn call_name(&self, label: &str) -> String {
        match self.has_one_root {
            true => format!("{}_{}", self.request.name, snake(label)),
            false => self.request.name.clone(),
        }
    }
}
