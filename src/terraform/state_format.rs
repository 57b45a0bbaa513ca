//! The one parser of states. What it says of a faulty one never quotes it.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::address::Address;
use crate::hcl::Selector;

pub(super) const FORMAT_VERSION: u64 = 4;
const MAX_BYTES: u64 = 1 << 30;

/// Each completes a sentence that starts with the state's name. None quotes the state.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StateFault {
    #[error("cannot be read ({0}); check the path, and that you may read it")]
    Unreadable(std::io::ErrorKind),
    #[error("is larger than 1 GiB, which is the most that Landfall reads; split it")]
    TooLarge,
    #[error("is empty; check the command that wrote it")]
    Empty,
    #[error(
        "is broken or encrypted: it is no state's JSON at line {line}, column {column}; fetch it again with `terraform state pull`"
    )]
    Broken { line: usize, column: usize },
    #[error("is encrypted; name its root folder instead, or pipe the decrypted state to --state -")]
    Encrypted,
    #[error("has format version {0}, and this Landfall reads version {FORMAT_VERSION}; upgrade Landfall")]
    Newer(u64),
    #[error("has format version {0}, from before Terraform 0.12; name its root folder instead")]
    Older(u64),
    #[error("only points to a backend; name the root folder that holds .terraform instead")]
    OnlyBackend,
    #[error("is no state; give what `terraform state pull` prints, and not a plan or `terraform show`")]
    NoState,
    #[error("does not tell which object {0} holds; refresh it with a current provider")]
    UnknownShape(String),
    #[error("is a folder with no Terraform in it; name a root module or a state file")]
    NoRoot,
    #[error("is in a backend that is not initialised; run `terraform init` there, or `terragrunt init`")]
    NotInitialised,
    #[error("cannot be pulled: {0}")]
    NotPulled(String),
    #[error("is encrypted, and {0}")]
    NotDecrypted(String),
    #[error(
        "is not in the selected workspace, but in {0}; choose the right one with `terraform workspace select` or TF_WORKSPACE"
    )]
    InOtherWorkspaces(String),
}

/// A JSON object whose values keep their very text, so that no number loses a digit.
pub(super) type Fields = BTreeMap<String, Box<RawValue>>;

#[derive(Clone)]
pub struct StateFile {
    pub lineage: String,
    pub serial: u64,
    pub(super) resources: Vec<Box<RawValue>>,
    pub(super) rest: Fields,
}

/// A state's text in pieces, from one pass over it. `flatten` cannot keep raw values.
#[derive(Default)]
struct Parts {
    resources: Vec<Box<RawValue>>,
    rest: Fields,
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Parts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a state")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "resources" => self.resources = map.next_value::<Option<_>>()?.unwrap_or_default(),
                _ => drop(self.rest.insert(key, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

#[derive(Deserialize)]
struct Envelope {
    version: Option<u64>,
    #[serde(default)]
    lineage: String,
    #[serde(default)]
    serial: u64,
    /// OpenTofu's encryption, and that of SOPS.
    #[serde(alias = "sops")]
    encrypted_data: Option<IgnoredAny>,
    backend: Option<IgnoredAny>,
}

/// Read only after a fault, to give its place in the whole text.
#[derive(Deserialize)]
struct Resources<'a> {
    #[serde(borrow, rename = "resources")]
    _resources: Option<Vec<StoredResource<'a>>>,
}

/// All that a state in another format is sure to have.
#[derive(Deserialize)]
struct Outline {
    version: Option<Value>,
    sops: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct StoredResource<'a> {
    module: Option<String>,
    mode: String,
    pub r#type: String,
    name: String,
    #[serde(default)]
    pub provider: String,
    #[serde(borrow, default)]
    pub instances: Vec<StoredInstance<'a>>,
}

#[derive(Deserialize)]
pub(super) struct StoredInstance<'a> {
    #[serde(default)]
    pub index_key: Value,
    /// Set on a leftover that the next apply destroys.
    pub deposed: Option<IgnoredAny>,
    pub status: Option<String>,
    #[serde(default)]
    pub schema_version: u64,
    /// OpenTofu can give each instance a provider of its own.
    pub provider: Option<String>,
    #[serde(borrow)]
    attributes: Option<&'a RawValue>,
    pub sensitive_attributes: Option<Vec<Value>>,
}

impl StateFile {
    pub fn read(reader: impl Read) -> Result<Self, StateFault> {
        let mut bytes = Vec::new();
        let read = reader.take(MAX_BYTES + 1).read_to_end(&mut bytes);
        match read.map_err(|error| StateFault::Unreadable(error.kind()))? {
            size if size as u64 > MAX_BYTES => Err(StateFault::TooLarge),
            _ => Self::parse(&bytes),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, StateFault> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.trim().is_empty() {
            return Err(StateFault::Empty);
        }
        let broken = |error| why_unreadable(&text, error);
        let Parts { resources, rest } = serde_json::from_str(&text).map_err(broken)?;
        let envelope = serde_json::to_string(&rest).map_err(broken)?;
        let state: Envelope = serde_json::from_str(&envelope).map_err(broken)?;
        match state.version {
            _ if state.encrypted_data.is_some() => return Err(StateFault::Encrypted),
            Some(FORMAT_VERSION) => {}
            Some(version) if version > FORMAT_VERSION => return Err(StateFault::Newer(version)),
            Some(_) if state.backend.is_some() => return Err(StateFault::OnlyBackend),
            Some(version) => return Err(StateFault::Older(version)),
            None => return Err(StateFault::NoState),
        }

        let check_shape = |resource: &str| serde_json::from_str::<StoredResource<'_>>(resource).map(drop);
        resources
            .par_iter()
            .try_for_each(|it| check_shape(it.get()))
            .map_err(broken)?;
        Ok(Self {
            lineage: state.lineage,
            serial: state.serial,
            resources,
            rest,
        })
    }
}

/// The parser's own message may quote a value, so only its place is kept.
fn why_unreadable(text: &str, error: serde_json::Error) -> StateFault {
    let of_envelope = serde_json::from_str::<Envelope>(text).err();
    let of_resources = || serde_json::from_str::<Resources<'_>>(text).err();
    let error = of_envelope.or_else(of_resources).unwrap_or(error);
    let outline: Option<Outline> = serde_json::from_str(text).ok();
    let version = outline.as_ref().and_then(|outline| outline.version.as_ref()?.as_u64());
    match version {
        _ if outline.is_some_and(|outline| outline.sops.is_some()) => StateFault::Encrypted,
        Some(version) if version > FORMAT_VERSION => StateFault::Newer(version),
        _ => StateFault::Broken {
            line: error.line(),
            column: error.column(),
        },
    }
}

impl<'a> StoredResource<'a> {
    /// `None` for a data source.
    pub fn managed(resource: &'a RawValue) -> Option<Self> {
        let resource: Self = serde_json::from_str(resource.get()).ok()?;
        (resource.mode == "managed").then_some(resource)
    }

