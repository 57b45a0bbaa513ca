//! A file for a plan or a state. Those hold the values of Secrets, so it must not outlive Landfall.

use std::io::{self, Write};
use std::mem::ManuallyDrop;

use tokio::process::Command;

/// It has no name, so it is gone however the process ends.
#[cfg(unix)]
pub struct UnnamedFile(std::fs::File);

/// Where a file needs a name, it is deleted afterwards.
#[cfg(not(unix))]
pub struct UnnamedFile(tempfile::NamedTempFile);

impl UnnamedFile {
    pub fn with(content: &[u8]) -> io::Result<Self> {
        #[cfg(unix)]
        let mut file = tempfile::tempfile()?;
        #[cfg(not(unix))]
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(content)?;
        Ok(Self(file))
    }

    /// Keeps the file open for good if `work` is cancelled. A program behind a wrapper may then live on, and must not
    /// find another file under the same number.
    pub async fn lend<T>(self, work: impl AsyncFnOnce(&Self) -> T) -> T {
        let file = ManuallyDrop::new(self);
        let outcome = work(&file).await;
        drop(ManuallyDrop::into_inner(file));
        outcome
    }

    /// The path at which the command finds it. This one holds behind a wrapper that passes on no open file.
    #[cfg(target_os = "linux")]
    pub fn path_for(&self, _command: &mut Command) -> io::Result<String> {
        let number = std::os::fd::AsRawFd::as_raw_fd(&self.0);
        Ok(format!("/proc/{}/fd/{number}", std::process::id()))
    }

    #[cfg(all(unix, not(target_os = "linux")))]
    pub fn path_for(&self, command: &mut Command) -> io::Result<String> {
        let mut file = self.0.try_clone()?;
        io::Seek::rewind(&mut file)?;
        command.stdin(file);
        Ok("/dev/stdin".into())
    }

    #[cfg(not(unix))]
    pub fn path_for(&self, _command: &mut Command) -> io::Result<String> {
        Ok(self.0.path().display().to_string())
    }
}
