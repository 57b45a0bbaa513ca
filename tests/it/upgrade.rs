//! `landfall upgrade`: the code alone, with made-up states, on the screen, and against a real control plane.

use std::fs;
use std::path::Path;

use landfall::internals::config::Config;
use landfall::internals::tui::Launch;
use landfall::internals::upgrade::{Estate, Options, Upgrade};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::screen_driver::{ESC, Screen};
use crate::support::{ControlPlane, connection, copy_of, files_in, forget_bookkeeping, landfall, succeeded};

pub const NOTES: &str = r#"resource "kubernetes_config_map" "notes" {
  metadata { name = "notes" }
}

output "id" { value = kubernetes_config_map.notes.id }
"#;

pub fn write(folder: &Path, path: &str, text: &str) {
    let file = folder.join(path);
    fs::create_dir_all(file.parent().expect("a folder")).expect("a writable folder");
    fs::write(file, text).expect("a writable file");
}

pub fn read(folder: &Path, path: &str) -> String {
    fs::read_to_string(folder.join(path)).expect("a file")
}

pub fn root_with(main: &str) -> TempDir {
    let folder = tempdir().expect("a temporary folder");
    // The search for other users of a module ends at the repository.
    fs::create_dir(folder.path().join(".git")).expect("a writable folder");
    write(folder.path(), "main.tf", main);
    folder
}

pub fn applied(resource_type: &str, name: &str, mut attributes: Value) -> Value {
    attributes["id"] = format!("default/{name}").into();
    attributes["metadata"] = json!([{ "name": name, "namespace": "default" }]);
    json!({
        "mode": "managed", "type": resource_type, "name": name, "provider": "provider[\"hashicorp/kubernetes\"]",
        "instances": [{ "schema_version": 0, "attributes": attributes }],
    })
}

pub fn state_of(resources: &[Value]) -> String {
    json!({ "version": 4, "serial": 1, "lineage": "test", "resources": resources }).to_string()
}

pub fn state_of_notes(module: Option<&str>) -> String {
    let mut notes = applied("kubernetes_config_map", "notes", json!({}));
    if let Some(module) = module {
        notes["module"] = module.into();
    }
    state_of(&[notes])
}

/// The guards need Terraform 1.8, and `tests/versions` has an older one too.
pub fn moves_between_types(plane: &ControlPlane) -> bool {
    let is_too_old = succeeded(plane.terraform(Path::new("."), &["version"])).contains(" v1.7.");
    if is_too_old {
        crate::support::say_skipped("It needs Terraform 1.8.");
    }
    !is_too_old
}

#[test]
fn every_spelling_of_a_reference_is_rewritten_and_nothing_else() {
    let root = copy_of("tests/estates/spellings");
    let original = files_in(root.path());
    let piped = landfall("upgrade {} --helm", root.path(), "").exits(3);
    assert!(piped.stdout.contains("+resource \"kubernetes_secret_v1\" \"key\""));
    assert_eq!(files_in(root.path()), original);

    landfall("upgrade {} --helm --write", root.path(), "")
        .exits(0)
        .says("no state at hand");
    insta::assert_snapshot!(read(root.path(), "main.tf"));
    let again = landfall("upgrade {} --helm", root.path(), "").exits(0);
    assert_eq!(again.stdout, "");
}

#[test]
fn line_ends_and_a_byte_order_mark_stay() {
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let root = root_with(&as_on_windows(NOTES));
    landfall("upgrade {} --write", root.path(), "").exits(0);
    let upgraded = read(root.path(), "main.tf");
    assert!(upgraded.starts_with(&as_on_windows(&NOTES.replace("config_map", "config_map_v1"))));
    assert_eq!(upgraded.matches('\n').count(), upgraded.matches("\r\n").count());
}

#[test]
fn code_that_cannot_be_read_is_named_and_nothing_is_written() {
    let nested = format!("locals {{\n  deep = {}{}\n}}\n", "[".repeat(50_000), "]".repeat(50_000));
    for (text, place) in [("locals {\n  a = = 1\n}\n", "other.tf:2"), (&nested, "other.tf")] {
        let root = root_with(NOTES);
        write(root.path(), "other.tf", text);
        landfall("upgrade {} --write", root.path(), "").exits(1).says(place);
        assert_eq!(read(root.path(), "main.tf"), NOTES);
    }
}

