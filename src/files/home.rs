//! Paths that start with `~` for the home folder, so that they suit a whole team.

use std::env::home_dir;
use std::path::{Path, PathBuf};

pub fn expand_home(path: &Path) -> PathBuf {
    path.strip_prefix("~")
        .ok()
        .zip(home_dir())
        .map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

pub fn abbreviate_home(path: &Path) -> String {
    let inside = home_dir()
        .filter(|home| home.parent().is_some())
        .and_then(|home| path.strip_prefix(home).ok());
    inside.map_or_else(|| path.display().to_string(), |rest| format!("~/{}", rest.display()))
}
