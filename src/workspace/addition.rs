//! What one export adds to a folder that git tracks. It goes into files of its own.
//!
//! Git cannot merge two additions at one place of a file, wherever that place is. It can always merge two new files.

use std::collections::BTreeSet;

use super::layout::{file_of, file_order};
use super::record::Record;
use crate::config::Layout;
use crate::files::stem_of;
use crate::object::{ObjectId, file_name, first_free, snake};
use crate::select::Query;

#[derive(Clone)]
pub(super) struct Addition {
    /// From the first thing that it adds, so branches that add different things choose different names.
    pub name: String,
    /// The files and the roots that no other addition can want, by their paths from the folder.
    own_paths: BTreeSet<String>,
}

impl Addition {
    /// `new` are the objects that the folder gains, and `moving` those that lose their address.
    /// `None` for an export that only changes what is there.
    pub fn of(
        [last, next]: [&Record; 2],
        new: &[&ObjectId],
        moving: &[&ObjectId],
        is_taken: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let is_known = |query: &&Query| last.selection.queries.iter().any(|it| it.has_scope_of(query));
        let query = next.selection.queries.iter().find(|query| !is_known(query));
        let mut decided = next.decisions.objects.keys();
        let decided = decided.find(|id| !last.decisions.objects.contains_key(id));
        let first = new.iter().min_by_key(|id| file_order(id)).or(moving.first()).copied();
        let words = first.or(decided).map(words_of_object).or(query.map(words_of_query))?;
        Some(Self {
            name: first_free(&file_name(&words).to_lowercase(), is_taken),
            own_paths: new.iter().filter_map(|id| own_path(id, new, next)).collect(),
        })
    }

    /// The file that takes what would otherwise go to the end of this one.
    pub fn file_for(&self, root: &str, file: &str) -> String {
        let is_own = self.own_paths.contains(root) || self.own_paths.contains(&format!("{root}{file}"));
        let Some(stem) = stem_of(file).filter(|_| !is_own) else {
            return file.into();
        };
        // Terraform reads a file that ends like this as an override.
        let ending = if self.name.ends_with("_override") { "_" } else { "" };
        match self.name.starts_with(&format!("{stem}.")) {
            true => format!("{}{ending}.tf", self.name),
            false => format!("{stem}.{}{ending}.tf", self.name),
        }
    }
}

fn words_of_object(id: &ObjectId) -> String {
    let home = if id.namespace.is_empty() {
        "cluster"
    } else {
        &id.namespace
    };
    match id.is("", "Namespace") {
        true => id.name.clone(),
        false => format!("{home}.{}", snake(&format!("{} {}", id.kind, id.name))),
    }
}

fn words_of_query(query: &Query) -> String {
    let words = query.namespaces.iter().chain(&query.targets).chain(&query.selector);
    format!(
        "query.{}",
        snake(&words.fold("all".into(), |text: String, word| text + " " + word))
    )
}

/// A namespace's file or root belongs to the addition that has the Namespace.
fn own_path(id: &ObjectId, new: &[&ObjectId], record: &Record) -> Option<String> {
    let layout = record.settings.layout;
    let file = record.root_of(id) + &file_of(id, layout);
    let is_its_namespace = |other: &&ObjectId| other.is("", "Namespace") && other.name == id.namespace;
    match layout {
        Layout::Object => Some(file),
        Layout::Namespace => id.is("", "Namespace").then_some(file),
        Layout::Roots if !record.applied_first.contains(id) => {
            new.iter().any(is_its_namespace).then(|| record.root_of(id))
        }
        Layout::Roots | Layout::Kind => None,
    }
}