#[test]
fn a_state_that_turns_up_later_still_gets_its_imports() {
    let root = root_with(NOTES);
    landfall("upgrade {} --write", root.path(), "")
        .exits(0)
        .says("no state at hand");
    write(root.path(), "terraform.tfstate", &state_of_notes(None));
    landfall("upgrade {} --write", root.path(), "").exits(0);
    let blocks = read(root.path(), "landfall-upgrade.tf");
    assert!(blocks.contains("from = kubernetes_config_map.notes\n"), "{blocks}");
    assert!(
        blocks.contains("to = kubernetes_config_map_v1.notes\n  id = \"default/notes\""),
        "{blocks}"
    );
    landfall("upgrade {}", root.path(), "").exits(0);
}

#[test]
fn shared_code_changes_only_with_all_and_then_guards_every_state() {
    let call = |source: &str| format!("module \"notes\" {{\n  source = \"{source}\"\n}}\n");
    for (module, source, other_user, why) in [
        ("notes", "../notes", None, "lies outside the root"),
        (
            "prod/notes",
            "./notes",
            Some(("dev/main.tf", call("../prod/notes"))),
            "also used by ../dev/main.tf",
        ),
        (
            "prod/notes",
            "./notes",
            Some((
                "dev/main.tf.json",
                json!({ "module": { "notes": { "source": "../prod/notes" } } }).to_string(),
            )),
            "also used by ../dev/main.tf.json",
        ),
        (
            "prod/notes",
            "./notes",
            Some(("prod/terraform.tfstate.d/blue/terraform.tfstate", state_of(&[]))),
            "the workspaces blue",
        ),
    ] {
        let repository = root_with("");
        let folder = repository.path();
        write(folder, &format!("{module}/main.tf"), NOTES);
        write(folder, "prod/main.tf", &call(source));
        write(folder, "prod/terraform.tfstate", &state_of_notes(Some("module.notes")));
        if let Some((path, text)) = other_user {
            write(folder, path, &text);
        }
        landfall("upgrade {}/prod --write", folder, "").exits(3).says(why);
        assert_eq!(read(folder, &format!("{module}/main.tf")), NOTES);

        landfall("upgrade {}/prod --write --all", folder, "")
            .exits(0)
            .says("Every user must be upgraded");
        let guard = read(folder, &format!("{module}/main.tf"));
        assert!(
            guard.contains("moved {\n  from = kubernetes_config_map.notes\n"),
            "{guard}"
        );
    }
}

#[test]
fn a_fetched_module_is_named_and_not_changed() {
    let root = root_with("module \"notes\" {\n  source = \"git::https://git.example.com/notes\"\n}\n");
    let fetched = json!({ "Modules": [
        { "Key": "notes", "Source": "git::https://git.example.com/notes", "Dir": ".terraform/modules/notes" },
    ] });
    write(root.path(), ".terraform/modules/modules.json", &fetched.to_string());
    write(root.path(), ".terraform/modules/notes/main.tf", NOTES);
    landfall("upgrade {} --write --all", root.path(), "")
        .exits(3)
        .says("module.notes has 1 block of an old type");
    assert_eq!(read(root.path(), ".terraform/modules/notes/main.tf"), NOTES);
}

#[test]
fn a_move_that_is_not_applied_stops_the_upgrade() {
    let root = root_with(&format!(
        "{NOTES}\nmoved {{\n  from = kubernetes_config_map.old\n  to   = kubernetes_config_map.notes\n}}\n"
    ));
    write(
        root.path(),
        "terraform.tfstate",
        &state_of(&[applied("kubernetes_config_map", "old", json!({}))]),
    );
    landfall("upgrade {} --write", root.path(), "")
        .exits(1)
        .says("apply it, then upgrade");
}

