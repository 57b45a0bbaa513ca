//! Exporting again from a real cluster, where what was read and what was applied decide.

use std::fs;

use landfall::internals::config::Overrides;
use landfall::internals::tui::Namespace;
use serde_json::json;
use tempfile::tempdir;

use crate::screen_driver::{Screen, cluster};
use crate::support::{ControlPlane, LANDFALL, Run, edit, files_in, project_file, succeeded};

fn stores(versions: &[(&str, bool)]) -> String {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"size": {"type": "integer"}}}});
    let version = |(name, served): &(&str, bool)| json!({"name": name, "served": served, "storage": *name == "v1beta1", "schema": schema});
    let names = json!({"plural": "stores", "kind": "Store"});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": Vec::from_iter(versions.iter().map(version))});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "stores.example.com"}, "spec": spec}).to_string()
}

#[test]
fn a_version_stays_while_it_is_served_and_then_nothing_is_replaced() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(&stores(&[("v1beta1", true)]));
    plane.apply("{apiVersion: example.com/v1beta1, kind: Store, metadata: {name: orders}, size: 3}");
    let folder = tempdir().unwrap();
    plane.landfall("export -o {}", folder.path()).exits(0);
    plane.adopt(folder.path());
    let serve = |versions: &[(&str, bool)], path: &str, is_served: bool| {
        plane.apply(&stores(versions));
        let is_as_wanted =
            || Run::of(plane.command("kubectl").args(["get", "--raw", path]), b"").code == i32::from(!is_served);
        assert!((0..200).any(|_| is_as_wanted()), "{path}");
    };
    serve(&[("v1beta1", true), ("v1", true)], "/apis/example.com/v1", true);
    plane
        .landfall("export --strict -o {}", folder.path())
        .exits(0)
        .says("Nothing changed");

    let uid = || plane.get_json(&["stores.v1.example.com/orders"])["metadata"]["uid"].clone();
    let before = uid();
    serve(
        &[("v1beta1", false), ("v1", true)],
        "/apis/example.com/v1beta1/stores",
        false,
    );
    let export = plane.landfall("export --strict -o {}", folder.path());
    export
        .exits(0)
        .says("`terraform state rm kubernetes_manifest.store_orders`");
    succeeded(plane.terraform(folder.path(), &["state", "rm", "kubernetes_manifest.store_orders"]));
    plane.adopt(folder.path());
    assert_eq!(uid(), before);
}

#[test]
fn what_is_excluded_is_not_gone_and_a_marked_object_can_be_forgotten() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl_line("create configmap kept --from-literal=a=b");
    plane.kubectl_line("create clusterrole reader --verb=get --resource=pods");
    let (folder, marked) = (tempdir().unwrap(), tempdir().unwrap());
    plane
        .landfall("export all,clusterrole/reader -o {}", folder.path())
        .exits(0)
        .says("2 objects");
    let report = plane
        .landfall("export --exclude configmap --report - -o {}", folder.path())
        .exits(0)
        .json();
    assert_eq!(report["departed"][0]["gone"], false);
    assert!(files_in(folder.path())["imports.tf"].contains("default/kept"));

    fs::write(
        marked.path().join("landfall.yaml"),
        "version: 1\nimports: true\nselection: {objects: [ConfigMap/default/kept]}\n",
    )
    .unwrap();
    plane
        .landfall("export --forget -o {}", marked.path())
        .exits(0)
        .says("nothing to forget");
    plane
        .landfall("export --exclude configmap/kept --forget -o {}", marked.path())
        .exits(0);
    assert!(files_in(marked.path())["moved.tf"].starts_with("removed"));
    assert!(!files_in(marked.path())["landfall.yaml"].contains("kept"));
}

#[test]
fn a_hot_fix_after_an_applied_edit_is_drift_and_before_it_a_conflict() {
    let Some(plane) = ControlPlane::start() else { return };
    for form in ["typed", "manifest", "kubectl"] {
        plane.kubectl_line(&format!("create configmap {form} --from-literal=colour=red"));
        let scratch = tempdir().unwrap();
        let (folder, file) = (scratch.path(), scratch.path().join("default.tf"));
        let fix = |colour: &str| {
            plane.kubectl_line(&format!(
                "patch configmap {form} -p {}",
                json!({"data": {"colour": colour}})
            ))
        };
        plane
            .landfall(&format!("export configmap/{form} --forms {form} -o {{}}"), folder)
            .exits(0);
        edit(&file, "red", "blue");
        succeeded(plane.terraform(folder, &["init"]));
        succeeded(plane.terraform(folder, &["apply", "-auto-approve"]));
        fix("green");
        plane.landfall("export -o {}", folder).exits(0);
        edit(&file, "green", "teal");
        fix("pink");
        plane
            .landfall("export -o {}", folder)
            .exits(3)
            .says("teal")
            .says("changed both on disk");
    }
}

#[test]
fn both_providers_reach_the_cluster_through_a_list_of_kubeconfigs() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl_line("create configmap config --from-literal=a=b");
    let scratch = tempdir().unwrap();
    let (empty, folder) = (scratch.path().join("empty"), scratch.path().join("out"));
    fs::write(&empty, r#"{"apiVersion": "v1", "kind": "Config"}"#).unwrap();
    let run = |program: &str, arguments: &[&str]| {
        let mut command = plane.command(program);
        command
            .env(
                "KUBECONFIG",
                std::env::join_paths([&empty, &plane.kubeconfig()]).unwrap(),
            )
            .env_remove("TF_VAR_kubeconfig_path");
        // A provider that finds no kubeconfig would try another address, so it is given this one without a login.
        command.env("KUBE_HOST", plane.cluster_entry()["server"].as_str().unwrap());
        Run::of(command.current_dir(&folder).args(arguments), b"").exits(0)
    };
    fs::create_dir(&folder).unwrap();
    run(LANDFALL, &["export", "--forms", "kubectl", "-o", "."]);
    run("terraform", &["init"]);
    assert!(run("terraform", &["plan", "-no-color"]).stdout.contains("1 to import"));
}

#[test]
fn the_screen_and_the_command_write_the_same_files_and_diff_sees_what_comes_later() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(&fs::read_to_string(project_file("demo/shop.yaml")).unwrap());
    let requests = [
        ("A", "export -n shop --releases"),
        (":configmaps\na", "export configmaps -n shop"),
        (
            ":configmaps\nA:configmap/storefront\n ",
            "export -n shop --releases --exclude shop/ConfigMap/storefront",
        ),
    ];
    for (number, (keys, words)) in requests.into_iter().enumerate() {
        let by_command = tempdir().unwrap();
        plane
            .landfall(&format!("{words} --extract-files -o {{}}"), by_command.path())
            .exits(0);
        let mut screen = Screen::with(cluster(plane.kubeconfig()), |launch| {
            launch.namespace = Namespace::Named("shop".into());
            launch.flags = Overrides {
                extract_files: Some(true),
                ..Overrides::default()
            };
        });
        screen.press(keys).press("w\n").shows("Wrote");
        assert_eq!(files_in(screen.folder.path()), files_in(by_command.path()), "{words}");

        plane.landfall("diff -o {}", screen.folder.path()).exits(0);
        plane.kubectl_line(&format!("create configmap later-{number} -n shop"));
        let _ = fs::remove_file(screen.folder.path().join("secrets.auto.tfvars"));
        let diff = plane.landfall("diff -o {}", screen.folder.path()).exits(3);
        assert!(diff.stdout.contains(&format!("later-{number}")));
        assert_eq!(
            diff.stdout.contains("no copy of its sensitive values"),
            !words.contains("configmaps")
        );
    }
}
