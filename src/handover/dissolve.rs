//! Telling when Helm's records of a release may go: once Terraform holds every one of its objects.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::adopted::Adopted;
use crate::config::Tools;
use crate::export::read_objects;
use crate::object::{Object, ObjectId, some_of};
use crate::select::{Neighbours, skips, terraform_skip};
use crate::source::{Discovery, Source};

/// Gives the object that stands for the release if its records may go, and else the reason that they stay.
pub(super) async fn check(
    id: &ObjectId,
    adopted: &[Adopted<'_>],
    source: &Source,
    discovery: &Discovery,
    neighbours: &Neighbours,
    tools: &Tools,
) -> Result<Arc<Object>, String> {
    let record = source.release(id).await.map_err(|error| error.to_string())?;
    let record = record.ok_or("they changed while they were read")?;
    let release = record.release().ok_or("they cannot be decoded")?;
    let mut keepers = skips(&record, neighbours, tools)
        .into_iter()
        .chain(terraform_skip(&record, tools));
    if let Some(keeper) = keepers.next() {
        return Err(format!("it is {}, which would install it again", keeper.because));
    }

    let members = discovery.members_of(release);
    let mut kept = adopted.iter().filter(|adopted| adopted.is_kept_beside_helm());
    if let Some(member) = kept.find(|adopted| members.contains(&adopted.object.id)) {
        return Err(format!("another tool keeps {} too", member.object.id));
    }
    let adopted: BTreeSet<_> = adopted.iter().map(|adopted| &adopted.object.id).collect();
    let others: Vec<_> = members.iter().filter(|id| !adopted.contains(id)).collect();
    // A member that no longer exists needs no owner.
    let (left, error) = read_objects(source, discovery, &others).await;
    if let Some(error) = error {
        return Err(error.to_string());
    }
    if !left.is_empty() {
        let names = some_of(left.iter().map(|member| member.id.to_string()).collect());
        return Err(format!(
            "Terraform does not hold {names} yet; export with --include managed, and apply"
        ));
    }
    let has_unknown_kind = others.iter().any(|id| discovery.kind_of(id).is_none());
    if has_unknown_kind && !discovery.failed.is_empty() {
        return Err("an API of its objects does not answer".into());
    }
    Ok(record)
}
