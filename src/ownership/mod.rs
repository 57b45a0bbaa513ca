//! Who holds an object: the claims of states and of the folder's blocks, which `ownership` settles with those of tools.

mod holdings;
mod ledger;
mod location;
mod states;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use futures::{StreamExt, stream};

pub use holdings::{Extent, Held, Holdings};
pub use ledger::{Custody, Holder, ObjectClaims, Ownership, ToolClaim};
pub use location::OwnState;
pub use states::{StateError, StateSource};

use crate::config::Tools;
use crate::diagnostic::{Code, Diagnostic};
use crate::object::{Object, ObjectId, counted, text_of};
use crate::select::{Skip, ToolLists, is_built_in, terraform_skip};
use crate::source::{Discovery, Source, cluster_mark};
use crate::terraform::{Address, Terraform};
use crate::workspace::{Claim, Evidence, Workspace};
use holdings::Holding;
use location::{Located, Location, Locator, provider_name};
use states::{States, name_of};

const AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Owners {
    workspace: Arc<Workspace>,
    pub tools: Tools,
    /// By object, or by release.
    entries: HashMap<ObjectId, Vec<StateEntry>>,
    /// The blocks of the output folder that its state has instances of, each with its root.
    applied_blocks: HashSet<(Arc<str>, Address)>,
    own_states: Vec<OwnState>,
    /// The output folder's roots in which nothing is applied.
    unapplied_roots: BTreeSet<Arc<str>>,
    pub uninitialised_roots: BTreeSet<String>,
    pub errors: Vec<StateError>,
    /// What could not be told, a sentence each.
    pub notes: Vec<Diagnostic>,
    /// The paths from the output folder to the states that were named.
    pub to_record: BTreeSet<PathBuf>,
}

struct StateEntry {
    holder: Holder,
    /// Where the state's cluster is in doubt, the UID that the object must have.
    required_uid: Option<String>,
    /// Whether the object is missing, if this cluster does not have it.
    is_expected: bool,
}

impl Owners {
    pub fn unread_states(&self) -> impl Iterator<Item = Diagnostic> {
        self.errors
            .iter()
            .map(|error| Code::UnreadState.says(error.to_string()))
    }

    /// Knows of no state.
    pub fn of_folder(workspace: Arc<Workspace>, tools: Tools) -> Self {
        Self {
            workspace,
            tools,
            ..Self::default()
        }
    }

    /// Adds what the named states hold, and the folder's own. Files and the sample are in no state.
    pub async fn with_states(
        mut self,
        sources: &[StateSource],
        terraform: &Terraform,
        source: &Source,
        discovery: &Discovery,
    ) -> Self {
        if source.target().is_none() {
            return self;
        }
        let States {
            known,
            own,
            errors,
            uninitialised,
            to_record,
        } = States::read(&self.workspace, sources, terraform).await;
        for root in &uninitialised {
            let root = name_of(&self.workspace.folder.join(root));
            self.notes.push(Code::UnsureState.says(format!(
                "the state of {root} is not read, since its backend needs an init"
            )));
        }
        (self.errors, self.uninitialised_roots, self.to_record) = (errors, uninitialised, to_record);
        for (root, file) in own {
            match file {
                Some(file) => self.own_states.push(OwnState::new(root, file)),
                None => drop(self.unapplied_roots.insert(root)),
            }
        }
        if known.iter().all(|state| state.holdings.instances.is_empty()) {
            return self;
        }

        let cluster = cluster_mark(source).await;
        let locator = Locator {
            source,
            discovery,
            cluster,
        };
        let searches: Vec<_> = known.into_iter().map(|state| locator.locate(state)).collect();
        let mut answers = stream::iter(searches).buffered(AT_ONCE);
        while let Some(located) = answers.next().await {
            self.notes.extend(doubts(&located));
            self.add(&located, discovery);
            let is_it = |own: &&mut OwnState| located.state.own_root.as_ref() == Some(&own.root);
            if let Some(own) = self.own_states.iter_mut().find(is_it) {
                own.locations = located.locations;
            }
        }
        self
    }

