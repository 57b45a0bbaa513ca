//! Learning the values of a root's sensitive variables, Landfall's and the user's, from wherever they are set.
//!
//! A file that cannot be read teaches nothing. Whoever goes on to use it says so.

use std::collections::HashSet;
use std::path::Path;

use super::base::Base;
use super::root::Root;
use crate::convert::UsersVariables;
use crate::files::SECRETS_FILE;
use crate::object::{scalars_in, spelling};
use crate::secret::SensitiveValues;
use crate::terraform::{Assignment, assignments_in, files_of_values, from_environment};

pub(super) fn learn(
    folder: &Path,
    root: &Root,
    base: &Base,
    sensitive: &mut SensitiveValues,
    users: &mut UsersVariables,
) {
    let path = folder.join(&root.path);
    let landfalls: HashSet<_> = base.sensitive_variables(&root.path).collect();
    let mut assignments = sensitive_declarations(root);
    assignments.retain(|(name, _)| !landfalls.contains(name.as_str()));
    for (name, _) in &assignments {
        users.0.entry(name.clone()).or_default();
    }

    let names: HashSet<_> = landfalls
        .iter()
        .copied()
        .chain(users.0.keys().map(String::as_str))
        .collect();
    assignments.extend(names.iter().filter_map(|name| from_environment(name)));
    let own_file = path.join(SECRETS_FILE);
    if !names.is_empty() {
        let others = files_of_values(&path).filter(|file| *file != own_file);
        let of_others = others.flat_map(|file| assignments_in(&file));
        assignments.extend(of_others.filter(|(name, _)| names.contains(name.as_str())));
    }
    assignments.extend(assignments_in(&own_file));

    for (name, value) in assignments {
        let scalars = scalars_in(&value).into_iter().filter(|(_, value)| !value.is_null());
        for (field, value) in scalars {
            let text = spelling(value);
            match (landfalls.contains(name.as_str()), field.last_key()) {
                (true, key) => sensitive.learn_entry(&key.unwrap_or(name.clone()), &text),
                (false, None) => sensitive.learn_credential(&text),
                // The user has called it sensitive, even if its key is one like `user`.
                (false, Some(key)) => [&key, &name].iter().for_each(|key| sensitive.learn_entry(key, &text)),
            }
            if let Some(texts) = users.0.get_mut(&name) {
                texts.push(text);
            }
        }
    }
}

/// Each sensitive variable that the root declares, with its default or a null.
fn sensitive_declarations(root: &Root) -> Vec<Assignment> {
    let mut declared = Vec::new();
    for (_, block, text) in root.entries().filter(|(_, block, _)| block.name == "variable") {
        let is_true = |attribute| block.code(attribute, text).is_some_and(|code| code.contains("true"));
        if let Some(name) = block
            .labels
            .first()
            .filter(|_| is_true("sensitive") || is_true("ephemeral"))
        {
            let default = block.child("default").map(|default| default.literal(text));
            declared.push((name.clone(), default.unwrap_or_default()));
        }
    }
    declared
}
