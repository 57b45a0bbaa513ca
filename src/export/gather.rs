//! Reading what a selection asks for from a source.

use std::borrow::Borrow;
use std::collections::{BTreeSet, HashSet};

use futures::StreamExt;

use super::facts::learn_facts;
use super::gathered::{Gathered, Judgement, Unreadable, Untaken};
use super::listed::Listed;
use super::reads::{How, Read, kinds_without_objects, perform_all, read_neighbours, reads};
use super::{ExportError, Progress};
use crate::object::{ObjectId, group_of};
use crate::ownership::Owners;
use crate::schema::Kind;
use crate::select::{LabelSelector, Patterns, Query, Selection, telling_kind};
use crate::source::{ClusterError, Discovery, Presence, Source};

/// Reads these objects, whatever they are, with what conversion needs to know of them.
pub async fn gather_objects(
    source: &Source,
    discovery: &Discovery,
    ids: BTreeSet<ObjectId>,
    progress: Progress<'_>,
) -> Result<Gathered, ExportError> {
    let selection = Selection {
        objects: ids,
        ..Selection::default()
    };
    gather(source, discovery, &selection, &[], &Owners::default(), progress).await
}

/// `recorded` holds the objects of earlier exports.
pub async fn gather(
    source: &Source,
    discovery: &Discovery,
    selection: &Selection,
    recorded: &[&ObjectId],
    owners: &Owners,
    progress: Progress<'_>,
) -> Result<Gathered, ExportError> {
    let known = std::future::ready(owners);
    let (gathered, _) = gather_while(known, source, discovery, selection, recorded, progress).await?;
    Ok(gathered)
}

/// The same, while the states are still being read. Gives the owners back.
pub(super) async fn gather_while<O: Borrow<Owners>>(
    finding_owners: impl Future<Output = O>,
    source: &Source,
    discovery: &Discovery,
    selection: &Selection,
    recorded: &[&ObjectId],
    progress: Progress<'_>,
) -> Result<(Gathered, O), ExportError> {
    let mut gathered = Gathered::default();
    gathered.note_dead_apis(selection, discovery)?;
    let reads = reads(selection, discovery)?;
    let (found_owners, found) = tokio::join!(finding_owners, gathered.list(source, &reads, progress));
    let (owners, found) = (found_owners.borrow(), found?);
    gathered.facts.tools = owners.tools.clone();
    for read in reads
        .iter()
        .filter(|read| matches!(read.how, How::List { .. } | How::Sift { .. }))
    {
        let telling = telling_kind(&read.kind.group, &read.kind.kind);
        if telling.is_some_and(|(_, kind)| !found.has_listed(kind, read.namespace.unwrap_or_default())) {
            match read_neighbours(source, discovery, read.kind, read.namespace).await {
                Ok(neighbours) => neighbours.iter().for_each(|it| gathered.facts.neighbours.learn(it)),
                // Without them, nobody can tell which of its objects a person has made.
                Err((telling, error)) if found.has_any_of(read) && !selection.excludes_all(telling) => {
                    gathered.could_not_read(telling, read.namespace, error)?
                }
                Err(_) => {}
            }
        }
    }
    let objects: Vec<_> = found.objects.values().map(|(object, _)| &**object).collect();
    gathered
        .facts
        .neighbours
        .tool_lists
        .ask(source, discovery, &objects)
        .await;
    gathered.select(selection, &found, owners)?;
    let held: HashSet<_> = recorded.iter().copied().collect();
    gathered.skip_second_views(&|id| held.contains(id));
    gathered.not_found = found.absent_targets(selection);
    gathered
        .find_untaken(recorded, selection, source, discovery, &found)
        .await?;
    gathered.unreadable.sort_by(|left, right| left.what.cmp(&right.what));
    gathered.unreadable.dedup_by(|left, right| left.what == right.what);

    let is_listed = |kind: &str, namespace: &str| found.has_listed(kind, namespace);
    learn_facts(
        source,
        &discovery.kinds,
        &gathered.objects,
        &mut gathered.facts,
        &is_listed,
    )
    .await;
    tracing::debug!(
        reads = reads.len(),
        taken = gathered.objects.len(),
        skipped = gathered.skipped.len(),
        "gathered"
    );
    Ok((gathered, found_owners))
}

