//! Comparing the trees of paired objects: what all share, and the sites where they differ.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::align::{self, Row, scalar};
use super::extras::{gathered, is_extra, is_setting};
use super::forms::Group;
use super::interpolation::Anchors;
use super::names::Spelling;
use crate::hcl::{Expr, Node};
use crate::object::ObjectId;
use crate::workspace::module_code::{Within, has_code, null};

/// Nobody reads a word of this many bytes.
const OPAQUE: usize = 200;

/// One resource for all environments. Sites and groups are known by their positions.
pub(super) struct Template {
    pub group: usize,
    /// The site that says whether the object exists, unless every environment has it.
    pub count: Option<usize>,
    pub body: Vec<Child>,
    /// The groups that it names where no reference can stand.
    pub awaited: BTreeSet<usize>,
    /// All the groups that it names.
    pub named: BTreeSet<usize>,
}

pub(super) enum Shape {
    Same(Expr),
    Site(usize),
    /// The name of a group's object.
    Reference(usize),
    Collection(Within, Vec<Child>),
}

pub(super) struct Child {
    pub name: String,
    pub comment: Option<String>,
    pub shape: Shape,
    /// The site that says whether it is there, unless it always is.
    pub condition: Option<usize>,
}

/// A place where the environments differ.
pub(super) struct Site {
    pub group: usize,
    pub path: Vec<PathStep>,
    pub role: SiteRole,
    /// `None` where an environment lacks what is around it, so that any value will do.
    pub values: Vec<Option<Expr>>,
    /// The text with placeholders for anchors, if that gives every value.
    pub pattern: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SiteRole {
    Value,
    /// A value that is null where the field is absent.
    OptionalValue,
    /// Whether something is there.
    Switch,
    /// The keys or the items that an environment has beside the common ones.
    Extras,
}

#[derive(Clone)]
pub(super) enum PathStep {
    Key(String),
    /// A list item, by its key.
    Item(String),
    Position(usize),
}

impl PathStep {
    /// The name of the attribute, the block or the entry that a path ends in, or in an item of.
    pub fn last_key(path: &[Self]) -> &str {
        let key = path.iter().rev().find_map(|step| match step {
            Self::Key(key) => Some(key.as_str()),
            _ => None,
        });
        key.unwrap_or_default()
    }
}

pub(super) struct Comparer<'a> {
    groups: &'a [Group],
    group_of: &'a HashMap<(usize, &'a ObjectId), usize>,
    spellings: &'a [Spelling],
    anchors: &'a Anchors,
    sites: Vec<Site>,
    /// Where the comparison is now.
    group: usize,
    path: Vec<PathStep>,
    referred_to: BTreeSet<usize>,
}

/// What each environment has in one place.
type Values<'a> = [Option<&'a Expr>];