    /// Its address as Terraform spells it.
    pub fn name(&self) -> String {
        let Self { r#type, name, .. } = self;
        match &self.module {
            Some(module) => format!("{module}.{type}.{name}"),
            None => format!("{type}.{name}"),
        }
    }

    pub fn address(&self) -> Option<Address> {
        self.name().parse().ok()
    }
}

impl StoredInstance<'_> {
    pub fn attributes(&self) -> &str {
        self.attributes.map_or("{}", RawValue::get)
    }

    pub fn address_in(&self, resource: &Address) -> Address {
        Address {
            key: instance_key(&self.index_key),
            ..resource.clone()
        }
    }
}

pub(super) fn instance_key(index_key: &Value) -> Option<Selector> {
    match index_key {
        Value::String(key) => Some(Selector::Key(key.clone())),
        other => other.as_u64().map(Selector::Index),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn addresses(bytes: &[u8]) -> Result<Vec<String>, StateFault> {
        let instances = StateFile::parse(bytes)?.instances(|resource_type| resource_type != "aws_instance");
        let current = instances.iter().filter(|instance| !instance.is_deposed);
        Ok(current.map(|instance| instance.address.to_string()).collect())
    }

    fn fault(text: &str) -> String {
        addresses(text.as_bytes()).expect_err("a fault").to_string()
    }

    fn state() -> String {
        let secret = |name: &str| json!({"metadata": [{"name": name, "namespace": "a"}], "data": {"k": "hunter2"}});
        let instances = json!([
            {"index_key": "x.\"y\"", "attributes": secret("keyed")},
            {"index_key": 2, "attributes": secret("counted")},
            {"index_key": 2, "deposed": "0a", "attributes": secret("old")},
        ]);
        let resources = json!([
            {"module": "module.a[\"b\"].module.c[0]", "mode": "managed", "type": "kubernetes_secret", "name": "s", "instances": instances},
            {"mode": "data", "type": "kubernetes_secret", "name": "s", "instances": instances},
            {"mode": "managed", "type": "aws_instance", "name": "s", "instances": [{"attributes": {"metadata": 1}}]},
        ]);
        json!({"version": 4, "resources": resources}).to_string()
    }

    #[test]
    fn addresses_go_through_modules_and_keys() {
        let addresses = addresses(state().as_bytes()).expect("a state");
        let block = r#"module.a["b"].module.c[0].kubernetes_secret.s"#;
        assert_eq!(addresses, [format!(r#"{block}["x.\"y\""]"#), format!("{block}[2]")]);
    }

    #[test]
    fn a_state_reads_the_same_as_windows_saves_it() {
        let marked = format!("\u{feff}{}\r\n", state());
        let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let clean = addresses(state().as_bytes()).expect("a state");
        for bytes in [marked.as_bytes(), &utf16] {
            assert_eq!(addresses(bytes).expect("a state"), clean);
        }
    }

    #[test]
    fn each_fault_is_named_and_quotes_nothing() {
        let cut = &state()[..200];
        for (text, words) in [
            (cut, "is broken"),
            (r#"{"version": 4, "resources": "hunter2"}"#, "is broken"),
            (
                r#"{"version": 4, "resources": [{"mode": ["hunter2"]}]}"#,
                "line 1, column 38",
            ),
            (
                r#"{"serial": 1, "encrypted_data": "hunter2", "encryption_version": "v0"}"#,
                "is encrypted",
            ),
            (r#"{"version": "ENC[hunter2]", "sops": {}}"#, "is encrypted"),
            (r#"{"version": 5, "resources": {"a": 1}}"#, "format version 5"),
            (r#"{"version": 3, "modules": []}"#, "before Terraform 0.12"),
            (r#"{"version": 3, "backend": {"type": "s3"}}"#, "points to a backend"),
            (r#"{"format_version": "1.0", "values": {}}"#, "is no state"),
            (" \n", "is empty"),
        ] {
            let said = fault(text);
            assert!(said.contains(words) && !said.contains("hunter2"), "{said}");
        }
    }
}
