//! The repositories that Helm knows on this machine, and their cached indexes. Nothing here uses the network.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::diagnostic::ChartSource;
use crate::object::Release;

#[derive(Default, Deserialize)]
pub struct Repositories {
    repositories: Vec<Repository>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Repository {
    pub name: String,
    url: String,
    username: String,
    #[serde(rename = "certFile")]
    certificate: String,
    /// Read when it is first needed, since one can have tens of megabytes.
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Default, Deserialize)]
struct Index {
    entries: HashMap<String, Vec<Description>>,
}

/// What an index and a release's record both say of a chart. Many publishers have a `redis` of one version.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Description {
    version: String,
    app_version: String,
    description: String,
    home: String,
    icon: String,
    sources: Vec<String>,
    keywords: Vec<String>,
    maintainers: Vec<BTreeMap<String, String>>,
}

impl Repositories {
    /// Empty where Helm has no settings here.
    pub fn of_this_machine() -> Self {
        let usual = || helms_folder("CONFIG", ["Library/Preferences", ".config"]).join("repositories.yaml");
        read_or_default(&path_in("HELM_REPOSITORY_CONFIG").unwrap_or_else(usual))
    }

    /// The different repositories whose cached index has the release's very chart.
    pub(super) fn having(&self, release: &Release) -> Vec<ChartSource> {
        let Ok(wanted) = serde_json::from_value::<Description>(Value::from(release.chart.metadata.clone())) else {
            return Vec::new();
        };
        let mut sources = Vec::new();
        for repository in &self.repositories {
            let versions = repository.index().entries.get(release.chart.name());
            let has_chart = versions.is_some_and(|versions| versions.contains(&wanted));
            if has_chart
                && let Some(source) = repository.source()
                && !sources.contains(&source)
            {
                sources.push(source);
            }
        }
        sources
    }

    /// The repository at this source, if Helm logs in to it.
    pub(super) fn with_login(&self, source: &ChartSource) -> Option<&Repository> {
        let has_login = |it: &Repository| !it.username.is_empty() || !it.certificate.is_empty() || it.url.contains('@');
        self.repositories
            .iter()
            .find(|it| has_login(it) && it.source().as_ref() == Some(source))
    }
}

impl Repository {
    /// Without any login that its URL holds.
    fn source(&self) -> Option<ChartSource> {
        let (scheme, rest) = self.url.split_once("://")?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        format!("{scheme}://{}/{path}", authority.rsplit('@').next()?)
            .try_into()
            .ok()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let usual = || helms_folder("CACHE", ["Library/Caches", ".cache"]).join("repository");
            let cache = path_in("HELM_REPOSITORY_CACHE").unwrap_or_else(usual);
            read_or_default(&cache.join(format!("{}-index.yaml", self.name)))
        })
    }
}

fn read_or_default<T: DeserializeOwned + Default>(path: &Path) -> T {
    let text = fs::read_to_string(path).ok();
    text.and_then(|text| serde_yaml::from_str(&text).ok())
        .unwrap_or_default()
}

/// `purpose` is `CONFIG` or `CACHE`. Helm heeds the XDG variables on every system.
fn helms_folder(purpose: &str, [on_macos, elsewhere]: [&str; 2]) -> PathBuf {
    let usual = || match env::consts::OS {
        "windows" => path_in(if purpose == "CACHE" { "TEMP" } else { "APPDATA" }),
        "macos" => Some(env::home_dir()?.join(on_macos)),
        _ => Some(env::home_dir()?.join(elsewhere)),
    };
    let shared = || {
        path_in(&format!("XDG_{purpose}_HOME"))
            .or_else(usual)
            .unwrap_or_default()
    };
    path_in(&format!("HELM_{purpose}_HOME")).unwrap_or_else(|| shared().join("helm"))
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(Into::into)
}
