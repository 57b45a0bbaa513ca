//! Label selectors in kubectl's syntax.

use std::str::FromStr;

use serde_json::Value;

use super::QueryError;
use crate::object::{Object, entries, items, text_of};

#[derive(Debug, Clone, Default)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Debug, Clone)]
struct Requirement {
    key: String,
    /// `None` asks only whether the label is there.
    values: Option<Vec<String>>,
    negated: bool,
}

impl LabelSelector {
    /// From a field with `matchLabels` and `matchExpressions`. An absent one matches everything.
    pub fn of_field(selector: &Value) -> Self {
        let equalities = entries(&selector["matchLabels"]).map(|(key, value)| Requirement {
            key: key.clone(),
            values: Some(vec![text_of(value).into()]),
            negated: false,
        });
        let expressions = items(&selector["matchExpressions"]).iter().map(|expression| {
            let operator = text_of(&expression["operator"]);
            let values = items(&expression["values"])
                .iter()
                .map(|value| text_of(value).into())
                .collect();
            Requirement {
                key: text_of(&expression["key"]).into(),
                values: matches!(operator, "In" | "NotIn").then_some(values),
                negated: matches!(operator, "NotIn" | "DoesNotExist"),
            }
        });
        Self(equalities.chain(expressions).collect())
    }

    pub fn matches(&self, object: &Object) -> bool {
        self.0.iter().all(|Requirement { key, values, negated }| {
            let holds = object.label(key).is_some_and(|label| {
                values
                    .as_ref()
                    .is_none_or(|values| values.iter().any(|value| value == label))
            });
            holds != *negated
        })
    }
}

impl FromStr for LabelSelector {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        let mut in_brackets = false;
        let parts = text.split(|c| {
            in_brackets = c == '(' || in_brackets && c != ')';
            c == ',' && !in_brackets
        });
        let requirements = parts.map(str::trim).filter(|part| !part.is_empty()).map(requirement);
        requirements
            .collect::<Option<_>>()
            .map(Self)
            .ok_or_else(|| QueryError::Selector(text.into()))
    }
}

fn requirement(text: &str) -> Option<Requirement> {
    let (key, values, negated) = if let Some((start, values)) = text.split_once('(') {
        let (key, operator) = start.trim().split_once(' ')?;
        let negated = match operator.trim() {
            "in" => false,
            "notin" => true,
            _ => return None,
        };
        (key, Some(values.strip_suffix(')')?), negated)
    } else if let Some((key, value)) = text.split_once("!=") {
        (key, Some(value), true)
    } else if let Some((key, value)) = text.split_once('=') {
        (key, Some(value.strip_prefix('=').unwrap_or(value)), false)
    } else {
        text.strip_prefix('!')
            .map_or((text, None, false), |key| (key, None, true))
    };
    let key = key.trim();
    let valid = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    let values = values.map(|values| values.split(',').map(|value| value.trim().to_owned()).collect());
    valid.then(|| Requirement {
        key: key.into(),
        values,
        negated,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cart() -> Object {
        let metadata = json!({"name": "cart", "labels": {"app": "cart", "tier": "back", "spare": ""}});
        Object::new(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata})).unwrap()
    }

    #[test]
    fn a_selector_matches_as_it_does_for_kubectl() {
        for (text, matches) in [
            ("", true),
            ("app==cart, tier=back", true),
            ("app=cart,tier=front", false),
            ("app in (web, cart),tier notin (front,edge)", true),
            ("tier notin (front, back)", false),
            ("spare=", true),
            ("!spare", false),
            // A label that is not there differs from every value, and equals none.
            ("zone!=north", true),
            ("zone notin (north)", true),
            ("zone=", false),
        ] {
            let selector: LabelSelector = text.parse().unwrap();
            assert_eq!(selector.matches(&cart()), matches, "{text}");
        }
    }

    #[test]
    fn a_mistyped_selector_is_refused() {
        for text in ["=cart", "!", "app cart", "app in (cart", "app within (cart)"] {
            assert!(text.parse::<LabelSelector>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_field_needs_both_its_labels_and_its_expressions() {
        let matches = |app: &str, operator: &str| {
            let expression = json!({"key": "tier", "operator": operator, "values": ["back"]});
            let field = json!({"matchLabels": {"app": app}, "matchExpressions": [expression]});
            LabelSelector::of_field(&field).matches(&cart())
        };
        assert!(matches("cart", "In") && matches("cart", "Exists"));
        assert!(!matches("cart", "NotIn") && !matches("cart", "DoesNotExist"));
        assert!(!matches("web", "In"));
    }
}
