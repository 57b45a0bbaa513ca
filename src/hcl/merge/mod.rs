//! A three-way merge of one block, field by field, spliced into the text that a person edited.

mod align;
mod comments;
mod lines;
mod siblings;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub use comments::added_comments;
pub use lines::merge_text;

use super::entry::{Entry, Shape};
use super::outline::{ParseError, outline};
use super::splice::{Edit, line_end, line_start, splice};
use align::align;
use comments::comments;
use siblings::{Keyed, content, is_repeatable, keeps_order, key_siblings};

/// The field of a clash that is not about one field.
pub const WHOLE: &str = "(all of it)";

/// Whose change stands where both changed the same field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Disk,
    Cluster,
}

/// A field that both sides changed. An absent text is a field that the side removed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clash {
    pub field: String,
    pub base: Option<String>,
    pub disk: Option<String>,
    pub cluster: Option<String>,
    /// Where the field stands in the block on disk.
    pub place: Option<Range<usize>>,
}

impl Clash {
    /// One that is not about a place in a block.
    pub fn between(field: &str, disk: Option<String>, cluster: Option<String>) -> Self {
        Self {
            field: field.into(),
            base: None,
            disk,
            cluster,
            place: None,
        }
    }
}

/// Carries the changes from `base` to `new` over to `disk`. Each holds the same block, but `base` may be empty,
/// and then any difference is a clash.
pub fn merge_blocks(
    base: &str,
    disk: &str,
    new: &str,
    pick: &dyn Fn(&Clash) -> Side,
) -> Result<(String, Vec<Clash>), ParseError> {
    Merge::new(base, disk, new, pick).run()
}

/// The changes from `base` to `new` that `disk` lacks, whether or not a merge could carry them over.
pub fn changes_not_on_disk(base: &str, disk: &str, new: &str) -> Result<Vec<Clash>, ParseError> {
    let merge = Merge {
        only_compares: true,
        ..Merge::new(base, disk, new, &|_| Side::Disk)
    };
    Ok(merge.run()?.1)
}

/// The base for the next merge: `new`, but for the fields whose clash is still open.
pub fn advance_base(base: &str, new: &str, open: &[String]) -> Result<String, ParseError> {
    let held = open.iter().map(String::as_str).collect();
    Ok(Merge {
        held,
        ..Merge::new(base, base, new, &|_| Side::Cluster)
    }
    .run()?
    .0)
}

/// Whether two blocks differ only in comments, spacing and the order of keys.
pub fn say_the_same(left: &str, right: &str) -> bool {
    let says = |text| Some(content(outline(text).ok()?.first()?, text));
    left == right || says(left).is_some_and(|said| Some(said) == says(right))
}

struct Merge<'a> {
    base: &'a str,
    disk: &'a str,
    new: &'a str,
    pick: &'a dyn Fn(&Clash) -> Side,
    /// Fields to leave as they are.
    held: HashSet<&'a str>,
    /// Counts every change as a clash.
    only_compares: bool,
    edits: Vec<Edit>,
    clashes: Vec<Clash>,
}

impl<'a> Merge<'a> {
    fn new(base: &'a str, disk: &'a str, new: &'a str, pick: &'a dyn Fn(&Clash) -> Side) -> Self {
        Self {
            base,
            disk,
            new,
            pick,
            held: HashSet::new(),
            only_compares: false,
            edits: Vec::new(),
            clashes: Vec::new(),
        }
    }

    fn run(mut self) -> Result<(String, Vec<Clash>), ParseError> {
        let (base, disk, new) = (outline(self.base)?, outline(self.disk)?, outline(self.new)?);
        if let (Some(disk), Some(new)) = (disk.first(), new.first()) {
            self.entry(base.first(), disk, new, "");
        }
        if self.edits.is_empty() {
            return Ok((self.disk.into(), self.clashes));
        }
        let merged = splice(self.disk, self.edits);
        let mut padding = Vec::new();
        align(&outline(&merged)?, &merged, &mut padding);
        Ok((splice(&merged, padding), self.clashes))
    }

    fn entry(&mut self, base: Option<&Entry>, disk: &Entry, new: &Entry, path: &str) {
        let (was, is, wanted) = (
            base.map(|base| content(base, self.base)),
            content(disk, self.disk),
            content(new, self.new),
        );
        if was.as_ref() == Some(&wanted) || is == wanted || self.is_held(path) {
            return;
        }
        // Two maps or blocks that both sides added can be joined, unless only position tells their entries apart.
        let inside = base
            .map(|base| &base.children[..])
            .or((!path.is_empty() && !disk.children.iter().any(is_repeatable)).then_some(&[]));
        let is_open = disk.shape == new.shape
            && has_a_line_for_each_child(disk, self.disk)
            && has_a_line_for_each_child(new, self.new);
        if let Some(inside) = inside.filter(|_| is_open) {
            let keyed = key_siblings([
                (inside, self.base),
                (&disk.children, self.disk),
                (&new.children, self.new),
            ]);
            if keeps_order(&keyed[0], &keyed[2]) {
                return self.children(&keyed, disk, new, path);
            }
        }
        let (on_disk, replacement) = (&self.disk[disk.value.clone()], &self.new[new.value.clone()]);
        let by_lines =
            || merge_text(&self.base[base?.value.clone()], on_disk, replacement).filter(|_| disk.children.is_empty());
        let merged = if was == Some(is) {
            Some(replacement.to_owned())
        } else {
            by_lines()
        };
        let merged = merged.filter(|_| !self.only_compares);
        let takes_clusters = merged.is_none() && self.clash(path, [base, Some(disk), Some(new)]) == Side::Cluster;
        if let Some(text) = merged.or(takes_clusters.then(|| replacement.into())) {
            let start = line_start(self.disk, disk.span.start);
            self.edits
                .push((start..start, self.rescued_comments(disk, disk.value.clone(), &text)));
            self.edits.push((disk.value.clone(), text));
        }
    }

