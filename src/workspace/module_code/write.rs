//! Printing the trees of a module and its calls as HCL.

use super::tree::{Call, Input, ModuleCode, Part, Resource, Term, When, Within};
use crate::hcl::{Expr, Node, Reference, Selector, fill_placeholders, print, quote, references, splice};
use crate::provider::ProviderName;
use crate::terraform::Address;

/// What a new call says beside its arguments.
#[derive(Default)]
pub struct CallContext<'a> {
    pub provider: Option<&'a ProviderName>,
    pub awaited: Vec<&'a Address>,
}

impl ModuleCode {
    pub fn resource_text(&self, resource: &Resource) -> String {
        let writer = Writer {
            module: Some(self),
            is_typed: resource.is_typed(),
        };
        let mut body = writer.body(&resource.body);
        if let Some(switch) = resource.switch.as_ref().filter(|_| !resource.is_repeated()) {
            let rest = body.into_iter().enumerate();
            let rest = rest.map(|(position, node)| if position == 0 { node.set_apart() } else { node });
            let count = Node::code("count", format!("{} ? 1 : 0", writer.operand(switch)));
            body = [count].into_iter().chain(rest).collect();
        }
        body.extend(resource.depends_on.clone());
        body.extend(resource.lifecycle.clone());
        let block = Node {
            comment: resource.comment.clone(),
            ..Node::block(header_of(&resource.address), body)
        };
        print(&block).text
    }
}

pub fn header_of(address: &Address) -> String {
    format!("resource \"{}\" \"{}\"", address.resource_type, address.label)
}

/// The text with `[0]` behind each mention of these resources, which have got a `count`. `None` if it has none.
pub fn with_first_index(text: &str, addresses: &[Address]) -> Option<String> {
    let insertion = |reference: Reference| {
        let (address, rest) = Address::at_start_of(&reference.selectors)?;
        let means_instance = match reference.block_type.as_str() {
            "moved" | "removed" => false,
            "import" => true,
            _ => !rest.is_empty(),
        };
        let end = reference.ends[reference.selectors.len() - rest.len() - 1];
        (means_instance && addresses.contains(&address)).then(|| (end..end, "[0]".to_owned()))
    };
    let edits: Vec<_> = references(text).ok()?.into_iter().filter_map(insertion).collect();
    (!edits.is_empty()).then(|| splice(text, edits))
}

impl Call {
    pub fn text(&self, context: &CallContext<'_>) -> String {
        let mut body = vec![Node::text("source", &self.source)];
        let providers = |name| Node::code("providers", format!("{{ kubernetes = {name} }}"));
        body.extend(context.provider.map(providers));
        let argument = |(name, value): &(String, Term)| Node::new(name, Writer::PLAIN.value(value));
        let mut arguments = self.arguments.iter().map(argument);
        body.extend(arguments.next().map(Node::set_apart));
        body.extend(arguments);
        body.extend(depends_on(context.awaited.iter().copied()));
        print(&Node::block(format!("module \"{}\"", self.name), body)).text
    }
}

impl Input {
    pub fn text(&self) -> String {
        let mut body = vec![
            Node::text("description", &self.description),
            Node::code("type", &self.r#type),
        ];
        let default = self.default.as_ref();
        body.extend(default.map(|default| Node::new("default", Writer::PLAIN.value(default))));
        body.extend(self.is_sensitive.then(|| Node::code("sensitive", "true")));
        print(&Node::block(format!("variable \"{}\"", self.name), body)).text
    }
}

pub fn depends_on<'a>(addresses: impl Iterator<Item = &'a Address>) -> Option<Node> {
    let items: Vec<_> = addresses.map(|address| Node::code("", address.to_string())).collect();
    (!items.is_empty()).then(|| Node::new("depends_on", Expr::List(items)).set_apart())
}

/// A term as code that can stand wherever a value can.
pub(super) fn spelt(term: &Term) -> String {
    match term {
        Term::Other(code) => code.clone(),
        Term::Template(text, names) => {
            let interpolations: Vec<_> = names.iter().map(|name| format!("${{var.{name}}}")).collect();
            fill_placeholders(&quote(text), &interpolations)
        }
        _ => Writer::PLAIN.code(term),
    }
}

struct Writer<'a> {
    module: Option<&'a ModuleCode>,
    is_typed: bool,
}

