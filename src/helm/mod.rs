//! What Helm's record of a release does not tell: where its chart is, and what the next upgrade would do.

mod chart;
mod crds;
mod defaults;
mod difference;
mod integers;
mod planned;
mod program;
mod proof;
mod rebuild;
mod repositories;
mod set;
mod version;

use std::collections::BTreeSet;

pub use chart::Chart;
pub use crds::InstalledCrd;
pub use difference::{Difference, Drift, as_diff, places_of};
pub use integers::likely_integers;
pub use planned::{PlannedRelease, is_as_recorded};
pub use program::Helm;
pub use proof::{Proof, prove};
pub use repositories::Repositories;
pub use set::{ESCAPED_IN_VALUES, index_name, merge_values, name_template, set_name, values_of_resource};

use crate::object::{FieldPath, ObjectId};

/// All that converting a release needs besides its record.
pub struct Study {
    /// Or why there is none.
    pub chart: Result<Chart, String>,
    /// The values that must reach the chart as integers, which a values file would make floats.
    pub integers: BTreeSet<FieldPath>,
    pub proof: Proof,
    pub drift: Drift,
    /// Its members and its hooks, each in its namespace.
    pub objects: Vec<ObjectId>,
    pub crds: Vec<InstalledCrd>,
    /// Each of its objects that another resource holds, with that resource.
    pub held_members: Vec<String>,
}

/// It holds passwords.
impl std::fmt::Debug for Study {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Study").finish_non_exhaustive()
    }
}
