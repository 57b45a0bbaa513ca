//! Laying a newly generated block over the one on disk, with the help of what the state says was applied.

use super::changes::{Conflict, Picks};
use crate::hcl::{
    Clash, ParseError, Side, WHOLE, advance_base, changes_not_on_disk, merge_blocks, without_ignored_changes,
};
use crate::provider::WriteOnly;

/// The versions of one block.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    /// As the last export generated it. Empty where that is not known.
    pub base: &'a str,
    pub disk: &'a str,
    /// As it would be generated from the object without its drift. `None` where no state tells.
    pub applied: Option<&'a str>,
    pub new: &'a str,
    /// Whether the object has no drift, and Terraform was the last to change it.
    pub is_by_terraform: bool,
}

struct Merged {
    text: String,
    /// What the next export is to take for the generated text.
    base: String,
    /// The fields that both the disk and the cluster have changed since the last export.
    conflicts: Vec<Clash>,
    /// Drift that the last export has seen already, and that an edit or an expression on disk stands against.
    overruled: Vec<Clash>,
}

/// A merge with the user's picks.
pub struct Settled {
    pub text: String,
    /// It lacks the fields of open conflicts, so that the next export finds those again.
    pub base: String,
    pub conflicts: Vec<Conflict>,
    /// The fields whose drift the disk stands against.
    pub overruled: Vec<String>,
}

impl Versions<'_> {
    /// `subject` names the object or the block in a conflict.
    pub fn settle(
        self,
        subject: &str,
        picks: &Picks,
        only_drift: bool,
        is_no_change: &dyn Fn(&Clash) -> bool,
    ) -> Result<Settled, ParseError> {
        let Self {
            base,
            disk,
            applied,
            new,
            is_by_terraform,
        } = self;
        if is_by_terraform && let Some(reverted) = with_reverted_values(base, disk, new) {
            let versions = Versions {
                applied: Some(&reverted),
                new: &reverted,
                is_by_terraform: false,
                ..self
            };
            return versions.settle(subject, picks, only_drift, is_no_change);
        }
        let picked = |clash: &Clash| picks.side(subject, &clash.field);
        let plainly = |text: &str| Merged {
            text: text.into(),
            base: new.into(),
            conflicts: Vec::new(),
            overruled: Vec::new(),
        };
        let merged = if !only_drift && disk == base {
            plainly(new)
        } else if base == new && applied.is_none_or(|applied| applied == new) {
            plainly(disk)
        } else if only_drift {
            self.merge_drift(&picked)?
        } else {
            self.merge(is_no_change, &picked)?
        };
        let open = merged.conflicts.iter().filter(|clash| picked(clash).is_none());
        let open: Vec<_> = open.map(|clash| clash.field.clone()).collect();
        let conflict = |clash: Clash| Conflict {
            subject: subject.into(),
            picked: picked(&clash),
            clash,
        };
        Ok(Settled {
            text: merged.text,
            base: if open.is_empty() {
                merged.base
            } else {
                advance_base(base, &merged.base, &open)?
            },
            conflicts: merged.conflicts.into_iter().map(conflict).collect(),
            overruled: merged.overruled.into_iter().map(|clash| clash.field).collect(),
        })
    }

    /// `is_no_change` tells a clash that only looks like one. `picked` tells the side that the user has chosen.
    fn merge(
        self,
        is_no_change: &dyn Fn(&Clash) -> bool,
        picked: &dyn Fn(&Clash) -> Option<Side>,
    ) -> Result<Merged, ParseError> {
        let Self { base, disk, .. } = self;
        let held = |text: &str| without_ignored_changes(base, disk, text).unwrap_or_else(|| text.into());
        let (new, applied) = (held(self.new), self.applied.map(held));

        // The drift comes first. An edit that was applied is no rival to it, and it may lead back to the base.
        let (with_drift, rivals) = match &applied {
            Some(applied) => merge_blocks(applied, disk, &new, &|_| Side::Disk)?,
            None => (disk.into(), Vec::new()),
        };
        // Where the cluster has not moved, the difference from the base is the user's own doing.
        let is_conflict = |clash: &Clash| {
            let has_moved = applied.is_none() || rivals.iter().any(|rival| overlap(rival, clash));
            has_moved && !is_no_change(clash) && !is_spent_revision(clash)
        };
        let pick = |clash: &Clash| match is_spent_revision(clash) {
            true => Side::Cluster,
            false => picked(clash).filter(|_| is_conflict(clash)).unwrap_or(Side::Disk),
        };
        let (mut text, mut conflicts) = merge_blocks(base, &with_drift, &new, &pick)?;
        conflicts.retain(is_conflict);

        let mut overruled = Vec::new();
        if let Some(applied) = applied.as_ref().filter(|_| !rivals.is_empty()) {
            (text, overruled) = merge_blocks(applied, &text, &new, &pick)?;
            let is_told = |clash: &Clash| conflicts.iter().any(|conflict| overlap(conflict, clash));
            overruled.retain(|clash| is_conflict(clash) && picked(clash).is_none() && !is_told(clash));
        }
        Ok(Merged {
            text,
            base: new,
            conflicts,
            overruled,
        })
    }

    /// Takes what differs between `applied` and `new`, and nothing else.
    fn merge_drift(self, picked: &dyn Fn(&Clash) -> Option<Side>) -> Result<Merged, ParseError> {
        let applied = self.applied.unwrap_or(self.new);
        let pick = |clash: &Clash| picked(clash).unwrap_or(Side::Disk);
        let (text, conflicts) = merge_blocks(applied, self.disk, self.new, &pick)?;
        let (base, _) = merge_blocks(applied, self.base, self.new, &|_| Side::Cluster)?;
        Ok(Merged {
            text,
            base,
            conflicts,
            overruled: Vec::new(),
        })
    }
}

