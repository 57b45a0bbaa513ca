//! What a module gives one call. Every check before a save rests on this, and so does every later export.

use std::collections::HashMap;

use super::tree::{Call, Input, ModuleCode, Part, Resource, Term, When, Within, boolean, has_code, null};
use super::write::spelt;
use crate::hcl::{Expr, Node, fill_placeholders};
use crate::object::{group_of, snake};
use crate::provider::kind_of_type;
use crate::terraform::Address;

/// The variables that Landfall builds texts from.
pub const ANCHORS: [&str; 4] = ["environment", "namespace", "name_prefix", "name_suffix"];

/// The name of each resource's object in one call.
pub type Names = HashMap<Address, String>;

/// What cannot be worked out comes back as code.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub inputs: &'a [Input],
    /// `None` in the root, whose variables nobody knows.
    pub call: Option<&'a Call>,
    pub names: Option<&'a Names>,
    /// Gives a template of the user's own as code, even where its value is known.
    pub keeps_own_templates: bool,
}

impl ModuleCode {
    pub fn scope<'a>(&'a self, call: usize, names: &'a Names) -> Scope<'a> {
        Scope {
            inputs: &self.inputs,
            call: Some(&self.calls[call]),
            names: Some(names),
            keeps_own_templates: !self.calls[call].is_new,
        }
    }

    pub fn names(&self, call: usize) -> Names {
        let none = Names::new();
        let scope = Scope {
            keeps_own_templates: false,
            ..self.scope(call, &none)
        };
        let name = |resource: &Resource| {
            let name = metadata(&scope.instance(resource)?, "name")?.to_owned();
            Some((resource.address.clone(), name))
        };
        self.resources.iter().filter_map(name).collect()
    }
}

/// A text of the object's metadata, from the body of its resource.
pub fn metadata<'a>(body: &'a [Node], key: &str) -> Option<&'a str> {
    text_of(under(under(document(body), "metadata")?.children(), key)?)
}

/// The object's kind, from the type or the body of its resource.
pub fn kind_of<'a>(address: &'a Address, body: &'a [Node]) -> Option<&'a str> {
    let of_type = kind_of_type(&address.resource_type).map(|(_, kind)| kind);
    of_type.or_else(|| text_of(under(document(body), "kind")?))
}

/// The API group of a resource's object.
pub fn group_in<'a>(address: &'a Address, body: &'a [Node]) -> Option<&'a str> {
    let of_type = kind_of_type(&address.resource_type).map(|(group, _)| group);
    of_type.or_else(|| text_of(under(document(body), "apiVersion")?).map(group_of))
}

fn document(body: &[Node]) -> &[Node] {
    let manifest = under(body, "manifest").or(under(body, "yaml_body"));
    manifest.map_or(body, Expr::children)
}

fn under<'a>(nodes: &'a [Node], name: &str) -> Option<&'a Expr> {
    Some(&nodes.iter().find(|node| node.name == name)?.value)
}

fn text_of(value: &Expr) -> Option<&str> {
    match value {
        Expr::Text(text) => Some(text),
        Expr::NameOf(target) => Some(&target.name),
        _ => None,
    }
}

