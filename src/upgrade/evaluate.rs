//! Working out the `Shape` of an expression, and noting where it reads an attribute whose type changes.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{Visit, visit_expr};
use hcl_edit::{Decorated, Ident};

use super::shape::Shape;

type Operator = Decorated<TraversalOperator>;

/// A place where a changed attribute is used.
pub(super) struct Use {
    pub position: usize,
    pub manner: Manner,
}

/// The attribute was a list of one block, as all nested blocks are.
pub(super) enum Manner {
    /// This index takes its first item.
    FirstItem(Range<usize>),
    /// The list itself is taken. It ends at `end`, and may follow a splat of the old spelling, `.*`.
    List {
        end: usize,
        old_splat: Option<Range<usize>>,
    },
    /// A splat or an attribute follows, which works on an object too.
    Attributes,
    /// It cannot be followed from here.
    Lost,
}

pub(super) struct Evaluator<'a> {
    /// The shape of the resources that are followed.
    pub followed: &'a Shape,
    /// Gives the shape of what a module declares, by a name such as `local.name`.
    pub declared: &'a dyn Fn(&str) -> Shape,
    /// The variables of the loops and blocks around the expression, the innermost last.
    pub scope: Vec<(String, Shape)>,
    pub uses: Vec<Use>,
}

impl Evaluator<'_> {
    pub fn shape_of(&mut self, expression: &Expression) -> Shape {
        match expression {
            Expression::Null(_) | Expression::Bool(_) | Expression::Number(_) | Expression::String(_) => Shape::Empty,
            Expression::Variable(name) => self.in_scope(name).unwrap_or(Shape::Unaffected),
            Expression::Parenthesis(parenthesis) => self.shape_of(parenthesis.inner()),
            Expression::Array(items) => Shape::many(Shape::any_of(items.iter().map(|item| self.shape_of(item)))),
            Expression::Object(object) => self.of_object(object),
            Expression::Traversal(traversal) => self.of_traversal(traversal),
            Expression::FuncCall(call) => self.of_call(call),
            Expression::ForExpr(each) => self.of_loop(each),
            Expression::Conditional(conditional) => {
                self.shape_of(&conditional.cond_expr);
                let if_true = self.shape_of(&conditional.true_expr);
                if_true.or(self.shape_of(&conditional.false_expr))
            }
            // A string that is one interpolation and nothing else gives its value unconverted.
            Expression::StringTemplate(template) => {
                match template.as_single_element().and_then(|it| it.as_interpolation()) {
                    Some(interpolation) => self.shape_of(&interpolation.expr),
                    None => self.of_parts(expression),
                }
            }
            Expression::HeredocTemplate(_) | Expression::UnaryOp(_) | Expression::BinaryOp(_) => {
                self.of_parts(expression)
            }
        }
    }

    /// Notes a value that goes where it cannot be followed.
    pub fn lose(&mut self, shape: &Shape, at: &impl Span) {
        if shape.is_affected() {
            self.note(at, Manner::Lost);
        }
    }

    fn note(&mut self, at: &impl Span, manner: Manner) {
        let position = at.span().unwrap_or_default().start;
        self.uses.push(Use { position, manner });
    }

    fn in_scope(&self, name: &str) -> Option<Shape> {
        let (_, shape) = self.scope.iter().rfind(|(known, _)| known == name)?;
        Some(shape.clone())
    }

    /// Of an expression that gives a plain value, whatever its parts are.
    fn of_parts(&mut self, expression: &Expression) -> Shape {
        visit_expr(self, expression);
        Shape::Empty
    }

    fn of_object(&mut self, object: &hcl_edit::expr::Object) -> Shape {
        let (mut attributes, mut has_computed_key) = (Vec::new(), false);
        for (key, value) in object {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str(),
                ObjectKey::Expression(Expression::String(name)) => name.as_str(),
                ObjectKey::Expression(computed) => {
                    self.shape_of(computed);
                    has_computed_key = true;
                    ""
                }
            };
            attributes.push((name, self.shape_of(value.expr())));
        }
        match has_computed_key {
            true => Shape::many(Shape::any_of(attributes.into_iter().map(|(_, shape)| shape))),
            false => Shape::object(attributes),
        }
    }

    fn of_loop(&mut self, each: &ForExpr) -> Shape {
        let outer = self.scope.len();
        self.enter_loop(
            each.intro.key_var.as_deref(),
            &each.intro.value_var,
            &each.intro.collection_expr,
        );
        for part in each.key_expr.iter().chain(each.cond.iter().map(|cond| &cond.expr)) {
            self.shape_of(part);
        }
        let item = self.shape_of(&each.value_expr);
        self.scope.truncate(outer);
        Shape::many(if each.grouping { Shape::many(item) } else { item })
    }

    fn enter_loop(&mut self, key: Option<&Ident>, value: &Ident, collection: &Expression) {
        let item = self.shape_of(collection).item();
        self.scope
            .extend(key.map(|key| (key.as_str().into(), Shape::Unaffected)));
        self.scope.push((value.as_str().into(), item));
    }

    fn of_call(&mut self, call: &FuncCall) -> Shape {
        let mut arguments: Vec<_> = call.args.iter().map(|argument| self.shape_of(argument)).collect();
        if !arguments.iter().any(Shape::is_affected) {
            return Shape::Unaffected;
        }
        if let Some(last) = arguments.last_mut().filter(|_| call.args.expand_final()) {
            *last = last.item();
        }
        let first = arguments[0].clone();
        match call.name.name.as_str() {
            "can" | "keys" | "length" => Shape::Unaffected,
            "one" | "element" => first.item(),
            "values" => Shape::many(first.item()),
            "flatten" => Shape::many(first.innermost()),
            "tolist" | "toset" | "tomap" | "sensitive" | "nonsensitive" | "reverse" | "slice" => first,
            "try" | "coalesce" | "coalescelist" | "concat" | "merge" => Shape::any_of(arguments),
            "lookup" => {
                let key = call.args.iter().nth(1).and_then(Expression::as_str);
                let found = key.map_or_else(|| first.item(), |key| first.named(key));
                if key.is_some_and(|key| self.followed.changes(key)) && found.is_affected() {
                    self.note(call, Manner::Lost);
                    return Shape::Unaffected;
                }
                found.or(arguments.get(2).cloned().unwrap_or(Shape::Empty))
            }
            _ => {
                self.note(call, Manner::Lost);
                Shape::Unaffected
            }
        }
    }

    fn of_traversal(&mut self, traversal: &Traversal) -> Shape {
        let operators = &traversal.operators[..];
        let root = traversal
            .expr
            .as_variable()
            .filter(|name| self.in_scope(name).is_none());
        let Some(root) = root else {
            let start = self.shape_of(&traversal.expr);
            return self.after(start, operators, None);
        };
        let length = if root.as_str() == "data" { 2 } else { 1 };
        let names: Vec<_> = operators.iter().take(length).map_while(name_of).collect();
        let declared = (self.declared)(&format!("{}.{}", root.as_str(), names.join(".")));
        self.after(declared, &operators[names.len()..], None)
    }

    /// The shape after some operators. `old_splat` is the `.*` that applies them to each item, if one does.
    fn after(&mut self, mut shape: Shape, operators: &[Operator], old_splat: Option<(&Operator, bool)>) -> Shape {
        for (position, operator) in operators.iter().enumerate() {
            let rest = &operators[position + 1..];
            // A splat takes a single object as a list of one.
            let splat_item = || {
                if matches!(shape, Shape::Object(_)) {
                    shape.clone()
                } else {
                    shape.item()
                }
            };
            shape = match (operator.value(), name_of(operator)) {
                (TraversalOperator::FullSplat(_), _) => return Shape::many(self.after(splat_item(), rest, None)),
                (TraversalOperator::AttrSplat(_), _) => {
                    let (each, all) = rest.split_at(rest.iter().take_while(|it| is_dotted(it)).count());
                    let list = Shape::many(self.after(splat_item(), each, Some((operator, all.is_empty()))));
                    return self.after(list, all, None);
                }
                (_, Some(name)) => match shape.named(name) {
                    Shape::Changed => {
                        self.note(operator, manner_of(operator, rest.first(), old_splat));
                        Shape::Unaffected
                    }
                    Shape::Mixed if self.followed.changes(name) => {
                        self.note(operator, Manner::Lost);
                        Shape::Unaffected
                    }
                    found => found,
                },
                (TraversalOperator::Index(index), None) => {
                    self.shape_of(index);
                    shape.item()
                }
                _ => shape.item(),
            };
        }
        shape
    }
}

