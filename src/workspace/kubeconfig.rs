//! The variables that lead Terraform to the cluster. What is committed suits every machine, and this machine's own path
//! and context go to a file that git ignores.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::WorkspaceError;
use super::block_key::BlockKey;
use super::edits::PendingEdits;
use super::root::Root;
use crate::files::{FileChange, abbreviate_home, normalised, read};
use crate::hcl::{Entry, Node, outline, quote};
use crate::source::{Connection, Target};
use crate::terraform::{
    Backend, CONTEXT_VARIABLE, LOCAL_FILE, Override, PATH_VARIABLE, SEPARATOR, led_by, variable_block,
};

const USUAL_PATH: &str = "~/.kube/config";

/// How Terraform reaches the cluster unless it is told otherwise.
#[derive(Debug, Clone)]
pub struct ClusterAccess {
    /// Empty inside a cluster.
    pub kubeconfigs: Vec<PathBuf>,
    pub context: Option<String>,
    /// The contexts that lead to the same server as that one.
    contexts_to_server: Vec<String>,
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
    variable_block(name, body)
}
