//! Reading a module's blocks back into trees. What Landfall would not write stays code, and is never guessed at.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::Expression;

use super::tree::{Call, Input, ModuleCode, Part, Resource, Term, When, Within, is_literal_code};
use crate::hcl::{self, Entry, Expr, Node, Selector, Shape, is_identifier, outline, placeholder, selectors_of};
use crate::terraform::Address;

/// The arguments of a `module` block that are no variables.
const CALL_SETTINGS: [&str; 4] = ["source", "version", "providers", "depends_on"];
const RESOURCE_SETTINGS: [&str; 6] = [
    "count",
    "for_each",
    "provider",
    "depends_on",
    "lifecycle",
    "provisioner",
];
/// Makes an expression a file that the parser takes.
const LEAD: &str = "x = ";

pub struct Reader<'a> {
    /// Gives the text of a file, by its path from the folder of the blocks.
    pub file: &'a dyn Fn(&str) -> Option<String>,
}

impl Reader<'_> {
    /// For blocks that read no file.
    pub const WITHOUT_FILES: Reader<'static> = Reader { file: &|_| None };

    /// The module of these files, with no call yet. `None` if one of them is no HCL.
    pub fn module<'t>(&self, files: impl Iterator<Item = &'t str>) -> Option<ModuleCode> {
        let mut code = ModuleCode::default();
        for text in files {
            for block in outline(text).ok()? {
                if let Some(resource) = self.resource(&block, text) {
                    code.resources.push(resource);
                } else if let ("variable", [name]) = (block.name.as_str(), &block.labels[..]) {
                    code.inputs.push(self.input(name, &block, text));
                } else if block.name != "moved" {
                    let found = hcl::references(&format!("{}\n", &text[block.span.clone()])).ok()?;
                    for reference in found {
                        let [Selector::Name(first), Selector::Name(second), ..] = &reference.selectors[..] else {
                            continue;
                        };
                        code.named_elsewhere.insert(format!("{first}.{second}"));
                        if first == "var" && block.name != "output" {
                            code.read_elsewhere.insert(second.clone());
                        }
                    }
                }
            }
        }
        Some(code)
    }

    /// `None` for a call with `count` or `for_each`.
    pub fn call(&self, text: &str) -> Option<Call> {
        let block = outline(text).ok()?.into_iter().next()?;
        if block.child("count").or(block.child("for_each")).is_some() {
            return None;
        }
        let arguments = block.children.iter().filter(|it| !CALL_SETTINGS.contains(&&*it.name));
        Some(Call {
            name: block.labels.first()?.clone(),
            source: block.text("source")?.into(),
            arguments: arguments.map(|it| (it.name.clone(), self.term(it, text))).collect(),
            is_new: false,
        })
    }

    fn input(&self, name: &str, block: &Entry, source: &str) -> Input {
        Input {
            name: name.into(),
            description: block.text("description").unwrap_or_default().into(),
            r#type: block.code("type", source).unwrap_or("any").into(),
            default: block.child("default").map(|default| self.term(default, source)),
            is_sensitive: block.code("sensitive", source) == Some("true"),
        }
    }

    /// The resource of a text that is one block.
    pub fn only_resource(&self, text: &str) -> Option<Resource> {
        self.resource(outline(text).ok()?.first()?, text)
    }

    /// `None` for a block that holds no Kubernetes object.
    fn resource(&self, block: &Entry, source: &str) -> Option<Resource> {
        let ("resource", [resource_type, label]) = (block.name.as_str(), &block.labels[..]) else {
            return None;
        };
        let address = Address::new(resource_type, label);
        address.form()?;
        let count = block.code("count", source);
        let switch = count.and_then(|code| self.switch_of(code, ["1", "0"]));
        let repetition = count.or(block.code("for_each", source));
        let fields = block
            .children
            .iter()
            .filter(|it| !RESOURCE_SETTINGS.contains(&&*it.name));
        Some(Resource {
            address,
            comment: None,
            switch: switch.or(repetition.map(|code| Term::Other(code.into()))),
            body: fields.map(|field| self.in_block(field, source)).collect(),
            depends_on: block.child("depends_on").map(|it| as_it_stands(it, source).set_apart()),
            lifecycle: block.child("lifecycle").map(|it| as_it_stands(it, source)),
        })
    }

    fn term(&self, entry: &Entry, source: &str) -> Term {
        let children = entry.children.iter();
        let always = |child: &Entry| Part::new(&child.name, self.term(child, source), When::Always);
        let code = &source[entry.value.clone()];
        let has_computed_key = |child: &Entry| child.name.starts_with('(') || child.name.starts_with("\"");
        match &entry.shape {
            Shape::Text(text) => Term::Literal(Expr::Text(text.clone())),
            Shape::Map if entry.children.iter().any(has_computed_key) => Term::Other(code.into()),
            Shape::List => Term::Collection(Within::List, children.map(always).collect()),
            Shape::Map => Term::Collection(Within::Map, children.map(always).collect()),
            Shape::Block => Term::Collection(Within::Block, children.map(|it| self.in_block(it, source)).collect()),
            Shape::Other => self.expression(code).unwrap_or_else(|| Term::Other(code.into())),
        }
    }

    pub fn term_of(&self, code: &str) -> Term {
        let text = format!("{LEAD}{code}\n");
        match outline(&text).as_deref() {
            Ok([entry]) => self.term(entry, &text),
            _ => Term::Other(code.into()),
        }
    }

    fn in_block(&self, entry: &Entry, source: &str) -> Part {
        let code = &source[entry.value.clone()];
        if let ("dynamic", [name]) = (entry.name.as_str(), &entry.labels[..]) {
            let of_the_user = || Part::new(format!("dynamic \"{name}\""), self.term(entry, source), When::Unknown);
            return self.dynamic(name, entry, source).unwrap_or_else(of_the_user);
        }
        if entry.shape == Shape::Other {
            if let Some([condition, value, "null"]) = conditional(code)
                && let Some(switch) = self.switch(condition)
            {
                return Part::new(&entry.name, self.term_of(value), When::If(switch));
            }
            if let Some(("yamlencode", arguments)) = function(code).filter(|_| entry.name == "yaml_body")
                && let document @ Term::Collection(..) = self.term_of(arguments.first().unwrap_or(&""))
            {
                return Part::new(&entry.name, document, When::Always);
            }
        }
        Part::new(&entry.name, self.term(entry, source), When::Always)
    }

    fn dynamic(&self, name: &str, block: &Entry, source: &str) -> Option<Part> {
        let (for_each, content) = (block.code("for_each", source)?, block.child("content")?);
        if let Some(switch) = self.switch_of(for_each, ["[1]", "[]"]) {
            return Some(Part::new(name, self.term(content, source), When::If(switch)));
        }
        let is_copied = |field: &Entry| source[field.value.clone()] == format!("{name}.value.{}", field.name);
        let fields: Vec<_> = content.children.iter().map(|field| field.name.clone()).collect();
        let list = Term::Variable(variable(for_each)?.into());
        (!fields.is_empty() && content.children.iter().all(is_copied))
            .then(|| Part::new(name, list, When::Spread(fields)))
    }

    /// The switch of a conditional with just these two results.
    fn switch_of(&self, code: &str, results: [&str; 2]) -> Option<Term> {
        let [condition, if_on, if_off] = conditional(code)?;
        self.switch(condition).filter(|_| [if_on, if_off] == results)
    }

    fn switch(&self, code: &str) -> Option<Term> {
        Some(self.term_of(code)).filter(|term| matches!(term, Term::Variable(_) | Term::Override(..)))
    }

    fn expression(&self, code: &str) -> Option<Term> {
        if is_literal_code(code) {
            return Some(Term::Literal(Expr::Code(code.into())));
        }
        let copied_list = code
            .strip_prefix("[for item in ")
            .and_then(|it| it.strip_suffix(" : item]"));
        if let Some(name) = variable(copied_list.unwrap_or(code)) {
            return Some(Term::Variable(name.into()));
        }
        if code.starts_with("<<") {
            return heredoc(code);
        }
        if let Some([condition, value, otherwise]) = conditional(code) {
            let name = variable(value).filter(|_| condition == format!("{value} != null"))?;
            return Some(Term::Override(name.into(), Box::new(self.term_of(otherwise))));
        }
        if let Some((name, arguments)) = function(code) {
            return self.function(name, &arguments);
        }
        if let Some(inner) = code.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
            return Some(self.term_of(inner.trim())).filter(|term| !matches!(term, Term::Other(_)));
        }
        match code.starts_with('"') {
            true => quoted_template(code),
            false => name_reference(code),
        }
    }

    fn function(&self, name: &str, arguments: &[&str]) -> Option<Term> {
        let joined = |within: Within| {
            let parts = arguments.iter().map(|argument| self.joined_in(argument, within));
            Some(Term::Collection(within, parts.collect::<Option<Vec<_>>>()?.concat()))
        };
        let chomped = |text: &str| text.trim_end_matches(['\r', '\n']).to_owned();
        match (name, arguments) {
            ("merge", _) => joined(Within::Map),
            ("concat", _) => joined(Within::List),
            ("chomp", [text]) => match self.term_of(text) {
                Term::Literal(Expr::Text(text)) => Some(Term::Literal(Expr::Text(chomped(&text)))),
                Term::Template(text, names) => Some(Term::Template(chomped(&text), names)),
                _ => None,
            },
            ("file", [path]) => {
                let path = path.strip_prefix("\"${path.module}/")?.strip_suffix('"')?;
                let text = (self.file)(path).filter(|_| !path.contains(['$', '%', '\\']))?;
                Some(Term::File {
                    path: path.into(),
                    text,
                })
            }
            _ => None,
        }
    }

    /// The parts that one argument of `merge` or `concat` gives.
    fn joined_in(&self, code: &str, within: Within) -> Option<Vec<Part>> {
        let Some([condition, value, "null" | "[]" | "{}"]) = conditional(code) else {
            return match self.term_of(code) {
                Term::Collection(kind, parts) if kind == within => Some(parts),
                whole @ Term::Variable(_) => Some(vec![Part::new("", whole, When::Spread(Vec::new()))]),
                _ => None,
            };
        };
        let mut parts = self.joined_in(value, within)?;
        for part in &mut parts {
            let tested = condition.strip_suffix(" != null").map(|code| self.term_of(code));
            part.when = match &part.when {
                When::Always if within == Within::Map && tested.as_ref() == Some(&part.value) => When::Set,
                When::Always => When::If(self.switch(condition)?),
                _ => return None,
            };
        }
        Some(parts)
    }
}

