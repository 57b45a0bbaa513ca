//! `landfall upgrade`: moving Terraform that exists to the current resource types.

use std::path::PathBuf;

use super::file_diff::as_text;
use super::output::{self, Bar};
use super::screen::{has_terminal, terminal_failed};
use super::status::say_next;
use super::{Failure, Status, block_on, warnings};
use crate::config::Config;
use crate::export::{Visibility, about_later_steps};
use crate::files::folder_name;
use crate::object::counted;
use crate::source::Connection;
use crate::status::FolderChange;
use crate::terraform::Terraform;
use crate::tui::{self, Launch};
use crate::upgrade::{Estate, Options, Upgrade, Way};

/// Move a root module to the current resource types, replacing nothing. In a pipe it prints the diff. It exits 3 if something is left to upgrade
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  landfall upgrade platform\n  landfall upgrade platform --write --all")]
pub(super) struct Args {
    /// The root module
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Save, without the screen
    #[arg(long)]
    write: bool,
    /// Also upgrade what no import brings in unchanged, and shared modules; `landfall adopt` then renames those in the state
    #[arg(long)]
    all: bool,
    /// Also raise the Helm provider to version 3
    #[arg(long)]
    helm: bool,
}

pub(super) fn run(args: &Args, connection: &Connection, config: Config) -> Result<Status, Failure> {
    let estate = block_on(async {
        let bar = Bar::new();
        bar.show("reading the code and its state", 0, 1);
        Ok(Estate::read(&args.folder, connection).await?)
    })?;
    output::hide(&estate.sensitive);
    let options = Options {
        all: args.all,
        helm: args.helm,
        ..Options::default()
    };
    let upgrade = Upgrade::of(&estate, &options)?;
    let has_work = !upgrade.items.is_empty() || !upgrade.files.is_empty();
    if has_work && !args.write && has_terminal() {
        let launch = Launch::of_upgrade(estate, options, upgrade, connection.clone(), config);
        let farewell = tui::run(launch).map_err(terminal_failed)?;
        farewell.lines.iter().for_each(output::say);
        return Ok(farewell
            .saved_upgrade
            .as_deref()
            .map_or(Status::FoundSomething, status_of));
    }

    if !args.write {
        let masked = Visibility::Masked(&estate.sensitive);
        upgrade
            .files
            .iter()
            .try_for_each(|file| output::result(&as_text(file, masked)))?;
    }
    let findings: Vec<_> = upgrade.items.iter().filter_map(|item| item.finding()).collect();
    warnings::print(&findings);
    warnings::print(&upgrade.warnings);
    output::say(upgrade.summary());
    if upgrade.items.iter().any(|item| item.way == Way::Kept) {
        output::say("--all upgrades what is kept too, and `landfall adopt` then renames it in the state.");
    }
    let (files, folder) = (counted(upgrade.files.len(), "file"), folder_name(&args.folder));
    let status = status_of(&upgrade);
    if upgrade.files.is_empty() {
        let headline = format!("Nothing changes in {folder}.");
        match upgrade.needs_adoption() {
            true => say_next_steps(&headline, &upgrade, connection)?,
            false => output::say(headline),
        }
        return Ok(status);
    }
    if !args.write {
        output::say(format_args!("--write would change {files}."));
        return Ok(Status::FoundSomething);
    }
    upgrade.save()?;
    say_next_steps(&format!("Wrote {files} in {folder}."), &upgrade, connection)?;
    Ok(status)
}

fn status_of(upgrade: &Upgrade) -> Status {
    match upgrade.is_complete() {
        true => Status::Done,
        false => Status::FoundSomething,
    }
}

fn say_next_steps(headline: &str, upgrade: &Upgrade, connection: &Connection) -> Result<(), Failure> {
    about_later_steps(upgrade).iter().for_each(output::say);
    say_next(
        headline,
        &[FolderChange::by_upgrade(upgrade)],
        &Terraform::default(),
        connection,
    )
}
