//! Recognising passwords, tokens and keys among the fields of an object.

mod names;
mod text;

use std::ops::Range;

use serde_json::Value;

pub use names::names_a_credential;
pub(super) use names::{hints_at_a_credential, is_hint, is_placeholder};
pub(super) use text::credentials_in;

use super::words::reads_as_words;
use crate::object::{FieldPath, entries, is_sops_ciphertext, items, text_of};
use names::{SWITCHES, is_credential};
use text::is_manifest_of_secret;

/// A search for the fields that seem to hold a credential.
pub struct CredentialSearch<'a> {
    /// Whether to look at a field, and inside it.
    pub enters: &'a dyn Fn(&FieldPath) -> bool,
    /// Whether a number, or a text that could be a placeholder, counts too under the name of a credential.
    pub name_suffices: bool,
}

/// A field that seems to hold a credential.
pub struct Suspect {
    pub field: FieldPath,
    /// The key, the variable or the option that it stands under.
    pub name: String,
    /// Where its text has credentials. Empty where the whole value is one.
    pub places: Vec<Range<usize>>,
}

impl CredentialSearch<'_> {
    /// The suspect fields of a whole value, for where one too many does no harm.
    pub fn widely(value: &Value) -> Vec<FieldPath> {
        let search = CredentialSearch {
            enters: &|_| true,
            name_suffices: true,
        };
        let suspects = search.run(value, &FieldPath::default());
        suspects.into_iter().map(|suspect| suspect.field).collect()
    }

    /// `path` is where the value lies.
    pub fn run(&self, value: &Value, path: &FieldPath) -> Vec<Suspect> {
        let mut found = Vec::new();
        let lists_keys = refers_to_a_secret(value, path);
        for (key, child) in entries(value).filter(|(key, _)| !holds_ciphertext(key)) {
            let field = path.key(key);
            if !(self.enters)(&field) {
                continue;
            }
            let names_a_key = (lists_keys && reads_as_words(text_of(child))) || is_key_of_a_copy(key, value);
            if value["kind"] == "Secret" && matches!(key.as_str(), "data" | "stringData") && child.is_object() {
                found.extend(of_embedded_secret(child, &field));
            } else if !names_a_key {
                let name = if key == "value" { text_of(&value["name"]) } else { key };
                found.extend(self.visit(name, child, field));
            }
        }
        // In a command, the name of a value is the option before it.
        let mut option = "";
        for (index, item) in items(value).iter().enumerate() {
            let is_option = text_of(item).starts_with('-');
            found.extend(self.visit(if is_option { "" } else { option }, item, path.index(index)));
            option = if is_option && !text_of(item).contains('=') {
                text_of(item)
            } else {
                ""
            };
        }
        found
    }

    fn visit(&self, name: &str, value: &Value, field: FieldPath) -> Vec<Suspect> {
        let text = text_of(value);
        let could_be_one =
            || value.is_number() || !text.is_empty() && !SWITCHES.contains(&text) && !name.ends_with("Key");
        let is_named_so = self.name_suffices && could_be_one() && names_a_credential(name);
        if is_named_so || value.is_string() && (is_credential(name, text) || is_manifest_of_secret(text)) {
            return vec![Suspect::whole(field, name)];
        }
        if !value.is_string() {
            return self.run(value, &field);
        }
        let places = credentials_in(text);
        let is_suspect = !places.is_empty();
        Vec::from_iter(is_suspect.then(|| Suspect {
            places,
            ..Suspect::whole(field, name)
        }))
    }
}

impl Suspect {
    fn whole(field: FieldPath, name: &str) -> Self {
        Self {
            field,
            name: name.into(),
            places: Vec::new(),
        }
    }
}

/// Such as the `encryptedData` of a SealedSecret.
fn holds_ciphertext(key: &str) -> bool {
    key.starts_with("encrypted") || key == "sops"
}

/// Whether the map says which Secret has some values, so that its other entries are that Secret's keys.
fn refers_to_a_secret(map: &Value, path: &FieldPath) -> bool {
    let is_reference = ["Ref", "Keys", "Secret"]
        .iter()
        .any(|ending| path.as_str().ends_with(ending));
    let names_one = map["name"].is_string() || map["secretName"].is_string() || path.as_str().ends_with("Keys");
    is_reference && names_one
}

/// Whether the entry says under which key a value from another store is to be put.
fn is_key_of_a_copy(key: &str, map: &Value) -> bool {
    key == "secretKey" && map["remoteRef"].is_object()
}

fn of_embedded_secret(data: &Value, path: &FieldPath) -> Vec<Suspect> {
    let is_literal = |text: &str| !text.is_empty() && !text.contains("{{") && !is_sops_ciphertext(text);
    let literals = entries(data).filter(|(_, value)| is_literal(text_of(value)));
    literals.map(|(key, _)| Suspect::whole(path.key(key), key)).collect()
}
