//! The variables that lead Terraform to the cluster. What is committed suits every machine, and this machine's own path
//! and context go to a file that git ignores.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::backend_block::{Backend, code_files};
use super::block_key::BlockKey;
use super::disk::read;
use super::edits::PendingEdits;
use super::home::{abbreviate_home, expand_home};
use super::root::Root;
use super::variable_values::{declarations_of, value_of_variable};
use super::{FileChange, WorkspaceError, normalised};
use crate::hcl::{Entry, Node, outline, print, quote};
use crate::source::{ClusterError, Connection, Target};

/// Between the paths of several kubeconfigs, as in `KUBECONFIG`.
pub(super) const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
/// An override changes only the default. A tfvars file would also win over `TF_VAR_kubeconfig_path`.
pub(super) const LOCAL_FILE: &str = "kubeconfig_override.tf";

const LOCAL_HEADER: &str = "# Where this machine keeps the kubeconfig. Git ignores this file.\n";
const BACKEND_COMMENT: &str =
    "# A copy of the committed backend. After that changes, run `landfall export --values-only` again.\n";
/// The settings by which the `kubernetes` backend finds its cluster.
const BACKEND_ROUTE: [&str; 4] = ["config_path", "config_paths", "config_context", "in_cluster_config"];
const USUAL_PATH: &str = "~/.kube/config";
const PATH_VARIABLE: &str = "kubeconfig_path";
const CONTEXT_VARIABLE: &str = "kube_context";

/// How Terraform reaches the cluster unless it is told otherwise.
#[derive(Debug, Clone)]
pub struct ClusterAccess {
    /// Empty inside a cluster.
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    /// The contexts that lead to the same server as that one.
    contexts_to_server: Vec<String>,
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
        let mut code = code_files(root)
            .into_iter()
            .filter_map(|file| read(&root.join(file)).ok()?);
        code.find(|text| text.contains(&format!("var.{CONTEXT_VARIABLE}")))?;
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

impl Default for ClusterAccess {
    fn default() -> Self {
        Self {
            kubeconfigs: vec![USUAL_PATH.into()],
            context: None,
            contexts_to_server: Vec::new(),
        }
    }
}

impl ClusterAccess {
    pub fn of(target: &Target) -> Self {
        Self {
            kubeconfigs: target.kubeconfig_paths.clone(),
            context: (!target.kubeconfig_paths.is_empty()).then(|| target.context.clone()),
            contexts_to_server: target.contexts_to_server.clone(),
        }
    }

    /// Files and the sample tell nothing of the way to a cluster.
    fn is_known(&self) -> bool {
        self.context.is_some() || self.kubeconfigs.is_empty()
    }

    /// Adds the variables that a new provider block reads. With `redirect`, it also replaces those that are there.
    /// Gives what they then say, or `None` where the path's variable is not as Landfall writes it.
    pub(super) fn declare_variables(
        &self,
        root: &Root,
        edits: &mut PendingEdits,
        has_new_provider: bool,
        redirect: bool,
    ) -> Option<Route> {
        let mut declare = |name: &str, default: Option<&str>| {
            let (key, block) = (BlockKey::Variable(name.into()), declaration(name, default));
            // Without a context, Terraform would go to whichever is current.
            let lacks_value = name == CONTEXT_VARIABLE && root.block(&key) == Some(&declaration(name, None));
            match root.block(&key) {
                None if has_new_provider => edits.append_shared(root, "variables.tf", &block),
                Some(_) if redirect || lacks_value => edits.replace(root, &key, block),
                _ => return None,
            }
            Some(default.map(str::to_owned))
        };
        let path = declare(PATH_VARIABLE, (!self.kubeconfigs.is_empty()).then_some(USUAL_PATH));
        let context = declare(CONTEXT_VARIABLE, self.context.as_deref());
        let on_disk = Route::committed_in(root);
        Some(Route {
            path: path.or_else(|| Some(on_disk.as_ref()?.path.clone()))?,
            has_context: context.is_some() || on_disk.as_ref().is_some_and(|it| it.has_context),
            context: context.unwrap_or_else(|| on_disk.as_ref()?.context.clone()),
            takes_several_paths: on_disk.map_or(self.kubeconfigs.len() > 1, |it| it.takes_several_paths),
        })
    }

