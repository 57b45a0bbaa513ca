//! Releases in an export: studying each before it is converted, and leaving its objects to it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::ExportError;
use super::gathered::Gathered;
use super::job::Outcome;
use super::owners::Owners;
use super::prepared::Prepared;
use super::request::Request;
use crate::convert::{LeftOut, Unit, values_path};
use crate::finding::{ChartSource, Code, Finding};
use crate::hcl::outline;
use crate::helm::{Chart, Drift, Helm, Proof, Repositories, Study, likely_integers, prove, values_of_resource};
use crate::object::{Object, ObjectId, Release, some_of};
use crate::schema::Kind;
use crate::source::{Discovery, Source};
use crate::terraform::Extent;
use crate::workspace::root_of;

/// Each runs a `helm` of its own.
const AT_ONCE: usize = 4;

pub struct Studying<'a> {
    pub request: &'a Request,
    pub source: &'a Source,
    pub discovery: &'a Discovery,
    pub owners: &'a Owners,
    /// Whether to run Helm, which fetches each chart and takes seconds.
    pub proves: bool,
}

impl Studying<'_> {
    /// Of each release among the objects whose record could be decoded.
    pub async fn study(&self, objects: &[Arc<Object>]) -> HashMap<ObjectId, Arc<Study>> {
        let releases: Vec<_> = objects.iter().filter_map(|object| object.release()).collect();
        let repositories = match self.source.target() {
            Some(_) if !releases.is_empty() => Repositories::of_this_machine(),
            _ => Repositories::default(),
        };
        let studies: Vec<_> = releases
            .iter()
            .map(|release| self.study_one(release, &repositories))
            .collect();
        stream::iter(studies).buffer_unordered(AT_ONCE).collect().await
    }

    async fn study_one(&self, release: &Release, repositories: &Repositories) -> (ObjectId, Arc<Study>) {
        let Request {
            workspace,
            settings,
            decisions,
            ..
        } = self.request;
        let (id, folder) = (&release.id, &workspace.folder);
        let root = folder.join(root_of(id, settings.layout));
        let history = self.history_of(release).await;
        let history: Vec<_> = history.iter().filter_map(Object::release).collect();
        let decided = decisions.of(id).chart.as_ref();
        let chart = Chart::find(release, &history, decided, repositories, [folder, &root]);
        let mut integers = likely_integers(release, &self.set_before(id), &self.file_before(id));
        let proof = match (&chart, self.source.target().map(Helm::find)) {
            (_, None) => Proof::NotTried("there is no cluster to ask"),
            (_, Some(None)) => Proof::NotTried("helm is not on the PATH"),
            (Ok(chart), Some(Some(helm))) if self.proves && release.is_deployed() => {
                prove(&helm, release, chart, folder, &mut integers).await
            }
            _ => Proof::NotTried("only a marked release is tried"),
        };
        let (drift, members) = Drift::of(release, self.source, self.discovery).await;
        let is_new = !workspace.record.resources.contains_key(id);
        let study = Study {
            chart,
            integers,
            proof,
            drift,
            objects: [self.discovery.members_of(release), self.discovery.hooks_of(release)].concat(),
            held_members: members
                .iter()
                .filter(|_| is_new)
                .filter_map(|member| self.holder_of(member))
                .collect(),
        };
        (id.clone(), Arc::new(study))
    }

    /// Only a chart that may be rebuilt needs it. One that cannot be read counts as one that Helm has dropped.
    async fn history_of(&self, release: &Release) -> Vec<Object> {
        let decided = self.request.decisions.of(&release.id).chart.as_ref();
        let may_be_rebuilt = matches!(decided, None | Some(ChartSource::Rebuilt)) && release.chart.lock.is_none();
        match may_be_rebuilt && release.revision > 1 {
            true => self.source.history(release).await.unwrap_or_default(),
            false => Vec::new(),
        }
    }

    fn holder_of(&self, member: &Object) -> Option<String> {
        let holders = self.owners.of(member).holders;
        let holder = holders
            .iter()
            .find(|holder| holder.is_whole() && holder.extent != Extent::Release)?;
        Some(format!("{} is held by {}", member.id, holder.address))
    }

    /// The names under `set` in the block that the last export generated.
    fn set_before(&self, id: &ObjectId) -> Vec<String> {
        let workspace = &self.request.workspace;
        let block = workspace
            .record
            .resources
            .get(id)
            .and_then(|address| workspace.generated(id, address));
        let blocks = outline(block.unwrap_or_default()).unwrap_or_default();
        let entries = blocks
            .iter()
            .filter_map(|block| block.child("set"))
            .flat_map(|set| &set.children);
        entries.filter_map(|entry| entry.text("name")).map(Into::into).collect()
    }

    /// What the release's values file says now.
    fn file_before(&self, id: &ObjectId) -> Value {
        let workspace = &self.request.workspace;
        let root = workspace.folder.join(root_of(id, workspace.record.settings.layout));
        let path = workspace.record.stems.get(id).map(|stem| root.join(values_path(stem)));
        let text = path.and_then(|path| std::fs::read_to_string(path).ok());
        values_of_resource(&json!({"values": [text]})).unwrap_or_default()
    }
}

