//! The folder's backend, and keeping the backups of its states out of what a remote run uploads.

use std::path::Path;

use super::scaffold::with_rules;
use super::{Workspace, WorkspaceError};
use crate::files::{FileChange, read, save_without_trace};
use crate::terraform::{Backend, TERRAGRUNTS_BACKEND, is_terragrunt, plans_remotely};

/// From the folder: where `adopt` keeps each state as it was.
pub const BACKUPS: &str = ".landfall/backups/";

/// What a remote run leaves out when it uploads a folder. Git's rules do not count there.
pub(super) const UPLOAD_RULES: &str = ".terraformignore";

impl Workspace {
    /// Where the folder's code keeps its state, such as `the s3 backend (bucket "a", key "b")`. `None` for a local file.
    pub fn backend(&self) -> Option<String> {
        let of_root = |root: &str| match self.folder.join(root) {
            path if is_terragrunt(&path) => Some(TERRAGRUNTS_BACKEND.into()),
            path => Backend::of(&path).map(|backend| backend.describe()),
        };
        self.root_paths().find_map(of_root)
    }

    /// Whether the folder has, or may come to have, backups that a remote run would upload.
    pub(super) fn needs_upload_rules(&self) -> bool {
        self.folder.join(BACKUPS).exists() || plans_remotely(&self.folder)
    }
}

pub(super) fn upload_rules(folder: &Path) -> Result<FileChange, WorkspaceError> {
    let before = read(&folder.join(UPLOAD_RULES))?;
    let after = with_rules(before.as_deref(), &[BACKUPS]);
    Ok(FileChange::new(UPLOAD_RULES.into(), before, Some(after)))
}

pub fn keep_backups_from_uploads(folder: &Path) -> Result<(), WorkspaceError> {
    Ok(save_without_trace(folder, &[upload_rules(folder)?])?)
}
