//! Where a release's chart comes from, which Helm does not record.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const REBUILT: &str = "rebuilt";

use crate::files::{follow, real_path};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum ChartSource {
    /// The URL of a repository with an index.
    Repository(String),
    /// An OCI reference, with or without the chart's name at its end.
    Registry(String),
    /// The URL of one packaged chart, or an OCI reference to just one.
    Package(String),
    /// A chart's folder or package, from the output folder. It starts with a dot or a slash.
    Path(String),
    /// Written out from Helm's record.
    Rebuilt,
}

impl ChartSource {
    /// As a user types it, where a path is from the current folder. `folder` is the output folder.
    pub fn typed(text: &str, folder: &Path) -> Result<Self, String> {
        let text = text.trim();
        if text.contains("://") || text == REBUILT || text.is_empty() {
            return text.to_owned().try_into();
        }
        let chart = Path::new(text).canonicalize();
        let chart =
            chart.map_err(|_| format!("there is no folder {text}; write a URL, an oci:// reference or a path"))?;
        let way = pathdiff::diff_paths(&chart, real_path(folder)).unwrap_or(chart);
        let way = if way.is_relative() && !way.starts_with("..") {
            Path::new(".").join(way)
        } else {
            way
        };
        Ok(Self::Path(
            way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        ))
    }

    /// Where the path of a `Path` leads, also while the output folder is yet to be made.
    pub fn locate(path: &str, folder: &Path) -> PathBuf {
        follow(real_path(folder), Path::new(path))
    }
}

impl TryFrom<String> for ChartSource {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = text.trim_end_matches('/').to_owned();
        let has_login = |rest: &str| rest.split('/').next().is_some_and(|host| host.contains('@'));
        match url.split_once("://") {
            _ if text == REBUILT => Ok(Self::Rebuilt),
            _ if text.starts_with(['.', '/']) => Ok(Self::Path(text)),
            Some((_, rest)) if has_login(rest) => {
                Err("a chart's URL is committed, so it cannot hold a login; give that to `helm repo add`".into())
            }
            Some(("oci", _)) => Ok(Self::Registry(url)),
            Some(_) if url.ends_with(".tgz") => Ok(Self::Package(url)),
            Some(_) => Ok(Self::Repository(url)),
            None => Err("write a repository's URL, an oci:// reference, or a path such as ./charts/shop".into()),
        }
    }
}

impl fmt::Display for ChartSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repository(text) | Self::Registry(text) | Self::Package(text) | Self::Path(text) => f.write_str(text),
            Self::Rebuilt => f.write_str(REBUILT),
        }
    }
}

impl From<ChartSource> for String {
    fn from(source: ChartSource) -> Self {
        source.to_string()
    }
}
