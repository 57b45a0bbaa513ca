//! Exit 0 says that everything in scope was read and taken. What is left out or unread gives 3, and the rest is saved.

use std::fs;
use std::path::Path;

use landfall::internals::object::ObjectId;
use landfall::internals::schema::Kind;
use landfall::internals::source::{DryRunAnswer, DryRunClient, Write};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::screen_driver::{Screen, objects};
use crate::support::fake_api::{FakeApi, Reply, page};
use crate::support::{LANDFALL, Run, connection, convert, edit, files_in, isolated, landfall, reported};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {k: v}}\n";

/// Only the kubectl form adopts it exactly.
fn daemon_set(name: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: DaemonSet, metadata: {{name: {name}, namespace: shop}}, spec: {{selector: \
         {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: a, image: 'a:1'}}]}}}}}}}}\n"
    )
}

#[test]
fn what_is_not_exact_is_left_out_until_a_decision_takes_it() {
    let scratch = tempdir().unwrap();
    let (folder, input) = (scratch.path(), MAP.to_owned() + &daemon_set("agent"));
    let run = landfall("convert --import --report - -o {}", folder, &input)
        .exits(3)
        .says("it is exact with --forms typed,manifest,kubectl")
        .says("--accept PATTERN");
    assert_eq!(reported(&run.json(), "DaemonSet.apps/shop/agent")["left_out"], true);
    let saved = &files_in(folder)["shop.tf"];
    assert!(saved.contains("kubernetes_config_map_v1") && !saved.contains("DaemonSet"));

    landfall("convert --accept ds/agent --accept ds/other -o {}", folder, &input)
        .exits(0)
        .says("--accept ds/other matches no object");
    assert!(files_in(folder)["shop.tf"].contains("# Not exact"));
    assert!(files_in(folder)["landfall.yaml"].contains("manifest-fails"));
    landfall("convert --strict -o {}", folder, &input).exits(3);

    // A block that the folder has counts as decided.
    edit(&folder.join("landfall.yaml"), "manifest-fails", "restart");
    landfall("convert -o {}", folder, &input).exits(0);
    assert!(files_in(folder)["shop.tf"].contains("DaemonSet"));
}

#[test]
fn a_module_that_lacks_an_object_exits_3() {
    let scratch = tempdir().unwrap();
    for name in ["dev", "prod"] {
        let input = (MAP.to_owned() + &daemon_set("agent")).replace("shop", name);
        fs::write(scratch.path().join(name), input).unwrap();
    }
    let words = "module app --import -f dev={}/dev -f prod={}/prod -o {}/tf";
    landfall(words, scratch.path(), "").exits(3).says("Left out");
    assert!(scratch.path().join("tf/modules/app/main.tf").exists());
}

#[test]
fn the_screen_asks_once_for_all_that_need_the_kubectl_provider() {
    let mut screen = Screen::of(objects(&(daemon_set("agent") + &daemon_set("logs"))));
    screen.press("a").shows("left out");
    screen.press("r").shows("Question 1 of").shows("2 objects");
    screen
        .shows("▸ Use kubectl_manifest for all 2")
        .press("\n")
        .shows("Nothing is left to decide");
    screen.press("w\n");
    assert_eq!(
        screen.file("shop.tf").matches("resource \"kubectl_manifest\"").count(),
        2
    );
}

#[test]
fn ciphertext_is_never_exported() {
    let ciphertext = "ENC[AES256_GCM,data:c2FtcGxl,iv:AAAA,tag:AAAA,type:str]";
    let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: db}}, stringData: {{a: '{ciphertext}'}}}}");
    let with_metadata = secret.replace("stringData", "sops: {version: 3.9.0}, stringData");
    let in_data = secret.replace("stringData", "data");
    let in_config_map = in_data.replace("Secret", "ConfigMap");
    for input in [&secret, &with_metadata, &in_data, &in_config_map] {
        let run = convert("--accept * --secrets inline", input).exits(3);
        assert_eq!(run.says("sops --decrypt").stdout, "");
    }
    let all_of_it = secret.replace("v1", &format!("'{ciphertext}'"));
    convert("", all_of_it).exits(1).says("sops --decrypt");
}

