//! How Terraform is started, and how a root's state is found.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{ControlPlane, LANDFALL, Run, Tools, cases, edit, isolated, landfall, say_skipped, succeeded};
use crate::upgrade::{NOTES, read, root_with, state_of_notes, write};
use crate::workspace::{Folder, SHOP};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes, namespace: default}, data: {a: b}}";

fn write_program(folder: &Path, name: &str, script: &str) {
    write(folder, name, &format!("#!/bin/bash\n{script}\n"));
    fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).expect("a writable file");
}

fn run(tools: &Tools, program: &str, words: &str, root: &Path) -> Run {
    Run::of(tools.command(program).args(words.split(' ')).current_dir(root), b"")
}

#[test]
fn a_plan_works_behind_a_wrapper_and_stays_out_of_its_outputs() {
    let Some(tools) = Tools::find() else { return };
    let root = root_with("output \"a\" { value = \"canary\" }\n");
    let root = root.path();
    write_program(
        root,
        "wrapper",
        r#"set -o pipefail; : | terraform "$@" | tee -a "$GITHUB_OUTPUT""#,
    );
    write(root, "outputs", "");
    let mut verify = tools.command(LANDFALL);
    verify
        .args(["verify", ".", "--expect-changes", "--terraform", "./wrapper"])
        .current_dir(root);
    Run::of(verify.env("GITHUB_OUTPUT", root.join("outputs")), b"").exits(0);
    assert_eq!(read(root, "outputs"), "");
}

#[test]
fn a_root_is_planned_by_the_program_that_locked_it() {
    let Some(tools) = Tools::find() else { return };
    let root = root_with("provider \"kubernetes\" {}\n");
    let root = root.path();
    run(tools, "tofu", "init", root).exits(0);
    let lock = read(root, ".terraform.lock.hcl");
    run(tools, LANDFALL, "verify .", root).exits(0);
    if run(tools, "terraform", "version", root).stdout.contains("OpenTofu") {
        return say_skipped("Its second half needs Terraform itself.");
    }
    run(tools, LANDFALL, "verify . --terraform terraform", root)
        .exits(1)
        .says("was made by tofu");
    assert_eq!(read(root, ".terraform.lock.hcl"), lock);
}

#[test]
fn a_backend_that_lacks_settings_is_not_initialised() {
    let Some(tools) = Tools::find() else { return };
    for backend in [r#""local" {}"#, r#""pg" {}"#, r#""gcs" { bucket = "team" }"#] {
        let root = root_with(&format!("terraform {{\n  backend {backend}\n}}\n"));
        for words in ["verify .", "adopt --yes ."] {
            run(tools, LANDFALL, words, root.path())
                .exits(1)
                .says("-backend-config");
        }
        assert!(!root.path().join(".terraform").exists());
    }
    let root = root_with("terraform {\n  backend \"local\" {}\n}\n");
    run(
        tools,
        "terraform",
        "init -backend-config=path=team.tfstate",
        root.path(),
    )
    .exits(0);
    run(tools, LANDFALL, "verify .", root.path()).exits(0);
}

#[test]
fn a_failed_pull_is_relayed_as_plain_text() {
    let Some(tools) = Tools::find() else { return };
    let root = root_with("terraform {\n  backend \"local\" {}\n}\n");
    run(tools, "terraform", "init", root.path()).exits(0);
    edit(&root.path().join("main.tf"), "{}", "{ path = \"other\" }");
    let failed = run(tools, LANDFALL, "upgrade .", root.path())
        .exits(1)
        .says("Backend initialization required");
    assert!(!failed.stderr.contains("{1b}"), "{}", failed.stderr);
}

#[test]
fn a_state_in_another_workspace_is_no_empty_state() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(MAP);
    let (platform, output) = (root_with(NOTES), tempdir().unwrap());
    let state = state_of_notes(None);
    write(platform.path(), "terraform.tfstate.d/prod/terraform.tfstate", &state);
    let words = format!(
        "export -n default --strict --state {} -o {{}}",
        platform.path().display()
    );
    plane.landfall(&words, output.path()).exits(3).says("but in prod");
    landfall("upgrade --write {}", platform.path(), "")
        .exits(1)
        .says("but in prod");
}

#[test]
fn an_import_by_identity_holds_its_object() {
    let own = r#"
import {
  to       = kubernetes_config_map_v1.own
  identity = { api_version = "v1", kind = "ConfigMap", namespace = "default", name = "notes" }
}
resource "kubernetes_config_map_v1" "own" {
  metadata { name = lower("NOTES") }
}
"#;
    let root = root_with(own);
    landfall("convert -o {}", root.path(), MAP).says("kubernetes_config_map_v1.own");
}

#[test]
fn a_block_of_the_user_is_not_taken_for_an_exported_one_by_its_label() {
    let root = root_with("resource \"kubernetes_namespace_v1\" \"notes\" {\n  metadata { name = \"mine\" }\n}\n");
    landfall("convert -o {}", root.path(), MAP).exits(0);
    let first = crate::support::files_in(root.path());
    landfall("convert -o {}", root.path(), MAP).exits(0);
    assert_eq!(crate::support::files_in(root.path()), first);
}

