//! What `convert` makes of each case, with no cluster. `promises.rs` puts the same cases to a real one.

use std::sync::Arc;

use landfall::internals::config::Settings;
use landfall::internals::convert::{Style, Unit};
use landfall::internals::export::{Exceptions, Request};
use landfall::internals::hcl::outline;
use landfall::internals::object::{FieldPath, entries, items};
use landfall::internals::provider::Form;
use landfall::internals::select::SkipReason;
use landfall::internals::source::Files;
use serde_json::Value;
use tempfile::tempdir;

use crate::support::{cases, convert, landfall, project_file, reported};

const ALL_FORMS: &str = "--forms typed,manifest,kubectl";

pub fn report(flags: &str, input: &str) -> Value {
    let folder = tempdir().expect("a folder");
    let run = landfall(&format!("convert {flags} --report - -o {{}}"), folder.path(), input);
    let report = run.json();
    let is_whole = items(&report["objects"]).iter().all(|entry| entry["left_out"] == false);
    run.exits(if is_whole { 0 } else { 3 });
    report
}

fn case(name: &str) -> String {
    cases().remove(name).expect("a case of that name")
}

#[test]
fn each_case_gives_its_reviewed_hcl() {
    for (name, text) in cases() {
        insta::assert_snapshot!(
            name,
            convert(&format!("{ALL_FORMS} --include hook --strict"), text)
                .exits(0)
                .stdout
        );
    }
}

fn leaves(value: &Value, path: FieldPath, found: &mut Vec<FieldPath>) {
    let before = found.len();
    entries(value).for_each(|(key, child)| leaves(child, path.key(key), found));
    items(value)
        .iter()
        .enumerate()
        .for_each(|(index, item)| leaves(item, path.index(index), found));
    found.extend((found.len() == before).then_some(path));
}

/// Skips nothing.
fn convert_all(files: Files, forms: Vec<Form>, adopting: bool) -> Vec<Unit> {
    let include = [
        SkipReason::Generated,
        SkipReason::BuiltIn,
        SkipReason::Hook,
        SkipReason::Managed,
    ]
    .into();
    let request = Request {
        objects_exist: adopting,
        style: Style {
            one_root: true,
            ..Style::default()
        },
        exceptions: Exceptions {
            include,
            ..Exceptions::default()
        },
        ..Request::new(
            Arc::default(),
            Settings {
                forms,
                ..Settings::default()
            },
        )
    };
    request
        .prepare_files(files)
        .expect("no patterns, and no labels")
        .outcome
        .exported
}

