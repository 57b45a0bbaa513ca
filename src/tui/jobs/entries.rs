//! The lines of the review: what needs a look, then the files, then the objects.

use super::{Assessment, Diff, Fitness};
use crate::config::Role;
use crate::convert::Unit;
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Level};
use crate::export::{Job, Prepared, Visibility};
use crate::files::{FileChange, normalised};
use crate::hcl::Side;
use crate::object::{FieldPath, ObjectId};
use crate::secret::{MASK, SensitiveValues};
use crate::sides::YamlDiff;
use crate::upgrade::Place;
use crate::workspace::{Conflict, Departure, Fate, Standing};
use std::sync::Arc;

pub struct ReviewEntry {
    section: Section,
    pub tag: &'static str,
    pub role: Role,
    pub subject: String,
    pub explanation: String,
    /// Before and after.
    pub texts: [String; 2],
    /// Whether nothing of the texts is shown unasked.
    pub is_secret: bool,
    pub toggle: Option<Toggle>,
    sensitive: Arc<SensitiveValues>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Attention,
    Files,
    Summary,
    Objects,
}

/// What the mark key does on an entry.
pub enum Toggle {
    TakeOut(ObjectId),
    Forget(ObjectId, bool),
    Pick((String, String), Side),
    /// The drift of an object, or of one of its fields, into the code.
    Take(ObjectId, Option<FieldPath>),
    /// Whether to upgrade a block although no import brings it in unchanged.
    Upgrade(Place, bool),
}

