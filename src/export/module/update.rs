//! Taking what an export finds into the folder's modules: changes, new objects, and objects that leave.

use std::collections::HashSet;

use super::step::{Action, Step};
use crate::config::SecretMode;
use crate::convert::Unit;
use crate::diagnostic::{Code, Diagnostic};
use crate::export::gathered::Gathered;
use crate::export::job::{Job, Outcome};
use crate::export::{ExportError, Request};
use crate::module::{Drafter, ModuleError, Revised, Revision, Writing};
use crate::object::{ObjectId, some_of};
use crate::provider::Form;
use crate::select::Patterns;
use crate::terraform::Address;
use crate::workspace::{LocalModule, ModuleCalls};

/// The changes to each of the folder's modules, in their order.
pub struct Revisions<'a> {
    request: &'a Request,
    gathered: &'a Gathered,
    each: Vec<Revision<'a>>,
}

impl<'a> Revisions<'a> {
    pub fn new(request: &'a Request, gathered: &'a Gathered) -> Self {
        let workspace = &*request.workspace;
        let revision = |(position, module)| Revision::new(module, &workspace.members_of(position));
        Self {
            request,
            gathered,
            each: workspace.modules.iter().enumerate().map(revision).collect(),
        }
    }

    fn job(&self) -> Job<'a> {
        self.request.job(&self.gathered.facts)
    }

    /// With the new objects that belong into a module: by the namespace of a call, and by their names.
    pub fn with_arrivals(mut self) -> Self {
        let (job, workspace) = (self.job(), &*self.request.workspace);
        let is_new = |id: &ObjectId| !workspace.record.resources.contains_key(id);
        let mut taken: HashSet<ObjectId> = HashSet::new();
        for revision in self.each.iter_mut().filter(|_| !self.request.values_only) {
            let mut environments = revision.environments();
            let is_free =
                |id: &ObjectId| job.can_go_into_module(id) && !workspace.has_hand_edits(id) && !taken.contains(id);
            for object in &self.gathered.objects {
                let home = object.id.home();
                let mut homes = environments
                    .iter_mut()
                    .filter(|it| !home.is_empty() && it.namespace == home);
                if let (Some(only), None) = (homes.next(), homes.next())
                    && is_free(&object.id)
                {
                    only.objects.push(object.clone());
                }
            }
            if environments
                .iter()
                .flat_map(|it| &it.objects)
                .any(|object| is_new(&object.id))
            {
                let drafter = Drafter {
                    forms: &job.settings.forms,
                    draft: &|call, object, name, form| job.draft_for_call(&environments[call].call, object, name, form),
                };
                revision.take_in(&environments, &drafter, &is_new);
                taken.extend(revision.arriving().cloned());
            }
        }
        self
    }

    pub fn arriving(&self) -> HashSet<&ObjectId> {
        self.each.iter().flat_map(Revision::arriving).collect()
    }

    /// Moves the objects of modules from the outcome to `calls`. Gives what is asked of them, and is not done.
    pub fn settle(&self, outcome: &mut Outcome, calls: &mut ModuleCalls) -> Result<Vec<Diagnostic>, ExportError> {
        let (job, workspace) = (self.job(), &*self.request.workspace);
        let is_member = |unit: &mut Unit| workspace.member(&unit.object.id).is_some() && unit.conversion.is_written();
        let units: Vec<_> = outcome.exported.extract_if(.., is_member).collect();
        if self.request.values_only {
            calls.kept = units;
            return Ok(Vec::new());
        }
        let has_idle_restart = self.has_idle_restart(&units)?;
        let mut undone = Vec::from_iter(self.secrets_in_state(&units));
        let step_for = |unit: Unit| Step::of(job, unit, &outcome.applied, self.request.taken_field.is_some());
        let mut steps: Vec<_> = units.into_iter().filter_map(step_for).collect();
        let forgotten = outcome.departures.iter().filter(|left| left.forget);
        steps.extend(forgotten.filter_map(|left| Step::new(job, &left.id, Action::Forget)));

        let mut refused: Vec<_> = (0..steps.len())
            .filter(|it| steps[*it].member.place.is_none())
            .collect();
        let revise = |module: usize| self.revise(module, &steps, &mut refused);
        let results: Vec<_> = (0..self.each.len()).map(revise).collect::<Result<_, _>>()?;
        for (position, mut step) in steps.into_iter().enumerate() {
            if refused.contains(&position) && !matches!(step.action, Action::Stay) {
                undone.extend(step.refuse());
                outcome.departures.retain(|left| left.id != step.id);
            }
            let revised = step.member.place.and_then(|place| results[place.module].as_ref());
            step.record(revised, calls);
        }
        for (module, revised) in workspace.modules.iter().zip(results) {
            let Some(revised) = revised else { continue };
            undone.extend(self.unextracted(module, &revised));
            record(module, revised, calls);
        }
        undone.extend(has_idle_restart.then(|| "--restart cannot make that workload of a module typed".into()));
        Ok(undone.into_iter().map(|said| Code::LeftUndone.says(said)).collect())
    }

    /// Whether `--restart` covers a workload that stays a manifest, as a warning says.
    fn has_idle_restart(&self, units: &[Unit]) -> Result<bool, ExportError> {
        let patterns = Patterns::new(&self.request.exceptions.restart)?;
        Ok(units.iter().any(|Unit { object, conversion }| {
            let is_covered = patterns.cover(&object.id, &self.gathered.kind_of(object));
            is_covered && object.id.pod_spec_path().is_some() && conversion.form() != Form::Typed
        }))
    }

    /// Adds to `refused` the positions of the steps that the module cannot take. `None` if nothing is asked of it.
    fn revise(
        &self,
        module: usize,
        steps: &[Step<'_>],
        refused: &mut Vec<usize>,
    ) -> Result<Option<Revised>, ExportError> {
        let (workspace, settings) = (&*self.request.workspace, &self.request.settings);
        let local = &workspace.modules[module];
        let writing = Writing {
            extracts_files: settings.extract_files,
            calls_share_a_root: true,
            exists: &|call, path| {
                workspace
                    .folder
                    .join(call.map_or(&*local.path, |_| ""))
                    .join(path)
                    .exists()
            },
        };
        let place_of = |step: &Step<'_>| step.member.place.filter(|place| place.module == module);
        let is_asked_for_files = settings.extract_files && steps.iter().any(|step| place_of(step).is_some());
        loop {
            let mut revision = self.each[module].clone();
            for (position, step) in steps.iter().enumerate() {
                if let Some(place) = place_of(step).filter(|_| !refused.contains(&position))
                    && step.ask(&mut revision, place).is_none()
                {
                    refused.push(position);
                }
            }
            if revision.is_empty() && !is_asked_for_files {
                return Ok(None);
            }
            let unfit = match revision.finish(&writing) {
                Ok(revised) => return Ok(Some(revised)),
                Err(address) => address,
            };
            let is_to_blame = |position: &usize| {
                let step = &steps[*position];
                let is_there = place_of(step).is_some_and(|it| local.code.resources[it.resource].address == unfit);
                is_there && !matches!(step.action, Action::Stay) && !refused.contains(position)
            };
            let blamed: Vec<_> = (0..steps.len()).filter(is_to_blame).collect();
            if blamed.is_empty() {
                return Err(ModuleError::Unfit(unfit).into());
            }
            refused.extend(blamed);
        }
    }

    /// What `--secrets write-only` leaves undone, when it is first given.
    fn secrets_in_state(&self, units: &[Unit]) -> Option<String> {
        let [last, now] = [&self.request.workspace.record.settings, &self.request.settings].map(|it| it.secrets);
        let secrets = units.iter().map(|unit| &unit.object.id).filter(|id| id.is_secret());
        let secrets: Vec<_> = secrets.map(ToString::to_string).collect();
        (now == SecretMode::WriteOnly && last != now && !secrets.is_empty()).then(|| {
            format!(
                "--secrets write-only does not reach into a module, so the state goes on holding the values of {}; \
                 --exclude with --forget takes a Secret out of its module",
                some_of(secrets)
            )
        })
    }

    /// What `--extract-files` leaves undone, when it is first given.
    fn unextracted(&self, module: &LocalModule, revised: &Revised) -> Option<String> {
        let is_new_flag = self.request.settings.extract_files && !self.request.workspace.record.settings.extract_files;
        (is_new_flag && !revised.left_inline.is_empty()).then(|| {
            let labels = some_of(revised.left_inline.clone());
            format!(
                "--extract-files leaves a text of {labels} in {}, since it holds a variable",
                module.path
            )
        })
    }
}

fn record(module: &LocalModule, revised: Revised, calls: &mut ModuleCalls) {
    let names = revised.code.calls.iter().map(|call| call.name.clone());
    calls.changed.extend(names.clone().zip(revised.call_blocks));
    calls
        .counted
        .extend(names.flat_map(|call| under_call(&call, &revised.counted)));
    if module.path.starts_with("../") && !revised.counted.is_empty() {
        calls.notices.push(Code::OtherUsers.says(format!(
            "a resource in {} has got a count; export the other roots that call it too, which corrects their imports",
            module.path
        )));
    }
    calls
        .files
        .extend(revised.files.into_iter().map(|file| file.inside(&module.path)));
    calls.files.extend(revised.call_files.into_iter().flatten());
    calls
        .members
        .extend(revised.arrivals.into_iter().map(|(flat, ..)| flat.unit));
}

pub(super) fn under_call(call: &str, addresses: &[Address]) -> Vec<Address> {
    let under = |address: &Address| Address {
        modules: vec![(call.into(), None)],
        ..address.clone()
    };
    addresses.iter().map(under).collect()
}
