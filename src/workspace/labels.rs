//! Short, stable Terraform labels that clash with nothing in the folder.

use std::collections::{BTreeSet, HashMap, HashSet};

use heck::ToSnakeCase;

use super::block_key::BlockKey;
use super::{Record, Workspace, WorkspaceError, root_of};
use crate::config::{LabelStyle, Layout};
use crate::convert::{Label, names_a_kind};
use crate::diagnostic::Decisions;
use crate::hcl::is_identifier;
use crate::object::{ObjectId, first_free, first_free_from, snake};
use crate::provider::kind_of_type;
use crate::terraform::Address;

/// A namespace with one of these words in its name is taken to have siblings that hold the same names.
const ENVIRONMENTS: [&str; 18] = [
    "prod",
    "production",
    "prd",
    "live",
    "preprod",
    "staging",
    "stage",
    "stg",
    "uat",
    "qa",
    "test",
    "testing",
    "integration",
    "sandbox",
    "preview",
    "canary",
    "dev",
    "development",
];

/// The labels of the recorded objects and of those that are about to be added.
pub struct Labels {
    layout: Layout,
    /// What is in the root of the CRDs, or about to be.
    applied_first: HashSet<ObjectId>,
    style: LabelStyle,
    /// Where other branches may add to the folder too: the only namespace that it has so far, if there is just one.
    shared_home: Option<Option<String>>,
    given: HashMap<ObjectId, Label>,
    /// With the object that has each, or none for someone else's block.
    taken: HashMap<Key, Option<ObjectId>>,
}

/// A root, and a name in it.
type Key = (String, Name);

#[derive(PartialEq, Eq, Hash)]
enum Name {
    /// The label of a typed resource, under its old type or its current one.
    Typed {
        kind: String,
        label: String,
    },
    /// The label of a resource whose type takes any kind.
    General(String),
    Variable(String),
}

impl Labels {
    pub fn new(
        workspace: &Workspace,
        ids: &[&ObjectId],
        decisions: &Decisions,
        layout: Layout,
        newly_first: &BTreeSet<ObjectId>,
        style: LabelStyle,
    ) -> Result<Self, WorkspaceError> {
        let record = &workspace.record;
        let mut labels = Self {
            layout,
            applied_first: record.applied_first.union(newly_first).cloned().collect(),
            style,
            shared_home: workspace.is_tracked.then(|| only_namespace(record)),
            given: HashMap::new(),
            taken: HashMap::new(),
        };
        for (path, root) in &workspace.roots {
            let names = root.blocks.keys().filter_map(Name::of_block);
            labels.taken.extend(names.map(|name| ((path.clone(), name), None)));
        }
        // First the addresses in use, and only then the ones that each object would have in another form.
        for (id, address) in &record.resources {
            let name = labels.key(id, names_a_kind(&address.resource_type), &address.label);
            labels.taken.insert(name, Some(id.clone()));
        }
        for (id, stem) in &record.stems {
            labels.taken.insert(labels.variable_key(id, stem), Some(id.clone()));
        }
        for (id, address) in &record.resources {
            let short = address
                .label
                .strip_prefix(&(kind_words(id) + "_"))
                .filter(|short| !names_a_kind(&address.resource_type) && is_identifier(short));
            let mut label = labels.free_label(id, short.unwrap_or(&address.label), &mut HashMap::new());
            *(if names_a_kind(&address.resource_type) {
                &mut label.typed
            } else {
                &mut label.general
            }) = address.label.clone();
            label.stem = record.stems.get(id).cloned().unwrap_or(label.stem);
            labels.give(id, label);
        }

        let mut new: Vec<_> = ids.iter().filter(|id| !labels.given.contains_key(id)).collect();
        // Of names that become alike, the one that needed least changing keeps the plain label.
        new.sort_by_cached_key(|id| {
            (
                id.name
                    .contains(|c: char| !c.is_ascii_lowercase() && !c.is_ascii_digit() && c != '-'),
                **id,
            )
        });
        let mut homes: HashMap<Key, HashSet<&str>> = HashMap::new();
        for id in record.resources.keys().chain(new.iter().map(|id| **id)) {
            homes
                .entry(labels.key(id, true, &snake(&id.name)))
                .or_default()
                .insert(&id.namespace);
        }
        let mut tried = HashMap::new();
        for id in new {
            let is_shared = homes[&labels.key(id, true, &snake(&id.name))].len() > 1;
            let words = labels.words(id, is_shared);
            labels.give(id, labels.free_label(id, &words, &mut tried));
        }
        for (id, chosen) in decisions
            .objects
            .iter()
            .filter_map(|(id, decided)| Some((id, decided.label.as_ref()?)))
        {
            if let Some(label) = labels.given.get(id).cloned() {
                labels.check(workspace, id, chosen)?;
                labels.give(
                    id,
                    Label {
                        typed: chosen.clone(),
                        general: chosen.clone(),
                        ..label
                    },
                );
            }
        }
        Ok(labels)
    }

    /// An object that was not among the ids gets the label that it would have if it were added alone.
    pub fn of(&self, id: &ObjectId, decisions: &Decisions) -> Label {
        self.given.get(id).cloned().unwrap_or_else(|| {
            let label = self.free_label(id, &self.words(id, false), &mut HashMap::new());
            decisions.of(id).label.as_ref().map_or(label.clone(), |chosen| Label {
                typed: chosen.clone(),
                general: chosen.clone(),
                ..label
            })
        })
    }

