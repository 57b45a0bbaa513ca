//! The one mapping from a resource's attributes, in a state or in a plan, to the object that they describe.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::parts::fields_of_parts;
use super::release::ReleaseDescription;
use crate::compare::UNKNOWN;
use crate::convert::values_of_attributes;
use crate::object::{
    FieldPath, KUBECTL_MANAGER, MANIFEST_MANAGER, Manager, Object, ObjectId, Writer, entries, group_of, scalars_in,
    spelling, text_of,
};
use crate::provider::{Form, HELM_RELEASE, kind_of_type, pair_at};
use crate::schema::{Kind, Schema, successor};
use crate::terraform::yaml_body;

/// The server sets these, whatever is sent.
const SERVER_METADATA: [&str; 5] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
];

/// What one resource says of one object.
#[derive(Clone)]
pub struct Description {
    /// With the namespace that the resource gives, whatever the kind's scope.
    pub id: ObjectId,
    pub api_version: String,
    /// In the shape of the object. They may hold secret values.
    pub fields: Value,
    pub method: Method,
    pub uid: Option<String>,
    /// The object as a `kubernetes_manifest` has read it or plans it. Null for the other types.
    pub read_back: Value,
}

/// How a resource writes its object.
#[derive(Clone, PartialEq)]
pub enum Method {
    /// It sends what differs between its state and its plan.
    Typed,
    ServerSide {
        manager: String,
        force: bool,
    },
    /// It sends all, and removes what it sent before and sends no longer.
    ClientSide,
    /// It holds some fields of an object that is another's.
    Part,
    Chart,
}

pub enum Mapped {
    Object(Box<Description>),
    Release(Box<ReleaseDescription>),
    /// It holds nothing in a cluster.
    Nothing,
    /// Why its object cannot be told.
    Untold(&'static str),
}

impl Mapped {
    /// Whether resources of this type are worth reading at all.
    pub fn may_hold_objects(resource_type: &str) -> bool {
        let providers = ["kubernetes_", "kubectl_", "kustomization_", "helm_"];
        providers.iter().any(|prefix| resource_type.starts_with(prefix))
    }

    /// Whether each resource of this type holds an object, so that one which does not tell which is a fault.
    pub fn knows(resource_type: &str) -> bool {
        let is_a_part = fields_of_parts(resource_type, &Value::Null).is_some();
        is_a_part || resource_type == "kustomization_resource" || Form::of_resource_type(resource_type).is_some()
    }

    pub fn of(resource_type: &str, attributes: &Value) -> Self {
        let described = match resource_type {
            _ if attributes.is_null() => return Self::Nothing,
            HELM_RELEASE => {
                return ReleaseDescription::of(attributes).map_or_else(Self::Untold, |it| Self::Release(it.into()));
            }
            // The first is kept nowhere, and the second is deleted once it is signed.
            "kubernetes_token_request_v1" => return Self::Nothing,
            _ if resource_type.starts_with("kubernetes_certificate_signing_request") => return Self::Nothing,
            "kubernetes_manifest" => manifest(attributes),
            "kubectl_manifest" => kubectl(attributes),
            "kustomization_resource" => {
                let body = serde_json::from_str(text_of(&attributes["manifest"]));
                Description::new(body.unwrap_or_default(), Method::ClientSide)
            }
            _ if let Some(body) = fields_of_parts(resource_type, attributes) => Description::new(body, Method::Part),
            _ if resource_type.starts_with("kubernetes_") => typed(resource_type, attributes),
            _ => return Self::Nothing,
        };
        described.map_or_else(Self::Untold, |it| Self::Object(it.into()))
    }

    pub fn description(&self) -> Option<&Description> {
        match self {
            Self::Object(description) => Some(description),
            _ => None,
        }
    }

    pub fn release(&self) -> Option<&ReleaseDescription> {
        match self {
            Self::Release(release) => Some(release),
            _ => None,
        }
    }

    pub fn id(&self) -> Option<&ObjectId> {
        let of_release = || self.release().map(|release| &release.id);
        self.description().map(|it| &it.id).or_else(of_release)
    }
}

type Described = Result<Description, &'static str>;

impl Description {
    /// Of one object that a chart has rendered.
    pub fn of_rendering(rendered: &Object, id: ObjectId) -> Self {
        Self {
            id,
            api_version: rendered.api_version().into(),
            fields: as_stored(rendered.body.clone()),
            method: Method::Chart,
            uid: None,
            read_back: Value::Null,
        }
    }

    fn new(body: Value, method: Method) -> Described {
        let (metadata, api_version) = (&body["metadata"], text_of(&body["apiVersion"]));
        let (kind, namespace, name) = (
            text_of(&body["kind"]),
            text_of(&metadata["namespace"]),
            text_of(&metadata["name"]),
        );
        if [api_version, kind, name].contains(&"") || [api_version, kind, namespace, name].contains(&UNKNOWN) {
            return Err("only the apply will tell which object it is");
        }
        // An Ingress that was made under `extensions` is now served by another group.
        let current = successor(api_version, kind).filter(|successor| successor.contains('/'));
        Ok(Self {
            id: ObjectId::new(
                group_of(current.as_deref().unwrap_or(api_version)),
                kind,
                namespace,
                name,
            ),
            api_version: api_version.into(),
            uid: metadata["uid"].as_str().filter(|uid| *uid != UNKNOWN).map(Into::into),
            fields: as_stored(body),
            method,
            read_back: Value::Null,
        })
    }

