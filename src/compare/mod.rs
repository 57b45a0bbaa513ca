//! The one comparison of values: what is unknown, which list item is which, what is equal, and what differs.

mod equality;
mod pairing;
mod walk;

use serde_json::Value;

pub use equality::{mean_the_same, same_values};
pub use pairing::pair_items;
pub use walk::{Comparison, Difference, Ruling};

use crate::object::{entries, items};

/// Stands for a value that only Terraform or an apply can work out. It is never taken for absent, empty or equal.
pub const UNKNOWN: &str = "\0unknown";

/// Whether the value is unknown, or holds one that is.
pub fn has_unknown(value: &Value) -> bool {
    *value == UNKNOWN || entries(value).any(|(_, child)| has_unknown(child)) || items(value).iter().any(has_unknown)
}
