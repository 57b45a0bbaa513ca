//! The small blocks that go with a resource: its variables, its import, and its moves.

use crate::convert::Variable;
use crate::hcl::{Expr, Node, print, quote};
use crate::terraform::Address;

pub(super) fn variable(variable: &Variable) -> String {
    let mut body = vec![
        Node::code("description", quote(&variable.description)),
        Node::code("type", variable.type_name()),
        match variable.is_sensitive {
            true => Node::code("sensitive", "true"),
            false => Node::new("default", Expr::scalar(&variable.value)),
        },
    ];
    if variable.is_ephemeral {
        let refused = Expr::Map(vec![Node::text(&format!("var.{} has no value", variable.name), "")]);
        body.extend([
            Node::code("ephemeral", "true"),
            Node::code("nullable", "false"),
            Node::new("default", refused).commented("The server refuses this key, so no apply can empty the Secret."),
        ]);
    }
    print(&Node::block(format!("variable \"{}\"", variable.name), body)).text
}

pub(super) fn import(address: &Address, id: &str) -> String {
    print(&Node::block(
        "import",
        vec![Node::code("to", address.to_string()), Node::code("id", quote(id))],
    ))
    .text
}

pub fn moved(from: &Address, to: &Address) -> String {
    print(&Node::block(
        "moved",
        vec![Node::code("from", from.to_string()), Node::code("to", to.to_string())],
    ))
    .text
}

/// Makes Terraform forget a resource, and leave its object alone.
pub(super) fn removed(from: &Address) -> String {
    let lifecycle = Node::block("lifecycle", vec![Node::code("destroy", "false")]);
    print(&Node::block(
        "removed",
        vec![Node::code("from", from.to_string()), lifecycle],
    ))
    .text
}
