//! A release holds on what people have: lists with credentials, CRDs that others need, and a registry with a login.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{ControlPlane, LANDFALL, Run, edit, files_in, has_program, reported, succeeded, write_chart};

const LISTS: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: lists}
data:
  env: '{{ range .Values.env }}{{ .name }}={{ .value }} {{ end }}'
  sizes: "{{ range .Values.disks }}{{ .name }}={{ .bytes }} {{ end }}"
  login: {{ .Values.login.password | quote }}
"#;

const LIST_VALUES: &str = r#"
env: [{name: BANNER, value: "${welcome}"}, {name: DB_PASSWORD, value: 'canary,"7f3k9Qz2'}]
disks: [{name: logs}, {name: data}]
login: {password: 'canary,a=b\c'}
"#;

#[test]
fn a_value_stays_with_its_item_when_another_is_inserted() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (chart, folder) = (&scratch.path().join("chart"), &scratch.path().join("tf"));
    write_chart(chart, "lists", &[("templates/all.yaml", LISTS)]);
    fs::write(scratch.path().join("mine.yaml"), LIST_VALUES).unwrap();
    let home = scratch.path().display();
    plane.helm(&format!(
        "install lists {home}/chart -f {home}/mine.yaml --set disks[1].bytes=10485760"
    ));

    plane.landfall("export --releases --strict -o {}", folder).exits(0);
    plane.landfall("adopt --yes {}", folder).exits(0);
    plane.plan_is_empty(folder);
    succeeded(plane.terraform(folder, &["fmt", "-check", "-diff"]));
    plane.landfall("export -o {}", folder).exits(0).says("Nothing changed");

    let insert =
        |file: &str, before: &str, item: &str| edit(&folder.join(file), before, &format!("{item}\n  {before}"));
    insert(
        "values/lists.template.yaml",
        "- name: BANNER",
        "- {name: REGION, value: north}",
    );
    insert("values/lists.yaml", "- name: logs", "- {name: cache, bytes: 2097152}");
    succeeded(plane.terraform(folder, &["apply", "-auto-approve"]));
    let data = &plane.get_json(&["configmap/lists"])["data"];
    assert_eq!(
        data["env"],
        r#"REGION=north BANNER=${welcome} DB_PASSWORD=canary,"7f3k9Qz2 "#
    );
    assert_eq!(data["sizes"], "cache=2097152 logs= data=10485760 ");
    assert_eq!(data["login"], r"canary,a=b\c");
}

fn crd(kind: &str) -> String {
    let plural = kind.to_lowercase() + "s";
    let schema =
        "{openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {a: {type: string}}}}}}";
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: {plural}.example.com}}\n\
         spec: {{group: example.com, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, \
         versions: [{{name: v1, served: true, storage: true, schema: {schema}}}]}}\n"
    )
}

fn instance(kind: &str) -> String {
    format!(
        "---\n{{apiVersion: example.com/v1, kind: {kind}, metadata: {{name: one, namespace: default}}, spec: {{a: b}}}}\n"
    )
}

