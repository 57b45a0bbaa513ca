//! Adopt, edit and recreate, for every case, on a real control plane with real Terraform.

use std::collections::BTreeSet;
use std::fs;

use landfall::internals::object::{items, text_of};
use tempfile::tempdir;

use crate::support::{
    ControlPlane, Snapshot, assert_behave_equally, behaviours, cases, files_in, landfall, pod_spec, reported,
};

const EXPORT: &str = "export -A --forms typed,manifest,kubectl --include finished,hook --strict --report - -o {}";

fn wait_for_controllers(plane: &ControlPlane) {
    for (condition, namespace, object) in [
        ("{.rules}", "default", "clusterrole/harbour-master"),
        ("{.data.token}", "orchard", "secret/picker-key"),
        ("{.status.phase}=Bound", "default", "persistentvolumeclaim/cellar-1"),
    ] {
        plane.kubectl(&[
            "wait",
            "--timeout=120s",
            &format!("--for=jsonpath={condition}"),
            "-n",
            namespace,
            object,
        ]);
    }
}

#[test]
fn every_case_is_adopted_edited_and_recreated_exactly() {
    let Some([source, empty]) = ControlPlane::start_several() else {
        return;
    };
    let all_cases = Vec::from_iter(cases().into_values()).join("\n---\n");
    let lacks_policies = source.is_older_than(30);
    let is_served = |document: &&str| !(lacks_policies && document.contains("kind: ValidatingAdmissionPolicy"));
    source.apply(&Vec::from_iter(all_cases.split("\n---\n").filter(is_served)).join("\n---\n"));
    wait_for_controllers(&source);
    let (folder, fresh) = (tempdir().unwrap(), tempdir().unwrap());
    let report = source.landfall(EXPORT, folder.path()).exits(0).json();
    let before = source.snapshot(&report);
    let exported = files_in(folder.path());
    for (path, text) in exported.iter().filter(|(path, _)| !path.ends_with("imports.tf")) {
        fs::create_dir_all(fresh.path().join(path).parent().unwrap()).unwrap();
        fs::write(fresh.path().join(path), text).unwrap();
    }

    source.landfall("verify --server {}", folder.path()).exits(0);
    source.adopt(folder.path());
    source
        .snapshot(&report)
        .iter()
        .for_each(|(id, object)| assert_eq!(*object, before[id], "adopting changed {id}"));
    source.landfall("export -o {}", folder.path()).exits(0);
    assert_eq!(
        files_in(folder.path()),
        exported,
        "an apply changed what an export writes"
    );

    let images = editable_images(&before);
    let bump = |text: &str| {
        let quoted = |text: String, image: &String| text.replace(&format!("\"{image}\""), &format!("\"{image}-next\""));
        let in_yaml = |text: String, image: &String| text.replace(&format!(" {image}\n"), &format!(" {image}-next\n"));
        images.iter().fold(
            images.iter().fold(text.replace("before-edit", "after-edit"), quoted),
            in_yaml,
        )
    };
    for (name, text) in cases() {
        let is_edited = text.contains("before-edit") || images.iter().any(|image| text.contains(image));
        assert!(is_edited, "the case {name} has nothing to edit");
    }
    source.hand_over(folder.path());
    assert_eq!(source.snapshot(&report), before, "the hand-over changed an object");
    source.landfall("export -o {}", folder.path()).exits(0);
    assert_eq!(
        files_in(folder.path()),
        exported,
        "the hand-over changed what an export writes"
    );
    for (path, text) in exported.iter().filter(|(path, _)| path.ends_with(".tf")) {
        fs::write(folder.path().join(path), bump(text)).unwrap();
    }
    source.adopt(folder.path());
    let wanted: Snapshot = serde_json::from_str(&bump(&serde_json::to_string(&before).unwrap())).unwrap();
    assert_behave_equally(&source.snapshot(&report), &wanted, "an edit changed more of");

    empty.apply_export(fresh.path());
    wait_for_controllers(&empty);
    assert_behave_equally(&empty.snapshot(&report), &before, "a rebuild changed");

    // What the provider adds of its own, or sends in another order, is no change to take into the code.
    let followed = empty.landfall("export --switch-cluster -o {}", fresh.path()).exits(0);
    let updates = followed.stderr.lines().filter(|line| line.starts_with("Updated "));
    // A field that was ignored for being absent is there now, since the provider writes it on creation.
    let others: Vec<_> = updates.filter(|line| !line.contains("lifecycle")).collect();
    assert_eq!(others, [""; 0]);
}

