//! The integration tests, in one binary so that they are linked once.

mod cluster_faults;
mod cluster_live;
mod cluster_login;
mod cluster_watch;
pub mod support;