#[test]
fn plans_go_to_the_named_cluster_and_a_failed_adoption_is_rolled_back() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (scratch, folder) = (scratch.path(), &scratch.path().join("tf"));
    plane.helm("install plain ./plain -f plain.values.yaml");
    plane.landfall("export --releases -o {}", folder).exits(0);

    // The folder came from a twin of this cluster.
    let record = read(folder, "landfall.yaml");
    let uid = plane.kubectl_line("get namespace kube-system -o jsonpath={.metadata.uid}");
    edit(&folder.join("landfall.yaml"), uid.trim(), "another");
    for words in ["verify {}", "adopt --yes {}"] {
        plane.landfall(words, folder).exits(1).says("is another cluster");
    }
    assert!(!folder.join("terraform.tfstate").exists());
    write(folder, "landfall.yaml", &record);

    // Every plan fails once the state has the release. No file is passed on as standard input.
    let script = r#"[[ $1 == plan ]] && grep -qs helm_release terraform.tfstate && exit 1; : | terraform "$@""#;
    write_program(scratch, "failing", script);
    plane
        .landfall("adopt --yes --terraform {}/failing {}/tf", scratch)
        .exits(1)
        .says("is as it was");
    assert_eq!(succeeded(plane.terraform(folder, &["state", "list"])), "");

    // A clone, in which the context has another name. The flags win over the folder's own values.
    fs::copy(plane.kubeconfig(), scratch.join("ci.yaml")).unwrap();
    let context = plane.kubectl_line("config current-context");
    let flag = format!("--kubeconfig {}/ci.yaml", scratch.display());
    plane.kubectl_line(&format!("{flag} config rename-context {} ci", context.trim()));
    write(folder, "terraform.tfvars", "kube_context = \"elsewhere\"\n");
    plane
        .landfall(&format!("adopt --yes {flag} --context ci {{}}"), folder)
        .exits(0)
        .says("Adopted 1 release");
}

const PLANTED: &str = "Zq7planted9Xw";

/// Runs with one more program on the PATH. Gives also each call of it, after the name of its folder.
fn run_with(program: &str, script: &str, folder: &Path, words: &str) -> (Run, String) {
    let programs = Folder::empty();
    let noting = format!("echo \"${{PWD##*/}}: $*\" >>\"$0.calls\"\n{script}");
    write_program(programs.0.path(), program, &noting);
    let mut command = isolated(LANDFALL);
    command.env("PATH", format!("{}:/usr/bin:/bin", programs.0.path().display()));
    let run = Run::of(command.args(words.split(' ')).current_dir(folder), b"");
    let calls = fs::read_to_string(programs.path(&format!("{program}.calls")));
    (run, calls.unwrap_or_default())
}

#[test]
fn the_settings_of_the_export_initialise_each_root_with_its_own_state() {
    let folder = Folder::empty();
    let settings = format!("--backend-config bucket=b --backend-config key=k --backend-config secret_key={PLANTED}");
    let input = format!("{SHOP}---\n{}", cases()["crd-with-status"]);
    folder.export(&format!("--backend s3 {settings}"), &input).exits(0);
    let fails_to_plan = format!("[ $1 = init ] || {{ echo 'refused {PLANTED}' >&2; exit 1; }}");
    let verify = |flags: &str| run_with("terraform", &fails_to_plan, folder.0.path(), &format!("verify {flags}"));

    let (run, calls) = verify(&settings);
    assert!(!run.exits(1).says("refused").stderr.contains(PLANTED));
    let inits: Vec<_> = calls.lines().filter(|call| call.contains(": init")).collect();
    assert!(
        inits[0].starts_with("crds:") && inits[0].ends_with("-backend-config=key=k-crds"),
        "{calls}"
    );
    assert!(
        inits[1].ends_with(&format!("key=k -backend-config=secret_key={PLANTED}")),
        "{calls}"
    );

    let (run, calls) = verify("--backend-config key=other");
    run.exits(1).says("names another");
    assert_eq!(calls, "");
}

#[test]
fn no_plan_is_made_through_a_context_that_the_clone_lacks() {
    let folder = Folder::exported("");
    edit(&folder.path("variables.tf"), "~/.kube/config", "no-such-file");
    edit(&folder.path("variables.tf"), "= null", r#"= "prod""#);
    let (run, calls) = run_with("terraform", "", folder.0.path(), "verify");
    run.exits(1).says(r#"no context "prod""#).says("--values-only");
    assert!(calls.contains(": init") && !calls.contains(": plan"), "{calls}");
}

#[test]
fn settings_for_a_folder_with_no_backend_are_not_dropped_in_silence() {
    let folder = Folder::exported("");
    for command in ["verify", "adopt --yes"] {
        let (run, calls) = run_with(
            "terraform",
            "",
            folder.0.path(),
            &format!("{command} --backend-config key=k"),
        );
        run.exits(1).says("has no backend");
        assert_eq!(calls, "");
    }
}

#[test]
fn the_state_of_a_terragrunt_folder_is_read_through_terragrunt() {
    let folder = Folder::empty();
    fs::write(folder.path("terragrunt.hcl"), "").unwrap();
    fs::write(folder.path("main.tf"), NOTES).unwrap();
    fs::write(folder.path("remote.json"), state_of_notes(None)).unwrap();
    let upgrade = || run_with("terragrunt", "cat remote.json", folder.0.path(), "upgrade .");

    let (run, calls) = upgrade();
    run.says("not initialised");
    assert_eq!(calls, "");

    fs::create_dir_all(folder.path(".terragrunt-cache/a/b/.terraform")).unwrap();
    let (run, calls) = upgrade();
    assert!(!run.stderr.contains("not initialised"), "{}", run.stderr);
    assert!(
        calls.contains("--no-auto-init") && calls.contains("-- state pull"),
        "{calls}"
    );

    folder
        .export("--backend pg --backend-config schema_name=k", SHOP)
        .exits(1);
    folder.export("", SHOP).exits(0).says("terragrunt --working-dir=");
    assert!(folder.read(".gitignore").contains(".terragrunt-cache/"));
}
