//! What the folder says of its write-only Secrets. No plan has their values, so those are read as Terraform would.

use serde_json::Value;

use super::Workspace;
use super::block_key::BlockKey;
use crate::config::{SecretMode, Settings};
use crate::convert::{Variable, encoded_texts};
use crate::hcl::{outline, variables_in};
use crate::object::{ObjectId, entries};
use crate::provider::WriteOnly;
use crate::terraform::{Address, given_value};

/// The values that an apply would send for one Secret.
pub enum Supplied {
    /// By key, in base64.
    Values(Value),
    /// The variable that has no value.
    Lacks(String),
    /// The block holds no values, and only keeps those of others out of the state.
    Nothing,
    /// Only Terraform can work them out.
    Untold,
}

impl Workspace {
    /// The keys that the last export found in a write-only Secret, each with whether it is binary.
    pub fn exported_keys(&self, id: &ObjectId, address: &Address) -> Vec<(String, bool)> {
        let names = self.generated(id, address).and_then(variables_in).unwrap_or_default();
        let keys_of = |name: String| {
            let text = self.base.get(&self.record.root_of(id), &BlockKey::Variable(name))?;
            let block = outline(text).ok()?.into_iter().next()?;
            block.child("ephemeral")?;
            Some(Variable::keys_described(block.text("description")?))
        };
        names.into_iter().filter_map(keys_of).flatten().collect()
    }

    pub fn supplied_values(&self, root: &str, address: &Address) -> Supplied {
        self.read_supplied(root, address).unwrap_or(Supplied::Untold)
    }

    fn read_supplied(&self, root: &str, address: &Address) -> Option<Supplied> {
        let key = address.is_plain().then(|| BlockKey::resource(address))?;
        let text = self.roots.get(root)?.block(&key)?;
        let block = outline(text).ok()?.into_iter().next()?;
        let [texts, binary] = WriteOnly::ALL.map(|it| block.code(it.values, text));
        let variables = match (texts, binary) {
            (Some("{}"), None) => return Some(Supplied::Nothing),
            (None, Some(code)) if let Some(joined) = joined_variables(code) => joined.map(Some),
            _ => [texts, binary].map(|code| code.map(str::to_owned)),
        };
        let mut values = serde_json::json!({});
        for (code, is_text) in variables.into_iter().zip([true, false]) {
            let Some(code) = code else { continue };
            let name = code
                .strip_prefix("var.")
                .filter(|name| self.declares_variable(root, name))?;
            let Some(given) = given_value(&self.folder.join(root), name) else {
                // Another variable may have a default that will do.
                let is_exported = self.base.sensitive_variables(root).any(|it| it == name);
                return is_exported.then_some(Supplied::Lacks(code));
            };
            given.as_object().filter(|map| map.values().all(Value::is_string))?;
            let encoded = if is_text { encoded_texts(&given) } else { given };
            entries(&encoded).for_each(|(key, value)| values[key] = value.clone());
        }
        Some(Supplied::Values(values))
    }

    /// Whether an export with these settings would take the revision from the object's block. The provider would take
    /// that for a new revision with no values, and empty the Secret. So the object has to be imported anew.
    pub fn leaves_write_only(&self, id: &ObjectId, settings: &Settings) -> bool {
        let address = self.record.resources.get(id).filter(|_| id.is_secret());
        let block = address.and_then(|address| self.generated(id, address).or_else(|| self.on_disk(id, address)));
        settings.secrets != SecretMode::WriteOnly && block.is_some_and(WriteOnly::is_used_in_block)
    }
}

/// The two variables of code that joins text and binary values as an export does.
fn joined_variables(code: &str) -> Option<[String; 2]> {
    let names: [String; 2] = variables_in(&format!("values = {code}\n"))?.try_into().ok()?;
    let [one, other] = names.map(|name| format!("var.{name}"));
    let words = |text: &str| text.split_whitespace().collect::<String>();
    let mut orders = [[one.clone(), other.clone()], [other, one]].into_iter();
    orders.find(|[texts, binary]| words(&WriteOnly::joined(texts, binary)) == words(code))
}
