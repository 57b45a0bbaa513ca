//! A three-way merge of one block, field by field, spliced into the text that a person edited.

use std::collections::HashMap;
use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::outline::{Entry, ParseError, Shape, outline};
use super::splice::{Edit, line_end, line_start, splice};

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
    pub disk: Option<String>,
    pub cluster: Option<String>,
}

/// Carries the changes from `base` to `new` over to `disk`. Each holds the same block or attribute,
/// but `base` may be empty, and then every difference is a clash.
pub fn merge_blocks(
    base: &str,
    disk: &str,
    new: &str,
    pick: &dyn Fn(&str) -> Side,
) -> Result<(String, Vec<Clash>), ParseError> {
    let (base_tree, disk_tree, new_tree) = (outline(base)?, outline(disk)?, outline(new)?);
    let mut merge = Merge { base, disk, new, pick, edits: Vec::new(), clashes: Vec::new() };
    if let (Some(disk), Some(new)) = (disk_tree.first(), new_tree.first()) {
        merge.entry(base_tree.first(), disk, new, "");
    }
    if merge.edits.is_empty() {
        return Ok((disk.into(), merge.clashes));
    }
    let merged = splice(disk, merge.edits);
    let mut padding = Vec::new();
    align(&outline(&merged)?, &merged, &mut padding);
    Ok((splice(&merged, padding), merge.clashes))
}

/// Whether two blocks differ only in comments, spacing and the order of keys.
pub fn say_the_same(left: &str, right: &str) -> bool {
    let first = |text| outline(text).ok()?.into_iter().next();
    left == right || first(left).zip(first(right)).is_some_and(|(one, other)| same(&one, left, &other, right))
}

/// A three-way merge by lines. `None` where both sides changed the same ones.
pub fn merge_text(base: &str, disk: &str, new: &str) -> Option<String> {
    let [base, disk, new] = [base, disk, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let hunks = |changed: &[&str]| -> Vec<(Range<usize>, String)> {
        similar::capture_diff_slices(similar::Algorithm::Myers, &base, changed)
            .iter()
            .filter(|op| op.tag() != similar::DiffTag::Equal)
            .map(|op| (op.old_range(), changed[op.new_range()].concat()))
            .collect()
    };
    let mut all = [hunks(&disk), hunks(&new)].concat();
    all.sort_by_key(|(lines, _)| (lines.start, lines.end));
    all.dedup();
    if all.windows(2).any(|pair| pair[0].0.end > pair[1].0.start || pair[0].0 == pair[1].0) {
        return None;
    }
    let (mut merged, mut next) = (String::new(), 0);
    for (lines, text) in all {
        merged += &(base[next..lines.start].concat() + &text);
        next = lines.end;
    }
    Some(merged + &base[next..].concat())
}

struct Merge<'a> {
    base: &'a str,
    disk: &'a str,
    new: &'a str,
    pick: &'a dyn Fn(&str) -> Side,
    edits: Vec<Edit>,
    clashes: Vec<Clash>,
}

