//! Deciding the way that each block of an old type takes.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::estate::Estate;
use super::imports::after_import;
use super::moves::Moves;
use super::names::{Name, TEMPORARY_FILE};
use super::reactions::Reactions;
use super::types::{INGRESS, is_old, successor_of, successors};
use super::uses::Follower;
use super::{Options, Place, ingress};
use crate::hcl::Entry;
use crate::object::text_of;
use crate::terraform::{Address, CodeFile, Instance, ROOT};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// No current type can stand for it as it is written.
    Stuck,
    /// It keeps its old type, unless the user asks for more.
    Kept,
    /// `landfall adopt` carries it over in the state.
    InState,
    /// Terraform forgets it and imports it again.
    Imported,
    /// The state has nothing of it, so only the code changes.
    CodeOnly,
}

impl Way {
    pub fn upgrades(self) -> bool {
        self > Self::Kept
    }
}

/// A resource or a data source that has an old type, in the code or in the state.
pub(super) struct Subject<'a> {
    pub blocks: Vec<(&'a CodeFile, &'a Entry)>,
    pub instances: Vec<&'a Instance>,
    /// Empty where it is stuck.
    pub new_type: String,
    pub way: Way,
    /// Why an import will not do.
    pub reason: Option<String>,
}

pub(super) type Subjects<'a> = BTreeMap<Place, Subject<'a>>;
type Declared<'a> = HashMap<Place, Vec<(&'a CodeFile, &'a Entry)>>;

pub(super) fn decide<'a>(estate: &'a Estate, moves: &Moves, options: &Options) -> Subjects<'a> {
    let code = &estate.code;
    let mut declared = Declared::new();
    for (place, file, block) in code.declarations() {
        declared.entry(place).or_default().push((file, block));
    }
    let mut held = HashMap::<Place, Vec<&Instance>>::new();
    for instance in estate.state.iter().flatten() {
        if let Some(place) = code.place_of(ROOT, &instance.address) {
            held.entry(place).or_default().push(instance);
        }
    }

    let judge = Judge {
        estate,
        moves,
        options,
        reactions: Reactions::in_code(code, &estate.remote),
        follower: OnceCell::new(),
        declared: &declared,
        held: &held,
    };
    let places: HashSet<_> = declared
        .keys()
        .chain(held.keys())
        .filter(|(_, name)| is_old(&name.resource_type))
        .collect();
    let subject = |place: &Place| {
        let instances = held.get(place).cloned().unwrap_or_default();
        let subject = match declared.get(place) {
            Some(blocks) => judge.of_old_block(place, blocks, instances),
            None => judge.of_rewritten_block(place, instances)?,
        };
        Some((place.clone(), subject))
    };
    let mut subjects = places.into_iter().filter_map(subject).collect();
    rename_all_together(&mut subjects);
    subjects
}

/// Where this state needs `landfall adopt` anyway, that renames all its resources, which is more exact than an import.
fn rename_all_together(subjects: &mut Subjects<'_>) {
    let is_renamed = |subject: &Subject<'_>| subject.way == Way::InState && !subject.instances.is_empty();
    if subjects.values().any(is_renamed) {
        let imported = subjects.values_mut().filter(|subject| subject.way == Way::Imported);
        imported.for_each(|subject| subject.way = Way::InState);
    }
}

/// Whether the code of a module may change although no block of it was chosen.
pub(super) fn may_change(estate: &Estate, module: usize, options: &Options) -> bool {
    // With no state here there is nothing to import, so all users of the folder are alike.
    let is_asked_for = estate.state.is_err() && !estate.code.modules[module].is_outside_the_root();
    options.all || is_asked_for || !estate.sharers.contains_key(&module)
}

struct Judge<'a, 'b> {
    estate: &'a Estate,
    moves: &'b Moves,
    options: &'b Options,
    reactions: Reactions,
    /// It parses all files again, which only an Ingress needs.
    follower: OnceCell<Follower<'a>>,
    declared: &'b Declared<'a>,
    held: &'b HashMap<Place, Vec<&'a Instance>>,
}

