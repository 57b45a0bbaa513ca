//! Which blocks of a folder stand for which objects, as far as their literals tell.

mod identity;
mod survey;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

pub(super) use identity::Identity;

use super::root::Root;
use crate::object::ObjectId;
use crate::terraform::Address;

/// That an address holds an object, and why Landfall takes it to.
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    /// The path of its root module.
    pub root: String,
    pub address: Address,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// `landfall.yaml` says so, and the block agrees. Only such a block is Landfall's to rewrite.
    Record,
    /// One block names the object in literals, and can stand for no other.
    Literals,
    /// `landfall module` gave it to a module, and that block is still there.
    Module,
    /// An import block names it.
    Import,
    /// Part of its identity is an expression, or the block is repeated or is for another provider configuration.
    Likely,
    /// `landfall.yaml` says so, but the block has `for_each` or `count`, has another name, or is in JSON.
    Reshaped,
    Moved,
    Removed,
    /// Its recorded block is gone, and this one could be anything.
    Possible,
}

/// One resource block, in a root or in a local module.
pub(super) struct Described {
    pub root: String,
    pub address: Address,
    pub identity: Identity,
    /// Whether it, or a module around it, has `for_each` or `count`.
    pub is_repeated: bool,
    /// Landfall reads such a block, and cannot edit it.
    pub is_in_json: bool,
    has_own_provider: bool,
    /// The words of what feeds it: its `for_each`, or the arguments of its module.
    inputs: Arc<HashSet<String>>,
}

/// Kind, name and namespace, where that is known.
type Literals = (String, String, Option<String>);

#[derive(Default)]
pub(super) struct Inventory {
    blocks: Vec<Described>,
    by_address: HashMap<(String, Address), usize>,
    by_literals: HashMap<Literals, Vec<usize>>,
    /// Those whose kind or name is an expression.
    unnamed: Vec<usize>,
    /// The root and the address that import blocks give to each object.
    imports: HashMap<ObjectId, (String, Address)>,
    /// The root and the address of each module call or file that cannot be looked into.
    closed: Vec<(String, Address)>,
    names: HashMap<String, identity::Names>,
}

impl Inventory {
    pub fn of<'a>(folder: &Path, roots: impl Iterator<Item = &'a Root>) -> Self {
        let mut inventory = Self::default();
        roots.for_each(|root| survey::add_root(&mut inventory, folder, root));
        for (position, block) in inventory.blocks.iter().enumerate() {
            inventory
                .by_address
                .insert((block.root.clone(), block.address.clone()), position);
            match block.identity.clone() {
                Identity {
                    kind: Some(kind),
                    name: Some(name),
                    namespace,
                    ..
                } => {
                    inventory
                        .by_literals
                        .entry((kind, name, namespace))
                        .or_default()
                        .push(position);
                }
                _ => inventory.unnamed.push(position),
            }
        }
        inventory
    }

    pub fn at(&self, root: &str, address: &Address) -> Option<&Described> {
        Some(&self.blocks[*self.by_address.get(&(root.into(), address.clone()))?])
    }

    /// The blocks of a root, and of its modules, that name no provider configuration.
    pub fn on_default_provider(&self, root: &str) -> impl Iterator<Item = &Address> {
        let blocks = self
            .blocks
            .iter()
            .filter(move |block| block.root == root && !block.has_own_provider);
        blocks.map(|block| &block.address)
    }

    /// What a block of this root that is no longer on disk said of its object.
    pub fn identify(&self, root: &str, address: &Address, block: &str) -> Option<Identity> {
        let entries = crate::hcl::outline(block).ok()?;
        Identity::of_block(address, entries.first()?, block, self.names.get(root)?)
    }

    /// The blocks that hold all of this object or likely do, the surest first. A second resource would be a worse
    /// mistake than an object that is passed over, so a namespace that is an expression is taken to match.
    pub fn claims(&self, id: &ObjectId) -> Vec<Claim> {
        let mut namespaces = vec![Some(id.namespace.clone()), None];
        namespaces.extend((id.namespace == "default").then(|| Some(String::new())));
        let by_literals = |namespace| self.by_literals.get(&(id.kind.clone(), id.name.clone(), namespace));
        let candidates = namespaces
            .into_iter()
            .filter_map(by_literals)
            .flatten()
            .chain(&self.unnamed);
        let mut claims: Vec<_> = candidates
            .filter_map(|position| self.blocks[*position].claim(id))
            .collect();

        // An import tells where the block's own literals cannot.
        let is_unclear = |root: &str, to: &Address| match self.at(root, &to.block()) {
            Some(block) => block.is_repeated || block.identity.object().is_none(),
            None => !to.modules.is_empty(),
        };
        if let Some((root, to)) = self.imports.get(id).filter(|(root, to)| is_unclear(root, to)) {
            claims.push(Claim {
                root: root.clone(),
                address: to.clone(),
                evidence: Evidence::Import,
            });
        }
        claims.sort_by_key(|claim| claim.evidence);
        claims
    }

    /// A block or a module of this root that might hold the object, for all that can be told.
    pub fn possible_holder(&self, root: &str, id: &ObjectId) -> Option<Claim> {
        let unclear = self
            .blocks
            .iter()
            .filter(|block| block.identity.could_be(id) && block.address.part().is_none());
        let unclear = unclear.map(|block| (&block.root, &block.address));
        let (_, address) = unclear
            .chain(self.closed.iter().map(|(root, address)| (root, address)))
            .find(|(it, _)| *it == root)?;
        Some(Claim {
            root: root.into(),
            address: address.clone(),
            evidence: Evidence::Possible,
        })
    }
}

