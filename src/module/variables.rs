//! Gathering the sites where environments differ into as few variables as say the truth.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::extras::PAIR;
use super::forms::Group;
use super::interpolation::Anchors;
use super::naming::{self, Topic};
use super::template::{Site, SiteRole};
use super::{Adjustment, ModuleError};
use crate::hcl::{Expr, Node, placeholder, print, variables_in};
use crate::schema::canonical_quantity;
use crate::workspace::module_code::{Input, ModuleCode, Scope, has_code, null};

/// In a table, for what an environment does not have.
pub const ABSENT: &str = "-";

/// A text of this length is the same in two fields by design, and not by chance.
const DISTINCTIVE: usize = 8;

/// The same setting with the same values in this many places is one decision, whatever the values are.
const NO_COINCIDENCE: usize = 3;

/// Finds a variable again after an adjustment: by an anchor's name, or by the place of one of its sites.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct VariableKey(String);

/// An input of the module.
pub struct Variable {
    pub key: VariableKey,
    pub name: String,
    pub description: String,
    pub r#type: String,
    pub is_sensitive: bool,
    /// The first resource that reads it.
    pub resource: usize,
    /// How many fields it sets.
    pub fields: usize,
    pub(super) default: Option<Expr>,
    /// What each call gives it. `None` leaves it at its default.
    pub(super) arguments: Vec<Option<Expr>>,
}

/// Where a site gets its value.
#[derive(Clone)]
pub(super) enum Binding {
    Variable(usize),
    /// A text with placeholders, and the variable of each anchor that has one.
    Pattern(String, Vec<Option<usize>>),
}

pub(super) struct Variables {
    pub all: Vec<Variable>,
    pub sites: Vec<Site>,
    pub bindings: Vec<Binding>,
}

/// Sites that one variable will serve.
struct SiteSet {
    sites: Vec<usize>,
    values: Vec<Option<Expr>>,
}

impl Variables {
    pub fn of(
        mut sites: Vec<Site>,
        groups: &[Group],
        anchors: &Anchors,
        adjustments: &[Adjustment],
    ) -> Result<Self, ModuleError> {
        let topics: Vec<_> = sites.iter().map(|site| Topic::of(site, groups)).collect();
        let keys: Vec<_> = topics.iter().map(|topic| VariableKey(topic.place.clone())).collect();
        let mut sets = gather(&sites, &topics, groups);
        for adjustment in adjustments {
            adjust(adjustment, &mut sets, &mut sites, &keys, anchors)?;
        }
        sets.sort_by_key(|set| set.sites[0]);

        let mut all = Vec::new();
        let mut of_anchor = Vec::new();
        for (position, anchor) in anchors.0.iter().enumerate() {
            let users: Vec<_> = sites.iter().filter(|site| uses_anchor(site, position)).collect();
            of_anchor.push(users.first().map(|_| all.len()));
            all.extend(users.first().map(|first| Variable {
                key: VariableKey(anchor.name.into()),
                name: anchor.name.into(),
                description: anchor.description.into(),
                r#type: "string".into(),
                is_sensitive: false,
                resource: first.group,
                fields: users.len(),
                default: None,
                arguments: anchor.values.iter().cloned().map(Expr::Text).map(Some).collect(),
            }));
        }
        let by_pattern = |site: &Site| Binding::Pattern(site.pattern.clone().unwrap_or_default(), of_anchor.clone());
        let mut bindings: Vec<_> = sites.iter().map(by_pattern).collect();

        let topics_of = |set: &SiteSet| set.sites.iter().map(|site| &topics[*site]).collect();
        let subjects: Vec<Vec<_>> = sets.iter().map(topics_of).collect();
        let taken: Vec<_> = anchors.0.iter().map(|anchor| anchor.name).collect();
        let names = naming::names(&subjects, &taken);
        for ((set, topics), name) in sets.iter().zip(&subjects).zip(names) {
            for site in &set.sites {
                bindings[*site] = Binding::Variable(all.len());
            }
            let first = set.sites[0];
            let default = set.default(&sites);
            let argument = |value: &Option<Expr>| value.clone().filter(|value| Some(value) != default.as_ref());
            let is_typed = set.sites.iter().all(|site| groups[sites[*site].group].is_typed());
            let root_variables = set.root_variables(&sites, groups);
            all.push(Variable {
                key: keys[first].clone(),
                name,
                description: naming::description(topics),
                r#type: type_of(
                    set.values.iter().flatten(),
                    &root_variables,
                    sites[first].role,
                    is_typed,
                )
                .into(),
                is_sensitive: root_variables.iter().any(|variable| variable.is_sensitive),
                resource: sites[first].group,
                fields: set.sites.len(),
                arguments: set.values.iter().map(argument).collect(),
                default,
            });
        }
        rename(&mut all, adjustments)?;
        Ok(Self { all, sites, bindings })
    }
}

