//! Objects that look exact and are not, and input from servers that are older, newer or of another make.

use std::fs;

use landfall::internals::object::{items, text_of};
use serde_json::json;
use tempfile::tempdir;

use crate::conversion::report;
use crate::support::{convert, landfall};

fn deployment(pod: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a}}, spec: {{selector: {{matchLabels: {{a: b}}}}, \
         template: {{metadata: {{labels: {{a: b}}}}, spec: {{{pod}}}}}}}}}"
    )
}

#[test]
fn a_repeated_key_is_exact_only_as_a_typed_resource() {
    for pod in [
        "containers: [{name: a, image: a, env: [{name: A, value: a}, {name: A, value: b}]}]",
        "containers: [{name: a, image: a, ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]}]",
        "containers: [{name: a, image: a}], imagePullSecrets: [{name: a}, {name: a}]",
        "containers: [{name: a, image: a}], hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]",
    ] {
        let flags = "--import --forms typed,manifest,kubectl";
        convert(&format!("{flags} --strict"), deployment(pod))
            .exits(3)
            .says("[repeated-key]");
        let restarted = report(&format!("{flags} --allow-restart --strict"), &deployment(pod));
        assert_eq!(restarted["objects"][0]["form"], "typed", "{pod}");
    }
    let two_protocols =
        "containers: [{name: a, image: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]";
    convert("--import --strict", deployment(two_protocols)).exits(0);
}

#[test]
fn an_operators_key_in_a_schemaless_object_is_written_or_takes_the_kubectl_form() {
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "beacons.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Beacon", "plural": "beacons"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]},
    });
    let claim = |manager: &str, key: &str| json!({"manager": manager, "operation": "Update", "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {key: {}}}});
    let managers = [
        claim("kubectl-create", "f:written-by-me"),
        claim("beacon-operator", "f:theirs"),
    ];
    let beacon = json!({
        "apiVersion": "example.com/v1", "kind": "Beacon", "spec": {"written-by-me": 1, "theirs": 2},
        "metadata": {"name": "a", "namespace": "default", "uid": "1", "resourceVersion": "1", "managedFields": managers},
    });
    let input = format!("{crd}\n---\n{beacon}");
    let as_manifest = convert("--import", &input)
        .exits(0)
        .says("where the CRD has no schema")
        .stdout;
    assert!(as_manifest.contains("theirs        = 2"), "{as_manifest}");
    let as_kubectl = convert("--import --forms typed,manifest,kubectl", &input)
        .exits(0)
        .stdout;
    assert!(
        as_kubectl.contains("written-by-me: 1") && !as_kubectl.contains("theirs: 2"),
        "{as_kubectl}"
    );
}

#[test]
fn what_helm_and_older_servers_add_does_not_cost_the_typed_form() {
    let helms = "{apiVersion: v1, kind: Namespace, metadata: {name: a}, spec: {}}";
    let older = "
apiVersion: batch/v1
kind: CronJob
metadata: {name: a, namespace: a, uid: 6f1c, resourceVersion: '5'}
spec:
  schedule: 0 0 1 1 *
  jobTemplate:
    metadata: {creationTimestamp: null}
    spec:
      template:
        metadata: {creationTimestamp: null}
        spec: {restartPolicy: OnFailure, containers: [{name: c, image: 'busybox:1'}]}
";
    for input in [helms, older] {
        assert_eq!(report("--strict", input)["objects"][0]["form"], "typed", "{input}");
    }
}

#[test]
fn a_newer_kind_of_a_cluster_wide_group_gets_no_namespace() {
    let policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: a}}";
    assert_eq!(report("", policy)["objects"][0]["namespace"], "");
}

#[test]
fn a_list_without_a_list_is_refused_with_its_place() {
    for items in ["items: {kind: ConfigMap}", "items: none", "item: []"] {
        convert("", format!("apiVersion: v1\nkind: List\n{items}\n"))
            .exits(1)
            .says("<stdin>:1");
    }
    convert("", "apiVersion: v1\nkind: List\nitems:\n").exits(0);
}

#[test]
fn an_object_that_two_groups_serve_is_taken_once() {
    let role =
        |group: &str| format!("{{apiVersion: {group}/v1, kind: Role, metadata: {{name: a, namespace: a, uid: u1}}}}");
    let report = report(
        "",
        &[role("authorization.openshift.io"), role("rbac.authorization.k8s.io")].join("\n---\n"),
    );
    let groups = |list: &str| {
        items(&report[list])
            .iter()
            .map(|entry| text_of(&entry["group"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(groups("objects"), ["rbac.authorization.k8s.io"]);
    assert_eq!(groups("skipped"), ["authorization.openshift.io"]);
}

#[test]
fn an_image_that_is_left_to_a_controller_is_not_exact() {
    let scratch = tempdir().unwrap();
    let decision = r#"{fields: {'spec.template.spec.containers[name="a"].image': leave}}"#;
    let record = format!("{{version: 1, decisions: {{objects: {{Deployment.apps/default/a: {decision}}}}}}}");
    fs::write(scratch.path().join("landfall.yaml"), record).unwrap();
    let input = deployment("containers: [{name: a, image: a}]");
    landfall("convert --strict -o {}", scratch.path(), input)
        .exits(3)
        .says("a new cluster would refuse the object");
}

#[test]
fn a_new_root_is_told_that_it_has_no_backend() {
    let scratch = tempdir().unwrap();
    fs::write(
        scratch.path().join("backend.tf"),
        "terraform {\n  backend \"remote\" {}\n}\n",
    )
    .unwrap();
    let input = &crate::support::cases()["crd-with-status"];
    landfall("convert -o {}", scratch.path(), input)
        .exits(0)
        .says("does not share the remote backend");
}
