//! Translating the nested blocks of the Helm provider's version 2 into the attributes of version 3.

use std::ops::Range;

use super::blocks::{Nested, indent_of, nested};
use super::names::Name;
use crate::hcl::{Edit, Entry, Reference, Selector, Shape, line_end, line_start, lines_with_heredocs, splice};
use crate::provider::HELM_RELEASE;
use crate::terraform::CodeFile;

/// A nested block's name, that of the attribute that it becomes, and whether that is a list.
type Change = (&'static str, &'static str, bool);

const OF_PROVIDER: [Change; 3] = [
    ("kubernetes", "kubernetes", false),
    ("experiments", "experiments", false),
    ("registry", "registries", true),
];
const OF_RELEASE: [Change; 4] = [
    ("set", "set", true),
    ("set_list", "set_list", true),
    ("set_sensitive", "set_sensitive", true),
    ("postrender", "postrender", false),
];

fn changes_of(block: &Entry) -> &'static [Change] {
    match (block.name.as_str(), block.labels.first().map(String::as_str)) {
        ("provider", Some("helm")) => &OF_PROVIDER,
        ("resource", Some(HELM_RELEASE)) | ("data", Some("helm_template")) => &OF_RELEASE,
        _ => &[],
    }
}

/// Whether version 3 would refuse the block as it is written.
pub(super) fn is_old(block: &Entry) -> bool {
    changes_of(block)
        .iter()
        .any(|(name, ..)| !nested(block, name).is_empty())
}

/// Whether version 2 would.
pub(super) fn is_current(block: &Entry) -> bool {
    let is_attribute = |name| block.child(name).is_some_and(|entry| entry.shape != Shape::Block);
    changes_of(block)
        .iter()
        .any(|(_, attribute, _)| is_attribute(attribute))
}

pub(super) fn is_release(block: &Entry) -> bool {
    Name::of_block(block).is_some_and(|name| name.resource_type == HELM_RELEASE)
}

/// What version 3 has no spelling for.
pub(super) fn why_refused(file: &CodeFile, block: &Entry) -> Option<String> {
    if !changes_of(block).is_empty() && !nested(block, "set_string").is_empty() {
        let place = file.file_and_line(block.span.start);
        return Some(format!(
            "version 3 has nothing for the set_string block of {place}; take that out first"
        ));
    }
    let keyring = keyring_of(block, &file.text)?;
    block
        .code("verify", &file.text)
        .is_none_or(|verify| verify == "false")
        .then(|| {
            let place = file.file_and_line(keyring.span.start);
            format!("version 3 refuses the keyring at {place}, which does nothing without verify; take it out first")
        })
}

fn keyring_of<'a>(block: &'a Entry, text: &str) -> Option<&'a Entry> {
    let is_set = |keyring: &&Entry| !matches!(&text[keyring.value.clone()], "null" | "\"\"");
    block.child("keyring").filter(is_set).filter(|_| is_release(block))
}

/// Version 3 refuses a keyring where `verify` turns out false, so the one must depend on the other.
pub(super) fn keyring_only_to_verify(block: &Entry, text: &str) -> Option<Edit> {
    let (keyring, verify) = (keyring_of(block, text)?, block.code("verify", text)?);
    let path = &text[keyring.value.clone()];
    let is_safe = verify == "true" || path.contains(verify) && path.ends_with(": null");
    (!is_safe).then(|| {
        (
            keyring.value.clone(),
            format!("coalesce({verify}, false) ? {path} : null"),
        )
    })
}

/// Whether a reference takes the first item of a release's `metadata`, as only version 2 allows.
pub(super) fn indexes_metadata(reference: &Reference) -> bool {
    let is_of_release =
        Name::at_start_of(&reference.selectors).is_some_and(|(name, _)| name.resource_type == HELM_RELEASE);
    let indexed = [Selector::Name("metadata".into()), Selector::Index(0)];
    is_of_release && reference.selectors.windows(2).any(|pair| pair == indexed)
}

pub(super) struct Translator<'a> {
    pub text: &'a str,
    pub references: &'a [Reference],
}

