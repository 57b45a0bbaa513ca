//! The debug log. Its events name objects, addresses and files, and never a value.

use std::path::Path;
use std::sync::Mutex;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Failure;
use crate::files::create_file;

pub(super) fn start(path: &Path) -> Result<(), Failure> {
    let file = create_file(path, true).map_err(|source| Failure::Write {
        path: path.into(),
        source,
    })?;
    // The libraries' own events can quote a response, so they stay out.
    let only_landfall = Targets::new().with_target("landfall", Level::DEBUG);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(Mutex::new(file)))
        .with(only_landfall)
        .init();
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), "started");
    Ok(())
}
