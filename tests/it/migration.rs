//! Whole migrations on a real control plane: exporting again, other tools, controllers and narrow rights.

use std::fs;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::contract::assert_has_fields;
use crate::support::{ControlPlane, LANDFALL, Run, edit, files_in, landfall, project_file, reported, succeeded};

fn shop() -> Option<ControlPlane> {
    let plane = ControlPlane::start()?;
    plane.apply(&fs::read_to_string(project_file("demo/shop.yaml")).expect("the sample"));
    Some(plane)
}

fn reason<'a>(entry: &'a Value, field: &str) -> Option<&'a str> {
    entry["omitted"]
        .as_array()?
        .iter()
        .find(|omission| omission["field"] == field)?["reason"]
        .as_str()
}

const WEB: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:1", envFrom: [{configMapRef: {name: web}}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {colour: red, size: small}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{name: a, port: 80}, {name: b, port: 81, nodePort: 30081}]}
"#;

#[test]
fn a_folder_survives_edits_drift_a_rename_and_a_change_of_form() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(WEB);
    let scratch = tempdir().unwrap();
    let (folder, file) = (scratch.path(), scratch.path().join("default.tf"));
    let report = plane.landfall("export --report - -o {}", folder).exits(0).json();
    let uids = || {
        plane
            .snapshot(&report)
            .into_values()
            .map(|object| object["metadata"]["uid"].clone())
            .collect::<Vec<_>>()
    };
    let uids_before = uids();
    plane.adopt(folder);
    plane.landfall("diff -o {}", folder).exits(0);

    edit(&file, "\"red\"", "\"blue\" # calmer");
    assert!(
        plane
            .landfall("verify {}", folder)
            .exits(3)
            .stdout
            .contains("ConfigMap/default/web would change: data.colour")
    );
    plane.kubectl_line(r#"patch configmap web -p {"data":{"size":"large"}}"#);
    assert!(
        plane
            .landfall("diff -o {}", folder)
            .exits(3)
            .stdout
            .contains("+    size   = \"large\"")
    );
    plane.landfall("export -o {}", folder).exits(0);
    assert!(
        fs::read_to_string(&file)
            .unwrap()
            .contains("colour = \"blue\" # calmer\n    size   = \"large\"")
    );
    plane.adopt(folder);
    plane.landfall("export -o {}", folder).exits(0);

    edit(
        &folder.join("landfall.yaml"),
        "decisions: {}",
        "decisions: {objects: {ConfigMap/default/web: {label: look}, Deployment.apps/default/web: {restart: true}}}",
    );
    plane
        .landfall("export -o {}", folder)
        .exits(0)
        .says("restarts the pods");
    plane.adopt(folder);
    let typed = files_in(folder);
    plane.landfall("export -o {}", folder).exits(0);
    assert_eq!(
        files_in(folder),
        typed,
        "the provider's defaults leaked into the export"
    );

    edit(
        &folder.join("landfall.yaml"),
        "label: look",
        "label: look\n      form: manifest",
    );
    plane.kubectl_line("delete service web");
    plane
        .landfall("diff -o {}", folder)
        .exits(3)
        .says("would create it again");
    plane.apply(&WEB[WEB.rfind("---").unwrap()..].replace("30081", "30082"));
    plane
        .landfall("export --exclude service --forget -o {}", folder)
        .exits(0)
        .says("removed block");
    plane.adopt(folder);
    assert!(
        fs::read_to_string(&file)
            .unwrap()
            .contains("kubernetes_manifest.look.manifest.metadata.name")
    );
    assert_eq!(
        plane.get_json(&["configmap/web"])["data"],
        json!({"colour": "blue", "size": "large"})
    );
    assert_eq!(uids()[..2], uids_before[..2]);
    plane.kubectl_line("get service web");
}

#[test]
fn letting_go_of_an_object_never_destroys_it_and_lasts() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(WEB);
    let scratch = tempdir().unwrap();
    let (folder, file) = (scratch.path(), scratch.path().join("default.tf"));
    plane.landfall("export configmaps services -o {}", folder).exits(0);
    plane.adopt(folder);
    let text = fs::read_to_string(&file).unwrap();
    fs::write(&file, &text[text.find("resource \"kubernetes_service_v1\"").unwrap()..]).unwrap();
    plane
        .landfall("export configmaps --exclude configmap/web -o {}", folder)
        .exits(0)
        .says("would destroy it");
    plane
        .landfall("export configmaps --exclude configmap/web --forget -o {}", folder)
        .exits(0);
    plane.landfall("export -o {}", folder).exits(0).says("Nothing changed");
    plane.adopt(folder);
    plane.kubectl_line("get configmap web");
}

