//! Each root gets a backend with a state of its own, and no credential is committed.

use std::fs;

use tempfile::tempdir;

use crate::support::{cases, files_in, landfall};
use crate::workspace::{Folder, SHOP};

const PLANTED: &str = "Zq7planted9Xw";

fn crd() -> String {
    cases()["crd-with-status"].clone()
}

fn flags(kind: &str, settings: &str) -> String {
    let settings = settings.split(' ').map(|it| format!(" --backend-config {it}"));
    format!("--backend {kind}{}", settings.collect::<String>())
}

/// The file's lines, each with single spaces.
fn lines(folder: &Folder, file: &str) -> Vec<String> {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    folder.read(file).lines().map(words).collect()
}

#[test]
fn each_backend_gives_later_roots_their_own_state_and_keeps_its_credentials_out() {
    for (kind, settings, credential, of_crds) in [
        (
            "s3",
            "bucket=b key=a/k.tfstate",
            "secret_key",
            r#"key = "a/k-crds.tfstate""#,
        ),
        ("gcs", "bucket=b prefix=k", "credentials", r#"prefix = "k-crds""#),
        (
            "azurerm",
            "storage_account_name=a container_name=c key=k",
            "sas_token",
            r#"key = "k-crds""#,
        ),
        ("pg", "schema_name=k", "conn_str", r#"schema_name = "k_crds""#),
        ("kubernetes", "secret_suffix=k", "token", r#"secret_suffix = "crds-k""#),
        (
            "http",
            "address=https://a.example/k lock_address=https://a.example/k/lock",
            "password",
            r#"lock_address = "https://a.example/k-crds/lock""#,
        ),
    ] {
        let flags = flags(kind, &format!("{settings} {credential}={PLANTED}"));
        let [later, at_once] = [Folder::empty(), Folder::empty()];
        let said = later.export(&flags, SHOP).exits(0).says(credential).stderr;
        later.export("", &crd()).exits(0).says("keeps its state in");
        at_once.export(&flags, &format!("{SHOP}---\n{}", crd())).exits(0);

        assert!(lines(&later, "crds/backend.tf").contains(&of_crds.into()), "{kind}");
        for file in ["backend.tf", "crds/backend.tf"] {
            assert_eq!(later.read(file), at_once.read(file));
        }
        let files = files_in(later.0.path());
        assert!(!format!("{said}{files:?}").contains(PLANTED), "{kind}");
        later.export(&flags, SHOP).exits(0).says("Nothing changed");
    }
}

#[test]
fn a_file_of_settings_is_read_as_people_save_it_and_its_text_stays_text() {
    let (folder, beside) = (Folder::empty(), Folder::empty());
    let settings = format!(
        "\u{feff}bucket = \"b\"\r\nkey = \"k\"\r\nuse_lockfile = true\r\n\
         assume_role_with_web_identity = {{ web_identity_token = \"{PLANTED}\" }}\r\n"
    );
    fs::write(beside.path("prod.hcl"), settings).unwrap();
    let settings = format!(
        "{} key=${{a}} endpoints={{s3=\"http://127.0.0.1:1\"}}",
        beside.path("prod.hcl").display()
    );
    folder.export(&flags("s3", &settings), SHOP).exits(0);
    let block = lines(&folder, "backend.tf");
    for line in [
        r#"key = "$${a}""#,
        "use_lockfile = true",
        r#"s3 = "http://127.0.0.1:1""#,
    ] {
        assert!(block.contains(&line.into()), "{block:#?}");
    }
    assert!(!folder.read("backend.tf").contains(PLANTED));
}

#[test]
fn settings_that_name_no_state_or_another_one_are_refused() {
    let folder = Folder::empty();
    for (kind, settings, words) in [
        ("s3", "bucket=b".into(), "needs key"),
        ("s3", PLANTED.into(), "neither KEY=VALUE nor a file"),
        (
            "http",
            format!("address=https://me:{PLANTED}@a.example/k"),
            "holds a credential",
        ),
    ] {
        let run = folder.export(&flags(kind, &settings), SHOP).exits(2).says(words);
        assert!(!run.stderr.contains(PLANTED) && files_in(folder.0.path()).is_empty());
    }
    folder.export(&flags("s3", "bucket=b key=one"), SHOP).exits(0);
    let other = folder.export(&flags("s3", "bucket=b key=two"), SHOP);
    other.exits(1).says("init -migrate-state");
}

#[test]
fn a_local_state_is_moved_before_anything_else_runs() {
    let folder = Folder::exported("");
    fs::write(folder.path("terraform.tfstate"), r#"{"version": 4}"#).unwrap();
    let said = folder.export(&flags("pg", "schema_name=k"), SHOP).exits(0).stderr;
    let first_step = said.split("Next:\n").nth(1).unwrap().lines().next().unwrap();
    assert!(first_step.ends_with("init -migrate-state"), "{said}");
}

#[test]
fn a_new_root_never_gets_the_state_of_a_backend_that_people_wrote() {
    for (theirs, block, new, followed) in [
        (
            "",
            "\"pg\" {}",
            "crds/",
            r#"schema_name = "terraform_remote_state_crds""#,
        ),
        ("", "\"s3\" {}", "crds/", r#"backend "s3" {}"#),
        (
            "crds/",
            "\"s3\" {\n key = \"k\"\n token = \"t\"\n}",
            "",
            r#"key = "k-main""#,
        ),
    ] {
        let folder = Folder::empty();
        fs::create_dir_all(folder.path(theirs)).unwrap();
        let block = format!("terraform {{\n backend {block}\n}}\n");
        fs::write(folder.path(&format!("{theirs}state.tf")), block).unwrap();
        let input = if new.is_empty() { SHOP.into() } else { crd() };
        folder.export("", &input).exits(0).says("is a new root");
        let block = lines(&folder, &format!("{new}backend.tf"));
        assert!(
            block.contains(&followed.into()) && !block.concat().contains("token"),
            "{block:#?}"
        );
    }
}

#[test]
fn manifests_are_kept_out_of_the_root_that_makes_their_cluster() {
    let scratch = tempdir().unwrap();
    let code = "resource \"aws_eks_cluster\" \"main\" {}\n\nlocals {\n  host = aws_eks_cluster.main.endpoint\n}\n\n\
                provider \"kubernetes\" {\n  host = local.host\n}\n";
    fs::write(scratch.path().join("main.tf"), code).unwrap();
    let refused = landfall("convert --import -o {}", scratch.path(), SHOP).exits(1);
    refused.says("aws_eks_cluster.main").says("a root beside it");
    assert_eq!(files_in(scratch.path()).len(), 1);
    landfall("convert --import --allow-restart -o {}", scratch.path(), SHOP).exits(0);
}