/// The images of workloads whose pods can be edited, unless something that cannot be has them too.
fn editable_images(objects: &Snapshot) -> BTreeSet<String> {
    let images_of = |kinds: &[&str]| -> BTreeSet<String> {
        let pods = objects
            .values()
            .filter(|object| kinds.iter().any(|kind| object["kind"] == *kind))
            .filter_map(pod_spec);
        pods.flat_map(|pod| items(&pod["containers"]))
            .map(|container| text_of(&container["image"]).into())
            .collect()
    };
    &images_of(&["Deployment", "StatefulSet", "DaemonSet", "CronJob"]) - &images_of(&["Job", "Pod"])
}

#[test]
fn the_typed_resource_neither_gains_a_token_nor_loses_what_the_pod_demands() {
    let Some(plane) = ControlPlane::start() else { return };
    let (case, folder) = (&cases()["provider-default-differs"], tempdir().unwrap());
    plane.apply(case);
    let report = plane
        .landfall("export --allow-restart --report - -o {}", folder.path())
        .exits(0)
        .json();
    assert_eq!(
        reported(&report, "Deployment.apps/default/moat-keeper")["form"],
        "typed"
    );
    let before = plane.snapshot(&report);
    plane.adopt(folder.path());
    assert_behave_equally(&plane.snapshot(&report), &before, "adopting changed");

    // The comparison must be able to see either regression.
    for (pointer, wrong) in [
        ("/spec/template/spec/automountServiceAccountToken", true),
        ("/spec/template/spec/containers/0/securityContext/runAsNonRoot", false),
    ] {
        let mut regressed = plane.snapshot(&report);
        *regressed
            .get_mut("Deployment/default/moat-keeper")
            .unwrap()
            .pointer_mut(pointer)
            .unwrap() = wrong.into();
        assert_ne!(behaviours(&regressed), behaviours(&before), "{pointer}");
    }
}

const ADMITTED: &str = "
{apiVersion: v1, kind: Namespace, metadata: {name: limited}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: everyone}, value: 10, globalDefault: true}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds, namespace: limited}
spec:
  limits: [{type: Container, max: {cpu: 2}, default: {memory: 1.5Gi}, defaultRequest: {cpu: 100m}}]
---
apiVersion: v1
kind: Pod
metadata: {name: limited, namespace: limited}
spec:
  initContainers: [{name: bare, image: 'app:1'}]
  containers: [{name: partial, image: 'app:1', resources: {limits: {cpu: 1}, requests: {memory: 1Mi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: free, namespace: default}
spec:
  containers: [{name: partial, image: 'app:1', resources: {limits: {memory: 1Gi}, requests: {cpu: 1}}}]
";

#[test]
fn a_pod_from_a_file_is_built_as_kubectl_builds_it_and_stays() {
    let Some([by_kubectl, by_terraform]) = ControlPlane::start_several() else {
        return;
    };
    by_kubectl.apply(ADMITTED);
    let folder = tempdir().unwrap();
    landfall("convert --strict -o {}", folder.path(), ADMITTED).exits(0);
    by_terraform.apply_export(folder.path());
    let admitted = |plane: &ControlPlane| {
        let fields = [
            "priorityClassName",
            "containers[*].resources",
            "initContainers[*].resources",
        ];
        let paths = fields.map(|field| format!("{{.items[*].spec.{field}}}")).concat();
        plane.kubectl(&["get", "pods", "-A", &format!("--output=jsonpath={paths}")])
    };
    assert!(admitted(&by_kubectl).contains("everyone") && admitted(&by_kubectl).contains("1536Mi"));
    assert_eq!(admitted(&by_terraform), admitted(&by_kubectl));

    // The cluster's default class is no part of this input.
    let (folder, alone) = (
        tempdir().unwrap(),
        ADMITTED.rsplit("---").next().unwrap().replace("free", "alone"),
    );
    landfall("convert --strict -o {}", folder.path(), alone).exits(0);
    by_terraform.apply_export(folder.path());
}
