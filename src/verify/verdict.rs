//! What an apply would do to one resource, in words and in JSON.

use serde::Serialize;
use serde_json::{Value, json};

use crate::diagnostic::{Code, Diagnostic, described};
use crate::object::{FieldPath, ObjectId, at_most, identified, some_of};
use crate::sides::{YamlDiff, subject_of, tally};
use crate::terraform::{Action, Address, ResourceChange};

/// The diff has the others.
const MOST_FIELDS: usize = 8;

/// Of one root, or of all that a folder has.
#[derive(Debug, Clone, Default)]
pub struct Verification {
    pub resources: Vec<Verified>,
    /// The outputs whose values would change.
    pub outputs: Vec<String>,
    /// Why a plan does not tell all that an apply would do, a sentence each.
    pub gaps: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verified {
    /// `None` for a resource that holds no Kubernetes object.
    pub object: Option<ObjectId>,
    pub root: String,
    pub address: Address,
    pub verdict: Verdict,
    /// The fields of the object that would change. For a release or any other resource, its attributes.
    pub fields: Vec<FieldPath>,
    /// Its object, or those of a release, as the apply would leave them.
    pub changes: Vec<ChangedObject>,
    /// What the apply would do otherwise than the plan says.
    pub troubles: Vec<Diagnostic>,
    /// What people have changed in the cluster, and the apply leaves.
    pub drift_left: Vec<FieldPath>,
    is_recorded: bool,
    /// Whether the state has it under another address.
    is_moved: bool,
    /// Whether creating it breaks no promise of an export.
    pub(super) may_be_created: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ChangedObject {
    pub id: ObjectId,
    /// Empty where the whole object comes or goes.
    pub fields: Vec<FieldPath>,
    pub yaml: YamlDiff,
    pub rolls_pods: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Imports,
    Unchanged,
    StateOnly,
    Forgotten,
    Creates,
    Changes,
    Replaces,
    Destroys,
}

impl Verdict {
    fn describe(self) -> &'static str {
        match self {
            Self::Imports => "imports cleanly",
            Self::Unchanged => "is unchanged",
            Self::StateOnly => "changes Terraform's state only",
            Self::Forgotten => "leaves Terraform's state",
            Self::Creates => "would be created",
            Self::Changes => "would change",
            Self::Replaces => "would be replaced",
            Self::Destroys => "would be destroyed",
        }
    }

    /// The words after a number of resources.
    fn counted(self) -> &'static str {
        match self {
            Self::Imports => "imported cleanly",
            Self::Unchanged => "unchanged",
            Self::StateOnly => "changed in Terraform's state only",
            Self::Forgotten => "forgotten by Terraform",
            _ => self.describe(),
        }
    }
}

/// How many resources have each verdict, a line for each.
pub fn count_verdicts(verified: &[Verified]) -> Vec<String> {
    tally(verified.iter().map(|it| it.verdict), Verdict::counted)
}

impl Verification {
    /// With `expects_changes`, what a pull request is there to do passes.
    pub fn passes(&self, expects_changes: bool) -> bool {
        let resources_pass = !self.resources.iter().any(|entry| entry.fails(expects_changes));
        resources_pass && self.gaps.is_empty() && (expects_changes || self.outputs.is_empty())
    }

    pub fn has_nothing_to_apply(&self) -> bool {
        let stays = |entry: &Verified| entry.verdict == Verdict::Unchanged && !entry.is_moved;
        self.resources.iter().all(stays) && self.outputs.is_empty() && self.gaps.is_empty()
    }

    /// What it finds beyond the resources, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let outputs = self.outputs.iter().map(|output| format!("{output} would change"));
        outputs.chain(described(&self.gaps)).collect()
    }

    pub fn to_json(&self, expects_changes: bool) -> Value {
        let objects: Vec<_> = self
            .resources
            .iter()
            .map(|entry| entry.to_json(expects_changes))
            .collect();
        let ok = self.passes(expects_changes);
        json!({"version": 1, "ok": ok, "objects": objects, "outputs": self.outputs, "incomplete": described(&self.gaps)})
    }
}

impl FromIterator<Self> for Verification {
    fn from_iter<T: IntoIterator<Item = Self>>(roots: T) -> Self {
        let mut all = Self::default();
        for root in roots {
            all.resources.extend(root.resources);
            all.outputs.extend(root.outputs);
            all.gaps.extend(root.gaps);
        }
        all
    }
}

