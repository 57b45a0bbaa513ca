//! The files that git ignores, and that a clone therefore lacks: the sensitive values, and the way to the cluster.

use std::collections::HashSet;

use serde_json::Value;

use super::block_key::BlockKey;
use super::kubeconfig::{ClusterAccess, Route};
use super::root::Root;
use super::{Changes, Conflict, Picks, Workspace, WorkspaceError, secrets};
use crate::config::SecretMode;
use crate::convert::{Unit, Variable};
use crate::files::{FileChange, SECRETS_FILE, git};
use crate::hcl::{Clash, Side};
use crate::terraform::{committed_backend, from_environment, value_of_variable};

impl Workspace {
    /// Writes those files for the folder as it is, and nothing else. `units` are the objects as the cluster has them.
    pub fn local_files(
        &self,
        units: &[&Unit],
        access: &ClusterAccess,
        picks: &Picks,
    ) -> Result<Changes, WorkspaceError> {
        let mut changes = Changes {
            folder: self.folder.clone(),
            record: self.record.clone(),
            ..Changes::default()
        };
        for root in self.roots.values() {
            if let Some(route) = Route::committed_in(root) {
                let backend = committed_backend(&self.folder.join(&root.path));
                let file = access.local_file(&self.folder, root, (&route, backend), true)?;
                changes.files.push(file);
            }
            if self.record.settings.secrets != SecretMode::Variables {
                let file = self.file_of_values(root, units, picks, &mut changes)?;
                changes.files.push(file);
            }
        }
        changes
            .files
            .retain(|file| file.before.is_some() || file.after.is_some());
        let written = changes.visible().filter(|file| file.after.is_some());
        let exposed = written
            .map(|it| self.folder.join(&it.path))
            .find(|it| git::would_add(it));
        exposed.map_or(Ok(changes), |path| Err(WorkspaceError::NotIgnored(path)))
    }

    fn file_of_values(
        &self,
        root: &Root,
        units: &[&Unit],
        picks: &Picks,
        changes: &mut Changes,
    ) -> Result<FileChange, WorkspaceError> {
        // The file would win over the environment, which is where a pipeline puts a new value.
        let (supplied, wanted): (HashSet<_>, HashSet<_>) = self
            .variables_to_fill(&root.path)
            .partition(|name| from_environment(name).is_some());
        let holds = |unit: &&&Unit| {
            let id = &unit.object.id;
            let is_recorded = self.record.resources.contains_key(id) && self.record.root_of(id) == root.path;
            is_recorded || root.path.is_empty() && self.record.modules.contains_key(id)
        };
        let variables = units.iter().filter(holds).flat_map(|unit| &unit.conversion.variables);
        let variables: Vec<&Variable> = variables.filter(|it| wanted.contains(it.name.as_str())).collect();

        let subject = format!("{}{}", root.path, SECRETS_FILE);
        let mut settle = |variable: &Variable, on_disk: &Value, is_edited: bool| {
            let name = &variable.name;
            let (picked, masked) = (picks.side(&subject, name), Some("(a secret value)".to_owned()));
            changes.conflicts.extend(is_edited.then(|| Conflict {
                subject: subject.clone(),
                clash: Clash::between(name, masked.clone(), masked),
                picked,
            }));
            let takes_clusters = !is_edited || picked == Some(Side::Cluster);
            if takes_clusters { &variable.value } else { on_disk }.clone()
        };
        let supplied: Vec<_> = supplied.into_iter().map(str::to_owned).collect();
        let file = secrets::update(&self.folder, &root.path, &variables, &supplied, &mut settle)?;
        let given = secrets::names_in(file.after.as_deref().unwrap_or_default());
        let mut lacking: Vec<_> = wanted.into_iter().filter(|name| !given.contains(*name)).collect();
        lacking.sort_unstable();
        changes
            .lacking_values
            .extend(lacking.into_iter().map(|name| format!("{}var.{name}", root.path)));
        Ok(file)
    }

    /// The sensitive variables that an export declared in a root, and that no plan there would find a value for.
    pub fn variables_without_values<'a>(&'a self, root: &'a str) -> impl Iterator<Item = &'a str> {
        let path = self.folder.join(root);
        self.variables_to_fill(root)
            .filter(move |name| value_of_variable(&path, name).is_none())
    }

    /// The sensitive variables that an export declared in a root, and that are still there.
    fn variables_to_fill<'a>(&'a self, root: &'a str) -> impl Iterator<Item = &'a str> {
        let is_declared = move |name: &&str| {
            let key = BlockKey::Variable((*name).into());
            self.roots.get(root).is_some_and(|root| root.block(&key).is_some())
        };
        self.base.sensitive_variables(root).filter(is_declared)
    }
}