impl Merge<'_> {
    fn entry(&mut self, base: Option<&Entry>, disk: &Entry, new: &Entry, path: &str) {
        if base.is_some_and(|base| same(base, self.base, new, self.new)) || same(disk, self.disk, new, self.new) {
            return;
        }
        let base_children = base.map_or(&[][..], |base| &base.children);
        let untouched = base.is_some_and(|base| same(base, self.base, disk, self.disk));
        // Items without names are told apart by position, which means nothing once one was added or removed.
        let comparable = disk.shape != Shape::List
            || [base_children, &disk.children, &new.children]
                .iter()
                .all(|items| items.iter().all(|item| item.text("name").is_some()))
            || base_children.len() == disk.children.len() && base_children.len() == new.children.len();
        if disk.shape == new.shape
            && comparable
            && has_a_line_for_each_child(disk, self.disk)
            && has_a_line_for_each_child(new, self.new)
            && keeps_order(base_children, &new.children)
            && (untouched || unnamed_blocks_line_up(base_children, &disk.children, &new.children))
        {
            return self.children(base_children, disk, new, path);
        }
        let (on_disk, replacement) = (&self.disk[disk.value.clone()], &self.new[new.value.clone()]);
        let by_lines =
            || merge_text(&self.base[base?.value.clone()], on_disk, replacement).filter(|_| disk.children.is_empty());
        if let Some(text) = if untouched { Some(replacement.to_owned()) } else { by_lines() } {
            self.edits.push((disk.value.clone(), text));
        } else if self.clash(path, Some(disk), Some(new)) == Side::Cluster {
            self.edits.push((disk.value.clone(), replacement.into()));
        }
    }

    fn children(&mut self, base: &[Entry], disk: &Entry, new: &Entry, path: &str) {
        let base: HashMap<_, _> = keyed(base).into_iter().collect();
        let (disk_order, new_order) = (keyed(&disk.children), keyed(&new.children));
        let on_disk: HashMap<_, _> = disk_order.iter().cloned().collect();
        let wanted: HashMap<_, _> = new_order.iter().cloned().collect();
        let child_path = |key: &str| {
            if path.is_empty() || key.starts_with('[') { format!("{path}{key}") } else { format!("{path}.{key}") }
        };
        let mut insert_at = line_end(self.disk, disk.value.start);
        let mut previous: Option<&Entry> = None;
        for (key, entry) in &new_order {
            let was = base.get(key).copied();
            if let Some(present) = on_disk.get(key) {
                self.entry(was, present, entry, &child_path(key));
                insert_at = line_end(self.disk, present.span.end);
            } else if was.is_none_or(|was| {
                !same(was, self.base, entry, self.new)
                    && self.clash(&child_path(key), None, Some(entry)) == Side::Cluster
            }) {
                // From the end of the entry before it, so that its comment and its blank line come along.
                let from = line_end(self.new, previous.map_or(new.value.start, |previous| previous.span.end));
                self.edits.push((insert_at..insert_at, self.new[from..line_end(self.new, entry.span.end)].into()));
            }
            previous = Some(entry);
        }
        for (key, present) in disk_order.iter().filter(|(key, _)| !wanted.contains_key(key)) {
            if base.get(key).is_some_and(|was| {
                same(was, self.base, present, self.disk)
                    || self.clash(&child_path(key), Some(present), None) == Side::Cluster
            }) {
                let start = line_start(self.disk, present.span.start);
                let blank_line = usize::from(self.disk[..start].ends_with("\n\n"));
                self.edits.push((start - blank_line..line_end(self.disk, present.span.end), String::new()));
            }
        }
        if disk.shape == Shape::List
            && let Some(last) = disk.children.last().filter(|last| {
                wanted.contains_key(&disk_order[disk_order.len() - 1].0)
                    && !self.disk[last.span.end..disk.value.end].contains(',')
            })
        {
            self.edits.push((last.span.end..last.span.end, ",".into()));
        }
    }

    fn clash(&mut self, field: &str, disk: Option<&Entry>, new: Option<&Entry>) -> Side {
        let text = |entry: Option<&Entry>, source: &str| entry.map(|entry| source[entry.span.clone()].to_owned());
        self.clashes.push(Clash { field: field.into(), disk: text(disk, self.disk), cluster: text(new, self.new) });
        (self.pick)(field)
    }
}

/// Each entry with what identifies it among its siblings: its name, and the `name` in it or else its position.
fn keyed(entries: &[Entry]) -> Vec<(String, &Entry)> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    entries
        .iter()
        .map(|entry| {
            let stem = match entry.text("name").filter(|_| is_repeatable(entry) && entry.name != "metadata") {
                Some(name) => format!("{}[{name}]", entry.name),
                None => entry.name.clone(),
            };
            let position = seen.entry(stem.clone()).and_modify(|position| *position += 1).or_default();
            (if *position == 0 && !stem.is_empty() { stem } else { format!("{stem}[{position}]") }, entry)
        })
        .collect()
}

