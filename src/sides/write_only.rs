//! The values of a write-only Secret as they were applied. No state has them, so the field managers have to tell.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::description::Description;
use super::live_object::LiveObject;
use crate::object::{FieldPath, Manager, Writer, entries, text_of};

impl Description {
    /// With these values, in base64, for the Secret's.
    pub fn with_values(&self, values: Value) -> Self {
        let mut described = self.clone();
        described.fields["data"] = values;
        described
    }

    /// With the live values, but for those that someone has written since Terraform took the Secret over.
    /// `exported` has the keys of the last export, each with whether it is binary. The managers keep no trace of a
    /// key that was deleted.
    pub fn with_values_as_applied(&self, live: &LiveObject<'_>, exported: &[(String, bool)]) -> Self {
        let (is_made_anew, is_terraforms) = (self.is_made_anew(live), is_terraforms(live));
        let as_former = |(key, is_binary): &(String, bool)| (key.clone(), former_value(*is_binary));
        let mut values: Map<_, _> = exported.iter().map(as_former).collect();
        for (key, value) in entries(&live.object.body["data"]) {
            let writers = live.claims.writers(&FieldPath::from("data").key(key));
            let is_peoples = |manager: &&Manager| matches!(manager.writer(), Writer::Person | Writer::Unknown);
            let is_changed = is_made_anew || is_terraforms && !writers.is_empty() && writers.iter().all(is_peoples);
            if !is_changed {
                values.insert(key.clone(), value.clone());
            } else if exported.is_empty() {
                values.insert(key.clone(), former_value(false));
            }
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

/// Stands for a value that someone has replaced or deleted. An export tells text from binary, so this does too.
fn former_value(is_binary: bool) -> Value {
    let bytes: &[u8] = if is_binary { b"\xff(not kept)" } else { b"(not kept)" };
    BASE64_STANDARD.encode(bytes).into()
}
