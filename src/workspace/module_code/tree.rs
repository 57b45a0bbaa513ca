//! A module and its calls as trees, whether they were just found or were read from the disk.

use std::collections::{HashMap, HashSet};

use crate::hcl::{Expr, Node, placeholder, variables_in};
use crate::provider::Form;
use crate::terraform::Address;

#[derive(Clone, Default, PartialEq)]
pub struct ModuleCode {
    pub resources: Vec<Resource>,
    pub inputs: Vec<Input>,
    pub calls: Vec<Call>,
    /// The variables that blocks other than these resources read, such as `locals`.
    pub read_elsewhere: HashSet<String>,
    /// Each variable and resource that any of those blocks names, outputs too, such as `var.image`.
    pub named_elsewhere: HashSet<String>,
    /// Whether other roots call it too. What it gives them must then stay as it is.
    pub has_other_callers: bool,
}

#[derive(Clone, PartialEq)]
pub struct Resource {
    /// From inside the module, and without an instance key.
    pub address: Address,
    pub comment: Option<String>,
    /// The switch of its `count`.
    pub switch: Option<Term>,
    pub body: Vec<Part>,
    pub depends_on: Option<Node>,
    /// Terraform takes no expression there, so it is the same for every call.
    pub lifecycle: Option<Node>,
}

/// A `variable` block.
#[derive(Clone, PartialEq)]
pub struct Input {
    pub name: String,
    pub description: String,
    pub r#type: String,
    pub default: Option<Term>,
    pub is_sensitive: bool,
}

/// A `module` block.
#[derive(Clone, Default, PartialEq)]
pub struct Call {
    pub name: String,
    /// The way from its root to the module's folder.
    pub source: String,
    pub arguments: Vec<(String, Term)>,
    /// Whether it is being added, so that no argument of it is anyone's choice yet.
    pub is_new: bool,
}

/// An expression, as far as Landfall can follow it.
#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    /// A text, a number, a boolean or null.
    Literal(Expr),
    Variable(String),
    /// A text with placeholders, and the variable that stands for each.
    Template(String, Vec<String>),
    /// The name of a resource's object.
    Name(Address),
    /// The path is from the folder of the block that reads it.
    File {
        path: String,
        text: String,
    },
    /// A variable where it is set, and else the other term.
    Override(String, Box<Term>),
    Collection(Within, Vec<Part>),
    /// Code that only Terraform could work out.
    Other(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Within {
    List,
    Map,
    Block,
}

/// An attribute, a block, an entry or an item.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub name: String,
    pub comment: Option<String>,
    pub value: Term,
    pub when: When,
}

#[derive(Debug, Clone, PartialEq)]
pub enum When {
    Always,
    If(Term),
    /// For an entry of a map: unless its value is null.
    Set,
    /// Its value is a map or a list, whose entries stand in its place. Those of a dynamic block have these fields.
    Spread(Vec<String>),
    /// A dynamic block of the user's own.
    Unknown,
}

pub fn null() -> Expr {
    Expr::Code("null".into())
}

pub fn boolean(value: bool) -> Expr {
    Expr::Code(value.to_string())
}

/// Whether the code is a number, a boolean or null.
pub(super) fn is_literal_code(code: &str) -> bool {
    matches!(code, "true" | "false" | "null") || code.parse::<serde_json::Number>().is_ok()
}

/// Whether any of it is code, such as a variable of the root, which only a call can hand to the module.
pub fn has_code(value: &Expr) -> bool {
    match value {
        Expr::Code(code) => !is_literal_code(code),
        other => other.children().iter().any(|child| has_code(&child.value)),
    }
}

impl Within {
    pub fn of(value: &Expr) -> Option<Self> {
        match value {
            Expr::List(_) => Some(Self::List),
            Expr::Map(_) => Some(Self::Map),
            Expr::Block(_) => Some(Self::Block),
            _ => None,
        }
    }

    pub fn around(self, nodes: Vec<Node>) -> Expr {
        match self {
            Self::List => Expr::List(nodes),
            Self::Map => Expr::Map(nodes),
            Self::Block => Expr::Block(nodes),
        }
    }
}

impl Part {
    pub fn new(name: impl Into<String>, value: Term, when: When) -> Self {
        Self {
            name: name.into(),
            comment: None,
            value,
            when,
        }
    }

    /// Whether it stands for nested blocks, and not for an attribute.
    pub fn is_block(&self) -> bool {
        matches!(self.value, Term::Collection(Within::Block, _))
            || matches!(&self.when, When::Spread(fields) if !fields.is_empty())
    }

