//! `diff`, a second export and `verify` in a folder that an export wrote, after its first apply.

use std::fs;
use std::path::Path;

use landfall::internals::object::{items, text_of};
use serde_json::Value;
use tempfile::tempdir;

use crate::screen_driver::{ESC, Screen, cluster};
use crate::support::{ControlPlane, Run, Tools, edit, files_in, reported, succeeded, write_chart};

const OLD: &str = "old-Zq81xkT-44";
const NEW: &str = "new-7Hh3Nn0Q-55";
const API: &str = "Deployment.apps/shop/api";

fn apply(plane: &ControlPlane, folder: &Path) {
    succeeded(plane.terraform(folder, &["apply", "-no-color", "-auto-approve"]));
}

/// Each object that is not in sync, with its verdict and its fields.
#[track_caller]
fn drift(plane: &ControlPlane, folder: &Path) -> Vec<String> {
    let run = plane.landfall("diff --json {}", folder);
    assert!(!run.stdout.contains(OLD) && !run.stdout.contains(NEW));
    let answer = run.json();
    let line = |entry: &Value| {
        let words = [&entry["object"], &entry["verdict"]]
            .into_iter()
            .chain(items(&entry["fields"]));
        words.map(text_of).collect::<Vec<_>>().join(" ")
    };
    let moved = items(&answer["objects"])
        .iter()
        .filter(|entry| entry["verdict"] != "in-sync");
    let lines: Vec<_> = moved.map(line).collect();
    run.exits(if lines.is_empty() { 0 } else { 3 });
    lines
}

fn trouble_codes(verified: &Value, object: &str) -> Vec<String> {
    let troubles = items(&reported(verified, object)["troubles"]);
    troubles.iter().map(|it| text_of(&it["code"]).into()).collect()
}

#[test]
fn the_state_tells_a_rollback_a_rotation_and_a_clean_destroy() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    let kubectl = |words: &str| plane.kubectl_line(&format!("-n shop {words}"));
    kubectl("create deployment api --image=example.com/api:1");
    kubectl("create configmap old --from-literal=a=b");
    kubectl(&format!("create secret generic db --from-literal=password={OLD}"));
    let folder = tempdir().unwrap();
    let (folder, code) = (folder.path(), folder.path().join("shop.tf"));
    plane.landfall("export -n shop -o {}", folder).exits(0);
    plane.landfall("diff -o {} ConfigMap/shop/old", folder).exits(0);
    succeeded(plane.terraform(folder, &["init", "-no-color"]));
    apply(&plane, folder);

    // One apply bumps the image and destroys an object.
    fs::remove_file(folder.join("imports.tf")).unwrap();
    let text = fs::read_to_string(&code).unwrap().replace("api:1", "api:2");
    let start = text.find("resource \"kubernetes_config_map_v1\"").unwrap();
    let end = start + text[start..].find("\n}\n").unwrap() + 3;
    fs::write(&code, [&text[..start], &text[end..]].concat()).unwrap();
    apply(&plane, folder);
    assert_eq!(drift(&plane, folder), [""; 0]);

    // A revert that is not applied yet is an edit, which an export keeps.
    edit(&code, "api:2", "api:1");
    plane.landfall("export -o {}", folder).exits(0);
    edit(&code, "api:1", "api:2");

    kubectl("rollout undo deployment/api");
    let image = format!("{API} drifted spec.template.spec.containers[0].image");
    assert_eq!(drift(&plane, folder), [image]);
    let verified = plane
        .landfall("verify --json --expect-changes {}", folder)
        .exits(3)
        .json();
    assert!(trouble_codes(&verified, API).contains(&"undoes".into()), "{verified:#}");
    plane
        .landfall("export -o {}", folder)
        .exits(0)
        .says(&format!("Updated {API}"));
    let files = files_in(folder);
    assert!(files["shop.tf"].contains("api:1") && !files.values().any(|text| text.contains("removed {")));
    assert_eq!(drift(&plane, folder), [""; 0], "the code has taken the rollback");

    // An edit of the values alone is no conflict, and a clone without them still sees a rotation.
    let values = folder.join("secrets.auto.tfvars");
    edit(&values, OLD, NEW);
    plane.landfall("export -o {}", folder).exits(0);
    assert!(fs::read_to_string(&values).unwrap().contains(NEW));
    fs::remove_file(&values).unwrap();
    assert_eq!(drift(&plane, folder), [""; 0]);
    kubectl(&format!(
        r#"patch secret db -p {{"stringData":{{"password":"{NEW}"}}}}"#
    ));
    assert_eq!(drift(&plane, folder), ["Secret/shop/db drifted data.password"]);
    let comment = plane.landfall("diff --markdown {}", folder).exits(3).stdout;
    assert!(
        comment.contains("by kubectl-patch at 20") && !comment.contains(NEW),
        "{comment}"
    );
    plane.landfall("export -o {}", folder).exits(0);
    let verified = plane.landfall("verify --json {}", folder).exits(0).json();
    assert!(items(&reported(&verified, "Secret/shop/db")["drift"]).is_empty());
}

