//! Where objects come from: a cluster, files, or the built-in sample.

mod cluster;

pub use cluster::{Cluster, ClusterError, Connection, Depth, Discovery, ListEvent, Target};