impl Request {
    /// Takes the sources of `--chart` as decisions, for the releases that were gathered.
    pub(super) fn decide_named_charts(&mut self, gathered: &Gathered) {
        for (id, source) in self.exceptions.charts.iter().filter(|(id, _)| gathered.has(id)) {
            Arc::make_mut(&mut self.decisions).change(id, |decided| decided.chart = Some(source.clone()));
        }
    }

    /// Takes out the objects of each release that is written, and records where its chart was found. Another machine
    /// has another cache, and any change of the source would be an upgrade.
    pub(super) fn settle_releases(&mut self, gathered: &mut Gathered) -> Result<(), ExportError> {
        if gathered.facts.studies.is_empty() {
            return Ok(());
        }
        let job = self.job(&gathered.facts);
        let (naming, mut decisions, mut release_of) = (job.recorded_naming()?, job.decisions.clone(), HashMap::new());
        for object in gathered
            .objects
            .iter()
            .filter(|object| job.passes_over(&object.id).is_none())
        {
            let (id, Some(study)) = (&object.id, gathered.facts.study(&object.id)) else {
                continue;
            };
            let source = if job.convert(object, &naming).left_out == Some(LeftOut::Unsafe) {
                self.workspace.record.decisions.of(id).chart.clone()
            } else {
                release_of.extend(study.objects.iter().map(|member| (member.clone(), id.clone())));
                study.chart.as_ref().ok().map(|chart| chart.source.clone())
            };
            decisions.change(id, |decided| decided.chart = source);
        }
        // A block that the folder has already is kept up to date, and `coverage` calls its object held twice.
        release_of.retain(|member, _| self.workspace.claim(member).is_none());
        gathered.leave_to_releases(&release_of);
        self.decisions = Arc::new(decisions);
        Ok(())
    }
}

impl Gathered {
    pub(super) fn has(&self, id: &ObjectId) -> bool {
        self.objects.iter().any(|object| object.id == *id)
    }

    fn leave_to_releases(&mut self, release_of: &HashMap<ObjectId, ObjectId>) {
        let taken = self
            .objects
            .extract_if(.., |object| release_of.contains_key(&object.id))
            .map(|it| it.id.clone());
        let skipped = self
            .skipped
            .extract_if(.., |skipped| release_of.contains_key(&skipped.id))
            .map(|it| it.id);
        let held = self
            .held
            .extract_if(.., |(id, _)| release_of.contains_key(id))
            .map(|(id, _)| id);
        let members: Vec<_> = taken.chain(skipped).chain(held).collect();
        self.in_releases
            .extend(members.into_iter().map(|id| (id.clone(), release_of[&id].clone())));
        self.only_marked.retain(|id| !release_of.contains_key(id));
    }
}

impl Outcome {
    /// Each release whose objects differ from what its chart rendered, with the diff.
    pub fn release_drift(&self) -> impl Iterator<Item = (&ObjectId, &str)> {
        self.written()
            .chain(&self.watched)
            .filter_map(|Unit { object, conversion }| {
                let is_drift = |finding: &&Finding| finding.code == Code::ReleaseDrift;
                Some((&object.id, conversion.findings.iter().find(is_drift)?.diff.as_deref()?))
            })
    }
}

impl Prepared {
    /// Terraform does not know that a release installs a CRD, so on an empty cluster it would not wait for it.
    pub(super) fn waiting_for_releases(&self) -> Vec<String> {
        let releases: Vec<_> = self
            .outcome
            .written()
            .filter_map(|unit| Some((unit, unit.object.release()?)))
            .collect();
        let mut lines = Vec::new();
        for (unit, release) in &releases {
            let crds = release
                .members
                .iter()
                .filter(|member| member.id.is_crd())
                .map(Kind::defined_by);
            let kinds: HashSet<_> = crds.map(|kind| (kind.group, kind.kind)).collect();
            let is_defined = |id: &ObjectId| !kinds.is_empty() && kinds.contains(&(id.group.clone(), id.kind.clone()));
            let others = releases
                .iter()
                .map(|(_, other)| other)
                .filter(|other| other.id != release.id);
            let using = others
                .filter(|other| other.objects().any(|it| is_defined(&it.id)))
                .map(|other| &other.id);
            let objects = self
                .outcome
                .written()
                .map(|unit| &unit.object.id)
                .filter(|id| is_defined(id));
            let waiting: Vec<_> = using.chain(objects).map(ToString::to_string).collect();
            if !waiting.is_empty() {
                let (address, waiting) = (&unit.conversion.address, some_of(waiting));
                lines.push(format!(
                    "{address} installs the CRDs of {waiting}; on an empty cluster, apply with -target={address} first"
                ));
            }
        }
        lines
    }
}
