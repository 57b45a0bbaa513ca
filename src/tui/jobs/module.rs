//! Reading environments, finding their module, and laying it over the folder.

use std::sync::Arc;

use super::entries::entries_of_files;
use super::review::as_asked;
use super::{Proposal, Review};
use crate::export::{Comparison, ExportError, ModuleRequest, Prepared};
use crate::hcl::Side;
use crate::module::{Adjustment, Module};
use crate::schema::Kind;
use crate::source::{Depth, on_own_thread};

pub struct FoundModule {
    pub comparison: Arc<Comparison>,
    pub adjustments: Vec<Adjustment>,
    /// The objects whose blocks hold something of the user's.
    pub edited: Vec<String>,
    /// Whether those stay beside the module.
    pub keeps_edits: bool,
    pub module: Module,
}

impl FoundModule {
    pub fn of(
        comparison: Arc<Comparison>,
        adjustments: Vec<Adjustment>,
        keeps_edits: bool,
    ) -> Result<Arc<Self>, ExportError> {
        Ok(Arc::new(Self {
            module: comparison.module(&adjustments, keeps_edits)?,
            edited: comparison.edited().iter().map(ToString::to_string).collect(),
            comparison,
            adjustments,
            keeps_edits,
        }))
    }
}

pub async fn namespaces(request: &ModuleRequest, context: Option<String>) -> Result<Vec<String>, ExportError> {
    let source = request.open(context.as_ref()).await?;
    let mut names = Vec::new();
    if let Some(kind) = Kind::built_in("", "Namespace") {
        let listed = source.list(&kind, None, Depth::Metadata).await?;
        names.extend(listed.iter().map(|namespace| namespace.id.name.clone()));
    }
    names.sort();
    Ok(names)
}

pub async fn compare(request: ModuleRequest) -> Result<Arc<FoundModule>, ExportError> {
    let keeps_edits = request.picks.all == Some(Side::Disk);
    let comparison = Arc::new(request.read(&|_, _, _| {}).await?);
    on_own_thread(move || FoundModule::of(comparison, Vec::new(), keeps_edits)).await
}

/// It also gives the module that it is of, which is another if the user has just chosen to keep their edits.
pub fn review(mut found: Arc<FoundModule>, keeps_edits: bool) -> Result<(Arc<FoundModule>, Review), ExportError> {
    if found.keeps_edits != keeps_edits {
        found = FoundModule::of(found.comparison.clone(), found.adjustments.clone(), keeps_edits)?;
    }
    let (prepared, sensitive) = (found.comparison.prepare(&found.module)?, &found.comparison.sensitive);
    let mut notes = prepared.summary();
    // Its last line is about the module as a whole.
    let headline = notes.pop().map(|line| sensitive.mask(&line).into_owned());
    let review = Review {
        title: "Review".into(),
        entries: entries_of_files(&prepared.warnings(), prepared.changes.visible(), &notes, sensitive),
        summary: Vec::from_iter(headline),
        doubts: prepared.roots.iter().flat_map(Prepared::doubts).map(as_asked).collect(),
        proposal: Some(Proposal::Module(Box::new(prepared))),
        ..Review::default()
    };
    Ok((found, review))
}
