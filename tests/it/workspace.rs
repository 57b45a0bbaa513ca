//! Exporting into the same folder again and again, with people editing it in between.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::support::{Run, edit, files_in, landfall};

pub const SHOP: &str = r#"
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data: {colour: red, size: small, script: "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop}
stringData: {password: first-secret}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: cart
          image: "cart:1"
          envFrom: [{configMapRef: {name: settings}}]
          env: [{name: MODE, value: fast}, {name: API_TOKEN, value: literal-token}]
"#;

pub struct Folder(pub TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempdir().expect("a folder"))
    }

    pub fn exported(flags: &str) -> Self {
        let folder = Self::empty();
        folder.export(flags, SHOP).exits(0);
        folder
    }

    pub fn export(&self, flags: &str, input: &str) -> Run {
        landfall(&format!("convert --import {flags} -o {{}}"), self.0.path(), input)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).expect("a file of the export")
    }

    pub fn decide(&self, object: &str, decision: &str) {
        let record = self.read("landfall.yaml");
        let (start, end) = (
            record.find("decisions:").expect("decisions"),
            record.find("resources:").expect("resources"),
        );
        fs::write(
            self.path("landfall.yaml"),
            format!(
                "{}decisions: {{objects: {{{object}: {decision}}}}}\n{}",
                &record[..start],
                &record[end..]
            ),
        )
        .expect("a writable record");
    }
}

#[test]
fn with_nothing_changed_not_one_byte_changes() {
    let folder = Folder::exported("--extract-files");
    edit(
        &folder.path("shop.tf"),
        "resource \"kubernetes_secret_v1\"",
        "locals {\n    mine=1\n}\n\n# Rotated yearly.\nresource \"kubernetes_secret_v1\"",
    );
    fs::write(folder.path("shop.tf"), folder.read("shop.tf").replace('\n', "\r\n")).unwrap();
    fs::remove_file(folder.path("imports.tf")).unwrap();
    let before = files_in(folder.0.path());
    folder.export("", SHOP).exits(0).says("Nothing changed");
    assert_eq!(files_in(folder.0.path()), before);
}

#[test]
fn an_edit_and_a_change_of_another_field_both_stand() {
    for forms in ["typed,manifest", "manifest,typed", "kubectl"] {
        let folder = Folder::exported(&format!("--forms {forms}"));
        let shop = folder.path("shop.tf");
        edit(
            &shop,
            if forms == "kubectl" { "red" } else { "\"red\"" },
            if forms == "kubectl" {
                "blue # calmer"
            } else {
                "\"blue\" # calmer"
            },
        );
        edit(&shop, "two", "TWO");
        edit(&shop, "fast", "slow");
        let changed = SHOP
            .replace("size: small", "size: large, added-key: x")
            .replace("seven", "SEVEN")
            .replace("env: [", "env: [{name: FIRST, value: new}, ");
        folder.export("", &changed).exits(0);
        let merged = folder.read("shop.tf");
        for kept in [
            "blue",
            "# calmer",
            "TWO",
            "slow",
            "large",
            "added-key",
            "SEVEN",
            "FIRST",
        ] {
            assert!(merged.contains(kept), "{kept} is missing with {forms}:\n{merged}");
        }
        assert!(merged.find("FIRST") < merged.find("MODE"));
        assert!(
            forms == "kubectl" || merged.contains("size      = \"large\""),
            "not aligned:\n{merged}"
        );
    }
}

#[test]
fn a_conflict_keeps_the_edit_until_someone_picks() {
    let folder = Folder::exported("");
    edit(&folder.path("shop.tf"), "\"red\"", "\"blue\"");
    let changed = SHOP.replace("red", "green").replace("small", "large");
    for _ in 0..2 {
        folder
            .export("", &changed)
            .exits(3)
            .says("ConfigMap/shop/settings: data.colour");
        assert!(folder.read("shop.tf").contains("\"blue\"") && folder.read("shop.tf").contains("\"large\""));
    }
    folder.export("--prefer disk", &changed).exits(0);
    folder.export("", &changed).exits(0).says("Nothing changed");
    folder
        .export("--prefer cluster", &changed.replace("green", "teal"))
        .exits(0);
    assert!(folder.read("shop.tf").contains("\"teal\""));
}

