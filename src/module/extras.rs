//! What only some environments have, and their calls can say in full: a map or a list, and no switch that hides it.

use heck::ToSnakeCase;

use crate::hcl::{Expr, Node};
use crate::workspace::module_code::{Within, has_code};

/// The maps whose keys people choose.
const MAPS_OF_KEYS: [&str; 5] = ["data", "binary_data", "labels", "annotations", "node_selector"];
/// The fields of an environment variable.
pub(super) const PAIR: [&str; 2] = ["name", "value"];
/// With more values than this, something is a part of the application, and no setting.
const MOST_VALUES: usize = 12;

/// Whether it is a key, an argument or an environment variable, with a plain text. `parent` names its map or list.
pub(super) fn is_extra(node: &Node, within: Within, parent: &str) -> bool {
    let is_text = |node: &Node| matches!(node.value, Expr::Text(_));
    let fields = node.value.children();
    let is_pair = fields.iter().map(|field| &field.name).eq(PAIR) && fields.iter().all(is_text);
    match within {
        Within::Map => is_text(node) && MAPS_OF_KEYS.contains(&parent.to_snake_case().as_str()),
        Within::List => is_text(node) || is_pair,
        Within::Block => is_pair && matches!(node.value, Expr::Block(_)),
    }
}

/// The value of a variable that holds these extras.
pub(super) fn gathered<'a>(nodes: impl Iterator<Item = &'a Node>, within: Within) -> Expr {
    let as_item = |node: &Node| match &node.value {
        Expr::Block(fields) => Node::new("", Expr::Map(fields.clone())),
        value => Node::new("", value.clone()),
    };
    match within {
        Within::Map => Expr::Map(nodes.cloned().collect()),
        Within::List | Within::Block => Expr::List(nodes.map(as_item).collect()),
    }
}

/// Whether it is a small map or list that names no other object, so that one variable can hold all of it.
pub(super) fn is_setting(value: &Expr) -> bool {
    fn weight(value: &Expr) -> usize {
        match value {
            Expr::NameOf(_) | Expr::Block(_) => MOST_VALUES + 1,
            Expr::List(nodes) | Expr::Map(nodes) => nodes.iter().map(|node| weight(&node.value)).sum(),
            _ => 1,
        }
    }
    matches!(value, Expr::List(_) | Expr::Map(_)) && !has_code(value) && weight(value) <= MOST_VALUES
}