#[test]
fn a_rollback_of_a_release_is_drift_and_an_edit_of_its_chart_is_named() {
    let Some(plane) = ControlPlane::start() else { return };
    let (chart, folder) = (tempdir().unwrap(), tempdir().unwrap());
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {mode: {{ quote .Values.mode }}}\n";
    write_chart(chart.path(), "app", &[("templates/app.yaml", template)]);
    let helm = |words: &str| plane.run_script(&format!("helm {words}")).exits(0);
    helm(&format!(
        "install app {} --set mode=before-edit",
        chart.path().display()
    ));
    let (folder, values) = (folder.path(), folder.path().join("values/app.yaml"));
    plane.landfall("export -n default --releases -o {}", folder).exits(0);
    plane.landfall("adopt --yes {}", folder).exits(0);

    edit(&values, "before-edit", "after-edit");
    let shown = plane.landfall("verify --expect-changes {}", folder).exits(0).stdout;
    assert!(shown.contains("-  mode: before-edit\n+  mode: after-edit"), "{shown}");
    apply(&plane, folder);
    assert_eq!(drift(&plane, folder), [""; 0]);
    helm("rollback app 1");
    assert_eq!(
        drift(&plane, folder),
        ["Release.helm.sh/default/app drifted values.mode"]
    );
    plane.landfall("export -o {}", folder).exits(0).says("landfall adopt");
    assert!(fs::read_to_string(&values).unwrap().contains("before-edit"));

    plane.landfall("adopt --yes {}", folder).exits(0);
    edit(
        &folder.join("charts/app/templates/app.yaml"),
        "data: {",
        "data: {added: here, ",
    );
    let verified = plane.landfall("verify --json {}", folder).exits(3).json();
    assert_eq!(
        trouble_codes(&verified, "Release.helm.sh/default/app"),
        ["chart-edited"]
    );
}

