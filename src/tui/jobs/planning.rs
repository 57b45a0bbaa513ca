//! Running Terraform after a save: the checklist, the plan, and the adoption of releases.

use std::sync::Arc;

use super::Folder;
use crate::adopt::Adoption;
use crate::diagnostic::described;
use crate::export::Progress;
use crate::source::{Cluster, Connection};
use crate::status::{Checklist, StatusCheck};
use crate::terraform::Terraform;
use crate::verify::{Verification, Verifier};

pub async fn verify(
    folder: &Folder,
    connection: &Connection,
    asks_server: bool,
    progress: Progress<'_>,
) -> Result<Verification, String> {
    let terraform = &Terraform::default();
    let verifier = Verifier {
        workspace: &folder.workspace,
        tools: &folder.request.tools,
        terraform,
        connection,
        asks_server,
    };
    verifier.verify(progress).await.map_err(|error| error.to_string())
}

/// `connection` is `None` for files and for the sample, where a plan would reach whatever cluster the kubeconfig names.
pub async fn status(
    folder: &Folder,
    connection: Option<&Connection>,
    cluster: Option<Cluster>,
    may_init: bool,
    progress: Progress<'_>,
) -> Result<Arc<Checklist>, String> {
    if let Some(problem) = &folder.problem {
        return Err(problem.clone());
    }
    let (terraform, unconnected) = (&Terraform::default(), Connection::default());
    let check = StatusCheck::new(folder.request.clone(), terraform, connection.unwrap_or(&unconnected));
    let check = check.map_err(|error| error.to_string())?;
    let Some(connection) = connection else {
        let why = "these objects come from no cluster, so no step can run here";
        return Ok(Arc::new(check.checklist_without_cluster(why)));
    };
    if may_init {
        let verifier = Verifier {
            workspace: &folder.workspace,
            tools: &folder.request.tools,
            terraform,
            connection,
            asks_server: false,
        };
        // The checklist then calls it due, and running it from there shows why it fails.
        verifier.initialise(progress).await.ok();
    }
    check
        .checklist(cluster, progress)
        .await
        .map(Arc::new)
        .map_err(|error| error.to_string())
}

/// For a user who has seen what it takes, and has said yes.
pub async fn adopt_all(folder: &Folder, connection: &Connection) -> Result<String, String> {
    let progress = &|_: &str, _, _| {};
    let adoption = prepare_adoption(folder, connection, progress).await?;
    match (adoption.steps().is_empty(), adoption.refusals.is_empty()) {
        (true, true) => Ok("There was nothing to adopt.".into()),
        (true, false) => Err(described(&adoption.refusals).join("\n")),
        (false, _) => adopt(&adoption, progress).await,
    }
}

async fn prepare_adoption(
    folder: &Folder,
    connection: &Connection,
    progress: Progress<'_>,
) -> Result<Arc<Adoption>, String> {
    let terraform = &Terraform::default();
    let verifier = Verifier {
        workspace: &folder.workspace,
        tools: &folder.request.tools,
        terraform,
        connection,
        asks_server: false,
    };
    Adoption::prepare(&verifier, progress)
        .await
        .map(Arc::new)
        .map_err(|error| error.to_string())
}

async fn adopt(adoption: &Adoption, progress: Progress<'_>) -> Result<String, String> {
    let backups = adoption.carry_out(progress).await.map_err(|error| error.to_string())?;
    let backups: Vec<_> = backups.iter().map(|path| path.display().to_string()).collect();
    let (amount, backups) = (adoption.amount(), backups.join(" and "));
    let said = format!("Adopted {amount}. The state as it was is in {backups}.");
    Ok(adoption
        .afterword()
        .map_or(said.clone(), |more| format!("{said} {more}")))
}
