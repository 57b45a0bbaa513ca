//! `landfall handover` and its script, on a real control plane.

use std::collections::BTreeSet;
use std::fs;

use landfall::internals::object::{items, text_of};
use serde_json::json;
use tempfile::tempdir;

use crate::support::{ControlPlane, edit, files_in};

const OBJECTS: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {team: front, spare: one}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:1", env: [{name: FIRST, value: "1"}, {name: SECOND, value: "2"}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{name: a, port: 80, nodePort: 30080}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "it's $(odd) `name`"}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: v1
kind: Secret
metadata: {name: web}
data: {key: bmVlZGxlLTQyMTc=}
"#;

fn managers(plane: &ControlPlane, object: &str) -> BTreeSet<String> {
    let metadata = plane.get_json(&[object, "--show-managed-fields"])["metadata"].take();
    items(&metadata["managedFields"])
        .iter()
        .map(|entry| text_of(&entry["manager"]).to_owned())
        .collect()
}

#[test]
fn it_takes_the_claims_of_tools_and_leaves_those_of_controllers() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (source, folder) = (scratch.path().join("objects.yaml"), &scratch.path().join("out"));
    fs::write(&source, OBJECTS).unwrap();
    // No last-applied annotation tells afterwards which defaults and ports a person set.
    for tool in ["helm", "argocd-controller", "kustomize-controller", "pipeline"] {
        plane.kubectl_line(&format!(
            "apply --server-side --field-manager={tool} -f {}",
            source.display()
        ));
    }
    plane.kubectl_line("annotate deployment/web service/web example.com/mesh=on --field-manager=mesh-controller");
    let report = plane
        .landfall("export --include managed --report - -o {}", folder)
        .exits(0)
        .json();
    let (before, exported) = (plane.snapshot(&report), files_in(folder));
    assert!(exported["default.tf"].contains("30080") && exported["default.tf"].contains("replicas"));

    let too_early = plane
        .landfall("handover {}", folder)
        .exits(0)
        .says("no apply is known")
        .says("nothing to hand over");
    assert!(!too_early.stdout.contains("PATCH"));
    plane.adopt(folder);
    plane
        .landfall("handover {}", folder)
        .exits(0)
        .says("--manager pipeline");
    let script = plane.landfall("handover {} --manager pipeline", folder).exits(0).stdout;
    assert!(script.contains("--context=") && !script.contains("needle") && !script.contains("bmVlZGxl"));
    assert_eq!(
        plane.run_script(&script).exits(0).stdout.matches("handed over").count(),
        4
    );
    assert_eq!(
        plane
            .run_script(&script)
            .exits(0)
            .stdout
            .matches("already handed over")
            .count(),
        4
    );

    let wanted = ["Terraform", "kube-controller-manager", "mesh-controller"].map(String::from);
    assert_eq!(managers(&plane, "deployment/web"), wanted.into());
    assert_eq!(
        managers(&plane, "service/web"),
        ["HashiCorp", "mesh-controller"].map(String::from).into()
    );
    assert_eq!(plane.snapshot(&report), before);
    plane
        .landfall("handover {}", folder)
        .exits(0)
        .says("nothing to hand over");
    plane.landfall("export -o {}", folder).exits(0);
    assert_eq!(
        files_in(folder),
        exported,
        "the hand-over changed what an export writes"
    );
    assert!(
        plane
            .landfall_requests()
            .iter()
            .all(|event| event["verb"] == "get" || event["verb"] == "list")
    );
}

#[test]
fn it_leaves_a_changed_object_alone_and_mends_a_deletion_that_came_too_early() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(OBJECTS);
    let scratch = tempdir().unwrap();
    let (folder, file) = (scratch.path(), scratch.path().join("default.tf"));
    plane.landfall("export deployments services -o {}", folder).exits(0);
    plane.adopt(folder);

    let text = fs::read_to_string(&file).unwrap();
    let first = text[..text.find("\"FIRST\"").unwrap()].rfind('{').unwrap();
    let second = text[..text.find("\"SECOND\"").unwrap()].rfind('{').unwrap();
    edit(&file, &text[first..second], "");
    edit(&file, "spare = \"one\"", "");
    let foreseen = plane.landfall("verify --json {}", folder).exits(3).json();
    let trouble = &items(&foreseen["objects"])
        .iter()
        .find(|entry| entry["kind"] == "Deployment")
        .unwrap()["troubles"][0];
    assert_eq!(trouble["code"], "deletion-ignored");
    assert_eq!(
        trouble["fields"],
        json!(["metadata.labels.spare", "spec.template.spec.containers[0].env[0]"])
    );
    assert!(text_of(&trouble["remedy"]).contains("landfall handover"));
    assert!(!plane.terraform(folder, &["apply", "-auto-approve"]).status.success());

    let stale = plane.landfall("handover {}", folder).exits(0).stdout;
    plane.kubectl_line("label deployment/web service/web later=yes");
    let claims = || ["deployment/web", "service/web"].map(|object| managers(&plane, object));
    let before = claims();
    plane
        .run_script(&stale)
        .exits(1)
        .says("left alone default/deployments.apps/web")
        .says("handover again");
    assert_eq!(claims(), before);

    plane.hand_over(folder);
    plane.kubectl_line("label service/web later-");
    assert!(plane.terraform(folder, &["apply", "-auto-approve"]).status.success());
    let deployment = plane.get_json(&["deployment/web"]);
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["env"],
        json!([{"name": "SECOND", "value": "2"}])
    );
    assert_eq!(deployment["metadata"]["labels"]["later"], "yes");
    assert!(
        plane
            .landfall("verify {}", folder)
            .exits(3)
            .stdout
            .contains("metadata.labels.spare has left the HCL")
    );
    plane.kubectl_line("label deployment/web spare-");
    plane.landfall("verify {}", folder).exits(0);
}
