//! One object's YAML and HCL, line by line, each line linked to its twin.

use std::collections::HashMap;
use std::sync::Arc;

use super::code_line::CodeLine;
use super::fold::fold;
use super::{JobContext, Row};
use crate::convert::Conversion;
use crate::diagnostic::Level;
use crate::export::Visibility;
use crate::object::{FieldPath, Object, ObjectId, VALUES, print_yaml};
use crate::source::on_own_thread;
use crate::terraform::Address;

pub struct Detail {
    pub id: Arc<ObjectId>,
    pub address: Address,
    pub revealed: bool,
    /// The YAML, then the HCL.
    pub sides: [Text; 2],
}

pub struct Text {
    pub lines: Vec<CodeLine>,
    /// All of it, with nothing folded.
    pub text: Arc<str>,
    /// The first line after the object's kind and metadata.
    pub content: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Showing {
    pub revealed: bool,
    pub is_unfolded: bool,
}

pub async fn detail(job_context: JobContext, row: Arc<Row>, showing: Showing) -> Result<Detail, String> {
    job_context.store.drop_changed([&*row.object]);
    let (object, facts) = job_context.store.fetch_one(&row.id).await?;
    Ok(on_own_thread(move || {
        let conversion = job_context.job(&facts).convert(&object, &job_context.naming);
        let visibility = Visibility::of(showing.revealed, &facts.sensitive);
        let mut yaml = yaml_lines(&object, &conversion, visibility);
        let mut hcl = hcl_lines(&conversion, visibility);
        flag_findings(&mut yaml, &conversion);
        flag_findings(&mut hcl, &conversion);
        let (yaml_text, hcl_text) = (text_of(&yaml), text_of(&hcl));
        if !showing.is_unfolded {
            yaml = fold(yaml);
        }
        link(&mut yaml, &hcl);
        link(&mut hcl, &yaml);
        let sides = [(yaml, yaml_text), (hcl, hcl_text)].map(|(lines, text)| Text {
            content: start_of_content(&lines),
            lines,
            text,
        });
        Detail {
            id: row.id.clone(),
            address: conversion.address,
            revealed: showing.revealed,
            sides,
        }
    })
    .await)
}

fn text_of(lines: &[CodeLine]) -> Arc<str> {
    let text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
    text.into()
}

fn start_of_content(lines: &[CodeLine]) -> usize {
    let heads = ["apiVersion", "kind", "metadata"].map(FieldPath::from);
    let is_content = |field: &FieldPath| !field.as_str().is_empty() && !heads.iter().any(|head| head.covers(field));
    let first = lines
        .iter()
        .position(|line| line.omitted.is_none() && line.field.as_ref().is_some_and(is_content));
    first.unwrap_or(0)
}

fn yaml_lines(object: &Object, conversion: &Conversion, visibility: Visibility<'_>) -> Vec<CodeLine> {
    let body = visibility.body(object, conversion, object.body.clone());
    // Of a release, the list shows all but the values.
    let is_shown = |field: &FieldPath| object.release().is_none() || FieldPath::from(VALUES).covers(field);
    let printed = print_yaml(&body, &is_shown);
    let mut lines = lines_of(printed.into_iter().map(|line| (line.text, Some(line.field))));
    let mut last = None;
    for line in &mut lines {
        let omission = line.field.as_ref().and_then(|field| conversion.omission(field));
        line.omitted = omission.map(|omission| omission.reason);
        line.starts_omission = omission.is_some() && std::mem::replace(&mut last, omission) != omission;
    }
    lines
}

fn hcl_lines(conversion: &Conversion, visibility: Visibility<'_>) -> Vec<CodeLine> {
    let text = visibility.hcl(&conversion.hcl.text);
    lines_of(
        text.lines()
            .map(str::to_owned)
            .zip(conversion.hcl.fields.iter().cloned()),
    )
}

fn lines_of(printed: impl Iterator<Item = (String, Option<FieldPath>)>) -> Vec<CodeLine> {
    let mut lines: Vec<CodeLine> = Vec::new();
    for (text, field) in printed {
        let opens_text = |line: &CodeLine| line.is_text || line.text.ends_with(['|', '-']) || line.text.contains("<<-");
        let is_text = field.is_some() && lines.last().is_some_and(|last| last.field == field && opens_text(last));
        lines.push(CodeLine {
            text,
            field,
            is_text,
            ..CodeLine::default()
        });
    }
    lines
}

/// The first line of each field, be it only the line of something inside it.
fn first_lines(lines: &[CodeLine]) -> HashMap<&str, usize> {
    let mut first = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        let mut field = line.field.as_ref().map_or("", FieldPath::as_str);
        while !field.is_empty() && !first.contains_key(field) {
            first.insert(field, index);
            field = &field[..field.rfind(['.', '[']).unwrap_or(0)];
        }
    }
    first
}

fn link(lines: &mut [CodeLine], others: &[CodeLine]) {
    let first = first_lines(others);
    let mut twin = 0;
    for line in lines {
        // A short list is on one line in HCL, and on several in YAML.
        let same = line
            .field
            .as_ref()
            .filter(|_| line.omitted.is_none())
            .and_then(|field| {
                let list = field.as_str().strip_suffix(']').and_then(|item| item.rsplit_once('['));
                first.get(field.as_str()).or_else(|| first.get(list?.0))
            });
        twin = match same {
            Some(_) if line.is_text => twin + usize::from(others.get(twin + 1).is_some_and(|next| next.is_text)),
            Some(same) => *same,
            None => twin,
        };
        (line.twin, line.is_linked) = (twin, same.is_some());
    }
}

fn flag_findings(lines: &mut [CodeLine], conversion: &Conversion) {
    let first = first_lines(lines);
    let places = conversion
        .findings
        .iter()
        .filter_map(|it| Some((*first.get(it.field()?.as_str())?, it)));
    for (index, finding) in places.rev().collect::<Vec<_>>() {
        let is_calm = !finding.needs_a_person() && finding.level == Level::Choice;
        lines[index].finding = Some((
            if is_calm { Level::Note } else { finding.level },
            finding.message.clone(),
        ));
    }
}