impl Translator<'_> {
    pub fn translate(&self, block: &Entry) -> Vec<Edit> {
        changes_of(block)
            .iter()
            .flat_map(|change| self.as_attribute(block, *change, &[]))
            .collect()
    }

    /// `renames` are the edits for the iterators of the dynamic blocks around it.
    fn as_attribute(&self, parent: &Entry, (name, attribute, is_list): Change, renames: &[Edit]) -> Vec<Edit> {
        let blocks = nested(parent, name);
        let Some(first) = blocks.first() else { return Vec::new() };
        let indent = indent_of(first.block, self.text);
        let value = match &blocks[..] {
            [only] if !is_list && only.is_dynamic() => format!("one({})", self.as_loop(only, name, renames)),
            [only] if !is_list => self.as_object(only.body, renames),
            [only] if only.is_dynamic() => self.as_loop(only, name, renames),
            _ => {
                let has_loop = blocks.iter().any(Nested::is_dynamic);
                let item = |(position, block): (usize, &Nested<'_>)| {
                    let code = match block.is_dynamic() {
                        true => self.as_loop(block, name, renames),
                        false if has_loop => format!("[{}]", self.as_object(block.body, renames)),
                        false => self.as_object(block.body, renames),
                    };
                    // The first one's comment stays above the attribute.
                    let comments = if position == 0 {
                        ""
                    } else {
                        &self.text[self.comments_above(block.block)]
                    };
                    indented(&format!("{comments}{indent}{code},\n"))
                };
                let items: String = blocks.iter().enumerate().map(item).collect();
                let [open, close] = if has_loop { ["concat(", ")"] } else { ["[", "]"] };
                format!("{open}\n{items}{indent}{close}")
            }
        };
        let mut edits = vec![(first.block.span.clone(), format!("{attribute} = {value}"))];
        edits.extend(
            blocks[1..]
                .iter()
                .map(|later| (self.with_its_lines(later.block), String::new())),
        );
        edits
    }

    /// A block's body reads as an object already, but for a block inside it.
    fn as_object(&self, body: &Entry, renames: &[Edit]) -> String {
        let mut edits = self.as_attribute(body, ("exec", "exec", false), renames);
        let inner: Vec<_> = edits.iter().map(|(range, _)| range.clone()).collect();
        edits.extend(
            renames
                .iter()
                .filter(|(range, _)| !inner.iter().any(|it| it.contains(&range.start)))
                .cloned(),
        );
        let brace = body.span.start + self.text[body.span.clone()].find('{').unwrap_or(0);
        self.edited(brace..body.span.end, edits)
    }

    fn as_loop(&self, dynamic: &Nested<'_>, name: &str, renames: &[Edit]) -> String {
        let iterator = dynamic.block.code("iterator", self.text).unwrap_or(name);
        let [key, value] = ["key", "value"].map(|part| format!("{iterator}_{part}"));
        let as_variable = |reference: &Reference| match &reference.selectors[..] {
            [Selector::Name(first), Selector::Name(part) | Selector::Key(part), ..] if first == iterator => {
                Some((reference.start..reference.ends[1], format!("{iterator}_{part}")))
            }
            _ => None,
        };
        let inside = self
            .references
            .iter()
            .filter(|reference| dynamic.body.span.contains(&reference.start));
        let own: Vec<_> = inside.filter_map(as_variable).collect();
        let variables = if own.iter().any(|(_, name)| *name == key) {
            format!("{key}, {value}")
        } else {
            value
        };
        let collection = dynamic
            .block
            .child("for_each")
            .map(|it| self.edited(it.value.clone(), renames.to_vec()));
        let collection = collection.unwrap_or_default();
        // The colon of a conditional would be hard to tell from that of the loop. `terraform fmt` sets no space here.
        let source = match collection.contains('?') {
            true => format!("in({collection})"),
            false => format!("in {collection}"),
        };

        let indent = indent_of(dynamic.block, self.text);
        let object = self.as_object(dynamic.body, &[renames, &own].concat());
        let comments: String = self
            .comments_around_content(dynamic)
            .map(|line| format!("{line}\n"))
            .collect();
        format!("[\n{comments}{indent}  for {variables} {source} : {object}\n{indent}]")
    }

    /// The comment lines of a dynamic block that are not part of its `for_each` or its `content`.
    fn comments_around_content<'a>(&'a self, dynamic: &Nested<'_>) -> impl Iterator<Item = &'a str> {
        let parts = dynamic
            .block
            .children
            .iter()
            .map(|child| (child.span.start, child.span.end));
        let starts = std::iter::once(dynamic.block.span.start).chain(parts.clone().map(|(_, end)| end));
        let ends = parts.map(|(start, _)| start).chain([dynamic.block.span.end]);
        let gaps: Vec<_> = starts.zip(ends).map(|(start, end)| &self.text[start..end]).collect();
        let comment = |line: &'a str| {
            let start = line.find('#').into_iter().chain(line.find("//")).min()?;
            Some(&line[line[..start].trim_end().len()..])
        };
        gaps.into_iter().flat_map(str::lines).filter_map(comment)
    }

    /// A part of the text, with those of the edits that lie in it.
    fn edited(&self, range: Range<usize>, edits: Vec<Edit>) -> String {
        let inside = edits.into_iter().filter(|(edit, _)| range.contains(&edit.start));
        let shifted = inside.map(|(edit, text)| (edit.start - range.start..edit.end - range.start, text));
        splice(&self.text[range.clone()], shifted.collect())
    }

    fn comments_above(&self, entry: &Entry) -> Range<usize> {
        let end = line_start(self.text, entry.span.start);
        let is_comment = |line: &&str| line.trim_start().starts_with('#') || line.trim_start().starts_with("//");
        let length: usize = self.text[..end]
            .split_inclusive('\n')
            .rev()
            .take_while(is_comment)
            .map(str::len)
            .sum();
        end - length..end
    }

    /// An entry with its comments above and a blank line before those. A comment after it stays.
    fn with_its_lines(&self, entry: &Entry) -> Range<usize> {
        let (start, end) = (self.comments_above(entry).start, line_end(self.text, entry.span.end));
        let start = start - usize::from(self.text[..start].ends_with("\n\n"));
        match self.text[entry.span.end..end].trim().is_empty() {
            true => start..end,
            false => start..entry.span.end,
        }
    }
}

/// Two columns deeper, but for the lines of a heredoc, whose spaces may be part of its text.
fn indented(text: &str) -> String {
    let line = |(line, heredoc): (&str, Option<&str>)| match heredoc.is_some() || line.trim().is_empty() {
        true => line.to_owned(),
        false => format!("  {line}"),
    };
    lines_with_heredocs(text).map(line).collect()
}
