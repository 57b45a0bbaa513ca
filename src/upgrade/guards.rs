//! The blocks that follow a renamed resource in its own file, so that no state can get the one without the others.
//!
//! The provider refuses a `moved` block between two types. So such a block stops every plan while a state has the old
//! address, and does nothing once it has not. Terraform skips the move in a state that has the new address too, as
//! after a `terraform import`. There the `removed` block keeps it from destroying the object under the old address.

use std::collections::BTreeMap;

use super::moves::Moves;
use super::subjects::Subjects;
use crate::terraform::{CodeTree, Transition};

const COMMENT: &str =
    "# The blocks below stop the plan of a state that still has the old types, which would destroy their objects.
# Run `landfall upgrade` or `landfall adopt` on such a state. Keep them while any state may have the old types.
";

/// By path, the guards that each file lacks.
pub(super) fn by_file(code: &CodeTree, subjects: &Subjects<'_>, moves: &Moves) -> BTreeMap<String, String> {
    let mut guards = BTreeMap::<_, String>::new();
    for (place, subject) in subjects {
        let (module, old) = place;
        if old.is_data || !subject.way.upgrades() || moves.guarded.contains_key(place) {
            continue;
        }
        // Two moves must not end at one address, and code that was renamed earlier may have one to the new address.
        let new = (*module, old.with_type(&subject.new_type));
        let mut guard = String::new();
        Transition::Move(&old.address(), &moves.first_of(&new).1.address()).append_to(&mut guard);
        if !moves.removed.contains_key(place) {
            Transition::Forget(&old.address()).append_to(&mut guard);
        }
        for (file, _) in subject.blocks.iter().filter(|(file, _)| !file.is_override()) {
            // A linked file is never written, so only a block that has its new type already can be in one.
            let path = match file.is_link {
                true => code.modules[*module].temporary_file(),
                false => file.path.clone(),
            };
            *guards.entry(path).or_default() += &guard;
        }
    }
    guards
}

/// Adds guards at the end of a file's text.
pub(super) fn append(text: &mut String, guards: &str) {
    if !text.ends_with('\n') {
        text.push('\n');
    }
    if !text.contains(COMMENT) {
        text.push('\n');
        text.push_str(COMMENT);
    }
    text.push_str(guards);
}
