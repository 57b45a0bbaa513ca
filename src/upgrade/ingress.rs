//! Translating the backends of the old Ingress, which its successor spells otherwise.

use super::blocks::{Nested, first_label, indent_of, nested};
use super::uses::Follower;
use super::{Place, shape};
use crate::hcl::{Edit, Entry, Selector, Shape, line_end, line_start};
use crate::terraform::CodeFile;

/// Where an Ingress's attributes have its backends.
fn backends_in_value() -> shape::Shape {
    let blocks = |name, inside| (name, shape::Shape::many(shape::Shape::object(inside)));
    let backend = || ("backend", shape::Shape::Changed);
    let rules = blocks("rule", vec![blocks("http", vec![blocks("path", vec![backend()])])]);
    shape::Shape::object([blocks("spec", vec![backend(), rules])])
}

/// Fails with what would be left wrong.
pub(super) fn check(follower: &Follower<'_>, place: &Place, blocks: &[(&CodeFile, &Entry)]) -> Result<(), String> {
    let uses = follower.uses(|followed| followed == place, &backends_in_value());
    let mut lines = Vec::from_iter(uses.iter().map(|(_, file, found)| file.file_and_line(found.position)));
    for (file, block) in blocks {
        let ignored = block.child("lifecycle").and_then(|it| it.child("ignore_changes"));
        let references = ignored.into_iter().flat_map(|list| file.references_in(list));
        let of_backends = references.filter(|it| it.selectors.contains(&Selector::Name("backend".into())));
        lines.extend(of_backends.map(|reference| file.file_and_line(reference.start)));
    }
    if let Some(line) = lines.first() {
        return Err(format!(
            "{line} reads or passes on a backend of it, such as its service_name, which the current type spells \
             otherwise; take that out first"
        ));
    }
    for (file, block) in blocks {
        for Nested { body, .. } in backends(block) {
            if body.child("service_name").is_none() || body.child("service_port").is_none() {
                return Err(format!(
                    "the backend at {} needs both a service_name and a service_port",
                    file.file_and_line(body.span.start)
                ));
            }
        }
    }
    Ok(())
}

pub(super) fn translate(block: &Entry, text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for default in inside(&[block], &["spec", "backend"]) {
        let start = first_label(default.block, text).map_or(default.block.span.start, |label| label.start);
        edits.push((start..start, "default_".into()));
        // The label of a dynamic block is also the name of its iterator.
        if let Some(for_each) = default.block.child("for_each")
            && default.block.child("iterator").is_none()
        {
            let end = line_end(text, for_each.span.end);
            edits.push((end..end, format!("{}iterator = backend\n", indent_of(for_each, text))));
        }
    }
    edits.extend(
        backends(block)
            .iter()
            .filter_map(|backend| as_service(backend.body, text))
            .flatten(),
    );
    edits
}

fn backends(block: &Entry) -> Vec<Nested<'_>> {
    [
        inside(&[block], &["spec", "backend"]),
        inside(&[block], &["spec", "rule", "http", "path", "backend"]),
    ]
    .concat()
}

fn inside<'a>(parents: &[&'a Entry], names: &[&str]) -> Vec<Nested<'a>> {
    let [name, deeper @ ..] = names else { return Vec::new() };
    let found: Vec<_> = parents.iter().flat_map(|parent| nested(parent, name)).collect();
    match deeper {
        [] => found,
        _ => inside(&Vec::from_iter(found.iter().map(|it| it.body)), deeper),
    }
}

/// Wraps the two attributes in the new blocks where they stand, so that their comments stay beside them.
fn as_service(backend: &Entry, text: &str) -> Option<Vec<Edit>> {
    let (name, port) = (backend.child("service_name")?, backend.child("service_port")?);
    let indent = indent_of(name, text);
    let before = |entry: &Entry| line_start(text, entry.span.start)..entry.value.start;
    let after = |entry: &Entry| line_end(text, entry.span.end)..line_end(text, entry.span.end);
    let code = &text[port.value.clone()];
    let port_lines = match &port.shape {
        _ if code.trim_matches('"').parse::<u16>().is_ok() => format!("number = {}", code.trim_matches('"')),
        Shape::Text(_) => format!("name = {code}"),
        // Only Terraform can tell whether it is a number.
        _ => {
            format!("number = try(tonumber({code}), null)\n{indent}    name   = can(tonumber({code})) ? null : {code}")
        }
    };
    let opening = |entry: &Entry| match entry.span.start == name.span.start.min(port.span.start) {
        true => format!("{indent}service {{\n"),
        false => String::new(),
    };
    let last = if name.span.start > port.span.start { name } else { port };
    Some(vec![
        (before(name), format!("{}{indent}  name = ", opening(name))),
        (
            before(port).start..port.value.end,
            format!("{}{indent}  port {{\n{indent}    {port_lines}", opening(port)),
        ),
        (after(port), format!("{indent}  }}\n")),
        (after(last), format!("{indent}}}\n")),
    ])
}
