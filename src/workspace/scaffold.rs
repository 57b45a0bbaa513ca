//! What a root module needs besides its resources and providers: their versions, and git's rules.

use std::collections::BTreeSet;

use globset::Glob;
use serde_json::json;

use super::edits::{PendingEdits, in_json};
use super::root::Root;
use crate::diagnostic::Diagnostic;
use crate::files::SECRETS_FILE;
use crate::hcl::{Expr, Node, line_end, print};
use crate::provider::Provider;

pub(super) const GIT_IGNORE: &str = ".gitignore";
pub(super) const GIT_ATTRIBUTES: &str = ".gitattributes";
/// Git's files, each with the rules that it needs. Terraform takes the line ends of a heredoc or a file as they are.
pub(super) const GIT_FILES: [(&str, &[&str]); 2] = [
    (
        GIT_IGNORE,
        &[
            "secrets.auto.tfvars",
            ".terraform/",
            "*.tfstate",
            "*.tfstate.*",
            "*.tfplan",
            "tfplan",
            "crash.log",
        ],
    ),
    (
        GIT_ATTRIBUTES,
        &[
            "*.tf text eol=lf",
            "*.tofu text eol=lf",
            "**/files/** -text",
            // GitHub and GitLab fold such a file away in a review.
            ".landfall/base*.json linguist-generated gitlab-generated",
        ],
    ),
];

/// For a folder with releases. To Terraform, a values file with other line ends is a change, and so an upgrade.
pub(super) const RELEASE_ATTRIBUTES: [&str; 2] = ["**/values/*.yaml text eol=lf", "**/charts/** -text"];

/// The `terraform` block of a module that has none yet.
pub fn versions_block(needed: &BTreeSet<Provider>) -> String {
    let providers = Node::block("required_providers", requirements(needed));
    let version = Node::text("required_version", ">= 1.7");
    print(&Node::block("terraform", vec![version, providers])).text
}

fn requirements(needed: &BTreeSet<Provider>) -> Vec<Node> {
    let requirement = |provider: &Provider| {
        let entries = vec![
            Node::text("source", provider.source()),
            Node::text("version", provider.constraint()),
        ];
        Node::new(provider.name(), Expr::Map(entries))
    };
    let mut requirements: Vec<_> = needed.iter().map(requirement).collect();
    requirements.dedup_by(|next, first| next.name == first.name);
    requirements
}

/// A module may have only one `required_providers`, so an existing one is extended. One in JSON cannot be, so what it
/// lacks is given back.
pub(super) fn require(root: &Root, edits: &mut PendingEdits, needed: &BTreeSet<Provider>) -> Option<Diagnostic> {
    let existing = root
        .entries()
        .filter(|(_, entry, _)| entry.name == "terraform")
        .find_map(|(file, entry, text)| Some((file, entry.child("required_providers")?, text)));
    let Some((file, block, text)) = existing else {
        edits.append_shared(root, "versions.tf", &versions_block(needed));
        return None;
    };
    if root.json_files.contains_key(file) {
        let lacking = needed.iter().filter(|provider| block.child(provider.name()).is_none());
        let entry = |it: &Provider| {
            format!(
                "{:?}: {}",
                it.name(),
                json!({"source": it.source(), "version": it.constraint()})
            )
        };
        let entries = Vec::from_iter(BTreeSet::from_iter(lacking.map(entry))).join(", ");
        return (!entries.is_empty()).then(|| in_json(root, file, &format!("add {entries} to its required_providers")));
    }
    let missing = requirements(needed)
        .into_iter()
        .filter(|requirement| block.child(&requirement.name).is_none())
        .map(|requirement| print(&requirement).text);
    let added: String = missing
        .flat_map(|entry| entry.lines().map(|line| format!("    {line}\n")).collect::<Vec<_>>())
        .collect();
    match block
        .children
        .last()
        .filter(|last| text[last.span.end..block.span.end].contains('\n'))
    {
        _ if added.is_empty() => {}
        Some(last) => edits.insert(
            file,
            line_end(text, last.span.end)..line_end(text, last.span.end),
            added,
        ),
        None => {
            let kept: String = block
                .children
                .iter()
                .map(|child| format!("    {}\n", &text[child.span.clone()]))
                .collect();
            edits.insert(
                file,
                block.span.clone(),
                format!("required_providers {{\n{kept}{added}  }}"),
            );
        }
    }
    None
}

/// Whether a line of a `.gitignore` is an exception that may take in the file of secret values, in whichever root.
pub(super) fn lets_in_secrets(line: &str) -> bool {
    let name = line
        .trim()
        .strip_prefix('!')
        .and_then(|pattern| pattern.rsplit('/').next());
    let glob = name.and_then(|name| Glob::new(name).ok());
    glob.is_some_and(|glob| glob.compile_matcher().is_match(SECRETS_FILE))
}

/// The file with the rules that it lacks.
pub(super) fn with_rules(existing: Option<&str>, rules: &[&str]) -> String {
    let existing = existing.unwrap_or_default();
    let line_end = if existing.contains("\r\n") { "\r\n" } else { "\n" };
    // The last rule that matches a file counts, so one that a later `!` may undo is given again.
    let is_missing = |rule: &&&str| {
        let undoes_it = |line: &str| **rule == SECRETS_FILE && lets_in_secrets(line);
        let last_word = existing
            .lines()
            .map(str::trim)
            .rfind(|line| line == *rule || undoes_it(line));
        last_word != Some(rule)
    };
    let missing: String = rules
        .iter()
        .filter(is_missing)
        .map(|rule| format!("{rule}{line_end}"))
        .collect();
    let separator = if missing.is_empty() || existing.is_empty() || existing.ends_with('\n') {
        ""
    } else {
        line_end
    };
    format!("{existing}{separator}{missing}")
}
