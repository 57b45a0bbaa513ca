//! Setting the arguments of calls, and declaring new variables.

use std::collections::HashSet;

use super::fitter::{Demand, Fitter, Pass, Place, Unfit, Wants, wanting};
use crate::hcl::Expr;
use crate::module::naming::{self, Topic};
use crate::module::template::{SiteRole, literal};
use crate::module::variables::{type_of, variables_read_by};
use crate::object::first_free;
use crate::workspace::module_code::{ANCHORS, Input, Scope, Term, are_same, boolean, converted, has_code, null};

impl Fitter<'_> {
    /// After the first walk: gives each variable the value that all its uses in a call want.
    pub fn settle_arguments(&mut self) {
        if self.pass != Pass::Ask {
            return;
        }
        let demands = std::mem::take(&mut self.demands);
        for ((call, name), demands) in &demands {
            let Some(Demand { value, is_typed }) = self.agreed(*call, name, demands) else {
                continue;
            };
            let current = self.scope(*call).variable(name);
            if !current.is_some_and(|it| are_same(&it, value, *is_typed)) && self.can_be_passed(*call, value) {
                self.set_argument(*call, name, value, *is_typed);
            }
        }
        // A new call starts as a copy of another, of which it keeps only what it reads.
        for (position, call) in self.code.calls.iter_mut().enumerate().filter(|(_, call)| call.is_new) {
            for (name, value) in &mut call.arguments {
                let key = (position, name.clone());
                let is_read = demands.contains_key(&key) || self.pinned.contains(&key);
                if !is_read && !ANCHORS.contains(&name.as_str()) && !self.code.read_elsewhere.contains(name) {
                    *value = Term::Literal(null());
                }
            }
        }
    }

    /// A new call has no value to keep, so it takes the one that most uses want.
    fn agreed<'d>(&self, call: usize, name: &str, demands: &'d [Demand]) -> Option<&'d Demand> {
        let supporters = |one: &&Demand| {
            let agrees = |other: &&Demand| are_same(&one.value, &other.value, one.is_typed || other.is_typed);
            demands.iter().filter(agrees).count()
        };
        let most_wanted = demands.iter().rev().max_by_key(|it| (supporters(it), !it.is_typed))?;
        let is_free = !self.pinned.contains(&(call, name.into())) && !self.code.read_elsewhere.contains(name);
        let is_unanimous = supporters(&most_wanted) == demands.len();
        match self.code.calls[call].is_new {
            true => (!ANCHORS.contains(&name) || is_unanimous && is_free).then_some(most_wanted),
            false => (is_unanimous && is_free).then_some(most_wanted),
        }
    }

    /// Code from inside the module would mean something else in a call.
    fn can_be_passed(&self, call: usize, value: &Expr) -> bool {
        fn codes(value: &Expr, found: &mut HashSet<String>) {
            match value {
                Expr::Code(code) if has_code(value) => drop(found.insert(code.clone())),
                other => other.children().iter().for_each(|child| codes(&child.value, found)),
            }
        }
        let (mut wanted, mut in_call) = (HashSet::new(), HashSet::new());
        codes(value, &mut wanted);
        for (_, argument) in self.code.calls[call].arguments.iter().filter(|_| !wanted.is_empty()) {
            codes(&Scope::ROOT.value(argument), &mut in_call);
        }
        let is_of_the_root =
            |code: &String| !variables_read_by(&Expr::Code(code.clone()), self.root_variables).is_empty();
        wanted.iter().all(|code| in_call.contains(code) || is_of_the_root(code))
    }

    pub fn pass_argument(&mut self, call: usize, name: &str, value: &Expr, at: &Place<'_>) -> Result<(), Unfit> {
        if !self.can_be_passed(call, value) {
            return Err(at.unfit());
        }
        self.set_argument(call, name, value, at.is_typed);
        Ok(())
    }

    fn set_argument(&mut self, call: usize, name: &str, value: &Expr, is_typed: bool) {
        let value = literal(value);
        let Some(input) = self.code.inputs.iter_mut().find(|input| input.name == name) else {
            return;
        };
        if !takes(&input.r#type, &value, is_typed) {
            input.r#type = if is_typed && value.children().is_empty() {
                "string"
            } else {
                "any"
            }
            .into();
        }
        let call = &mut self.code.calls[call];
        let is_default = |default: &Term| are_same(&Scope::ROOT.value(default), &value, is_typed);
        let term = match (call.argument(name), &value) {
            _ if input.default.as_ref().is_some_and(is_default) => None,
            (Some(Term::File { path, .. }), Expr::Text(text)) => Some(Term::File {
                path: path.clone(),
                text: text.clone(),
            }),
            _ => Some(Term::of(&value)),
        };
        call.set(name, term);
    }

    /// Declares a variable, and gives each call that wants another value than the default its argument.
    pub fn new_variable(
        &mut self,
        role: SiteRole,
        default: Option<Expr>,
        wants: &Wants,
        at: &Place<'_>,
    ) -> Result<String, Unfit> {
        let topic = Topic::new(at.subject, &at.path, role);
        let mut candidates = naming::candidates(&[&topic]);
        let is_taken = |name: &str| ANCHORS.contains(&name) || self.code.input(name).is_some();
        // The object has a second resource, of another form.
        if at.path.is_empty() && is_taken(&candidates[0]) {
            candidates = vec![format!(
                "{}_{}",
                candidates[0],
                if at.is_typed { "typed" } else { "manifest" }
            )];
        }
        // A second variable for the same list is told from the first by a number.
        let description = naming::description(&[&topic]);
        let will_do =
            |name: &&String| !is_taken(name) || self.code.input(name).is_some_and(|it| it.description == description);
        let name = first_free(candidates.iter().find(will_do).unwrap_or(&candidates[0]), is_taken);
        let values: Vec<_> = wants.iter().flatten().chain(&default).map(literal).collect();
        let read: Vec<_> = values
            .iter()
            .flat_map(|it| variables_read_by(it, self.root_variables))
            .collect();
        self.code.inputs.push(Input {
            name: name.clone(),
            description,
            r#type: type_of(values.iter(), &read, role, at.is_typed).into(),
            default: default.as_ref().map(Term::of),
            is_sensitive: read.iter().any(|variable| variable.is_sensitive),
        });
        for (call, want) in wanting(wants) {
            self.pass_argument(call, &name, want, at)?;
        }
        Ok(name)
    }

    pub fn new_switch(&mut self, default: bool, wants: &Wants, at: &Place<'_>) -> Result<Term, Unfit> {
        let name = self.new_variable(SiteRole::Switch, Some(boolean(default)), wants, at)?;
        Ok(Term::Variable(name))
    }
}

/// Whether a variable of this type gives the value back as it is.
fn takes(r#type: &str, value: &Expr, is_typed: bool) -> bool {
    let taken = converted(value.clone(), r#type);
    let has_its_type = match (r#type, &taken) {
        // A manifest reads it through a `for`.
        ("list(string)", taken) if *taken == null() => is_typed,
        _ if taken == null() || has_code(&taken) => true,
        ("number", Expr::Code(code)) => code.parse::<bool>().is_err(),
        ("bool", Expr::Code(code)) => code.parse::<bool>().is_ok(),
        ("number" | "bool", _) => false,
        ("string", taken) => matches!(taken, Expr::Text(_)),
        ("list(string)" | "map(string)", taken) => {
            let is_text = |value: &Expr| matches!(value, Expr::Text(_));
            matches!(taken, Expr::List(_) | Expr::Map(_)) && taken.children().iter().all(|it| is_text(&it.value))
        }
        _ => true,
    };
    has_its_type && are_same(&taken, value, is_typed)
}
