//! `landfall verify`: a plan, reported by object.

use std::path::PathBuf;

use serde_json::json;

use super::flags::PlanFlags;
use super::output::{self, Bar};
use super::{Failure, Status, block_on};
use crate::export::{Verified, Verifier, count_verdicts};
use crate::object::printable;
use crate::source::Connection;
use crate::workspace::Workspace;

/// Run a plan in each root of a folder, and say what an apply would do to each object. It never applies
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  landfall verify terraform\n  landfall verify --server terraform")]
pub(super) struct Args {
    /// The folder of an export, or any root module
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    plan: PlanFlags,
    /// Also send each change to the API server as a dry run, to see what it would really store
    #[arg(long)]
    server: bool,
    /// Print JSON instead of a list
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, connection: &Connection) -> Result<Status, Failure> {
    let workspace = Workspace::open(&args.folder)?;
    let terraform = args.plan.terraform();
    output::hide(&workspace.sensitive);
    let verified = block_on(async {
        let bar = Bar::new();
        let verifier = Verifier {
            workspace: &workspace,
            terraform: &terraform,
            connection,
            asks_server: args.server,
        };
        Ok(verifier
            .verify(&|doing, done, total| bar.show(doing, done, total))
            .await?)
    })?;
    let is_sound = verified.iter().all(|entry| !entry.is_fault);
    output::result(&match args.json {
        true => output::json(
            &json!({"version": 1, "ok": is_sound, "objects": verified.iter().map(Verified::to_json).collect::<Vec<_>>()}),
        ),
        false => verified.iter().map(line).collect(),
    })?;
    count_verdicts(&verified).iter().for_each(output::say);
    Ok(Status::done_if(is_sound))
}

fn line(entry: &Verified) -> String {
    format!(
        "{} {}\n",
        if entry.is_fault { "!!" } else { "ok" },
        printable(&entry.describe())
    )
}