fn is_repeatable(entry: &Entry) -> bool {
    entry.shape == Shape::Block || entry.name.is_empty()
}

/// Whether no side added or removed one of several blocks that only their position tells apart.
fn unnamed_blocks_line_up(base: &[Entry], disk: &[Entry], new: &[Entry]) -> bool {
    let mut counts: HashMap<&str, [usize; 3]> = HashMap::new();
    for (side, entries) in [base, disk, new].into_iter().enumerate() {
        for entry in entries.iter().filter(|entry| entry.shape == Shape::Block && entry.text("name").is_none()) {
            counts.entry(&entry.name).or_default()[side] += 1;
        }
    }
    counts.values().all(|[base, disk, new]| *base <= 1 && *disk <= 1 && *new <= 1 || base == new && base <= disk)
}

/// Order matters among list items and among blocks of one type, and a merge by key would not carry a new one over.
fn keeps_order(base: &[Entry], new: &[Entry]) -> bool {
    let places: HashMap<_, _> = keyed(base).into_iter().enumerate().map(|(place, (key, _))| (key, place)).collect();
    let mut last: HashMap<&str, usize> = HashMap::new();
    keyed(new).iter().filter(|(_, entry)| is_repeatable(entry)).all(|(key, entry)| {
        places.get(key).is_none_or(|place| last.insert(&entry.name, *place).is_none_or(|before| before < *place))
    })
}

fn has_a_line_for_each_child(entry: &Entry, source: &str) -> bool {
    let ends = std::iter::once(entry.value.start).chain(entry.children.iter().map(|child| child.span.end));
    let starts = entry.children.iter().map(|child| child.span.start).chain([entry.value.end]);
    matches!(entry.shape, Shape::Block | Shape::Map | Shape::List)
        && ends.zip(starts).all(|(end, start)| source[end..start].contains('\n'))
}

/// Equal but for comments, spacing and the order of keys.
fn same(left: &Entry, left_source: &str, right: &Entry, right_source: &str) -> bool {
    match &left.shape {
        shape if *shape != right.shape => false,
        Shape::Text(_) => true,
        Shape::Other => left_source[left.value.clone()] == right_source[right.value.clone()],
        _ if left.children.len() != right.children.len() => false,
        _ => {
            let sorted = |entry| {
                let mut children: Vec<&Entry> = Vec::from_iter(entry);
                children.sort_by_key(|child| &child.name);
                children
            };
            let mut pairs = sorted(&left.children).into_iter().zip(sorted(&right.children));
            pairs.all(|(left, right)| left.name == right.name && same(left, left_source, right, right_source))
        }
    }
}

/// Lines up the `=` signs of neighbouring attributes again, as `terraform fmt` would.
fn align(entries: &[Entry], text: &str, edits: &mut Vec<Edit>) {
    let aligns = |entry: &Entry| {
        let value = &text[entry.value.clone()];
        !value.contains('\n') || value.starts_with("<<")
    };
    let neighbours = |above: &Entry, below: &Entry| {
        [above, below].iter().all(|entry| !is_repeatable(entry) && aligns(entry))
            && line_end(text, above.span.end) == line_start(text, below.span.start)
    };
    for run in entries.chunk_by(neighbours) {
        let key =
            |entry: &Entry| Some(text[entry.span.start..entry.value.start].trim_end().strip_suffix('=')?.trim_end());
        let width = |key: &str| key.graphemes(true).count();
        let column = run.iter().filter_map(key).map(width).max().unwrap_or(0);
        for entry in run {
            if let Some(key) = key(entry) {
                edits.push((
                    entry.span.start + key.len()..entry.value.start,
                    format!("{} = ", " ".repeat(column - width(key))),
                ));
            }
            align(&entry.children, text, edits);
        }
    }
}
