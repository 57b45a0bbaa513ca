//! Which objects an export takes, and why not the others.

mod query;
mod skip;

pub use query::{LabelSelector, Query, QueryError, Selection};
pub use skip::{Neighbours, Skip, SkipReason, is_mostly_generated, owner_of, skips, skips_all};
