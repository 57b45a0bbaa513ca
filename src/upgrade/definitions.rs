//! Finding the code behind a resource's address, in the root, a local module or one that `init` has fetched.

use std::collections::HashMap;
use std::path::Path;

use super::hidden_keys::HiddenKeys;
use super::remote::fetched_modules;
use crate::hcl::{Entry, Selector, ignored_paths, outline, quote};
use crate::object::FieldPath;
use crate::terraform::{Address, CodeError, CodeTree, Module, ROOT, working_folder};

/// What the code says of one resource.
#[derive(Default)]
pub struct Definition {
    /// In HCL, also where it is written in JSON, and with what override files change.
    pub block: String,
    /// The paths of `ignore_changes`. The empty one stands for `all`.
    pub ignored: Vec<Vec<Selector>>,
}

/// By type and label.
type Resources = HashMap<(String, String), Definition>;

pub struct Definitions {
    code: CodeTree,
    /// By the position of their module.
    local: Vec<Resources>,
    /// By the names of the calls that lead to their module, joined by dots.
    fetched: HashMap<String, Resources>,
    hidden_keys: HiddenKeys,
}

impl Definitions {
    pub fn read(root: &Path) -> Result<Self, CodeError> {
        let code = CodeTree::read(&working_folder(root))?;
        let local = code.modules.iter().map(resources_in).collect();
        let fetched = fetched_modules(&code).map(|(key, module)| (key, resources_in(&module)));
        Ok(Self {
            local,
            fetched: fetched.collect(),
            hidden_keys: HiddenKeys::in_code(&code),
            code,
        })
    }

    pub fn of(&self, address: &Address) -> Option<&Definition> {
        let resources = match self.code.module_of(ROOT, address) {
            Some(module) => &self.local[module],
            None => {
                let calls: Vec<_> = address.modules.iter().map(|(name, _)| name.as_str()).collect();
                self.fetched.get(&calls.join("."))?
            }
        };
        resources.get(&(address.resource_type.clone(), address.label.clone()))
    }

    /// Whether the field is a label or an annotation that `ignore_labels` or `ignore_annotations` matches.
    pub fn provider_ignores(&self, field: &FieldPath) -> bool {
        let map = field.parent().and_then(|map| map.last_key());
        map.zip(field.last_key())
            .is_some_and(|(map, key)| self.hidden_keys.surely_ignores(&map, &key))
    }
}

fn resources_in(module: &Module) -> Resources {
    let mut resources = Resources::new();
    for (file, block) in module.blocks_in_either_syntax() {
        let ("resource", [resource_type, label]) = (block.name.as_str(), &block.labels[..]) else {
            continue;
        };
        let definition = resources.entry((resource_type.clone(), label.clone())).or_default();
        definition.block = overridden(&definition.block, block, &file.text);
        if let Some(paths) = ignored_paths(block, &file.text) {
            definition.ignored = paths;
        }
    }
    resources
}

/// An override takes the place of each attribute, and of all blocks of each type, that it has. `earlier` may be empty.
fn overridden(earlier: &str, block: &Entry, source: &str) -> String {
    let parsed = outline(earlier).unwrap_or_default();
    let Some(first) = parsed.first() else {
        return source[block.span.clone()].to_owned() + "\n";
    };
    let kept = first.children.iter().filter(|child| block.child(&child.name).is_none());
    let labels: Vec<_> = block.labels.iter().map(|label| quote(label)).collect();
    let head = format!("resource {} {{", labels.join(" "));
    let mut lines = vec![head.as_str()];
    lines.extend(kept.map(|child| &earlier[child.span.clone()]));
    lines.extend(block.children.iter().map(|child| &source[child.span.clone()]));
    lines.join("\n") + "\n}\n"
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_override_replaces_whole_types_of_block() {
        let earlier = "resource \"a\" \"b\" {\n  size = 1\n  spec { old = 1 }\n  spec { old = 2 }\n}\n";
        let source = "resource \"a\" \"b\" {\n  spec { new = 1 }\n}\n";
        let merged = overridden(earlier, &outline(source).expect("HCL")[0], source);
        assert_eq!(merged, "resource \"a\" \"b\" {\nsize = 1\nspec { new = 1 }\n}\n");
    }

    #[test]
    fn ignored_paths_are_found_in_overrides_json_and_fetched_modules() {
        let folder = tempfile::tempdir().expect("a folder");
        let block = |label: &str, ignored: &str| {
            format!("resource \"a\" \"{label}\" {{\nlifecycle {{\nignore_changes = {ignored}\n}}\n}}\n")
        };
        let call = "module \"far\" {\nsource = \"git::https://example.com/far\"\n}\n";
        for (path, text) in [
            ("main.tf", block("one", "[old]") + call),
            ("main_override.tf", block("one", "[data, \"spec.0\"]")),
            (
                "two.tf.json",
                r#"{"resource": {"a": {"two": {"lifecycle": {"ignore_changes": ["spec[0]"]}}}}}"#.into(),
            ),
            (".terraform/modules/far/main.tf", block("three", "all")),
            (
                ".terraform/modules/modules.json",
                r#"{"Modules": [{"Key": "far", "Dir": ".terraform/modules/far"}]}"#.into(),
            ),
        ] {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
            fs::write(path, text).expect("a writable file");
        }
        let definitions = Definitions::read(folder.path()).expect("code");
        let ignored = |address: &str| -> Vec<String> {
            let definition = definitions
                .of(&address.parse().expect("an address"))
                .expect("a definition");
            let spelt = |path: &Vec<Selector>| path.iter().map(ToString::to_string).collect();
            definition.ignored.iter().map(spelt).collect()
        };
        assert_eq!(ignored("a.one"), [".data", ".spec[0]"]);
        assert_eq!(ignored("a.two"), [".spec[0]"]);
        assert_eq!(ignored("module.far[\"x\"].a.three[0]"), [""]);
    }
}
