//! Landfall brings a live Kubernetes cluster under Terraform or OpenTofu.

pub mod cli;
pub mod config;
pub mod convert;
pub mod export;
pub mod finding;
pub mod hcl;
pub mod object;
pub mod provider;
pub mod schema;
pub mod select;
pub mod source;
pub mod terraform;
pub mod tui;
pub mod workspace;
