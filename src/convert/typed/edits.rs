//! What a later edit of a typed resource would do, and what to write so that it does no more.

use serde_json::{Map, Value};

use super::{At, Mapper};
use crate::convert::attempt::Harm;
use crate::diagnostic::{Code, Diagnostic, Level};
use crate::hcl::{Expr, Node, quote};
use crate::object::RESTARTED_AT;
use crate::provider::{FieldType, Pair, Quirk};
use crate::schema::Schema;

const RESTARTS: &str = "A rollout restart writes this.";

impl Mapper<'_> {
    /// Notes what editing a written field would do. Gives a warning for the reader of the HCL, if it needs one.
    pub(super) fn check_edit(&mut self, value: &Value, pair: &Pair, at: &At) -> Option<String> {
        let mut warning = None;
        for quirk in pair.quirks(self.input.kind()) {
            match quirk {
                Quirk::ReplacedOnEdit => {
                    let effect = "would delete the object and create it again on an edit of this field";
                    self.attempt.problem(Code::EditReplaces, Harm::Later, &at.field, effect);
                }
                Quirk::Caveat(applies, effect) if applies(value) => {
                    let message = format!("in the typed resource, editing this {effect}");
                    self.attempt.notes.push(Diagnostic::new(
                        Code::EditReplaces,
                        Level::Note,
                        Some(at.field.clone()),
                        message,
                    ));
                    warning = Some(format!("Editing this {effect}."));
                }
                _ => {}
            }
        }
        warning
    }

    /// Whether a list item must spell out this default, or it would take over a neighbour's value when it moves.
    pub(super) fn default_would_be_inherited(&mut self, owner: Schema<'_>, pair: &Pair, outer: &At) -> bool {
        pair.field.computed
            && self
                .neighbours
                .differ(self.input, &outer.field.key(pair.key))
                .is_some_and(|differ| differ || owner.default_varies(pair.key))
    }

    /// Keeps a list item that lacks a field from taking over a neighbour's, or notes that no HCL can.
    pub(super) fn guard_absence(&mut self, pair: &Pair, outer: &At, nodes: &mut Vec<Node>) {
        let is_computed_block = self.has(pair, |quirk| matches!(quirk, Quirk::ComputedBlock));
        if !pair.field.computed && !is_computed_block {
            return;
        }
        let at = outer.pair(pair);
        if self.neighbours.differ(self.input, &at.field) != Some(true) {
            return;
        }
        if is_computed_block {
            self.write(&Map::new().into(), pair, &at, nodes);
        } else if pair.field.r#type == FieldType::Map {
            nodes.push(Node::new(pair.name, Expr::Map(Vec::new())));
        } else {
            let effect = format!(
                "would give this item another's {} if the items around it moved",
                pair.key
            );
            self.attempt.problem(Code::EditMoves, Harm::Later, &outer.field, effect);
        }
    }

    /// Leaves the annotation of a rollout restart alone, whether or not there has been one.
    pub(super) fn ignore_restarts(&mut self) {
        if self.input.object.id.restart_annotations().is_some() {
            let attribute = format!("spec[0].template[0].metadata[0].annotations[{}]", quote(RESTARTED_AT));
            self.attempt.ignored.retain(|(ignored, _)| *ignored != attribute);
            self.attempt.ignored.push((attribute, RESTARTS));
        }
    }
}
