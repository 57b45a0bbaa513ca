//! The typed resources of hashicorp/kubernetes: their schema from `assets/`, paired with the API's, and their quirks.

mod form;
mod name;
mod paths;
mod quirks;
mod requirement;
mod table;
mod write_only;

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use heck::ToSnakeCase;
use serde::Deserialize;
use serde_json::Value;

pub use form::Form;
pub use name::ProviderName;
pub use paths::{field_of_attribute, pair_at};
pub use quirks::{
    Absent, DEFAULT_ACCOUNT, NoWait, Quirk, UpdateMethod, fields_that_force_replacement, is_filler, is_hidden_key,
    no_wait, only_steers_the_provider, rewritten_by_update, update_of,
};
pub use requirement::{Constraint, Provider, Version, is_too_old};
pub use write_only::WriteOnly;

use crate::object::version_of;
use crate::schema::{Kind, Schema, Table};

static RESOURCES: LazyLock<Table<Block>> =
    LazyLock::new(|| Table::new(include_str!("../../assets/provider-resources.tsv")));

/// The attributes and nested blocks of one block.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Block {
    fields: BTreeMap<String, Field>,
    #[serde(skip)]
    pairs: OnceLock<Vec<Pair>>,
}

#[derive(Debug, Deserialize)]
pub struct Field {
    pub r#type: FieldType,
    #[serde(default)]
    pub required: bool,
    /// The provider accepts whatever the server holds, if the HCL says nothing.
    #[serde(default)]
    pub computed: bool,
    /// A block that may stand only once.
    #[serde(default)]
    pub single: bool,
    pub default: Option<Value>,
    pub block: Option<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldType {
    String,
    Number,
    Bool,
    List,
    Set,
    Map,
}

/// A field of the API with the attribute or block that carries it.
#[derive(Debug)]
pub struct Pair {
    pub key: &'static str,
    pub schema: Schema<'static>,
    pub name: &'static str,
    pub field: &'static Field,
    quirks: Vec<&'static quirks::Row>,
}

/// The type and schema of the typed resource for a kind at one API version.
pub fn typed_resource(api_version: &str, kind: &str) -> Option<(&'static str, &'static Block)> {
    Schema::built_in(api_version, kind)?;
    RESOURCES.get(&format!(
        "kubernetes_{}_{}",
        kind.to_snake_case(),
        version_of(api_version)
    ))
}

pub const HELM_RELEASE: &str = "helm_release";

/// The group and the kind of a typed resource, under its current name or its old one.
pub fn kind_of_type(resource_type: &str) -> Option<(&'static str, &'static str)> {
    static BY_LETTERS: LazyLock<BTreeMap<String, (&str, &str)>> = LazyLock::new(|| {
        Kind::built_in_names()
            .map(|(group, kind)| (kind.to_lowercase(), (group, kind)))
            .collect()
    });
    if resource_type == HELM_RELEASE {
        return Some(("helm.sh", "Release"));
    }
    let words = resource_type.strip_prefix("kubernetes_")?;
    let words = words.strip_prefix("default_").unwrap_or(words);
    let words = ["_v1", "_v2", "_v2beta2"]
        .iter()
        .find_map(|version| words.strip_suffix(version))
        .unwrap_or(words);
    BY_LETTERS.get(&words.replace('_', "")).copied()
}

impl Block {
    /// Pairs this block with the API type that it stands for, which is always the same one.
    pub fn pairs(&'static self, schema: Schema<'static>) -> &'static [Pair] {
        self.pairs.get_or_init(|| {
            let by_letters: BTreeMap<_, _> = self
                .fields
                .iter()
                .map(|entry| (entry.0.replace('_', ""), entry))
                .collect();
            let rows = table::rows(schema.name());
            let mut pairs: Vec<_> = schema
                .properties()
                .filter_map(|(key, field_schema)| {
                    let quirks: Vec<_> = rows.iter().copied().filter(|row| table::fits(row.key, key)).collect();
                    let renamed = quirks.iter().find_map(|row| match row.quirk {
                        Quirk::Named(name) => Some(name),
                        _ => None,
                    });
                    let letters = renamed.map_or_else(|| key.to_lowercase(), |name| name.replace('_', ""));
                    let (name, field) = spellings(&letters).find_map(|spelling| by_letters.get(&spelling))?;
                    Some(Pair {
                        key,
                        schema: field_schema,
                        name,
                        field,
                        quirks,
                    })
                })
                .collect();
            pairs.sort_by_key(|pair| crate::object::reading_rank(pair.key));
            pairs
        })
    }

    /// A block that the API does not have, holding some of its parent's fields.
    pub fn group(&'static self) -> Option<(&'static str, &'static Self)> {
        let (name, field) = self.fields.get_key_value(quirks::GROUPING_BLOCK)?;
        Some((name, field.block.as_ref()?))
    }
}

impl Pair {
    /// Its quirks in the resource for `kind`.
    pub fn quirks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'static Quirk> + 'a {
        self.quirks
            .iter()
            .filter(move |row| row.kinds.is_empty() || row.kinds.contains(&kind))
            .map(|row| &row.quirk)
    }
}

/// A name, then what its singular could be: repeated blocks mostly take the singular.
fn spellings(name: &str) -> impl Iterator<Item = String> {
    [("", ""), ("s", ""), ("es", ""), ("ies", "y")]
        .into_iter()
        .filter_map(move |(plural, singular)| Some(format!("{}{singular}", name.strip_suffix(plural)?)))
}
