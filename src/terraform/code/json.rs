//! Putting a `.tf.json` file as HCL, so that one reader serves both syntaxes. The result is read, and never saved.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::hcl::{is_identifier, outline, quote};

/// JSON has no blocks. These are the nested ones that Landfall looks into; any other reads as a map.
const NESTED_BLOCKS: [&str; 6] = [
    "backend",
    "cloud",
    "encryption",
    "lifecycle",
    "metadata",
    "required_providers",
];
/// Stands for a value that cannot be told.
const UNREADABLE: &str = "unreadable()";
const END_MARKER: &str = "END_OF_JSON_TEXT";

/// What a string means, which depends on where it stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    Literal,
    Template,
    /// Such as an address in a `moved` block.
    Code,
}

/// The members of an object, in their order. A key may come twice, which a map would not show.
#[derive(Default)]
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub(super) fn as_hcl(json: &str) -> Result<String, serde_json::Error> {
    let file: &RawValue = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
    let blocks = objects(file).flat_map(without_comments).map(|(block_type, value)| {
        let strings = match block_type.as_str() {
            "variable" | "terraform" => Strings::Literal,
            _ => Strings::Template,
        };
        blocks(&block_type, &block_type, label_count(&block_type), value, strings)
    });
    Ok(blocks.collect())
}

fn label_count(block_type: &str) -> usize {
    match block_type {
        "resource" | "data" | "ephemeral" => 2,
        "backend" | "check" | "module" | "output" | "provider" | "variable" => 1,
        _ => 0,
    }
}

/// At each level of a block, Terraform takes an object or a list of objects.
fn objects(value: &RawValue) -> impl Iterator<Item = Members<'_>> {
    let listed: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or(vec![value]);
    listed.into_iter().flat_map(|it| it.deserialize_map(Members::default()))
}

/// A comment has the key `//`.
fn without_comments(body: Members<'_>) -> impl Iterator<Item = (String, &RawValue)> {
    body.0.into_iter().filter(|(name, _)| is_identifier(name))
}

/// `head` is the block's type with the labels so far. Each label that is still due is one level of keys.
pub fn blocks(block_type: &str, head: &str, labels_due: usize, value: &RawValue, strings: Strings) -> String {
    if labels_due == 0 {
        let block = |body| format!("{head} {{\n{}}}\n", attributes(block_type, body, strings));
        return objects(value).map(block).collect();
    }
    let labelled = objects(value).flat_map(|labels| labels.0).map(|(label, inner)| {
        let head = format!("{head} {}", quote(&label));
        blocks(block_type, &head, labels_due - 1, inner, strings)
    });
    labelled.collect()
}

fn attributes(block_type: &str, body: Members<'_>, strings: Strings) -> String {
    let has_blocks = matches!(block_type, "resource" | "data" | "removed" | "terraform");
    let attribute = |(name, value): (String, &RawValue)| {
        if has_blocks && NESTED_BLOCKS.contains(&name.as_str()) {
            return blocks(&name, &name, label_count(&name), value, strings);
        }
        let strings = match (block_type, name.as_str()) {
            ("moved" | "removed" | "import", "from" | "to") | ("lifecycle", "ignore_changes") => Strings::Code,
            ("resource" | "data" | "import" | "module", "provider" | "depends_on") => Strings::Code,
            _ => strings,
        };
        let value = serde_json::from_str(value.get());
        let code = value.map_or(UNREADABLE.into(), |value| expression(&value, strings));
        format!("{name} = {code}\n")
    };
    without_comments(body).map(attribute).collect()
}

fn expression(value: &Value, strings: Strings) -> String {
    match value {
        Value::String(text) => string(text, strings),
        Value::Array(list) => {
            let item = |item| expression(item, strings) + ",\n";
            format!("[\n{}]", list.iter().map(item).collect::<String>())
        }
        Value::Object(map) => {
            let entry = |(key, value): (&String, &Value)| format!("{} = {}\n", quote(key), expression(value, strings));
            format!("{{\n{}}}", map.iter().map(entry).collect::<String>())
        }
        scalar => scalar.to_string(),
    }
}

fn string(text: &str, strings: Strings) -> String {
    let is_plain = !text.contains("${") && !text.contains("%{") && !text.contains('\n');
    if strings == Strings::Literal || strings == Strings::Template && is_plain {
        return quote(text);
    }
    let is_one_expression = |code: &&str| {
        let parsed = outline(&format!("value = {code}\n"));
        !code.contains(['\n', '#']) && !code.contains("//") && parsed.is_ok()
    };
    let interpolated = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    let bare = interpolated.or((strings == Strings::Code).then_some(text));
    if let Some(code) = bare.filter(is_one_expression) {
        return code.into();
    }
    // In a heredoc, the quotes inside an interpolation need no escape.
    let heredoc = format!("<<{END_MARKER}\n{text}\n{END_MARKER}\n");
    match outline(&format!("value = {heredoc}")) {
        Ok(parsed) if parsed.len() == 1 => heredoc,
        // Terraform refuses such a template.
        _ => UNREADABLE.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::hcl::{references, say_the_same};

    #[test]
    fn a_file_says_what_its_hcl_would() {
        let metadata = json!([{"name": "db", "namespace": "${kubernetes_namespace.shop.id}", "labels": {"a/b": "c"}}]);
        let file = json!({
            "//": "generated",
            "moved": [{"from": "kubernetes_secret.old", "to": "kubernetes_secret.db[\"a\"]"}],
            "resource": [{"kubernetes_secret": {"db": {"lifecycle": {"ignore_changes": ["data"]}, "metadata": metadata}}}],
            "terraform": {"backend": {"s3": {"key": "a${b"}}},
        });
        let wanted = r#"moved {
              from = kubernetes_secret.old
              to   = kubernetes_secret.db["a"]
            }
            resource "kubernetes_secret" "db" {
              lifecycle {
                ignore_changes = [data]
              }
              metadata {
                labels    = { "a/b" = "c" }
                name      = "db"
                namespace = kubernetes_namespace.shop.id
              }
            }
            terraform {
              backend "s3" {
                key = "a$${b"
              }
            }
            "#;
        let hcl = as_hcl(&format!("\u{feff}{file}")).expect("JSON");
        assert!(say_the_same(&hcl, wanted), "{hcl}");
    }

    #[test]
    fn a_repeated_key_gives_both_blocks() {
        let json = r#"{"resource": {"a": {"b": {"size": 1e400}}, "a": {"c": {}}}, "resource": {"d": {"e": {}}}}"#;
        let blocks = outline(&as_hcl(json).expect("JSON")).expect("HCL");
        let labels: Vec<_> = blocks.iter().map(|block| block.labels.join(".")).collect();
        assert_eq!(labels, ["a.b", "a.c", "d.e"]);
    }

    #[test]
    fn any_string_gives_hcl_and_keeps_its_references() {
        let texts = [
            "${var.a}-${var.b[\"x\"]}",
            "one\n\"two\" ${var.c}\n",
            "${",
            "%{ if }",
            "<<A\n",
            "${a # b}",
        ];
        let file = json!({"locals": {"list": texts, "map": {"text": texts[1], "url": "https://${var.d}"}}});
        let found = references(&as_hcl(&file.to_string()).expect("JSON")).expect("HCL");
        let names: Vec<_> = found.iter().map(|it| it.selectors[1].to_string()).collect();
        assert_eq!(names, [".a", ".b", ".c", ".c", ".d"]);
    }
}
