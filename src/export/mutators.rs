//! The mutating webhooks and policies that an apply would pass through. What they do, only the server can tell.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic};
use crate::files::folder_word;
use crate::object::{Object, ObjectId, items, some_of, text_of};
use crate::schema::Kind;
use crate::select::LabelSelector;
use crate::source::{Depth, Discovery, Source};

const ADMISSION: &str = "admissionregistration.k8s.io";

#[derive(Debug, Clone, Serialize)]
pub struct Mutator {
    /// The configuration or the policy.
    name: ObjectId,
    matches: Vec<ObjectId>,
}

impl Mutator {
    pub fn describe(&self, folder: &Path) -> Diagnostic {
        let (name, objects) = (
            &self.name,
            some_of(self.matches.iter().map(ToString::to_string).collect()),
        );
        let folder = folder_word(folder);
        Code::Rewrites.says(format!(
            "{name} may rewrite {objects} on an apply; `landfall verify --server {folder}` asks the server"
        ))
    }
}

/// Those that match any of the objects. Match conditions are not evaluated, and what may not be read is not named.
pub(super) async fn matching_mutators(source: &Source, discovery: &Discovery, objects: &[Arc<Object>]) -> Vec<Mutator> {
    let list = async |group: &str, name: &str| {
        let kind = discovery
            .kinds
            .iter()
            .find(|kind| kind.group == group && kind.kind == name);
        match kind.filter(|_| source.target().is_some()) {
            Some(kind) => source.list(kind, None, Depth::Whole).await.unwrap_or_default(),
            None => Vec::new(),
        }
    };
    let (configurations, policies, bindings) = tokio::join!(
        list(ADMISSION, "MutatingWebhookConfiguration"),
        list(ADMISSION, "MutatingAdmissionPolicy"),
        list(ADMISSION, "MutatingAdmissionPolicyBinding"),
    );
    if configurations.is_empty() && bindings.is_empty() {
        return Vec::new();
    }
    let namespaces = list("", "Namespace").await;
    let namespaces: HashMap<_, _> = namespaces.iter().map(|it| (it.id.name.as_str(), &**it)).collect();
    // No webhook is called for the objects that configure admission.
    let subjects = objects
        .iter()
        .filter(|object| object.id.group != ADMISSION && !object.id.is_release())
        .filter_map(|object| {
            let own_name = object.id.is("", "Namespace").then_some(&object.id.name);
            let namespace = namespaces
                .get(own_name.unwrap_or(&object.id.namespace).as_str())
                .copied();
            Some(Admitted {
                object,
                kind: discovery.kind_of(&object.id)?,
                namespace,
            })
        });
    let subjects: Vec<_> = subjects.collect();
    let mutator = |name: &ObjectId, is_match: &dyn Fn(&Admitted<'_>) -> bool| {
        let matches: Vec<_> = subjects
            .iter()
            .filter(|it| is_match(it))
            .map(|it| it.object.id.clone())
            .collect();
        (!matches.is_empty()).then(|| Mutator {
            name: name.clone(),
            matches,
        })
    };
    let mut mutators = Vec::new();
    for configuration in &configurations {
        let webhooks = items(&configuration.body["webhooks"]);
        mutators.extend(mutator(&configuration.id, &|it| {
            webhooks.iter().any(|webhook| it.meets(webhook, "rules"))
        }));
    }
    for policy in &policies {
        let bound = bindings.iter().map(|binding| &binding.body["spec"]);
        let bound: Vec<_> = bound
            .filter(|binding| binding["policyName"] == *policy.id.name)
            .collect();
        mutators.extend(mutator(&policy.id, &|it| {
            it.meets(&policy.body["spec"]["matchConstraints"], "resourceRules")
                && bound.iter().any(|binding| it.meets_binding(&binding["matchResources"]))
        }));
    }
    mutators
}

/// An object as admission sees it.
struct Admitted<'a> {
    object: &'a Object,
    kind: &'a Kind,
    /// `None` for an object of the whole cluster, and where the namespace could not be read.
    namespace: Option<&'a Object>,
}

impl Admitted<'_> {
    fn meets(&self, constraints: &Value, rules: &str) -> bool {
        items(&constraints[rules]).iter().any(|rule| self.fits(rule)) && self.is_selected(constraints)
    }

    /// A binding with no rules takes all that its policy does.
    fn meets_binding(&self, resources: &Value) -> bool {
        let rules = items(&resources["resourceRules"]);
        (rules.is_empty() || rules.iter().any(|rule| self.fits(rule))) && self.is_selected(resources)
    }

    fn is_selected(&self, constraints: &Value) -> bool {
        let selects = |selector: &str, object| LabelSelector::of_field(&constraints[selector]).matches(object);
        !items(&constraints["excludeResourceRules"])
            .iter()
            .any(|rule| self.fits(rule))
            && selects("objectSelector", self.object)
            && self
                .namespace
                .is_none_or(|namespace| selects("namespaceSelector", namespace))
    }

    /// Versions are left aside, since a server converts a request to the one that a rule names.
    fn fits(&self, rule: &Value) -> bool {
        let lists = |key: &str, wanted: &str| {
            items(&rule[key])
                .iter()
                .any(|listed| [wanted, "*", "*/*"].contains(&text_of(listed)))
        };
        let other_scope = if self.kind.namespaced { "Cluster" } else { "Namespaced" };
        lists("apiGroups", &self.kind.group)
            && lists("resources", &self.kind.plural)
            && (lists("operations", "UPDATE") || lists("operations", "CREATE"))
            && (items(&rule["resourceNames"]).is_empty() || lists("resourceNames", &self.object.id.name))
            && rule["scope"] != other_scope
    }
}
