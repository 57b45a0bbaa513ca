//! Which field managers claim each field of an object.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{FieldPath, Manager, Object, entries, items};

/// How a manager's tree mentions a field.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mention {
    /// It claims something inside it.
    Passing,
    /// It created it, and lists what it claims inside.
    Created,
    Whole,
}

/// One field that a manager's tree mentions.
pub struct Mentioned<'a> {
    pub field: &'a FieldPath,
    pub value: &'a Value,
    pub how: Mention,
    /// For a list item: the fields that tell it from the others, or the whole of a plain value.
    identity: Option<&'a Value>,
}

/// The claims of all managers on one object.
pub struct Claims<'a> {
    by_field: HashMap<FieldPath, Vec<(&'a Manager, Mention)>>,
    list_keys: HashMap<FieldPath, Vec<String>>,
}

impl<'a> Claims<'a> {
    pub fn of(object: &'a Object) -> Self {
        let mut claims = Self {
            by_field: HashMap::new(),
            list_keys: HashMap::new(),
        };
        for manager in &object.managers {
            manager.visit_fields(&object.body, &mut |mentioned| claims.add(manager, mentioned));
        }
        claims
    }

    fn add(&mut self, manager: &'a Manager, mentioned: Mentioned<'_>) {
        self.by_field
            .entry(mentioned.field.clone())
            .or_default()
            .push((manager, mentioned.how));
        if let Some((identity, list)) = mentioned.identity.zip(mentioned.field.parent()) {
            let keys = || entries(identity).map(|(key, _)| key.clone()).collect();
            self.list_keys.entry(list).or_insert_with(keys);
        }
    }

    /// The managers that keep this field in the object. A list item is not kept by a claim on something inside it.
    pub fn holders(&self, field: &FieldPath) -> Vec<&'a Manager> {
        let is_item = field.last_key().is_none();
        let mentions = self.by_field.get(field).into_iter().flatten();
        let holding = mentions.filter(|(_, how)| !is_item || *how != Mention::Passing);
        holding.map(|(manager, _)| *manager).collect()
    }

    /// Its holders, or else those of the atomic value that it lies in.
    pub fn writers(&self, field: &FieldPath) -> Vec<&'a Manager> {
        let atomic = field
            .parent()
            .filter(|_| !self.by_field.contains_key(field))
            .and_then(|it| self.atomic_around(&it));
        self.holders(atomic.as_ref().unwrap_or(field))
    }

    /// This field or one around it, where that can only be written as a whole.
    pub fn atomic_around(&self, field: &FieldPath) -> Option<FieldPath> {
        let nearest = field
            .with_ancestors()
            .find(|around| self.by_field.contains_key(around))?;
        self.by_field[&nearest]
            .iter()
            .all(|(_, how)| *how == Mention::Whole)
            .then_some(nearest)
    }

    /// Whether it lies in a map or a list that can only be written as a whole.
    pub fn is_inside_atomic(&self, field: &FieldPath) -> bool {
        !self.by_field.contains_key(field) && self.atomic_around(field).is_some()
    }

    /// The fields by which the server tells the items of this list apart. Empty where the items are plain values.
    pub fn keys_of(&self, list: &FieldPath) -> Option<&[String]> {
        self.list_keys.get(list).map(Vec::as_slice)
    }
}

impl Manager {
    /// Visits each field of `body` that it mentions, the outer ones first.
    pub fn visit_fields(&self, body: &Value, visit: &mut dyn FnMut(Mentioned<'_>)) {
        walk(&self.fields(), body, &FieldPath::default(), visit);
    }
}

/// Walks a `fieldsV1` tree beside the object. Its keys are `f:name`, `k:{key fields}`, `v:value` and `.`.
fn walk(tree: &Value, live: &Value, path: &FieldPath, visit: &mut dyn FnMut(Mentioned<'_>)) {
    let mut positions: Option<HashMap<String, usize>> = None;
    for (step, below) in entries(tree) {
        let mut identity = None;
        let found = match step.split_once(':') {
            Some(("f", "status")) if path.is_root() => None,
            Some(("f", key)) => live.get(key).map(|child| (child, path.key(key))),
            Some((sort @ ("k" | "v"), text)) => {
                identity = serde_json::from_str::<Value>(text).ok();
                let index = identity.as_ref().and_then(|identity| {
                    let positions = positions.get_or_insert_with(|| index_by(items(live), identity, sort == "k"));
                    positions.get(&identity.to_string())
                });
                index.map(|index| (&live[*index], path.index(*index)))
            }
            _ => None,
        };
        let Some((value, field)) = found else { continue };
        let how = match entries(below).next() {
            None => Mention::Whole,
            Some((first, _)) if first == "." => Mention::Created,
            Some(_) => Mention::Passing,
        };
        visit(Mentioned {
            field: &field,
            value,
            how,
            identity: identity.as_ref(),
        });
        walk(below, value, &field, visit);
    }
}

/// The position of each item, by its value or by the fields that `example` has.
fn index_by(list: &[Value], example: &Value, by_fields: bool) -> HashMap<String, usize> {
    let identity = |item: &Value| {
        if !by_fields {
            return item.to_string();
        }
        let fields: Map<_, _> = entries(example)
            .map(|(key, _)| (key.clone(), item[key].clone()))
            .collect();
        Value::from(fields).to_string()
    };
    list.iter()
        .enumerate()
        .map(|(index, item)| (identity(item), index))
        .collect()
}
