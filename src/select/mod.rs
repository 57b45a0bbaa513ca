//! Which objects an export takes, and why not the others.

mod built_in;
mod edits;
mod generated;
mod labels;
mod owner;
mod patterns;
mod query;
mod query_error;
mod shipped;
mod signs;
mod skip;
mod tool_list;
mod tool_lists;

pub use built_in::{edits_of_built_in, is_built_in};
pub use edits::Edits;
pub use generated::{Neighbours, is_mostly_generated, telling_kind};
pub use labels::LabelSelector;
pub use owner::{Owner, Proof, deployers_of, marks_left_behind, owner_of};
pub use patterns::{Patterns, pattern_of};
pub use query::{Query, Selection, split_target};
pub use query_error::QueryError;
pub use signs::is_persons_with_additions;
pub use skip::{Skip, SkipReason, hook, skips, skips_all, terraform_skip};
pub use tool_lists::ToolLists;
