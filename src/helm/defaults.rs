//! Recovering a chart's own defaults from the history of a release.
//!
//! `helm upgrade --reuse-values` records, as the chart's defaults, those of the revision before with the user's
//! values laid over them. So they hold earlier passwords, and a value would outlive its deletion.

use serde_json::{Value, json};

use super::set::merge_values;
use crate::compare::same_values;
use crate::object::{Release, entries, is_zero, scalars_in};

/// `None` for a chart that has no defaults. Fails with the reason where the history is too short to tell.
pub(super) fn own_defaults<'a>(release: &'a Release, history: &[&'a Release]) -> Result<Option<&'a Value>, String> {
    let revision = |number: u64| history.iter().copied().find(|earlier| earlier.revision == number);
    let (mut current, mut has_reused) = (release, false);
    while current.revision > 1 {
        let rolled_back_to = current
            .description
            .strip_prefix("Rollback to ")
            .and_then(|it| it.parse().ok());
        let rolled_back_to = rolled_back_to.filter(|number| *number < current.revision);
        if let Some(target) = rolled_back_to.and_then(revision) {
            current = target;
            continue;
        }
        // Helm takes the values from the last revision that was deployed, which need not be the one before.
        let mut earlier: Vec<_> = history.iter().filter(|it| it.revision < current.revision).collect();
        earlier.sort_by_key(|it| std::cmp::Reverse(it.revision));
        if let Some(source) = earlier.iter().find(|earlier| reuses_values_of(current, earlier)) {
            (current, has_reused) = (source, true);
            continue;
        }
        let knows_its_source = rolled_back_to.is_none() && earlier.iter().any(|it| it.status != "failed");
        if !knows_its_source && (has_reused || may_hold_users_values(current)) {
            return Err(
                "its defaults may hold earlier values, and Helm no longer has the revision that would tell".into(),
            );
        }
        break;
    }
    Ok(current.chart.values.as_ref())
}

fn reuses_values_of(later: &Release, earlier: &Release) -> bool {
    let mut reused = defaults_of(earlier);
    merge_values(&mut reused, earlier.values.clone());
    same_values(&without_nulls(&reused), &without_nulls(&defaults_of(later)))
}

/// Whether a default equals the user's value, or is set where the user has a credential.
fn may_hold_users_values(release: &Release) -> bool {
    let defaults = defaults_of(release);
    scalars_in(&release.values).iter().any(|(field, value)| {
        let default = field
            .get(&defaults)
            .filter(|default| !default.is_null() && !is_zero(default));
        default.is_some_and(|default| same_values(default, value) || release.credentials().contains(field))
    })
}

fn defaults_of(release: &Release) -> Value {
    release.chart.values.clone().unwrap_or(json!({}))
}

/// A null deletes a default, and Helm's versions differ on whether the null itself stays.
fn without_nulls(value: &Value) -> Value {
    if !value.is_object() {
        return value.clone();
    }
    let set = entries(value).filter(|(_, child)| !child.is_null());
    Value::Object(set.map(|(key, child)| (key.clone(), without_nulls(child))).collect())
}