#[test]
fn a_folder_whose_releases_install_crds_rebuilds_from_nothing() {
    let Some([plane, empty]) = ControlPlane::start_several() else {
        return;
    };
    let scratch = tempdir().unwrap();
    let (home, folder) = (scratch.path(), &scratch.path().join("tf"));
    write_chart(
        &home.join("folder"),
        "folder",
        &[("crds/probe.yaml", &crd("Probe")), ("templates/a.yaml", "")],
    );
    write_chart(
        &home.join("templated"),
        "templated",
        &[("templates/rule.yaml", &crd("Rule"))],
    );
    write_chart(&home.join("base"), "base", &[("templates/gate.yaml", &crd("Gate"))]);
    write_chart(&home.join("app"), "app", &[("templates/gate.yaml", &instance("Gate"))]);
    plane.kubectl_line("create namespace operators");
    for name in ["folder", "templated", "base", "app"] {
        plane.helm(&format!(
            "install {name} {} --namespace operators",
            home.join(name).display()
        ));
    }
    plane.apply(&(instance("Probe") + &instance("Rule")));

    // The operators' namespace comes first, before anything shows that their CRDs are needed.
    let run = plane.landfall("export -n operators --releases -o {}", folder).exits(0);
    let later = plane.landfall("export -n default -o {}", folder).exits(0);
    assert!(!(run.stderr + &later.stderr).contains("-target"));
    let files = files_in(folder);
    plane.landfall("export -o {}", folder).exits(0);
    assert_eq!(files_in(folder), files);
    assert_eq!(
        files["crds/operators.tf"].matches("resource \"helm_release\"").count(),
        2
    );
    assert!(files["operators.tf"].contains("depends_on") && files["landfall.yaml"].contains("version: 3"));

    fs::remove_file(folder.join("imports.tf")).unwrap();
    empty.apply_export(folder);
    assert_eq!(
        empty
            .kubectl_line("get probes,rules,gates --output=name")
            .lines()
            .count(),
        3
    );
}

const CHECKSUM: [(&str, &str); 3] = [
    ("values.yaml", "config: {proxy: null}\n"),
    (
        "templates/secret.yaml",
        r#"{{- $old := lookup "v1" "Secret" .Release.Namespace "web" }}
apiVersion: v1
kind: Secret
metadata: {name: web}
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 20 | b64enc }}{{ end }}
"#,
    ),
    (
        "templates/web.yaml",
        r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        checksum/secret: {{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum }}
    spec: {containers: [{name: web, image: "web:1"}]}
"#,
    ),
];

#[test]
fn a_finding_names_its_cause_and_a_faulty_provider_is_refused() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (chart, folder) = (&scratch.path().join("chart"), &scratch.path().join("tf"));
    write_chart(chart, "web", &CHECKSUM);
    plane.helm(&format!("install web {}", chart.display()));
    let run = plane.landfall("export --releases --strict -o {}", folder).exits(0);
    let run = run.says("checksum/secret of Deployment web, which rolls the pods of Deployment web");
    run.says("made by Helm 4.2.0, and the provider's Helm 3.18 may render the nulls");

    let lock = "provider \"example.com/hashicorp/helm\" {\n  version = \"3.0.1\"\n}\n";
    fs::write(folder.join(".terraform.lock.hcl"), lock).unwrap();
    plane
        .landfall("export -o {}", folder)
        .exits(1)
        .says("holds the helm provider at 3.0.1");
}

/// Docker's registry on loopback, with TLS and the login `reader:opensesame`.
struct Registry {
    server: Child,
    host: String,
}

impl Registry {
    fn start(plane: &ControlPlane, home: &Path) -> Self {
        let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=registry \
                           -addext subjectAltName=IP:127.0.0.1 -days 1";
        Run::of(
            plane
                .command("openssl")
                .args(certificate.split_whitespace())
                .current_dir(home),
            b"",
        )
        .exits(0);
        let hashing = "login: {{ htpasswd \"reader\" \"opensesame\" }}\n";
        write_chart(&home.join("hash"), "hash", &[("templates/login.yaml", hashing)]);
        let printed = plane.helm(&format!("template {}", home.join("hash").display()));
        let login = printed.split_once("login: ").expect("a hash").1.trim();
        fs::write(home.join("htpasswd"), login).expect("a writable folder");

        let host = TcpListener::bind("127.0.0.1:0")
            .and_then(|it| it.local_addr())
            .expect("a free port")
            .to_string();
        let config = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: stored}}}}\nauth: {{htpasswd: {{realm: charts, path: htpasswd}}}}\n\
             http: {{addr: '{host}', tls: {{certificate: cert.pem, key: key.pem}}}}\n"
        );
        fs::write(home.join("registry.yaml"), config).expect("a writable folder");
        let mut command = plane.command("docker-registry");
        command.args(["serve", "registry.yaml"]).current_dir(home);
        let server = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("the registry starts");
        let registry = Self { server, host };
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(100));
            TcpStream::connect(&registry.host).is_ok()
        };
        assert!((0..300).any(is_up), "the registry does not listen");
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

