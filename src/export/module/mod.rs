//! `landfall module`: reading environments, and what saving their module would do.

mod prepared;
mod reading;

pub use prepared::PreparedModule;
pub use reading::{EnvironmentSource, Location, ModuleRequest};

use super::ExportError;
use super::job::Job;
use super::pipeline::Reading;
use crate::convert::{Draft, Label, Style};
use crate::finding::{Decisions, Form};
use crate::module::{Adjustment, Drafter, Environment, Module};
use crate::object::{Object, ObjectId, SensitiveValues, first_free, snake};

/// The environments as they were read.
pub struct Comparison {
    pub request: ModuleRequest,
    /// Each with the objects that a module could hold.
    pub environments: Vec<Environment>,
    pub sensitive: SensitiveValues,
    /// One for all environments, or one for each.
    roots: Vec<Reading>,
}

impl Comparison {
    /// With `keeps_edits`, an object whose block has hand edits stays outside the module.
    pub fn module(&self, adjustments: &[Adjustment], keeps_edits: bool) -> Result<Module, ExportError> {
        let edited = if keeps_edits { self.edited() } else { Vec::new() };
        let without_edited = |environment: &Environment| {
            let objects = environment.objects.iter().filter(|it| !edited.contains(&&it.id));
            Environment {
                label: environment.label.clone(),
                namespace: environment.namespace.clone(),
                objects: objects.cloned().collect(),
            }
        };
        let environments: Vec<_> = self.environments.iter().map(without_edited).collect();
        let drafter = Drafter {
            forms: &self.roots[0].request.settings.forms,
            draft: &|environment, object, stem, form| self.draft(environment, object, stem, form),
        };
        Ok(Module::of(&environments, &drafter, adjustments)?)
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

    fn has_one_root(&self) -> bool {
        self.roots.len() == 1
    }

    fn root_of(&self, environment: usize) -> &Reading {
        &self.roots[if self.has_one_root() { 0 } else { environment }]
    }

    fn call_name(&self, environment: usize) -> String {
        match self.has_one_root() {
            true => format!("{}_{}", self.request.name, snake(&self.environments[environment].label)),
            false => self.request.name.clone(),
        }
    }

    fn draft(&self, environment: usize, object: &Object, name: &str, form: Option<Form>) -> Draft {
        let Reading { request, gathered, .. } = self.root_of(environment);
        let workspace = &request.workspace;
        // Others may supply the values of an exported object's variables, so those keep their names.
        let stem = workspace.record.stems.get(&object.id).cloned().unwrap_or_else(|| {
            let wanted = format!("{}_{name}", self.call_name(environment).replace('-', "_"));
            first_free(&wanted, |stem| workspace.declares_variable("", stem))
        });
        let mut decisions = Decisions {
            taken_over: request.decisions.taken_over.clone(),
            ..Decisions::default()
        };
        decisions.change(&object.id, |decided| {
            decided.clone_from(request.decisions.of(&object.id));
            decided.form = decided.form.or(form);
        });
        let mut settings = request.settings.clone();
        settings.extract_files = false;
        let job = Job {
            decisions: &decisions,
            settings: &settings,
            style: &Style {
                yaml_as_tree: true,
                whole_variables: true,
                without_line_map: true,
                ..Style::default()
            },
            ..request.job(&gathered.facts)
        };
        let label = Label {
            typed: name.into(),
            general: name.into(),
            stem,
        };
        job.draft_as(object, &label)
    }
}
