//! The blocks that take one state past the guards in a plain apply.
//!
//! Terraform moves single instances before whole resources. So each instance of this state is moved aside, where the
//! guard of its resource does not find it. It is forgotten there, and imported under the new type. Any instance that
//! is not listed still meets the guard.

use std::collections::{BTreeMap, BTreeSet};

use super::moves::{Moves, aside};
use super::subjects::{Subjects, Way};
use crate::hcl::{Entry, Selector, quote};
use crate::terraform::{Address, CodeTree, ROOT, Transition};

pub(super) const HEADER: &str =
    "# Carries one state over to the current resource types. Delete this file once that state is applied.\n";
const CHECK_LABEL: &str = "landfall_upgrade";

/// What the root's temporary file lacks.
#[derive(Default)]
pub(super) struct Imports {
    pub blocks: String,
    /// The id for each new `import` block's target.
    ids: BTreeMap<Address, String>,
}

impl Imports {
    pub fn missing(subjects: &Subjects<'_>, moves: &Moves) -> Self {
        let mut imports = Self::default();
        let mut forgotten: BTreeSet<_> = moves.set_aside.iter().map(|old| aside(old).block()).collect();
        for subject in subjects.values().filter(|subject| subject.way == Way::Imported) {
            for instance in &subject.instances {
                let (old, new) = (&instance.address, subject.new_address(instance));
                if !moves.set_aside.contains(old) {
                    Transition::Move(old, &aside(old)).append_to(&mut imports.blocks);
                }
                // One block forgets all instances, in all instances of a module.
                if forgotten.insert(aside(old).block()) {
                    Transition::Forget(&aside(old).block()).append_to(&mut imports.blocks);
                }
                if !moves.imported.contains(&new) && !moves.imported.contains(old) {
                    Transition::Import(&new, instance.id()).append_to(&mut imports.blocks);
                    imports.ids.insert(new, instance.id().into());
                }
            }
        }
        imports
    }

    /// By module, the conditions under which each import, old or new, brings in the object that its block names.
    ///
    /// Another state of the same root gets these imports too. If its objects have other names, it would import this
    /// state's objects and then replace them.
    pub fn conditions(&self, code: &CodeTree, moves: &Moves) -> BTreeMap<usize, Vec<String>> {
        let mut targets = BTreeMap::<_, Vec<_>>::new();
        for (address, id) in moves.imported_ids.iter().chain(&self.ids) {
            let in_module = Address {
                modules: Vec::new(),
                ..address.clone()
            };
            if let Some(module) = code.module_of(ROOT, address) {
                targets.entry((module, in_module)).or_default().push((address, id));
            }
        }
        let mut conditions = BTreeMap::<_, Vec<_>>::new();
        for ((module, resource), imports) in targets {
            conditions
                .entry(module)
                .or_default()
                .push(condition(&resource, &imports));
        }
        conditions
    }
}

/// A module cannot tell which of its instances it is, so it takes the object of any of them.
fn condition(resource: &Address, imports: &[(&Address, &String)]) -> String {
    let ids: BTreeSet<_> = imports.iter().map(|(_, id)| quote(id)).collect();
    let is_counted = |address: &Address| {
        let mut keys = address.modules.iter().map(|(_, key)| key);
        keys.any(|key| matches!(key, Some(Selector::Index(_))))
    };
    let planned = if ids.len() > 1 && imports.iter().any(|(address, _)| is_counted(address)) {
        // Another state may have the same names in another order. The id of a replacement is unknown, which fails too.
        format!("{resource}.id")
    } else if imports.iter().any(|(_, id)| id.contains('/')) {
        format!("\"${{{resource}.metadata[0].namespace}}/${{{resource}.metadata[0].name}}\"")
    } else {
        format!("{resource}.metadata[0].name")
    };
    format!("try(contains([{}], {planned}), true)", Vec::from_iter(ids).join(", "))
}

pub(super) const CHECK_COMMENT: &str =
    "# Stops a plan that this file was not written for. It has no instance, and changes nothing.\n";

/// A block that fails the plan unless all conditions are known and true. A precondition alone would let unknown ones pass.
pub(super) fn check(conditions: &[String]) -> String {
    let lines: String = conditions.iter().map(|line| format!("    {line},\n")).collect();
    format!(
        r#"resource "terraform_data" "{CHECK_LABEL}" {{
  count = alltrue([ # If this fails, run `landfall adopt` on this state. Delete this file once its own state is applied.
{lines}  ]) ? 0 : 1

  lifecycle {{
    precondition {{
      condition     = count.index != 0
      error_message = "landfall-upgrade.tf imports other objects than this plan names. Delete it once its own state is applied, and run `landfall adopt` on any other."
    }}
  }}
}}"#
    )
}

pub(super) fn is_check(block: &Entry) -> bool {
    block.name == "resource" && block.labels == ["terraform_data", CHECK_LABEL]
}
