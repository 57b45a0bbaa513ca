//! The screen of `landfall upgrade`: each block's old HCL beside its new, the review, and what follows a save.

mod state;
mod view;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use ratatui::Frame;

pub use state::UpgradeScreen;

use super::jobs::planning;
use super::standalone::Standalone;
use crate::config::{Config, Key};
use crate::source::Connection;
use crate::upgrade::{Estate, Options, Upgrade};
use crate::workspace::Workspace;
use state::{Job, JobResult};

pub struct UpgradeLaunch {
    pub estate: Estate,
    pub options: Options,
    /// Of the estate, with those options.
    pub upgrade: Upgrade,
    pub config: Config,
    pub connection: Connection,
}

impl Standalone for UpgradeScreen {
    type JobResult = JobResult;

    fn draw(&self, frame: &mut Frame<'_>) {
        view::draw(self, frame);
    }

    fn press(&mut self, key: Key) {
        self.on_key(key);
    }

    fn take_job(&mut self) -> Option<LocalBoxFuture<'static, JobResult>> {
        self.job.take().map(|job| start(job, self))
    }

    fn receive(&mut self, result: JobResult) {
        self.on_result(result);
    }

    fn has_quit(&self) -> bool {
        self.has_quit
    }

    fn farewell(&self) -> Vec<String> {
        self.last_words()
    }
}

fn start(job: Job, screen: &UpgradeScreen) -> LocalBoxFuture<'static, JobResult> {
    let (folder, connection) = (screen.upgrade.folder.clone(), screen.connection.clone());
    let work = async move {
        let (workspace, progress) = (
            Workspace::open(&folder).map_err(|error| error.to_string())?,
            &|_: &str, _, _| {},
        );
        Ok(match job {
            Job::Verify => JobResult::Verified(super::message::Verdicts::of(
                &planning::verify(&workspace, &connection, false, progress).await?,
            )),
            Job::PrepareAdoption => {
                JobResult::Prepared(planning::prepare_adoption(&workspace, &connection, progress).await?)
            }
            Job::Adopt(adoption) => JobResult::Adopted(planning::adopt(&adoption, progress).await?),
        })
    };
    work.map(|result| result.unwrap_or_else(JobResult::Failed))
        .boxed_local()
}