    fn children(&mut self, [base, disk_order, new_order]: &[Keyed<'_>; 3], disk: &Entry, new: &Entry, path: &str) {
        let [base, on_disk, wanted] = [base, disk_order, new_order].map(|keyed| {
            keyed
                .iter()
                .map(|(key, entry)| (key, *entry))
                .collect::<HashMap<_, _>>()
        });
        let child_path = |key: &str| {
            [
                path,
                if path.is_empty() || key.starts_with('[') {
                    ""
                } else {
                    "."
                },
                key,
            ]
            .concat()
        };
        let mut insert_at = line_end(self.disk, disk.value.start);
        let mut previous_end = new.value.start;
        for (key, entry) in new_order {
            let (was, path) = (base.get(key).copied(), child_path(key));
            if let Some(present) = on_disk.get(key) {
                self.entry(was, present, entry, &path);
                insert_at = line_end(self.disk, present.span.end);
            } else if self.should_add(was, entry, &path) {
                // From the end of the entry before it, so that its comment and its blank line come along.
                let lines = line_end(self.new, previous_end)..line_end(self.new, entry.span.end);
                self.edits.push((insert_at..insert_at, self.new[lines].into()));
            }
            previous_end = entry.span.end;
        }
        let mut last_stays = true;
        for (key, present) in disk_order {
            let gone_from_cluster = base.get(key).filter(|_| !wanted.contains_key(key));
            last_stays = !gone_from_cluster.is_some_and(|was| self.should_remove(was, present, &child_path(key)));
            if !last_stays {
                let (start, end) = (
                    line_start(self.disk, present.span.start),
                    line_end(self.disk, present.span.end),
                );
                let comments = self.rescued_comments(present, start..end, "");
                let blank_line = usize::from(comments.is_empty() && self.disk[..start].ends_with("\n\n"));
                self.edits.push((start - blank_line..end, comments));
            }
        }
        let lacks_comma = |last: &&Entry| !self.disk[last.span.end..disk.value.end].trim_start().starts_with(',');
        if let Some(last) = disk
            .children
            .last()
            .filter(lacks_comma)
            .filter(|_| disk.shape == Shape::List && last_stays)
        {
            self.edits.push((last.span.end..last.span.end, ",".into()));
        }
    }

    /// For an entry that the cluster has and the disk has not. One that a person deleted stays so, unless it changed.
    fn should_add(&mut self, base: Option<&Entry>, new: &Entry, path: &str) -> bool {
        match base {
            _ if self.is_held(path) => false,
            None if !self.only_compares => true,
            Some(base) if content(base, self.base) == content(new, self.new) => false,
            _ => self.clash(path, [base, None, Some(new)]) == Side::Cluster,
        }
    }

    /// For an entry that has left the cluster.
    fn should_remove(&mut self, base: &Entry, disk: &Entry, path: &str) -> bool {
        if self.is_held(path) {
            return false;
        }
        let is_unedited = content(base, self.base) == content(disk, self.disk);
        is_unedited && !self.only_compares || self.clash(path, [Some(base), Some(disk), None]) == Side::Cluster
    }

    /// People's comments in text that is about to go, as lines at the entry's indentation.
    fn rescued_comments(&self, entry: &Entry, going: Range<usize>, coming: &str) -> String {
        let line = &self.disk[line_start(self.disk, entry.span.start)..];
        let indentation = &line[..line.len() - line.trim_start().len()];
        let theirs = comments(going, self.disk)
            .into_iter()
            .filter(|comment| !self.base.contains(comment) && !coming.contains(comment));
        theirs.map(|comment| format!("{indentation}{comment}\n")).collect()
    }

    fn is_held(&self, path: &str) -> bool {
        self.held.contains(if path.is_empty() { WHOLE } else { path })
    }

    fn clash(&mut self, path: &str, [base, disk, new]: [Option<&Entry>; 3]) -> Side {
        let field = if path.is_empty() { WHOLE } else { path };
        let text = |entry: Option<&Entry>, source: &str| entry.map(|entry| source[entry.span.clone()].to_owned());
        let clash = Clash {
            field: field.into(),
            base: text(base, self.base),
            disk: text(disk, self.disk),
            cluster: text(new, self.new),
            place: disk.map(|entry| entry.span.clone()),
        };
        let side = (self.pick)(&clash);
        self.clashes.push(clash);
        side
    }
}

fn has_a_line_for_each_child(entry: &Entry, source: &str) -> bool {
    let ends = std::iter::once(entry.value.start).chain(entry.children.iter().map(|child| child.span.end));
    let starts = entry
        .children
        .iter()
        .map(|child| child.span.start)
        .chain([entry.value.end]);
    matches!(entry.shape, Shape::Block | Shape::Map | Shape::List)
        && ends.zip(starts).all(|(end, start)| source[end..start].contains('\n'))
}
