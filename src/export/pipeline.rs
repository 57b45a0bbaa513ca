//! The one pipeline: read, convert, and lay over the folder. It writes nothing.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::drift::{DriftCheck, DriftScope};
use super::gather::gather_while;
use super::gathered::{Gathered, Untaken};
use super::job::{Job, Outcome};
use super::live::Live;
use super::module::Revisions;
use super::mutators::matching_mutators;
use super::prepared::Prepared;
use super::reads::read_objects;
use super::releases::Studying;
use super::request::{Exceptions, Forget, Provenance, Request};
use super::shared::share_with_states;
use super::versions::keep_served_versions;
use super::{ExportError, Progress, idle};
use crate::convert::Facts;
use crate::diagnostic::{Code, Decisions, Diagnostic};
use crate::object::ObjectId;
use crate::ownership::Owners;
use crate::select::{Patterns, Query, Selection};
use crate::source::{Discovery, Files, InputError, Presence, Source, cluster_mark, on_own_thread};
use crate::workspace::{Changes, ClusterAccess, ModuleCalls, Record, Update, file_order};

/// A request with its objects, before any is converted.
#[derive(Clone)]
pub(super) struct Reading {
    /// With the decisions that the pipeline added.
    pub request: Request,
    pub gathered: Arc<Gathered>,
    provenance: Arc<Provenance>,
    /// What there is to say of the reading itself.
    notices: Vec<Diagnostic>,
}

impl Reading {
    /// Converts all but the objects that go into a module.
    pub fn convert(&self, in_module: &HashSet<&ObjectId>) -> Result<Outcome, ExportError> {
        let forget = |id: &ObjectId| match &self.request.forget {
            Forget::All => true,
            Forget::These(ids) => ids.contains(id),
        };
        let mut outcome = self
            .request
            .job(&self.gathered.facts)
            .run(&self.gathered, in_module, &forget)?;
        let workspace = &self.request.workspace;
        for left in outcome
            .departures
            .iter_mut()
            .filter(|it| it.gone && it.deleted && it.forget)
        {
            let (root, mut addresses) = (workspace.record.root_of(&left.id), workspace.addresses(&left.id));
            addresses.extend(workspace.module_claim(&left.id).map(|claim| claim.address));
            let owners = &self.provenance.owners;
            left.is_destroyed = addresses.iter().all(|address| owners.is_known_to_lack(&root, address));
        }
        for unit in &outcome.exported {
            let (object, conversion) = (&unit.object.id, &unit.conversion);
            let findings = conversion.findings.iter().map(|finding| finding.code.name());
            tracing::debug!(%object, address = %conversion.address, findings = ?Vec::from_iter(findings), "converted");
        }
        Ok(outcome)
    }

    pub fn lay_over_folder(
        &self,
        mut outcome: Outcome,
        mut module: ModuleCalls,
        revisions: &Revisions<'_>,
    ) -> Result<Prepared, ExportError> {
        let undone = revisions.settle(&mut outcome, &mut module)?;
        let changes = self
            .request
            .changes(&outcome, &module, &self.provenance, &self.gathered.facts)?;
        outcome.exported.extend(module.kept.into_iter().chain(module.members));
        let mut prepared = Prepared {
            request: self.request.clone(),
            gathered: self.gathered.clone(),
            provenance: self.provenance.clone(),
            outcome,
            changes,
            notices: Vec::new(),
        };
        prepared.notices = [prepared.find_notices(), self.notices.clone(), undone].concat();
        Ok(prepared)
    }

    fn prepare(&self) -> Result<Prepared, ExportError> {
        let revisions = Revisions::new(&self.request, &self.gathered).with_arrivals();
        let outcome = self.convert(&revisions.arriving())?;
        self.lay_over_folder(outcome, ModuleCalls::default(), &revisions)
    }
}

impl Request {
    /// Takes all that the files hold. It writes nothing.
    pub fn prepare_files(self, files: Files) -> Result<Prepared, ExportError> {
        self.read_files(files)?.prepare()
    }

    /// Takes what the selection asks of the source. It writes nothing.
    pub async fn prepare(
        self,
        source: &Source,
        selection: Selection,
        progress: Progress<'_>,
    ) -> Result<Prepared, ExportError> {
        let reading = self.read_source(source, selection, progress).await?;
        progress("converting", 0, reading.gathered.objects.len());
        on_own_thread(move || reading.prepare()).await
    }

