//! What Terraform holds already: the coverage of a real cluster, and exports that add no second owner.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;
use landfall::internals::object::{items, text_of};
use landfall::internals::ownership::StateSource;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::screen_driver::{ESC, Screen, cluster};
use crate::support::{ControlPlane, LANDFALL, Run, files_in, succeeded};

const PASSWORD: &str = "pl4ntedInState";

const ESTATE: &str = r#"
terraform {
  required_providers {
    kubectl = { source = "alekc/kubectl" }
  }
}
variable "kubeconfig_path" {}
provider "kubernetes" { config_path = var.kubeconfig_path }
provider "kubectl" { config_path = var.kubeconfig_path }

module "app" {
  source   = "./app"
  for_each = toset(["red", "blue"])
  name     = each.key
}
resource "kubernetes_manifest" "untyped" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "untyped", namespace = "default" }, data = { a = "b" } }
}
resource "kubectl_manifest" "yaml" {
  yaml_body = "{apiVersion: v1, kind: ConfigMap, metadata: {name: yaml}, data: {a: b}}"
}
resource "kubernetes_config_map_v1_data" "part" {
  metadata { name = "shared" }
  data = { theirs = "1" }
}
"#;

const MODULE: &str = r#"
variable "name" {}
resource "kubernetes_secret" "login" {
  count = 2
  metadata { name = "${var.name}-${count.index}" }
  data = { password = "pl4ntedInState" }
}
"#;

fn config_map(name: &str, more_metadata: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, {more_metadata}}}\ndata: {{a: b}}\n")
}

fn of_release(release: &str) -> String {
    format!("annotations: {{meta.helm.sh/release-name: {release}, meta.helm.sh/release-namespace: default}}")
}

/// As Helm stores a release of two ConfigMaps, first deployed one day into 1970.
fn helm_record() -> String {
    let manifest = config_map("member", "") + &config_map("lost-member", "");
    let info = json!({"first_deployed": "1970-01-02T01:00:00.5+01:00", "status": "deployed"});
    let chart = json!({"metadata": {"name": "site", "version": "1.0.0"}});
    let release = json!({"namespace": "default", "version": 1, "info": info, "chart": chart, "manifest": manifest});
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed
        .write_all(release.to_string().as_bytes())
        .expect("room in memory");
    let release = BASE64_STANDARD.encode(packed.finish().expect("room in memory"));
    format!(
        "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: sh.helm.release.v1.site.v1\n  \
         labels: {{owner: helm, name: site, status: deployed, version: '1'}}\nstringData: {{release: {release}}}\n"
    )
}

fn resource(resource_type: &str, name: &str, provider: &str, attributes: Value) -> Value {
    json!({"mode": "managed", "type": resource_type, "name": name, "provider": provider, "instances": [{"attributes": attributes}]})
}

/// A release, a second owner of one ConfigMap, and namesakes in another cluster.
fn second_state(plane: &ControlPlane) -> String {
    let (here, elsewhere) = (
        r#"provider["hashicorp/kubernetes"]"#,
        r#"provider["hashicorp/kubernetes"].dev"#,
    );
    let typed = |name: &str, uid: &Value| json!({"metadata": [{"name": name, "namespace": "default", "uid": uid}]});
    let uid = &plane.get_json(&["configmap/untyped"])["metadata"]["uid"];
    let release = json!({"name": "site", "namespace": "default", "metadata": {"first_deployed": 86400}});
    let resources = [
        resource("helm_release", "site", r#"provider["hashicorp/helm"]"#, release),
        resource("kubernetes_config_map_v1", "again", here, typed("untyped", uid)),
        resource(
            "kubernetes_config_map_v1",
            "namesake",
            elsewhere,
            typed("loose", &"u1".into()),
        ),
        resource(
            "kubernetes_config_map_v1",
            "only_there",
            elsewhere,
            typed("only-there", &"u2".into()),
        ),
    ];
    json!({"version": 4, "resources": resources}).to_string()
}

fn statuses(coverage: &Value) -> BTreeMap<&str, &str> {
    items(&coverage["objects"])
        .iter()
        .map(|entry| (text_of(&entry["name"]), text_of(&entry["status"])))
        .collect()
}

fn names<'a>(report: &'a Value, list: &str) -> Vec<&'a str> {
    items(&report[list])
        .iter()
        .map(|entry| text_of(&entry["name"]))
        .collect()
}

