//! What git says of a file. Without git, or outside a repository, nothing is tracked and nothing can be committed.

use std::path::Path;
use std::process::{Command, Output};

pub fn tracks(path: &Path) -> bool {
    path.exists() && exit_code(&["ls-files", "--error-unmatch"], path) == Some(0)
}

/// Whether it is in a repository, and tracked or not ignored.
pub fn would_add(path: &Path) -> bool {
    exit_code(&["check-ignore"], path) == Some(1)
}

/// Whether it is in a repository of another user's, of which git tells nothing.
pub fn distrusts(path: &Path) -> bool {
    let output = ask(&["check-ignore"], path);
    output.is_some_and(|output| String::from_utf8_lossy(&output.stderr).contains("safe.directory"))
}

/// It is 128 outside a repository.
fn exit_code(words: &[&str], path: &Path) -> Option<i32> {
    ask(words, path)?.status.code()
}

/// A link stands for the file that it leads to.
fn ask(words: &[&str], path: &Path) -> Option<Output> {
    let real_path = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
    let (folder, name) = real_path.parent().zip(real_path.file_name())?;
    let mut command = Command::new("git");
    command.arg("-C").arg(folder).args(words).arg("--").arg(name);
    command.output().ok()
}
