//! A line that the user types, with its completions and what is wrong with it.

use std::sync::Arc;

use serde_json::Value;

use super::{State, TypedLine};
use crate::config::SecretMode;
use crate::diagnostic::ChartSource;
use crate::object::ObjectId;
use crate::terraform::{BACKEND_KINDS, BackendKind};
use crate::workspace::WorkspaceError;

/// No namespace can have this name.
pub const ALL_NAMESPACES: &str = "(all)";
const COMMANDS: [(&str, &str); 5] = [
    ("all", "every kind together"),
    ("ns", "switch namespace"),
    ("ctx", "switch context"),
    ("module", "one module from several environments"),
    ("q", "quit"),
];

pub const SECRET_PLACES: [(&str, SecretMode, &str); 2] = [
    ("file", SecretMode::File, "in a file that git ignores, and in the state"),
    (
        "write-only",
        SecretMode::WriteOnly,
        "in that file only; needs Terraform 1.11",
    ),
];

/// A setting that the backend does not need, and that is worth a question, with the value that it has otherwise.
pub fn with_a_default(kind: &BackendKind) -> Option<(&'static str, &'static str)> {
    (kind.name == "kubernetes").then_some(("namespace", "default"))
}

pub struct Prompt {
    pub purpose: Purpose,
    pub line: TypedLine,
    /// Which completion is highlighted.
    pub pick: usize,
}

#[derive(Clone, PartialEq)]
pub enum Purpose {
    Jump,
    Namespace,
    Context,
    Filter,
    Search,
    Rename(Arc<ObjectId>),
    /// Where a release's chart is.
    Chart(ObjectId),
    /// Another value for a field that now has `present`.
    Value {
        present: Value,
        for_all: bool,
    },
    Folder,
    /// The name of the module's variable under the cursor.
    Variable,
    /// Where the state is to live.
    Backend,
    /// `name` is `None` for any further one. `given` has those so far, as `--backend-config` takes them.
    BackendSetting {
        kind: &'static BackendKind,
        name: Option<&'static str>,
        given: Vec<String>,
    },
    /// Where the values of the Secrets are to live.
    Secrets,
}

pub struct Completion {
    pub text: String,
    pub remark: String,
}

impl Prompt {
    pub fn lead(&self) -> String {
        let fixed = match self.purpose {
            Purpose::BackendSetting {
                kind, name: Some(name), ..
            } => {
                let default = with_a_default(kind).filter(|(setting, _)| *setting == name);
                let hint = match default {
                    Some((_, value)) => format!(" (Enter for {value})"),
                    None if name == "secret_suffix" => " (any name)".into(),
                    None => String::new(),
                };
                return format!("The {} backend's {name}{hint}: ", kind.name);
            }
            Purpose::BackendSetting { .. } => "Another setting, as KEY=VALUE (Enter if none): ",
            Purpose::Backend => "Where is Terraform's state to live? ",
            Purpose::Secrets => "Where are the Secrets' values to live? ",
            Purpose::Jump => ":",
            Purpose::Namespace => "Namespace: ",
            Purpose::Context => "Context: ",
            Purpose::Filter | Purpose::Search => "/",
            Purpose::Rename(_) => "Label: ",
            Purpose::Chart(_) => "Chart (URL, oci:// or folder): ",
            Purpose::Value { .. } => "Value: ",
            Purpose::Folder => "Folder: ",
            Purpose::Variable => "Name: ",
        };
        fixed.into()
    }

