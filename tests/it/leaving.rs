//! Leaving Argo CD and Flux: an object is theirs for as long as they list it, and then loses their marks.

use std::collections::BTreeMap;
use std::fs;

use landfall::internals::object::{items, text_of};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{ControlPlane, files_in, succeeded};

const BY_ARGO: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:default/web"}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, argocd.argoproj.io/instance: shop}}
    spec: {containers: [{name: web, image: "web:1"}]}
"#;

const BY_FLUX: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: default}
data: {a: b}
"#;

const LISTS: &str = r#"
---
apiVersion: argoproj.io/v1
kind: Application
metadata: {name: shop, namespace: kube-public}
spec: {destination: {server: "https://kubernetes.default.svc"}}
status: {resources: [{group: apps, kind: Deployment, namespace: default, name: web}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: kube-public}
status: {inventory: {entries: [{id: default_settings__ConfigMap, v: v1}]}}
"#;

fn definition(group: &str, kind: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = [json!({"name": "v1", "served": true, "storage": true, "schema": schema})];
    let names = json!({"kind": kind, "plural": plural});
    let spec = json!({"group": group, "scope": "Namespaced", "names": names, "versions": versions});
    let name = format!("{plural}.{group}");
    let header = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition";
    format!("---\n{header}\nmetadata: {{name: {name}}}\nspec: {spec}\n")
}

/// The text at this place in each object's entry, by the object's name.
fn by_name<'a>(answer: &'a Value, pointer: &str) -> BTreeMap<&'a str, &'a str> {
    let entry = |entry: &'a Value| (text_of(&entry["name"]), entry.pointer(pointer).map_or("", text_of));
    items(&answer["objects"]).iter().map(entry).collect()
}

fn both(text: &str) -> BTreeMap<&str, &str> {
    [("settings", text), ("web", text)].into()
}

#[test]
fn a_tool_keeps_what_it_lists_and_afterwards_its_marks_go() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (source, folder) = (scratch.path().join("object.yaml"), &scratch.path().join("out"));
    for (manager, object) in [("argocd-controller", BY_ARGO), ("kustomize-controller", BY_FLUX)] {
        fs::write(&source, object).unwrap();
        let file = source.display();
        plane.kubectl_line(&format!("apply --server-side --field-manager={manager} -f {file}"));
    }
    let definitions =
        definition("argoproj.io", "Application") + &definition("kustomize.toolkit.fluxcd.io", "Kustomization");
    plane.apply(&(definitions + LISTS));
    let landfall = |words: &str| plane.landfall(words, folder);
    let apply = || succeeded(plane.terraform(folder, &["apply", "-auto-approve"]));

    landfall("export --include managed -o {}").exits(0);
    let verified = landfall("verify --json {}").exits(3).json();
    assert_eq!(by_name(&verified, "/troubles/0/code"), both("other-tool"));
    apply();
    let too_early = landfall("handover {}")
        .exits(3)
        .says("Argo CD application shop still lists them")
        .says("Flux Kustomization kube-public/apps still lists them");
    assert!(!too_early.stdout.contains("PATCH"));
    let coverage = landfall("coverage --json -o {}").exits(3).json();
    assert_eq!(by_name(&coverage, "/status"), both("twice"));

    plane.kubectl_line("delete -n kube-public application/shop kustomization/apps");
    // Whoever may not read the lists cannot know that.
    plane.kubectl_line("create clusterrole reader --verb=get,list --resource=deployments,configmaps,namespaces");
    plane.kubectl_line("create clusterrolebinding reader --clusterrole=reader --user=alice");
    let blind = landfall("handover --as alice {}").exits(3).says("may still keep them");
    assert!(!blind.stdout.contains("PATCH"));
    let coverage = landfall("coverage --as alice --json -o {}").exits(3).json();
    assert_eq!(by_name(&coverage, "/status"), both("unknown"));
    landfall("export configmaps --as alice -o {}/../blind")
        .exits(3)
        .says("skipped by their marks alone");

    let template = || plane.get_json(&["deployment/web"])["spec"]["template"].take();
    let before = template();
    plane.hand_over(folder);
    landfall("export -o {}").exits(0);
    apply();
    let code = files_in(folder).remove("default.tf").unwrap();
    assert!(!code.contains("tracking-id") && !code.contains("fluxcd"), "{code}");
    assert!(plane.get_json(&["configmap/settings"])["metadata"]["labels"].is_null());
    let annotations = plane.get_json(&["deployment/web"])["metadata"]["annotations"].take();
    assert!(annotations["argocd.argoproj.io/tracking-id"].is_null(), "{annotations}");
    assert_eq!(template(), before);
    landfall("coverage --min 100 -o {}").exits(0);
}
