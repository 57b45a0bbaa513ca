//! Landfall brings a live Kubernetes cluster under Terraform or OpenTofu.

pub mod config;
pub mod convert;
pub mod finding;
pub mod hcl;
pub mod object;
pub mod provider;
pub mod schema;
pub mod select;
pub mod source;
