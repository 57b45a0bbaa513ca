//! Reading what a selection asks for, and judging what to take of it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;

use super::reads::{How, perform_all, reads};
use super::{ExportError, Progress, learn_facts};
use crate::convert::Facts;
use crate::object::{Object, ObjectId};
use crate::schema::Kind;
use crate::select::{LabelSelector, Neighbours, Query, Selection, Skip, SkipReason, skips, skips_all};
use crate::source::{ClusterError, Source};

#[derive(Default)]
pub struct Gathered {
    pub objects: Vec<Arc<Object>>,
    pub skipped: Vec<Skipped>,
    /// Objects of kinds that are always skipped, which are counted and never read.
    pub unlisted: BTreeMap<SkipReason, usize>,
    pub excluded: usize,
    pub from_files: bool,
    /// Documents of the input that had errors.
    pub faulty_inputs: usize,
    pub unreadable: Vec<Unreadable>,
    /// Objects that a query names, and that are not there.
    pub not_found: Vec<String>,
    /// Recorded objects that could not be read.
    pub unchecked: usize,
    pub facts: Facts,
    /// Recorded objects that the selection spans but did not take, and whether each has left the source.
    pub missing: Vec<(ObjectId, bool)>,
}

pub struct Skipped {
    pub id: ObjectId,
    pub skip: Skip,
}

pub struct Unreadable {
    pub what: String,
    pub error: ClusterError,
}

impl Gathered {
    /// Selects among objects that are all at hand, and keeps their order.
    pub fn from_files(objects: Vec<Arc<Object>>, query: &Query) -> Result<Self, ExportError> {
        let mut gathered = Self { from_files: true, ..Self::default() };
        objects.iter().for_each(|object| gathered.facts.learn(object));
        let exclusions = query.exclusions()?;
        for object in objects {
            let kind =
                || gathered.facts.definition(&object.id).map_or_else(|| Kind::of(&object), |crd| Kind::defined_by(crd));
            if !query.exclude.is_empty() && exclusions.cover(&object.id, &kind()) {
                gathered.excluded += 1;
            } else if let Some(skip) = unwanted(&object, query, &gathered.facts.neighbours) {
                gathered.skipped.push(Skipped { id: object.id.clone(), skip });
            } else {
                gathered.objects.push(object);
            }
        }
        Ok(gathered)
    }

    fn could_not_read(
        &mut self,
        kind: &Kind,
        namespace: Option<&str>,
        error: ClusterError,
    ) -> Result<(), ClusterError> {
        match error {
            _ if error.needs_login() => return Err(error),
            // Nothing of such a kind would have been taken.
            _ if error.is_forbidden() && skips_all(&kind.group, &kind.kind).is_some() => {}
            _ => self.unreadable.push(Unreadable {
                what: namespace.map_or(kind.resource(), |namespace| format!("{} in {namespace}", kind.resource())),
                error,
            }),
        }
        Ok(())
    }
}

fn unwanted(object: &Object, query: &Query, neighbours: &Neighbours) -> Option<Skip> {
    skips(object, neighbours).into_iter().find(|skip| !query.include.contains(&skip.reason))
}