/// On a config map that is imported, and a job that is kept.
fn upgrade_screen() -> Screen {
    let root = root_with(&format!(
        "{NOTES}\nresource \"kubernetes_job\" \"once\" {{\n  metadata {{ name = \"once\" }}\n}}\n"
    ));
    let state = state_of(&[
        applied("kubernetes_config_map", "notes", json!({})),
        applied(
            "kubernetes_job",
            "once",
            json!({ "spec": [{ "ttl_seconds_after_finished": "60" }] }),
        ),
    ]);
    write(root.path(), "terraform.tfstate", &state);
    let (connection, options) = (connection("/nonexistent/kubeconfig"), Options::default());
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");
    let estate = runtime
        .block_on(Estate::read(root.path(), &connection))
        .expect("an estate");
    let upgrade = Upgrade::of(&estate, &options).expect("an upgrade");
    Screen::launched(
        Launch::of_upgrade(estate, options, upgrade, connection, Config::default()),
        root,
    )
}

#[test]
fn the_screen_shows_both_sides_and_saves_what_was_chosen() {
    let mut screen = upgrade_screen();
    screen.press("").shows("it deletes itself").shows("space upgrade");
    screen
        .press(" ")
        .shows("\"kubernetes_job\"")
        .shows("\"kubernetes_job_v1\"")
        .shows("space keep");
    screen.press("w").shows("Review").shows("main.tf").lacks("o folder");
    screen.press(ESC).shows("Blocks").shows("! adopt");
    assert!(!screen.file("main.tf").contains("_v1"));
    assert_eq!(screen.farewell().lines, ["Nothing was saved."]);

    screen.press("w\n").shows("✓ Wrote").shows("Checklist of");
    assert!(screen.file("main.tf").contains("kubernetes_job_v1"));
    assert!(screen.farewell().saved_upgrade.unwrap().is_complete());
}

#[test]
fn the_screen_takes_keys_typed_ahead_and_the_mouse() {
    let mut screen = upgrade_screen();
    screen.press(" w\n").shows("Checklist of");
    assert!(screen.file("main.tf").contains("kubernetes_job_v1"));

    let mut screen = upgrade_screen();
    let row = screen
        .press("")
        .text()
        .lines()
        .position(|line| line.contains("✓ import"));
    screen
        .click(20, row.unwrap() as u16)
        .shows("Terraform imports it again");
    assert!(screen.press(ESC).has_quit());
    assert!(screen.farewell().saved_upgrade.is_none());
}

#[test]
fn an_estate_that_provider_2_applied_is_upgraded_and_no_object_changes() {
    let Some(plane) = ControlPlane::start() else { return };
    let root = copy_of("tests/estates/legacy");
    let root = root.path();
    if !moves_between_types(&plane) {
        return;
    }
    // No pod runs on this control plane, so nothing may wait for one.
    for (resource, no_wait) in [
        (r#""kubernetes_deployment" "this" {"#, "wait_for_rollout"),
        (r#""kubernetes_job" "seed" {"#, "wait_for_completion"),
    ] {
        let impatient = format!("{resource}\n  {no_wait} = false\n");
        crate::support::edit(&root.join("modules/app/main.tf"), resource, &impatient);
    }
    let terraform = |words: &str| plane.terraform(root, &Vec::from_iter(words.split(' ')));
    let objects = || {
        let kinds = "secrets,configmaps,services,serviceaccounts,deployments,statefulsets,daemonsets,jobs";
        let mut list = plane.get_json(&[kinds, "--namespace=ledger"]);
        list["items"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(forget_bookkeeping);
        list
    };
    succeeded(terraform("init"));
    succeeded(terraform("apply -auto-approve"));
    assert!(read(root, ".terraform.lock.hcl").contains("\"2.38.0\""));
    let before = objects();

    plane
        .landfall("upgrade {} --write", root)
        .exits(3)
        .says("kubernetes_secret.frozen keeps its old type")
        .says("kubernetes_service.this keeps its old type");
    succeeded(terraform("init"));
    plane.landfall("verify {}", root).exits(0);
    succeeded(terraform("apply -auto-approve"));
    assert_eq!(objects(), before);

    plane.landfall("upgrade {} --write --all", root).exits(0);
    assert!(
        !terraform("apply -auto-approve").status.success(),
        "an apply before adopt must stop"
    );
    plane.landfall("adopt {} --yes", root).exits(0);
    plane.plan_is_empty(root);
    assert_eq!(objects(), before);
    let addresses = succeeded(terraform("state list"));
    assert!(addresses.lines().all(|address| address.contains("_v1.")), "{addresses}");
    succeeded(terraform("fmt -check -recursive"));
}
