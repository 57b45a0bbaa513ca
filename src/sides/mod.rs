//! The three sides of whatever Terraform holds, each as Kubernetes objects: the code, what was applied, and what is live.
//!
//! Nothing here asks who wrote a block, and nothing reads the cluster.

mod applied;
mod applying;
mod description;
mod drift;
mod given_away;
mod live_object;
mod parts;
mod release;
mod retained;
mod shown;
mod wording;
mod write_only;

pub use applied::MappedState;
pub use applying::{Prediction, predict};
pub use description::{Description, Mapped, Method, as_sent};
pub use drift::{Author, Change, Drift, DriftedField};
pub use given_away::{given_away, ignored_attributes};
pub use live_object::{LiveObject, is_bookkeeping};
pub use release::ReleaseDescription;
pub use retained::is_left_to_the_provider;
pub use shown::{Hidden, YamlDiff};
pub use wording::{subject_of, tally};
