//! Keeping sensitive values out of the objects and the HCL that are shown, until they are asked for.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::convert::{Conversion, holds_secret_copy};
use crate::hcl::{Entry, outline, splice};
use crate::object::{FieldPath, LAST_APPLIED, Object, decoded_text, entries, texts_in};
use crate::provider::WriteOnly;
use crate::secret::{MASK, SensitiveValues};

/// The fields of an object that hold a secret value, or a copy of one.
pub fn secret_fields(object: &Object) -> Vec<FieldPath> {
    if let Some(release) = object.release() {
        return release.credentials().iter().map(FieldPath::among_values).collect();
    }
    if !object.id.is_secret() {
        return Vec::new();
    }
    let mut fields = Vec::new();
    for part in ["data", "stringData"] {
        match &object.body[part] {
            Value::Null => {}
            Value::Object(values) => fields.extend(values.keys().map(|key| FieldPath::from(part).key(key))),
            _ => fields.push(part.into()),
        }
    }
    let copies =
        entries(&object.metadata()["annotations"]).filter(|(key, it)| *key == LAST_APPLIED || holds_secret_copy(it));
    fields.extend(copies.map(|(key, _)| FieldPath::from("metadata.annotations").key(key)));
    fields
}

/// Whether sensitive values are shown, and which they are if not.
#[derive(Clone, Copy)]
pub enum Visibility<'a> {
    Revealed,
    Masked(&'a SensitiveValues),
}

impl<'a> Visibility<'a> {
    pub fn of(revealed: bool, sensitive: &'a SensitiveValues) -> Self {
        if revealed {
            Self::Revealed
        } else {
            Self::Masked(sensitive)
        }
    }

    pub fn is_revealed(self) -> bool {
        matches!(self, Self::Revealed)
    }

    /// A version of the object's body with its secret values masked, or else decoded.
    pub fn body(self, object: &Object, conversion: &Conversion, mut body: Value) -> Value {
        for field in secret_fields(object) {
            let Some(value) = field.get_mut(&mut body) else {
                continue;
            };
            let decoded = || decoded_text(value.as_str()?);
            if !self.is_revealed() {
                *value = MASK.into();
            } else if let Some(text) = decoded().filter(|_| FieldPath::from("data").covers(&field)) {
                *value = text.into();
            }
        }
        if let Self::Masked(sensitive) = self {
            let mut of_variables = SensitiveValues::default();
            for value in conversion
                .variables
                .iter()
                .filter(|variable| variable.is_sensitive)
                .filter_map(|variable| variable.value.as_str())
            {
                of_variables.learn_credential(value);
                // It may be too short to search for, but a field that has just this value is the variable's.
                texts_in(&body, &|text| text == value)
                    .iter()
                    .for_each(|field| field.set(&mut body, MASK.into()));
            }
            of_variables.mask_value(&mut body);
            sensitive.mask_value(&mut body);
        }
        body
    }

    pub fn hcl(self, text: &str) -> String {
        match self {
            Self::Revealed => text.to_owned(),
            Self::Masked(sensitive) => sensitive.mask(&mask_hcl(text)).into_owned(),
        }
    }
}

/// Landfall writes variables, but a person may have put values into a Secret's block.
fn mask_hcl(text: &str) -> String {
    if !text.contains("Secret") && !text.contains("kubernetes_secret") {
        return text.into();
    }
    let blocks = outline(text).unwrap_or_default();
    let is_secret = |block: &&Entry| {
        let says_so = |line: &str| {
            line.split([' ', '"', ':', '=', ','])
                .filter(|word| !word.is_empty())
                .eq(["kind", "Secret"])
        };
        block
            .labels
            .first()
            .is_some_and(|label| label.starts_with("kubernetes_secret"))
            || text[block.span.clone()].lines().any(says_so)
    };
    let mut edits = Vec::new();
    let mut open: Vec<_> = blocks.iter().filter(is_secret).map(|block| (block, false)).collect();
    while let Some((entry, in_data)) = open.pop() {
        let is_write_only = WriteOnly::ALL.iter().any(|it| it.values == entry.name);
        let in_data = in_data || is_write_only || matches!(entry.name.as_str(), "data" | "binary_data" | "stringData");
        let code = &text[entry.value.clone()];
        if !entry.children.is_empty() {
            open.extend(entry.children.iter().map(|child| (child, in_data)));
        } else if entry.name == "yaml_body" {
            edits.push((entry.value.clone(), mask_yaml(code)));
        } else if (in_data
            || entry.name == LAST_APPLIED
            || holds_secret_copy(&code.replace("\\\"", "\"").trim_matches('"').into()))
            && !is_variable(code)
        {
            edits.push((entry.value.clone(), format!("\"{MASK}\"")));
        }
    }
    splice(text, edits)
}

fn is_variable(code: &str) -> bool {
    code.trim_start_matches("base64encode(").starts_with("var.") && !code.contains('\n')
}

/// The key of a Secret's values, in YAML or in the argument of `yamlencode`.
const VALUES_KEY: &str = r#"(?-u:\b)(data|stringData)"? *[:=] *"#;
static VALUES_BELOW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{VALUES_KEY}\{{? *(#.*)?\r?$")).expect("the pattern is valid"));
static VALUES_ON_ONE_LINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{VALUES_KEY}\{{")).expect("the pattern is valid"));

fn mask_yaml(heredoc: &str) -> String {
    let mut data_indent = None;
    let lines = heredoc.split('\n').map(|line| {
        let indent = line.len() - line.trim_start().len();
        data_indent = data_indent.filter(|outer| indent > *outer || line.trim().is_empty());
        if data_indent.is_none() && VALUES_BELOW.is_match(line) {
            data_indent = Some(indent);
        } else if data_indent.is_some() && !line.contains("var.") {
            return format!("{}{MASK}", &line[..indent]);
        } else if let Some(opening) = VALUES_ON_ONE_LINE.find(line) {
            return format!("{}{MASK}", &line[..opening.end()]);
        }
        line.to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_someone_wrote_into_a_block_is_masked_and_a_variable_is_not() {
        let typed =
            "resource \"kubernetes_secret_v1\" \"a\" {\n  data = {\n    one = \"hunter2\"\n    two = var.a\n  }\n}\n";
        assert_eq!(mask_hcl(typed), typed.replace("hunter2", MASK));
        let yaml = "resource \"kubectl_manifest\" \"a\" {\n  yaml_body = <<-Y\n    kind: Secret\n    data:\n      one: hunter2\n    type: Opaque\n  Y\n}\n";
        assert_eq!(mask_hcl(yaml), yaml.replace("one: hunter2", MASK));
        for (usual, spelt) in [
            ("data:\n      one: hunter2", "stringData: {one: hunter2}"),
            ("data:", "data: # mine"),
            ("data:", "data:\n      user-data:"),
        ] {
            assert!(!mask_hcl(&yaml.replace(usual, spelt)).contains("hunter2"), "{spelt}");
        }
        let encoded = "resource \"kubectl_manifest\" \"a\" {\n  yaml_body = yamlencode({\n    kind = \"Secret\"\n    stringData = {\n      one = \"hunter2\"\n    }\n  })\n}\n";
        assert!(!mask_hcl(encoded).contains("hunter2"));
        assert!(!mask_hcl(&typed.replace("  data =", "  binary_data_wo =")).contains("hunter2"));
        let config_map = typed.replace("kubernetes_secret_v1", "kubernetes_config_map_v1") + "# secret\n";
        assert_eq!(mask_hcl(&config_map), config_map);
    }
}
