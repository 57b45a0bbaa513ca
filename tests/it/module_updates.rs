//! A module after its first save: later exports, more environments, and the flags that work through it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::screen_driver::{Screen, objects};
use crate::support::{ControlPlane, Run, copy_of, edit, files_in, landfall, project_file, succeeded};

const MAIN: &str = "modules/app/main.tf";

fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data})
}

fn web(namespace: &str, image: &str) -> Value {
    let container = json!({"name": "web", "image": image, "env": [{"name": "STAGE", "value": namespace}]});
    let pod = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": namespace},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": pod},
    })
}

fn container(deployment: &mut Value) -> &mut Value {
    &mut deployment["spec"]["template"]["spec"]["containers"][0]
}

fn long_text(last_line: &str) -> String {
    (0..40).map(|line| format!("setting_{line} = on\n")).collect::<String>() + last_line + "\n"
}

/// Environments in files, each by its label, and the folder `out`.
struct App {
    folder: TempDir,
    objects: BTreeMap<&'static str, Vec<Value>>,
}

impl App {
    fn of(objects: impl Into<BTreeMap<&'static str, Vec<Value>>>) -> Self {
        Self {
            folder: tempdir().expect("a temporary folder"),
            objects: objects.into(),
        }
    }

    fn with_module() -> Self {
        let app = Self::of([("dev", vec![web("dev", "web:2")]), ("prod", vec![web("prod", "web:1")])]);
        app.module("").exits(0);
        app
    }

    fn run(&self, command: &str, flag_for: fn(&str) -> String, flags: &str) -> Run {
        for (label, objects) in &self.objects {
            let text: String = objects.iter().map(Value::to_string).collect();
            fs::write(self.folder.path().join(format!("{label}.json")), text).expect("a writable file");
        }
        let inputs = Vec::from_iter(self.objects.keys().map(|label| flag_for(label))).join(" ");
        landfall(
            format!("{command} {inputs} -o {{}}/out {flags}").trim_end(),
            self.folder.path(),
            "",
        )
    }

    fn module(&self, flags: &str) -> Run {
        self.run("module app", |label| format!("-f {label}={{}}/{label}.json"), flags)
    }

    fn convert(&self, flags: &str) -> Run {
        self.run("convert", |label| format!("-f {{}}/{label}.json"), flags)
    }

    fn of_label(&mut self, label: &'static str) -> &mut Vec<Value> {
        self.objects.entry(label).or_default()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("out").join(name)
    }

    fn files(&self) -> BTreeMap<String, String> {
        files_in(&self.path(""))
    }

    /// With single spaces in place of all white space.
    fn words(&self, name: &str) -> String {
        Vec::from_iter(self.files()[name].split_whitespace()).join(" ")
    }

    #[track_caller]
    fn has(&self, name: &str, words: &str) {
        assert!(
            self.words(name).contains(words),
            "{name} lacks `{words}`:\n{}",
            self.files()[name]
        );
    }
}

#[test]
fn a_change_goes_into_the_call_the_module_or_a_new_variable_and_edits_stay() {
    let mut app = App::with_module();
    for name in [MAIN, "modules/app/variables.tf", "modules.tf"] {
        let renamed = app.files()[name]
            .replace("web_image", "release")
            .replace("\"web\" {", "\"frontend\" {");
        fs::write(app.path(name), renamed).unwrap();
    }
    edit(
        &app.path(MAIN),
        "    replicas = 1",
        "    # Ask first.\n    replicas = 1",
    );
    edit(&app.path("modules.tf"), "\"web:1\"", "\"web:1\" # Pinned.");

    container(&mut app.of_label("prod")[0])["image"] = "web:3".into();
    app.of_label("prod")[0]["spec"]["replicas"] = 4.into();
    let env = container(&mut app.of_label("dev")[0])["env"].as_array_mut().unwrap();
    env.push(json!({"name": "DEBUG", "value": "on"}));
    for label in ["dev", "prod"] {
        container(&mut app.of_label(label)[0])["workingDir"] = "/srv".into();
    }
    app.convert("").exits(0);
    app.has("modules.tf", "release = \"web:3\" # Pinned. frontend_replicas = 4 }");
    app.has("modules.tf", "web_extra_env = [ { name = \"DEBUG\" value = \"on\" }, ]");
    app.has(MAIN, "# Ask first. replicas = var.frontend_replicas");
    app.has(MAIN, "working_dir = \"/srv\"");
    app.has("modules/app/variables.tf", "type = number default = 1");
    app.convert("").exits(0).says("Nothing changed");
}

