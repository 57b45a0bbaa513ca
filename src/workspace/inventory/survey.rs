//! Walking a root and its local modules for the blocks that go into the inventory.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::identity::{Identity, Names};
use super::{Described, Inventory};
use crate::hcl::{Entry, Selector};
use crate::terraform::Address;
use crate::workspace::base::Base;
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
    let names = add_module(inventory, &root.path, &folder.join(&root.path), root, &Calls::default());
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
fn add_module(inventory: &mut Inventory, root: &str, folder: &Path, module: &Root, calls: &Calls) -> Names {
    let resources: Vec<_> = module
        .entries()
        .filter(|(_, block, _)| block.name == "resource")
        .filter_map(|(_, block, source)| {
            Some((Address::new(block.labels.first()?, block.labels.get(1)?), block, source))
        })
        .collect();
    let identities = |names: &Names| -> Vec<_> {
        let identify =
            |(address, block, source): &(Address, &Entry, &str)| Identity::of_block(address, block, source, names);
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
    for ((address, block, source), identity) in resources.into_iter().zip(identities) {
        let Some(identity) = identity else { continue };
        let Calls {
            modules,
            is_repeated,
            has_own_provider,
            inputs,
        } = calls.extended_by(block, source, module);
        let (root, address) = (root.to_owned(), Address { modules, ..address });
        inventory.blocks.push(Described {
            root,
            address,
            identity,
            is_repeated,
            has_own_provider,
            inputs,
        });
    }
    for (_, call, source) in module.entries().filter(|(_, block, _)| block.name == "module") {
        let Some(name) = call.labels.first() else { continue };
        let mut inner = calls.extended_by(call, source, module);
        inner.modules.push((name.clone(), None));
        let is_local = |path: &&str| path.starts_with("./") || path.starts_with("../");
        let path = call
            .text("source")
            .filter(is_local)
            .filter(|_| inner.modules.len() <= DEEPEST_MODULE);
        let path = path.map(|path| folder.join(path));
        match path.and_then(|path| Some((Root::read(&path, String::new(), &Base::default()).ok()?, path))) {
            Some((called, path)) if called.unread.is_empty() && !called.files.is_empty() => {
                add_module(inventory, root, &path, &called, &inner);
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

impl Calls {
    /// With what a resource block or a module call adds.
    fn extended_by(&self, block: &Entry, source: &str, module: &Root) -> Self {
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
                let read = module
                    .entries()
                    .filter(|(_, block, _)| block.name == block_type && code.contains(prefix));
                inputs.extend(read.flat_map(|(_, block, source)| words(&source[block.span.clone()])));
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
