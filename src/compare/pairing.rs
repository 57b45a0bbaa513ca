//! Telling which item of one list is which item of another version of it.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::UNKNOWN;
use crate::object::{entries, spelling};

/// Where the server gives no keys, the first of these that an item has tells it from the others.
const USUAL_KEYS: [&str; 5] = ["mountPath", "name", "containerPort", "port", "type"];
/// Past this many pairs of nameless items, their order decides instead of their likeness.
const MOST_TRIALS: usize = 4096;

/// For each item of `wanted`, the position of the same item in `present`. `keys` are the server's, where it has some.
pub fn pair_items(wanted: &[Value], present: &[Value], keys: Option<&[String]>) -> Vec<Option<usize>> {
    let mut pairing = Pairing {
        wanted,
        present,
        twins: vec![None; wanted.len()],
        is_taken: vec![false; present.len()],
    };
    let identity = |item: &Value| identity(item, keys.unwrap_or_default());
    let has_the_same_order = |(one, other): (&Value, &Value)| {
        one == other || {
            let own = identity(one);
            own.is_some() && own == identity(other)
        }
    };
    if wanted.len() == present.len() && wanted.iter().zip(present).all(has_the_same_order) {
        return (0..wanted.len()).map(Some).collect();
    }
    pairing.pair_by(&|item| Some(item.to_string()));
    pairing.pair_by(&identity);
    pairing.pair_the_nameless(&|item| identity(item).is_none());
    pairing.twins
}

/// `None` where the item has no keys, or they are not known.
fn identity(item: &Value, keys: &[String]) -> Option<String> {
    let text_under = |key: &str| match &item[key] {
        // The one key of the built-in kinds that people leave out.
        Value::Null if key == "protocol" => Some("TCP".to_owned()),
        Value::Null => None,
        value => (*value != UNKNOWN).then(|| spelling(value)),
    };
    if !item.is_object() {
        (*item != UNKNOWN && !item.is_array()).then(|| spelling(item))
    } else if keys.is_empty() {
        let key = USUAL_KEYS.into_iter().find(|key| !item[*key].is_null())?;
        Some(format!("{key}={}", text_under(key)?))
    } else {
        let texts: Option<Vec<_>> = keys.iter().map(|key| text_under(key)).collect();
        Some(texts?.join("\0"))
    }
}

struct Pairing<'a> {
    wanted: &'a [Value],
    present: &'a [Value],
    twins: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairing<'_> {
    /// Items that share a key are paired in their order.
    fn pair_by(&mut self, key_of: &dyn Fn(&Value) -> Option<String>) {
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
        for position in self.free_in_present() {
            if let Some(key) = key_of(&self.present[position]) {
                free.entry(key).or_default().push_back(position);
            }
        }
        for index in self.free_in_wanted() {
            let twin = key_of(&self.wanted[index]).and_then(|key| free.get_mut(&key)?.pop_front());
            if let Some(position) = twin {
                self.pair(index, position);
            }
        }
    }

    fn pair_the_nameless(&mut self, is_nameless: &dyn Fn(&Value) -> bool) {
        let (mut nameless, free) = (self.free_in_wanted(), self.free_in_present());
        nameless.retain(|index| is_nameless(&self.wanted[*index]));
        let (are_as_many, are_too_many) = (nameless.len() == free.len(), nameless.len() * free.len() > MOST_TRIALS);
        if !are_too_many {
            self.pair_the_likest(&nameless, &free);
        }
        if are_as_many || are_too_many {
            nameless.retain(|index| self.twins[*index].is_none());
            for (index, position) in nameless.into_iter().zip(self.free_in_present()) {
                self.pair(index, position);
            }
        }
    }

    /// Among those that are equally alike, the order decides.
    fn pair_the_likest(&mut self, nameless: &[usize], free: &[usize]) {
        let mut trials = Vec::new();
        for (rank, index) in nameless.iter().enumerate() {
            for (other_rank, position) in free.iter().enumerate() {
                let shared = likeness(&self.wanted[*index], &self.present[*position]);
                trials.push((Reverse(shared), rank.abs_diff(other_rank), *index, *position));
            }
        }
        trials.sort();
        for (Reverse(shared), _, index, position) in trials {
            if shared > 0 && self.twins[index].is_none() && !self.is_taken[position] {
                self.pair(index, position);
            }
        }
    }

    fn pair(&mut self, index: usize, position: usize) {
        self.twins[index] = Some(position);
        self.is_taken[position] = true;
    }

    fn free_in_wanted(&self) -> Vec<usize> {
        (0..self.wanted.len())
            .filter(|index| self.twins[*index].is_none())
            .collect()
    }

    fn free_in_present(&self) -> Vec<usize> {
        (0..self.present.len())
            .filter(|position| !self.is_taken[*position])
            .collect()
    }
}

/// How many values two items share.
fn likeness(one: &Value, other: &Value) -> usize {
    match one {
        Value::Object(_) => entries(one).map(|(key, child)| likeness(child, &other[key])).sum(),
        Value::Array(list) => (0..list.len()).map(|index| likeness(&list[index], &other[index])).sum(),
        _ => usize::from(one == other),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::object::items;

    fn paired(wanted: Value, present: Value, keys: &[&str]) -> Vec<Option<usize>> {
        let keys: Vec<String> = keys.iter().map(|key| (*key).into()).collect();
        pair_items(items(&wanted), items(&present), Some(&keys))
    }

    #[test]
    fn an_item_is_found_by_its_name_wherever_it_stands() {
        let present = json!([{"name": "a"}, {"name": "b", "value": "1"}, {"name": "c"}]);
        let wanted = json!([{"name": "c"}, {"name": "d"}, {"name": "b", "value": "2"}]);
        assert_eq!(paired(wanted, present, &[]), [Some(2), None, Some(1)]);
    }

    #[test]
    fn the_servers_keys_decide_and_a_port_may_leave_out_its_protocol() {
        let present = json!([{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP", "name": "old"}]);
        let wanted = json!([{"port": 53, "name": "new"}]);
        assert_eq!(paired(wanted, present, &["port", "protocol"]), [Some(1)]);
    }

    #[test]
    fn the_items_of_a_set_are_found_although_a_set_inside_them_has_another_order() {
        let subset = |address: &str, ports: [u16; 2]| json!({"addresses": [{"ip": address}], "ports": ports});
        let wanted = json!([subset("a", [80, 443]), subset("b", [80, 443])]);
        let present = json!([subset("b", [443, 80]), subset("a", [443, 80])]);
        assert_eq!(paired(wanted, present, &[]), [Some(1), Some(0)]);
    }

    #[test]
    fn a_nameless_item_goes_to_the_likest_and_an_unknown_name_to_what_is_left() {
        let present = json!([{"key": "a", "effect": "NoExecute"}, {"key": "b", "effect": "NoExecute"}]);
        assert_eq!(paired(json!([{"key": "b"}]), present, &[]), [Some(1)]);
        let (wanted, present) = (
            json!([{"name": UNKNOWN}, {"name": "a"}]),
            json!([{"name": "a"}, {"name": "b"}]),
        );
        assert_eq!(paired(wanted, present, &[]), [Some(1), Some(0)]);
    }
}
