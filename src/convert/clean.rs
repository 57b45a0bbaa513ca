//! Deciding which fields are the user's to write, and stating why each of the others is not.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::evidence::Authorship;
use super::facts::Facts;
use super::injected::Injected;
use super::store::{as_stored, child_schema};
use crate::diagnostic::{Choice, Code, Diagnostic, FieldDecision, Level, ObjectDecisions, Reason};
use crate::object::{FieldPath, Object, Writer, entries};
use crate::provider::is_filler;
use crate::schema::{Schema, Surroundings, is_built_in_group};

/// Fields are marked and never removed, so that every path means the same in the input and here.
#[derive(Clone)]
pub(super) struct Cleaned {
    pub body: Value,
    pub omitted: HashMap<FieldPath, Reason>,
    /// Maps and lists whose every entry is omitted.
    hollow: HashSet<FieldPath>,
    pub changes: Vec<(FieldPath, Value)>,
    pub decisions: Vec<(FieldPath, FieldDecision)>,
    pub findings: Vec<Diagnostic>,
    /// A controller's keys in maps that can only be written as a whole.
    pub in_atomic_maps: Vec<FieldPath>,
    /// Fields that the object cannot do without, and that a decision leaves to a controller.
    pub left_and_needed: Vec<FieldPath>,
}

impl Cleaned {
    /// Leaves out all but the object's identity and these fields, as the cluster's own.
    pub fn keep_only(&mut self, fields: &[FieldPath]) {
        let identity = ["apiVersion", "kind", "metadata.name", "metadata.namespace"].map(FieldPath::from);
        let kept: HashSet<_> = fields.iter().chain(&identity).collect();
        let around = kept
            .iter()
            .flat_map(|field| std::iter::successors(field.parent(), FieldPath::parent));
        let maps: HashSet<_> = around.collect();
        for map in &maps {
            for (key, _) in map.get(&self.body).into_iter().flat_map(entries) {
                let field = map.key(key);
                if !kept.contains(&field) && !maps.contains(&field) {
                    self.omitted.entry(field).or_insert(Reason::BuiltIn);
                }
            }
        }
        self.findings
            .retain(|finding| finding.field().is_none_or(|field| kept.contains(field)));
    }

    /// Writes a field after all.
    pub fn restore(&mut self, field: &FieldPath) {
        self.omitted.remove(field);
        for around in std::iter::successors(field.parent(), FieldPath::parent) {
            self.hollow.remove(&around);
        }
    }

    pub fn writes(&self, field: &FieldPath) -> bool {
        !self.omitted.contains_key(field) && !self.hollow.contains(field)
    }

    /// Whether neither this field nor one around it is left out.
    pub fn reaches(&self, field: &FieldPath) -> bool {
        !self.omitted.keys().any(|omitted| omitted.covers(field))
    }
}

pub(super) fn clean(
    object: &Object,
    evidence: &Authorship<'_>,
    schema: Schema<'_>,
    facts: &Facts,
    decided: &ObjectDecisions,
    stale_marks: &[FieldPath],
) -> Cleaned {
    let mut findings = Vec::new();
    let mut body = as_stored(object, schema, facts, &mut findings);
    let decisions: Vec<_> = decided
        .fields
        .iter()
        .filter_map(|(pattern, decision)| Some((pattern.resolve(&body)?, decision.clone())))
        .collect();
    let mut changes = Vec::new();
    for (field, decision) in &decisions {
        if let FieldDecision::Set { set } = decision {
            field.set(&mut body, set.clone());
            changes.push((field.clone(), set.clone()));
        }
    }
    findings.retain(|fault| {
        !decisions
            .iter()
            .any(|(field, _)| fault.field().is_some_and(|faulty| field.covers(faulty)))
    });

    let mut cleaner = Cleaner {
        root: &body,
        injected: Injected {
            object,
            facts,
            evidence,
            stale_marks,
        },
        evidence,
        decisions: &decisions,
        omitted: HashMap::default(),
        hollow: HashSet::default(),
        in_atomic_maps: Vec::new(),
        left_and_needed: Vec::new(),
        findings,
    };
    cleaner.walk(&body, schema, &FieldPath::default(), Inherited::default());
    let Cleaner {
        omitted,
        hollow,
        in_atomic_maps,
        left_and_needed,
        findings,
        ..
    } = cleaner;
    Cleaned {
        body,
        omitted,
        hollow,
        changes,
        decisions,
        findings,
        in_atomic_maps,
        left_and_needed,
    }
}

/// A container's image is optional in the schema, and required all the same.
pub(super) fn is_essential(owner: Schema<'_>, key: &str) -> bool {
    owner.requires(key) || key == "image"
}

/// What a field takes over from those around it.
#[derive(Clone, Copy, Default)]
struct Inherited<'k> {
    by_terraform: bool,
    /// Stripping defaults there could leave an empty entry, which `kubernetes_manifest` loses.
    in_custom_map: bool,
    /// A finding already speaks of who wrote it.
    reported: bool,
    /// The API type and key of the list that holds it.
    list: (&'static str, &'k str),
}

