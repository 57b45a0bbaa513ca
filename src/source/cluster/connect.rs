//! Finds the cluster that kubectl would talk to, and opens it.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use kube::Config;
use kube::config::{ExecInteractiveMode, Kubeconfig, KubeconfigError};

use super::error::quote;
use super::login::{Login, plugin_of};
use super::proxy::is_loopback;
use super::settings::configure;
use super::{Cluster, ClusterError, Transport};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// kubectl's connection flags.
#[derive(Debug, Clone, Default)]
pub struct Connection {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub impersonate: Option<String>,
    pub impersonate_groups: Vec<String>,
    /// How long the server may stay silent in a request. Zero means for ever, as with kubectl.
    pub request_timeout: Option<Duration>,
    /// Whether an exec plugin may use the terminal during `open`. A later renewal never does, since a screen
    /// may be up by then: it fails with an error that `needs_login`.
    pub may_prompt: bool,
}

/// Where a connection leads.
#[derive(Debug, Clone)]
pub struct Target {
    pub context: String,
    pub contexts: Vec<String>,
    /// Those of them whose cluster has the same address as this one's.
    pub contexts_to_server: Vec<String>,
    pub server: String,
    /// The context's namespace, or `default`.
    pub namespace: String,
    /// The files in use, absolute. Empty for in-cluster settings.
    pub kubeconfig_paths: Vec<PathBuf>,
    /// Whether the login is an exec plugin that may prompt.
    pub interactive_login: bool,
    /// The user and the groups that `--as` and `--as-group` name.
    pub acting_as: Option<(String, Vec<String>)>,
}

impl Connection {
    /// Where the flags name no cluster, the provider's own variables are a better guess than kubectl's.
    pub fn as_the_provider(&self) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            kubeconfig: self.kubeconfig.clone().or(variable("KUBE_CONFIG_PATH").map(Into::into)),
            context: self.context.clone().or(variable("KUBE_CTX")),
            ..self.clone()
        }
    }

    /// Each flag that was given to say where it leads and as whom, with its value. kubectl has the same ones.
    pub fn flags(&self) -> Vec<(&'static str, String)> {
        let mut flags = Vec::new();
        flags.extend(
            self.kubeconfig
                .iter()
                .map(|path| ("--kubeconfig", path.display().to_string())),
        );
        flags.extend(self.context.iter().map(|name| ("--context", name.clone())));
        flags.extend(self.impersonate.iter().map(|user| ("--as", user.clone())));
        flags.extend(
            self.impersonate_groups
                .iter()
                .map(|group| ("--as-group", group.clone())),
        );
        flags
    }

    /// Reads files only: no request is sent and no plugin runs.
    pub fn target(&self) -> Result<Target, ClusterError> {
        self.resolve().map(|(target, _)| target)
    }

    /// Logs in, but sends nothing to the cluster yet. Dropping the future ends a running plugin.
    pub async fn open(&self) -> Result<Cluster, ClusterError> {
        let (mut target, mut config) = self.resolve()?;
        target.acting_as = self
            .impersonate
            .clone()
            .map(|user| (user, self.impersonate_groups.clone()));
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;
        config.disable_compression |= is_loopback(&config.cluster_url);
        if let Some(user) = &self.impersonate {
            config.auth_info.impersonate = Some(user.clone());
        }
        if !self.impersonate_groups.is_empty() {
            config.auth_info.impersonate_groups = Some(self.impersonate_groups.clone());
        }
        let timeout = match self.request_timeout {
            None => DEFAULT_REQUEST_TIMEOUT,
            Some(Duration::ZERO) => Duration::MAX,
            Some(timeout) => timeout,
        };
        let login = Login::new(config, &target.server, self.may_prompt).await?;
        let transport = Transport::new(login, &target.server, timeout);
        Ok(Cluster {
            target: Arc::new(target),
            transport: Arc::new(transport),
        })
    }

    fn resolve(&self) -> Result<(Target, Config), ClusterError> {
        let candidates = self.candidate_paths();
        let mut paths = Vec::new();
        for path in candidates.iter().filter(|path| path.exists()) {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        let mut merged = Kubeconfig::default();
        for path in &paths {
            merged = merged.merge(read(path)?).map_err(ClusterError::bad_kubeconfig)?;
        }
        let nothing_named = self.kubeconfig.is_none() && self.context.is_none() && merged.current_context.is_none();
        if nothing_named && let Ok(config) = Config::incluster() {
            return Ok((describe(&config, "in-cluster".into(), Vec::new(), Vec::new()), config));
        }
        if paths.is_empty() {
            let tried: Vec<_> = candidates.iter().map(|path| path.display().to_string()).collect();
            return Err(ClusterError::NoKubeconfig(quote(&tried.join(" or "))));
        }

        let mut contexts: Vec<_> = merged.contexts.iter().map(|context| context.name.clone()).collect();
        contexts.sort();
        let known = if contexts.is_empty() {
            "none".into()
        } else {
            quote(&contexts.join(", "))
        };
        let context = match self.context.clone().or(merged.current_context.take()) {
            Some(name) if contexts.contains(&name) => name,
            Some(name) => {
                return Err(ClusterError::UnknownContext {
                    name: quote(&name),
                    known,
                });
            }
            None => return Err(ClusterError::NoContext { known, contexts }),
        };
        let config = configure(&merged, &context).map_err(ClusterError::bad_kubeconfig)?;
        let target = Target {
            contexts_to_server: contexts_to_server_of(&merged, &context),
            ..describe(&config, context, contexts, paths)
        };
        Ok((target, config))
    }

    fn candidate_paths(&self) -> Vec<PathBuf> {
        if let Some(path) = &self.kubeconfig {
            return vec![path.clone()];
        }
        let list = env::var_os("KUBECONFIG").unwrap_or_default();
        let listed: Vec<_> = env::split_paths(&list)
            .filter(|path| !path.as_os_str().is_empty())
            .collect();
        if listed.is_empty() {
            vec![env::home_dir().unwrap_or_else(|| "~".into()).join(".kube/config")]
        } else {
            listed
        }
    }
}

