//! Converting paired objects in one form that is exact for all of them.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::Environment;
use super::flat::Flat;
use super::pairing::{OWN_NAMESPACE, Pairing};
use crate::convert::{Conversion, Draft, names_a_kind};
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::hcl::is_identifier;
use crate::object::{Object, first_free, snake};
use crate::provider::Form;
use crate::terraform::Address;
use crate::workspace::kind_words;

/// How objects are converted.
pub struct Drafter<'a> {
    /// The allowed ones, in order of preference.
    pub forms: &'a [Form],
    pub draft: &'a DraftObject<'a>,
}

/// Takes an environment's position, its object, a name for the object's variables, and perhaps the form to use.
type DraftObject<'a> = dyn Fn(usize, &Object, &str, Option<Form>) -> Draft + Sync + 'a;

type Drafts = Vec<Option<(Arc<Object>, Draft)>>;

/// Paired objects that one resource block can stand for.
pub(super) struct Group {
    pub address: Address,
    pub kind: String,
    /// Their name without what the environments add to it.
    pub name: String,
    pub members: Drafts,
}

pub(super) fn draft_all(
    pairings: Vec<Pairing>,
    environments: &[Environment],
    drafter: &Drafter<'_>,
    notes: &mut Vec<Diagnostic>,
) -> Vec<Group> {
    let mut stems = HashSet::new();
    let with_stem = |pairing: Pairing| {
        let wanted = format!("{}_{}", kind_words(pairing.first()?), snake(&pairing.name));
        let stem = first_free(&wanted, |stem| stems.contains(stem));
        stems.insert(stem.clone());
        Some((pairing, stem))
    };
    let pairings: Vec<_> = pairings.into_iter().filter_map(with_stem).collect();
    let drafted: Vec<_> = pairings
        .par_iter()
        .map(|(pairing, stem)| in_common_forms(pairing, stem, drafter))
        .collect();

    let (mut groups, mut addresses) = (Vec::new(), HashSet::new());
    for ((pairing, stem), sets) in pairings.into_iter().zip(drafted) {
        let is_divided = sets.len() > 1;
        for members in sets {
            let Some(first) = members.iter().position(Option::is_some) else {
                continue;
            };
            let Some((object, draft)) = &members[first] else {
                continue;
            };
            let resource_type = &draft.conversion().address.resource_type;
            let mut label = snake(&pairing.name);
            if !names_a_kind(resource_type) || !is_identifier(&label) {
                label.clone_from(&stem);
            }
            if is_divided {
                label = format!("{label}_{}", snake(&environments[first].label));
                notes.push(Code::KeptApart.says(format!(
                    "no one form is exact for {} and all its counterparts, so they have more than one resource",
                    object.id
                )));
            }
            let label = first_free(&label, |label| addresses.contains(&Address::new(resource_type, label)));
            let address = Address::new(resource_type, &label);
            addresses.insert(address.clone());
            groups.push(Group {
                address,
                kind: object.id.kind.clone(),
                name: pairing.name.clone(),
                members,
            });
        }
    }
    groups
}

/// One set of drafts, unless no form serves all. An object that cannot be in a module is in no set.
fn in_common_forms(pairing: &Pairing, stem: &str, drafter: &Drafter<'_>) -> Vec<Drafts> {
    let draft_each = |form: Option<Form>| -> Drafts {
        let draft = |(environment, member): (usize, &Option<Arc<Object>>)| {
            let object = member.clone()?;
            let draft = (drafter.draft)(environment, &object, stem, form);
            fits_a_module(&draft).then_some((object, draft))
        };
        pairing.members.iter().enumerate().map(draft).collect()
    };
    let own = draft_each(None);
    if are_alike(&own) {
        return vec![own];
    }
    let serves_all = |forced: &Drafts| {
        let is_as_good = |(own, forced): (&Option<(_, Draft)>, &Option<(_, Draft)>)| match (own, forced) {
            (Some((_, own)), Some((_, forced))) => is_no_worse(forced.conversion(), own.conversion()),
            _ => own.is_none() && forced.is_none(),
        };
        are_alike(forced) && own.iter().zip(forced).all(is_as_good)
    };
    let mut in_each_form = drafter.forms.iter().map(|form| draft_each(Some(*form)));
    match in_each_form.find(serves_all) {
        Some(forced) => vec![forced],
        None => divide(own),
    }
}

/// Whether a module can hold it. The others keep the blocks that an export gives them, beside the call.
pub fn fits_a_module(draft: &Draft) -> bool {
    let conversion = draft.conversion();
    // Only a heredoc of YAML can carry such text.
    let mut findings = conversion.findings.iter();
    let needs_heredoc = findings.any(|it| it.code == Code::NotNfc && it.level == Level::Inexact);
    conversion.is_written() && conversion.import_id.is_some() && draft.resources.len() == 1 && !needs_heredoc
}

/// Terraform takes no expression in a resource's type or in its `lifecycle`.
fn can_share_a_block(one: &Draft, other: &Draft) -> bool {
    let (one, other) = (&one.resources[0], &other.resources[0]);
    one.address.resource_type == other.address.resource_type && one.lifecycle == other.lifecycle
}

fn are_alike(drafts: &Drafts) -> bool {
    let present: Vec<_> = drafts.iter().flatten().map(|(_, draft)| draft).collect();
    present.windows(2).all(|pair| can_share_a_block(pair[0], pair[1]))
}

pub(super) fn is_no_worse(forced: &Conversion, own: &Conversion) -> bool {
    let risks = |it: &Conversion| [!it.is_exact(), it.restarts, it.needs_care()];
    risks(forced)
        .into_iter()
        .zip(risks(own))
        .all(|(is_there, was_there)| was_there || !is_there)
}

fn divide(drafts: Drafts) -> Vec<Drafts> {
    let (environments, mut sets) = (drafts.len(), Vec::<Drafts>::new());
    for (environment, member) in drafts.into_iter().enumerate() {
        let Some((_, draft)) = &member else { continue };
        let takes_it = |set: &Drafts| set.iter().flatten().all(|(_, other)| can_share_a_block(draft, other));
        let position = sets.iter().position(takes_it).unwrap_or(sets.len());
        if position == sets.len() {
            sets.push((0..environments).map(|_| None).collect());
        }
        sets[position][environment] = member;
    }
    sets
}

/// A kind and a name, as a sentence has them.
pub(super) fn title_of(kind: &str, name: &str) -> String {
    match (kind, name) {
        ("Namespace", OWN_NAMESPACE) => "the Namespace".into(),
        _ => format!("{kind} {name}"),
    }
}

impl Group {
    /// Each object with the position of its environment.
    pub fn present(&self) -> impl Iterator<Item = (usize, &Arc<Object>, &Draft)> {
        let members = self.members.iter().enumerate();
        members.filter_map(|(environment, member)| member.as_ref().map(|(object, draft)| (environment, object, draft)))
    }

    pub fn is_everywhere(&self) -> bool {
        self.members.iter().all(Option::is_some)
    }

    pub fn is_typed(&self) -> bool {
        self.address.form() == Some(Form::Typed)
    }

    pub fn title(&self) -> String {
        title_of(&self.kind, &self.name)
    }

    pub fn into_flats(self) -> Vec<Option<Flat>> {
        let flat = |(object, draft)| Flat::of(object, draft);
        self.members.into_iter().map(|member| member.map(flat)).collect()
    }
}
