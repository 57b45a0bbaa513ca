//! What changes for the ConfigMaps and Secrets that kustomize named by their content.

use std::collections::HashSet;

use super::job::Outcome;
use crate::convert::references;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{ObjectId, some_of};

/// A sentence about them all, and one about those that a newer one has replaced.
pub(super) fn warnings(outcome: &Outcome) -> Vec<Diagnostic> {
    let written = || outcome.written().map(|unit| &unit.object);
    let hashed: Vec<_> = written()
        .map(|it| &it.id)
        .filter(|id| id.name_before_hash().is_some())
        .collect();
    if hashed.is_empty() {
        return Vec::new();
    }
    let named = written().flat_map(|object| references(&object.id, &object.body));
    let in_use: HashSet<_> = named.map(|(_, target)| target).collect();
    let generator_of = |id: &ObjectId| {
        let name = id.name_before_hash()?;
        Some(ObjectId::new(&id.group, &id.kind, &id.namespace, name))
    };
    let generators_in_use: HashSet<_> = in_use.iter().filter_map(generator_of).collect();
    let is_old =
        |id: &&ObjectId| !in_use.contains(id) && generator_of(id).is_some_and(|it| generators_in_use.contains(&it));
    let (old, current): (Vec<_>, Vec<_>) = hashed.into_iter().partition(is_old);

    let sentence = |(ids, words): (Vec<&ObjectId>, &str)| {
        let names = some_of(ids.iter().map(ToString::to_string).collect());
        (!ids.is_empty()).then(|| Code::HashedName.says(words).about(names))
    };
    let kinds = [
        (
            current,
            "an edit keeps kustomize's hashed name, and so no longer rolls the pods",
        ),
        (old, "nothing here uses this older generation; skip it with --exclude"),
    ];
    kinds.into_iter().filter_map(sentence).collect()
}
