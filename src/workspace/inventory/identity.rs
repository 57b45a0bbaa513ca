//! What a block's literals say of the object that it stands for.

use std::collections::HashMap;

use serde_json::Value;

use crate::hcl::{Entry, lines_with_heredocs, selectors_of};
use crate::object::{ObjectId, Part, group_of, read_documents};
use crate::provider::{Form, kind_of_type};
use crate::schema::Kind;
use crate::terraform::Address;

/// `None` stands for what only Terraform could work out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Identity {
    /// A typed resource has none of its own.
    pub api_version: Option<String>,
    pub group: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
    /// Empty where the block sets none.
    pub namespace: Option<String>,
}

/// The literal name of each resource, for namespaces that are given by reference.
pub type Names = HashMap<Address, String>;

impl Identity {
    /// `None` for a resource that holds no Kubernetes object.
    pub fn of_block(address: &Address, block: &Entry, source: &str, names: &Names) -> Option<Self> {
        let (holder, typed_kind) = match address.form()? {
            Form::Typed if address.part() == Some(Part::Data) => (Some(block), Some(("", "ConfigMap"))),
            Form::Typed => (Some(block), kind_of_type(&address.resource_type)),
            Form::Manifest => (
                block.child("manifest").filter(|manifest| !manifest.children.is_empty()),
                None,
            ),
            Form::Kubectl => (None, None),
            Form::Release => (Some(block), kind_of_type(&address.resource_type)),
        };
        let Some(holder) = holder else {
            return Some(Self::of_heredoc(&source[block.span.clone()]).unwrap_or_default());
        };
        let text = |entry: &Entry, name: &str| entry.text(name).map(str::to_owned);
        let mut identity = match typed_kind {
            Some((group, kind)) => Self {
                group: Some(group.into()),
                kind: Some(kind.into()),
                ..Self::default()
            },
            None => Self::of_type(
                text(holder, "apiVersion").or(text(holder, "api_version")),
                text(holder, "kind"),
            ),
        };
        let metadata = match address.form()? {
            Form::Release => Some(holder),
            _ => holder
                .child("metadata")
                .filter(|metadata| !metadata.children.is_empty()),
        };
        identity.name = metadata.and_then(|metadata| text(metadata, "name"));
        identity.namespace = metadata.and_then(|metadata| match metadata.code("namespace", source) {
            None => Some(String::new()),
            Some(code) => text(metadata, "namespace").or_else(|| name_behind(code, names)),
        });
        Some(identity.without_needless_namespace())
    }

    /// Of the object that an import block names, by its id or by its identity.
    pub fn of_import(to: &Address, block: &Entry) -> Option<Self> {
        let Some(identity) = block.child("identity") else {
            return Self::of_import_id(to, block.text("id")?);
        };
        let owned = |name: &str| identity.text(name).map(str::to_owned);
        let of_type = match kind_of_type(&to.resource_type) {
            Some((group, kind)) => Self {
                group: Some(group.into()),
                kind: Some(kind.into()),
                ..Self::default()
            },
            None => Self::of_type(owned("api_version"), owned("kind")),
        };
        Some(Self {
            name: owned("name").or(owned("release_name")),
            namespace: identity
                .child("namespace")
                .map_or(Some(String::new()), |_| owned("namespace")),
            ..of_type
        })
    }

