//! What other objects tell conversion: CRD schemas, service accounts, autoscalers, and the defaults for pods.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::ReleaseOrder;
use crate::config::Tools;
use crate::helm::Study;
use crate::object::{Object, ObjectId};
use crate::schema::{Kind, Schema};
use crate::secret::SensitiveValues;
use crate::select::{Neighbours, Owner, deployers_of};

#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// By group and kind.
    definitions: HashMap<(String, String), Arc<Object>>,
    /// Service accounts that turn their token off, by namespace and name.
    tokenless: HashSet<(String, String)>,
    autoscaled: HashSet<ObjectId>,
    /// By namespace, and then by name.
    limit_ranges: HashMap<String, BTreeMap<String, Arc<Object>>>,
    default_priority_class: Option<String>,
    /// What could not be read, each with its namespace, or none for all.
    gaps: HashSet<(Gap, Option<String>)>,
    /// Built-in objects that were asked for as they are, and not for the edits in them.
    wanted_whole: HashSet<ObjectId>,
    /// The objects in which Terraform keeps a state or its lock.
    terraform_states: HashSet<ObjectId>,
    /// By release.
    pub studies: HashMap<ObjectId, Arc<Study>>,
    pub release_order: ReleaseOrder,
    pub neighbours: Neighbours,
    pub tools: Tools,
    pub sensitive: SensitiveValues,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gap {
    Definitions,
    ServiceAccounts,
    Autoscalers,
}

impl Facts {
    pub fn learn(&mut self, object: &Arc<Object>) {
        let id = &object.id;
        self.neighbours.learn(object);
        self.sensitive.learn(object);
        if object.keeps_a_terraform_state() {
            self.terraform_states.insert(id.clone());
        } else if id.is_crd() {
            let kind = Kind::defined_by(object);
            self.definitions.insert((kind.group, kind.kind), object.clone());
        } else if id.is("", "ServiceAccount") && object.body["automountServiceAccountToken"] == false {
            self.tokenless.insert((id.namespace.clone(), id.name.clone()));
        } else if id.is("", "LimitRange") {
            self.limit_ranges
                .entry(id.namespace.clone())
                .or_default()
                .insert(id.name.clone(), object.clone());
        } else if id.is("scheduling.k8s.io", "PriorityClass") && object.body["globalDefault"] == true {
            self.default_priority_class = Some(id.name.clone());
        } else if id.is("autoscaling", "HorizontalPodAutoscaler") {
            let target = |key: &str| object.body["spec"]["scaleTargetRef"][key].as_str().unwrap_or_default();
            let group = match target("apiVersion").split_once('/') {
                Some(("extensions", _)) => "apps",
                Some((group, _)) => group,
                None if target("kind") == "ReplicationController" => "",
                None => "apps",
            };
            self.autoscaled
                .insert(ObjectId::new(group, target("kind"), &id.namespace, target("name")));
        }
    }

    pub fn study(&self, release: &ObjectId) -> Option<&Study> {
        self.studies.get(release).map(Arc::as_ref)
    }

    /// The first of the other tools that deploy the object.
    pub fn deployer_of(&self, object: &Object) -> Option<Owner<'_>> {
        deployers_of(object, &self.tools, &self.neighbours.tool_lists)
            .into_iter()
            .next()
    }

    pub fn keeps_a_terraform_state(&self, id: &ObjectId) -> bool {
        self.terraform_states.contains(id)
    }

    pub fn want_whole(&mut self, id: &ObjectId) {
        self.wanted_whole.insert(id.clone());
    }

    pub(super) fn is_wanted_whole(&self, id: &ObjectId) -> bool {
        self.wanted_whole.contains(id)
    }

    pub fn could_not_read(&mut self, gap: Gap, namespace: Option<&str>) {
        self.gaps.insert((gap, namespace.map(str::to_owned)));
    }

    pub(super) fn lacks(&self, gap: Gap, namespace: &str) -> bool {
        !self.gaps.is_empty()
            && (self.gaps.contains(&(gap, None)) || self.gaps.contains(&(gap, Some(namespace.into()))))
    }

    pub fn definition(&self, id: &ObjectId) -> Option<&Arc<Object>> {
        self.definitions.get(&(id.group.clone(), id.kind.clone()))
    }

    pub fn schema(&self, object: &Object) -> Option<Schema<'_>> {
        self.schema_of(&object.id, object.api_version())
    }

    pub fn schema_of(&self, id: &ObjectId, api_version: &str) -> Option<Schema<'_>> {
        Schema::built_in(api_version, &id.kind).or_else(|| Schema::custom(self.definition(id)?, api_version))
    }

    /// Whether a pod that says nothing of it gets this account's token.
    pub fn mounts_token(&self, namespace: &str, pod_spec: &serde_json::Value) -> bool {
        let account = pod_spec["serviceAccountName"]
            .as_str()
            .or(pod_spec["serviceAccount"].as_str())
            .filter(|name| !name.is_empty());
        !self
            .tokenless
            .contains(&(namespace.into(), account.unwrap_or("default").into()))
    }

    pub(super) fn limit_ranges(&self, namespace: &str) -> impl Iterator<Item = &Arc<Object>> {
        self.limit_ranges.get(namespace).into_iter().flat_map(BTreeMap::values)
    }

    pub(super) fn default_priority_class(&self) -> Option<&str> {
        self.default_priority_class.as_deref()
    }

    pub(super) fn is_autoscaled(&self, id: &ObjectId) -> bool {
        self.autoscaled.contains(id)
    }
}
