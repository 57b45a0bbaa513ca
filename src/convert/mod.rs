//! Turning one object into HCL: clean it, choose a form, map it. Nothing here does I/O.

mod address;
mod admission;
mod advice;
mod attempt;
mod attributes;
mod choose;
mod clean;
mod copies;
mod credentials;
mod echo;
mod encrypted;
mod evidence;
mod explain;
mod facts;
mod hazards;
mod injected;
mod input;
mod kubectl;
mod lists;
mod manifest;
mod panics;
mod parts;
mod pieces;
mod read_back;
mod references;
mod release;
mod resource;
mod spelling;
mod stand_ins;
mod store;
mod typed;
mod unowned;
mod users_variables;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

pub use address::{Label, names_a_kind};
pub use credentials::may_hold_credentials;
pub use facts::{Facts, Gap};
pub use injected::holds_secret_copy;
pub use read_back::{encoded_texts, fields_of_block, fields_of_plan, fields_surely_written, values_of_attributes};
pub use references::references;
pub use release::{CHART_FIELD, ReleaseOrder, chart_folder, template_path, values_path};
pub use resource::{AddressOf, Resource};
pub use stand_ins::{Variable, files_folder};
pub use users_variables::UsersVariables;

use crate::config::Settings;
use crate::diagnostic::{Code, Decisions, Diagnostic, Level, ObjectDecisions, Omission, Reason};
use crate::hcl::{Node, Printed};
use crate::object::{FieldPath, Object, ObjectId, Part};
use crate::provider::{Form, Provider};
use crate::schema::Schema;
use crate::terraform::Address;
use choose::Chosen;
use evidence::Authorship;
use input::Input;

/// What conversion needs that the object does not hold.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub facts: &'a Facts,
    /// Whether the object exists already, and the first apply imports it.
    pub adopting: bool,
    pub label: &'a Label,
    /// The path of its root module from the folder.
    pub root: &'a str,
    pub earlier: Option<&'a Earlier<'a>>,
    pub style: &'a Style,
    pub users_variables: &'a UsersVariables,
}

/// What the last export made of the object. Its form stays for as long as it is exact.
pub struct Earlier<'a> {
    pub address: &'a Address,
    /// Its block as it was generated.
    pub block: Option<&'a str>,
    /// Its block as people have left it.
    pub on_disk: Option<&'a str>,
    /// The files that its block reads, as they were generated, each after its path from the root module.
    pub files: Vec<(&'a str, &'a str)>,
    /// For a release, the others that its block waited for.
    pub awaited: Vec<&'a ObjectId>,
    /// Empty unless it was held in parts.
    pub parts: Vec<Part>,
    pub decided: &'a ObjectDecisions,
    pub had_same_forms: bool,
    /// Whether settings or decisions call for the form to be chosen again.
    pub asks_anew: bool,
}

/// Variations of the result that are no settings of a folder.
#[derive(Debug, Clone, Default)]
pub struct Style {
    /// A variable stands for a whole field and never for pieces of its text, as a module's call needs it.
    pub whole_variables: bool,
    /// Only the value of `manifest`, with no resource around it.
    pub map_only: bool,
    /// Everything goes into one module, whatever the layout.
    pub one_root: bool,
    /// The line map takes more memory than the HCL, and only the screen reads it.
    pub without_line_map: bool,
    /// The kubectl form as a value under `yamlencode`, whose parts can be made conditional.
    pub yaml_as_tree: bool,
}

