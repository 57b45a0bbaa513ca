//! Telling which part of a map, a list or a block is to give each thing that a call wants there.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::hcl::{Expr, Node};
use crate::module::align::{item_key, name_of};
use crate::module::extras::is_extra;
use crate::workspace::module_code::{Part, Scope, When, Within, are_same_in_order};

pub(super) struct Row {
    pub name: String,
    /// `None` for something that the module lacks so far.
    pub part: Option<Part>,
    /// What each call wants of it.
    pub nodes: Vec<Vec<Node>>,
}

/// Shares out what one call wants.
pub(super) struct Dealer<'a> {
    pub rows: &'a mut Vec<Row>,
    pub scope: Scope<'a>,
    pub call: usize,
    pub calls: usize,
    pub within: Within,
    /// The name of the map or the list.
    pub parent: &'a str,
    pub is_typed: bool,
    /// Whether all calls have just got it, so that it belongs into the module.
    pub is_common: &'a dyn Fn(&Node) -> bool,
}

impl Row {
    pub fn is_spread(&self) -> bool {
        self.part
            .as_ref()
            .is_some_and(|part| matches!(part.when, When::Spread(_)))
    }
}

impl Dealer<'_> {
    /// `None` where an expression of the user's stands among the parts that would have to change.
    pub fn deal(&mut self, wanted: &[Node]) -> Option<()> {
        if self.within == Within::Map {
            return self.entries(wanted);
        }
        let mut names: Vec<_> = wanted.iter().map(|node| node.name.as_str()).collect();
        names.dedup();
        let mut done = Vec::new();
        let mut end = 0;
        for name in names {
            if !done.contains(&name) {
                end = self.sequence(name, &Vec::from_iter(wanted.iter().filter(|it| it.name == name)), end)?;
                done.push(name);
            }
        }
        Some(())
    }

    /// What the row gives the call today.
    fn given(&self, row: usize) -> Option<Vec<Node>> {
        let part = self.rows[row].part.as_ref();
        part.map_or(Some(Vec::new()), |part| self.scope.nodes(part, self.within))
    }

    fn takes_as_extra(&self, row: usize, node: &Node) -> bool {
        let takes_its_shape = match &self.rows[row].part {
            Some(Part {
                when: When::Spread(fields),
                ..
            }) if self.within == Within::Block => {
                let is_read = |field: &Node| fields.contains(&field.name);
                node.value.children().iter().all(is_read)
            }
            _ => self.rows[row].is_spread(),
        };
        takes_its_shape && is_extra(node, self.within, self.parent)
    }

    fn insert(&mut self, position: usize, name: &str) {
        let row = Row {
            name: name.into(),
            part: None,
            nodes: vec![Vec::new(); self.calls],
        };
        self.rows.insert(position, row);
    }

    fn entries(&mut self, wanted: &[Node]) -> Option<()> {
        let mut given: Vec<_> = (0..self.rows.len()).map(|row| self.given(row)).collect::<Option<_>>()?;
        let mut next = 0;
        for node in wanted {
            let rows = || 0..self.rows.len();
            let entry_of = |row: usize| given[row].iter().find(|it| it.name == node.name);
            let mut giving: Vec<_> = rows().filter_map(|row| Some((row, entry_of(row)?.clone()))).collect();
            let stays = |(row, old): &(usize, Node)| {
                !self.rows[*row].is_spread() || old.value == node.value || self.takes_as_extra(*row, node)
            };
            let found = giving.pop().filter(stays).map(|(row, _)| row);
            let found = found.or_else(|| rows().find(|row| self.rows[*row].name == node.name));
            let found = found.or_else(|| rows().find(|row| self.takes_as_extra(*row, node) && !(self.is_common)(node)));
            // In `merge` the last one counts, and those before it stay as they are.
            for (row, hidden) in giving.into_iter().filter(|(row, _)| Some(*row) != found) {
                self.rows[row].nodes[self.call].push(hidden);
            }
            let row = found.unwrap_or_else(|| {
                self.insert(next, &node.name);
                given.insert(next, Vec::new());
                next
            });
            self.rows[row].nodes[self.call].push(node.clone());
            if !self.rows[row].is_spread() {
                next = row + 1;
            }
        }
        Some(())
    }

    /// For the items of a list, or what a block has under one name. Gives the position behind their rows.
    fn sequence(&mut self, name: &str, wanted: &[&Node], start: usize) -> Option<usize> {
        let group: Vec<_> = (0..self.rows.len())
            .filter(|row| self.rows[*row].name == name)
            .collect();
        let given: Vec<_> = group.iter().map(|row| self.given(*row)).collect();
        let mut end = group.last().map_or(start, |last| last + 1);
        let today: Vec<_> = given.iter().flatten().flatten().collect();
        let is_unknown = given.contains(&None);
        if are_same_in_order(today.iter().copied(), wanted.iter().copied(), self.is_typed) {
            for (row, nodes) in group.into_iter().zip(given) {
                self.rows[row].nodes[self.call] = nodes.unwrap_or_default();
            }
            return Some(end);
        }
        if is_unknown && matches!(wanted, [only] if !matches!(only.value, Expr::Block(_))) && today.is_empty() {
            // An attribute under a switch that nobody can tell stands as that switch's code.
            return matches!(wanted[0].value, Expr::Code(_)).then_some(end);
        }
        if is_unknown || self.rows.iter().any(|row| row.name == format!("dynamic \"{name}\"")) {
            return None;
        }
        let mut targets = self.matches(&group, wanted);
        let mut cursor = group.first().copied().unwrap_or(start);
        for (position, node) in wanted.iter().enumerate() {
            let limit = targets[position..].iter().flatten().next().copied().unwrap_or(end);
            let row = match targets[position].or_else(|| self.free_row(name, node, cursor..limit)) {
                Some(row) => row,
                None => {
                    let is_in_use = self
                        .rows
                        .get(cursor)
                        .is_some_and(|row| row.name == name && !row.nodes[self.call].is_empty());
                    let row = cursor + usize::from(is_in_use);
                    self.insert(row, name);
                    targets
                        .iter_mut()
                        .flatten()
                        .filter(|it| **it >= row)
                        .for_each(|it| *it += 1);
                    end += 1;
                    row
                }
            };
            self.rows[row].nodes[self.call].push(Node::clone(node));
            cursor = row + usize::from(!self.rows[row].is_spread());
        }
        Some(end)
    }

    /// What the row stands for, also where this call has it switched off.
    fn sample(&self, row: usize) -> Option<Node> {
        let Row { name, part, nodes } = &self.rows[row];
        match part {
            Some(part) => Some(Node::new(name, self.scope.value(&part.value))),
            None => nodes.iter().flatten().next().cloned(),
        }
    }

    /// For each wanted item, the row that gives it today: by its key, or else by its position.
    fn matches(&self, group: &[usize], wanted: &[&Node]) -> Vec<Option<usize>> {
        if let ([row], [only]) = (group, wanted)
            && !self.rows[*row].is_spread()
            && (name_of(only).is_none() || ![self.parent, &only.name].contains(&"env"))
        {
            return vec![Some(*row)];
        }
        let is_on = |row: &usize| self.rows[*row].part.is_none() || self.given(*row).is_some_and(|it| !it.is_empty());
        let own = group
            .iter()
            .copied()
            .filter(|row| !self.rows[*row].is_spread())
            .filter(is_on);
        let (rows, samples): (Vec<_>, Vec<_>) = own.filter_map(|row| Some((row, self.sample(row)?))).unzip();
        let old_keys: Vec<_> = samples.iter().map(item_key).collect();
        let new_keys: Vec<_> = wanted.iter().map(|node| item_key(node)).collect();
        let mut targets = vec![None; wanted.len()];
        for change in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            let (tag, old, new) = change.as_tag_tuple();
            let mut both = samples[old.clone()].iter().chain(wanted[new.clone()].iter().copied());
            if tag == DiffTag::Equal || old.len() == new.len() && both.all(|node| name_of(node).is_none()) {
                old.zip(new).for_each(|(old, new)| targets[new] = Some(rows[old]));
            }
        }
        targets
    }

    /// Among these rows, a list of extras that has the item, a switch for it, or a list of extras that can take it.
    fn free_row(&self, name: &str, node: &Node, rows: std::ops::Range<usize>) -> Option<usize> {
        let rows = || rows.clone().filter(|row| self.rows[*row].name == name);
        let has_its_key = |other: &Node| item_key(other) == item_key(node);
        let has_it = |row: &usize| {
            let given = self
                .given(*row)
                .filter(|_| self.rows[*row].is_spread())
                .unwrap_or_default();
            given.contains(node) || self.takes_as_extra(*row, node) && given.iter().any(has_its_key)
        };
        let is_its_switch =
            |row: &usize| !self.rows[*row].is_spread() && self.sample(*row).as_ref().is_some_and(has_its_key);
        let found = rows().find(has_it).or_else(|| rows().find(is_its_switch));
        found.or_else(|| rows().find(|row| self.takes_as_extra(*row, node) && !(self.is_common)(node)))
    }
}