    /// Leads a new `kubernetes` backend to the folder's cluster, unless its settings name a cluster themselves.
    pub(super) fn lead_backend(&self, backend: &mut Backend, root: &Root) {
        let has = |setting: &str| backend.settings.contains_key(setting);
        if backend.kind != "kubernetes" || has("host") || has("in_cluster_config") {
            return;
        }
        let committed = Route::committed_in(root).and_then(|route| route.context);
        let Some(context) = committed.or(self.context.clone()) else {
            if self.is_known() {
                backend.settings.insert("in_cluster_config".into(), true.into());
            }
            return;
        };
        if !has("config_path") && !has("config_paths") {
            backend.settings.insert("config_path".into(), USUAL_PATH.into());
        }
        backend
            .settings
            .entry("config_context".into())
            .or_insert(context.into());
    }

    /// The root's override of the committed route. One for another kubeconfig stays unless `replaces` says otherwise,
    /// and one that people have added to always does.
    pub(super) fn local_file(
        &self,
        folder: &Path,
        root: &Root,
        (committed, backend): (&Route, Option<Backend>),
        replaces: bool,
    ) -> Result<FileChange, WorkspaceError> {
        let path = format!("{}{LOCAL_FILE}", root.path);
        let before = read(&folder.join(&path))?;
        let present = before.as_deref().map_or(Some(Override::default()), Override::parse);
        let after = match present.filter(|_| self.is_known()) {
            Some(present) => {
                let wanted = self.override_of(committed, backend, &present);
                let stays = before.is_some() && !replaces && wanted.path != present.path;
                if stays { before.clone() } else { wanted.print() }
            }
            None => before.clone(),
        };
        // Other line ends are no reason to write it.
        let is_same = before.as_deref().map(normalised) == after;
        Ok(FileChange::new(
            path,
            before.clone(),
            if is_same { before } else { after },
        ))
    }

    fn override_of(&self, committed: &Route, backend: Option<Backend>, present: &Override) -> Override {
        let paths = self.paths_for(committed);
        let path = (!paths.is_empty()).then(|| paths.join(SEPARATOR));
        // A name that leads to this server stays, so one export through another login does not become the rule.
        let mut names = [present.context.clone().flatten(), committed.context.clone()]
            .into_iter()
            .flatten();
        let context = names
            .find(|name| self.contexts_to_server.contains(name))
            .or(self.context.clone());
        let follows_folder = |backend: &Backend| {
            let route = (backend.text("config_path"), backend.text("config_context"));
            let is_inside = backend.settings.get("in_cluster_config") == Some(&Value::Bool(true));
            let is_committed = route == (committed.path.as_deref(), committed.context.as_deref());
            backend.kind == "kubernetes" && (is_committed && route.0.is_some() || is_inside && committed.path.is_none())
        };
        let differs = path != committed.path || context != committed.context;
        Override {
            backend: backend
                .filter(|backend| differs && follows_folder(backend))
                .map(|backend| led_by(backend, &paths, context.as_deref())),
            path: (path != committed.path).then_some(path),
            context: (committed.has_context && context != committed.context).then_some(context),
        }
    }

