//! The `moved`, `removed` and `import` blocks that the code has already.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::types::{is_old, successors};
use super::{Place, UpgradeError};
use crate::hcl::{Entry, Selector, selectors_of};
use crate::terraform::{Address, CodeFile, CodeTree, Instance, Module, MovedBlocks, ROOT};

/// The selectors of an attribute that names an address, such as `from`.
pub(super) fn endpoint(block: &Entry, name: &str, file: &CodeFile) -> Option<Vec<Selector>> {
    selectors_of(block.code(name, &file.text)?)
}

/// The resource that such an attribute names, with the module that it leads into.
pub(super) fn place_of(code: &CodeTree, module: usize, selectors: &[Selector]) -> Option<Place> {
    let (address, _) = Address::at_start_of(selectors)?;
    code.place_of(module, &address)
}

/// Where an instance is moved to be forgotten. It always has a key, which makes the move one of a single instance.
pub(super) fn aside(address: &Address) -> Address {
    Address {
        label: format!("{}_before_upgrade", address.label),
        key: address.key.clone().or(Some(Selector::Index(0))),
        ..address.clone()
    }
}

#[derive(Default)]
pub(super) struct Moves {
    /// Where each resource was moved to, under the same type.
    later: HashMap<Place, Place>,
    /// Where each whole resource was moved from, within its module.
    earlier: HashMap<Place, Place>,
    /// The moves from an old type to its successor.
    between_types: Vec<(Place, Place)>,
    /// The new type of each resource that has a guard.
    pub guarded: HashMap<Place, String>,
    /// The resources that a `removed` block names, and whether that is in a temporary file.
    pub removed: HashMap<Place, bool>,
    /// The instances that an earlier upgrade moves aside.
    pub set_aside: HashSet<Address>,
    /// The targets of import blocks.
    pub imported: HashSet<Address>,
    /// The id for each of those that an earlier upgrade wrote.
    pub imported_ids: BTreeMap<Address, String>,
    /// The resources that an import block with `for_each` may cover.
    pub imported_by_expression: HashSet<Place>,
}

impl Moves {
    pub fn in_code(code: &CodeTree) -> Self {
        let mut moves = Self::default();
        for (module, file, block) in code.blocks() {
            moves.learn(code, module, file, block);
        }
        for (from, to) in std::mem::take(&mut moves.between_types) {
            let renamed = (from.0, from.1.with_type(&to.1.resource_type));
            if chain(&moves.later, &to).any(|place| *place == renamed) {
                moves.guarded.insert(from, to.1.resource_type);
            }
        }
        moves
    }

    fn learn(&mut self, code: &CodeTree, module: usize, file: &CodeFile, block: &Entry) -> Option<()> {
        let place = |name| place_of(code, module, &endpoint(block, name, file)?);
        let address = |name| Some(Address::at_start_of(&endpoint(block, name, file)?)?.0);
        match block.name.as_str() {
            "removed" => {
                self.removed.insert(place("from")?, file.is_temporary());
            }
            "moved" => {
                let (from, to) = (place("from")?, place("to")?);
                if successors(&from.1.resource_type).contains(&to.1.resource_type) {
                    self.between_types.push((from, to));
                } else if file.is_temporary() {
                    self.set_aside.insert(address("from")?);
                } else if from != to {
                    if from.0 == to.0 && address("from")?.is_plain() && address("to")?.is_plain() {
                        self.earlier.insert(to.clone(), from.clone());
                    }
                    self.later.insert(from, to);
                }
            }
            "import" if block.child("for_each").is_some() => {
                self.imported_by_expression.insert(place("to")?);
            }
            "import" => {
                self.imported.insert(address("to")?);
                if file.is_temporary() {
                    self.imported_ids.insert(address("to")?, block.text("id")?.into());
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The end of the chain of moves that starts at a place.
    pub fn last_of<'a>(&'a self, place: &'a Place) -> &'a Place {
        chain(&self.later, place).last().unwrap_or(place)
    }

    /// The start of the chain of moves that ends at a place.
    pub fn first_of<'a>(&'a self, place: &'a Place) -> &'a Place {
        chain(&self.earlier, place).last().unwrap_or(place)
    }
}

fn chain<'a>(steps: &'a HashMap<Place, Place>, start: &'a Place) -> impl Iterator<Item = &'a Place> {
    // A circle is an error for Terraform to report.
    std::iter::successors(Some(start), |place| steps.get(*place)).take(steps.len() + 1)
}

/// The state's addresses are the code's only once every move is applied.
pub(super) fn refuse_pending(code: &CodeTree, instances: &[Instance]) -> Result<(), UpgradeError> {
    let moves_in = |module: &Module| {
        let files = module.files.iter().chain(&module.json_files);
        MovedBlocks::in_files(files.filter(|file| !file.is_temporary()))
    };
    let moves: Vec<_> = code.modules.iter().map(moves_in).collect();
    let addresses = instances.iter().map(|instance| &instance.address);
    for address in addresses.filter(|address| is_old(&address.resource_type)) {
        for depth in 0..=address.modules.len() {
            let [outer, inner] = [&address.modules[..depth], &address.modules[depth..]].map(|modules| Address {
                modules: modules.to_vec(),
                ..address.clone()
            });
            let Some(module) = code.module_of(ROOT, &outer) else {
                break;
            };
            // A move to another type is a guard, which no apply carries out.
            let mut blocks = moves[module].moving(&inner).into_iter();
            if let Some((block, _)) = blocks.find(|(_, to)| to.resource_type == address.resource_type) {
                return Err(UpgradeError::PendingMove {
                    place: block.file_and_line(),
                    address: address.to_string(),
                });
            }
        }
    }
    Ok(())
}