impl Described {
    fn claim(&self, id: &ObjectId) -> Option<Claim> {
        let Identity {
            kind, name, namespace, ..
        } = &self.identity;
        if kind.is_none() || !self.identity.could_be(id) || self.address.part().is_some() {
            return None;
        }
        let is_in_module = !self.address.modules.is_empty();
        let has_name = name.is_some() || self.inputs.contains(&id.name);
        let has_namespace = namespace.is_some() || !is_in_module || self.inputs.contains(&id.namespace);
        let is_certain = self.identity.object().is_some() && !self.is_repeated && !self.has_own_provider;
        let evidence = if is_certain {
            Evidence::Literals
        } else {
            Evidence::Likely
        };
        (has_name && has_namespace).then(|| Claim {
            root: self.root.clone(),
            address: self.address.clone(),
            evidence,
        })
    }
}

impl Claim {
    /// Why an export leaves the object's block alone.
    pub fn describe(&self) -> String {
        let address = format!("{}{}", self.root, self.address);
        match self.evidence {
            Evidence::Record | Evidence::Literals | Evidence::Import | Evidence::Likely => {
                format!("the folder already has {address}")
            }
            Evidence::Module => {
                let call = self.address.modules.first().map_or("", |(name, _)| name);
                format!("module.{call} holds it")
            }
            Evidence::Reshaped => {
                format!("{address} has for_each, count, another name or the JSON syntax, and so is yours")
            }
            Evidence::Moved => format!("a moved block leads to {address}, which is yours"),
            Evidence::Removed => format!("the folder has a removed block for {address}"),
            Evidence::Possible => format!("its block is gone, and {address} may hold it now"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(code: &str) -> Option<Evidence> {
        let root = Root::of_texts(&[("main.tf", code)]);
        let inventory = Inventory::of(Path::new(""), [&root].into_iter());
        let claims = inventory.claims(&ObjectId::new("", "ConfigMap", "shop", "cart"));
        claims.first().map(|claim| claim.evidence)
    }

    fn typed(name: &str, namespace: &str, more: &str) -> String {
        let metadata = format!("metadata {{\nname = {name}\nnamespace = {namespace}\n}}");
        format!("resource \"kubernetes_config_map\" \"a\" {{\n{more}\n{metadata}\n}}\n")
    }

    #[test]
    fn a_block_claims_an_object_as_surely_as_its_literals_allow() {
        let namespace = "resource \"kubernetes_namespace\" \"n\" {\nmetadata {\nname = \"shop\"\n}\n}\n";
        let import = "import {\nto = kubernetes_config_map.a\nid = \"shop/cart\"\n}\n";
        let heredoc = "resource \"kubectl_manifest\" \"a\" {\nyaml_body = <<Y\napiVersion: v1\nkind: ConfigMap\n\
                       metadata: {name: cart, namespace: shop}\nY\n}\n";
        let (cart, shop) = ("\"cart\"", "\"shop\"");
        for (code, wanted) in [
            (typed(cart, shop, ""), Some(Evidence::Literals)),
            (heredoc.into(), Some(Evidence::Literals)),
            (
                typed(cart, "kubernetes_namespace.n.id", "") + namespace,
                Some(Evidence::Literals),
            ),
            (typed(cart, "var.namespace", ""), Some(Evidence::Likely)),
            (typed(cart, shop, "provider = kubernetes.other"), Some(Evidence::Likely)),
            (
                typed("each.key", shop, "for_each = toset([\"cart\"])"),
                Some(Evidence::Likely),
            ),
            (typed("var.name", shop, "") + import, Some(Evidence::Import)),
            (typed("each.key", shop, "for_each = toset([\"till\"])"), None),
            (typed(cart, "\"other\"", ""), None),
        ] {
            assert_eq!(evidence(&code), wanted, "{code}");
        }
    }
}
