//! The marks of other tools, and a folder's own provider configuration.

use std::fs;
use std::path::Path;

use landfall::internals::object::{items, text_of};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{LANDFALL, Run, files_in, isolated, landfall};

const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {a: b}}";

fn stored(manager: &str, owned: &str, labels: Value) -> String {
    let managers = [json!({"manager": manager, "operation": "Update", "fieldsV1": {owned: {}}})];
    let metadata = json!({"name": "a", "uid": "1", "labels": labels, "managedFields": managers});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string()
}

fn reason(input: &str) -> String {
    let report = landfall("convert --report - -o {}", tempdir().expect("a folder").path(), input)
        .exits(0)
        .json();
    text_of(&report["skipped"][0]["reason"]).into()
}

#[test]
fn each_mark_gives_its_reason() {
    for (manager, labels, wanted) in [
        ("HashiCorp", json!({}), "managed"),
        ("Terraform", json!({}), "managed"),
        ("pulumi-kubernetes-5f1c", json!({}), "managed"),
        ("argocd-controller", json!({}), "managed"),
        ("kubectl", json!({"kapp.k14s.io/app": "1"}), "managed"),
        ("kubectl", json!({"aws.cdk.eks/prune-c8a": ""}), "managed"),
        ("provider-kubernetes/shop", json!({}), "managed"),
        ("crossplane-kubernetes-provider", json!({}), "managed"),
        ("olm", json!({"olm.managed": "true"}), "generated"),
        (
            "unknown",
            json!({"reflector.v1.k8s.emberstack.com/reflected-version": "7"}),
            "generated",
        ),
        (
            "kubectl",
            json!({"reflector.v1.k8s.emberstack.com/reflection-allowed": "true"}),
            "",
        ),
        ("kubectl", json!({"replicator.v1.mittwald.de/replicate-to": "a"}), ""),
        ("kubectl", json!({"app.kubernetes.io/managed-by": "Helm"}), ""),
        ("kubectl", json!({"olm.managed": "false"}), ""),
    ] {
        assert_eq!(
            reason(&stored(manager, "f:data", labels.clone())),
            wanted,
            "{manager} {labels}"
        );
    }
}

#[test]
fn a_status_or_a_label_in_someones_manifest_is_no_mark() {
    assert_eq!(
        reason(&stored("argocd-application-controller", "f:status", json!({}))),
        ""
    );
    assert_eq!(
        reason(&SETTINGS.replace("name: a", "name: a, labels: {kapp.k14s.io/app: '1'}")),
        ""
    );
}

#[test]
fn a_secret_stays_a_persons_when_a_tool_adds_a_key() {
    let secret = |of_person: Value, of_tool: Value| {
        let entry = |name, keys| json!({"manager": name, "operation": "Update", "fieldsV1": {"f:data": keys}});
        let managers = [
            entry("kubectl-create", of_person),
            entry("externalsecrets.external-secrets.io/extra", of_tool),
        ];
        let annotations = json!({"reconcile.external-secrets.io/data-hash": "0a1b"});
        let metadata = json!({"name": "a", "uid": "1", "annotations": annotations, "managedFields": managers});
        let data = json!({"own": "b3du", "synced": "c3luY2Vk"});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}).to_string()
    };
    let both = json!({"f:own": {}, "f:synced": {}});
    assert_eq!(reason(&secret(json!({".": {}}), both.clone())), "generated");
    assert_eq!(reason(&secret(both, json!({}))), "generated");

    // The tool owns more than the person does.
    let merged = secret(json!({"f:own": {}}), json!({"f:synced": {}}));
    let report = landfall("convert --report - -o {}", tempdir().unwrap().path(), merged)
        .exits(0)
        .json();
    let omitted = items(&report["objects"][0]["omitted"]);
    assert!(
        omitted.contains(&json!({"field": "data.synced", "reason": "controller"})),
        "{report}"
    );
}

#[test]
fn the_config_file_adds_tools() {
    let scratch = tempdir().unwrap();
    let config = scratch.path().join("config.yaml");
    let tools = "tools:\n- {name: Deployer, marks: [{key: team=a, called: 'the {team} stack'}]}\n- {name: Vague, marks: [{}]}\n";
    fs::write(&config, tools).unwrap();
    let convert = |team: &str| {
        let mut command = isolated("env");
        command.arg(format!("LANDFALL_CONFIG={}", config.display()));
        command.args([LANDFALL, "convert", "--include", "managed"]);
        Run::of(
            &mut command,
            stored("kubectl", "f:data", json!({"team": team})).as_bytes(),
        )
        .exits(0)
    };
    convert("a").says("it is part of the a stack, and Deployer would undo");
    convert("b")
        .says("--include managed matches nothing")
        .says("a mark of Vague has no key");
}

fn folder_with(code: &str) -> tempfile::TempDir {
    let folder = tempdir().expect("a folder");
    fs::write(folder.path().join("main.tf"), code).expect("a writable folder");
    folder
}

fn providers_added(folder: &Path) -> String {
    files_in(folder).remove("providers.tf").unwrap_or_default()
}

#[test]
fn a_provider_is_never_added_unsaid() {
    let aliased = "provider \"kubernetes\" {\n  alias = \"staging\"\n}\n";
    let folder = folder_with(aliased);
    landfall("convert -o {}", folder.path(), SETTINGS)
        .exits(0)
        .says("providers.tf gets a provider kubernetes,")
        .says("to use kubernetes.staging instead");

    // Its resources reach their cluster through the environment, and a new block would redirect them.
    let folder = folder_with("resource \"kubernetes_namespace\" \"b\" {\n  metadata { name = \"b\" }\n}\n");
    landfall("convert -o {}", folder.path(), SETTINGS)
        .exits(0)
        .says("as the environment sets it up");
    landfall("convert -o {}", folder.path(), SETTINGS).exits(0);
    assert_eq!(providers_added(folder.path()), "");
}

#[test]
fn a_named_provider_is_used_and_remembered() {
    for name in ["staging", "kubernetes.staging"] {
        let folder = folder_with("provider \"kubernetes\" {\n  alias = \"staging\"\n}\n");
        landfall(&format!("convert --provider {name} -o {{}}"), folder.path(), SETTINGS).exits(0);
        landfall("convert -o {}", folder.path(), SETTINGS.replace("name: a", "name: b")).exits(0);
        let uses = files_in(folder.path())["shop.tf"]
            .matches("provider = kubernetes.staging\n")
            .count();
        assert_eq!((uses, providers_added(folder.path())), (2, String::new()));
    }
    let folder = tempdir().unwrap();
    landfall("convert --provider prod -o {}", folder.path(), SETTINGS)
        .exits(0)
        .says("gets a provider kubernetes.prod");
    assert!(providers_added(folder.path()).contains("\"prod\""));
}