fn with_closed_stdout(words: &[&str], folder: &Path, input: &str) -> Option<i32> {
    let (reader, writer) = std::io::pipe().expect("a pipe");
    drop(reader);
    fs::write(folder.join("app.yaml"), input).expect("a writable folder");
    let mut command = isolated(LANDFALL);
    command
        .current_dir(folder)
        .args(["convert", "-f", "app.yaml"])
        .args(words);
    let output = command.stdout(writer).output().expect("it runs");
    assert!(!String::from_utf8_lossy(&output.stderr).contains("error"), "{output:?}");
    output.status.code()
}

#[test]
fn a_closed_pipe_changes_neither_the_work_nor_the_exit_code() {
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    assert_eq!(with_closed_stdout(&[], folder, MAP), Some(0));
    let partial = MAP.to_owned() + &daemon_set("agent");
    assert_eq!(with_closed_stdout(&["--import"], folder, &partial), Some(3));
    assert_eq!(with_closed_stdout(&["-o", "tf", "--report", "-"], folder, MAP), Some(0));
    assert!(folder.join("tf/shop.tf").exists());
}

#[test]
fn the_report_lists_only_files_that_were_written() {
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    // A file stands where the save needs a folder.
    fs::write(folder.join(".landfall"), "").unwrap();
    let run = landfall("convert --report - -o {}", folder, MAP).exits(1);
    assert_eq!(run.json()["files"], json!([]));

    landfall("convert --report {}/no/report.json -o {}/tf", folder, MAP).exits(1);
    assert!(!folder.join("tf").exists());
}

fn resource(plural: &str, kind: &str) -> Value {
    json!({"resource": plural, "responseKind": {"kind": kind}, "scope": "Namespaced", "verbs": ["list", "create", "patch"]})
}

/// A cluster with one ConfigMap, and with an API of this name that is down.
fn cluster_with_dead_api(group: &'static str) -> FakeApi {
    FakeApi::answering(move |asked| match asked.url.split('?').next().unwrap_or_default() {
        "/api" => Reply::Json(json!({"items": [
            {"versions": [{"version": "v1", "resources": [resource("configmaps", "ConfigMap")]}]},
        ]})),
        "/apis" => Reply::Json(json!({"items": [
            {"metadata": {"name": group}, "versions": [{"version": "v1", "freshness": "Stale"}]},
        ]})),
        "/api/v1/namespaces/shop/configmaps" => page(&["a"], ""),
        _ => Reply::Refuse(404, "not found"),
    })
}

fn against(api: &FakeApi, words: &str, folder: &Path) -> Run {
    landfall(
        &format!("{words} --kubeconfig {}", api.kubeconfig.path().display()),
        folder,
        "",
    )
}

#[test]
fn a_kind_or_a_state_that_cannot_be_read_gives_3_and_a_metrics_api_does_not() {
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    let api = cluster_with_dead_api("store.example.com");
    against(&api, "export -n shop -o {}/partial", folder)
        .exits(3)
        .says("store.example.com");
    assert!(folder.join("partial/shop.tf").exists());
    against(&api, "diff -o {}/partial", folder).exits(3);
    against(&api, "coverage -n shop", folder).exits(3);

    let api = cluster_with_dead_api("external.metrics.k8s.io");
    against(&api, "export -n shop --strict -o {}/whole", folder).exits(0);
    fs::write(folder.join("broken.tfstate"), "{").unwrap();
    against(&api, "export -n shop --state {}/broken.tfstate -o {}/beside", folder).exits(3);
    assert!(folder.join("beside/shop.tf").exists());

    fs::create_dir(folder.join("own")).unwrap();
    let own = "terraform {\n  backend \"local\" {}\n}\nmodule \"theirs\" {\n  source = \"example/app/kubernetes\"\n}\n";
    fs::write(folder.join("own/main.tf"), own).unwrap();
    against(&api, "export -n shop -o {}/own", folder)
        .exits(3)
        .says("needs an init");
}

