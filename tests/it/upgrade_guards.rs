//! What `upgrade` and `adopt` do so that no plan destroys, with made-up states.

#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, files_in, landfall};
use crate::upgrade::{NOTES, applied, read, root_with, state_of, state_of_notes, write};

const GUARD: &str = "moved {\n  from = kubernetes_config_map.notes\n  to   = kubernetes_config_map_v1.notes\n}\n";
const READER: &str = "data \"kubernetes_namespace_v1\" \"this\" {\n  metadata { name = \"default\" }\n}\n";

fn upgrade(root: &Path) -> Run {
    landfall("upgrade {} --write", root, "")
}

#[test]
fn a_block_without_an_instance_has_its_guard_in_its_own_file() {
    let root = root_with(NOTES);
    write(
        root.path(),
        "override.tf",
        "resource \"kubernetes_config_map\" \"notes\" {}\n",
    );
    write(root.path(), "terraform.tfstate", &state_of(&[]));
    upgrade(root.path()).exits(0);
    assert!(read(root.path(), "main.tf").contains(GUARD));
    assert_eq!(
        read(root.path(), "override.tf"),
        "resource \"kubernetes_config_map_v1\" \"notes\" {}\n"
    );
    assert!(!root.path().join("landfall-upgrade.tf").exists());
}

