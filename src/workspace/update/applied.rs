//! The blocks, files and values that an export would generate from the objects as they were last applied.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use serde_json::Value;

use super::Update;
use crate::convert::Conversion;
use crate::object::{Manager, Object, ObjectId, Writer};
use crate::workspace::block_key::BlockKey;
use crate::workspace::variable_block::declaration_of;

/// Each object that a state holds, converted without its drift. `None` for one that has none.
pub type AppliedObjects = HashMap<ObjectId, Option<Conversion>>;

/// Each is found by the path of its root and then its own name.
#[derive(Default)]
pub(super) struct AppliedTexts<'a> {
    blocks: HashMap<String, Cow<'a, str>>,
    files: HashMap<String, &'a str>,
    values: HashMap<String, &'a Value>,
    /// The blocks and files of the objects that have no drift, and that Terraform was the last to change.
    by_terraform: HashSet<String>,
}

impl<'a> AppliedTexts<'a> {
    pub fn of(update: &Update<'a>) -> Self {
        let mut texts = Self::default();
        for unit in update.written.iter().copied().chain(&update.module.kept) {
            if let Some(applied) = update.applied.get(&unit.object.id) {
                let root = update.record.root_of(&unit.object.id);
                texts.add(&root, applied.as_ref().unwrap_or(&unit.conversion));
                if is_by_terraform(&unit.object, update.applied) {
                    let blocks = unit
                        .conversion
                        .blocks()
                        .map(|(it, _)| BlockKey::resource(it).to_string());
                    let files = unit.conversion.files.iter().map(|(path, _)| path.clone());
                    texts
                        .by_terraform
                        .extend(blocks.chain(files).map(|name| format!("{root}{name}")));
                }
            }
        }
        texts
    }

    fn add(&mut self, root: &str, conversion: &'a Conversion) {
        for (address, text) in conversion.blocks() {
            let key = BlockKey::resource(address);
            self.blocks.insert(format!("{root}{key}"), text.into());
        }
        for variable in &conversion.variables {
            let key = BlockKey::Variable(variable.name.clone());
            self.blocks
                .insert(format!("{root}{key}"), declaration_of(variable).into());
            self.values.insert(format!("{root}{}", variable.name), &variable.value);
        }
        for (path, text) in &conversion.files {
            self.files.insert(format!("{root}{path}"), text);
        }
    }

    pub fn block(&self, root: &str, key: &BlockKey) -> Option<&str> {
        self.blocks.get(&format!("{root}{key}")).map(Cow::as_ref)
    }

    /// Whether whatever is new in a block or a file has come from an apply, and not from someone in the cluster.
    pub fn is_by_terraform(&self, root: &str, name: impl Display) -> bool {
        self.by_terraform.contains(&format!("{root}{name}"))
    }

    /// By its path from the folder.
    pub fn file(&self, path: &str) -> Option<&'a str> {
        self.files.get(path).copied()
    }

    pub fn value(&self, root: &str, variable: &str) -> Option<&'a Value> {
        self.values.get(&format!("{root}{variable}")).copied()
    }
}

/// Whether the object has no drift, and whatever is new in it has come from an apply.
///
/// A refresh can put a person's change into the state, so the state alone does not tell.
pub fn is_by_terraform(object: &Object, applied: &AppliedObjects) -> bool {
    if !matches!(applied.get(&object.id), Some(None)) {
        return false;
    }
    let latest = |is_wanted: fn(Writer) -> bool| {
        let managers = object.managers.iter().filter(|manager| is_wanted(manager.writer()));
        managers.map(|manager| &manager.time).max()
    };
    let has_no_time = |manager: &Manager| manager.time.is_empty() && manager.writer() == Writer::Person;
    let by_people = latest(|writer| matches!(writer, Writer::Person | Writer::Unknown));
    latest(|writer| writer == Writer::Terraform) > by_people && !object.managers.iter().any(has_no_time)
}
