//! Paths to the fields of an object.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A place in one object, such as `spec.ports[0].name` or `metadata.labels["app.kubernetes.io/name"]`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct FieldPath(String);

/// A path that names list items, as in `spec.containers[name="app"].image`, so that it outlives a reordering.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct FieldPattern(String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
    /// The list item with this `name`. Only patterns have it.
    Named(String),
}

impl FieldPath {
    pub fn key(&self, key: &str) -> Self {
        let mut text = String::with_capacity(self.0.len() + key.len() + 4);
        text.push_str(&self.0);
        if !key.is_empty()
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
        {
            if !text.is_empty() {
                text.push('.');
            }
            text.push_str(key);
        } else {
            let _ = write!(text, "[{}]", Value::from(key));
        }
        Self(text)
    }

    pub fn index(&self, index: usize) -> Self {
        Self(format!("{}[{index}]", self.0))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `other` is this field or lies inside it.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_root()
            || other
                .0
                .strip_prefix(&self.0)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    pub fn steps(&self) -> Vec<Step> {
        parse(&self.0).unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Self> {
        // Only a quoted key can hold a dot or a bracket.
        if !self.is_root() && !self.0.ends_with("\"]") {
            return Some(Self(self.0[..self.0.rfind(['.', '[']).unwrap_or(0)].into()));
        }
        let mut steps = self.steps();
        steps.pop()?;
        Some(Self::of_steps(&steps))
    }

    /// This field, and then each field around it, from the inside out.
    pub fn with_ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), Self::parent)
    }

    /// The key that it ends in, unless it is a list item.
    pub fn last_key(&self) -> Option<String> {
        if let Step::Key(key) = self.steps().pop()? {
            Some(key)
        } else {
            None
        }
    }

    pub fn get<'a>(&self, body: &'a Value) -> Option<&'a Value> {
        self.steps().iter().try_fold(body, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
            Step::Named(_) => None,
        })
    }

    pub fn get_mut<'a>(&self, body: &'a mut Value) -> Option<&'a mut Value> {
        self.steps().iter().try_fold(body, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
            Step::Named(_) => None,
        })
    }

    /// Puts a value here. Does nothing where the parent is missing.
    pub fn set(&self, body: &mut Value, value: Value) {
        if let Some(present) = self.get_mut(body) {
            *present = value;
        } else if let Some((parent, key)) = self.parent().zip(self.last_key())
            && let Some(Value::Object(map)) = parent.get_mut(body)
        {
            map.insert(key, value);
        }
    }

    /// The innermost list that it lies in, and its path from the item that holds it.
    pub fn within_item(&self) -> Option<(Self, Self)> {
        let steps = self.steps();
        let item = steps.iter().rposition(|step| matches!(step, Step::Index(_)))?;
        Some((Self::of_steps(&steps[..item]), Self::of_steps(&steps[item + 1..])))
    }

    /// The path without its list positions, which is the same for fields that are alike.
    pub fn shape(&self) -> Self {
        self.steps()
            .iter()
            .filter(|step| matches!(step, Step::Key(_)))
            .fold(Self::default(), |path, step| path.step(step))
    }

    /// The pattern that finds this field again in later versions of `body`.
    pub fn pattern(&self, body: &Value) -> FieldPattern {
        let mut value = body;
        let mut path = Self::default();
        for step in self.steps() {
            let (next, step) = match step {
                Step::Index(index) => match value[index]["name"].as_str() {
                    Some(name) if position_of(value, name) == Some(index) => (&value[index], Step::Named(name.into())),
                    _ => (&value[index], step),
                },
                Step::Key(ref key) | Step::Named(ref key) => (&value[key], step.clone()),
            };
            (value, path) = (next, path.step(&step));
        }
        FieldPattern(path.0)
    }

    pub fn of_steps(steps: &[Step]) -> Self {
        steps.iter().fold(Self::default(), |path, step| path.step(step))
    }

    fn step(&self, step: &Step) -> Self {
        match step {
            Step::Key(key) => self.key(key),
            Step::Index(index) => self.index(*index),
            Step::Named(name) => Self(format!("{}[name={}]", self.0, Value::from(name.as_str()))),
        }
    }
}