    /// Where the providers take one file, that is the one with the context.
    fn paths_for(&self, committed: &Route) -> Vec<String> {
        let has_context = |path: &&PathBuf| {
            let connection = Connection {
                kubeconfig: Some(PathBuf::clone(path)),
                context: self.context.clone(),
                ..Connection::default()
            };
            connection.target().is_ok()
        };
        let must_choose = self.kubeconfigs.len() > 1 && !committed.takes_several_paths;
        match self.kubeconfigs.iter().filter(|_| must_choose).find(has_context) {
            Some(only) => vec![abbreviate_home(only)],
            None => self.kubeconfigs.iter().map(|path| abbreviate_home(path)).collect(),
        }
    }
}

/// The way to the cluster that a root's committed variables give.
pub(super) struct Route {
    path: Option<String>,
    context: Option<String>,
    /// Whether the context's variable is declared, without which it cannot be overridden.
    has_context: bool,
    takes_several_paths: bool,
}

impl Route {
    /// `None` where the path's variable is not as Landfall writes it.
    pub(super) fn committed_in(root: &Root) -> Option<Self> {
        let block = |name: &str| root.block(&BlockKey::Variable(name.into()));
        let default_in = |block: &str| Some(outline(block).ok()?.first()?.text("default")?.to_owned());
        let words = |text: &str| text.split_whitespace().collect::<String>();
        let on_disk = words(block(PATH_VARIABLE)?);
        let mut usual = [Some(USUAL_PATH), None].into_iter();
        let path = usual.find(|default| on_disk.ends_with(&words(&declaration(PATH_VARIABLE, *default))))?;
        let splits = |(_, block, text): (_, &Entry, &str)| {
            block.name == "provider" && text[block.span.clone()].contains("config_paths")
        };
        Some(Self {
            path: path.map(Into::into),
            context: block(CONTEXT_VARIABLE).and_then(default_in),
            has_context: block(CONTEXT_VARIABLE).is_some(),
            takes_several_paths: root.entries().any(splits),
        })
    }
}

/// What this machine has in place of the committed values. An inner `None` is a null, as inside a cluster.
#[derive(Default)]
struct Override {
    path: Option<Option<String>>,
    context: Option<Option<String>>,
    /// A backend reads no variable, and an override replaces its whole block.
    backend: Option<Backend>,
}

impl Override {
    /// `None` for a file that has anything of the user's.
    fn parse(text: &str) -> Option<Self> {
        let text = normalised(text);
        let blocks = outline(&text).ok()?;
        let default_of = |name: &str| {
            let block = blocks.iter().find(|block| block.labels == [name])?;
            Some(block.text("default").map(Into::into))
        };
        let parsed = Self {
            path: default_of(PATH_VARIABLE),
            context: default_of(CONTEXT_VARIABLE),
            backend: Backend::in_hcl(&text),
        };
        (parsed.print() == Some(text)).then_some(parsed)
    }

    /// `None` where the committed values are right for this machine too.
    fn print(&self) -> Option<String> {
        let block = |(name, value): (&str, &Option<Option<String>>)| {
            let default = value.as_ref()?.as_deref().map_or("null".into(), quote);
            Some(variable(name, vec![Node::code("default", default)]))
        };
        let variables = [(PATH_VARIABLE, &self.path), (CONTEXT_VARIABLE, &self.context)];
        let mut blocks: Vec<_> = variables.into_iter().filter_map(block).collect();
        blocks.extend(self.backend.iter().map(|it| BACKEND_COMMENT.to_owned() + &it.print()));
        (!blocks.is_empty()).then(|| LOCAL_HEADER.to_owned() + &blocks.join("\n"))
    }
}

/// The same state, reached through these kubeconfigs, or from inside the cluster where there are none.
fn led_by(mut backend: Backend, paths: &[String], context: Option<&str>) -> Backend {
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
pub(super) fn committed_backend(root: &Path) -> Option<Backend> {
    let mut names = code_files(root);
    names.retain(|name| name != LOCAL_FILE);
    Backend::among(root, names)
}

/// Whether the override has a copy of a backend that has changed since, and so leads to a state that the team has left.
pub(super) fn has_stale_backend(root: &Path) -> bool {
    let text = read(&root.join(LOCAL_FILE)).ok().flatten().unwrap_or_default();
    let without_route = |backend: Backend| led_by(backend, &[], None);
    let copy = Override::parse(&text).and_then(|parsed| parsed.backend);
    copy.is_some_and(|copy| committed_backend(root).map(without_route) != Some(without_route(copy)))
}

fn declaration(name: &str, default: Option<&str>) -> String {
    let description = match name {
        PATH_VARIABLE => "The kubeconfig that leads to the cluster; TF_VAR_kubeconfig_path names another",
        _ => "The context in it; null for its current one",
    };
    let body = vec![
        Node::text("description", description),
        Node::code("type", "string"),
        Node::code("default", default.map_or("null".into(), quote)),
    ];
    variable(name, body)
}

fn variable(name: &str, body: Vec<Node>) -> String {
    print(&Node::block(format!("variable \"{name}\""), body)).text
}
