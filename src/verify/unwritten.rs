//! What a plan puts in the places that the HCL leaves open, where that is wrong.

use serde_json::Value;

use crate::compare::{UNKNOWN, pair_items};
use crate::object::{FieldPath, entries, has_values, items, spelling};
use crate::schema::{Schema, Surroundings};

/// One place in the HCL and in the plan, both in the shape of the object.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub written: &'a Value,
    pub planned: &'a Value,
    /// What stands at this position now.
    pub before: &'a Value,
}

#[derive(Default)]
pub struct Unwritten {
    /// Values that an item takes over from the one that stood in its place.
    pub inherited: Vec<FieldPath>,
    /// Values that the server will fill in, where the plan says otherwise.
    pub unplanned: Vec<FieldPath>,
}

impl<'a> Position<'a> {
    fn at(self, index: impl serde_json::value::Index + Copy) -> Self {
        Self {
            written: &self.written[index],
            planned: &self.planned[index],
            before: &self.before[index],
        }
    }
}

pub fn find(root: Position<'_>, schema: Schema<'_>) -> Unwritten {
    let mut search = Search {
        root: root.written,
        found: Unwritten::default(),
    };
    search.walk(root, schema, &FieldPath::default(), None);
    search.found
}

struct Search<'a> {
    root: &'a Value,
    found: Unwritten,
}

impl Search<'_> {
    /// Inside an item that has moved or is new, `own` is what it had here itself.
    fn walk(&mut self, place: Position<'_>, schema: Schema<'_>, path: &FieldPath, own: Option<&Value>) {
        if *place.written == UNKNOWN || place.planned == place.before && own.is_none() {
            return;
        }
        if place.planned.is_array() && place.written.is_array() {
            return self.walk_items(place, schema, path, own);
        }
        let default_of = |key: &str| {
            let around = Surroundings {
                parent: place.written,
                root: self.root,
            };
            schema.default_of(key, around).filter(|_| place.written.is_object())
        };
        let mut inside = Vec::new();
        for (key, planned) in entries(place.planned) {
            let (child, field) = (place.at(key), path.key(key));
            let own = own.map(|own| &own[key]);
            if planned.is_object() || !child.written.is_null() {
                inside.push((child, schema.field(key), field, own));
            } else if planned.is_null() {
                let is_new_here = !has_values(place.before);
                if is_new_here && default_of(key).is_some_and(|default| has_values(&default)) {
                    self.found.unplanned.push(field);
                }
            } else if key == "serviceAccount" && schema.name() == "PodSpec" {
                // The server copies the account's name to this older field.
                let is_renamed = default_of(key).is_some_and(|name| name != *planned && name != UNKNOWN);
                self.found.unplanned.extend(is_renamed.then_some(field));
            } else if let Some(own) = own.filter(|_| planned == child.before) {
                let is_right = |right: &Value| spelling(right) == spelling(planned);
                let is_inherited = !is_right(own) && !default_of(key).as_ref().is_some_and(is_right);
                self.found.inherited.extend(is_inherited.then_some(field));
            }
        }
        for (child, schema, field, own) in inside {
            self.walk(child, schema, &field, own);
        }
    }

    fn walk_items(&mut self, place: Position<'_>, schema: Schema<'_>, path: &FieldPath, own: Option<&Value>) {
        let (planned, earlier) = (items(place.planned), items(own.unwrap_or(place.before)));
        let origins = pair_items(planned, earlier, None);
        // Where nothing has moved, an item with another name is the old one renamed.
        let have_moved = own.is_some()
            || origins
                .iter()
                .enumerate()
                .any(|(position, origin)| origin.is_some_and(|it| it != position));
        for (position, origin) in origins.into_iter().enumerate() {
            let stays = !have_moved || own.is_none() && origin == Some(position);
            let own = (!stays).then(|| origin.map_or(&Value::Null, |origin| &earlier[origin]));
            self.walk(place.at(position), schema.item(), &path.index(position), own);
        }
    }
}