impl<'a> Judge<'a, '_> {
    fn of_old_block(
        &self,
        place: &Place,
        blocks: &[(&'a CodeFile, &'a Entry)],
        instances: Vec<&'a Instance>,
    ) -> Subject<'a> {
        let blocks = blocks.to_vec();
        let new_type = match self.new_type(place, &blocks) {
            Ok(new_type) => new_type,
            Err(why) => {
                return Subject {
                    blocks,
                    instances,
                    new_type: String::new(),
                    way: Way::Stuck,
                    reason: Some(why),
                };
            }
        };
        let inexact = self.why_inexact(place, &instances);
        let is_chosen = self.options.all || self.options.chosen.contains(place);
        let is_kept = !is_chosen && (inexact.is_some() || !may_change(self.estate, place.0, self.options));
        let reason = self.estate.sharers.get(&place.0).cloned().or(inexact);
        let way = match reason {
            _ if is_kept => Way::Kept,
            _ if place.1.is_data => Way::CodeOnly,
            Some(_) => Way::InState,
            None if instances.is_empty() => Way::CodeOnly,
            None => Way::Imported,
        };
        Subject {
            blocks,
            instances,
            new_type,
            way,
            reason,
        }
    }

    /// The code was upgraded without this state, which still has the old type.
    fn of_rewritten_block(&self, place: &Place, instances: Vec<&'a Instance>) -> Option<Subject<'a>> {
        let is_guarded = self.moves.guarded.contains_key(place);
        let is_forgotten_by_user = !is_guarded && self.moves.removed.get(place) == Some(&false);
        if is_forgotten_by_user {
            return None;
        }
        let (module, name) = place;
        let mut candidates = successors(&name.resource_type)
            .into_iter()
            .map(|new_type| (*module, name.with_type(&new_type)));
        let block_of = |new: &Place| {
            let moved_on = || self.declared.get(self.moves.last_of(new)).filter(|_| is_guarded);
            self.declared.get(new).or_else(moved_on)
        };
        let (new, blocks) = candidates.find_map(|new| Some((new.clone(), block_of(&new)?)))?;
        let mut subject = Subject {
            blocks: blocks.clone(),
            instances,
            new_type: new.1.resource_type.clone(),
            way: Way::Imported,
            reason: None,
        };

        let mut held_as_new = self.held.get(&new).into_iter().flatten();
        let is_beside_old = |new: &&&Instance| {
            let mut old = subject.instances.iter();
            old.any(|old| old.address.modules == new.address.modules)
        };
        if let Some(instance) = held_as_new.find(is_beside_old) {
            let why = format!(
                "the state has {} too; take one of them out with `terraform state rm`",
                instance.resource()
            );
            (subject.way, subject.reason) = (Way::Stuck, Some(why));
            return Some(subject);
        }

        let imports_another = |instance: &&Instance| {
            let id = self.moves.imported_ids.get(&subject.new_address(instance));
            id.is_some_and(|id| id != instance.id())
        };
        let is_set_aside = |instance: &&Instance| self.moves.set_aside.contains(&instance.address);
        subject.reason = if subject.instances.iter().any(imports_another) {
            Some(format!(
                "{TEMPORARY_FILE} imports another state's object at its address"
            ))
        } else if !self.declared.contains_key(&new) {
            Some("it was moved after its upgrade, so no import can name it".into())
        } else if is_guarded && subject.instances.iter().all(is_set_aside) {
            return None;
        } else {
            let shared = self.estate.sharers.get(module).cloned();
            shared.or_else(|| self.why_inexact(&new, &subject.instances))
        };
        if subject.reason.is_some() {
            subject.way = Way::InState;
        }
        Some(subject)
    }

    fn new_type(&self, place: &Place, blocks: &[(&CodeFile, &Entry)]) -> Result<String, String> {
        let (module, name) = (&self.estate.code.modules[place.0], &place.1);
        let entries: Vec<_> = blocks.iter().map(|(_, block)| *block).collect();
        let new_type = successor_of(&name.resource_type, &entries)?;
        let new_name = name.with_type(&new_type);
        if self.declared.contains_key(&(place.0, new_name.clone())) {
            return Err(format!(
                "{new_name} exists already; give one of them another label first"
            ));
        }
        if let Some((file, _)) = blocks.iter().find(|(file, _)| file.is_link) {
            return Err(format!(
                "{} is a link, which Landfall does not write through; upgrade the folder that has the file first",
                file.path
            ));
        }
        if let Some(file) = module.files.iter().find(|file| file.is_link && refers_to(file, name)) {
            return Err(format!(
                "{} refers to it and is a link, which Landfall does not write through; make it a copy first",
                file.path
            ));
        }
        let mentions = [name.to_string(), format!("\"{}\"", name.resource_type)];
        let is_mentioned_in = |text: &str| mentions.iter().any(|mention| text.contains(mention));
        if let Some(file) = module.json_files.iter().find(|file| is_mentioned_in(&file.raw)) {
            return Err(format!(
                "{} mentions it, and Landfall does not rewrite JSON; write that file as HCL first",
                file.path
            ));
        }
        if name.resource_type == INGRESS {
            let follower = || Follower::new(&self.estate.code, &self.estate.sharers);
            ingress::check(self.follower.get_or_init(follower), place, blocks)?;
        }
        Ok(new_type)
    }

    /// `in_code` is the place under the type that the code has for it.
    fn why_inexact(&self, in_code: &Place, instances: &[&Instance]) -> Option<String> {
        if !instances.is_empty() && self.moves.imported_by_expression.contains(in_code) {
            return Some(
                "an import block with for_each names it, and would clash with a second; delete that if it is applied"
                    .into(),
            );
        }
        // Another state of this root gets the same imports, and may have other values for these.
        let may_be_frozen = |(file, block): &(&CodeFile, &Entry)| {
            block.child("binary_data").is_some() && block.code("immutable", &file.text).is_some_and(|it| it != "false")
        };
        let is_secret = in_code.1.resource_type.starts_with("kubernetes_secret");
        if is_secret && !instances.is_empty() && self.declared[in_code].iter().any(may_be_frozen) {
            return Some(
                "an import reads its binary_data as data, and where it is immutable the plan would replace it".into(),
            );
        }
        // An import does not read these, so in such a state it may be followed by an update although it is not here.
        let mut computed = Vec::new();
        for (file, block) in &self.declared[in_code] {
            let unread = block
                .children
                .iter()
                .filter(|it| it.name.starts_with("wait_") || it.name == "binary_data");
            computed.extend(
                unread
                    .filter(|it| !file.references_in(it).is_empty())
                    .map(|it| it.name.clone()),
            );
        }
        let sets_data = self.declared[in_code]
            .iter()
            .any(|(_, block)| block.child("data").is_some());
        instances.iter().find_map(|instance| {
            let uid = text_of(&instance.attributes["metadata"][0]["uid"]);
            let object = self.estate.objects.get(uid);
            let mut updated = match after_import(instance, object, &self.estate.hidden_keys) {
                Ok(updated) => updated,
                Err(why) => return Some(why),
            };
            // What the block sets is planned as it was.
            updated.retain(|name| name != "data" || !sets_data);
            updated.extend(computed.clone());
            self.reactions.to_import(in_code, &updated)
        })
    }
}

fn refers_to(file: &CodeFile, name: &Name) -> bool {
    let is_its = |selectors| Name::at_start_of(selectors).is_some_and(|(read, _)| read == *name);
    let mut references = file.references().iter();
    references.any(|it| it.block_type != "moved" && is_its(&it.selectors)) || file.text.contains(&format!("\"{name}\""))
}

impl Subject<'_> {
    pub fn new_address(&self, instance: &Instance) -> Address {
        Address {
            resource_type: self.new_type.clone(),
            ..instance.address.clone()
        }
    }
}
