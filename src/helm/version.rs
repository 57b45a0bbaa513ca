//! Telling where the Helm on the PATH may render a chart otherwise than the one inside the provider.

use serde_json::Value;

use crate::object::{ChartFile, FieldPath, Release, scalars_in};

/// The provider has 3.18 inside, and 3.19 renders as that does.
const LIKE_THE_PROVIDERS: [&str; 2] = ["v3.18.", "v3.19."];
/// What a template can use to tell Helm's versions apart, or what the provider's lacks.
const TELLING_WORDS: [&str; 3] = ["HelmVersion", "mustToYaml", "mustToJson"];

/// Why a dry run by this version of Helm proves nothing about the release, if it does not.
pub(super) fn doubt_of(version: &str, release: &Release) -> Option<String> {
    if LIKE_THE_PROVIDERS.iter().any(|alike| version.starts_with(alike)) {
        return None;
    }
    let defaults = release.chart.values.as_ref().unwrap_or(&Value::Null);
    let is_null = |(field, value): &(FieldPath, &Value)| value.is_null() && !field.is_root();
    // Every version lets a null delete a default of the chart itself. They differ on where else one stays.
    let has_subcharts = release.chart.metadata.contains_key("dependencies");
    let mut given_nulls = scalars_in(&release.values).into_iter().filter(is_null);
    let has_telling_null = scalars_in(defaults).iter().any(is_null)
        || given_nulls.any(|(field, _)| has_subcharts || field.get(defaults).is_none());
    let templates: String = release
        .chart
        .templates
        .iter()
        .flatten()
        .filter_map(ChartFile::text)
        .collect();
    let what = match TELLING_WORDS.iter().find(|word| templates.contains(*word)) {
        Some(word) => word,
        None if has_telling_null => "the nulls among its values",
        None => return None,
    };
    Some(format!(
        "the dry run was made by Helm {}, and the provider's Helm 3.18 may render {what} otherwise",
        version.trim_start_matches('v').split('+').next().unwrap_or_default()
    ))
}