    /// Whether the user may give the object this label.
    pub fn check(&self, workspace: &Workspace, id: &ObjectId, label: &str) -> Result<(), WorkspaceError> {
        let root = workspace.roots.get(&self.root_of(id));
        let current = workspace.record.resources.get(id);
        let is_own = current.is_some_and(|current| {
            current.label == label
                || root.is_some_and(|root| {
                    root.moves
                        .chain(Address {
                            label: label.into(),
                            ..current.clone()
                        })
                        .any(|to| to == *current)
                })
        });
        let problem = if !is_identifier(label) {
            "a label starts with a letter or _, and holds only letters, digits, _ and -"
        } else if !is_own
            && [true, false]
                .into_iter()
                .any(|typed| self.is_taken(&self.key(id, typed, label), id))
        {
            "another block has that label"
        } else {
            return Ok(());
        };
        Err(WorkspaceError::BadLabel {
            object: id.to_string(),
            address: format!("`{label}`"),
            problem,
        })
    }

    /// A label for a recorded object that is imported anew, and so cannot keep its address.
    pub fn another_label(&mut self, id: &ObjectId, stem: &str) -> String {
        let is_taken = |label: &str| {
            [true, false]
                .iter()
                .any(|typed| self.taken.contains_key(&self.key(id, *typed, label)))
        };
        let label = first_free(stem, is_taken);
        self.taken.insert(self.key(id, false, &label), Some(id.clone()));
        label
    }

    /// Gives the object another start for the names of its variables.
    pub fn change_stem(&mut self, id: &ObjectId) {
        let Some(label) = self.given.get(id).cloned() else {
            return;
        };
        let stem = first_free(&label.stem, |stem| {
            self.taken.contains_key(&self.variable_key(id, stem))
        });
        self.give(id, Label { stem, ..label });
    }

    /// What a new label is made of. `is_shared` tells whether another namespace of the root has the same name.
    fn words(&self, id: &ObjectId, is_shared: bool) -> String {
        let has_namespace = match self.style {
            // The root says it already.
            _ if self.layout == Layout::Roots => false,
            LabelStyle::Namespace => true,
            LabelStyle::Environment => is_shared || names_an_environment(&id.namespace) || self.may_have_twin(id),
            LabelStyle::Short => is_shared,
        };
        if has_namespace {
            snake(&format!("{}_{}", id.namespace, id.name))
        } else {
            snake(&id.name)
        }
    }

    /// Whether another branch could take the same name from another namespace.
    fn may_have_twin(&self, id: &ObjectId) -> bool {
        let home = self.shared_home.as_ref();
        home.is_some_and(|home| home.as_ref() != Some(&id.namespace))
    }

    fn root_of(&self, id: &ObjectId) -> String {
        root_of(id, self.layout, self.applied_first.contains(id))
    }

    fn key(&self, id: &ObjectId, typed: bool, label: &str) -> Key {
        let name = match typed {
            true => Name::Typed {
                kind: id.kind.clone(),
                label: label.into(),
            },
            false => Name::General(label.into()),
        };
        (self.root_of(id), name)
    }

    fn variable_key(&self, id: &ObjectId, stem: &str) -> Key {
        (self.root_of(id), Name::Variable(stem.into()))
    }

    fn is_taken(&self, key: &Key, asking: &ObjectId) -> bool {
        self.taken
            .get(key)
            .is_some_and(|holder| holder.as_ref() != Some(asking))
    }

    /// `tried` has the number that each name was last given, so that many alike names do not each start from 1.
    fn free_label(&self, id: &ObjectId, words: &str, tried: &mut HashMap<Key, usize>) -> Label {
        let general = format!("{}_{words}", kind_words(id)).trim_end_matches('_').to_owned();
        let mut free = |stem: &str, key: &dyn Fn(&str) -> Key| {
            let number = tried.entry(key(stem)).or_insert(1);
            let (name, found) = first_free_from(*number, stem, |name| self.is_taken(&key(name), id));
            *number = found;
            name
        };
        Label {
            typed: free(if is_identifier(words) { words } else { &general }, &|label| {
                self.key(id, true, label)
            }),
            stem: free(&general, &|stem| self.variable_key(id, stem)),
            general: free(&general, &|label| self.key(id, false, label)),
        }
    }

    fn give(&mut self, id: &ObjectId, label: Label) {
        let variable = self.variable_key(id, &label.stem);
        for key in [
            self.key(id, true, &label.typed),
            self.key(id, false, &label.general),
            variable,
        ] {
            self.taken.insert(key, Some(id.clone()));
        }
        self.given.insert(id.clone(), label);
    }
}

impl Name {
    fn of_block(key: &BlockKey) -> Option<Self> {
        match key {
            BlockKey::Variable(name) => Some(Self::Variable(name.clone())),
            BlockKey::Resource(address) | BlockKey::Moved(address) | BlockKey::Removed(address) => {
                address.form().filter(|_| address.modules.is_empty())?;
                let label = address.label.clone();
                Some(match kind_of_type(&address.resource_type) {
                    Some((_, kind)) => Self::Typed {
                        kind: kind.into(),
                        label,
                    },
                    None => Self::General(label),
                })
            }
            _ => None,
        }
    }
}

/// Such as `prod`, `shop-staging` or `dev2`.
fn names_an_environment(namespace: &str) -> bool {
    let mut words = namespace.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| ENVIRONMENTS.contains(&word))
}

/// As the typed resources spell a kind, and fit to start a label.
pub fn kind_words(id: &ObjectId) -> String {
    let words = if id.is_crd() {
        "crd".into()
    } else {
        snake(&id.kind.to_snake_case())
    };
    if is_identifier(&words) {
        words
    } else {
        format!("_{words}")
    }
}

fn only_namespace(record: &Record) -> Option<String> {
    let mut namespaces = record
        .resources
        .keys()
        .map(|id| &id.namespace)
        .filter(|it| !it.is_empty());
    let first = namespaces.next()?;
    namespaces.all(|other| other == first).then(|| first.clone())
}
