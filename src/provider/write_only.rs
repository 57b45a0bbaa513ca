//! The attributes of the typed Secret whose values Terraform keeps in no state and no plan.
//!
//! Each has a revision. The provider sends the values only when that changes, and then replaces all of the Secret's.

use serde_json::Value;

use crate::hcl::{Entry, outline};
use crate::object::entries;

pub struct WriteOnly {
    pub values: &'static str,
    pub revision: &'static str,
}

impl WriteOnly {
    pub const TEXT: Self = Self {
        values: "data_wo",
        revision: "data_wo_revision",
    };
    pub const BASE64: Self = Self {
        values: "binary_data_wo",
        revision: "binary_data_wo_revision",
    };
    pub const ALL: [Self; 2] = [Self::TEXT, Self::BASE64];

    /// Whether a resource has a revision in a state or a plan. The provider then never reads the values.
    pub fn is_used(attributes: &Value) -> bool {
        Self::ALL.iter().any(|it| it.revision_in(attributes).is_some())
    }

    pub fn is_used_in_block(block: &str) -> bool {
        let has_revision = |block: &Entry| Self::ALL.iter().any(|it| block.child(it.revision).is_some());
        block.contains(Self::TEXT.revision) && outline(block).unwrap_or_default().iter().any(has_revision)
    }

    pub fn is_revision(attribute: &str) -> bool {
        Self::ALL.iter().any(|it| it.revision == attribute)
    }

    /// A state has a zero for one that was taken out.
    pub fn revision_in<'a>(&self, attributes: &'a Value) -> Option<&'a Value> {
        Some(&attributes[self.revision]).filter(|revision| !revision.is_null() && **revision != 0)
    }

    /// Whether a Secret's attributes have its values, as they do after an import.
    pub fn are_values_in(attributes: &Value) -> bool {
        STORED.iter().any(|name| entries(&attributes[*name]).next().is_some())
    }

    pub fn drop_values(attributes: &mut Value) {
        STORED.iter().for_each(|name| attributes[*name] = Value::Null);
    }

    /// Text and binary values as one map of base64. With a revision each, raising one would delete the other's keys.
    pub fn joined(texts: &str, binary: &str) -> String {
        format!("merge({{ for key, text in {texts} : key => base64encode(text) }}, {binary})")
    }
}

/// The attributes that a state does keep.
const STORED: [&str; 2] = ["data", "binary_data"];
