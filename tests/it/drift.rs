//! `diff`, a second export and `verify` in a folder that an export wrote, after its first apply.

use std::fs;
use std::path::Path;

use landfall::internals::object::{items, text_of};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::screen_driver::{ESC, Screen, cluster};
use crate::support::{ControlPlane, Run, Tools, edit, files_in, landfall, reported, succeeded, write_chart};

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
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {mode: {{ quote .Values.mode }}}\n\
                    immutable: {{ eq .Chart.AppVersion \"2\" }}\n";
    let optional = "{{ if .Values.mode }}\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: app}\n{{ end }}\n";
    write_chart(
        chart.path(),
        "app",
        &[("templates/app.yaml", template), ("templates/account.yaml", optional)],
    );
    let helm = |words: &str| plane.run_script(&format!("helm {words}")).exits(0);
    helm(&format!(
        "install app {} --set mode=before-edit",
        chart.path().display()
    ));
    let (folder, values) = (folder.path(), folder.path().join("values/app.yaml"));
    plane.landfall("export -n default --releases -o {}", folder).exits(0);
    plane.landfall("adopt --yes {}", folder).exits(0);

    edit(&values, "before-edit", "''");
    let verified = plane
        .landfall("verify --json --expect-changes {}", folder)
        .exits(3)
        .json();
    assert!(trouble_codes(&verified, "Release.helm.sh/default/app").contains(&"deletes-objects".into()));

    edit(&values, "''", "after-edit");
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
    let metadata = folder.join("charts/app/Chart.yaml");
    let as_installed = fs::read_to_string(&metadata).unwrap();
    fs::write(&metadata, format!("{as_installed}appVersion: '2'\n")).unwrap();
    plane.landfall("verify --json {}", folder).exits(3);
    fs::write(&metadata, as_installed).unwrap();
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

    // A null takes a chart's default away.
    helm(&format!(
        "upgrade app {} --reset-values --set mode=before-edit,probe=null",
        chart.path().display()
    ));
    let answer = plane.landfall("diff --json {}", folder).exits(3).json();
    let release = reported(&answer, "Release.helm.sh/default/app");
    assert_eq!(release["fields"][0], "values.probe", "{release:#}");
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

    // A revert that is not applied yet is an edit, in a module too.
    edit(&code, "= 8080", "= 8081");
    apply(&plane, folder);
    edit(&code, "= 8081", "= 8080");
    plane.landfall("export -o {}", folder).exits(0);
    assert!(
        !files_in(folder)
            .iter()
            .any(|(name, text)| name.ends_with(".tf") && text.contains("8081"))
    );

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
fn a_block_in_json_has_the_same_foresight() {
    let Some(plane) = ControlPlane::start() else { return };
    let folder = tempdir().unwrap();
    let folder = folder.path();
    plane.kubectl_line("create configmap app");
    plane.landfall("export -n default -o {}", folder).exits(0);
    let write_ports = |ports: Value| {
        let service = json!({"metadata": {"name": "web"}, "spec": {"port": ports}});
        let file = json!({"resource": {"kubernetes_service_v1": {"web": service}}});
        fs::write(folder.join("web.tf.json"), file.to_string()).unwrap();
    };
    let (http, metrics) = (
        json!({"name": "http", "port": 80, "target_port": 8080}),
        json!({"name": "metrics", "port": 9090}),
    );
    write_ports(http.clone());
    succeeded(plane.terraform(folder, &["init", "-no-color"]));
    apply(&plane, folder);

    write_ports(json!([metrics, http]));
    let verified = plane
        .landfall("verify --json --expect-changes {}", folder)
        .exits(3)
        .json();
    assert_eq!(trouble_codes(&verified, "Service/default/web"), ["inherited"]);
    write_ports(json!([http, metrics]));
    plane.landfall("verify --expect-changes {}", folder).exits(0);
}

const USERS_OWN: &str = r#"
variable "ports" { default = [{ name = "http", port = 80 }] }

resource "kubernetes_service_v1" "web" {
  metadata { name = "web" }
  spec {
    type = "NodePort"
    dynamic "port" {
      for_each = var.ports
      content {
        name        = port.value.name
        port        = port.value.port
        target_port = port.value.port
        node_port   = lookup(port.value, "node_port", null)
      }
    }
  }
}

resource "kubernetes_deployment_v1" "web" {
  wait_for_rollout = false
  metadata { name = "web" }
  spec {
    strategy { type = "Recreate" }
    selector { match_labels = { app = "web" } }
    template {
      metadata { labels = { app = "web" } }
      spec {
        container {
          name  = "web"
          image = "example.com/web:1"
        }
      }
    }
  }
}
"#;

#[test]
fn what_the_provider_computes_hides_nothing_in_a_users_own_blocks() {
    const WEB: &str = "Deployment.apps/default/web";
    let Some(plane) = ControlPlane::start() else { return };
    let folder = tempdir().unwrap();
    let (folder, code) = (folder.path(), folder.path().join("own.tf"));
    plane.kubectl_line("create configmap app");
    plane.landfall("export configmaps -n default -o {}", folder).exits(0);
    fs::write(&code, USERS_OWN).unwrap();
    succeeded(plane.terraform(folder, &["init", "-no-color"]));
    apply(&plane, folder);
    let verify = |exit_code| {
        plane
            .landfall("verify --json --expect-changes {}", folder)
            .exits(exit_code)
            .json()
    };

    // An apply takes the limit into the state, and leaves it in the cluster.
    plane.kubectl_line("set resources deployment/web --limits=cpu=1");
    let limit = "spec.template.spec.containers[0].resources.limits.cpu";
    assert_eq!(reported(&verify(0), WEB)["drift"], json!([limit]));
    apply(&plane, folder);
    assert_eq!(drift(&plane, folder), [format!("{WEB} drifted {limit}")]);

    edit(&code, "strategy { type = \"Recreate\" }", "");
    edit(&code, "default = [", "default = [{ name = \"metrics\", port = 90 }, ");
    let verified = verify(3);
    assert_eq!(trouble_codes(&verified, WEB), ["left-behind"]);
    assert_eq!(trouble_codes(&verified, "Service/default/web"), ["inherited"]);

    // The provider does not know this switch, and so drops it with any change of the pod.
    plane.kubectl_line(r#"patch deployment web -p {"spec":{"template":{"spec":{"setHostnameAsFQDN":false}}}}"#);
    edit(&code, "web:1", "web:2");
    assert_eq!(trouble_codes(&verify(3), WEB), ["undoes"]);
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

#[test]
fn a_second_holder_a_departed_object_and_a_disputed_value_do_not_pass() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl_line("create configmap app --from-literal=a=b");
    plane.kubectl_line(&format!("create secret generic db --from-literal=password={OLD}"));
    plane.kubectl_line("label configmap/app secret/db team=a");
    let folder = tempdir().unwrap();
    let folder = folder.path();
    plane.landfall("export -n default -l team=a -o {}", folder).exits(0);

    let files = files_in(folder);
    let block_of = |file: &str, opening: &str| {
        let mut blocks = files[file].split_inclusive("\n}\n");
        let block = blocks.find(|block| block.contains(opening)).unwrap();
        block
            .replace("_v1\" \"app\"", "_v1\" \"copy\"")
            .replace("_v1.app", "_v1.copy")
    };
    let copy = block_of("default.tf", "\"kubernetes_config_map_v1\"") + &block_of("imports.tf", "config_map_v1.app");
    fs::write(folder.join("copy.tf"), copy).unwrap();
    let verified = plane.landfall("verify --json {}", folder).exits(3).json();
    assert_eq!(trouble_codes(&verified, "ConfigMap/default/app"), ["second-holder"]);
    fs::remove_file(folder.join("copy.tf")).unwrap();

    plane.kubectl_line("label configmap/app team-");
    edit(&folder.join("secrets.auto.tfvars"), OLD, "edited-by-hand");
    plane.kubectl_line(&format!(
        r#"patch secret db -p {{"stringData":{{"password":"{NEW}"}}}}"#
    ));
    assert_eq!(
        drift(&plane, folder),
        ["Secret/default/db not-compared", "ConfigMap/default/app not-compared"]
    );
}

#[test]
fn a_folder_from_files_is_compared_by_its_own_objects_and_a_refusal_quotes_no_sensitive_value() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl_line("create configmap other --from-literal=a=b");
    let folder = tempdir().unwrap();
    let (folder, code) = (folder.path(), folder.path().join("default.tf"));
    let input = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {team: a}}, data: {a: b}}";
    landfall("convert --forms manifest -o {}", folder, input).exits(0);
    succeeded(plane.terraform(folder, &["init", "-no-color"]));
    apply(&plane, folder);
    let answer = plane.landfall("diff --json {}", folder).json();
    assert_eq!(items(&answer["objects"]).len(), 1);
    assert!(!answer.to_string().contains("other"), "{answer:#}");

    edit(&code, "team = \"a\"", "team = sensitive(\"Zq8!k#29xLp@w\")");
    let said = plane
        .landfall("verify --server --expect-changes {}", folder)
        .exits(3)
        .stdout;
    assert!(said.contains("would refuse") && !said.contains("Zq8"), "{said}");
}

#[test]
fn the_checklists_review_leaves_out_what_is_taken_out_of_it() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.kubectl_line("create configmap app --from-literal=a=b");
    let first_run = Screen::of(cluster(plane.kubeconfig()));
    let folder = first_run.folder.path();
    plane.landfall("export -n default -o {}", folder).exits(0);
    for name in ["unwanted", "wanted"] {
        plane.kubectl_line(&format!("create configmap {name} --from-literal=a=b"));
    }
    let mut screen = first_run.again(cluster(plane.kubeconfig()));
    screen.wait_for("Unmanaged").press("G\ny").shows("Review");
    screen.press("Gk").shows("▸ new       ConfigMap/default/unwanted");
    screen.press(" \n");
    let code = screen.file("default.tf");
    assert!(code.contains("\"wanted\"") && !code.contains("unwanted"), "{code}");
}
