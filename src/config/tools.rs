//! The table of other tools, and of the marks that they leave on objects. `config/tools.yaml` explains its keys.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;

static BUILT_IN: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("../../config/tools.yaml")).expect("a test reads this table"));

/// The user's rows, and then the built-in ones.
#[derive(Debug, Clone, Default)]
pub struct Tools(Arc<Vec<Tool>>);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    #[serde(default)]
    pub means: Meaning,
    pub leaving: Option<String>,
    pub asks: Option<ListKind>,
    #[serde(default)]
    pub leaves: Vec<String>,
    pub marks: Vec<ToolMark>,
}

/// Where a tool lists the objects that it keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ListKind {
    ArgoCdApplication,
    FluxKustomization,
    FluxHelmRelease,
    HelmRecord,
}

/// What a tool's mark says of an object.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    #[default]
    Managed,
    Generated,
    Terraform,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ToolMark {
    pub key: Option<String>,
    pub manager: Option<String>,
    pub kind: Option<String>,
    pub called: Option<String>,
    pub in_files: bool,
}

impl Tools {
    /// A mark that asks for nothing would fit every object, so it is dropped with a warning.
    pub(super) fn with(mut rows: Vec<Tool>, warn: &mut dyn FnMut(String)) -> Self {
        let asks_something = |mark: &ToolMark| mark.key.is_some() || mark.manager.is_some() || mark.kind.is_some();
        for tool in rows.iter_mut().filter(|tool| !tool.marks.iter().all(asks_something)) {
            warn(format!(
                "a mark of {} has no key, manager or kind, and is not used",
                tool.name
            ));
            tool.marks.retain(asks_something);
        }
        Self(Arc::new(rows))
    }

    pub fn meaning(&self, means: Meaning) -> impl Iterator<Item = &Tool> {
        self.0.iter().chain(&*BUILT_IN).filter(move |tool| tool.means == means)
    }
}