fn apply_estate(plane: &ControlPlane, estate: &Path) {
    fs::create_dir_all(estate.join("app")).expect("a writable folder");
    fs::write(estate.join("main.tf"), ESTATE).expect("a writable folder");
    fs::write(estate.join("app/main.tf"), MODULE).expect("a writable folder");
    succeeded(plane.terraform(estate, &["init"]));
    succeeded(plane.terraform(estate, &["apply", "-auto-approve"]));
}

#[test]
fn every_status_is_right_and_an_export_takes_only_what_is_unmanaged() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let home = scratch.path();
    let objects = [
        config_map("shared", ""),
        config_map("loose", ""),
        config_map("adopted", ""),
        config_map("member", &of_release("site")),
        config_map("by-helm", &of_release("other")),
        config_map("dropped", &of_release("site")),
        helm_record(),
    ];
    plane.apply(&objects.concat());
    apply_estate(&plane, &home.join("estate"));
    fs::write(home.join("second.tfstate"), second_state(&plane)).unwrap();
    plane.landfall("export configmap/adopted -o {}/own", home).exits(0);
    let unapplied = plane.landfall("coverage -o {}/own --json", home).exits(0).json();
    assert_eq!(
        (statuses(&unapplied)["adopted"], &unapplied["percent"]),
        ("pending", &json!(0.0))
    );
    plane.adopt(&home.join("own"));
    plane.kubectl_line("delete secret red-1");

    let states = "--state {}/estate --state {}/second.tfstate --state {}/own --state {}/estate/terraform.tfstate";
    let run = plane.landfall(&format!("coverage {states} --json"), home).exits(3);
    let coverage = run
        .says("2 resources of provider kubernetes.dev in another cluster")
        .json();
    let wanted = [
        ("adopted", "terraform"),
        ("blue-0", "terraform"),
        ("blue-1", "terraform"),
        ("by-helm", "other-tool"),
        ("dropped", "unmanaged"),
        ("loose", "unmanaged"),
        ("lost-member", "missing"),
        ("member", "terraform"),
        ("red-0", "terraform"),
        ("red-1", "missing"),
        ("shared", "unmanaged"),
        ("untyped", "twice"),
        ("yaml", "terraform"),
    ];
    assert_eq!(statuses(&coverage), wanted.into());
    assert_eq!(coverage["percent"], 46.1);
    let blue = items(&coverage["objects"])
        .iter()
        .find(|entry| entry["name"] == "blue-1")
        .unwrap();
    assert_eq!(
        blue["claims"][0]["address"],
        r#"module.app["blue"].kubernetes_secret.login[1]"#
    );

    // With no state at hand, the field managers still tell.
    let blind = plane.landfall("coverage --json", home).exits(0).json();
    assert_eq!(statuses(&blind)["blue-0"], "other-tool");
    plane.landfall("coverage --min 1", home).exits(3);
    plane
        .landfall("coverage -n kube-node-lease", home)
        .exits(3)
        .says("no object to count");
    let report = plane.landfall("export --report - -o {}/blind", home).exits(0).json();
    // An import that changed nothing has left no field manager.
    assert_eq!(names(&report, "objects"), ["adopted", "dropped", "loose"]);

    // Not even a name or a flag takes what a state holds.
    let export = format!("export all secret/red-0 {states} --report - -o {{}}/rest");
    let run = plane
        .landfall(&export, home)
        .exits(0)
        .says("data.theirs is left to kubernetes_config_map_v1_data.part");
    assert_eq!(names(&run.json(), "objects"), ["dropped", "loose", "shared"]);
    assert!(
        !files_in(&home.join("rest"))
            .values()
            .any(|text| text.contains(PASSWORD))
    );
    plane.adopt(&home.join("rest"));
    plane.plan_is_empty(&home.join("own"));

    // The folder remembers the states, by paths that a clone has too.
    assert!(files_in(&home.join("rest"))["landfall.yaml"].contains("- ../estate\n"));
    let accepted =
        "--exclude configmap/*member --exclude configmap/by-helm --exclude configmap/untyped --exclude secret/red-1";
    let text = plane
        .landfall(&format!("coverage -o {{}}/rest --min 100 {accepted}"), home)
        .exits(0)
        .stdout;
    assert!(
        text.ends_with("In all: 8 of 8 objects in Terraform (100%).\n"),
        "{text}"
    );

    // The estate's own folder reads its state unasked, and keeps its providers.
    plane.apply(&config_map("later", ""));
    let run = plane
        .landfall("export --state {}/own --state {}/rest --report - -o {}/estate", home)
        .exits(0)
        .says("your provider kubernetes of main.tf");
    let report = run.json();
    assert_eq!(names(&report, "objects"), ["later"]);
    assert!(!home.join("estate/providers.tf").exists());
}

