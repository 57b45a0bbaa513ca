//! The blocks that change what a state holds at an address, and leave the object alone.

use super::Address;
use crate::hcl::{Node, print, quote};

pub enum Transition<'a> {
    /// Terraform carries the state over from the first address to the second.
    Move(&'a Address, &'a Address),
    /// Terraform lets go of the resource, and deletes nothing.
    Forget(&'a Address),
    /// Terraform takes in the object that has this id.
    Import(&'a Address, &'a str),
}

impl Transition<'_> {
    /// Its `moved`, `removed` or `import` block.
    pub fn block(&self) -> String {
        let address = |name: &str, address: &Address| Node::code(name, address.to_string());
        let block = match self {
            Self::Move(from, to) => Node::block("moved", vec![address("from", from), address("to", to)]),
            Self::Forget(from) => {
                let lifecycle = Node::block("lifecycle", vec![Node::code("destroy", "false")]);
                Node::block("removed", vec![address("from", from), lifecycle])
            }
            Self::Import(to, id) => Node::block("import", vec![address("to", to), Node::code("id", quote(id))]),
        };
        print(&block).text
    }

    /// Adds its block to a text, after an empty line.
    pub fn append_to(&self, text: &mut String) {
        text.push('\n');
        text.push_str(&self.block());
    }
}
