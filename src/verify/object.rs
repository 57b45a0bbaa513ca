//! What the apply of one resource would do to its object, and whose change that would undo.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::foresee::{Subject, foresee};
use super::judge::{Judge, attributes_that_change, outermost};
use super::planned::Planned;
use super::verdict::Verified;
use crate::compare::{Comparison, Difference, UNKNOWN};
use crate::diagnostic::{Code, Diagnostic};
use crate::export::Found;
use crate::files::folder_word;
use crate::object::{FieldPath, Object, text_of};
use crate::provider::{field_of_attribute, only_steers_the_provider};
use crate::schema::Schema;
use crate::sides::{
    Author, Description, Drift, DriftedField, LiveObject, Method, Prediction, given_away, is_bookkeeping, predict,
};
use crate::terraform::Action;
use crate::upgrade::keys_lost_by_update;

impl Judge<'_> {
    pub fn judge_object(&self, planned: &Planned<'_>, verified: &mut Verified) {
        let change = planned.change;
        let (Some(id), Some(described)) = (
            &planned.id,
            planned.after.description().or(planned.before.description()),
        ) else {
            return;
        };
        if change.action == Action::Create
            && (described.method != Method::Part || self.found(planned).object().is_none())
        {
            verified
                .changes
                .push(self.changed(change, id, [&Value::Null, &described.as_created()], Vec::new()));
            if change.before_refresh.is_some() && !described.is_fleeting() {
                verified.troubles.push(Diagnostic::trouble(
                    Code::Undoes,
                    "someone has deleted it, so remove its block if that was meant",
                ));
            }
            return;
        }
        let object = match self.object_of(planned) {
            Ok(object) => object,
            // Nothing would change, but a recorded object may still be another tool's.
            Err(why) if change.action == Action::Keep => {
                return verified
                    .troubles
                    .extend(planned.is_recorded.then(|| Diagnostic::trouble(Code::Unchecked, why)));
            }
            Err(why) => {
                verified.troubles.push(Diagnostic::trouble(Code::Unchecked, why));
                let Some(object) = planned.before.description().and_then(Description::as_object) else {
                    return verified.fields = attributes_that_change(change);
                };
                Arc::new(object)
            }
        };
        self.judge_against(planned, &LiveObject::new(&object, self.facts()), verified);
    }

    /// The live object, unless it cannot be the one that the plan has read.
    pub fn object_of(&self, planned: &Planned<'_>) -> Result<Arc<Object>, String> {
        const ADVICE: &str = "check --kubeconfig and --context";
        let object = match self.found(planned) {
            Found::Present(object) => object,
            Found::Absent => return Err(format!("this cluster does not have it, so {ADVICE}")),
            Found::NotRead(why) => return Err(why),
        };
        // The user's provider may lead to another cluster than the one that was read.
        let is_another = |before: &Description| match &before.uid {
            Some(uid) => uid != text_of(&object.metadata()["uid"]),
            None => {
                let schema = self.facts().schema(&object).unwrap_or(Schema::unknown());
                let differences = Comparison::of(schema, None).differences(&before.read_back, &object.body);
                // Terraform may respell text that is not ASCII.
                let is_plain_text = |side: Option<&Value>| side.and_then(Value::as_str).is_some_and(str::is_ascii);
                let contradicts = |it: &Difference<'_>| is_plain_text(it.wanted) && is_plain_text(it.present);
                differences
                    .iter()
                    .any(|it| contradicts(it) && !is_bookkeeping(&it.field))
            }
        };
        match !planned.is_recorded && planned.before.description().is_some_and(is_another) {
            true => Err(format!("the plan has read another object of that name, so {ADVICE}")),
            false => Ok(object),
        }
    }

    fn judge_against(&self, planned: &Planned<'_>, live: &LiveObject<'_>, verified: &mut Verified) {
        let (change, object) = (planned.change, live.object);
        let Prediction { body, mut fields } = self.prediction(planned, live);
        if change.action == Action::Update && planned.after.description().is_some_and(|it| it.method == Method::Typed) {
            fields.extend(unmapped_attributes(planned, object));
            let mut lost = keys_lost_by_update(&change.before, &change.after, object);
            lost.retain(|field| !planned.is_recorded || live.reason_unasked(field).is_none());
            verified.troubles.extend(Diagnostic::trouble_about(
                Code::DeletesHidden,
                lost,
                "add them to the block",
            ));
        }
        if !fields.is_empty() || matches!(change.action, Action::Replace | Action::Destroy) {
            let id = planned.id.as_ref().unwrap_or(&object.id);
            let mut changed = self.changed(change, id, [&object.body, &body], fields.clone());
            changed.rolls_pods |= change.action == Action::Replace && id.pod_spec_path().is_some();
            verified.changes.push(changed);
        }
        if change.action != Action::Destroy {
            self.note_drift(planned, live, &fields, verified);
        }
        if matches!(change.action, Action::Update | Action::Keep) {
            let subject = Subject {
                judge: self,
                planned,
                live,
            };
            let troubles = foresee(&subject, !fields.is_empty());
            // The plan shows these as changes, although they would not take.
            let is_planned = |trouble: &&Diagnostic| matches!(trouble.code, Code::DeletionIgnored | Code::ApplyFails);
            fields.extend(
                troubles
                    .iter()
                    .filter(is_planned)
                    .flat_map(|trouble| trouble.fields.clone()),
            );
            verified.troubles.extend(troubles);
        }
        let mut seen = BTreeSet::new();
        fields.retain(|field| seen.insert(field.clone()));
        verified.fields = fields;
    }

    /// Its body is null where the object would go.
    pub fn prediction(&self, planned: &Planned<'_>, live: &LiveObject<'_>) -> Prediction {
        let (change, before) = (planned.change, planned.before.description());
        let as_it_is = |body: &Value| Prediction {
            body: body.clone(),
            fields: Vec::new(),
        };
        match (change.action, planned.after.description()) {
            (Action::Keep | Action::Forget, _) => as_it_is(&live.object.body),
            (_, Some(after)) => {
                // An import gives the other forms a state that says more than they have ever sent.
                let last = before.filter(|before| !change.importing || before.method == Method::Typed);
                predict(
                    live,
                    last,
                    &after.as_planned(live.schema),
                    change.action == Action::Replace,
                )
            }
            (_, None) if let Some(part) = before.filter(|it| it.method == Method::Part) => {
                let nothing = Description {
                    fields: serde_json::json!({}),
                    ..part.clone()
                };
                predict(live, Some(part), &nothing, false)
            }
            (_, None) => as_it_is(&Value::Null),
        }
    }

    fn note_drift(
        &self,
        planned: &Planned<'_>,
        live: &LiveObject<'_>,
        changing: &[FieldPath],
        verified: &mut Verified,
    ) {
        let (change, id) = (planned.change, &live.object.id);
        let Some(applied) = planned.applied.description() else {
            // Nobody has edited what was exported, so the object has moved on since.
            let is_as_exported = self.workspace.generated(id, &change.address).is_some()
                && !self.workspace.is_edited(id, &change.address);
            let by_hand = changing.iter().filter(|_| is_as_exported).filter_map(|field| {
                let amenders = live
                    .claims
                    .writers(field)
                    .into_iter()
                    .filter(|manager| manager.is_amendment());
                Some((field.clone(), Some(Author::latest(amenders)?)))
            });
            return verified.troubles.extend(self.undoing(planned, by_hand.collect()));
        };
        let Drift {
            fields, overwritten, ..
        } = Drift::of(applied, live, &|_| false);
        let is_undone = |drifted: &DriftedField| changing.iter().any(|field| drifted.overlaps(field));
        let (undone, mut left): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_undone);
        let undone = undone.into_iter().chain(overwritten.into_iter().filter(is_undone));
        verified
            .troubles
            .extend(self.undoing(planned, undone.map(|it| (it.field, it.author)).collect()));

        // What the code has taken in is no drift after the apply.
        if let Some(after) = planned.after.description().filter(|_| !left.is_empty()) {
            let written = self.surely_written(planned, live.object);
            let by_the_code = written.map(|written| after.without_amendments(&written, live));
            let unmet = Drift::of(by_the_code.as_ref().unwrap_or(after), live, &|_| false).fields;
            left.retain(|it| unmet.iter().any(|other| other.overlaps(&it.field)));
        }
        if let Some(definitions) = self.definitions().filter(|_| !left.is_empty()) {
            let ignored = definitions.of(&change.address).map_or(&[][..], |it| &it.ignored);
            let given = given_away(applied, &change.after, ignored);
            left.retain(|it| {
                !given.iter().any(|field| field.covers(&it.field)) && !definitions.provider_ignores(&it.field)
            });
        }
        verified.drift_left.extend(left.into_iter().map(|it| it.field));
    }

    /// One trouble for the fields of each author.
    pub fn undoing(&self, planned: &Planned<'_>, mut undone: Vec<(FieldPath, Option<Author>)>) -> Vec<Diagnostic> {
        let way_to_keep = match planned.is_recorded {
            true => format!(
                "to keep it, run `landfall export -o {}`",
                folder_word(&self.workspace.folder)
            ),
            false => "to keep it, write it into the code".to_owned(),
        };
        undone.sort_by(|one, other| one.1.cmp(&other.1));
        let of_author = |group: &[(FieldPath, Option<Author>)]| {
            let author = group[0].1.as_ref().map_or("someone".into(), ToString::to_string);
            let fields = group.iter().map(|(field, _)| field.clone()).collect();
            Diagnostic::trouble_about(
                Code::Undoes,
                fields,
                format!("that was done by {author}; {way_to_keep}"),
            )
        };
        undone
            .chunk_by(|one, other| one.1 == other.1)
            .filter_map(of_author)
            .collect()
    }
}

/// The attributes that change and that stand for no field, such as the revision of a write-only value.
fn unmapped_attributes(planned: &Planned<'_>, object: &Object) -> Vec<FieldPath> {
    let change = planned.change;
    let is_unmapped = |attribute: &&FieldPath| {
        let is_filled_in = attribute.get(&change.after).is_some_and(|value| *value == UNKNOWN);
        let name = outermost(attribute);
        let is_secrets_value = object.id.is_secret() && name.as_str() == "binary_data";
        let field = field_of_attribute(object.api_version(), &object.id.kind, &attribute.steps());
        field.is_none() && !is_filled_in && !is_secrets_value && !only_steers_the_provider(name.as_str())
    };
    change.attributes.iter().filter(is_unmapped).cloned().collect()
}
