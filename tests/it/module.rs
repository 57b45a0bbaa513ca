//! `landfall module`: from kustomizations and files, on the screen, and against a real control plane.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use landfall::internals::config::Config;
use landfall::internals::export::ModuleRequest;
use landfall::internals::source::{Memory, Source};
use landfall::internals::tui::Launch;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::screen_driver::{ESC, Screen, sample};
use crate::support::{ControlPlane, LANDFALL, Run, Tools, edit, files_in, landfall, project_file, succeeded};

const LABELS: [&str; 3] = ["dev", "staging", "prod"];

fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data})
}

fn deployment(namespace: &str, name: &str, replicas: u32, container: Value) -> Value {
    let pod = json!({"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "a"}}, "template": pod},
    })
}

/// A folder with `dev.json` and `prod.json`.
fn two_inputs(dev: &[Value], prod: &[Value]) -> TempDir {
    let folder = tempdir().expect("a temporary folder");
    for (name, objects) in [("dev.json", dev), ("prod.json", prod)] {
        let text: String = objects.iter().map(Value::to_string).collect();
        fs::write(folder.path().join(name), text).expect("a writable file");
    }
    folder
}

fn module_of(folder: &TempDir, flags: &str) -> Run {
    let words = format!("module app -f dev={{}}/dev.json -f prod={{}}/prod.json {flags}");
    landfall(&words, folder.path(), "")
}

fn variables_of(folder: &TempDir) -> Vec<String> {
    let matrix = module_of(folder, "").exits(0).stdout;
    let first_word = |line: &str| line.split(' ').next().unwrap_or_default().to_owned();
    matrix.lines().skip(1).map(first_word).collect()
}

#[test]
fn three_overlays_become_one_module() {
    let Some(tools) = Tools::find() else { return };
    let folder = tempdir().unwrap();
    let mut command = tools.command(LANDFALL);
    command.current_dir(project_file("tests/environments"));
    command.args("module orders -k dev -k staging -k prod --strict -o".split(' '));
    Run::of(command.arg(folder.path()), b"")
        .exits(0)
        .says("no longer rolls the pods");

    let files = files_in(folder.path());
    let shown = ["modules.tf", "modules/orders/variables.tf", "modules/orders/main.tf"];
    insta::assert_snapshot!(shown.map(|path| format!("# {path}\n{}", files[path])).join("\n"));
    let with_password = files.iter().filter(|(_, text)| text.contains("planted-"));
    assert_eq!(
        Vec::from_iter(with_password.map(|(path, _)| path)),
        ["secrets.auto.tfvars"]
    );
}

#[test]
fn a_folder_that_must_be_built_names_the_way() {
    let environments = project_file("tests/environments");
    landfall("convert -f {}", &environments, "")
        .exits(1)
        .says("use -k in place of -f");
    landfall("convert -k {}", &environments, "")
        .exits(1)
        .says("no kustomization.yaml");
    landfall("convert -f {}", &project_file("tests/charts/plain"), "")
        .exits(1)
        .says("is a Helm chart");
}

#[test]
fn a_value_that_recurs_has_one_variable_and_a_coincidence_has_two() {
    let pair = |namespace, replicas, image: &str| {
        let container = json!({"name": "main", "image": image, "args": [format!("--database=db.{namespace}.svc")]});
        ["api", "worker"].map(|name| deployment(namespace, name, replicas, container.clone()))
    };
    let folder = two_inputs(&pair("a-dev", 1, "shop/app:dev"), &pair("a-prod", 3, "shop/app:prod"));
    assert_eq!(
        variables_of(&folder),
        ["namespace", "api_replicas", "image", "worker_replicas"]
    );
    module_of(&folder, "-o {}/out").exits(0);
    let files = files_in(&folder.path().join("out"));
    assert!(files["modules/app/main.tf"].contains("\"--database=db.${var.namespace}.svc\""));
    assert!(files["modules.tf"].contains("\"shop/app:prod\""));
}

#[test]
fn objects_are_paired_through_prefixes_and_hashes_and_not_by_their_looks() {
    let map = |name: &str| config_map("a", name, json!({"key": "value"}));
    let dev = ["blue-one", "blue-two-2456789bcd", "blue-left"].map(map);
    let prod = ["green-one", "green-two-fghkmt2456", "green-right"].map(map);
    let folder = two_inputs(&dev, &prod);
    module_of(&folder, "").says("ConfigMap/a/blue-left and ConfigMap/a/green-right are kept apart");
    let variables = variables_of(&folder);
    assert_eq!((variables.len(), &*variables[0]), (4, "name_prefix"), "{variables:?}");
}