/// The walk through templates and operations, whose parts are expressions again.
impl Visit for Evaluator<'_> {
    fn visit_expr(&mut self, expression: &Expression) {
        self.shape_of(expression);
    }

    fn visit_for_template_expr(&mut self, each: &ForTemplateExpr) {
        let outer = self.scope.len();
        self.enter_loop(each.key_var.as_deref(), &each.value_var, &each.collection_expr);
        self.visit_template(&each.template);
        self.scope.truncate(outer);
    }
}

fn name_of(operator: &Operator) -> Option<&str> {
    match operator.value() {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        TraversalOperator::Index(Expression::String(key)) => Some(key.as_str()),
        _ => None,
    }
}

/// Whether a `.*` before it applies it to each item.
fn is_dotted(operator: &Operator) -> bool {
    matches!(
        operator.value(),
        TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
    )
}

/// `old_splat` comes with whether it reaches to the end of the traversal.
fn manner_of(attribute: &Operator, next: Option<&Operator>, old_splat: Option<(&Operator, bool)>) -> Manner {
    let span = |operator: &Operator| operator.span().unwrap_or_default();
    let Some(next) = next else {
        return match old_splat {
            Some((_, false)) => Manner::Lost,
            _ => Manner::List {
                end: span(attribute).end,
                old_splat: old_splat.map(|(splat, _)| span(splat)),
            },
        };
    };
    match next.value() {
        TraversalOperator::LegacyIndex(index) if *index.value() == 0 => Manner::FirstItem(span(next)),
        TraversalOperator::Index(Expression::Number(index)) if index.as_u64() == Some(0) => {
            Manner::FirstItem(span(next))
        }
        TraversalOperator::Index(Expression::String(key)) if key.as_str() == "0" => Manner::FirstItem(span(next)),
        TraversalOperator::FullSplat(_) | TraversalOperator::AttrSplat(_) => Manner::Attributes,
        _ if name_of(next).is_some() => Manner::Attributes,
        _ => Manner::Lost,
    }
}
