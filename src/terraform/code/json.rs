//! Putting a `.tf.json` file as HCL, so that one reader serves both syntaxes. The result is read, and never saved.

use serde_json::Value;

use crate::hcl::{is_identifier, outline, quote};
use crate::object::{entries, items};

/// JSON has no blocks. These are the nested ones that Landfall looks into; any other reads as a map.
const NESTED_BLOCKS: [&str; 6] = [
    "backend",
    "cloud",
    "encryption",
    "lifecycle",
    "metadata",
    "required_providers",
];
const END_MARKER: &str = "END_OF_JSON_TEXT";

/// What a string means, which depends on where it stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    Literal,
    Template,
    /// Such as an address in a `moved` block.
    Code,
}

pub(super) fn as_hcl(json: &str) -> Result<String, serde_json::Error> {
    let file: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
    let blocks = objects(&file).flat_map(members).map(|(block_type, value)| {
        let strings = match block_type.as_str() {
            "variable" | "terraform" => Strings::Literal,
            _ => Strings::Template,
        };
        blocks(block_type, block_type, label_count(block_type), value, strings)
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
fn objects(value: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(value).chain(items(value)).filter(|it| it.is_object())
}

/// Without the key `//`, which is a comment.
fn members(body: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(body).filter(|(name, _)| is_identifier(name))
}

/// `head` is the block's type with the labels so far. Each label that is still due is one level of keys.
pub fn blocks(block_type: &str, head: &str, labels_due: usize, value: &Value, strings: Strings) -> String {
    if labels_due == 0 {
        let block = |body| format!("{head} {{\n{}}}\n", attributes(block_type, body, strings));
        return objects(value).map(block).collect();
    }
    let labelled = objects(value).flat_map(entries).map(|(label, inner)| {
        let head = format!("{head} {}", quote(label));
        blocks(block_type, &head, labels_due - 1, inner, strings)
    });
    labelled.collect()
}

fn attributes(block_type: &str, body: &Value, strings: Strings) -> String {
    let has_blocks = matches!(block_type, "resource" | "data" | "removed" | "terraform");
    let attribute = |(name, value): (&String, &Value)| {
        if has_blocks && NESTED_BLOCKS.contains(&name.as_str()) {
            return blocks(name, name, label_count(name), value, strings);
        }
        let strings = match (block_type, name.as_str()) {
            ("moved" | "removed" | "import", "from" | "to") | ("lifecycle", "ignore_changes") => Strings::Code,
            ("resource" | "data" | "import" | "module", "provider" | "depends_on") => Strings::Code,
            _ => strings,
        };
        format!("{name} = {}\n", expression(value, strings))
    };
    members(body).map(attribute).collect()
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
        // Terraform refuses such a template. Until then it is a value that cannot be told.
        _ => "unreadable()".into(),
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