    pub(super) fn read_files(self, files: Files) -> Result<Reading, ExportError> {
        let in_input: BTreeSet<_> = files.objects.iter().map(|object| &object.id).collect();
        let is_absent = |id: &&ObjectId| !in_input.contains(id) && !self.workspace.holds(id);
        let decided_and_absent = self.decisions.objects.keys().filter(is_absent).cloned().collect();
        let owners = self.folder_owners();
        let mut gathered = Gathered::from_files(files.objects, &self.with_exceptions(Query::default()), &owners)?;
        gathered.faulty_inputs = files.errors.len();
        let provenance = Provenance {
            decided_and_absent,
            owners,
            ..Provenance::default()
        };
        let mut reading = self.settle(gathered, provenance)?;
        // A fault's further lines quote the input.
        let first_line = |error: &InputError| error.to_string().lines().take(1).collect::<String>();
        let faults = files
            .errors
            .iter()
            .map(|error| Code::FaultyInput.says(first_line(error)));
        let warnings = files.warnings.into_iter().map(|said| Code::Input.says(said));
        reading.notices.extend(faults.chain(warnings));
        Ok(reading)
    }

    pub(super) async fn read_source(
        mut self,
        source: &Source,
        selection: Selection,
        progress: Progress<'_>,
    ) -> Result<Reading, ExportError> {
        progress("discovering kinds", 0, 0);
        let (discovery, cluster) = tokio::join!(source.kinds(), cluster_mark(source));
        let discovery = discovery?;
        let (selection, mut gathered, owners) = self.read(source, &discovery, selection, progress).await?;
        progress("comparing with the state", 0, 0);
        self.find_drift(source, &discovery, &owners, &mut gathered).await;
        self.decide_named_charts(&gathered);
        progress("rendering charts", 0, 0);
        let studying = Studying {
            request: &self,
            source,
            discovery: &discovery,
            owners: &owners,
            proves: true,
        };
        gathered.facts.studies = studying.study(&gathered.objects).await;
        gathered.mutators = matching_mutators(source, &discovery, &gathered.objects).await;
        let decided_and_absent = self.decided_and_absent(source, &discovery, &gathered).await;
        let provenance = Provenance {
            selection,
            cluster,
            target: source.target().cloned(),
            decided_and_absent,
            owners,
        };
        on_own_thread(move || self.settle(gathered, provenance)).await
    }

    async fn find_drift(&self, source: &Source, discovery: &Discovery, owners: &Owners, gathered: &mut Gathered) {
        let mut live = Live::new(source.clone(), discovery.clone());
        if !owners.own_states().is_empty() {
            live.reuse(gathered);
        }
        let taken = gathered.objects.iter().map(|object| &object.id);
        let selected: HashSet<_> = taken.chain(gathered.untaken.keys()).collect();
        let check = DriftCheck {
            workspace: &self.workspace,
            owners,
            scope: match self.compares_whole_state {
                true => DriftScope::All,
                false => DriftScope::These(&selected),
            },
            taken: self.taken_field.as_ref(),
        };
        let drift = check.run(&mut live).await;
        for partly_taken in drift.objects.iter().filter_map(|it| it.with_taken_field.clone()) {
            let whole = gathered.objects.iter_mut().find(|object| object.id == partly_taken.id);
            whole.into_iter().for_each(|object| *object = partly_taken.clone());
        }
        gathered.drift = drift;
    }

    fn with_exceptions(&self, mut query: Query) -> Query {
        // Without this, a release would leave the selection at the next export that does not repeat the flag.
        let mut recorded = self.workspace.record.selection.queries.iter();
        query.releases |= self.exceptions.releases || recorded.any(|it| it.releases && it.has_scope_of(&query));
        query.include.extend(&self.exceptions.include);
        query.exclude.extend(self.exceptions.exclude.iter().cloned());
        query
    }

    /// Gives the selection as it is to be recorded, what it takes, and who holds what.
    async fn read(
        &self,
        source: &Source,
        discovery: &Discovery,
        asked: Selection,
        progress: Progress<'_>,
    ) -> Result<(Selection, Gathered, Owners), ExportError> {
        let exclusions = Patterns::new(&self.exceptions.exclude)?;
        let covering = |id: &ObjectId| {
            discovery
                .kind_of(id)
                .map_or(Vec::new(), |kind| exclusions.covering(id, kind).collect())
        };
        let (objects, excluded): (BTreeSet<_>, BTreeSet<_>) =
            asked.objects.into_iter().partition(|id| covering(id).is_empty());
        let queries = asked
            .queries
            .into_iter()
            .map(|query| self.with_exceptions(query))
            .collect();
        let mut selection = Selection { queries, objects };

        let recorded: Vec<_> = self.workspace.held().collect();
        let owners = self.owners(source, discovery);
        let (mut gathered, owners) = gather_while(owners, source, discovery, &selection, &recorded, progress).await?;
        keep_served_versions(&mut gathered, &self.workspace, source, discovery).await?;
        gathered
            .used_patterns
            .extend(excluded.iter().flat_map(covering).map(str::to_owned));
        gathered
            .used_patterns
            .extend(idle::patterns_of_whole_kinds(&self.exceptions.exclude, discovery));
        let taken: BTreeSet<_> = gathered.objects.iter().map(|object| &object.id).collect();
        for id in excluded
            .iter()
            .chain(&self.exceptions.unmarked)
            .filter(|id| !taken.contains(id))
        {
            gathered.untaken.entry(id.clone()).or_insert(Untaken {
                presence: Presence::NotRead,
                is_excluded: true,
            });
        }
        // A mark is worth recording where nothing else brings its object back.
        let is_unread = |id: &ObjectId| {
            gathered
                .untaken
                .get(id)
                .is_some_and(|it| it.presence == Presence::NotRead)
        };
        selection
            .objects
            .retain(|id| (gathered.only_marked.contains(id) || is_unread(id)) && !self.workspace.holds(id));
        Ok((selection, gathered, owners))
    }

