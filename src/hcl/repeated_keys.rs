//! A map that has a key twice. Terraform takes the last value, but the parser refuses it.

use std::collections::HashSet;

use hcl_edit::parser::Error;

use super::entry::Entry;

/// Each costs another reading of the file.
const MOST_IN_A_FILE: usize = 200;

/// Where the repeats stand that the parser was given under another name.
#[derive(Default)]
pub(super) struct RepeatedKeys {
    starts: HashSet<usize>,
    tries: usize,
}

impl RepeatedKeys {
    /// If the error is about a repeat, it changes that key's first letter, so that no byte moves.
    pub fn disguise(&mut self, error: &Error, text: &mut String) -> bool {
        let start = error.location().offset();
        let first = start + usize::from(text.as_bytes().get(start) == Some(&b'"'));
        let is_plain = text.as_bytes().get(first).is_some_and(u8::is_ascii_alphabetic);
        if !error.message().contains("redefined object key") || !is_plain || self.tries == MOST_IN_A_FILE {
            return false;
        }
        // The new name may be taken too, and then the next try gives another.
        let letter = char::from(b'A' + (self.tries % 26) as u8);
        text.replace_range(first..=first, &letter.to_string());
        self.starts.insert(start);
        self.tries += 1;
        true
    }

    /// Gives each repeat its name back, and drops the entry that it overrules.
    pub fn settle(&self, entries: &mut Vec<Entry>, text: &str) {
        if self.starts.is_empty() {
            return;
        }
        for mut entry in std::mem::take(entries) {
            self.settle(&mut entry.children, text);
            if self.starts.contains(&entry.span.start) {
                let first_letter = &text[entry.span.start..].trim_start_matches('"')[..1];
                entry.name = entry
                    .name
                    .get(1..)
                    .map_or(String::new(), |rest| format!("{first_letter}{rest}"));
                entries.retain(|earlier| earlier.name != entry.name);
            }
            entries.push(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::hcl::outline;

    #[test]
    fn the_last_value_of_a_repeated_key_counts() {
        let text = "a = {\n  team = \"x\"\n  Aeam = \"y\"\n  team = \"z\"\n  \"b/c\" = \"1\", \"b/c\" = \"2\"\n}\n";
        let map = &outline(text).expect("Terraform reads it")[0];
        let values = ["team", "Aeam", "b/c"].map(|key| map.text(key));
        assert_eq!(values, [Some("z"), Some("y"), Some("2")]);
        assert_eq!(map.children.len(), 3);
    }
}
