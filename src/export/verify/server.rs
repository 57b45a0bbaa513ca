//! Sending one planned change as a dry run, and holding the answer against the object and the HCL.

use std::collections::HashMap;

use serde_json::Value;

use super::dropped::dropped_between;
use super::sent::{Sent, sent_for};
use super::trouble::{Trouble, TroubleCode};
use crate::convert::{Facts, unasked_fields};
use crate::finding::Reason;
use crate::object::{
    Claims, FieldPath, Object, ObjectId, SensitiveValues, entries, has_values, is_zero, items, spelling,
};
use crate::schema::{Kind, Schema, canonical_quantity};
use crate::source::{DryRunAnswer, DryRunClient};
use crate::terraform::ResourceChange;

/// What is needed to try the changes of one root.
pub struct Server<'a> {
    pub client: DryRunClient,
    pub facts: &'a Facts,
    pub sensitive: &'a SensitiveValues,
}

impl Server<'_> {
    /// `live` is `None` for an object that the apply creates.
    pub async fn troubles(
        &self,
        change: &ResourceChange,
        id: &ObjectId,
        kind: &Kind,
        live: Option<&Object>,
    ) -> Vec<Trouble> {
        let schema = self
            .facts
            .schema_of(id, &kind.api_version())
            .unwrap_or(Schema::unknown());
        let alone = |code, remedy: &str| {
            vec![Trouble {
                code,
                fields: Vec::new(),
                remedy: remedy.into(),
            }]
        };
        let Some(sent) = sent_for(change, kind, live, schema) else {
            return alone(TroubleCode::NotYet, "only the apply will know all of its values");
        };
        match self.client.try_out(kind, id, &sent.write).await {
            Ok(DryRunAnswer::WouldStore(body)) => match Object::new(body) {
                Ok(answer) => self.compare(&sent, &answer, live, schema),
                Err(_) => alone(
                    TroubleCode::NotAsked,
                    "its answer is no object, so check what the kubeconfig names",
                ),
            },
            Ok(DryRunAnswer::Refused(message)) => {
                let message = self
                    .sensitive
                    .mask(&message)
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ");
                alone(TroubleCode::Refused, &format!("it says: {message}"))
            }
            Ok(DryRunAnswer::NotFound) => {
                alone(TroubleCode::NotYet, "its namespace or its CRD has to be applied first")
            }
            Ok(DryRunAnswer::NotAllowed) => {
                let remedy = format!(
                    "a dry run needs the rights of an apply, so use an account that may patch and create {}",
                    kind.resource()
                );
                alone(TroubleCode::NotAsked, &remedy)
            }
            Ok(DryRunAnswer::NotSent) => alone(
                TroubleCode::NotAsked,
                "another server may stand behind its API, and may store a dry run, so review this change yourself",
            ),
            Err(error) => alone(TroubleCode::NotAsked, &error.to_string()),
        }
    }

    fn compare(&self, sent: &Sent, answer: &Object, live: Option<&Object>, schema: Schema<'_>) -> Vec<Trouble> {
        let mut comparison = Comparison {
            unasked: unasked_fields(answer, self.facts),
            rewritten: Vec::new(),
        };
        let stored = live.map_or(&Value::Null, |live| &live.body);
        comparison.walk(
            Versions {
                answer: &answer.body,
                wanted: &sent.wanted,
                live: stored,
            },
            schema,
            &FieldPath::default(),
        );
        let mut stay = dropped_between(&answer.body, &sent.wanted_before, &sent.wanted, &Claims::of(answer));
        stay.retain(|field| !comparison.is_unasked(field));
        let template = FieldPath::from("spec.template");
        let rolls = live.is_some() && answer.id.restart_annotations().is_some();
        let restarts = rolls && template.get(stored) != template.get(&answer.body);
        let troubles = [
            (
                TroubleCode::Rewritten,
                comparison.rewritten,
                "write that into the HCL, or exempt the object from that admission",
            ),
            (TroubleCode::DeletionIgnored, stay, "remove it with `kubectl edit`"),
            (
                TroubleCode::Restarts,
                Vec::from_iter(restarts.then_some(template)),
                "apply it when that is safe",
            ),
        ];
        let found = troubles.into_iter().filter(|(_, fields, _)| !fields.is_empty());
        found
            .map(|(code, fields, remedy)| Trouble {
                code,
                fields,
                remedy: remedy.into(),
            })
            .collect()
    }
}

