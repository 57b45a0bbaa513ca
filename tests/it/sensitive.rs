//! A sensitive value reaches no committed file, no output and no pane, wherever it stands.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use landfall::internals::object::{items, text_of};
use tempfile::tempdir;

use crate::screen_driver::{Screen, cluster};
use crate::support::{ControlPlane, LANDFALL, Run, edit, files_in, isolated, landfall};

const FIRST: &str = "pl4ntedFirst";
const SECOND: &str = "pl4ntedSecond";

/// A Secret, and a copy of its value in each kind of place that can hold one.
fn planted(value: &str) -> String {
    let (encoded, login) = (
        BASE64_STANDARD.encode(value),
        BASE64_STANDARD.encode(format!("app:{value}")),
    );
    format!(
        r#"
apiVersion: v1
kind: Secret
metadata: {{name: db, labels: {{copy: {value}}}, annotations: {{example.com/copy: {value}}}}}
stringData: {{password: {value}, user: admin}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: settings, annotations: {{note: "see {value}"}}}}
data:
  mode: admin
  header: Basic {login}
  app.ini: "1\n2\n3\n4\n5\n6\n7\n8\nlicence {value}\n"
binaryData: {{raw: {encoded}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
        - {{name: app, image: 'app:1', args: [--licence, {value}], env: [{{name: URL, value: 'db://{value}/x'}}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{name: agent}}
spec:
  selector: {{matchLabels: {{app: agent}}}}
  template:
    metadata: {{labels: {{app: agent}}}}
    spec: {{containers: [{{name: app, image: 'app:1', command: [sh, -c, "echo\necho {value}"]}}]}}
"#
    )
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    // The middle of the base64, and a piece of the value that a narrow pane would not cut.
    let spellings = ["", "a", "app:xy"].map(|lead| BASE64_STANDARD.encode(format!("{lead}pl4nted")));
    let pieces = [&spellings[0][..8], &spellings[1][2..10], "4nted"];
    assert!(
        !pieces.iter().any(|piece| text.contains(piece)),
        "{place} has a planted value:\n{text}"
    );
}

#[track_caller]
fn assert_nothing_committed(folder: &Path) {
    for (path, text) in files_in(folder)
        .iter()
        .filter(|(path, _)| !path.ends_with("secrets.auto.tfvars"))
    {
        assert_clean(path, text);
    }
}

#[test]
fn a_planted_value_is_in_no_output_and_no_committed_file() {
    let Some(plane) = ControlPlane::start() else { return };
    plane.apply(&planted(FIRST));
    let scratch = tempdir().unwrap();
    let (folder, log) = (&scratch.path().join("tf"), scratch.path().join("log"));
    let run = |words: &str, code| {
        let run = plane
            .landfall(&format!("{words} --log {}", log.display()), folder)
            .exits(code);
        assert_clean(
            words,
            &(run.stdout.clone() + &run.stderr + &fs::read_to_string(&log).unwrap()),
        );
        assert_nothing_committed(folder);
        run
    };
    run(
        "export --forms typed,manifest,kubectl --extract-files --strict --report - -o {}",
        0,
    );
    assert!(
        fs::read_to_string(folder.join("default.tf"))
            .unwrap()
            .contains("\"admin\""),
        "a common word was hidden"
    );
    run("verify --server --json {}", 0);
    plane.adopt(folder);
    run("handover {}", 0);

    // The screen, with each object in both panes, in its diff and in the review.
    let mut screen = Screen::with(cluster(plane.kubeconfig()), |launch| launch.folder = folder.clone());
    screen.resize(200, 150);
    for (kind, name) in [
        ("secrets", "db"),
        ("configmaps", "settings"),
        ("deployments", "web"),
        ("daemonsets", "agent"),
    ] {
        screen.press(&format!(":{kind}\n")).wait_for(&format!("name: {name}"));
        assert_clean(kind, &screen.text());
        assert_clean(kind, &screen.press("d").wait_for("The block on disk").text());
        screen.press(crate::screen_driver::ESC);
    }
    screen.press("x").wait_for(FIRST).press("x");
    screen.press("w").wait_for("secrets.auto.tfvars");
    for _ in 0..16 {
        assert_clean("the review", &screen.press("j").text());
    }
    drop(screen);

    // The value changes in the cluster, and someone has edited a field that holds it.
    plane.apply(&planted(SECOND));
    edit(
        &folder.join("default.tf"),
        "var.config_map_settings_note",
        "var.secret_db[\"password\"]",
    );
    run("diff -o {}", 3);
    run("diff --json -o {}", 3);
    run("verify {}", 3);
    run("export configmap/settings --prefer disk --report - -o {}", 0);
    run("export -o {}", 0);

    // Terraform quotes the faulty line of a file of values.
    edit(
        &folder.join("secrets.auto.tfvars"),
        &format!("\"{SECOND}\""),
        &format!("\"{SECOND}"),
    );
    run("verify {}", 1).says("secrets.auto.tfvars");
    run("diff -o {}", 1);
}

fn with_licence(container: &str, variable: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{{name: {container}, image: 'x:1', \
         env: [{{name: {variable}, value: {FIRST}}}]}}]}}}}"
    )
}

