//! The flags that say where the state is.

use clap::builder::PossibleValuesParser;

use super::Failure;
use crate::terraform::{BACKEND_KINDS, BackendConfig, NewBackend};

/// For whatever writes a folder.
#[derive(clap::Args)]
pub(super) struct BackendFlags {
    /// Give each root this backend, with a state of its own
    #[arg(long, value_name = "TYPE", value_parser = PossibleValuesParser::new(BACKEND_KINDS.iter().map(|kind| kind.name)))]
    backend: Option<String>,
    /// A setting of that backend, or a file of settings; credentials are not written; may be repeated
    #[arg(long, value_name = "KEY=VALUE|FILE", requires = "backend")]
    backend_config: Vec<String>,
}

impl BackendFlags {
    pub fn backend(&self) -> Result<Option<NewBackend>, Failure> {
        let parse = |kind: &String| NewBackend::parse(kind, &self.backend_config);
        let backend = self.backend.as_ref().map(parse).transpose();
        backend.map_err(|error| Failure::Usage(error.to_string()))
    }
}

/// For whatever may have to run `init`.
#[derive(clap::Args)]
pub(super) struct InitFlags {
    /// A setting that the backend's block lacks, or a file of them, for `init`; may be repeated
    #[arg(long, value_name = "KEY=VALUE|FILE")]
    backend_config: Vec<String>,
}

impl InitFlags {
    pub fn config(&self) -> Result<BackendConfig, Failure> {
        BackendConfig::parse(&self.backend_config).map_err(|error| Failure::Usage(error.to_string()))
    }
}
