//! Converting many objects together, so that they refer to each other and no two of their names collide.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::ExportError;
use super::drift::DriftReport;
use super::gathered::Gathered;
use crate::config::{LabelStyle, Layout, SecretMode, Settings};
use crate::convert::{self, Context, Conversion, Draft, Earlier, Facts, Label, LeftOut, Style, Unit, references};
use crate::diagnostic::Decisions;
use crate::object::{Object, ObjectId};
use crate::source::Presence;
use crate::terraform::Address;
use crate::workspace::{AppliedObjects, Departure, Evidence, Labels, Member, Picks, Workspace, root_of};

/// Below this, starting threads costs more than they save.
const PARALLEL_OBJECTS: usize = 16;

/// Everything that decides what an object's HCL is.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub facts: &'a Facts,
    pub decisions: &'a Decisions,
    /// Whether the objects are known to exist already.
    pub objects_exist: bool,
    pub style: &'a Style,
    pub picks: &'a Picks,
}

/// The labels of a set of objects, and the addresses that references among them use.
pub struct Naming {
    pub labels: Labels,
    addresses: HashMap<ObjectId, Address>,
}

/// The result of converting what was gathered.
#[derive(Default)]
pub struct Outcome {
    /// Those that are left out as unplannable too.
    pub exported: Vec<Unit>,
    /// Recorded objects whose blocks people have made their own.
    pub watched: Vec<Unit>,
    /// Selected, but passed over by a decision, a setting or someone's own block, each with the reason.
    pub passed_over: Vec<(ObjectId, String)>,
    pub departures: Vec<Departure>,
    pub applied: AppliedObjects,
}