#[test]
fn a_variable_outlives_the_decision_that_made_it() {
    let decision = r#"'spec.containers[name="app"].env[name="LICENCE"].value': variable"#;
    // With no file of values, only the decision can tell. With one, the value is known wherever it goes.
    for (secrets, renamed) in [
        ("variables", with_licence("web", "LICENCE")),
        ("file", with_licence("app", "KEY")),
    ] {
        let scratch = tempdir().unwrap();
        let record = format!("{{version: 1, decisions: {{objects: {{Pod/default/a: {{fields: {{{decision}}}}}}}}}}}");
        fs::write(scratch.path().join("landfall.yaml"), record).unwrap();
        for input in [with_licence("app", "LICENCE"), renamed] {
            landfall(&format!("convert --secrets {secrets} -o {{}}"), scratch.path(), input).exits(0);
            assert_nothing_committed(scratch.path());
        }
    }
}

#[test]
fn a_copy_stays_a_variable_when_its_secret_is_not_read() {
    let scratch = tempdir().unwrap();
    let without_secret = planted(FIRST).split_once("---").unwrap().1.to_owned();
    for input in [planted(FIRST), without_secret] {
        landfall("convert --secrets variables -o {}", scratch.path(), input).exits(0);
        assert_nothing_committed(scratch.path());
    }
}

#[test]
fn an_object_is_left_out_where_no_variable_can_stand_for_the_value() {
    let scratch = tempdir().unwrap();
    let as_key = planted(FIRST).replace("mode: admin", &format!("{FIRST}: admin"));
    let run = landfall("convert -o {}", scratch.path(), as_key)
        .exits(3)
        .says("ConfigMap/default/settings (<stdin>:7): data: one of its keys holds a sensitive value");
    assert_clean("the refusal", &run.stderr);
    assert_nothing_committed(scratch.path());
    assert!(files_in(scratch.path())["default.tf"].contains("kubernetes_secret_v1"));
}

#[test]
fn a_credential_outside_a_secret_gets_a_finding() {
    let input = "
apiVersion: example.com/v1
kind: Bundle
metadata: {name: a, annotations: {hook: 'https://me:hunter2@example.com'}}
spec:
  args: [--password, hunter2, --user, admin, --token=hunter2]
  config: \"host: db\\npassword: hunter2\\n\"
  env: [{name: SECRET_KEY_BASE, value: 9f3a1c7e}, {name: TOKEN_FILE, value: /run/token}]
  embedded: {kind: Secret, stringData: {licence: abc, other: '{{ .other }}'}}
  remote: {secretKey: password, secretName: db}
";
    let report = landfall("convert --report - -o {}", tempdir().unwrap().path(), input)
        .exits(0)
        .json();
    let findings = items(&report["objects"][0]["findings"])
        .iter()
        .filter(|it| it["code"] == "credential");
    let mut fields: Vec<_> = findings.map(|finding| text_of(&finding["field"])).collect();
    fields.sort();
    let expected = [
        "metadata.annotations.hook",
        "spec.args[1]",
        "spec.args[4]",
        "spec.config",
        "spec.embedded.stringData.licence",
        "spec.env[0].value",
    ];
    assert_eq!(fields, expected);
}

#[cfg(unix)]
#[test]
fn a_plan_file_never_has_a_name() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = tempdir().unwrap();
    let (folder, program, temporary) = (
        scratch.path().join("tf"),
        scratch.path().join("terraform"),
        tempdir().unwrap(),
    );
    landfall("convert -o {}", &folder, planted(FIRST)).exits(0);
    // It writes the plan where it is told to, and then Landfall gets the one signal that nothing can handle.
    let script =
        "#!/bin/sh\nfor word; do case $word in -out=*) echo plan >\"${word#-out=}\" && kill -KILL $PPID;; esac; done\n";
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = crate::support::isolated(crate::support::LANDFALL);
    command
        .env("TMPDIR", temporary.path())
        .arg("verify")
        .arg("--terraform")
        .arg(program)
        .arg(folder);
    assert_eq!(command.output().unwrap().status.code(), None, "it was not killed");
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn a_value_is_known_behind_a_line_end_and_beside_a_certificate() {
    let certificate = "-----BEGIN CERTIFICATE-----\\nAAAA\\n-----END CERTIFICATE-----";
    for values in [
        format!("data: {{password: \"{}\\n\"}}", BASE64_STANDARD.encode(FIRST)),
        format!("stringData: {{settings: \"{certificate}\\npassword: {FIRST}\\n\"}}"),
    ] {
        let scratch = tempdir().unwrap();
        let input = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, {values}}}\n---\n\
             {{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}, data: {{greeting: {FIRST}}}}}"
        );
        landfall("convert -o {}", scratch.path(), input).exits(0);
        assert_nothing_committed(scratch.path());
    }
}

