//! Telling that nobody has edited a file, with no copy of it: it has a modification time that any editor replaces.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const TELLTALE_NANOS: u32 = 123_456_700;

pub(super) fn mark_unedited(file: &File) -> io::Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    file.set_modified(UNIX_EPOCH + Duration::new(now.as_secs(), TELLTALE_NANOS))
}

pub fn is_unedited(path: &Path) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    let since_epoch = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since_epoch.is_some_and(|time| time.subsec_nanos() == TELLTALE_NANOS)
}
