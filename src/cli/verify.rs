//! `landfall verify`: a plan, reported by object.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::output::{self, Bar};
use super::{Failure, Status, block_on};
use crate::export::{Verified, verify};
use crate::object::printable;
use crate::source::Connection;
use crate::terraform::Terraform;
use crate::workspace::Workspace;

/// Run a plan in each root of a folder, and say what an apply would do to each object. It never applies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landfall verify terraform")]
pub(super) struct Args {
    /// The folder of an export
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The program to run [default: terraform, or else tofu]
    #[arg(long, value_name = "PROGRAM")]
    terraform: Option<PathBuf>,
    /// Print JSON instead of a list
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, connection: &Connection) -> Result<Status, Failure> {
    let workspace = Workspace::open(&args.folder)?;
    let terraform = Terraform::find(args.terraform.as_deref())?;
    let verified = block_on(async {
        let bar = Bar::new();
        Ok(verify(&workspace, &terraform, connection, &|doing, done, total| bar.show(doing, done, total)).await?)
    })?;
    let is_sound = verified.iter().all(|entry| !entry.is_fault);
    output::result(&match args.json {
        true => output::json(
            &json!({"version": 1, "ok": is_sound, "objects": verified.iter().map(Verified::to_json).collect::<Vec<_>>()}),
        ),
        false => verified.iter().map(line).collect(),
    })?;
    let mut counts = BTreeMap::<_, usize>::new();
    verified.iter().for_each(|entry| *counts.entry(entry.verdict).or_default() += 1);
    counts.iter().for_each(|(verdict, count)| output::say(format_args!("{count:>6}  {}", verdict.describe())));
    Ok(if is_sound { Status::Done } else { Status::FoundSomething })
}

fn line(entry: &Verified) -> String {
    let subject = entry.object.as_ref().map_or_else(|| format!("{}{}", entry.root, entry.address), ToString::to_string);
    let fields: Vec<_> = entry.fields.iter().map(|field| field.as_str()).collect();
    let line = format!(
        "{} {subject} {}{}{}",
        if entry.is_fault { "!!" } else { "ok" },
        entry.verdict.describe(),
        if fields.is_empty() { "" } else { ": " },
        fields.join(", ")
    );
    format!("{}\n", printable(&line))
}