    fn add(&mut self, located: &Located, discovery: &Discovery) {
        let state = &located.state;
        for holding in &state.holdings.instances {
            let address = &holding.address;
            let Held { id, uid, extent } = &holding.held;
            self.applied_blocks
                .extend(state.own_root.clone().map(|root| (root, address.block())));
            let location = located.locations[&holding.provider];
            // A sample can miss the one object that proves a state to be of this cluster, so a UID still counts.
            let is_release = *extent == Extent::Release;
            if location == Location::Elsewhere && (uid.is_none() || is_release) {
                continue;
            }
            let mut hold = |id: ObjectId, must_exist: bool| {
                let holder = Holder {
                    state: state.name.clone(),
                    address: address.clone(),
                    extent: extent.clone(),
                    is_applied: true,
                    own_root: state.own_root.clone(),
                };
                let is_here = location == Location::Here;
                self.entries.entry(id).or_default().push(StateEntry {
                    holder,
                    required_uid: uid.clone().filter(|_| !is_here && !is_release),
                    is_expected: is_here && must_exist,
                });
            };
            match (extent, located.releases.get(id)) {
                (Extent::Release, Some(Some(object))) if let Some(release) = object.release() => {
                    hold(id.clone(), false);
                    for member in discovery.members_of(release) {
                        hold(member, true);
                    }
                    for hook in discovery.hooks_of(release) {
                        hold(hook, false);
                    }
                }
                (Extent::Release, record) => hold(id.clone(), record.is_some()),
                _ => hold(id.clone(), *extent != Extent::Fleeting),
            }
        }
    }

    pub fn own_states(&self) -> &[OwnState] {
        &self.own_states
    }

    /// Whether the state of this root of the output folder was read, and has no instance of the block.
    pub fn is_known_to_lack(&self, root: &str, address: &Address) -> bool {
        let was_read = self.unapplied_roots.contains(root) || self.own_states.iter().any(|own| *own.root == *root);
        was_read && self.errors.is_empty() && !self.applied_blocks.contains(&(root.into(), address.block()))
    }

    /// For an object that a person made.
    pub fn of(&self, object: &Object, lists: &ToolLists) -> Ownership {
        let mut holders = self.in_states(object, lists);
        holders.extend(self.by_block(&object.id, &holders));
        let release = lists.release_of(object);
        holders.extend(release.and_then(|release| self.by_block(&release, &holders)));
        ObjectClaims::on(object, holders, &self.tools, lists).settle()
    }

    /// The objects that the states expect in this cluster.
    pub fn expected(&self) -> impl Iterator<Item = &ObjectId> {
        let expected = self
            .entries
            .iter()
            .filter(|(_, entries)| entries.iter().any(|entry| entry.is_expected));
        expected.map(|(id, _)| id)
    }

