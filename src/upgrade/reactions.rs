//! What else a plan does once a resource is imported again, even if that leaves its object alone.

use std::collections::HashMap;

use super::Place;
use super::names::Name;
use super::remote::RemoteModule;
use super::waiting::Waiting;
use crate::hcl::{Entry, Reference, Selector};
use crate::provider::HELM_RELEASE;
use crate::terraform::CodeTree;

pub(super) struct Reactions {
    of_resources: HashMap<Place, Vec<Reaction>>,
    waiting: Waiting,
}

struct Reaction {
    /// `None` where any update sets it off.
    attribute: Option<String>,
    /// Completes "which would".
    effect: String,
}

impl Reactions {
    pub fn in_code(code: &CodeTree, remote: &[RemoteModule]) -> Self {
        let mut reactions = Self {
            of_resources: HashMap::new(),
            waiting: Waiting::in_code(code, remote),
        };
        for (position, module) in code.modules.iter().enumerate() {
            for (reference, block) in module.files.iter().flat_map(|file| file.references_in_blocks()) {
                reactions.learn(position, reference, block);
            }
        }
        reactions
    }

    fn learn(&mut self, module: usize, reference: &Reference, block: &Entry) {
        let Some((name, rest)) = Name::at_start_of(&reference.selectors) else {
            return;
        };
        let is_in = |entry: Option<&Entry>| entry.is_some_and(|entry| entry.span.contains(&reference.start));
        let is_dependency = is_in(block.child("depends_on"));
        let owner = || {
            Name::of_block(block).map_or(format!("{} {}", block.name, block.labels.join(".")), |name| {
                name.to_string()
            })
        };
        let is_release = name.resource_type == HELM_RELEASE;
        if !is_release && !name.resource_type.starts_with("kubernetes_") {
            return;
        }
        let attribute = rest.iter().find_map(|selector| match selector {
            Selector::Name(name) => Some(name.clone()),
            _ => None,
        });
        let reaction = if is_in(block.child("lifecycle").and_then(|it| it.child("replace_triggered_by"))) {
            Reaction {
                attribute,
                effect: format!("replace {}", owner()),
            }
        } else if !is_release && !is_dependency && !is_about_state(block) && attribute.is_none_or(|name| name == "data")
        {
            // An import puts a Secret's binary values among its data.
            Reaction {
                attribute: Some("data".into()),
                effect: format!("change the data that {} reads", owner().trim_end()),
            }
        } else {
            return;
        };
        self.of_resources.entry((module, name)).or_default().push(reaction);
    }

    /// What the import sets off, if anything. `updated` are the attributes that the first apply writes.
    pub fn to_import(&self, place: &Place, updated: &[String]) -> Option<String> {
        if let Some(first) = updated.first()
            && let Some(effect) = self.to_update(place, updated)
        {
            return Some(format!(
                "an import is followed by an update of {first}, which would {effect}"
            ));
        }
        let waiter = self.waiting.for_forgetting_in(place.0)?;
        Some(format!("forgetting it for an import would {}", put_off(waiter)))
    }

    /// What an update of these attributes sets off, if anything. It completes "which would".
    pub fn to_update(&self, place: &Place, updated: &[String]) -> Option<String> {
        let is_set_off = |reaction: &&Reaction| reaction.attribute.as_ref().is_none_or(|it| updated.contains(it));
        let own = self.of_resources.get(place).into_iter().flatten().find(is_set_off);
        own.map(|reaction| reaction.effect.clone())
            .or_else(|| self.waiting.for_update_of(place).map(|waiter| put_off(waiter)))
    }
}

fn put_off(waiter: &str) -> String {
    format!("put off the reads of {waiter} until the apply")
}

fn is_about_state(block: &Entry) -> bool {
    matches!(block.name.as_str(), "moved" | "removed" | "import")
}