#[test]
fn an_older_generation_is_kept_apart_and_named() {
    let user = |namespace, name| {
        let container = json!({"name": "main", "image": "app:1", "envFrom": [{"configMapRef": {"name": name}}]});
        [
            deployment(namespace, "api", 1, container),
            config_map(namespace, name, json!({"a": "b"})),
        ]
    };
    let old = config_map("prod", "settings-2222222222", json!({"a": "old"}));
    let prod = [&user("prod", "settings-5555555555")[..], &[old]].concat();
    let folder = two_inputs(&user("dev", "settings-4444444444"), &prod);
    module_of(&folder, "-o {}/out")
        .exits(0)
        .says("settings-2222222222: nothing here uses this older generation");
    let main = &files_in(&folder.path().join("out"))["modules/app/main.tf"];
    assert!(
        main.contains("name = kubernetes_config_map_v1.settings.metadata[0].name"),
        "{main}"
    );
}

#[test]
fn environments_that_cannot_share_a_cluster_get_a_root_each() {
    let folder = two_inputs(
        &[config_map("a", "b", json!({"c": "1"}))],
        &[config_map("a", "b", json!({"c": "2"}))],
    );
    module_of(&folder, "-o {}/out").exits(0).says("out/prod init");
    let files = files_in(&folder.path().join("out"));
    assert!(files["dev/modules.tf"].contains("module \"app\" {\n  source = \"../modules/app\"\n\n  c = \"1\"\n}"));
    assert!(!files.contains_key("landfall.yaml") && files.contains_key("prod/landfall.yaml"));
    module_of(&folder, "-o {}/out")
        .exits(1)
        .says("holds objects of each of these already");
    fs::rename(folder.path().join("out/dev"), folder.path().join("dev")).unwrap();
    fs::rename(folder.path().join("out/prod"), folder.path().join("prod")).unwrap();
    module_of(&folder, "-o {}/out").exits(1).says("no export here calls it");
}

#[test]
fn an_edited_flat_block_is_a_conflict_and_a_renamed_call_is_followed() {
    let maps = |namespace| ["one", "two"].map(|name| config_map(namespace, name, json!({"key": namespace})));
    let folder = two_inputs(&maps("dev"), &maps("prod"));
    let (out, convert) = (
        folder.path().join("out"),
        "convert -f {}/dev.json {}/prod.json -o {}/out",
    );
    landfall(convert, folder.path(), "").exits(0);
    edit(
        &out.join("dev.tf"),
        "  data = {",
        "  # Ask before changing this.\n  data = {",
    );
    let flat = files_in(&out);
    module_of(&folder, "-o {}/out")
        .exits(3)
        .says("lose your edits to the blocks of ConfigMap/dev/one.");
    assert_eq!(files_in(&out), flat);

    module_of(&folder, "-o {}/out --prefer disk").exits(0);
    let files = files_in(&out);
    assert!(files["dev.tf"].contains("Ask before") && !files["dev.tf"].contains("dev_two"));
    assert!(!files.contains_key("prod.tf"));
    assert!(files["moved.tf"].contains("to   = module.app_prod.kubernetes_config_map_v1.one[0]"));
    assert_eq!(files["moved.tf"].matches("moved {").count(), 3);

    edit(&out.join("modules.tf"), "\"app_prod\"", "\"live\"");
    fs::write(
        out.join("renames.tf"),
        "moved {\n  from = module.app_prod\n  to   = module.live\n}\n",
    )
    .unwrap();
    let files = files_in(&out);
    landfall(convert, folder.path(), "").exits(0);
    assert_eq!(files_in(&out), files);
}

#[test]
fn a_plain_variable_has_its_value_as_its_default_and_follows_the_object() {
    let folder = tempdir().unwrap();
    let input = |replicas| deployment("a", "api", replicas, json!({"name": "main", "image": "app:1"})).to_string();
    let record = "version: 1\ndecisions:\n  objects:\n    Deployment.apps/a/api:\n      fields: {spec.replicas: plain-variable}\n";
    fs::write(folder.path().join("landfall.yaml"), record).unwrap();
    for replicas in [2, 5] {
        landfall("convert -o {}", folder.path(), input(replicas)).exits(0);
        let files = files_in(folder.path());
        assert!(files["a.tf"].contains("replicas = var.deployment_api_replicas"));
        assert!(files["variables.tf"].contains(&format!("type        = number\n  default     = {replicas}\n")));
        assert!(!files.contains_key("secrets.auto.tfvars"));
    }
}

/// The screen of `landfall module app`, on these objects and the namespaces `a-dev` and `a-prod`.
fn module_screen(objects: &[String]) -> Screen {
    let namespace = |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}).to_string();
    let input = ["a-dev", "a-prod"].map(namespace).concat() + &objects.concat();
    let objects = landfall::internals::source::Files::of_text("input", &input).objects;
    let folder = tempdir().expect("a temporary folder");
    let request = ModuleRequest {
        name: "app".into(),
        folder: folder.path().into(),
        stand_in: Some(Source::Memory(Arc::new(Memory::new(objects)))),
        ..ModuleRequest::default()
    };
    Screen::launched(Launch::of_module(request, Config::default()), folder)
}

