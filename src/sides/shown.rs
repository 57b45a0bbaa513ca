//! Two versions of an object as YAML that is fit to be shown.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

use super::live_object::is_bookkeeping;
use crate::compare::{Comparison, UNKNOWN};
use crate::convert::holds_secret_copy;
use crate::object::{FieldPath, ObjectId, entries, print_yaml, scalars_in, spelling};
use crate::secret::{CredentialSearch, MASK, SensitiveValues};

const KNOWN_LATER: &str = "(known after apply)";
/// Past this, a coarser diff is better than a later one.
const PATIENCE: Duration = Duration::from_secs(2);

/// What a diff must not show.
#[derive(Clone, Copy)]
pub struct Hidden<'a> {
    /// Searched for in every text.
    pub known: &'a SensitiveValues,
    /// The values that Terraform marks as sensitive in this resource. Some are too short to search for.
    pub marked: &'a HashSet<String>,
}

/// Without status, bookkeeping and sensitive values. A side on which the object does not exist is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct YamlDiff {
    pub before: String,
    pub after: String,
}

impl YamlDiff {
    /// Null stands for no object.
    pub fn of(before: &Value, after: &Value, hidden: Hidden<'_>) -> Self {
        let [in_before, in_after] = [before, after].map(|body| hidden.fields_in(body));
        let shown_before = hidden.masked(before, &in_before, (after, &in_after), false);
        let shown_after = hidden.masked(after, &in_after, (before, &in_before), true);
        Self {
            before: as_yaml(&shown_before),
            after: as_yaml(&shown_after),
        }
    }

    /// A unified diff whose header names the object and what each side is.
    pub fn headed(&self, id: &ObjectId, [before, after]: [&str; 2]) -> String {
        match self.unified() {
            hunks if hunks.is_empty() => hunks,
            hunks => format!("--- {id}, {before}\n+++ {id}, {after}\n{hunks}"),
        }
    }

    /// The hunks of a unified diff, without its header.
    pub fn unified(&self) -> String {
        let diff = TextDiff::configure()
            .timeout(PATIENCE)
            .diff_lines(&self.before, &self.after);
        diff.unified_diff().to_string()
    }
}

impl Hidden<'_> {
    /// The scalars that are masked whole.
    fn fields_in(self, body: &Value) -> HashSet<FieldPath> {
        let credentials: HashSet<_> = CredentialSearch::widely(body).into_iter().collect();
        let is_secret = body["kind"] == "Secret";
        let is_hidden = |(field, value): &(FieldPath, &Value)| {
            let is_data = ["data", "stringData"]
                .iter()
                .any(|map| FieldPath::from(*map).covers(field));
            let is_known = value.as_str().is_some_and(|text| self.known.mask(text) == MASK);
            is_secret && (is_data || holds_secret_copy(value))
                || is_known
                || self.marked.contains(&spelling(value)) && !is_bookkeeping(field)
                || !credentials.is_empty() && field.with_ancestors().any(|field| credentials.contains(&field))
        };
        let scalars = scalars_in(body).into_iter().filter(|(_, value)| **value != UNKNOWN);
        scalars.filter(is_hidden).map(|(field, _)| field).collect()
    }

    /// One side, in which the value that took the place of a hidden one is hidden too.
    fn masked(
        self,
        body: &Value,
        hidden_fields: &HashSet<FieldPath>,
        (other, hidden_in_other): (&Value, &HashSet<FieldPath>),
        marks_changes: bool,
    ) -> Value {
        let mut shown = body.clone();
        for (field, _) in scalars_in(body).into_iter().filter(|(_, value)| **value == UNKNOWN) {
            field.set(&mut shown, KNOWN_LATER.into());
        }
        hidden_fields
            .iter()
            .for_each(|field| field.set(&mut shown, MASK.into()));

        let hidden_values: HashSet<_> = hidden_in_other.iter().filter_map(|field| field.get(other)).collect();
        let holds_hidden = |value: &Value| {
            scalars_in(value)
                .iter()
                .any(|(_, scalar)| hidden_values.contains(scalar))
        };
        for difference in Comparison::plain().differences(other, body) {
            let Some((own, replaced)) = difference.present.zip(difference.wanted) else {
                continue;
            };
            if difference.is_order || *own == UNKNOWN {
                continue;
            }
            let [own_text, replaced_text] = [own, replaced].map(spelling);
            let is_hidden = hidden_fields.contains(&difference.field) || holds_hidden(replaced);
            let swaps_a_value =
                self.lacks_a_value_of(&own_text, &replaced_text) || self.lacks_a_value_of(&replaced_text, &own_text);
            if is_hidden || swaps_a_value {
                let mask = if marks_changes {
                    format!("{MASK} (changed)")
                } else {
                    MASK.into()
                };
                difference.field.set(&mut shown, mask.into());
            }
        }
        self.known.mask_value(&mut shown);
        shown
    }

    /// Whether a sensitive value that the other text holds has given way to something else in this one.
    fn lacks_a_value_of(self, text: &str, other: &str) -> bool {
        self.known.find_in(other).any(|place| !text.contains(&other[place]))
    }
}

fn as_yaml(body: &Value) -> String {
    if body.is_null() {
        return String::new();
    }
    let is_object = body["kind"].is_string();
    let names_it = |field: &FieldPath| {
        matches!(
            field.as_str(),
            "apiVersion" | "kind" | "metadata.name" | "metadata.namespace"
        )
    };
    let is_noise = |field: &FieldPath| is_object && is_bookkeeping(field) && !names_it(field);
    // A map that held only bookkeeping would be printed as an empty one.
    let is_emptied = |field: &FieldPath| {
        let mut keys = entries(&body["metadata"]["annotations"]).map(|(key, _)| field.key(key));
        field.as_str() == "metadata.annotations" && keys.all(|key| is_noise(&key))
    };
    let lines = print_yaml(body, &|field| !is_noise(field) && !is_emptied(field));
    lines.into_iter().map(|line| line.text + "\n").collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn diff(before: Value, after: Value, known: &str, marked: &str) -> String {
        let mut sensitive = SensitiveValues::default();
        sensitive.learn_credential(known);
        let hidden = Hidden {
            known: &sensitive,
            marked: &HashSet::from([marked.to_owned()]),
        };
        let diff = YamlDiff::of(&before, &after, hidden).unified();
        let changed = diff.lines().filter(|line| line.starts_with(['-', '+']));
        changed.collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn a_secret_shows_which_key_changed_and_no_value() {
        let secret = |data| json!({"kind": "Secret", "data": data});
        let shown = diff(
            secret(json!({"a": "b2xk", "b": "eA=="})),
            secret(json!({"a": "bmV3", "b": "eA=="})),
            "",
            "",
        );
        assert_eq!(shown.matches("a: ").count(), 2, "{shown}");
        assert!(shown.contains("(changed)") && !shown.contains("b:"), "{shown}");
        assert!(!shown.contains("b2xk") && !shown.contains("bmV3"), "{shown}");
    }

    #[test]
    fn what_replaces_a_sensitive_value_is_masked_too() {
        let before = json!({"pin": "1234", "url": "db?code=Zq81xkT44old", "mode": "a"});
        let after = json!({"pin": "5678", "url": "db?code=fresh", "mode": UNKNOWN});
        let shown = diff(before, after, "Zq81xkT44old", "1234");
        for value in ["1234", "5678", "Zq81", "fresh"] {
            assert!(!shown.contains(value), "{shown}");
        }
        assert!(shown.contains("-mode: a") && shown.contains(KNOWN_LATER), "{shown}");
    }
}
