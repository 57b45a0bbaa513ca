//! Asking Argo CD, Flux and Helm which objects they still keep. A mark outlives its tool, and their own lists do not.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, stream};

use super::signs::controlling_owner;
use super::tool_list::{ToolList, name_in_mark, resource_of};
use crate::config::ListKind;
use crate::object::{Object, ObjectId, group_of};
use crate::source::{Depth, Discovery, Source};

const AT_ONCE: usize = 8;
/// The kinds whose lists are all read at once. Helm's records are large, so each is read when an object names it.
const READ_TOGETHER: [ListKind; 3] = [
    ListKind::ArgoCdApplication,
    ListKind::FluxKustomization,
    ListKind::FluxHelmRelease,
];

/// What the tools have replied so far. It is cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct ToolLists(Arc<HashMap<Question, Arc<Reply>>>);

/// What a tool says of one object.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Answer {
    /// With what the list is called.
    Listed(String),
    NotListed,
    /// The tool keeps no list in this cluster. It has been removed, or it runs elsewhere.
    NoList,
    /// With the reason.
    Unreadable(String),
    /// Files and the sample have no tool to ask.
    NotAsked,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Question {
    AllOf(ListKind),
    Release(ObjectId),
}

#[derive(Debug)]
enum Reply {
    Lists(Index),
    NoList,
    Unreadable(String),
}

#[derive(Debug, Default)]
struct Index {
    by_object: HashMap<ObjectId, Vec<Arc<ToolList>>>,
    by_name: HashMap<String, Arc<ToolList>>,
}

impl ToolLists {
    /// Reads the lists that could have these objects, unless they have been read already.
    pub async fn ask(&mut self, source: &Source, discovery: &Discovery, objects: &[&Object]) {
        // What a controller derives inherits marks, and is on no list.
        let deployed: Vec<_> = objects.iter().filter(|it| controlling_owner(it).is_none()).collect();
        if source.target().is_none() || deployed.is_empty() {
            return;
        }
        let releases = deployed.iter().filter_map(|object| object.parent_release());
        let mut questions: BTreeSet<_> = releases.map(Question::Release).collect();
        questions.extend(READ_TOGETHER.map(Question::AllOf));
        questions.retain(|question| !self.0.contains_key(question));

        let reads: Vec<_> = questions.into_iter().map(|it| it.put_to(source, discovery)).collect();
        let replies: Vec<_> = stream::iter(reads).buffer_unordered(AT_ONCE).collect().await;
        for (question, reply) in replies {
            Arc::make_mut(&mut self.0).insert(question, Arc::new(reply));
        }
    }

    /// The release that the object's mark names, unless Helm has dropped the object from it.
    pub fn release_of(&self, object: &Object) -> Option<ObjectId> {
        object.parent_release().filter(|_| !self.has_helm_dropped(object))
    }

    /// `is_marked` tells whether the object has the mark of the tool that is asked.
    pub(super) fn answer(&self, kind: ListKind, object: &Object, is_marked: bool) -> Answer {
        let question = match kind {
            ListKind::HelmRecord => object.parent_release().map(Question::Release),
            // A HelmRelease leaves the list of its objects to Helm.
            ListKind::FluxHelmRelease if self.has_helm_dropped(object) => return Answer::NotListed,
            _ => Some(Question::AllOf(kind)),
        };
        let Some(reply) = question.and_then(|question| self.0.get(&question)) else {
            return Answer::NotAsked;
        };
        // `helm uninstall` deletes the records and leaves such an object, so no other place need be suspected.
        let outlives_its_release = object.annotation("helm.sh/resource-policy") == Some("keep");
        match &**reply {
            Reply::Lists(index) => match index.list_with(kind, object, is_marked) {
                Some(list) => Answer::Listed(list.called.clone()),
                None => Answer::NotListed,
            },
            Reply::NoList if kind == ListKind::HelmRecord && outlives_its_release => Answer::NotListed,
            Reply::NoList => Answer::NoList,
            Reply::Unreadable(why) => Answer::Unreadable(why.clone()),
        }
    }

    fn has_helm_dropped(&self, object: &Object) -> bool {
        self.answer(ListKind::HelmRecord, object, true) == Answer::NotListed
    }
}

impl Question {
    async fn put_to(self, source: &Source, discovery: &Discovery) -> (Self, Reply) {
        let reply = match &self {
            Self::AllOf(kind) => read_all(*kind, source, discovery).await,
            Self::Release(id) => read_release(id, source, discovery).await,
        };
        (self, reply)
    }
}

async fn read_all(kind: ListKind, source: &Source, discovery: &Discovery) -> Reply {
    let (group, name) = resource_of(kind);
    let Some(served) = discovery.kind_of(&ObjectId::new(group, name, "", "")) else {
        return match discovery.failed.iter().find(|(api, _)| group_of(api) == group) {
            Some((_, error)) => Reply::Unreadable(error.to_string()),
            None => Reply::NoList,
        };
    };
    match source.list(served, None, Depth::Whole).await {
        Ok(objects) => Reply::of(kind, &objects, discovery),
        Err(error) if error.is_forbidden() => {
            Reply::Unreadable(format!("listing {} in all namespaces is forbidden", served.resource()))
        }
        Err(error) => Reply::Unreadable(error.to_string()),
    }
}

