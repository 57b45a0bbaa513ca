//! What an export makes of one object that a module holds.
//!
//! The object is merged as a flat block, of which the side on disk is what its call evaluates to.

use std::sync::Arc;

use crate::convert::Unit;
use crate::export::job::Job;
use crate::hcl::{Clash, Side, WHOLE, changes_not_on_disk, say_the_same};
use crate::module::{Flat, Revised, Revision, fits_a_module, flat_text};
use crate::object::{Object, ObjectId};
use crate::terraform::Address;
use crate::workspace::{AppliedObjects, Conflict, Member, MemberPlace, ModuleCalls, Versions, is_by_terraform};

pub(super) enum Action {
    Stay,
    /// Its call is to give this block.
    Change(String),
    ChangeForm(Box<Flat>),
    Forget,
    /// It has changed in a way that no module can follow.
    Fail,
}

pub(super) struct Step<'a> {
    job: Job<'a>,
    pub id: ObjectId,
    pub member: &'a Member,
    pub action: Action,
    /// `None` for an object that has left the selection or the cluster.
    unit: Option<Unit>,
    next_base: Option<String>,
    conflicts: Vec<Conflict>,
    /// The fields that change, and those whose drift the user's own code stands against.
    updated: Vec<String>,
    overruled: Vec<String>,
}

impl<'a> Step<'a> {
    pub fn new(job: Job<'a>, id: &ObjectId, action: Action) -> Option<Self> {
        Some(Self {
            job,
            id: id.clone(),
            member: job.workspace.member(id)?,
            action,
            unit: None,
            next_base: None,
            conflicts: Vec::new(),
            updated: Vec::new(),
            overruled: Vec::new(),
        })
    }

    pub fn of(job: Job<'a>, unit: Unit, all_applied: &AppliedObjects, only_drift: bool) -> Option<Self> {
        let applied = all_applied.get(&unit.object.id);
        let applied = applied.map(|it| it.as_ref().unwrap_or(&unit.conversion).hcl.text.as_str());
        let mut step = Self::new(job, &unit.object.id, Action::Stay)?;
        let (member, base, new) = (step.member, step.base(), unit.conversion.hcl.text.as_str());
        let changes_form = unit.conversion.address.resource_type != member.address.resource_type;
        let differs = |earlier: &str| !say_the_same(earlier, new);
        let has_moved = base.is_none_or(differs) && applied.or(base).is_some_and(differs);
        let resource = member
            .place
            .map(|it| &job.workspace.modules[it.module].code.resources[it.resource]);
        let lifecycle = resource.and_then(|resource| resource.lifecycle.clone());
        match member
            .body
            .as_ref()
            .map(|body| flat_text(&member.address, body, lifecycle))
        {
            None if changes_form || has_moved => step.action = Action::Fail,
            None => step.next_base = base.is_none().then(|| new.into()),
            Some(disk) if changes_form => step.change_form(&unit.object, disk, new),
            Some(disk) => {
                let base = base.unwrap_or_default();
                step.merge(
                    Versions {
                        base,
                        disk: &disk,
                        applied,
                        new,
                        is_by_terraform: is_by_terraform(&unit.object, all_applied),
                    },
                    only_drift,
                );
            }
        }
        step.unit = Some(unit);
        Some(step)
    }

