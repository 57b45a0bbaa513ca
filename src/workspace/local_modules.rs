//! The modules that `landfall module` wrote, as they are on disk now, and the objects that their calls hold.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use super::base::Base;
use super::block_key::BlockKey;
use super::module_code::{Call, ModuleCode, Reader, Scope, group_in, kind_of, metadata, with_first_index};
use super::root::Root;
use super::{Workspace, WorkspaceError, scaffold};
use crate::files::{FileChange, may_be_written, read, restored};
use crate::hcl::{Node, Selector, outline};
use crate::object::{ObjectId, snake};
use crate::terraform::{Address, is_local_source};

#[derive(Clone, Default)]
pub struct LocalModule {
    /// From the root that calls it, and ending in a slash.
    pub path: String,
    pub code: ModuleCode,
    /// By name, as they are on disk.
    pub files: BTreeMap<String, String>,
    /// The block of each call, as it is on disk.
    pub call_blocks: Vec<String>,
}

/// An object that a call holds.
pub struct Member {
    pub address: Address,
    /// `None` where Landfall cannot follow the call or the resource, as with a `for_each`.
    pub place: Option<MemberPlace>,
    /// What the call gives its resource. `None` also where its switch is off.
    pub body: Option<Vec<Node>>,
    /// The start of the names of its variables, if it has any.
    pub stem: Option<String>,
}

/// Positions among the folder's modules, and in that one's code.
#[derive(Clone, Copy)]
pub struct MemberPlace {
    pub module: usize,
    pub call: usize,
    pub resource: usize,
}

impl LocalModule {
    /// The address of a resource's instance under a call.
    pub fn address(code: &ModuleCode, call: usize, resource: usize) -> Address {
        let resource = &code.resources[resource];
        Address {
            modules: vec![(code.calls[call].name.clone(), None)],
            key: resource.switch.as_ref().map(|_| Selector::Index(0)),
            ..resource.address.clone()
        }
    }

    /// `None` for a module that Landfall cannot read whole, or must not write to.
    fn read(folder: &Path, path: String) -> Result<Option<Self>, WorkspaceError> {
        if !may_be_written(&format!("{path}main.tf")) {
            return Ok(None);
        }
        let root = Root::read(folder, path.clone(), &Base::default())?;
        let reader = Reader {
            file: &|name| file_within(&folder.join(&path), name),
        };
        let code = reader.module(root.files.values().map(|file| file.text.as_str()));
        let files = root.files.iter().map(|(name, file)| (name.clone(), file.raw.clone()));
        Ok(code.filter(|_| root.json_files.is_empty()).map(|code| Self {
            files: files.collect(),
            code: ModuleCode {
                has_other_callers: path.starts_with("../"),
                ..code
            },
            path,
            call_blocks: Vec::new(),
        }))
    }
}

fn file_within(folder: &Path, path: &str) -> Option<String> {
    let is_inside = Path::new(path)
        .components()
        .all(|it| matches!(it, Component::Normal(_)));
    is_inside.then(|| read(&folder.join(path)).ok().flatten())?
}

/// The folder of a local module, from its caller's.
fn path_of(source: &str) -> Option<String> {
    let parts = Path::new(source).components().filter(|it| *it != Component::CurDir);
    let path = PathBuf::from_iter(parts).to_str()?.replace('\\', "/");
    is_local_source(source).then(|| path + "/")
}

impl Workspace {
    pub(super) fn read_modules(&mut self) -> Result<(), WorkspaceError> {
        let Some(root) = self.roots.get("").filter(|_| !self.record.modules.is_empty()) else {
            return Ok(());
        };
        let reader = Reader {
            file: &|name| file_within(&self.folder, name),
        };
        let mut callers: BTreeMap<String, Vec<(Option<Call>, &str)>> = BTreeMap::new();
        for (_, entry, _) in root.entries().filter(|(_, entry, _)| entry.name == "module") {
            let block = entry
                .labels
                .first()
                .and_then(|name| root.block(&BlockKey::Module(name.clone())));
            if let Some((path, block)) = entry.text("source").and_then(path_of).zip(block) {
                callers.entry(path).or_default().push((reader.call(block), block));
            }
        }
        let mut modules = Vec::new();
        for (path, calls) in callers {
            let Some(mut module) = LocalModule::read(&self.folder, path)? else {
                continue;
            };
            for (call, block) in calls {
                module.code.has_other_callers |= call.is_none();
                module.call_blocks.extend(call.as_ref().map(|_| block.to_owned()));
                module.code.calls.extend(call);
            }
            modules.push(module);
        }
        self.modules = modules;
        self.members = self.find_members();
        Ok(())
    }