/// Every leaf is on a line of the HCL or is left out for a reason, in every form.
#[test]
fn the_account_is_complete() {
    let sample = std::fs::read_to_string(project_file("assets/sample.json")).unwrap();
    let mut checked = 0;
    for (name, text) in cases().into_iter().chain([("sample".into(), sample)]) {
        for (form, adopting) in Form::ALL.into_iter().flat_map(|form| [(form, false), (form, true)]) {
            for Unit { object, conversion } in convert_all(Files::of_text(&name, &text), vec![form], adopting) {
                let mut fields = Vec::new();
                leaves(&object.body, FieldPath::default(), &mut fields);
                for field in fields {
                    let has_line = |field: &FieldPath| conversion.hcl.fields.contains(&Some(field.clone()));
                    // A short list stands on one line, and so does the variable that holds a Secret's data.
                    let shares_line = |parent: FieldPath| {
                        has_line(&parent)
                            && (parent.get(&object.body).is_some_and(Value::is_array)
                                || object.id.is_secret() && parent.as_str() == "data")
                    };
                    let is_accounted = has_line(&field)
                        || field.parent().is_some_and(shares_line)
                        || conversion.omission(&field).is_some();
                    assert!(is_accounted, "{field} of {} as {form} is lost unsaid", object.id);
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 10_000, "only {checked} fields were checked");
}

#[test]
fn affinity_terms_survive_in_the_typed_resource() {
    let hcl = convert("", case("affinity-match-expressions")).exits(0).stdout;
    assert_eq!(hcl.matches("match_expressions {").count(), 3);
    assert!(!hcl.contains("kubernetes_manifest") && !hcl.contains("node_selector_term {}"));
}

#[test]
fn a_crd_gets_a_root_of_its_own() {
    let report = report("", &case("crd-and-instance-together"));
    let files: Vec<_> = items(&report["files"])
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect();
    assert!(files.contains(&"crds/crds.tf") && files.contains(&"default.tf"));
    assert_eq!(
        reported(&report, "PackingList.together.example.com/default/picnic-packing")["form"],
        "manifest"
    );
}

#[test]
fn a_null_is_left_out_with_its_reason() {
    let report = report("", &case("null-in-custom-resource"));
    let omitted = &reported(&report, "DiskPlan.nulls.example.com/default/workers")["omitted"];
    assert_eq!(
        *omitted,
        serde_json::json!([{"field": "spec.disks[0].keyFrom", "reason": "empty"}, {"field": "spec.disks[0].restoreFrom", "reason": "empty"}])
    );
}

#[test]
fn what_the_manifest_provider_fails_on_is_never_called_exact() {
    let input = case("manifest-provider-failures");
    let (with_kubectl, without) = (
        report(&format!("{ALL_FORMS} --import"), &input),
        report("--import", &input),
    );
    for entry in items(&with_kubectl["objects"]) {
        let fails = entry["name"].as_str().unwrap().starts_with("fails-");
        assert_eq!(entry["form"], if fails { "kubectl" } else { "manifest" }, "{entry:#}");
        let by_default = reported(&without, entry["object"].as_str().unwrap());
        assert_eq!(
            (&by_default["exact"], &by_default["left_out"]),
            (&(!fails).into(), &fails.into()),
            "{by_default:#}"
        );
    }
}

#[test]
fn an_accepted_live_daemon_set_stays_a_manifest_and_names_its_remedies() {
    let input = case("daemon-set-with-unset-defaults");
    let run = convert("--import --accept daemonsets", &input)
        .exits(0)
        .says("--allow-restart")
        .says("kubectl");
    assert!(run.stdout.starts_with("# Not exact:") && run.stdout.contains("resource \"kubernetes_manifest\""));
    assert_eq!(convert("--import --strict", &input).exits(3).stdout, "");
    assert!(
        convert("--import --allow-restart", &input)
            .exits(0)
            .says("restarts the pods")
            .stdout
            .contains("kubernetes_daemon_set_v1")
    );
}

#[test]
fn a_secret_never_becomes_a_manifest() {
    assert_eq!(
        convert("--forms manifest", case("secret-string-data"))
            .exits(3)
            .says("secret-in-plan")
            .stdout,
        ""
    );
}

#[test]
fn what_something_else_keeps_is_skipped_and_counted() {
    let input = std::fs::read_to_string(project_file("tests/cases/skipped/other-owners.yaml")).unwrap();
    let taken = |flags| {
        items(&report(flags, &input)["objects"])
            .iter()
            .map(|entry| entry["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(taken(""), ["yours"]);
    assert_eq!(
        taken("--include managed --exclude cm/*-argo"),
        ["not-yours-helm", "not-yours-flux", "yours"]
    );
    convert("", &input)
        .says("Skipped 2 generated (--include generated")
        .says("Skipped 3 managed")
        .says("Skipped 1 built-in");
    convert("--include managed", &input).says("Never run helm uninstall");
}

#[test]
fn a_literal_password_gets_a_finding_that_does_not_quote_it() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: db}\nspec:\n  containers:\n    - name: db\n      image: db\n      env:\n        - {name: DB_PASSWORD, value: hunter2}\n        - {name: TOKEN_TTL, value: 5m}\n";
    let report = report("", pod);
    let findings = items(&reported(&report, "Pod/default/db")["findings"]);
    let findings: Vec<_> = findings.iter().filter(|finding| finding["level"] != "note").collect();
    assert_eq!(findings.len(), 1);
    assert_eq!(
        (&findings[0]["code"], &findings[0]["choices"][0]),
        (&"credential".into(), &"variable".into())
    );
    assert!(!report.to_string().contains("hunter2"));
}

#[test]
fn the_flags_of_k2tf_and_tfk8s_work() {
    let (folder, input) = (tempdir().unwrap(), case("dollar-brace-in-script"));
    let plain = convert("", &input).exits(0).stdout;
    assert_eq!(
        convert("--filepath - --output - -I -F -d -s -Q", &input)
            .exits(0)
            .stdout,
        plain
    );
    assert!(
        convert("-p kubernetes.staging", &input)
            .exits(0)
            .stdout
            .contains("  provider = kubernetes.staging\n")
    );
    assert!(
        convert("-M", &input)
            .exits(0)
            .stdout
            .starts_with("{\n  apiVersion = \"v1\"\n")
    );

    let file = folder.path().join("main.tf");
    std::fs::write(&file, "# mine\n").unwrap();
    landfall("convert -o {}", &file, &input).exits(1).says("-x");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "# mine\n");
    landfall("convert -x -o {}", &file, &input).exits(0);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), plain);
}

#[test]
fn secret_values_are_inline_only_in_a_snippet_and_on_request() {
    let input = case("secret-string-data");
    assert!(
        convert("--secrets inline", &input)
            .says("as plain text")
            .stdout
            .contains("= \"winner\"")
    );
    for flags in ["", "--secrets variables", "--map-only"] {
        let hcl = convert(flags, &input).exits(0).stdout;
        assert!(!hcl.contains("winner") && !hcl.contains("d2lubmVy") && hcl.contains("sensitive   = true"));
    }
    landfall("convert --secrets inline -o {}", tempdir().unwrap().path(), input).exits(2);
}

/// Whatever stands in whatever place, conversion ends in HCL that parses.
#[test]
fn a_value_of_the_wrong_type_never_breaks_conversion() {
    let wrong = serde_json::json!([null, 7, "text", true, [], {}, [[1]], [null], {"name": {}}]);
    let mut tried = 0;
    for (name, text) in cases() {
        for object in Files::of_text(&name, &text).objects {
            let mut fields = Vec::new();
            leaves(&object.body, FieldPath::default(), &mut fields);
            for (number, leaf) in fields.iter().enumerate() {
                let field = std::iter::successors(Some(leaf.clone()), FieldPath::parent)
                    .take(number % 3 + 1)
                    .last()
                    .unwrap();
                let mut body = object.body.clone();
                field.set(&mut body, wrong[(number / 3 + tried) % items(&wrong).len()].clone());
                let files = Files::of_text(&name, &body.to_string());
                for exported in convert_all(files, Form::ALL[number % 2..].to_vec(), number % 5 == 0) {
                    assert!(
                        outline(&exported.conversion.hcl.text).is_ok(),
                        "{}",
                        exported.conversion.hcl.text
                    );
                    tried += 1;
                }
            }
        }
    }
    assert!(tried > 500, "only {tried} were tried");
}

#[test]
fn an_affinity_of_empty_parts_is_not_adopted_as_typed() {
    let entry = |flags| reported(&report(flags, &case("chart-habits")), "StatefulSet.apps/default/kettle").clone();
    assert_eq!(entry("")["form"], "typed");
    assert_eq!(
        (&entry("--import")["form"], &entry("--import")["exact"]),
        (&"manifest".into(), &true.into())
    );
}

#[test]
fn the_old_spelling_of_a_service_account_orders_creation_too() {
    let input = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}\n---
{apiVersion: v1, kind: Pod, metadata: {name: old}, spec: {serviceAccount: reader, containers: [{name: a, image: a}]}}";
    let hcl = convert("--strict", input).exits(0).stdout;
    assert!(
        hcl.contains("service_account_name = kubernetes_service_account_v1.reader.metadata[0].name"),
        "{hcl}"
    );
}

