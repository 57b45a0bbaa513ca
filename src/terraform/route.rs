//! Leading Terraform to a cluster: by the flags of one run, and by the override that has this machine's kubeconfig.

use std::path::{Path, PathBuf};

use super::backend_block::Backend;
use super::code::code_files;
use super::variables::{declarations_of, value_of_variable};
use crate::files::{expand_home, normalised, read};
use crate::hcl::{Node, outline, print, quote};
use crate::source::{ClusterError, Connection};

/// Between the paths of several kubeconfigs, as in `KUBECONFIG`.
pub const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// An override changes only the default. A tfvars file would also win over `TF_VAR_kubeconfig_path`.
pub const LOCAL_FILE: &str = "kubeconfig_override.tf";
const LOCAL_HEADER: &str = "# Where this machine keeps the kubeconfig. Git ignores this file.\n";
const BACKEND_COMMENT: &str =
    "# A copy of the committed backend. After that changes, run `landfall export --values-only` again.\n";
/// The settings by which the `kubernetes` backend finds its cluster.
const BACKEND_ROUTE: [&str; 4] = ["config_path", "config_paths", "config_context", "in_cluster_config"];
pub const PATH_VARIABLE: &str = "kubeconfig_path";
pub const CONTEXT_VARIABLE: &str = "kube_context";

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
                Some(value) if declarations_of(root, variable).next().is_some() => {
                    options.push(format!("-var={variable}={value}"))
                }
                Some(value) if self.is_users_own => environment.push((of_providers, value)),
                _ => {}
            }
        }
        (options, environment)
    }

    /// The context that the root's providers would be given, where its kubeconfig lacks it.
    pub fn missing_context(&self, root: &Path) -> Option<String> {
        let mut texts = code_files(root)
            .ok()?
            .into_iter()
            .filter_map(|file| read(&root.join(file)).ok()?);
        texts.find(|text| text.contains(&format!("var.{CONTEXT_VARIABLE}")))?;
        let text_of = |variable| Some(value_of_variable(root, variable)?.as_str()?.to_owned());
        let context = self.context.clone().or_else(|| text_of(CONTEXT_VARIABLE))?;
        let paths = match &self.kubeconfig {
            Some(path) => vec![path.clone()],
            None => {
                let in_root = |path: &str| root.join(expand_home(path.as_ref()));
                text_of(PATH_VARIABLE)?.split(SEPARATOR).map(in_root).collect()
            }
        };
        lacks_context(paths, &context).then_some(context)
    }

    /// The same for a `kubernetes` backend, which no variable and no flag leads.
    pub fn missing_context_of_backend(root: &Path) -> Option<String> {
        let backend = Backend::of(root).filter(|backend| backend.kind == "kubernetes")?;
        let (path, context) = (backend.text("config_path")?, backend.text("config_context")?);
        lacks_context(vec![root.join(expand_home(path.as_ref()))], context).then(|| context.into())
    }
}

fn lacks_context(kubeconfigs: Vec<PathBuf>, context: &str) -> bool {
    kubeconfigs.into_iter().all(|path| {
        let connection = Connection {
            kubeconfig: Some(path),
            context: Some(context.into()),
            ..Connection::default()
        };
        matches!(
            connection.target(),
            Err(ClusterError::NoKubeconfig(_) | ClusterError::UnknownContext { .. })
        )
    })
}

/// What this machine has in place of the committed values. An inner `None` is a null, as inside a cluster.
#[derive(Default)]
pub struct Override {
    pub path: Option<Option<String>>,
    pub context: Option<Option<String>>,
    /// A backend reads no variable, and an override replaces its whole block.
    pub backend: Option<Backend>,
}

impl Override {
    /// `None` for a file that has anything of the user's.
    pub fn parse(text: &str) -> Option<Self> {
        let text = normalised(text);
        let blocks = outline(&text).ok()?;
        let default_of = |name: &str| {
            let block = blocks.iter().find(|block| block.labels == [name])?;
            Some(block.text("default").map(Into::into))
        };
        let parsed = Self {
            path: default_of(PATH_VARIABLE),
            context: default_of(CONTEXT_VARIABLE),
            backend: Backend::in_blocks(&blocks, &text),
        };
        (parsed.print() == Some(text)).then_some(parsed)
    }

    /// `None` where the committed values are right for this machine too.
    pub fn print(&self) -> Option<String> {
        let block = |(name, value): (&str, &Option<Option<String>>)| {
            let default = value.as_ref()?.as_deref().map_or("null".into(), quote);
            Some(variable_block(name, vec![Node::code("default", default)]))
        };
        let variables = [(PATH_VARIABLE, &self.path), (CONTEXT_VARIABLE, &self.context)];
        let mut blocks: Vec<_> = variables.into_iter().filter_map(block).collect();
        blocks.extend(self.backend.iter().map(|it| BACKEND_COMMENT.to_owned() + &it.print()));
        (!blocks.is_empty()).then(|| LOCAL_HEADER.to_owned() + &blocks.join("\n"))
    }
}

/// The same state, reached through these kubeconfigs, or from inside the cluster where there are none.
pub fn led_by(mut backend: Backend, paths: &[String], context: Option<&str>) -> Backend {
    let settings = &mut backend.settings;
    settings.retain(|name, _| !BACKEND_ROUTE.contains(&name.as_str()));
    match paths {
        [] => settings.insert("in_cluster_config".into(), true.into()),
        [only] => settings.insert("config_path".into(), only.as_str().into()),
        several => settings.insert("config_paths".into(), several.into()),
    };
    settings.extend(context.map(|name| ("config_context".into(), name.into())));
    backend
}

/// The backend that a clone of the root has.
pub fn committed_backend(root: &Path) -> Option<Backend> {
    Backend::among(root, |name| name != LOCAL_FILE)
}

/// Whether the override has a copy of a backend that has changed since, and so leads to a state that the team has left.
pub(super) fn has_stale_backend(root: &Path) -> bool {
    let text = read(&root.join(LOCAL_FILE)).ok().flatten().unwrap_or_default();
    let without_route = |backend: Backend| led_by(backend, &[], None);
    let copy = Override::parse(&text).and_then(|parsed| parsed.backend);
    copy.is_some_and(|copy| committed_backend(root).map(without_route) != Some(without_route(copy)))
}

pub fn variable_block(name: &str, body: Vec<Node>) -> String {
    print(&Node::block(format!("variable \"{name}\""), body)).text
}