fn uses_anchor(site: &Site, anchor: usize) -> bool {
    site.pattern.as_ref().is_some_and(|it| it.contains(placeholder(anchor)))
}

/// Sites share a variable where their values agree, and that is no accident.
fn gather(sites: &[Site], topics: &[Topic], groups: &[Group]) -> Vec<SiteSet> {
    let in_all: HashSet<_> = groups
        .iter()
        .filter(|it| it.is_everywhere())
        .map(|it| &it.name)
        .collect();
    let mut sets: Vec<SiteSet> = Vec::new();
    let mut by_bond: HashMap<(SiteRole, String, usize, String), Vec<usize>> = HashMap::new();
    // The sites that the most environments have come first, so that the others can join them.
    let mut order: Vec<_> = (0..sites.len()).filter(|site| sites[*site].pattern.is_none()).collect();
    order.sort_by_key(|site| sites[*site].values.iter().filter(|value| value.is_none()).count());
    // The items of one list count as one setting.
    let subject_of = |site: usize| match (&topics[site].list, sites[site].role) {
        (Some(list), SiteRole::Switch) => format!("{} {list}", sites[site].group),
        _ => topics[site].subject.clone(),
    };
    let setting_of = |site: usize| {
        (
            subject_of(site),
            Vec::from_iter(sites[site].values.iter().map(|it| it.as_ref().map(one_line))),
        )
    };
    let mut repeats: HashMap<_, usize> = HashMap::new();
    for site in &order {
        *repeats.entry(setting_of(*site)).or_default() += 1;
    }
    for position in order {
        let (site, own) = (&sites[position], SiteSet::alone(position, sites));
        let is_policy = !site.path.is_empty() && repeats[&setting_of(position)] >= NO_COINCIDENCE;
        let as_policy = is_policy.then(|| format!("every {}", subject_of(position)));
        let by_itself = bond(site, &topics[position], &groups[site.group], &in_all);
        let is_item = site.role == SiteRole::Switch && !topics[position].list.iter().any(|it| it.contains("volume"));
        let Some(bond) = (if is_item {
            as_policy.or(by_itself)
        } else {
            by_itself.or(as_policy)
        }) else {
            sets.push(own);
            continue;
        };
        let key_in = |(environment, value): (usize, &Option<Expr>)| {
            Some((site.role, bond.clone(), environment, one_line(value.as_ref()?)))
        };
        let keys: Vec<_> = site.values.iter().enumerate().filter_map(key_in).collect();
        let candidates = keys.first().and_then(|key| by_bond.get(key)).into_iter().flatten();
        match candidates.copied().find(|known| sets[*known].agrees_with(&own)) {
            Some(known) => sets[known].take_in(own),
            None => {
                for key in keys {
                    by_bond.entry(key).or_default().push(sets.len());
                }
                sets.push(own);
            }
        }
    }
    sets
}

/// What another site must share with this one, beside its values. `None` for a setting that is its own in any case.
fn bond(site: &Site, topic: &Topic, group: &Group, names_in_all: &HashSet<&String>) -> Option<String> {
    if site.role == SiteRole::Switch {
        return match &topic.item {
            // Such as a Deployment and the Service of its name.
            _ if site.path.is_empty() => (!names_in_all.contains(&group.name)).then(|| group.name.clone()),
            // Such as a volume and its mount.
            Some(item) => Some(format!("{} {item}", site.group)),
            None => None,
        };
    }
    if site.role == SiteRole::Extras {
        // Such as the same variables in the containers of several workloads.
        return Some(topic.subject.clone());
    }
    let mut shortest = usize::MAX;
    for value in site.values.iter().flatten().filter(|value| **value != null()) {
        let Expr::Text(text) = value else { return None };
        let is_amount = canonical_quantity(text).is_some() || text.ends_with('%');
        if is_amount || text.parse::<bool>().is_ok() {
            return None;
        }
        shortest = shortest.min(text.len());
    }
    // Two containers' `IfNotPresent` and `Always` are long words, and still settings of their own.
    let is_word = |value: &Expr| matches!(value, Expr::Text(text) if text.chars().all(char::is_alphabetic));
    match shortest >= DISTINCTIVE && !site.values.iter().flatten().any(is_word) {
        true => Some(String::new()),
        false => topic.is_users_word.then(|| topic.subject.clone()),
    }
}

