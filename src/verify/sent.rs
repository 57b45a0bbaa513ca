//! The request that a provider would make for one planned change.

use serde_json::Value;

use super::judge::Judge;
use super::planned::Planned;
use crate::compare::has_unknown;
use crate::object::entries;
use crate::schema::Schema;
use crate::sides::{LiveObject, Method};
use crate::source::Write;

pub struct Sent {
    pub write: Write,
    /// The fields that the request asks the object to have.
    pub wanted: Value,
    /// What the last apply asked for, where a field that has left it should leave the object.
    pub wanted_before: Value,
}

/// `None` where the plan does not tell.
pub fn sent_for(
    judge: &Judge<'_>,
    planned: &Planned<'_>,
    live: Option<&LiveObject<'_>>,
    schema: Schema<'_>,
) -> Option<Sent> {
    let after = planned.after.description()?;
    let mut wanted_before = Value::Null;
    let (write, wanted) = match (&after.method, live) {
        (Method::ServerSide { manager, force }, _) => {
            // An import puts the whole object into the state.
            let last = planned.before.description().filter(|_| !planned.change.importing);
            wanted_before = last.map(|last| last.fields.clone()).unwrap_or_default();
            let object = after.as_planned(schema).fields;
            let (manager, force) = (manager.clone(), *force);
            (
                Write::Apply {
                    object: object.clone(),
                    manager,
                    force,
                },
                object,
            )
        }
        (_, Some(live)) => {
            let wanted = judge.prediction(planned, live).body;
            (Write::Patch(merge_patch(&live.object.body, &wanted)), wanted)
        }
        (Method::Part, None) => return None,
        (_, None) => (Write::Create(after.as_created()), after.as_created()),
    };
    (!has_unknown(&wanted)).then_some(Sent {
        write,
        wanted,
        wanted_before,
    })
}

fn merge_patch(from: &Value, to: &Value) -> Value {
    if !from.is_object() || !to.is_object() {
        return to.clone();
    }
    let keys = entries(from).chain(entries(to)).map(|(key, _)| key);
    keys.filter(|key| from[*key] != to[*key])
        .map(|key| (key.clone(), merge_patch(&from[key], &to[key])))
        .collect()
}
