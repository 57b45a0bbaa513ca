//! Walking two versions of a value side by side, to list how they differ or to carry some differences over.

use serde_json::Value;

use super::equality::mean_the_same;
use super::pairing::pair_items;
use crate::object::{Claims, FieldPath, entries, items};
use crate::schema::Schema;

/// A scalar, a list of scalars, a list item or the order of a list that is not the same on both sides.
#[derive(Clone)]
pub struct Difference<'v> {
    /// Its place on the present side. An item that only the wanted side has keeps its position there.
    pub field: FieldPath,
    pub wanted: Option<&'v Value>,
    pub present: Option<&'v Value>,
    /// Whether the sides are a list whose shared items stand in another order.
    pub is_order: bool,
}

/// Which side of a difference stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Ruling {
    Wanted,
    Present,
    /// The present side, unless all else in the map around it goes. A default is such a field.
    Incidental,
}

#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    schema: Schema<'a>,
    /// Of the present side. They tell by which keys the server pairs the items of a list.
    claims: Option<&'a Claims<'a>>,
    /// Whether a key that is null or an empty list differs from none.
    counts_empty_keys: bool,
}

impl<'a> Comparison<'a> {
    /// Of values that nothing is known about.
    pub fn plain() -> Self {
        Self::of(Schema::unknown(), None)
    }

    /// To a server, a null or an empty list is no value. To Helm, each takes away the chart's default.
    pub fn of_chart_values() -> Self {
        Self {
            counts_empty_keys: true,
            ..Self::plain()
        }
    }

    pub fn of(schema: Schema<'a>, claims: Option<&'a Claims<'a>>) -> Self {
        Self {
            schema,
            claims,
            counts_empty_keys: false,
        }
    }

    pub fn differences<'v>(self, wanted: &'v Value, present: &'v Value) -> Vec<Difference<'v>> {
        let mut found = Vec::new();
        self.carry_over(wanted, present, &mut |difference| {
            found.push(difference);
            Ruling::Present
        });
        found
    }

    /// The present value, with the wanted side of each difference for which `rule` says so. `None` if there is none.
    pub fn carry_over<'v>(
        self,
        wanted: &'v Value,
        present: &'v Value,
        rule: &mut dyn FnMut(Difference<'v>) -> Ruling,
    ) -> Option<Value> {
        let mut walk = Walk {
            claims: self.claims,
            counts_empty_keys: self.counts_empty_keys,
            rule,
            kept: 0,
        };
        walk.value(wanted, present, self.schema, FieldPath::default())
    }
}

struct Walk<'a, 'v> {
    claims: Option<&'a Claims<'a>>,
    counts_empty_keys: bool,
    rule: &'a mut dyn FnMut(Difference<'v>) -> Ruling,
    /// How often the present side has stood in its own right.
    kept: usize,
}