impl Verified {
    /// With no more than the plan's action tells.
    pub(super) fn new(root: &str, change: &ResourceChange, object: Option<ObjectId>, is_recorded: bool) -> Self {
        let verdict = match change.action {
            Action::Keep if change.importing => Verdict::Imports,
            Action::Keep => Verdict::Unchanged,
            Action::Create => Verdict::Creates,
            Action::Update => Verdict::Changes,
            Action::Replace => Verdict::Replaces,
            Action::Destroy => Verdict::Destroys,
            Action::Forget => Verdict::Forgotten,
        };
        Self {
            object,
            root: root.into(),
            address: change.address.clone(),
            verdict,
            fields: Vec::new(),
            changes: Vec::new(),
            troubles: Vec::new(),
            drift_left: Vec::new(),
            is_recorded,
            is_moved: change.is_moved,
            may_be_created: false,
        }
    }

    pub fn fails(&self, expects_changes: bool) -> bool {
        let is_unwanted = match self.verdict {
            Verdict::Replaces | Verdict::Destroys => true,
            Verdict::Changes => !expects_changes,
            Verdict::Creates => !expects_changes && !self.may_be_created,
            _ => false,
        };
        // Those two only say more of a change in place.
        let is_expected = |trouble: &Diagnostic| {
            let describes_change = matches!(trouble.code, Code::Upgrades | Code::Restarts);
            expects_changes && describes_change && self.verdict == Verdict::Changes
        };
        is_unwanted
            || self
                .troubles
                .iter()
                .any(|trouble| trouble.is_fault() && !is_expected(trouble))
    }

    /// Adds the troubles that are not known already.
    pub(super) fn add_troubles(&mut self, troubles: Vec<Diagnostic>) {
        for trouble in troubles {
            let is_foreseen = |known: &Diagnostic| known.code == trouble.code && known.fields == trouble.fields;
            if !self.troubles.iter().any(is_foreseen) {
                self.troubles.push(trouble);
            }
        }
    }

    /// Whether all that is wrong is that `landfall adopt` has not run.
    pub fn awaits_adoption(&self) -> bool {
        matches!(&self.troubles[..], [only] if only.code == Code::NotAdopted)
    }

    /// Whether a reader has to see it.
    pub fn is_noteworthy(&self) -> bool {
        self.verdict > Verdict::StateOnly || !self.troubles.is_empty() || !self.drift_left.is_empty()
    }

    pub fn subject(&self) -> String {
        subject_of(&self.root, &self.address, self.object.as_ref(), self.is_recorded)
    }

    /// What an apply would do, as the end of a sentence about the subject.
    pub fn outcome(&self) -> String {
        let mut words = self.verdict.describe().to_owned();
        let names = |fields: &[FieldPath]| fields.iter().map(ToString::to_string).collect();
        if !self.fields.is_empty() {
            words += &format!(": {}", at_most(MOST_FIELDS, names(&self.fields)));
        }
        let rolling: Vec<_> = self.rolling().map(ToString::to_string).collect();
        match &rolling[..] {
            [] => {}
            _ if self.troubles.iter().any(|trouble| trouble.code == Code::Restarts) => {}
            _ if self.object.as_ref().is_some_and(ObjectId::is_release) => {
                words += &format!(". The pods of {} would roll", some_of(rolling))
            }
            _ => words += ". Its pods would roll",
        }
        for trouble in &self.troubles {
            words += &format!(". But {}", trouble.describe());
        }
        if !self.drift_left.is_empty() {
            let fields = some_of(names(&self.drift_left));
            words += &format!(". The apply leaves the drift of {fields}, which `landfall diff` shows");
        }
        words
    }

    pub fn describe(&self) -> String {
        format!("{} {}", self.subject(), self.outcome())
    }

    fn rolling(&self) -> impl Iterator<Item = &ObjectId> {
        self.changes
            .iter()
            .filter(|changed| changed.rolls_pods)
            .map(|changed| &changed.id)
    }

    fn to_json(&self, expects_changes: bool) -> Value {
        let changed = |it: &ChangedObject| {
            identified(
                &it.id,
                json!({"fields": it.fields, "rolls": it.rolls_pods, "diff": it.yaml.unified()}),
            )
        };
        let entry = json!({
            "root": self.root,
            "address": self.address,
            "verdict": self.verdict,
            "fields": self.fields,
            "changes": self.changes.iter().map(changed).collect::<Vec<_>>(),
            "troubles": self.troubles,
            "drift": self.drift_left,
            "fault": self.fails(expects_changes),
        });
        self.object.as_ref().map_or(entry.clone(), |id| identified(id, entry))
    }
}