    async fn decided_and_absent(&self, source: &Source, discovery: &Discovery, gathered: &Gathered) -> Vec<ObjectId> {
        let taken: BTreeSet<_> = gathered.objects.iter().map(|object| &object.id).collect();
        let is_unseen = |id: &&ObjectId| !taken.contains(id) && !self.workspace.holds(id);
        let unseen: Vec<_> = self.decisions.objects.keys().filter(is_unseen).collect();
        let (found, error) = read_objects(source, discovery, &unseen).await;
        let found: BTreeSet<_> = found.iter().map(|object| &object.id).collect();
        let can_tell = error.is_none() && discovery.failed.is_empty();
        unseen
            .into_iter()
            .filter(|id| can_tell && !found.contains(id))
            .cloned()
            .collect()
    }

    /// Takes the decisions that follow from the flags and from what was read.
    fn settle(mut self, mut gathered: Gathered, provenance: Provenance) -> Result<Reading, ExportError> {
        self.complete_sensitive_values(&mut gathered, &provenance)?;
        self.settle_releases(&mut gathered)?;
        gathered.facts.release_order = self.order_releases(&gathered);
        let mut notices = share_with_states(&gathered, &provenance.owners, Arc::make_mut(&mut self.decisions));
        let Exceptions { restart, accept, .. } = &self.exceptions;
        let job = self.job(&gathered.facts);
        let (restarted, idle_restarts) = job.accept_restarts(restart, &gathered)?;
        // What a restart makes exact needs no acceptance.
        let after_restarts = Job {
            decisions: &restarted,
            ..job
        };
        let (mut decisions, idle_acceptances) = after_restarts.accept_inexact(accept, &gathered)?;
        notices.extend(idle_restarts.into_iter().chain(idle_acceptances));
        job.relabel_new_imports(&gathered, &mut decisions)?;
        self.decisions = Arc::new(decisions);
        Ok(Reading {
            request: self,
            gathered: Arc::new(gathered),
            provenance: Arc::new(provenance),
            notices,
        })
    }

    /// What saving would change. `None` for a snippet, and where a new folder would hold nothing.
    fn changes(
        &self,
        outcome: &Outcome,
        module: &ModuleCalls,
        provenance: &Provenance,
        facts: &Facts,
    ) -> Result<Option<Changes>, ExportError> {
        let last = &self.workspace.record;
        let is_empty = !last.exists() && last.resources.is_empty() && outcome.written().next().is_none();
        if self.style.one_root || is_empty && module.members.is_empty() {
            return Ok(None);
        }
        let access = provenance.target.as_ref().map(ClusterAccess::of).unwrap_or_default();
        if self.values_only {
            let units = outcome
                .exported
                .iter()
                .chain(&outcome.watched)
                .chain(&module.kept)
                .chain(&module.members);
            let units: Vec<_> = units.collect();
            return Ok(Some(self.workspace.local_files(&units, &access, &self.picks)?));
        }
        let redirect = provenance.other_cluster(last).is_some();
        let cluster = if redirect {
            provenance.cluster.clone()
        } else {
            last.cluster.clone().or(provenance.cluster.clone())
        };
        let mut record = Record {
            cluster,
            imports: self.job(facts).is_adopting(),
            settings: self.settings.clone(),
            decisions: Decisions::clone(&self.decisions),
            ..last.clone()
        };
        // Or else the next replay of an older query would adopt them again.
        let released = outcome
            .departures
            .iter()
            .filter(|left| left.forget && !left.gone)
            .map(|left| &left.id);
        record.selection.exclude(released, &provenance.selection);
        record.selection.extend(&provenance.selection);
        record.applied_first.extend(facts.release_order.first.iter().cloned());
        record.states.extend(provenance.owners.to_record.iter().cloned());

        let mut written: Vec<_> = outcome.written().collect();
        written.sort_by_cached_key(|unit| file_order(&unit.object.id));
        let mut changes = self.workspace.update(Update {
            record,
            written,
            watched: &outcome.watched,
            departures: &outcome.departures,
            module,
            access: &access,
            redirect,
            backend: self.backend.as_ref(),
            other_environments: &self.other_environments,
            picks: &self.picks,
            applied: &outcome.applied,
            takes_only_drift: self.taken_field.is_some(),
        })?;
        changes.guard(&facts.sensitive)?;
        Ok(Some(changes))
    }
}
