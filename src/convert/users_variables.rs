//! The sensitive variables that the user has declared in a folder, beside Landfall's.

use std::collections::HashMap;

/// By name, the texts that the folder's files or the environment give each. A variable may have none.
#[derive(Default)]
pub struct UsersVariables(pub HashMap<String, Vec<String>>);

impl UsersVariables {
    /// Whether some HCL, or the code of one expression, reads any of them.
    pub(super) fn is_read_in(&self, code: &str) -> bool {
        let is_part_of_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let mut names = code
            .split("var.")
            .skip(1)
            .filter_map(|rest| rest.split(|c| !is_part_of_name(c)).next());
        !self.0.is_empty() && names.any(|name| self.0.contains_key(name))
    }

    /// The variable that this code reads and nothing else, if it is known to have this text.
    pub(super) fn giving<'a>(&self, code: &'a str, text: &str) -> Option<&'a str> {
        let in_yaml = code
            .strip_prefix("${jsonencode(")
            .and_then(|rest| rest.strip_suffix(")}"));
        let name = in_yaml.unwrap_or(code).strip_prefix("var.")?;
        self.0.get(name)?.iter().any(|value| value == text).then_some(name)
    }
}