fn contexts_to_server_of(kubeconfig: &Kubeconfig, context: &str) -> Vec<String> {
    let server_of = |name: &str| {
        let context = kubeconfig
            .contexts
            .iter()
            .find(|it| it.name == name)?
            .context
            .as_ref()?;
        let cluster = kubeconfig.clusters.iter().find(|it| it.name == context.cluster)?;
        cluster.cluster.as_ref()?.server.as_deref()
    };
    let server = server_of(context);
    let names = kubeconfig.contexts.iter().map(|it| it.name.clone());
    names.filter(|name| server_of(name) == server).collect()
}

fn read(path: &Path) -> Result<Kubeconfig, ClusterError> {
    let mut kubeconfig = Kubeconfig::read_from(path).map_err(|error| {
        let problem = match error {
            // The parser's own message quotes the lines around the fault, which may hold a token.
            KubeconfigError::Parse(error) => match error.location() {
                Some(place) => format!("line {} is malformed", place.line()),
                None => "it is malformed".into(),
            },
            KubeconfigError::ReadConfig(error, _) => error.to_string(),
            other => other.to_string(),
        };
        ClusterError::bad_kubeconfig(format!("{}: {problem}", path.display()))
    })?;
    // kubectl writes an empty one, which must not hide that of a later file.
    kubeconfig.current_context.take_if(|name| name.is_empty());
    Ok(kubeconfig)
}

fn describe(config: &Config, context: String, contexts: Vec<String>, kubeconfig_paths: Vec<PathBuf>) -> Target {
    let url = &config.cluster_url;
    let host = url
        .authority()
        .and_then(|authority| authority.as_str().rsplit('@').next())
        .unwrap_or_default();
    let namespace = config.default_namespace.trim();
    Target {
        context,
        contexts,
        contexts_to_server: Vec::new(),
        server: format!(
            "{}://{host}{}",
            url.scheme_str().unwrap_or("https"),
            url.path().trim_end_matches('/')
        ),
        namespace: if namespace.is_empty() { "default" } else { namespace }.into(),
        kubeconfig_paths,
        acting_as: None,
        interactive_login: plugin_of(&config.auth_info)
            .is_some_and(|plugin| plugin.interactive_mode != Some(ExecInteractiveMode::Never)),
    }
}