fn codes(report: &Value) -> Vec<&str> {
    let findings = reported(report, "Release.helm.sh/default/app")["findings"].as_array();
    findings
        .into_iter()
        .flatten()
        .filter_map(|it| it["code"].as_str())
        .collect()
}

#[test]
fn a_release_from_a_registry_with_a_login_is_adopted_edited_and_rebuilt() {
    if !has_program("docker-registry") {
        return;
    }
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (home, folder) = (scratch.path(), &scratch.path().join("tf"));
    let registry = Registry::start(&plane, home);
    let run = |program: &str, words: &str| {
        let mut command = plane.command(program);
        command.env("SSL_CERT_FILE", home.join("cert.pem")).current_dir(home);
        Run::of(command.args(words.replace("HOST", &registry.host).split(' ')), b"")
    };
    let log_in = || run("helm", "registry login HOST --username reader --password opensesame").exits(0);
    let note = || plane.get_json(&["configmap/app"])["data"]["note"].clone();
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {note: {{ quote .Values.note }}}}\n";
    write_chart(&home.join("app"), "app", &[("templates/app.yaml", template)]);
    run("helm", "package app").exits(0);
    log_in();
    // The last two parts of its reference are both the chart's name.
    run("helm", "push app-1.0.0.tgz oci://HOST/app").exits(0);
    run(
        "helm",
        "install app oci://HOST/app/app --version 1.0.0 --set note=before-edit",
    )
    .exits(0);

    run("helm", "registry logout HOST").exits(0);
    let export = "export --releases --chart default/app=oci://HOST/app/app --report - -o tf";
    assert_eq!(
        codes(&run(LANDFALL, export).exits(3).says("helm registry login").json()),
        ["chart-login"]
    );
    log_in();
    assert_eq!(codes(&run(LANDFALL, export).exits(0).json()), [""; 0]);
    for again in ["export -o tf", export, "export -o tf"] {
        run(LANDFALL, again).exits(0).says("Nothing changed");
    }

    run(LANDFALL, "adopt --yes tf").exits(0);
    run("terraform", "-chdir=tf plan -detailed-exitcode").exits(0);
    assert_eq!(plane.helm("history app --output json").matches("revision").count(), 1);
    edit(&folder.join("values/app.yaml"), "before-edit", "after-edit");
    run("terraform", "-chdir=tf apply -auto-approve").exits(0);
    assert_eq!(note(), "after-edit");

    plane.helm("uninstall app");
    fs::remove_file(folder.join("terraform.tfstate")).unwrap();
    run("terraform", "-chdir=tf apply -auto-approve").exits(0);
    assert_eq!(note(), "after-edit");

    // Some publishers tag a chart otherwise than its version is spelt.
    write_chart(&home.join("tagged"), "tagged", &[]);
    edit(&home.join("tagged/Chart.yaml"), "1.0.0", "v1.2.3");
    run("helm", "package tagged").exits(0);
    run("helm", "push tagged-v1.2.3.tgz oci://HOST/charts").exits(0);
    let tags = home.join("stored/docker/registry/v2/repositories/charts/tagged/_manifests/tags");
    fs::rename(tags.join("v1.2.3"), tags.join("1.2.3")).unwrap();
    run("helm", "install tagged oci://HOST/charts/tagged:1.2.3").exits(0);
    let export = "export --releases --chart default/tagged=oci://HOST/charts/tagged:1.2.3 -o tf";
    run(LANDFALL, export).exits(0);
    run(LANDFALL, "adopt --yes tf").exits(0).says("Adopted 1 release");
    run("terraform", "-chdir=tf plan -detailed-exitcode").exits(0);
}