#[test]
fn a_decision_on_a_map_hides_each_of_its_texts_and_one_on_a_number_leaves_the_object_out() {
    let scratch = tempdir().unwrap();
    let fields = "{spec.licence: variable, spec.pin: variable}";
    let record = format!("{{version: 1, decisions: {{objects: {{App.example.com/default/a: {{fields: {fields}}}}}}}}}");
    fs::write(scratch.path().join("landfall.yaml"), record).unwrap();
    let input = format!(
        "{{apiVersion: example.com/v1, kind: App, metadata: {{name: a, namespace: default}}, spec: {{pin: 4829, licence: {{one: {FIRST}, two: {SECOND}}}}}}}"
    );
    let refused = landfall("convert -o {}", scratch.path(), &input).exits(3);
    refused.says("spec.pin: a decision asks for a sensitive variable");
    assert!(!files_in(scratch.path()).values().any(|text| text.contains("4829")));

    edit(&scratch.path().join("landfall.yaml"), "pin: variable", "pin: keep");
    landfall("convert -o {}", scratch.path(), input);
    assert!(files_in(scratch.path())["default.tf"].contains("4829"));
    assert_nothing_committed(scratch.path());
}

#[test]
fn values_are_not_written_where_git_may_take_them() {
    let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{password: {FIRST}}}}}");
    let repository_with = |file: &str, rules: &str| {
        let folder = tempdir().unwrap();
        fs::create_dir(folder.path().join("ns-default")).unwrap();
        fs::write(folder.path().join(file), rules).unwrap();
        Run::of(isolated("git").arg("init").arg(folder.path()), b"").exits(0);
        folder
    };
    let convert = |folder: &Path, is_anothers: &str| {
        let mut command = isolated(LANDFALL);
        command
            .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", is_anothers)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", folder.join("none"));
        Run::of(
            command.args(["convert", "--layout=roots", "-o"]).arg(folder),
            secret.as_bytes(),
        )
    };
    let inner = repository_with("ns-default/.gitignore", "!*.tfvars\n");
    convert(inner.path(), "false").exits(1).says("git would commit");

    let outer = repository_with(".gitignore", "secrets.auto.tfvars\n!ns-default/*.tfvars\n");
    convert(outer.path(), "true").exits(1).says("safe.directory");
    convert(outer.path(), "false").exits(0);
    let mut git = isolated("git");
    git.current_dir(outer.path());
    Run::of(git.args(["check-ignore", "ns-default/secrets.auto.tfvars"]), b"").exits(0);
}

#[test]
fn a_mistake_in_the_config_file_never_costs_its_choice_for_secrets() {
    let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{password: {FIRST}}}}}");
    let convert = |config: &str| {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("config.yaml"), config).unwrap();
        let mut command = isolated("env");
        command
            .current_dir(folder.path())
            .args(["LANDFALL_CONFIG=config.yaml", LANDFALL]);
        let run = Run::of(command.args(["convert", "-o", "out"]), secret.as_bytes());
        (
            run,
            fs::read_to_string(folder.path().join("out/default.tf")).unwrap_or_default(),
        )
    };
    let (run, code) = convert("export: {secrets: write-only}\nmouse: sometimes\n");
    run.exits(0).says("line 2");
    assert!(code.contains("data_wo"), "{code}");
    let (run, code) = convert("exprot: {secrets: write-only}\n");
    run.exits(1).says("line 1");
    assert_eq!(code, "");
}

#[test]
fn a_variable_that_only_an_override_reads_is_kept() {
    let scratch = tempdir().unwrap();
    let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{password: {FIRST}}}}}");
    landfall("convert -o {}", scratch.path(), &secret).exits(0);
    fs::write(
        scratch.path().join("override.tf"),
        "locals {\n  copy = var.secret_a\n}\n",
    )
    .unwrap();
    assert!(files_in(scratch.path())["variables.tf"].contains("\"secret_a\""));
    let emptied = "{apiVersion: v1, kind: Secret, metadata: {name: a}}";
    landfall("convert -o {}", scratch.path(), emptied).exits(0);
    assert!(files_in(scratch.path())["variables.tf"].contains("\"secret_a\""));
}
