//! `verify --server`: what admission would do to an apply, found by dry runs alone.

use std::fs;
use std::path::Path;

use landfall::internals::object::{items, text_of};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::screen_driver::{Screen, cluster};
use crate::support::{ControlPlane, edit};

const OBJECTS: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {mesh: member}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: 'app:1', env: [{name: A, value: a}, {name: B, value: b}]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: typed}
spec:
  selector: {matchLabels: {app: typed}}
  template:
    metadata: {labels: {app: typed}}
    spec: {containers: [{name: app, image: 'typed:1', ports: [{containerPort: 80}]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: slow}
";

const POLICIES: &str = r#"
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: sidecar}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector: {matchLabels: {mesh: member}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >
          Object{spec: Object.spec{template: Object.spec.template{spec: Object.spec.template.spec{
            containers: [Object.spec.template.spec.containers{name: "proxy", image: "proxy:1"}]}}}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: sidecar}
spec: {policyName: sidecar}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: careful}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
  validations: [{expression: "object.?data.?mode.orValue('') != 'fast'", message: too fast, reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: careful}
spec: {policyName: careful, validationActions: [Deny]}
"#;

/// Each trouble as its object's name, its code and its fields.
fn troubles(verified: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in items(&verified["objects"]) {
        for trouble in items(&entry["troubles"]) {
            let fields = items(&trouble["fields"]).iter().map(text_of);
            let words: Vec<_> = [text_of(&entry["name"]), text_of(&trouble["code"])]
                .into_iter()
                .chain(fields)
                .collect();
            lines.push(words.join(" "));
        }
    }
    lines.sort();
    lines
}

fn ask(plane: &ControlPlane, folder: &Path) -> Vec<String> {
    troubles(&plane.landfall("verify --server --json {}", folder).exits(3).json())
}

fn install_policies(plane: &ControlPlane) {
    plane.apply(POLICIES);
    let is_at_work = || {
        plane
            .kubectl_line("annotate deployment web try=1 --dry-run=server -o yaml")
            .contains("proxy:1")
    };
    let waited = (0..300)
        .take_while(|_| !is_at_work())
        .inspect(|_| std::thread::sleep(std::time::Duration::from_millis(200)));
    assert!(waited.count() < 300, "the policy never took effect");
}

#[test]
fn a_sidecar_that_came_later_is_found_before_any_apply() {
    let Some(plane) = ControlPlane::start() else { return };
    if plane.is_older_than(34) {
        return crate::support::say_skipped("It needs a MutatingAdmissionPolicy, so Kubernetes 1.34.");
    }
    plane.apply(OBJECTS);
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    plane.landfall("export -o {}", folder).exits(0);
    plane.landfall("verify --server {}", folder).exits(0);

    install_policies(&plane);
    let before = plane.get_json(&["deployments,configmaps"]);
    let report = plane
        .landfall("export --report - -o {}", folder)
        .exits(0)
        .says("verify --server")
        .json();
    let name = "MutatingAdmissionPolicy.admissionregistration.k8s.io/sidecar";
    assert_eq!(
        report["mutators"],
        json!([{"name": name, "matches": ["Deployment.apps/default/web"]}])
    );
    plane.landfall("verify {}", folder).exits(0);
    let found = ask(&plane, folder);
    assert_eq!(found.len(), 2, "{found:?}");
    assert_eq!(found[0], "web restarts spec.template");
    assert!(
        found[1].starts_with("web rewritten spec.template.spec.containers["),
        "{found:?}"
    );

    assert_eq!(plane.get_json(&["deployments,configmaps"]), before);
    let writes: Vec<_> = plane
        .landfall_requests()
        .into_iter()
        .filter(|event| !["get", "list", "watch"].contains(&text_of(&event["verb"])))
        .collect();
    assert!(!writes.is_empty());
    for event in writes {
        assert!(text_of(&event["requestURI"]).ends_with("dryRun=All"), "{event:#}");
    }
}

#[test]
fn edits_are_tried_in_every_way_that_they_can_go_wrong() {
    let Some(plane) = ControlPlane::start() else { return };
    if plane.is_older_than(30) {
        return crate::support::say_skipped("It needs a ValidatingAdmissionPolicy, so Kubernetes 1.30.");
    }
    plane.apply(&OBJECTS.replace(", labels: {mesh: member}", ""));
    let scratch = tempdir().unwrap();
    let (folder, file) = (scratch.path(), scratch.path().join("default.tf"));
    plane
        .landfall("export --restart deployment/typed -o {}", folder)
        .exits(0);
    assert_eq!(ask(&plane, folder), ["typed restarts spec.template"]);
    plane.adopt(folder);

    plane.apply(POLICIES.split_once("policyName: sidecar}\n---").unwrap().1);
    edit(&file, "\"slow\"", "\"fast\"");
    edit(&file, "container_port = 80", "container_port = 81");
    let text = fs::read_to_string(&file).unwrap();
    let start = text[..text.find("\"B\"").unwrap()].rfind('{').unwrap();
    let end = start + text[start..].find("},").unwrap() + 2;
    fs::write(&file, [&text[..start], &text[end..]].concat()).unwrap();
    let expected = [
        "settings refused",
        "typed restarts spec.template",
        "web deletion-ignored spec.template.spec.containers[0].env[1]",
    ];
    assert_eq!(ask(&plane, folder), expected);

    plane.kubectl_line("create clusterrole reader --verb=get,list --resource=*.*");
    plane.kubectl_line("create clusterrolebinding reader --clusterrole=reader --user=alice");
    let as_reader = plane.landfall("verify --server --as alice {}", folder).exits(3);
    assert!(
        as_reader
            .stdout
            .contains("use an account that may patch and create configmaps"),
        "{}",
        as_reader.stdout
    );
}

#[test]
fn the_screen_never_plans_where_that_would_upload_the_folder() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(OBJECTS);
    let scratch = tempdir().unwrap();
    // Its host is this machine, at a port that nothing serves.
    let cloud = "terraform {\n  cloud {\n    hostname = \"localhost:1\"\n  }\n}\n";
    fs::write(scratch.path().join("backend_override.tf"), cloud).unwrap();
    plane.landfall("export -o {}", scratch.path()).exits(0);
    let mut screen = Screen::with(cluster(plane.kubeconfig()), |launch| {
        launch.folder = scratch.path().into();
        launch.config.verify = true;
    });
    screen
        .resize(200, 40)
        .press("w")
        .wait_for("landfall.yaml")
        .press("\n")
        .wait_for("remote or cloud backend");
    assert!(!scratch.path().join(".terraform").exists());
}
