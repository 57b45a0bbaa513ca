//! One change of a module that is on disk: objects that change, arrive or leave, and calls that are added.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::fit::{Unfit, Wish, Wishes, first_mismatch, fit};
use super::flat::Flat;
use super::splice::{self, Texts};
use super::texts::{Files, TextRules, files_read};
use crate::convert::Variable;
use crate::files::{FileChange, normalised, restored};
use crate::hcl::{Expr, Node};
use crate::object::{ObjectId, first_free};
use crate::terraform::Address;
use crate::workspace::module_code::{Call, ModuleCode, Reader, Resource, Scope, Term, depends_on, null};
use crate::workspace::{LocalModule, MemberPlace};

#[derive(Clone)]
pub struct Revision<'a> {
    pub(super) module: &'a LocalModule,
    /// With the new calls, and with the new resources as empty ones.
    pub(super) code: ModuleCode,
    /// Each object with the positions of its call and its resource.
    pub(super) held: Vec<(ObjectId, usize, usize)>,
    wishes: HashMap<(usize, usize), Wish>,
    pub(super) arrivals: Vec<(Flat, usize, usize)>,
    root_variables: Vec<Variable>,
    /// The blocks as Landfall generated them, which tell its comments from people's.
    generated: String,
}

/// What a revision comes to.
pub struct Revised {
    pub code: ModuleCode,
    /// By their paths from the module's folder.
    pub files: Vec<FileChange>,
    /// The blocks of the calls that were there.
    pub call_blocks: Vec<String>,
    /// For each call, the files that it reads, by their paths from its root.
    pub call_files: Vec<Vec<FileChange>>,
    /// The resources that have got a `count`.
    pub counted: Vec<Address>,
    /// Each with the positions of its call and its resource. Its unit has its address under that call.
    pub arrivals: Vec<(Flat, usize, usize)>,
    /// The labels of the resources whose long texts no file can hold.
    pub left_inline: Vec<String>,
}

/// How the result is written.
pub struct Writing<'a> {
    pub extracts_files: bool,
    pub calls_share_a_root: bool,
    /// Whether a file is there already: in the module's folder, or else in the root of the call at this position.
    pub exists: &'a dyn Fn(Option<usize>, &str) -> bool,
}

impl Writing<'_> {
    pub(super) fn text_rules(&self) -> TextRules<'_> {
        TextRules {
            extracts_files: self.extracts_files,
            exists: self.exists,
        }
    }
}