/// Null stands for no value, in what these take and in what they give. They give `None` where nothing changes.
impl<'v> Walk<'_, 'v> {
    fn value(&mut self, wanted: &'v Value, present: &'v Value, schema: Schema<'_>, field: FieldPath) -> Option<Value> {
        if mean_the_same(wanted, present, schema) {
            return None;
        }
        let both_are = |test: fn(&Value) -> bool| [wanted, present].iter().all(|side| side.is_null() || test(side));
        if both_are(Value::is_object) && entries(wanted).chain(entries(present)).next().is_some() {
            return self.map(wanted, present, schema, &field);
        }
        let keys = self.claims.and_then(|claims| claims.keys_of(&field));
        let all_items = || items(wanted).iter().chain(items(present));
        // The order of plain values means something, as in `args`, unless the server keeps them as a set.
        if both_are(Value::is_array) && (keys.is_some() || all_items().all(Value::is_object)) {
            return self.list(wanted, present, schema.item(), keys, &field);
        }
        self.takes(field, wanted, present, false).then(|| wanted.clone())
    }

    fn map(&mut self, wanted: &'v Value, present: &'v Value, schema: Schema<'_>, field: &FieldPath) -> Option<Value> {
        let only_wanted = entries(wanted).filter(|(key, _)| present.get(key).is_none());
        let (kept_before, mut changes) = (self.kept, Vec::new());
        for (key, _) in entries(present).chain(only_wanted) {
            let sides = [wanted.get(key), present.get(key)];
            if self.counts_empty_keys && sides[0] != sides[1] && sides.iter().flatten().all(|it| is_empty(it)) {
                let takes = self.rules_for_wanted(Difference {
                    field: field.key(key),
                    wanted: sides[0],
                    present: sides[1],
                    is_order: false,
                });
                changes.extend(takes.then(|| (key, wanted[key].clone())));
                continue;
            }
            let as_stored = |side: &'v Value| match schema.drops(key, &side[key]) {
                true => &Value::Null,
                false => &side[key],
            };
            let inner = match key == "metadata" && field.is_root() && schema.has_properties() {
                true => Schema::object_metadata(),
                false => schema.field(key),
            };
            let (wanted, present) = (as_stored(wanted), as_stored(present));
            if !mean_the_same(wanted, present, inner) {
                changes.extend(self.value(wanted, present, inner, field.key(key)).map(|new| (key, new)));
            }
        }
        if changes.is_empty() {
            return None;
        }
        // An object's own labels and annotations do not depend on one another.
        let stays_without_the_rest = matches!(field.as_str(), "metadata.labels" | "metadata.annotations");
        let all_go = changes.len() == entries(present).count();
        if wanted.is_null() && self.kept == kept_before && (all_go || !stays_without_the_rest) {
            return Some(Value::Null);
        }
        let mut map = present.as_object().cloned().unwrap_or_default();
        for (key, new) in changes {
            match new {
                Value::Null => map.remove(key),
                new => map.insert(key.clone(), new),
            };
        }
        Some(map.into())
    }

    fn list(
        &mut self,
        wanted: &'v Value,
        present: &'v Value,
        item_schema: Schema<'_>,
        keys: Option<&[String]>,
        field: &FieldPath,
    ) -> Option<Value> {
        let twins = pair_items(items(wanted), items(present), keys);
        let is_set = keys.is_some_and(<[String]>::is_empty);
        let is_reordered = !is_set && !twins.iter().flatten().is_sorted();
        let takes_order = is_reordered && self.takes(field.clone(), wanted, present, true);

        let mut new_items = Vec::new();
        let mut has_changed = takes_order;
        for (index, position) in rows(&twins, items(present).len(), takes_order) {
            let wanted = index.map_or(&Value::Null, |index| &wanted[index]);
            let present = position.map_or(&Value::Null, |position| &present[position]);
            let item = field.index(position.or(index).unwrap_or_default());
            let new = match index.is_some() && position.is_some() {
                true => self.value(wanted, present, item_schema, item),
                false => self.takes(item, wanted, present, false).then(|| wanted.clone()),
            };
            has_changed |= new.is_some();
            new_items.push((new, present));
        }
        if !has_changed {
            return None;
        }
        let new_items = new_items
            .into_iter()
            .map(|(new, present)| new.unwrap_or_else(|| present.clone()));
        let list: Vec<_> = new_items.filter(|item| !item.is_null()).collect();
        Some(if list.is_empty() {
            wanted.as_array().map_or(Value::Null, |_| list.into())
        } else {
            list.into()
        })
    }

    fn takes(&mut self, field: FieldPath, wanted: &'v Value, present: &'v Value, is_order: bool) -> bool {
        self.rules_for_wanted(Difference {
            field,
            wanted: Some(wanted).filter(|value| !value.is_null()),
            present: Some(present).filter(|value| !value.is_null()),
            is_order,
        })
    }

    fn rules_for_wanted(&mut self, difference: Difference<'v>) -> bool {
        let ruling = (self.rule)(difference);
        self.kept += usize::from(ruling == Ruling::Present);
        ruling == Ruling::Wanted
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

/// Each item with its position on the wanted and on the present side. One side gives the order, and an item that only
/// the other has follows the shared item that it followed there.
fn rows(twins: &[Option<usize>], present_count: usize, in_wanted_order: bool) -> Vec<(Option<usize>, Option<usize>)> {
    let mut reverse = vec![None; present_count];
    for (index, position) in twins.iter().enumerate() {
        position.iter().for_each(|position| reverse[*position] = Some(index));
    }
    let (leading, following) = if in_wanted_order {
        (twins, &reverse[..])
    } else {
        (&reverse[..], twins)
    };
    let mut ranked: Vec<_> = (0..leading.len())
        .map(|at| (Some(at), (Some(at), leading[at])))
        .collect();
    let mut last_shared = None;
    for (at, twin) in following.iter().enumerate() {
        match twin {
            Some(_) => last_shared = *twin,
            None => ranked.push((last_shared, (None, Some(at)))),
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let as_row = |(_, (leads, follows))| {
        if in_wanted_order {
            (leads, follows)
        } else {
            (follows, leads)
        }
    };
    ranked.into_iter().map(as_row).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields(wanted: &Value, present: &Value) -> Vec<String> {
        let differences = Comparison::plain().differences(wanted, present);
        differences.iter().map(|it| it.field.to_string()).collect()
    }

    #[test]
    fn a_difference_is_a_leaf_an_item_or_an_order() {
        let present = json!({"args": ["a", "b"], "env": [{"name": "A"}, {"name": "B", "value": "1"}, {"name": "C"}]});
        let wanted = json!({"args": ["b"], "env": [{"name": "C"}, {"name": "B"}], "limits": {"cpu": 1}, "no": null});
        let all = ["args", "env", "env[0]", "env[1].value", "limits.cpu"];
        assert_eq!(fields(&wanted, &present), all);
    }

    #[test]
    fn a_null_or_an_empty_list_in_a_charts_values_is_a_difference() {
        let applied = json!({"image": {"tag": "1"}, "kept": null});
        let installed = json!({"image": {"tag": "2"}, "kept": null, "probe": null, "pod": {"tolerations": []}});
        let differences = Comparison::of_chart_values().differences(&applied, &installed);
        let named: Vec<_> = differences.iter().map(|it| it.field.as_str()).collect();
        assert_eq!(named, ["image.tag", "pod.tolerations", "probe"]);
        assert_eq!(fields(&applied, &installed), ["image.tag"]);
    }

    #[test]
    fn taking_every_difference_gives_the_wanted_value() {
        fn any_value(random: &mut fastrand::Rng, depth: usize) -> Value {
            let mut names = ["a", "b", "c", "d"];
            random.shuffle(&mut names);
            let names = &names[..random.usize(1..=4)];
            match random.usize(..if depth == 0 { 1 } else { 3 }) {
                0 => random.usize(..3).into(),
                1 => names.iter().map(|key| (*key, any_value(random, depth - 1))).collect(),
                _ => Vec::from_iter(
                    names
                        .iter()
                        .map(|it| json!({"name": it, "of": any_value(random, depth - 1)})),
                )
                .into(),
            }
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (wanted, present) = (any_value(&mut random, 3), any_value(&mut random, 3));
            let taken = Comparison::plain().carry_over(&wanted, &present, &mut |_| Ruling::Wanted);
            assert_eq!(taken.unwrap_or(present), wanted);
        }
    }

    #[test]
    fn a_label_that_the_server_adds_stays_when_the_others_go() {
        let (wanted, present) = (
            json!({"metadata": {}}),
            json!({"metadata": {"labels": {"ours": 1, "servers": 1}}}),
        );
        let left = Comparison::plain().carry_over(&wanted, &present, &mut |it| match it.field.as_str() {
            "metadata.labels.ours" => Ruling::Wanted,
            _ => Ruling::Incidental,
        });
        assert_eq!(left, Some(json!({"metadata": {"labels": {"servers": 1}}})));
    }

    #[test]
    fn a_default_goes_with_its_map_and_another_field_keeps_the_map() {
        let present = json!({"probe": {"path": "/", "period": 10}, "labels": {"ours": 1, "theirs": 1}});
        let wanted = json!({});
        let left = Comparison::plain().carry_over(&wanted, &present, &mut |it| match it.field.as_str() {
            "probe.period" => Ruling::Incidental,
            "labels.theirs" => Ruling::Present,
            _ => Ruling::Wanted,
        });
        assert_eq!(left, Some(json!({"labels": {"theirs": 1}})));
    }
}
