//! A local module and its calls as trees: read from HCL, evaluated for one call, and printed again.

mod evaluate;
mod read;
mod tree;
mod write;

pub use evaluate::{ANCHORS, Names, Scope, are_same, are_same_in_order, converted, group_in, kind_of, metadata};
pub use read::Reader;
pub use tree::{Call, Input, ModuleCode, Part, Resource, Term, When, Within, boolean, has_code, null};
pub use write::{CallContext, depends_on, header_of, with_first_index};
