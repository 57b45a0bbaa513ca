//! What was applied against what is live: the fields that people have changed since.

use std::fmt;

use serde::Serialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::description::{Description, Method};
use super::live_object::{LiveObject, is_bookkeeping};
use super::release::ReleaseDescription;
use crate::compare::{Comparison, Difference, Ruling, mean_the_same};
use crate::diagnostic::Reason;
use crate::object::{FieldPath, Manager, Object, RESTARTED_AT, Writer, has_values, is_zero, items};
use crate::provider::{Absent, FieldType, Pair, Quirk};
use crate::select::marks_left_behind;

#[derive(Default)]
pub struct Drift {
    pub fields: Vec<DriftedField>,
    /// What controllers have overwritten. That is no drift, but an apply may undo it.
    pub overwritten: Vec<DriftedField>,
    /// The live object without the drift. `None` where there is none.
    pub as_applied: Option<Value>,
}

#[derive(Clone, Serialize)]
pub struct DriftedField {
    pub field: FieldPath,
    pub change: Change,
    #[serde(flatten)]
    pub author: Option<Author>,
    /// As applied, and live. They may be secret.
    #[serde(skip)]
    pub values: [Option<Value>; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Changed,
    Added,
    Deleted,
    Reordered,
}

/// A field manager, and when it last changed the object.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Author {
    #[serde(rename = "by")]
    pub manager: String,
    #[serde(rename = "at", skip_serializing_if = "String::is_empty")]
    pub time: String,
}

/// Whose doing a difference is.
#[derive(PartialEq)]
enum Cause {
    Person,
    Controller,
    /// A default, or another spelling.
    Nobody,
}

impl Drift {
    /// `is_given_away` tells the fields that the code leaves to others.
    pub fn of(applied: &Description, live: &LiveObject<'_>, is_given_away: &dyn Fn(&FieldPath) -> bool) -> Self {
        let (judge, mut drift) = (Judge { applied, live }, Self::default());
        let mut rule = |difference: Difference<'_>| {
            let cause = judge.cause(&difference);
            if cause == Cause::Nobody {
                return Ruling::Incidental;
            }
            if is_given_away(&difference.field) {
                return Ruling::Present;
            }
            let field = DriftedField::new(&difference, judge.author(&difference));
            if cause == Cause::Person {
                drift.fields.push(field);
                return Ruling::Wanted;
            }
            drift.overwritten.extend(difference.wanted.map(|_| field));
            Ruling::Present
        };
        let as_applied = live
            .comparison()
            .carry_over(&applied.fields, &live.object.body, &mut rule);
        Self { as_applied, ..drift }
    }
}

impl ReleaseDescription {
    /// The fields in which the installed release differs from `as_applied`.
    pub fn drifted_fields(as_applied: &Value, installed: &Object) -> Vec<DriftedField> {
        let (live, author) = (Self::comparable(installed), Author::latest(&installed.managers));
        let differences = Comparison::of_chart_values().differences(as_applied, &live).into_iter();
        differences.map(|it| DriftedField::new(&it, author.clone())).collect()
    }
}

impl DriftedField {
    fn new(difference: &Difference<'_>, author: Option<Author>) -> Self {
        let change = match (difference.wanted, difference.present) {
            _ if difference.is_order => Change::Reordered,
            (None, _) => Change::Added,
            (_, None) => Change::Deleted,
            _ => Change::Changed,
        };
        Self {
            field: difference.field.clone(),
            change,
            author,
            values: [difference.wanted.cloned(), difference.present.cloned()],
        }
    }

    pub fn overlaps(&self, field: &FieldPath) -> bool {
        self.field.covers(field) || field.covers(&self.field) && self.change != Change::Reordered
    }
}

impl Author {
    pub fn latest<'a>(managers: impl IntoIterator<Item = &'a Manager>) -> Option<Self> {
        let latest = managers.into_iter().max_by_key(|manager| &manager.time)?;
        Some(Self {
            manager: latest.name.clone(),
            time: latest.time.clone(),
        })
    }
}

