//! Where a path leads, also while its folder is yet to be made.

use std::path::{Component, Path, PathBuf};

/// Absolute and without links, for a folder that need not exist.
pub fn real_path(folder: &Path) -> PathBuf {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    let through = |ancestor: &Path| {
        Some(follow(
            ancestor.canonicalize().ok()?,
            folder.strip_prefix(ancestor).ok()?,
        ))
    };
    folder.ancestors().find_map(through).unwrap_or_else(|| folder.clone())
}

/// The system refuses to take `..` from a folder that is not there.
pub fn follow(mut place: PathBuf, way: &Path) -> PathBuf {
    for step in way.components() {
        match step {
            Component::ParentDir => drop(place.pop()),
            Component::CurDir => {}
            _ => place.push(step),
        }
    }
    place
}
