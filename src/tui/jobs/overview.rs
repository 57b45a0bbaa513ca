//! The coverage of a cluster by namespace, or of one namespace by kind.

use std::collections::BTreeMap;

use super::JobContext;
use super::marking::whole;
use crate::diagnostic::described;
use crate::export::{Counts, Coverage};
use crate::object::counted;
use crate::ownership::Custody;

pub struct Overview {
    pub parts: Vec<(Grouping, Tally)>,
    pub total: Tally,
    /// What could not be read or told, a sentence each.
    pub doubts: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grouping {
    /// Empty for what is in none.
    Namespace(String),
    Kind {
        kind: String,
        group: String,
    },
}

#[derive(Default)]
pub struct Tally {
    pub counts: Counts,
    /// Of those that are not in Terraform.
    pub marked: usize,
    /// Each object that is held twice, is missing or is in doubt, with its owners.
    pub faults: Vec<String>,
}

pub async fn overview(job_context: JobContext, namespace: Option<String>) -> Result<Overview, String> {
    let JobContext {
        store, request, work, ..
    } = &job_context;
    let owners = request.owners(&store.source, &store.discovery).await;
    if let Some(error) = owners.errors.first() {
        return Err(error.to_string());
    }
    let coverage = Coverage::of(
        &store.source,
        &store.discovery,
        &owners,
        whole(namespace.clone()),
        &|_, _, _| {},
    )
    .await;
    let coverage = coverage.map_err(|error| error.to_string())?;

    let (mut parts, mut total) = (BTreeMap::<Grouping, Tally>::new(), Tally::default());
    for (id, ownership) in &coverage.objects {
        let part = match namespace {
            Some(_) => Grouping::Kind {
                kind: id.kind.clone(),
                group: id.group.clone(),
            },
            None => Grouping::Namespace(id.home().into()),
        };
        let custody = ownership.custody;
        let is_marked = work.marks.contains(id) && !work.decisions.of(id).skip;
        for tally in [parts.entry(part).or_default(), &mut total] {
            tally.counts.add(custody);
            tally.marked +=
                usize::from(is_marked && matches!(custody, Custody::Unmanaged | Custody::OtherTool | Custody::Pending));
            tally.faults.extend(
                custody
                    .is_fault()
                    .then(|| format!("{}: {id}, {ownership}", custody.name())),
            );
        }
    }
    let unread: Vec<_> = coverage.unreadable.iter().map(|unread| unread.what.as_str()).collect();
    let unread = (!unread.is_empty()).then(|| {
        format!(
            "{} could not be read: {}",
            counted(unread.len(), "kind"),
            unread.join(", ")
        )
    });
    Ok(Overview {
        parts: parts.into_iter().collect(),
        total,
        doubts: unread.into_iter().chain(described(&owners.notes)).collect(),
    })
}
