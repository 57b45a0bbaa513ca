//! Who holds an object, as a pure function of what states, blocks and tools claim.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use super::holdings::Extent;
use crate::config::{ListKind, Meaning, Tools};
use crate::object::{Object, ObjectId};
use crate::select::{Owner, Proof, ToolLists, deployers_of, hook, is_built_in, owner_of};
use crate::terraform::Address;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Custody {
    Terraform,
    /// A block names it, and no state that was read holds it.
    Pending,
    /// More than one address holds it, or Terraform and another tool.
    Twice,
    OtherTool,
    Unmanaged,
    /// A state holds it, and the cluster does not.
    Missing,
    /// It has the mark of a tool whose list could not be read.
    Unknown,
}

/// All that is claimed of one object.
#[derive(Default)]
pub struct ObjectClaims {
    pub holders: Vec<Holder>,
    pub tools: Vec<ToolClaim>,
    /// What to call the state, if Terraform has written the object.
    pub terraform_mark: Option<String>,
    pub is_built_in: bool,
}

/// A resource that holds an object, or some of its fields.
#[derive(Clone)]
pub struct Holder {
    /// As the user named it. Before the first apply, the root whose blocks name the object.
    pub state: Arc<str>,
    pub address: Address,
    pub extent: Extent,
    /// Whether a state says so, and not only a block.
    pub is_applied: bool,
    /// In the output folder, the path of its root.
    pub(super) own_root: Option<Arc<str>>,
}

/// Another tool's claim on an object.
#[derive(Clone)]
pub struct ToolClaim {
    /// Its release or its application, or else the tool.
    pub name: String,
    pub proof: Proof,
    /// The release, if the claim is that of Helm's record.
    pub release: Option<ObjectId>,
    /// How to make the tool let go.
    pub leaving: String,
}

#[derive(Clone)]
pub struct Ownership {
    pub custody: Custody,
    pub holders: Vec<Holder>,
    /// The claims of other tools that stand.
    pub tools: Vec<ToolClaim>,
}

impl ObjectClaims {
    /// Adds to what Terraform holds of an object all that other tools claim.
    pub fn on(object: &Object, holders: Vec<Holder>, tools: &Tools, lists: &ToolLists) -> Self {
        let claim = |owner: Owner<'_>| ToolClaim {
            name: owner.to_string(),
            release: object
                .parent_release()
                .filter(|_| owner.tool.asks == Some(ListKind::HelmRecord)),
            leaving: owner.handover().into(),
            proof: owner.proof,
        };
        let mut claims: Vec<_> = deployers_of(object, tools, lists).into_iter().map(claim).collect();
        claims.extend(hook(object).map(ToolClaim::by_mark));
        let terraform = owner_of(object, tools, Meaning::Terraform);
        Self {
            holders,
            tools: claims,
            terraform_mark: terraform.map(|owner| format!("an unknown {owner} state")),
            is_built_in: is_built_in(object),
        }
    }

    /// The one rule for who holds an object.
    pub fn settle(self) -> Ownership {
        let Self { holders, mut tools, .. } = self;
        let mut owning: Vec<_> = holders.iter().filter(|holder| holder.is_whole()).collect();
        // Of a built-in object there is no more to hold than some fields.
        if owning.is_empty() && self.is_built_in {
            owning.extend(holders.iter().max_by_key(|holder| holder.is_applied));
        }

        if holders.is_empty() {
            tools.extend(self.terraform_mark.map(ToolClaim::by_mark));
        }
        // A bare mark stays when its tool has let go, so it yields to Terraform.
        if !owning.is_empty() {
            tools.retain(|claim| claim.proof != Proof::Mark);
        }
        // Through a `helm_release`, Helm acts for Terraform.
        if owning.iter().any(|holder| holder.extent == Extent::Release) {
            tools.retain(|claim| claim.release.is_none());
        }

        let is_in_doubt = !tools.is_empty() && tools.iter().all(|claim| matches!(claim.proof, Proof::Unreadable(_)));
        let custody = match (&owning[..], tools.is_empty()) {
            ([] | [_], _) if is_in_doubt => Custody::Unknown,
            ([], true) => Custody::Unmanaged,
            ([], false) => Custody::OtherTool,
            ([only], true) if only.is_applied => Custody::Terraform,
            ([_], true) => Custody::Pending,
            _ => Custody::Twice,
        };
        Ownership {
            custody,
            holders,
            tools,
        }
    }
}

impl Ownership {
    /// For an object that these resources expect, and the cluster lacks.
    pub fn missing(holders: Vec<Holder>) -> Self {
        Self {
            custody: Custody::Missing,
            holders,
            tools: Vec::new(),
        }
    }

    /// The tools that list the object, or may. No hand-over ends their claim, and they would undo an apply.
    pub fn keepers(&self) -> impl Iterator<Item = &ToolClaim> {
        let keeps = |claim: &&ToolClaim| matches!(claim.proof, Proof::Listed | Proof::Unreadable(_));
        self.tools.iter().filter(keeps)
    }

