//! `landfall status`: following only what it calls due leads to the end.

use std::fs;
use std::path::Path;

use landfall::internals::object::{items, text_of};
use serde_json::Value;
use tempfile::tempdir;

use crate::screen_driver::{Screen, objects};
use crate::support::{ControlPlane, LANDFALL, Run, files_in, landfall, write_chart};

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: coupons.example.com}
spec:
  group: example.com
  names: {kind: Coupon, plural: coupons}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {percent: {type: integer}}}}}}
";

const SHOP: &str = "
apiVersion: example.com/v1
kind: Coupon
metadata: {name: winter, namespace: shop}
spec: {percent: 10}
---
apiVersion: v1
kind: Secret
metadata: {name: db, namespace: shop}
stringData: {password: Zq81xkT44-first}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: api, image: 'example.com/api:1'}]}
";

/// A CRD with an object, a Secret, a workload and a release.
pub fn fill_shop(plane: &ControlPlane) {
    plane.apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    plane.apply(CRD);
    plane.apply(SHOP);
    let chart = tempdir().expect("a temporary folder");
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cache}\ndata: {size: {{ quote .Values.size }}}\n";
    write_chart(chart.path(), "cache", &[("templates/cache.yaml", template)]);
    let install = format!("helm install cache {} -n shop --set size=small", chart.path().display());
    plane.run_script(&install).exits(0);
}

/// A restart would make another one.
pub fn replica_sets(plane: &ControlPlane) -> String {
    plane.kubectl_line("get replicasets -n shop -o name")
}

fn steps_that_are<'a>(status: &'a Value, state: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&status["steps"])
        .iter()
        .filter(move |step| step["state"] == state)
}

/// Runs the first due step, from another folder, until none is left. Gives their names.
#[track_caller]
fn follow(plane: &ControlPlane, folder: &Path) -> Vec<String> {
    let (elsewhere, mut taken) = (tempdir().expect("a temporary folder"), Vec::new());
    let programs = Path::new(LANDFALL).parent().expect("a folder").display();
    loop {
        let run = plane.landfall("status --json {}", folder);
        let status = run.json();
        let Some(step) = steps_that_are(&status, "due").next() else {
            run.exits(0);
            return taken;
        };
        run.exits(3);
        taken.push(text_of(&step["step"]).to_owned());
        assert!(taken.len() < 10, "{taken:?}\n{status:#}");
        let script = format!(
            "set -o pipefail; PATH='{programs}':$PATH; {}",
            text_of(&step["command"])
        );
        let mut bash = plane.command("bash");
        Run::of(bash.args(["-c", &script]).current_dir(elsewhere.path()), b"yes\n").exits(0);
    }
}

#[test]
fn the_due_steps_take_a_fresh_clone_to_the_end_and_then_take_in_what_changes() {
    let Some(plane) = ControlPlane::start() else { return };
    fill_shop(&plane);
    let (first, clone) = (tempdir().unwrap(), tempdir().unwrap());
    let backend = "--backend kubernetes --backend-config secret_suffix=shop --backend-config namespace=shop";
    let export = format!("export all crd/coupons.example.com -n shop --releases {backend} -o {{}}");
    let said = plane.landfall(&export, first.path()).exits(0).stderr;
    let status = plane.landfall("status --json {}", first.path()).exits(3).json();
    let due: Vec<_> = steps_that_are(&status, "due")
        .map(|step| text_of(&step["command"]))
        .collect();
    let next = said
        .lines()
        .skip_while(|line| !line.ends_with("Next:"))
        .filter_map(|line| line.strip_prefix("  "));
    assert_eq!(Vec::from_iter(next), due);

    let git = format!(
        "cd {} && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git clone -q . '{}/a clone'",
        first.path().display(),
        clone.path().display()
    );
    plane.run_script(&git).exits(0);
    let (folder, pods) = (clone.path().join("a clone"), replica_sets(&plane));
    assert_eq!(
        follow(&plane, &folder),
        ["values", "init", "adopt", "apply", "apply", "handover"]
    );
    assert_eq!(replica_sets(&plane), pods);

    // An apply would undo the hot-fix, so it must not be due before the export.
    plane.kubectl_line("-n shop set image deployment/api api=example.com/api:hot");
    plane.kubectl_line("-n shop create configmap new --from-literal=a=b");
    assert_eq!(follow(&plane, &folder)[..2], ["drift", "apply"]);
    assert!(
        plane
            .kubectl_line("-n shop get deployment/api -o yaml")
            .contains("api:hot")
    );
}

#[test]
fn without_a_cluster_nothing_passes_and_nothing_is_written() {
    let folder = tempdir().unwrap();
    landfall("status {}", folder.path(), "").exits(1);
    landfall("convert -o {}", folder.path(), SHOP).exits(0);
    fs::remove_file(folder.path().join("secrets.auto.tfvars")).unwrap();
    let before = files_in(folder.path());
    let status = landfall("status --json {}", folder.path(), "").exits(3).json();
    assert_eq!(steps_that_are(&status, "done").count(), 0, "{status:#}");
    assert!(steps_that_are(&status, "waiting").all(|step| step["command"].is_null()));
    assert_eq!(files_in(folder.path()), before);
    assert!(!folder.path().join(".terraform").exists());
}

#[test]
fn an_object_can_be_named_as_the_messages_spell_it() {
    let said = crate::support::convert("--exclude Deployment.apps/shop/api --exclude Secret/shop/db", SHOP).exits(0);
    assert!(
        said.stdout.contains("winter") && !said.stdout.contains("api:1"),
        "{}",
        said.stdout
    );
    let mut screen = Screen::of(objects(SHOP));
    screen
        .press(":Secret/shop/db\n")
        .shows("files / shop")
        .shows("kubernetes_secret_v1");
}
