//! Giving each object of one root's state its verdict.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::verdict::{Compared, DriftVerdict};
use super::{AppliedResource, DriftCheck};
use crate::convert::fields_of_block;
use crate::diagnostic::FieldDecision;
use crate::export::live::{Found, Live};
use crate::hcl::Selector;
use crate::object::{FieldPath, FieldPattern, Object, ObjectId};
use crate::ownership::OwnState;
use crate::provider::WriteOnly;
use crate::secret::SensitiveValues;
use crate::sides::{
    Change, Description, Drift, DriftedField, Hidden, LiveObject, Mapped, ReleaseDescription, YamlDiff, given_away,
    ignored_attributes,
};
use crate::upgrade::Definitions;

pub(super) struct Judge<'a> {
    check: &'a DriftCheck<'a>,
    own: &'a OwnState,
    live: &'a Live,
    /// These two are needed only once something differs.
    definitions: OnceLock<Result<Definitions, String>>,
    sensitive: OnceLock<SensitiveValues>,
}

impl<'a> Judge<'a> {
    pub fn new(check: &'a DriftCheck<'a>, own: &'a OwnState, live: &'a Live) -> Self {
        Self {
            check,
            own,
            live,
            definitions: OnceLock::new(),
            sensitive: OnceLock::new(),
        }
    }

    /// A release has an entry for each of its objects, after its own.
    pub fn compare(&self, resource: &AppliedResource<'_>) -> Vec<Compared> {
        let entry = self.entry(resource, resource.id.clone());
        if let Some(doubt) = self.own.doubt_about(&resource.instance.provider) {
            return vec![entry.not_compared(doubt)];
        }
        match (resource.mapped, &resource.id) {
            (Mapped::Untold(why), _) => vec![entry.not_compared(*why)],
            (Mapped::Object(applied), Some(id)) if WriteOnly::is_used(&resource.instance.attributes) => {
                vec![self.compare_write_only(resource, applied, id)]
            }
            (Mapped::Object(applied), Some(id)) => vec![self.compare_object(resource, applied, id)],
            (Mapped::Release(applied), Some(id)) => {
                let members = resource.members.iter();
                let of_members = members.map(|member| self.compare_object(resource, member, &member.id));
                let of_release = self.compare_release(resource, applied, id);
                [of_release].into_iter().chain(of_members).collect()
            }
            _ => Vec::new(),
        }
    }

    fn entry(&self, resource: &AppliedResource<'_>, id: Option<ObjectId>) -> Compared {
        let (workspace, address) = (self.check.workspace, &resource.instance.address);
        let is_recorded = |id: &ObjectId| {
            workspace.addresses(id).contains(address) || workspace.member(id).is_some_and(|it| it.address == *address)
        };
        Compared {
            is_recorded: id.as_ref().is_some_and(is_recorded),
            ..Compared::in_sync(&self.own.root, address, id)
        }
    }

    fn compare_object(&self, resource: &AppliedResource<'_>, applied: &Description, id: &ObjectId) -> Compared {
        let entry = self.entry(resource, Some(id.clone()));
        let object = match self.live.get(id, &applied.api_version) {
            Found::Present(object) => object,
            Found::Absent if applied.is_fleeting() => return entry,
            Found::Absent => return self.missing(resource, entry, &applied.fields),
            Found::NotRead(why) => return entry.not_compared(why),
        };
        let live = LiveObject::new(&object, &self.live.facts);
        // An apply takes some changes by hand into the state. For Landfall's blocks, what an export would write tells.
        let by_the_code = match entry.is_recorded || applied.amended_fields(&live).is_empty() {
            true => None,
            false => match self.written_fields(resource, &object) {
                Ok(written) => Some(applied.without_amendments(&written, &live)),
                Err(why) => return entry.not_compared(why),
            },
        };
        let applied = by_the_code.as_ref().unwrap_or(applied);
        if Drift::of(applied, &live, &|_| false).fields.is_empty() {
            return entry;
        }
        let (definitions, ignored) = match self.ignored_by(resource) {
            Ok(found) => found,
            Err(why) => return entry.not_compared(why),
        };
        let mut given = self.decided_fields(applied, &object);
        let is_member = resource.mapped.release().is_some();
        if !is_member {
            given.extend(given_away(applied, &resource.instance.attributes, ignored));
        }
        let is_given_away = |field: &FieldPath| {
            given.iter().any(|it| it.covers(field)) || !is_member && definitions.provider_ignores(field)
        };
        let drift = Drift::of(applied, &live, &is_given_away);
        let Some(as_applied) = drift.as_applied else {
            return entry;
        };
        let with_body = |body| {
            Arc::new(Object {
                body,
                ..(*object).clone()
            })
        };
        let with_one_field = self.check.taken.filter(|(taken, _)| taken == id).map(|(_, taken)| {
            let rest = Drift::of(applied, &live, &|field| is_given_away(field) || field == taken);
            rest.as_applied.map_or(object.clone(), with_body)
        });
        Compared {
            yaml: self.yaml(resource, &as_applied, &object.body),
            as_applied: Some(with_body(as_applied)),
            with_taken_field: with_one_field,
            ..entry.with_fields(drift.fields)
        }
    }

