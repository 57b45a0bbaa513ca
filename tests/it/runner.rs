//! How Terraform is started, and how a root's state is found.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{ControlPlane, LANDFALL, Run, Tools, edit, landfall, succeeded};
use crate::upgrade::{NOTES, read, root_with, state_of_notes, write};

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
        .args(["verify", ".", "--terraform", "./wrapper"])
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
        .says("terraform init");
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
