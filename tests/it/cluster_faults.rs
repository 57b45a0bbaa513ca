//! Discovery and lists under the real client, against a fake API server that misbehaves.

use landfall::internals::object::Object;
use landfall::internals::source::{ClusterError, Depth};
use serde_json::{Value, json};

use crate::support::fake_api::{FakeApi, Reply, list, page};
use crate::support::{connection, kind, kubeconfig, names};

async fn config_maps(api: &FakeApi) -> Result<Vec<Object>, ClusterError> {
    api.open()
        .await
        .list(&kind("", "ConfigMap"), Some("shop"), None, Depth::Whole)
        .await
}

fn aggregated_resource(plural: &str, kind: &str, verb: &str) -> Value {
    json!({ "resource": plural, "responseKind": { "kind": kind }, "scope": "Namespaced", "verbs": [verb, "create", "patch"] })
}

#[tokio::test]
async fn a_stale_aggregated_api_is_named_if_it_may_hold_objects_and_the_rest_is_found() {
    let api = FakeApi::answering(|asked| match asked.url.as_str() {
        "/api" => Reply::Json(json!({ "items": [] })),
        _ => Reply::Json(json!({ "items": [
            { "metadata": { "name": "metrics.k8s.io" }, "versions": [{ "version": "v1beta1", "freshness": "Stale" }] },
            { "metadata": { "name": "custom.metrics.k8s.io" }, "versions": [{ "version": "v1", "freshness": "Stale" }] },
            { "metadata": { "name": "store.example.com" }, "versions": [{ "version": "v1", "freshness": "Stale" }] },
            { "metadata": { "name": "example.com" }, "versions": [
                { "version": "v2", "resources": [
                    aggregated_resource("widgets", "Widget", "list"),
                    aggregated_resource("reviews", "Review", "create"),
                ] },
                { "version": "v1", "resources": [
                    aggregated_resource("widgets", "Widget", "list"),
                    aggregated_resource("gadgets", "Gadget", "list"),
                ] },
            ] },
        ] })),
    });
    let found = api.open().await.kinds().await.unwrap();
    let kinds: Vec<_> = found
        .kinds
        .iter()
        .map(|kind| (kind.kind.as_str(), kind.version.as_str()))
        .collect();
    assert_eq!(kinds, [("Gadget", "v1"), ("Widget", "v2")]);
    assert_eq!(
        found.failed.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        ["store.example.com/v1"]
    );
    assert_eq!(api.asked().len(), 2);
}

#[tokio::test]
async fn an_old_server_is_asked_by_group_and_dead_groups_cost_only_themselves() {
    let api = FakeApi::answering(|asked| match asked.url.as_str() {
        "/api" => Reply::Json(json!({ "versions": ["v1"] })),
        "/apis" => Reply::Json(json!({ "groups": [
            { "name": "dead.example.com", "versions": [{ "version": "v1" }] },
            { "name": "silent.example.com", "versions": [{ "version": "v1" }] },
        ] })),
        "/api/v1" => Reply::Json(json!({ "resources": [
            { "name": "configmaps", "kind": "ConfigMap", "namespaced": true, "shortNames": ["cm"], "verbs": ["list", "create", "patch"] },
            { "name": "pods/status", "kind": "Pod", "namespaced": true, "verbs": ["list", "create", "patch"] },
        ] })),
        "/apis/dead.example.com/v1" => Reply::Text(503, "service unavailable"),
        _ => Reply::Stall,
    });
    let found = api.open().await.kinds().await.unwrap();
    assert_eq!(found.kinds, [kind("", "ConfigMap")]);
    let failures = &found.failed[..];
    assert!(
        matches!(
            failures,
            [(_, ClusterError::Server { .. }), (_, ClusterError::TimedOut { .. })]
        ),
        "{failures:?}"
    );
}

#[tokio::test]
async fn a_failing_conversion_webhook_is_given_up_on_with_the_servers_reason() {
    for refusal in [
        Reply::Refuse(500, "conversion webhook for example.com/v1 failed"),
        Reply::Refuse(
            429,
            "storage is (re)initializing: conversion webhook for example.com/v1 failed",
        ),
    ] {
        let api = FakeApi::playing([refusal]);
        let error = config_maps(&api).await.unwrap_err().to_string();
        assert!(
            error.contains("conversion webhook for example.com/v1 failed"),
            "{error}"
        );
        assert!(api.asked().len() <= 4);
    }
}

#[tokio::test]
async fn throttling_is_waited_out() {
    let api = FakeApi::playing([Reply::Throttle(1), Reply::Throttle(1), page(&["a"], "")]);
    assert_eq!(names(&config_maps(&api).await.unwrap()), ["a"]);
}

#[tokio::test]
async fn a_retry_after_too_long_to_wait_for_is_not_cut_short() {
    let api = FakeApi::playing([Reply::Throttle(u64::MAX), page(&["a"], "")]);
    assert!(matches!(config_maps(&api).await, Err(ClusterError::Throttled { .. })));
    assert_eq!(api.asked().len(), 1);
}

