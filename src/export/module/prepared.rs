//! Laying a module and its calls over the folder. Nothing is written before `save`.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Comparison;
use super::reading::refused;
use crate::export::{Doubt, ExportError, Prepared, next_commands, report};
use crate::module::{CallContext, Module};
use crate::object::{counted, file_name};
use crate::workspace::{Changes, FileChange, ModuleCalls, list, save_without_trace};

pub struct PreparedModule {
    pub roots: Vec<Prepared>,
    /// The files of all roots and of the module, by their paths from the folder.
    pub changes: Changes,
    headline: String,
    /// For the report.
    account: Value,
}

impl Comparison {
    pub fn prepare(&self, module: &Module) -> Result<PreparedModule, ExportError> {
        let (name, folder) = (&self.request.name, &self.request.folder);
        let home = format!("modules/{name}");
        if !list(&folder.join(&home))?.is_empty() {
            return Err(refused(format!(
                "{} exists, and is yours to edit; choose another name or another folder",
                folder.join(home).display()
            )));
        }
        let new_file = |(name, text)| FileChange::new(format!("{home}/{name}"), None, Some(text));
        let mut changes = Changes {
            folder: folder.clone(),
            files: module.files().into_iter().map(new_file).collect(),
            ..Changes::default()
        };
        changes.guard(&self.sensitive)?;

        let mut roots = Vec::new();
        let all: Vec<_> = (0..self.environments.len()).collect();
        for environments in all.chunks(if self.has_one_root() { all.len() } else { 1 }) {
            let (root_path, source) = match self.has_one_root() {
                true => (String::new(), format!("./{home}")),
                false => (
                    file_name(&self.environments[environments[0]].label) + "/",
                    format!("../{home}"),
                ),
            };
            let prepared = self.prepare_root(module, environments, &source)?;
            for mut file in prepared.changes.iter().flat_map(|it| it.files.clone()) {
                file.path.insert_str(0, &root_path);
                changes.files.push(file);
            }
            roots.push(prepared);
        }
        changes.notices.clone_from(&module.notes);
        let labels: Vec<_> = self.environments.iter().map(|it| it.label.as_str()).collect();
        let variables: Vec<_> = module.variables.iter().map(|variable| &variable.name).collect();
        Ok(PreparedModule {
            headline: format!(
                "The module {name} has {} and {}, for {}.",
                counted(module.resources.len(), "resource"),
                counted(variables.len(), "variable"),
                labels.join(", ")
            ),
            account: json!({"name": name, "environments": labels, "variables": variables, "notes": module.notes}),
            roots,
            changes,
        })
    }

    fn prepare_root(&self, module: &Module, environments: &[usize], source: &str) -> Result<Prepared, ExportError> {
        let reading = self.root_of(environments[0]);
        let (workspace, settings) = (&reading.request.workspace, &reading.request.settings);
        let units_of = |environment: &usize| module.units(*environment, &self.call_name(*environment));
        let members: Vec<_> = environments.iter().flat_map(units_of).collect();
        let outcome = reading.convert(&members)?;

        let mut blocks = Vec::new();
        for environment in environments {
            let name = &self.call_name(*environment);
            if workspace.calls_module(name) {
                return Err(refused(format!(
                    "the folder has a module.{name} already; choose another name"
                )));
            }
            let named = module.named_outside(*environment);
            let beside = outcome.written().filter(|unit| {
                reading
                    .request
                    .job(&reading.gathered.facts)
                    .root_of(&unit.object.id)
                    .is_empty()
            });
            let awaited = beside.filter(|unit| named.contains(&unit.object.id));
            let context = CallContext {
                name,
                source,
                provider: settings.provider.as_ref(),
                awaited: awaited.map(|unit| &unit.conversion.address).collect(),
            };
            blocks.push(module.call(*environment, &context));
        }
        let calls = ModuleCalls { blocks, members };
        let prepared = reading.clone().lay_over_folder(outcome, calls, &HashMap::new())?;
        for doubt in prepared.doubts() {
            if let Doubt::OtherCluster { recorded, current } = doubt {
                return Err(ExportError::WrongCluster { recorded, current });
            }
        }
        Ok(prepared)
    }
}

impl PreparedModule {
    pub fn save(&self) -> Result<(), ExportError> {
        match self.roots.len() {
            1 => Ok(self.changes.save()?),
            // The folder itself is no root.
            _ => Ok(save_without_trace(&self.changes.folder, &self.changes.files)?),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let of_roots = self.roots.iter().flat_map(Prepared::warnings);
        of_roots.chain(self.changes.notices.iter().cloned()).collect()
    }

    pub fn summary(&self) -> Vec<String> {
        let of_roots = self.roots.iter().flat_map(Prepared::summary);
        of_roots.chain([self.headline.clone()]).collect()
    }

    pub fn next_commands(&self) -> Vec<String> {
        self.roots
            .iter()
            .flat_map(|root| &root.changes)
            .flat_map(next_commands)
            .collect()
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
        whole["module"] = self.account.clone();
        whole
    }
}
