//! What `diff` and `verify` say alike of a resource.

use std::collections::BTreeMap;

use crate::object::ObjectId;
use crate::terraform::Address;

/// The object, with the address unless an export chose that.
pub fn subject_of(root: &str, address: &Address, object: Option<&ObjectId>, is_recorded: bool) -> String {
    match object {
        Some(id) if is_recorded => id.to_string(),
        Some(id) => format!("{id} ({root}{address})"),
        None => format!("{root}{address}"),
    }
}

/// How often each verdict comes, a line for each.
pub fn tally<V: Ord>(verdicts: impl Iterator<Item = V>, words: fn(V) -> &'static str) -> Vec<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    verdicts.for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    let line = |(verdict, count)| format!("{count:>6}  {}", words(verdict));
    counts.into_iter().map(line).collect()
}
