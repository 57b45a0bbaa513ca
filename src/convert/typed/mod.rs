//! The typed form: the object walked beside the provider's schema, modelling what the provider would send and read.

mod metadata;
mod secret;

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::attempt::{Attempt, Harm, Input};
use super::facts::Gap;
use super::store::mismatch;
use crate::finding::{Code, Form, Omission, Reason};
use crate::hcl::{Expr, Node, quote};
use crate::object::{FieldPath, entries, is_nfc, items};
use crate::provider::{Absent, Block, FieldType, Pair, Quirk, Update, is_hidden_key, typed_resource, update_of, waits};
use crate::schema::{Schema, Surroundings};

const CONTROLLERS: &str = "A controller writes these, or may.";
const ABSENT: &str = "The object leaves these unset, and the provider would fill them in.";
const CREATION_ONLY: &str = "An import cannot set this, and it matters only on creation.";

pub(super) fn attempt(input: &Input<'_>) -> Option<Attempt> {
    let (api_version, kind) = (input.object.api_version(), input.kind());
    let (resource_type, block) = typed_resource(api_version, kind)?;
    let mut mapper = Mapper { input, attempt: Attempt::new(Form::Typed, resource_type) };
    let root = At { field: FieldPath::default(), attribute: String::new() };
    let mut body = mapper.block(&input.cleaned.body, Schema::built_in(api_version, kind)?, block, &root);
    let Mapper { mut attempt, .. } = mapper;

    // Resources read best with their metadata first, then their own attributes.
    body.sort_by_key(|node| node.name != "metadata");
    if let Some((name, no_wait, differs_on_import)) = waits(kind) {
        body.push(Node::code(name, no_wait));
        if differs_on_import && input.context.adopting {
            attempt.ignored.push((name.into(), CREATION_ONLY));
        }
    }
    attempt.body = body;
    attempt
        .omitted
        .extend(["apiVersion", "kind"].map(|field| Omission { field: field.into(), reason: Reason::Implied }));
    metadata::check(input, &mut attempt);
    Some(attempt)
}

/// One place, as the API names it and as `ignore_changes` does.
struct At {
    field: FieldPath,
    attribute: String,
}

impl At {
    fn pair(&self, pair: &Pair) -> Self {
        Self { field: self.field.key(pair.key), attribute: self.attribute_named(pair.name) }
    }

    fn attribute_named(&self, name: &str) -> String {
        if self.attribute.is_empty() { name.into() } else { [&self.attribute, ".", name].concat() }
    }
}

struct Mapper<'a> {
    input: &'a Input<'a>,
    attempt: Attempt,
}

