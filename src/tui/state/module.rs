//! The module that the user is making: the environments that are picked, and what was found in them.

use std::sync::Arc;

use crate::export::{EnvironmentSource, Location, ModuleRequest};
use crate::module::{SharedResource, Variable};
use crate::tui::jobs::FoundModule;

#[derive(Default)]
pub struct ModuleDraft {
    pub request: ModuleRequest,
    /// Those of the kubeconfig, the one whose namespaces are listed first.
    pub contexts: Vec<String>,
    pub namespaces: Vec<String>,
    pub found: Option<Arc<FoundModule>>,
    /// Whether `found` is of the environments that are picked now.
    pub is_compared: bool,
    /// The row that waits for another to be joined or paired with.
    pub held_row: Option<usize>,
    /// Whether `:module` opened it.
    pub is_from_browsing: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ModulePage {
    Environments,
    Variables,
    Objects,
}

impl ModuleDraft {
    pub fn rows(&self, page: ModulePage) -> usize {
        match (page, &self.found) {
            (ModulePage::Environments, _) => self.namespaces.len(),
            (ModulePage::Variables, Some(found)) => found.module.variables.len(),
            (ModulePage::Objects, Some(found)) => found.module.resources.len(),
            (_, None) => 0,
        }
    }

    pub fn variable(&self, page: ModulePage, row: usize) -> Option<&Variable> {
        self.found
            .as_ref()?
            .module
            .variables
            .get(row)
            .filter(|_| page == ModulePage::Variables)
    }

    /// The one of the row, or the first that reads the row's variable.
    pub fn resource(&self, page: ModulePage, row: usize) -> Option<&SharedResource> {
        let position = match page {
            ModulePage::Environments => return None,
            ModulePage::Variables => self.variable(page, row)?.resource,
            ModulePage::Objects => row,
        };
        self.found.as_ref()?.module.resources.get(position)
    }

    pub fn is_adjusted(&self) -> bool {
        self.found.as_ref().is_some_and(|found| !found.adjustments.is_empty())
    }

    pub fn masked(&self, text: &str) -> String {
        self.found
            .as_ref()
            .map_or(text.into(), |it| it.comparison.sensitive.mask(text).into_owned())
    }

    /// The position among the environments of a namespace of the listed context.
    pub fn position_of(&self, namespace: &str) -> Option<usize> {
        self.request
            .environments
            .iter()
            .position(|environment| match &environment.location {
                Location::Namespace { context, name } => {
                    name == namespace && context.as_ref().is_none_or(|it| Some(it) == self.contexts.first())
                }
                Location::Files { .. } => false,
            })
    }

    pub fn pick(&mut self, name: String) {
        self.is_compared = false;
        if let Some(position) = self.position_of(&name) {
            self.request.environments.remove(position);
            return;
        }
        // With one context, its name would only be in the way.
        let context = self.contexts.first().cloned().filter(|_| self.contexts.len() > 1);
        self.request.environments.push(EnvironmentSource {
            label: None,
            location: Location::Namespace { context, name },
        });
    }
}

/// Whether a line of HCL reads the variable.
pub fn reads(line: &str, variable: &Variable) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    line.split(|c| !is_in_name(c))
        .any(|word| word.strip_prefix("var.") == Some(&variable.name))
}