    /// The fields that a typed resource's block sets.
    fn written_fields(&self, resource: &AppliedResource<'_>, object: &Object) -> Result<Value, String> {
        const NO_BLOCK: &str =
            "its state has taken in a change by hand, and the block that may write it was not found; run `init`";
        let (definitions, _) = self.ignored_by(resource)?;
        let definition = definitions.of(&resource.instance.address).ok_or(NO_BLOCK)?;
        Ok(fields_of_block(&definition.block, object).ok_or(NO_BLOCK)?)
    }

    fn compare_write_only(&self, resource: &AppliedResource<'_>, applied: &Description, id: &ObjectId) -> Compared {
        let Found::Present(object) = self.live.get(id, &applied.api_version) else {
            return self.compare_object(resource, applied, id);
        };
        let live = LiveObject::new(&object, &self.live.facts);
        let exported = self.check.workspace.exported_keys(id, &resource.instance.address);
        let compared = self.compare_object(resource, &applied.with_values_as_applied(&live, &exported), id);
        let values = FieldPath::from("data");
        let is_written_value = |it: &DriftedField| values.covers(&it.field) && it.change != Change::Deleted;
        if compared.fields.iter().any(is_written_value) {
            let reason =
                "Its values are write-only, so no apply undoes that; to accept it, export and hand it over again";
            return Compared {
                reason: Some(reason.into()),
                ..compared
            };
        }
        match compared.verdict == DriftVerdict::InSync && !applied.can_tell_values_of(&live) {
            true => {
                compared.not_compared("its values are write-only, and a change shows only after `landfall handover`")
            }
            false => compared,
        }
    }

    fn compare_release(&self, resource: &AppliedResource<'_>, applied: &ReleaseDescription, id: &ObjectId) -> Compared {
        let entry = self.entry(resource, Some(id.clone()));
        let object = match self.live.get(id, "") {
            Found::Present(object) => object,
            Found::Absent => return self.missing(resource, entry, &Value::Null),
            Found::NotRead(why) => return entry.not_compared(why),
        };
        if let Some(Err(fault)) = object.record.as_deref() {
            return entry.not_compared(format!("Helm's record of it {fault}; see `helm history`"));
        }
        let Some(as_applied) = applied.as_applied(&object) else {
            return entry.not_compared(
                "Terraform did not make its latest revision, and the state does not tell its values; see `helm history`",
            );
        };
        let mut fields = ReleaseDescription::drifted_fields(&as_applied, &object);
        if fields.is_empty() {
            return entry;
        }
        let given = match self.ignored_by(resource) {
            Ok((_, ignored)) => ignored_attributes(ignored),
            Err(why) => return entry.not_compared(why),
        };
        fields.retain(|it| !given.iter().any(|field| field.covers(&it.field)));
        if fields.is_empty() {
            return entry;
        }
        Compared {
            yaml: self.yaml(resource, &as_applied, &ReleaseDescription::comparable(&object)),
            as_applied: resource.revision.clone(),
            ..entry.with_fields(fields)
        }
    }

    fn missing(&self, resource: &AppliedResource<'_>, entry: Compared, as_applied: &Value) -> Compared {
        Compared {
            verdict: DriftVerdict::Missing,
            yaml: self.yaml(resource, as_applied, &Value::Null),
            ..entry
        }
    }

    /// The root's code, and the paths of the resource's `ignore_changes`.
    fn ignored_by(&self, resource: &AppliedResource<'_>) -> Result<(&Definitions, &[Vec<Selector>]), String> {
        let read = || {
            let root = self.check.workspace.folder.join(&*self.own.root);
            Definitions::read(&root)
                .map_err(|error| format!("it differs, and the code that may give that away cannot be read: {error}"))
        };
        let definitions = self.definitions.get_or_init(read).as_ref().map_err(Clone::clone)?;
        let definition = definitions.of(&resource.instance.address);
        Ok((definitions, definition.map_or(&[], |it| &it.ignored)))
    }

    /// The fields that the user has told an export not to write, or has accepted the loss of.
    fn decided_fields(&self, applied: &Description, object: &Object) -> Vec<FieldPath> {
        let decided = self.check.workspace.record.decisions.of(&object.id);
        let not_written = decided
            .fields
            .iter()
            .filter(|(_, decision)| matches!(decision, FieldDecision::Drop | FieldDecision::Leave));
        let is_lost = |pattern: &FieldPattern| {
            let field = pattern.resolve(&applied.fields);
            field.is_none_or(|field| field.get(&applied.fields).is_none())
        };
        let patterns = not_written.map(|(pattern, _)| pattern.clone());
        patterns
            .chain(decided.accepted_fields().filter(is_lost))
            .filter_map(|pattern| pattern.resolve(&object.body))
            .collect()
    }

    fn yaml(&self, resource: &AppliedResource<'_>, before: &Value, after: &Value) -> YamlDiff {
        let known = self.sensitive.get_or_init(|| {
            let mut sensitive = self.check.workspace.sensitive.clone();
            sensitive.extend(&self.live.facts.sensitive);
            // A value that was rotated in the cluster is still a secret where the state has a copy of it.
            for (_, mapped) in &self.own.state.resources {
                let secret = mapped.description().filter(|it| it.id.is_secret());
                secret
                    .and_then(Description::as_object)
                    .iter()
                    .for_each(|it| sensitive.learn(it));
            }
            sensitive
        });
        let marked: HashSet<_> = resource.instance.marked_values();
        YamlDiff::of(before, after, Hidden { known, marked: &marked })
    }
}
