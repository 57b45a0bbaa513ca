//! Rendering a release as a plan describes it, and telling whether a local chart is still the one that is installed.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::program::{Helm, run};
use crate::compare::{UNKNOWN, same_values};
use crate::object::{ChartFile, Object, ObjectId, Release, items, objects_in, read_documents, text_of, yaml_text};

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
        let mut command = self.command(planned.root);
        let is_in_config_maps = installed.is_some_and(|release| release.is_in_config_maps);
        command.env("HELM_DRIVER", if is_in_config_maps { "configmap" } else { "secret" });
        match installed {
            None => command.args(["template", "--no-hooks"]),
            Some(_) => command.args(["upgrade", "--dry-run=server", "--output=json"]),
        };
        let keeps_or_resets = [("reset_values", "--reset-values"), ("reuse_values", "--reuse-values")];
        let wanted = keeps_or_resets
            .into_iter()
            .filter(|(name, _)| installed.is_some() && attributes[*name] == true);
        command.args(wanted.map(|(_, flag)| flag));
        let (flags, chart) = planned.chart_arguments();
        // The values hold passwords, so they are in no file and no argument.
        command
            .args(flags)
            .arg("--values=-")
            .arg(format!("--namespace={}", planned.id.namespace));
        command
            .args(PlannedRelease::integer_settings(attributes).map(|(name, number)| format!("--set={name}={number}")));
        command.args(["--", &planned.id.name, &chart]);
        let printed = run(command, &yaml_text(planned.values)).await?;
        if installed.is_none() {
            return Ok(objects_in(&printed));
        }
        // A registry's client says what it has pulled, before the JSON.
        let json = printed
            .find('{')
            .and_then(|start| serde_json::from_str::<Value>(&printed[start..]).ok());
        Ok(objects_in(text_of(&json.ok_or("helm printed no JSON")?["manifest"])))
    }
}

/// Whether the folder has just the templates, files and defaults that Helm has recorded. It records no subcharts.
pub fn is_as_recorded(folder: &Path, release: &Release) -> bool {
    let chart = &release.chart;
    let is_unchanged = |file: &ChartFile| {
        let on_disk = std::fs::read(folder.join(&file.name)).ok();
        on_disk.is_some_and(|bytes| BASE64_STANDARD.encode(bytes) == file.data.as_deref().unwrap_or_default())
    };
    let count_files = |name: &str| {
        let entries = walkdir::WalkDir::new(folder.join(name)).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).count()
    };
    let text = std::fs::read_to_string(folder.join("values.yaml")).unwrap_or_default();
    let defaults = read_documents(&text)
        .into_iter()
        .flatten()
        .next()
        .map(|document| document.value);
    let [defaults, recorded] = [defaults, chart.values.clone()]
        .map(|values| values.filter(|it| !it.is_null()).unwrap_or(serde_json::json!({})));
    chart.templates.iter().chain(&chart.files).flatten().all(is_unchanged)
        && count_files("templates") == chart.templates.as_ref().map_or(0, Vec::len)
        && count_files("charts") == 0
        && same_values(&defaults, &recorded)
}