#[test]
fn cleaning_holds_however_an_object_was_made() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let source = scratch.path().join("web.yaml");
    for (namespace, verb, port) in [
        ("client", "apply", "30001"),
        ("server", "apply --server-side", "30002"),
        ("create", "create", "30003"),
        ("bare", "create", "30004"),
    ] {
        fs::write(&source, WEB.replace("30081", port)).unwrap();
        plane.kubectl_line(&format!("create namespace {namespace}"));
        plane.kubectl_line(&format!("{verb} -n {namespace} -f {}", source.display()));
    }
    plane.kubectl_line(
        r#"patch -n bare deployment/web service/web --type=merge -p {"metadata":{"managedFields":[{}]}}"#,
    );
    plane.kubectl_line(r#"patch -n create deployment/web -p {"spec":{"revisionHistoryLimit":3}}"#);
    plane.kubectl_line(r#"patch -n create deployment/web -p {"spec":{"revisionHistoryLimit":10}}"#);
    plane.kubectl_line("annotate -n client service/web example.com/address=x --field-manager=balancer-controller");
    plane.kubectl_line("annotate -n client service/web example.com/team=x");

    plane.kubectl_line("create configmap operated -n client --from-literal=a=b --field-manager=manager");
    plane.kubectl_line("annotate configmap operated -n client example.com/team=x");

    let report = plane
        .landfall("export -A --report - -o {}", &scratch.path().join("out"))
        .exits(0)
        .json();
    for namespace in ["client", "server", "create", "bare"] {
        let deployment = reported(&report, &format!("Deployment.apps/{namespace}/web"));
        let service = reported(&report, &format!("Service/{namespace}/web"));
        let was_declared = matches!(namespace, "client" | "server");
        assert_eq!(
            reason(deployment, "spec.replicas"),
            (!was_declared).then_some("default"),
            "{namespace}"
        );
        assert_eq!(
            reason(deployment, "spec.revisionHistoryLimit"),
            (namespace != "create").then_some("default"),
            "{namespace}"
        );
        assert_eq!(reason(deployment, "spec.strategy"), Some("default"), "{namespace}");
        assert_eq!(reason(service, "spec.clusterIP"), Some("allocated"), "{namespace}");
        assert_eq!(
            reason(service, "spec.ports[0].nodePort"),
            Some("allocated"),
            "{namespace}"
        );
        assert_eq!(
            reason(service, "spec.ports[1].nodePort"),
            (namespace == "bare").then_some("allocated"),
            "{namespace}"
        );
    }
    assert_eq!(reason(reported(&report, "ConfigMap/client/operated"), "data.a"), None);
    let service = reported(&report, "Service/client/web");
    assert_eq!(
        reason(service, r#"metadata.annotations["example.com/address"]"#),
        Some("controller")
    );
    assert_eq!(reason(service, r#"metadata.annotations["example.com/team"]"#), None);
}

#[test]
fn a_helm_release_is_skipped_until_it_is_asked_for_and_then_adopted_as_it_is() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (chart, folder) = (scratch.path().join("chart"), scratch.path().join("out"));
    fs::create_dir_all(chart.join("templates")).unwrap();
    fs::write(chart.join("Chart.yaml"), "apiVersion: v2\nname: web\nversion: 1.0.0\n").unwrap();
    fs::write(
        chart.join("templates/web.yaml"),
        WEB.replace("red", "{{ .Release.Name }}")
            .replace("{colour: {{ .Release.Name }},", "{colour: \"{{ .Release.Name }}\","),
    )
    .unwrap();
    let helm = |arguments: &[&str]| {
        succeeded(
            plane
                .command("helm")
                .env("HELM_CACHE_HOME", scratch.path())
                .args(arguments)
                .arg(&chart)
                .output()
                .unwrap(),
        )
    };
    helm(&["install", "site"]);
    succeeded(
        plane
            .command("kubectl")
            .env("KUBE_EDITOR", "sed -i.bak s/small/edited/")
            .args(["edit", "configmap/web"])
            .output()
            .unwrap(),
    );
    plane.kubectl_line("scale deployment/web --replicas=3");
    plane.kubectl_line("annotate service/web example.com/team=front");

    plane
        .landfall("export -o {}", &folder)
        .exits(0)
        .says("No objects")
        .says("Skipped 3 managed");
    let report = plane
        .landfall("export --include managed --strict --report - -o {}", &folder)
        .exits(0)
        .says("Helm release default/site")
        .json();
    let hcl = fs::read_to_string(folder.join("default.tf")).unwrap();
    assert!(
        ["\"edited\"", "replicas = 3", "\"front\""]
            .iter()
            .all(|change| hcl.contains(change)),
        "{hcl}"
    );
    let before = plane.snapshot(&report);
    plane.adopt(&folder);
    assert_eq!(plane.snapshot(&report), before);

    plane.kubectl_line("create namespace rendered");
    let rendered = scratch.path().join("rendered");
    landfall(
        "convert -n rendered -o {}",
        &rendered,
        helm(&["template", "site"]).replace("30081", "30082"),
    )
    .exits(0);
    assert_eq!(plane.apply_export(&rendered), ["create"; 3]);

    let dumped = scratch.path().join("dumped");
    let report = landfall(
        "convert --import --report - -o {}",
        &dumped,
        plane.kubectl_line("get all -n rendered -o yaml"),
    )
    .exits(0)
    .json();
    let before = plane.snapshot(&report);
    plane.adopt(&dumped);
    assert_eq!((before.len(), plane.snapshot(&report)), (2, before));
}

#[test]
fn terraform_does_not_fight_an_autoscaler_or_a_ca_injector() {
    let Some(plane) = ControlPlane::start() else { return };
    let webhook = "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: check}\nwebhooks:\n  - {name: check.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: web, namespace: default}}}\n";
    plane.apply(&format!("{WEB}---\n{webhook}"));
    plane.kubectl_line("autoscale deployment/web --max=9");
    let inject = |bundle: &str| {
        plane.kubectl_line(&format!(
                r#"patch validatingwebhookconfiguration/check --field-manager=cainjector --type=json -p [{{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"{bundle}"}}]"#
            ),
        )
    };
    inject("Zmlyc3Q=");
    for (flags, replicas, bundle) in [("--allow-restart", 4, "c2Vjb25k"), ("--forms manifest", 6, "dGhpcmQ=")] {
        let folder = tempdir().unwrap();
        plane
            .landfall(&format!("export -A {flags} -o {{}}"), folder.path())
            .exits(0);
        plane.adopt(folder.path());
        plane.kubectl_line(&format!(
                r#"patch deployment/web --subresource=scale --field-manager=kube-controller-manager --type=merge -p {{"spec":{{"replicas":{replicas}}}}}"#
            ),
        );
        inject(bundle);
        plane.plan_is_empty(folder.path());
        plane.landfall("diff -o {}", folder.path()).exits(0);
    }
}

#[test]
fn a_narrow_account_exports_what_it_can_and_says_what_it_cannot() {
    let Some(plane) = shop() else { return };
    plane.kubectl_line("create role reader -n shop --verb=get,list --resource=deployments,configmaps,promotions");
    plane.kubectl_line("create rolebinding reader -n shop --role=reader --user=alice");
    let (kubeconfig, scratch) = (
        plane.kubeconfig_for(json!({"token": plane.token("alice")})),
        tempdir().unwrap(),
    );
    let as_alice = |words: &str| {
        plane.landfall(
            &format!("{words} --kubeconfig {} -o {{}}", kubeconfig.path().display()),
            scratch.path(),
        )
    };

    as_alice("export -n shop --strict").exits(3).says("Nothing was written");
    assert!(files_in(scratch.path()).is_empty());
    let report = as_alice("export -n shop --allow-restart --report -")
        .exits(3)
        .says("partial")
        .says("secrets in shop")
        .json();
    assert!(
        report["unreadable"]
            .as_array()
            .unwrap()
            .iter()
            .any(|unread| unread["what"] == "services in shop")
    );
    for entry in report["objects"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["kind"] != "ConfigMap")
    {
        assert!(
            entry["findings"]
                .as_array()
                .unwrap()
                .iter()
                .any(|finding| finding["code"] == "unreadable"),
            "{entry:#}"
        );
    }
    as_alice("diff").exits(3).says("No drift was found");
    plane.landfall("export services -n shop -o {}", scratch.path()).exits(0);
    as_alice("diff").exits(3);
    as_alice("export -n kube-system").exits(1).says("forbidden");
}

#[test]
fn a_dead_aggregated_api_is_named_and_the_rest_goes_on() {
    let Some(plane) = ControlPlane::start() else { return };
    let dead = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.dead.example.com}\nspec: {group: dead.example.com, version: v1, groupPriorityMinimum: 9, versionPriority: 9, service: {name: absent, namespace: default}}\n";
    plane.apply(&format!("{WEB}---\n{dead}"));
    plane.kubectl_line("wait --for=condition=Available=false apiservice/v1.dead.example.com");
    let scratch = tempdir().unwrap();
    plane
        .landfall("export --strict -o {}", scratch.path())
        .exits(3)
        .says("could not read dead.example.com/v1");
    plane
        .landfall("export -o {}", scratch.path())
        .exits(3)
        .says("3 objects")
        .says("partial");
    plane
        .landfall("export --strict --exclude *.dead.example.com -o {}", scratch.path())
        .exits(0);
    plane
        .landfall("export -n nowhere -o {}", scratch.path())
        .says("no namespace/nowhere");
}

#[test]
fn landfall_only_ever_reads_and_shows_no_secret() {
    let Some(plane) = shop() else { return };
    plane.kubectl_line("create secret generic planted -n shop --from-literal=key=needle-4217 --save-config");
    let scratch = tempdir().unwrap();
    let mut runs = vec![
        plane
            .landfall(
                "export -A --include managed --accept daemonsets/* --report - -o {}",
                scratch.path(),
            )
            .exits(0),
    ];
    plane.kubectl_line(r#"patch secret planted -n shop -p {"stringData":{"other":"needle-4217"}}"#);
    runs.extend(
        ["diff -o {}", "diff --json -o {}", "verify --json {}"]
            .map(|words| plane.landfall(words, scratch.path()).exits(3)),
    );
    assert_has_fields(&runs[2].json(), "version changed files conflicts departed unreadable");
    assert_has_fields(&runs[2].json()["files"][0], "path change diff");
    assert_has_fields(&runs[3].json(), "version ok objects");
    assert_has_fields(
        &runs[3].json()["objects"][0],
        "object root address verdict fields fault",
    );
    let mut files = files_in(scratch.path());
    assert!(files.remove("secrets.auto.tfvars").unwrap().contains("needle-4217"));
    for text in files
        .values()
        .chain(runs.iter().flat_map(|run| [&run.stdout, &run.stderr]))
    {
        assert!(
            !text.contains("needle-4217") && !text.contains("bmVlZGxlLTQyMTc"),
            "{text}"
        );
    }
    let requests = plane.landfall_requests();
    assert!(requests.len() > 100);
    assert!(
        requests
            .iter()
            .all(|event| event["verb"] == "get" || event["verb"] == "list")
    );
}

#[test]
fn another_cluster_needs_a_confirmation() {
    let Some([first, second]) = ControlPlane::start_several() else {
        return;
    };
    let scratch = tempdir().unwrap();
    [&first, &second].iter().for_each(|plane| plane.apply(WEB));
    first
        .landfall("export configmap/web -o {}", scratch.path())
        .exits(0)
        .says("1 object");
    first
        .landfall("export configmap/absent -o {}", scratch.path())
        .exits(1)
        .says("no configmap/absent");
    first
        .landfall("export gadgets -o {}", scratch.path())
        .exits(1)
        .says("no kind `gadgets`");
    second
        .landfall("export -o {}", scratch.path())
        .exits(1)
        .says("--switch-cluster");
    second
        .landfall("export --switch-cluster -o {}", scratch.path())
        .exits(0);
    let local = &files_in(scratch.path())["kubeconfig_override.tf"];
    assert!(local.contains(second.kubeconfig().to_str().unwrap()), "{local}");
}

#[test]
fn a_missing_kubeconfig_and_an_unreachable_cluster_get_one_sentence() {
    let scratch = tempdir().unwrap();
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let closed = crate::support::kubeconfig(json!({"server": format!("http://{port}")}), json!({}));
    let unreachable = Run::of(
        crate::support::isolated(LANDFALL)
            .arg("--kubeconfig")
            .arg(closed.path())
            .args(["export", "-o"])
            .arg(scratch.path()),
        b"",
    );
    for run in [
        landfall("export -o {}", scratch.path(), "").says("--kubeconfig"),
        unreachable.says("cannot reach"),
    ] {
        assert_eq!(run.exits(1).stderr.lines().count(), 1);
    }
}