impl Job<'_> {
    /// A folder that imports its objects goes on doing so, whatever the source.
    pub fn is_adopting(&self) -> bool {
        self.objects_exist || self.workspace.record.imports
    }

    /// The naming of the folder as it is, for converting one object at a time.
    pub fn recorded_naming(&self) -> Result<Naming, ExportError> {
        self.naming(&[], &HashSet::new())
    }

    /// The object need not be among those that were named.
    pub fn convert(&self, object: &Object, naming: &Naming) -> Conversion {
        self.finish(&object.id, self.draft(object, &naming.labels), naming)
    }

    /// Converts the objects together. `leaving` are those of the folder's others that can no longer be referred to.
    pub fn convert_all(
        &self,
        objects: &[Arc<Object>],
        leaving: &HashSet<&ObjectId>,
    ) -> Result<(Vec<Unit>, Naming), ExportError> {
        let mut naming = self.naming(objects, leaving)?;
        // An address depends on the form, so the objects that others name are drafted first. The others are printed
        // as soon as they are drafted, since a tree takes far more memory than its text.
        let named = in_parallel(objects.iter().collect(), |object| references(&object.id, &object.body));
        let named: HashSet<_> = named.into_iter().flatten().map(|(_, target)| target).collect();
        // A pod that names no class gets the default one, and a release may wait for another, or for its CRDs.
        let has_releases = !self.facts.studies.is_empty();
        let may_be_awaited = |id: &ObjectId| has_releases && (id.is_release() || id.is_crd());
        let is_named =
            |id: &ObjectId| named.contains(id) || id.is("scheduling.k8s.io", "PriorityClass") || may_be_awaited(id);
        let drafts = in_parallel(objects.iter().collect(), |object| {
            (
                object,
                (is_named(&object.id) && self.member(&object.id).is_none())
                    .then(|| Box::new(self.draft(object, &naming.labels))),
            )
        });
        for (object, draft) in &drafts {
            if let Some(wanted) = draft.as_ref().and_then(|draft| draft.address()) {
                let address = self
                    .workspace
                    .held_address(&object.id, wanted, self.picks)
                    .unwrap_or(wanted);
                naming.addresses.insert(object.id.clone(), address.clone());
            }
        }
        let mut units = in_parallel(drafts, |(object, draft)| {
            let draft = draft.map_or_else(|| self.draft(object, &naming.labels), |draft| *draft);
            Unit {
                object: object.clone(),
                conversion: self.finish(&object.id, draft, &naming),
            }
        });
        self.separate_variables(&mut units, &mut naming);
        Ok((units, naming))
    }

    /// The root that the object's block goes to. A snippet is one module.
    pub(super) fn root_of(&self, id: &ObjectId) -> String {
        if self.style.one_root {
            return String::new();
        }
        let is_first = self.workspace.record.applied_first.contains(id) || self.facts.release_order.first.contains(id);
        root_of(id, self.settings.layout, is_first)
    }

    fn naming(&self, objects: &[Arc<Object>], leaving: &HashSet<&ObjectId>) -> Result<Naming, ExportError> {
        let ids = objects.iter().map(|object| &object.id);
        let ids: Vec<_> = ids.filter(|id| self.member(id).is_none()).collect();
        // No later export adds to a snippet, so its labels need not leave room for one.
        let (layout, style) = match (self.style.one_root, self.settings.labels) {
            (true, LabelStyle::Environment) => (Layout::Namespace, LabelStyle::Short),
            (true, style) => (Layout::Namespace, style),
            (false, style) => (self.settings.layout, style),
        };
        let labels = Labels::new(
            self.workspace,
            &ids,
            self.decisions,
            layout,
            &self.facts.release_order.first,
            style,
        )?;
        let staying = self
            .workspace
            .record
            .resources
            .keys()
            .filter(|id| !leaving.contains(id));
        let addresses = staying.filter_map(|id| Some((id.clone(), self.workspace.address_to_refer_to(id)?.clone())));
        Ok(Naming {
            labels,
            addresses: addresses.collect(),
        })
    }

    fn draft(&self, object: &Object, labels: &Labels) -> Draft {
        match self.member(&object.id) {
            Some(member) => self.draft_member(object, member),
            None => self.draft_after(
                object,
                &labels.of(&object.id, self.decisions),
                self.earlier(&object.id).as_ref(),
            ),
        }
    }

    fn member(&self, id: &ObjectId) -> Option<&Member> {
        self.workspace.member(id)
    }

    pub(super) fn draft_after(&self, object: &Object, label: &Label, earlier: Option<&Earlier<'_>>) -> Draft {
        let Self {
            settings,
            facts,
            style,
            decisions,
            ..
        } = *self;
        let context = Context {
            settings,
            facts,
            adopting: self.is_adopting(),
            label,
            root: &self.root_of(&object.id),
            earlier,
            style,
            users_variables: &self.workspace.users_variables,
        };
        convert::draft(object, &context, decisions)
    }

    fn finish(&self, id: &ObjectId, draft: Draft, naming: &Naming) -> Conversion {
        let root = self.root_of(id);
        let address_of = |target: &ObjectId| {
            // An object that is held in parts is there before any apply.
            let address = naming
                .addresses
                .get(target)
                .filter(|address| address.part().is_none())?;
            (self.root_of(target) == root && self.member(id).is_none()).then(|| address.clone())
        };
        draft.finish(&address_of, self.style)
    }

    /// A variable's name is its object's stem and a suffix, so two objects with different stems can still want one name.
    /// The one that has it stays, and the other gets a new stem.
    fn separate_variables(&self, units: &mut [Unit], naming: &mut Naming) {
        let names = |unit: &Unit| -> Vec<_> {
            let root = self.root_of(&unit.object.id);
            unit.conversion
                .variables
                .iter()
                .map(|variable| (root.clone(), variable.name.clone()))
                .collect()
        };
        let mut with_variables: Vec<_> = units
            .iter_mut()
            .filter(|unit| !unit.conversion.variables.is_empty())
            .collect();
        with_variables.sort_by_key(|unit| !self.workspace.record.stems.contains_key(&unit.object.id));
        let mut given = HashSet::new();
        for unit in with_variables {
            let id = unit.object.id.clone();
            let is_taken = |key @ (root, name): &(String, String)| {
                given.contains(key)
                    || self.workspace.declares_variable(root, name) && !self.workspace.reads_variable(&id, name)
            };
            while self.member(&id).is_none() && names(unit).iter().any(is_taken) {
                naming.labels.change_stem(&id);
                unit.conversion = self.convert(&unit.object, naming);
            }
            given.extend(names(unit));
        }
    }

    pub(super) fn earlier(&self, id: &ObjectId) -> Option<Earlier<'_>> {
        let Self {
            workspace, settings, ..
        } = *self;
        let last = &workspace.record;
        let address = last.resources.get(id)?;
        let had_same_forms = last.settings.forms == settings.forms;
        Some(Earlier {
            address,
            block: workspace
                .generated(id, address)
                .or_else(|| workspace.on_disk(id, address)),
            on_disk: workspace.on_disk(id, address),
            files: workspace.generated_files(id),
            awaited: workspace.awaited_releases(id, address),
            parts: workspace.addresses(id).iter().filter_map(Address::part).collect(),
            decided: last.decisions.of(id),
            had_same_forms,
            asks_anew: self.asks_anew(id),
        })
    }

    pub(super) fn asks_anew(&self, id: &ObjectId) -> bool {
        let last = &self.workspace.record;
        last.settings.forms != self.settings.forms
            || last.settings.allow_restart != self.settings.allow_restart
            || last.decisions.of(id).steer_the_form()
    }

    /// Why a selected object is not exported, if it is not.
    pub fn passes_over(&self, id: &ObjectId) -> Option<String> {
        self.is_declined(id)
            .map(Into::into)
            .or_else(|| Some(self.workspace.users_claim(id)?.describe()))
    }

    fn is_declined(&self, id: &ObjectId) -> Option<&'static str> {
        if self.facts.keeps_a_terraform_state(id) {
            Some("Terraform keeps a state in it, which an apply would roll back")
        } else if self.decisions.of(id).skip {
            Some("a decision in landfall.yaml says so")
        } else {
            (id.is_secret() && self.settings.secrets == SecretMode::Skip).then_some("--secrets skip says so")
        }
    }

    /// `forget` tells which departed objects Terraform is to let go of.
    pub fn run(
        &self,
        gathered: &Gathered,
        in_module: &HashSet<&ObjectId>,
        forget: &dyn Fn(&ObjectId) -> bool,
    ) -> Result<Outcome, ExportError> {
        let mut outcome = Outcome::default();
        let (mut objects, mut watched) = (Vec::new(), Vec::new());
        let has_left = gathered
            .untaken
            .iter()
            .filter(|(_, it)| it.is_excluded || it.presence != Presence::NotRead);
        let mut departed: Vec<_> = has_left.map(|(id, untaken)| (id, untaken.presence)).collect();
        for object in gathered.objects.iter().filter(|it| !in_module.contains(&it.id)) {
            let id = &object.id;
            let Some(reason) = self.passes_over(id) else {
                objects.push(object.clone());
                continue;
            };
            outcome.passed_over.push((id.clone(), reason));
            if self.is_declined(id).is_some() {
                departed.push((id, Presence::Present));
            } else if self.workspace.record.resources.contains_key(id) && !self.is_released(id) {
                watched.push(object);
            }
        }
        outcome.departures = departed
            .into_iter()
            .filter_map(|(id, presence)| self.departure(id, presence, forget(id)))
            .collect();
        let forgotten = outcome
            .departures
            .iter()
            .filter(|left| left.forget)
            .map(|left| &left.id);
        let leaving = forgotten.chain(in_module.iter().copied()).collect();
        let (exported, naming) = self.convert_all(&objects, &leaving)?;
        outcome.exported = exported;
        outcome.watched = in_parallel(watched, |object| Unit {
            object: object.clone(),
            conversion: self.convert(object, &naming),
        });
        outcome.applied = self.convert_applied(&gathered.drift, &naming);
        Ok(outcome)
    }

    /// What differs from the last export under other settings or decisions is their doing, so the state is no help then.
    pub fn convert_applied(&self, drift: &DriftReport, naming: &Naming) -> AppliedObjects {
        let last = &self.workspace.record;
        let mut objects = drift.applied_objects();
        objects.retain(|id, _| {
            let is_in_folder = last.resources.contains_key(id) || last.modules.contains_key(id);
            is_in_folder && last.settings == *self.settings && last.decisions.of(id) == self.decisions.of(id)
        });
        let convert = |(id, object): (ObjectId, Option<Arc<Object>>)| (id, object.map(|it| self.convert(&it, naming)));
        objects.into_iter().map(convert).collect()
    }

    fn is_released(&self, id: &ObjectId) -> bool {
        self.workspace
            .claim(id)
            .is_some_and(|claim| claim.evidence == Evidence::Removed)
    }

    /// `None` for an object that the folder does not hold.
    fn departure(&self, id: &ObjectId, presence: Presence, forget: bool) -> Option<Departure> {
        if let Some(member) = self.member(id) {
            let (gone, is_off) = (
                presence == Presence::Absent,
                member.place.is_some() && member.body.is_none(),
            );
            return Some(Departure {
                id: id.clone(),
                gone,
                deleted: is_off,
                is_users: false,
                is_destroyed: false,
                forget: forget || gone && is_off,
            });
        }
        if !self.workspace.record.resources.contains_key(id) || self.is_released(id) {
            return None;
        }
        let evidence = self.workspace.claim(id).map(|claim| claim.evidence);
        // A removed block does no harm where nothing has the address any more.
        let deleted = matches!(evidence, None | Some(Evidence::Possible));
        let (gone, is_users) = (
            presence == Presence::Absent,
            !deleted && evidence != Some(Evidence::Record),
        );
        Some(Departure {
            id: id.clone(),
            gone,
            deleted,
            is_users,
            is_destroyed: false,
            forget: forget || gone && evidence.is_none() || !is_users && self.facts.keeps_a_terraform_state(id),
        })
    }
}

impl Outcome {
    pub fn written(&self) -> impl Iterator<Item = &Unit> {
        self.exported.iter().filter(|unit| unit.conversion.is_written())
    }

    pub fn left_out(&self, why: LeftOut) -> impl Iterator<Item = &ObjectId> {
        let units = self
            .exported
            .iter()
            .filter(move |unit| unit.conversion.left_out == Some(why));
        units.map(|unit| &unit.object.id)
    }

    /// The workloads whose pods the first apply rolls.
    pub fn restarts(&self) -> BTreeSet<&ObjectId> {
        self.written()
            .filter(|unit| unit.conversion.restarts)
            .map(|unit| &unit.object.id)
            .collect()
    }
}

fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < PARALLEL_OBJECTS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().with_max_len(8).map(work).collect()
    }
}
