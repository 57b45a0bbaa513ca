//! Sending each planned change as a dry run, and holding the answer against the object and the HCL.

use futures::future::join_all;
use serde_json::Value;

use super::dropped::dropped_between;
use super::judge::{Judge, rolls_on_a_new_template};
use super::planned::Planned;
use super::sent::{Sent, sent_for};
use super::verdict::Verified;
use crate::compare::Difference;
use crate::diagnostic::{Code, Diagnostic, Reason};
use crate::export::Live;
use crate::object::{FieldPath, Object, has_values, is_zero, version_of};
use crate::schema::{Kind, Schema};
use crate::sides::{LiveObject, Method, is_bookkeeping};
use crate::source::{DryRunAnswer, DryRunClient, Source};
use crate::terraform::Action;

impl Judge<'_> {
    pub async fn ask_server(&self, planned: &[Planned<'_>], verified: &mut [Verified]) {
        let Ok(
            live @ Live {
                source: Source::Cluster(cluster),
                ..
            },
        ) = &self.live
        else {
            return;
        };
        let client = DryRunClient::of(cluster).await;
        let answers = planned.iter().map(|planned| self.try_out(&client, live, planned));
        for (entry, troubles) in verified.iter_mut().zip(join_all(answers).await) {
            entry.add_troubles(troubles);
        }
    }

    async fn try_out(&self, client: &DryRunClient, live: &Live, planned: &Planned<'_>) -> Vec<Diagnostic> {
        let action = planned.change.action;
        let (Some(id), Some(after), Action::Update | Action::Create) =
            (&planned.id, planned.after.description(), action)
        else {
            return Vec::new();
        };
        let alone = |code, remedy: &str| vec![Diagnostic::trouble(code, remedy)];
        let Some(kind) = live.discovery.kind_of(id) else {
            return alone(Code::NotYet, "its CRD has to be applied first");
        };
        // The resource need not speak the version that the server prefers.
        let kind = Kind {
            version: version_of(&after.api_version).into(),
            ..kind.clone()
        };
        let object = match self.object_of(planned) {
            Err(why) if action == Action::Update => return alone(Code::NotAsked, &why),
            object => object
                .ok()
                .filter(|_| action == Action::Update || after.method == Method::Part),
        };
        let schema = live
            .facts
            .schema_of(id, &after.api_version)
            .unwrap_or(Schema::unknown());
        let sent = sent_for(
            self,
            planned,
            object.as_ref().map(|it| LiveObject::new(it, &live.facts)).as_ref(),
            schema,
        );
        let Some(sent) = sent else {
            return alone(Code::NotYet, "only the apply will know all of its values");
        };
        match client.try_out(&kind, id, &sent.write).await {
            Ok(DryRunAnswer::WouldStore(body)) => match Object::new(body) {
                Ok(answer) => compare(&sent, &LiveObject::new(&answer, &live.facts), object.as_deref()),
                Err(_) => alone(
                    Code::NotAsked,
                    "its answer is no object, so check what the kubeconfig names",
                ),
            },
            Ok(DryRunAnswer::Refused(message)) => {
                let message = self.masked(planned.change, &message);
                let words: Vec<_> = message.split_whitespace().collect();
                alone(Code::Refused, &format!("it says: {}", words.join(" ")))
            }
            Ok(DryRunAnswer::NotFound) => alone(Code::NotYet, "its namespace or its CRD has to be applied first"),
            Ok(DryRunAnswer::NotAllowed) => {
                let remedy = format!(
                    "a dry run needs the rights of an apply, so use an account that may patch and create {}",
                    kind.resource()
                );
                alone(Code::NotAsked, &remedy)
            }
            Ok(DryRunAnswer::NotSent) => alone(
                Code::NotAsked,
                "another server may stand behind its API, and may store a dry run, so review this change yourself",
            ),
            Err(error) => alone(Code::NotAsked, &error.to_string()),
        }
    }
}

/// `object` is `None` for one that the apply creates.
fn compare(sent: &Sent, answer: &LiveObject<'_>, object: Option<&Object>) -> Vec<Diagnostic> {
    let (stored, would_store) = (object.map_or(&Value::Null, |it| &it.body), &answer.object.body);
    let comparison = answer.comparison();
    let new_in_answer = comparison.differences(stored, would_store);
    let is_new = |field: &FieldPath| {
        new_in_answer
            .iter()
            .any(|new| !new.is_order && (new.field.covers(field) || field.covers(&new.field)))
    };
    let is_rewritten = |Difference {
                            field,
                            wanted,
                            present,
                            is_order,
                        }: &Difference<'_>| match (wanted, present) {
        _ if *is_order || is_bookkeeping(field) => false,
        (None, added) => added.is_some_and(has_values) && is_new(field) && answer.reason_unasked(field).is_none(),
        // A server drops empty values.
        (Some(wanted), None) => has_values(wanted) && !is_zero(wanted),
        (Some(wanted), Some(_)) => match answer.reason_unasked(field) {
            Some(reason) => reason != Reason::Bookkeeping && !is_zero(wanted),
            None => true,
        },
    };
    let differences = comparison.differences(&sent.wanted, would_store);
    let rewritten = differences
        .into_iter()
        .filter(is_rewritten)
        .map(|it| it.field)
        .collect();

    let mut stay = dropped_between(comparison, would_store, &sent.wanted_before, &sent.wanted);
    stay.retain(|field| answer.reason_unasked(field).is_none());
    let template = FieldPath::from("spec.template");
    let rolls = rolls_on_a_new_template(&answer.object.id, stored, would_store);
    let restarts = rolls && template.get(stored) != template.get(would_store);
    let troubles = [
        Diagnostic::trouble_about(
            Code::Rewritten,
            rewritten,
            "write that into the HCL, or exempt the object from that admission",
        ),
        Diagnostic::trouble_about(Code::DeletionIgnored, stay, "remove it with `kubectl edit`"),
        Diagnostic::trouble_about(
            Code::Restarts,
            Vec::from_iter(restarts.then_some(template)),
            "apply it when that is safe",
        ),
    ];
    troubles.into_iter().flatten().collect()
}
