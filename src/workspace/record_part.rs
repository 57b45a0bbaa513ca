//! `landfall.d/NAME.yaml`: the entries that one addition brought to the record.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::WorkspaceError;
use super::record::{PARTS_FOLDER, Record};
use crate::diagnostic::{Decisions, ObjectDecisions};
use crate::files::{FileError, list};
use crate::object::ObjectId;
use crate::select::{Query, Selection};
use crate::terraform::Address;

const HEADER: &str = "# A part of landfall.yaml, kept apart so that branches merge. Commit it.\n";

/// Each field is as in the record.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RecordPart {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    states: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "Selection::is_empty")]
    selection: Selection,
    #[serde(skip_serializing_if = "is_undecided")]
    decisions: Decisions,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    resources: BTreeMap<ObjectId, Address>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    modules: BTreeMap<ObjectId, Address>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    applied_first: BTreeSet<ObjectId>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    stems: BTreeMap<ObjectId, String>,
}

fn is_undecided(decisions: &Decisions) -> bool {
    *decisions == Decisions::default()
}

pub(super) fn names_in(folder: &Path) -> Result<Vec<String>, WorkspaceError> {
    let files = list(&folder.join(PARTS_FOLDER))?;
    let visible = files.iter().filter(|file| !file.starts_with('.'));
    let mut names: Vec<_> = visible
        .filter_map(|it| Some(it.strip_suffix(".yaml")?.to_owned()))
        .collect();
    names.sort();
    Ok(names)
}

impl RecordPart {
    pub fn parse(text: &str, path: &Path) -> Result<Self, WorkspaceError> {
        let damaged = |problem| FileError::Damaged {
            path: path.into(),
            problem,
        };
        let part: Option<Self> =
            serde_yaml::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| damaged(error.to_string()))?;
        let (part, mut alone) = (part.unwrap_or_default(), Record::default());
        part.clone().add_to(&mut alone);
        alone.flaw().map_or(Ok(part), |flaw| Err(damaged(flaw).into()))
    }

    pub fn to_text(&self) -> Result<String, serde_yaml::Error> {
        Ok(HEADER.to_owned() + &serde_yaml::to_string(self)?)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Gives the entries that the record did not have. Of the others, the record's own stand.
    pub fn add_to(self, record: &mut Record) -> Self {
        for (id, decided) in &self.decisions.objects {
            if let Some(present) = record.decisions.objects.get_mut(id) {
                complete(present, decided);
            }
        }
        let new = Self {
            states: add_items(&mut record.states, self.states),
            selection: Selection {
                queries: add_items(&mut record.selection.queries, self.selection.queries),
                objects: add_items(&mut record.selection.objects, self.selection.objects),
            },
            decisions: Decisions {
                objects: add_entries(&mut record.decisions.objects, self.decisions.objects),
                taken_over: add_items(&mut record.decisions.taken_over, self.decisions.taken_over),
            },
            resources: add_entries(&mut record.resources, self.resources),
            modules: add_entries(&mut record.modules, self.modules),
            applied_first: add_items(&mut record.applied_first, self.applied_first),
            stems: add_entries(&mut record.stems, self.stems),
        };
        if record.exists() {
            record.settle_version();
        }
        new
    }

    /// Takes out of a later record the entries that this part held.
    pub fn take_again(&self, record: &mut Record) -> Self {
        let mut held = Record::default();
        self.clone().add_to(&mut held);
        Self::take(record, &held, true)
    }

    /// Takes out of a record the entries that the last one lacked.
    pub fn take_new(record: &mut Record, last: &Record) -> Self {
        Self::take(record, last, false)
    }

    /// Takes the entries for which `is_there` says whether `other` has them.
    fn take(record: &mut Record, other: &Record, is_there: bool) -> Self {
        let (selection, decisions) = (&mut record.selection, &mut record.decisions);
        let is_wanted = |query: &Query| other.selection.queries.iter().any(|it| it.has_scope_of(query)) == is_there;
        Self {
            states: take_items(&mut record.states, &other.states, is_there),
            selection: Selection {
                queries: selection.queries.extract_if(.., is_wanted).collect(),
                objects: take_items(&mut selection.objects, &other.selection.objects, is_there),
            },
            decisions: Decisions {
                objects: take_entries(&mut decisions.objects, &other.decisions.objects, is_there),
                taken_over: take_items(&mut decisions.taken_over, &other.decisions.taken_over, is_there),
            },
            resources: take_entries(&mut record.resources, &other.resources, is_there),
            modules: take_entries(&mut record.modules, &other.modules, is_there),
            applied_first: take_items(&mut record.applied_first, &other.applied_first, is_there),
            stems: take_entries(&mut record.stems, &other.stems, is_there),
        }
    }
}

/// People write a decision into `landfall.yaml` also where a part has others about the same object.
fn complete(present: &mut ObjectDecisions, more: &ObjectDecisions) {
    let more = more.clone();
    present.form = present.form.or(more.form);
    present.label = present.label.take().or(more.label);
    present.chart = present.chart.take().or(more.chart);
    present.restart |= more.restart;
    present.skip |= more.skip;
    present.accepted.extend(more.accepted);
    for (field, decision) in more.fields {
        present.fields.entry(field).or_insert(decision);
    }
}

fn add_items<T: Ord + Clone>(set: &mut BTreeSet<T>, mut items: BTreeSet<T>) -> BTreeSet<T> {
    items.retain(|item| set.insert(item.clone()));
    items
}

fn add_entries<V: Clone>(map: &mut BTreeMap<ObjectId, V>, mut entries: BTreeMap<ObjectId, V>) -> BTreeMap<ObjectId, V> {
    entries.retain(|id, _| !map.contains_key(id));
    map.extend(entries.clone());
    entries
}

fn take_items<T: Ord>(set: &mut BTreeSet<T>, other: &BTreeSet<T>, is_there: bool) -> BTreeSet<T> {
    set.extract_if(.., |item| other.contains(item) == is_there).collect()
}

fn take_entries<V>(
    map: &mut BTreeMap<ObjectId, V>,
    other: &BTreeMap<ObjectId, V>,
    is_there: bool,
) -> BTreeMap<ObjectId, V> {
    map.extract_if(.., |id, _| other.contains_key(id) == is_there).collect()
}