#[test]
fn a_volume_marked_as_provisioned_is_taken_only_if_a_person_named_it_in_a_claim() {
    let input = "apiVersion: v1
kind: PersistentVolume
metadata: {name: share, annotations: {pv.kubernetes.io/provisioned-by: nfs.example.com}}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], csi: {driver: nfs.example.com, volumeHandle: share}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: share, annotations: {}}
spec: {accessModes: [ReadWriteMany], volumeName: share, resources: {requests: {storage: 1Gi}}}";
    assert_eq!(reported(&report("", input), "PersistentVolume/share")["exact"], true);
    let bound = input.replace(
        "annotations: {}",
        "annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}",
    );
    assert_eq!(report("", &bound)["skipped"][0]["object"], "PersistentVolume/share");
}

#[test]
fn declared_replicas_that_are_left_to_an_autoscaler_are_named() {
    let undeclared = case("autoscaled-deployment");
    let declared = undeclared.replacen("spec:\n", "spec:\n  replicas: 3\n", 1);
    let is_named = |input: &str| {
        let findings = reported(&report("", input), "Deployment.apps/default/tide")["findings"].clone();
        items(&findings).iter().any(|finding| finding["code"] == "autoscaled")
    };
    assert!(is_named(&declared) && !is_named(&undeclared));
    assert!(!convert("", declared).exits(0).stdout.contains(" replicas "));
}