impl ReviewEntry {
    fn new(
        section: Section,
        (tag, role): (&'static str, Role),
        subject: impl ToString,
        explanation: impl Into<String>,
    ) -> Self {
        let (subject, explanation) = (subject.to_string(), explanation.into());
        Self {
            section,
            tag,
            role,
            subject,
            explanation,
            texts: Default::default(),
            is_secret: false,
            toggle: None,
            sensitive: Arc::default(),
        }
    }

    pub(super) fn of_words(look: (&'static str, Role), words: &str) -> Self {
        Self::new(Section::Attention, look, words, words)
    }

    pub(super) fn of_yaml(look: (&'static str, Role), subject: String, explanation: String, yaml: &YamlDiff) -> Self {
        Self::of_texts(look, subject, explanation, [yaml.before.clone(), yaml.after.clone()])
    }

    pub(super) fn of_texts(
        look: (&'static str, Role),
        subject: String,
        explanation: String,
        texts: [String; 2],
    ) -> Self {
        Self {
            texts,
            ..Self::new(Section::Objects, look, subject, explanation)
        }
    }

    pub(super) fn masked(self, sensitive: &Arc<SensitiveValues>) -> Self {
        Self {
            subject: sensitive.mask(&self.subject).into_owned(),
            explanation: sensitive.mask(&self.explanation).into_owned(),
            sensitive: sensitive.clone(),
            ..self
        }
    }

    pub fn is_heading(&self) -> bool {
        self.tag.is_empty()
    }

    pub fn diff(&self, revealed: bool) -> Diff {
        let [before, after] = if self.is_secret && !revealed {
            [MASK; 2]
        } else {
            [&*self.texts[0], &self.texts[1]]
        };
        Diff::of_hcl(before, after, 0, Visibility::of(revealed, &self.sensitive))
    }
}

impl Toggle {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::TakeOut(_) => "take out",
            Self::Forget(_, true) => "write removed",
            Self::Forget(_, false) => "no removed block",
            Self::Pick(_, Side::Cluster) => "take cluster's",
            Self::Pick(_, Side::Disk) => "keep mine",
            Self::Take(_, None) => "take into the code",
            Self::Take(_, Some(_)) => "take this field",
            Self::Upgrade(_, true) => "upgrade",
            Self::Upgrade(_, false) => "keep",
        }
    }
}

pub fn entries(prepared: &Prepared) -> Vec<Arc<ReviewEntry>> {
    let (job, outcome, changes) = (&prepared.job(), &prepared.outcome, prepared.changes.as_ref());
    let mut entries: Vec<_> = changes
        .iter()
        .flat_map(|changes| &changes.conflicts)
        .map(conflict)
        .collect();
    entries.extend(outcome.departures.iter().map(departure));
    entries.extend(prepared.vanished().map(|id| {
        ReviewEntry::new(
            Section::Attention,
            ("deleted", Role::Failure),
            id,
            "It was marked, but no longer exists, so it is not saved.",
        )
    }));
    // These have entries of their own, with keys.
    let has_entry = |notice: &&Diagnostic| matches!(notice.code, Code::Conflict | Code::Departed | Code::Destroys);
    entries.extend(prepared.notices.iter().filter(|it| !has_entry(it)).map(warning));
    entries.extend(outcome.exported.iter().flat_map(|exported| object(job, exported)));
    entries.extend(outcome.passed_over.iter().map(|(id, why)| {
        ReviewEntry::new(
            Section::Objects,
            ("skipped", Role::Muted),
            id,
            format!("Skipped: {why}."),
        )
    }));
    let files = changes
        .iter()
        .flat_map(|changes| &changes.files)
        .filter(|file| !file.is_internal());
    // The first line stands above the list.
    let summary = prepared.summary();
    arranged(
        entries,
        files,
        summary.get(1..).unwrap_or_default(),
        prepared.sensitive(),
    )
}

/// For a module or an upgrade, whose objects have a page of their own.
pub fn entries_of_files<'a>(
    warnings: &[Diagnostic],
    files: impl Iterator<Item = &'a FileChange>,
    summary: &[String],
    sensitive: &SensitiveValues,
) -> Vec<Arc<ReviewEntry>> {
    arranged(warnings.iter().map(warning).collect(), files, summary, sensitive)
}

fn warning(notice: &Diagnostic) -> ReviewEntry {
    ReviewEntry::of_words(("note", Role::Warning), &notice.describe())
}

/// Adds the files and the summary, and puts each entry under its heading.
fn arranged<'a>(
    mut entries: Vec<ReviewEntry>,
    files: impl Iterator<Item = &'a FileChange>,
    summary: &[String],
    sensitive: &SensitiveValues,
) -> Vec<Arc<ReviewEntry>> {
    let mut files: Vec<_> = files.collect();
    let is_scaffold = |path: &str| {
        !path.ends_with(".tf")
            || ["imports.tf", "providers.tf", "variables.tf", "versions.tf"]
                .iter()
                .any(|it| path.ends_with(it))
    };
    files.sort_by_key(|file| (!file.is_change(), is_scaffold(&file.path)));
    entries.extend(files.into_iter().map(file));
    entries.extend(
        summary
            .iter()
            .map(|line| ReviewEntry::new(Section::Summary, ("note", Role::Muted), line, line)),
    );
    for (section, name) in [
        (Section::Attention, "Needs a look"),
        (Section::Files, "Files"),
        (Section::Summary, "Summary"),
        (Section::Objects, "Objects"),
    ] {
        let count = entries.iter().filter(|entry| entry.section == section).count();
        entries.extend(
            (count > 0).then(|| ReviewEntry::new(section, ("", Role::Strong), format!("{name} ({count})"), "")),
        );
    }
    entries.sort_by_key(|entry| (entry.section, !entry.is_heading()));
    let sensitive = Arc::new(sensitive.clone());
    entries
        .into_iter()
        .map(|entry| Arc::new(entry.masked(&sensitive)))
        .collect()
}

fn conflict(conflict @ Conflict { subject, clash, picked }: &Conflict) -> ReviewEntry {
    let (look, outcome, other) = match picked {
        None => (
            ("conflict", Role::Failure),
            "Until you pick, your edit stays and this comes up again.",
            Side::Cluster,
        ),
        Some(Side::Disk) => (("mine", Role::Success), "Your edit stays.", Side::Cluster),
        Some(Side::Cluster) => (
            ("cluster's", Role::Success),
            "The cluster's value replaces your edit.",
            Side::Disk,
        ),
    };
    let explanation = format!(
        "{} changed both on disk (-) and in the cluster (+). {outcome}",
        clash.field
    );
    ReviewEntry {
        texts: [&clash.disk, &clash.cluster].map(|text| {
            text.as_ref()
                .map_or(String::new(), |text| format!("{}\n", text.trim_end()))
        }),
        is_secret: conflict.is_secret(),
        toggle: Some(Toggle::Pick((subject.clone(), clash.field.clone()), other)),
        ..ReviewEntry::new(
            Section::Attention,
            look,
            format!("{subject} {}", clash.field),
            explanation,
        )
    }
}

