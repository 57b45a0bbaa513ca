//! `landfall handover`: the script that makes Terraform the only owner.

use std::path::PathBuf;

use super::output::{self, Bar};
use super::{Failure, Status, block_on, warnings};
use crate::config::Config;
use crate::handover::hand_over;
use crate::source::Connection;
use crate::terraform::Terraform;
use crate::workspace::Workspace;

/// Print a kubectl script that makes Terraform the only owner of what it has adopted, so that deleting a field takes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landfall handover terraform | bash")]
pub(super) struct Args {
    /// The folder of an export, after its first apply
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Also take the claims of this field manager, such as a pipeline's; may be repeated
    #[arg(long, value_name = "NAME")]
    manager: Vec<String>,
    /// The program that reads the state [default: the one that made the lock file, else terraform, else tofu]
    #[arg(long, value_name = "PROGRAM")]
    terraform: Option<PathBuf>,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let workspace = Workspace::open(&args.folder)?;
    let terraform = Terraform::new(args.terraform.as_deref());
    let handover = block_on(async {
        let bar = Bar::new();
        let progress = |doing: &str, done, total| bar.show(doing, done, total);
        Ok(hand_over(
            &workspace,
            &terraform,
            (connection, None),
            &config.tools,
            &args.manager,
            &progress,
        )
        .await?)
    })?;
    warnings::print(&handover.warnings);
    output::say(&handover.summary);
    output::code(&handover.script)?;
    Ok(Status::done_if(handover.is_whole))
}
