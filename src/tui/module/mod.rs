//! The screen of `landfall module`: picking environments, the matrix of their differences, and the review.

mod keys;
mod matrix;
mod state;
mod view;

use std::path::PathBuf;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use ratatui::Frame;

pub use state::ModuleScreen;

use super::jobs::planning;
use super::standalone::Standalone;
use crate::config::{Key, Role};
use crate::export::{ExportError, ModuleRequest, saved_headline};
use crate::schema::Kind;
use crate::source::Depth;
use crate::workspace::Workspace;
use state::{Job, JobResult, Page};

impl Standalone for ModuleScreen {
    type JobResult = Result<JobResult, String>;

    fn draw(&self, frame: &mut Frame<'_>) {
        view::draw(self, frame);
    }

    fn press(&mut self, key: Key) {
        keys::press(self, key);
    }

    fn take_job(&mut self) -> Option<LocalBoxFuture<'static, Self::JobResult>> {
        let (job, mut request) = (self.job.take()?, self.request.clone());
        // A prompt for a login would land in the middle of the screen.
        request.connection.may_prompt = false;
        let work = async move {
            match job {
                Job::ListNamespaces(context) => namespaces(&request, context).await.map_err(|error| error.to_string()),
                Job::Compare => match request.read(&|_, _, _| {}).await {
                    Ok(comparison) => Ok(JobResult::Compared(Box::new(comparison))),
                    Err(error) => Err(error.to_string()),
                },
                Job::Verify(roots) => verify(&request, roots).await,
            }
        };
        Some(work.boxed_local())
    }

    fn receive(&mut self, result: Self::JobResult) {
        self.on_result(result);
    }

    fn has_quit(&self) -> bool {
        self.has_quit
    }

    fn farewell(&self) -> Vec<String> {
        let Some(prepared) = self.prepared.as_ref().filter(|_| self.page == Page::Saved) else {
            return vec!["No module was saved.".into()];
        };
        let mut lines = prepared.summary();
        lines.push(format!("{} Next:", saved_headline(&prepared.changes)));
        lines.extend(prepared.next_commands().iter().map(|step| format!("  {step}")));
        lines
    }
}

async fn namespaces(request: &ModuleRequest, context: Option<String>) -> Result<JobResult, ExportError> {
    let source = request.open(context.as_ref()).await?;
    let mut names = Vec::new();
    if let Some(kind) = Kind::built_in("", "Namespace") {
        let listed = source.list(&kind, None, Depth::Metadata).await?;
        names.extend(listed.iter().map(|namespace| namespace.id.name.clone()));
    }
    names.sort();
    Ok(JobResult::Namespaces(names))
}

async fn verify(request: &ModuleRequest, roots: Vec<PathBuf>) -> Result<JobResult, String> {
    let mut news: Vec<(Role, String)> = Vec::new();
    for root in roots {
        let workspace = Workspace::open(&root).map_err(|error| error.to_string())?;
        let verdicts = planning::verify(&workspace, &request.connection, false, &|_, _, _| {}).await?;
        news.push(super::message::Verdicts::of(&verdicts).in_words());
    }
    Ok(JobResult::Verified(news))
}
