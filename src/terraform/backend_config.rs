//! What `--backend` and `--backend-config` say, for a new block and for `init`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::backend::{StatePlace, is_terragrunt, state_place};
use super::backend_block::{Backend, BackendSettings};
use super::backend_kinds::{BACKEND_KINDS, BackendKind};
use super::route::has_stale_backend;
use crate::files::{expand_home, export_around, normalised, read};
use crate::hcl::{is_identifier, outline};
use crate::object::{scalars_in, text_of};
use crate::secret::SensitiveValues;

/// Settings of a backend, each given as for `terraform init -backend-config`. They may hold credentials.
#[derive(Clone, Default, PartialEq)]
pub struct BackendConfig {
    /// As they were given, but for a file's path, which is absolute.
    arguments: Vec<String>,
    settings: BackendSettings,
}

/// The backend that a folder is to get. It holds no credential.
#[derive(Clone, PartialEq)]
pub struct NewBackend {
    pub shared: Backend,
    /// The names of the settings that were given, and must not be committed.
    pub credentials: Vec<String>,
}

/// None of these quotes a value.
#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    #[error("--backend-config number {0} is neither KEY=VALUE nor a file that can be read; check it")]
    NoSetting(usize),
    #[error("{path}:{line}: this is no setting of a backend; write one KEY = \"VALUE\" on each line")]
    Syntax { path: PathBuf, line: usize },
    #[error("the backend's {0} is no literal; write its value out, as HCL")]
    NoLiteral(String),
    #[error("the {kind} backend needs {settings}; add --backend-config KEY=VALUE for each")]
    Lacks { kind: &'static str, settings: String },
    #[error("the backend's {0} holds a credential, and has to be committed; take the credential out of it")]
    CredentialInPlace(&'static str),
    #[error("there is no backend of the type {0:?} that Landfall can write; choose one of {1}")]
    UnknownKind(String, String),
    #[error(
        "{0} has no backend for --backend-config to complete; give it one, as with `landfall export --backend TYPE`"
    )]
    NoBackend(PathBuf),
    #[error("{root} keeps its state in {backend}, and --backend-config names another; leave its {place} out")]
    OtherState {
        root: PathBuf,
        backend: String,
        place: &'static str,
    },
    #[error(
        "the {kind} backend of {root} is not initialised, and its block does not say where the state is; add your \
         --backend-config, or run `init` there with it"
    )]
    NoPlace { root: PathBuf, kind: String },
    #[error(
        "the backend of {0} has changed, and its kubeconfig_override.tf has a copy of the old one; run `landfall export \
         --values-only`, and then `init -reconfigure` there"
    )]
    StaleCopy(PathBuf),
}

impl BackendConfig {
    /// A later setting wins over an earlier one.
    pub fn parse(given: &[String]) -> Result<Self, BackendError> {
        let mut config = Self::default();
        for (position, argument) in given.iter().enumerate() {
            let no_setting = || BackendError::NoSetting(position + 1);
            match argument.split_once('=') {
                Some((name, _)) if !is_identifier(name.trim()) => return Err(no_setting()),
                Some((name, value)) => {
                    config.settings.insert(name.trim().into(), typed(value));
                    config.arguments.push(argument.clone());
                }
                None => {
                    let path = expand_home(argument.as_ref());
                    let text = read(&path).ok().flatten().ok_or_else(no_setting)?;
                    config.settings.extend(settings_in(&path, &normalised(&text))?);
                    let absolute = std::path::absolute(&path).unwrap_or(path);
                    config.arguments.push(absolute.display().to_string());
                }
            }
        }
        Ok(config)
    }

    /// The options of `init` for one root. Refuses an `init` that would choose another state than the team's.
    pub fn init_options(&self, root: &Path) -> Result<Vec<String>, BackendError> {
        if has_stale_backend(root) {
            return Err(BackendError::StaleCopy(root.into()));
        }
        let mut arguments = self.arguments.clone();
        let Some(mut backend) = Backend::of(root) else {
            return match arguments.is_empty() || is_terragrunt(root) {
                true => Ok(as_options(arguments)),
                false => Err(BackendError::NoBackend(root.into())),
            };
        };
        // The settings are the whole folder's, and each root of an export has a state of its own.
        if let Some((row, (_, name))) = backend.row().zip(export_around(root)) {
            let given = self.as_backend(&backend.kind);
            let own = given.with_place(|place| row.place_of_root(place, &name));
            if own
                .place()
                .zip(backend.place())
                .is_some_and(|(own, written)| own != written)
            {
                let (root, backend, place) = (root.into(), backend.describe(), row.place);
                return Err(BackendError::OtherState { root, backend, place });
            }
            let moved = own
                .settings
                .iter()
                .filter(|(name, value)| self.settings[*name] != **value);
            arguments.extend(moved.map(|(name, value)| format!("{name}={}", text_of(value))));
        }
        backend.settings.extend(self.settings.clone());
        if backend.lacks_place() && !is_set_up_elsewhere(root) {
            let (root, kind) = (root.into(), backend.kind);
            return Err(BackendError::NoPlace { root, kind });
        }
        Ok(as_options(arguments))
    }

