//! Landfall brings a live Kubernetes cluster under Terraform or OpenTofu.

pub mod object;
pub mod schema;
pub mod source;