    /// Exact matches first, then those that start with the text, then those that hold it.
    pub fn completions(&self, state: &State) -> Vec<Completion> {
        let typed = self.line.text.trim().to_lowercase();
        let mut ranked = Vec::new();
        let mut offer = |text: &str, remark: String, is_exact: bool, is_minor: bool| {
            if let Some(at) = text.to_lowercase().find(&typed).or(is_exact.then_some(0)) {
                ranked.push((
                    (!is_exact, at > 0, is_minor),
                    Completion {
                        text: text.into(),
                        remark,
                    },
                ));
            }
        };
        let now = |is_current: bool| if is_current { "current" } else { "" }.to_owned();
        match self.purpose {
            Purpose::Jump => {
                COMMANDS
                    .iter()
                    .for_each(|(name, remark)| offer(name, (*remark).into(), *name == typed, false));
                for kind in state.link.store.iter().flat_map(|store| &store.discovery.kinds) {
                    let count = state
                        .kinds
                        .counts
                        .get(kind)
                        .and_then(|count| count.as_ref().ok())
                        .map(|count| count.taken)
                        .filter(|taken| *taken > 0);
                    let remark = kind
                        .short_names
                        .iter()
                        .cloned()
                        .chain(count.map(|count| format!("({count})")));
                    offer(
                        &kind.resource(),
                        remark.collect::<Vec<_>>().join(" "),
                        kind.answers_to(&typed),
                        count.is_none(),
                    );
                }
            }
            Purpose::Namespace => {
                offer(
                    ALL_NAMESPACES,
                    now(state.namespace.is_none()),
                    typed == "all" && !state.namespaces.contains(&typed),
                    false,
                );
                for name in &state.namespaces {
                    offer(name, now(state.namespace.as_ref() == Some(name)), *name == typed, false);
                }
                if !typed.is_empty() && !state.namespaces.contains(&typed) {
                    offer(&typed, "as typed".into(), false, true);
                }
            }
            Purpose::Context => {
                for name in &state.link.contexts {
                    offer(
                        name,
                        now(*name == state.link.name),
                        *name == self.line.text.trim(),
                        false,
                    );
                }
            }
            Purpose::Backend => {
                for kind in &BACKEND_KINDS {
                    offer(
                        kind.name,
                        "a backend, which a team shares".into(),
                        kind.name == typed,
                        false,
                    );
                }
                offer(
                    "local",
                    "a file on this machine, for one person".into(),
                    typed == "local",
                    false,
                );
            }
            Purpose::Secrets => {
                for (name, _, remark) in SECRET_PLACES {
                    offer(name, remark.into(), name == typed, false);
                }
            }
            _ => {}
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, completion)| completion).collect()
    }

    /// The text as a value of the type that the field has.
    pub fn value(&self) -> Option<Value> {
        match &self.purpose {
            Purpose::Value {
                present: Value::String(_),
                ..
            } => Some(self.line.text.as_str().into()),
            Purpose::Value { present, .. } => serde_json::from_str(&self.line.text)
                .ok()
                .filter(|value| present.is_null() || std::mem::discriminant(value) == std::mem::discriminant(present)),
            _ => None,
        }
    }

    pub fn problem(&self, state: &State) -> Option<String> {
        match &self.purpose {
            Purpose::Rename(id) => {
                let job_context = state.job_context()?;
                Some(
                    match job_context
                        .naming
                        .labels
                        .check(&job_context.folder.workspace, id, &self.line.text)
                        .err()?
                    {
                        WorkspaceError::BadLabel { problem, .. } => problem.into(),
                        other => other.to_string(),
                    },
                )
            }
            Purpose::Value { present, .. } if self.value().is_none() => Some(format!("write a value like {present}")),
            Purpose::Chart(_) if self.line.text.is_empty() => None,
            Purpose::Chart(_) => ChartSource::typed(&self.line.text, &state.output.path).err(),
            Purpose::Backend | Purpose::Secrets if self.completions(state).is_empty() => {
                Some("choose one of the list".into())
            }
            Purpose::BackendSetting { name: None, .. } if self.line.text.trim().is_empty() => None,
            Purpose::BackendSetting { name: None, .. } if !self.line.text.contains('=') => {
                Some("write KEY=VALUE".into())
            }
            Purpose::BackendSetting { kind, name, .. } if with_a_default(kind).map(|it| it.0) == *name => None,
            Purpose::BackendSetting { .. } if self.line.text.trim().is_empty() => Some("the backend needs it".into()),
            Purpose::Folder if self.line.text.trim().is_empty() => Some("write the path of a folder".into()),
            _ => None,
        }
    }
}