/// `recorded` holds the objects of earlier exports.
pub async fn gather(
    source: &Source,
    selection: &Selection,
    recorded: &[&ObjectId],
    progress: Progress<'_>,
) -> Result<Gathered, ExportError> {
    progress("discovering kinds", 0, 0);
    let discovery = source.kinds().await?;
    let kinds = &discovery.kinds;
    let mut gathered = Gathered::default();
    if selection.queries.iter().any(|query| query.targets.is_empty()) || !selection.objects.is_empty() {
        let matters = |api: &str| !api.contains("metrics.k8s.io");
        gathered.unreadable.extend(
            discovery
                .failed
                .iter()
                .filter(|(api, _)| matters(api))
                .map(|(api, error)| Unreadable { what: api.clone(), error: error.clone() }),
        );
    }
    let reads = reads(selection, kinds, &discovery.failed)?;
    let mut answers = perform_all(source, &reads).enumerate();
    let (mut found, mut failed, mut listed) = (BTreeMap::new(), HashSet::new(), HashSet::new());
    while let Some((done, (read, answer))) = answers.next().await {
        progress(&format!("reading {}", read.kind.resource()), done + 1, reads.len());
        match (answer, &read.how) {
            (Ok((_, count)), How::Count(reason)) => *gathered.unlisted.entry(*reason).or_default() += count,
            (Ok((objects, _)), how) => {
                listed.extend(
                    (*how == How::List { selector: None }).then_some((read.kind.kind.as_str(), read.namespace)),
                );
                for object in objects {
                    gathered.facts.learn(&object);
                    let parts = |object: &Arc<Object>| object.body.as_object().map_or(0, serde_json::Map::len);
                    let known = found.entry(object.id.clone()).or_insert((object.clone(), read.kind));
                    if parts(&object) > parts(&known.0) {
                        known.0 = object;
                    }
                }
            }
            (Err(error), _) => {
                failed.insert((read.kind, read.namespace));
                gathered.could_not_read(read.kind, read.namespace, error)?;
            }
        }
    }
    gathered.unreadable.sort_by(|left, right| left.what.cmp(&right.what));
    judge(selection, &found, &mut gathered, !failed.is_empty())?;

    let taken: HashSet<_> = gathered.objects.iter().map(|object| &object.id).collect();
    for id in recorded.iter().filter(|id| !taken.contains(**id)) {
        let kind = kinds.iter().find(|kind| kind.holds(id));
        let spanned = |query: &Query| {
            kind.map_or(
                query.targets.is_empty() && (query.namespaces.is_empty() || query.namespaces.contains(&id.namespace)),
                |kind| query.spans(id, kind),
            )
        };
        let unread = match kind {
            Some(kind) => failed.contains(&(kind, None)) || failed.contains(&(kind, Some(id.namespace.as_str()))),
            None => discovery.failed.iter().any(|(api, _)| api.split('/').next() == Some(&id.group)),
        };
        let is_asked_for = selection.objects.contains(id) || selection.queries.iter().any(spanned);
        gathered.unchecked += usize::from(is_asked_for && unread);
        if is_asked_for && !unread {
            // A selector may have hidden it from the list.
            let is_there = match kind {
                Some(kind)
                    if !found.contains_key(*id) && selection.queries.iter().any(|query| query.selector.is_some()) =>
                {
                    source.get(kind, &id.namespace, &id.name).await?.is_some()
                }
                _ => found.contains_key(*id),
            };
            gathered.missing.push(((*id).clone(), !is_there));
        }
    }
    let is_listed =
        |kind: &str, namespace: &str| listed.contains(&(kind, None)) || listed.contains(&(kind, Some(namespace)));
    learn_facts(source, kinds, &gathered.objects, &mut gathered.facts, &is_listed).await;
    Ok(gathered)
}

/// Takes an object if any query does.
fn judge(
    selection: &Selection,
    found: &BTreeMap<ObjectId, (Arc<Object>, &Kind)>,
    gathered: &mut Gathered,
    is_partial: bool,
) -> Result<(), ExportError> {
    let compile = |query: &'_ Query| {
        Ok((query.exclusions()?, query.selector.as_deref().unwrap_or_default().parse::<LabelSelector>()?))
    };
    let compiled: Vec<_> = selection.queries.iter().map(compile).collect::<Result<_, ExportError>>()?;
    for (id, (object, kind)) in found {
        let (mut taken, mut excluded, mut skip) = (selection.objects.contains(id), false, None);
        for (query, (exclusions, selector)) in selection.queries.iter().zip(&compiled) {
            if !query.spans(id, kind) || !selector.matches(object) {
                continue;
            }
            if exclusions.cover(id, kind) {
                excluded = true;
            } else {
                skip = unwanted(object, query, &gathered.facts.neighbours).filter(|_| !query.names(id, kind));
                taken |= skip.is_none();
            }
        }
        match skip {
            _ if taken => gathered.objects.push(object.clone()),
            Some(skip) => gathered.skipped.push(Skipped { id: id.clone(), skip }),
            None => gathered.excluded += usize::from(excluded),
        }
    }
    for (name, object) in selection.queries.iter().flat_map(Query::named_kinds).filter(|_| !is_partial) {
        if let Some(object) =
            object.filter(|object| !found.iter().any(|(id, (_, kind))| id.name == *object && kind.answers_to(name)))
        {
            gathered.not_found.push(format!("{name}/{object}"));
        }
    }
    Ok(())
}
