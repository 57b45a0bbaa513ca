//! Finding the fields of a live object that one description of it has and another has not.

use std::collections::HashSet;

use serde_json::Value;

use crate::compare::{Comparison, UNKNOWN};
use crate::object::FieldPath;

/// The fields of `live` that `old` sets and `new` does not. An unknown value may set anything, so nothing inside one is
/// found.
pub fn dropped_between(comparison: Comparison<'_>, live: &Value, old: &Value, new: &Value) -> Vec<FieldPath> {
    let (mut never_set, mut unknown) = (HashSet::new(), HashSet::new());
    for difference in comparison.differences(old, live) {
        match difference.wanted {
            None => never_set.insert(difference.field),
            Some(value) => *value == UNKNOWN && unknown.insert(difference.field),
        };
    }
    let was_set = |field: &FieldPath| {
        let is_in_unknown = field.with_ancestors().skip(1).any(|around| unknown.contains(&around));
        !is_in_unknown && !field.with_ancestors().any(|field| never_set.contains(&field))
    };
    let unset = comparison
        .differences(new, live)
        .into_iter()
        .filter(|it| it.wanted.is_none());
    unset.map(|it| it.field).filter(was_set).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn dropped(live: Value, old: Value, new: Value) -> Vec<String> {
        let found = dropped_between(Comparison::plain(), &live, &old, &new);
        found.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_moved_item_is_not_dropped_and_a_deleted_one_is() {
        let all = json!({"env": [{"name": "A"}, {"name": "B", "value": "1"}, {"name": "C"}]});
        let new = json!({"env": [{"name": "C"}, {"name": "B"}]});
        assert_eq!(dropped(all.clone(), all, new), ["env[0]", "env[1].value"]);
    }

    #[test]
    fn nothing_is_dropped_from_what_is_unknown_or_was_never_written() {
        let live = json!({"labels": {"a": "1"}, "env": [{"name": "A"}], "uid": "x"});
        let old = json!({"labels": {"a": "1"}, "env": [{"name": "A"}]});
        assert!(dropped(live, old, json!({"labels": UNKNOWN, "env": [{"name": UNKNOWN}]})).is_empty());
    }
}
