//! What scripts and stored folders rely on. These lists only ever grow, and the fixtures never change.

use std::fs;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::support::{LANDFALL, Run, convert, files_in, isolated, landfall, project_file};

const CONNECTION: &str = "--kubeconfig --context --as --as-group --request-timeout --log --all-warnings";
const SETTINGS: &str = "--forms --allow-restart --layout --labels --secrets --extract-files";
const SELECTION: &str =
    "-n --namespace -A --all-namespaces -l --selector -o --output --include --exclude --switch-cluster";
const FLAGS: &[(&str, &[&str])] = &[
    (
        "",
        &[
            CONNECTION,
            SETTINGS,
            "-n --namespace -A --all-namespaces -o --output --demo -f --file -k --kustomize --import --open --no-mouse --state --provider",
        ],
    ),
    (
        "export",
        &[
            CONNECTION,
            SETTINGS,
            SELECTION,
            "--values-only --backend --backend-config --forget --strict --report --prefer --restart --state --provider --releases --chart",
        ],
    ),
    (
        "diff",
        &[
            CONNECTION,
            SETTINGS,
            SELECTION,
            "--json --strict --state --provider --backend-config",
        ],
    ),
    (
        "coverage",
        &[
            CONNECTION,
            "-n --namespace -A --all-namespaces -o --output --state --exclude --min --json",
        ],
    ),
    ("verify", &[CONNECTION, "--terraform --json --server --backend-config"]),
    ("adopt", &[CONNECTION, "--terraform -y --yes --backend-config"]),
    ("upgrade", &[CONNECTION, "--write --all --helm"]),
    (
        "module",
        &[
            CONNECTION,
            SETTINGS,
            "-f --file -k --kustomize -o --output --screen --import --demo --include --exclude --restart --state --strict --report --prefer",
        ],
    ),
    ("handover", &[CONNECTION, "--terraform --manager"]),
    (
        "convert",
        &[
            SETTINGS,
            "-f --file -k --kustomize --filepath -o --output -n --namespace --import --keep-going --include --exclude --strict --report --prefer",
            "-x --overwrite-existing -p --provider -M --map-only -I --include-unsupported -F --tf12format -d --debug -s --strip -Q --strip-key-quotes",
        ],
    ),
];

#[test]
fn every_released_flag_is_still_there() {
    for (command, flags) in FLAGS {
        let is_refused = |flag: &str| {
            let run = landfall(&format!("{command} {flag} --help"), "".as_ref(), "");
            run.stderr.contains("unexpected argument")
        };
        assert!(is_refused("--no-such-flag"));
        for flag in flags.iter().flat_map(|flags| flags.split(' ')) {
            assert!(!is_refused(flag), "landfall {command} has lost {flag}");
        }
    }
    for (words, printed) in [
        ("completions bash", "--allow-restart"),
        ("man", "OPTIONS OF EXPORT"),
        ("config-path", "config.yaml"),
    ] {
        assert!(landfall(words, "".as_ref(), "").exits(0).stdout.contains(printed));
    }
}

fn fixture(path: &str) -> String {
    fs::read_to_string(project_file("tests/fixtures/v1").join(path)).expect("a fixture")
}

#[test]
fn exit_codes_keep_their_meaning() {
    convert("", fixture("input.yaml")).exits(0);
    convert("", "a: [").exits(1);
    convert("--no-such-flag", "").exits(2);
    landfall("-n shop export -o x", "".as_ref(), "")
        .exits(2)
        .says("put it after");
    convert("--strict --forms manifest", fixture("input.yaml")).exits(3);
}

#[track_caller]
pub fn assert_has_fields(entry: &Value, fields: &str) {
    fields
        .split(' ')
        .for_each(|field| assert!(entry.get(field).is_some(), "{field} is not in {entry:#}"));
}

#[test]
fn the_report_keeps_its_fields() {
    let report = landfall(
        "convert --import --report - -o {}",
        tempdir().unwrap().path(),
        fixture("input.yaml"),
    )
    .exits(0)
    .json();
    assert_has_fields(
        &report,
        "version exact objects skipped unreadable departed conflicts files",
    );
    let deployment = crate::support::reported(&report, "Deployment.apps/shop/cart");
    assert_has_fields(
        deployment,
        "object group kind namespace name form address exact left_out restarts findings omitted",
    );
    assert_has_fields(
        &deployment["findings"][0],
        "code level field message remedy choices accepted",
    );
    assert_has_fields(&deployment["omitted"][0], "field reason");
    assert_has_fields(&report["skipped"][0], "object reason because");
    assert_has_fields(&report["files"][0], "path change");
}

fn stored_folder(version: &str) -> TempDir {
    let folder = tempdir().expect("a folder");
    // A fixture has no dots at the start of its names, so that neither git nor a package leaves any out.
    for (path, text) in files_in(&project_file("tests/fixtures").join(version).join("folder")) {
        let path = folder.path().join(path.replace("dot-", "."));
        fs::create_dir_all(path.parent().expect("a parent")).expect("a writable folder");
        fs::write(path, text).expect("a writable file");
    }
    folder
}

const NEWCOMER: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: later, namespace: qa}, data: {a: b}}";