#[test]
fn a_module_has_foresight_and_drift_and_an_unknown_value_is_a_change() {
    let Some(plane) = ControlPlane::start() else { return };
    for name in ["dev", "prod"] {
        plane.apply(&format!(
            "{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}"
        ));
        plane.kubectl_line(&format!("-n {name} create service clusterip web --tcp=80:8080"));
        plane.kubectl_line(&format!("-n {name} create deployment api --image=example.com/api:1"));
    }
    let folder = tempdir().unwrap();
    let (folder, code) = (folder.path(), folder.path().join("modules/shop/main.tf"));
    plane.landfall("module shop dev prod -o {}", folder).exits(0);
    succeeded(plane.terraform(folder, &["init", "-no-color"]));
    apply(&plane, folder);

    plane.kubectl_line(r#"-n prod patch deployment api -p {"spec":{"template":{"spec":{"hostNetwork":true}}}}"#);
    assert_eq!(
        drift(&plane, folder),
        ["Deployment.apps/prod/api drifted spec.template.spec.hostNetwork"]
    );

    edit(
        &code,
        "    port {",
        "    port {\n      name = \"metrics\"\n      port = 9090\n    }\n\n    port {",
    );
    edit(&code, "\"example.com/api:1\"", "terraform_data.image.output");
    let unknown = "resource \"terraform_data\" \"image\" {\n  input = \"example.com/api:2\"\n}\n";
    fs::write(code.with_file_name("image.tf"), unknown).unwrap();
    let verified = plane.landfall("verify --json {}", folder).exits(3).json();
    assert!(
        trouble_codes(&verified, "Service/prod/web").contains(&"inherited".into()),
        "{verified:#}"
    );
    let api = reported(&verified, "Deployment.apps/dev/api");
    assert_eq!(api["verdict"], "changes");
    assert!(
        text_of(&api["changes"][0]["diff"]).contains("(known after apply)"),
        "{api:#}"
    );
}

#[test]
fn an_incomplete_plan_and_a_changed_output_count_and_a_saved_plan_is_judged() {
    let Some(tools) = Tools::find() else { return };
    let folder = tempdir().unwrap();
    let write = |code: &str| fs::write(folder.path().join("main.tf"), code).unwrap();
    let run = |program: &str, words: &str| {
        let mut command = tools.command(program);
        Run::of(command.args(words.split(' ')).current_dir(folder.path()), b"")
    };
    let verify = |words: &str| run(crate::support::LANDFALL, words);
    let kept = "resource \"terraform_data\" \"a\" {}\n";
    write(&format!("{kept}resource \"terraform_data\" \"b\" {{}}\n"));
    run("terraform", "apply -auto-approve").exits(0);
    verify("verify").exits(0);

    write(kept);
    run("terraform", "plan -target=terraform_data.a -out=tfplan").exits(0);
    let partial = verify("verify --expect-changes --json --plan tfplan").exits(3).json();
    assert_eq!(items(&partial["incomplete"]).len(), 1);
    run("terraform", "apply -auto-approve").exits(0);

    write(&format!("{kept}output \"name\" {{ value = 1 }}\n"));
    run("terraform", "plan -out=tfplan").exits(0);
    fs::write(
        folder.path().join("plan.json"),
        run("terraform", "show -json tfplan").stdout,
    )
    .unwrap();
    assert_eq!(
        verify("verify --json --plan plan.json").exits(3).json()["outputs"][0],
        "output.name"
    );
    verify("verify --expect-changes --plan plan.json").exits(0);
}

#[test]
fn the_screen_takes_one_drifted_field_and_leaves_the_other() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl_line("create configmap app --from-literal=first=old --from-literal=second=old");
    let first_run = Screen::of(cluster(plane.kubeconfig()));
    let folder = first_run.folder.path();
    plane.landfall("export configmap/app -n default -o {}", folder).exits(0);
    succeeded(plane.terraform(folder, &["init", "-no-color"]));
    edit(&folder.join("default.tf"), "\"old\"", "\"applied\"");
    apply(&plane, folder);
    plane.kubectl_line(r#"patch configmap app -p {"data":{"first":"old","second":"hot"}}"#);

    let mut screen = first_run.again(cluster(plane.kubeconfig()));
    screen
        .press("D")
        .shows("drifted")
        .shows("data.first")
        .shows("+   second: hot");
    screen.press("j ").shows("Review").press("\n");
    let code = screen.file("default.tf");
    assert!(!code.contains("applied") && !code.contains("hot"), "{code}");

    // The diff of one object shows what a save would write, and a save writes that.
    screen
        .press(ESC)
        .press(":configmaps default\n/app\ndG")
        .shows("\"hot\"");
    screen.press("w\n");
    assert_eq!(drift(&plane, folder), [""; 0]);
}
