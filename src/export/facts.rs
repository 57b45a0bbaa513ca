//! Reading what conversion needs to know beyond the objects themselves.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::StreamExt;

use super::ExportError;
use super::reads::{How, Read, perform_all};
use crate::convert::{Facts, Gap};
use crate::object::Object;
use crate::schema::Kind;
use crate::source::{Source, cluster_mark};
use crate::workspace::Record;

/// Reads the CRDs, service accounts and autoscalers that converting these objects needs.
/// `is_known` tells, by kind and namespace, which of the last two `facts` has learnt already.
pub async fn learn_facts(
    source: &Source,
    kinds: &[Kind],
    objects: &[Arc<Object>],
    facts: &mut Facts,
    is_known: &(dyn Fn(&str, &str) -> bool + Sync),
) {
    let served = |group: &str, name: &str| kinds.iter().find(|kind| kind.group == group && kind.kind == name);
    let mut reads = BTreeSet::new();
    let crds = served("apiextensions.k8s.io", "CustomResourceDefinition");
    let undefined: BTreeSet<_> = objects
        .iter()
        .filter(|object| facts.definition(&object.id).is_none())
        .map(|object| (&object.id.group, &object.id.kind))
        .collect();
    let crd_names: Vec<_> = undefined
        .into_iter()
        .filter_map(|(group, kind)| served(group, kind))
        .filter(|kind| !kind.is_built_in() && !kind.is_release())
        .map(Kind::resource)
        .collect();
    reads.extend(crds.into_iter().flat_map(|kind| {
        crd_names.iter().map(move |name| Read {
            kind,
            namespace: None,
            how: How::Get(name),
        })
    }));

    let scalable = objects
        .iter()
        .filter(|object| object.id.pod_spec_path().is_some() || !object.body["spec"]["replicas"].is_null());
    let namespaces: BTreeSet<_> = scalable.map(|object| object.id.namespace.as_str()).collect();
    for kind in [
        served("", "ServiceAccount"),
        served("autoscaling", "HorizontalPodAutoscaler"),
    ]
    .into_iter()
    .flatten()
    {
        let unknown = namespaces
            .iter()
            .filter(|namespace| !namespace.is_empty() && !is_known(&kind.kind, namespace));
        reads.extend(unknown.map(|namespace| Read {
            kind,
            namespace: Some(namespace),
            how: How::List { selector: None },
        }));
    }
    let mut answers = perform_all(source, &reads);
    while let Some((read, answer)) = answers.next().await {
        match (answer, read.kind.kind.as_str()) {
            (Ok((objects, _)), _) => objects.iter().for_each(|object| facts.learn(object)),
            (Err(_), "ServiceAccount") => facts.could_not_read(Gap::ServiceAccounts, read.namespace),
            (Err(_), "HorizontalPodAutoscaler") => facts.could_not_read(Gap::Autoscalers, read.namespace),
            (Err(_), _) => facts.could_not_read(Gap::Definitions, None),
        }
    }
}

/// Refuses a cluster that is not the one that the folder was exported from.
pub async fn check_cluster(record: &Record, source: &Source) -> Result<(), ExportError> {
    match record.cluster.as_ref().zip(cluster_mark(source).await) {
        Some((recorded, current)) if !recorded.is(&current) => Err(ExportError::WrongCluster {
            recorded: recorded.server.clone(),
            current: current.server,
        }),
        _ => Ok(()),
    }
}
