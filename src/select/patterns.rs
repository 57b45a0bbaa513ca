//! The patterns of `--exclude` and `--restart`, and what they cover.

use globset::{GlobBuilder, GlobMatcher};

use super::QueryError;
use crate::object::ObjectId;
use crate::schema::Kind;

pub struct Patterns(Vec<Pattern>);

struct Pattern {
    text: String,
    namespace: GlobMatcher,
    kind: GlobMatcher,
    name: GlobMatcher,
}

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Result<Self, QueryError> {
        let compile = |text: &String| Pattern::parse(text).ok_or_else(|| QueryError::Pattern(text.clone()));
        patterns.into_iter().map(compile).collect::<Result<_, _>>().map(Self)
    }

    /// Whether the kind need not even be read.
    pub fn cover_all(&self, kind: &Kind) -> bool {
        self.of_whole_kinds().any(|pattern| pattern.names(kind))
    }

    /// Whether a pattern such as `*.metrics.k8s.io` covers a group whose kinds are not known.
    pub fn cover_group(&self, group: &str) -> bool {
        self.of_whole_kinds()
            .any(|pattern| pattern.kind.is_match(format!(".{group}")))
    }

    pub fn cover(&self, id: &ObjectId, kind: &Kind) -> bool {
        self.covering(id, kind).next().is_some()
    }

    /// The text of each pattern that covers the object.
    pub fn covering(&self, id: &ObjectId, kind: &Kind) -> impl Iterator<Item = &str> {
        let covers = move |pattern: &&Pattern| {
            pattern.namespace.is_match(&id.namespace)
                && pattern.name.is_match(&id.name)
                && (pattern.names(kind) || pattern.kind.is_match(&kind.kind))
        };
        self.0.iter().filter(covers).map(|pattern| pattern.text.as_str())
    }

    fn of_whole_kinds(&self) -> impl Iterator<Item = &Pattern> {
        self.0
            .iter()
            .filter(|pattern| written(&pattern.namespace) == "*" && written(&pattern.name) == "*")
    }
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let glob = |part: &str| {
            let glob = GlobBuilder::new(part).case_insensitive(true).build().ok()?;
            Some(glob.compile_matcher())
        };
        let (namespace, kind, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [kind] => ("*", kind, "*"),
            [kind, name] => ("*", kind, name),
            // As a message spells an object. No namespace has a capital letter.
            [kind, namespace, name] if kind.starts_with(char::is_uppercase) => (namespace, kind, name),
            [namespace, kind, name] => (namespace, kind, name),
            _ => return None,
        };
        Some(Self {
            text: text.into(),
            namespace: glob(namespace)?,
            kind: glob(kind)?,
            name: glob(name)?,
        })
    }

    fn names(&self, kind: &Kind) -> bool {
        kind.answers_to(written(&self.kind)) || self.kind.is_match(kind.resource())
    }
}

/// The pattern that covers this object alone.
pub fn pattern_of(id: &ObjectId) -> String {
    [&id.namespace, &id.kind, &id.name]
        .map(|part| globset::escape(part))
        .join("/")
}

fn written(matcher: &GlobMatcher) -> &str {
    matcher.glob().glob()
}
