//! What the user asked for: kinds, names, namespaces, labels, and exceptions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::patterns::{Patterns, pattern_of};
use super::{QueryError, SkipReason};
use crate::object::ObjectId;
use crate::schema::Kind;

/// Everything that has been asked for in one folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub queries: BTreeSet<Query>,
    /// Marked on the screen.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub objects: BTreeSet<ObjectId>,
}

impl Selection {
    pub fn of(query: Query) -> Self {
        Self {
            queries: [query].into(),
            objects: BTreeSet::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.queries.is_empty() && self.objects.is_empty()
    }

    /// Whether a query says to skip the whole kind.
    pub fn excludes_all(&self, kind: &Kind) -> bool {
        let mut exclusions = self.queries.iter().filter_map(|query| query.exclusions().ok());
        exclusions.any(|exclusions| exclusions.cover_all(kind))
    }

    /// Whether it spans the object, whose kind is `None` where the cluster no longer serves that.
    pub fn asks_for(&self, id: &ObjectId, kind: Option<&Kind>) -> bool {
        let spans = |query: &Query| match kind {
            Some(kind) => query.spans(id, kind),
            None => query.targets.is_empty() && query.has_namespace(&id.namespace),
        };
        self.objects.contains(id) || self.queries.iter().any(spans)
    }

    /// Takes objects out of each query that is not among those of `newer`.
    pub fn exclude<'a>(&mut self, ids: impl Iterator<Item = &'a ObjectId>, newer: &Self) {
        let ids: Vec<_> = ids.collect();
        let narrow = |mut query: Query| {
            if !newer.queries.contains(&query) {
                let in_scope = ids
                    .iter()
                    .filter(|id| id.namespace.is_empty() || query.has_namespace(&id.namespace));
                query
                    .exclude
                    .extend(in_scope.map(|id| pattern_of(id)).collect::<Vec<_>>());
            }
            query
        };
        self.queries = std::mem::take(&mut self.queries).into_iter().map(narrow).collect();
    }

    pub fn extend(&mut self, newer: &Self) {
        self.queries
            .retain(|query| !newer.queries.iter().any(|new| new.has_scope_of(query)));
        self.queries.extend(newer.queries.iter().cloned());
        self.objects.extend(newer.objects.iter().cloned());
    }
}

/// The selection of one `landfall export`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Query {
    /// Empty for the whole cluster.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub namespaces: BTreeSet<String>,
    /// `KIND` or `KIND/NAME`. Empty for every kind.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub targets: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub include: BTreeSet<SkipReason>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub exclude: BTreeSet<String>,
    /// Whether it also takes the Helm releases of its namespaces.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub releases: bool,
}

impl Query {
    /// The kinds that the targets name, each with the object that it names, if any.
    pub fn named_kinds(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.targets.iter().map(|target| split_target(target))
    }

    /// Whether objects of this kind can be in the selection. A namespace is part of its own selection.
    pub fn reaches(&self, kind: &Kind) -> bool {
        if kind.is_release() && (self.releases || self.targets.is_empty()) {
            self.releases
        } else if self.targets.is_empty() {
            kind.namespaced || self.namespaces.is_empty() || kind.group.is_empty() && kind.kind == "Namespace"
        } else {
            self.named_kinds().any(|(name, _)| kind.answers_to(name))
        }
    }

    fn has_namespace(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.contains(namespace)
    }

    /// Whether the object's kind, namespace and name are in the selection, whatever its labels.
    pub fn spans(&self, id: &ObjectId, kind: &Kind) -> bool {
        let namespace = match kind.namespaced {
            true => Some(&id.namespace),
            false => self.targets.is_empty().then_some(&id.name),
        };
        let is_target = |(name, object): (&str, Option<&str>)| {
            kind.answers_to(name) && object.is_none_or(|object| object == id.name)
        };
        let takes_any_name = self.targets.is_empty() || self.releases && kind.is_release();
        self.reaches(kind)
            && namespace.is_none_or(|namespace| self.has_namespace(namespace))
            && (takes_any_name || self.named_kinds().any(is_target))
    }

    /// Whether the user named this very object, which overrides every reason to skip it.
    pub fn names(&self, id: &ObjectId, kind: &Kind) -> bool {
        self.named_kinds()
            .any(|(name, object)| object == Some(&id.name) && kind.answers_to(name))
    }

    /// Whether the two differ at most in their exceptions, so that the newer replaces the older.
    pub fn has_scope_of(&self, other: &Self) -> bool {
        (&self.namespaces, &self.targets, &self.selector) == (&other.namespaces, &other.targets, &other.selector)
    }

    pub fn exclusions(&self) -> Result<Patterns, QueryError> {
        Patterns::new(&self.exclude)
    }
}

/// The parts of `KIND` or `KIND/NAME`.
pub fn split_target(target: &str) -> (&str, Option<&str>) {
    target
        .split_once('/')
        .map_or((target, None), |(kind, name)| (kind, Some(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(namespaces: &[&str], targets: &[&str]) -> Query {
        Query {
            namespaces: namespaces.iter().map(|name| name.to_string()).collect(),
            targets: targets.iter().map(|target| target.to_string()).collect(),
            ..Query::default()
        }
    }

    fn spans(query: &Query, kind: &str, namespace: &str, name: &str) -> bool {
        let id = ObjectId::new("", kind, namespace, name);
        query.spans(&id, &Kind::built_in("", kind).unwrap())
    }

    #[test]
    fn a_namespace_spans_itself_and_what_is_in_it() {
        let shop = query(&["shop"], &[]);
        assert!(spans(&shop, "ConfigMap", "shop", "prices") && spans(&shop, "Namespace", "", "shop"));
        assert!(!spans(&shop, "ConfigMap", "mill", "prices") && !spans(&shop, "Namespace", "", "mill"));
        assert!(!spans(&shop, "PersistentVolume", "", "shop"));
    }

    #[test]
    fn a_target_narrows_a_namespace_and_can_reach_outside_it() {
        let named = query(&["shop"], &["cm/prices", "pv"]);
        assert!(spans(&named, "ConfigMap", "shop", "prices") && spans(&named, "PersistentVolume", "", "disk"));
        assert!(!spans(&named, "ConfigMap", "shop", "stock") && !spans(&named, "ConfigMap", "mill", "prices"));
        assert!(!spans(&named, "Secret", "shop", "prices"));
    }

    #[test]
    fn a_newer_query_replaces_only_one_of_the_same_scope() {
        let mut older = query(&["shop"], &[]);
        older.exclude.insert("secrets".into());
        let mut selection = Selection::of(older);
        selection.extend(&Selection::of(query(&["mill"], &[])));
        selection.extend(&Selection::of(query(&["shop"], &[])));
        assert_eq!(selection.queries, [query(&["mill"], &[]), query(&["shop"], &[])].into());
    }

    #[test]
    fn an_excluded_name_is_not_read_as_a_pattern() {
        let kind = Kind::built_in("rbac.authorization.k8s.io", "Role").unwrap();
        let role = |name| ObjectId::new(&kind.group, &kind.kind, "shop", name);
        let mut selection = Selection::of(query(&["shop"], &[]));
        selection.exclude([role("read-*")].iter(), &Selection::default());
        let patterns = selection.queries.first().unwrap().exclusions().unwrap();
        assert!(patterns.cover(&role("read-*"), &kind));
        assert!(!patterns.cover(&role("read-pods"), &kind));
    }
}
