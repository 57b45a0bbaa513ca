//! Reading files, their line ends, what git says of them, and the save that writes all of them or none.

mod disk;
pub mod git;
mod home;
mod line_ends;
mod names;
mod paths;
mod save;
mod shell;
mod unedited;

pub use disk::{list, read};
pub use home::{abbreviate_home, expand_home};
pub use line_ends::{carriage_return_in_heredoc, normalised, restored};
pub use names::{RECORD, SECRETS_FILE, declares_blocks, export_around, is_override, is_root_name, stem_of};
pub use paths::{follow, real_path};
pub use save::{FileChange, create_file, may_be_written, recover, save, save_without_trace};
pub use shell::{folder_name, folder_word, shell_word};
pub use unedited::is_unedited;

use std::io;
use std::path::{Path, PathBuf};

use crate::hcl;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {path} ({}); check that it is UTF-8 text and that you may read it", .source.kind())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot list {path} ({}); check that you may read the folder", .source.kind())]
    List { path: PathBuf, source: io::Error },
    #[error("cannot write to {path} ({}); check its permissions and the free space, or choose another folder with -o", .source.kind())]
    Write { path: PathBuf, source: io::Error },
    #[error("{path}:{line}:{column}: this is not valid HCL ({problem}); correct it, then try again")]
    Syntax {
        path: PathBuf,
        line: usize,
        column: usize,
        problem: String,
    },
    #[error("{path}:{line}:{column}: this is not valid JSON; correct it, then try again")]
    Json { path: PathBuf, line: usize, column: usize },
    #[error("{path} cannot be understood ({problem}); correct it, or restore it from version control")]
    Damaged { path: PathBuf, problem: String },
    #[error(
        "a save was interrupted, and {files} changed since, so it can be neither completed nor undone; restore the folder from version control, then delete {journal} and every landfall-incomplete.tf"
    )]
    Interrupted { files: String, journal: PathBuf },
    #[error("another Landfall is writing to {0}; wait for it to finish, then try again")]
    Busy(PathBuf),
    #[error("{0} changed while Landfall was working, so nothing was saved; try again")]
    Changed(PathBuf),
}

impl FileError {
    /// The parser's own message could quote a value, so only its place is kept.
    pub fn json(path: &Path, error: &serde_json::Error) -> Self {
        Self::Json {
            path: path.into(),
            line: error.line(),
            column: error.column(),
        }
    }

    pub fn syntax(path: &Path, error: &hcl::ParseError) -> Self {
        Self::Syntax {
            path: path.into(),
            line: error.line,
            column: error.column,
            problem: error.to_string(),
        }
    }
}
