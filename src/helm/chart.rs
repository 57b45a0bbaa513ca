//! Finding a release's chart: where the user said, else in Helm's cache, else in the record itself.

use std::path::Path;

use super::rebuild::rebuild;
use super::repositories::Repositories;
use crate::finding::ChartSource;
use crate::object::{Release, read_documents, spelling};

/// Folders that Landfall may add to a root later.
const OWN_FOLDERS: [&str; 4] = ["values", "charts", "files", "crds"];

pub struct Chart {
    /// That of a registry is without the chart's name.
    pub source: ChartSource,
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
                source: ChartSource::Rebuilt,
                login: None,
                files,
            })
        };
        if decided == Some(&ChartSource::Rebuilt)
            && let Ok(chart) = rebuilt()
        {
            return Ok(chart);
        }
        let source = match decided {
            Some(ChartSource::Registry(reference)) => ChartSource::Registry(registry_of(reference, name).into()),
            Some(source) if *source != ChartSource::Rebuilt => source.clone(),
            _ => match &repositories.having(release)[..] {
                [only] => only.clone(),
                [] => return rebuilt().map_err(|why| format!("no repository in Helm's cache has it, and {why}")),
                several => {
                    let urls: Vec<_> = several.iter().map(ToString::to_string).collect();
                    return Err(format!("several repositories have it: {}", urls.join(", ")));
                }
            },
        };
        match &source {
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
        let login = repositories
            .with_login(&source)
            .map(|repository| repository.name.clone());
        Ok(Self {
            source,
            login,
            files: Vec::new(),
        })
    }
}

/// People write a reference with the chart's name, and perhaps a tag, as they do for `helm install`.
fn registry_of<'a>(reference: &'a str, chart: &str) -> &'a str {
    match reference.rsplit_once('/') {
        Some((registry, last)) if last.split([':', '@']).next() == Some(chart) && registry != "oci:/" => registry,
        _ => reference,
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