/// For a setting such as `lifecycle`, which is never evaluated.
fn as_it_stands(entry: &Entry, source: &str) -> Node {
    let children = || entry.children.iter().map(|child| as_it_stands(child, source)).collect();
    let value = match entry.shape {
        Shape::Block => Expr::Block(children()),
        Shape::List => Expr::List(children()),
        _ => Expr::Code(source[entry.value.clone()].into()),
    };
    Node::new(&entry.name, value)
}

fn variable(code: &str) -> Option<&str> {
    code.strip_prefix("var.").filter(|name| is_identifier(name))
}

fn name_reference(code: &str) -> Option<Term> {
    let selectors = selectors_of(code)?;
    let (address, rest) = Address::at_start_of(&selectors)?;
    let is_only_instance = matches!(address.key, None | Some(Selector::Index(0)));
    (address.modules.is_empty() && is_only_instance && address.way_to_name()? == rest)
        .then(|| Term::Name(address.block()))
}

fn parsed(code: &str) -> Option<Expression> {
    let body = hcl::syntax_tree(&format!("{LEAD}{code}\n")).ok()?;
    Some(body.into_attributes().next()?.value)
}

fn place_of(expression: &Expression) -> Option<Range<usize>> {
    let span = expression.span()?;
    Some(span.start.checked_sub(LEAD.len())?..span.end.checked_sub(LEAD.len())?)
}

