//! What an export takes of its source, and what it does not.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::{Value, json};

use super::ExportError;
use super::drift::DriftReport;
use super::mutators::Mutator;
use crate::convert::Facts;
use crate::object::{FieldPath, Object, ObjectId};
use crate::ownership::{Custody, Holder, Owners, Ownership};
use crate::schema::{Kind, is_built_in_group};
use crate::select::{Patterns, Query, Skip, SkipReason, ToolLists, edits_of_built_in, is_built_in, skips};
use crate::source::{ClusterError, Presence};

#[derive(Default)]
pub struct Gathered {
    pub objects: Vec<Arc<Object>>,
    /// Those of them that only a mark asked for.
    pub only_marked: BTreeSet<ObjectId>,
    pub skipped: Vec<Skipped>,
    /// What a Terraform state holds already.
    pub held: Vec<(ObjectId, Holder)>,
    /// The objects of the releases that are taken, each with its release.
    pub in_releases: Vec<(ObjectId, ObjectId)>,
    /// Objects of kinds that are always skipped, which are counted and never read.
    pub unlisted: BTreeMap<SkipReason, usize>,
    pub excluded: usize,
    pub from_files: bool,
    /// Documents of the input that had errors.
    pub faulty_inputs: usize,
    pub unreadable: Vec<Unreadable>,
    /// The tools whose lists could not be read, so that objects were skipped by their marks alone.
    pub unasked_tools: BTreeSet<String>,
    /// Objects that a query names, and that are not there.
    pub not_found: Vec<String>,
    pub facts: Facts,
    /// Of the objects that the folder's own states hold.
    pub drift: DriftReport,
    /// The admission that may rewrite what was taken.
    pub mutators: Vec<Mutator>,
    /// Recorded or marked objects that the selection spans and that were not taken.
    pub untaken: BTreeMap<ObjectId, Untaken>,
    /// The patterns of `--exclude` and the reasons of `--include` that made a difference.
    pub(super) used_patterns: BTreeSet<String>,
    pub(super) used_reasons: BTreeSet<SkipReason>,
}

pub struct Skipped {
    pub id: ObjectId,
    pub skip: Skip,
    /// What people changed in a built-in object, and no resource can carry.
    pub edited: Vec<FieldPath>,
    /// The Helm release that keeps it, unless another tool keeps that.
    pub release: Option<ObjectId>,
}

pub struct Unreadable {
    pub what: String,
    pub error: ClusterError,
}

#[derive(Clone, Copy)]
pub struct Untaken {
    pub presence: Presence,
    /// Whether the user took it out, so that it has left the selection whether or not it was read.
    pub is_excluded: bool,
}

/// What one query makes of one object.
pub(super) enum Judgement {
    Taken,
    Skipped(Skip),
    Excluded,
}

impl Unreadable {
    pub(super) fn to_json(&self) -> Value {
        json!({"what": self.what, "error": self.error.to_string()})
    }
}

impl Gathered {
    pub(super) fn knowing(owners: &Owners) -> Self {
        let mut gathered = Self::default();
        gathered.facts.tools = owners.tools.clone();
        gathered
    }

    /// Selects among objects that are all at hand, and keeps their order.
    pub fn from_files(objects: Vec<Arc<Object>>, query: &Query, owners: &Owners) -> Result<Self, ExportError> {
        let mut gathered = Self {
            from_files: true,
            ..Self::knowing(owners)
        };
        objects.iter().for_each(|object| gathered.facts.learn(object));
        let exclusions = query.exclusions()?;
        for object in objects {
            let judgement = gathered.judge(&object, &gathered.kind_of(&object), query, &exclusions, owners);
            gathered.note(&object, judgement, owners);
        }
        gathered.skip_second_views(&|_| false);
        Ok(gathered)
    }

    /// What the other tools say of the objects that were read.
    pub fn tool_lists(&self) -> &ToolLists {
        &self.facts.neighbours.tool_lists
    }

    pub fn kind_of(&self, object: &Object) -> Kind {
        if object.id.is_release() {
            return Kind::release();
        }
        self.facts
            .definition(&object.id)
            .map_or_else(|| Kind::of(object), |crd| Kind::defined_by(crd))
    }

    pub(super) fn covered_by(&self, patterns: &Patterns) -> Vec<&Arc<Object>> {
        let is_covered = |object: &&Arc<Object>| patterns.cover(&object.id, &self.kind_of(object));
        self.objects.iter().filter(is_covered).collect()
    }