async fn read_release(id: &ObjectId, source: &Source, discovery: &Discovery) -> Reply {
    match source.release(id).await {
        Ok(Some(object)) if object.release().is_some() => Reply::of(ListKind::HelmRecord, &[object], discovery),
        Ok(Some(_)) => Reply::Unreadable("its record cannot be decoded".into()),
        Ok(None) => Reply::NoList,
        Err(error) if error.is_forbidden() => {
            Reply::Unreadable(format!("listing secrets in {} is forbidden", id.namespace))
        }
        Err(error) => Reply::Unreadable(error.to_string()),
    }
}

impl Reply {
    fn of(kind: ListKind, objects: &[Arc<Object>], discovery: &Discovery) -> Self {
        let mut index = Index::default();
        for object in objects {
            let list = Arc::new(ToolList::of(kind, object, discovery));
            for id in &list.objects {
                index.by_object.entry(id.clone()).or_default().push(list.clone());
            }
            for name in &list.names {
                index.by_name.insert(name.clone(), list.clone());
            }
        }
        Self::Lists(index)
    }
}

impl Index {
    fn list_with(&self, kind: ListKind, object: &Object, is_marked: bool) -> Option<&ToolList> {
        let name = name_in_mark(kind, object).filter(|_| is_marked);
        // Another address may lead to this cluster too, which only the object's mark can show.
        let is_about_this_object = |list: &&Arc<ToolList>| {
            list.is_for_this_cluster || is_marked && name.as_ref().is_none_or(|name| list.names.contains(name))
        };
        let listing = self
            .by_object
            .get(&object.id)
            .into_iter()
            .flatten()
            .find(is_about_this_object);
        let named = name.as_ref().and_then(|name| self.by_name.get(name));
        listing.or(named.filter(|list| !list.is_complete)).map(Arc::as_ref)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn object(kind: &str, name: &str, mut rest: Value) -> Arc<Object> {
        rest["apiVersion"] = "v1".into();
        rest["kind"] = kind.into();
        rest["metadata"]["name"] = name.into();
        rest["metadata"]["namespace"] = "shop".into();
        Arc::new(Object::new(rest).expect("an object"))
    }

    /// Whether the list `main` with this body has the ConfigMap `a:b`, which has these labels.
    fn is_listed(kind: ListKind, list: &Value, labels: &Value) -> bool {
        let reply = Reply::of(kind, &[object("List", "main", list.clone())], &Discovery::default());
        let lists = ToolLists(Arc::new([(Question::AllOf(kind), Arc::new(reply))].into()));
        let subject = object("ConfigMap", "a:b", json!({"metadata": {"labels": labels}}));
        matches!(lists.answer(kind, &subject, !labels.is_null()), Answer::Listed(_))
    }

    #[test]
    fn an_application_has_what_it_lists_in_this_cluster() {
        let application = |server: &str, name: &str| {
            let resources = [json!({"kind": "ConfigMap", "namespace": "shop", "name": name})];
            json!({"spec": {"destination": {"server": server}}, "status": {"resources": resources}})
        };
        let (here, far) = ("https://kubernetes.default.svc", "https://far.example.com");
        let mark = |name: &str| json!({"argocd.argoproj.io/instance": name});
        for (list, labels, wanted) in [
            (application(here, "a:b"), mark("main"), true),
            (application(here, "a:b"), mark("earlier"), true),
            (application(here, "a:b"), Value::Null, true),
            (application(here, "other"), mark("main"), false),
            (application(far, "a:b"), mark("main"), true),
            (application(far, "a:b"), mark("shop_main"), true),
            (application(far, "a:b"), mark("earlier"), false),
            (application(far, "a:b"), Value::Null, false),
            (json!({}), mark("main"), true),
            (json!({}), mark("earlier"), false),
        ] {
            let found = is_listed(ListKind::ArgoCdApplication, &list, &labels);
            assert_eq!(found, wanted, "{list} {labels}");
        }
    }

    #[test]
    fn flux_has_what_its_inventory_lists_or_what_names_its_helm_release() {
        let inventory =
            |id: &str, spec: Value| json!({"spec": spec, "status": {"inventory": {"entries": [{"id": id}]}}});
        let mark = |tool: &str, name: &str| {
            let key = |last: &str| format!("{tool}.toolkit.fluxcd.io/{last}");
            json!({key("name"): name, key("namespace"): "shop"})
        };
        let (id, far) = ("shop_a__b__ConfigMap", json!({"kubeConfig": {}}));
        for (list, labels, wanted) in [
            (inventory(id, json!({})), Value::Null, true),
            (inventory(id, json!({"suspend": true})), mark("kustomize", "main"), true),
            (
                inventory("shop_a__b_apps_Deployment", json!({})),
                mark("kustomize", "main"),
                false,
            ),
            (inventory(id, far), Value::Null, false),
            (json!({}), mark("kustomize", "main"), true),
        ] {
            let found = is_listed(ListKind::FluxKustomization, &list, &labels);
            assert_eq!(found, wanted, "{list} {labels}");
        }
        assert!(is_listed(ListKind::FluxHelmRelease, &json!({}), &mark("helm", "main")));
        assert!(!is_listed(ListKind::FluxHelmRelease, &json!({}), &mark("helm", "gone")));
    }
}
