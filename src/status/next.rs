//! The steps that are due after a command has changed a folder, as far as its files and states tell. No plan is made.

use std::collections::HashSet;
use std::path::Path;

use super::commands::Commands;
use super::preparing::init_step;
use crate::provider::WriteOnly;
use crate::secret::SensitiveValues;
use crate::source::Connection;
use crate::terraform::{Instance, Terraform};
use crate::upgrade::Upgrade;
use crate::verify::plan_target;
use crate::workspace::{Changes, Record};

/// What a command has just done to a folder.
pub struct FolderChange<'a> {
    folder: &'a Path,
    /// `None` for a root that no export wrote.
    record: Option<&'a Record>,
    /// Whether the code asks for other providers or modules than before.
    needs_init: bool,
    needs_adoption: bool,
    /// The first root that has something new to apply.
    first_root: Option<String>,
}

/// What to say at the end of such a command.
#[derive(Clone, Default)]
pub struct Next {
    pub commands: Vec<String>,
    /// For each folder, the command that tells the later steps.
    pub status: Vec<String>,
}

impl<'a> FolderChange<'a> {
    pub fn by_export(changes: &'a Changes) -> Self {
        let record = &changes.record;
        let changed_in =
            |root: &str| Vec::from_iter(changes.differing().filter_map(|file| file.path.strip_prefix(root)));
        let roots = record.root_order();
        // Another cluster changes the variables of every root, and gives none of them anything to apply.
        let with_new_blocks = roots
            .iter()
            .find(|root| changed_in(root).iter().any(|file| *file != "variables.tf"));
        let first_root = with_new_blocks.or_else(|| roots.iter().find(|root| !changed_in(root).is_empty()));
        // The apply would undo the cluster's side of it.
        let is_disputed = changes.open_conflicts().next().is_some() || !changes.overruled.is_empty();
        let adds_a_provider = changes.visible().any(|file| file.path.ends_with("versions.tf"));
        let adds_a_call = changes.visible().any(|file| {
            let calls = |text: &Option<String>| text.as_deref().unwrap_or_default().matches("module \"").count();
            calls(&file.after) > calls(&file.before)
        });
        Self {
            folder: &changes.folder,
            record: Some(record),
            needs_init: adds_a_provider || adds_a_call,
            needs_adoption: changes.updated.keys().any(|id| id.is_release()),
            first_root: first_root.filter(|_| !is_disputed).cloned(),
        }
    }

    pub fn by_upgrade(upgrade: &'a Upgrade) -> Self {
        Self {
            folder: &upgrade.folder,
            record: None,
            needs_init: true,
            needs_adoption: upgrade.needs_adoption(),
            first_root: Some(String::new()),
        }
    }

    pub fn by_adoption(folder: &'a Path, record: &'a Record) -> Self {
        Self {
            folder,
            record: Some(record).filter(|record| record.exists()),
            needs_init: false,
            needs_adoption: false,
            first_root: Some(record.root_order().into_iter().next().unwrap_or_default()),
        }
    }

    async fn next(&self, terraform: &Terraform, connection: &Connection) -> Next {
        let target = plan_target(connection, self.record.is_none());
        let runner = terraform.for_plans(&SensitiveValues::default(), target);
        let commands = Commands::new(self.folder, runner, connection);
        let roots = self.record.map_or(vec![String::new()], Record::root_order);
        let init = init_step(&commands, &roots, self.needs_init);
        let command = match &self.first_root {
            _ if !init.is_done() => init.command().cloned(),
            _ if self.needs_adoption || self.lacks_a_seed(terraform, &roots).await => Some(commands.adopt()),
            root => root.as_ref().map(|root| commands.apply(root)),
        };
        Next {
            commands: Vec::from_iter(command.map(|command| command.to_string())),
            status: vec![commands.status().to_string()],
        }
    }

    /// Whether a state lacks something that only `adopt` can put there.
    async fn lacks_a_seed(&self, terraform: &Terraform, roots: &[String]) -> bool {
        let Some(record) = self.record.filter(|record| record.imports) else {
            return false;
        };
        for root in roots {
            let seeds = record.to_seed().filter(|id| record.root_of(id) == *root);
            let addresses: Vec<_> = seeds.filter_map(|id| record.resources.get(id)).collect();
            if addresses.is_empty() {
                continue;
            }
            let state = terraform.state(&self.folder.join(root)).await;
            let instances = state.ok().and_then(Result::ok).map(|it| it.instances(|_| true));
            // After a switch to write-only, the state has the Secret, but still with its values.
            let is_seeded = |it: &Instance| !it.is_deposed && !WriteOnly::are_values_in(&it.attributes);
            let seeded = instances.into_iter().flatten().filter(is_seeded);
            let seeded: HashSet<_> = seeded.map(|it| it.address).collect();
            if addresses.iter().any(|address| !seeded.contains(address)) {
                return true;
            }
        }
        false
    }
}

impl Next {
    /// A module's environments may each have a folder of their own.
    pub async fn after(changes: &[FolderChange<'_>], terraform: &Terraform, connection: &Connection) -> Self {
        let mut all = Self::default();
        for change in changes {
            let next = change.next(terraform, connection).await;
            all.commands.extend(next.commands);
            all.status.extend(next.status);
        }
        all
    }

    /// `headline` says what the command has done.
    pub fn lines(&self, headline: &str) -> Vec<String> {
        let mut lines = vec![match self.commands.is_empty() {
            true => headline.to_owned(),
            false => format!("{headline} Next:"),
        }];
        lines.extend(self.commands.iter().map(|command| format!("  {command}")));
        lines.extend(
            self.status
                .iter()
                .map(|status| format!("`{status}` says what is due at any time.")),
        );
        lines
    }
}