/// `new`, but with each plain value that the disk has as `base` has it. `None` where there is none.
///
/// It is for an object that only Terraform has changed. Someone has then taken an applied edit back, and not applied that yet.
fn with_reverted_values(base: &str, disk: &str, new: &str) -> Option<String> {
    if base == new {
        return None;
    }
    let is_plain = |entry: &Option<String>| {
        let entry = entry.as_deref().unwrap_or_default();
        let value = entry.split_once(" = ").map_or(entry, |(_, value)| value);
        let is_literal =
            value.starts_with(|it: char| it == '"' || it.is_ascii_digit()) || matches!(value, "true" | "false");
        is_literal && !entry.contains('\n') && !value.contains("${")
    };
    // These follow the server and Landfall, and no edit.
    let is_own =
        |field: &str| field.ends_with("apiVersion") || field.starts_with("lifecycle") || WriteOnly::is_revision(field);
    let changes = changes_not_on_disk(base, disk, new).ok()?.into_iter();
    let reverted = changes.filter(|it| it.base == it.disk && is_plain(&it.base) && is_plain(&it.cluster));
    let fields: Vec<_> = reverted.map(|it| it.field).filter(|field| !is_own(field)).collect();
    (!fields.is_empty()).then(|| advance_base(base, new, &fields).ok())?
}

/// A raised revision means nothing once its attribute has gone.
fn is_spent_revision(clash: &Clash) -> bool {
    WriteOnly::is_revision(&clash.field) && clash.cluster.is_none()
}

/// Whether one is about the other's field, or about one inside it.
fn overlap(one: &Clash, other: &Clash) -> bool {
    let covers = |outer: &str, inner: &str| {
        let rest = inner.strip_prefix(outer);
        outer == WHOLE || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    covers(&one.field, &other.field) || covers(&other.field, &one.field)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each value is that of one attribute, in the order base, disk, applied and new.
    fn merged(values: [&str; 4]) -> (String, usize, usize) {
        let [base, disk, applied, new] =
            values.map(|value| format!("resource \"a\" \"b\" {{\n  image = {value}\n}}\n"));
        let versions = Versions {
            base: &base,
            disk: &disk,
            applied: Some(applied.as_str()).filter(|_| values[2] != "0"),
            new: &new,
            is_by_terraform: false,
        };
        let merged = versions.merge(&|_| false, &|_| None).expect("HCL");
        let value = merged.text.split_whitespace().nth(6).expect("a value");
        (value.into(), merged.conflicts.len(), merged.overruled.len())
    }

    #[test]
    fn the_state_tells_an_applied_edit_from_a_rival() {
        for (story, values, value, conflicts, overruled) in [
            ("a hot-fix", ["1", "1", "1", "2"], "2", 0, 0),
            ("a rollback of an applied edit", ["1", "2", "2", "1"], "1", 0, 0),
            ("a hot-fix after an applied edit", ["1", "2", "2", "3"], "3", 0, 0),
            ("a second edit, not applied yet", ["1", "3", "2", "2"], "3", 0, 0),
            ("an applied expression", ["1", "var.a", "2", "2"], "var.a", 0, 0),
            ("an edit and a hot-fix", ["1", "2", "1", "3"], "2", 1, 0),
            ("a hot-fix under an expression", ["1", "var.a", "2", "3"], "var.a", 1, 0),
            (
                "a rollback under an expression",
                ["1", "var.a", "2", "1"],
                "var.a",
                0,
                1,
            ),
            ("no state", ["1", "2", "0", "3"], "2", 1, 0),
        ] {
            assert_eq!(merged(values), (value.into(), conflicts, overruled), "{story}");
        }
    }
}
