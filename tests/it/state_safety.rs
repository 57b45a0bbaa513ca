//! A state is never exported, copied in clear, or uploaded unasked, and `adopt` writes all of one or nothing.

use std::fs;

use tempfile::tempdir;

use crate::support::{ControlPlane, assert_is_private, edit, files_in, landfall, succeeded, write_chart};

const STATE: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: theirs, labels: {tfstate: 'true'}}, data: {a: Yg==}}";

#[test]
fn a_folder_that_has_the_secret_of_a_state_lets_go_of_it() {
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    landfall("convert --import -o {}", folder, STATE.replace("tfstate", "other")).exits(0);
    landfall("convert --include generated -o {}", folder, STATE)
        .exits(0)
        .says("lets go of it");
    let files = files_in(folder);
    assert!(files["moved.tf"].contains("from = kubernetes_secret_v1.theirs"));
    assert!(
        !files
            .values()
            .any(|text| text.contains("resource \"kubernetes_secret_v1\""))
    );
}

#[test]
fn a_state_in_the_cluster_is_not_exported_and_its_backup_stays_encrypted() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    let own = r#"
variable "passphrase" {
  sensitive = true
}
terraform {
  backend "kubernetes" { secret_suffix = "team" }
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
  }
}
resource "terraform_data" "own" { input = upper("canary") }
"#;
    fs::write(folder.join("own.tf"), own).unwrap();
    fs::write(
        folder.join("terraform.tfvars"),
        "passphrase = \"only-for-this-little-test\"\n",
    )
    .unwrap();
    let tofu = |root: &std::path::Path, words: &str| {
        succeeded(
            plane
                .command("tofu")
                .args(words.split(' '))
                .current_dir(root)
                .output()
                .unwrap(),
        )
    };
    tofu(folder, "init");
    tofu(folder, "apply -auto-approve");
    plane.helm("install plain ./plain -f plain.values.yaml");

    let words = "export secrets leases secret/tfstate-default-team --include managed,generated -o {}/named";
    plane
        .landfall(words, folder)
        .exits(0)
        .says("which an apply would roll back");
    assert!(
        !files_in(folder)
            .iter()
            .any(|(path, text)| path.ends_with(".tf") && text.contains("tfstate-default"))
    );
    fs::remove_dir_all(folder.join("named")).unwrap();

    plane.landfall("export --releases -o {}", folder).exits(0);
    plane.landfall("adopt --yes {}", folder).exits(0);
    let backups = folder.join(".landfall/backups");
    let mut copies = backups.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let copy = copies.find(|path| path.is_dir()).unwrap();
    assert!(tofu(&copy, "state pull").contains("CANARY"));
    for file in copy.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        assert!(!fs::read_to_string(&file).unwrap().contains("CANARY"), "{file:?}");
        assert_is_private(&file);
    }
    assert_eq!(
        fs::read_to_string(folder.join(".terraformignore")).unwrap(),
        ".landfall/backups/\n"
    );
}

#[cfg(unix)]
#[test]
fn no_plan_runs_on_a_remote_backend_unasked() {
    use std::os::unix::fs::PermissionsExt;

    let in_code = ("backend.tf", "terraform {\n  cloud {}\n}\n");
    let chosen_by_init = (".terraform/terraform.tfstate", r#"{"backend": {"type": "remote"}}"#);
    for (file, text) in [in_code, chosen_by_init] {
        let scratch = tempdir().unwrap();
        let (folder, program) = (&scratch.path().join("tf"), scratch.path().join("terraform"));
        fs::create_dir_all(folder.join(".terraform")).unwrap();
        fs::write(folder.join(file), text).unwrap();
        landfall("convert -o {}", folder, STATE.replace("tfstate", "other")).exits(0);
        assert!(folder.join(".terraformignore").exists());
        fs::write(&program, "#!/bin/sh\n[ \"$1\" != plan ] || touch uploaded\n").unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();

        let verify = format!("verify --terraform {} {{}}", program.display());
        landfall(&verify, folder, "").exits(1).says("only with --allow-upload");
        assert!(!folder.join("uploaded").exists());
        landfall(&format!("{verify} --allow-upload"), folder, "");
        assert!(folder.join("uploaded").exists());
    }
}

const OLD_RELEASES: &str = r#"
terraform {
  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "~> 2.17"
    }
  }
}

resource "helm_release" "site" {
  for_each = toset(["one", "two"])
  name     = each.key
  chart    = "./chart"

  set {
    name  = "size"
    value = each.key == "two" ? "small" : "large"
  }
  set_sensitive {
    name  = "colour"
    value = "ultraviolet-0451"
  }
}
"#;

#[test]
fn releases_are_carried_over_to_the_new_helm_provider_all_or_none() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (root, main) = (scratch.path(), scratch.path().join("main.tf"));
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}, data: {size: '{{ .Values.size }}'}}";
    write_chart(&root.join("chart"), "site", &[("templates/settings.yaml", template)]);
    fs::write(&main, OLD_RELEASES).unwrap();
    succeeded(plane.terraform(root, &["init"]));
    succeeded(plane.terraform(root, &["apply", "-auto-approve"]));
    let state = || fs::read_to_string(root.join("terraform.tfstate")).unwrap();
    let records = || plane.kubectl_line("get secrets -l owner=helm -o name");
    let (old_state, old_records) = (state(), records());
    plane.landfall("upgrade {} --helm --write", root).exits(0);

    // The state would swallow this edit of one release, so neither is carried over.
    edit(&main, "\"small\"", "\"medium\"");
    let refused = plane.landfall("adopt --yes {}", root).exits(1);
    refused
        .says(r#"helm_release.site["two"] also changes set"#)
        .says("is as it was");
    assert_eq!(state(), old_state);

    edit(&main, "\"medium\"", "\"small\"");
    let adopted = plane.landfall("adopt --yes {}", root).exits(0);
    assert!(!adopted.stderr.contains("ultraviolet"), "{adopted:?}");
    // Terraform 1.7 still plans to store other marks of what is sensitive, which calls no provider.
    succeeded(plane.terraform(root, &["apply", "-auto-approve"]));
    plane.plan_is_empty(root);
    assert_eq!(records(), old_records, "a release was upgraded");
    let backups = files_in(&root.join(".landfall/backups"));
    assert!(
        backups
            .values()
            .any(|backup| backup.replace(' ', "").contains("\"schema_version\":1"))
    );

    edit(&main, "\"small\"", "\"medium\"");
    succeeded(plane.terraform(root, &["apply", "-auto-approve"]));
    let sizes = plane.kubectl_line("get configmaps one two -o jsonpath={.items[*].data.size}");
    assert_eq!(sizes, "large medium");
}
