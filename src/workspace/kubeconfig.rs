//! The variables that lead Terraform to the cluster. What is committed suits every machine, and this machine's own path
//! goes to a file that git ignores.

use std::path::{Path, PathBuf};

use super::backend::code_files;
use super::block_key::BlockKey;
use super::disk::read;
use super::edits::PendingEdits;
use super::home::abbreviate_home;
use super::root::Root;
use super::{FileChange, WorkspaceError, normalised};
use crate::hcl::{Entry, Node, outline, print, quote};

/// Between the paths of several kubeconfigs, as in `KUBECONFIG`.
pub(super) const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// An override changes only the default. A tfvars file would also win over `TF_VAR_kubeconfig_path`.
pub(super) const LOCAL_FILE: &str = "kubeconfig_override.tf";

const LOCAL_HEADER: &str = "# Where this machine keeps the kubeconfig. Git ignores this file.\n";
const USUAL_PATH: &str = "~/.kube/config";
const PATH_VARIABLE: &str = "kubeconfig_path";
const CONTEXT_VARIABLE: &str = "kube_context";

/// How Terraform reaches the cluster unless it is told otherwise.
#[derive(Debug, Clone)]
pub struct ClusterAccess {
    /// Empty inside a cluster.
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
}

/// The kubeconfig and the context that the user has named for one run.
#[derive(Debug, Clone, Default)]
pub struct PlanTarget {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Whether the folder is no export, so that its providers take both from their own environment variables.
    pub is_users_own: bool,
}

impl PlanTarget {
    /// The options and the environment variables that lead a plan of the root there.
    pub fn settings_for(&self, root: &Path) -> (Vec<String>, Vec<(&'static str, String)>) {
        let kubeconfig = self.kubeconfig.as_ref().and_then(|path| std::path::absolute(path).ok());
        let kubeconfig = kubeconfig.map(|path| path.display().to_string());
        let (mut options, mut environment) = (Vec::new(), Vec::new());
        for (value, variable, of_providers) in [
            (kubeconfig, PATH_VARIABLE, "KUBE_CONFIG_PATH"),
            (self.context.clone(), CONTEXT_VARIABLE, "KUBE_CTX"),
        ] {
            match value {
                // An option wins over a tfvars file, but is an error where the variable is not declared.
                Some(value) if declares_variable(root, variable) => options.push(format!("-var={variable}={value}")),
                Some(value) if self.is_users_own => environment.push((of_providers, value)),
                _ => {}
            }
        }
        (options, environment)
    }
}

fn declares_variable(root: &Path, name: &str) -> bool {
    let is_it = |block: &Entry| block.name == "variable" && block.labels == [name];
    let texts = code_files(root)
        .into_iter()
        .filter_map(|file| read(&root.join(file)).ok()?);
    texts
        .filter(|text| text.contains(name))
        .any(|text| outline(&normalised(&text)).unwrap_or_default().iter().any(is_it))
}

impl Default for ClusterAccess {
    fn default() -> Self {
        Self {
            kubeconfigs: vec![USUAL_PATH.into()],
            context: None,
        }
    }
}

impl ClusterAccess {
    /// Adds the variables that a new provider block reads. With `redirect`, it also replaces those that are there.
    /// Tells whether the path's variable is then as Landfall writes it.
    pub(super) fn declare_variables(
        &self,
        root: &Root,
        edits: &mut PendingEdits,
        has_new_provider: bool,
        redirect: bool,
    ) -> bool {
        let mut declare = |name: &str, description: &str, default: Option<&str>| {
            let body = vec![
                Node::text("description", description),
                Node::code("type", "string"),
                Node::code("default", default.map_or("null".into(), quote)),
            ];
            let (key, block) = (BlockKey::Variable(name.into()), variable(name, body));
            match root.block(&key) {
                None if has_new_provider => edits.append(root, "variables.tf", &block),
                Some(_) if redirect => edits.replace(root, &key, block),
                on_disk => return on_disk == Some(&block),
            }
            true
        };
        let is_landfalls = declare(
            PATH_VARIABLE,
            "The kubeconfig that leads to the cluster; TF_VAR_kubeconfig_path names another",
            (!self.kubeconfigs.is_empty()).then_some(USUAL_PATH),
        );
        declare(
            CONTEXT_VARIABLE,
            "The context in it; null for its current one",
            self.context.as_deref(),
        );
        is_landfalls
    }

    /// The root's override of the usual path. One that is there stays, unless Landfall wrote it for another cluster.
    pub(super) fn local_file(&self, folder: &Path, root: &Root, redirect: bool) -> Result<FileChange, WorkspaceError> {
        let path = format!("{}{LOCAL_FILE}", root.path);
        let before = read(&folder.join(&path))?;
        let stays = |text: &String| !redirect || !text.starts_with(LOCAL_HEADER);
        let after = before.clone().filter(stays).or_else(|| self.override_text());
        Ok(FileChange::new(path, before, after))
    }

    /// `None` where the committed default is right for this machine too.
    fn override_text(&self) -> Option<String> {
        let paths: Vec<_> = self.kubeconfigs.iter().map(|path| abbreviate_home(path)).collect();
        if paths.is_empty() || paths == [USUAL_PATH] {
            return None;
        }
        let default = Node::text("default", paths.join(SEPARATOR));
        Some(LOCAL_HEADER.to_owned() + &variable(PATH_VARIABLE, vec![default]))
    }
}

fn variable(name: &str, body: Vec<Node>) -> String {
    print(&Node::block(format!("variable \"{name}\""), body)).text
}
