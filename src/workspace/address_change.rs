//! How a resource leaves its address, and following it in every block that mentions it.

use std::collections::HashMap;

use crate::hcl::{Edit, Reference, outline, quote, references, splice};
use crate::terraform::Address;

pub(super) struct AddressChange {
    pub from: Address,
    pub step: Route,
    /// The object's name, for references that can no longer be kept.
    pub name: String,
}

pub(super) enum Route {
    /// Terraform carries its state over.
    Move(Address),
    /// Terraform forgets it and imports it anew, where it would otherwise replace it.
    Reimport(Address),
    /// Terraform lets go of it.
    Forget,
    /// Terraform carries its state into a module, where no reference can follow.
    IntoModule(Address),
}

/// By the address that each leaves.
pub(super) struct AddressChanges<'a>(HashMap<&'a Address, &'a AddressChange>);

impl AddressChange {
    pub fn to(&self) -> Option<&Address> {
        match &self.step {
            Route::Move(to) | Route::Reimport(to) => Some(to),
            Route::Forget | Route::IntoModule(_) => None,
        }
    }

    /// The new address, where the block stays as it is under another label.
    pub fn relabelled(&self) -> Option<&Address> {
        self.to().filter(|to| to.resource_type == self.from.resource_type)
    }

    /// What a reference to the old address becomes, if it can follow.
    fn rewrite(&self, reference: &Reference) -> Option<Edit> {
        let up_to = |selectors: usize| reference.start..reference.ends[selectors - 1];
        let after_address = &reference.selectors[2..];
        let way_to_name = self.from.way_to_name().filter(|way| after_address.starts_with(way));
        match (self.relabelled(), way_to_name) {
            (Some(to), _) => Some((up_to(2), to.to_string())),
            (None, Some(way)) => {
                let name = self
                    .to()
                    .and_then(Address::name_expression)
                    .unwrap_or_else(|| quote(&self.name));
                Some((up_to(2 + way.len()), name))
            }
            // No other attribute is the same in two forms.
            (None, None) => self
                .to()
                .filter(|_| after_address.is_empty())
                .map(|to| (up_to(2), to.to_string())),
        }
    }
}

impl<'a> AddressChanges<'a> {
    pub fn new(changes: &'a [AddressChange]) -> Self {
        Self(changes.iter().map(|change| (&change.from, change)).collect())
    }

    /// The text with the addresses changed, or `None` if it mentions none of them.
    pub fn apply(&self, text: &str) -> Option<String> {
        let mut edits: Vec<Edit> = Vec::new();
        for block in outline(text).ok()?.iter().filter(|block| block.name == "resource") {
            let [resource_type, label] = &block.labels[..] else {
                continue;
            };
            let relabelled = self
                .0
                .get(&Address::new(resource_type, label))
                .and_then(|it| it.relabelled());
            if let Some((to, brace)) = relabelled.zip(text[block.span.clone()].find('{')) {
                let header = format!("resource \"{}\" \"{}\" ", to.resource_type, to.label);
                edits.push((block.span.start..block.span.start + brace, header));
            }
        }
        for (reference, change) in self.mentions(text) {
            // A new import has another id, so that block is written anew.
            if reference.block_type != "import" || matches!(change.step, Route::Move(_)) {
                edits.extend(change.rewrite(&reference));
            }
        }
        (!edits.is_empty()).then(|| splice(text, edits))
    }

    /// The lines that still mention an address that is gone.
    pub fn dangling(&self, text: &str) -> Vec<(usize, &'a Address)> {
        let line = |reference: &Reference| text[..reference.start].matches('\n').count() + 1;
        self.mentions(text)
            .into_iter()
            .map(|(reference, change)| (line(&reference), &change.from))
            .collect()
    }

    fn mentions(&self, text: &str) -> Vec<(Reference, &'a AddressChange)> {
        let all = references(text).unwrap_or_default().into_iter();
        // These two speak of addresses as they were.
        let current = all.filter(|reference| !matches!(reference.block_type.as_str(), "moved" | "removed"));
        let with_change = |reference: Reference| {
            let (address, _) = Address::at_start_of(&reference.selectors)?;
            let change = *self.0.get(&address)?;
            Some((reference, change))
        };
        current.filter_map(with_change).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = r#"locals {
  name = kubernetes_config_map_v1.old.metadata[0].name
  data = kubernetes_config_map_v1.old.data
  text = "kubernetes_config_map_v1.old"
}
"#;

    /// The code after the change, and the lines that still mention the old address.
    fn after(step: Route) -> (String, Vec<usize>) {
        let changes = [AddressChange {
            from: Address::new("kubernetes_config_map_v1", "old"),
            name: "settings".into(),
            step,
        }];
        let changes = AddressChanges::new(&changes);
        let code = changes.apply(CODE).expect("a change");
        let dangling = changes.dangling(&code).into_iter().map(|(line, _)| line).collect();
        (code, dangling)
    }

    #[test]
    fn every_reference_follows_a_new_label_and_text_does_not() {
        let (code, dangling) = after(Route::Move(Address::new("kubernetes_config_map_v1", "new")));
        assert_eq!((code, dangling), (CODE.replace(".old.", ".new."), vec![]));
    }

    #[test]
    fn only_the_name_follows_another_form_or_outlives_the_block() {
        let (code, dangling) = after(Route::Reimport(Address::new("kubernetes_manifest", "new")));
        assert!(
            code.contains("name = kubernetes_manifest.new.manifest.metadata.name"),
            "{code}"
        );
        assert_eq!(dangling, [3]);
        assert!(after(Route::Forget).0.contains("name = \"settings\""));
    }
}
