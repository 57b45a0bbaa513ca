//! How two versions of a release's objects differ, and showing that without any credential.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::compare::Comparison;
use crate::object::{FieldPath, Object, ObjectId, some_of, text_of};
use crate::secret::{CredentialSearch, MASK};

/// A value in a diff is cut after this many characters.
const LONGEST_VALUE: usize = 120;

#[derive(Clone)]
pub struct Difference {
    pub object: ObjectId,
    /// The root, for an object that only one side has.
    pub field: FieldPath,
    /// Before and after, fit to be shown once known values are masked.
    sides: [Option<Value>; 2],
}

/// How a release's objects differ from what its chart rendered. Each difference goes from the live object to the chart's.
#[derive(Default)]
pub struct Drift {
    /// What the next upgrade puts back.
    pub undone: Vec<Difference>,
    /// What an upgrade leaves, and a rebuild lacks: additions, and any edit of a custom resource.
    pub kept: Vec<Difference>,
    pub unread: Vec<ObjectId>,
}

impl Difference {
    /// `credentials` are the object's fields whose values must not be shown.
    pub fn new(object: &ObjectId, field: FieldPath, sides: [Option<&Value>; 2], credentials: &[FieldPath]) -> Self {
        let is_secrets_data = object.is_secret() && !FieldPath::from("metadata.labels").covers(&field);
        let is_hidden = is_secrets_data || credentials.iter().any(|credential| field.covers(credential));
        let shown = |value: &Value| {
            if is_hidden || field.is_root() {
                MASK.into()
            } else {
                value.clone()
            }
        };
        Self {
            object: object.clone(),
            sides: sides.map(|side| side.map(shown)),
            field,
        }
    }

    /// Whether a change of it rolls a workload's pods.
    pub fn rolls_pods(&self) -> bool {
        let rolls = self.object.restart_annotations().is_some();
        rolls && FieldPath::from("spec.template").covers(&self.field)
    }

    /// Whether it is an annotation or a label whose value is a hash, before and after.
    pub(super) fn is_checksum(&self) -> bool {
        let map = self.field.parent().and_then(|map| map.last_key());
        let is_hash = |side: &Option<Value>| {
            let text = side.as_ref().map_or("", text_of);
            text == MASK || text.len() >= 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let is_mark = matches!(map.as_deref(), Some("annotations" | "labels")) && !self.object.is_secret();
        is_mark && self.sides.iter().all(is_hash)
    }

    pub(super) fn has_place_of(&self, other: &Self) -> bool {
        self.object == other.object && self.field == other.field
    }
}

/// Every field in which two renderings of a chart differ.
pub(super) fn between(before: &[Object], after: &[Object]) -> Vec<Difference> {
    let [before, after] = [before, after].map(|objects| {
        objects
            .iter()
            .map(|object| (&object.id, &object.body))
            .collect::<BTreeMap<_, _>>()
    });
    let mut differences = Vec::new();
    for id in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let bodies = [before.get(id).copied(), after.get(id).copied()];
        let fields = match bodies {
            [Some(before), Some(after)] => {
                let differences = Comparison::plain().differences(after, before).into_iter();
                differences.map(|it| (it.field, [it.present, it.wanted])).collect()
            }
            _ => vec![(FieldPath::default(), bodies)],
        };
        if !fields.is_empty() {
            let credentials: Vec<_> = bodies
                .into_iter()
                .flatten()
                .flat_map(CredentialSearch::widely)
                .collect();
            differences.extend(
                fields
                    .into_iter()
                    .map(|(field, sides)| Difference::new(id, field, sides, &credentials)),
            );
        }
    }
    differences
}

/// The first few, each as its object and the end of its field.
pub fn places_of(differences: &[Difference]) -> String {
    let place = |Difference { object, field, .. }: &Difference| {
        let key = field
            .shape()
            .last_key()
            .map(|key| format!("{key} of "))
            .unwrap_or_default();
        format!("{key}{} {}", object.kind, object.name)
    };
    let mut places: Vec<_> = differences.iter().map(place).collect();
    places.dedup();
    some_of(places)
}

/// Lines that start with `-` and `+`, under the name of each object. `mask` hides values before they are cut short.
pub fn as_diff(differences: &[Difference], mask: &dyn Fn(&mut Value)) -> String {
    let mut text = String::new();
    for of_object in differences.chunk_by(|one, other| one.object == other.object) {
        text += &format!("{}\n", of_object[0].object);
        for Difference { field, sides, .. } in of_object {
            for (sign, side) in ['-', '+'].into_iter().zip(sides.clone()) {
                let Some(mut value) = side else { continue };
                mask(&mut value);
                let printed = value.to_string();
                let cut = printed
                    .char_indices()
                    .nth(LONGEST_VALUE)
                    .map(|(end, _)| format!("{}…", &printed[..end]));
                text += &match field.is_root() {
                    true => format!("{sign} the whole object\n"),
                    false => format!("{sign} {field}: {}\n", cut.unwrap_or(printed)),
                };
            }
        }
    }
    text
}
