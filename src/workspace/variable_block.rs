//! The block that declares a variable.

use crate::convert::Variable;
use crate::hcl::{Expr, Node, print, quote};

pub(super) fn declaration_of(variable: &Variable) -> String {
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