#[test]
fn an_expression_of_the_user_is_a_conflict_with_both_values() {
    let mut app = App::with_module();
    edit(&app.path(MAIN), "replicas = 1", "replicas = max(1, local.least)");
    app.convert("").exits(0);
    app.of_label("prod")[0]["spec"]["replicas"] = 4.into();
    let before = app.files();
    app.convert("")
        .exits(3)
        .says("on disk (max(1, local.least)) and in the cluster (4)");
    assert_eq!(app.files(), before);
    app.convert("--prefer cluster").exits(0);
    app.has(
        MAIN,
        "var.web_replicas != null ? var.web_replicas : max(1, local.least)",
    );
}

#[test]
fn what_landfall_cannot_follow_is_said_and_left_alone() {
    let mut app = App::with_module();
    edit(
        &app.path(MAIN),
        "\"web\" {\n",
        "\"web\" {\n  count = length(local.zones)\n",
    );
    container(&mut app.of_label("prod")[0])["image"] = "web:3".into();
    let before = app.files();
    app.convert("").exits(3).says("Deployment.apps/prod/web is not written");
    assert_eq!(app.files(), before);
    app.convert("--prefer disk").exits(0);
    app.convert("").exits(0);
}

#[test]
fn a_new_environment_gets_a_call_and_an_object_of_several_joins() {
    let mut app = App::with_module();
    let calls = app.files()["modules.tf"].clone();
    app.of_label("qa").push(web("qa", "web:9"));
    app.of_label("qa")[0]["spec"]["replicas"] = 2.into();
    app.module("").exits(0).says("now also serves qa");
    assert!(app.files()["modules.tf"].starts_with(&calls));
    app.has(
        "modules.tf",
        "namespace = \"qa\" web_image = \"web:9\" web_replicas = 2 }",
    );

    app.of_label("dev")
        .push(config_map("dev", "flags", json!({"size": "1"})));
    app.convert("").exits(0);
    app.has("dev.tf", "dev_flags");
    app.of_label("prod")
        .push(config_map("prod", "flags", json!({"size": "2"})));
    app.convert("").exits(0);
    app.has("moved.tf", "to = module.app_dev.kubernetes_config_map_v1.flags[0]");
    app.has(
        MAIN,
        "name = \"flags\" namespace = var.namespace } data = { size = var.size }",
    );
    assert!(!app.files().contains_key("dev.tf"));
}

#[test]
fn a_root_of_its_own_changes_the_module_for_itself_alone() {
    let both = || {
        vec![
            web("shop", "web:1"),
            config_map("shop", "run", json!({"run.sh": "a\nb\n"})),
        ]
    };
    let mut app = App::of([("dev", both()), ("prod", both())]);
    let backend = "--backend s3 --backend-config bucket=states --backend-config key=app.tfstate";
    app.module(&format!("--import {backend}")).exits(0);
    app.has("modules/app/.gitattributes", "*.tf text eol=lf");

    let fixed = web("shop", "web:2").to_string();
    landfall("convert -o {}", &app.path("dev"), fixed).exits(0);
    app.has("dev/modules.tf", "web_image = \"web:2\"");
    app.has("modules/app/variables.tf", "default = \"web:1\"");

    app.of_label("qa").push(web("shop", "web:1"));
    app.module("--import").exits(0);
    app.has("qa/modules.tf", "enable_run_config_map = false");
    app.has("modules/app/moved.tf", "to = kubernetes_config_map_v1.run[0]");
    app.has("prod/imports.tf", "to = module.app.kubernetes_config_map_v1.run[0]");
    for label in ["dev", "prod", "qa"] {
        app.has(
            &format!("{label}/backend.tf"),
            &format!("key = \"app-{label}.tfstate\""),
        );
    }

    // Someone has given another root the state that the next one would get.
    edit(&app.path("qa/backend.tf"), "app-qa", "app-test");
    app.of_label("test").push(web("shop", "web:1"));
    app.module("--import").exits(0);
    app.has("test/backend.tf", "key = \"app-test-main.tfstate\"");
}

