//! Carrying the changes of a module's trees over to its files, through the merge that keeps what people wrote.

use std::collections::BTreeMap;

use super::layout::MAIN;
use crate::files::normalised;
use crate::hcl::{self, Entry, Side, added_comments, line_end, line_start, merge_blocks, outline};
use crate::terraform::{Address, Transition};
use crate::workspace::LocalModule;
use crate::workspace::module_code::{CallContext, ModuleCode, with_first_index};

/// The module's files by name, and the blocks of the calls that it had, with Unix line ends.
pub(super) struct Texts {
    pub files: BTreeMap<String, String>,
    pub calls: Vec<String>,
}

/// The resources that have got a `count`.
pub(super) fn newly_counted(old: &ModuleCode, new: &ModuleCode) -> Vec<Address> {
    let has_count = |address: &Address| {
        new.position_of(address)
            .is_some_and(|it| new.resources[it].switch.is_some())
    };
    let uncounted = old.resources.iter().filter(|resource| resource.switch.is_none());
    uncounted.map(|it| it.address.clone()).filter(has_count).collect()
}

/// `generated` holds the comments that are Landfall's own. With `reprints`, a changed block is printed anew.
pub(super) fn texts(module: &LocalModule, new: &ModuleCode, generated: &str, reprints: bool) -> Option<Texts> {
    let old = &module.code;
    let counted = newly_counted(old, new);
    let carry = |before: &str, disk: &str, after: &str| match reprints {
        _ if before == after => Some(disk.to_owned()),
        true => Some(added_comments("", disk) + after),
        false => Some(merge_blocks(before, disk, after, &|_| Side::Cluster).ok()?.0),
    };
    let mut files = BTreeMap::new();
    for (name, raw) in &module.files {
        let text = normalised(raw);
        let mut edits = Vec::new();
        for block in outline(&text).ok()? {
            let Some((before, after)) = printed(&block, old, new) else {
                continue;
            };
            let lines = line_start(&text, block.span.start)..line_end(&text, block.span.end);
            let disk = format!("{}\n", text[lines.clone()].trim_end_matches('\n'));
            match after {
                Some(after) if after == before => {}
                Some(after) => edits.push((lines, carry(&before, &disk, &after)?)),
                None => edits.push(removal(&text, lines, generated)),
            }
        }
        let text = if edits.is_empty() {
            text
        } else {
            hcl::splice(&text, edits)
        };
        files.insert(name.clone(), with_first_index(&text, &counted).unwrap_or(text));
    }
    for resource in new.resources.iter().filter(|it| old.position_of(&it.address).is_none()) {
        // One that takes another form stays in its file.
        let name = resource.address.label.as_str();
        let is_its_old_form =
            |text: &String| text.contains(&format!("_{name}\" {{")) || text.contains(&format!("\"{name}\" {{"));
        let file = module
            .files
            .iter()
            .find(|(file, text)| is_its_old_form(text) && *file != "variables.tf");
        append(
            &mut files,
            file.map_or(MAIN, |(file, _)| file),
            &new.resource_text(resource),
        );
    }
    for input in new.inputs.iter().filter(|it| old.input(&it.name).is_none()) {
        append(&mut files, "variables.tf", &input.text());
    }
    for address in &counted {
        append(
            &mut files,
            "moved.tf",
            &Transition::Move(address, &address.first_instance()).block(),
        );
    }
    let context = CallContext::default();
    let calls = module.call_blocks.iter().zip(old.calls.iter().zip(&new.calls));
    let calls = calls.map(|(disk, (before, after))| {
        let merged = merge_blocks(&before.text(&context), disk, &after.text(&context), &|_| Side::Cluster);
        Some(merged.ok()?.0)
    });
    Some(Texts {
        files,
        calls: calls.collect::<Option<_>>()?,
    })
}

/// A resource or a variable as its tree prints before the change, and after it if it stays.
fn printed(block: &Entry, old: &ModuleCode, new: &ModuleCode) -> Option<(String, Option<String>)> {
    let text_in = |code: &ModuleCode| match (block.name.as_str(), &block.labels[..]) {
        ("resource", [resource_type, label]) => {
            let position = code.position_of(&Address::new(resource_type, label))?;
            Some(code.resource_text(&code.resources[position]))
        }
        ("variable", [name]) => Some(code.input(name)?.text()),
        _ => None,
    };
    Some((text_in(old)?, text_in(new)))
}

/// People's comments stay where the block was.
fn removal(text: &str, lines: std::ops::Range<usize>, generated: &str) -> hcl::Edit {
    let mut start = lines.start;
    while start > 0 && text[line_start(text, start - 1)..].starts_with('#') {
        start = line_start(text, start - 1);
    }
    let comments = added_comments(generated, &text[start..lines.end]);
    let blank_line = usize::from(comments.is_empty() && text[lines.end..].starts_with('\n'));
    let is_last = comments.is_empty() && lines.end == text.len() && text[..start].ends_with("\n\n");
    (start - usize::from(is_last)..lines.end + blank_line, comments)
}

fn append(files: &mut BTreeMap<String, String>, name: &str, block: &str) {
    let text = files.entry(name.into()).or_default();
    *text = match text.trim_end() {
        "" => block.into(),
        earlier => format!("{earlier}\n\n{block}"),
    };
}