#[test]
fn a_stored_folder_keeps_all_that_it_has_and_its_style_of_labels_when_an_object_is_added() {
    for (version, label, saved_as) in [
        ("v1", "later", 2),
        ("v2", "qa_later", 2),
        ("v3", "qa_later", 3),
        ("v4", "qa_later", 4),
    ] {
        let folder = stored_folder(version);
        let before = files_in(folder.path());
        landfall("convert -o {}", folder.path(), NEWCOMER).exits(0);
        let after = files_in(folder.path());
        for (path, text) in &before {
            // The line before a new entry of JSON gains a comma.
            let kept: Vec<_> = after[path].lines().map(|line| line.trim_end_matches(',')).collect();
            for line in text.lines().filter(|line| *line != "version: 1") {
                assert!(
                    kept.contains(&line.trim_end_matches(',')),
                    "{version}: {path} has lost `{line}`"
                );
            }
        }
        let record = &after["landfall.yaml"];
        assert!(record.contains(&format!("version: {saved_as}\n")), "{record}");
        assert!(
            record.contains(&format!("qa/later: kubernetes_config_map_v1.{label}\n")),
            "{record}"
        );
    }
}

#[test]
fn a_folder_of_version_4_opens_with_its_parts_and_a_new_export_changes_nothing_in_it() {
    let folder = stored_folder("v4");
    let before = files_in(folder.path());
    let input = fs::read_to_string(project_file("tests/fixtures/v4/input.yaml")).unwrap();
    landfall("convert -o {}", folder.path(), input).exits(0);
    let mut after = files_in(folder.path());
    assert!(after.remove("secrets.auto.tfvars").unwrap().contains("secret_db"));
    after.remove(".landfall/lock");
    assert_eq!(after, before);
}

#[test]
fn an_older_folder_becomes_version_4_with_its_first_addition_in_git() {
    for version in ["v1", "v2", "v3"] {
        let folder = stored_folder(version);
        let addresses = |text: &str| text[text.find("\nresources:").unwrap()..].to_owned();
        let before = files_in(folder.path());
        crate::branches::git(folder.path(), "init --quiet");
        crate::branches::commit(folder.path());
        landfall("convert -o {}", folder.path(), NEWCOMER).exits(0);
        fs::remove_dir_all(folder.path().join(".git")).unwrap();

        let after = files_in(folder.path());
        assert!(after["landfall.yaml"].contains("version: 4\n"), "{version}");
        assert_eq!(addresses(&after["landfall.yaml"]), addresses(&before["landfall.yaml"]));
        assert!(after["landfall.d/qa.configmap_later.yaml"].contains("ConfigMap/qa/later"));
        for (path, text) in before.iter().filter(|(path, _)| path.ends_with(".tf")) {
            assert_eq!(after[path], *text, "{version}: {path}");
        }
    }
}

#[test]
fn a_release_in_the_first_root_is_found_again_where_the_record_is_lost() {
    let folder = stored_folder("v3");
    fs::remove_file(folder.path().join("landfall.yaml")).unwrap();
    landfall("convert -o {}", folder.path(), NEWCOMER).exits(0);
    let record = &files_in(folder.path())["landfall.yaml"];
    assert!(
        record.contains("applied-first:\n- Release.helm.sh/ops/op\n"),
        "{record}"
    );
}

#[test]
fn a_style_of_labels_that_is_written_into_a_record_of_version_1_counts() {
    let folder = stored_folder("v1");
    let record = folder.path().join("landfall.yaml");
    crate::support::edit(&record, "settings:\n", "settings:\n  labels: namespace\n");
    landfall("convert -o {}", folder.path(), NEWCOMER).exits(0);
    assert!(fs::read_to_string(record).unwrap().contains(".qa_later\n"));
}

#[test]
fn a_folder_of_version_1_opens_whole_and_keeps_its_addresses() {
    let folder = stored_folder("v1");
    let before = files_in(folder.path());
    landfall("convert -o {}", folder.path(), fixture("input.yaml")).exits(0);
    let after = files_in(folder.path());
    for (path, text) in before
        .iter()
        .filter(|(path, _)| !["shop.tf", ".landfall/base.json"].contains(&path.as_str()))
    {
        assert_eq!(after[path], *text, "{path}");
    }
    // The Deployment gains what it needs to be edited and restarted, and no line is lost.
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut added: Vec<_> = after["shop.tf"].lines().map(words).collect();
    for line in before["shop.tf"].lines().map(words) {
        added.remove(
            added
                .iter()
                .position(|kept| *kept == line)
                .unwrap_or_else(|| panic!("`{line}` is gone")),
        );
    }
    added.retain(|line| line.contains('='));
    let restart = r#"spec[0].template[0].metadata[0].annotations["kubectl.kubernetes.io/restartedAt"],"#;
    assert_eq!(added, [r#"image_pull_policy = "IfNotPresent""#, "ignore_changes = ["]);
    assert!(after["shop.tf"].contains(restart));
    assert!(after["secrets.auto.tfvars"].contains("deployment_cart_db_password"));
}

#[test]
fn a_config_file_of_version_1_still_holds() {
    let folder = tempdir().unwrap();
    let mut command = isolated("env");
    command.arg(format!(
        "LANDFALL_CONFIG={}",
        project_file("tests/fixtures/v1/config.yaml").display()
    ));
    let run = Run::of(
        command.args([LANDFALL, "convert", "-o"]).arg(folder.path()),
        fixture("input.yaml").as_bytes(),
    )
    .exits(0);
    assert!(!run.stderr.contains("config.yaml"), "{}", run.stderr);
    assert!(files_in(folder.path()).contains_key("configmap.tf"));
}

#[cfg(unix)]
#[test]
fn under_its_plugin_name_it_calls_itself_kubectl_landfall() {
    let folder = tempdir().unwrap();
    let link = folder.path().join("kubectl-landfall");
    std::os::unix::fs::symlink(LANDFALL, &link).unwrap();
    assert!(
        Run::of(isolated(link).args(["export", "--help"]), b"")
            .exits(0)
            .stdout
            .contains("Usage: kubectl landfall export")
    );
}
