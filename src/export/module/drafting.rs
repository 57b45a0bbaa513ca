//! Converting an object that a module holds, or is about to.

use crate::config::SecretMode;
use crate::convert::{Draft, Earlier, Label, Style};
use crate::diagnostic::Decisions;
use crate::export::job::Job;
use crate::module::{flat_text, flatten};
use crate::object::{Object, ObjectId, first_free};
use crate::provider::Form;
use crate::terraform::Address;
use crate::workspace::{Member, kind_words};

impl Job<'_> {
    /// A CRD must be applied before anything of its kind is planned, so it stays in its own root.
    pub(super) fn can_go_into_module(&self, id: &ObjectId) -> bool {
        let is_free = self.workspace.member(id).is_none() && self.workspace.override_of(id).is_none();
        !id.is_crd() && !id.is_release() && is_free && self.passes_over(id).is_none()
    }

    /// For an object that a call is to take. `name` tells it from the call's other objects.
    pub(super) fn draft_for_call(&self, call: &str, object: &Object, name: &str, form: Option<Form>) -> Draft {
        // Others may supply the values of an exported object's variables, so those keep their names.
        let stem = self.workspace.record.stems.get(&object.id).cloned();
        let label = Label {
            typed: name.into(),
            general: name.into(),
            stem: stem.unwrap_or_else(|| self.new_stem(call, name)),
        };
        self.draft_flat(object, &label, form, self.earlier(&object.id).as_ref())
    }

    /// It has the member's address, with another type if its form changes.
    pub fn draft_member(&self, object: &Object, member: &Member) -> Draft {
        let (id, last, address) = (&object.id, &self.workspace.record, &member.address);
        let on_disk = member.body.as_ref().map(|body| flat_text(address, body, None));
        let earlier = Earlier {
            address,
            block: self.workspace.generated(id, address).or(on_disk.as_deref()),
            on_disk: on_disk.as_deref(),
            files: Vec::new(),
            awaited: Vec::new(),
            parts: Vec::new(),
            decided: last.decisions.of(id),
            had_same_forms: last.settings.forms == self.settings.forms,
            asks_anew: self.asks_anew(id),
        };
        let new_stem = || {
            let (call, kind) = (address.modules.first().map_or("", |(name, _)| name), kind_words(id));
            self.new_stem(
                call,
                &format!("{kind}_{}", address.label.trim_start_matches(&format!("{kind}_"))),
            )
        };
        let label = Label {
            typed: address.label.clone(),
            general: address.label.clone(),
            stem: member.stem.clone().unwrap_or_else(new_stem),
        };
        // No write-only Secret can be in a module.
        let mut settings = self.settings.clone();
        if settings.secrets == SecretMode::WriteOnly {
            settings.secrets = SecretMode::File;
        }
        let job = Job {
            settings: &settings,
            ..*self
        };
        let mut draft = job.draft_flat(object, &label, None, Some(&earlier));
        draft.readdress(Address {
            resource_type: draft.conversion().address.resource_type.clone(),
            ..address.clone()
        });
        draft
    }

    fn new_stem(&self, call: &str, name: &str) -> String {
        let wanted = format!("{}_{name}", call.replace('-', "_"));
        first_free(&wanted, |stem| self.workspace.declares_variable("", stem))
    }

    fn draft_flat(&self, object: &Object, label: &Label, form: Option<Form>, earlier: Option<&Earlier<'_>>) -> Draft {
        let mut decisions = Decisions {
            taken_over: self.decisions.taken_over.clone(),
            ..Decisions::default()
        };
        decisions.change(&object.id, |decided| {
            decided.clone_from(self.decisions.of(&object.id));
            decided.form = decided.form.or(form);
        });
        // The module gives long texts their files, once it has seen those of all calls.
        let mut settings = self.settings.clone();
        settings.extract_files = false;
        let job = Job {
            decisions: &decisions,
            settings: &settings,
            style: &Style {
                yaml_as_tree: true,
                whole_variables: true,
                ..self.style.clone()
            },
            ..*self
        };
        flatten(job.draft_after(object, label, earlier))
    }
}