fn adjust(
    adjustment: &Adjustment,
    sets: &mut Vec<SiteSet>,
    sites: &mut [Site],
    keys: &[VariableKey],
    anchors: &Anchors,
) -> Result<(), ModuleError> {
    let position_of = |key: &VariableKey| {
        let has_key = |set: &SiteSet| set.sites.iter().any(|site| keys[*site] == *key);
        sets.iter().position(has_key)
    };
    let refuse = |why: &str| Err(ModuleError::Refused(why.into()));
    match adjustment {
        Adjustment::Split(key) => {
            let freed = match anchors.0.iter().position(|anchor| anchor.name == key.0) {
                Some(anchor) => (0..sites.len())
                    .filter(|site| uses_anchor(&sites[*site], anchor))
                    .collect(),
                None => position_of(key).map_or(Vec::new(), |position| sets.remove(position).sites),
            };
            for site in freed {
                sites[site].pattern = None;
                sets.push(SiteSet::alone(site, sites));
            }
        }
        Adjustment::Join(first, second) => {
            if anchors.0.iter().any(|it| it.name == first.0 || it.name == second.0) {
                return refuse("a variable that names are built from cannot be joined; split it first");
            }
            let found = position_of(first).zip(position_of(second));
            let Some((one, other)) = found.filter(|(one, other)| one != other) else {
                return Ok(());
            };
            let [first_role, second_role] = [one, other].map(|set| sites[sets[set].sites[0]].role);
            let is_value = |role| matches!(role, SiteRole::Value | SiteRole::OptionalValue);
            let are_alike = first_role == second_role || is_value(first_role) && is_value(second_role);
            if !are_alike || !sets[one].agrees_with(&sets[other]) {
                return refuse("only variables with the same value in each environment can be joined");
            }
            let joining = sets.remove(one.max(other));
            sets[one.min(other)].take_in(joining);
        }
        Adjustment::Pair(..) | Adjustment::Unpair(_) | Adjustment::Rename(..) => {}
    }
    Ok(())
}

fn rename(variables: &mut [Variable], adjustments: &[Adjustment]) -> Result<(), ModuleError> {
    for adjustment in adjustments {
        if let Adjustment::Rename(key, name) = adjustment
            && let Some(variable) = variables.iter_mut().find(|variable| variable.key == *key)
        {
            naming::check(name)?;
            variable.name.clone_from(name);
        }
    }
    let mut names = HashSet::new();
    match variables.iter().find(|variable| !names.insert(&variable.name)) {
        Some(Variable { name, .. }) => Err(ModuleError::Refused(format!("two variables would be called {name}"))),
        None => Ok(()),
    }
}

impl SiteSet {
    fn alone(site: usize, sites: &[Site]) -> Self {
        Self {
            sites: vec![site],
            values: sites[site].values.clone(),
        }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        let mut side_by_side = self.values.iter().zip(&other.values);
        side_by_side.all(|(one, other)| one.is_none() || other.is_none() || one == other)
    }

    fn take_in(&mut self, other: Self) {
        self.sites.extend(other.sites);
        self.sites.sort_unstable();
        for (place, value) in self.values.iter_mut().zip(other.values) {
            *place = place.take().or(value);
        }
    }

    fn default(&self, sites: &[Site]) -> Option<Expr> {
        match sites[self.sites[0]].role {
            SiteRole::Switch => Some(Expr::Code("false".into())),
            SiteRole::Extras if matches!(self.values.iter().flatten().next(), Some(Expr::Map(_))) => {
                Some(Expr::Map(Vec::new()))
            }
            SiteRole::Extras => Some(Expr::List(Vec::new())),
            SiteRole::Value if self.values.iter().all(Option::is_some) => None,
            SiteRole::Value | SiteRole::OptionalValue => Some(null()),
        }
    }