    /// With all that a planned manifest sends. The provider adds the values that it has read to those of the code.
    pub fn as_planned(&self, schema: Schema<'_>) -> Self {
        let mut planned = self.clone();
        if self.read_back.is_object() {
            planned.fields = as_stored(respelt(&as_sent(&self.read_back, &self.fields), &self.fields, schema));
        }
        planned
    }

    /// The object that a create would send. The server fills in what a typed resource's plan leaves to it.
    pub fn as_created(&self) -> Value {
        let mut body = self.fields.clone();
        let is_computed = |field: &FieldPath| {
            let pair = pair_at(&self.api_version, &self.id.kind, field).filter(|_| self.method == Method::Typed);
            pair.is_some_and(|pair| pair.field.computed && pair.key != "data")
        };
        for (field, _) in scalars_in(&self.fields)
            .into_iter()
            .filter(|(field, value)| **value == UNKNOWN && is_computed(field))
        {
            if let Some((Value::Object(map), key)) = field
                .parent()
                .and_then(|it| it.get_mut(&mut body))
                .zip(field.last_key())
            {
                map.remove(&key);
            }
        }
        body
    }

    /// The object as far as the resource knows it.
    pub fn as_object(&self) -> Option<Object> {
        Object::new(
            if self.read_back.is_object() {
                &self.read_back
            } else {
                &self.fields
            }
            .clone(),
        )
        .ok()
    }

    /// Whether it is a Job that the cluster deletes once it has run.
    pub fn is_fleeting(&self) -> bool {
        self.id.is("batch", "Job") && !self.fields["spec"]["ttlSecondsAfterFinished"].is_null()
    }

