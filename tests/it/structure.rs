//! The shape of the source: modules import in one direction, and each file says what it is for.

use crate::support::{files_in, project_file};

/// A module imports only from those before it.
const ORDER: [&str; 14] = [
    "object",
    "hcl",
    "schema",
    "provider",
    "finding",
    "config",
    "source",
    "select",
    "convert",
    "workspace",
    "terraform",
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
        let Some((module, _)) = path.split_once('/') else { continue };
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
    for (path, text) in files_in(&project_file("src")).into_iter().filter(|(path, _)| path.ends_with(".rs")) {
        assert!(text.starts_with("//! "), "src/{path} does not say what it is for");
    }
}
