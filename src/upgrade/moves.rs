//! The `moved`, `removed` and `import` blocks that the code has already.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::types::{is_old, successors};
use super::{Place, UpgradeError};
use crate::hcl::{Entry, Selector, selectors_of};
use crate::terraform::{Address, CodeFile, CodeTree, Instance, ROOT};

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
    // By module, and by the first two selectors of `from`.
    let mut moves = HashMap::<_, Vec<_>>::new();
    for (module, file, block) in code.blocks().filter(|(.., block)| block.name == "moved") {
        if let Some(from) = endpoint(block, "from", file)
            && let Some(to) = endpoint(block, "to", file)
            && from.len() > 1
            && !file.is_temporary()
        {
            let start = (module, from[..2].to_vec());
            moves.entry(start).or_default().push((from, to, file, block));
        }
    }
    if moves.is_empty() {
        return Ok(());
    }

    let addresses = instances.iter().map(|instance| &instance.address);
    for address in addresses.filter(|address| is_old(&address.resource_type)) {
        for depth in 0..=address.modules.len() {
            let [outer, inner] = [&address.modules[..depth], &address.modules[depth..]].map(|modules| Address {
                modules: modules.to_vec(),
                ..address.clone()
            });
            let (Some(module), Some(here)) = (code.module_of(ROOT, &outer), selectors_of(&inner.to_string())) else {
                break;
            };
            for (from, to, file, block) in moves.get(&(module, here[..2].to_vec())).into_iter().flatten() {
                if is_pending(&here, from, to) {
                    return Err(UpgradeError::PendingMove {
                        place: file.file_and_line(block.span.start),
                        address: address.to_string(),
                    });
                }
            }
        }
    }
    Ok(())
}

fn is_pending(address: &[Selector], from: &[Selector], to: &[Selector]) -> bool {
    let is_key = |selector: Option<&Selector>| selector.is_some_and(|it| !matches!(it, Selector::Name(_)));
    // With a key on either side, a move is of one instance and not of all.
    let is_of_an_instance = is_key(from.last()) || is_key(to.last());
    let names = |endpoint: &[Selector]| {
        address.starts_with(endpoint) && !(is_of_an_instance && is_key(address.get(endpoint.len())))
    };
    let resource_type = |endpoint| Address::at_start_of(endpoint).map(|(address, _)| address.resource_type);
    names(from) && !names(to) && resource_type(from) == resource_type(to)
}
