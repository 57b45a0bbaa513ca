//! Telling what people made from what a cluster, a controller or another tool keeps.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::built_in::why_built_in;
use super::edits::Edits;
use super::generated::{GENERATED_KINDS, Neighbours, why_generated};
use super::owner::{deployers_of, owner_of};
use super::shipped::BUILT_IN_KINDS;
use crate::config::{Meaning, Tools};
use crate::object::{Object, items};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize, clap::ValueEnum,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// Made by a controller from something else
    Generated,
    /// Part of Kubernetes or of a cloud's add-ons
    BuiltIn,
    /// Helm and Argo CD hooks
    Hook,
    /// Jobs and pods that have ended, and live Jobs with a TTL
    Finished,
    /// Kept by Helm, Argo CD, Flux, an unknown Terraform state or another tool
    Managed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skip {
    pub reason: SkipReason,
    /// The evidence, in a few words.
    pub because: String,
}

impl SkipReason {
    /// Whether no person made the object. What is skipped for another reason is still somebody's own.
    pub fn is_nobodys_own(self) -> bool {
        matches!(self, Self::Generated | Self::BuiltIn)
    }
}

/// The reason to skip every object of a kind, if there is one.
pub fn skips_all(group: &str, kind: &str) -> Option<SkipReason> {
    if GENERATED_KINDS.contains(&(group, kind)) {
        Some(SkipReason::Generated)
    } else if BUILT_IN_KINDS.contains(&(group, kind)) {
        Some(SkipReason::BuiltIn)
    } else {
        None
    }
}

/// Every reason to skip the object, the strongest first. Metadata alone shows nearly all of them.
pub fn skips(object: &Object, neighbours: &Neighbours, tools: &Tools) -> Vec<Skip> {
    let skip = |reason, because: Option<String>| because.map(|because| Skip { reason, because });
    let nobodys_own = match why_built_in(object) {
        Some(_) if Edits::of(object).can_be_taken(object) => None,
        Some(because) => skip(SkipReason::BuiltIn, Some(because)),
        None => skip(SkipReason::Generated, why_generated(object, neighbours, tools)),
    };
    // What is derived inherits labels, which say nothing about the derived object itself.
    if let Some(skip) = nobodys_own {
        return vec![skip];
    }
    let deployers = deployers_of(object, tools, &neighbours.tool_lists);
    let managed = deployers.first().map(|owner| owner.because());
    [
        skip(SkipReason::Hook, hook(object)),
        skip(SkipReason::Finished, why_finished(object)),
        skip(SkipReason::Managed, managed),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The object in a few words, if it is a hook of Helm or of Argo CD.
pub fn hook(object: &Object) -> Option<String> {
    let moment = object
        .annotation("helm.sh/hook")
        .or(object.annotation("argocd.argoproj.io/hook"))?;
    Some(format!("a {moment} hook"))
}

/// For an object that Terraform has written. It counts only where no state and no block accounts for that.
pub fn terraform_skip(object: &Object, tools: &Tools) -> Option<Skip> {
    let because = owner_of(object, tools, Meaning::Terraform)?.because();
    Some(Skip {
        reason: SkipReason::Managed,
        because,
    })
}

fn why_finished(object: &Object) -> Option<String> {
    let status = &object.body["status"];
    let evidence = if object.id.is("", "Pod") && (status["phase"] == "Succeeded" || status["phase"] == "Failed") {
        "it has ended"
    } else if !object.id.is("batch", "Job") || !object.is_stored() {
        return None;
    } else if items(&status["conditions"])
        .iter()
        .any(|state| state["status"] == "True" && (state["type"] == "Complete" || state["type"] == "Failed"))
    {
        "it has ended"
    } else if !object.body["spec"]["ttlSecondsAfterFinished"].is_null() {
        "it deletes itself when it ends"
    } else {
        return None;
    };
    Some(evidence.into())
}