    /// Notes for each variable that is a whole value the key that it stands under.
    pub fn keys_of_variables(&self, keys: &mut HashMap<String, String>) {
        match &self.value {
            Term::Collection(_, parts) => parts.iter().for_each(|part| part.keys_of_variables(keys)),
            Term::Variable(name) | Term::Override(name, _) if !self.name.is_empty() => {
                keys.insert(name.clone(), self.name.clone());
            }
            _ => {}
        }
    }

    pub fn variables(&self) -> Vec<String> {
        let mut read = self.value.variables();
        if let When::If(switch) = &self.when {
            read.extend(switch.variables());
        }
        read
    }
}

impl Term {
    /// The term that spells this value.
    pub fn of(value: &Expr) -> Self {
        let part = |node: &Node| Part {
            comment: node.comment.clone(),
            ..Part::new(&node.name, Self::of(&node.value), When::Always)
        };
        match (Within::of(value), value) {
            (Some(within), _) => Self::Collection(within, value.children().iter().map(part).collect()),
            (_, Expr::Code(code)) if !is_literal_code(code) => Self::Other(code.clone()),
            (_, Expr::NameOf(target)) => Self::Literal(Expr::Text(target.name.clone())),
            _ => Self::Literal(value.clone()),
        }
    }

    /// A text in which the variable at each position stands for the placeholder of that number.
    pub fn template(text: &str, variables: &[&str]) -> Self {
        let mut used: Vec<_> = (0..variables.len())
            .filter(|it| text.contains(placeholder(*it)))
            .collect();
        used.sort_by_key(|it| text.find(placeholder(*it)));
        let renumber = |c: char| used.iter().position(|it| placeholder(*it) == c).map_or(c, placeholder);
        match used[..] {
            [only] if text.chars().count() == 1 => Self::Variable(variables[only].into()),
            _ => Self::Template(
                text.chars().map(renumber).collect(),
                used.iter().map(|it| variables[*it].into()).collect(),
            ),
        }
    }

    /// Shows `visit` each term that holds no other, with the nearest name above it.
    pub fn visit(&mut self, name: &str, visit: &mut dyn FnMut(&str, &mut Self)) {
        match self {
            Self::Collection(_, parts) => {
                for part in parts {
                    part.value
                        .visit(if part.name.is_empty() { name } else { &part.name }, visit);
                }
            }
            Self::Override(_, otherwise) => otherwise.visit(name, visit),
            _ => visit(name, self),
        }
    }

    /// Each variable, as often as it is read.
    pub fn variables(&self) -> Vec<String> {
        match self {
            Self::Literal(_) | Self::Name(_) | Self::File { .. } => Vec::new(),
            Self::Variable(name) => vec![name.clone()],
            Self::Template(_, names) => names.clone(),
            Self::Override(name, otherwise) => [vec![name.clone()], otherwise.variables()].concat(),
            Self::Collection(_, parts) => parts.iter().flat_map(Part::variables).collect(),
            Self::Other(code) => variables_in(&format!("code = (\n{code}\n)\n")).unwrap_or_default(),
        }
    }
}

impl Resource {
    pub fn is_typed(&self) -> bool {
        self.address.form() == Some(Form::Typed)
    }

    /// Whether its `count` or `for_each` is of the user's own making.
    pub fn is_repeated(&self) -> bool {
        matches!(self.switch, Some(Term::Other(_)))
    }

    pub fn visit(&mut self, visit: &mut dyn FnMut(&str, &mut Term)) {
        for part in &mut self.body {
            part.value.visit(&part.name, visit);
        }
    }

    pub fn variables(&self) -> Vec<String> {
        let of_body = self.body.iter().flat_map(Part::variables);
        of_body.chain(self.switch.iter().flat_map(Term::variables)).collect()
    }
}

impl Call {
    pub fn argument(&self, variable: &str) -> Option<&Term> {
        let found = self.arguments.iter().find(|(name, _)| name == variable);
        found.map(|(_, value)| value)
    }

    /// `None` leaves the variable at its default.
    pub fn set(&mut self, variable: &str, value: Option<Term>) {
        let position = self.arguments.iter().position(|(name, _)| name == variable);
        match (position, value) {
            (Some(position), Some(value)) => self.arguments[position].1 = value,
            (Some(position), None) => drop(self.arguments.remove(position)),
            (None, Some(value)) => self.arguments.push((variable.into(), value)),
            (None, None) => {}
        }
    }
}

impl ModuleCode {
    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }

    pub fn position_of(&self, address: &Address) -> Option<usize> {
        let is_it =
            |it: &Resource| it.address.resource_type == address.resource_type && it.address.label == address.label;
        self.resources.iter().position(is_it)
    }
}
