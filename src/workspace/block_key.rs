//! What tells one top-level block of a root module from the others.

use std::fmt;

use crate::hcl::Entry;
use crate::terraform::Address;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum BlockKey {
    Resource(Address),
    /// By the address that it imports to.
    Import(Address),
    /// By the address that it moves away from.
    Moved(Address),
    Removed(Address),
    Variable(String),
    Module(String),
    Provider {
        name: String,
        alias: Option<String>,
    },
}

impl BlockKey {
    /// `None` for a block that Landfall has no business with.
    pub fn of(block: &Entry, source: &str) -> Option<Self> {
        let address_under = |attribute: &str| block.code(attribute, source)?.parse().ok();
        Some(match (block.name.as_str(), &block.labels[..]) {
            ("resource", [resource_type, label]) => Self::Resource(Address::new(resource_type, label)),
            ("import", _) => Self::Import(address_under("to")?),
            ("moved", _) => Self::Moved(address_under("from")?),
            ("removed", _) => Self::Removed(address_under("from")?),
            ("variable", [name]) => Self::Variable(name.clone()),
            ("module", [name]) => Self::Module(name.clone()),
            ("provider", [name]) => Self::Provider {
                name: name.clone(),
                alias: block.text("alias").map(Into::into),
            },
            _ => return None,
        })
    }

    pub fn resource(address: &Address) -> Self {
        Self::Resource(address.clone())
    }

    pub fn import(address: &Address) -> Self {
        Self::Import(address.clone())
    }
}

/// As `.landfall/base.json` spells it.
impl fmt::Display for BlockKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(address) => write!(f, "resource {address}"),
            Self::Import(address) => write!(f, "import {address}"),
            Self::Moved(address) => write!(f, "moved {address}"),
            Self::Removed(address) => write!(f, "removed {address}"),
            Self::Variable(name) => write!(f, "variable {name}"),
            Self::Module(name) => write!(f, "module {name}"),
            Self::Provider { name, alias: None } => write!(f, "provider {name}"),
            Self::Provider {
                name,
                alias: Some(alias),
            } => write!(f, "provider {name}.{alias}"),
        }
    }
}