#[test]
fn two_kinds_of_one_name_in_different_groups_keep_their_own_resources() {
    let gateway = |group: &str, namespace: &str, port: u16| {
        let metadata = json!({"name": "web", "namespace": namespace});
        json!({"apiVersion": format!("{group}.example.com/v1"), "kind": "Gateway", "metadata": metadata, "spec": {"port": port}})
    };
    let both = |namespace| vec![gateway("a", namespace, 80), gateway("b", namespace, 81)];
    let mut app = App::of([("dev", both("dev")), ("prod", both("prod"))]);
    app.module("").exits(0);
    for label in ["dev", "prod"] {
        app.of_label(label)[0]["spec"]["port"] = 82.into();
    }
    app.convert("").exits(0);
    app.has(MAIN, "port = 81");
    app.has(MAIN, "port = 82");
}

#[test]
fn a_clone_gets_the_values_and_a_rotated_one_is_taken() {
    let secret = |namespace: &str, password: &str| {
        let metadata = json!({"name": "db", "namespace": namespace});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": password}})
    };
    let mut app = App::of(["dev", "prod"].map(|label| (label, vec![secret(label, &format!("planted-{label}-1"))])));
    app.module("").exits(0);
    let files = app.files();
    fs::remove_file(app.path("secrets.auto.tfvars")).unwrap();
    app.convert("").exits(0);
    assert_eq!(app.files(), files);
    app.of_label("prod")[0] = secret("prod", "planted-prod-2");
    app.convert("").exits(0);
    app.has("secrets.auto.tfvars", "planted-prod-2");
    app.convert("--secrets write-only")
        .exits(3)
        .says("does not reach into a module");
}

#[test]
fn a_module_of_the_last_release_is_taken_up_as_it_is() {
    let fixture = copy_of("tests/fixtures/v2/module");
    let (folder, convert) = (
        fixture.path().join("out"),
        "convert -f {}/dev.yaml {}/prod.yaml -o {}/out",
    );
    let code = || {
        let mut files = files_in(&folder);
        files.retain(|path, _| path.ends_with(".tf") || path == "landfall.yaml");
        files
    };
    let mut before = code();
    landfall(convert, fixture.path(), "").exits(0);
    assert_eq!(code(), before);
    assert!(files_in(&folder)["secrets.auto.tfvars"].contains("app_prod_secret_db = {"));

    edit(&fixture.path().join("prod.yaml"), "replicas: 3", "replicas: 5");
    landfall(convert, fixture.path(), "").exits(0);
    before.insert("modules.tf".into(), before["modules.tf"].replace("= \"3\"", "= 5"));
    assert_eq!(code(), before);
}

#[test]
fn no_comment_is_lost_and_no_override_loses_its_block() {
    let maps = |namespace| {
        ["one", "two"]
            .map(|name| config_map(namespace, name, json!({"a": "b"})))
            .into()
    };
    let app = App::of([("dev", maps("dev")), ("prod", maps("prod"))]);
    app.convert("").exits(0);
    edit(
        &app.path("prod.tf"),
        "\"prod_one\" {\n",
        "\"prod_one\" {\n  /* Ask the storefront\n  team. */\n",
    );
    let overriding = "resource \"kubernetes_config_map_v1\" \"dev_two\" {\n  immutable = true\n}\n";
    fs::write(app.path("my_override.tf"), overriding).unwrap();
    app.module("").exits(3).says("ConfigMap/prod/one");
    app.module("--prefer cluster")
        .exits(0)
        .says("my_override.tf overrides its block");
    app.has("modules.tf", "/* Ask the storefront team. */");
    app.has("dev.tf", "\"dev_two\"");
}

