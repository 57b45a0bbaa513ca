//! `landfall verify`: a plan, reported by object.

use std::path::PathBuf;

use super::file_diff::for_terminal;
use super::flags::PlanFlags;
use super::output::markdown::{self, Section};
use super::output::{self, Bar};
use super::{Failure, Status, block_on};
use crate::config::Config;
use crate::object::printable;
use crate::source::Connection;
use crate::verify::{Verification, Verified, Verifier, count_verdicts};
use crate::workspace::Workspace;

/// Run a plan in each root of a folder, and say what an apply would do to each object. It never applies
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  landfall verify terraform\n  landfall verify --server terraform\n  landfall verify --expect-changes --markdown --plan tfplan"
)]
pub(super) struct Args {
    /// The folder of an export, or any root module
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    #[command(flatten)]
    plan: PlanFlags,
    /// Also send each change to the API server as a dry run, to see what it would really store
    #[arg(long)]
    server: bool,
    /// For pull requests: let creates and changes in place pass
    #[arg(long)]
    expect_changes: bool,
    /// Judge this saved plan, or its JSON, instead of making one
    #[arg(long = "plan", value_name = "FILE")]
    saved_plan: Option<PathBuf>,
    /// Print JSON instead of a list
    #[arg(long)]
    json: bool,
    /// Print a comment for a pull request instead of a list
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub(super) fn run(args: &Args, connection: &Connection, config: &Config) -> Result<Status, Failure> {
    let workspace = Workspace::open(&args.folder)?;
    let terraform = args.plan.terraform()?;
    output::hide(&workspace.sensitive);
    let verification = block_on(async {
        let bar = Bar::new();
        let verifier = Verifier {
            workspace: &workspace,
            tools: &config.tools,
            terraform: &terraform,
            connection,
            asks_server: args.server,
        };
        Ok(match &args.saved_plan {
            Some(file) => verifier.verify_saved(file).await?,
            None => {
                verifier
                    .verify(&|doing, done, total| bar.show(doing, done, total))
                    .await?
            }
        })
    })?;
    match args {
        Args { json: true, .. } => output::json(verification.to_json(args.expect_changes))?,
        Args { markdown: true, .. } => output::result(&as_markdown(&verification, args.expect_changes))?,
        _ => output::result(&as_text(&verification, args.expect_changes))?,
    }
    count_verdicts(&verification.resources).iter().for_each(output::say);
    Ok(Status::done_if(verification.passes(args.expect_changes)))
}

/// What has nothing to show comes first, so that the rest is still in sight at the end.
fn as_text(verification: &Verification, expects_changes: bool) -> String {
    let line = |fails: bool, words: &str| format!("{} {}\n", if fails { "!!" } else { "ok" }, printable(words));
    let mut entries: Vec<_> = verification.resources.iter().collect();
    entries.sort_by_key(|entry| entry.is_noteworthy());
    let mut text = String::new();
    for entry in entries {
        text += &line(entry.fails(expects_changes), &entry.describe());
        text += &for_terminal(&diff_of(entry));
    }
    text.extend(remarks(verification, expects_changes).map(|(fails, words)| line(fails, &words)));
    text
}

fn as_markdown(verification: &Verification, expects_changes: bool) -> String {
    let section = |entry: &Verified| Section {
        needs_a_look: entry.fails(expects_changes),
        subject: entry.subject(),
        words: entry.outcome(),
        diff: diff_of(entry),
    };
    let of_plan = remarks(verification, expects_changes).map(|(needs_a_look, words)| Section {
        needs_a_look,
        subject: "The plan".into(),
        words,
        diff: String::new(),
    });
    let noteworthy = verification.resources.iter().filter(|entry| entry.is_noteworthy());
    let sections: Vec<_> = noteworthy.map(section).chain(of_plan).collect();
    let title = match verification.passes(expects_changes) {
        true if sections.is_empty() => "Landfall: the apply would change no object",
        true => "Landfall: what the apply would do",
        false => "Landfall: this apply needs a look",
    };
    markdown::comment(title, &count_verdicts(&verification.resources), sections)
}

/// Each with whether it fails the check.
fn remarks(verification: &Verification, expects_changes: bool) -> impl Iterator<Item = (bool, String)> {
    let remarks = verification.remarks().into_iter().enumerate();
    let passing = if expects_changes { verification.outputs.len() } else { 0 };
    remarks.map(move |(position, words)| (position >= passing, words))
}

fn diff_of(entry: &Verified) -> String {
    let diffs = entry
        .changes
        .iter()
        .map(|changed| changed.yaml.headed(&changed.id, ["in the cluster", "after the apply"]));
    diffs.collect()
}