#[test]
fn a_rename_moves_the_resource_and_every_reference_and_can_be_taken_back() {
    let folder = Folder::exported("");
    fs::write(
        folder.path("mine.tf"),
        "output \"name\" {\n  value = kubernetes_config_map_v1.settings.id\n}\n",
    )
    .unwrap();
    let before = files_in(folder.0.path());
    folder.decide("ConfigMap/shop/settings", "{label: tuning}");
    folder.export("", SHOP).exits(0);
    assert_eq!(
        folder.read("moved.tf"),
        "moved {\n  from = kubernetes_config_map_v1.settings\n  to   = kubernetes_config_map_v1.tuning\n}\n"
    );
    for file in ["shop.tf", "imports.tf", "mine.tf"] {
        assert_eq!(
            folder.read(file),
            before[file]
                .replace("v1.settings", "v1.tuning")
                .replace("v1\" \"settings", "v1\" \"tuning")
        );
    }
    folder.decide("ConfigMap/shop/settings", "{label: settings}");
    folder.export("", SHOP).exits(0);
    assert_eq!(
        folder.read("moved.tf"),
        "moved {\n  from = kubernetes_config_map_v1.tuning\n  to   = kubernetes_config_map_v1.settings\n}\n"
    );
    assert_eq!(folder.read("shop.tf"), before["shop.tf"]);
}

#[test]
fn a_change_of_form_forgets_and_imports_but_never_drops_an_edit() {
    let folder = Folder::exported("");
    edit(&folder.path("shop.tf"), "\"red\"", "\"blue\" # calmer");
    folder.decide("ConfigMap/shop/settings", "{form: manifest}");
    folder.export("", SHOP).exits(3).says("ConfigMap/shop/settings");
    assert!(!folder.path("moved.tf").exists() && !folder.read("shop.tf").contains("config_map_settings"));

    folder.export("--prefer cluster", SHOP).exits(0);
    assert!(
        folder
            .read("moved.tf")
            .contains("from = kubernetes_config_map_v1.settings\n\n  lifecycle {\n    destroy = false")
    );
    assert!(
        folder
            .read("imports.tf")
            .contains("kubernetes_manifest.config_map_settings")
    );
    assert!(
        folder
            .read("shop.tf")
            .contains("# calmer\nresource \"kubernetes_manifest\" \"config_map_settings\"")
    );
    assert!(!(folder.read("shop.tf") + &folder.read("imports.tf")).contains("kubernetes_config_map_v1"));
}

#[test]
fn a_new_object_never_renames_an_old_one() {
    let folder = Folder::exported("");
    folder
        .export(
            "",
            &format!("{SHOP}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings, namespace: annex}}\n"),
        )
        .exits(0);
    let record = folder.read("landfall.yaml");
    assert!(record.contains("ConfigMap/shop/settings: kubernetes_config_map_v1.settings\n"));
    assert!(record.contains("ConfigMap/annex/settings: kubernetes_config_map_v1.annex_settings\n"));
}

#[test]
fn a_layout_moves_blocks_between_files_but_never_between_roots() {
    let folder = Folder::exported("");
    edit(&folder.path("shop.tf"), "\"red\"", "\"blue\"");
    folder
        .export("--layout roots", SHOP)
        .exits(1)
        .says("between root modules");
    folder.export("--layout kind", SHOP).exits(0);
    assert!(folder.read("configmap.tf").contains("\"blue\"") && !folder.path("shop.tf").exists());
    let roots = Folder::exported("--layout roots");
    assert!(
        roots.read("ns-shop/shop.tf").contains("namespace = \"shop\"")
            && roots.read("10-cluster/cluster.tf").contains("prevent_destroy")
    );
    assert!(roots.path("ns-shop/providers.tf").exists() && roots.path("ns-shop/secrets.auto.tfvars").exists());
}