    /// Takes once what two API groups serve, as OpenShift does with roles. `is_held` tells which the folder has.
    pub(super) fn skip_second_views(&mut self, is_held: &dyn Fn(&ObjectId) -> bool) {
        let identity = |object: &Object| Some((object.metadata()["uid"].as_str()?.to_owned(), object.id.name.clone()));
        let mut by_preference: Vec<_> = self.objects.iter().collect();
        by_preference.sort_by_cached_key(|object| (!is_held(&object.id), !is_built_in_group(&object.id.group)));
        let (mut first_views, mut second_views) = (HashMap::new(), BTreeSet::new());
        for (object, identity) in by_preference
            .into_iter()
            .filter_map(|object| Some((object, identity(object)?)))
        {
            let first: &ObjectId = first_views.entry(identity).or_insert(&object.id);
            if first.group != object.id.group && first.namespace == object.id.namespace {
                let skip = Skip {
                    reason: SkipReason::Generated,
                    because: format!("another view of {first}"),
                };
                self.skipped.push(Skipped {
                    id: object.id.clone(),
                    skip,
                    edited: Vec::new(),
                    release: None,
                });
                second_views.insert(object.id.clone());
            }
        }
        self.objects.retain(|object| !second_views.contains(&object.id));
    }

    /// The objects that were asked for, and of which nobody can tell whether they have changed.
    pub fn unread(&self) -> impl Iterator<Item = &ObjectId> {
        let is_unread = |untaken: &Untaken| untaken.presence == Presence::NotRead && !untaken.is_excluded;
        self.untaken
            .iter()
            .filter(move |(_, untaken)| is_unread(untaken))
            .map(|(id, _)| id)
    }

    pub(super) fn judge(
        &mut self,
        object: &Object,
        kind: &Kind,
        query: &Query,
        exclusions: &Patterns,
        owners: &Owners,
    ) -> Judgement {
        let id = &object.id;
        if exclusions.cover(id, kind) {
            self.used_patterns
                .extend(exclusions.covering(id, kind).map(str::to_owned));
            return Judgement::Excluded;
        }
        let is_included_whole = query.include.contains(&SkipReason::BuiltIn) && is_built_in(object);
        if is_included_whole || query.names(id, kind) {
            self.used_reasons
                .extend(is_included_whole.then_some(SkipReason::BuiltIn));
            self.facts.want_whole(id);
            return Judgement::Taken;
        }
        let reasons = skips(object, &self.facts.neighbours, &owners.tools)
            .into_iter()
            .chain(owners.unknown_state(object, self.tool_lists()));
        let (included, others): (Vec<_>, Vec<_>) = reasons.partition(|skip| query.include.contains(&skip.reason));
        self.used_reasons.extend(included.iter().map(|skip| skip.reason));
        others.into_iter().next().map_or(Judgement::Taken, Judgement::Skipped)
    }

    /// No name, mark or flag takes what a state holds.
    pub(super) fn note(&mut self, object: &Arc<Object>, judgement: Judgement, owners: &Owners) {
        let is_someones = match &judgement {
            Judgement::Taken => true,
            Judgement::Skipped(skip) => !skip.reason.is_nobodys_own(),
            Judgement::Excluded => false,
        };
        if is_someones && let Some(holder) = owners.holder_elsewhere(object, self.tool_lists()) {
            self.only_marked.remove(&object.id);
            return self.held.push((object.id.clone(), holder));
        }
        match judgement {
            Judgement::Taken => self.objects.push(object.clone()),
            Judgement::Excluded => self.excluded += 1,
            Judgement::Skipped(skip) => {
                let edits = edits_of_built_in(object).filter(|_| skip.reason == SkipReason::BuiltIn);
                let edited = edits.into_iter().flat_map(|edits| edits.elsewhere).collect();
                let ownership = (skip.reason == SkipReason::Managed).then(|| owners.of(object, self.tool_lists()));
                let tool = ownership.as_ref().and_then(Ownership::tool);
                let release = tool.and_then(|tool| tool.release.clone());
                if ownership.as_ref().is_some_and(|it| it.custody == Custody::Unknown) {
                    self.unasked_tools.extend(tool.map(ToString::to_string));
                }
                self.skipped.push(Skipped {
                    id: object.id.clone(),
                    skip,
                    edited,
                    release,
                });
            }
        }
    }
}
