//! What the engine needs to convert an object, in a shape that a background job can own.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use super::{Folder, Store};
use crate::convert::{Facts, Style};
use crate::export::{Job, Naming};
use crate::finding::Decisions;
use crate::object::ObjectId;
use crate::workspace::Picks;

pub type Marks = BTreeSet<Arc<ObjectId>>;

/// What the user has marked and decided. A copy costs nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Work {
    pub marks: Arc<Marks>,
    pub decisions: Arc<Decisions>,
    pub picks: Arc<Picks>,
    /// Departed objects that get a `removed` block.
    pub forgotten: Arc<BTreeSet<ObjectId>>,
}

#[derive(Clone)]
pub struct Basis {
    pub store: Arc<Store>,
    pub folder: Arc<Folder>,
    pub naming: Arc<Naming>,
    pub work: Work,
    pub adopting: bool,
}

impl Basis {
    pub fn job<'a>(&'a self, facts: &'a Facts) -> Job<'a> {
        static STYLE: LazyLock<Style> = LazyLock::new(Style::default);
        Job {
            workspace: &self.folder.workspace,
            settings: &self.folder.settings,
            facts,
            decisions: &self.work.decisions,
            adopting: self.adopting,
            style: &STYLE,
            picks: &self.work.picks,
        }
    }
}

/// Runs work that takes a core for a while, away from the threads that serve the network.
pub async fn heavy<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The program is ending.
        Err(Err(_)) => std::future::pending().await,
    }
}
