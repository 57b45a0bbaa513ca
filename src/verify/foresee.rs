//! Holding one resource's plan against the object and its field managers, to see what the apply would really do.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::dropped::dropped_between;
use super::judge::Judge;
use super::planned::Planned;
use super::unwritten::{self, Position};
use crate::convert::{fields_of_block, fields_of_plan, fields_surely_written};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::folder_word;
use crate::handover::Holder;
use crate::object::{FieldPath, Manager, Object};
use crate::sides::{Description, LiveObject, Method, as_sent, given_away, is_bookkeeping, is_left_to_the_provider};
use crate::terraform::Action;

/// One resource of a plan, with its object.
pub struct Subject<'a> {
    pub judge: &'a Judge<'a>,
    pub planned: &'a Planned<'a>,
    pub live: &'a LiveObject<'a>,
}

/// `changes_object` tells whether the plan shows a change of the object.
pub fn foresee(subject: &Subject<'_>, changes_object: bool) -> Vec<Diagnostic> {
    let (change, id) = (subject.planned.change, &subject.live.object.id);
    let is_edited = || !subject.planned.is_recorded || subject.judge.workspace.is_edited(id, &change.address);
    let Some(after) = subject
        .planned
        .after
        .description()
        .filter(|_| change.action == Action::Update || is_edited())
    else {
        return Vec::new();
    };
    let mut check = Check {
        subject,
        after,
        holder: Holder::of(std::slice::from_ref(&change.address)),
        found: BTreeMap::new(),
        judged: HashSet::new(),
    };
    if after.method == Method::Typed && changes_object && check.block().is_none() {
        return vec![Diagnostic::trouble(
            Code::NotForeseen,
            "run this in its root, after `init`",
        )];
    }
    let Some(written) = check.written() else {
        return Vec::new();
    };
    if change.action == Action::Update {
        check.deletions(&written);
        check.planned_object(&written);
        let surely_written = subject.judge.surely_written(subject.planned, subject.live.object);
        check.unwritten(surely_written.as_ref().unwrap_or(&written));
    }
    // What a typed resource is about to remove cannot be told from what it leaves behind.
    if after.method != Method::Typed || !changes_object {
        check.left_behind(&written);
    }
    let troubles = check.found.into_iter();
    troubles
        .filter_map(|((code, advice), fields)| Diagnostic::trouble_about(code, fields, advice))
        .collect()
}

impl Judge<'_> {
    /// The code of a resource. `None` where it is not at hand.
    fn block_of(&self, planned: &Planned<'_>) -> Option<&str> {
        let definition = self.definitions()?.of(&planned.change.address)?;
        Some(&definition.block)
    }

    /// The fields of a typed block, without those that it may leave to the provider. `None` for any other.
    pub fn surely_written(&self, planned: &Planned<'_>, object: &Object) -> Option<Value> {
        planned
            .after
            .description()
            .filter(|after| after.method == Method::Typed)?;
        fields_surely_written(self.block_of(planned)?, &planned.change.after, object)
    }
}

struct Check<'a> {
    subject: &'a Subject<'a>,
    after: &'a Description,
    holder: Holder,
    /// The fields of each trouble, by its code and its remedy.
    found: BTreeMap<(Code, String), Vec<FieldPath>>,
    /// Fields of the object whose fate is known.
    judged: HashSet<FieldPath>,
}

