//! The blocks, files and values that an export would generate from the objects as they were last applied.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::Update;
use crate::convert::Conversion;
use crate::object::ObjectId;
use crate::workspace::block_key::BlockKey;
use crate::workspace::blocks;

/// Each object that a state holds, converted without its drift. `None` for one that has none.
pub type AppliedObjects = HashMap<ObjectId, Option<Conversion>>;

/// Each is found by the path of its root and then its own name.
#[derive(Default)]
pub(super) struct AppliedTexts<'a> {
    blocks: HashMap<String, Cow<'a, str>>,
    files: HashMap<String, &'a str>,
    values: HashMap<String, &'a Value>,
}

impl<'a> AppliedTexts<'a> {
    pub fn of(update: &Update<'a>) -> Self {
        let mut texts = Self::default();
        for unit in update.written.iter().copied().chain(&update.module.kept) {
            if let Some(applied) = update.applied.get(&unit.object.id) {
                let root = update.record.root_of(&unit.object.id);
                texts.add(&root, applied.as_ref().unwrap_or(&unit.conversion));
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
                .insert(format!("{root}{key}"), blocks::variable(variable).into());
            self.values.insert(format!("{root}{}", variable.name), &variable.value);
        }
        for (path, text) in &conversion.files {
            self.files.insert(format!("{root}{path}"), text);
        }
    }

    pub fn block(&self, root: &str, key: &BlockKey) -> Option<&str> {
        self.blocks.get(&format!("{root}{key}")).map(Cow::as_ref)
    }

    /// By its path from the folder.
    pub fn file(&self, path: &str) -> Option<&'a str> {
        self.files.get(path).copied()
    }

    pub fn value(&self, root: &str, variable: &str) -> Option<&'a Value> {
        self.values.get(&format!("{root}{variable}")).copied()
    }
}
