//! Holding the record against the blocks: which of them are still Landfall's, and what the record has missed.

use std::collections::{BTreeMap, HashSet};

use super::block_key::BlockKey;
use super::inventory::{Claim, Evidence};
use super::{Workspace, root_of};
use crate::hcl::variables_in;
use crate::object::ObjectId;
use crate::terraform::Address;

impl Workspace {
    /// What holds the object in this folder. `None` for a new object, and for one whose block was deleted.
    pub fn claim(&self, id: &ObjectId) -> Option<Claim> {
        let Some(recorded) = self.record.resources.get(id) else {
            return self
                .module_claim(id)
                .or_else(|| self.inventory.claims(id).into_iter().next());
        };
        let path = self.record.root_of(id);
        let claim = |address: &Address, evidence| {
            Some(Claim {
                root: path.clone(),
                address: address.clone(),
                evidence,
            })
        };
        let addresses = self.addresses(id);
        let blocks: Vec<_> = addresses
            .iter()
            .filter_map(|address| self.inventory.at(&path, address))
            .collect();
        let reshaped = blocks
            .iter()
            .find(|it| it.is_repeated || it.is_in_json || it.identity.name.is_none() || !it.identity.could_be(id));
        if !blocks.is_empty() && reshaped.is_none() {
            return claim(recorded, Evidence::Record);
        }
        let root = self.roots.get(&path)?;
        let last_address = root
            .moves
            .chain(recorded.clone())
            .last()
            .filter(|last| last != recorded);
        let named_elsewhere = || {
            self.inventory
                .claims(id)
                .into_iter()
                .find(|it| it.address.block() != *recorded)
        };
        match (last_address, reshaped) {
            (Some(moved), None) => claim(&moved, Evidence::Moved),
            (_, Some(block)) => named_elsewhere()
                .filter(|it| it.evidence == Evidence::Literals)
                .or(claim(&block.address, Evidence::Reshaped)),
            _ if root.block(&BlockKey::Removed(recorded.clone())).is_some() => claim(recorded, Evidence::Removed),
            _ => named_elsewhere().or_else(|| self.inventory.possible_holder(&path, id)),
        }
    }

    /// The resource of a module that holds the object, under whatever names people have given it and its call.
    pub fn module_claim(&self, id: &ObjectId) -> Option<Claim> {
        Some(Claim {
            root: String::new(),
            address: self.member(id)?.address.clone(),
            evidence: Evidence::Module,
        })
    }

    /// The claim of a block that Landfall must leave alone.
    pub fn users_claim(&self, id: &ObjectId) -> Option<Claim> {
        self.claim(id)
            .filter(|claim| !matches!(claim.evidence, Evidence::Record | Evidence::Module))
    }

    /// The object's address, where other blocks can refer to it as they did when they were generated.
    pub fn address_to_refer_to(&self, id: &ObjectId) -> Option<&Address> {
        let recorded = self.record.resources.get(id)?;
        let block = self.inventory.at(&self.record.root_of(id), recorded)?;
        (!block.is_repeated).then_some(recorded)
    }

    /// The API version that the object's manifest has on disk.
    pub fn api_version_on_disk(&self, id: &ObjectId) -> Option<&str> {
        let recorded = self
            .record
            .resources
            .get(id)
            .filter(|recorded| recorded.part().is_none())?;
        self.inventory
            .at(&self.record.root_of(id), recorded)?
            .identity
            .api_version
            .as_deref()
    }

    /// Brings the record up to what is on disk. The next save writes it.
    pub(super) fn reconcile(&mut self) {
        let before = self.record.clone();
        self.part_shared_addresses();
        self.recover_lost_entries();
        self.follow_renames();
        self.is_behind = self.record != before;
    }