#[test]
fn the_screen_picks_compares_adjusts_and_saves() {
    let map = |namespace: &str, name, size| {
        let data = json!({"SIZE": size, "LIMIT": size, "URL": format!("https://{size}.example.com")});
        config_map(namespace, name, data).to_string()
    };
    let mut screen = module_screen(&[map("a-dev", "left", "1"), map("a-prod", "right", "2")]);
    screen.press(" \n").shows("at least two environments");
    screen.click(10, 3).press(" \n").shows("enable_left_config_map");
    screen.press("o j ").shows("nly objects of one kind");

    // The pair is unpaired, and that is undone. Then SIZE joins LIMIT, and the result is renamed.
    screen.press(" j ").shows("2 of 2");
    screen.press("s").shows("of 3");
    screen.press("uo").shows("https://2.example.com");
    screen.press("G k ").shows("same value in each environment");
    screen.press(" k e_2\n").shows("var.limit_2");
    screen
        .press("q")
        .shows("changes to the module are not saved")
        .press("n");
    screen.press(ESC).shows("Picked: ").press("\n").shows("limit_2");
    screen.press("w").shows("modules/app/main.tf");
    assert!(files_in(screen.folder.path()).is_empty());
    screen.press("\n").shows("✓ Wrote").shows("Checklist of");
    assert_eq!(screen.file("modules/app/main.tf").matches("= var.limit_2\n").count(), 2);
}

#[test]
fn the_screen_asks_before_it_saves_a_module_that_leaves_an_object_out() {
    let map = |namespace| config_map(namespace, "app", json!({"a": "b"})).to_string();
    let removed = json!({"apiVersion": "extensions/v1beta1", "kind": "Ingress", "metadata": {"name": "old", "namespace": "a-dev"}});
    let mut screen = module_screen(&[map("a-dev"), map("a-prod"), removed.to_string()]);
    screen.press(" ").click(10, 3).press(" \n");
    screen.press("w").shows("leaves out 1 object");
    screen.press("\n").shows("Save all the same?").press("n");
    assert!(files_in(screen.folder.path()).is_empty());
}

#[test]
fn from_browsing_esc_leads_back_and_ctrl_c_quits() {
    let mut screen = Screen::of(sample());
    screen
        .press(":module shop\n")
        .shows("landfall module  shop")
        .shows("Namespaces");
    assert!(!screen.press(ESC).shows("0 marked").has_quit());

    let ctrl_c = KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    assert!(screen.press(":module shop\n").send(&[Event::Key(ctrl_c)]).has_quit());
}

fn planned_actions(plane: &ControlPlane, root: &Path) -> Vec<(String, Value)> {
    succeeded(plane.terraform(root, &["plan", "-out=terraform.tfplan"]));
    let plan = succeeded(plane.terraform(root, &["show", "-json", "terraform.tfplan"]));
    let plan: Value = serde_json::from_str(&plan).expect("a plan");
    let changes = plan["resource_changes"].as_array().expect("changes").iter();
    let acting = changes.filter(|it| it["change"]["actions"][0] != "no-op");
    acting
        .map(|it| (it["address"].to_string(), it["change"]["actions"].clone()))
        .collect()
}

#[test]
fn an_applied_export_only_moves_and_one_variable_changes_one_field() {
    let Some(plane) = ControlPlane::start() else { return };
    for label in LABELS {
        let overlay = project_file("tests/environments").join(label);
        plane.kubectl(&["apply", "--kustomize", &overlay.to_string_lossy()]);
    }
    let folder = tempdir().unwrap();
    let root = folder.path();
    let export = "export -n orders-dev,orders-staging,orders-prod --strict --report - -o {}";
    let report = plane.landfall(export, root).exits(0).json();
    plane.adopt(root);
    let mut expected = plane.snapshot(&report);

    let module = "module orders orders-dev orders-staging orders-prod --strict -o {}";
    plane.landfall(module, root).exits(0);
    succeeded(plane.terraform(root, &["fmt", "-check", "-recursive"]));
    succeeded(plane.terraform(root, &["init"]));
    assert_eq!(planned_actions(&plane, root), []);
    succeeded(plane.terraform(root, &["apply", "terraform.tfplan"]));

    let files = files_in(root);
    plane.landfall("export -o {}", root).exits(0);
    assert_eq!(files_in(root), files);
    plane.landfall("coverage -n orders-prod --min 100 -o {}", root).exits(0);
    plane.landfall("handover {}", root).exits(0).says("hands over");

    edit(&root.join("modules.tf"), "\"500m\"", "\"600m\"");
    let verified = plane.landfall("verify {}", root).exits(3).stdout;
    let faults: Vec<_> = verified.lines().filter(|line| line.starts_with("!!")).collect();
    assert!(
        matches!(faults[..], [only] if only.contains("orders-prod/orders") && only.contains("cpu")),
        "{verified}"
    );
    succeeded(plane.terraform(root, &["apply", "-auto-approve"]));
    let orders = expected.get_mut("Deployment/orders-prod/orders").unwrap();
    orders["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "600m".into();
    assert_eq!(plane.snapshot(&report), expected);
}