    /// Another resource that holds all of the object, where the one at this address does too.
    pub fn rival_of(&self, address: &Address) -> Option<&Holder> {
        let mut owning = self.holders.iter().filter(|holder| holder.is_whole());
        let is_rivalled = self.custody == Custody::Twice && owning.clone().any(|holder| holder.address == *address);
        owning.find(|holder| is_rivalled && holder.address != *address)
    }

    /// The other tool to name first.
    pub fn tool(&self) -> Option<&ToolClaim> {
        self.tools.first()
    }
}

impl Custody {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether an apply could do what nobody expects.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Twice | Self::Missing | Self::Unknown)
    }
}

impl Holder {
    /// The resource at this address in a root of the output folder, which is for the object `id`.
    pub fn in_folder(id: &ObjectId, root: &str, address: Address) -> Self {
        let extent = match address.part() {
            Some(_) => Extent::Fields(Vec::new()),
            None if id.is_release() => Extent::Release,
            None => Extent::Whole,
        };
        Self {
            state: root.into(),
            address,
            extent,
            is_applied: false,
            own_root: Some(root.into()),
        }
    }

    pub fn is_whole(&self) -> bool {
        !matches!(self.extent, Extent::Fields(_))
    }
}

impl ToolClaim {
    fn by_mark(name: String) -> Self {
        Self {
            name,
            proof: Proof::Mark,
            release: None,
            leaving: String::new(),
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = if self.is_whole() { "" } else { "some fields by " };
        let pending = if self.is_applied { "" } else { ", by its block alone" };
        write!(f, "{part}{} in {}{pending}", self.address, self.state)
    }
}

impl fmt::Display for ToolClaim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.proof {
            Proof::Unreadable(why) => write!(f, "perhaps {} ({why})", self.name),
            _ => f.write_str(&self.name),
        }
    }
}

/// Every owner, and nothing for an object that has none.
impl fmt::Display for Ownership {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut owners: Vec<_> = self.holders.iter().map(Holder::to_string).collect();
        owners.extend(self.tool().map(ToolClaim::to_string));
        f.write_str(&owners.join(", and "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is one claim.
    fn claims(words: &str) -> ObjectClaims {
        let id = ObjectId::new("", "ConfigMap", "shop", "a");
        let holder = |extent, is_applied| Holder {
            extent,
            is_applied,
            ..Holder::in_folder(&id, "", "kubernetes_config_map_v1.a".parse().expect("an address"))
        };
        let tool = |proof, is_helm: bool| ToolClaim {
            proof,
            release: is_helm.then(|| ObjectId::release("shop", "a")),
            ..ToolClaim::by_mark("a tool".into())
        };
        let mut claims = ObjectClaims::default();
        for word in words.split_whitespace() {
            match word {
                "state" => claims.holders.push(holder(Extent::Whole, true)),
                "block" => claims.holders.push(holder(Extent::Whole, false)),
                "fields" => claims.holders.push(holder(Extent::Fields(Vec::new()), true)),
                "helm_release" => claims.holders.push(holder(Extent::Release, true)),
                "listed" => claims.tools.push(tool(Proof::Listed, false)),
                "helm-record" => claims.tools.push(tool(Proof::Listed, true)),
                "unreadable" => claims.tools.push(tool(Proof::Unreadable(String::new()), false)),
                "manager" => claims.tools.push(tool(Proof::MarkAndManager, false)),
                "mark" => claims.tools.push(tool(Proof::Mark, false)),
                "terraform-mark" => claims.terraform_mark = Some("a state".into()),
                "built-in" => claims.is_built_in = true,
                _ => unreachable!("{word}"),
            }
        }
        claims
    }

    #[test]
    fn who_holds_an_object_follows_from_its_claims() {
        // The number is that of the tools that stop `verify` and the hand-over.
        for (words, custody, keepers) in [
            ("", Custody::Unmanaged, 0),
            ("state", Custody::Terraform, 0),
            ("block", Custody::Pending, 0),
            ("state state", Custody::Twice, 0),
            ("state block", Custody::Twice, 0),
            ("fields", Custody::Unmanaged, 0),
            ("fields state", Custody::Terraform, 0),
            ("fields fields built-in", Custody::Terraform, 0),
            ("fields listed", Custody::OtherTool, 1),
            ("terraform-mark", Custody::OtherTool, 0),
            ("terraform-mark fields", Custody::Unmanaged, 0),
            ("terraform-mark state", Custody::Terraform, 0),
            ("mark", Custody::OtherTool, 0),
            ("mark state", Custody::Terraform, 0),
            ("manager state", Custody::Twice, 0),
            ("listed", Custody::OtherTool, 1),
            ("listed state", Custody::Twice, 1),
            ("listed block", Custody::Twice, 1),
            ("helm-record state", Custody::Twice, 1),
            ("helm-record helm_release", Custody::Terraform, 0),
            ("helm-record helm_release listed", Custody::Twice, 1),
            ("unreadable", Custody::Unknown, 1),
            ("unreadable state", Custody::Unknown, 1),
            ("unreadable listed state", Custody::Twice, 2),
            ("unreadable state state", Custody::Twice, 1),
        ] {
            let ownership = claims(words).settle();
            assert_eq!(
                (ownership.custody, ownership.keepers().count()),
                (custody, keepers),
                "{words}"
            );
        }
    }
}