struct Cleaner<'a> {
    root: &'a Value,
    injected: Injected<'a>,
    evidence: &'a Authorship<'a>,
    decisions: &'a [(FieldPath, FieldDecision)],
    omitted: HashMap<FieldPath, Reason>,
    hollow: HashSet<FieldPath>,
    in_atomic_maps: Vec<FieldPath>,
    left_and_needed: Vec<FieldPath>,
    findings: Vec<Diagnostic>,
}

impl Cleaner<'_> {
    /// Marks what to leave out below `value`, and tells whether anything of it is left to write.
    fn walk(&mut self, value: &Value, schema: Schema<'_>, path: &FieldPath, inherited: Inherited<'_>) -> bool {
        let (mut children, mut written) = (0, 0);
        match value {
            Value::Object(map) => {
                let in_custom_map = inherited.in_custom_map || !schema.is_built_in() && schema.map_values().is_some();
                let controllers_keys = self.controllers_keys(value, schema, path);
                for (key, child) in map {
                    let list = if child.is_array() {
                        (schema.name(), key.as_str())
                    } else {
                        ("", "")
                    };
                    let (field, child_schema) = (path.key(key), child_schema(schema, path, key));
                    let inherited = Inherited {
                        in_custom_map,
                        list,
                        by_terraform: inherited.by_terraform || self.is_terraforms(&field),
                        ..inherited
                    };
                    let reason = match controllers_keys.contains(key) {
                        true => Some(Reason::Controller),
                        false => self.field_reason(schema, value, key, &field, inherited),
                    };
                    written += usize::from(self.visit(
                        child,
                        child_schema,
                        field,
                        reason,
                        is_essential(schema, key),
                        inherited,
                    ));
                    children += 1;
                }
                let fields = controllers_keys.iter().map(|key| path.key(key));
                self.in_atomic_maps
                    .extend(fields.filter(|field| self.omitted.get(field) == Some(&Reason::Controller)));
            }
            Value::Array(list) => {
                for (index, item) in list.iter().enumerate() {
                    let field = path.index(index);
                    let reason = self.injected.item(inherited.list.0, inherited.list.1, item, &field);
                    written += usize::from(self.visit(
                        item,
                        schema.item(),
                        field,
                        reason,
                        false,
                        Inherited {
                            list: ("", ""),
                            ..inherited
                        },
                    ));
                    children += 1;
                }
            }
            _ => {}
        }
        // An empty struct can be a switch. An emptied map or list of a built-in kind is just absent.
        let is_plain_map = schema.is_built_in() && !schema.has_properties() && schema.name() != "JSON";
        let is_hollow = children > 0 && written == 0 && is_plain_map;
        if is_hollow {
            self.hollow.insert(path.clone());
        }
        !is_hollow
    }

    fn visit(
        &mut self,
        value: &Value,
        schema: Schema<'_>,
        field: FieldPath,
        reason: Option<Reason>,
        essential: bool,
        mut inherited: Inherited<'_>,
    ) -> bool {
        let decision = self
            .decisions
            .iter()
            .find(|(decided, _)| *decided == field)
            .map(|(_, decision)| decision);
        let wanted = || {
            self.decisions.iter().any(|(decided, decision)| {
                !matches!(decision, FieldDecision::Drop | FieldDecision::Leave)
                    && (field.covers(decided) || decided.covers(&field))
            })
        };
        if essential && decision == Some(&FieldDecision::Leave) {
            self.left_and_needed.push(field.clone());
        }
        let reason = match (decision, reason) {
            (Some(FieldDecision::Drop), _) => Some(Reason::Decision),
            (Some(FieldDecision::Leave), _) => Some(Reason::Controller),
            (_, Some(reason)) if !reason.can_be_put_back() => Some(reason),
            _ if wanted() => None,
            (_, None) => self.controller_reason(value, schema, &field, essential, &mut inherited),
            (_, reason) => reason,
        };
        match reason {
            Some(reason) => drop(self.omitted.insert(field, reason)),
            None => return self.walk(value, schema, &field, inherited),
        }
        false
    }

    fn field_reason(
        &self,
        owner: Schema<'_>,
        parent: &Value,
        key: &str,
        field: &FieldPath,
        inherited: Inherited<'_>,
    ) -> Option<Reason> {
        let value = &parent[key];
        let around = Surroundings {
            parent,
            root: self.root,
        };
        if value.is_null() {
            // A server keeps a null only where it differs from absence.
            let object = self.injected.object;
            let is_free_form = if object.id.is_crd() {
                !owner.is_built_in() || owner.name() == "JSON"
            } else {
                !owner.is_built_in() && !is_built_in_group(&object.id.group)
            };
            let counts = object.is_stored()
                && is_free_form
                && (owner.property(key).is_none() || owner.default_of(key, around).is_some());
            return (!counts).then_some(Reason::Empty);
        }
        if let Some(reason) = self.injected.field(owner.name(), parent, key, field) {
            return Some(reason);
        }
        if owner.drops(key, value) {
            return Some(Reason::Empty);
        }
        if self.evidence.is_deliberate(field)
            || inherited.in_custom_map
            || value.is_array() && owner.field(key).is_loosely_typed()
        {
            return None;
        }
        let is_filler = inherited.by_terraform
            && owner.is_built_in()
            && owner.has_properties()
            && is_filler(key, value)
            && self.filler_is_neutral(owner, parent, key);
        let is_filler = is_filler || self.is_providers_behavior(owner, key, value, field);
        (is_filler || self.is_default(owner, key, around)).then_some(Reason::Default)
    }

    /// The keys that a controller added to an atomic map. Its claim is on the whole map, and does not tell which.
    fn controllers_keys(&self, map: &Value, schema: Schema<'_>, path: &FieldPath) -> BTreeSet<String> {
        if schema.map_values().is_none() {
            return BTreeSet::new();
        }
        let is_controllers = self.evidence.is_taken_whole(path)
            && self
                .evidence
                .program(path)
                .is_some_and(|(_, writer)| writer == Writer::Controller);
        let can_tell = is_controllers && self.evidence.is_deliberate(path);
        let is_added = |key: &&String| {
            self.injected.is_selector_key(path, key) || can_tell && !self.evidence.is_deliberate(&path.key(key))
        };
        entries(map).map(|(key, _)| key).filter(is_added).cloned().collect()
    }

    fn is_terraforms(&self, field: &FieldPath) -> bool {
        self.evidence
            .program(field)
            .is_some_and(|(_, writer)| writer == Writer::Terraform)
    }

    /// The provider sends an autoscaler's behavior even where it is empty, and the server then spells it out.
    fn is_providers_behavior(&self, owner: Schema<'_>, key: &str, value: &Value, field: &FieldPath) -> bool {
        let inside = Surroundings {
            parent: value,
            root: self.root,
        };
        (owner.name(), key) == ("HorizontalPodAutoscalerSpec", "behavior")
            && self.is_terraforms(&field.key("scaleUp").key("policies"))
            && entries(value).all(|(rules, _)| self.is_default(owner.field(key), rules, inside))
    }

    /// These values override one that the pod would otherwise inherit.
    fn filler_is_neutral(&self, owner: Schema<'_>, parent: &Value, key: &str) -> bool {
        let Injected { object, facts, .. } = self.injected;
        match (owner.name(), key) {
            ("PodSpec", "automountServiceAccountToken") => facts.mounts_token(&object.id.namespace, parent),
            ("SecurityContext", "runAsNonRoot") => object
                .pod_spec()
                .is_none_or(|(_, pod)| pod["securityContext"]["runAsNonRoot"] != true),
            ("JobSpec", _) => object.id.kind == "CronJob" && parent["backoffLimitPerIndex"].is_null(),
            _ => true,
        }
    }

    /// Whether the server would fill in just this value, the defaults inside it included.
    fn is_default(&self, owner: Schema<'_>, key: &str, around: Surroundings<'_>) -> bool {
        let value = &around.parent[key];
        match owner.default_of(key, around) {
            Some(Value::Object(default)) if value.is_object() => {
                let inside = Surroundings {
                    parent: value,
                    root: self.root,
                };
                let schema = owner.field(key);
                default.iter().all(|(key, part)| value[key] == *part)
                    && entries(value).all(|(key, part)| {
                        default.contains_key(key) || part.is_null() || self.is_default(schema, key, inside)
                    })
            }
            default => default.as_ref() == Some(value),
        }
    }

    /// Leaves out what a controller wrote, unless the object needs it or a person declared it too.
    fn controller_reason(
        &mut self,
        value: &Value,
        schema: Schema<'_>,
        field: &FieldPath,
        essential: bool,
        inherited: &mut Inherited<'_>,
    ) -> Option<Reason> {
        let (name, writer) = self
            .evidence
            .program(field)
            .filter(|(_, writer)| *writer != Writer::Terraform)?;
        // The entries of a map are judged one by one, since Terraform can ignore them one by one.
        let is_map = value.is_object() && schema.map_values().is_some();
        let is_unexplained =
            || self.evidence.is_taken_whole(field) && self.controllers_keys(value, schema, field).is_empty();
        if inherited.reported || is_map && !is_unexplained() {
            return None;
        }
        if writer == Writer::Controller && !is_map && !essential && !self.evidence.is_deliberate(field) {
            return Some(Reason::Controller);
        }
        inherited.reported = true;
        let message = format!("{name} wrote this field; if it changes it again, Terraform will set it back");
        let choices = [
            Some(Choice::Accept),
            (!essential).then_some(Choice::Field(FieldDecision::Leave)),
        ];
        self.findings.push(
            Diagnostic::new(Code::ControllerField, Level::Choice, Some(field.clone()), message)
                .offering(choices.into_iter().flatten()),
        );
        None
    }
}
