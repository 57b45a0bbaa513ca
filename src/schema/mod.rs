//! What Kubernetes and CRDs say of a field: its type and its default.

mod defaults;
mod kinds;
mod quantity;
mod table;

use std::sync::LazyLock;

use serde_json::Value;

pub use defaults::Surroundings;
pub use kinds::{Kind, is_built_in_group, is_namespaced, nearest_kind, successor};
pub use quantity::canonical_quantity;
pub use table::Table;

use crate::object::{FieldPath, Object, Step, entries, items, version_of};

static TYPES: LazyLock<Table<Value>> = LazyLock::new(|| Table::new(include_str!("../../assets/kubernetes-types.tsv")));
static UNKNOWN: Value = Value::Null;

/// One node of an OpenAPI schema, built in or from a CRD.
#[derive(Debug, Clone, Copy)]
pub struct Schema<'a> {
    node: &'a Value,
    /// The name of a built-in type, such as `PodSpec`. Empty for any other node.
    name: &'static str,
    built_in: bool,
}

impl Schema<'static> {
    /// The schema of something that nothing is known about.
    pub fn unknown() -> Self {
        Self {
            node: &UNKNOWN,
            name: "",
            built_in: false,
        }
    }

    pub fn built_in(api_version: &str, kind: &str) -> Option<Self> {
        Self::named(&kinds::built_in(api_version, kind)?.r#type)
    }

    fn named(name: &str) -> Option<Self> {
        let (name, node) = TYPES.get(name)?;
        Some(Self {
            node,
            name: name.rsplit('.').next().unwrap_or(name),
            built_in: true,
        })
    }

    pub fn object_metadata() -> Self {
        Self::named("meta.v1.ObjectMeta").unwrap_or_else(Self::unknown)
    }
}

impl<'a> Schema<'a> {
    /// The schema that a CRD gives one version of its kind.
    pub fn custom(crd: &'a Object, api_version: &str) -> Option<Self> {
        let version = version_of(api_version);
        let served = items(&crd.body["spec"]["versions"])
            .iter()
            .find(|served| served["name"] == version)?;
        Some(Self {
            node: &served["schema"]["openAPIV3Schema"],
            name: "",
            built_in: false,
        })
    }

    fn child(self, node: &'a Value) -> Self {
        match node["$ref"].as_str().filter(|_| self.built_in) {
            // These hold a schema or something else. Nearly always it is a schema, whose empty values the server drops.
            Some("apiextensions.v1.JSONSchemaPropsOrArray" | "apiextensions.v1.JSONSchemaPropsOrBool") => {
                Schema::named("apiextensions.v1.JSONSchemaProps").unwrap_or_else(Schema::unknown)
            }
            Some(reference) => Schema::named(reference).unwrap_or_else(Schema::unknown),
            None => Self {
                node,
                name: "",
                built_in: self.built_in,
            },
        }
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn is_built_in(self) -> bool {
        self.built_in
    }

    /// The OpenAPI type, or nothing for a field that takes several.
    pub fn r#type(self) -> &'a str {
        self.node["type"].as_str().unwrap_or_default()
    }

    /// A declared field.
    pub fn property(self, key: &str) -> Option<Self> {
        self.node["properties"].get(key).map(|node| self.child(node))
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Self)> {
        entries(&self.node["properties"]).map(move |(key, node)| (key.as_str(), self.child(node)))
    }

    pub fn has_properties(self) -> bool {
        entries(&self.node["properties"]).next().is_some()
    }

    /// The values of a map with free keys.
    pub fn map_values(self) -> Option<Self> {
        self.node
            .get("additionalProperties")
            .filter(|node| node.is_object())
            .map(|node| self.child(node))
    }

    /// What lies under `key`, declared or not.
    pub fn field(self, key: &str) -> Self {
        self.property(key)
            .or_else(|| self.map_values())
            .unwrap_or_else(|| Schema::unknown())
    }

    pub fn item(self) -> Self {
        self.node
            .get("items")
            .map_or_else(|| Schema::unknown(), |node| self.child(node))
    }

    /// What lies at a path below this node.
    pub fn at(self, path: &FieldPath) -> Self {
        path.steps().iter().fold(self, |schema, step| match step {
            Step::Key(key) => schema.field(key),
            Step::Index(_) | Step::Named(_) => schema.item(),
        })
    }

    pub fn required(self) -> impl Iterator<Item = &'a str> {
        items(&self.node["required"]).iter().filter_map(Value::as_str)
    }

    pub fn requires(self, key: &str) -> bool {
        self.required().any(|required| required == key)
    }

    pub fn keeps_unknown_fields(self) -> bool {
        self.node["x-kubernetes-preserve-unknown-fields"] == true || self.node["additionalProperties"] == true
    }

    pub fn is_embedded_resource(self) -> bool {
        self.node["x-kubernetes-embedded-resource"] == true
    }

    pub fn is_nullable(self) -> bool {
        self.node["nullable"] == true
    }

    pub fn is_int_or_string(self) -> bool {
        self.name == "IntOrString" || self.node["x-kubernetes-int-or-string"] == true
    }

    /// Whether it is text, with a format that makes `kubernetes_manifest` send digits as a number.
    pub fn has_int_or_string_format(self) -> bool {
        self.node["format"] == "int-or-string"
    }

    /// Whether it says nothing of the shape of its value.
    pub fn is_schemaless(self) -> bool {
        match self.r#type() {
            "" => !self.is_int_or_string(),
            "object" => !self.has_properties() && self.map_values().is_none(),
            _ => false,
        }
    }

    /// Whether a CRD leaves anything schemaless at or below this node.
    pub fn is_loosely_typed(self) -> bool {
        !self.built_in
            && (self.is_schemaless()
                || self.r#type() == "array" && self.item().is_loosely_typed()
                || self.map_values().is_some_and(Self::is_loosely_typed)
                || self.properties().any(|(_, property)| property.is_loosely_typed()))
    }

    pub fn is_quantity(self) -> bool {
        self.name == "Quantity"
    }

    pub fn is_base64(self) -> bool {
        self.node["format"] == "byte"
    }

    /// The declared field whose name is nearest to a misspelt one.
    pub fn nearest_property(self, key: &str) -> Option<&'a str> {
        let key = key.to_lowercase();
        let distances = self
            .properties()
            .map(|(name, _)| (strsim::damerau_levenshtein(&name.to_lowercase(), &key), name));
        let (distance, nearest) = distances.min()?;
        let holding_it = || {
            self.properties()
                .map(|(name, _)| name)
                .find(|name| name.to_lowercase().contains(&key))
        };
        if distance <= 2.max(key.len() / 3) {
            Some(nearest)
        } else {
            holding_it()
        }
    }
}
