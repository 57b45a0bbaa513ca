//! The table of other tools, and of the marks that they leave on objects. `config/tools.yaml` explains its keys.

use crate::object::Manager;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

static BUILT_IN: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("../../config/tools.yaml")).expect("a test reads this table"));

/// The user's rows, and then the built-in ones.
#[derive(Debug, Clone, Default)]
pub struct Tools(Arc<Vec<Tool>>);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tool {
    pub name: String,
    #[serde(default)]
    pub means: Meaning,
    pub leaving: Option<String>,
    pub asks: Option<ListKind>,
    #[serde(default)]
    pub leaves: Vec<String>,
    #[serde(default)]
    writes_as: Vec<String>,
    #[serde(default)]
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

    /// Whether this field manager is that of a tool which Terraform takes the place of.
    pub fn is_replaced_by_terraform(&self, manager: &Manager) -> bool {
        let name = manager.name.to_lowercase();
        let name = name.trim_end_matches(".exe");
        let fits = |pattern: &String| match pattern.to_lowercase().strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name.eq_ignore_ascii_case(pattern),
        };
        let mut patterns = self.meaning(Meaning::Managed).flat_map(|tool| &tool.writes_as);
        manager.subresource != "status" && patterns.any(fits)
    }

    pub fn meaning(&self, means: Meaning) -> impl Iterator<Item = &Tool> {
        self.0.iter().chain(&*BUILT_IN).filter(move |tool| tool.means == means)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::object::Object;

    #[test]
    fn a_row_of_the_users_adds_to_the_managers_that_terraform_replaces() {
        let rows = serde_yaml::from_str("[{name: Ours, writes-as: [Deployer-*]}]").expect("rows");
        let tools = Tools::with(rows, &mut |problem| panic!("{problem}"));
        for (manager, subresource, is_replaced) in [
            ("deployer-7", "", true),
            ("Helm.exe", "", true),
            ("kubectl-edit", "", true),
            ("kubectl-edit", "status", false),
            ("helm-operator", "", false),
        ] {
            let metadata = json!({"name": "a", "managedFields": [{"manager": manager, "subresource": subresource}]});
            let object = Object::new(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}));
            let managers = object.expect("an object").managers;
            assert_eq!(tools.is_replaced_by_terraform(&managers[0]), is_replaced, "{manager}");
        }
    }
}
