//! `secrets.auto.tfvars`, the one file that holds sensitive values.
//!
//! No copy or hash of a value is kept, so there is no base to merge against. Instead Landfall gives the file a
//! telltale modification time, which any editor replaces. While it has that time, it holds nobody's edit.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

use super::WorkspaceError;
use super::scaffold::{GIT_IGNORE, lets_in_secrets};
use crate::convert::Variable;
use crate::files::{FileChange, FileError, SECRETS_FILE, git, is_unedited, read};
use crate::hcl::{Entry, Expr, Node, Shape, line_end, outline, print, quote, splice};
use crate::object::entries;

const HEADER: &str = "# Secret values. Never commit this file.\n";

/// `settle` gives the value of each variable that the file sets otherwise. It hears whether someone has edited the file.
pub(super) fn update(
    folder: &Path,
    root: &str,
    variables: &[&Variable],
    retired: &[String],
    settle: &mut dyn FnMut(&Variable, &Value, bool) -> Value,
) -> Result<FileChange, WorkspaceError> {
    let path = folder.join(root).join(SECRETS_FILE);
    let before = read(&path)?;
    let text = before.as_deref().unwrap_or(HEADER).trim_start_matches('\u{feff}');
    // The parser's own message could quote a value.
    let on_disk = outline(text).map_err(|error| FileError::Syntax {
        path: path.clone(),
        line: error.line,
        column: error.column,
        problem: "the line is not shown".into(),
    })?;
    let on_disk: HashMap<_, _> = on_disk.iter().map(|entry| (entry.name.as_str(), entry)).collect();
    let unedited = before.is_none() || is_unedited(&path);

    let (mut edits, mut appended) = (Vec::new(), String::new());
    for variable in variables {
        let Some(entry) = on_disk.get(variable.name.as_str()) else {
            appended += &format!("\n{}", assignment(&variable.name, &variable.value));
            continue;
        };
        let present = value_of(entry);
        let settled = (present != variable.value).then(|| settle(variable, &present, !unedited));
        if let Some(value) = settled.filter(|value| *value != present) {
            let text = assignment(&variable.name, &value);
            edits.push((entry.span.clone(), text.trim_end().to_owned()));
        }
    }
    for entry in retired
        .iter()
        .filter_map(|name| on_disk.get(name.as_str()))
        .filter(|_| unedited)
    {
        let blank_line = usize::from(text[..entry.span.start].ends_with("\n\n"));
        edits.push((
            entry.span.start - blank_line..line_end(text, entry.span.end),
            String::new(),
        ));
    }
    let after = if edits.is_empty() && appended.is_empty() {
        before.clone()
    } else {
        Some(splice(text, edits) + &appended)
    };
    if after != before {
        refuse_to_expose(&path, root)?;
    }
    Ok(FileChange {
        unedited,
        ..FileChange::new(format!("{root}{SECRETS_FILE}"), before, after)
    })
}

/// The save adds a rule to the folder's `.gitignore`. That does not cover a file that git tracks already, the one that a
/// link leads to, or one that an inner root's own `.gitignore` lets in.
fn refuse_to_expose(path: &Path, root: &str) -> Result<(), WorkspaceError> {
    let own_rules = read(&path.with_file_name(GIT_IGNORE))?.unwrap_or_default();
    let is_let_in = !root.is_empty() && own_rules.lines().any(lets_in_secrets);
    let escapes_the_rule = path.is_symlink() || is_let_in;
    if git::tracks(path) || escapes_the_rule && git::would_add(path) {
        return Err(WorkspaceError::NotIgnored(path.into()));
    }
    match git::distrusts(path) {
        true => Err(WorkspaceError::GitDistrusts(path.into())),
        false => Ok(()),
    }
}

/// The variables that a file of values sets.
pub(super) fn names_in(text: &str) -> HashSet<String> {
    let entries = outline(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    entries.into_iter().map(|entry| entry.name).collect()
}

/// Always in quotes, which read back as exactly the value.
fn assignment(name: &str, value: &Value) -> String {
    let literal = |value: &Value| Expr::Code(quote(value.as_str().unwrap_or_default()));
    let value = match value {
        map @ Value::Object(_) => Expr::Map(
            entries(map)
                .map(|(key, value)| Node::new(key, literal(value)))
                .collect(),
        ),
        text => literal(text),
    };
    print(&Node::new(name, value)).text
}

fn value_of(entry: &Entry) -> Value {
    match &entry.shape {
        Shape::Text(text) => text.as_str().into(),
        Shape::Map => entry
            .children
            .iter()
            .map(|child| (child.name.clone(), value_of(child)))
            .collect(),
        _ => Value::Null,
    }
}
