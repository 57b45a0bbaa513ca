//! What `--backend` and `--backend-config` say, for a new block and for `init`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::backend_block::{Backend, BackendSettings};
use super::backend_kinds::BackendKind;
use super::disk::read;
use super::home::expand_home;
use super::line_ends::normalised;
use crate::hcl::{is_identifier, outline};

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
    pub(super) shared: Backend,
    /// The names of the settings that were given, and must not be committed.
    pub(super) credentials: Vec<String>,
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

    fn as_backend(&self, kind: &str) -> Backend {
        Backend {
            kind: kind.into(),
            settings: self.settings.clone(),
        }
    }
}

impl NewBackend {
    pub fn new(kind: &'static BackendKind, config: &BackendConfig) -> Result<Self, BackendError> {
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