#[test]
fn a_state_that_was_not_read_is_guarded_and_exits_3() {
    let root = root_with(&format!("terraform {{\n  backend \"local\" {{}}\n}}\n{NOTES}"));
    for _ in 0..2 {
        upgrade(root.path()).exits(3).says("the state was not read");
        assert_eq!(read(root.path(), "main.tf").matches(GUARD).count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_root_that_links_to_upgraded_code_gets_imports_of_its_own() {
    let repository = root_with("");
    let folder = repository.path();
    write(folder, "dev/main.tf", NOTES);
    for root in ["dev", "prod"] {
        write(folder, &format!("{root}/terraform.tfstate"), &state_of_notes(None));
    }
    symlink("../dev/main.tf", folder.join("prod/main.tf")).unwrap();
    upgrade(&folder.join("prod")).exits(3).says("main.tf is a link");
    upgrade(&folder.join("dev"))
        .exits(3)
        .says("also used by ../prod/main.tf");

    landfall("upgrade {}/dev --write --all", folder, "").exits(0);
    let shared = read(folder, "dev/main.tf");
    upgrade(&folder.join("prod")).exits(0);
    assert!(read(folder, "prod/landfall-upgrade.tf").contains("to = kubernetes_config_map_v1.notes\n"));
    assert_eq!(read(folder, "dev/main.tf"), shared);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_never_written_through() {
    let versions = "terraform {\n  required_providers {\n    kubernetes = { version = \"~> 2.0\" }\n  }\n}\n";
    for (text, why) in [
        (
            "output \"name\" { value = kubernetes_config_map.notes.id }\n",
            "refers to it and is a link",
        ),
        (versions, "needs the old one, and is a link"),
    ] {
        let repository = root_with("");
        let folder = repository.path();
        write(folder, "dev/main.tf", NOTES);
        write(folder, "common/shared.tf", text);
        symlink("../common/shared.tf", folder.join("dev/shared.tf")).unwrap();
        landfall("upgrade {}/dev --write --all", folder, "").exits(3).says(why);
        assert_eq!(read(folder, "common/shared.tf"), text);
    }
}

fn notes_with_keys(keys: &[&str]) -> String {
    let mut notes = applied("kubernetes_config_map", "notes", json!({}));
    let instance = |key: &&str| json!({ "index_key": key, "attributes": { "id": format!("default/{key}") } });
    notes["instances"] = keys.iter().map(instance).collect();
    state_of(&[notes])
}

#[test]
fn a_second_run_adds_the_imports_of_new_instances() {
    let root = root_with(NOTES);
    for keys in [&["a"][..], &["a", "b"], &["a", "b"]] {
        write(root.path(), "terraform.tfstate", &notes_with_keys(keys));
        upgrade(root.path()).exits(0);
    }
    insta::assert_snapshot!(read(root.path(), "landfall-upgrade.tf"));
    assert_eq!(read(root.path(), "main.tf").matches(GUARD).count(), 1);
}

#[test]
fn the_imports_of_another_state_are_not_taken_for_its_own() {
    let root = root_with(NOTES);
    write(root.path(), "terraform.tfstate", &state_of_notes(None));
    upgrade(root.path()).exits(0);
    let written = files_in(root.path());
    let other = state_of_notes(None).replace("default/notes", "prod/notes");
    write(root.path(), "terraform.tfstate", &other);
    upgrade(root.path())
        .says("imports another state's object")
        .says("landfall adopt");
    assert_eq!(files_in(root.path()), written);
}

#[test]
fn imports_without_a_guard_get_one_and_are_not_repeated() {
    let root = root_with(&NOTES.replace("config_map", "config_map_v1"));
    let imports = "removed {\n  from = kubernetes_config_map.notes\n  lifecycle { destroy = false }\n}\n\n\
                   import {\n  to = kubernetes_config_map_v1.notes\n  id = \"default/notes\"\n}\n";
    write(root.path(), "landfall-upgrade.tf", imports);
    write(root.path(), "terraform.tfstate", &state_of_notes(None));
    upgrade(root.path()).exits(0);
    assert!(read(root.path(), "main.tf").ends_with(GUARD));
    assert_eq!(read(root.path(), "landfall-upgrade.tf").matches("import {").count(), 1);
    landfall("upgrade {}", root.path(), "").exits(0);
}

/// A root with a Secret whose import is followed by an update. `store` passes a value on, and `app` has a data source.
fn root_with_secret(rest: &str, state: &[Value]) -> TempDir {
    let secret = "resource \"kubernetes_secret\" \"login\" {\n  metadata { name = \"login\" }\n}\n";
    let store = "module \"store\" {\n  source = \"./store\"\n  given = local.name\n}\n";
    let root = root_with(&format!(
        "{secret}locals {{ name = kubernetes_secret.login.id }}\n{store}{rest}"
    ));
    let passes_on = "variable \"given\" {}\noutput \"given\" { value = var.given }\noutput \"other\" { value = 1 }\n";
    write(root.path(), "store/main.tf", passes_on);
    write(root.path(), "app/main.tf", READER);
    let login = applied(
        "kubernetes_secret",
        "login",
        json!({ "wait_for_service_account_token": true }),
    );
    write(root.path(), "terraform.tfstate", &state_of(&[&[login], state].concat()));
    root
}

fn app_after(dependency: &str) -> String {
    format!("module \"app\" {{\n  source = \"./app\"\n  depends_on = [{dependency}]\n}}\n")
}

#[test]
fn an_update_that_a_data_source_waits_for_is_found_through_any_chain() {
    let data = |body: &str| format!("data \"a_b\" \"c\" {{\n{body}\n}}\n");
    let between = |value: &str| format!("resource \"terraform_data\" \"between\" {{\n  input = {value}\n}}\n");
    let provider = "provider \"terraform\" {\n  token = local.name\n}\n";
    for (rest, is_put_off) in [
        (app_after("module.store"), true),
        (app_after("\"module.store\""), true),
        (app_after("local.name"), true),
        (
            between("module.store.given") + &app_after("terraform_data.between"),
            true,
        ),
        (
            between("module.store.given") + &data("id = terraform_data.between.id"),
            true,
        ),
        (
            between("1") + provider + &data("depends_on = [terraform_data.between]"),
            true,
        ),
        (
            data("id = module.store.given\nlifecycle {\n  postcondition {}\n}"),
            true,
        ),
        (
            "module \"far\" {\n  source = \"a/b/c\"\n  id = local.name\n}\n".into(),
            true,
        ),
        (
            between("module.store.other") + &app_after("terraform_data.between"),
            false,
        ),
        (data("id = local.name"), false),
    ] {
        let root = root_with_secret(&rest, &[]);
        let run = upgrade(root.path());
        assert_eq!(
            run.stderr.contains("put off the reads"),
            is_put_off,
            "{rest}\n{}",
            run.stderr
        );
        assert_eq!(
            read(root.path(), "main.tf").contains("kubernetes_secret_v1"),
            !is_put_off
        );
    }
}

#[test]
fn forgetting_a_resource_puts_off_what_waits_for_its_module() {
    let mut notes = applied("kubernetes_config_map", "notes", json!({}));
    notes["module"] = "module.store".into();
    let root = root_with_secret(&app_after("module.store"), &[notes]);
    write(root.path(), "store/notes.tf", NOTES);
    upgrade(root.path())
        .exits(3)
        .says("forgetting it for an import would put off the reads of module.app");
    assert_eq!(read(root.path(), "store/notes.tf"), NOTES);
}

#[test]
fn helm_is_not_raised_where_a_data_source_waits_for_a_release() {
    let release = "resource \"helm_release\" \"site\" {\n  postrender { binary_path = \"a\" }\n}\n";
    let main = format!("{release}{}", app_after("helm_release.site"));
    let root = root_with(&main);
    write(root.path(), "app/main.tf", READER);
    write(
        root.path(),
        "terraform.tfstate",
        &state_of(&[applied("helm_release", "site", json!({}))]),
    );
    landfall("upgrade {} --write --helm", root.path(), "")
        .exits(3)
        .says("put off the reads of module.app");
    assert_eq!(read(root.path(), "main.tf"), main);
}

#[test]
fn labels_that_the_provider_ignores_are_not_written_again_unseen() {
    for (patterns, code) in [(r#"["^team"]"#, 3), ("var.ignored", 3), (r#"["^other"]"#, 0)] {
        let root = root_with(&format!(
            "provider \"kubernetes\" {{\n  ignore_labels = {patterns}\n}}\n{NOTES}"
        ));
        let mut notes = applied("kubernetes_config_map", "notes", json!({}));
        notes["instances"][0]["attributes"]["metadata"][0]["labels"] = json!({ "team": "a" });
        write(root.path(), "terraform.tfstate", &state_of(&[notes]));
        let run = upgrade(root.path()).exits(code);
        assert_eq!(run.stderr.contains("an import hides its labels"), code == 3);
    }
}

#[test]
fn a_guard_joins_the_moves_that_the_new_type_has() {
    let moved =
        |from, to| format!("moved {{\n  from = kubernetes_config_map{from}\n  to   = kubernetes_config_map{to}\n}}\n");
    let root = root_with(&(NOTES.replace("config_map", "config_map_v1") + &moved("_v1.first", "_v1.notes")));
    write(root.path(), "terraform.tfstate", &state_of_notes(None));
    upgrade(root.path()).exits(0);
    assert!(read(root.path(), "main.tf").contains(&moved(".notes", "_v1.first")));
    landfall("upgrade {}", root.path(), "").exits(0);

    let relabelled = NOTES.replace("config_map", "config_map_v1").replace("notes", "later");
    write(
        root.path(),
        "main.tf",
        &(relabelled + GUARD + &moved("_v1.notes", "_v1.later")),
    );
    upgrade(root.path()).says("needs `landfall adopt`: it was moved after its upgrade");
}

#[test]
fn an_update_that_only_another_state_would_get_counts_too() {
    for (wait, code) in [("var.wait", 3), ("false", 0)] {
        let service = format!("resource \"kubernetes_service\" \"web\" {{ wait_for_load_balancer = {wait} }}\n");
        let root = root_with(&(service + &app_after("kubernetes_service.web")));
        write(root.path(), "app/main.tf", READER);
        let web = applied("kubernetes_service", "web", json!({ "wait_for_load_balancer": false }));
        write(root.path(), "terraform.tfstate", &state_of(&[web]));
        upgrade(root.path()).exits(code);
    }
}
