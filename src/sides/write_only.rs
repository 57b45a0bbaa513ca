//! The values of a write-only Secret as they were applied. No state has them, so the field managers have to tell.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::description::Description;
use super::live_object::LiveObject;
use crate::object::{FieldPath, Manager, Writer, entries, text_of};

/// Stands for a value that someone has replaced or deleted.
const FORMER_VALUE: &str = "(not kept)";

impl Description {
    /// With these values, in base64, for the Secret's.
    pub fn with_values(&self, values: Value) -> Self {
        let mut described = self.clone();
        described.fields["data"] = values;
        described
    }

    /// With the live values, but for those that someone has written since Terraform took the Secret over.
    /// `exported_keys` tell a key that was deleted, of which the managers keep no trace.
    pub fn with_values_as_applied(&self, live: &LiveObject<'_>, exported_keys: &[String]) -> Self {
        let former = || Value::from(BASE64_STANDARD.encode(FORMER_VALUE));
        let (is_made_anew, is_terraforms) = (self.is_made_anew(live), is_terraforms(live));
        let mut values: Map<_, _> = exported_keys.iter().map(|key| (key.clone(), former())).collect();
        for (key, value) in entries(&live.object.body["data"]) {
            let writers = live.claims.writers(&FieldPath::from("data").key(key));
            let is_peoples = |manager: &&Manager| matches!(manager.writer(), Writer::Person | Writer::Unknown);
            let is_changed = is_made_anew || is_terraforms && !writers.is_empty() && writers.iter().all(is_peoples);
            values.insert(key.clone(), if is_changed { former() } else { value.clone() });
        }
        self.with_values(values.into())
    }

    /// Whether a change of its values would show. Before the hand-over, every key is still someone else's.
    pub fn can_tell_values_of(&self, live: &LiveObject<'_>) -> bool {
        self.is_made_anew(live) || is_terraforms(live)
    }

    fn is_made_anew(&self, live: &LiveObject<'_>) -> bool {
        let uid = text_of(&live.object.metadata()["uid"]);
        self.uid.as_ref().is_some_and(|applied| applied != uid)
    }
}

/// Whoever makes a Secret holds its type, until a hand-over.
fn is_terraforms(live: &LiveObject<'_>) -> bool {
    let holders = live.claims.holders(&"type".into());
    holders.iter().any(|manager| manager.writer() == Writer::Terraform)
}
