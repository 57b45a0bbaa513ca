//! The objects of a release, each beside what its chart rendered. No plan shows how they differ.

use std::sync::Arc;

use super::live::{Found, Live};
use crate::helm::{self, Difference};
use crate::object::{FieldPath, Object, Release};
use crate::secret::CredentialSearch;
use crate::sides::{Change, Description, Drift, DriftedField, LiveObject};

impl Live {
    /// Each rendered object, in the namespace that it goes to.
    pub fn describe_rendering(&self, rendered: &[Object], namespace: &str) -> Vec<Description> {
        let describe =
            |member| Description::of_rendering(member, self.discovery.with_settled_namespace(&member.id, namespace));
        rendered.iter().map(describe).collect()
    }

    pub async fn read_described(&mut self, described: &[Description]) {
        self.read(
            described
                .iter()
                .map(|it| (it.id.clone(), it.api_version.clone()))
                .collect(),
        )
        .await;
    }

    /// What the next upgrade would put back and what it would leave, and the members as they are in the cluster.
    pub async fn drift_inside(&mut self, release: &Release) -> (helm::Drift, Vec<Arc<Object>>) {
        let rendered = self.describe_rendering(&release.members, &release.namespace);
        self.read_described(&rendered).await;
        let (mut inside, mut members) = (helm::Drift::default(), Vec::new());
        for member in &rendered {
            match self.get(&member.id, &member.api_version) {
                Found::NotRead(_) => inside.unread.push(member.id.clone()),
                Found::Absent if member.is_fleeting() => {}
                Found::Absent => {
                    let sides = [None, Some(&serde_json::Value::Null)];
                    inside
                        .undone
                        .push(Difference::new(&member.id, FieldPath::default(), sides, &[]));
                }
                Found::Present(object) => {
                    add_member(&mut inside, member, &LiveObject::new(&object, &self.facts));
                    members.push(object);
                }
            }
        }
        (inside, members)
    }
}

fn add_member(inside: &mut helm::Drift, rendered: &Description, live: &LiveObject<'_>) {
    let drift = Drift::of(rendered, live, &|_| false);
    if drift.fields.is_empty() && drift.overwritten.is_empty() {
        return;
    }
    let credentials = [&rendered.fields, &live.object.body]
        .map(CredentialSearch::widely)
        .concat();
    for DriftedField {
        field, change, values, ..
    } in drift.fields.into_iter().chain(drift.overwritten)
    {
        let [in_chart, in_cluster] = &values;
        let difference = Difference::new(
            &rendered.id,
            field,
            [in_cluster.as_ref(), in_chart.as_ref()],
            &credentials,
        );
        // For a custom resource, Helm sends only what differs between two renderings.
        match change != Change::Added && live.schema.is_built_in() {
            true => inside.undone.push(difference),
            false => inside.kept.push(difference),
        }
    }
}
