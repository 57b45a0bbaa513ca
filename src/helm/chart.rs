//! Finding a release's chart: where the user said, else in Helm's cache, else in the record itself.

use std::path::Path;

use super::rebuild::rebuild;
use super::repositories::Repositories;
use crate::diagnostic::ChartSource;
use crate::object::{Release, read_documents, spelling};

/// Folders that Landfall may add to a root later.
const OWN_FOLDERS: [&str; 4] = ["values", "charts", "files", "crds"];

pub struct Chart {
    /// As the HCL has it, so that of a registry is without the chart's name.
    pub source: ChartSource,
    /// As `landfall.yaml` has it, so that it leads to the same chart again.
    pub recorded: ChartSource,
    /// As Helm is asked for it. `None` where the source names one package.
    pub version: Option<String>,
    /// Whether nobody has named the source, and Helm's cache has told it.
    pub is_inferred: bool,
    /// Helm's name for its repository, where Helm logs in to that.
    pub login: Option<String>,
    /// Of a rebuilt chart, by their paths in it.
    pub files: Vec<(String, String)>,
}

impl Chart {
    /// `root` is the module in the output folder that the release goes to. Fails with the reason.
    pub fn find(
        release: &Release,
        history: &[&Release],
        decided: Option<&ChartSource>,
        repositories: &Repositories,
        [folder, root]: [&Path; 2],
    ) -> Result<Self, String> {
        let name = release.chart.name();
        let rebuilt = || {
            rebuild(release, history).map(|files| Self {
                files,
                ..Self::at(ChartSource::Rebuilt, release)
            })
        };
        if decided == Some(&ChartSource::Rebuilt)
            && let Ok(chart) = rebuilt()
        {
            return Ok(chart);
        }
        let mut chart = match decided {
            Some(ChartSource::Registry(reference)) => Self::in_registry(reference, release),
            Some(source) if *source != ChartSource::Rebuilt => Self::at(source.clone(), release),
            _ => match &repositories.having(release)[..] {
                [only] => Self {
                    is_inferred: true,
                    ..Self::at(only.clone(), release)
                },
                [] => return rebuilt().map_err(|why| format!("no repository in Helm's cache has it, and {why}")),
                several => {
                    let urls: Vec<_> = several.iter().map(ToString::to_string).collect();
                    return Err(format!("several repositories have it: {}", urls.join(", ")));
                }
            },
        };
        match &chart.source {
            ChartSource::Path(path) => {
                check_local(&ChartSource::locate(path, folder), release).map_err(|why| format!("{path} {why}"))?
            }
            // With only a Chart.yaml in that path, an upgrade deletes every object.
            ChartSource::Repository(_) if root.join(name).exists() || OWN_FOLDERS.contains(&name) => {
                return Err(format!(
                    "Terraform would take {} for it, whatever the repository",
                    root.join(name).display()
                ));
            }
            _ => {}
        }
        chart.login = repositories.with_login(&chart.source).map(|it| it.name.clone());
        Ok(chart)
    }

    pub fn at(source: ChartSource, release: &Release) -> Self {
        Self {
            recorded: source.clone(),
            source,
            version: Some(release.chart.version().into()),
            is_inferred: false,
            login: None,
            files: Vec::new(),
        }
    }

    /// People write a reference with or without the chart's name, and perhaps with a tag or a digest.
    fn in_registry(reference: &str, release: &Release) -> Self {
        let (name, version) = (release.chart.name(), release.chart.version());
        let parts = reference.rsplit_once('/').filter(|(registry, _)| *registry != "oci:/");
        let (registry, selector) = match parts.and_then(|(registry, last)| Some((registry, last.strip_prefix(name)?))) {
            Some((registry, selector)) if selector.is_empty() || selector.starts_with([':', '@']) => {
                (registry, selector)
            }
            _ => (reference, ""),
        };
        // A tag cannot hold the `+` of a version.
        let tag = selector.strip_prefix(':').map(|tag| tag.replace('_', "+"));
        let is_of_version = |tag: &String| tag.trim_start_matches('v') == version.trim_start_matches('v');
        let mut chart = Self::at(ChartSource::Registry(registry.into()), release);
        match tag {
            Some(tag) if is_of_version(&tag) => chart.version = Some(tag),
            _ if selector.is_empty() => {}
            _ => (chart.source, chart.version) = (ChartSource::Package(reference.into()), None),
        }
        // The short form will do only where it cannot be taken for a longer one, and no tag is lost with it.
        if registry.ends_with(&format!("/{name}")) || chart.version.as_deref() != Some(version) {
            let selector = if chart.version.as_deref() == Some(version) {
                ""
            } else {
                selector
            };
            chart.recorded = ChartSource::Registry(format!("{registry}/{name}{selector}"));
        }
        chart
    }
}

/// A package is left to the proof and the plan.
fn check_local(path: &Path, release: &Release) -> Result<(), String> {
    if path.is_file() {
        return Ok(());
    }
    let text = std::fs::read_to_string(path.join("Chart.yaml")).map_err(|_| "has no Chart.yaml")?;
    let document = read_documents(text.trim_start_matches('\u{feff}'))
        .into_iter()
        .flatten()
        .next();
    let metadata = document.ok_or("has a Chart.yaml that is not valid YAML")?.value;
    let [name, version] = ["name", "version"].map(|key| spelling(&metadata[key]));
    match (name.as_str(), version.as_str()) == (release.chart.name(), release.chart.version()) {
        true => Ok(()),
        false => Err(format!("holds {name} {version}")),
    }
}
