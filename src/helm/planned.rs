//! Rendering a release as a plan describes it, and telling whether a local chart is still the one that is installed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::program::{Helm, Mode, Rendering};
use crate::compare::{UNKNOWN, same_values};
use crate::object::{ChartFile, Object, ObjectId, Release, items, read_documents, spelling, text_of};

/// The files of a chart that Helm's record has in fields of their own.
const RECORDED_APART: [&str; 4] = ["Chart.yaml", "Chart.lock", "values.yaml", "values.schema.json"];

/// A `helm_release` of a plan.
pub struct PlannedRelease<'a> {
    pub id: &'a ObjectId,
    pub attributes: &'a Value,
    /// Merged into one map.
    pub values: &'a Value,
    /// The root module, from which its paths lead.
    pub root: &'a Path,
}

impl PlannedRelease<'_> {
    /// The folder of its chart, where that is on this machine.
    pub fn local_chart(root: &Path, attributes: &Value) -> Option<PathBuf> {
        let (chart, repository) = (text_of(&attributes["chart"]), text_of(&attributes["repository"]));
        let path = root.join(repository).join(chart);
        path.join("Chart.yaml")
            .is_file()
            .then(|| std::path::absolute(path).ok())
            .flatten()
    }

    /// The arguments that name its chart, the last of which follows the release's name.
    fn chart_arguments(&self) -> (Vec<String>, String) {
        let [chart, repository, version] =
            ["chart", "repository", "version"].map(|name| text_of(&self.attributes[name]));
        let mut flags = Vec::from_iter((!["", UNKNOWN].contains(&version)).then(|| format!("--version={version}")));
        flags.extend((self.attributes["devel"] == true).then(|| "--devel".to_owned()));
        let is_index = repository.starts_with("http://") || repository.starts_with("https://");
        flags.extend(is_index.then(|| format!("--repo={repository}")));
        let chart = match is_index || repository.is_empty() {
            true => chart.to_owned(),
            false => format!("{}/{chart}", repository.trim_end_matches('/')),
        };
        (flags, chart)
    }

    /// The whole numbers of `set`, which a file of values would hand to the chart as floats.
    fn integer_settings(attributes: &Value) -> impl Iterator<Item = (&str, i64)> {
        let settings = items(&attributes["set"])
            .iter()
            .filter(|it| text_of(&it["type"]) != "string");
        settings.filter_map(|it| {
            let (text, number) = (text_of(&it["value"]), text_of(&it["value"]).parse::<i64>().ok()?);
            (number.to_string() == text).then_some((text_of(&it["name"]), number))
        })
    }
}

impl Helm {
    /// The objects that the apply would render. `installed` is `None` for an install. Fails with the reason.
    pub async fn render_planned(
        &self,
        planned: &PlannedRelease<'_>,
        installed: Option<&Release>,
    ) -> Result<Vec<Object>, String> {
        let attributes = planned.attributes;
        let post_renderer = attributes["postrender"].get(0).unwrap_or(&attributes["postrender"]);
        if !text_of(&post_renderer["binary_path"]).is_empty() {
            return Err("it has a post-renderer, which Landfall does not run".into());
        }
        if attributes["chart"] == UNKNOWN || attributes["repository"] == UNKNOWN {
            return Err("only the apply will tell its chart".into());
        }
        let (mut flags, chart) = planned.chart_arguments();
        let keeps_or_resets = [("reset_values", "--reset-values"), ("reuse_values", "--reuse-values")];
        let wanted = keeps_or_resets
            .into_iter()
            .filter(|(name, _)| installed.is_some() && attributes[*name] == true);
        flags.extend(wanted.map(|(_, flag)| flag.to_owned()));
        flags.extend(
            PlannedRelease::integer_settings(attributes).map(|(name, number)| format!("--set={name}={number}")),
        );
        let rendering = Rendering {
            mode: installed.map_or(Mode::Install, |_| Mode::Upgrade),
            id: planned.id,
            is_in_config_maps: installed.is_some_and(|release| release.is_in_config_maps),
            values: planned.values,
            chart: chart.as_ref(),
            flags,
        };
        self.render(planned.root, rendering).await
    }
}

/// Whether the folder has just the templates, files and defaults that Helm has recorded. It records no subcharts.
pub fn is_as_recorded(folder: &Path, release: &Release) -> bool {
    let chart = &release.chart;
    let is_unchanged = |file: &ChartFile| {
        let on_disk = std::fs::read(folder.join(&file.name)).ok();
        on_disk.is_some_and(|bytes| BASE64_STANDARD.encode(bytes) == file.data.as_deref().unwrap_or_default())
    };
    let files_in = |name: &str| {
        let is_visible =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(folder.join(name)).into_iter().filter_entry(is_visible);
        entries.flatten().filter(|entry| entry.file_type().is_file())
    };
    let read_yaml = |name: &str| {
        let text = std::fs::read_to_string(folder.join(name)).unwrap_or_default();
        read_documents(&text).into_iter().flatten().next().map(|it| it.value)
    };
    let [defaults, recorded] = [read_yaml("values.yaml"), chart.values.clone()]
        .map(|values| values.filter(|it| !it.is_null()).unwrap_or(serde_json::json!({})));
    let metadata = read_yaml("Chart.yaml").unwrap_or_default();
    let has_same = |key: &str| metadata.get(key).map(spelling) == chart.metadata.get(key).map(spelling);

    // A file that Helm has not recorded matters only to a template that looks for files.
    let mut templates = chart.templates.iter().flatten();
    let looks_for_files = templates.any(|it| it.text().is_some_and(|text| text.contains(".Files")));
    let recorded_files = || chart.templates.iter().chain(&chart.files).flatten();
    let names = recorded_files().map(|it| it.name.as_str()).chain(RECORDED_APART);
    let known: HashSet<_> = names.map(|name| folder.join(name)).collect();
    let searched = if looks_for_files { "" } else { "templates" };

    recorded_files().all(is_unchanged)
        && files_in(searched).all(|file| known.contains(file.path()))
        && files_in("charts").next().is_none()
        && same_values(&defaults, &recorded)
        && ["name", "version", "appVersion"].into_iter().all(has_same)
}
