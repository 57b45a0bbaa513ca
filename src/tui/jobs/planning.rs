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
        asks_server,
        ..Verifier::new(&folder.workspace, terraform, &folder.request.tools, connection)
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
        let verifier = Verifier::new(&folder.workspace, terraform, &folder.request.tools, connection);
        // The checklist then calls it due, and running it from there shows why it fails.
        verifier.initialise(progress).await.ok();
    }
    check
        .checklist(cluster, progress)
        .await
        .map(Arc::new)
        .map_err(|error| error.to_string())
}

/// For a user who has said yes to writing the states `agreed`.
pub async fn adopt(folder: &Folder, connection: &Connection, agreed: &[String]) -> Result<String, String> {
    let (terraform, progress) = (Terraform::default(), &|_: &str, _, _| {});
    let verifier = Verifier::new(&folder.workspace, &terraform, &folder.request.tools, connection);
    let adoption = Adoption::prepare(&verifier, progress).await;
    let adoption = adoption.map_err(|error| error.to_string())?;
    // Someone may have selected another workspace since the question.
    if let Some(other) = adoption.states().iter().find(|state| !agreed.contains(state)) {
        return Err(format!(
            "Nothing was adopted, since that would now write to {other}. Open the step again."
        ));
    }
    let mut said = Vec::new();
    if !adoption.steps().is_empty() {
        let backups = adoption.carry_out(progress).await.map_err(|error| error.to_string())?;
        let backups: Vec<_> = backups.iter().map(|path| path.display().to_string()).collect();
        let (amount, backups) = (adoption.amount(), backups.join(" and "));
        said.push(format!("Adopted {amount}. The state as it was is in {backups}."));
        said.extend(adoption.afterword().map(String::from));
    }
    match (said.is_empty(), adoption.refusals.is_empty()) {
        (true, true) => Ok("There was nothing to adopt.".into()),
        (false, true) => Ok(said.join(" ")),
        (_, false) => Err([said, described(&adoption.refusals)].concat().join("\n")),
    }
}
