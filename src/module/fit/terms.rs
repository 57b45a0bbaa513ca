//! Fitting one value that is no map, list or block.

use std::mem::discriminant;

use super::fitter::{Demand, Fitter, Pass, Place, Unfit, Wants, wanting};
use crate::hcl::Expr;
use crate::module::interpolation::Anchors;
use crate::module::naming::{self, Topic};
use crate::module::template::{SiteRole, literal};
use crate::workspace::module_code::{ANCHORS, Term, are_same, has_code, null};

impl Fitter<'_> {
    /// `None` where the term serves no call any more, so that another can take its place.
    pub fn leaf(&mut self, term: Term, wants: &Wants, at: &Place<'_>) -> Result<Option<Term>, Unfit> {
        let unmet = self.unmet(&term, wants, at);
        if self.pass == Pass::Ask || unmet.is_empty() {
            self.ask(&term, wants, at);
            return Ok(Some(term));
        }
        if unmet.len() < wanting(wants).count() || at.has_unknown_calls {
            return self.vary(term, wants, SiteRole::Value, at).map(Some);
        }
        let all_agree = unmet.iter().all(|(_, want)| *want == unmet[0].1);
        Ok(match (term, unmet[0].1) {
            (Term::File { path, .. }, Expr::Text(text)) if all_agree => Some(Term::File {
                path,
                text: text.clone(),
            }),
            (term @ Term::Override(..), _) if !all_agree => Some(self.vary(term, wants, SiteRole::Value, at)?),
            _ => None,
        })
    }

    pub fn switch(&mut self, switch: Term, wants: &Wants, at: &Place<'_>) -> Result<Term, Unfit> {
        self.ask(&switch, wants, at);
        match self.pass == Pass::Ask || self.unmet(&switch, wants, at).is_empty() {
            true => Ok(switch),
            false if matches!(switch, Term::Other(_)) => Err(at.unfit()),
            false => self.vary(switch, wants, SiteRole::Switch, at),
        }
    }

    pub fn ask(&mut self, term: &Term, wants: &Wants, at: &Place<'_>) {
        for (call, want) in wanting(wants).filter(|_| self.pass == Pass::Ask).collect::<Vec<_>>() {
            match term {
                Term::Variable(name) => self.demands.entry((call, name.clone())).or_default().push(Demand {
                    value: literal(want),
                    is_typed: at.is_typed,
                }),
                // The second walk makes up for whatever becomes of the other term.
                Term::Override(_, otherwise) if matches!(**otherwise, Term::Variable(_)) => {}
                _ => self.pin(call, term.variables()),
            }
        }
    }

    /// Lets some calls have another value, while the others keep the term.
    fn vary(&mut self, term: Term, wants: &Wants, role: SiteRole, at: &Place<'_>) -> Result<Term, Unfit> {
        let unmet = self.unmet(&term, wants, at);
        let mut exceptions = vec![None; wants.len()];
        unmet
            .iter()
            .for_each(|(call, want)| exceptions[*call] = Some(Expr::clone(want)));
        let usual = match &term {
            Term::Literal(value) => {
                return Ok(Term::Variable(self.new_variable(
                    role,
                    Some(value.clone()),
                    &exceptions,
                    at,
                )?));
            }
            Term::Override(_, otherwise) => otherwise,
            term => term,
        };
        let can_override =
            |(call, want): &(usize, &Expr)| can_override(&self.scope(*call).value(usual), want, at.is_typed);
        if !unmet.iter().all(can_override) {
            return match at.has_unknown_calls {
                true => Err(at.unfit()),
                false => Ok(Term::Variable(self.new_variable(role, Some(null()), wants, at)?)),
            };
        }
        let Term::Override(name, _) = &term else {
            let name = self.new_variable(role, Some(null()), &exceptions, at)?;
            return Ok(Term::Override(name, Box::new(term)));
        };
        for (call, want) in unmet {
            let is_usual = are_same(&self.scope(call).value(usual), want, at.is_typed);
            self.pass_argument(call, name, &if is_usual { null() } else { want.clone() }, at)?;
        }
        Ok(term)
    }

    /// The term for values that the module has no place for yet.
    pub fn new_leaf(&mut self, wants: &Wants, at: &Place<'_>) -> Result<Term, Unfit> {
        let values: Vec<_> = wants.iter().flatten().map(literal).collect();
        let are_equal = values.windows(2).all(|pair| pair[0] == pair[1]);
        let mut known = self
            .reference(wants)
            .into_iter()
            .chain(self.fitting_variables(&values, at));
        if let Some(term) = known.find(|term| self.unmet(term, wants, at).is_empty()) {
            return Ok(term);
        }
        if let Some(template) = self.template(wants, at).filter(|_| !are_equal || values.len() == 1) {
            return Ok(template);
        }
        match values.first() {
            Some(only) if are_equal && !has_code(only) => Ok(Term::of(only)),
            _ => {
                let is_required =
                    values.len() == wants.len() && !self.code.has_other_callers && !values.contains(&null());
                let default = (!is_required).then(null);
                Ok(Term::Variable(self.new_variable(
                    SiteRole::Value,
                    default,
                    wants,
                    at,
                )?))
            }
        }
    }

    fn reference(&self, wants: &Wants) -> Option<Term> {
        let Expr::NameOf(target) = wants.iter().flatten().next()? else {
            return None;
        };
        let address = self.resources.get(target).filter(|it| it.way_to_name().is_some())?;
        Some(Term::Name(address.clone()))
    }

    /// Those that are about the same thing as this place, should they have its values.
    fn fitting_variables(&self, values: &[Expr], at: &Place<'_>) -> Vec<Term> {
        let mut names = naming::candidates(&[&Topic::new(at.subject, &at.path, SiteRole::Value)]);
        if matches!(at.key(), "image" | "namespace") || values.iter().all(has_code) {
            names.extend(self.code.inputs.iter().map(|input| input.name.clone()));
        }
        names.retain(|name| self.code.input(name).is_some());
        names.into_iter().map(Term::Variable).collect()
    }

    fn template(&self, wants: &Wants, at: &Place<'_>) -> Option<Term> {
        let anchors = Anchors::with_values(|name| {
            let text_in = |call: usize| match self.scope(call).variable(name) {
                Some(Expr::Text(text)) => text,
                _ => String::new(),
            };
            (0..wants.len()).map(text_in).collect()
        });
        let values: Vec<_> = wants.iter().map(|want| want.as_ref().map(literal)).collect();
        Some(Term::template(&anchors.pattern(&values, at.key())?, &ANCHORS))
    }
}

/// A conditional gives both its results one type, and null stands for no override.
fn can_override(usual: &Expr, want: &Expr, is_typed: bool) -> bool {
    let (usual, want) = (literal(usual), literal(want));
    let is_plain = |value: &Expr| matches!(value, Expr::Text(_) | Expr::Code(_));
    let have_one_type = is_typed || discriminant(&usual) == discriminant(&want) || has_code(&want) || has_code(&usual);
    let is_unset = usual == null();
    (is_unset || want != null()) && is_plain(&want) && is_plain(&usual) && (have_one_type || is_unset)
}
