//! Files are read as kubectl reads them, and bad ones get an error with a place.

use std::fs;

use landfall::internals::object::read_documents;
use serde_json::Value;
use tempfile::tempdir;

use crate::support::{Run, Tools, cases, convert, landfall};

const HEAD: &str = "apiVersion: example.com/v1\nkind: Probe\nmetadata: {name: probe}\n";
const SCALARS: &[&str] = &[
    "0644",
    "0o644",
    "0x1F",
    "0b101",
    "-0x1f",
    "+12",
    "089",
    "1_000",
    "1e3",
    "1.0",
    "1.5",
    ".5",
    "-.5",
    "1.",
    "1e",
    "1234e567",
    "0.1.2",
    "9223372036854775807",
    "12:30",
    "2030-01-02",
    "2030-01-02T03:04:05Z",
    "yes",
    "No",
    "ON",
    "off",
    "y",
    "N",
    "tRuE",
    "~",
    "null",
    "Null",
    "",
    "=",
    "_1",
    "+",
    "inf",
    "nan",
    "'yes'",
    "\"0644\"",
    "!!str 12",
    "!!int '12'",
    "!!float 1",
    "!!binary aGVsbG8=",
    "!custom text",
    "\"\\u00e9\\x41\\t\\0\"",
    "'it''s'",
    "a#b",
    "a #b",
    "|\n  kept\n",
    "|+\n  kept\n\n",
    ">-\n  folded\n  text\n",
    "[a, 1, {b: no}]",
];
const STRUCTURES: &[&str] = &[
    "value: {on: 1, 80: 2, 1.5: 3}",
    "value: {a: 1, a: 2}",
    "base: &base {a: 1, b: 2}\nvalue: {<<: *base, b: 3}",
    "base: &base {a: 1, b: 2}\nvalue: {b: 3, <<: *base}",
    "one: &one {a: 1}\ntwo: &two {a: 2, b: 2}\nvalue: {<<: [*one, *two]}",
    "value: {'<<': text}",
    "list: &list [1, 2]\nvalue: [*list, *list]",
    "value: |\n  no final newline",
    "value: |\r\n  windows\r\n  lines\r\n",
    "value: |\n  a\n  ---\n  b\n...\n",
];

#[test]
fn yaml_means_what_it_means_to_kubectl() {
    let Some(tools) = Tools::find() else { return };
    let scalars = SCALARS.iter().map(|scalar| format!("value: {scalar}\n"));
    for body in scalars.chain(STRUCTURES.iter().map(|text| (*text).to_owned())) {
        let text = format!("{HEAD}{body}");
        let kubectl = Run::of(
            tools
                .command("kubectl")
                .args(["patch", "--local", "--type=merge", "--patch={}", "-o=json", "-f=-"]),
            text.as_bytes(),
        );
        let ours = read_documents(&text)
            .remove(0)
            .unwrap_or_else(|error| panic!("{body}: {error:?}"));
        assert_eq!(ours.value["value"], kubectl.exits(0).json()["value"], "{body}");
    }
}

#[test]
fn every_way_of_saving_a_case_gives_the_same_hcl() {
    let flags = "--forms typed,manifest,kubectl --include hook";
    for (name, text) in cases() {
        let clean = convert(flags, &text).exits(0).stdout;
        let values: Vec<Value> = read_documents(&text)
            .into_iter()
            .map(|document| document.unwrap().value)
            .collect();
        let utf16 = |order: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(order)
                .collect()
        };
        let indented = text.lines().map(|line| {
            if line.starts_with("---") || line == "..." {
                format!("{line}\n")
            } else {
                format!("    {line}\n")
            }
        });
        let variants: [(&str, Vec<u8>); 8] = [
            ("CRLF", text.replace('\n', "\r\n").into()),
            ("byte order mark", format!("\u{feff}{text}").into()),
            ("UTF-16LE", utf16(u16::to_le_bytes)),
            ("UTF-16BE", utf16(u16::to_be_bytes)),
            ("indented", indented.collect::<String>().into()),
            (
                "all quoted, in flow style",
                values
                    .iter()
                    .map(|value| format!("---\n{value}\n"))
                    .collect::<String>()
                    .into(),
            ),
            (
                "concatenated JSON",
                values
                    .iter()
                    .map(|value| format!("{value:#}\n"))
                    .collect::<String>()
                    .into(),
            ),
            (
                "a JSON List",
                serde_json::json!({"apiVersion": "v1", "kind": "List", "items": values})
                    .to_string()
                    .into(),
            ),
        ];
        for (variant, bytes) in variants {
            assert_eq!(convert(flags, bytes).exits(0).stdout, clean, "{name} as {variant}");
        }
    }
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