#[test]
fn what_one_environment_has_is_neither_interpolated_nor_hidden() {
    let mut dev = web("shop-dev", "web:1");
    container(&mut dev)["volumeMounts"] = json!([{"name": "shm", "mountPath": "/dev/shm"}]);
    container(&mut dev)["env"] = json!([{"name": "FEATURE_X", "value": "off"}]);
    dev["spec"]["template"]["spec"]["volumes"] = json!([{"name": "shm", "emptyDir": {"medium": "Memory"}}]);
    let mut prod = web("shop-prod", "web:1");
    container(&mut prod)["env"] = json!([]);
    let app = App::of([("dev", vec![dev]), ("prod", vec![prod])]);
    app.module("").exits(0);
    app.has(MAIN, "\"/dev/shm\"");
    app.has(
        "modules.tf",
        "web_extra_env = [ { name = \"FEATURE_X\" value = \"off\" }, ]",
    );
}

#[test]
fn a_list_that_a_manifest_may_lack_is_never_looped_over() {
    let with_args = |namespace, args: &[&str]| {
        let mut deployment = web(namespace, "web:1");
        container(&mut deployment)["args"] = json!(args);
        deployment
    };
    let mut app = App::of([
        ("dev", vec![with_args("dev", &["a", "b"])]),
        ("prod", vec![with_args("prod", &["c", "d"])]),
    ]);
    app.module("--forms manifest").exits(0);
    app.has(MAIN, "[for item in var.web_args : item]");
    app.of_label("prod")[0] = web("prod", "web:1");
    app.convert("").exits(0);
    app.has(MAIN, "var.web_args != null ? { args = var.web_args } : null");

    let lacking = App::of(app.objects.clone());
    lacking.module("--forms manifest").exits(0);
    lacking.has(MAIN, "var.web_args != null ? { args = var.web_args } : null");
}

#[test]
fn a_long_text_has_one_file_for_each_of_its_forms() {
    let conf = |label, last_line| {
        (
            label,
            vec![config_map(label, "db", json!({"db.conf": long_text(last_line)}))],
        )
    };
    let mut app = App::of([
        conf("dev", "pool = 10"),
        conf("qa", "pool = 10"),
        conf("prod", "pool = 50"),
    ]);
    let copies = |app: &App| -> Vec<_> {
        let files = app
            .files()
            .into_iter()
            .filter(|(path, _)| !path.starts_with(".landfall"));
        files
            .filter(|(_, text)| text.contains("setting_20 "))
            .map(|(path, _)| path)
            .collect()
    };
    app.module("").exits(0);
    let paths = ["files/app_prod/db.conf", "modules/app/files/db/db.conf"];
    assert_eq!(copies(&app), paths);

    app.objects.extend([conf("prod", "pool = 60")]);
    app.of_label("prod")[0]["data"]["short"] = "line\n".repeat(10).into();
    app.convert("").exits(0);
    assert_eq!(copies(&app), paths);
    app.has(paths[0], "pool = 60");
    app.convert("--extract-files").exits(0);
    app.has("files/app_prod/short", "line line");
}

#[test]
fn a_long_module_is_split_and_what_is_not_shared_stays_beside_it() {
    let workloads = |namespace: &str| -> Vec<_> {
        let named = |number: usize| {
            let mut deployment = web(namespace, "web:1");
            deployment["metadata"]["name"] = format!("part{number}").into();
            deployment
        };
        (0..12).map(named).collect()
    };
    let mut app = App::of(["dev", "prod"].map(|label| (label, workloads(label))));
    app.of_label("dev")
        .extend((0..5).map(|number| config_map("dev", &format!("mock{number}"), json!({"a": "b"}))));
    app.module("")
        .exits(0)
        .says("dev has 5 objects that no other environment has");
    app.has("modules/app/part7.tf", "\"part7\"");
    app.has("dev.tf", "mock4");

    let keys = |label: &str| Value::from_iter((0..30).map(|number| (format!("{label}_{number}"), "on")));
    let unlike = App::of(["dev", "prod"].map(|label| (label, vec![config_map(label, "all", keys(label))])));
    unlike.module("").exits(1).says("share too little");
}