#[tokio::test]
async fn an_expired_continue_token_restarts_the_list() {
    let expired = Reply::Refuse(410, "the continue parameter is too old");
    let api = FakeApi::playing([page(&["a", "b"], "old"), expired, page(&["b"], "new"), page(&["c"], "")]);
    assert_eq!(names(&config_maps(&api).await.unwrap()), ["b", "c"]);
    let asked = api.asked();
    let tokens: Vec<_> = asked.iter().map(|asked| asked.query("continue")).collect();
    assert_eq!(tokens, [None, Some("old"), None, Some("new")]);
}

#[tokio::test]
async fn a_list_that_always_expires_is_an_error() {
    let api = FakeApi::answering(|asked| match asked.query("continue") {
        None => page(&["a"], "next"),
        Some(_) => Reply::Refuse(410, "too old"),
    });
    assert!(matches!(config_maps(&api).await, Err(ClusterError::Expired { .. })));
}

#[tokio::test]
async fn a_stalled_connection_is_replaced_once() {
    let config_map = kind("", "ConfigMap");
    let api = FakeApi::playing([Reply::StallInBody, page(&["a"], ""), Reply::Stall]);
    let cluster = api.open_impatiently().await;
    assert_eq!(
        names(&cluster.list(&config_map, None, None, Depth::Whole).await.unwrap()),
        ["a"]
    );
    let error = cluster.list(&config_map, None, None, Depth::Whole).await.unwrap_err();
    assert!(error.to_string().contains("raise --request-timeout"), "{error}");
}

#[tokio::test]
async fn a_list_goes_on_after_a_server_restart() {
    let api = FakeApi::playing([
        page(&["a"], "next"),
        Reply::CutShort(list(&["b", "c"], "")),
        Reply::HangUp,
        Reply::Refuse(503, "starting"),
        Reply::Refuse(403, "roles are not loaded yet"),
        page(&["b", "c"], ""),
    ]);
    assert_eq!(names(&config_maps(&api).await.unwrap()), ["a", "b", "c"]);
}

#[tokio::test]
async fn a_kind_deleted_midway_gives_no_partial_list() {
    let api = FakeApi::playing([page(&["a"], "next"), Reply::Text(404, "404 page not found")]);
    assert!(config_maps(&api).await.unwrap_err().is_gone());
}

#[tokio::test]
async fn a_deleted_object_is_none_and_its_name_is_encoded() {
    let api = FakeApi::playing([Reply::Refuse(404, "not found")]);
    let role = kind("rbac.authorization.k8s.io", "ClusterRole");
    assert!(api.open().await.get(&role, "", "system:a b?c").await.unwrap().is_none());
    assert_eq!(
        api.asked()[0].url,
        "/apis/rbac.authorization.k8s.io/v1/clusterroles/system%3Aa%20b%3Fc"
    );
}

#[tokio::test]
async fn a_forbidden_list_is_reported_at_once_on_one_harmless_line() {
    let api = FakeApi::playing([Reply::Refuse(403, "no \u{1b}[2Jentry\nsecond line")]);
    let error = config_maps(&api).await.unwrap_err();
    assert!(error.is_forbidden());
    assert!(error.to_string().contains("configmaps in shop"), "{error}");
    assert!(!error.to_string().contains(char::is_control), "{error}");
    assert_eq!(api.asked().len(), 1);
}

#[tokio::test]
async fn a_strange_answer_is_an_error_that_does_not_quote_it() {
    for reply in [
        Reply::Json(json!({ "items": ["hunter2"] })),
        Reply::Json(json!({ "items": [{ "data": "hunter2" }] })),
        Reply::Json(json!({ "hello": "hunter2" })),
        Reply::Text(200, "<html>hunter2</html>"),
        Reply::Text(400, r#"{"message": "hunter2"}"#),
    ] {
        let error = config_maps(&FakeApi::playing([reply])).await.unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error:?}");
    }
}

#[tokio::test]
async fn a_count_pages_only_where_the_server_does_not_say_how_many_remain() {
    let mut counted = list(&["a"], "next");
    counted["metadata"]["remainingItemCount"] = 41.into();
    let api = FakeApi::playing([
        Reply::Json(counted),
        page(&["a"], "next"),
        page(&["a", "b"], "next"),
        page(&["c"], ""),
    ]);
    let cluster = api.open().await;
    assert_eq!(cluster.count(&kind("", "Secret"), None).await.unwrap(), 42);
    assert_eq!(cluster.count(&kind("", "Secret"), None).await.unwrap(), 3);
    for asked in api.asked() {
        assert!(asked.header("accept").unwrap().contains("PartialObjectMetadataList"));
        assert!(!asked.header("accept-encoding").unwrap_or_default().contains("gzip"));
    }
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    // Bound, so that nothing else takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let server = format!("http://{}", socket.local_addr().unwrap());
    let file = kubeconfig(json!({ "server": server }), json!({}));
    let error = connection(&file).open().await.unwrap().kinds().await.unwrap_err();
    assert!(
        error.to_string().starts_with(&format!("cannot reach {server} (")),
        "{error}"
    );
}