    /// People rename labels and calls, so an object is looked for by what the calls evaluate to.
    fn find_members(&self) -> HashMap<ObjectId, Member> {
        let mut instances = HashMap::new();
        let mut by_identity = HashMap::new();
        for (module, LocalModule { code, .. }) in self.modules.iter().enumerate() {
            for call in 0..code.calls.len() {
                let names = code.names(call);
                let scope = code.scope(call, &names);
                for (resource, tree) in code.resources.iter().enumerate() {
                    if scope.has_instance(tree).is_none() {
                        continue;
                    }
                    let address = LocalModule::address(code, call, resource);
                    let in_full = Scope {
                        keeps_own_templates: false,
                        ..scope
                    };
                    let identity = in_full.instance(tree).and_then(|body| identity_of(&address, &body));
                    by_identity.extend(identity.map(|identity| (identity, address.block())));
                    let place = MemberPlace { module, call, resource };
                    instances.insert(address.block(), (address, place, scope.instance(tree)));
                }
            }
        }
        let member = |id: &ObjectId| {
            let recorded = self.recorded_module_address(id);
            let evaluated = by_identity.get(id);
            let block = evaluated.cloned().or(recorded.as_ref().map(Address::block))?;
            let (address, place, body) = match instances.remove(&block) {
                Some((address, place, body)) => (address, Some(place), body),
                None => (recorded?, None, None),
            };
            let stem = self
                .record
                .stems
                .get(id)
                .cloned()
                .or_else(|| self.stem_by_description(id));
            Some((
                id.clone(),
                Member {
                    address,
                    place,
                    body,
                    stem,
                },
            ))
        };
        self.record.modules.keys().filter_map(member).collect()
    }

    /// Where the record has the object, also under a call that people have renamed with a `moved` block.
    fn recorded_module_address(&self, id: &ObjectId) -> Option<Address> {
        let (recorded, root) = (self.record.modules.get(id)?, self.roots.get("")?);
        let mut addresses = root.moves.chain(recorded.clone());
        addresses.find(|address| self.inventory.at("", &address.block()).is_some())
    }

    /// Not every record has the stems of a module's objects. Their variables say whose they are.
    fn stem_by_description(&self, id: &ObjectId) -> Option<String> {
        let whose = format!(" of {id}");
        self.base.variables("").find_map(|name| {
            let block = self
                .base
                .get("", &BlockKey::Variable(name.into()))
                .filter(|it| it.contains(&whose))?;
            let entries = outline(block).ok()?;
            let (field, keys) = entries.first()?.text("description")?.split_once(&whose)?;
            let stem = match (field, keys) {
                ("Values", keys) if keys.starts_with(':') => name,
                ("Base64 values", keys) if keys.starts_with(':') => name.strip_suffix("_base64")?,
                (field, "") => {
                    let words = snake(field.trim_end_matches(".value"));
                    let mut cuts = name.match_indices('_').map(|(at, _)| name.split_at(at));
                    cuts.find(|(_, ending)| words.ends_with(ending))?.0
                }
                _ => return None,
            };
            Some(stem.to_owned())
        })
    }

    /// Whether an export has given the object a block, or a place in a module.
    pub fn holds(&self, id: &ObjectId) -> bool {
        self.record.resources.contains_key(id) || self.member(id).is_some()
    }

    /// All those objects.
    pub fn held(&self) -> impl Iterator<Item = &ObjectId> {
        let members = self.record.modules.keys().filter(|id| self.member(id).is_some());
        self.record.resources.keys().chain(members)
    }

    pub fn member(&self, id: &ObjectId) -> Option<&Member> {
        self.members.get(id).filter(|_| !self.record.resources.contains_key(id))
    }

    /// The files of the folder's own root that name one of these blocks, which have got a `count`.
    pub fn files_with_first_index<'a>(&'a self, counted: &'a [Address]) -> impl Iterator<Item = FileChange> + 'a {
        let files = self.roots.get("").into_iter().flat_map(|root| &root.files);
        files.filter_map(|(name, file)| {
            let after = restored(&file.raw, &with_first_index(&file.text, counted)?);
            Some(FileChange::new(name.clone(), Some(file.raw.clone()), Some(after)))
        })
    }

    /// The file that overrides the object's block, and that would be left without it.
    pub fn override_of(&self, id: &ObjectId) -> Option<&str> {
        let (address, root) = (
            self.record.resources.get(id)?,
            self.roots.get(&self.record.root_of(id))?,
        );
        root.file_overriding(address)
    }

    /// The objects of one module, each with its place.
    pub fn members_of(&self, module: usize) -> Vec<(&ObjectId, MemberPlace)> {
        let placed = self
            .record
            .modules
            .keys()
            .filter_map(|id| Some((id, self.member(id)?.place?)));
        placed.filter(|(_, place)| place.module == module).collect()
    }
}

fn identity_of(address: &Address, body: &[Node]) -> Option<ObjectId> {
    let (group, kind) = (group_in(address, body)?, kind_of(address, body)?);
    let namespace = metadata(body, "namespace").unwrap_or_default();
    Some(ObjectId::new(group, kind, namespace, metadata(body, "name")?))
}

/// What a module needs where no root's `.gitattributes` covers it.
pub fn git_attributes(folder: &Path, module: &str) -> Result<FileChange, WorkspaceError> {
    let (name, rules) = scaffold::GIT_FILES[1];
    let path = format!("{module}{name}");
    let before = read(&folder.join(&path))?;
    let after = scaffold::with_rules(before.as_deref(), rules);
    Ok(FileChange::new(path, before, Some(after)))
}
