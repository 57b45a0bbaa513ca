//! What git says of a file. Without git, or outside a repository, nothing is tracked and nothing can be committed.

use std::path::Path;
use std::process::Command;

pub fn tracks(path: &Path) -> bool {
    path.exists() && ask(&["ls-files", "--error-unmatch"], path) == Some(0)
}

/// Whether it is in a repository, and tracked or not ignored.
pub fn would_add(path: &Path) -> bool {
    ask(&["check-ignore"], path) == Some(1)
}

/// Gives git's exit code, which is 128 outside a repository. A link stands for the file that it leads to.
fn ask(words: &[&str], path: &Path) -> Option<i32> {
    let real_path = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
    let (folder, name) = real_path.parent().zip(real_path.file_name())?;
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).args(words).arg("--").arg(name);
    command.output().ok()?.status.code()
}
