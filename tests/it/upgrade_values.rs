//! An upgrade keeps each value as it was, or leaves the code alone and names the line.

use serde_json::json;
use tempfile::TempDir;

use crate::support::{Run, files_in, landfall};
use crate::upgrade::{NOTES, applied, read, root_with, state_of, write};

const OLD_HELM: &str = "terraform {\n  required_providers {\n    helm = { version = \"~> 2.17\" }\n  }\n}\n";
const RELEASES: &str = r#"resource "helm_release" "one" {}
resource "helm_release" "many" { count = 2 }
resource "kubernetes_secret_v1" "other" {}
locals { held = { release = helm_release.one, other = kubernetes_secret_v1.other } }
module "inner" {
  source = "./inner"
  given  = helm_release.many
}
"#;
const INNER: &str = "variable \"given\" {}\noutput \"last\" { value = var.given[1] }\n";

fn upgrade(root: &TempDir) -> Run {
    landfall("upgrade {} --write --helm", root.path(), "")
}

fn root_with_releases(uses: &str) -> TempDir {
    let root = root_with(&format!("{OLD_HELM}{RELEASES}"));
    write(root.path(), "inner/main.tf", INNER);
    write(root.path(), "uses.tf", uses);
    root
}

#[track_caller]
fn assert_refused(root: &TempDir, code: i32, words: &str) {
    let before = files_in(root.path());
    upgrade(root).exits(code).says(words);
    assert_eq!(files_in(root.path()), before);
}

/// Each `«old|new»` is a part that changes.
const USES: &str = r#"locals {
  first    = helm_release.one.metadata«[0]|».name
  dotted   = helm_release.many.*.metadata«.0|».name
  list     = helm_release.one.metadata«|[*]»
  lists    = helm_release.many«.*|[*]».metadata«|[*]»
  names    = helm_release.many[*].metadata[*].name
  fallback = try(one(helm_release.many[*].metadata«|[*]»)[0].app_version, "unknown")
  single   = one(helm_release.many).metadata«[0]|»
  loop     = { for key, it in helm_release.many : key => it.metadata«[0]|».name }
  either   = (true ? helm_release.one : helm_release.many[0])["metadata"]«[0]|»
  maybe    = try(helm_release.many[0], null).metadata«[0]|»
  local    = [local.held.release.metadata«[0]|», local.held.other.metadata[0]]
  through  = module.inner.last.metadata«[0]|».name
  text     = "%{for it in helm_release.many}${it.metadata«[0]|».name}%{endfor}"
  shadowed = [for it in helm_release.many : [for it in [local.held.other] : it.metadata[0]]]
}

resource "terraform_data" "each" {
  for_each   = { one = helm_release.one }
  input      = each.value.metadata«[0]|».name
  depends_on = [helm_release.many]

  dynamic "nested" {
    for_each = helm_release.many
    content { name = nested.value.metadata«[0]|».name }
  }

  lifecycle {
    replace_triggered_by = [helm_release.one.metadata, helm_release.one.metadata«[0]|».revision]
  }
}

resource "helm_release" "signed" {
  verify  = var.verify
  keyring = «|coalesce(var.verify, false) ? »var.keyring«| : null»

  lifecycle {
    postcondition { condition = self.metadata«[0]|».revision > 0 }
  }
}
"#;

#[test]
fn a_release_is_followed_to_each_use_of_its_metadata() {
    let change = regex::Regex::new(r"«(.*?)\|(.*?)»").unwrap();
    let root = root_with_releases(&change.replace_all(USES, "$1"));
    for _ in 0..2 {
        upgrade(&root).exits(0);
        assert_eq!(read(root.path(), "uses.tf"), change.replace_all(USES, "$2"));
    }
}

#[test]
fn a_use_that_cannot_be_followed_keeps_the_old_provider() {
    for value in [
        "helm_release.one",
        "jsonencode(local.held)",
        "lookup(helm_release.one, \"metadata\", [])",
        "helm_release.many.*.metadata[0]",
        "[for it in [helm_release.one, kubernetes_secret_v1.other] : it.metadata[0].name]",
    ] {
        let root = root_with_releases(&format!("output \"it\" {{\n  value = {value}\n}}\n"));
        assert_refused(&root, 3, "uses.tf:2 uses a release");
    }
}

