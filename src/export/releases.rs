//! Releases in an export: studying each before it is converted, and leaving its objects to it.

use std::collections::HashMap;
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::ExportError;
use super::gathered::Gathered;
use super::job::Outcome;
use super::live::Live;
use super::request::Request;
use crate::convert::{LeftOut, Unit, values_path};
use crate::diagnostic::{ChartSource, Code, Diagnostic};
use crate::hcl::{outline, quote};
use crate::helm::{Chart, Helm, InstalledCrd, Proof, Repositories, Study, likely_integers, prove, values_of_resource};
use crate::object::{Object, ObjectId, Release};
use crate::ownership::{Extent, Owners};
use crate::select::ToolLists;
use crate::source::{Discovery, Source};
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
        let root = folder.join(root_of(
            id,
            settings.layout,
            workspace.record.applied_first.contains(id),
        ));
        let history = self.history_of(release).await;
        let history: Vec<_> = history.iter().filter_map(Object::release).collect();
        let decided = decisions
            .of(id)
            .chart
            .as_ref()
            .map(|source| self.source_to_use(source, release));
        let chart = Chart::find(release, &history, decided.as_ref(), repositories, [folder, &root]);
        let mut integers = likely_integers(release, self.generated_attribute(id, "set"), &self.file_before(id));
        let helm = match self.source {
            Source::Cluster(cluster) => Some(Helm::find(cluster, self.discovery).await),
            Source::Memory(_) => None,
        };
        let proof = match (&chart, helm) {
            (_, None) => Proof::NotTried("there is no cluster to ask"),
            (_, Some(None)) => Proof::NotTried("helm is not on the PATH"),
            (Ok(chart), Some(Some(helm))) if self.proves && release.is_deployed() => {
                prove(&helm, release, chart, folder, &mut integers).await
            }
            _ => Proof::NotTried("only a marked release is tried"),
        };
        let (drift, members) = Live::new(self.source.clone(), self.discovery.clone())
            .drift_inside(release)
            .await;
        let of_subcharts = match &proof {
            Proof::Done { crds, .. } => &crds[..],
            _ => &[],
        };
        let crds = InstalledCrd::all_of(release, of_subcharts, self.source, self.discovery).await;
        let is_new = !workspace.record.resources.contains_key(id);
        let study = Study {
            chart,
            integers,
            proof,
            drift,
            crds,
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
        let holders = self.owners.of(member, &ToolLists::default()).holders;
        let holder = holders
            .iter()
            .find(|holder| holder.is_whole() && holder.extent != Extent::Release)?;
        Some(format!("{} is held by {}", member.id, holder.address))
    }

    /// The source as it is meant now. A recorded one may have been read so before, or be of an earlier version.
    fn source_to_use(&self, decided: &ChartSource, release: &Release) -> ChartSource {
        let (id, name) = (&release.id, release.chart.name());
        let is_recorded = self.request.workspace.record.decisions.of(id).chart.as_ref() == Some(decided);
        let (ChartSource::Registry(reference), true) = (decided, is_recorded) else {
            return decided.clone();
        };
        // It is the block's repository, even if it ends in the chart's name.
        if self.generated_attribute(id, "repository") == quote(reference) {
            return ChartSource::Registry(format!("{reference}/{name}"));
        }
        // The tag was the version but for a leading `v`, and goes on being so.
        match reference.rsplit_once(':') {
            Some((repository, tag)) if self.generated_attribute(id, "version") == quote(&tag.replace('_', "+")) => {
                let prefix = if tag.starts_with('v') { "v" } else { "" };
                let number = release.chart.version().trim_start_matches('v').replace('+', "_");
                ChartSource::Registry(format!("{repository}:{prefix}{number}"))
            }
            _ => decided.clone(),
        }
    }

    /// The code of an attribute in the block that the last export generated, or nothing.
    fn generated_attribute(&self, id: &ObjectId, name: &str) -> &str {
        let workspace = &self.request.workspace;
        let address = workspace.record.resources.get(id);
        let block = address.and_then(|address| workspace.generated(id, address));
        let code = block.and_then(|block| outline(block).ok()?.first()?.code(name, block));
        code.unwrap_or_default()
    }

    /// What the release's values file says now.
    fn file_before(&self, id: &ObjectId) -> Value {
        let workspace = &self.request.workspace;
        let root = workspace.folder.join(workspace.record.root_of(id));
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
                study.chart.as_ref().ok().map(|chart| chart.recorded.clone())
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
                let is_drift = |finding: &&Diagnostic| finding.code == Code::ReleaseDrift;
                Some((&object.id, conversion.findings.iter().find(is_drift)?.diff.as_deref()?))
            })
    }
}
