//! Giving each resource of one root's plan its verdict.

use std::path::PathBuf;
use std::sync::OnceLock;

use serde_json::Value;

use super::planned::Planned;
use super::verdict::{ChangedObject, Verdict, Verified};
use crate::convert::Facts;
use crate::diagnostic::{Code, Diagnostic};
use crate::export::{Found, Live};
use crate::object::{FieldPath, ObjectId, Step};
use crate::provider::{HELM_RELEASE, WriteOnly};
use crate::secret::{MASK, SensitiveValues};
use crate::sides::{Hidden, Mapped, YamlDiff};
use crate::terraform::{Action, Plan, ResourceChange};
use crate::upgrade::Definitions;
use crate::workspace::Workspace;

pub struct Judge<'a> {
    pub workspace: &'a Workspace,
    pub root: &'a str,
    /// Or why the cluster could not be read.
    pub live: Result<Live, String>,
    /// The values of the folder, the cluster and the plan.
    pub sensitive: SensitiveValues,
    no_facts: Facts,
    definitions: OnceLock<Option<Definitions>>,
}

impl<'a> Judge<'a> {
    pub fn new(workspace: &'a Workspace, root: &'a str, plan: &Plan, live: Result<Live, String>) -> Self {
        let mut sensitive = workspace.sensitive.clone();
        live.iter().for_each(|live| sensitive.extend(&live.facts.sensitive));
        plan.sensitive_variables
            .iter()
            .for_each(|value| sensitive.learn_credential(value));
        Self {
            workspace,
            root,
            live,
            sensitive,
            no_facts: Facts::default(),
            definitions: OnceLock::new(),
        }
    }

    pub fn verdict_on(&self, planned: &Planned<'_>) -> Verified {
        let change = planned.change;
        let mut verified = Verified::new(self.root, change, planned.id.clone(), planned.is_recorded);
        match (&planned.before, &planned.after) {
            _ if change.action == Action::Forget => {}
            (Mapped::Untold(why), _) | (_, Mapped::Untold(why)) if change.action != Action::Keep => {
                verified.fields = attributes_that_change(change);
                verified.troubles.push(Diagnostic::trouble(Code::NotCompared, *why));
            }
            _ if planned.id.is_none() => verified.fields = attributes_that_change(change),
            _ if change.address.resource_type == HELM_RELEASE => self.judge_release(planned, &mut verified),
            _ if WriteOnly::is_used(&change.before) || WriteOnly::is_used(&change.after) => {
                self.judge_write_only(planned, &mut verified);
            }
            _ => self.judge_object(planned, &mut verified),
        }
        self.note_other_tools(planned, &mut verified);

        // A part cannot be imported, so its first plan creates it. That changes only the entries that the object lacks.
        let imports = self.workspace.record.imports;
        let adopts_part =
            change.address.part().is_some() && planned.is_recorded && imports && self.found(planned).object().is_some();
        let may_change =
            !verified.fields.is_empty() || !matches!(planned.after, Mapped::Object(_) | Mapped::Release(_));
        verified.verdict = match change.action {
            Action::Update | Action::Create if change.action == Action::Update || adopts_part => {
                if may_change {
                    Verdict::Changes
                } else {
                    Verdict::StateOnly
                }
            }
            _ => verified.verdict,
        };
        // Beside an export, a new resource of the user's is no fault of that export.
        verified.may_be_created = if planned.is_recorded {
            !imports
        } else {
            self.workspace.record.exists()
        };
        verified
    }

    pub fn found(&self, planned: &Planned<'_>) -> Found {
        match (&self.live, &planned.id) {
            (Ok(live), Some(id)) => live.get(id, planned.api_version()),
            (Err(why), _) => Found::NotRead(why.clone()),
            (_, None) => Found::Absent,
        }
    }

    pub fn facts(&self) -> &Facts {
        self.live.as_ref().map_or(&self.no_facts, |live| &live.facts)
    }

    pub fn root_path(&self) -> PathBuf {
        self.workspace.folder.join(self.root)
    }

    /// `None` where the plan comes without its code.
    pub fn definitions(&self) -> Option<&Definitions> {
        self.definitions
            .get_or_init(|| Definitions::read(&self.root_path()).ok())
            .as_ref()
    }

    /// What a server or Helm has said of a resource, which may quote a value that Terraform marks as sensitive.
    pub fn masked(&self, change: &ResourceChange, said: &str) -> String {
        let mut marked = SensitiveValues::default();
        let mut said = self.sensitive.mask(said).into_owned();
        for value in change.marked_values.iter().filter(|value| !value.is_empty()) {
            marked.learn_credential(value);
            // One that is too plain to search for is still told by its quotes.
            said = said.replace(&format!("{value:?}"), MASK);
        }
        marked.mask(&said).into_owned()
    }

    /// Null stands for no object.
    pub fn changed(
        &self,
        change: &ResourceChange,
        id: &ObjectId,
        [before, after]: [&Value; 2],
        fields: Vec<FieldPath>,
    ) -> ChangedObject {
        let hidden = Hidden {
            known: &self.sensitive,
            marked: &change.marked_values,
        };
        let template = FieldPath::from("spec.template");
        let touches_pods = fields.iter().any(|field| template.covers(field));
        ChangedObject {
            rolls_pods: touches_pods && rolls_on_a_new_template(id, before, after),
            id: id.clone(),
            yaml: YamlDiff::of(before, after, hidden),
            fields,
        }
    }
}

/// Null stands for no object.
pub fn rolls_on_a_new_template(id: &ObjectId, before: &Value, after: &Value) -> bool {
    // Such a workload gives the template only to the pods that someone deletes, or to none while it is paused.
    let waits = after["spec"]["updateStrategy"]["type"] == "OnDelete" || after["spec"]["paused"] == true;
    id.restart_annotations().is_some() && !before.is_null() && !after.is_null() && !waits
}

/// For a resource whose object cannot be told. Their values are not shown, since any may be secret.
pub fn attributes_that_change(change: &ResourceChange) -> Vec<FieldPath> {
    let mut names: Vec<_> = change.attributes.iter().map(outermost).collect();
    names.dedup();
    names
}

pub fn outermost(field: &FieldPath) -> FieldPath {
    let steps: Vec<Step> = field.steps().into_iter().take(1).collect();
    FieldPath::of_steps(&steps)
}