#[test]
fn a_whole_metadata_is_not_guessed_at() {
    let root = root_with("resource \"helm_release\" \"one\" {}\noutput \"it\" { value = helm_release.one.metadata }\n");
    assert_refused(&root, 3, "nothing tells whether main.tf:2");
}

#[test]
fn what_the_new_helm_provider_refuses_stops_before_the_save() {
    for (argument, why) in [
        ("keyring = \"ring.gpg\"", "the keyring at uses.tf:2"),
        ("version = \"~1.0\"", "uses.tf:2 gives \"~1.0\""),
        ("version = try(var.other, \">= 1.2\")", "uses.tf:2 gives \">= 1.2\""),
        ("version = var.chart.version", "uses.tf:4 gives \"1.x\""),
    ] {
        let variable = "variable \"chart\" { default = { version = \"1.x\" } }\n";
        let root = root_with_releases(&format!(
            "resource \"helm_release\" \"it\" {{\n  {argument}\n}}\n{variable}"
        ));
        assert_refused(&root, 3, why);
    }
}

#[test]
fn a_release_that_sets_one_name_twice_keeps_the_old_provider() {
    let root = root_with(&format!("{OLD_HELM}resource \"helm_release\" \"one\" {{}}\n"));
    let set = json!([{ "name": "x", "value": "false" }, { "name": "x", "value": "true" }]);
    let release = applied("helm_release", "one", json!({ "set": set }));
    write(root.path(), "terraform.tfstate", &state_of(&[release]));
    assert_refused(&root, 3, "helm_release.one sets x twice");
}

#[test]
fn raising_a_provider_names_the_callers_of_a_module() {
    let repository = root_with("");
    write(repository.path(), "addon/main.tf", OLD_HELM);
    let call = json!({ "module": { "addon": { "source": "../addon" } } });
    write(repository.path(), "site/main.tf.json", &call.to_string());
    landfall("upgrade {}/addon --write --helm", repository.path(), "")
        .exits(0)
        .says("also used by ../site/main.tf.json. Every user must be upgraded");
}

#[test]
fn an_ingress_whose_backend_is_read_keeps_its_type() {
    let ingress =
        "resource \"kubernetes_ingress\" \"site\" {}\nlocals { rules = kubernetes_ingress.site.spec[0].rule }\n";
    let with_output = |value: &str| root_with(&format!("{ingress}output \"it\" {{ value = {value} }}\n"));
    for value in [
        "[for rule in local.rules : rule.http[0].path[0].backend[0].service_name]",
        "local.rules",
    ] {
        assert_refused(&with_output(value), 3, "main.tf:3 reads or passes on a backend");
    }
    upgrade(&with_output("local.rules[*].host")).exits(0);
}

#[test]
fn code_for_the_first_version_of_a_provider_is_named() {
    let limits = "resource \"kubernetes_pod\" \"it\" {\n  resources {\n    limits { cpu = 1 }\n  }\n}\n";
    for (text, code, sign) in [
        (
            "provider \"kubernetes\" { version = \"~> 1.11\" }\n",
            1,
            "kubernetes provider (`version`)",
        ),
        (
            "provider \"kubernetes\" { load_config_file = false }\n",
            1,
            "(`load_config_file`)",
        ),
        (limits, 1, "main.tf:3 is for version 1"),
        (
            "provider \"helm\" { version = \"1.3.2\" }\n",
            3,
            "version 1 of the helm provider",
        ),
    ] {
        assert_refused(&root_with(text), code, sign);
    }
}

#[test]
fn each_line_keeps_its_end_where_it_changes_or_moves() {
    let heredoc = "<<EOT\r\nfirst\nid=${kubernetes_config_map.notes.id}\r\nlast\r\nEOT\n";
    let set = format!("  set {{\n    name = \"a\"\n    value = {heredoc}  }}\n");
    let release = format!("resource \"helm_release\" \"it\" {{\n{set}  wait = true\n{set}}}\n");
    let root = root_with(&format!("{}{release}", NOTES.replacen('\n', "\r\n", 1)));
    upgrade(&root).exits(0);
    let upgraded = read(root.path(), "main.tf");
    assert!(upgraded.starts_with("resource \"kubernetes_config_map_v1\" \"notes\" {\r\n"));
    let value = "\nfirst\nid=${kubernetes_config_map_v1.notes.id}\r\nlast\r\n";
    assert_eq!(upgraded.matches(value).count(), 2, "{upgraded:?}");
}
