//! Who set each field of a stored object, from its field managers and kubectl's last-applied annotation.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use crate::object::{FieldPath, LAST_APPLIED, Manager, Object, Writer, entries, items};

#[derive(Default)]
pub(super) struct Evidence<'a> {
    /// An object from a file holds only what its author wrote.
    all_deliberate: bool,
    /// Fields that a person wrote out, with the fields around them.
    deliberate: HashSet<FieldPath>,
    /// Fields that a person's request brought, its defaults included, with the fields around them.
    authored: HashSet<FieldPath>,
    /// Whole fields that a program wrote, with its name.
    by_program: HashMap<FieldPath, (&'a str, Writer)>,
}

/// How a manager's tree mentions a field.
#[derive(Clone, Copy, PartialEq)]
enum Mention {
    /// It owns something inside it.
    Passing,
    /// It created it, and lists what it owns inside.
    Created,
    Whole,
}

impl<'a> Evidence<'a> {
    pub fn of(object: &'a Object) -> Self {
        let mut evidence = Self { all_deliberate: !object.is_stored(), ..Self::default() };
        if evidence.all_deliberate {
            return evidence;
        }
        if let Some(declared) =
            object.annotation(LAST_APPLIED).and_then(|text| serde_json::from_str::<Value>(text).ok())
        {
            collect_declared(&declared, &object.body, &FieldPath::default(), &mut evidence.deliberate);
        }
        let writers: Vec<_> = object.managers.iter().map(|manager| (manager, writer(manager, object))).collect();
        let has = |wanted: Writer| writers.iter().any(|(manager, writer)| *writer == wanted && !is_amendment(manager));
        // Where no person had a hand in it, whoever made it is its author.
        let author = [Writer::Person, Writer::Unknown, Writer::Terraform].into_iter().find(|writer| has(*writer));
        for (manager, writer) in &writers {
            let is_author = *writer == Writer::Person || Some(*writer) == author && manager.subresource.is_empty();
            evidence.add(object, manager, *writer, is_author);
        }
        evidence
    }

    fn add(&mut self, object: &Object, manager: &'a Manager, writer: Writer, is_author: bool) {
        let applied = manager.applied && writer != Writer::Terraform;
        let amends = writer == Writer::Person && is_amendment(manager);
        let mut created = FieldPath::from("status");
        collect_owned(&manager.fields(), &object.body, &FieldPath::default(), &mut |path, mention| {
            if is_author {
                // What an edit adds comes with its defaults, so only a change to what was there shows intent.
                if mention == Mention::Created && !created.covers(path) {
                    created = path.clone();
                }
                if applied || amends && !created.covers(path) {
                    self.deliberate.insert(path.clone());
                }
                self.authored.insert(path.clone());
            }
            let claims = if writer == Writer::Terraform {
                mention == Mention::Whole
            } else {
                !is_author && mention != Mention::Passing
            };
            if claims && (writer != Writer::Terraform || !self.by_program.contains_key(path)) {
                self.by_program.insert(path.clone(), (&manager.name, writer));
            }
        });
    }

    /// Whether a person wrote this field out.
    pub fn is_deliberate(&self, field: &FieldPath) -> bool {
        self.all_deliberate || self.deliberate.contains(field)
    }

    /// Whether it came with a person's request. The server allocates and injects only after noting that.
    pub fn is_authored(&self, field: &FieldPath) -> bool {
        self.is_deliberate(field) || self.authored.contains(field)
    }

    /// The program that wrote this field, unless a person's tool owns it too.
    pub fn program(&self, field: &FieldPath) -> Option<(&'a str, Writer)> {
        self.by_program
            .get(field)
            .copied()
            .filter(|(_, writer)| *writer == Writer::Terraform || !self.authored.contains(field))
    }
}

fn writer(manager: &Manager, object: &Object) -> Writer {
    match Writer::of(&manager.name) {
        _ if manager.subresource == "status" => Writer::Controller,
        Writer::Unknown if manager.subresource == "scale" => Writer::Controller,
        // A pipeline that applies under a name of its own.
        Writer::Unknown if manager.applied => Writer::Person,
        // Leaving out what it wrote would leave a shell, so its fields are kept and pointed out instead.
        Writer::Controller if manager.subresource.is_empty() && wrote_most(manager, object) => Writer::Unknown,
        writer => writer,
    }
}