impl<'a> Comparer<'a> {
    pub fn new(
        groups: &'a [Group],
        group_of: &'a HashMap<(usize, &'a ObjectId), usize>,
        spellings: &'a [Spelling],
        anchors: &'a Anchors,
    ) -> Self {
        Self {
            groups,
            group_of,
            spellings,
            anchors,
            sites: Vec::new(),
            group: 0,
            path: Vec::new(),
            referred_to: BTreeSet::new(),
        }
    }

    pub fn into_sites(self) -> Vec<Site> {
        self.sites
    }

    pub fn template(&mut self, position: usize) -> Template {
        let group = &self.groups[position];
        (self.group, self.referred_to) = (position, BTreeSet::new());
        let exists: Vec<_> = group.members.iter().map(Option::is_some).collect();
        let count = self.switch(&vec![true; exists.len()], &exists);
        let mut bodies = vec![&[][..]; exists.len()];
        for (environment, _, draft) in group.present() {
            bodies[environment] = &draft.resources[0].body;
        }
        let body = self.named_children(&bodies, &exists, Within::Block);

        let mut named = BTreeSet::new();
        for (environment, _, draft) in group.present() {
            named.extend(
                draft
                    .named
                    .iter()
                    .filter_map(|target| self.group_of.get(&(environment, target))),
            );
        }
        Template {
            group: position,
            count,
            body,
            awaited: &named - &self.referred_to,
            named,
        }
    }

    fn shape(&mut self, values: &Values<'_>) -> Shape {
        let shapes: Vec<_> = values.iter().flatten().map(|value| Within::of(value)).collect();
        let is_there: Vec<_> = values.iter().map(Option::is_some).collect();
        let children: Vec<_> = values.iter().map(|it| it.map_or(&[][..], Expr::children)).collect();
        match shapes
            .first()
            .copied()
            .flatten()
            .filter(|first| shapes.iter().all(|it| *it == Some(*first)))
        {
            Some(Within::List) => {
                let lists: Vec<Vec<_>> = children.iter().map(|items| items.iter().collect()).collect();
                let rows = align::items(&lists, self.spellings);
                match is_better_whole(&rows, &is_there) {
                    true => self.leaf(values),
                    false => Shape::Collection(Within::List, self.items(&rows, &is_there, Within::List)),
                }
            }
            Some(Within::Map) if is_opaque(&children) => self.leaf(values),
            Some(within) => Shape::Collection(within, self.named_children(&children, &is_there, within)),
            None => self.leaf(values),
        }
    }

    fn leaf(&mut self, values: &Values<'_>) -> Shape {
        if let Some(target) = self.common_target(values) {
            self.referred_to.insert(target);
            return Shape::Reference(target);
        }
        let literals: Vec<_> = values.iter().map(|value| value.map(literal)).collect();
        let present: Vec<_> = literals.iter().flatten().collect();
        let are_equal = present.windows(2).all(|pair| pair[0] == pair[1]);
        // The namespace in what one environment alone has must follow when another switches it on.
        let pattern = (!are_equal || present.len() == 1)
            .then(|| self.anchors.pattern(&literals, PathStep::last_key(&self.path)))
            .flatten();
        match present.first() {
            Some(only) if are_equal && pattern.is_none() && !has_code(only) => Shape::Same((*only).clone()),
            _ => Shape::Site(self.site(SiteRole::Value, literals, pattern)),
        }
    }

    /// The group whose object each environment names here, if a reference can give that name.
    fn common_target(&self, values: &Values<'_>) -> Option<usize> {
        let mut targets = BTreeSet::new();
        for (environment, value) in values.iter().enumerate() {
            match value {
                Some(Expr::NameOf(target)) => _ = targets.insert(*self.group_of.get(&(environment, target))?),
                Some(_) => return None,
                None => {}
            }
        }
        let target = targets.pop_first().filter(|_| targets.is_empty())?;
        self.groups[target].address.way_to_name().map(|_| target)
    }

    /// The entries of a map, or the attributes and blocks of a block.
    fn named_children(&mut self, children: &[&[Node]], has_parent: &[bool], within: Within) -> Vec<Child> {
        let (mut compared, mut extras) = (Vec::new(), Vec::new());
        for (name, nodes) in align::by_name(children) {
            let row = Row {
                key: name.into(),
                nodes: nodes.iter().map(|nodes| nodes.first().copied()).collect(),
            };
            if within == Within::Map && self.is_extra(&row, has_parent, within) {
                extras.push(row);
                continue;
            }
            self.path.push(PathStep::Key(name.into()));
            if nodes.iter().flatten().any(|node| is_item_block(node)) {
                compared.extend(self.items(&align::items(&nodes, self.spellings), has_parent, Within::Block));
            } else {
                compared.extend(self.child(&row.nodes, has_parent, true));
            }
            self.path.pop();
        }
        compared.extend(self.extras(&Vec::from_iter(&extras), has_parent, within));
        compared
    }

    fn is_extra(&self, row: &Row<'_>, has_parent: &[bool], within: Within) -> bool {
        let is_everywhere = row.nodes.iter().map(Option::is_some).eq(has_parent.iter().copied());
        let parent = PathStep::last_key(&self.path);
        !is_everywhere && row.nodes.iter().flatten().all(|node| is_extra(node, within, parent))
    }

    /// One map or list in each call, for these rows that only some environments have.
    fn extras(&mut self, rows: &[&Row<'_>], has_parent: &[bool], within: Within) -> Option<Child> {
        let first = rows.first()?.nodes.iter().flatten().next()?;
        let of_environment = |(environment, has_parent): (usize, &bool)| {
            has_parent.then(|| literal(&gathered(rows.iter().filter_map(|row| row.nodes[environment]), within)))
        };
        let values = has_parent.iter().enumerate().map(of_environment).collect();
        let site = self.site(SiteRole::Extras, values, None);
        Some(Child {
            name: if within == Within::Block {
                first.name.clone()
            } else {
                String::new()
            },
            comment: None,
            shape: Shape::Site(site),
            condition: Some(site),
        })
    }

    fn items(&mut self, rows: &[Row<'_>], has_parent: &[bool], within: Within) -> Vec<Child> {
        let (mut compared, mut extras) = (Vec::new(), Vec::new());
        for (position, row @ Row { key, nodes }) in rows.iter().enumerate() {
            if self.is_extra(row, has_parent, within) {
                extras.push(row);
                continue;
            }
            compared.extend(self.extras(&std::mem::take(&mut extras), has_parent, within));
            let depth = self.path.len();
            // A whole item that serves as its own key would make no name.
            if !key.is_empty() && !key.contains('\n') {
                self.path.push(PathStep::Item(key.clone()));
            } else if rows.len() > 1 {
                self.path.push(PathStep::Position(position));
            }
            compared.extend(self.child(nodes, has_parent, false));
            self.path.truncate(depth);
        }
        compared.extend(self.extras(&extras, has_parent, within));
        compared
    }

    /// With `may_be_null`, a plain value or a small setting that some lack needs no switch of its own.
    fn child(&mut self, nodes: &[Option<&Node>], has_parent: &[bool], may_be_null: bool) -> Option<Child> {
        let first = nodes.iter().flatten().next()?;
        let values: Vec<_> = nodes.iter().map(|node| node.map(|node| &node.value)).collect();
        let is_there: Vec<_> = values.iter().map(Option::is_some).collect();
        let is_plain = |value: &&Expr| scalar(value).is_some() && **value != null() || is_setting(value);
        let is_optional_value = may_be_null
            && is_there != has_parent
            && values.iter().flatten().all(is_plain)
            && self.common_target(&values).is_none();
        let (condition, shape) = if is_optional_value {
            let or_null =
                |(value, has_parent): (&Option<&Expr>, &bool)| has_parent.then(|| value.map_or(null(), literal));
            let values = values.iter().zip(has_parent).map(or_null).collect();
            let site = self.site(SiteRole::OptionalValue, values, None);
            (Some(site), Shape::Site(site))
        } else {
            (self.switch(has_parent, &is_there), self.shape(&values))
        };
        Some(Child {
            name: first.name.clone(),
            comment: first.comment.clone(),
            shape,
            condition,
        })
    }

    /// `None` for something that is wherever its parent is.
    fn switch(&mut self, has_parent: &[bool], is_there: &[bool]) -> Option<usize> {
        let value = |(has_parent, is_there): (&bool, &bool)| has_parent.then(|| Expr::Code(is_there.to_string()));
        let values = || has_parent.iter().zip(is_there).map(value).collect();
        (has_parent != is_there).then(|| self.site(SiteRole::Switch, values(), None))
    }

    fn site(&mut self, role: SiteRole, values: Vec<Option<Expr>>, pattern: Option<String>) -> usize {
        self.sites.push(Site {
            group: self.group,
            path: self.path.clone(),
            role,
            values,
            pattern,
        });
        self.sites.len() - 1
    }
}

/// Whether it is one of the blocks that a typed resource has for the items of a list.
fn is_item_block(node: &Node) -> bool {
    matches!(node.value, Expr::Block(_)) && node.field.as_ref().is_some_and(|field| field.last_key().is_none())
}

/// Whether a list of plain values has so little in common that one variable says it better.
fn is_better_whole(rows: &[Row<'_>], has_list: &[bool]) -> bool {
    let is_plain = |node: &&Node| scalar(&node.value).is_some();
    let is_shared = |row: &&Row<'_>| {
        let values: Vec<_> = row.nodes.iter().flatten().map(|node| &node.value).collect();
        values.len() == has_list.iter().filter(|has| **has).count() && values.windows(2).all(|it| it[0] == it[1])
    };
    let differing = rows.len() - rows.iter().filter(is_shared).count();
    differing > 1 && differing * 2 > rows.len() && rows.iter().flat_map(|row| row.nodes.iter().flatten()).all(is_plain)
}

/// Whether a map holds only long words that no two environments share, as one of encrypted values does.
fn is_opaque(maps: &[&[Node]]) -> bool {
    let mut seen = HashSet::new();
    let is_own_word = |entry: &Node| match &entry.value {
        Expr::Text(text) => text.len() >= OPAQUE && !text.contains(char::is_whitespace) && seen.insert(text.clone()),
        _ => false,
    };
    maps.iter().filter(|map| !map.is_empty()).count() > 1 && maps.iter().copied().flatten().all(is_own_word)
}

/// The value alone: with names as text, and without comments or the fields that its lines stand for.
pub(super) fn literal(value: &Expr) -> Expr {
    let each = |nodes: &[Node]| nodes.iter().map(|it| Node::new(&it.name, literal(&it.value))).collect();
    match value {
        Expr::NameOf(target) => Expr::Text(target.name.clone()),
        Expr::List(nodes) => Expr::List(each(nodes)),
        Expr::Map(nodes) => Expr::Map(each(nodes)),
        Expr::Block(nodes) => Expr::Block(each(nodes)),
        other => other.clone(),
    }
}
