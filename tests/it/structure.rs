//! The shape of the source: modules import in one direction, and each file says what it is for.

use std::collections::BTreeMap;

use crate::support::{files_in, project_file};

/// A module imports only from those before it.
const ORDER: [&str; 19] = [
    "object",
    "hcl",
    "schema",
    "compare",
    "provider",
    "finding",
    "config",
    "source",
    "helm",
    "select",
    "convert",
    "workspace",
    "terraform",
    "upgrade",
    "sides",
    "module",
    "export",
    "tui",
    "cli",
];

#[test]
fn modules_import_only_from_those_before_them() {
    let rank = |module: &str| {
        ORDER
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| panic!("`{module}` has no place in the order"))
    };
    let mut imports = 0;
    for (path, text) in files_in(&project_file("src")) {
        let Some((module, _)) = path.split_once('/') else {
            continue;
        };
        for rest in text.split("crate::").skip(1) {
            let imported = rest.split(|c: char| !c.is_ascii_lowercase()).next().unwrap();
            assert!(rank(imported) <= rank(module), "src/{path} imports from {imported}");
            imports += 1;
        }
    }
    assert!(imports > 100);
}

#[test]
fn each_file_opens_with_its_job() {
    for (path, text) in files_in(&project_file("src"))
        .into_iter()
        .filter(|(path, _)| path.ends_with(".rs"))
    {
        assert!(text.starts_with("//! "), "src/{path} does not say what it is for");
    }
}

/// The files of the same folder that a file names in `super::x` or `super::{x, y}`.
fn siblings_named(text: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let names = text
        .split("super::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list
                .split('}')
                .next()
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
                .collect(),
            None => vec![rest],
        });
    names.filter_map(|name| name.split(|c| !is_in_name(c)).next()).collect()
}

#[test]
fn no_files_of_a_folder_import_each_other_in_a_circle() {
    let files = files_in(&project_file("src"));
    let imports_of = |path: &str| -> Vec<String> {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let siblings = siblings_named(&files[path])
            .into_iter()
            .map(|name| format!("{folder}/{name}.rs"));
        siblings
            .filter(|sibling| files.contains_key(sibling) && !path.ends_with("mod.rs"))
            .collect()
    };
    let mut imports: BTreeMap<_, _> = files.keys().map(|path| (path.clone(), imports_of(path))).collect();
    assert!(imports.values().map(Vec::len).sum::<usize>() > 100);
    // What imports nothing that is left cannot be in a circle.
    while let Some(leaf) = imports
        .iter()
        .find(|(_, of)| of.iter().all(|it| !imports.contains_key(it)))
        .map(|(path, _)| path.clone())
    {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "these are in a circle, or import one: {imports:#?}");
}
