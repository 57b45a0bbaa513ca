//! A Helm release, decoded from Helm's record of it, and the object that stands for it.
//!
//! No cluster has that object. It lets a release be listed, marked, recorded and merged as any other is.

use std::io::Read;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{FieldPath, Object, ObjectId, entries, items, read_documents, text_of};

/// Unpacked. Kubernetes holds the packed record to 1 MiB.
const MAX_MEBIBYTES: u64 = 32;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The labels by which Helm finds its records. Any other was given with `--labels`.
const HELMS_LABELS: [&str; 6] = ["owner", "name", "status", "version", "createdAt", "modifiedAt"];
/// Where the object that stands for a release has the user's values.
pub const VALUES: &str = "values";

pub struct Release {
    /// With the namespace of its record.
    pub id: ObjectId,
    /// Where its objects go. Flux can keep the record in another.
    pub namespace: String,
    pub is_in_config_maps: bool,
    pub revision: u64,
    pub status: String,
    /// In seconds since 1970.
    pub first_deployed: Option<i64>,
    pub last_deployed: Option<i64>,
    pub notes: String,
    pub chart: StoredChart,
    /// What the user gave, merged into one map.
    pub values: Value,
    pub manifest: String,
    /// With no namespace where the chart gives none.
    pub members: Vec<Object>,
    pub hooks: Vec<Hook>,
    /// Helm's words for what made this revision, such as `Rollback to 2`.
    pub description: String,
    /// What `credentials` has found, once it was asked.
    pub credential_fields: OnceLock<Vec<FieldPath>>,
}

pub struct Hook {
    pub object: Object,
    /// Such as `pre-upgrade`.
    pub events: Vec<String>,
}

/// All of a chart but its subcharts.
#[derive(Deserialize)]
pub struct StoredChart {
    pub metadata: Map<String, Value>,
    pub lock: Option<Value>,
    pub values: Option<Value>,
    /// In base64.
    pub schema: Option<String>,
    pub templates: Option<Vec<ChartFile>>,
    pub files: Option<Vec<ChartFile>>,
}

#[derive(Deserialize)]
pub struct ChartFile {
    pub name: String,
    /// In base64.
    pub data: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum RecordFault {
    #[error("is damaged: {0}")]
    Damaged(&'static str),
    #[error("unpacks to more than the limit of {MAX_MEBIBYTES} MiB")]
    Oversized,
}

#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    namespace: String,
    version: u64,
    info: Info,
    chart: StoredChart,
    config: Option<Map<String, Value>>,
    #[serde(default)]
    manifest: String,
    hooks: Option<Vec<StoredHook>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    first_deployed: String,
    last_deployed: String,
    status: String,
    notes: String,
    description: String,
}

#[derive(Deserialize)]
struct StoredHook {
    #[serde(default)]
    manifest: String,
    events: Option<Vec<String>>,
}

impl Release {
    fn decode(id: ObjectId, record: &Object) -> Result<Self, RecordFault> {
        let json = unpack(record)?;
        // The parser's own message could quote a value.
        let stored: Stored =
            serde_json::from_slice(&json).map_err(|_| RecordFault::Damaged("it is not a release's JSON"))?;
        let second = |time: &str| time.parse().ok().map(Timestamp::as_second);
        let mut hooks = Vec::new();
        for StoredHook { manifest, events } in stored.hooks.into_iter().flatten() {
            let events = events.unwrap_or_default();
            let hook = |object| Hook {
                object,
                events: events.clone(),
            };
            hooks.extend(objects_in(&manifest).into_iter().map(hook));
        }
        Ok(Self {
            id,
            namespace: stored.namespace,
            is_in_config_maps: !record.id.is_secret(),
            revision: stored.version,
            status: stored.info.status,
            first_deployed: second(&stored.info.first_deployed),
            last_deployed: second(&stored.info.last_deployed),
            notes: stored.info.notes,
            chart: stored.chart,
            values: stored.config.unwrap_or_default().into(),
            members: objects_in(&stored.manifest),
            manifest: stored.manifest,
            hooks,
            description: stored.info.description,
            credential_fields: OnceLock::new(),
        })
    }

    pub fn is_deployed(&self) -> bool {
        self.status == "deployed"
    }

    /// Its members, and then its hooks.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.members.iter().chain(self.hooks.iter().map(|hook| &hook.object))
    }