#[derive(Debug, Clone)]
pub struct Conversion {
    pub address: Address,
    form: Form,
    pub provider: Provider,
    /// `None` for a release or a write-only Secret, which `adopt` puts into the state, and for parts of an object.
    pub import_id: Option<String>,
    /// The start of the names of its variables and files.
    pub stem: String,
    pub hcl: Printed,
    /// Where each block lies in the text. Only an object that is held in parts has several.
    blocks: Vec<(Address, Range<usize>)>,
    pub findings: Vec<Diagnostic>,
    pub omitted: Vec<Omission>,
    pub variables: Vec<Variable>,
    /// Files that the HCL reads, by their path from its root module.
    pub files: Vec<(String, String)>,
    /// Why the HCL is only for showing, if it is.
    pub left_out: Option<LeftOut>,
    /// Fields that the HCL sets to another value than the object has, by decision or to spell out a default.
    pub changes: Vec<(FieldPath, Value)>,
    /// Whether the first apply rolls its pods.
    pub restarts: bool,
    /// The decisions about it that match nothing, each as `landfall.yaml` has it.
    pub idle_decisions: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeftOut {
    /// Every allowed form would do harm, which no decision accepts.
    Unsafe,
    /// It is not exact, and nobody has accepted that.
    Undecided,
}

/// What becomes one resource, or one for each of its parts: an object or a release, with its conversion.
#[derive(Clone)]
pub struct Unit {
    pub object: Arc<Object>,
    pub conversion: Conversion,
}

/// An object whose form is chosen, and whose references to others are still open.
pub struct Draft {
    pub resources: Vec<Resource>,
    /// The objects that it names.
    pub named: BTreeSet<ObjectId>,
    pub comment: Option<String>,
    /// All but its HCL.
    conversion: Conversion,
}

pub fn draft(object: &Object, context: &Context<'_>, decisions: &Decisions) -> Draft {
    if object.id.is_release() {
        return release::draft(object, context, decisions);
    }
    let input = Input::new(object, context, decisions.of(&object.id));
    let Chosen {
        attempt,
        mut findings,
        is_unsafe,
        comment,
    } = choose::choose(&input);
    findings.extend(advice::advise(&input, &attempt, decisions));
    let mut leaks = copies::sensitive_keys(context, &input.cleaned);
    leaks.extend(copies::sensitive_numbers(&input.cleaned));
    let encrypted = encrypted::encrypted(object);
    let is_unsafe = is_unsafe || !leaks.is_empty() || encrypted.is_some();
    match encrypted {
        // All else that is wrong with it follows from that.
        Some(encrypted) => findings = vec![encrypted],
        None => findings.extend(leaks),
    }
    for finding in &mut findings {
        finding.accepted = !is_unsafe && input.decided.accepts(object, finding);
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    let is_form_decided = input.decided.form == Some(attempt.form) || context.style.map_only;
    let is_taken_knowingly = |finding: &Diagnostic| match finding.code {
        Code::Decided => true,
        Code::AlreadyExists if context.facts.is_wanted_whole(&object.id) => true,
        code => is_form_decided && code.is_about_the_form(),
    };
    let open = findings.iter().filter(|finding| !is_taken_knowingly(finding));
    let left_out = LeftOut::of(is_unsafe, open, context);

    let cleaned = input
        .cleaned
        .omitted
        .iter()
        .filter(|(field, _)| !attempt.restored.contains(*field));
    let mut omitted: Vec<_> = cleaned
        .map(|(field, reason)| Omission {
            field: field.clone(),
            reason: *reason,
        })
        .collect();
    omitted.extend(attempt.omitted.iter().cloned());
    omitted.retain(|omission| omission.field.get(&object.body).is_some());
    omitted.sort_by(|left, right| left.field.cmp(&right.field));

    let (form, address) = (attempt.form, Address::labelled(attempt.resource_type, context.label));
    let restarts = attempt.restarts(&input);
    let changes = [input.cleaned.changes.clone(), attempt.changes.clone()].concat();
    // An import would read the values of a write-only Secret into the state, where they would stay.
    let can_import = input.parts.is_none() && !input.is_write_only();
    let import_id = can_import.then(|| address::import_id(object, form));
    let idle_decisions = advice::idle_decisions(&input, form, &findings);
    let resources = Resource::all_of(attempt, &input);
    let stand_ins::StandIns {
        variables,
        files,
        references,
        ..
    } = input.stand_ins;
    let conversion = Conversion {
        address,
        form,
        provider: form.provider(),
        stem: context.label.stem.clone(),
        import_id,
        hcl: Printed::default(),
        blocks: Vec::new(),
        findings,
        omitted,
        variables,
        files,
        left_out,
        changes,
        restarts,
        idle_decisions,
    };
    Draft {
        resources,
        named: references.into_values().collect(),
        comment,
        conversion,
    }
}

impl LeftOut {
    /// A block that the folder has already counts as a decision to take the object.
    fn of<'a>(
        is_unsafe: bool,
        mut findings: impl Iterator<Item = &'a Diagnostic>,
        context: &Context<'_>,
    ) -> Option<Self> {
        if is_unsafe {
            return Some(Self::Unsafe);
        }
        let is_undecided = findings.any(|finding| finding.level == Level::Inexact && !finding.accepted);
        (is_undecided && context.earlier.is_none()).then_some(Self::Undecided)
    }
}

impl Draft {
    /// It has no HCL yet.
    pub fn conversion(&self) -> &Conversion {
        &self.conversion
    }

