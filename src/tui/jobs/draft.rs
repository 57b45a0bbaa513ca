//! The slow steps on the way to the review of a module or an upgrade.

use std::sync::Arc;

use super::{FoundModule, Review, UpgradeDraft, module};
use crate::export::{Comparison, ModuleRequest};
use crate::module::Adjustment;
use crate::source::on_own_thread;
use crate::upgrade::Options;

pub enum DraftJob {
    /// Of this context, or else of the request's own.
    ListNamespaces(ModuleRequest, Option<String>),
    Compare(ModuleRequest),
    Adjust {
        comparison: Arc<Comparison>,
        adjustments: Vec<Adjustment>,
        keeps_edits: bool,
    },
    /// With `keeps_edits`, the blocks that the user has edited stay beside the module.
    ReviewModule {
        found: Arc<FoundModule>,
        keeps_edits: bool,
    },
    ChangeUpgrade(Arc<UpgradeDraft>, Options),
}

pub enum Drafted {
    Namespaces(Vec<String>),
    Compared(Arc<FoundModule>),
    Adjusted(Arc<FoundModule>),
    ModuleReview(Arc<FoundModule>, Arc<Review>),
    Upgrade(Arc<UpgradeDraft>),
}

impl DraftJob {
    /// What the user waits for meanwhile.
    pub fn subject(&self) -> &'static str {
        match self {
            Self::ListNamespaces(..) => "the namespaces",
            Self::Compare(_) => "the environments",
            Self::Adjust { .. } | Self::ReviewModule { .. } => "the module",
            Self::ChangeUpgrade(..) => "the upgrade",
        }
    }
}

pub async fn perform(job: DraftJob) -> Result<Drafted, String> {
    let drafted = match job {
        DraftJob::ListNamespaces(request, context) => {
            module::namespaces(&request, context).await.map(Drafted::Namespaces)
        }
        DraftJob::Compare(request) => module::compare(request).await.map(Drafted::Compared),
        DraftJob::Adjust {
            comparison,
            adjustments,
            keeps_edits,
        } => on_own_thread(move || FoundModule::of(comparison, adjustments, keeps_edits))
            .await
            .map(Drafted::Adjusted),
        DraftJob::ReviewModule { found, keeps_edits } => {
            let reviewed = on_own_thread(move || module::review(found, keeps_edits)).await;
            reviewed.map(|(found, review)| Drafted::ModuleReview(found, Arc::new(review)))
        }
        DraftJob::ChangeUpgrade(draft, options) => {
            let changed = on_own_thread(move || draft.with(options)).await;
            changed
                .map(|draft| Drafted::Upgrade(Arc::new(draft)))
                .map_err(Into::into)
        }
    };
    drafted.map_err(|error| error.to_string())
}