    /// The variables of the roots that its values read.
    fn root_variables<'a>(&self, sites: &[Site], groups: &'a [Group]) -> Vec<&'a crate::convert::Variable> {
        let drafts = groups[sites[self.sites[0]].group].present();
        let declared: Vec<_> = drafts.flat_map(|(_, _, draft)| &draft.conversion().variables).collect();
        self.values
            .iter()
            .flatten()
            .flat_map(|value| variables_read_by(value, &declared))
            .collect()
    }
}

/// Those of a root's variables that the value reads.
pub(super) fn variables_read_by<'a>(
    value: &Expr,
    declared: &[&'a crate::convert::Variable],
) -> Vec<&'a crate::convert::Variable> {
    let read = has_code(value).then(|| variables_in(&print(&Node::new("value", value.clone())).text));
    let read = read.flatten().unwrap_or_default();
    declared
        .iter()
        .copied()
        .filter(|variable| read.contains(&variable.name))
        .collect()
}

/// A type under which Terraform converts none of the values.
pub(super) fn type_of<'a>(
    values: impl Iterator<Item = &'a Expr>,
    root_variables: &[&crate::convert::Variable],
    role: SiteRole,
    is_typed: bool,
) -> &'static str {
    let are_texts = |nodes: &[Node]| nodes.iter().all(|node| matches!(node.value, Expr::Text(_)));
    let is_pair =
        |item: &Node| item.value.children().iter().map(|it| &it.name).eq(PAIR) && are_texts(item.value.children());
    // To a manifest a map or a list is another value than what braces and brackets give. Extras are merged into those.
    let takes_collections = is_typed || role == SiteRole::Extras;
    // A manifest reads a `list(string)` through a `for`, which fails on null.
    let values = Vec::from_iter(values);
    let takes_list = takes_collections || !values.contains(&&null());
    let type_of_one = |value: &Expr| match value {
        Expr::Text(_) => "string",
        Expr::Code(code) if code.parse::<bool>().is_ok() => "bool",
        Expr::Code(code) if code.parse::<f64>().is_ok() => "number",
        Expr::Code(code) => {
            let whole = root_variables
                .iter()
                .find(|it| code.strip_prefix("var.") == Some(&it.name));
            whole.map_or("string", |variable| variable.type_name())
        }
        Expr::List(items) if takes_list && are_texts(items) => "list(string)",
        Expr::List(items) if takes_collections && items.iter().all(is_pair) => {
            "list(object({ name = string, value = string }))"
        }
        Expr::Map(entries) if takes_collections && are_texts(entries) => "map(string)",
        _ => "any",
    };
    let tells_a_type = |value: &&Expr| **value != null() && (role != SiteRole::Extras || !value.children().is_empty());
    let types: BTreeSet<_> = values.into_iter().filter(tells_a_type).map(type_of_one).collect();
    match Vec::from_iter(types)[..] {
        [only] => only,
        ["number", "string"] if is_typed => "string",
        _ => "any",
    }
}

fn one_line(value: &Expr) -> String {
    match value {
        Expr::Text(text) => text.clone(),
        other => Vec::from_iter(print(&Node::new("", other.clone())).text.split_whitespace()).join(" "),
    }
}

impl Variable {
    /// Of a module that is there, with the arguments of its calls from this position on.
    pub(super) fn of_input(input: &Input, code: &ModuleCode, first_call: usize) -> Self {
        let mut readers = code.resources.iter().map(|resource| resource.variables());
        let arguments = code.calls[first_call..].iter().map(|call| call.argument(&input.name));
        Self {
            key: VariableKey(input.name.clone()),
            name: input.name.clone(),
            description: input.description.clone(),
            r#type: input.r#type.clone(),
            is_sensitive: input.is_sensitive,
            fields: readers.clone().flatten().filter(|name| *name == input.name).count(),
            resource: readers.position(|read| read.contains(&input.name)).unwrap_or(0),
            default: input.default.as_ref().map(|default| Scope::ROOT.value(default)),
            arguments: arguments.map(|argument| Some(Scope::ROOT.value(argument?))).collect(),
        }
    }

    /// Its value in an environment, for a table.
    pub fn shown(&self, environment: usize) -> String {
        match self.arguments[environment].as_ref().or(self.default.as_ref()) {
            Some(value) if *value == null() => ABSENT.into(),
            _ if self.is_sensitive => "(sensitive)".into(),
            value => value.map(one_line).unwrap_or_default(),
        }
    }
}
