//! The typed form: the object walked beside the provider's schema, modelling what the provider would send and read.

mod absent;
mod edits;
mod metadata;
mod present;
mod secret;

use serde_json::Value;

use super::attempt::{Attempt, Harm};
use super::input::Input;
use super::lists::{self, ItemComparison};
use super::spelling::Spellings;
use crate::diagnostic::{Code, Omission, Reason};
use crate::hcl::{Expr, Node};
use crate::object::{FieldPath, entries};
use crate::provider::{Block, DEFAULT_ACCOUNT, Form, NoWait, Pair, Quirk, no_wait, typed_resource};
use crate::schema::{Schema, Surroundings};

const CONTROLLERS: &str = "A controller writes these, or may.";
const CREATION_ONLY: &str = "An import cannot set this, and it matters only on creation.";

pub(super) fn attempt(input: &Input<'_>) -> Option<Attempt> {
    let (api_version, kind) = (input.object.api_version(), input.kind());
    let (resource_type, block) = typed_resource(api_version, kind)?;
    let resource_type = if input.is_account_to_amend() {
        DEFAULT_ACCOUNT
    } else {
        resource_type
    };
    let attempt = Attempt::new(Form::Typed, resource_type);
    let mut mapper = Mapper {
        input,
        attempt,
        neighbours: ItemComparison::default(),
        spellings: Spellings::new(input.object, &input.cleaned.body, input.context.earlier),
    };
    let root = At {
        field: FieldPath::default(),
        attribute: String::new(),
    };
    let mut body = mapper.block(&input.cleaned.body, Schema::built_in(api_version, kind)?, block, &root);
    mapper.ignore_restarts();
    let Mapper { mut attempt, .. } = mapper;

    // Resources read best with their metadata first, then their own attributes.
    body.sort_by_key(|node| node.name != "metadata");
    if let Some(NoWait {
        attribute,
        value,
        differs_on_import,
    }) = no_wait(kind)
    {
        body.push(Node::code(attribute, value));
        if differs_on_import && input.context.adopting {
            attempt.ignored.push((attribute.into(), CREATION_ONLY));
        }
    }
    attempt.body = body;
    if input.is_write_only() {
        secret::write_only(input, &mut attempt);
    }
    attempt.omitted.extend(["apiVersion", "kind"].map(|field| Omission {
        field: field.into(),
        reason: Reason::Implied,
    }));
    metadata::check(input, &mut attempt);
    lists::check_unwritten(input, &mut attempt);
    Some(attempt)
}

/// One place, as the API names it and as `ignore_changes` does.
struct At {
    field: FieldPath,
    attribute: String,
}

impl At {
    fn pair(&self, pair: &Pair) -> Self {
        Self {
            field: self.field.key(pair.key),
            attribute: self.attribute_named(pair.name),
        }
    }

    fn attribute_named(&self, name: &str) -> String {
        if self.attribute.is_empty() {
            name.into()
        } else {
            [&self.attribute, ".", name].concat()
        }
    }
}

struct Mapper<'a> {
    input: &'a Input<'a>,
    attempt: Attempt,
    neighbours: ItemComparison,
    spellings: Spellings<'a>,
}

impl Mapper<'_> {
    fn block(&mut self, value: &Value, schema: Schema<'static>, block: &'static Block, at: &At) -> Vec<Node> {
        let mut nodes = self.fields(value, schema, block, at);
        let mut grouped: &[Pair] = &[];
        if let Some((name, group)) = block.group() {
            let inside = At {
                field: at.field.clone(),
                attribute: at.attribute_named(name) + "[0]",
            };
            nodes.push(Node::block(name, self.fields(value, schema, group, &inside)));
            grouped = group.pairs(schema);
        }
        for (key, _) in entries(value) {
            let is_known = block.pairs(schema).iter().chain(grouped).any(|pair| pair.key == key)
                || at.field.is_root() && matches!(key.as_str(), "apiVersion" | "kind");
            if !is_known {
                self.unpaired(schema, value, key, at.field.key(key));
            }
        }
        nodes
    }

    fn fields(&mut self, value: &Value, schema: Schema<'static>, block: &'static Block, at: &At) -> Vec<Node> {
        let mut nodes = Vec::new();
        for pair in block.pairs(schema) {
            self.field(value, schema, pair, at, &mut nodes);
        }
        nodes.sort_by_key(|node| match &node.value {
            Expr::Block(_) => 2,
            Expr::Map(_) => 1,
            _ => 0,
        });
        nodes
    }

    fn unpaired(&mut self, owner: Schema<'_>, parent: &Value, key: &str, field: FieldPath) {
        if !self.input.cleaned.writes(&field) {
            return;
        }
        // Helm gives a Namespace an empty spec, and older servers give each template a null timestamp.
        let holds_nothing = || entries(&parent[key]).all(|(inner, _)| !self.input.cleaned.writes(&field.key(inner)));
        let reason = if parent[key].is_null() || parent[key].is_object() && field.as_str() == "spec" && holds_nothing()
        {
            Reason::Empty
        } else if owner.default_of(key, self.around(parent)).as_ref() == Some(&parent[key]) {
            Reason::Default
        } else {
            self.attempt.problem(
                Code::UnsupportedField,
                Harm::Unsafe,
                &field,
                "has no attribute for this field",
            );
            Reason::Unsupported
        };
        self.attempt.omitted.push(Omission { field, reason });
    }

    fn around<'v>(&'v self, parent: &'v Value) -> Surroundings<'v> {
        Surroundings {
            parent,
            root: &self.input.cleaned.body,
        }
    }

    fn has(&self, pair: &Pair, test: impl Fn(&Quirk) -> bool) -> bool {
        pair.quirks(self.input.kind()).any(test)
    }

    fn field(&mut self, parent: &Value, owner: Schema<'static>, pair: &Pair, outer: &At, nodes: &mut Vec<Node>) {
        let Some(value) = parent.get(pair.key) else {
            return self.absent(parent, owner, pair, outer, nodes);
        };
        let at = outer.pair(pair);
        match self.input.cleaned.omitted.get(&at.field) {
            None => self.write(value, pair, &at, nodes),
            Some(Reason::Default)
                if self.must_write_default(value, pair) || self.default_would_be_inherited(owner, pair, outer) =>
            {
                self.attempt.restored.insert(at.field.clone());
                self.write(value, pair, &at, nodes);
            }
            Some(Reason::Default) if pair.field.block.is_some() => self.guard_absence(pair, outer, nodes),
            Some(Reason::Default | Reason::Bookkeeping | Reason::Status | Reason::Merged) => {}
            Some(Reason::Controller | Reason::Allocated) if pair.field.required => self.missing(&at.field),
            Some(Reason::Controller | Reason::Allocated) => {
                // The provider reads what it does not compute, and would plan to remove it.
                let is_stripped = pair.key == "selector" && owner.name() == "JobSpec" || owner.name() == "ClusterRole";
                if !pair.field.computed && !is_stripped {
                    self.attempt.ignored.push((at.attribute, CONTROLLERS));
                }
            }
            Some(_) => self.absent(parent, owner, pair, outer, nodes),
        }
    }
}