#[test]
fn the_screen_shows_owners_and_marks_what_has_none() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    plane.apply(&[config_map("shared", ""), config_map("by-helm", &of_release("other"))].concat());
    apply_estate(&plane, scratch.path());
    plane.kubectl_line("delete secret red-1");
    let mut screen = Screen::with(cluster(plane.kubeconfig()), |launch| {
        launch.states = vec![StateSource::Path(scratch.path().into())];
    });
    screen
        .resize(200, 60)
        .press(":all\n")
        .wait_for(r#"module.app["blue"].kubernetes_secret.login[0]"#);
    screen.shows("ConfigMap/yaml").lacks("by-helm");
    screen
        .press("/-s other\n")
        .shows("Helm release default/other")
        .lacks("ConfigMap/yaml");
    screen
        .press(ESC)
        .press("/-s terraform\n ")
        .shows("it would have two owners");
    screen
        .press("o")
        .wait_for("5 of 8 objects in Terraform (62.5%)")
        .shows("missing: Secret/default/red-1");
    screen.press("M").wait_for("Marked 1 object that nothing holds");
    screen
        .press("w")
        .wait_for("landfall.yaml")
        .press("\n")
        .wait_for("Wrote");
    assert_eq!(screen.file("default.tf").matches("resource \"").count(), 1);
    assert!(screen.file("landfall.yaml").contains("states:"));
}

#[test]
fn a_state_that_cannot_be_read_is_named_and_strict_refuses() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(&config_map("loose", ""));
    let scratch = tempdir().unwrap();
    let home = scratch.path();
    fs::create_dir_all(home.join("remote")).unwrap();
    fs::write(
        home.join("remote/main.tf"),
        "terraform {\n  backend \"local\" { path = \"../moved.tfstate\" }\n}\n",
    )
    .unwrap();
    fs::write(
        home.join("broken"),
        format!(r#"{{"version": 4, "resources": "{PASSWORD}"}}"#),
    )
    .unwrap();
    fs::write(
        home.join("sealed"),
        r#"{"encrypted_data": "AA==", "encryption_version": "v0"}"#,
    )
    .unwrap();
    fs::write(home.join("newer"), r#"{"version": 5}"#).unwrap();
    for (name, words) in [
        ("broken", "broken is broken"),
        ("sealed", "sealed is encrypted"),
        ("newer", "newer has format version 5"),
        ("absent", "absent cannot be read"),
        ("remote", "remote is in a backend that is not initialised"),
    ] {
        let run = plane
            .landfall(&format!("coverage --state {{}}/{name}"), home)
            .exits(1)
            .says(words);
        assert!(!run.stderr.contains(PASSWORD));
        plane
            .landfall(&format!("export --strict --state {{}}/{name} -o {{}}/out"), home)
            .exits(3)
            .says(words);
    }
    assert!(!home.join("out").exists());

    // Once it is initialised, any backend is read through Terraform.
    succeeded(plane.terraform(&home.join("remote"), &["init"]));
    plane.landfall("coverage --state {}/remote", home).exits(0);

    let uid = &plane.get_json(&["configmap/loose"])["metadata"]["uid"];
    let held = resource(
        "kubernetes_config_map",
        "a",
        "p",
        json!({"metadata": [{"name": "loose", "uid": uid}]}),
    );
    let state = json!({"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "a", "resources": [held]});
    let mut piped = plane.command(LANDFALL);
    piped.args(["coverage", "--state", "-", "--min", "100"]);
    Run::of(&mut piped, state.to_string().as_bytes()).exits(0);
}