#[test]
fn a_refusal_is_excused_only_for_what_would_have_been_counted() {
    let api = FakeApi::answering(|asked| match asked.url.split('?').next().unwrap_or_default() {
        "/api" => {
            let kinds = [resource("configmaps", "ConfigMap"), resource("events", "Event")];
            Reply::Json(json!({"items": [{"versions": [{"version": "v1", "resources": kinds}]}]}))
        }
        "/apis" => Reply::Json(json!({"items": []})),
        "/api/v1/namespaces/shop/configmaps" => page(&["a"], ""),
        "/api/v1/namespaces/typo/configmaps" => page(&[], ""),
        url if url.contains("/events") => Reply::Refuse(403, "forbidden"),
        _ => Reply::Refuse(404, "not found"),
    });
    let scratch = tempdir().unwrap();
    against(&api, "export -n shop,typo -o {}/counted", scratch.path()).says("no namespace/typo");
    against(&api, "export -n shop configmaps event/a -o {}/named", scratch.path())
        .exits(3)
        .says("could not read events");
}

#[test]
fn a_kind_is_passed_over_only_where_the_server_says_that_it_has_no_object() {
    for may_read_all in [true, false] {
        let api = FakeApi::answering(move |asked| match asked.url.split('?').next().unwrap_or_default() {
            "/api" => {
                let kinds = [resource("configmaps", "ConfigMap"), resource("services", "Service")];
                Reply::Json(json!({"items": [{"versions": [{"version": "v1", "resources": kinds}]}]}))
            }
            "/apis" => Reply::Json(json!({"items": []})),
            "/api/v1/configmaps" | "/api/v1/services" if !may_read_all => Reply::Refuse(403, "forbidden"),
            "/api/v1/configmaps" | "/api/v1/namespaces/shop/configmaps" => page(&["a"], ""),
            url if url.ends_with("/configmaps") || url.ends_with("/services") => page(&[], ""),
            _ => Reply::Refuse(404, "not found"),
        });
        let scratch = tempdir().unwrap();
        against(&api, "export -n shop,b,c,d -o {}", scratch.path()).exits(0);
        assert!(files_in(scratch.path())["shop.tf"].contains("kubernetes_config_map_v1"));
        let lists_services = api.asked().iter().any(|asked| asked.url.contains("/shop/services"));
        assert_eq!(lists_services, !may_read_all);
    }
}

#[tokio::test]
async fn no_dry_run_goes_to_an_aggregated_api() {
    for may_read_services in [true, false] {
        let api = FakeApi::answering(move |asked| {
            let list = |items: Value| Reply::Json(json!({"metadata": {"resourceVersion": "1"}, "items": items}));
            match asked.url.as_str() {
                url if url.contains("apiservices") && may_read_services => list(json!([
                    {"metadata": {"name": "v1.own.example.com"}, "spec": {}},
                    {"metadata": {"name": "v1.aggregated.example.com"}, "spec": {"service": {"name": "store"}}},
                ])),
                url if url.contains("apiservices") => Reply::Refuse(403, "forbidden"),
                url if url.contains("customresource") => list(json!([{"metadata": {"name": "apps.own.example.com"}}])),
                _ => Reply::Json(json!({"kind": "App"})),
            }
        });
        let cluster = connection(&api.kubeconfig).open().await.unwrap();
        let client = DryRunClient::of(&cluster).await;
        for (group, is_sent) in [("aggregated.example.com", false), ("own.example.com", true)] {
            let kind = Kind {
                group: group.into(),
                kind: "App".into(),
                plural: "apps".into(),
                version: "v1".into(),
                short_names: Vec::new(),
                namespaced: true,
            };
            let id = ObjectId::new(group, "App", "shop", "a");
            let answer = client.try_out(&kind, &id, &Write::Create(json!({}))).await.unwrap();
            assert_eq!(matches!(answer, DryRunAnswer::NotSent), !is_sent);
            assert_eq!(api.asked().iter().any(|asked| asked.method != "GET"), is_sent);
        }
    }
}
