//! What a review would write, and what there is to say once it is written.

use std::sync::Arc;

use crate::export::{PreparedModule, about_later_steps, saved_headline};
use crate::files::folder_name;
use crate::object::counted;
use crate::source::Connection;
use crate::status::{FolderChange, Next};
use crate::terraform::Terraform;
use crate::upgrade::Upgrade;
use crate::workspace::Changes;

pub enum Proposal {
    Export(Box<Changes>),
    Module(Box<PreparedModule>),
    Upgrade(Arc<Upgrade>),
}

/// What a save did.
pub struct Receipt {
    pub headline: String,
    pub summary: Vec<String>,
    /// Those lines of the summary that the review did not have.
    pub remarks: Vec<String>,
    pub next: Next,
}

impl Proposal {
    pub fn save(&self) -> Result<(), String> {
        match self {
            Self::Export(changes) => changes.save().map_err(|error| error.to_string()),
            Self::Module(prepared) => prepared.save().map_err(|error| error.to_string()),
            Self::Upgrade(upgrade) => upgrade.save().map_err(|error| error.to_string()),
        }
    }

    /// `summary` is the review's, and `connection` is for the commands that follow.
    pub async fn receipt(&self, summary: &[String], mut remarks: Vec<String>, connection: &Connection) -> Receipt {
        let (headline, summary, changes) = match self {
            Self::Export(changes) => {
                let conflicts = changes.open_conflicts().count();
                remarks.extend(
                    (conflicts > 0).then(|| format!("Your edit is kept in {}.", counted(conflicts, "open conflict"))),
                );
                (
                    saved_headline(changes),
                    summary.to_vec(),
                    vec![FolderChange::by_export(changes)],
                )
            }
            Self::Module(prepared) => {
                let roots: Vec<_> = prepared.roots.iter().flat_map(|root| &root.changes).collect();
                remarks.extend(about_other_folders(&roots));
                let changes = roots.into_iter().map(FolderChange::by_export).collect();
                (saved_headline(&prepared.changes), prepared.summary(), changes)
            }
            Self::Upgrade(upgrade) => {
                remarks.extend(about_later_steps(upgrade));
                let (files, folder) = (counted(upgrade.files.len(), "file"), folder_name(&upgrade.folder));
                let warnings = upgrade.warnings.iter().map(|warning| format!("warning: {warning}"));
                let summary = warnings.chain([upgrade.summary()]).collect();
                (
                    format!("Wrote {files} in {folder}."),
                    summary,
                    vec![FolderChange::by_upgrade(upgrade)],
                )
            }
        };
        Receipt {
            headline,
            summary: [summary, remarks.clone()].concat(),
            remarks,
            next: Next::after(&changes, &Terraform::default(), connection).await,
        }
    }
}

/// The screen goes on with the first.
fn about_other_folders(roots: &[&Changes]) -> Option<String> {
    let others: Vec<_> = roots.iter().skip(1).map(|root| folder_name(&root.folder)).collect();
    (!others.is_empty()).then(|| {
        format!(
            "Each cluster has its own folder and checklist. Still to do: {}.",
            others.join(", ")
        )
    })
}
