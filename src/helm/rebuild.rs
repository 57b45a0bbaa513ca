//! Writing a chart out from Helm's record of a release.

use std::collections::HashSet;

use serde_json::Value;

use super::defaults::own_defaults;
use crate::object::{ChartFile, Release, items, yaml_text};

/// Each file by its path in the chart, or why the record will not do. `history` has the earlier revisions.
pub(super) fn rebuild(release: &Release, history: &[&Release]) -> Result<Vec<(String, String)>, String> {
    let chart = &release.chart;
    let lists_subcharts = chart
        .metadata
        .get("dependencies")
        .is_some_and(|listed| !items(listed).is_empty());
    let renders_subcharts = release
        .manifest
        .contains(&format!("# Source: {}/charts/", chart.name()));
    if lists_subcharts || renders_subcharts || chart.lock.is_some() {
        return Err("Helm's record lacks its subcharts".into());
    }
    let mut files = vec![("Chart.yaml".to_owned(), yaml_text(&Value::from(chart.metadata.clone())))];
    let defaults = own_defaults(release, history)?;
    files.extend(defaults.map(|values| ("values.yaml".into(), yaml_text(values))));
    let schema = chart.schema.clone().map(|data| ChartFile {
        name: "values.schema.json".into(),
        data: Some(data),
    });
    for file in chart.templates.iter().chain(&chart.files).flatten().chain(&schema) {
        let text = file
            .text()
            .ok_or_else(|| format!("its file {} is not text", file.name))?;
        files.push((file.name.clone(), text));
    }
    let mut taken = HashSet::new();
    match files
        .iter()
        .find(|(name, _)| !stays_inside(name) || !taken.insert(name.to_lowercase()))
    {
        Some((name, _)) => Err(format!("its file {name} cannot be written under that name")),
        None => Ok(files),
    }
}

/// Anyone who may write a Secret can write a record, so its paths are not trusted.
fn stays_inside(path: &str) -> bool {
    let is_plain = |part: &str| {
        let is_special = matches!(part.to_lowercase().as_str(), "" | "." | ".." | ".git");
        !is_special && !part.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'))
    };
    path.split('/').all(is_plain)
}
