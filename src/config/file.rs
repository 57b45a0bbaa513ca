//! The user's config file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::spelt::{Several, Spelt};
use super::theme::Styles;
use super::{Action, Key, Keymap, Overrides, Theme, Tool, Tools};
use crate::diagnostic::{Code, Diagnostic};

#[derive(Debug, Clone)]
pub struct Config {
    pub export: Overrides,
    pub keys: Keymap,
    pub theme: Theme,
    pub mouse: bool,
    /// Whether the screen runs a plan after each save.
    pub verify: bool,
    pub tools: Tools,
    /// Whether a mistake may have cost a setting that says where secrets go, or whose an object is.
    pub is_unsafe: bool,
}

/// A section whose lines are all commented out is null.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    export: Option<Overrides>,
    keys: Option<BTreeMap<Spelt<Action>, Several<Key>>>,
    theme: Option<String>,
    styles: Option<Styles>,
    mouse: Option<bool>,
    verify: Option<bool>,
    tools: Option<Vec<Tool>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            export: Overrides::default(),
            keys: Keymap::default(),
            theme: Theme::default(),
            mouse: true,
            verify: true,
            tools: Tools::default(),
            is_unsafe: false,
        }
    }
}

impl Config {
    /// `LANDFALL_CONFIG`, or else `landfall/config.yaml` in the system's place for configuration.
    pub fn path() -> Option<PathBuf> {
        let set = |name| {
            std::env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let folder = || set("XDG_CONFIG_HOME").or_else(|| Some(directories::BaseDirs::new()?.config_dir().into()));
        set("LANDFALL_CONFIG").or_else(|| Some(folder()?.join("landfall/config.yaml")))
    }

    pub fn load() -> (Self, Vec<Diagnostic>) {
        let (mut config, warnings) = Self::path()
            .filter(|path| path.exists())
            .map(|path| Self::read(&path))
            .unwrap_or_default();
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            config.theme = Theme::colourless();
        }
        (config, warnings)
    }

    /// A mistake in the file comes back as a warning that names the line.
    pub fn read(path: &Path) -> (Self, Vec<Diagnostic>) {
        let (usual, mut warnings) = (Self::default(), Vec::new());
        let written = read_yaml(path, &mut warnings).or_else(|| without_the_screens_settings(path));
        let is_unsafe = written.is_none();
        let written: Written = written.unwrap_or_default();
        let chosen = written
            .keys
            .into_iter()
            .flatten()
            .map(|(Spelt(action), Several(keys))| (action, keys))
            .collect();
        let keys = Keymap::with(&chosen, &mut |problem| {
            warnings.push(Code::Config.says(format!("{}: keys: {problem}", path.display())))
        });
        let named = written.theme.map(|name| {
            let file = path.with_file_name("themes").join(format!("{name}.yaml"));
            Styles::built_in(&name)
                .filter(|_| !file.exists())
                .or_else(|| read_yaml(&file, &mut warnings))
                .unwrap_or_default()
        });
        let tools = Tools::with(written.tools.unwrap_or_default(), &mut |problem| {
            warnings.push(Code::Config.says(format!("{}: tools: {problem}", path.display())))
        });
        let config = Self {
            export: written.export.unwrap_or_default(),
            keys,
            theme: named.into_iter().chain(written.styles).fold(usual.theme, Theme::with),
            mouse: written.mouse.unwrap_or(usual.mouse),
            verify: written.verify.unwrap_or(usual.verify),
            tools,
            is_unsafe,
        };
        (config, warnings)
    }
}

/// For a file with a mistake. `None` unless that lies in what only the screen reads.
fn without_the_screens_settings(path: &Path) -> Option<Written> {
    let mut sections: serde_yaml::Mapping = read_yaml(path, &mut Vec::new())?;
    for name in ["keys", "theme", "styles", "mouse", "verify"] {
        sections.remove(name);
    }
    serde_yaml::from_value(sections.into()).ok()
}

fn read_yaml<T: DeserializeOwned + Default>(path: &Path, warnings: &mut Vec<Diagnostic>) -> Option<T> {
    let bytes = std::fs::read(path).map_err(|error| error.kind().to_string());
    let parsed = bytes.and_then(|bytes| {
        serde_yaml::from_str::<Option<T>>(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| {
            // The reader names no place at the very start of a file.
            let message = error.to_string();
            if message.contains(" at line ") {
                message
            } else {
                format!("{message} at line 1")
            }
        })
    });
    let warn = |problem: &String| warnings.push(Code::Config.says(format!("{}: {problem}", path.display())));
    parsed.inspect_err(warn).ok().map(Option::unwrap_or_default)
}
