//! Helm releases as `helm_release`: with real Helm and Terraform, a repository on loopback, and on the screen.

use std::fs;
use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::screen_driver::{ESC, Screen, sample};
use crate::support::fake_api::{FakeApi, Reply};
use crate::support::{
    ControlPlane, LANDFALL, Run, assert_is_private, edit, files_in, project_file, reported, succeeded, write_chart,
};

/// The start of the password in `umbrella.values.yaml`.
const CANARY: &str = "canary";

impl ControlPlane {
    #[track_caller]
    pub fn helm(&self, words: &str) -> String {
        let mut helm = self.command("helm");
        helm.args(words.split_whitespace())
            .current_dir(project_file("tests/charts"));
        Run::of(&mut helm, b"").exits(0).stdout
    }

    /// Serves the charts as the repository `loopback`, for as long as the folder is kept.
    fn serve_charts(&self) -> TempDir {
        let folder = tempdir().expect("a temporary folder");
        let served = folder.path().to_owned();
        let server = FakeApi::answering(move |asked| Reply::File(served.join(&asked.url[1..])));
        let path = folder.path().display();
        self.helm(&format!("package plain restless umbrella --destination {path}"));
        self.helm(&format!("package plain --version 1.1.0 --destination {path}"));
        self.helm(&format!("repo index {path}"));
        self.helm(&format!("repo add loopback http://{}", server.address));
        folder
    }

    /// Changes whenever anything of a release is written, and Helm's records are Secrets too.
    fn versions(&self) -> String {
        let columns = "--output=custom-columns=:.kind,:.metadata.name,:.metadata.uid,:.metadata.resourceVersion";
        let workloads = columns.replace("resourceVersion", "generation");
        self.kubectl(&["get", "secrets,configmaps,services", columns])
            + &self.kubectl(&["get", "deployments,statefulsets,jobs", &workloads])
    }
}

fn codes(report: &Value, release: &str) -> Vec<String> {
    let findings = &reported(report, &format!("Release.helm.sh/default/{release}"))["findings"];
    let findings = findings.as_array().expect("a list");
    findings
        .iter()
        .map(|it| it["code"].as_str().expect("a code").into())
        .collect()
}

#[track_caller]
fn without_the_password(run: Run) -> Run {
    assert!(!run.stdout.contains(CANARY) && !run.stderr.contains(CANARY), "{run:?}");
    run
}