    /// For an object that a module holds.
    pub fn readdress(&mut self, address: Address) {
        self.resources[0].address.clone_from(&address);
        self.conversion.address = address;
    }

    /// `None` for an object that is left out.
    pub fn address(&self) -> Option<&Address> {
        self.conversion.is_written().then_some(&self.conversion.address)
    }

    /// Fills in the references, and prints the blocks one below the other.
    pub fn finish(mut self, address_of: AddressOf<'_>, style: &Style) -> Conversion {
        let Conversion { hcl, blocks, .. } = &mut self.conversion;
        for mut resource in self.resources {
            resource.link(&self.named, address_of);
            let address = resource.address.clone();
            let node = if style.map_only {
                resource.into_map()
            } else {
                resource.into_block()
            };
            if !blocks.is_empty() {
                hcl.text.push('\n');
                hcl.fields.extend((!style.without_line_map).then_some(None));
            }
            let (start, comment) = (hcl.text.len(), self.comment.take());
            hcl.append(&Node { comment, ..node }, !style.without_line_map);
            blocks.push((address, start..hcl.text.len()));
        }
        hcl.text.shrink_to_fit();
        self.conversion
    }
}

/// The fields that a live object would have even if nobody had asked for them, each with the reason.
pub fn unasked_fields(object: &Object, facts: &Facts) -> foldhash::HashMap<FieldPath, Reason> {
    let schema = facts.schema(object).unwrap_or(Schema::unknown());
    clean::clean(
        object,
        &Authorship::without_intent(object),
        schema,
        facts,
        &ObjectDecisions::default(),
        &[],
    )
    .omitted
}

/// Whether a server refuses the object without this field.
pub fn is_required(object: &Object, facts: &Facts, field: &FieldPath) -> bool {
    let owner = facts
        .schema(object)
        .zip(field.parent())
        .map(|(schema, parent)| schema.at(&parent));
    owner
        .zip(field.last_key())
        .is_some_and(|(owner, key)| clean::is_essential(owner, &key))
}

impl Conversion {
    pub fn form(&self) -> Form {
        self.form
    }

    /// Each resource block with its address.
    pub fn blocks(&self) -> impl Iterator<Item = (&Address, &str)> {
        self.blocks
            .iter()
            .map(|(address, place)| (address, &self.hcl.text[place.clone()]))
    }

    /// Whether it is exact but for a later edit that a finding names.
    pub fn needs_care(&self) -> bool {
        self.is_exact()
            && self
                .findings
                .iter()
                .any(|finding| finding.level == Level::Choice && finding.code.is_about_later())
    }

    pub fn is_written(&self) -> bool {
        self.left_out.is_none()
    }

    pub fn is_exact(&self) -> bool {
        self.is_written() && self.findings.iter().all(|finding| finding.level != Level::Inexact)
    }

    /// The reason that this field, or one around it, is not written.
    pub fn omission(&self, field: &FieldPath) -> Option<&Omission> {
        self.omitted.iter().find(|omission| omission.field.covers(field))
    }

    /// The object that the HCL would build on an empty cluster, and the fields of it that would be missing.
    pub fn built(&self, object: &Object) -> (Value, Vec<FieldPath>) {
        let mut built = object.body.clone();
        for (field, value) in &self.changes {
            field.set(&mut built, value.clone());
        }
        let lost = |reason| {
            matches!(
                reason,
                Reason::Allocated | Reason::Controller | Reason::Decision | Reason::Unsupported
            )
        };
        (
            built,
            self.omitted
                .iter()
                .filter(|omission| lost(omission.reason))
                .map(|omission| omission.field.clone())
                .collect(),
        )
    }
}
