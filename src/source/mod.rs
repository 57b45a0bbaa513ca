//! Where objects come from: a cluster, files, or the built-in sample.