/// One field as the server would store it, as the request has it, and as it is now. Null stands for no value.
#[derive(Clone, Copy)]
struct Versions<'a> {
    answer: &'a Value,
    wanted: &'a Value,
    live: &'a Value,
}

struct Comparison {
    unasked: HashMap<FieldPath, Reason>,
    rewritten: Vec<FieldPath>,
}

impl Comparison {
    fn walk(&mut self, Versions { answer, wanted, live }: Versions<'_>, schema: Schema<'_>, path: &FieldPath) {
        let is_servers_own = matches!(path.as_str(), "status" | "metadata.managedFields");
        if is_servers_own || answer == wanted || wanted.is_null() && answer == live {
            return;
        }
        let is_new = wanted.is_null() && live.is_null();
        match answer {
            // It may be a map of defaults, or hold nothing that was not asked for.
            Value::Object(_) if !is_new || path.last_key().is_some() => {
                let lost = entries(wanted).filter(|(key, _)| answer.get(key).is_none());
                for (key, _) in entries(answer).chain(lost) {
                    let versions = Versions {
                        answer: &answer[key],
                        wanted: &wanted[key],
                        live: &live[key],
                    };
                    self.walk(versions, schema.field(key), &path.key(key));
                }
            }
            Value::Array(list) if !is_new => {
                for (index, item) in list.iter().enumerate() {
                    let (wanted, live) = (counterpart(wanted, answer, index), counterpart(live, answer, index));
                    self.walk(
                        Versions {
                            answer: item,
                            wanted,
                            live,
                        },
                        schema.item(),
                        &path.index(index),
                    );
                }
                if list.len() < items(wanted).len() {
                    self.rewritten.push(path.clone());
                }
            }
            _ if mean_the_same(answer, wanted, schema) || self.is_filled_in(path, wanted) => {}
            _ => self.rewritten.push(path.clone()),
        }
    }

    /// Whether the server sets this field of its own accord, and overrules nothing by that.
    fn is_filled_in(&self, field: &FieldPath, wanted: &Value) -> bool {
        let is_bookkeeping = self.unasked.get(field) == Some(&Reason::Bookkeeping);
        let has_only_own_items = || self.unasked.contains_key(&field.index(0));
        is_bookkeeping || (wanted.is_null() || is_zero(wanted)) && (self.is_unasked(field) || has_only_own_items())
    }

    fn is_unasked(&self, field: &FieldPath) -> bool {
        std::iter::successors(Some(field.clone()), FieldPath::parent).any(|field| self.unasked.contains_key(&field))
    }
}

/// The item of another version of a list that stands for this one of the answer.
fn counterpart<'a>(other: &'a Value, answer: &Value, index: usize) -> &'a Value {
    let item = &answer[index];
    let is_same =
        |candidate: &&Value| *candidate == item || item["name"].is_string() && candidate["name"] == item["name"];
    let at_same_place = Some(&other[index]).filter(is_same);
    let by_place =
        || Some(&other[index]).filter(|_| item["name"].is_null() && items(other).len() == items(answer).len());
    at_same_place
        .or_else(|| items(other).iter().find(is_same))
        .or_else(by_place)
        .unwrap_or(&Value::Null)
}

/// A server drops empty values, and respells quantities and numbers.
fn mean_the_same(answer: &Value, wanted: &Value, schema: Schema<'_>) -> bool {
    let is_empty = |value: &Value| !has_values(value) || is_zero(value) || value.as_array().is_some_and(Vec::is_empty);
    let as_quantity = |value| canonical_quantity(&spelling(value));
    is_empty(answer) && is_empty(wanted)
        || answer.is_number() && answer.as_f64() == wanted.as_f64()
        || schema.is_quantity() && as_quantity(answer) == as_quantity(wanted)
}
