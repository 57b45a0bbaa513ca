//! Finding the resource for an object that comes to a module later, and the arguments that a new call starts with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::flat::Flat;
use super::forms::{self, Drafter, fits_a_module, is_no_worse};
use super::names::Spelling;
use super::naming::Subject;
use super::pairing::{self, OWN_NAMESPACE};
use super::revision::Revision;
use super::{Environment, likeness};
use crate::convert::names_a_kind;
use crate::hcl::Expr;
use crate::object::{Object, ObjectId, snake};
use crate::terraform::Address;
use crate::workspace::module_code::{ANCHORS, Call, Scope, Term, has_code, kind_of, metadata, null};
use crate::workspace::{MemberPlace, kind_words};

impl Revision<'_> {
    /// Each call as an environment without objects. Its namespace is empty if it holds none.
    pub fn environments(&self) -> Vec<Environment> {
        let environment = |(position, call): (usize, &Call)| {
            let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
            for (id, ..) in self
                .held
                .iter()
                .filter(|(id, call, _)| *call == position && !id.home().is_empty())
            {
                *counts.entry(id.home()).or_default() += 1;
            }
            let most_used = counts.into_iter().max_by_key(|(_, count)| *count);
            let label = text_of(call, ANCHORS[0]).or(call.name.rsplit('_').next());
            Environment {
                label: label.unwrap_or_default().into(),
                call: call.name.clone(),
                namespace: most_used.map_or("", |(namespace, _)| namespace).into(),
                objects: Vec::new(),
            }
        };
        self.code.calls.iter().enumerate().map(environment).collect()
    }

    fn spellings(&self, environments: &[Environment]) -> Vec<Spelling> {
        let ids_of = |(position, environment): (usize, &'_ Environment)| -> Vec<ObjectId> {
            let held = self
                .held
                .iter()
                .filter(|(_, call, _)| *call == position)
                .map(|(id, ..)| id);
            held.chain(environment.objects.iter().map(|it| &it.id))
                .cloned()
                .collect()
        };
        let ids: Vec<_> = environments.iter().enumerate().map(ids_of).collect();
        Spelling::of_each(environments, &ids)
    }

    /// Adds a call for each of the environments past those that have one.
    pub(super) fn add_calls(&mut self, environments: &[Environment]) {
        let spellings = self.spellings(environments);
        for (environment, spelling) in environments.iter().zip(&spellings).skip(self.code.calls.len()) {
            let own = [&spelling.label, &spelling.namespace, &spelling.prefix, &spelling.suffix];
            let first = [&spellings[0].label, &spellings[0].namespace];
            let start_of = |name: &str| {
                let model = self.code.calls.first().and_then(|call| call.argument(name));
                let model = model.map(|it| Scope::ROOT.value(it)).filter(|it| !has_code(it));
                // People may have renamed the variable that holds the label or the namespace.
                let by_value = || {
                    first
                        .iter()
                        .rposition(|text| model == Some(Expr::Text(text.to_string())))
                };
                match ANCHORS.iter().position(|anchor| *anchor == name).or_else(by_value) {
                    Some(anchor) => Expr::Text(own[anchor].clone()),
                    None => model.unwrap_or(null()),
                }
            };
            let required = self.code.inputs.iter().filter(|input| input.default.is_none());
            let arguments = required.map(|input| (input.name.clone(), Term::of(&start_of(&input.name))));
            self.add_call(Call {
                name: environment.call.clone(),
                source: String::new(),
                arguments: arguments.collect(),
                is_new: true,
            });
        }
    }

    /// Takes in the objects that a resource of the module stands for, and those that several environments have. Of
    /// those that have blocks of their own, `is_new` says no, and they only come along with a new one.
    pub fn take_in(&mut self, environments: &[Environment], drafter: &Drafter<'_>, is_new: &dyn Fn(&ObjectId) -> bool) {
        let spellings = self.spellings(environments);
        let mut rest = environments.to_vec();
        for (call, environment) in rest.iter_mut().enumerate() {
            let known = self.known_resources(call, &spellings);
            // One that has the very name of a resource comes before one that resembles it.
            for depth in [1, usize::MAX] {
                environment.objects.retain(|object| {
                    let readings = readings_of(&object.id, &spellings[call]);
                    let found = self.counterparts(&known, call, &object.id, &readings[..depth.min(readings.len())]);
                    !is_new(&object.id) || self.join(object, call, &found, drafter).is_none()
                });
            }
        }
        let Ok(mut pairings) = pairing::pair(&rest, &spellings, &[], &mut Vec::new()) else {
            return;
        };
        pairings.retain(|it| {
            it.members.iter().flatten().count() > 1 && it.members.iter().flatten().any(|it| is_new(&it.id))
        });
        for group in forms::draft_all(pairings, &rest, drafter, &mut Vec::new()) {
            if group.present().count() < 2 || likeness::differs_too_much(&group) {
                continue;
            }
            let (address, mut resource) = (group.address.clone(), None);
            for (call, flat) in group.into_flats().into_iter().enumerate() {
                let Some(flat) = flat else { continue };
                let resource = *resource.get_or_insert_with(|| self.add_resource(&address, &flat));
                self.arrive(flat, call, resource);
            }
        }
    }

    /// Has an object leave its resource for one of another form.
    pub fn change_form(&mut self, place: MemberPlace, flat: Flat, generated: &str) {
        self.leave(place, generated);
        let (old, id) = (&self.code.resources[place.resource].address, flat.id());
        let resource_type = &flat.unit.conversion.address.resource_type;
        let name = Subject::name_in_label(&old.label, &id.kind);
        let label = match names_a_kind(resource_type) && crate::hcl::is_identifier(name) {
            true => name.to_owned(),
            false => format!("{}_{name}", kind_words(id)),
        };
        let wanted = Address::new(resource_type, &label);
        let is_free = |resource: &usize| {
            let mut held = self.held.iter().filter(|(.., it)| it == resource);
            held.all(|(other, call, _)| other.kind == id.kind && *call != place.call)
                && self.is_off(place.call, *resource)
        };
        let resource = match self.code.position_of(&wanted).filter(is_free) {
            Some(resource) => resource,
            None => self.add_resource(&wanted, &flat),
        };
        self.arrive(flat, place.call, resource);
    }

    fn is_off(&self, call: usize, resource: usize) -> bool {
        let (resource, none) = (&self.code.resources[resource], HashMap::new());
        let is_new = self.code.calls[call].is_new && !resource.is_repeated() || resource.body.is_empty();
        is_new || self.code.scope(call, &none).has_instance(resource) == Some(false)
    }

    /// For each resource, its kind and the names that it goes by, each in snake case.
    fn known_resources(&self, call: usize, spellings: &[Spelling]) -> Vec<(String, Vec<String>)> {
        let names = self.code.names(call);
        let scope = self.code.scope(call, &names);
        let known = |(position, resource): (usize, &crate::workspace::module_code::Resource)| {
            let body = scope.body(&resource.body);
            let kind = kind_of(&resource.address, &body).unwrap_or_default();
            let mut names = vec![Subject::name_in_label(&resource.address.label, kind).to_owned()];
            names.extend(metadata(&body, "name").map(snake));
            for (id, call, _) in self.held.iter().filter(|(.., resource)| *resource == position) {
                names.extend(readings_of(id, &spellings[*call]));
            }
            (kind.to_owned(), names)
        };
        self.code.resources.iter().enumerate().map(known).collect()
    }

    /// The resources that stand for such an object, and have none in this call.
    fn counterparts(
        &self,
        known: &[(String, Vec<String>)],
        call: usize,
        id: &ObjectId,
        readings: &[String],
    ) -> Vec<usize> {
        let is_free = |resource: usize| {
            let mut held = self.held.iter().filter(|(.., it)| *it == resource);
            held.all(|(other, it, _)| *it != call && other.group == id.group) && self.is_off(call, resource)
        };
        let fits = |resource: &usize| {
            let (kind, names) = &known[*resource];
            *kind == id.kind && readings.iter().any(|reading| names.contains(reading)) && is_free(*resource)
        };
        (0..known.len()).filter(fits).collect()
    }

    /// Puts the object into the first of the resources whose form serves it as well as its own.
    fn join(&mut self, object: &Arc<Object>, call: usize, resources: &[usize], drafter: &Drafter<'_>) -> Option<()> {
        let label = &self.code.resources[*resources.first()?].address.label;
        let stem = format!(
            "{}_{}",
            kind_words(&object.id),
            Subject::name_in_label(label, &object.id.kind)
        );
        let own = Some((drafter.draft)(call, object, &stem, None)).filter(fits_a_module)?;
        let (resource, draft) = resources.iter().find_map(|resource| {
            let address = &self.code.resources[*resource].address;
            let forced = (drafter.draft)(call, object, &stem, address.form());
            let has_its_type = forced.conversion().address.resource_type == address.resource_type;
            let serves = has_its_type && fits_a_module(&forced) && is_no_worse(forced.conversion(), own.conversion());
            serves.then_some((*resource, forced))
        })?;
        self.arrive(Flat::of(object.clone(), draft), call, resource);
        Some(())
    }
}

/// What the object's resource might be called, the likeliest first.
fn readings_of(id: &ObjectId, spelling: &Spelling) -> Vec<String> {
    match id.is("", "Namespace") && id.name == spelling.namespace {
        true => vec![OWN_NAMESPACE.into()],
        false => spelling
            .readings(&id.name)
            .iter()
            .map(|reading| snake(reading))
            .collect(),
    }
}

fn text_of<'a>(call: &'a Call, variable: &str) -> Option<&'a str> {
    match call.argument(variable)? {
        Term::Literal(Expr::Text(text)) => Some(text),
        _ => None,
    }
}