    /// The namespaces in which the output folder's own states expect objects.
    pub fn own_namespaces(&self) -> BTreeSet<String> {
        let is_own = |entry: &StateEntry| entry.is_expected && entry.holder.own_root.is_some();
        let own = self.entries.iter().filter(|(_, entries)| entries.iter().any(is_own));
        own.map(|(id, _)| id.home().to_owned())
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// The resources that expect the object in this cluster.
    pub fn expecting(&self, id: &ObjectId) -> Vec<Holder> {
        let entries = self
            .entries
            .get(id)
            .into_iter()
            .flatten()
            .filter(|entry| entry.is_expected);
        entries.map(|entry| entry.holder.clone()).collect()
    }

    /// The resource beside which a new block would be a second owner. The folder's own blocks speak for themselves.
    pub fn holder_elsewhere(&self, object: &Object, lists: &ToolLists) -> Option<Holder> {
        let mut holders = self.in_states(object, lists);
        let release = lists.release_of(object);
        holders.extend(release.and_then(|release| self.by_block(&release, &holders)));
        // A block of Landfall's that was deleted is written again.
        let mut holders = holders
            .into_iter()
            .filter(|holder| !self.is_landfalls(&object.id, holder));
        let holder = holders.find(|holder| holder.is_whole() || is_built_in(object))?;
        self.workspace.claim(&object.id).is_none().then_some(holder)
    }

    /// Whether it is the resource that an earlier export wrote for the object.
    pub fn is_landfalls(&self, id: &ObjectId, holder: &Holder) -> bool {
        let may_be_own = holder.own_root.is_some() || !self.uninitialised_roots.is_empty();
        may_be_own && self.workspace.addresses(id).contains(&holder.address)
    }

    /// For an object that Terraform has written, and that nothing at hand accounts for.
    pub fn unknown_state(&self, object: &Object, lists: &ToolLists) -> Option<Skip> {
        let skip = terraform_skip(object, &self.tools)?;
        let workspace = &self.workspace;
        let is_in_folder = workspace.record.resources.contains_key(&object.id) || workspace.claim(&object.id).is_some();
        (!is_in_folder && self.in_states(object, lists).is_empty()).then_some(skip)
    }

    pub fn in_states(&self, object: &Object, lists: &ToolLists) -> Vec<Holder> {
        let uid = text_of(&object.metadata()["uid"]);
        let entries = self.entries.get(&object.id).into_iter().flatten();
        let entries = entries.filter(|entry| entry.required_uid.as_ref().is_none_or(|required| required == uid));
        let mut holders: Vec<_> = entries.map(|entry| entry.holder.clone()).collect();
        // Where a release's record could not be read, the object's own mark tells.
        if !holders.iter().any(|holder| holder.extent == Extent::Release) {
            let of_release = lists.release_of(object).and_then(|release| self.entries.get(&release));
            holders.extend(of_release.into_iter().flatten().map(|entry| entry.holder.clone()));
        }
        holders
    }

    /// The folder's block for an object or a release, unless it is among the known holders.
    fn by_block(&self, id: &ObjectId, known: &[Holder]) -> Option<Holder> {
        let Claim { root, address, .. } = self.workspace.claim(id).filter(|claim| self.adds_to(claim, known))?;
        Some(Holder {
            state: name_of(&self.workspace.folder.join(&root)).into(),
            ..Holder::in_folder(id, &root, address)
        })
    }

    /// Whether a block of the folder tells something that the states do not.
    fn adds_to(&self, claim: &Claim, holders: &[Holder]) -> bool {
        let Claim {
            root,
            address,
            evidence,
        } = claim;
        let is_the_same = |holder: &Holder| match holder.own_root.as_deref() {
            Some(own) if own != root => false,
            Some(_) => {
                *evidence != Evidence::Record
                    || holder.address == *address
                    || self.workspace.is_leaving(root, &holder.address)
            }
            // It may be the folder's own state, pulled by hand.
            None => self.uninitialised_roots.contains(root) && holder.address.block() == address.block(),
        };
        match evidence {
            Evidence::Removed | Evidence::Possible => false,
            // The state has that block's instances, and says exactly what they are.
            Evidence::Likely if self.applied_blocks.contains(&(root.as_str().into(), address.block())) => false,
            _ => !holders.iter().any(is_the_same),
        }
    }
}

/// What of a state is not taken to be in this cluster, or cannot be judged in full.
fn doubts(located: &Located) -> Vec<Diagnostic> {
    let (name, instances) = (&located.state.name, &located.state.holdings.instances);
    let mut doubts = Vec::new();
    for (provider, location) in &located.locations {
        let count = counted(
            instances.iter().filter(|it| it.provider == *provider).count(),
            "resource",
        );
        let subject = format!("the state {name} has {count} of provider {}", provider_name(provider));
        match location {
            Location::Here => {}
            Location::Elsewhere => {
                doubts.push(Code::UnsureState.says(format!("{subject} in another cluster, as their UIDs show")))
            }
            Location::Unknown => doubts.push(Code::UnsureState.says(format!(
                "{subject} that may be in another cluster; they are matched by name, and none is called missing"
            ))),
        }
    }
    let is_unread = |it: &&Holding| it.held.extent == Extent::Release && !located.releases.contains_key(&it.held.id);
    for Holding { address, .. } in instances.iter().filter(is_unread) {
        doubts.push(Code::UnsureState.says(format!(
            "Helm's record of {address} in {name} cannot be read, so none of its objects is called missing"
        )));
    }
    doubts
}
