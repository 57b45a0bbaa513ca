//! The resources and data sources of a root's code, each by its module and its name.

use std::fmt;

use super::Place;
use crate::hcl::{Entry, Selector};
use crate::terraform::{Address, CodeFile, CodeTree, Module};

/// It holds the blocks that are for one state only.
pub(super) const TEMPORARY_FILE: &str = "landfall-upgrade.tf";

/// What a resource or a data source is called within its module.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub is_data: bool,
    pub resource_type: String,
    pub label: String,
}

impl Name {
    pub(super) fn of_block(block: &Entry) -> Option<Self> {
        let [resource_type, label] = &block.labels[..] else {
            return None;
        };
        matches!(block.name.as_str(), "resource" | "data").then(|| Self {
            is_data: block.name == "data",
            resource_type: resource_type.clone(),
            label: label.clone(),
        })
    }

    fn of_address(address: &Address) -> Self {
        Self {
            is_data: false,
            resource_type: address.resource_type.clone(),
            label: address.label.clone(),
        }
    }

    /// The name that a reference starts with, and the selectors after it.
    pub(super) fn at_start_of(selectors: &[Selector]) -> Option<(Self, &[Selector])> {
        let is_data = matches!(selectors.first()?, Selector::Name(first) if first == "data");
        let [Selector::Name(resource_type), Selector::Name(label), rest @ ..] = &selectors[usize::from(is_data)..]
        else {
            return None;
        };
        Some((
            Self {
                is_data,
                resource_type: resource_type.clone(),
                label: label.clone(),
            },
            rest,
        ))
    }

    /// Of a resource, within its module.
    pub(super) fn address(&self) -> Address {
        Address::new(&self.resource_type, &self.label)
    }

    pub(super) fn with_type(&self, resource_type: &str) -> Self {
        Self {
            resource_type: resource_type.into(),
            ..self.clone()
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.is_data { "data." } else { "" };
        write!(f, "{mode}{}.{}", self.resource_type, self.label)
    }
}

impl CodeTree {
    /// The block that an address names, as seen from a module.
    pub(super) fn place_of(&self, from: usize, address: &Address) -> Option<Place> {
        Some((self.module_of(from, address)?, Name::of_address(address)))
    }

    /// The resources and data sources of all modules, those inside a `check` block too.
    pub(super) fn declarations(&self) -> Vec<(Place, &CodeFile, &Entry)> {
        let mut declarations = Vec::new();
        for (module, file, top) in self.blocks() {
            for block in with_scoped_blocks(top) {
                if let Some(name) = Name::of_block(block) {
                    declarations.push(((module, name), file, block));
                }
            }
        }
        declarations
    }
}

impl Module {
    /// The path of its temporary file, which need not exist.
    pub fn temporary_file(&self) -> String {
        format!("{}{TEMPORARY_FILE}", self.path)
    }

    pub fn is_outside_the_root(&self) -> bool {
        self.path.starts_with("../")
    }
}

/// A top-level block, and then what it holds if it is a `check`, which can have a data source of its own.
pub(super) fn with_scoped_blocks(top: &Entry) -> impl Iterator<Item = &Entry> {
    let scoped = top.children.iter().filter(|_| top.name == "check");
    std::iter::once(top).chain(scoped)
}

impl CodeFile {
    pub fn is_temporary(&self) -> bool {
        self.name() == TEMPORARY_FILE
    }
}
