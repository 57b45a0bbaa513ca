//! The shape of the source: modules import in one direction, and each file says what it is for.

use std::collections::BTreeSet;

use crate::support::{Imports, files_in, imports_in, project_file};

/// A module imports only from those before it.
const ORDER: [&str; 26] = [
    "object",
    "secret",
    "hcl",
    "files",
    "schema",
    "compare",
    "provider",
    "diagnostic",
    "config",
    "source",
    "helm",
    "select",
    "terraform",
    "convert",
    "workspace",
    "upgrade",
    "sides",
    "module",
    "ownership",
    "export",
    "handover",
    "verify",
    "adopt",
    "status",
    "tui",
    "cli",
];

fn imports_of_src() -> Imports {
    let imports = imports_in(&files_in(&project_file("src")));
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 1000);
    imports
}

#[test]
fn modules_import_only_from_those_before_them() {
    let rank = |file: &str| {
        let module = file.split("::").next().unwrap();
        ORDER
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| panic!("`{module}` has no place in the order"))
    };
    for (file, sources) in imports_of_src() {
        for source in sources {
            assert!(rank(&source) <= rank(&file), "{file} imports from {source}");
        }
    }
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

/// Whether imports lead from the file back to it. A file may use what the `mod.rs` above it defines.
fn is_in_a_circle(file: &str, imports: &Imports) -> bool {
    let (mut open, mut seen) = (vec![file], BTreeSet::new());
    while let Some(importer) = open.pop() {
        let sources = imports[importer].iter().map(String::as_str);
        let not_above = sources.filter(|source| !importer.starts_with(&format!("{source}::")));
        open.extend(not_above.filter(|source| seen.insert(*source)));
    }
    seen.contains(file)
}

fn files_in_circles(imports: &Imports) -> Vec<&String> {
    imports.keys().filter(|file| is_in_a_circle(file, imports)).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports_of_src();
    let in_circles = files_in_circles(&imports);
    assert!(in_circles.is_empty(), "these are in a circle: {in_circles:#?}");
}

#[test]
fn a_re_export_hides_no_circle() {
    let files = [
        (
            "shop/mod.rs",
            "pub use cart::Cart;\npub use till::{drawer::{Coin, Note as Bill}, Till};",
        ),
        ("shop/cart.rs", "use super::{Bill, Shop};"),
        ("shop/till/mod.rs", "pub struct Till;"),
        (
            "shop/till/drawer.rs",
            "fn pay(cart: crate::shop::Cart, till: super::Till) {}",
        ),
    ];
    let imports = imports_in(&files.map(|(path, text)| (path.into(), text.into())).into());
    assert_eq!(files_in_circles(&imports), ["shop::cart", "shop::till::drawer"]);
}