#[test]
fn names_never_leave_the_folder_or_take_a_reserved_file() {
    let folder = Folder::empty();
    let role = |name: &str| {
        format!("---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: '{name}'}}\n")
    };
    let spaces = ["variables", "override", "..", "con"]
        .map(|name| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: x, namespace: '{name}'}}\n"));
    folder.export("", &spaces.concat()).exits(0);
    folder
        .export(
            "--layout object",
            &["..\\..\\up", "Case", "case", "x_override"].map(role).concat(),
        )
        .exits(0);
    let files: Vec<_> = files_in(folder.0.path())
        .into_keys()
        .filter(|path| path.contains("clusterrole"))
        .collect();
    assert_eq!(
        files,
        [
            "clusterrole_.._.._up.tf",
            "clusterrole_case.tf",
            "clusterrole_x_override_.tf"
        ]
    );
    assert!(!folder.read("variables.tf").contains("resource") && !folder.path("override.tf").exists());
}

#[test]
fn a_folder_with_terraform_of_its_own_is_respected() {
    let folder = Folder::empty();
    let own = r#"terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "kubernetes" {}

resource "kubernetes_namespace" "mine" {
  metadata { name = "shop" }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "other"
    namespace = kubernetes_namespace.mine.id
  }
}
"#;
    fs::write(folder.path("main.tf"), own).unwrap();
    folder
        .export("", SHOP)
        .exits(0)
        .says("Namespace/shop: the folder already has kubernetes_namespace.mine");
    let required = "    kubernetes = {\n      source  = \"hashicorp/kubernetes\"\n      version = \"~> 3.1\"\n    }\n";
    assert_eq!(folder.read("main.tf").replace(required, ""), own);
    assert!(
        folder.read("main.tf").contains(required)
            && !folder.path("providers.tf").exists()
            && !folder.path("versions.tf").exists()
    );
    assert!(
        folder.read("shop.tf").contains("\"settings_2\"") && !folder.read("shop.tf").contains("kubernetes_namespace")
    );
}

