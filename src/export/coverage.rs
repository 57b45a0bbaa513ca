//! How much of what people made is in Terraform, object by object.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::gather::gather;
use super::gathered::Unreadable;
use super::{ExportError, Progress};
use crate::object::{Object, ObjectId, identified};
use crate::ownership::{Custody, Holder, ObjectClaims, Owners, Ownership};
use crate::schema::Kind;
use crate::select::{Query, Selection, SkipReason, skips};
use crate::source::{Discovery, Presence, Source};

pub struct Coverage {
    pub objects: BTreeMap<ObjectId, Ownership>,
    /// Those of the unmanaged ones that an export takes only on request.
    pub finished: BTreeSet<ObjectId>,
    pub unreadable: Vec<Unreadable>,
    /// The namespaces that were asked for, and are not there.
    pub not_found: Vec<String>,
}

/// How many objects have each status.
#[derive(Default, Clone, Copy)]
pub struct Counts([usize; Custody::ALL.len()]);

impl Coverage {
    /// `scope` gives the namespaces and the exclusions.
    pub async fn of(
        source: &Source,
        discovery: &Discovery,
        owners: &Owners,
        scope: Query,
        progress: Progress<'_>,
    ) -> Result<Self, ExportError> {
        let include = [SkipReason::Managed, SkipReason::Hook, SkipReason::Finished].into();
        let missing_releases = missing_releases(owners, &scope)?;
        let selection = Selection::of(Query { include, ..scope });
        let expected: Vec<_> = owners.expected().collect();
        // Nothing is to be passed over for having an owner.
        let nobody = Owners::of_folder(Arc::default(), owners.tools.clone());
        let gathered = gather(source, discovery, &selection, &expected, &nobody, progress).await?;

        let judged = gathered
            .objects
            .iter()
            .map(|object| (object.id.clone(), owners.of(object, gathered.tool_lists())));
        let mut objects: BTreeMap<_, _> = judged.chain(missing_releases).collect();
        for (id, untaken) in gathered.untaken.iter().filter(|(_, untaken)| !untaken.is_excluded) {
            let holders = owners.expecting(id);
            let ownership = match untaken.presence {
                Presence::Absent => Ownership::missing(holders),
                Presence::Present => ObjectClaims {
                    holders,
                    ..ObjectClaims::default()
                }
                .settle(),
                Presence::NotRead => continue,
            };
            // What is there, and was not taken, is generated or built in. It counts only if a state holds all of it.
            if ownership.custody != Custody::Unmanaged {
                objects.insert(id.clone(), ownership);
            }
        }

        let is_left_unasked = |object: &&Arc<Object>| {
            objects[&object.id].custody == Custody::Unmanaged
                && !skips(object, &gathered.facts.neighbours, &owners.tools).is_empty()
        };
        let finished = gathered
            .objects
            .iter()
            .filter(is_left_unasked)
            .map(|object| object.id.clone())
            .collect();
        Ok(Self {
            objects,
            finished,
            unreadable: gathered.unreadable,
            not_found: gathered.not_found,
        })
    }

    pub fn counts(&self) -> Counts {
        self.objects.values().collect()
    }

    pub fn to_json(&self) -> Value {
        let claim = |holder: &Holder| json!({"state": &*holder.state, "address": holder.address, "whole": holder.is_whole(), "applied": holder.is_applied});
        let object = |(id, ownership): (&ObjectId, &Ownership)| {
            let claims: Vec<_> = ownership.holders.iter().map(claim).collect();
            let tool = ownership.tool().map(ToString::to_string);
            identified(id, json!({"status": ownership.custody, "claims": claims, "tool": tool}))
        };
        let mut answer = json!({"version": 1, "percent": self.counts().percent()});
        answer["objects"] = self.objects.iter().map(object).collect();
        answer["unreadable"] = self.unreadable.iter().map(Unreadable::to_json).collect();
        answer
    }
}

/// A release that is installed counts through its objects. One that is not has none to stand for it.
fn missing_releases(owners: &Owners, scope: &Query) -> Result<Vec<(ObjectId, Ownership)>, ExportError> {
    let (kind, exclusions) = (Kind::release(), scope.exclusions()?);
    let scope = Query {
        releases: true,
        ..scope.clone()
    };
    let is_in_scope = |id: &&ObjectId| id.is_release() && scope.spans(id, &kind) && !exclusions.cover(id, &kind);
    let missing = |id: &ObjectId| (id.clone(), Ownership::missing(owners.expecting(id)));
    Ok(owners.expected().filter(is_in_scope).map(missing).collect())
}

impl Counts {
    pub fn add(&mut self, custody: Custody) {
        self.0[custody as usize] += 1;
    }

    pub fn of(&self, custody: Custody) -> usize {
        self.0[custody as usize]
    }

    pub fn all(&self) -> usize {
        self.0.iter().sum()
    }

    /// The share that exactly one address holds. It is rounded down to a tenth, so that 100 means all. Of no objects it is 0.
    pub fn percent(&self) -> f64 {
        let tenths = (self.of(Custody::Terraform) * 1000).checked_div(self.all());
        tenths.map_or(0.0, |tenths| tenths as f64 / 10.0)
    }
}

impl<'a> FromIterator<&'a Ownership> for Counts {
    fn from_iter<T: IntoIterator<Item = &'a Ownership>>(ownerships: T) -> Self {
        let mut counts = Self::default();
        ownerships
            .into_iter()
            .for_each(|ownership| counts.add(ownership.custody));
        counts
    }
}
