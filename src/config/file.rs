//! The user's config file.

use std::path::PathBuf;

use serde::Deserialize;

use super::Overrides;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub export: Overrides,
}

impl Config {
    /// `LANDFALL_CONFIG`, or else `landfall/config.yaml` in the system's place for configuration.
    pub fn path() -> Option<PathBuf> {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = || set("XDG_CONFIG_HOME").or_else(|| Some(directories::BaseDirs::new()?.config_dir().into()));
        set("LANDFALL_CONFIG").or_else(|| Some(folder()?.join("landfall/config.yaml")))
    }

    /// A mistake in the file never stops the program: it comes back as a warning that names the line.
    pub fn load() -> (Self, Vec<String>) {
        let Some(path) = Self::path().filter(|path| path.exists()) else { return Default::default() };
        let text = std::fs::read_to_string(&path).map_err(|error| error.to_string());
        match text.and_then(|text| serde_yaml::from_str::<Option<Self>>(&text).map_err(|error| error.to_string())) {
            Ok(config) => (config.unwrap_or_default(), Vec::new()),
            Err(problem) => (Self::default(), vec![format!("{}: {problem}; the defaults are used", path.display())]),
        }
    }
}