#[test]
fn secret_values_are_only_in_the_tfvars_file() {
    let folder = Folder::exported("");
    folder.decide(
        "Deployment.apps/shop/cart",
        r#"{fields: {'spec.template.spec.containers[name="cart"].env[name="API_TOKEN"].value': variable}}"#,
    );
    let run = folder.export("--report -", SHOP).exits(0);
    let mut outputs = files_in(folder.0.path());
    let values = outputs.remove("secrets.auto.tfvars").unwrap();
    assert!(values.contains("first-secret") && values.contains("deployment_cart_api_token = \"literal-token\""));
    for text in outputs.values().chain([&run.stdout, &run.stderr]) {
        assert!(
            ["first-secret", "Zmlyc3Qtc2VjcmV0", "literal-token"]
                .iter()
                .all(|value| !text.contains(value)),
            "{text}"
        );
    }
    assert!(outputs[".gitignore"].contains("secrets.auto.tfvars\n"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(
            &fs::metadata(folder.path("secrets.auto.tfvars")).unwrap().permissions()
        ) & 0o777,
        0o600
    );
    assert!(
        !Folder::exported("--secrets variables")
            .path("secrets.auto.tfvars")
            .exists()
    );
    assert!(!Folder::exported("--secrets skip").read("shop.tf").contains("secret"));
}

#[test]
fn a_rotated_secret_is_followed_unless_someone_edited_the_values() {
    let folder = Folder::exported("");
    folder
        .export("", &SHOP.replace("first-secret", "second-secret"))
        .exits(0);
    edit(&folder.path("secrets.auto.tfvars"), "second-secret", "my-secret");
    let run = folder
        .export("", &SHOP.replace("first-secret", "third-secret"))
        .exits(3)
        .says("secret_db");
    assert!(folder.read("secrets.auto.tfvars").contains("my-secret") && !run.stderr.contains("-secret"));
}

#[test]
fn a_newer_format_and_broken_hcl_are_refused_and_nothing_is_lost() {
    let folder = Folder::exported("");
    edit(&folder.path("shop.tf"), "metadata {", "metadata {{");
    let before = files_in(folder.0.path());
    folder
        .export("", &SHOP.replace("red", "green"))
        .exits(1)
        .says("shop.tf:2:");
    assert_eq!(files_in(folder.0.path()), before);
    edit(&folder.path("landfall.yaml"), "version: 2", "version: 5\nnovelty: true");
    folder.export("", SHOP).exits(1).says("upgrade Landfall");
}

#[test]
fn two_landfalls_cannot_write_one_folder() {
    let folder = Folder::exported("");
    let lock = fs::File::open(folder.path(".landfall/lock")).unwrap();
    lock.lock().unwrap();
    folder
        .export("", &SHOP.replace("red", "green"))
        .exits(1)
        .says("another Landfall");
    assert!(folder.read("shop.tf").contains("red"));
}

#[test]
fn a_folder_that_cannot_be_made_gets_one_sentence() {
    let folder = Folder::exported("");
    landfall("convert -o {}", &folder.path("shop.tf/below"), SHOP)
        .exits(1)
        .says("cannot write to")
        .says("choose another folder");
}

fn role(rules: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: reader}}\nrules: [{rules}]\n"
    )
}

#[test]
fn a_change_finds_its_own_block_among_unnamed_ones() {
    let folder = Folder::empty();
    folder
        .export("", &role("{resources: [configmaps], verbs: [get]}"))
        .exits(0);
    let mine = "  rule {\n    resources = [\"secrets\"]\n    verbs     = [\"get\"]\n  }\n\n";
    edit(&folder.path("cluster.tf"), "  rule {\n", &format!("{mine}  rule {{\n"));
    folder
        .export("", &role("{resources: [configmaps], verbs: [get, delete]}"))
        .exits(0);
    let theirs = "  rule {\n    resources = [\"configmaps\"]\n    verbs     = [\"get\", \"delete\"]\n  }\n}\n";
    assert!(
        folder.read("cluster.tf").ends_with(&format!("{mine}{theirs}")),
        "{}",
        folder.read("cluster.tf")
    );
}

#[test]
fn an_open_conflict_holds_back_only_its_own_field() {
    let folder = Folder::exported("");
    edit(&folder.path("shop.tf"), "\"red\"", "\"blue\"");
    folder
        .export("", &SHOP.replace("red", "green").replace("small", "large"))
        .exits(3);
    folder.export("", &SHOP.replace("red", "green")).exits(3);
    assert!(folder.read("shop.tf").contains("\"small\""));
}

#[test]
fn comments_outlive_changes_to_what_they_stand_beside() {
    let long = |verbs: &[&str]| {
        role(&format!(
            "{{resources: [{}], verbs: [get]}}",
            verbs.iter().map(|verb| verb.repeat(20)).collect::<Vec<_>>().join(", ")
        ))
    };
    let folder = Folder::empty();
    folder.export("", &long(&["aa", "bb", "cc"])).exits(0);
    edit(&folder.path("cluster.tf"), "bb\",", "bb\", # asked for in writing");
    edit(
        &folder.path("cluster.tf"),
        "  rule {",
        "  # EOT is no marker here\n  rule {",
    );
    fs::write(
        folder.path("mine.tf"),
        "locals {\n  note = <<EOT\nEOT is fine\nEOT\n}\n",
    )
    .unwrap();
    for items in [&["zz", "aa", "bb", "cc"][..], &["zz", "aa", "cc"], &["a"]] {
        folder.export("", &long(items)).exits(0);
        let merged = folder.read("cluster.tf");
        assert!(
            merged.contains("# asked for in writing") && merged.contains(&items[0].repeat(20)),
            "{merged}"
        );
        assert_eq!(merged.contains("bbbb"), items.contains(&"bb"));
    }
}

