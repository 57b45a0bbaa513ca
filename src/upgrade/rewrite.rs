//! Rewriting one file by splicing, so that all but the changed names stays byte for byte.

use super::blocks::first_label;
use super::helm_values::Translation;
use super::moves::place_of;
use super::names::{Name, with_scoped_blocks};
use super::subjects::{Subject, Subjects};
use super::types::INGRESS;
use super::{Place, helm, ingress};
use crate::hcl::{Edit, Entry, ParseError, Reference, Selector, Shape, outline_with_references, selectors_of, splice};
use crate::terraform::{CodeFile, CodeTree};

pub(super) struct Rewriter<'a> {
    pub code: &'a CodeTree,
    pub subjects: &'a Subjects<'a>,
    /// `None` where the Helm provider is not raised.
    pub helm: Option<&'a Translation>,
}

impl Rewriter<'_> {
    /// `edits` are those that others have for the file.
    pub fn rewrite(&self, module: usize, file: &CodeFile, mut edits: Vec<Edit>) -> Result<String, ParseError> {
        let mut ingresses = Vec::new();
        for (position, top) in file.blocks.iter().enumerate() {
            for block in with_scoped_blocks(top) {
                if let Some(name) = Name::of_block(block)
                    && let Some(subject) = self.upgraded(&(module, name.clone()))
                {
                    edits.extend(first_label(block, &file.text).map(|label| (label, subject.new_type.clone())));
                    if name.resource_type == INGRESS {
                        ingresses.push(position);
                    }
                }
                edits.extend(self.quoted_dependencies(module, file, block));
            }
        }
        for (reference, block) in file.references_in_blocks() {
            edits.extend(self.renamed(module, file, reference, block));
        }
        edits.extend(
            self.helm
                .and_then(|helm| helm.edits.get(&file.path))
                .cloned()
                .unwrap_or_default(),
        );
        let text = splice(&file.text, edits);
        let translates_helm = self.helm.is_some_and(|helm| !helm.current.contains(&module));
        if ingresses.is_empty() && !translates_helm {
            return Ok(text);
        }

        // These copy expressions, so they start from a text whose references are right.
        let (blocks, references) = outline_with_references(&text)?;
        let translator = helm::Translator {
            text: &text,
            references: &references,
        };
        let mut edits: Vec<_> = ingresses
            .iter()
            .flat_map(|position| ingress::translate(&blocks[*position], &text))
            .collect();
        if translates_helm {
            edits.extend(
                blocks
                    .iter()
                    .filter_map(|block| helm::keyring_only_to_verify(block, &text)),
            );
            edits.extend(blocks.iter().flat_map(|block| translator.translate(block)));
        }
        let translated = splice(&text, edits);
        outline_with_references(&translated).map(|_| translated)
    }

    fn upgraded(&self, place: &Place) -> Option<&Subject<'_>> {
        self.subjects.get(place).filter(|subject| subject.way.upgrades())
    }

    fn renamed(&self, module: usize, file: &CodeFile, reference: &Reference, block: &Entry) -> Option<Edit> {
        let is_in = |name| block.child(name).is_some_and(|it| it.span.contains(&reference.start));
        let (old_type, subject) = match block.name.as_str() {
            // The user's moves stay on the old type, so that a state which lags behind follows them to the guard.
            "removed" | "moved" => return None,
            "import" if is_in("to") => {
                let place = place_of(self.code, module, &reference.selectors)
                    .filter(|(_, name)| name.resource_type.starts_with("kubernetes_"))
                    .or_else(|| Some((module, Name::at_start_of(&reference.selectors)?.0)))?;
                (place.1.resource_type.clone(), self.upgraded(&place)?)
            }
            _ => {
                let (name, _) = Name::at_start_of(&reference.selectors)?;
                (name.resource_type.clone(), self.upgraded(&(module, name))?)
            }
        };
        let at = reference
            .selectors
            .iter()
            .position(|selector| matches!(selector, Selector::Name(name) if *name == old_type))?;
        let from = at
            .checked_sub(1)
            .map_or(reference.start, |before| reference.ends[before]);
        let start = from + file.text[from..].find(&old_type)?;
        Some((start..start + old_type.len(), subject.new_type.clone()))
    }

    /// Terraform still takes the quoted references of its version 0.11 in `depends_on`.
    fn quoted_dependencies(&self, module: usize, file: &CodeFile, block: &Entry) -> Vec<Edit> {
        let renamed = |item: &Entry| {
            let Shape::Text(text) = &item.shape else { return None };
            let (name, _) = Name::at_start_of(&selectors_of(text)?)?;
            let new_type = &self.upgraded(&(module, name.clone()))?.new_type;
            Some((
                item.value.clone(),
                file.text[item.value.clone()].replacen(&name.resource_type, new_type, 1),
            ))
        };
        block
            .child("depends_on")
            .iter()
            .flat_map(|list| &list.children)
            .filter_map(renamed)
            .collect()
    }
}
