//! What the `ignore_changes` of a block names.

use std::ops::Range;

use super::entry::{Entry, Shape};
use super::outline::outline;
use super::references::{Selector, selectors_of};
use super::splice::{line_end, line_start, splice};

/// `None` where the block has no such list. The empty path stands for `all`.
pub fn ignored_paths(block: &Entry, source: &str) -> Option<Vec<Vec<Selector>>> {
    let list = block.child("lifecycle")?.child("ignore_changes")?;
    if list.shape != Shape::List {
        return Some(vec![ignored_path(&source[list.value.clone()])]);
    }
    let path = |item: &Entry| match &item.shape {
        // Terraform still takes the quoted paths of its version 0.11.
        Shape::Text(text) => ignored_path(text),
        _ => ignored_path(&source[item.value.clone()]),
    };
    Some(list.children.iter().map(path).collect())
}

pub fn ignored_path(code: &str) -> Vec<Selector> {
    match code {
        "all" | "*" => Vec::new(),
        _ => selectors_of(code).unwrap_or_else(|| vec![Selector::Name(code.into())]),
    }
}

/// `new`, but as `base` has it wherever a person has told `disk` to ignore changes. `None` where nobody has.
pub fn without_ignored_changes(base: &str, disk: &str, new: &str) -> Option<String> {
    if !disk.contains("ignore_changes") {
        return None;
    }
    let [in_base, on_disk, in_new] = [base, disk, new].map(|text| outline(text).ok()?.into_iter().next());
    let (in_base, in_new) = (in_base?, in_new?);
    let generated = ignored_paths(&in_base, base).unwrap_or_default();
    let mut paths = ignored_paths(&on_disk?, disk)?;
    paths.retain(|path| !generated.contains(path));
    paths.sort_by_key(Vec::len);

    let (mut edits, mut done) = (Vec::new(), Vec::<&[Selector]>::new());
    for path in &paths {
        if done.iter().any(|outer| path.starts_with(outer)) {
            continue;
        }
        done.push(path);
        let (before, after) = (entries_at(&in_base, path), entries_at(&in_new, path));
        for (position, entry) in after.iter().enumerate() {
            edits.push(match before.get(position) {
                Some(old) => (entry.span.clone(), base[old.span.clone()].to_owned()),
                None => (
                    line_start(new, entry.span.start)..line_end(new, entry.span.end),
                    String::new(),
                ),
            });
        }
        let deleted = before.get(after.len()..).unwrap_or_default();
        edits.extend(put_back(deleted, base, path, &in_new, new));
    }
    let held = splice(new, edits);
    (held != new && outline(&held).is_ok()).then_some(held)
}

/// The edit of `new` that gives it these entries of `base` again, at the end of the map or block that had them.
fn put_back(
    deleted: &[&Entry],
    base: &str,
    path: &[Selector],
    in_new: &Entry,
    new: &str,
) -> Option<(Range<usize>, String)> {
    let (last, outer) = path.split_last()?;
    let parent = *entries_at(in_new, outer).first()?;
    let closing_line = line_start(new, parent.span.end - 1);
    let lines = |entry: &&Entry| &base[line_start(base, entry.span.start)..line_end(base, entry.span.end)];
    let fits = !deleted.is_empty() && !matches!(last, Selector::Index(_)) && closing_line > parent.span.start;
    fits.then(|| (closing_line..closing_line, deleted.iter().map(lines).collect()))
}

/// Several where the path ends at a block that is repeated.
fn entries_at<'a>(block: &'a Entry, path: &[Selector]) -> Vec<&'a Entry> {
    let mut found = vec![block];
    for selector in path {
        found = match (selector, found.first()) {
            (Selector::Name(name) | Selector::Key(name), Some(parent)) => {
                parent.children.iter().filter(|child| child.name == *name).collect()
            }
            (Selector::Index(index), Some(first)) if first.shape == Shape::List => {
                Vec::from_iter(first.children.get(*index as usize))
            }
            (Selector::Index(index), _) => Vec::from_iter(found.get(*index as usize).copied()),
            _ => Vec::new(),
        };
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_person_ignores_stays_as_it_was_generated() {
        let block = |inside: &str| format!("resource \"a\" \"b\" {{\n{inside}}}\n");
        let base = block("spec {\n  replicas = 1\n  image = 1\n}\ndata = {\n  a = 1\n}\n");
        let disk = block("lifecycle {\n  ignore_changes = [spec[0].replicas, data[\"b\"]]\n}\n");
        let new = block("spec {\n  replicas = 2\n  image = 2\n}\ndata = {\n  a = 2\n  b = 2\n}\n");
        let held = block("spec {\n  replicas = 1\n  image = 2\n}\ndata = {\n  a = 2\n}\n");
        assert_eq!(without_ignored_changes(&base, &disk, &new), Some(held));
        assert_eq!(without_ignored_changes(&base, &base, &new), None);

        let without_them = block("spec {\n  image = 2\n}\ndata = {\n  a = 2\n}\n");
        let held = block("spec {\n  image = 2\n  replicas = 1\n}\ndata = {\n  a = 2\n  b = 2\n}\n");
        let base = new.replace("replicas = 2", "replicas = 1");
        assert_eq!(without_ignored_changes(&base, &disk, &without_them), Some(held));
    }
}
