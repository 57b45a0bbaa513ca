//! A `backend` block: reading one from a root's files, and printing one.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::backend_kinds::BackendKind;
use super::code::files_that;
use crate::hcl::{Entry, Expr, Node, print};
use crate::object::{entries, items, text_of};
use crate::secret::CredentialSearch;
use crate::secret::without_login;

/// The `http` backend locks at addresses of their own, which have to go with the state's.
const LOCK_ADDRESSES: [&str; 2] = ["lock_address", "unlock_address"];

/// By name. What is no literal is null.
pub type BackendSettings = BTreeMap<String, Value>;

#[derive(Clone, PartialEq)]
pub struct Backend {
    /// Its type, or `cloud` for a cloud block.
    pub kind: String,
    pub settings: BackendSettings,
}

impl Backend {
    /// The one that Terraform would use.
    pub fn of(root: &Path) -> Option<Self> {
        Self::among(root, |_| true)
    }

    /// The one that the root's files give, of those whose name passes the test.
    pub fn among(root: &Path, counts: impl Fn(&str) -> bool) -> Option<Self> {
        let files = files_that(root, may_have_settings);
        let mut overrides_first = files.iter().rev().filter(|file| counts(&file.path));
        overrides_first.find_map(|file| Self::in_blocks(&file.blocks, &file.text))
    }

    pub fn in_blocks(blocks: &[Entry], text: &str) -> Option<Self> {
        let mut settings = blocks
            .iter()
            .filter(|block| block.name == "terraform")
            .flat_map(|block| &block.children);
        let block = settings.find(|setting| matches!(setting.name.as_str(), "backend" | "cloud"))?;
        let settings = block.children.iter().map(|it| (it.name.clone(), it.literal(text)));
        Some(Self {
            kind: block.labels.first().unwrap_or(&block.name).clone(),
            settings: settings.collect(),
        })
    }

    pub fn row(&self) -> Option<&'static BackendKind> {
        BackendKind::named(&self.kind)
    }

    pub fn text(&self, setting: &str) -> Option<&str> {
        self.settings.get(setting)?.as_str()
    }

    /// What tells its state from the backend's others, where the block says that.
    pub fn place(&self) -> Option<&str> {
        self.text(self.row()?.place)
    }

    /// Whether `init` would fail, or take a default state that may be someone else's.
    pub(super) fn lacks_place(&self) -> bool {
        match self.row().filter(|row| row.usual_place.is_some()) {
            Some(row) => !self.settings.contains_key(row.place),
            None if self.kind == "local" => !self.settings.contains_key("path"),
            // A cloud block takes its settings from the environment, and fails without them.
            None => self.settings.is_empty() && self.kind != "cloud",
        }
    }

    /// The same backend with another state. `moved` makes the new place from the old one.
    pub fn with_place(mut self, moved: impl Fn(&str) -> String) -> Self {
        let Some((row, old)) = self.row().zip(self.place().map(str::to_owned)) else {
            return self;
        };
        for setting in LOCK_ADDRESSES.into_iter().chain([row.place]) {
            let Some(value) = self.text(setting) else { continue };
            let new = match value.strip_prefix(&old) {
                Some(rest) => moved(&old) + rest,
                None => moved(value),
            };
            self.settings.insert(setting.into(), new.into());
        }
        self
    }

    /// Takes out the settings that must not be committed, and gives them.
    pub fn take_credentials(&mut self) -> BackendSettings {
        let row = self.row();
        let is_credential = |name: &String, value: &mut Value| {
            let is_listed = row.is_some_and(|row| row.credentials.iter().any(|(setting, _)| setting == name));
            let is_place = row.is_some_and(|row| row.required().any(|setting| setting == name));
            let is_switch = value.is_boolean();
            let setting = Value::from_iter([(name.clone(), value.clone())]);
            // A login plugin's block has arguments and variables of any name.
            is_listed
                || name == "exec"
                || has_credential_in_url(text_of(value))
                || !is_place && !is_switch && !CredentialSearch::widely(&setting).is_empty()
        };
        self.settings.extract_if(.., is_credential).collect()
    }

    pub fn print(&self) -> String {
        let settings = self.settings.iter().map(|(name, value)| Node::new(name, code(value)));
        let mut settings: Vec<_> = settings.collect();
        settings.sort_by_key(|node| !node.value.children().is_empty());
        let backend = Node::block(format!("backend \"{}\"", self.kind), settings);
        print(&Node::block("terraform", vec![backend])).text
    }

    /// Such as `the s3 backend (bucket "states", key "prod.tfstate")`. It names no credential.
    pub fn describe(&self) -> String {
        let names = self.row().into_iter().flat_map(BackendKind::required);
        let names = ["organization", "namespace"].into_iter().chain(names);
        let named = names.filter_map(|name| Some(format!("{name} {:?}", without_login(self.text(name)?))));
        match named.collect::<Vec<_>>().join(", ") {
            named if named.is_empty() => format!("the {} backend", self.kind),
            named => format!("the {} backend ({named})", self.kind),
        }
    }
}

fn has_credential_in_url(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("://") else {
        return false;
    };
    let has_login = rest.split('/').next().is_some_and(|host| host.contains('@'));
    let mut parameters = rest.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
    let is_credential = |parameter: &str| {
        let name = parameter.split('=').next().unwrap_or_default();
        crate::secret::names_a_credential(name) || name == "sig" || name.to_lowercase().ends_with("signature")
    };
    has_login || parameters.any(is_credential)
}

fn code(value: &Value) -> Expr {
    match value {
        Value::Object(_) => Expr::Map(entries(value).map(|(key, it)| Node::new(key, code(it))).collect()),
        Value::Array(_) => Expr::List(items(value).iter().map(|it| Node::new("", code(it))).collect()),
        scalar => Expr::scalar(scalar),
    }
}

/// Whether a file's text may have a `terraform` block, in either syntax.
pub(super) fn may_have_settings(text: &str) -> bool {
    let opens_them = |line: &str| {
        line.trim_start_matches(['\u{feff}', ' ', '\t'])
            .starts_with("terraform")
    };
    let is_json = text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
    text.contains("terraform") && (is_json || text.lines().any(opens_them))
}