impl Check<'_> {
    /// What the HCL sets now. A typed resource's plan does not tell that from what the provider fills in.
    fn written(&self) -> Option<Value> {
        match self.after.method {
            Method::Typed => fields_of_block(self.block()?, self.subject.live.object),
            _ => Some(self.after.fields.clone()),
        }
    }

    fn block(&self) -> Option<&str> {
        self.subject.judge.block_of(self.subject.planned)
    }

    fn deletions(&mut self, written: &Value) {
        let planned = self.subject.planned;
        let is_by_server = matches!(self.after.method, Method::ServerSide { .. } | Method::Part);
        let Some(before) = planned
            .before
            .description()
            .filter(|_| is_by_server && !planned.change.importing)
        else {
            return;
        };
        for field in self.dropped(&before.fields, written) {
            self.judged.insert(field.clone());
            if self.stays(&field) && self.subject.live.reason_unasked(&field).is_none() {
                let remedy = self.remedy_for_claims(&field);
                self.note(Code::DeletionIgnored, field, remedy);
            }
        }
    }

    /// `kubernetes_manifest` promises the whole object, and fails if the server's differs.
    fn planned_object(&mut self, written: &Value) {
        if self.holder != Holder::Manifest {
            return;
        }
        let change = self.subject.planned.change;
        let (before, planned) = (&change.before["object"], &change.after["object"]);
        let promised: HashSet<_> = self.dropped(before, planned).into_iter().collect();
        for field in self.dropped(before, &as_sent(planned, written)) {
            let is_reported = self.found.values().any(|fields| fields.contains(&field));
            if !self.stays(&field) {
                self.judged.insert(field);
            } else if promised.contains(&field) && !is_reported {
                let export = format!(
                    "run `landfall export -o {}`",
                    folder_word(&self.subject.judge.workspace.folder)
                );
                let remedy = match self.subject.live.reason_unasked(&field) {
                    Some(_) => format!("{export}, which makes the HCL allow for it"),
                    None => format!("to keep it, {export}; to remove it, {}", self.remedy_for_claims(&field)),
                };
                self.judged.insert(field.clone());
                self.note(Code::ApplyFails, field, remedy);
            }
        }
    }

    fn unwritten(&mut self, written: &Value) {
        let (change, live) = (self.subject.planned.change, self.subject.live);
        let (object, facts) = (live.object, live.facts);
        let in_plan = |attributes: &Value| match self.holder {
            Holder::Typed if self.after.method != Method::Typed => None,
            Holder::Typed => fields_of_plan(attributes, object),
            Holder::Manifest => Some(attributes["object"].clone()),
            Holder::Kubectl | Holder::Parts => None,
        };
        let (Some(before), Some(planned), Some(schema)) =
            (in_plan(&change.before), in_plan(&change.after), facts.schema(object))
        else {
            return;
        };
        let found = unwritten::find(
            Position {
                written,
                planned: &planned,
                before: &before,
            },
            schema,
        );
        for field in found.inherited {
            self.note(
                Code::Inherited,
                field,
                "write the item's own value, or move the item to the end".into(),
            );
        }
        for field in found
            .unplanned
            .into_iter()
            .filter(|_| self.holder == Holder::Manifest)
            .collect::<Vec<_>>()
        {
            self.note(
                Code::UnplannedDefault,
                field,
                "write that value too, or apply twice".into(),
            );
        }
    }

    fn left_behind(&mut self, written: &Value) {
        let Subject { judge, planned, live } = self.subject;
        let (workspace, address, object) = (judge.workspace, &planned.change.address, live.object);
        let generated = workspace
            .generated(&object.id, address)
            .and_then(|block| fields_of_block(block, object));
        let dropped = match generated {
            Some(generated) => self.dropped(&generated, written),
            None => self.once_applied(written),
        };
        for field in dropped {
            if live.reason_unasked(&field).is_none() && !is_bookkeeping(&field) && !self.judged.contains(&field) {
                self.note(
                    Code::LeftBehind,
                    field,
                    "no apply will remove it, so do that with `kubectl edit`".into(),
                );
            }
        }
    }

    /// No earlier version of a user's block is known, but what Terraform claims it must once have sent.
    fn once_applied(&self, written: &Value) -> Vec<FieldPath> {
        // The provider sends others among the fields that it retains without being asked to.
        const ONLY_BY_CODE: [&str; 3] = ["resources", "strategy", "serviceAccountName"];
        let Subject { judge, planned, live } = self.subject;
        let is_only_by_code =
            |field: FieldPath| field.last_key().is_some_and(|key| ONLY_BY_CODE.contains(&key.as_str()));
        let definition = judge.definitions().and_then(|it| it.of(&planned.change.address));
        let ignored = definition.map_or(&[][..], |it| &it.ignored);
        let given = given_away(self.after, &planned.change.after, ignored);

        let mut fields = self
            .after
            .computed_fields(live, &|manager| self.after.writes_as(manager));
        fields.retain(|field| {
            field.with_ancestors().any(is_only_by_code)
                && is_left_to_the_provider(field, written, live)
                && !given.iter().any(|it| it.covers(field))
        });
        fields
    }

    fn dropped(&self, old: &Value, new: &Value) -> Vec<FieldPath> {
        let live = self.subject.live;
        dropped_between(live.comparison(), &live.object.body, old, new)
    }

    /// Whether a server-side apply that lacks the field leaves it in the object.
    fn stays(&self, field: &FieldPath) -> bool {
        let claims = &self.subject.live.claims;
        let holders = claims.holders(field);
        let is_terraforms_alone = !holders.is_empty() && holders.iter().all(|manager| self.after.writes_as(manager));
        !is_terraforms_alone && !claims.is_inside_atomic(field)
    }

    fn remedy_for_claims(&self, field: &FieldPath) -> String {
        let holders = self.subject.live.claims.holders(field);
        let others: Vec<&Manager> = holders.iter().copied().filter(|it| !self.after.writes_as(it)).collect();
        let names: Vec<_> = others.iter().map(|manager| manager.name.as_str()).collect();
        let folder = folder_word(&self.subject.judge.workspace.folder);
        // A hand-over gives Terraform no label or annotation that it does not claim already.
        let is_shared = others.len() < holders.len();
        let can_inherit = self.holder == Holder::Manifest && !field.as_str().contains("metadata.");
        if others.is_empty() {
            "remove it with `kubectl edit`, since no field manager claims it".into()
        } else if (is_shared || can_inherit)
            && others
                .iter()
                .all(|it| self.holder.takes_over_from(it, &self.subject.live.facts.tools))
        {
            format!(
                "first run `landfall handover {folder} | bash`, since {} claims it",
                names.join(" and ")
            )
        } else {
            format!("remove it with `kubectl edit`, since {} claims it", names.join(" and "))
        }
    }

    fn note(&mut self, code: Code, field: FieldPath, remedy: String) {
        self.found.entry((code, remedy)).or_default().push(field);
    }
}
