//! `landfall adopt`: putting into the state what an import block cannot bring in unchanged.

use std::path::PathBuf;

use super::flags::PlanFlags;
use super::output::{self, Bar};
use super::status::say_next;
use super::{Failure, Status, block_on, warnings};
use crate::adopt::Adoption;
use crate::config::Config;
use crate::files::folder_word;
use crate::source::Connection;
use crate::status::FolderChange;
use crate::verify::Verifier;
use crate::workspace::Workspace;

/// Put into Terraform's state what no import brings in unchanged: Helm releases, write-only Secrets, and what `upgrade --all` renamed. It asks, and keeps a backup
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landfall adopt terraform")]
pub(super) struct Args {
    /// The folder of an export, or an upgraded root module
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    plan: PlanFlags,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let workspace = Workspace::open(&args.folder)?;
    let terraform = args.plan.terraform()?;
    output::hide(&workspace.sensitive);
    let verifier = Verifier::new(&workspace, &terraform, &config.tools, connection);
    let adoption = block_on(async {
        let bar = Bar::new();
        Ok(Adoption::prepare(&verifier, &|doing, done, total| bar.show(doing, done, total)).await?)
    })?;

    warnings::print(&adoption.refusals);
    let status = Status::done_if(adoption.refusals.is_empty());
    let steps = adoption.steps();
    if steps.is_empty() {
        output::say("There is nothing to adopt. The state is as it was.");
        return Ok(status);
    }
    let amount = adoption.amount();
    output::say(format_args!(
        "This puts {amount} into Terraform's state, and changes nothing in the cluster:"
    ));
    steps.iter().for_each(|step| output::say(format_args!("  {step}")));
    for state in adoption.states() {
        output::say(format_args!("It writes to {state}."));
    }
    if workspace.record.exists() && workspace.backend().is_none() {
        let folder = folder_word(&args.folder);
        output::say(format_args!(
            "To share it with a team, first run `landfall export -o {folder} --backend TYPE`."
        ));
    }
    if !args.yes && !is_confirmed() {
        return Err(Failure::Other("nothing was adopted; answer y, or pass --yes".into()));
    }

    let backups = block_on(async {
        let bar = Bar::new();
        Ok(adoption
            .carry_out(&|doing, done, total| bar.show(doing, done, total))
            .await?)
    })?;
    backups
        .iter()
        .for_each(|path| output::say(format_args!("The state as it was is in {}.", path.display())));
    adoption.afterword().into_iter().for_each(output::say);
    let change = FolderChange::by_adoption(&args.folder, &workspace.record);
    say_next(&format!("Adopted {amount}."), &[change], &terraform, connection)?;
    Ok(status)
}

fn is_confirmed() -> bool {
    output::say("Go on? [y/N]");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
