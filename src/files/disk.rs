//! Reading files and folders, where only one that does not exist counts as empty.

use std::io;
use std::path::Path;

use super::FileError;

/// The text of a file, or `None` if there is none.
pub fn read(path: &Path) -> Result<Option<String>, FileError> {
    unless_missing(std::fs::read_to_string(path)).map_err(|source| FileError::Read {
        path: path.into(),
        source,
    })
}

/// The names in a folder.
pub fn list(folder: &Path) -> Result<Vec<String>, FileError> {
    let name = |entry: io::Result<std::fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    let names = folder.read_dir().and_then(|entries| entries.map(name).collect());
    let names = unless_missing(names).map_err(|source| FileError::List {
        path: folder.into(),
        source,
    })?;
    Ok(names.unwrap_or_default())
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
