//! Where the `moved` blocks of one module lead an address.

use std::collections::HashMap;
use std::sync::Arc;

use super::CodeFile;
use crate::hcl::{Selector, selectors_of};
use crate::terraform::Address;

/// By what each moves away from: a resource, a module call, or one instance of either.
#[derive(Clone, Default)]
pub struct MovedBlocks(HashMap<Vec<Selector>, Vec<Move>>);

#[derive(Clone)]
pub struct Move {
    to: Vec<Selector>,
    file: Arc<CodeFile>,
    start: usize,
}

impl Move {
    pub fn file_and_line(&self) -> String {
        self.file.file_and_line(self.start)
    }
}

impl MovedBlocks {
    pub fn in_files<'a>(files: impl Iterator<Item = &'a Arc<CodeFile>>) -> Self {
        let mut moves = Self::default();
        for file in files {
            for block in file.blocks.iter().filter(|block| block.name == "moved") {
                let end = |name| selectors_of(block.code(name, &file.text)?);
                if let Some((from, to)) = end("from").zip(end("to")) {
                    let (file, start) = (file.clone(), block.span.start);
                    moves.0.entry(from).or_default().push(Move { to, file, start });
                }
            }
        }
        moves
    }

    /// Each block that moves the address, with where to. One of the resource comes before one of its module.
    pub fn moving(&self, address: &Address) -> Vec<(&Move, Address)> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let selectors = selectors_of(&address.to_string()).unwrap_or_default();
        let is_key = |selector: Option<&Selector>| selector.is_some_and(|it| !matches!(it, Selector::Name(_)));
        let mut found = Vec::new();
        for (from, rest) in (1..=selectors.len()).rev().map(|length| selectors.split_at(length)) {
            for block in self.0.get(from).into_iter().flatten() {
                // With a key on either side, a move is of one instance and not of all.
                let is_of_an_instance = is_key(from.last()) || is_key(block.to.last());
                let is_named_by = |end: &[Selector]| {
                    selectors.starts_with(end) && !(is_of_an_instance && is_key(selectors.get(end.len())))
                };
                if is_named_by(from) && !is_named_by(&block.to) {
                    let moved = [&block.to, rest].concat();
                    found.extend(Address::at_start_of(&moved).map(|(to, _)| (block, to)));
                }
            }
        }
        found
    }

    /// An address, and then each that the blocks lead to from it.
    pub fn chain(&self, address: Address) -> impl Iterator<Item = Address> {
        let next = |from: &Address| Some(self.moving(from).into_iter().next()?.1);
        // A circle is an error for Terraform to report.
        std::iter::successors(Some(address), next).take(self.0.len() + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_of_resources_and_of_calls_follow_each_other_and_a_circle_ends() {
        let moves = [
            ("a.one", "a.two"),
            ("a.two", "module.old.a.b"),
            ("module.old.a.b", "module.old.a.b[0]"),
            ("module.old", "module.new"),
            ("a.x", "a.y"),
            ("a.y", "a.x"),
            ("a.counted", "a.counted[0]"),
        ];
        let text = moves.map(|(from, to)| format!("moved {{\n  from = {from}\n  to = {to}\n}}\n"));
        let folder = tempfile::tempdir().expect("a folder");
        std::fs::write(folder.path().join("moved.tf"), text.concat()).expect("a writable folder");
        let file = Arc::new(CodeFile::read(folder.path(), "moved.tf".into()).expect("HCL"));
        let blocks = MovedBlocks::in_files([&file].into_iter());
        let chain = |from: &str| blocks.chain(from.parse().expect("an address"));
        for (from, to) in [
            ("a.one", "module.new.a.b[0]"),
            ("module.old.a.c[\"k\"]", "module.new.a.c[\"k\"]"),
            ("a.counted", "a.counted[0]"),
            ("a.counted[1]", "a.counted[1]"),
            ("a.oneself", "a.oneself"),
        ] {
            assert_eq!(chain(from).last().map(|it| it.to_string()), Some(to.into()));
        }
        assert_eq!(chain("a.x").count(), moves.len() + 1);
    }
}
