//! Texts that differ only by an environment's label, its namespace, or the prefix and suffix of its names.

use super::names::Spelling;
use crate::hcl::{Expr, placeholder};
use crate::workspace::module_code::ANCHORS;

const LABEL: usize = 0;
const NAMESPACE: usize = 1;
const PREFIX: usize = 2;
const SUFFIX: usize = 3;
const DESCRIPTIONS: [&str; 4] = [
    "The name of the environment",
    "The namespace of the application",
    "What the names of the objects start with",
    "What the names of the objects end in",
];

/// A value that each environment has, and that other values are built from.
pub(super) struct Anchor {
    pub name: &'static str,
    pub description: &'static str,
    pub values: Vec<String>,
}

/// In the order of their placeholders.
pub(super) struct Anchors(pub [Anchor; 4]);

impl Anchors {
    pub fn of(spellings: &[Spelling]) -> Self {
        Self::with_values(|name| {
            let anchor = ANCHORS.iter().position(|it| *it == name).unwrap_or(LABEL);
            let value = |it: &Spelling| [&it.label, &it.namespace, &it.prefix, &it.suffix][anchor].clone();
            spellings.iter().map(value).collect()
        })
    }

    /// `values` gives what each environment has for the anchor of a name.
    pub fn with_values(values: impl Fn(&str) -> Vec<String>) -> Self {
        Self(std::array::from_fn(|anchor| Anchor {
            name: ANCHORS[anchor],
            description: DESCRIPTIONS[anchor],
            values: values(ANCHORS[anchor]),
        }))
    }

    /// The one text, with placeholders for anchors, that gives what each environment has under this key.
    pub fn pattern(&self, values: &[Option<Expr>], key: &str) -> Option<String> {
        let mut texts = Vec::new();
        for (environment, value) in values.iter().enumerate() {
            match value {
                Some(Expr::Text(text)) => texts.push((environment, text.as_str())),
                Some(_) => return None,
                None => {}
            }
        }
        match texts[..] {
            // People search for an image by its whole name.
            _ if key == "image" => None,
            [(environment, text)] => self.namespace_in(text, environment, key),
            _ => self.proven_pattern(&texts),
        }
    }

    /// One environment proves nothing: the `dev` of `/dev/shm` is no label. Only Kubernetes' own syntax shows a namespace.
    fn namespace_in(&self, text: &str, environment: usize, key: &str) -> Option<String> {
        let (namespace, mark) = (&self.0[NAMESPACE].values[environment], placeholder(NAMESPACE));
        let pattern = match key == "namespace" && text == namespace {
            true => mark.to_string(),
            false => text.replace(&format!(".{namespace}.svc"), &format!(".{mark}.svc")),
        };
        (self.varies(NAMESPACE) && !namespace.is_empty() && pattern != text && !self.has_placeholder(text))
            .then_some(pattern)
    }

    fn varies(&self, anchor: usize) -> bool {
        self.0[anchor].values.windows(2).any(|pair| pair[0] != pair[1])
    }

    fn has_placeholder(&self, text: &str) -> bool {
        (0..self.0.len()).any(|anchor| text.contains(placeholder(anchor)))
    }

    /// Each text comes with its environment.
    fn proven_pattern(&self, texts: &[(usize, &str)]) -> Option<String> {
        if texts.iter().any(|(_, text)| self.has_placeholder(text)) {
            return None;
        }
        let ways: [&[usize]; 6] = [
            &[NAMESPACE, LABEL],
            &[NAMESPACE],
            &[LABEL],
            &[PREFIX],
            &[SUFFIX],
            &[PREFIX, SUFFIX],
        ];
        ways.into_iter().find_map(|anchors| {
            let pattern_of = |(environment, text): &(usize, &str)| {
                let mut anchors = anchors.iter().copied().filter(|anchor| self.varies(*anchor));
                anchors.try_fold(text.to_string(), |text, anchor| self.mark(&text, anchor, *environment))
            };
            let pattern = pattern_of(texts.first()?)?;
            let is_common = texts.iter().all(|text| pattern_of(text).as_ref() == Some(&pattern));
            (is_common && self.has_placeholder(&pattern)).then_some(pattern)
        })
    }

    /// The text with a placeholder wherever the anchor's value stands as a whole word.
    fn mark(&self, text: &str, anchor: usize, environment: usize) -> Option<String> {
        let (value, mark) = (&self.0[anchor].values[environment], placeholder(anchor));
        let marked = match anchor {
            PREFIX => format!("{mark}{}", text.strip_prefix(value)?),
            SUFFIX => format!("{}{mark}", text.strip_suffix(value)?),
            _ if value.is_empty() => text.into(),
            _ => {
                let (mut marked, mut done) = (String::new(), 0);
                for (start, _) in text.match_indices(value) {
                    let (before, after) = (&text[..start], &text[start + value.len()..]);
                    if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
                        marked.push_str(&text[done..start]);
                        marked.push(mark);
                        done = start + value.len();
                    }
                }
                marked + &text[done..]
            }
        };
        // A dollar sign would turn the interpolation behind it into text.
        (!marked.contains(&format!("${mark}"))).then_some(marked)
    }
}