    fn base(&self) -> Option<&'a str> {
        self.job.workspace.generated(&self.id, &self.member.address)
    }

    fn merge(&mut self, versions: Versions<'_>, only_drift: bool) {
        // The resource's `lifecycle` serves all its calls, so no difference in it is one object's.
        let is_no_change = |clash: &Clash| clash.field.starts_with("lifecycle");
        let Ok(settled) = versions.settle(&self.id.to_string(), self.job.picks, only_drift, &is_no_change) else {
            self.action = Action::Fail;
            return;
        };
        self.next_base = Some(settled.base).filter(|next| !say_the_same(versions.base, next));
        (self.conflicts, self.overruled) = (settled.conflicts, settled.overruled);
        if !say_the_same(&settled.text, versions.disk) {
            let changes = changes_not_on_disk(versions.disk, versions.disk, &settled.text).unwrap_or_default();
            self.updated = changes.into_iter().map(|change| change.field).collect();
            self.action = Action::Change(settled.text);
        }
    }

    /// An edit cannot be carried from one form to another, so the old form stays unless the user gives the edit up.
    fn change_form(&mut self, object: &Arc<Object>, disk: String, new: &str) {
        let is_unedited = self
            .base()
            .map_or_else(|| self.is_as_converted(object), |base| say_the_same(base, &disk));
        if !is_unedited {
            self.conflicts.push(self.conflict_of_all(Some(disk), new));
            if self.conflicts[0].picked != Some(Side::Cluster) {
                return;
            }
        }
        let draft = self.job.draft_member(object, self.member);
        self.action = match fits_a_module(&draft) {
            true => Action::ChangeForm(Box::new(Flat::of(object.clone(), draft))),
            false => Action::Fail,
        };
    }

    /// Without a base, a block has no edit if it is what the object converts to in that form.
    fn is_as_converted(&self, object: &Object) -> bool {
        let (last, member) = (&self.job.workspace.record, self.member);
        let mut decisions = last.decisions.clone();
        decisions.change(&object.id, |decided| decided.form = member.address.form());
        let as_before = Job {
            decisions: &decisions,
            settings: &last.settings,
            ..self.job
        };
        let draft = as_before.draft_member(object, member);
        let text = |body| flat_text(&member.address, body, None);
        member
            .body
            .as_ref()
            .is_some_and(|body| say_the_same(&text(&draft.resources[0].body), &text(body)))
    }

    fn conflict_of_all(&self, disk: Option<String>, new: &str) -> Conflict {
        Conflict {
            subject: self.id.to_string(),
            clash: Clash::between(WHOLE, disk, Some(new.into())),
            picked: self.job.picks.side(&self.id.to_string(), WHOLE),
        }
    }

    /// `None` if the revision cannot be asked for it.
    pub fn ask(&self, revision: &mut Revision<'_>, place: MemberPlace) -> Option<()> {
        let generated = self.base().unwrap_or_default();
        match &self.action {
            Action::Stay => {}
            Action::Change(block) => {
                let conversion = &self.unit.as_ref()?.conversion;
                revision.change(place, block, &conversion.variables)?;
                revision.follow_lifecycle(place, generated, &conversion.hcl.text);
            }
            Action::ChangeForm(flat) => revision.change_form(place, Flat::clone(flat), generated),
            Action::Forget => revision.leave(place, generated),
            Action::Fail => return None,
        }
        Some(())
    }

    /// Leaves the object as it is, and gives the reason, unless the user has accepted the difference.
    pub fn refuse(&mut self) -> Option<String> {
        let (id, address) = (&self.id, &self.member.address);
        let why = match (self.member.place, &self.member.body) {
            (Some(_), None) => format!("you have switched {address} off"),
            _ => format!("Landfall cannot change {address} without overruling your expressions"),
        };
        (self.action, self.updated) = (Action::Stay, Vec::new());
        let Some(new) = self.unit.as_ref().map(|unit| unit.conversion.hcl.text.clone()) else {
            return Some(format!(
                "--forget cannot let go of {id}, since {why}; take it out of the module, and run `terraform state rm` on it"
            ));
        };
        let mut conflict = self.conflict_of_all(self.base().map(Into::into), &new);
        conflict.picked = conflict.picked.filter(|side| *side == Side::Disk);
        let is_accepted = conflict.picked.is_some();
        (self.next_base, self.conflicts) = (is_accepted.then_some(new), vec![conflict]);
        (!is_accepted).then(|| {
            format!("{id} is not written, since {why}; make the change by hand, and accept it with --prefer disk")
        })
    }

    /// `revised` is what has become of its module, if that changes.
    pub fn record(self, revised: Option<&Revised>, calls: &mut ModuleCalls) {
        let address = &self.member.address;
        let is_counted = |revised: &Revised| {
            revised
                .counted
                .contains(&Address::new(&address.resource_type, &address.label))
        };
        calls.conflicts.extend(self.conflicts);
        calls
            .updated
            .extend(self.updated.into_iter().map(|field| (self.id.clone(), field)));
        calls
            .overruled
            .extend(self.overruled.into_iter().map(|field| (self.id.clone(), field)));
        if matches!(self.action, Action::Forget | Action::ChangeForm(_)) {
            let in_state = if revised.is_some_and(is_counted) {
                address.first_instance()
            } else {
                address.clone()
            };
            return calls.leaving.push((self.id, in_state));
        }
        calls.bases.extend(self.next_base.map(|base| (self.id, base)));
        calls.kept.extend(self.unit);
    }
}