fn departure(left: &Departure) -> ReviewEntry {
    let id = &left.id;
    let (look, explanation) = match left.fate() {
        Fate::Gone => (
            ("destroyed", Role::Muted),
            "Terraform has destroyed it, so it only leaves the record.",
        ),
        Fate::Released => (
            ("removed", Role::Success),
            "A removed block replaces its own, so Terraform lets go of it and deletes nothing.",
        ),
        Fate::Unwatched => (
            ("forgotten", Role::Success),
            "Its block is yours and stays. Landfall stops watching it.",
        ),
        Fate::Destroyed => (
            ("destroys", Role::Failure),
            "Its block was deleted, so the next apply would destroy it. A removed block keeps it.",
        ),
        Fate::Recreated => (
            ("deleted", Role::Failure),
            "It no longer exists, but its block stays, so the next apply would create it again. A removed block lets go of it instead.",
        ),
        Fate::StillManaged => (
            ("unmarked", Role::Warning),
            "Its block stays as it is, so Terraform goes on managing it. A removed block lets go of it, and deletes nothing.",
        ),
    };
    ReviewEntry {
        toggle: Some(Toggle::Forget(id.clone(), !left.forget)),
        ..ReviewEntry::new(Section::Attention, look, id, explanation)
    }
}

/// Its own entry, and another if it needs a look.
fn object(job: &Job<'_>, Unit { object, conversion }: &Unit) -> Vec<ReviewEntry> {
    let (id, assessment) = (&object.id, Assessment::of(job, &object.id, conversion));
    let entry = |section, look, explanation: String| ReviewEntry {
        texts: [
            job.workspace.block_on_disk(id).unwrap_or_default().into(),
            conversion.hcl.text.clone(),
        ],
        toggle: Some(Toggle::TakeOut(id.clone())),
        ..ReviewEntry::new(section, look, id, explanation)
    };
    let pressing = conversion
        .findings
        .iter()
        .filter(|finding| finding.needs_a_person() || finding.level == Level::Inexact);
    let findings = pressing.map(ToString::to_string).collect::<Vec<_>>().join("\n");
    let trouble = match assessment.fitness {
        Fitness::NoSafeForm => return vec![entry(Section::Attention, ("no safe form", Role::Failure), findings)],
        Fitness::LeftOut => return vec![entry(Section::Attention, ("left out", Role::Failure), findings)],
        Fitness::Inexact => Some(("not exact", Role::Failure)),
        Fitness::ToDecide(_) => Some(("to decide", Role::Warning)),
        Fitness::Exact | Fitness::Restarts | Fitness::Skipped => None,
    };
    let look = match assessment.standing {
        Standing::New => ("new", Role::Success),
        Standing::Changed => ("changed", Role::Warning),
        Standing::Saved => ("same", Role::Muted),
    };
    let restart = || {
        entry(
            Section::Attention,
            ("restarts", Role::Warning),
            "The first apply restarts its pods once.".into(),
        )
    };
    let own = entry(Section::Objects, look, conversion.address.to_string());
    [
        conversion.restarts.then(restart),
        trouble.map(|look| entry(Section::Attention, look, findings)),
        Some(own),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn file(file: &FileChange) -> ReviewEntry {
    let role = match (file.is_change(), &file.before) {
        (false, _) => Role::Muted,
        (true, None) => Role::Success,
        (true, Some(_)) => Role::Warning,
    };
    let explanation = if file.is_secret() {
        "It holds secret values. Only you can read it, and git ignores it."
    } else {
        ""
    };
    ReviewEntry {
        texts: [&file.before, &file.after].map(|text| normalised(text.as_deref().unwrap_or_default())),
        is_secret: file.is_secret(),
        ..ReviewEntry::new(Section::Files, (file.verb(), role), &file.path, explanation)
    }
}
