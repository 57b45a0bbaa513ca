//! What is live against the code: the object as an apply would leave it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::description::{Description, Method};
use super::drift::Drift;
use super::live_object::{LiveObject, is_bookkeeping};
use crate::compare::{Difference, Ruling, UNKNOWN};
use crate::diagnostic::Reason;
use crate::object::FieldPath;
use crate::provider::rewritten_by_update;

pub struct Prediction {
    pub body: Value,
    /// Those that change, by their place in the live object.
    pub fields: Vec<FieldPath>,
}

/// `last` is what the resource says before the apply, and `next` what it says afterwards.
pub fn predict(live: &LiveObject<'_>, last: Option<&Description>, next: &Description, is_replaced: bool) -> Prediction {
    let body = &live.object.body;
    let mut apply = Apply {
        live,
        next,
        is_replaced,
        last: last.map(|last| Last::of(last, live)),
        rewritten: None,
    };
    let mut prediction = apply.predict();
    if next.method == Method::Typed {
        // The provider sends some subtrees whole once anything in them changes, without the fields that it does not know.
        apply.rewritten = rewritten_by_update(&live.object.id.kind, &prediction.fields);
        if apply.rewritten.is_some() {
            prediction = apply.predict();
        }
    }
    if prediction.body.is_null() {
        prediction.body = body.clone();
    }
    prediction
}

/// How the resource's last description stands to the live object.
struct Last<'a> {
    /// What it says, wherever the object has something else.
    unmet: HashMap<FieldPath, &'a Value>,
    /// The fields of the object that it does not have.
    unwritten: HashSet<FieldPath>,
    /// Where people and controllers have changed what it wrote.
    changed_since: HashSet<FieldPath>,
}

impl<'a> Last<'a> {
    fn of(last: &'a Description, live: &'a LiveObject<'_>) -> Self {
        let (mut unmet, mut unwritten) = (HashMap::new(), HashSet::new());
        for Difference { field, wanted, .. } in live.comparison().differences(&last.fields, &live.object.body) {
            match wanted {
                Some(value) => drop(unmet.insert(field, value)),
                None => drop(unwritten.insert(field)),
            }
        }
        let drift = Drift::of(last, live, &|_| false);
        let changed_since = drift.fields.into_iter().chain(drift.overwritten).map(|it| it.field);
        Self {
            unmet,
            unwritten,
            changed_since: changed_since.collect(),
        }
    }

    fn wrote(&self, field: &FieldPath) -> bool {
        !field.with_ancestors().any(|field| self.unwritten.contains(&field))
    }
}

struct Apply<'a> {
    live: &'a LiveObject<'a>,
    next: &'a Description,
    is_replaced: bool,
    last: Option<Last<'a>>,
    /// The subtree that a typed resource sends whole.
    rewritten: Option<FieldPath>,
}

impl Apply<'_> {
    fn predict(&self) -> Prediction {
        let mut fields = Vec::new();
        let mut rule = |difference: Difference<'_>| {
            let ruling = match difference.wanted {
                _ if is_bookkeeping(&difference.field) => Ruling::Incidental,
                Some(wanted) => self.rule_on_value(&difference, wanted),
                None => self.rule_on_removal(&difference.field),
            };
            fields.extend((ruling == Ruling::Wanted).then_some(difference.field));
            ruling
        };
        let body = self
            .live
            .comparison()
            .carry_over(&self.next.fields, &self.live.object.body, &mut rule);
        Prediction {
            body: body.unwrap_or_default(),
            fields,
        }
    }

    fn rule_on_value(&self, difference: &Difference<'_>, wanted: &Value) -> Ruling {
        let field = &difference.field;
        let is_left_to_the_server = || {
            let is_computed = self.live.typed_pair(field).is_some_and(|pair| pair.field.computed);
            let has_no_value =
                difference.present.is_none() || self.is_replaced && self.live.reason_unasked(field).is_some();
            self.next.method == Method::Typed && is_computed && has_no_value
        };
        if *wanted == UNKNOWN && is_left_to_the_server() || difference.present.is_none() && self.live.prunes(field) {
            return Ruling::Incidental;
        }
        let Some(last) = self.last.as_ref().filter(|last| last.unmet.get(field) == Some(&wanted)) else {
            return Ruling::Wanted;
        };
        // For a custom resource, Helm sends only what differs between two renderings.
        let sends_only_edits = match self.next.method {
            Method::Typed => true,
            Method::Chart => !self.live.schema.is_built_in(),
            Method::ServerSide { .. } | Method::ClientSide | Method::Part => false,
        };
        match last.changed_since.contains(field) && (self.is_replaced || !sends_only_edits) {
            true => Ruling::Wanted,
            false => Ruling::Incidental,
        }
    }

    /// For a field that the object has, and the code has not.
    fn rule_on_removal(&self, field: &FieldPath) -> Ruling {
        let reason = self.live.reason_unasked(field);
        // The server puts these straight back.
        if reason.is_some_and(|reason| reason != Reason::Controller) {
            return Ruling::Incidental;
        }
        let was_written = self.last.as_ref().is_some_and(|last| last.wrote(field));
        let goes = match self.next.method {
            Method::Part => was_written,
            _ if self.is_replaced => reason.is_none(),
            Method::Typed => was_written || reason.is_none() && self.is_in_rewritten_subtree(field),
            Method::ServerSide { .. } => self.is_only_the_resources(field),
            Method::ClientSide | Method::Chart => was_written || self.is_in_replaced_list(field),
        };
        if goes { Ruling::Wanted } else { Ruling::Present }
    }

    fn is_in_rewritten_subtree(&self, field: &FieldPath) -> bool {
        let is_inside = self.rewritten.as_ref().is_some_and(|subtree| subtree.covers(field));
        is_inside
            && self
                .last
                .as_ref()
                .is_some_and(|last| last.changed_since.contains(field))
    }

    /// A server keeps a field for as long as another manager claims it, unless the atomic value around it is sent.
    fn is_only_the_resources(&self, field: &FieldPath) -> bool {
        let claims = &self.live.claims;
        let atomic = field.parent().and_then(|parent| claims.atomic_around(&parent));
        if atomic.is_some_and(|atomic| atomic.get(&self.next.fields).is_some()) {
            return true;
        }
        let writers = claims.writers(field);
        !writers.is_empty() && writers.iter().all(|manager| self.next.writes_as(manager))
    }

    /// A patch replaces a list whose items have no keys, with whatever people added to it.
    fn is_in_replaced_list(&self, field: &FieldPath) -> bool {
        let atomic = field
            .parent()
            .and_then(|parent| self.live.claims.atomic_around(&parent));
        let is_sent = atomic.is_some_and(|atomic| atomic.get(&self.next.fields).is_some_and(Value::is_array));
        let is_added = self
            .last
            .as_ref()
            .is_some_and(|last| last.changed_since.contains(field));
        is_sent && is_added && (self.next.method == Method::ClientSide || self.live.schema.is_built_in())
    }
}
