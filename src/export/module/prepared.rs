//! Laying a module and its calls over the folder. Nothing is written before `save`.

use serde_json::{Value, json};

use super::Comparison;
use super::reading::{refused, roots_inside};
use super::update::{Revisions, under_call};
use crate::diagnostic::{Code, Diagnostic, described};
use crate::export::pipeline::Reading;
use crate::export::{ExportError, Prepared, report};
use crate::files::{FileChange, save_without_trace};
use crate::module::Module;
use crate::object::counted;
use crate::workspace::module_code::CallContext;
use crate::workspace::{Changes, ModuleCalls, Workspace, git_attributes};

pub struct PreparedModule {
    pub roots: Vec<Prepared>,
    /// The files of all roots and of the module, by their paths from the folder.
    pub changes: Changes,
    has_one_root: bool,
    headline: String,
    /// For the report.
    account: Value,
}

impl Comparison {
    pub fn prepare(&self, module: &Module) -> Result<PreparedModule, ExportError> {
        let (name, folder) = (&self.request.name, &self.request.folder);
        let home = self.request.home();
        let mut changes = Changes {
            folder: folder.clone(),
            files: module.files.iter().map(|file| file.clone().inside(&home)).collect(),
            ..Changes::default()
        };
        if !self.has_one_root {
            changes.files.push(git_attributes(folder, &home)?);
            changes.files.extend(self.imports_of_other_roots(module)?);
        }
        changes.guard(&self.sensitive)?;

        let mut roots = Vec::new();
        let all: Vec<_> = (0..self.environments.len()).collect();
        let source = format!("{}/modules/{name}", if self.has_one_root { "." } else { ".." });
        for environments in all.chunks(if self.has_one_root { all.len() } else { 1 }) {
            let prepared = self.prepare_root(module, environments, &source)?;
            let files = prepared.changes.iter().flat_map(|it| it.files.clone());
            changes
                .files
                .extend(files.map(|file| file.inside(&self.root_path(environments[0]))));
            roots.push(prepared);
        }
        changes.notices.clone_from(&module.notes);
        for Reading { request, gathered, .. } in &self.roots {
            let overridden = gathered
                .objects
                .iter()
                .filter_map(|it| Some((&it.id, request.workspace.override_of(&it.id)?)));
            changes.notices.extend(overridden.map(|(id, file)| {
                Code::KeptApart.says(format!("{id} stays beside the calls, since {file} overrides its block"))
            }));
        }
        let labels: Vec<_> = self.environments.iter().map(|it| it.label.as_str()).collect();
        let variables: Vec<_> = module.variables.iter().map(|variable| &variable.name).collect();
        Ok(PreparedModule {
            headline: format!(
                "The module {name} has {} and {}, {} {}.",
                counted(module.resources.len(), "resource"),
                counted(variables.len(), "variable"),
                if self.existing.is_some() {
                    "and now also serves"
                } else {
                    "for"
                },
                labels.join(", ")
            ),
            account: json!({"name": name, "environments": labels, "variables": variables, "notes": described(&module.notes)}),
            has_one_root: self.has_one_root,
            roots,
            changes,
        })
    }

    /// An import to a block that has got a `count` must name the instance.
    fn imports_of_other_roots(&self, module: &Module) -> Result<Vec<FileChange>, ExportError> {
        let mut files = Vec::new();
        for root in roots_inside(&self.request.folder)?
            .into_iter()
            .filter(|_| !module.counted.is_empty())
        {
            let (workspace, path) = (Workspace::open(&root)?, format!("../{}", self.request.home()));
            let calls = workspace
                .modules
                .iter()
                .filter(|it| it.path == path)
                .flat_map(|it| &it.code.calls);
            let counted: Vec<_> = calls.flat_map(|call| under_call(&call.name, &module.counted)).collect();
            let name = root.file_name().unwrap_or_default().to_string_lossy() + "/";
            files.extend(
                workspace
                    .files_with_first_index(&counted)
                    .map(|file| file.inside(&name)),
            );
        }
        Ok(files)
    }

    fn prepare_root(&self, module: &Module, environments: &[usize], source: &str) -> Result<Prepared, ExportError> {
        let reading = self.root_of(environments[0]);
        let (workspace, settings) = (&reading.request.workspace, &reading.request.settings);
        let members: Vec<_> = environments.iter().flat_map(|it| module.units(*it)).collect();
        let outcome = reading.convert(&members.iter().map(|unit| &unit.object.id).collect())?;

        let mut blocks = Vec::new();
        for environment in environments {
            let name = &self.environments[*environment].call;
            if workspace.calls_module(name) {
                return Err(refused(format!(
                    "the folder has a module.{name} already; choose another name"
                )));
            }
            let named = module.named(*environment);
            let beside = outcome.written().filter(|unit| {
                reading
                    .request
                    .job(&reading.gathered.facts)
                    .root_of(&unit.object.id)
                    .is_empty()
            });
            let awaited =
                beside.filter(|unit| named.contains(&unit.object.id) && unit.conversion.address.modules.is_empty());
            let context = CallContext {
                provider: settings.provider.as_ref(),
                awaited: awaited.map(|unit| &unit.conversion.address).collect(),
            };
            blocks.push(module.call(*environment, source, &context));
        }
        let home = self.request.home();
        let callers = workspace
            .modules
            .iter()
            .filter(|it| it.path == home)
            .flat_map(|it| &it.code.calls);
        let calls = ModuleCalls {
            blocks,
            members,
            counted: callers
                .flat_map(|call| under_call(&call.name, &module.counted))
                .collect(),
            files: environments
                .iter()
                .flat_map(|it| module.call_files[*it].clone())
                .collect(),
            ..ModuleCalls::default()
        };
        let revisions = Revisions::new(&reading.request, &reading.gathered);
        let prepared = reading.lay_over_folder(outcome, calls, &revisions)?;
        if let Some((recorded, current)) = prepared.other_cluster() {
            return Err(ExportError::WrongCluster { recorded, current });
        }
        Ok(prepared)
    }
}

impl PreparedModule {
    pub fn save(&self) -> Result<(), ExportError> {
        match self.has_one_root {
            true => Ok(self.changes.save()?),
            // The folder itself is no root.
            false => Ok(save_without_trace(&self.changes.folder, &self.changes.files)?),
        }
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let of_roots = self.roots.iter().flat_map(Prepared::warnings);
        of_roots.chain(self.changes.notices.iter().cloned()).collect()
    }

    pub fn summary(&self) -> Vec<String> {
        let of_roots = self.roots.iter().flat_map(Prepared::summary);
        of_roots.chain([self.headline.clone()]).collect()
    }

    /// An export's report, for all roots together.
    pub fn report(&self, is_saved: bool) -> Value {
        let mut reports = self.roots.iter().map(|root| root.report(is_saved));
        let mut whole = reports.next().unwrap_or_default();
        for report in reports {
            for (key, entries) in crate::object::entries(&report) {
                if let Some((all, entries)) = whole[key].as_array_mut().zip(entries.as_array()) {
                    all.extend(entries.iter().cloned());
                }
            }
        }
        whole["exact"] = self.roots.iter().all(Prepared::is_whole_and_exact).into();
        whole["files"] = report::files(is_saved.then_some(&self.changes));
        if let Some(notices) = whole["notices"].as_array_mut() {
            notices.extend(self.changes.notices.iter().map(|notice| json!(notice)));
        }
        whole["module"] = self.account.clone();
        whole
    }
}
