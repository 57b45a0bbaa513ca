//! One resource block as a tree, which is printed only once its references are known.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::input::Input;
use crate::hcl::{Expr, Node};
use crate::object::ObjectId;
use crate::provider::Form;
use crate::terraform::Address;

/// The address of another object, if it is in the same root module.
pub type AddressOf<'a> = &'a dyn Fn(&ObjectId) -> Option<Address>;

#[derive(Debug, Clone, PartialEq)]
pub struct Resource {
    pub address: Address,
    /// A provider configuration such as `kubernetes.staging`, in place of the default one.
    pub provider: Option<String>,
    pub body: Vec<Node>,
    pub lifecycle: Option<Node>,
}

impl Resource {
    /// An object has several only where it is held in parts.
    pub(super) fn all_of(attempt: Attempt, input: &Input<'_>) -> Vec<Self> {
        let provider = input
            .context
            .settings
            .provider
            .as_ref()
            .filter(|_| attempt.form != Form::Kubectl);
        let lifecycle = lifecycle(&input.object.id, attempt.ignored).filter(|_| input.parts.is_none());
        let resource = |(resource_type, body)| Self {
            address: Address::labelled(resource_type, input.context.label),
            provider: provider.map(ToString::to_string),
            body,
            lifecycle: lifecycle.clone(),
        };
        std::iter::once((attempt.resource_type, attempt.body))
            .chain(attempt.companions)
            .map(resource)
            .collect()
    }

    /// Turns the names of other objects into references, and waits for those that no reference can stand for.
    pub(super) fn link(&mut self, named: &BTreeSet<ObjectId>, address_of: AddressOf<'_>) {
        let targets: BTreeSet<_> = named.iter().filter_map(address_of).collect();
        if targets.is_empty() {
            return;
        }
        self.body.iter_mut().for_each(|node| link_node(node, address_of));
        let is_referred_to = |target: &Address| match self.address.form() {
            Some(Form::Kubectl) => false,
            // A release refers only to its namespace, and to none of the CRDs that it waits for.
            Some(Form::Release) => target.form() == Some(Form::Typed),
            _ => target.way_to_name().is_some(),
        };
        let awaited = targets.iter().filter(|target| !is_referred_to(target));
        let awaited: Vec<_> = awaited.map(|target| Node::code("", target.to_string())).collect();
        if !awaited.is_empty() {
            self.body.push(Node::new("depends_on", Expr::List(awaited)));
        }
    }

    pub(super) fn into_block(self) -> Node {
        let provider = self.provider.map(|provider| Node::code("provider", provider));
        let body = provider.into_iter().chain(self.body).chain(self.lifecycle).collect();
        Node::block(
            format!("resource \"{}\" \"{}\"", self.address.resource_type, self.address.label),
            body,
        )
    }

    /// Only the value of `manifest`, where it has one.
    pub(super) fn into_map(mut self) -> Node {
        match self.body.iter().position(|node| node.name == "manifest") {
            Some(manifest) => Node {
                name: String::new(),
                ..self.body.swap_remove(manifest)
            },
            None => self.into_block(),
        }
    }
}

fn link_node(node: &mut Node, address_of: AddressOf<'_>) {
    match &mut node.value {
        Expr::NameOf(target) => {
            if let Some(reference) = address_of(target).and_then(|address| address.name_expression()) {
                node.value = Expr::Code(reference);
            }
        }
        Expr::List(nodes) | Expr::Map(nodes) | Expr::Block(nodes) => {
            nodes.iter_mut().for_each(|node| link_node(node, address_of));
        }
        _ => {}
    }
}

/// Whether deleting the object can delete data, or other objects, with it.
fn holds_data(id: &ObjectId) -> bool {
    let core_kinds = ["Namespace", "PersistentVolumeClaim", "PersistentVolume"];
    id.is_crd() || id.is("apps", "StatefulSet") || core_kinds.iter().any(|kind| id.is("", kind))
}

fn lifecycle(id: &ObjectId, ignored: Vec<(String, &str)>) -> Option<Node> {
    let mut rules = Vec::new();
    if holds_data(id) {
        rules.push(Node::code("prevent_destroy", "true"));
    }
    if !ignored.is_empty() {
        let reasons: BTreeSet<_> = ignored.iter().map(|(_, reason)| *reason).collect();
        let attributes = ignored
            .into_iter()
            .map(|(attribute, _)| Node::code("", attribute))
            .collect();
        rules.push(Node::new("ignore_changes", Expr::List(attributes)).commented(Vec::from_iter(reasons).join("\n")));
    }
    (!rules.is_empty()).then(|| Node::block("lifecycle", rules))
}
