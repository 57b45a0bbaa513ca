//! The other tools that keep an object, as their marks and their own lists tell.

use std::fmt;

use super::tool_lists::{Answer, ToolLists};
use crate::config::{Meaning, Tool, ToolMark, Tools};
use crate::object::{FieldPath, KUBECTL_MANAGER, Manager, Object, Writer, entries, text_of};

pub struct Owner<'a> {
    pub tool: &'a Tool,
    /// Its release or its application, where that is known.
    pub called: Option<String>,
    pub proof: Proof,
}

/// What shows that a tool keeps an object.
#[derive(Debug, Clone, PartialEq)]
pub enum Proof {
    /// The tool's own list has it.
    Listed,
    /// It has the mark, and the list could not be read, for this reason.
    Unreadable(String),
    /// There is no list to ask. It has the mark, and a field manager that a hand-over would take.
    MarkAndManager,
    /// There is no list to ask, and it has only the mark.
    Mark,
}

/// The first tool of this meaning whose mark is on the object. For tools that deploy, ask `deployers_of`.
pub fn owner_of<'a>(object: &Object, tools: &'a Tools, means: Meaning) -> Option<Owner<'a>> {
    let keys = keys_of(object);
    tools.meaning(means).find_map(|tool| by_mark(tool, object, &keys))
}

/// Each tool that deploys the object, in the order of the table. A tool's own list overrules its mark.
pub fn deployers_of<'a>(object: &Object, tools: &'a Tools, lists: &ToolLists) -> Vec<Owner<'a>> {
    let keys = keys_of(object);
    let deployer = |tool: &'a Tool| {
        let marked = by_mark(tool, object, &keys);
        let answer = tool.asks.map(|kind| lists.answer(kind, object, marked.is_some()));
        match answer.unwrap_or(Answer::NotAsked) {
            Answer::Listed(called) => Some(Owner {
                tool,
                called: Some(called),
                proof: Proof::Listed,
            }),
            Answer::NotListed => None,
            Answer::Unreadable(why) => Some(Owner {
                proof: Proof::Unreadable(why),
                ..marked?
            }),
            // Were it running elsewhere, it would have written the object again since the hand-over.
            Answer::NoList if has_only_terraform_deployed(object) => None,
            Answer::NoList | Answer::NotAsked => marked,
        }
    };
    tools.meaning(Meaning::Managed).filter_map(deployer).collect()
}

/// The object's own labels and annotations that are from a tool that no longer lists it. Those of a pod template are
/// not among them, since removing one would restart the pods.
pub fn marks_left_behind(object: &Object, tools: &Tools, lists: &ToolLists) -> Vec<FieldPath> {
    let mut fields = Vec::new();
    for tool in tools.meaning(Meaning::Managed) {
        let answer = tool.asks.map(|kind| lists.answer(kind, object, true));
        if !matches!(answer, Some(Answer::NotListed | Answer::NoList)) {
            continue;
        }
        for map in ["labels", "annotations"] {
            let present = tool.leaves.iter().filter(|key| object.metadata()[map][key].is_string());
            fields.extend(present.map(|key| FieldPath::from("metadata").key(map).key(key)));
        }
    }
    fields
}

fn keys_of(object: &Object) -> Vec<(&str, &str)> {
    let metadata = object.metadata();
    let keys = entries(&metadata["labels"]).chain(entries(&metadata["annotations"]));
    keys.map(|(key, value)| (key.as_str(), text_of(value))).collect()
}

fn by_mark<'a>(tool: &'a Tool, object: &Object, keys: &[(&str, &str)]) -> Option<Owner<'a>> {
    let is_stored = object.is_stored();
    let mut marks = tool.marks.iter().filter(|mark| is_stored || mark.in_files);
    let mark = marks.find(|mark| is_on(mark, object, keys))?;
    let has_manager = object.managers.iter().any(may_be_a_deployers);
    Some(Owner {
        tool,
        called: mark.called.as_ref().map(|template| fill_in(template, keys)),
        proof: if has_manager {
            Proof::MarkAndManager
        } else {
            Proof::Mark
        },
    })
}

fn may_be_a_deployers(manager: &Manager) -> bool {
    match Writer::of(&manager.name) {
        Writer::Person => manager.name != KUBECTL_MANAGER && !manager.is_amendment() && !manager.only_reports(),
        Writer::Unknown => !manager.only_reports(),
        Writer::Terraform | Writer::Controller => false,
    }
}

fn has_only_terraform_deployed(object: &Object) -> bool {
    let is_terraforms = |manager: &Manager| Writer::of(&manager.name) == Writer::Terraform;
    object.managers.iter().any(is_terraforms) && !object.managers.iter().any(may_be_a_deployers)
}

fn is_on(mark: &ToolMark, object: &Object, keys: &[(&str, &str)]) -> bool {
    let has_key = |wanted: &String| match wanted.split_once('=') {
        Some((wanted, wanted_value)) => keys
            .iter()
            .any(|(key, value)| fits(wanted, key) && *value == wanted_value),
        None => keys.iter().any(|(key, _)| fits(wanted, key)),
    };
    let has_manager = |wanted: &String| {
        let mut named = object.managers.iter().filter(|manager| fits(wanted, &manager.name));
        named.any(|manager| !manager.only_reports())
    };
    mark.kind.as_ref().is_none_or(|kind| *kind == object.id.kind)
        && mark.key.as_ref().is_none_or(has_key)
        && mark.manager.as_ref().is_none_or(has_manager)
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name.eq_ignore_ascii_case(pattern),
    }
}

/// Replaces each `{KEY}`. A value ends at a colon, after which Argo CD's tracking id names the object itself.
fn fill_in(template: &str, keys: &[(&str, &str)]) -> String {
    let value_of = |wanted: &str| {
        let (_, value) = keys.iter().find(|(key, _)| *key == wanted)?;
        value.split(':').next()
    };
    let filled = template.split('{').map(|piece| match piece.split_once('}') {
        Some((key, rest)) => format!("{}{rest}", value_of(key).unwrap_or_default()),
        None => piece.to_owned(),
    });
    filled.collect()
}

impl Owner<'_> {
    /// How to make the tool let go without deleting anything.
    pub fn handover(&self) -> &str {
        let usual = "Before the first apply, make it let go of the object in a way that does not prune it.";
        self.tool.leaving.as_deref().unwrap_or(usual)
    }

    /// Why an export skips the object.
    pub fn because(&self) -> String {
        match (self.tool.means, &self.called) {
            (Meaning::Generated, Some(called)) => called.clone(),
            (Meaning::Generated, None) => format!("made by {self}"),
            (Meaning::Managed, Some(called)) => format!("part of {called}"),
            (Meaning::Managed, None) => format!("deployed by {self}"),
            (Meaning::Terraform, _) => format!("written by {self} from outside this folder"),
        }
    }
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.called.as_ref().unwrap_or(&self.tool.name))
    }
}