#[test]
fn every_error_is_reported_with_its_place_and_nothing_is_written() {
    let text = format!(
        "{}data: [unclosed\n---\n{}---\n{}data: a: b\n",
        config_map("one"),
        config_map("good"),
        config_map("two")
    );
    let run = convert("", &text)
        .exits(1)
        .says("<stdin>:16:8")
        .says("| data: a: b")
        .says("2 errors");
    assert_eq!(run.stdout, "");
    assert!(convert("--keep-going", &text).exits(1).stdout.contains("\"good\""));
}

#[test]
fn text_pasted_from_a_web_page_gets_its_cause_named() {
    let clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: pasted\n";
    convert("", clean.replace("  ", "\u{a0}\u{a0}"))
        .exits(1)
        .says("<stdin>:4 has a no-break space");
    convert("", clean.replace("kind: ", "kind:\u{a0}"))
        .exits(1)
        .says("<stdin>:2 has a no-break space");
    convert("", format!("```yaml\n{clean}```\n"))
        .exits(1)
        .says("Markdown code fence");
    let in_a_value = convert("", format!("{clean}data:\n  price: 5\u{a0}EUR\n")).exits(0);
    assert!(!in_a_value.stderr.contains("no-break"), "{}", in_a_value.stderr);
}

#[test]
fn a_syntax_error_never_shows_a_secret() {
    let run = convert("", "apiVersion: v1\nstringData:\n  key: hunter2: x\nkind: Secret\n")
        .exits(1)
        .says("<stdin>:3:");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn a_folder_skips_what_is_no_manifest_and_names_it() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("deeper")).unwrap();
    for (name, text) in [
        ("Chart.yaml", "apiVersion: v2\nname: shop\n".into()),
        ("values.yaml", "replicas: 2\n".into()),
        (
            "kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n".into(),
        ),
        ("deeper/second.YML", config_map("second")),
        ("a-first.yaml", config_map("first")),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = landfall("convert -f {}", folder.path(), "")
        .exits(0)
        .says("Chart.yaml")
        .says("values.yaml")
        .says("kustomization.yaml");
    assert!(run.stdout.find("\"first\"").unwrap() < run.stdout.find("\"second\"").unwrap());
}

#[test]
fn mistakes_in_a_manifest_name_their_remedy() {
    convert("", config_map("{{ .Release.Name }}"))
        .exits(1)
        .says("helm template");
    convert("", config_map("x") + "date: {a: b}\n")
        .exits(3)
        .says("did you mean data?");
    convert("--strict", config_map("x") + "data: {port: 80}\n")
        .exits(3)
        .says("data.port")
        .says("in quotes");
    convert("", "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: x}\n")
        .exits(3)
        .says("move it to batch/v1");
    convert(
        "",
        "apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: x}\n",
    )
    .exits(3)
    .says("networking.k8s.io/v1");
    convert("", format!("{0}---\n{0}data: {{a: b}}\n", config_map("x")))
        .exits(1)
        .says("<stdin>:6")
        .says("also at <stdin>:1");
    convert("", "apiVersion: v1\nkind: secret\nmetadata: {name: x}\n")
        .exits(1)
        .says("did you mean Secret, in v1?");
    convert(
        "--strict",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: x}\n",
    )
    .exits(3)
    .says("spec: Kubernetes requires");
    convert("--strict", config_map("Bad Name"))
        .exits(3)
        .says("rename the object");
    convert("", "apiVersion: v1\nkind: Pod\nmetadata: {generateName: x-}\n")
        .exits(1)
        .says("add metadata.name");
}

#[test]
fn a_lone_custom_resource_is_taken_to_be_namespaced() {
    let run = convert(
        "-n edge",
        "apiVersion: traefik.io/v1alpha1\nkind: IngressRoute\nmetadata: {name: web}\nspec: {routes: []}\n",
    );
    assert!(
        run.exits(0)
            .says("taken to be namespaced")
            .stdout
            .contains("namespace = \"edge\"")
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let levels = (1..12).map(|level| {
        format!(
            "a{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 9].join(", ")
        )
    });
    let bomb = format!("{HEAD}a0: &a0 [x]\n{}", levels.collect::<String>());
    for padding in [0, 5_000_000] {
        convert("", format!("#{}\n{bomb}", "x".repeat(padding)))
            .exits(1)
            .says("aliases expand");
    }
    for nested in ["[".repeat(100_000), "{\"a\":".repeat(100_000), "- ".repeat(100_000)] {
        convert("", nested).exits(1).says("limit of 100 levels");
    }
    let chain = (1..200).map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1));
    convert("", format!("{HEAD}a0: &a0 x\n{}", chain.collect::<String>()))
        .exits(1)
        .says("limit of 100 levels");
    convert("", [0x80, 0xff, 0x00, 0x13]).exits(1).says("not UTF-8");
}