#[test]
fn the_screen_takes_a_hot_fix_into_a_call() {
    let mut app = App::with_module();
    container(&mut app.of_label("prod")[0])["image"] = "web:3".into();
    let input: String = app.objects.values().flatten().map(Value::to_string).collect();
    let mut screen = Screen::with(objects(&input), |launch| launch.folder = app.path(""));
    screen
        .press("w")
        .shows("changed   modules.tf")
        .press("\n")
        .shows("Wrote");
    app.has("modules.tf", "\"web:3\"");
}

/// One cluster serves all that needs one.
#[test]
fn an_applied_module_takes_hot_fixes_an_environment_and_flags_and_no_object_changes() {
    let Some(plane) = ControlPlane::start() else { return };
    let folder = tempdir().unwrap();
    let root = folder.path();
    let create = |label: &str| {
        let overlay = project_file("tests/environments").join(label);
        plane.kubectl(&["apply", "--kustomize", &overlay.to_string_lossy()]);
    };
    let apply = || {
        succeeded(plane.terraform(root, &["init"]));
        succeeded(plane.terraform(root, &["apply", "-auto-approve"]))
    };
    ["dev", "staging", "prod"].into_iter().for_each(create);
    plane.kubectl_line("-n orders-dev create deployment web --image=web:1");
    plane.kubectl_line("-n orders-staging create deployment web --image=web:1");
    plane
        .landfall("module orders orders-dev orders-staging -o {}", root)
        .exits(0);
    for name in ["modules/orders/main.tf", "imports.tf"] {
        let text = fs::read_to_string(root.join(name)).unwrap();
        fs::write(root.join(name), text.replace("deployment_web", "frontend")).unwrap();
    }
    apply();
    assert!(
        plane
            .landfall("handover {}", root)
            .exits(0)
            .stdout
            .contains("deployments.apps/web")
    );

    plane.kubectl_line("-n orders-dev set image deployment/orders orders=registry.example.com/orders:2.5.1");
    plane.kubectl_line("-n orders-staging set env deployment/orders HOT_FIX=1");
    plane.landfall("export -o {}", root).exits(0);
    let calls = &files_in(root)["modules.tf"];
    assert!(calls.contains("orders:2.5.1") && calls.contains("HOT_FIX"), "{calls}");
    plane
        .landfall("module orders orders-dev orders-staging orders-prod -o {}", root)
        .exits(0);
    let forget = "export -n orders-dev --exclude cronjob/report --forget -o {}";
    plane.landfall(forget, root).exits(0).says("lets go of it");
    let restart = "export --restart deployment/web --report - -o {}";
    let report = plane.landfall(restart, root).exits(0).says("restarts the pods").json();
    let module = &files_in(root)["modules/orders/main.tf"];
    assert!(module.contains("\"kubernetes_deployment_v1\" \"frontend\""));
    assert!(!module.contains("\"kubernetes_manifest\" \"frontend\""));

    let all_but_the_restarted = || {
        let mut objects = plane.snapshot(&report);
        objects.retain(|name, _| !name.ends_with("/web"));
        objects
    };
    let before = all_but_the_restarted();
    succeeded(plane.terraform(root, &["fmt", "-check", "-recursive"]));
    let applied = apply();
    assert!(
        applied.contains(" 0 added, ") && applied.contains(" 0 destroyed"),
        "{applied}"
    );
    assert_eq!(all_but_the_restarted(), before);
    plane.kubectl_line("-n orders-dev get cronjob/report");
    let state = fs::read_to_string(root.join("terraform.tfstate")).unwrap();
    assert!(!state.contains("orders-dev/report"));
}