impl Mapper<'_> {
    fn block(&mut self, value: &Value, schema: Schema<'static>, block: &'static Block, at: &At) -> Vec<Node> {
        let mut nodes = self.fields(value, schema, block, at);
        let mut grouped: &[Pair] = &[];
        if let Some((name, group)) = block.group() {
            let inside = At { field: at.field.clone(), attribute: at.attribute_named(name) + "[0]" };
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
        let reason = if owner.default_of(key, self.around(parent)).as_ref() == Some(&parent[key]) {
            Reason::Default
        } else {
            self.attempt.problem(Code::UnsupportedField, Harm::Unsafe, &field, "has no attribute for this field");
            Reason::Unsupported
        };
        self.attempt.omitted.push(Omission { field, reason });
    }

    fn around<'v>(&'v self, parent: &'v Value) -> Surroundings<'v> {
        Surroundings { parent, root: &self.input.cleaned.body }
    }

    fn has(&self, pair: &Pair, test: impl Fn(&Quirk) -> bool) -> bool {
        pair.quirks(self.input.kind()).any(test)
    }

    fn field(&mut self, parent: &Value, owner: Schema<'static>, pair: &Pair, outer: &At, nodes: &mut Vec<Node>) {
        let Some(value) = parent.get(pair.key) else { return self.absent(parent, owner, pair, outer, nodes) };
        let at = outer.pair(pair);
        match self.input.cleaned.omitted.get(&at.field) {
            None => self.write(value, pair, &at, nodes),
            Some(Reason::Default) if self.must_write_default(value, pair) => {
                self.attempt.restored.push(at.field.clone());
                self.write(value, pair, &at, nodes);
            }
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

    /// Whether the provider needs to be told a value that the server would have chosen anyway.
    fn must_write_default(&self, value: &Value, pair: &Pair) -> bool {
        let field = pair.field;
        if field.required || self.has(pair, |quirk| matches!(quirk, Quirk::AlwaysWritten)) {
            return true;
        }
        match &field.default {
            _ if field.block.is_some() => false,
            Some(default) => self.scalar(value, pair) != Some(Expr::scalar(default)),
            None => !field.computed && !is_zero(value),
        }
    }

    fn absent(&mut self, parent: &Value, owner: Schema<'static>, pair: &Pair, outer: &At, nodes: &mut Vec<Node>) {
        let kind = self.input.kind();
        let rule = pair.quirks(kind).find_map(|quirk| match quirk {
            Quirk::WhenAbsent(Absent::Impossible(applies, _)) if !applies(parent) => None,
            Quirk::WhenAbsent(rule) => Some(*rule),
            _ => None,
        });
        if let Some(Absent::Impossible(_, effect)) = rule {
            return self.attempt.problem(
                Code::ProviderAlters,
                Harm::Unsafe,
                &outer.field,
                format!("cannot leave {} unset: it {effect}", pair.key),
            );
        }
        if let Some(default) = owner.default_of(pair.key, self.around(parent)) {
            // Writing the block of a strategy that is not stored would add it.
            let is_optional_block = pair.field.block.is_some() && !pair.field.required;
            if !is_optional_block && self.must_write_default(&default, pair) {
                self.write(&default, pair, &outer.pair(pair), nodes);
            }
            return;
        }
        if pair.field.required {
            return self.missing(&outer.field.key(pair.key));
        }
        if self.has(pair, |quirk| matches!(quirk, Quirk::IgnoredWhenAbsent)) {
            return self.attempt.ignored.push((outer.attribute_named(pair.name), CONTROLLERS));
        }
        let default = pair.field.default.as_ref().filter(|default| !is_zero(default));
        let pod = || self.input.object.pod_spec().map_or(&Value::Null, |(_, pod)| pod);
        let meaning = match (rule, default) {
            (Some(Absent::Spelt(meaning)), _) => meaning(),
            (Some(Absent::FromPod), _) if pod()["securityContext"]["runAsNonRoot"] == true => true.into(),
            (_, None) | (Some(Absent::ReadAsDefault), _) => return,
            (Some(Absent::FromServiceAccount), _)
                if self.input.context.facts.lacks(Gap::ServiceAccounts, &self.input.object.id.namespace) =>
            {
                let effect =
                    "must say whether pods get a token, which depends on a service account that could not be read";
                return self.attempt.problem(Code::Unreadable, Harm::Unsafe, &outer.field, effect);
            }
            (Some(Absent::FromServiceAccount), _) => {
                self.input.context.facts.mounts_token(&self.input.object.id.namespace, parent).into()
            }
            (Some(Absent::WrittenAsZero), Some(default)) => {
                return nodes.push(Node::code(pair.name, if default.is_string() { "\"\"" } else { "false" }));
            }
            (Some(_), Some(default)) => default.clone(),
            (None, Some(default)) => {
                let effect = format!("would set {} to {default}, where the object has nothing", pair.key);
                return self.attempt.problem(Code::ProviderAlters, Harm::Unsafe, &outer.field, effect);
            }
        };
        if pair.field.default.as_ref() != Some(&meaning) {
            nodes.push(Node::new(pair.name, Expr::scalar(&meaning)));
        }
        // An import reads absence as zero, so only another value makes the first apply write.
        if self.input.context.adopting && !is_zero(&meaning) {
            self.respell(pair, outer, meaning, matches!(rule, Some(Absent::Ignored)));
        }
    }

    fn respell(&mut self, pair: &Pair, outer: &At, meaning: Value, ignorable: bool) {
        let update = update_of(self.input.kind());
        if ignorable || update == Update::ReplacesPods {
            self.attempt.ignored.push((outer.attribute_named(pair.name), ABSENT));
        } else if update == Update::Replaces {
            self.attempt.problem(
                Code::ProviderAlters,
                Harm::Unsafe,
                &outer.field,
                format!("would replace the object to set {}", pair.key),
            );
        } else {
            self.attempt.problem(Code::Restart, Harm::Respells, &outer.field, pair.key);
            self.attempt.changes.push((outer.field.key(pair.key), meaning));
        }
    }

    fn missing(&mut self, field: &FieldPath) {
        self.attempt.problem(
            Code::ProviderRejects,
            Harm::Unsafe,
            field,
            "requires this field, which the object does not set",
        );
    }

    fn write(&mut self, value: &Value, pair: &Pair, at: &At, nodes: &mut Vec<Node>) {
        if mismatch(value, pair.schema).is_some()
            && (value.is_object() || value.is_array() || matches!(pair.schema.r#type(), "object" | "array"))
        {
            self.attempt.omitted.push(Omission { field: at.field.clone(), reason: Reason::Unsupported });
            return self.attempt.problem(Code::ProviderRejects, Harm::Unsafe, &at.field, "takes another type of value");
        }
        for quirk in pair.quirks(self.input.kind()) {
            match quirk {
                Quirk::Rejects(applies, effect) if applies(value) => {
                    self.attempt.problem(Code::ProviderRejects, Harm::Unsafe, &at.field, *effect)
                }
                Quirk::Alters(applies, effect) if applies(value) => {
                    self.attempt.problem(Code::ProviderAlters, Harm::Unsafe, &at.field, *effect)
                }
                _ => {}
            }
        }
        let cleaned = &self.input.cleaned;
        let written: Vec<_> = items(value)
            .iter()
            .enumerate()
            .map(|(index, item)| (item, at.field.index(index)))
            .filter(|(_, field)| cleaned.writes(field))
            .collect();
        if pair.field.r#type == FieldType::Set && written.len() > 1 {
            let repeats = written.iter().map(|(item, _)| item).collect::<HashSet<_>>().len() < written.len();
            if repeats || !self.has(pair, |quirk| matches!(quirk, Quirk::Unordered)) {
                self.attempt.problem(
                    Code::ProviderAlters,
                    Harm::Unsafe,
                    &at.field,
                    "would reorder this list, and drop any repeats",
                );
            }
        }
        if let Some(block) = &pair.field.block {
            return self.blocks(value, written, pair, block, at, nodes);
        }
        let expr = match value {
            Value::Object(map) => return self.map(map, pair, at, nodes),
            Value::Array(_) if written.is_empty() => return,
            Value::Array(_) => {
                Expr::List(written.into_iter().map(|(item, field)| self.leaf(item, pair, "", field)).collect())
            }
            _ => return nodes.push(self.leaf(value, pair, pair.name, at.field.clone())),
        };
        nodes.push(Node::new(pair.name, expr).of(at.field.clone()));
    }

    fn blocks(
        &mut self,
        value: &Value,
        written: Vec<(&Value, FieldPath)>,
        pair: &Pair,
        block: &'static Block,
        at: &At,
        nodes: &mut Vec<Node>,
    ) {
        if value.is_object() {
            let inside = At { field: at.field.clone(), attribute: format!("{}[0]", at.attribute) };
            let body = self.block(value, pair.schema, block, &inside);
            if !body.is_empty() || !self.has(pair, |quirk| matches!(quirk, Quirk::OmittedWhenEmpty)) {
                nodes.push(Node::block(pair.name, body).of(inside.field));
            } else if entries(value).next().is_none() {
                self.attempt.omitted.push(Omission { field: inside.field, reason: Reason::Empty });
            } else if self.input.context.adopting
                && entries(value).any(|(key, _)| self.input.cleaned.writes(&at.field.key(key)))
            {
                // An import reads a block that holds only empty ones, and a creation does not.
                self.attempt.problem(
                    Code::ProviderAlters,
                    Harm::Unsafe,
                    &at.field,
                    "would remove this, as it holds only empty parts",
                );
            }
            return;
        }
        if pair.field.single && written.len() > 1 {
            self.attempt.problem(Code::ProviderRejects, Harm::Unsafe, &at.field, "takes only one of these");
        }
        // The provider hides what admission adds to a pod and the token of an account. Other additions it would remove.
        if written.len() < items(value).len() && self.input.kind() != "Pod" && pair.key != "secrets" {
            match (written.is_empty(), pair.field.required) {
                (true, false) => self.attempt.ignored.push((at.attribute.clone(), CONTROLLERS)),
                _ => self.attempt.problem(
                    Code::ProviderAlters,
                    Harm::Unsafe,
                    &at.field,
                    "would remove the items of this list that it does not hold",
                ),
            }
        }
        for (position, (item, field)) in written.into_iter().enumerate() {
            if !item.is_object() {
                self.attempt.problem(Code::ProviderRejects, Harm::Unsafe, &field, "takes another type of value");
            }
            let inside = At { field, attribute: format!("{}[{position}]", at.attribute) };
            nodes.push(Node::block(pair.name, self.block(item, pair.schema.item(), block, &inside)).of(inside.field));
        }
    }

    fn map(&mut self, map: &Map<String, Value>, pair: &Pair, at: &At, nodes: &mut Vec<Node>) {
        let is_own_metadata = at.attribute.starts_with("metadata[0].");
        let mut written = Vec::new();
        for (key, value) in map {
            let field = at.field.key(key);
            match self.input.cleaned.omitted.get(&field) {
                None => written.push((key, value, field)),
                Some(Reason::Controller) if !(is_own_metadata && is_hidden_key(key)) => {
                    self.attempt.ignored.push((format!("{}[{}]", at.attribute, quote(key)), CONTROLLERS));
                }
                Some(_) => {}
            }
        }
        if self.input.object.id.is_secret() && at.attribute == "data" {
            return secret::data(self.input, &mut self.attempt, nodes);
        }
        if !written.is_empty() {
            let entries = written.into_iter().map(|(key, value, field)| self.leaf(value, pair, key, field)).collect();
            nodes.push(Node::new(pair.name, Expr::Map(entries)).of(at.field.clone()));
        }
    }

    fn leaf(&mut self, value: &Value, pair: &Pair, name: &str, field: FieldPath) -> Node {
        let literal = self.scalar(value, pair).unwrap_or_else(|| {
            self.attempt.problem(Code::ProviderRejects, Harm::Unsafe, &field, "cannot hold this value");
            Expr::Text(String::new())
        });
        if !is_nfc(name) || matches!(&literal, Expr::Text(text) if !is_nfc(text)) {
            self.attempt.problem(
                Code::NotNfc,
                Harm::Unsafe,
                &field,
                "would write other bytes for this text, which is not in Unicode NFC",
            );
        }
        Node::new(name, self.input.stand_ins.expression(&field).unwrap_or(literal)).of(field)
    }

    /// A value in the encoding that its attribute takes.
    fn scalar(&self, value: &Value, pair: &Pair) -> Option<Expr> {
        for quirk in pair.quirks(self.input.kind()) {
            match quirk {
                Quirk::Octal => return Some(Expr::Text(format!("0{:o}", value.as_u64()?))),
                Quirk::Decoded => {
                    return Some(Expr::Text(String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok()?));
                }
                _ => {}
            }
        }
        Some(match (pair.field.r#type, value) {
            (_, Value::Null | Value::Array(_) | Value::Object(_)) => return None,
            (FieldType::String | FieldType::Map, Value::Number(_) | Value::Bool(_)) => Expr::Text(value.to_string()),
            _ => Expr::scalar(value),
        })
    }
}

fn is_zero(value: &Value) -> bool {
    *value == false || *value == 0 || *value == ""
}