/// Whether a controller owns more of the object than its other makers. Terraform shares what it adopts.
fn wrote_most(controller: &Manager, object: &Object) -> bool {
    let share = |manager: &Manager| match Writer::of(&manager.name) {
        _ if !manager.subresource.is_empty() || is_amendment(manager) => 0,
        Writer::Controller => 0,
        Writer::Terraform => manager.size() / 2,
        _ => manager.size(),
    };
    let has_content = entries(&controller.fields()).any(|(key, _)| key != "f:metadata");
    has_content && controller.size() > object.managers.iter().map(share).sum()
}

/// Commands that change an existing object, and so own just the fields that they changed.
fn is_amendment(manager: &Manager) -> bool {
    manager.subresource == "scale"
        || matches!(
            manager.name.as_str(),
            "kubectl-edit" | "kubectl-patch" | "kubectl-set" | "kubectl-label" | "kubectl-annotate" | "kubectl-rollout"
        )
}

fn collect_declared(declared: &Value, live: &Value, path: &FieldPath, found: &mut HashSet<FieldPath>) {
    let mut descend = |declared: &Value, live: &Value, path: FieldPath| {
        if !declared.is_null() {
            collect_declared(declared, live, &path, found);
            found.insert(path);
        }
    };
    match live {
        Value::Object(map) => {
            for (key, child) in entries(declared) {
                if let Some(live) = map.get(key) {
                    descend(child, live, path.key(key));
                }
            }
        }
        Value::Array(list) => {
            let identity = |item: &Value| {
                if item.is_object() { item["name"].as_str().map(str::to_owned) } else { Some(item.to_string()) }
            };
            let mut by_identity = None;
            for (index, item) in list.iter().enumerate() {
                let twin = match identity(item) {
                    name if declared.get(index).is_some_and(|twin| identity(twin) == name) => declared.get(index),
                    None => None,
                    name => by_identity
                        .get_or_insert_with(|| {
                            items(declared).iter().map(|twin| (identity(twin), twin)).collect::<HashMap<_, _>>()
                        })
                        .get(&name)
                        .copied(),
                };
                if let Some(twin) = twin {
                    descend(twin, item, path.index(index));
                }
            }
        }
        _ => {}
    }
}

/// Walks a `fieldsV1` tree beside the object. Its keys are `f:name`, `k:{key fields}`, `v:value` and `.`.
fn collect_owned(tree: &Value, live: &Value, path: &FieldPath, visit: &mut dyn FnMut(&FieldPath, Mention)) {
    let mut positions: Option<HashMap<String, usize>> = None;
    for (step, below) in entries(tree) {
        let found = match step.split_once(':') {
            Some(("f", "status")) if path.is_root() => None,
            Some(("f", key)) => live.get(key).map(|child| (child, path.key(key))),
            Some(("k" | "v", identity)) => serde_json::from_str::<Value>(identity).ok().and_then(|identity| {
                let positions =
                    positions.get_or_insert_with(|| index_by(items(live), &identity, step.starts_with('k')));
                positions.get(&identity.to_string()).map(|index| (&live[*index], path.index(*index)))
            }),
            _ => None,
        };
        if let Some((child, child_path)) = found {
            let mention = match entries(below).next() {
                None => Mention::Whole,
                Some((first, _)) if first == "." => Mention::Created,
                Some(_) => Mention::Passing,
            };
            visit(&child_path, mention);
            collect_owned(below, child, &child_path, visit);
        }
    }
}

/// The position of each item, by its value or by the fields that `example` has.
fn index_by(list: &[Value], example: &Value, by_fields: bool) -> HashMap<String, usize> {
    let identity = |item: &Value| match by_fields {
        true => Value::from(entries(example).map(|(key, _)| (key.clone(), item[key].clone())).collect::<Map<_, _>>())
            .to_string(),
        false => item.to_string(),
    };
    list.iter().enumerate().map(|(index, item)| (identity(item), index)).collect()
}