impl Writer<'_> {
    /// For what stands outside a resource.
    const PLAIN: Writer<'static> = Writer {
        module: None,
        is_typed: true,
    };

    fn value(&self, term: &Term) -> Expr {
        match term {
            Term::Literal(value) => value.clone(),
            Term::Variable(name) => Expr::Code(self.variable(name)),
            Term::Template(text, names) => {
                let codes: Vec<_> = names.iter().map(|name| format!("var.{name}")).collect();
                Expr::interpolated(text, &codes)
            }
            Term::Name(address) => Expr::Code(self.instance(address).name_expression().unwrap_or_default()),
            Term::File { path, .. } => Expr::Code(format!("file(\"${{path.module}}/{path}\")")),
            Term::Override(name, otherwise) => {
                let before = format!("var.{name} != null ? var.{name} : ");
                Expr::wrapped(before, self.bracketed(otherwise), "")
            }
            Term::Collection(Within::List, items) => self.list(items),
            Term::Collection(Within::Map, entries) => self.map(entries),
            Term::Collection(Within::Block, parts) => Expr::Block(self.body(parts)),
            Term::Other(code) => Expr::Code(code.clone()),
        }
    }

    fn variable(&self, name: &str) -> String {
        let input = self.module.and_then(|module| module.input(name));
        // To a manifest a list is another value than the tuple that brackets give.
        match !self.is_typed && input.is_some_and(|input| input.r#type == "list(string)") {
            true => format!("[for item in var.{name} : item]"),
            false => format!("var.{name}"),
        }
    }

    fn instance(&self, address: &Address) -> Address {
        let resource = self.module.and_then(|it| Some(&it.resources[it.position_of(address)?]));
        Address {
            key: resource.and_then(|it| it.switch.as_ref()).map(|_| Selector::Index(0)),
            ..address.clone()
        }
    }

    /// In brackets where it holds a conditional of its own.
    fn bracketed(&self, term: &Term) -> Expr {
        match term {
            Term::Override(..) => Expr::wrapped("(", self.value(term), ")"),
            Term::Other(code) if code.starts_with("<<") => Expr::Code(format!("({code}\n)")),
            Term::Other(code) if code.contains('?') => Expr::Code(format!("({code})")),
            _ => self.value(term),
        }
    }

    fn code(&self, term: &Term) -> String {
        text_of(self.value(term))
    }

    fn operand(&self, term: &Term) -> String {
        text_of(self.bracketed(term))
    }

    fn node(&self, part: &Part) -> Node {
        Node {
            comment: part.comment.clone(),
            ..Node::new(&part.name, self.value(&part.value))
        }
    }

    fn only_if(&self, switch: &Term, value: Expr, otherwise: &str) -> Expr {
        Expr::wrapped(format!("{} ? ", self.operand(switch)), value, format!(" : {otherwise}"))
    }

    /// To a provider's schema, an attribute that is null is absent.
    fn body(&self, parts: &[Part]) -> Vec<Node> {
        let write = |part: &Part| {
            let node = self.node(part);
            let dynamic = |for_each: String, content: Expr| Node {
                comment: part.comment.clone(),
                ..Node::block(
                    format!("dynamic \"{}\"", part.name),
                    vec![Node::code("for_each", for_each), Node::new("content", content)],
                )
            };
            match (&part.when, &part.value) {
                (When::If(switch), Term::Collection(Within::Block, _)) => {
                    dynamic(format!("{} ? [1] : []", self.operand(switch)), node.value)
                }
                (When::If(switch), value) => Node {
                    value: self.only_if(switch, self.bracketed(value), "null"),
                    ..node
                },
                (When::Spread(fields), list) => {
                    let copied = |field: &String| Node::code(field, format!("{}.value.{field}", part.name));
                    dynamic(self.code(list), Expr::Block(fields.iter().map(copied).collect()))
                }
                (_, Term::Collection(..)) if part.name == "yaml_body" => Node {
                    value: Expr::yaml_encoded(node.value.clone()),
                    ..node
                },
                _ => node,
            }
        };
        parts.iter().map(write).collect()
    }

    /// In a map a null is a value, so an entry that only some have is merged in.
    fn map(&self, entries: &[Part]) -> Expr {
        let map_of = |entries: &[Part]| Expr::Map(entries.iter().map(|entry| self.node(entry)).collect());
        if entries.iter().all(|entry| entry.when == When::Always) {
            return map_of(entries);
        }
        let run = |entries: &[Part]| match (&entries[0].when, &entries[0].value) {
            (When::If(switch), _) => self.only_if(switch, on_one_line(map_of(entries)), "null"),
            (When::Set, value) => {
                let before = format!("{} != null ? ", self.operand(value));
                Expr::wrapped(before, on_one_line(map_of(entries)), " : null")
            }
            (When::Spread(_), map) => self.value(map),
            _ => map_of(entries),
        };
        // Unless its first argument is in plain braces, `merge` may give a map, which a manifest does not take.
        let opening = (entries[0].when != When::Always).then(|| Expr::Map(Vec::new()));
        call("merge", opening.into_iter().chain(runs(entries).map(run)))
    }

    fn list(&self, items: &[Part]) -> Expr {
        let list_of = |items: &[Part]| Expr::List(items.iter().map(|item| self.node(item)).collect());
        if items.iter().all(|item| item.when == When::Always) {
            return list_of(items);
        }
        let run = |items: &[Part]| match &items[0].when {
            When::If(switch) => self.only_if(switch, list_of(items), "[]"),
            When::Spread(_) => self.value(&items[0].value),
            _ => list_of(items),
        };
        // `concat` gives all its items one type, unless its first argument is in plain brackets.
        let opening = (items[0].when != When::Always).then(|| Expr::List(Vec::new()));
        call("concat", opening.into_iter().chain(runs(items).map(run)))
    }
}

/// A conditional gives all its items one type, so each optional part stands alone.
fn runs(parts: &[Part]) -> impl Iterator<Item = &[Part]> {
    parts.chunk_by(|one, other| one.when == When::Always && other.when == When::Always)
}

fn text_of(value: Expr) -> String {
    print(&Node::new("", value)).text.trim_end().to_owned()
}

fn call(function: &'static str, arguments: impl Iterator<Item = Expr>) -> Expr {
    Expr::Call(function, arguments.map(|argument| Node::new("", argument)).collect())
}

/// For a map whose one entry has only one line.
fn on_one_line(map: Expr) -> Expr {
    match Vec::from_iter(text_of(map.clone()).lines())[..] {
        [_, only, _] => Expr::Code(format!("{{ {} }}", only.trim())),
        _ => map,
    }
}