    /// Two branches can give one address to two objects. Whoever merged them gave one of the blocks another.
    fn part_shared_addresses(&mut self) {
        let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (id, address) in &self.record.resources {
            holders
                .entry((self.record.root_of(id), address.clone()))
                .or_default()
                .push(id.clone());
        }
        for ((path, shared), ids) in holders.into_iter().filter(|(_, ids)| ids.len() > 1) {
            let key = BlockKey::resource(&shared);
            let generated = self
                .base
                .get(&path, &key)
                .and_then(|block| self.inventory.identify(&path, &shared, block));
            for id in ids {
                let is_own = |claim: &Claim| {
                    claim.evidence == Evidence::Literals
                        && claim.root == path
                        && claim.address.is_plain()
                        && claim.address != shared
                };
                let Some(own) = self.inventory.claims(&id).into_iter().find(is_own) else {
                    continue;
                };
                if generated.as_ref().is_some_and(|generated| generated.could_be(&id)) {
                    self.base.rename(&path, &key, &BlockKey::resource(&own.address));
                }
                self.base.set(&path, &BlockKey::import(&own.address), "");
                self.record.resources.insert(id, own.address);
            }
        }
    }

    /// Takes up the generated blocks that the base has and the record has not.
    fn recover_lost_entries(&mut self) {
        let layout = self.record.settings.layout;
        let recorded: HashSet<_> = self
            .record
            .resources
            .iter()
            .map(|(id, address)| (self.record.root_of(id), address))
            .collect();
        let mut lost = Vec::new();
        for (path, root) in &self.roots {
            for (address, block) in self.base.resources(path) {
                if recorded.contains(&(path.clone(), &address))
                    || root.block(&BlockKey::Removed(address.clone())).is_some()
                {
                    continue;
                }
                let id = self
                    .inventory
                    .identify(path, &address, block)
                    .and_then(|identity| identity.object());
                let is_its_root = |id: &ObjectId| {
                    self.record.root_of(id) == *path || id.is_release() && root_of(id, layout, true) == *path
                };
                let id = id.filter(|id| is_its_root(id) && !self.record.resources.contains_key(id));
                lost.extend(id.map(|id| (id, path.clone(), address, variables_in(block).unwrap_or_default())));
            }
        }
        for (id, path, address, variables) in lost {
            self.record.imports |= self.base.has_imports(&path);
            if self.record.root_of(&id) != path {
                self.record.applied_first.insert(id.clone());
            }
            match variables.first() {
                Some(name) if id.is_secret() => {
                    let stem = if variables.len() == 1 && self.is_base64(&path, &address) {
                        name.strip_suffix("_base64")
                    } else {
                        None
                    };
                    self.record.stems.insert(id.clone(), stem.unwrap_or(name).to_owned());
                }
                // Its variables are found again by their names.
                Some(_) if id.is_release() => {}
                // The decision that made a value a variable is lost too. Without a base, nothing is written over it.
                Some(_) => drop(self.base.remove(&path, &BlockKey::resource(&address))),
                None => {}
            }
            self.record.resources.entry(id).or_insert(address);
        }
    }

    fn is_base64(&self, root: &str, secret: &Address) -> bool {
        self.base
            .get(root, &BlockKey::resource(secret))
            .is_some_and(|block| block.contains("binary_data"))
    }

    /// Takes up the labels that people's own `moved` blocks gave to generated resources.
    fn follow_renames(&mut self) {
        let layout = self.record.settings.layout;
        for (id, address) in &mut self.record.resources {
            let path = root_of(id, layout, self.record.applied_first.contains(id));
            let Some(root) = self
                .roots
                .get(&path)
                .filter(|_| self.inventory.at(&path, address).is_none())
            else {
                continue;
            };
            let is_only_renamed = |to: &Address| {
                let block = self
                    .inventory
                    .at(&path, to)
                    .filter(|_| to.is_plain() && to.resource_type == address.resource_type);
                block.is_some_and(|block| !block.is_repeated && !block.is_in_json && block.identity.could_be(id))
            };
            let Some(to) = root.moves.chain(address.clone()).find(is_only_renamed) else {
                continue;
            };
            for key in [BlockKey::resource, BlockKey::import] {
                self.base.rename(&path, &key(address), &key(&to));
            }
            self.record.decisions.change(id, |decided| {
                decided.label = decided.label.as_ref().map(|_| to.label.clone())
            });
            *address = to;
        }
    }
}
