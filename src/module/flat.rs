//! One object of a module as a block by itself, which is how its sides are compared and merged.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::convert::{Draft, Style, Unit};
use crate::hcl::{Expr, Node, print};
use crate::object::{Object, ObjectId};
use crate::provider::Form;
use crate::terraform::Address;
use crate::workspace::module_code::{Reader, Scope, header_of};

/// An object that is to go into a module, with the tree of its block.
#[derive(Clone)]
pub struct Flat {
    pub unit: Unit,
    pub(super) body: Vec<Node>,
    pub(super) lifecycle: Option<Node>,
    pub(super) comment: Option<String>,
    pub(super) named: BTreeSet<ObjectId>,
}

impl Flat {
    pub fn of(object: Arc<Object>, draft: Draft) -> Self {
        let style = Style {
            without_line_map: true,
            ..Style::default()
        };
        Self {
            body: draft.resources[0].body.clone(),
            lifecycle: draft.resources[0].lifecycle.clone(),
            comment: draft.comment.clone(),
            named: draft.named.clone(),
            unit: Unit {
                object,
                conversion: draft.finish(&|_| None, &style),
            },
        }
    }

    pub(super) fn id(&self) -> &ObjectId {
        &self.unit.object.id
    }
}

/// Gives a draft the spelling that a module's evaluation has. The provider is the call's to name.
pub fn flatten(mut draft: Draft) -> Draft {
    for resource in &mut draft.resources {
        resource.provider = None;
        respell(&mut resource.body, &resource.address);
        read_constants(&mut resource.body);
    }
    draft
}

/// The block that a call's values give.
pub fn flat_text(address: &Address, body: &[Node], lifecycle: Option<Node>) -> String {
    let mut body = body.to_vec();
    respell(&mut body, address);
    body.extend(lifecycle);
    print(&Node::block(header_of(address), body)).text
}

/// Conversion spells some constants as code, which would pass for expressions.
fn read_constants(nodes: &mut [Node]) {
    for node in nodes {
        match &mut node.value {
            Expr::List(children) | Expr::Map(children) | Expr::Block(children) => read_constants(children),
            Expr::Code(code) if code.starts_with(['"', '[', '{']) => {
                node.value = Scope::ROOT.value(&Reader::WITHOUT_FILES.term_of(code));
            }
            _ => {}
        }
    }
}

fn respell(body: &mut [Node], address: &Address) {
    if address.form() == Some(Form::Typed) {
        return settle_numbers(body, true);
    }
    // The merge can step into a map, and not into the `yamlencode` around it.
    for node in body.iter_mut().filter(|node| node.name == "yaml_body") {
        node.value = node.value.unwrapped().clone();
    }
}

/// A typed resource makes the same of `3` and `"3"`. A setting is spelt as a number, and people's own text as text.
fn settle_numbers(nodes: &mut [Node], is_block: bool) {
    let is_integer = |text: &str| text.parse::<i32>().is_ok_and(|number| number.to_string() == text);
    for node in nodes {
        let is_setting = is_block && !matches!(node.name.as_str(), "name" | "key" | "value");
        match &mut node.value {
            Expr::Block(children) => settle_numbers(children, true),
            Expr::Map(children) => settle_numbers(children, false),
            Expr::Text(text) if is_setting && is_integer(text) => node.value = Expr::Code(text.clone()),
            Expr::Code(code) if !is_setting && is_integer(code) => node.value = Expr::Text(code.clone()),
            _ => {}
        }
    }
}
