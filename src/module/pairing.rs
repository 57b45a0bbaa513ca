//! Matching the objects of several environments by kind and name.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::names::{Spelling, common_names};
use super::{Adjustment, Environment, Member, ModuleError};
use crate::convert::references;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Object, ObjectId, some_of};
use crate::workspace::file_order;

/// The name of an environment's own Namespace, as modules usually label their one resource of a type.
pub(super) const OWN_NAMESPACE: &str = "this";

/// Objects that are one and the same, each in its environment.
pub(super) struct Pairing {
    /// Their name without what the environments add to it.
    pub name: String,
    pub members: Vec<Option<Arc<Object>>>,
}

pub(super) fn pair(
    environments: &[Environment],
    spellings: &[Spelling],
    adjustments: &[Adjustment],
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Pairing>, ModuleError> {
    let mut by_common_id: BTreeMap<ObjectId, Vec<Vec<&Arc<Object>>>> = BTreeMap::new();
    for (environment, object, common_id) in common_ids(environments, spellings) {
        let candidates = by_common_id.entry(common_id).or_default();
        candidates.resize(environments.len(), Vec::new());
        candidates[environment].push(object);
    }
    let in_use: Vec<_> = environments.iter().map(objects_in_use).collect();

    let mut pairings = Vec::new();
    for (common_id, candidates) in by_common_id {
        let mut members = Vec::new();
        for (environment, mut rivals) in candidates.into_iter().enumerate() {
            let chosen = clear_choice(&rivals, &common_id.name, &in_use[environment]);
            members.push(chosen.map(|position| rivals.remove(position).clone()));
            if !rivals.is_empty() {
                let names = some_of(rivals.iter().map(|object| object.id.to_string()).collect());
                let (label, ObjectId { kind, name, .. }) = (&environments[environment].label, &common_id);
                notes.push(Code::KeptApart.says(format!(
                    "more than one object of {label} could be the {kind} {name}, so these are kept apart: {names}"
                )));
            }
            let alone = |object| Pairing::alone(object, environment, environments.len());
            pairings.extend(rivals.into_iter().map(alone));
        }
        let name = match common_id.namespace.as_str() {
            "" | OWN_NAMESPACE => common_id.name,
            namespace => format!("{namespace}-{}", common_id.name),
        };
        pairings.push(Pairing { name, members });
    }
    pairings.retain(|pairing| pairing.first().is_some());
    for adjustment in adjustments {
        adjust(&mut pairings, adjustment)?;
    }
    pairings.sort_by(|left, right| left.order().cmp(&right.order()));
    notes.extend(possible_pairs(&pairings));
    Ok(pairings)
}

/// Each object with its environment, and with the identity that its counterparts have too.
fn common_ids<'a>(environments: &'a [Environment], spellings: &[Spelling]) -> Vec<(usize, &'a Arc<Object>, ObjectId)> {
    let mut by_kind: BTreeMap<(&str, &str), Vec<Vec<&Arc<Object>>>> = BTreeMap::new();
    for (position, environment) in environments.iter().enumerate() {
        for object in &environment.objects {
            let of_kind = by_kind.entry((&object.id.group, &object.id.kind)).or_default();
            of_kind.resize(environments.len(), Vec::new());
            of_kind[position].push(object);
        }
    }
    let mut found = Vec::new();
    for objects in by_kind.into_values() {
        let common = |part: fn(&ObjectId) -> &str| {
            let of_environment = |objects: &Vec<&'a Arc<Object>>| objects.iter().map(|it| part(&it.id)).collect();
            common_names(&objects.iter().map(of_environment).collect::<Vec<_>>(), spellings)
        };
        let (names, namespaces) = (common(|id| &id.name), common(|id| &id.namespace));
        for (environment, objects) in objects.iter().enumerate() {
            for (position, object) in objects.iter().enumerate() {
                let mut id = ObjectId {
                    name: names[environment][position].clone(),
                    namespace: namespaces[environment][position].clone(),
                    ..object.id.clone()
                };
                if object.id.home() == environments[environment].namespace {
                    let home = if id.namespace.is_empty() {
                        &mut id.name
                    } else {
                        &mut id.namespace
                    };
                    *home = OWN_NAMESPACE.into();
                }
                found.push((environment, *object, id));
            }
        }
    }
    found
}

