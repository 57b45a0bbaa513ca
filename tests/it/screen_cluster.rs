//! The screen on a cluster: live lists, narrow rights, lost connections, and the plan after a save.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::screen_driver::{ESC, Screen, cluster};
use crate::support::ControlPlane;
use crate::support::fake_api::{FakeApi, Reply};

#[test]
fn a_silent_cluster_holds_up_neither_the_first_frame_nor_the_keys() {
    let api = FakeApi::playing([Reply::Stall]);
    let mut screen = Screen::of(cluster(&api.kubeconfig));
    screen
        .shows("Connecting to throwaway")
        .type_ahead("?")
        .shows("Keys here")
        .type_ahead(ESC);
    screen
        .type_ahead("aw\n")
        .wait_for("esc stops waiting")
        .type_ahead(ESC)
        .shows("Stopped waiting");
    assert!(screen.type_ahead("q").has_quit());
}

#[test]
fn a_server_that_hangs_or_dies_is_shown_until_it_answers_again() {
    let reply = Arc::new(Mutex::new(Reply::Stall));
    let shared = reply.clone();
    let api = FakeApi::answering(move |_| shared.lock().unwrap().clone());
    let mut screen = Screen::of(cluster(&api.kubeconfig));
    screen.wait_for("✗ no answer").shows("It does not answer");
    for outage in [Reply::HangUp, Reply::Stall] {
        *reply.lock().unwrap() = Reply::Json(json!({}));
        screen.wait_until_gone("✗ no answer");
        *reply.lock().unwrap() = outage;
        screen.wait_for("✗ no answer");
    }
}

#[test]
fn a_cluster_that_refuses_is_explained() {
    let api = FakeApi::playing([Reply::Refuse(401, "who are you")]);
    Screen::of(cluster(&api.kubeconfig))
        .wait_for("Not connected")
        .shows("refused the credentials")
        .shows("ctrl-r");
}

#[test]
fn lists_are_live_marks_outlast_an_outage_and_a_deleted_mark_is_reported() {
    let Some(mut plane) = ControlPlane::start() else { return };
    let mut screen = Screen::of(cluster(plane.kubeconfig()));
    plane.kubectl(&["create", "configmap", "middle"]);
    screen.resize(120, 40).press(":cm\n ").shows("1 marked");
    plane.kubectl(&["create", "configmap", "above"]);
    screen.wait_for("above").press("").shows("▸● default   middle");
    plane.kubectl(&[
        "patch",
        "configmap",
        "middle",
        "--patch",
        r#"{"data":{"patched":"yes"}}"#,
    ]);
    screen.wait_for("patched").press("w\n").press(ESC);

    plane.restart_api_server();
    plane.kubectl(&["create", "configmap", "later"]);
    screen.wait_for("later").press("").shows("▸● default   middle");
    screen.press(":deploy\n");
    plane.kubectl(&["delete", "configmap", "middle"]);
    screen
        .wait_for("ConfigMap/default/middle is marked, but has been deleted")
        .shows("1 deleted");
    screen
        .press("w")
        .shows("deleted   ConfigMap/default/middle")
        .press(" \n")
        .shows("0 marked");
    assert!(screen.file("moved.tf").contains("removed {"));
}

#[test]
fn a_narrow_account_sees_what_is_forbidden_and_saves_the_rest() {
    let Some(plane) = ControlPlane::start() else { return };
    for words in [
        "create namespace shop",
        "-n shop create configmap settings",
        "-n shop create role reader --verb=get,list --resource=configmaps",
        "-n shop create rolebinding reader --role=reader --user=alice",
    ] {
        plane.kubectl(&words.split(' ').collect::<Vec<_>>());
    }
    let kubeconfig = plane.kubeconfig_for(json!({ "token": plane.token("alice") }));
    let mut screen = Screen::of(cluster(&kubeconfig));
    screen.press("aw\n").shows("⊘ Forbidden").shows("nothing was marked");
    screen.press(":ns\nshop\n:cm\naw\n").shows("Wrote");
    assert!(screen.file("shop.tf").contains("settings"));
}

#[test]
fn another_context_drops_the_marks_and_another_cluster_needs_a_yes() {
    let Some(planes) = ControlPlane::start_several::<2>() else {
        return;
    };
    let named = |part: &str, value: &dyn Fn(&ControlPlane, &str) -> serde_json::Value| -> Vec<_> {
        planes
            .iter()
            .zip(["one", "two"])
            .map(|(plane, name)| json!({"name": name, part: value(plane, name)}))
            .collect()
    };
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    let both = json!({
        "current-context": "one",
        "clusters": named("cluster", &|plane, _| plane.cluster_entry()),
        "users": named("user", &|plane, _| json!({"token": plane.token("admin")})),
        "contexts": named("context", &|_, name| json!({"cluster": name, "user": name})),
    });
    std::fs::write(&kubeconfig, both.to_string()).unwrap();
    planes
        .iter()
        .for_each(|plane| drop(plane.kubectl(&["create", "configmap", "settings"])));

    let mut screen = Screen::of(cluster(&kubeconfig));
    let record = screen.press(":cm\naw\n").file("landfall.yaml");
    screen
        .press(ESC)
        .press("t:ctx\ntwo\n")
        .shows("Switch to")
        .press("y:cm\n")
        .shows("landfall  two")
        .shows("typed");
    assert_eq!(
        screen
            .press("w\n")
            .shows("Save all the same?")
            .press("n")
            .file("landfall.yaml"),
        record
    );
    assert_ne!(screen.press("\ny").file("landfall.yaml"), record);
}

#[test]
fn a_kubeconfig_with_no_current_context_offers_those_that_it_has() {
    let api = FakeApi::playing([Reply::Stall]);
    let mut config: serde_json::Value = serde_json::from_slice(&std::fs::read(api.kubeconfig.path()).unwrap()).unwrap();
    let name = config["current-context"].take();
    std::fs::write(api.kubeconfig.path(), config.to_string()).unwrap();
    let mut screen = Screen::of(cluster(api.kubeconfig.path()));
    screen.wait_for("Context:").shows(name.as_str().unwrap());
    screen.type_ahead("\n").wait_for("Connecting");
}