impl Gathered {
    async fn list<'a>(
        &mut self,
        source: &'a Source,
        reads: &'a BTreeSet<Read<'a>>,
        progress: Progress<'_>,
    ) -> Result<Listed<'a>, ExportError> {
        let empty = kinds_without_objects(source, reads).await;
        let (spared, reads): (Vec<_>, Vec<_>) = reads.iter().partition(|read| empty.contains(read.kind));
        let mut found = Listed::default();
        spared.into_iter().for_each(|read| found.add(read, Vec::new()));
        let mut answers = perform_all(source, reads.clone()).enumerate();
        while let Some((done, (read, answer))) = answers.next().await {
            progress(&format!("reading {}", read.kind.resource()), done + 1, reads.len());
            match (answer, &read.how) {
                (Ok((_, count)), How::Count(reason)) => *self.unlisted.entry(*reason).or_default() += count,
                (Ok((objects, _)), _) => {
                    objects.iter().for_each(|object| self.facts.learn(object));
                    found.add(read, objects);
                }
                // Nothing of such a kind would have been taken.
                (Err(error), How::Count(_)) if error.is_forbidden() => {}
                (Err(error), _) => {
                    found.add_failure(read);
                    self.could_not_read(read.kind, read.namespace, error)?;
                }
            }
        }
        Ok(found)
    }

    fn note_dead_apis(&mut self, selection: &Selection, discovery: &Discovery) -> Result<(), ExportError> {
        let whole_queries = selection.queries.iter().filter(|query| query.targets.is_empty());
        let exclusions: Vec<_> = whole_queries.map(Query::exclusions).collect::<Result<_, _>>()?;
        for (api, error) in &discovery.failed {
            let group = group_of(api);
            let is_wanted = exclusions.iter().any(|exclusions| !exclusions.cover_group(group));
            if is_wanted
                || selection
                    .objects
                    .iter()
                    .any(|id| id.group == group && discovery.kind_of(id).is_none())
            {
                self.unreadable.push(Unreadable {
                    what: api.clone(),
                    error: error.clone(),
                });
            }
        }
        Ok(())
    }

    /// Takes an object if it is marked, or if any query does.
    fn select(&mut self, selection: &Selection, found: &Listed<'_>, owners: &Owners) -> Result<(), ExportError> {
        let compile = |query: &'_ Query| {
            Ok((
                query.exclusions()?,
                query.selector.as_deref().unwrap_or_default().parse::<LabelSelector>()?,
            ))
        };
        let compiled: Vec<_> = selection
            .queries
            .iter()
            .map(compile)
            .collect::<Result<_, ExportError>>()?;
        for (id, (object, kind)) in &found.objects {
            let queries = selection.queries.iter().zip(&compiled);
            let spanning = queries.filter(|(query, (_, selector))| query.spans(id, kind) && selector.matches(object));
            let judgements =
                spanning.map(|(query, (exclusions, _))| self.judge(object, kind, query, exclusions, owners));
            let kindest = judgements.min_by_key(|judgement| match judgement {
                Judgement::Taken => 0,
                Judgement::Skipped(_) => 1,
                Judgement::Excluded => 2,
            });
            if selection.objects.contains(id) && !matches!(kindest, Some(Judgement::Taken)) {
                self.only_marked.insert(id.clone());
                self.note(object, Judgement::Taken, owners);
            } else if let Some(judgement) = kindest {
                self.note(object, judgement, owners);
            }
        }
        Ok(())
    }

    /// Finds out what has become of the recorded and marked objects that the selection spans, and that were not taken.
    async fn find_untaken(
        &mut self,
        recorded: &[&ObjectId],
        selection: &Selection,
        source: &Source,
        discovery: &Discovery,
        found: &Listed<'_>,
    ) -> Result<(), ExportError> {
        let taken: HashSet<_> = self.objects.iter().map(|object| object.id.clone()).collect();
        let exclusions: Vec<Patterns> = selection
            .queries
            .iter()
            .map(Query::exclusions)
            .collect::<Result<_, _>>()?;
        let candidates: BTreeSet<_> = recorded.iter().copied().chain(&selection.objects).collect();
        for id in candidates.into_iter().filter(|id| !taken.contains(id)) {
            let kind = discovery.kind_of(id);
            if !selection.asks_for(id, kind) {
                continue;
            }
            let Some(kind) = kind else {
                let is_api_dead = discovery.failed.iter().any(|(api, _)| group_of(api) == id.group);
                let presence = if is_api_dead {
                    Presence::NotRead
                } else {
                    Presence::Absent
                };
                let is_excluded = exclusions.iter().any(|exclusions| exclusions.cover_group(&id.group));
                self.untaken.insert(id.clone(), Untaken { presence, is_excluded });
                continue;
            };
            let mut spanning = selection
                .queries
                .iter()
                .zip(&exclusions)
                .filter(|(query, _)| query.spans(id, kind));
            let is_excluded =
                !selection.objects.contains(id) && spanning.all(|(_, exclusions)| exclusions.cover(id, kind));
            let mut presence = found.presence(id, kind);
            // A selector may have hidden it, or its kind was only counted.
            if presence == Presence::NotRead && !is_excluded && !found.has_failed(kind, &id.namespace) {
                match source.get(kind, &id.namespace, &id.name).await {
                    Ok(object) => {
                        presence = if object.is_some() {
                            Presence::Present
                        } else {
                            Presence::Absent
                        }
                    }
                    Err(error) => self.could_not_read(kind, Some(&id.namespace), error)?,
                }
            }
            self.used_patterns.extend(
                exclusions
                    .iter()
                    .flat_map(|it| it.covering(id, kind))
                    .map(str::to_owned),
            );
            self.untaken.insert(id.clone(), Untaken { presence, is_excluded });
        }
        Ok(())
    }

    pub(super) fn could_not_read(
        &mut self,
        kind: &Kind,
        namespace: Option<&str>,
        error: ClusterError,
    ) -> Result<(), ClusterError> {
        if error.needs_login() {
            return Err(error);
        }
        let what = namespace.map_or(kind.resource(), |namespace| {
            format!("{} in {namespace}", kind.resource())
        });
        self.unreadable.push(Unreadable { what, error });
        Ok(())
    }
}
