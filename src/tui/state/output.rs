//! The output folder on the screen, and what became of the last save.

use std::path::PathBuf;
use std::sync::Arc;

use crate::config::Overrides;
use crate::ownership::StateSource;
use crate::status::Checklist;
use crate::terraform::NewBackend;
use crate::tui::jobs::{Folder, Receipt};
use crate::tui::message::Verdicts;
use crate::upgrade::Upgrade;

#[derive(Default)]
pub struct Output {
    pub path: PathBuf,
    pub flags: Overrides,
    pub states: Vec<StateSource>,
    pub folder: Option<Arc<Folder>>,
    pub is_opening: bool,
    pub receipt: Option<Receipt>,
    /// The exit code depends on it.
    pub saved_upgrade: Option<Arc<Upgrade>>,
    /// Whether no checklist has been made since the save.
    pub is_newly_saved: bool,
    /// The last one, which stays in sight while the next is made.
    pub checklist: Option<Result<Arc<Checklist>, String>>,
    pub status: Check,
    /// What the last plans have said of each object.
    pub verdicts: Option<Verdicts>,
    /// What became of the last step since the save.
    pub news: Option<Result<String, String>>,
    /// For the next save to give each root.
    pub backend: Option<NewBackend>,
    /// Whether the user has said where the state is to live.
    pub has_chosen_place: bool,
}

/// How far the making of the checklist is.
#[derive(Default, PartialEq)]
pub enum Check {
    #[default]
    Idle,
    /// It starts once the folder is read again.
    Due,
    Running(String),
}
