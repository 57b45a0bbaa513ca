//! What an environment adds to names: its label, a prefix or a suffix, and kustomize's hashes.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Environment;
use crate::object::{ObjectId, without_hash};

/// How one environment spells the names that all have in common.
#[derive(Default)]
pub(super) struct Spelling {
    pub label: String,
    pub namespace: String,
    /// With its dash. Empty where there is none.
    pub prefix: String,
    pub suffix: String,
}

type Words<'a> = Vec<&'a str>;

impl Spelling {
    /// `ids` has the objects of each environment.
    pub fn of_each(environments: &[Environment], ids: &[Vec<ObjectId>]) -> Vec<Self> {
        let names: Vec<Vec<&str>> = ids.iter().map(|ids| names_in(ids)).collect();
        let mut environments_with: HashMap<&str, usize> = HashMap::new();
        for name in names.iter().flat_map(HashSet::<&&str>::from_iter) {
            *environments_with.entry(name).or_default() += 1;
        }
        let prefixes = own_openings(&names, |name| name.split('-').collect());
        let suffixes = own_openings(&names, |name| name.rsplit('-').collect());

        let spelling = |(position, environment): (usize, &Environment)| {
            let mut spelling = Self {
                label: environment.label.clone(),
                namespace: environment.namespace.clone(),
                ..Self::default()
            };
            // Where most names are the same elsewhere, what they start with is just part of them.
            let shared = names[position].iter().filter(|name| environments_with[**name] > 1);
            if shared.count() * 2 < names[position].len() {
                spelling.prefix = prefixes[position].iter().map(|word| format!("{word}-")).collect();
                spelling.suffix = suffixes[position].iter().rev().map(|word| format!("-{word}")).collect();
            }
            spelling
        };
        environments.iter().enumerate().map(spelling).collect()
    }

    /// What the name might be without this environment's additions, the least changed first.
    pub fn readings(&self, name: &str) -> Vec<String> {
        let name = without_hash(name).unwrap_or(name);
        let without_prefix = name.strip_prefix(&self.prefix).unwrap_or(name);
        let without_suffix = name.strip_suffix(&self.suffix).unwrap_or(name);
        let without_both = without_prefix.strip_suffix(&self.suffix).unwrap_or(without_prefix);
        let mut readings = vec![
            name.to_owned(),
            without_words(name, &self.label),
            without_words(name, &self.namespace),
            without_prefix.into(),
            without_suffix.into(),
            without_both.into(),
            without_words(without_both, &self.label),
        ];
        readings.retain(|reading| !reading.is_empty() || name.is_empty());
        readings
    }
}

/// For each name of each environment, the reading that the most environments have.
pub(super) fn common_names(names: &[Vec<&str>], spellings: &[Spelling]) -> Vec<Vec<String>> {
    let read_all = |(names, spelling): (&Vec<&str>, &Spelling)| -> Vec<_> {
        names.iter().map(|name| spelling.readings(name)).collect()
    };
    let readings: Vec<_> = names.iter().zip(spellings).map(read_all).collect();
    let mut environments_with: HashMap<&String, usize> = HashMap::new();
    for of_environment in &readings {
        for reading in HashSet::<&String>::from_iter(of_environment.iter().flatten()) {
            *environments_with.entry(reading).or_default() += 1;
        }
    }
    // Of equals, `max_by_key` takes the last.
    let best = |readings: &Vec<String>| {
        let best = readings.iter().rev().max_by_key(|reading| environments_with[reading]);
        best.cloned().unwrap_or_default()
    };
    readings.iter().map(|names| names.iter().map(best).collect()).collect()
}

/// What tells each of these names from the others: `dev` and `prod` for `shop-dev` and `shop-prod`.
pub fn labels_of(names: &[&str]) -> Vec<String> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let mut words: Vec<Words<'_>> = names.iter().map(|name| name.split(is_separator).collect()).collect();
    // First from the end, and then from the start.
    for _ in 0..2 {
        drop_common_ending(&mut words);
        words.iter_mut().for_each(|words| words.reverse());
    }
    let label = |(words, name): (&Words<'_>, &&str)| match words.is_empty() {
        true => name.replace(is_separator, "-"),
        false => words.join("-"),
    };
    words.iter().zip(names).map(label).collect()
}

fn names_in(ids: &[ObjectId]) -> Vec<&str> {
    let namespaced = ids.iter().filter(|id| !id.namespace.is_empty());
    namespaced
        .map(|id| without_hash(&id.name).unwrap_or(&id.name))
        .collect()
}

/// The words that most names of each environment open with, but for those that every environment has.
fn own_openings<'a>(names: &[Vec<&'a str>], split: fn(&'a str) -> Words<'a>) -> Vec<Words<'a>> {
    let opening_of = |names: &Vec<&'a str>| usual_opening(&names.iter().map(|name| split(name)).collect::<Vec<_>>());
    let mut openings: Vec<_> = names.iter().map(opening_of).collect();
    drop_common_ending(&mut openings);
    openings
}

/// The words that two thirds of the names start with, and that are not all of them.
fn usual_opening<'a>(names: &[Words<'a>]) -> Words<'a> {
    let mut opening = Words::new();
    loop {
        let mut next_words: BTreeMap<&str, usize> = BTreeMap::new();
        for words in names.iter().filter(|words| words.starts_with(&opening)) {
            if let [next, _, ..] = words[opening.len()..] {
                *next_words.entry(next).or_default() += 1;
            }
        }
        let is_usual = |(_, count): &(&str, usize)| *count > 1 && count * 3 >= names.len() * 2;
        match next_words.into_iter().find(is_usual) {
            Some((word, _)) => opening.push(word),
            None => return opening,
        }
    }
}

fn drop_common_ending(lists: &mut [Words<'_>]) {
    while let Some(last) = lists.first().and_then(|first| first.last().copied())
        && lists.iter().all(|words| words.last() == Some(&last))
    {
        lists.iter_mut().for_each(|words| _ = words.pop());
    }
}

/// `shop-api` for `shop-dev-api` without `dev`.
fn without_words(name: &str, words: &str) -> String {
    let between_dashes = format!("-{name}-").replacen(&format!("-{words}-"), "-", 1);
    between_dashes.trim_matches('-').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_what_tells_the_names_apart() {
        assert_eq!(labels_of(&["shop-dev-eu", "shop-prod-eu"]), ["dev", "prod"]);
        assert_eq!(labels_of(&["shop", "shop-staging"]), ["shop", "staging"]);
        assert_eq!(labels_of(&["gke_a_west_main", "gke_a_east_main"]), ["west", "east"]);
    }
}