impl Scope<'_> {
    pub const ROOT: Scope<'static> = Scope {
        inputs: &[],
        call: None,
        names: None,
        keeps_own_templates: false,
    };

    /// `None` where the resource has no instance, or nobody can tell.
    pub fn instance(&self, resource: &Resource) -> Option<Vec<Node>> {
        self.has_instance(resource)?.then(|| self.body(&resource.body))
    }

    /// `None` if nobody can tell.
    pub fn has_instance(&self, resource: &Resource) -> Option<bool> {
        resource.switch.as_ref().map_or(Some(true), |switch| self.is_on(switch))
    }

    fn is_on(&self, switch: &Term) -> Option<bool> {
        [false, true].into_iter().find(|it| self.value(switch) == boolean(*it))
    }

    /// Without the blocks of which nobody can tell whether they are there.
    pub fn body(&self, parts: &[Part]) -> Vec<Node> {
        let nodes_or_code = |part: &Part| match (self.nodes(part, Within::Block), &part.when) {
            (Some(nodes), _) => nodes,
            (None, When::If(switch)) if !part.is_block() => vec![Node::code(&part.name, spelt(switch))],
            (None, _) => Vec::new(),
        };
        parts.iter().flat_map(nodes_or_code).collect()
    }

    /// The variables that go into the resource's instance, which those behind a switch that is off do not.
    pub fn variables_in_use(&self, resource: &Resource) -> Vec<String> {
        match self.has_instance(resource) {
            Some(false) => Vec::new(),
            _ => self.variables_of(&resource.body),
        }
    }

    fn variables_of(&self, parts: &[Part]) -> Vec<String> {
        let of_part = |part: &Part| match (&part.when, &part.value) {
            (When::If(switch), _) if self.is_on(switch) == Some(false) => Vec::new(),
            (_, Term::Collection(_, parts)) => self.variables_of(parts),
            (_, term) => term.variables(),
        };
        parts.iter().flat_map(of_part).collect()
    }

    pub fn value(&self, term: &Term) -> Expr {
        self.known(term).unwrap_or_else(|| Expr::Code(spelt(term)))
    }

    fn known(&self, term: &Term) -> Option<Expr> {
        match term {
            Term::Literal(value) => Some(value.clone()),
            Term::Variable(name) => self.variable(name),
            Term::Template(text, names) => self.template(text, names),
            Term::Name(address) => self.names?.get(address).cloned().map(Expr::Text),
            Term::File { text, .. } => Some(Expr::Text(text.clone())),
            Term::Override(name, otherwise) => match self.variable(name)? {
                unset if unset == null() => Some(self.value(otherwise)),
                value => Some(value),
            },
            Term::Collection(Within::Block, parts) => Some(Expr::Block(self.body(parts))),
            Term::Collection(within, parts) => {
                let nodes = parts.iter().map(|part| self.nodes(part, *within));
                let nodes = nodes.collect::<Option<Vec<_>>>()?.concat();
                Some(within.around(if *within == Within::Map {
                    last_of_each(nodes)
                } else {
                    nodes
                }))
            }
            Term::Other(_) => None,
        }
    }

    /// What one part adds to its collection. `None` if nobody can tell whether it is there.
    pub fn nodes(&self, part: &Part, within: Within) -> Option<Vec<Node>> {
        let is_there = match &part.when {
            When::Always | When::Set => true,
            When::If(switch) => self.is_on(switch)?,
            When::Spread(fields) => return self.spread(part, fields, within),
            When::Unknown => return None,
        };
        let drops_null = within == Within::Block || part.when == When::Set;
        let value = is_there.then(|| self.value(&part.value));
        let value = value.filter(|value| !drops_null || *value != null());
        Some(Vec::from_iter(value.map(|value| Node::new(&part.name, value))))
    }

    fn spread(&self, part: &Part, fields: &[String], within: Within) -> Option<Vec<Node>> {
        let block = |item: &Node| {
            let is_read = |field: &&Node| fields.contains(&field.name) && field.value != null();
            let body = item.value.children().iter().filter(is_read).cloned().collect();
            matches!(item.value, Expr::Map(_)).then(|| Node::block(&part.name, body))
        };
        match (within, self.value(&part.value)) {
            (Within::Map, Expr::Map(nodes)) | (Within::List, Expr::List(nodes)) => Some(nodes),
            (Within::Map, value) if value == null() => Some(Vec::new()),
            (Within::Block, Expr::List(items)) => items.iter().map(block).collect(),
            _ => None,
        }
    }

    pub fn variable(&self, name: &str) -> Option<Expr> {
        let input = self.inputs.iter().find(|input| input.name == name)?;
        let given = self.call?.argument(name).or(input.default.as_ref())?;
        Some(converted(Self::ROOT.value(given), &input.r#type))
    }

    fn template(&self, text: &str, names: &[String]) -> Option<Expr> {
        let text_of = |name: &String| match converted(self.variable(name)?, "string") {
            Expr::Text(text) if !self.keeps_own_templates || self.is_anchor(name, &text) => Some(text),
            _ => None,
        };
        let texts: Vec<_> = names.iter().map(text_of).collect::<Option<_>>()?;
        Some(Expr::Text(fill_placeholders(text, &texts)))
    }

    /// Whether Landfall builds texts from this variable. A renamed one is known by its value, which names the environment.
    fn is_anchor(&self, name: &str, value: &str) -> bool {
        let is_label = |call: &Call| call.name.ends_with(&format!("_{}", snake(value)));
        let is_namespace = |names: &Names| {
            let mut namespaces = names.iter().filter(|(it, _)| it.resource_type.contains("namespace"));
            namespaces.any(|(_, namespace)| namespace == value)
        };
        ANCHORS.contains(&name) || self.call.is_some_and(is_label) || self.names.is_some_and(is_namespace)
    }
}

/// As `merge` does.
fn last_of_each(nodes: Vec<Node>) -> Vec<Node> {
    let (mut positions, mut kept) = (HashMap::new(), Vec::new());
    for node in nodes {
        match *positions.entry(node.name.clone()).or_insert(kept.len()) {
            position if position == kept.len() => kept.push(node),
            position => kept[position] = node,
        }
    }
    kept
}

/// What Terraform makes of a value for a variable of this type.
pub fn converted(value: Expr, r#type: &str) -> Expr {
    let as_texts = |nodes: Vec<Node>| {
        let as_text = |node: Node| Node::new(node.name, converted(node.value, "string"));
        nodes.into_iter().map(as_text).collect()
    };
    match (r#type, value) {
        (_, value) if value == null() || has_code(&value) => value,
        ("string", Expr::Code(code)) => Expr::Text(code),
        ("number", Expr::Text(text)) if text.parse::<serde_json::Number>().is_ok() => Expr::Code(text),
        ("bool", Expr::Text(text)) if text.parse::<bool>().is_ok() => Expr::Code(text),
        ("list(string)", Expr::List(items)) => Expr::List(as_texts(items)),
        ("map(string)", Expr::Map(entries)) => Expr::Map(as_texts(entries)),
        (_, value) => value,
    }
}

/// The order of keys means nothing to Terraform, and that of the blocks of one name does. The schema of a typed
/// resource makes the same of `1` and `"1"`.
pub fn are_same(left: &Expr, right: &Expr, is_typed: bool) -> bool {
    match (left, right) {
        (Expr::List(left), Expr::List(right)) => are_same_in_order(left.iter(), right.iter(), is_typed),
        (Expr::Map(left), Expr::Map(right)) | (Expr::Block(left), Expr::Block(right)) => {
            are_same_by_name(left, right, is_typed)
        }
        (Expr::NameOf(target), other) | (other, Expr::NameOf(target)) => {
            are_same(&Expr::Text(target.name.clone()), other, is_typed)
        }
        (Expr::Text(text), code @ Expr::Code(spelling)) | (code @ Expr::Code(spelling), Expr::Text(text)) => {
            is_typed && text == spelling && *code != null() && !has_code(code)
        }
        _ => left == right,
    }
}

fn are_same_by_name<'a>(left: &'a [Node], right: &'a [Node], is_typed: bool) -> bool {
    let sorted = |nodes: &'a [Node]| {
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_by_key(|node| &node.name);
        nodes.into_iter()
    };
    are_same_in_order(sorted(left), sorted(right), is_typed)
}

pub fn are_same_in_order<'a>(
    left: impl ExactSizeIterator<Item = &'a Node>,
    right: impl ExactSizeIterator<Item = &'a Node>,
    is_typed: bool,
) -> bool {
    let is_same =
        |(left, right): (&Node, &Node)| left.name == right.name && are_same(&left.value, &right.value, is_typed);
    left.len() == right.len() && left.zip(right).all(is_same)
}
