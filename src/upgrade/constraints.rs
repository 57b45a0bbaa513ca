//! Raising the versions that the code asks for, and letting go of an old one in the lock file.

use crate::hcl::{Edit, Entry, Shape, line_end, line_start, quote};
use crate::provider::{Constraint, Provider, Version, is_too_old};
use crate::terraform::CodeFile;
use crate::workspace::{constraints_in, is_source_of};

/// The version to ask for, where a constraint allows none or an older one than `lowest`.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub lowest: Version,
    pub written: &'static str,
}

pub(super) const PROVIDER: Need = Need {
    lowest: [3, 0, 0],
    written: "3.1",
};
pub(super) const SECOND_VERSION: Need = Need {
    lowest: [2, 0, 0],
    written: "2.0",
};
/// For a `moved` block between two types.
pub(super) const TO_MOVE: Need = Need {
    lowest: [1, 8, 0],
    written: "1.8",
};

impl Need {
    /// `is_strict` is whether older versions must be ruled out, too.
    pub fn raise(self, entry: &Entry, is_strict: bool) -> Option<Edit> {
        let constraint = constraint_of(entry)?;
        let is_due = constraint.rules_out(self.lowest) || is_strict && constraint.allows_older_than(self.lowest);
        let operator = if constraint.has_upper_bound() { "~>" } else { ">=" };
        is_due.then(|| (entry.value.clone(), quote(&format!("{operator} {}", self.written))))
    }

    /// Whether the constraint allows nothing older.
    pub fn is_met_by(self, entry: &Entry) -> bool {
        constraint_of(entry).is_some_and(|constraint| !constraint.allows_older_than(self.lowest))
    }

    pub fn is_ruled_out_by(self, entry: &Entry) -> bool {
        constraint_of(entry).is_some_and(|constraint| constraint.rules_out(self.lowest))
    }
}

fn constraint_of(entry: &Entry) -> Option<Constraint> {
    match &entry.shape {
        Shape::Text(text) => Constraint::parse(text),
        _ => None,
    }
}

pub(super) fn of_provider(file: &CodeFile, provider: Provider) -> impl Iterator<Item = &Entry> {
    file.blocks
        .iter()
        .flat_map(move |block| constraints_in(block, provider))
}

pub(super) fn of_terraform(file: &CodeFile) -> impl Iterator<Item = &Entry> {
    file.blocks
        .iter()
        .filter(|block| block.name == "terraform")
        .filter_map(|block| block.child("required_version"))
}

/// The provider's blocks in a lock file.
pub(super) fn locked(lock: &CodeFile, provider: Provider) -> impl Iterator<Item = &Entry> {
    let is_its = move |block: &&Entry| {
        block
            .labels
            .first()
            .is_some_and(|source| is_source_of(provider, source))
    };
    lock.blocks.iter().filter(is_its)
}

/// With its entry gone, a plain `init` picks a new version of this provider, and of no other.
pub(super) fn old_lock_removals(lock: &CodeFile, provider: Provider) -> Vec<Edit> {
    let old = locked(lock, provider).filter(|block| block.text("version").and_then(is_too_old) == Some(true));
    let removal = |block: &Entry| {
        let start = line_start(&lock.text, block.span.start);
        let blank_line = usize::from(lock.text[..start].ends_with("\n\n"));
        (start - blank_line..line_end(&lock.text, block.span.end), String::new())
    };
    old.map(removal).collect()
}