impl FieldPattern {
    /// The field that this names in `body`. The last key need not be present.
    pub fn resolve(&self, body: &Value) -> Option<FieldPath> {
        let mut value = Some(body);
        let mut path = FieldPath::default();
        for step in parse(&self.0)? {
            let parent = value?;
            (value, path) = match step {
                Step::Key(key) => (parent.get(&key), path.key(&key)),
                Step::Index(index) => (Some(parent.get(index)?), path.index(index)),
                Step::Named(name) => position_of(parent, &name).map(|index| (parent.get(index), path.index(index)))?,
            };
        }
        Some(path)
    }

    pub fn steps(&self) -> Vec<Step> {
        parse(&self.0).unwrap_or_default()
    }

    /// Whether it would name this field of `body` if the list items on the way to the last one had other names.
    pub fn resembles(&self, field: &FieldPath, body: &Value) -> bool {
        let (own, other) = (self.steps(), field.pattern(body).steps());
        let last_item = own.iter().rposition(|step| !matches!(step, Step::Key(_)));
        let agrees = |(position, steps): (usize, (&Step, &Step))| match steps {
            (Step::Key(own), Step::Key(other)) => own == other,
            (Step::Key(_), _) | (_, Step::Key(_)) => false,
            (Step::Named(own), Step::Named(other)) if Some(position) == last_item => own == other,
            (Step::Index(own), Step::Index(other)) if Some(position) == last_item => own == other,
            _ => Some(position) != last_item,
        };
        own.len() == other.len() && own.iter().zip(&other).enumerate().all(agrees)
    }
}

fn position_of(list: &Value, name: &str) -> Option<usize> {
    list.as_array()?.iter().position(|item| item["name"] == name)
}

fn parse(mut text: &str) -> Option<Vec<Step>> {
    let quoted = |text: &'_ str| -> Option<(String, usize)> {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        Some((strings.next()?.ok()?, strings.byte_offset()))
    };
    let mut steps = Vec::new();
    while !text.is_empty() {
        if let Some(inner) = text.strip_prefix("[name=") {
            let (name, length) = quoted(inner)?;
            steps.push(Step::Named(name));
            text = inner[length..].strip_prefix(']')?;
        } else if text.starts_with("[\"") {
            let (key, length) = quoted(&text[1..])?;
            steps.push(Step::Key(key));
            text = text[1 + length..].strip_prefix(']')?;
        } else if let Some(inner) = text.strip_prefix('[') {
            let (index, rest) = inner.split_once(']')?;
            steps.push(Step::Index(index.parse().ok()?));
            text = rest;
        } else {
            let key = text.strip_prefix('.').unwrap_or(text);
            let (key, rest) = key.split_at(key.find(['.', '[']).unwrap_or(key.len()));
            if key.is_empty() || key.contains([']', '"']) {
                return None;
            }
            steps.push(Step::Key(key.into()));
            text = rest;
        }
    }
    Some(steps)
}

impl TryFrom<String> for FieldPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match parse(&text) {
            Some(steps) if !steps.is_empty() => Ok(Self(text)),
            _ => Err(format!(
                r#"`{text}` is no field path; write it like spec.containers[name="app"].args[0]"#
            )),
        }
    }
}

impl From<&str> for FieldPath {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for FieldPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn keys_with_punctuation_round_trip() {
        let body = json!({"data": {"a.b[0]\"": [{"": 7}]}});
        let path = FieldPath::default().key("data").key("a.b[0]\"").index(0).key("");
        assert_eq!(path.get(&body), Some(&json!(7)));
    }

    #[test]
    fn a_field_covers_its_children_but_not_a_longer_name() {
        let port = FieldPath::from("spec.port");
        assert!(port.covers(&"spec.port[0]".into()));
        assert!(!port.covers(&"spec.ports".into()));
    }

    #[test]
    fn a_pattern_follows_a_named_item_that_moved() {
        let before = json!({"env": [{"name": "TOKEN", "value": "x"}]});
        let after = json!({"env": [{"name": "MODE", "value": "y"}, {"name": "TOKEN", "value": "x"}]});
        let pattern = FieldPath::from("env[0].value").pattern(&before);
        assert_eq!(pattern.to_string(), r#"env[name="TOKEN"].value"#);
        assert_eq!(pattern.resolve(&after), Some("env[1].value".into()));
        assert_eq!(pattern.resolve(&json!({"env": []})), None);
    }
}