    /// Those options for a command that is shown. It leaves the credentials to the environment.
    pub fn options_to_show(&self, root: &Path) -> Vec<String> {
        let is_credential = |option: &String| {
            let mut names = BACKEND_KINDS
                .iter()
                .flat_map(|kind| self.as_backend(kind.name).take_credentials().into_keys());
            names.any(|name| option.starts_with(&format!("-backend-config={name}=")))
        };
        let mut options = self.init_options(root).unwrap_or_default();
        options.retain(|option| !is_credential(option));
        options
    }

    /// Teaches the credentials among the settings, whichever backend they are for.
    pub fn learn_credentials(&self, sensitive: &mut SensitiveValues) {
        for kind in &BACKEND_KINDS {
            for setting in self.as_backend(kind.name).take_credentials().values() {
                let texts = scalars_in(setting).into_iter().filter_map(|(_, value)| value.as_str());
                texts.for_each(|text| sensitive.learn_credential(text));
            }
        }
    }

    fn as_backend(&self, kind: &str) -> Backend {
        Backend {
            kind: kind.into(),
            settings: self.settings.clone(),
        }
    }
}

impl std::fmt::Debug for BackendConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.settings.keys()).finish()
    }
}

fn as_options(arguments: Vec<String>) -> Vec<String> {
    arguments.iter().map(|it| format!("-backend-config={it}")).collect()
}

/// Whether `init` gets the backend's settings in a way that Landfall does not see, or has got them already.
fn is_set_up_elsewhere(root: &Path) -> bool {
    let has_options = std::env::var_os("TF_CLI_ARGS_init").is_some_and(|options| !options.is_empty());
    has_options || is_terragrunt(root) || matches!(state_place(root), StatePlace::Backend { is_initialised: true })
}

impl NewBackend {
    /// From the name of a type, and settings that are each KEY=VALUE or a file.
    pub fn parse(kind: &str, settings: &[String]) -> Result<Self, BackendError> {
        let known = || BACKEND_KINDS.map(|kind| kind.name).join(", ");
        let row = BackendKind::named(kind).ok_or_else(|| BackendError::UnknownKind(kind.into(), known()))?;
        Self::new(row, &BackendConfig::parse(settings)?)
    }

    /// What another root can take over of a backend. It still names the same state.
    pub fn like(mut shared: Backend) -> Self {
        let credentials = shared.take_credentials().into_keys().collect();
        shared.settings.retain(|_, value| !value.is_null());
        if let Some(row) = shared.row()
            && let Some(usual) = row.usual_place
        {
            shared.settings.entry(row.place.into()).or_insert(usual.into());
        }
        Self { shared, credentials }
    }

    /// The same, with the state of one root of the folder.
    pub fn for_root(&self, name: &str) -> Self {
        let mut own = self.clone();
        if let Some(row) = own.shared.row() {
            own.shared = own.shared.with_place(|place| row.place_of_root(place, name));
        }
        own
    }

    fn new(kind: &'static BackendKind, config: &BackendConfig) -> Result<Self, BackendError> {
        let mut shared = config.as_backend(kind.name);
        let credentials = shared.take_credentials();
        if let Some(setting) = kind.required().find(|setting| credentials.contains_key(*setting)) {
            return Err(BackendError::CredentialInPlace(setting));
        }
        let is_missing = |setting: &&str| shared.text(setting).is_none_or(str::is_empty);
        let missing: Vec<_> = kind.required().filter(is_missing).collect();
        if !missing.is_empty() {
            let (kind, settings) = (kind.name, missing.join(" and "));
            return Err(BackendError::Lacks { kind, settings });
        }
        if let Some((name, _)) = shared.settings.iter().find(|(_, value)| value.is_null()) {
            return Err(BackendError::NoLiteral(name.clone()));
        }
        Ok(Self {
            shared,
            credentials: credentials.into_keys().collect(),
        })
    }
}

/// On a command line, only a switch, a map or a list is written as HCL.
fn typed(value: &str) -> Value {
    if !value.starts_with(['{', '[']) && !matches!(value, "true" | "false") {
        return value.into();
    }
    let text = format!("setting = {value}\n");
    let parsed = outline(&text).unwrap_or_default();
    parsed.first().map_or(Value::Null, |entry| entry.literal(&text))
}

fn settings_in(path: &Path, text: &str) -> Result<BackendSettings, BackendError> {
    let faulty = |line| BackendError::Syntax {
        path: path.into(),
        line,
    };
    if path.extension().is_some_and(|ending| ending == "json") {
        return serde_json::from_str(text).map_err(|error| faulty(error.line()));
    }
    let entries = outline(text).map_err(|error| faulty(error.line))?;
    Ok(entries.iter().map(|it| (it.name.clone(), it.literal(text))).collect())
}