impl<'a> Revision<'a> {
    pub fn new(module: &'a LocalModule, members: &[(&ObjectId, MemberPlace)]) -> Self {
        let held = members
            .iter()
            .map(|(id, place)| (ObjectId::clone(id), place.call, place.resource));
        Self {
            module,
            code: module.code.clone(),
            held: held.collect(),
            wishes: HashMap::new(),
            arrivals: Vec::new(),
            root_variables: Vec::new(),
            generated: String::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.wishes.is_empty() && self.code == self.module.code
    }

    /// Has a call give this flat block. `None` if it cannot be read.
    pub fn change(&mut self, place: MemberPlace, block: &str, variables: &[Variable]) -> Option<()> {
        let body = Scope::ROOT.body(&Reader::WITHOUT_FILES.only_resource(block)?.body);
        self.wishes.insert((place.resource, place.call), Wish::Body(body));
        self.root_variables.extend(variables.iter().cloned());
        Some(())
    }

    /// Adds to a resource's `ignore_changes` what the new block of one of its objects has and the last one had not.
    pub fn follow_lifecycle(&mut self, place: MemberPlace, last: &str, new: &str) {
        let [last, new] = [last, new].map(|block| Reader::WITHOUT_FILES.only_resource(block)?.lifecycle);
        let (known, new) = (ignored_by(last.as_ref()), new.as_ref());
        let added = ignored_by(new)
            .iter()
            .filter(|item| !known.iter().any(|it| it.value == item.value));
        ignore_too(&mut self.code.resources[place.resource], added);
    }

    /// `generated` is the object's last flat block.
    pub fn leave(&mut self, place: MemberPlace, generated: &str) {
        self.wishes.insert((place.resource, place.call), Wish::Absent);
        self.held
            .retain(|(_, call, resource)| (*call, *resource) != (place.call, place.resource));
        self.generated.push_str(generated);
    }

    pub(super) fn add_call(&mut self, call: Call) -> usize {
        self.code.calls.push(call);
        self.code.calls.len() - 1
    }

    /// Gives its position.
    pub(super) fn add_resource(&mut self, wanted: &Address, first: &Flat) -> usize {
        let is_taken = |label: &str| {
            self.code
                .position_of(&Address::new(&wanted.resource_type, label))
                .is_some()
        };
        self.code.resources.push(Resource {
            address: Address::new(&wanted.resource_type, &first_free(&wanted.label, is_taken)),
            comment: first.comment.clone(),
            switch: None,
            body: Vec::new(),
            depends_on: None,
            lifecycle: first.lifecycle.clone(),
        });
        self.code.resources.len() - 1
    }

    pub(super) fn arrive(&mut self, flat: Flat, call: usize, resource: usize) {
        ignore_too(
            &mut self.code.resources[resource],
            ignored_by(flat.lifecycle.as_ref()).iter(),
        );
        self.wishes.insert((resource, call), Wish::Body(flat.body.clone()));
        self.root_variables
            .extend(flat.unit.conversion.variables.iter().cloned());
        self.held.push((flat.id().clone(), call, resource));
        self.arrivals.push((flat, call, resource));
    }

    pub fn arriving(&self) -> impl Iterator<Item = &ObjectId> {
        self.arrivals.iter().map(|(flat, ..)| flat.id())
    }

    /// Fails with the address of a resource that cannot be made to give what is asked of it.
    pub fn finish(&self, writing: &Writing<'_>) -> Result<Revised, Address> {
        let (old, calls) = (&self.module.code, self.code.calls.len());
        let wish = |resource: usize, call: usize| self.wishes.get(&(resource, call)).cloned().unwrap_or(Wish::AsItIs);
        let of_resource = |resource: usize| (0..calls).map(|call| wish(resource, call)).collect();
        let address_of = |resource: usize| self.code.resources[resource].address.clone();
        let wishes = Wishes {
            each: (0..self.code.resources.len()).map(of_resource).collect(),
            resources: self
                .held
                .iter()
                .map(|(id, _, it)| (id.clone(), address_of(*it)))
                .collect(),
            root_variables: self.root_variables.iter().collect(),
        };
        let mut code = fit(&self.code, &wishes).map_err(|Unfit(resource)| address_of(resource))?;
        self.await_named(&mut code, &wishes.resources);
        self.drop_unused(&mut code);
        self.withdraw_root_variables(&mut code);
        writing
            .text_rules()
            .move_to_files(&mut code, old, writing.calls_share_a_root);

        // What counts is what the files will say, so they are read again.
        let wanted = wishes.spelt_out(&self.code);
        let addresses = self.code.resources.iter().map(|resource| &resource.address);
        let wanted: Vec<_> = addresses.zip(wanted.iter().map(Vec::as_slice)).collect();
        let mut unfit = self.wishes.keys().map(|(resource, _)| *resource).min().unwrap_or(0);
        for reprints in [false, true] {
            let texts = splice::texts(self.module, &code, &self.generated, reprints);
            let Some((read, texts)) = texts.and_then(|texts| Some((read_back(&texts, &code)?, texts))) else {
                continue;
            };
            match first_mismatch(&read, &wanted) {
                Some((resource, _)) => unfit = resource,
                None => return Ok(self.revised(code, texts, writing)),
            }
        }
        Err(address_of(unfit))
    }

    /// A new resource waits for those that it names where no reference can stand.
    fn await_named(&self, code: &mut ModuleCode, resources: &HashMap<ObjectId, Address>) {
        for position in self.module.code.resources.len()..code.resources.len() {
            let text = code.resource_text(&code.resources[position]);
            let own = self.arrivals.iter().filter(|(.., resource)| *resource == position);
            let named = own
                .flat_map(|(flat, ..)| &flat.named)
                .filter_map(|id| resources.get(id));
            let is_referred_to = |it: &&Address| text.contains(&format!("{it}.")) || text.contains(&format!("{it}["));
            let awaited: BTreeSet<_> = named.filter(|it| !is_referred_to(it)).collect();
            code.resources[position].depends_on = depends_on(awaited.into_iter());
        }
    }

    /// Drops the resources that their last object has just left, and the variables that nothing reads any more.
    fn drop_unused(&self, code: &mut ModuleCode) {
        if code.has_other_callers {
            return;
        }
        let read_before: HashSet<_> = self
            .module
            .code
            .resources
            .iter()
            .flat_map(Resource::variables)
            .collect();
        let left: BTreeSet<_> = self
            .wishes
            .iter()
            .filter(|(_, it)| matches!(it, Wish::Absent))
            .map(|(it, _)| it.0)
            .collect();
        for position in left.into_iter().rev() {
            let (resource, none) = (&code.resources[position], HashMap::new());
            let is_off =
                (0..code.calls.len()).all(|call| code.scope(call, &none).has_instance(resource) == Some(false));
            let address = resource.address.to_string();
            let is_named = code
                .resources
                .iter()
                .any(|other| code.resource_text(other).contains(&address));
            if is_off && !is_named && !code.named_elsewhere.contains(&address) {
                code.resources.remove(position);
            }
        }
        let read: HashSet<_> = code.resources.iter().flat_map(Resource::variables).collect();
        let is_unused = |name: &String| {
            let was_in_use = read_before.contains(name) || self.module.code.input(name).is_none();
            was_in_use && !read.contains(name) && !code.named_elsewhere.contains(&format!("var.{name}"))
        };
        let unused: Vec<_> = code
            .inputs
            .iter()
            .map(|input| input.name.clone())
            .filter(is_unused)
            .collect();
        code.inputs.retain(|input| !unused.contains(&input.name));
        for call in &mut code.calls {
            call.arguments.retain(|(name, _)| !unused.contains(name));
        }
    }

    /// An argument that its call has just stopped using must not go on reading a Secret or a key that has gone.
    fn withdraw_root_variables(&self, code: &mut ModuleCode) {
        let in_use = |code: &ModuleCode, call: usize| -> HashSet<_> {
            let none = HashMap::new();
            let scope = code.scope(call, &none);
            code.resources
                .iter()
                .flat_map(|it| scope.variables_in_use(it))
                .collect()
        };
        for call in 0..self.module.code.calls.len() {
            let unused = &(&in_use(&self.module.code, call) - &in_use(code, call)) - &code.read_elsewhere;
            for name in unused {
                let is_required = code
                    .input(&name)
                    .is_some_and(|input| input.default != Some(Term::Literal(null())));
                if code.calls[call]
                    .argument(&name)
                    .is_some_and(|it| !it.variables().is_empty())
                {
                    code.calls[call].set(&name, is_required.then(|| Term::Literal(null())));
                }
            }
        }
    }

    fn revised(&self, code: ModuleCode, texts: Texts, writing: &Writing<'_>) -> Revised {
        let old = &self.module.code;
        let change = |(name, text): (String, String)| {
            let before = self.module.files.get(&name).cloned();
            let after = match &before {
                Some(raw) if normalised(raw) == text => Some(raw.clone()),
                _ if text.trim().is_empty() => None,
                Some(raw) => Some(restored(raw, &text)),
                None => Some(text),
            };
            FileChange::new(name, before, after)
        };
        let mut files: Vec<_> = texts.files.into_iter().map(change).collect();
        files.extend(changed_files(files_read(&code, None), &files_read(old, None)));
        let of_calls: Files = (0..old.calls.len())
            .flat_map(|call| files_read(old, Some(call)))
            .collect();
        let files_of = |call: usize| {
            let is_in_that_root = writing.calls_share_a_root || call < old.calls.len();
            let before = if is_in_that_root { &of_calls } else { &Files::new() };
            changed_files(files_read(&code, Some(call)), before)
        };
        let placed = |(flat, call, resource): &(Flat, usize, usize)| {
            let (mut flat, resource) = (flat.clone(), code.position_of(&self.code.resources[*resource].address)?);
            flat.unit.conversion.address = LocalModule::address(&code, *call, resource);
            Some((flat, *call, resource))
        };
        Revised {
            files,
            call_blocks: texts.calls,
            call_files: (0..code.calls.len()).map(files_of).collect(),
            counted: splice::newly_counted(old, &code),
            arrivals: self.arrivals.iter().filter_map(placed).collect(),
            left_inline: writing.text_rules().left_inline(&code),
            code,
        }
    }
}

pub(super) fn changed_files(after: Files, before: &Files) -> Vec<FileChange> {
    let change = |(path, text): (String, String)| FileChange::new(path.clone(), before.get(&path).cloned(), Some(text));
    after.into_iter().map(change).collect()
}

/// The trees of the texts, with the new calls of `code`, and with the files that it reads.
fn read_back(texts: &Texts, code: &ModuleCode) -> Option<ModuleCode> {
    let files = files_read(code, None);
    let reader = Reader {
        file: &|path| files.get(path).cloned(),
    };
    let mut read = reader.module(texts.files.values().map(String::as_str))?;
    for (position, block) in texts.calls.iter().enumerate() {
        let files = files_read(code, Some(position));
        let reader = Reader {
            file: &|path| files.get(path).cloned(),
        };
        read.calls.push(reader.call(block)?);
    }
    read.calls.extend(code.calls[texts.calls.len()..].iter().cloned());
    Some(read)
}

fn ignored_by(lifecycle: Option<&Node>) -> &[Node] {
    let rules = lifecycle.map_or(&[][..], |it| it.value.children());
    let rule = rules.iter().find(|rule| rule.name == "ignore_changes");
    rule.map_or(&[], |rule| rule.value.children())
}

/// Terraform takes no expression there, so what one call must ignore, all do.
fn ignore_too<'a>(resource: &mut Resource, attributes: impl Iterator<Item = &'a Node>) {
    let known = ignored_by(resource.lifecycle.as_ref());
    let mut missing: Vec<_> = attributes
        .filter(|new| !known.iter().any(|it| it.value == new.value))
        .cloned()
        .collect();
    if missing.is_empty() {
        return;
    }
    let lifecycle = resource.lifecycle.get_or_insert(Node::block("lifecycle", Vec::new()));
    let Expr::Block(rules) = &mut lifecycle.value else {
        return;
    };
    match rules
        .iter_mut()
        .find(|rule| rule.name == "ignore_changes")
        .map(|rule| &mut rule.value)
    {
        Some(Expr::List(items)) => items.append(&mut missing),
        Some(_) => {}
        None => rules.push(Node::new("ignore_changes", Expr::List(missing))),
    }
}
