//! Changing a module and its calls as little as it takes for each call to give what is wanted of it.
//!
//! The module is walked twice. The first walk only asks what each variable would have to be, and an argument is set
//! where all its uses agree. The second rewrites what still differs: the module's own value where all calls agree,
//! and else a new variable or switch, whose default leaves the other calls as they are.

mod arguments;
mod fitter;
mod parts;
mod rows;
mod terms;

use std::collections::HashMap;

pub(super) use fitter::Unfit;
use fitter::{Fitter, Pass, Place};

use super::naming::Subject;
use crate::convert::Variable;
use crate::hcl::{Expr, Node};
use crate::object::ObjectId;
use crate::terraform::Address;
use crate::workspace::module_code::{ModuleCode, Names, Resource, Term, Within, are_same, boolean, metadata};

/// What one call is to make of one resource.
#[derive(Clone)]
pub(super) enum Wish {
    AsItIs,
    Absent,
    Body(Vec<Node>),
}

pub(super) struct Wishes<'a> {
    /// By resource, and then by call.
    pub each: Vec<Vec<Wish>>,
    /// The resource of each object, for the fields that name one.
    pub resources: HashMap<ObjectId, Address>,
    /// The variables that the roots have for these objects.
    pub root_variables: Vec<&'a Variable>,
}

impl Wishes<'_> {
    /// With what each call gives today in place of `AsItIs`, which then stands only for what nobody can tell.
    pub fn spelt_out(&self, code: &ModuleCode) -> Vec<Vec<Wish>> {
        let mut all = self.each.clone();
        for call in 0..code.calls.len() {
            let names = code.names(call);
            let scope = code.scope(call, &names);
            for (resource, wishes) in code.resources.iter().zip(&mut all) {
                let is_new = resource.body.is_empty() || code.calls[call].is_new && !resource.is_repeated();
                wishes[call] = match (&wishes[call], scope.has_instance(resource)) {
                    (Wish::AsItIs, _) if is_new => Wish::Absent,
                    (Wish::AsItIs, Some(false)) => Wish::Absent,
                    (Wish::AsItIs, Some(true)) => Wish::Body(scope.body(&resource.body)),
                    _ => continue,
                };
            }
        }
        all
    }
}

/// A resource with no body yet is a new one.
pub(super) fn fit(code: &ModuleCode, wishes: &Wishes<'_>) -> Result<ModuleCode, Unfit> {
    let wanted = wishes.spelt_out(code);
    let names_in = |call: usize| -> Names {
        let name = |(resource, wishes): (&Resource, &Vec<Wish>)| match &wishes[call] {
            Wish::Body(body) => Some((resource.address.clone(), metadata(body, "name")?.to_owned())),
            _ => None,
        };
        let mut names = code.names(call);
        for (resource, wishes) in code.resources.iter().zip(&wanted) {
            if matches!(wishes[call], Wish::Absent) {
                names.remove(&resource.address);
            }
            names.extend(name((resource, wishes)));
        }
        names
    };
    let names = (0..code.calls.len()).map(names_in).collect();
    let mut fitter = Fitter::new(code.clone(), names, &wishes.resources, &wishes.root_variables);
    for pass in [Pass::Ask, Pass::Rewrite] {
        fitter.pass = pass;
        for (position, wishes) in wanted.iter().enumerate() {
            fitter.code.resources[position] = fit_resource(&mut fitter, position, wishes)?;
        }
        fitter.settle_arguments();
    }
    Ok(fitter.code)
}

fn fit_resource(fitter: &mut Fitter<'_>, position: usize, wishes: &[Wish]) -> Result<Resource, Unfit> {
    let mut resource = fitter.code.resources[position].clone();
    let body_of = |wish: &Wish| match wish {
        Wish::Body(body) => Some(Expr::Block(body.clone())),
        _ => None,
    };
    let bodies: Vec<_> = wishes.iter().map(body_of).collect();
    let presence = |wish: &Wish| (!matches!(wish, Wish::AsItIs)).then(|| boolean(matches!(wish, Wish::Body(_))));
    let presences: Vec<_> = wishes.iter().map(presence).collect();
    for call in (0..wishes.len()).filter(|call| presences[*call].is_none()) {
        fitter.pin(call, resource.variables());
    }
    let any_body = bodies.iter().flatten().next().map_or(&[][..], Expr::children);
    let subject = Subject::of_resource(&resource.address, any_body);
    let is_new = resource.body.is_empty();
    let has_unknown_calls = fitter.code.has_other_callers || presences.iter().any(Option::is_none);
    let at = Place {
        resource: position,
        subject: &subject,
        path: Vec::new(),
        is_typed: resource.is_typed(),
        has_unknown_calls: has_unknown_calls && !is_new,
    };
    let needs_switch = presences.contains(&Some(boolean(false))) || is_new && has_unknown_calls;
    resource.switch = match resource.switch.take() {
        Some(switch) => Some(fitter.switch(switch, &presences, &at)?),
        None if needs_switch && fitter.pass == Pass::Rewrite => Some(fitter.new_switch(!is_new, &presences, &at)?),
        None => None,
    };
    let body = Term::Collection(Within::Block, std::mem::take(&mut resource.body));
    if let Term::Collection(_, parts) = fitter.term(body, &bodies, &at)? {
        resource.body = parts;
    }
    Ok(resource)
}

/// The position of a resource and of a call, where the code does not give what is wished for.
pub(super) fn first_mismatch(code: &ModuleCode, wanted: &[(&Address, &[Wish])]) -> Option<(usize, usize)> {
    (0..code.calls.len()).find_map(|call| {
        let names = code.names(call);
        let scope = code.scope(call, &names);
        let is_met = |(address, wishes): &(&Address, &[Wish])| {
            let resource = code.position_of(address).map(|position| &code.resources[position]);
            match (&wishes[call], resource) {
                (Wish::AsItIs, _) | (Wish::Absent, None) => true,
                (Wish::Absent, Some(resource)) => scope.has_instance(resource) == Some(false),
                (Wish::Body(_), None) => false,
                (Wish::Body(body), Some(resource)) => scope.instance(resource).is_some_and(|given| {
                    are_same(&Expr::Block(given), &Expr::Block(body.clone()), resource.is_typed())
                }),
            }
        };
        Some((wanted.iter().position(|it| !is_met(it))?, call))
    })
}
