//! The JSON account of an export: every object, and every field that is not written.

use serde_json::{Value, json};

use super::gathered::Unreadable;
use super::prepared::Prepared;
use crate::convert::Unit;
use crate::object::{ObjectId, identified};
use crate::secret::SensitiveValues;
use crate::select::SkipReason;
use crate::workspace::{Changes, Conflict, Drift};

impl Prepared {
    /// `is_saved` tells whether the changes are written.
    pub fn report(&self, is_saved: bool) -> Value {
        let Self { gathered, outcome, .. } = self;
        let changes = self.changes.as_ref().filter(|_| is_saved);
        let skipped = gathered.skipped.iter().map(|skipped| {
            identified(
                &skipped.id,
                json!({"reason": skipped.skip.reason, "because": skipped.skip.because, "edited": skipped.edited}),
            )
        });
        let held = gathered.held.iter().map(|(id, holder)| {
            identified(
                id,
                json!({"reason": SkipReason::Managed, "because": format!("held by {holder}"), "edited": []}),
            )
        });
        let in_releases = gathered
            .in_releases
            .iter()
            .map(|(id, ObjectId { namespace, name, .. })| {
                let because = format!("part of Helm release {namespace}/{name}");
                identified(
                    id,
                    json!({"reason": SkipReason::Managed, "because": because, "edited": []}),
                )
            });
        let passed_over = outcome
            .passed_over
            .iter()
            .map(|(id, because)| identified(id, json!({"reason": "passed-over", "because": because})));
        let unread_states = self
            .provenance
            .owners
            .errors
            .iter()
            .map(|error| json!({"what": error.name, "error": error.to_string()}));
        let conflicts = changes.into_iter().flat_map(|changes| changes.open_conflicts());
        let mut report = json!({
        "version": 1,
            "exact": self.is_whole_and_exact(),
            "objects": outcome.exported.iter().map(object).collect::<Vec<_>>(),
            "skipped": skipped.chain(held).chain(in_releases).chain(passed_over).collect::<Vec<_>>(),
            "unreadable": gathered.unreadable.iter().map(Unreadable::to_json).chain(unread_states).collect::<Vec<_>>(),
            "departed": outcome.departures.iter().map(|left| identified(&left.id, json!({"gone": left.gone, "forgotten": left.forget}))).collect::<Vec<_>>(),
            "conflicts": conflicts.map(|open| conflict(open, self.sensitive())).collect::<Vec<_>>(),
            "updated": changes.into_iter().flat_map(|changes| &changes.updated).map(|(id, fields)| identified(id, json!({"fields": fields}))).collect::<Vec<_>>(),
            "drift": changes.into_iter().flat_map(|changes| &changes.drift).map(drift).collect::<Vec<_>>(),
            "release_drift": outcome.release_drift().map(|(id, diff)| identified(id, json!({"diff": diff}))).collect::<Vec<_>>(),
            "notices": self.notices,
            "mutators": gathered.mutators,
            "files": files(changes),
        });
        self.sensitive().mask_value(&mut report);
        report
    }
}

pub(super) fn files(changes: Option<&Changes>) -> Value {
    let files = changes.into_iter().flat_map(|changes| &changes.files);
    let shown = files.filter(|file| !file.is_internal());
    shown
        .map(|file| json!({"path": file.path, "change": file.verb()}))
        .collect()
}

fn conflict(conflict: &Conflict, sensitive: &SensitiveValues) -> Value {
    let [disk, cluster] = conflict.values(sensitive).unwrap_or_default();
    json!({"subject": conflict.subject, "field": conflict.clash.field, "disk": disk, "cluster": cluster})
}

fn drift(drift: &Drift) -> Value {
    identified(
        &drift.id,
        json!({"address": drift.claim.address, "fields": drift.fields}),
    )
}

fn object(Unit { object, conversion }: &Unit) -> Value {
    let written = conversion.is_written();
    let account = json!({
        "form": written.then(|| conversion.form()),
        "address": written.then_some(&conversion.address),
        "exact": conversion.is_exact(),
        "left_out": !written,
        "restarts": conversion.restarts && written,
        "findings": conversion.findings,
        "omitted": conversion.omitted,
    });
    identified(&object.id, account)
}
