//! Running Terraform after a save: the plan that checks it, and the adoption of releases.

use std::sync::Arc;

use crate::export::{Adoption, Progress, Verified, Verifier, count_verdicts};
use crate::source::Connection;
use crate::terraform::Terraform;
use crate::tui::message::Verdicts;
use crate::workspace::Workspace;

pub async fn verify(
    workspace: &Workspace,
    connection: &Connection,
    asks_server: bool,
    progress: Progress<'_>,
) -> Result<Verdicts, String> {
    let terraform = &Terraform::default();
    let verifier = Verifier {
        workspace,
        terraform,
        connection,
        asks_server,
    };
    let verification = verifier.verify(progress).await.map_err(|error| error.to_string())?;
    let (remarks, mut verified) = (verification.remarks(), verification.resources);
    // Of an object that is held in parts, the row shows the last verdict.
    verified.sort_by_key(|entry| entry.fails(false));
    let (to_adopt, others): (Vec<_>, Vec<_>) = verified.iter().cloned().partition(Verified::awaits_adoption);
    Ok(Verdicts {
        asked_server: asks_server,
        counts: count_verdicts(&others).join("\n"),
        faults: others
            .iter()
            .filter(|entry| entry.fails(false))
            .map(Verified::describe)
            .chain(remarks)
            .collect(),
        to_adopt: to_adopt.len(),
        by_object: verified
            .into_iter()
            .filter_map(|entry| Some((entry.object.clone()?, entry)))
            .collect(),
    })
}

pub async fn prepare_adoption(
    workspace: &Workspace,
    connection: &Connection,
    progress: Progress<'_>,
) -> Result<Arc<Adoption>, String> {
    let terraform = &Terraform::default();
    let verifier = Verifier {
        workspace,
        terraform,
        connection,
        asks_server: false,
    };
    Adoption::prepare(&verifier, progress)
        .await
        .map(Arc::new)
        .map_err(|error| error.to_string())
}

pub async fn adopt(adoption: &Adoption, progress: Progress<'_>) -> Result<String, String> {
    let backups = adoption.carry_out(progress).await.map_err(|error| error.to_string())?;
    let backups: Vec<_> = backups.iter().map(|path| path.display().to_string()).collect();
    let (amount, backups) = (adoption.amount(), backups.join(" and "));
    let said = format!("Adopted {amount}. The state as it was is in {backups}.");
    Ok(adoption
        .afterword()
        .map_or(said.clone(), |more| format!("{said} {more}")))
}