struct Judge<'a> {
    applied: &'a Description,
    live: &'a LiveObject<'a>,
}

impl Judge<'_> {
    fn cause(&self, difference: &Difference<'_>) -> Cause {
        let field = &difference.field;
        if is_bookkeeping(field) || field.as_str().contains(RESTARTED_AT) && difference.present.is_none() {
            return Cause::Nobody;
        }
        match (difference.wanted, difference.present) {
            (None, Some(added)) => self.cause_of_addition(difference, added),
            (Some(deleted), None) => self.cause_of_deletion(field, deleted),
            (Some(applied), Some(live)) => self.cause_of_change(difference, applied, live),
            (None, None) => Cause::Nobody,
        }
    }

    /// What the server and its admission add is claimed by nobody, or by whoever sent the request.
    fn cause_of_addition(&self, difference: &Difference<'_>, added: &Value) -> Cause {
        let field = &difference.field;
        if self.applied.method == Method::Part {
            return Cause::Nobody;
        }
        let writers = self.others(difference);
        let is_peoples = |manager: &&Manager| matches!(manager.writer(), Writer::Person | Writer::Unknown);
        if !writers.iter().any(is_peoples) && !self.live.object.managers.is_empty() {
            let is_controllers = writers.iter().any(|manager| manager.writer() == Writer::Controller);
            return if is_controllers {
                Cause::Controller
            } else {
                Cause::Nobody
            };
        }
        let is_hollow = self.live.schema.is_built_in() && !has_values(added) && !is_selector(field, added);
        // A typed resource's state cannot tell these from absence.
        let is_unset_too =
            |pair: &Pair| *added == "" || pair.field.r#type != FieldType::String && pair.field.r#type != FieldType::Map;
        if is_hollow && field.last_key().is_some() || is_zero(added) && self.typed_pair(field).is_some_and(is_unset_too)
        {
            return Cause::Nobody;
        }
        match self.live.reason_unasked(field) {
            Some(Reason::Controller) => Cause::Controller,
            Some(_) => Cause::Nobody,
            None if self.is_stale_mark(field) => Cause::Nobody,
            None => Cause::Person,
        }
    }

    fn cause_of_deletion(&self, field: &FieldPath, deleted: &Value) -> Cause {
        let is_item = field.last_key().is_none();
        let was_never_stored = match self.typed_pair(field) {
            _ if is_item || is_selector(field, deleted) && self.live.schema.at(field).name() == "LabelSelector" => {
                false
            }
            Some(pair) if *deleted == false => self.reads_absence_as_false(pair),
            Some(pair) if pair.field.r#type != FieldType::Map => {
                pair.field.default.as_ref() == Some(deleted)
                    || !has_values(deleted)
                    || *deleted == 0 && pair.field.r#type == FieldType::Number
            }
            // A controller that writes a custom resource back leaves out its empty values.
            _ => !has_values(deleted) || is_zero(deleted) && !self.live.schema.is_built_in(),
        };
        if was_never_stored || self.live.prunes(field) {
            return Cause::Nobody;
        }
        let parent = field.parent().unwrap_or_default();
        match self.live.reason_unasked(&parent) {
            Some(Reason::Controller | Reason::Status) => Cause::Controller,
            _ => Cause::Person,
        }
    }

    fn cause_of_change(&self, difference: &Difference<'_>, applied: &Value, live: &Value) -> Cause {
        let field = &difference.field;
        let is_set = self
            .typed_pair(field)
            .is_some_and(|pair| pair.field.r#type == FieldType::Set);
        let has_same_items =
            || items(applied).len() == items(live).len() && items(applied).iter().all(|it| items(live).contains(it));
        // Terraform stores all text in Unicode NFC.
        let is_respelt = || {
            applied
                .as_str()
                .zip(live.as_str())
                .is_some_and(|(applied, live)| live.nfc().eq(applied.chars()))
        };
        if is_set && (difference.is_order || has_same_items())
            || is_respelt()
            || self.is_rewritten_on_arrival(difference, live)
        {
            return Cause::Nobody;
        }
        let writers = self.live.writers(difference);
        if !writers.is_empty() && writers.iter().all(|manager| manager.writer() == Writer::Controller) {
            return Cause::Controller;
        }
        match self.live.reason_unasked(field) {
            Some(Reason::Controller) => Cause::Controller,
            Some(Reason::Status | Reason::Bookkeeping) => Cause::Nobody,
            // A typed resource's state has what the cluster allocated, whether or not the code asks for it.
            Some(Reason::Allocated) if self.applied.method == Method::Typed => Cause::Nobody,
            _ => Cause::Person,
        }
    }

    /// Whether the resource itself wrote the live value, so that admission must have changed it on its way.
    fn is_rewritten_on_arrival(&self, difference: &Difference<'_>, live: &Value) -> bool {
        let field = &difference.field;
        let is_as_read = || {
            let read = field.get(&self.applied.read_back);
            read.is_some_and(|read| mean_the_same(read, live, self.live.schema.at(field)))
        };
        let is_own = !self.live.writers(difference).is_empty() && self.others(difference).is_empty();
        is_own && (self.applied.method == Method::Chart || is_as_read())
    }

    /// The provider reads an absent switch as `false`, which the code may have written to say just that.
    fn reads_absence_as_false(&self, pair: &Pair) -> bool {
        let object = self.live.object;
        let stands_for_absence = |quirk: &Quirk| match quirk {
            Quirk::WhenAbsent(Absent::FromServiceAccount) => {
                let pod = object.pod_spec().map_or(&Value::Null, |(_, pod)| pod);
                !self.live.facts.mounts_token(&object.id.namespace, pod)
            }
            Quirk::WhenAbsent(absent) => {
                matches!(absent, Absent::WrittenAsZero | Absent::Ignored | Absent::ReadAsDefault)
            }
            _ => false,
        };
        pair.quirks(&object.id.kind).any(stands_for_absence)
    }

    fn is_stale_mark(&self, field: &FieldPath) -> bool {
        let facts = self.live.facts;
        marks_left_behind(self.live.object, &facts.tools, &facts.neighbours.tool_lists).contains(field)
    }

    fn typed_pair(&self, field: &FieldPath) -> Option<&'static Pair> {
        (self.applied.method == Method::Typed)
            .then(|| self.live.typed_pair(field))
            .flatten()
    }

    /// The writers of a field, but for the resource itself.
    fn others(&self, difference: &Difference<'_>) -> Vec<&Manager> {
        let mut writers = self.live.writers(difference);
        writers.retain(|manager| !self.applied.writes_as(manager));
        writers
    }

    fn author(&self, difference: &Difference<'_>) -> Option<Author> {
        Author::latest(self.others(difference)).or_else(|| Author::latest(self.live.writers(difference)))
    }
}

/// An empty one matches everything, and one that is absent does not.
fn is_selector(field: &FieldPath, value: &Value) -> bool {
    value.is_object() && (field.as_str().ends_with("Selector") || field.as_str().ends_with(".selector"))
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.time.as_str() {
            "" => f.write_str(&self.manager),
            time => write!(f, "{} at {time}", self.manager),
        }
    }
}

/// Such as `spec.replicas was changed by kubectl at 2030-01-02T03:04:05Z`.
impl fmt::Display for DriftedField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.change {
            Change::Changed => "changed",
            Change::Added => "added",
            Change::Deleted => "deleted",
            Change::Reordered => "reordered",
        };
        write!(f, "{} was {verb}", self.field)?;
        self.author.iter().try_for_each(|author| write!(f, " by {author}"))
    }
}
