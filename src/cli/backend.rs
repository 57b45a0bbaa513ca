//! The flags that say where the state is.

use clap::builder::PossibleValuesParser;

use super::Failure;
use crate::workspace::{BACKEND_KINDS, BackendConfig, BackendKind, NewBackend};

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
        let Some(kind) = self.backend.as_deref().and_then(BackendKind::named) else {
            return Ok(None);
        };
        let backend = NewBackend::new(kind, &self.config()?);
        backend.map(Some).map_err(|error| Failure::Usage(error.to_string()))
    }

    pub fn config(&self) -> Result<BackendConfig, Failure> {
        parse(&self.backend_config)
    }
}

fn parse(given: &[String]) -> Result<BackendConfig, Failure> {
    BackendConfig::parse(given).map_err(|error| Failure::Usage(error.to_string()))
}