    /// Each form has its own shape of id.
    fn of_import_id(to: &Address, id: &str) -> Option<Self> {
        let owned = |text: &str| Some(text.to_owned());
        let (identity, name, namespace) = match (to.form()?, &id.split("//").collect::<Vec<_>>()[..]) {
            (Form::Typed | Form::Release, _) => {
                let (group, kind) = kind_of_type(&to.resource_type)?;
                let (namespace, name) = id.split_once('/').unwrap_or(("", id));
                (
                    Self {
                        group: owned(group),
                        kind: owned(kind),
                        ..Self::default()
                    },
                    name,
                    namespace,
                )
            }
            (Form::Manifest, _) => {
                let parts: HashMap<_, _> = id.split(',').filter_map(|part| part.split_once('=')).collect();
                let identity = Self::of_type(owned(parts.get("apiVersion")?), owned(parts.get("kind")?));
                (
                    identity,
                    *parts.get("name")?,
                    parts.get("namespace").copied().unwrap_or_default(),
                )
            }
            (Form::Kubectl, [api_version, kind, name, namespace @ ..]) => (
                Self::of_type(owned(api_version), owned(kind)),
                *name,
                namespace.first().copied().unwrap_or_default(),
            ),
            (Form::Kubectl, _) => return None,
        };
        Some(Self {
            name: owned(name),
            namespace: owned(namespace),
            ..identity
        })
    }

    fn of_type(api_version: Option<String>, kind: Option<String>) -> Self {
        let group = api_version
            .as_deref()
            .map(|api_version| group_of(api_version).to_owned());
        Self {
            api_version,
            group,
            kind,
            ..Self::default()
        }
    }

    fn of_heredoc(block: &str) -> Option<Self> {
        let document = read_documents(&identifying_yaml(block)).into_iter().next()?.ok()?.value;
        let literal = |value: &Value| value.as_str().filter(|text| !text.contains("${")).map(str::to_owned);
        let metadata = &document["metadata"];
        let namespace = if metadata["namespace"].is_null() {
            Some(String::new())
        } else {
            literal(&metadata["namespace"])
        };
        let identity = Self::of_type(literal(&document["apiVersion"]), literal(&document["kind"]));
        Some(
            Self {
                name: literal(&metadata["name"]),
                namespace,
                ..identity
            }
            .without_needless_namespace(),
        )
    }

    fn without_needless_namespace(self) -> Self {
        let kind = self
            .group
            .as_ref()
            .zip(self.kind.as_ref())
            .and_then(|(group, kind)| Kind::built_in(group, kind));
        if kind.is_some_and(|kind| !kind.namespaced) {
            Self {
                namespace: Some(String::new()),
                ..self
            }
        } else {
            self
        }
    }

    /// Whether nothing that it knows rules this object out.
    pub fn could_be(&self, id: &ObjectId) -> bool {
        let allows = |known: &Option<String>, wanted: &str| known.as_ref().is_none_or(|known| known == wanted);
        let is_default = self.namespace.as_deref() == Some("") && id.namespace == "default";
        allows(&self.group, &id.group)
            && allows(&self.kind, &id.kind)
            && allows(&self.name, &id.name)
            && (is_default || allows(&self.namespace, &id.namespace))
    }

    /// The object, where the literals leave no doubt. Landfall's own blocks set a namespace wherever there is one.
    pub fn object(&self) -> Option<ObjectId> {
        Some(ObjectId::new(
            self.group.as_ref()?,
            self.kind.as_ref()?,
            self.namespace.as_ref()?,
            self.name.as_ref()?,
        ))
    }
}

fn name_behind(code: &str, names: &Names) -> Option<String> {
    let selectors = selectors_of(code)?;
    let (address, _) = Address::at_start_of(&selectors)?;
    names.get(&address).cloned()
}

/// The YAML of a block's heredoc, without the top-level keys that say nothing of identity and are most of it.
fn identifying_yaml(block: &str) -> String {
    let heredoc = lines_with_heredocs(block).skip_while(|(_, marker)| marker.is_none());
    let lines = heredoc.map_while(|(line, marker)| marker.map(|_| line));
    let (mut yaml, mut top_level, mut is_wanted) = (String::new(), None, true);
    for line in lines {
        let words = line.trim_start();
        let indentation = line.len() - words.len();
        if words.starts_with(char::is_alphabetic) && indentation == *top_level.get_or_insert(indentation) {
            is_wanted = ["apiVersion", "kind", "metadata"]
                .iter()
                .any(|key| words.starts_with(key));
        }
        if is_wanted {
            yaml.push_str(line);
        }
    }
    yaml
}
