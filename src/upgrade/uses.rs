//! Following resources through locals, inputs and outputs, to each use of an attribute whose type changes.

use std::collections::{BTreeMap, HashMap};

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use super::Place;
use super::evaluate::{Evaluator, Manner, Use};
use super::shape::Shape;
use crate::hcl::syntax_tree;
use crate::terraform::{CodeFile, CodeTree, ROOT};

/// Each pass takes values one local, input or output further. A module whose output feeds its own input may never settle.
const MOST_PASSES: usize = 64;

/// By module, and by a name such as `local.name` or `output.name`. What is missing is unaffected.
type Shapes = HashMap<(usize, String), Shape>;

pub(super) struct Follower<'a> {
    code: &'a CodeTree,
    /// The modules whose outputs others read.
    shared: &'a BTreeMap<usize, String>,
    files: Vec<(usize, &'a CodeFile, Body)>,
}

impl<'a> Follower<'a> {
    pub fn new(code: &'a CodeTree, shared: &'a BTreeMap<usize, String>) -> Self {
        let mut files = Vec::new();
        for (position, module) in code.modules.iter().enumerate() {
            // Each file has been parsed before, so none fails here.
            let parsed = |file: &'a CodeFile| Some((position, file, syntax_tree(&file.text).ok()?));
            files.extend(module.files.iter().filter_map(|file| parsed(file)));
        }
        Self { code, shared, files }
    }

    /// The uses of the resources that pass the test, each with its module and file. `followed` is the shape of each.
    pub fn uses(&self, is_followed: impl Fn(&Place) -> bool, followed: &Shape) -> Vec<(usize, &'a CodeFile, Use)> {
        let mut resources = Shapes::new();
        for (place, _, block) in self.code.declarations() {
            let is_repeated = block.child("count").is_some() || block.child("for_each").is_some();
            let key = (place.0, place.1.to_string());
            // An override may have the only `count`, or none.
            if is_followed(&place) && (is_repeated || !resources.contains_key(&key)) {
                let shape = followed.clone();
                resources.insert(key, if is_repeated { Shape::many(shape) } else { shape });
            }
        }
        let (mut known, mut uses) = (resources.clone(), Vec::new());
        for _ in 0..MOST_PASSES {
            let mut found = resources.clone();
            uses.clear();
            for (module, file, body) in &self.files {
                let declared = |name: &str| known.get(&(*module, name.into())).cloned().unwrap_or(Shape::Unaffected);
                let mut walk = Walk {
                    follower: self,
                    module: *module,
                    known: &known,
                    found: &mut found,
                    evaluator: Evaluator {
                        followed,
                        declared: &declared,
                        scope: Vec::new(),
                        uses: Vec::new(),
                    },
                };
                body.blocks().for_each(|block| walk.top_level(block));
                uses.extend(walk.evaluator.uses.into_iter().map(|it| (*module, *file, it)));
            }
            found.retain(|_, shape| shape.is_affected());
            if found == known {
                break;
            }
            known = found;
        }
        uses
    }
}

/// One pass over one file.
struct Walk<'a> {
    follower: &'a Follower<'a>,
    module: usize,
    /// From the pass before.
    known: &'a Shapes,
    found: &'a mut Shapes,
    evaluator: Evaluator<'a>,
}