/// The condition and the two results.
fn conditional(code: &str) -> Option<[&str; 3]> {
    let Expression::Conditional(conditional) = parsed(Some(code).filter(|code| code.contains('?'))?)? else {
        return None;
    };
    let place = place_of(&conditional.true_expr)?;
    let condition = code.get(..place.start)?.trim_end().strip_suffix('?')?;
    let otherwise = code.get(place.end..)?.trim_start().strip_prefix(':')?;
    Some([condition, code.get(place)?, otherwise].map(str::trim))
}

/// The name and the arguments.
fn function(code: &str) -> Option<(&str, Vec<&str>)> {
    let (name, _) = code.split_once('(').filter(|(name, _)| is_identifier(name))?;
    let Expression::FuncCall(call) = parsed(code)? else {
        return None;
    };
    let arguments = call.args.iter().map(|it| Some(code.get(place_of(it)?)?.trim()));
    let arguments = arguments.collect::<Option<_>>()?;
    (!call.args.expand_final()).then_some((name, arguments))
}

fn heredoc(code: &str) -> Option<Term> {
    let (opening, rest) = code.trim_end().split_once('\n')?;
    let lines: Vec<_> = rest[..rest.rfind('\n').map_or(0, |end| end + 1)]
        .split_inclusive('\n')
        .collect();
    let has_words = |line: &str| !line.trim().is_empty();
    let indentation = |line: &&str| line.chars().take_while(|c| c.is_whitespace()).count();
    let least = lines
        .iter()
        .copied()
        .filter(|it| has_words(it))
        .map(|it| indentation(&it))
        .min();
    let shared = least.filter(|_| opening.starts_with("<<-")).unwrap_or(0);
    // Terraform leaves blank lines alone.
    let stripped = lines
        .iter()
        .flat_map(|line| line.chars().skip(if has_words(line) { shared } else { 0 }));
    let (text, names) = with_placeholders(&stripped.collect::<String>())?;
    Some(text_or_template(text.replace("$${", "${").replace("%%{", "%{"), names))
}

