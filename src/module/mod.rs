//! Finding one module by comparing environments, and changing it later. Nothing here does I/O.
//!
//! `pairing` matches the objects, `forms` converts each set in one form, `template` compares their trees, `variables`
//! gathers the differences, and `render` makes the module's trees. Later a `Revision` says what each call is to give,
//! `fit` changes the trees to suit, and `splice` carries that over to the files.

mod align;
mod build;
mod extras;
mod fit;
mod flat;
mod forms;
mod interpolation;
mod joining;
mod layout;
mod likeness;
mod names;
mod naming;
mod pairing;
mod render;
mod revision;
mod splice;
mod template;
mod texts;
mod variables;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use flat::{Flat, flat_text, flatten};
pub use forms::{Drafter, fits_a_module};
pub use names::labels_of;
pub use revision::{Revised, Revision, Writing};
pub use variables::{ABSENT, Variable, VariableKey};

use crate::convert::Unit;
use crate::diagnostic::Diagnostic;
use crate::files::FileChange;
use crate::object::{Object, ObjectId};
use crate::terraform::Address;
use crate::workspace::module_code::{Call, CallContext, Term};

/// One deployment of the application.
#[derive(Clone)]
pub struct Environment {
    pub label: String,
    /// The name of its `module` block.
    pub call: String,
    /// The one that most of its objects are in.
    pub namespace: String,
    pub objects: Vec<Arc<Object>>,
}

/// An object, with the position of its environment.
pub type Member = (usize, ObjectId);

/// A change that the user makes to what Landfall found. They are taken in order.
#[derive(Debug, Clone, PartialEq)]
pub enum Adjustment {
    /// One resource for the objects that are paired with either.
    Pair(Member, Member),
    /// A resource of its own for this object, and for each that it is paired with.
    Unpair(Member),
    Rename(VariableKey, String),
    /// A variable of its own for each field that this one sets.
    Split(VariableKey),
    Join(VariableKey, VariableKey),
}

/// A module, with a new call for each of some environments.
pub struct Module {
    pub variables: Vec<Variable>,
    pub resources: Vec<SharedResource>,
    /// What was kept apart and why, a sentence each.
    pub notes: Vec<Diagnostic>,
    /// By their paths from the module's folder.
    pub files: Vec<FileChange>,
    /// For each environment, the files that its call reads, by their paths from its root.
    pub call_files: Vec<Vec<FileChange>>,
    /// The resources that were there, and have got a `count`.
    pub counted: Vec<Address>,
    calls: Vec<Call>,
}

/// One resource block of the module, with the object that it stands for in each environment.
pub struct SharedResource {
    /// From inside the module.
    pub address: Address,
    /// Its kind and name, as a sentence has them.
    pub title: String,
    pub text: String,
    pub members: Vec<Option<Flat>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ModuleError {
    #[error("{0}")]
    Refused(String),
    #[error(
        "nothing was saved, because the module would not give {object} back in {environment}; skip it with --exclude, and report this fault"
    )]
    Inexact { object: String, environment: String },
    #[error(
        "nothing was saved, because {0} of the module cannot take another object without overruling your expressions; \
         skip that object with --exclude, or add it by hand"
    )]
    Unfit(Address),
}

impl Module {
    fn members(&self, environment: usize) -> impl Iterator<Item = &Flat> {
        self.resources
            .iter()
            .filter_map(move |it| it.members[environment].as_ref())
    }

    /// The objects of one environment, each at its address under the call.
    pub fn units(&self, environment: usize) -> Vec<Unit> {
        self.members(environment).map(|flat| flat.unit.clone()).collect()
    }

    /// The objects that those of one environment name.
    pub fn named(&self, environment: usize) -> BTreeSet<&ObjectId> {
        self.members(environment).flat_map(|flat| &flat.named).collect()
    }

    /// `source` is the way from its root to the module's folder.
    pub fn call(&self, environment: usize, source: &str, context: &CallContext<'_>) -> String {
        let mut call = self.calls[environment].clone();
        call.source = source.into();
        call.arguments
            .sort_by_key(|(_, value)| matches!(value, Term::Collection(..)));
        call.text(context)
    }
}

impl SharedResource {
    /// Stands for it in an adjustment.
    pub fn first_member(&self) -> Option<Member> {
        let mut members = self.members.iter().enumerate();
        members.find_map(|(environment, flat)| Some((environment, flat.as_ref()?.id().clone())))
    }
}
