//! The debug log. Its events name objects, addresses and files, and never a value.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{Failure, output};
use crate::files::create_file;

pub(super) fn start(path: &Path) -> Result<(), Failure> {
    let file = create_file(path, true).map_err(|source| Failure::Write {
        path: path.into(),
        source,
    })?;
    // The libraries' own events can quote a response, so they stay out.
    let only_landfall = Targets::new().with_target("landfall", Level::DEBUG);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(Mutex::new(MaskedLog(file))))
        .with(only_landfall)
        .init();
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), "started");
    Ok(())
}

/// It gets each event in one piece.
struct MaskedLog(File);

impl Write for MaskedLog {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = output::known_values().make_safe(&String::from_utf8_lossy(event));
        self.0.write_all(text.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
