//! Differences between texts, ready to draw unified or side by side.

use std::sync::Arc;
use std::time::{Duration, Instant};

use similar::{ChangeTag, TextDiff};

use super::JobContext;
use crate::diagnostic::{Code, Reason};
use crate::export::Visibility;
use crate::object::{FieldPath, ObjectId, counted, print_yaml};
use crate::source::on_own_thread;

/// Past this, a coarser diff is better than a later one.
const PATIENCE: Duration = Duration::from_millis(500);
const CONTEXT: usize = 3;

#[derive(Default)]
pub struct Diff {
    pub lines: Vec<DiffLine>,
    /// The lines on the left and on the right of each row, when they are side by side.
    pub pairs: Vec<[Option<usize>; 2]>,
    pub revealed: bool,
}

pub struct DiffLine {
    pub sign: Sign,
    /// Each piece, and whether it is a changed word.
    pub pieces: Vec<(bool, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Heading,
    Remark,
    Same,
    Removed,
    Added,
}

impl Diff {
    /// Where nothing differs, the text itself from the line `from`.
    pub fn of_hcl(before: &str, after: &str, from: usize, visibility: Visibility<'_>) -> Self {
        let [before, after] = [before, after].map(|text| visibility.hcl(text));
        let mut diff = Self {
            revealed: visibility.is_revealed(),
            ..Self::default()
        };
        if before == after {
            after
                .lines()
                .skip(from.saturating_sub(CONTEXT))
                .for_each(|line| diff.say(Sign::Same, line));
        } else {
            diff.compare(&before, &after);
        }
        diff
    }

    /// Plain lines, which scroll as a diff does.
    pub fn of_list(lines: impl Iterator<Item = String>) -> Self {
        let mut diff = Self::default();
        lines.for_each(|line| diff.say(Sign::Same, &line));
        diff
    }

    /// From the diff of a finding.
    pub fn of_finding(text: &str) -> Self {
        let mut diff = Self::default();
        diff.add_marked_lines(text);
        diff
    }

    fn add_marked_lines(&mut self, text: &str) {
        for line in text.lines() {
            let (sign, text, sides) = match line.split_at_checked(2) {
                Some(("- ", rest)) => (Sign::Removed, rest, [true, false]),
                Some(("+ ", rest)) => (Sign::Added, rest, [false, true]),
                _ => (Sign::Heading, line, [true, true]),
            };
            self.pairs
                .push(sides.map(|is_shown| is_shown.then_some(self.lines.len())));
            self.lines.push(DiffLine {
                sign,
                pieces: vec![(false, text.into())],
            });
        }
    }

    fn say(&mut self, sign: Sign, text: &str) {
        self.pairs.push([Some(self.lines.len()); 2]);
        self.lines.push(DiffLine {
            sign,
            pieces: vec![(false, text.into())],
        });
    }

    fn compare(&mut self, before: &str, after: &str) {
        let deadline = Instant::now() + PATIENCE;
        let diff = TextDiff::configure().deadline(deadline).diff_lines(before, after);
        let mut shown_to = 0;
        for group in diff.grouped_ops(CONTEXT) {
            let passed = group.first().map_or(0, |op| op.old_range().start - shown_to);
            if passed > 0 {
                self.say(Sign::Remark, &format!("⋯ {} the same", counted(passed, "line")));
            }
            for op in &group {
                shown_to = op.old_range().end;
                let mut sides = [Vec::new(), Vec::new()];
                for change in diff.iter_inline_changes_deadline(op, Some(deadline)) {
                    let (sign, on) = match change.tag() {
                        ChangeTag::Equal => (Sign::Same, 0..2),
                        ChangeTag::Delete => (Sign::Removed, 0..1),
                        ChangeTag::Insert => (Sign::Added, 1..2),
                    };
                    sides[on].iter_mut().for_each(|side| side.push(self.lines.len()));
                    let pieces = change
                        .iter_strings_lossy()
                        .map(|(is_changed, text)| (is_changed, text.trim_end_matches('\n').into()));
                    self.lines.push(DiffLine {
                        sign,
                        pieces: pieces.collect(),
                    });
                }
                let rows = 0..sides[0].len().max(sides[1].len());
                self.pairs
                    .extend(rows.map(|row| [sides[0].get(row).copied(), sides[1].get(row).copied()]));
            }
        }
    }

    fn section(&mut self, heading: &str, [before, after]: [&str; 2], if_same: &str) {
        self.say(Sign::Heading, heading);
        if before == after {
            self.say(Sign::Remark, if_same)
        } else {
            self.compare(before, after)
        }
        self.say(Sign::Remark, "");
    }
}

/// The object against what its HCL would build, then the disk against that HCL.
pub async fn compare(job_context: JobContext, id: Arc<ObjectId>, revealed: bool) -> Result<Diff, String> {
    let (object, facts) = job_context.store.fetch_one(&id).await?;
    let JobContext { store, request, .. } = &job_context;
    let drift = request.drift_of(&id, &store.source, &store.discovery).await;
    Ok(on_own_thread(move || {
        let job = job_context.job(&facts);
        let conversion = job.convert(&object, &job_context.naming);
        let applied = job.convert_applied(&drift, &job_context.naming);
        let visibility = Visibility::of(revealed, &facts.sensitive);
        let (built, lost) = conversion.built(&object);
        let print = |body, lost: &[FieldPath]| -> String {
            let keep = |field: &FieldPath| {
                let is_noise = conversion
                    .omission(field)
                    .is_some_and(|it| matches!(it.reason, Reason::Status | Reason::Bookkeeping));
                !is_noise && !lost.contains(field)
            };
            print_yaml(&visibility.body(&object, &conversion, body), &keep)
                .into_iter()
                .map(|line| line.text + "\n")
                .collect()
        };
        let mut diff = Diff {
            revealed,
            ..Diff::default()
        };
        if id.is_release() {
            diff.say(
                Sign::Heading,
                "The release's objects (-) against what its chart rendered (+)",
            );
            let drift = conversion
                .findings
                .iter()
                .find(|finding| finding.code == Code::ReleaseDrift);
            match drift.and_then(|finding| finding.diff.as_ref()) {
                Some(text) => diff.add_marked_lines(text),
                None => diff.say(Sign::Remark, "No difference."),
            }
            diff.say(Sign::Remark, "");
        } else {
            diff.section(
                "The object (-) against what this HCL would build on an empty cluster (+)",
                [&print(object.body.clone(), &[]), &print(built, &lost)],
                "No difference, apart from status and the server's bookkeeping.",
            );
        }
        let workspace = &job_context.folder.workspace;
        let on_disk = workspace.block_on_disk(&id).unwrap_or_default();
        let saved = workspace.block_after_save(&object, &conversion, &applied, &job_context.work.picks);
        let [disk, hcl] = [&*on_disk, &saved].map(|text| visibility.hcl(text));
        let heading = if disk.is_empty() {
            "Nothing is on disk yet, so all of this HCL is new (+)"
        } else {
            "The block on disk (-) against what a save would leave (+)"
        };
        diff.section(heading, [&disk, &hcl], "No difference.");
        diff
    })
    .await)
}