#[test]
fn releases_are_adopted_without_an_upgrade_and_then_followed() {
    let Some(plane) = ControlPlane::start() else { return };
    let _repository = plane.serve_charts();
    plane.helm("install plain loopback/plain --version 1.0.0 -f plain.values.yaml --set maxBytes=10485760");
    // No pod runs here, so a hook would never end.
    plane.helm("install restless loopback/restless -f restless.values.yaml --no-hooks");
    plane.helm("install umbrella loopback/umbrella -f umbrella.values.yaml");
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let landfall = |words: &str| without_the_password(plane.landfall(words, folder));

    landfall("export -o {}/plain")
        .exits(0)
        .says("--releases takes each Helm release");
    fs::remove_dir_all(folder.join("plain")).ok();
    let report = landfall("export --releases --report - -o {}").exits(0).json();
    assert_eq!(report["objects"].as_array().unwrap().len(), 3, "{report:#}");
    assert_eq!(codes(&report, "plain"), ["chart-inferred"]);
    assert_eq!(
        codes(&report, "restless"),
        ["upgrade-regenerates", "upgrade-runs-hooks", "chart-inferred"]
    );
    assert_eq!(codes(&report, "umbrella"), ["upgrade-prints", "chart-inferred"]);
    let mut holding_it = files_in(folder);
    holding_it.retain(|_, text| text.contains(CANARY));
    assert_eq!(Vec::from_iter(holding_it.keys()), ["secrets.auto.tfvars"]);

    let before = plane.versions();
    let verified = landfall("verify {}").exits(3);
    assert_eq!(verified.stdout.matches("landfall adopt").count(), 3, "{verified:?}");
    let forgetful = plane.terraform(folder, &["apply", "-auto-approve"]);
    assert!(!forgetful.status.success());
    landfall("adopt {}").exits(1).says("nothing was adopted");
    landfall("adopt --yes {}").exits(0).says("Adopted 3 releases");
    let backups = fs::read_dir(folder.join(".landfall/backups")).unwrap().flatten();
    let backup = backups.map(|it| it.path()).find(|it| it.extension().is_some()).unwrap();
    assert_is_private(&backup);
    landfall("adopt --yes {}").exits(0).says("nothing to adopt");
    plane.plan_is_empty(folder);
    assert_eq!(plane.versions(), before);
    assert_eq!(landfall("coverage --json -o {}").json()["percent"], 100.0);

    // An edit of the values changes that value, and leaves the integer an integer.
    let manifest = plane.helm("get manifest plain");
    edit(&folder.join("values/plain.yaml"), "before-edit", "after-edit");
    succeeded(plane.terraform(folder, &["apply", "-auto-approve"]));
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let edited = manifest.replace("before-edit", "after-edit");
    assert_eq!(words(&plane.helm("get manifest plain")), words(&edited));

    plane.kubectl_line("scale deployment/plain --replicas=5");
    let diff = landfall("diff -o {}").exits(3).stdout;
    assert!(diff.contains("+  replicas: 5"), "{diff}");

    // Someone upgrades with Helm, and the folder follows without another upgrade.
    plane.helm("upgrade plain loopback/plain --version 1.1.0 --reuse-values --set replicas=5");
    let before = plane.versions();
    landfall("export -o {}").exits(0);
    assert!(files_in(folder)["default.tf"].contains(r#""1.1.0""#));
    landfall("adopt --yes {}").exits(0).says("Adopted 1 release.");
    plane.plan_is_empty(folder);
    assert_eq!(plane.versions(), before);
}

fn record(name: &str, packed: &[u8]) -> String {
    let labels = json!({"owner": "helm", "name": name, "status": "deployed", "version": "1"});
    let metadata = json!({"name": format!("sh.helm.release.v1.{name}.v1"), "labels": labels});
    let data = json!({"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(packed))});
    json!({"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "metadata": metadata, "data": data})
        .to_string()
}

fn state_of(folder: &Path) -> Option<String> {
    fs::read_to_string(folder.join("terraform.tfstate")).ok()
}

#[test]
fn what_cannot_be_adopted_is_named_and_leaves_the_state_alone() {
    let Some(plane) = ControlPlane::start() else { return };
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(&vec![b' '; 33 << 20]).unwrap();
    plane.apply(&record("huge", &packer.finish().unwrap()));
    plane.apply(&record("damaged", b"{not json"));
    plane.helm("install plain ./plain -f plain.values.yaml");
    plane.helm("install umbrella ./umbrella -f umbrella.values.yaml");
    let folder = tempdir().unwrap();
    let folder = folder.path();

    let export = plane.landfall("export --releases -o {}", folder);
    without_the_password(export)
        .says("unpacks to more than the limit of 32 MiB")
        .says("is damaged")
        .says("--chart default/umbrella=SOURCE");
    assert!(files_in(folder).contains_key("charts/plain/files/banner.txt"));
    let chart = project_file("tests/charts/umbrella");
    let naming = format!("export --chart default/umbrella={} -o {{}}", chart.display());
    plane.landfall(&naming, folder).says("2 Helm releases");
    let parent = tempdir().unwrap();
    let not_made_yet = parent.path().join("new/folder");
    let first = plane.landfall(&format!("{naming} --releases"), &not_made_yet);
    assert!(!first.says("2 Helm releases").stderr.contains("[unproven]"));

    let stranger = plane.kubeconfig_for(json!({"token": "not-a-token"}));
    let mut adopt = plane.command(crate::support::LANDFALL);
    adopt
        .args(["adopt", "--yes"])
        .arg(folder)
        .env("TF_VAR_kubeconfig_path", stranger.path());
    Run::of(&mut adopt, b"").exits(1).says("log in");
    assert_eq!(state_of(folder), None);

    // An edit before the adoption would be swallowed by it.
    edit(&folder.join("values/plain.yaml"), "before-edit", "after-edit");
    plane
        .landfall("adopt --yes {}", folder)
        .exits(3)
        .says("does not give the values that are installed")
        .says("Adopted 1 release.");
    assert!(!state_of(folder).unwrap().contains("\"plain\""));
}

#[test]
fn a_release_is_dissolved_only_once_every_member_is_adopted() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.helm("install plain ./plain");
    let folder = tempdir().unwrap();
    plane
        .landfall("export configmap/plain --include managed -o {}", folder.path())
        .exits(0);
    plane.adopt(folder.path());
    let partly = plane.landfall("handover {}", folder.path()).exits(3);
    let script = partly.says("Helm release default/plain still lists them").stdout;
    assert!(!script.contains("PATCH") && !script.contains("delete"));

    // A tool that only the config file knows of would install it again.
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &config,
        "tools: [{name: Deployer, marks: [{kind: Release, manager: helm}]}]\n",
    )
    .unwrap();
    plane
        .landfall("export all --include managed -o {}", folder.path())
        .exits(0);
    plane.adopt(folder.path());
    let mut handover = plane.command("env");
    handover.arg(format!("LANDFALL_CONFIG={}", config.path().display()));
    Run::of(handover.args([LANDFALL, "handover"]).arg(folder.path()), b"")
        .exits(3)
        .says("Helm's records of default/plain stay");

    // As kubectl does where a kuberc makes it ask, and nobody answers.
    let cancelling = r#"kubectl() { case "$*" in *" delete "*) ;; *) command kubectl "$@" ;; esac; }"#;
    let script = plane.landfall("handover {}", folder.path()).exits(0).stdout;
    let cancelled = plane.run_script(&format!("{cancelling}\n{script}")).exits(1);
    assert_eq!(cancelled.says("Helm still has records of default/plain").stdout, "");

    plane.run_script(&script).exits(0);
    plane.run_script(&script).exits(0);
    assert_eq!(plane.helm("list --short"), "");
    plane.kubectl_line("get deployment/plain service/plain configmap/plain");
}

#[test]
fn the_screen_lists_a_release_and_its_objects_and_saves_it() {
    let mut screen = Screen::of(sample());
    screen.press(":helm\n").shows("search").shows("1.4.0").shows("deployed");
    screen
        .resize(160, 45)
        .shows("helm_release")
        .lacks("fake-admin-password");
    screen.press("O").shows("Deployment").shows("Service").shows("Secret");
    screen.press(ESC).press(":helm\n w\n");
    assert!(screen.file("warehouse.tf").contains("resource \"helm_release\""));
    assert!(screen.file("values/search.yaml").contains("replicas: 2"));
    assert!(!screen.file("values/search.yaml").contains("fake-admin-password"));
    assert!(screen.file("secrets.auto.tfvars").contains("fake-admin-password"));
}

#[test]
fn what_could_not_be_asked_about_a_release_is_not_taken_for_fine() {
    let Some(plane) = ControlPlane::start() else { return };
    let chart = tempdir().unwrap();
    let template = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\n\
                    {{ if not (.Capabilities.APIVersions.Has \"apps/v1/Deployment\") }}{{ fail \"no API\" }}{{ end }}\
                    {{ if and .Release.IsInstall (not (lookup \"v1\" \"Namespace\" \"\" \"default\")) }}\
                    {{ fail \"needs its cluster\" }}{{ end }}\n";
    write_chart(chart.path(), "app", &[("templates/app.yaml", template)]);
    plane.helm(&format!("install app {}", chart.path().display()));
    plane.kubectl_line("create rolebinding narrow --clusterrole=cluster-admin --user=narrow");
    let export = |flags: &str| {
        let words = format!("export -n default --releases --as narrow {flags} -o {{}}");
        plane.landfall(&words, tempdir().unwrap().path())
    };
    let outside_k3s = export("")
        .says("Helm cannot render it for an empty cluster")
        .says("needs its cluster");
    assert!(!outside_k3s.stderr.contains("k3s"), "{}", outside_k3s.stderr);

    plane.apply(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: helmcharts.helm.cattle.io}, \
         spec: {group: helm.cattle.io, scope: Namespaced, names: {kind: HelmChart, plural: helmcharts}, \
         versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}",
    );
    export("--include managed").says("its HelmCharts could not be listed");
}