    /// The keys by which other tools mark a release: on its chart, or on each of its objects.
    fn marks(&self) -> Map<String, Value> {
        let of_chart = self.chart.metadata.get("annotations").into_iter().flat_map(entries);
        let of_members = self
            .members
            .iter()
            .take(1)
            .flat_map(|member| entries(&member.metadata()["labels"]));
        let is_a_tools = |key: &str| key.contains("cattle.io/") || key.starts_with("helm.toolkit.fluxcd.io/");
        let marks = of_chart.chain(of_members).filter(|(key, _)| is_a_tools(key));
        marks.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

impl ChartFile {
    /// `None` where it is not text.
    pub fn text(&self) -> Option<String> {
        let bytes = BASE64_STANDARD.decode(self.data.as_deref().unwrap_or_default()).ok()?;
        String::from_utf8(bytes).ok()
    }
}

impl StoredChart {
    pub fn name(&self) -> &str {
        self.text("name")
    }

    pub fn version(&self) -> &str {
        self.text("version")
    }

    /// A field of its `Chart.yaml`.
    pub fn text(&self, key: &str) -> &str {
        self.metadata.get(key).map_or("", text_of)
    }
}

impl Object {
    /// The release that this Secret or ConfigMap is a record of.
    pub fn recorded_release(&self) -> Option<ObjectId> {
        let is_record = self.label("owner") == Some("helm") && (self.id.is_secret() || self.id.is("", "ConfigMap"));
        let name = self.label("name").filter(|_| is_record)?;
        Some(ObjectId::release(&self.id.namespace, name))
    }

    /// The release that Helm has marked the object as part of.
    pub fn parent_release(&self) -> Option<ObjectId> {
        let name = self.annotation("meta.helm.sh/release-name")?;
        Some(ObjectId::release(
            self.annotation("meta.helm.sh/release-namespace")?,
            name,
        ))
    }

    /// Stands for a release, with no more than its record's metadata tells.
    pub fn outline_of_release(id: ObjectId, record: &Self) -> Self {
        let mut metadata =
            json!({"name": id.name, "namespace": id.namespace, "resourceVersion": record.resource_version()});
        let labels = entries(&record.metadata()["labels"]).filter(|(key, _)| !HELMS_LABELS.contains(&key.as_str()));
        for (key, value) in labels {
            metadata["labels"][key] = value.clone();
        }
        if let Some(owners) = record.metadata().get("ownerReferences") {
            metadata["ownerReferences"] = owners.clone();
        }
        Self {
            body: json!({
                "apiVersion": format!("{}/v1", id.group),
                "kind": id.kind,
                "metadata": metadata,
                "revision": record.label("version"),
                "status": record.label("status"),
            }),
            id,
            managers: record.managers.clone(),
            place: None,
            record: None,
        }
    }

    /// Stands for a release, with its chart's name and its values.
    pub fn of_release(id: ObjectId, record: &Self) -> Self {
        let mut object = Self::outline_of_release(id.clone(), record);
        let decoded = Release::decode(id, record);
        if let Ok(release) = &decoded {
            object.body["chart"] = json!({"name": release.chart.name(), "version": release.chart.version()});
            object.body[VALUES] = release.values.clone();
            for (key, value) in release.marks() {
                object.body["metadata"]["annotations"][key] = value;
            }
        }
        object.record = Some(Arc::new(decoded));
        object
    }

    /// The release that it stands for, where its record could be decoded.
    pub fn release(&self) -> Option<&Release> {
        self.record.as_deref()?.as_ref().ok()
    }
}

impl FieldPath {
    /// Where the object that stands for a release has this place of its values.
    pub fn among_values(&self) -> Self {
        let separator = if self.as_str().starts_with('[') { "" } else { "." };
        format!("{VALUES}{separator}{self}").as_str().into()
    }
}

fn unpack(record: &Object) -> Result<Vec<u8>, RecordFault> {
    let not_base64 = |_| RecordFault::Damaged("it is not in base64");
    let mut bytes = BASE64_STANDARD
        .decode(text_of(&record.body["data"]["release"]))
        .map_err(not_base64)?;
    if record.id.is_secret() {
        bytes = BASE64_STANDARD.decode(bytes).map_err(not_base64)?;
    }
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes);
    }
    let (mut json, limit) = (Vec::new(), MAX_MEBIBYTES << 20);
    match GzDecoder::new(&bytes[..]).take(limit + 1).read_to_end(&mut json) {
        Ok(length) if length as u64 > limit => Err(RecordFault::Oversized),
        Ok(_) => Ok(json),
        Err(_) => Err(RecordFault::Damaged("it cannot be unpacked")),
    }
}

/// The objects of a manifest that Helm has rendered.
pub fn objects_in(manifest: &str) -> Vec<Object> {
    let mut bodies = Vec::new();
    for body in read_documents(manifest)
        .into_iter()
        .flatten()
        .map(|document| document.value)
    {
        if text_of(&body["kind"]).ends_with("List") && body["items"].is_array() {
            bodies.extend_from_slice(items(&body["items"]));
        } else {
            bodies.push(body);
        }
    }
    bodies.into_iter().filter_map(|body| Object::new(body).ok()).collect()
}

/// It holds passwords.
impl std::fmt::Debug for Release {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Release").field("id", &self.id).finish_non_exhaustive()
    }
}
