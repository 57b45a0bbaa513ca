//! How the folder spells an object's fields already: as literals, as Landfall's variables, or as the user's own.

use std::cell::OnceCell;

use serde_json::Value;

use super::Earlier;
use super::read_back::sources_of_block;
use crate::hcl::escape_template;
use crate::object::{FieldPath, Object, items, text_of};

/// Each block is read only once something asks about it, which few objects give a reason to.
pub(super) struct Spellings<'a> {
    object: &'a Object,
    body: &'a Value,
    earlier: Option<&'a Earlier<'a>>,
    generated: OnceCell<Option<Value>>,
    on_disk: OnceCell<Option<Value>>,
}

impl<'a> Spellings<'a> {
    /// `body` is the object's, as it is converted.
    pub fn new(object: &'a Object, body: &'a Value, earlier: Option<&'a Earlier<'a>>) -> Self {
        Self {
            object,
            body,
            earlier,
            generated: OnceCell::new(),
            on_disk: OnceCell::new(),
        }
    }

    /// The literal text or the code that the last export wrote for a field.
    pub fn generated(&self, field: &FieldPath) -> &str {
        self.source_in(self.generated_sources(), field)
    }

    fn generated_sources(&self) -> &Option<Value> {
        self.generated
            .get_or_init(|| sources_of_block(self.earlier?.block?, self.object))
    }

    /// The same for the block as people have left it.
    pub fn on_disk(&self, field: &FieldPath) -> &str {
        let read = || sources_of_block(self.earlier?.on_disk?, self.object);
        self.source_in(self.on_disk.get_or_init(read), field)
    }

    /// Whether the last export wrote this very text as the field's value.
    pub fn had_value(&self, field: &FieldPath, text: &str) -> bool {
        match text.contains('\n') {
            true => text.lines().all(|line| self.had_piece(field, line)),
            false => self.generated(field) == text || self.had_item(field, text),
        }
    }

    /// An argument has no name, and moves whenever one is inserted before it.
    fn had_item(&self, field: &FieldPath, text: &str) -> bool {
        let Some(list) = field.parent().filter(|_| field.last_key().is_none()) else {
            return false;
        };
        self.generated_items(&list).iter().any(|item| item == text)
    }

    /// The items that the last export wrote for a list.
    pub fn generated_items(&self, list: &FieldPath) -> &[Value] {
        let sources = self.generated_sources().as_ref();
        let before = sources.and_then(|sources| list.pattern(self.body).resolve(sources)?.get(sources));
        before.map_or(&[], items)
    }

    /// Whether the last export wrote this piece of a line into the field, or into the file that the field reads.
    pub fn had_piece(&self, field: &FieldPath, piece: &str) -> bool {
        let source = self.generated(field);
        if let Some(call) = source.strip_prefix("file(") {
            let mut files = self.earlier.iter().flat_map(|earlier| &earlier.files);
            return files.any(|(path, content)| call.contains(path) && content.contains(piece));
        }
        !source.is_empty() && (source.contains(piece) || source.contains(&*escape_template(piece)))
    }

    /// Where one expression gives a whole map or list, it is the source of all that is inside.
    fn source_in<'s>(&self, sources: &'s Option<Value>, field: &FieldPath) -> &'s str {
        let Some(sources) = sources else { return "" };
        let source_of = |field: FieldPath| {
            // An item keeps its name when it moves, and its place when it is renamed.
            let counterpart = field.pattern(self.body).resolve(sources).unwrap_or(field);
            counterpart.get(sources)
        };
        let mut around = std::iter::successors(Some(field.clone()), FieldPath::parent);
        around.find_map(source_of).map_or("", text_of)
    }
}
