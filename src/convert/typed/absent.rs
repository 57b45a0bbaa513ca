//! Fields that the object does not set, which is where the provider adds values of its own.

use serde_json::Value;

use super::{At, CONTROLLERS, Mapper};
use crate::convert::attempt::Harm;
use crate::convert::facts::Gap;
use crate::diagnostic::Code;
use crate::hcl::{Expr, Node};
use crate::object::{FieldPath, is_zero};
use crate::provider::{Absent, Pair, Quirk, UpdateMethod, update_of};
use crate::schema::Schema;

const REPLACES: &str = "would replace the object to spell out its defaults";
const ABSENT: &str = "The object leaves these unset, and the provider would fill them in.";

impl Mapper<'_> {
    pub(super) fn absent(
        &mut self,
        parent: &Value,
        owner: Schema<'static>,
        pair: &Pair,
        outer: &At,
        nodes: &mut Vec<Node>,
    ) {
        let kind = self.input.kind();
        let rule = pair.quirks(kind).find_map(|quirk| match quirk {
            Quirk::WhenAbsent(Absent::Impossible(applies, _)) if !applies(parent) => None,
            Quirk::WhenAbsent(rule) => Some(*rule),
            _ => None,
        });
        if let Some(Absent::Impossible(_, effect)) = rule {
            return self
                .attempt
                .alters(&outer.field, format!("cannot leave {} unset: it {effect}", pair.key));
        }
        if let Some(default) = owner.default_of(pair.key, self.around(parent)) {
            // Writing the block of a strategy that is not stored would add it.
            let is_optional_block = pair.field.block.is_some() && !pair.field.required;
            if is_optional_block {
                self.guard_absence(pair, outer, nodes);
            } else if self.must_write_default(&default, pair) || self.default_would_be_inherited(owner, pair, outer) {
                self.write(&default, pair, &outer.pair(pair), nodes);
            }
            return;
        }
        if pair.field.required {
            return self.missing(&outer.field.key(pair.key));
        }
        if self.has(pair, |quirk| matches!(quirk, Quirk::IgnoredWhenAbsent)) {
            return self
                .attempt
                .ignored
                .push((outer.attribute_named(pair.name), CONTROLLERS));
        }
        // The check of node ports speaks for those.
        if pair.key != "nodePort" {
            self.guard_absence(pair, outer, nodes);
        }
        let default = pair.field.default.as_ref().filter(|default| !is_zero(default));
        let pod = || self.input.object.pod_spec().map_or(&Value::Null, |(_, pod)| pod);
        let meaning = match (rule, default) {
            (Some(Absent::Spelt(meaning)), _) => meaning(),
            (Some(Absent::FromPod), _) if pod()["securityContext"]["runAsNonRoot"] == true => true.into(),
            (_, None) | (Some(Absent::ReadAsDefault), _) => return,
            (Some(Absent::FromServiceAccount), _)
                if self
                    .input
                    .context
                    .facts
                    .lacks(Gap::ServiceAccounts, &self.input.object.id.namespace) =>
            {
                let effect =
                    "must say whether pods get a token, which depends on a service account that could not be read";
                return self
                    .attempt
                    .problem(Code::Unreadable, Harm::Unsafe, &outer.field, effect);
            }
            (Some(Absent::FromServiceAccount), _) => self
                .input
                .context
                .facts
                .mounts_token(&self.input.object.id.namespace, parent)
                .into(),
            (Some(Absent::WrittenAsZero), Some(default)) => {
                return nodes.push(Node::code(
                    pair.name,
                    if default.is_string() { "\"\"" } else { "false" },
                ));
            }
            (Some(_), Some(default)) => default.clone(),
            (None, Some(default)) => {
                let effect = format!("would set {} to {default}, where the object has nothing", pair.key);
                return self.attempt.alters(&outer.field, effect);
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
        if ignorable || update == UpdateMethod::ReplacesPods {
            self.attempt.ignored.push((outer.attribute_named(pair.name), ABSENT));
        } else if update == UpdateMethod::Replaces {
            // Said once, and of the whole object: no choice about one field would help.
            if !self.attempt.problems.iter().any(|problem| problem.effect == REPLACES) {
                self.attempt.alters(&FieldPath::default(), REPLACES);
            }
        } else {
            self.attempt
                .problem(Code::Restart, Harm::Respells, &outer.field, pair.key);
            self.attempt.changes.push((outer.field.key(pair.key), meaning));
        }
    }

    pub(super) fn missing(&mut self, field: &FieldPath) {
        self.attempt
            .rejects(field, "requires this field, which the object does not set");
    }

    /// Whether the provider needs to be told a value that the server would have chosen anyway.
    pub(super) fn must_write_default(&self, value: &Value, pair: &Pair) -> bool {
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
}
