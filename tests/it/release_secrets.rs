//! A release's values are sensitive by where they come from and where they go, whatever they look like.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{ControlPlane, edit, files_in, succeeded, write_chart};

const TEMPLATE: &str = r#"apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData:
  word: {{ .Values.login.word | quote }}
  hashed: {{ .Values.login.hashed | sha256sum }}
  {{- with .Values.basic }}
  basic: {{ htpasswd .user .phrase | trunc 6 }}
  config: |
    {{- toYaml $.Values.config | nindent 4 }}
  json: {{ include "json" $ | quote }}
  url: {{ include "url" $ | quote }}
  pull: {{ include "pull" $ | quote }}
  {{- end }}
  {{- range $key, $value := .Values.extra }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {{ toJson .Values.settings }}
"#;

const HELPERS: &str = r#"
{{- define "json" }}{{ toJson .Values.json }}{{ end }}
{{- define "url" }}amqp://app:{{ urlquery .Values.queue }}@queue{{ end }}
{{- define "pull" }}{"auths": {"a": {"auth": "{{ printf "%s:%s" .Values.pull.who .Values.pull.what | b64enc }}"}}}{{ end }}
"#;

const DEFAULTS: &str = "login: {word: ''}\nsettings: {colour: grey}\n";

/// Each reaches the Secret in another encoding.
const ENCODED: &str = r#"
basic: {user: reader, phrase: gooseberry}
config: {bind: sunflower-meadow, wait: 30s, note: "first canary\nsecond line\n"}
json: {dsn: "Zq56X&k7p<Q2m9zL"}
queue: "Zq53X#k7p/Q2m9zL"
pull: {who: reader, what: Zq54Xk7pQ2m9zL}
"#;

#[track_caller]
fn assert_not_committed(folder: &Path, values: &[&str]) {
    for (path, text) in files_in(folder).iter().filter(|(path, _)| !path.ends_with(".tfvars")) {
        assert!(!values.iter().any(|value| text.contains(value)), "{path}:\n{text}");
    }
}

#[test]
fn no_value_of_a_release_reaches_git() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let (chart, folder) = (&scratch.path().join("chart"), &scratch.path().join("tf"));
    let files = [
        ("values.yaml", DEFAULTS),
        ("templates/app.yaml", TEMPLATE),
        ("templates/_helpers.tpl", HELPERS),
    ];
    write_chart(chart, "app", &files);
    fs::write(chart.with_file_name("encoded.yaml"), ENCODED).unwrap();
    let chart = chart.display();
    let sensitive = [
        "tangerine",
        "plum",
        "quince",
        "zq7",
        "40417",
        "gooseberry",
        "sunflower",
        "canary",
        "Zq5",
    ];
    plane.helm(&format!(
        "install app {chart} -f {chart}/../encoded.yaml --set login.word=tangerine,login.hashed=quince,extra.A=zq7,extra.B=40417,settings.debug=loud"
    ));
    plane.helm(&format!("upgrade app {chart} --reuse-values --set login.word=plum"));
    plane.helm(&format!("upgrade app {chart} --reuse-values --set settings.size=large"));
    plane.helm("rollback app 2");
    // Helm has dropped the revision that had this one's true defaults.
    plane.helm(&format!(
        "install cut {chart} --set login.word=tangerine,login.hashed=quince"
    ));
    for _ in 0..2 {
        plane.helm(&format!(
            "upgrade cut {chart} --reuse-values --history-max 1 --set login.word=plum"
        ));
    }

    plane
        .landfall("export --releases -o {}", folder)
        .exits(3)
        .says("--chart default/cut=SOURCE");
    assert_not_committed(folder, &sensitive);
    let files = files_in(folder);
    assert!(files["values/app.yaml"].contains("debug: loud") && files["values/app.yaml"].contains("wait: 30s"));
    assert!(!files["charts/app/values.yaml"].contains("debug"), "{files:#?}");
    plane.helm("uninstall cut");
    plane.landfall("adopt --yes {}", folder).exits(0);

    // The user gives the chart a value of their own, from a file that Landfall cannot know of.
    fs::write(folder.join("mine.tf"), "variable \"code\" {\n  sensitive = true\n}\n").unwrap();
    let entry = "  set = [{ name = \"settings.code\", value = var.code }]\n  reset_values";
    edit(&folder.join("default.tf"), "  reset_values", entry);
    let applied = plane.terraform(folder, &["apply", "-auto-approve", "-var=code=medlar"]);
    succeeded(applied);
    plane.landfall("export -o {}", folder).exits(0);
    assert_not_committed(folder, &["medlar"]);
    assert_eq!(files_in(folder)["values/app.yaml"], files["values/app.yaml"]);
}
