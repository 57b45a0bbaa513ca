//! Folding each run of YAML lines that are not written into one line.

use super::code_line::CodeLine;
use crate::diagnostic::Reason;

pub fn fold(lines: Vec<CodeLine>) -> Vec<CodeLine> {
    let mut shown = Vec::new();
    let mut run = Vec::new();
    for line in lines {
        if can_be_folded(&line) {
            run.push(line);
        } else {
            shown.extend(fold_run(std::mem::take(&mut run)));
            shown.push(line);
        }
    }
    shown.extend(fold_run(run));
    shown
}

/// The kind says what the object is, and a finding must stay in sight.
fn can_be_folded(line: &CodeLine) -> bool {
    line.omitted.is_some_and(|reason| reason != Reason::Implied) && line.finding.is_none()
}

/// A single line is no longer than its fold would be.
fn fold_run(run: Vec<CodeLine>) -> Vec<CodeLine> {
    let [first, _, ..] = &run[..] else { return run };
    // The dash of a list item stays, since the fields after the run belong to that item.
    let lead: String = first
        .text
        .chars()
        .take_while(|sign| matches!(sign, ' ' | '-'))
        .collect();
    let names: Vec<_> = run
        .iter()
        .filter(|line| line.starts_omission)
        .filter_map(|line| line.field.as_ref()?.last_key())
        .collect();
    vec![CodeLine {
        text: format!("{lead}‹not written: {}›", names.join(", ")),
        field: first.field.clone(),
        omitted: first.omitted,
        folded: run,
        ..CodeLine::default()
    }]
}
