//! The answers to a selection's reads, and which of the reads failed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::reads::{How, Read};
use crate::object::{Object, ObjectId, entries};
use crate::schema::Kind;
use crate::select::{Query, Selection};
use crate::source::Presence;

#[derive(Default)]
pub(super) struct Listed<'a> {
    pub objects: BTreeMap<ObjectId, (Arc<Object>, &'a Kind)>,
    /// Each with its namespace, or none for all.
    failed: HashSet<(&'a Kind, Option<&'a str>)>,
    listed_whole: HashSet<(&'a str, Option<&'a str>)>,
    /// What was read in a way that would have shown an object: a kind, a namespace or all, and a name or all.
    searched: HashSet<(&'a Kind, Option<&'a str>, Option<&'a str>)>,
}

impl<'a> Listed<'a> {
    pub fn add(&mut self, read: &Read<'a>, objects: Vec<Arc<Object>>) {
        if read.how == (How::List { selector: None }) {
            self.listed_whole.insert((&read.kind.kind, read.namespace));
        }
        match read.how {
            How::List { selector: None } | How::Sift { selector: None } => {
                self.searched.insert((read.kind, read.namespace, None))
            }
            How::Get(name) => self.searched.insert((read.kind, read.namespace, Some(name))),
            _ => false,
        };
        for object in objects {
            let (known, _) = self
                .objects
                .entry(object.id.clone())
                .or_insert((object.clone(), read.kind));
            // Another read may have brought only its metadata.
            if entries(&object.body).count() > entries(&known.body).count() {
                *known = object;
            }
        }
    }

    pub fn add_failure(&mut self, read: &Read<'a>) {
        self.failed.insert((read.kind, read.namespace));
    }

    /// Whether the object is there, as far as the answers tell.
    pub fn presence(&self, id: &ObjectId, kind: &Kind) -> Presence {
        let was_searched = |namespace| {
            [None, Some(id.name.as_str())]
                .iter()
                .any(|name| self.searched.contains(&(kind, namespace, *name)))
        };
        if self.objects.contains_key(id) {
            Presence::Present
        } else if was_searched(None) || was_searched(Some(id.namespace.as_str())) {
            Presence::Absent
        } else {
            Presence::NotRead
        }
    }

    pub fn has_failed(&self, kind: &Kind, namespace: &str) -> bool {
        self.failed.contains(&(kind, None)) || self.failed.contains(&(kind, Some(namespace)))
    }

    pub fn has_any_of(&self, read: &Read<'_>) -> bool {
        let is_there = |id: &ObjectId| read.namespace.is_none_or(|namespace| id.namespace == namespace);
        self.objects
            .iter()
            .any(|(id, (_, kind))| *kind == read.kind && is_there(id))
    }

    pub fn has_listed(&self, kind: &str, namespace: &str) -> bool {
        self.listed_whole.contains(&(kind, None)) || self.listed_whole.contains(&(kind, Some(namespace)))
    }

    /// The objects and namespaces that the selection names, and that are not there. After a failure nobody can tell.
    pub fn absent_targets(&self, selection: &Selection) -> Vec<String> {
        if !self.failed.is_empty() {
            return Vec::new();
        }
        let has = |kind_name: &str, name: &str| {
            self.objects
                .iter()
                .any(|(id, (_, kind))| id.name == name && kind.answers_to(kind_name))
        };
        let named = selection
            .queries
            .iter()
            .flat_map(Query::named_kinds)
            .filter_map(|(kind, name)| Some((kind, name?)));
        let objects = named
            .filter(|(kind, name)| !has(kind, name))
            .map(|(kind, name)| format!("{kind}/{name}"));

        let is_empty = |name: &&String| {
            !self
                .objects
                .keys()
                .any(|id| id.namespace == **name || id.is("", "Namespace") && id.name == **name)
        };
        let whole = selection.queries.iter().filter(|query| query.targets.is_empty());
        let namespaces = whole.flat_map(|query| &query.namespaces).filter(is_empty);
        objects
            .chain(namespaces.map(|name| format!("namespace/{name}")))
            .collect()
    }
}