fn quoted_template(code: &str) -> Option<Term> {
    let (quoted, names) = with_placeholders(code)?;
    let entry = outline(&format!("{LEAD}{quoted}\n")).ok()?.into_iter().next()?;
    match entry.shape {
        Shape::Text(text) => Some(text_or_template(text, names)),
        _ => None,
    }
}

fn text_or_template(text: String, names: Vec<String>) -> Term {
    match &names[..] {
        [] => Term::Literal(Expr::Text(text)),
        [only] if text.chars().eq([placeholder(0)]) => Term::Variable(only.clone()),
        _ => Term::Template(text, names),
    }
}

/// The template with a placeholder for each variable. `None` if it interpolates anything else.
fn with_placeholders(template: &str) -> Option<(String, Vec<String>)> {
    let (mut text, mut names, mut rest) = (String::new(), Vec::<String>::new(), template);
    while let Some(next) = rest.chars().next() {
        let taken = if rest.starts_with("$${") || rest.starts_with("%%{") {
            text.push_str(&rest[..3]);
            3
        } else if rest.starts_with("${") || rest.starts_with("%{") {
            let (code, _) = rest.strip_prefix("${")?.split_once('}')?;
            let name = variable(code.trim())?;
            let number = names.iter().position(|known| known == name).unwrap_or(names.len());
            names.extend((number == names.len()).then(|| name.into()));
            text.push(Some(placeholder(number)).filter(|mark| !template.contains(*mark))?);
            code.len() + 3
        } else {
            text.push(next);
            next.len_utf8()
        };
        rest = &rest[taken..];
    }
    Some((text, names))
}
