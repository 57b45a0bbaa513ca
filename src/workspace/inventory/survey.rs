//! Walking a root and its local modules for the blocks that go into the inventory.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::identity::{Identity, Names};
use super::{Described, Inventory};
use crate::hcl::{Entry, Selector};
use crate::terraform::{Address, CodeFile, CodeTree, Module, ROOT};
use crate::workspace::block_key::BlockKey;
use crate::workspace::root::Root;

/// Modules that call each other in a circle end here.
const DEEPEST_MODULE: usize = 8;
/// Fewer are not worth a thread.
const BLOCKS_PER_THREAD: usize = 64;

/// The way from a root to one module.
#[derive(Clone, Default)]
struct Calls {
    modules: Vec<(String, Option<Selector>)>,
    is_repeated: bool,
    has_own_provider: bool,
    inputs: Arc<HashSet<String>>,
}

pub(super) fn add_root(inventory: &mut Inventory, folder: &Path, root: &Root) {
    let code = CodeTree::around(&folder.join(&root.path), root.as_module());
    let names = add_module(inventory, &root.path, &code, ROOT, &Calls::default());
    inventory.names.insert(root.path.clone(), names);
    for (_, block, source) in root.entries() {
        if let Some(BlockKey::Import(to)) = BlockKey::of(block, source).filter(|_| block.name == "import")
            && let Some(id) = Identity::of_import(&to, block).and_then(|identity| identity.object())
        {
            inventory.imports.insert(id, (root.path.clone(), to));
        }
    }
}

/// Gives the literal names of the module's resources.
fn add_module(inventory: &mut Inventory, root: &str, code: &CodeTree, position: usize, calls: &Calls) -> Names {
    let module = &code.modules[position];
    let resources: Vec<_> = declared(module, "resource")
        .filter_map(|(file, block)| Some((Address::new(block.labels.first()?, block.labels.get(1)?), block, file)))
        .collect();
    let identities = |names: &Names| -> Vec<_> {
        let identify = |(address, block, file): &(Address, &Entry, &CodeFile)| {
            Identity::of_block(address, block, &file.text, names)
        };
        resources
            .par_iter()
            .with_min_len(BLOCKS_PER_THREAD)
            .map(identify)
            .collect()
    };
    let name_of_namespace =
        |identity: Identity| identity.name.filter(|_| identity.kind.as_deref() == Some("Namespace"));
    let names: Names = resources
        .iter()
        .zip(identities(&Names::new()))
        .filter_map(|((address, ..), identity)| Some((address.clone(), name_of_namespace(identity?)?)))
        .collect();

    let identities = identities(&names);
    for ((address, block, file), identity) in resources.into_iter().zip(identities) {
        let Some(identity) = identity else { continue };
        let Calls {
            modules,
            is_repeated,
            has_own_provider,
            inputs,
        } = calls.extended_by(block, &file.text, module);
        let (root, address) = (root.to_owned(), Address { modules, ..address });
        inventory.blocks.push(Described {
            root,
            address,
            identity,
            is_in_json: file.is_json(),
            is_repeated,
            has_own_provider,
            inputs,
        });
    }
    for (file, call) in declared(module, "module") {
        let Some(name) = call.labels.first() else { continue };
        let mut inner = calls.extended_by(call, &file.text, module);
        inner.modules.push((name.clone(), None));
        match module.calls.get(name) {
            Some(called) if inner.modules.len() <= DEEPEST_MODULE && !code.modules[*called].is_empty() => {
                add_module(inventory, root, code, *called, &inner);
            }
            _ => inventory.closed.push((
                root.into(),
                Address {
                    modules: calls.modules.clone(),
                    ..Address::new("module", name)
                },
            )),
        }
    }
    names
}

/// The module's blocks of one type, without the overrides that amend them.
fn declared<'a>(module: &'a Module, block_type: &str) -> impl Iterator<Item = (&'a CodeFile, &'a Entry)> {
    let blocks = module.blocks_in_either_syntax();
    blocks.filter(move |(file, block)| block.name == block_type && !file.is_override())
}

impl Calls {
    /// With what a resource block or a module call adds.
    fn extended_by(&self, block: &Entry, source: &str, module: &Module) -> Self {
        let repetition = block.code("for_each", source).or(block.code("count", source));
        let fed_by = if block.name == "module" {
            source.get(block.span.clone())
        } else {
            repetition
        };
        let mut calls = self.clone();
        calls.is_repeated |= repetition.is_some();
        calls.has_own_provider |= block.child("provider").or(block.child("providers")).is_some();
        if let Some(code) = fed_by {
            let inputs = Arc::make_mut(&mut calls.inputs);
            inputs.extend(words(code));
            for (block_type, prefix) in [("locals", "local."), ("variable", "var.")] {
                if code.contains(prefix) {
                    let blocks = declared(module, block_type);
                    inputs.extend(blocks.flat_map(|(file, block)| words(&file.text[block.span.clone()])));
                }
            }
        }
        calls
    }
}

/// Everything in some code that could be an object's name, also where it is spelt as a label.
fn words(code: &str) -> impl Iterator<Item = String> {
    let whole = code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_' | '.' | ':'));
    whole.flat_map(|word| {
        word.split('.')
            .map(|part| part.replace('_', "-"))
            .chain([word.to_owned()])
    })
}
