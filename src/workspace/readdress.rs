//! Following a resource to its new address in every block that mentions it.

use crate::convert::Address;
use crate::hcl::{Edit, Entry, Shape, outline, quote, splice};

pub(super) struct Readdress {
    pub from: Address,
    /// `None` for a resource that Terraform lets go of.
    pub to: Option<Address>,
    /// The object's name, for references that can no longer be kept.
    pub name: String,
}

impl Readdress {
    pub fn is_rename(&self) -> bool {
        self.to.as_ref().is_some_and(|to| to.resource_type == self.from.resource_type)
    }

    fn in_code(&self, code: &str) -> String {
        let mut code = code.to_owned();
        if let Some(old) = self.from.name_expression() {
            code = replace_word(
                &code,
                &old,
                &self.to.as_ref().and_then(Address::name_expression).unwrap_or_else(|| quote(&self.name)),
            );
        }
        match &self.to {
            Some(to) => replace_word(&code, &self.from.to_string(), &to.to_string()),
            None => code,
        }
    }
}

/// The text with the addresses changed, or `None` if it mentions none of them.
pub(super) fn readdress(text: &str, moves: &[Readdress]) -> Option<String> {
    let moves: Vec<_> = moves.iter().filter(|moved| text.contains(&moved.from.label)).collect();
    let mut edits = Vec::new();
    let blocks = if moves.is_empty() { Vec::new() } else { outline(text).ok()? };
    for block in &blocks {
        // These speak of addresses as they were. An import's id has another shape in another form.
        let applying: Vec<_> = match block.name.as_str() {
            "moved" | "removed" => continue,
            "import" => moves.iter().copied().filter(|moved| moved.is_rename()).collect(),
            _ => moves.clone(),
        };
        let renamed = moves.iter().find(|moved| {
            moved.is_rename() && block.name == "resource" && block.labels.join(".") == moved.from.to_string()
        });
        if let Some((to, brace)) = renamed.and_then(|moved| moved.to.as_ref()).zip(text[block.span.clone()].find('{')) {
            edits.push((
                block.span.start..block.span.start + brace,
                format!("resource \"{}\" \"{}\" ", to.resource_type, to.label),
            ));
        }
        in_expressions(block, text, &applying, &mut edits);
    }
    (!edits.is_empty()).then(|| splice(text, edits))
}

fn in_expressions(entry: &Entry, text: &str, moves: &[&Readdress], edits: &mut Vec<Edit>) {
    let code = &text[entry.value.clone()];
    let is_plain_heredoc =
        code.trim_start_matches("chomp(").starts_with("<<") && !code.replace("$${", "").contains("${");
    if entry.shape == Shape::Other && !is_plain_heredoc {
        let changed = moves
            .iter()
            .filter(|moved| code.contains(&moved.from.label))
            .fold(code.to_owned(), |code, moved| moved.in_code(&code));
        if changed != code {
            edits.push((entry.value.clone(), changed));
        }
    }
    for child in &entry.children {
        in_expressions(child, text, moves, edits);
    }
}

fn replace_word(code: &str, word: &str, replacement: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let whole = code.match_indices(word).filter(|(at, _)| {
        !code[..*at].ends_with(|c| in_name(c) || c == '.') && !code[at + word.len()..].starts_with(in_name)
    });
    splice(code, whole.map(|(at, _)| (at..at + word.len(), replacement.into())).collect())
}