impl Walk<'_> {
    fn top_level(&mut self, block: &Block) {
        let labels: Vec<_> = block.labels.iter().map(|label| label.as_str()).collect();
        self.evaluator.scope.clear();
        match (block.ident.as_str(), &labels[..]) {
            ("moved" | "removed", _) => {}
            ("locals", _) => {
                for local in block.body.attributes() {
                    let shape = self.evaluator.shape_of(&local.value);
                    self.learn(self.module, format!("local.{}", local.key.as_str()), shape);
                }
            }
            ("output", [name]) => self.output(name, &block.body),
            ("variable", [name]) => self.variable(name, &block.body),
            ("module", [name]) => self.call(name, &block.body),
            (_, labels) => {
                let own = (self.evaluator.declared)(&labels.join(".")).innermost();
                self.evaluator.scope.push(("self".into(), own));
                self.repeat("each", &block.body);
                self.body(&block.body, &["for_each"]);
            }
        }
    }

    fn output(&mut self, name: &str, body: &Body) {
        if let Some(value) = body.get_attribute("value") {
            let shape = self.evaluator.shape_of(&value.value);
            if self.module == ROOT || self.follower.shared.contains_key(&self.module) {
                self.evaluator.lose(&shape, value);
            }
            self.learn(self.module, format!("output.{name}"), shape);
        }
        self.body(body, &["value"]);
    }

    /// A type that spells a changed attribute out would refuse the new value.
    fn variable(&mut self, name: &str, body: &Body) {
        let declared_type = body.get_attribute("type");
        if let Some(declared_type) = declared_type {
            let spelt = declared_type.value.to_string();
            let mut words = spelt.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            if words.any(|word| self.evaluator.followed.changes(word)) {
                let given = (self.evaluator.declared)(&format!("var.{name}"));
                self.evaluator.lose(&given, declared_type);
            }
        }
        self.body(body, &["type"]);
    }

    fn call(&mut self, name: &str, body: &Body) {
        self.repeat("each", body);
        let Some(called) = self.follower.code.modules[self.module].calls.get(name).copied() else {
            return self.body(body, &["for_each"]);
        };
        for argument in body
            .attributes()
            .filter(|it| !matches!(it.key.as_str(), "for_each" | "depends_on"))
        {
            let shape = self.evaluator.shape_of(&argument.value);
            self.learn(called, format!("var.{}", argument.key.as_str()), shape);
        }
        let of_called = self.known.iter().filter(|((module, _), _)| *module == called);
        let outputs = of_called.filter_map(|((_, name), shape)| Some((name.strip_prefix("output.")?, shape.clone())));
        let outputs = Shape::object(outputs);
        let is_repeated = body.has_attribute("count") || body.has_attribute("for_each");
        let shape = if is_repeated { Shape::many(outputs) } else { outputs };
        self.learn(self.module, format!("module.{name}"), shape);
    }

    /// Brings the iterator of a body's `for_each` into scope.
    fn repeat(&mut self, iterator: &str, body: &Body) {
        if let Some(for_each) = body.get_attribute("for_each") {
            let item = self.evaluator.shape_of(&for_each.value).item();
            self.evaluator
                .scope
                .push((iterator.into(), Shape::object([("value", item)])));
        }
    }

    /// The arguments of a provider, which takes a value as it is. `done` are those that were looked at already.
    fn body(&mut self, body: &Body, done: &[&str]) {
        for attribute in body.attributes().filter(|it| !done.contains(&it.key.as_str())) {
            match attribute.key.as_str() {
                "depends_on" | "ignore_changes" | "to" => {}
                "replace_triggered_by" => self.triggers(&attribute.value),
                _ => {
                    let shape = self.evaluator.shape_of(&attribute.value);
                    self.evaluator.lose(&shape, attribute);
                }
            }
        }
        for block in body.blocks() {
            let outer = self.evaluator.scope.len();
            let iterator = block
                .body
                .get_attribute("iterator")
                .and_then(|it| it.value.as_variable());
            let label = block.labels.first().map(|label| label.as_str());
            self.repeat(
                iterator.map(|it| it.as_str()).or(label).unwrap_or_default(),
                &block.body,
            );
            self.body(&block.body, &["for_each", "iterator"]);
            self.evaluator.scope.truncate(outer);
        }
    }

    /// A trigger is an address and no value, so only an index in it has to change.
    fn triggers(&mut self, list: &Expression) {
        let earlier = self.evaluator.uses.len();
        self.evaluator.shape_of(list);
        for found in &mut self.evaluator.uses[earlier..] {
            if matches!(found.manner, Manner::List { .. }) {
                found.manner = Manner::Attributes;
            }
        }
    }

    /// A module that is called twice gets two values for an input.
    fn learn(&mut self, module: usize, name: String, shape: Shape) {
        let known = self.found.entry((module, name)).or_insert(Shape::Empty);
        *known = known.clone().or(shape);
    }
}
