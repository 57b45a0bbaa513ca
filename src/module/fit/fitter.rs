//! What the two walks over a module keep in hand.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::convert::Variable;
use crate::hcl::Expr;
use crate::module::naming::Subject;
use crate::module::template::PathStep;
use crate::object::ObjectId;
use crate::terraform::Address;
use crate::workspace::module_code::{ModuleCode, Names, Scope, Term, are_same};

/// What each call wants in one place. `None` where it lacks what is around, so that any value will do.
pub(super) type Wants = [Option<Expr>];

/// The position of a resource that cannot take a change without overruling an expression of the user's.
pub struct Unfit(pub usize);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Ask,
    Rewrite,
}

pub(super) struct Fitter<'a> {
    pub code: ModuleCode,
    pub pass: Pass,
    /// For each call, as they are to be.
    names: Vec<Names>,
    pub resources: &'a HashMap<ObjectId, Address>,
    pub root_variables: &'a [&'a Variable],
    /// By call and variable, the value that each use wants.
    pub demands: BTreeMap<(usize, String), Vec<Demand>>,
    /// By call, the variables that an expression reads, so that a new value would change who knows what.
    pub pinned: HashSet<(usize, String)>,
}

pub(super) struct Demand {
    pub value: Expr,
    pub is_typed: bool,
}

/// Where a walk is.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub resource: usize,
    pub subject: &'a Subject,
    pub path: Vec<PathStep>,
    pub is_typed: bool,
    /// Whether calls that cannot be evaluated get this too, so that it must go on giving them the same.
    pub has_unknown_calls: bool,
}

impl<'a> Fitter<'a> {
    pub fn new(
        code: ModuleCode,
        names: Vec<Names>,
        resources: &'a HashMap<ObjectId, Address>,
        root_variables: &'a [&'a Variable],
    ) -> Self {
        Self {
            code,
            pass: Pass::Ask,
            names,
            resources,
            root_variables,
            demands: BTreeMap::new(),
            pinned: HashSet::new(),
        }
    }

    pub fn scope(&self, call: usize) -> Scope<'_> {
        self.code.scope(call, &self.names[call])
    }

    pub fn pin(&mut self, call: usize, variables: Vec<String>) {
        if self.pass == Pass::Ask {
            self.pinned.extend(variables.into_iter().map(|name| (call, name)));
        }
    }

    /// The calls that want something else than the term gives them, each with that.
    pub fn unmet<'w>(&self, term: &Term, wants: &'w Wants, at: &Place<'_>) -> Vec<(usize, &'w Expr)> {
        let differs = |(call, want): &(usize, &Expr)| !are_same(&self.scope(*call).value(term), want, at.is_typed);
        wanting(wants).filter(differs).collect()
    }
}

/// The calls that care, each with what it wants.
pub(super) fn wanting(wants: &Wants) -> impl Iterator<Item = (usize, &Expr)> {
    let all = wants.iter().enumerate();
    all.filter_map(|(call, want)| Some((call, want.as_ref()?)))
}

impl Place<'_> {
    pub fn unfit(&self) -> Unfit {
        Unfit(self.resource)
    }

    pub fn inside(&self, steps: impl IntoIterator<Item = PathStep>) -> Self {
        let mut place = self.clone();
        place.path.extend(steps);
        place
    }

    /// The name of the attribute, the block or the entry that it is, or is an item of.
    pub fn key(&self) -> &str {
        PathStep::last_key(&self.path)
    }
}
