//! `landfall status`: where a folder stands, and what is next.

use std::path::PathBuf;
use std::sync::Arc;

use super::flags::PlanFlags;
use super::output::{self, Bar};
use super::{Failure, Status, block_on};
use crate::config::{Config, Overrides};
use crate::export::Request;
use crate::object::printable;
use crate::source::Connection;
use crate::status::Step;
use crate::status::{Checklist, FolderChange, Next, StatusCheck};
use crate::terraform::Terraform;
use crate::workspace::Workspace;

/// So that the list stays short. `--json` has them all.
const MOST_DETAILS: usize = 3;

/// Say where a folder stands and what is next, and exit 3 unless every step is done. It changes nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  landfall status terraform\n  landfall status --json")]
pub(super) struct Args {
    /// The folder of an export, or any root module
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    plan: PlanFlags,
    /// Print JSON instead of a list
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let workspace = Workspace::open(&args.folder)?;
    output::hide(&workspace.sensitive);
    let settings = workspace.settings_with(&config.export, &Overrides::default());
    let request = Request {
        tools: config.tools.clone(),
        ..Request::new(Arc::new(workspace), settings)
    };
    let terraform = args.plan.terraform()?;
    let check = StatusCheck::new(request, &terraform, connection)?;
    let checklist = block_on(async {
        let bar = Bar::new();
        Ok(check
            .checklist(None, &|doing, done, total| bar.show(doing, done, total))
            .await?)
    })?;
    match args.json {
        true => output::json(checklist.to_json())?,
        false => output::result(&as_text(&checklist))?,
    }
    Ok(Status::done_if(checklist.is_done()))
}

fn as_text(checklist: &Checklist) -> String {
    let titles = checklist.steps.iter().map(|step| step.title().chars().count());
    let width = titles.max().unwrap_or_default();
    let mut lines = Vec::new();
    for step in &checklist.steps {
        lines.push(format!(
            "{:8} {:width$}  {}",
            step.state_name(),
            step.title(),
            step.summary
        ));
        lines.extend(what_to_do(step).map(|line| format!("{:8}   {line}", "")));
    }
    let commands = checklist.due_commands();
    lines.extend((!commands.is_empty()).then(|| "Next:".into()));
    lines.extend(commands.iter().map(|command| format!("  {command}")));
    lines.extend(checklist.is_done().then(|| "Every step is done.".into()));
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

fn what_to_do(step: &Step) -> impl Iterator<Item = String> {
    let details = if step.needs_a_person { &step.details[..] } else { &[] };
    let more = details.len().saturating_sub(MOST_DETAILS);
    let shown = details
        .iter()
        .take(MOST_DETAILS)
        .flat_map(|it| it.lines())
        .map(Into::into);
    shown.chain((more > 0).then(|| format!("and {more} more, which --json has")))
}

/// Ends a command that has changed a folder: its headline, and the steps that are due now.
pub(super) fn say_next(
    headline: &str,
    changes: &[FolderChange<'_>],
    terraform: &Terraform,
    connection: &Connection,
) -> Result<(), Failure> {
    let next = block_on(async { Ok(Next::after(changes, terraform, connection).await) })?;
    next.lines(headline).iter().for_each(output::say);
    Ok(())
}
