//! Printing a value as YAML that kubectl reads back unchanged, with the field of each line.

use std::fmt::Write;

use serde_json::Value;

use super::{FieldPath, entries_in_reading_order, is_nfc, scalar};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct YamlLine {
    pub text: String,
    pub field: FieldPath,
}

/// Prints the fields that `keep` accepts. Lines name fields by their place in `value`, whatever is left out.
pub fn print_yaml(value: &Value, keep: &dyn Fn(&FieldPath) -> bool) -> Vec<YamlLine> {
    let mut printer = Printer {
        lines: Vec::new(),
        keep,
    };
    printer.node(String::new(), 0, value, &FieldPath::default());
    printer.lines
}

struct Printer<'a> {
    lines: Vec<YamlLine>,
    keep: &'a dyn Fn(&FieldPath) -> bool,
}

impl Printer<'_> {
    /// `lead` is what stands before the value on its line: indentation, dashes and perhaps a key.
    fn node(&mut self, mut lead: String, indent: usize, value: &Value, path: &FieldPath) {
        let children: Vec<(String, &Value, FieldPath)> = match value {
            Value::Object(map) => entries_in_reading_order(map)
                .into_iter()
                .map(|(key, child)| (format!("{}: ", quote_yaml(key)), child, path.key(key)))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(index, child)| ("- ".into(), child, path.index(index)))
                .collect(),
            Value::String(text) if fits_block(text) => return self.block(lead, indent, text, path),
            Value::String(text) => return self.line(lead + &quote_yaml(text), path),
            other => return self.line(format!("{lead}{other}"), path),
        };
        let children: Vec<_> = children.into_iter().filter(|(_, _, path)| (self.keep)(path)).collect();
        if children.is_empty() {
            return self.line(lead + if value.is_array() { "[]" } else { "{}" }, path);
        }
        if lead.ends_with(": ") {
            lead.pop();
            self.line(std::mem::replace(&mut lead, " ".repeat(indent)), path);
        }
        for (label, child, child_path) in children {
            self.node(
                std::mem::replace(&mut lead, " ".repeat(indent)) + &label,
                indent + 2,
                child,
                &child_path,
            );
        }
    }

    fn block(&mut self, lead: String, indent: usize, text: &str, path: &FieldPath) {
        self.line(lead + if text.ends_with('\n') { "|" } else { "|-" }, path);
        for line in text.lines() {
            self.line(
                if line.is_empty() {
                    String::new()
                } else {
                    format!("{:indent$}{line}", "")
                },
                path,
            );
        }
    }

    fn line(&mut self, text: String, path: &FieldPath) {
        self.lines.push(YamlLine {
            text,
            field: path.clone(),
        });
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether a text is printed as a literal block, line by line.
pub fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.ends_with("\n\n")
        && is_nfc(text)
        && text
            .split('\n')
            .all(|line| !line.contains(needs_escape) && (line.is_empty() || !line.trim().is_empty()))
}

/// A string as a one-line scalar. Text that is not NFC is escaped, so that Terraform leaves it alone.
fn quote_yaml(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/' || c == '_')
        && !text.ends_with([' ', ':'])
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !text.contains(": ")
        && !text.contains(" #")
        && scalar::resolve(text).is_none()
        // Some readers take these for dates or for numbers in base 60.
        && !(text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(['-', ':']));
    if plain {
        return text.into();
    }
    // An accent after an escape such as `\n` would join that letter.
    let escape_all = !is_nfc(text) || text.contains(needs_escape) && !text.is_ascii();
    let mut quoted = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            '\n' => write!(quoted, "\\n"),
            '\t' => write!(quoted, "\\t"),
            '\u{10000}'.. if escape_all => write!(quoted, "\\U{:08x}", u32::from(c)),
            _ if needs_escape(c) || escape_all && !c.is_ascii() => write!(quoted, "\\u{:04x}", u32::from(c)),
            _ => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}

/// The whole value as one document.
pub fn yaml_text(value: &Value) -> String {
    print_yaml(value, &|_| true)
        .into_iter()
        .map(|line| line.text + "\n")
        .collect()
}
