//! Fields that the object sets, written as blocks, maps, lists and literals.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::{At, CONTROLLERS, Mapper, secret};
use crate::convert::store::mismatch;
use crate::diagnostic::{Omission, Reason};
use crate::hcl::{Expr, Node, quote};
use crate::object::{FieldPath, decoded_text, entries, items, text_of};
use crate::provider::{Block, FieldType, Pair, Quirk, is_hidden_key};

impl Mapper<'_> {
    pub(super) fn write(&mut self, value: &Value, pair: &Pair, at: &At, nodes: &mut Vec<Node>) {
        let first = nodes.len();
        self.write_value(value, pair, at, nodes);
        if let Some(node) = nodes.get_mut(first) {
            node.comment = self.check_edit(value, pair, at);
        }
    }

    fn write_value(&mut self, value: &Value, pair: &Pair, at: &At, nodes: &mut Vec<Node>) {
        if mismatch(value, pair.schema).is_some()
            && (value.is_object() || value.is_array() || matches!(pair.schema.r#type(), "object" | "array"))
        {
            self.attempt.omitted.push(Omission {
                field: at.field.clone(),
                reason: Reason::Unsupported,
            });
            return self.attempt.rejects(&at.field, "takes another type of value");
        }
        for quirk in pair.quirks(self.input.kind()) {
            match quirk {
                Quirk::Rejects(applies, effect) if applies(value) => self.attempt.rejects(&at.field, *effect),
                Quirk::Alters(applies, effect) if applies(value) => self.attempt.alters(&at.field, *effect),
                _ => {}
            }
        }
        let cleaned = &self.input.cleaned;
        let mut written: Vec<_> = items(value)
            .iter()
            .enumerate()
            .map(|(index, item)| (item, at.field.index(index)))
            .filter(|(_, field)| cleaned.writes(field))
            .collect();
        let is_own_token =
            |item: &Value| text_of(&item["name"]).starts_with(&format!("{}-token-", self.input.object.id.name));
        if self.has(pair, |quirk| matches!(quirk, Quirk::HidesOwnToken))
            && written.iter().any(|(item, _)| is_own_token(item))
        {
            self.attempt.alters(
                &at.field,
                "never reads the account's own token back, so the plan would never settle",
            );
        }
        if pair.field.r#type == FieldType::Set && written.len() > 1 {
            let repeats = written.iter().map(|(item, _)| item).collect::<HashSet<_>>().len() < written.len();
            if repeats || !self.has(pair, |quirk| matches!(quirk, Quirk::Unordered)) {
                self.attempt
                    .alters(&at.field, "would reorder this list, and drop any repeats");
            }
            // The provider sends a set in an order of its own, which is no change to take into the code.
            let earlier = self.spellings.generated_items(&at.field).iter().enumerate();
            let places: HashMap<_, _> = earlier.map(|(place, item)| (item, place)).collect();
            written.sort_by_key(|(item, _)| places.get(item).unwrap_or(&usize::MAX));
        }
        if let Some(block) = &pair.field.block {
            return self.blocks(value, written, pair, block, at, nodes);
        }
        let expr = match value {
            Value::Object(map) => return self.map(map, pair, at, nodes),
            Value::Array(_) if written.is_empty() => return,
            Value::Array(_) => Expr::List(
                written
                    .into_iter()
                    .map(|(item, field)| self.leaf(item, pair, "", field))
                    .collect(),
            ),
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
            let inside = At {
                field: at.field.clone(),
                attribute: format!("{}[0]", at.attribute),
            };
            let body = self.block(value, pair.schema, block, &inside);
            if !body.is_empty() || !self.has(pair, |quirk| matches!(quirk, Quirk::OmittedWhenEmpty)) {
                nodes.push(Node::block(pair.name, body).of(inside.field));
            } else if entries(value).next().is_none() {
                self.attempt.omitted.push(Omission {
                    field: inside.field,
                    reason: Reason::Empty,
                });
            } else if self.input.context.adopting
                && entries(value).any(|(key, _)| self.input.cleaned.writes(&at.field.key(key)))
            {
                // An import reads a block that holds only empty ones, and a creation does not.
                self.attempt
                    .alters(&at.field, "would remove this, as it holds only empty parts");
            }
            return;
        }
        if pair.field.single && written.len() > 1 {
            self.attempt.rejects(&at.field, "takes only one of these");
        }
        // The provider hides what admission adds to a pod and the token of an account. Other additions it would remove.
        if written.len() < items(value).len() && self.input.kind() != "Pod" && pair.key != "secrets" {
            match (written.is_empty(), pair.field.required) {
                (true, false) => self.attempt.ignored.push((at.attribute.clone(), CONTROLLERS)),
                _ => self
                    .attempt
                    .alters(&at.field, "would remove the items of this list that it does not hold"),
            }
        }
        for (position, (item, field)) in written.into_iter().enumerate() {
            if !item.is_object() {
                self.attempt.rejects(&field, "takes another type of value");
            }
            let inside = At {
                field,
                attribute: format!("{}[{position}]", at.attribute),
            };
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
                    self.attempt
                        .ignored
                        .push((format!("{}[{}]", at.attribute, quote(key)), CONTROLLERS));
                }
                Some(_) => {}
            }
        }
        if self.input.object.id.is_secret() && at.attribute == "data" {
            return secret::data(self.input, &mut self.attempt, nodes);
        }
        if !written.is_empty() {
            let entries = written
                .into_iter()
                .map(|(key, value, field)| self.leaf(value, pair, key, field))
                .collect();
            nodes.push(Node::new(pair.name, Expr::Map(entries)).of(at.field.clone()));
        }
    }

    fn leaf(&mut self, value: &Value, pair: &Pair, name: &str, field: FieldPath) -> Node {
        let literal = self.scalar(value, pair).unwrap_or_else(|| {
            self.attempt.rejects(&field, "cannot hold this value");
            Expr::Text(String::new())
        });
        self.attempt.check_nfc(
            &field,
            name,
            if let Expr::Text(text) = &literal {
                Some(text)
            } else {
                None
            },
        );
        let expression = match self.input.stand_ins.expression(&field) {
            Some(Expr::Code(code)) if self.has(pair, |quirk| matches!(quirk, Quirk::Decoded)) => {
                Expr::Code(format!("base64decode({code})"))
            }
            Some(Expr::Code(code)) if self.has(pair, |quirk| matches!(quirk, Quirk::Octal)) => {
                Expr::Code(format!("format(\"0%o\", {code})"))
            }
            stand_in => stand_in.unwrap_or(literal),
        };
        Node::new(name, expression).of(field)
    }

    /// A value in the encoding that its attribute takes.
    pub(super) fn scalar(&self, value: &Value, pair: &Pair) -> Option<Expr> {
        for quirk in pair.quirks(self.input.kind()) {
            match quirk {
                Quirk::Octal => return Some(Expr::Text(format!("0{:o}", value.as_u64()?))),
                Quirk::Decoded => return decoded_text(value.as_str()?).map(Expr::Text),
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