    /// Whether this field manager is the one under which the resource writes.
    pub fn writes_as(&self, manager: &Manager) -> bool {
        let is_terraform = manager.writer() == Writer::Terraform;
        match &self.method {
            Method::ServerSide { manager: name, .. } => manager.name == *name && manager.applied,
            Method::Chart => {
                is_terraform || matches!(manager.name.trim_end_matches(".exe"), "helm" | "helm3" | "helm4")
            }
            Method::Typed | Method::ClientSide | Method::Part => is_terraform,
        }
    }
}

fn manifest(attributes: &Value) -> Described {
    let [written, read_back] = ["manifest", "object"].map(|name| without_type(&attributes[name]));
    let options = &attributes["field_manager"][0];
    let method = Method::ServerSide {
        manager: options["name"].as_str().unwrap_or(MANIFEST_MANAGER).into(),
        force: options["force_conflicts"] == true,
    };
    // Between an import and the first apply, the state has only what it has read.
    let fields = if written.is_null() { read_back } else { written };
    Ok(Description {
        read_back: read_back.clone(),
        ..Description::new(fields.clone(), method)?
    })
}

/// A state keeps an attribute that has no fixed type beside the type of its value. A plan does not.
fn without_type(attribute: &Value) -> &Value {
    attribute
        .get("value")
        .filter(|_| attribute["kind"].is_null())
        .unwrap_or(attribute)
}

fn kubectl(attributes: &Value) -> Described {
    let mut body = yaml_body(attributes);
    let namespace = text_of(&attributes["override_namespace"]);
    if !namespace.is_empty() && body["metadata"].is_object() {
        body["metadata"]["namespace"] = namespace.into();
    }
    let method = match attributes["server_side_apply"] == true {
        true => Method::ServerSide {
            manager: attributes["field_manager"].as_str().unwrap_or(KUBECTL_MANAGER).into(),
            force: attributes["force_conflicts"] == true,
        },
        false => Method::ClientSide,
    };
    let uid = ["live_uid", "uid"]
        .map(|name| text_of(&attributes[name]))
        .into_iter()
        .find(|uid| !["", UNKNOWN].contains(uid));
    Ok(Description {
        uid: uid.map(Into::into),
        ..Description::new(body, method)?
    })
}

fn typed(resource_type: &str, attributes: &Value) -> Described {
    const NOT_MAPPED: &str = "Landfall does not know how this type of resource is laid out";
    let (group, kind) = kind_of_type(resource_type).ok_or(NOT_MAPPED)?;
    let mut kind = Kind::built_in(group, kind).ok_or(NOT_MAPPED)?;
    if kind.kind == "HorizontalPodAutoscaler" {
        // The old name speaks whichever version its block needs.
        let spec = &attributes["spec"][0];
        let needs_second = ["metric", "behavior"].iter().any(|block| !spec[*block][0].is_null());
        kind.version = if needs_second || resource_type.contains("_v2") {
            "v2"
        } else {
            "v1"
        }
        .into();
    }
    if resource_type == "kubernetes_ingress" {
        return Err("it speaks an API version that Kubernetes has removed; run `landfall upgrade`");
    }
    let mut body = values_of_attributes(attributes, &kind.api_version(), &kind.kind).ok_or(NOT_MAPPED)?;
    body["apiVersion"] = kind.api_version().into();
    body["kind"] = kind.kind.into();
    let uid = attributes["metadata"][0]["uid"]
        .as_str()
        .filter(|uid| !["", UNKNOWN].contains(uid));
    Ok(Description {
        uid: uid.map(Into::into),
        ..Description::new(body, Method::Typed)?
    })
}

/// Without what the server sets, and with a Secret's `stringData` where the server puts it.
fn as_stored(mut body: Value) -> Value {
    let Some(map) = body.as_object_mut() else { return body };
    map.remove("status");
    if let Some(Value::Object(metadata)) = map.get_mut("metadata") {
        metadata.retain(|key, _| !SERVER_METADATA.contains(&key.as_str()));
    }
    let is_secret = map.get("kind").is_some_and(|kind| kind == "Secret") && map["apiVersion"] == "v1";
    let Some(texts) = is_secret.then(|| map.remove("stringData")).flatten() else {
        return body;
    };
    if texts == UNKNOWN {
        body["data"] = texts;
    } else if body["data"].is_object() || body["data"].is_null() {
        for (key, text) in entries(&texts) {
            let encoded = || BASE64_STANDARD.encode(if text.is_null() { String::new() } else { spelling(text) });
            body["data"][key] = if *text == UNKNOWN {
                text.clone()
            } else {
                encoded().into()
            };
        }
    }
    body
}

/// Where the plan does not know a value, the provider sends that of the code, or none.
pub fn as_sent(planned: &Value, written: &Value) -> Value {
    match planned {
        _ if *planned == UNKNOWN => written.clone(),
        Value::Object(_) => {
            let sent = |(key, child): (&String, &Value)| (key.clone(), as_sent(child, &written[key]));
            entries(planned).map(sent).collect()
        }
        Value::Array(list) => (0..list.len())
            .map(|index| as_sent(&list[index], &written[index]))
            .collect(),
        _ => planned.clone(),
    }
}

/// A planned manifest has every field of its schema, and holds each int-or-string as text.
fn respelt(planned: &Value, written: &Value, schema: Schema<'_>) -> Value {
    match planned {
        Value::Object(_) => {
            let mut map = Map::new();
            for (key, child) in entries(planned) {
                let child = respelt(child, &written[key], schema.field(key));
                let is_hollow = child.as_object().is_some_and(Map::is_empty) && written[key].is_null();
                if !child.is_null() && !is_hollow {
                    map.insert(key.clone(), child);
                }
            }
            map.into()
        }
        Value::Array(list) => {
            let item = |index: usize| respelt(&list[index], &written[index], schema.item());
            (0..list.len()).map(item).collect()
        }
        Value::String(text) if schema.is_int_or_string() => {
            text.parse::<i64>().map_or_else(|_| planned.clone(), Value::from)
        }
        _ => planned.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields(resource_type: &str, attributes: Value) -> Value {
        let mapped = Mapped::of(resource_type, &attributes);
        mapped.description().expect("an object").fields.clone()
    }

    #[test]
    fn every_form_of_one_secret_gives_the_same_object() {
        let metadata = json!({"name": "db", "namespace": "shop"});
        let object = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"key": "dGV4dA=="}});
        let typed = json!({"metadata": [{"name": "db", "namespace": "shop", "uid": "1", "labels": {}}],
            "data": {"key": "text"}, "immutable": false, "wait_for_service_account_token": true});
        let yaml = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {key: text}}";
        for (resource_type, attributes) in [
            ("kubernetes_secret", typed.clone()),
            ("kubernetes_secret_v1", typed.clone()),
            ("kubernetes_secret_v1_data", typed),
            ("kubernetes_manifest", json!({"manifest": object})),
            (
                "kubernetes_manifest",
                json!({"manifest": null, "object": {"value": object, "type": []}}),
            ),
            (
                "kubectl_manifest",
                json!({"yaml_body": yaml, "override_namespace": "shop"}),
            ),
            ("kustomization_resource", json!({"manifest": object.to_string()})),
        ] {
            assert_eq!(fields(resource_type, attributes), object, "{resource_type}");
        }
    }

    #[test]
    fn a_typed_resource_tells_the_uid_that_it_knows() {
        for (uid, known) in [("7", Some("7")), ("", None), (UNKNOWN, None)] {
            let mapped = Mapped::of("kubernetes_secret", &json!({"metadata": [{"name": "db", "uid": uid}]}));
            assert_eq!(mapped.description().expect("an object").uid.as_deref(), known);
        }
    }

    #[test]
    fn what_cannot_be_told_is_not_taken_for_nothing() {
        assert!(matches!(Mapped::of("aws_instance", &json!({})), Mapped::Nothing));
        assert!(matches!(
            Mapped::of("kubernetes_new_kind_v9", &json!({})),
            Mapped::Untold(_)
        ));
        assert!(matches!(
            Mapped::of("kubectl_manifest", &json!({"yaml_body": UNKNOWN})),
            Mapped::Untold(_)
        ));
    }
}