#[test]
fn a_rename_by_hand_is_followed() {
    let folder = Folder::exported("");
    for file in ["shop.tf", "imports.tf"] {
        fs::write(
            folder.path(file),
            folder
                .read(file)
                .replace("v1.settings", "v1.mine")
                .replace("v1\" \"settings", "v1\" \"mine"),
        )
        .unwrap();
    }
    fs::write(
        folder.path("moved.tf"),
        "moved {\n  from = kubernetes_config_map_v1.settings\n  to   = kubernetes_config_map_v1.mine\n}\n",
    )
    .unwrap();
    let (shop, imports) = (folder.read("shop.tf"), folder.read("imports.tf"));
    folder.export("", &SHOP.replace("red", "green")).exits(0);
    assert_eq!(
        (folder.read("shop.tf"), folder.read("imports.tf")),
        (shop.replace("\"red\"", "\"green\""), imports)
    );
    assert!(folder.read("landfall.yaml").contains("kubernetes_config_map_v1.mine"));
}

#[test]
fn a_reference_that_cannot_follow_a_change_of_form_is_pointed_out() {
    let folder = Folder::exported("");
    fs::write(
        folder.path("mine.tf"),
        "output \"data\" {\n  value = kubernetes_config_map_v1.settings.data\n}\n",
    )
    .unwrap();
    folder.decide("ConfigMap/shop/settings", "{form: manifest}");
    let run = folder
        .export("", SHOP)
        .exits(0)
        .says("mine.tf:2 reads kubernetes_config_map_v1.settings");
    assert_eq!(run.stderr.matches("no longer there").count(), 1);
}

#[test]
fn opentofus_own_files_are_read_and_never_shadow_a_new_block() {
    let folder = Folder::empty();
    let own = "resource \"kubernetes_namespace_v1\" \"mine\" {\n  metadata {\n    name = \"shop\"\n  }\n}\n";
    fs::write(folder.path("shop.tofu"), own).unwrap();
    folder
        .export("", SHOP)
        .exits(0)
        .says("already has kubernetes_namespace_v1.mine");
    let shop = folder.read("shop.tofu");
    assert!(
        shop.starts_with(own) && shop.contains("\"cart:1\"") && !folder.path("shop.tf").exists(),
        "{shop}"
    );

    folder.export("", &SHOP.replace("cart:1", "cart:2")).exits(0);
    assert_eq!(folder.read("shop.tofu"), shop.replace("cart:1", "cart:2"));
}

#[test]
fn the_next_step_is_the_one_that_is_due() {
    let said = Folder::empty().export("", SHOP).exits(0).stderr;
    let steps: Vec<_> = said.lines().filter(|line| line.starts_with("  ")).collect();
    assert!(matches!(steps[..], [only] if only.ends_with(" init")), "{said}");
}