fn objects_in_use(environment: &Environment) -> HashSet<ObjectId> {
    let named = environment.objects.iter().flat_map(|it| references(&it.id, &it.body));
    named.map(|(_, target)| target).collect()
}

/// Of several objects, the one that has just that name, or else the only one that is in use.
fn clear_choice(rivals: &[&Arc<Object>], name: &str, in_use: &HashSet<ObjectId>) -> Option<usize> {
    let used: Vec<_> = (0..rivals.len())
        .filter(|it| in_use.contains(&rivals[*it].id))
        .collect();
    let by_name = rivals.iter().position(|object| object.id.name == name);
    match (rivals.len(), &used[..]) {
        (1, _) => Some(0),
        (_, [only]) => by_name.or(Some(*only)),
        _ => by_name,
    }
}

fn adjust(pairings: &mut Vec<Pairing>, adjustment: &Adjustment) -> Result<(), ModuleError> {
    let position_of = |member: &Member| pairings.iter().position(|pairing| pairing.has(member));
    match adjustment {
        Adjustment::Unpair(member) => {
            let Some(position) = position_of(member) else {
                return Ok(());
            };
            let members = pairings.remove(position).members;
            for (environment, object) in members.iter().enumerate() {
                pairings.extend(object.iter().map(|it| Pairing::alone(it, environment, members.len())));
            }
        }
        Adjustment::Pair(first, second) => {
            let Some((kept, joining)) = position_of(first).zip(position_of(second)) else {
                return Ok(());
            };
            if !pairings[kept].can_join(&pairings[joining]) {
                let why = "only objects of one kind, from different environments, can be paired";
                return Err(ModuleError::Refused(why.into()));
            }
            let members = pairings[joining].members.clone();
            for (place, member) in pairings[kept].members.iter_mut().zip(members) {
                *place = place.take().or(member);
            }
            pairings.remove(joining);
        }
        Adjustment::Rename(..) | Adjustment::Split(_) | Adjustment::Join(..) => {}
    }
    Ok(())
}

/// Where the only two of a kind that some environment lacks would fill each other's gaps.
fn possible_pairs(sorted: &[Pairing]) -> Vec<Diagnostic> {
    let partial: Vec<_> = sorted
        .iter()
        .filter(|it| it.members.iter().any(Option::is_none))
        .collect();
    let note = |of_kind: &[&Pairing]| match of_kind {
        [one, other] if one.can_join(other) => Some(Code::KeptApart.says(format!(
            "{} and {} are kept apart, since their names differ; if they are the same, pair them on the screen",
            one.first()?,
            other.first()?
        ))),
        _ => None,
    };
    partial
        .chunk_by(|one, other| one.kind() == other.kind())
        .filter_map(note)
        .collect()
}

impl Pairing {
    fn alone(object: &Arc<Object>, environment: usize, environments: usize) -> Self {
        let mut members = vec![None; environments];
        members[environment] = Some(object.clone());
        Self {
            name: object.id.name.clone(),
            members,
        }
    }

    pub fn first(&self) -> Option<&ObjectId> {
        self.members.iter().flatten().next().map(|object| &object.id)
    }

    fn kind(&self) -> Option<(&str, &str)> {
        self.first().map(|id| (id.group.as_str(), id.kind.as_str()))
    }

    fn order(&self) -> (Option<usize>, Option<(&str, &str)>, &str) {
        (self.first().map(|id| file_order(id).0), self.kind(), &self.name)
    }

    fn has(&self, (environment, id): &Member) -> bool {
        self.members[*environment]
            .as_ref()
            .is_some_and(|object| object.id == *id)
    }

    fn can_join(&self, other: &Self) -> bool {
        let mut side_by_side = self.members.iter().zip(&other.members);
        self.kind() == other.kind() && side_by_side.all(|(one, other)| one.is_none() || other.is_none())
    }
}