#[test]
fn code_in_json_holds_its_objects_its_labels_and_its_provider() {
    let folder = Folder::empty();
    let settings = json!({"name": "settings", "namespace": "${kubernetes_namespace_v1.mine.metadata[0].name}"});
    let own = json!({
        "provider": {"kubernetes": [{"config_path": "~/.kube/team"}]},
        "module": {"data": {"source": "./data"}},
        "resource": {
            "kubernetes_namespace_v1": {"mine": {"metadata": [{"name": "shop"}]}},
            "kubernetes_config_map_v1": {"mine": {"metadata": settings}},
            "kubernetes_deployment_v1": {"cart": {"metadata": {"name": "another", "namespace": "shop"}}},
        },
    });
    let secret = json!({"kubernetes_secret": {"db": {"metadata": {"name": "db", "namespace": "shop"}}}});
    fs::write(folder.path("cdk.tf.json"), own.to_string()).unwrap();
    fs::create_dir(folder.path("data")).unwrap();
    fs::write(
        folder.path("data/main.tf.json"),
        json!({"resource": secret}).to_string(),
    )
    .unwrap();

    let report = folder.export("--report -", SHOP).exits(0).json();
    let written: Vec<_> = report["objects"].as_array().unwrap().iter().collect();
    assert_eq!((written.len(), &written[0]["name"]), (1, &json!("cart")), "{report:#}");
    assert_ne!(written[0]["address"], "kubernetes_deployment_v1.cart");
    assert_eq!(report["notices"][0]["code"], "provider", "{report:#}");
    assert!(!folder.path("providers.tf").exists());
    assert_eq!(folder.read("cdk.tf.json"), own.to_string());

    fs::write(folder.path("cdk.tf.json"), "{\n\"resource\": }").unwrap();
    folder
        .export("", SHOP)
        .exits(1)
        .says("cdk.tf.json:2:13: this is not valid JSON");
}

#[test]
fn a_block_that_was_rewritten_in_json_is_the_users() {
    let folder = Folder::exported("--layout object");
    let settings = json!({"metadata": {"name": "settings", "namespace": "shop"}, "data": {"colour": "red"}});
    let own = json!({"resource": {"kubernetes_config_map_v1": {"settings": settings}}}).to_string();
    fs::remove_file(folder.path("shop_configmap_settings.tf")).unwrap();
    fs::write(folder.path("settings.tf.json"), &own).unwrap();
    let changed = folder.export("", &SHOP.replace("colour: red", "colour: blue"));
    changed
        .exits(0)
        .says("kubernetes_config_map_v1.settings is yours to update");
    assert_eq!(folder.read("settings.tf.json"), own);
    assert!(!folder.path("shop_configmap_settings.tf").exists());
}

#[test]
fn the_report_has_each_notice_that_is_printed() {
    let folder = Folder::exported("");
    let input = format!("{SHOP}---\nname: no manifest\n---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{}}}}\n");
    let run = folder.export("--report - --keep-going --exclude nosuch --prefer disk", &input);
    let report = run.json();
    let notices = report["notices"].as_array().unwrap();
    let codes: Vec<_> = notices.iter().map(|notice| notice["code"].as_str().unwrap()).collect();
    assert_eq!(codes, ["idle", "idle", "faulty-input", "faulty-input"], "{run:?}");
    for notice in notices {
        assert!(run.stderr.contains(notice["message"].as_str().unwrap()), "{notice}");
    }
}

#[test]
fn what_would_have_to_change_in_json_is_named_and_exits_3() {
    let folder = Folder::empty();
    let required = json!({"terraform": {"required_providers": {"aws": {"source": "hashicorp/aws"}}}});
    fs::write(folder.path("cdk.tf.json"), required.to_string()).unwrap();
    let lacking = folder.export("--forms kubectl", SHOP).exits(3);
    lacking
        .says(r#"add "kubectl": {"source":"alekc/kubectl""#)
        .says(r#""kubernetes": {"source""#);

    let folder = Folder::exported("");
    let address = "kubernetes_config_map_v1.settings";
    let own = json!({
        "output": {"colour": {"value": format!("${{{address}.data.colour}}")}},
        "import": [{"to": address, "id": "shop/settings"}],
    });
    fs::remove_file(folder.path("imports.tf")).unwrap();
    fs::write(folder.path("own.tf.json"), own.to_string()).unwrap();
    let changed = folder.export("--forms manifest,typed", SHOP).exits(3);
    changed
        .says(&format!("own.tf.json reads {address}, which is no longer there"))
        .says(&format!("its `import {address}` has to change"));
    assert_eq!(folder.read("own.tf.json"), own.to_string());
}
