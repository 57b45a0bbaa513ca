//! With `--secrets write-only`, no value gets into a state or a plan, and no mistake empties a Secret.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::tempdir;

use crate::support::{ControlPlane, Run, assert_is_private, convert, edit, say_skipped, succeeded};
use crate::workspace::{Folder, SHOP};

/// Every planted text starts with it. Its length makes the base64 of each start alike too.
const PLANTED: &str = "Zq7planted9X";
const BINARY: &[u8] = b"Zq7planted9X\xff\xfe";

/// `tests/versions` has an older Terraform too.
pub fn has_write_only(plane: &ControlPlane) -> bool {
    let version = succeeded(plane.terraform(Path::new("."), &["version"]));
    let is_too_old = (7..11).any(|minor| version.contains(&format!(" v1.{minor}.")));
    if is_too_old {
        say_skipped("It needs Terraform 1.11.");
    }
    !is_too_old
}

/// Of a Secret in the namespace `shop`.
pub fn value_of(plane: &ControlPlane, secret: &str, key: &str) -> Vec<u8> {
    let secret = plane.get_json(&["secret", secret, "--namespace=shop"]);
    let encoded = secret["data"][key].as_str().unwrap_or_default();
    BASE64_STANDARD.decode(encoded).expect("base64")
}

/// An export of one Secret, and the program that applies it.
struct Root<'a> {
    plane: &'a ControlPlane,
    program: &'a str,
    path: &'a Path,
}

impl Root<'_> {
    fn run(&self, words: &str) -> Run {
        let mut command = self.plane.command(self.program);
        Run::of(command.args(words.split(' ')).current_dir(self.path), b"")
    }

    fn landfall(&self, command: &str) -> Run {
        let words = format!("{command} --terraform {} {{}}", self.program);
        self.plane.landfall(&words, self.path)
    }

    #[track_caller]
    fn verify_finds(&self, code: &str) {
        let report = self.landfall("verify --expect-changes --json").exits(3).json();
        assert_eq!(report["objects"][0]["troubles"][0]["code"], code, "{report:#}");
    }

    /// Applies a saved plan, and searches that, the state and every backup.
    #[track_caller]
    fn apply(&self) {
        self.run("plan -out=tfplan").exits(0);
        self.run("apply tfplan").exits(0);
        let mut searched = 0;
        for file in walkdir::WalkDir::new(self.path).into_iter().flatten() {
            let text = match file.file_name().to_string_lossy() {
                name if name == "tfplan" => unzipped(self.plane, file.path()),
                name if name.contains(".tfstate") => fs::read_to_string(file.path()).expect("a state"),
                _ => continue,
            };
            let has_value = text.contains(PLANTED) || text.contains(&BASE64_STANDARD.encode(PLANTED));
            assert!(!has_value, "{}: {}", self.program, file.path().display());
            searched += usize::from(text.contains("binary_data_wo_revision"));
        }
        assert!(searched >= 2);
    }
}

fn unzipped(plane: &ControlPlane, file: &Path) -> String {
    let script = "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print([z.read(n) for n in z.namelist()])";
    let output = plane.command("python3").args(["-c", script]).arg(file).output();
    succeeded(output.expect("Python runs"))
}

#[test]
fn a_value_is_in_no_state_backup_or_plan_of_either_program() {
    let Some(plane) = ControlPlane::start().filter(has_write_only) else {
        return;
    };
    plane.apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    for program in ["terraform", "tofu"] {
        let scratch = tempdir().unwrap();
        let (path, plane) = (scratch.path(), &plane);
        let root = Root { plane, program, path };
        let (block, values) = (path.join("shop.tf"), path.join("secrets.auto.tfvars"));
        let holds = |password: &str| {
            assert_eq!(
                value_of(plane, program, "password"),
                format!("{PLANTED}{password}").as_bytes()
            );
            assert_eq!(value_of(plane, program, "store"), BINARY);
        };
        plane.apply(&format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: {program}, namespace: shop, labels: {{tier: old}}}}, \
             stringData: {{password: {PLANTED}first}}, data: {{store: '{}'}}}}",
            BASE64_STANDARD.encode(BINARY)
        ));
        let export = format!("export secret/{program} -n shop --secrets write-only -o {{}}");
        plane.landfall(&export, path).exits(0);
        root.landfall("adopt --yes").exits(0).says("on this machine");
        assert_is_private(&path.join("terraform.tfstate"));

        let supplied = fs::read_to_string(&values).unwrap().replace("first", "second");
        fs::remove_file(&values).unwrap();
        edit(&block, r#""old""#, r#""new""#);
        root.apply();
        holds("first");

        edit(&block, "revision = 1", "revision = 2");
        root.verify_finds("no-values");
        root.run("apply -auto-approve -no-color").exits(1).says("has no value");
        fs::write(&values, &supplied).unwrap();
        root.verify_finds("not-sent");
        holds("first");
        edit(&block, "revision = 2", "revision = 3");
        root.apply();
        holds("second");

        plane.kubectl_line(&format!("delete secret {program} --namespace=shop"));
        root.apply();
        holds("second");
    }
}

#[test]
fn a_folder_switches_to_write_only_and_back_and_the_secret_keeps_its_values() {
    let Some(plane) = ControlPlane::start().filter(has_write_only) else {
        return;
    };
    plane.apply(&SHOP.replace("first-secret", PLANTED));
    let scratch = tempdir().unwrap();
    let (path, plane, program) = (scratch.path(), &plane, "terraform");
    let root = Root { plane, program, path };
    let state_has_value = || {
        fs::read_to_string(path.join("terraform.tfstate"))
            .unwrap()
            .contains(PLANTED)
    };
    let version = || plane.get_json(&["secret/db", "--namespace=shop"])["metadata"]["resourceVersion"].clone();
    let as_found = version();
    plane.landfall("export secret/db -n shop -o {}", path).exits(0);
    root.run("init").exits(0);
    root.run("apply -auto-approve").exits(0);
    assert!(state_has_value());

    let switch = plane.landfall("export --secrets write-only -o {}", path);
    let switch = switch.exits(0).says("old versions").says("a release's credentials");
    switch.says("Next:\n  landfall adopt");
    root.verify_finds("not-adopted");
    let adoption = root.landfall("adopt --yes").exits(0).says("old versions");
    assert!(!adoption.stderr.contains("  landfall adopt"), "{}", adoption.stderr);
    assert!(!state_has_value());
    root.run("plan -detailed-exitcode").exits(0);

    plane.landfall("export --secrets file -o {}", path).exits(0);
    root.run("apply -auto-approve").exits(0);
    assert!(state_has_value());
    assert_eq!(version(), as_found);
}

#[test]
fn no_import_and_no_other_form_brings_a_value_into_the_state() {
    let folder = Folder::exported("");
    assert!(folder.read("imports.tf").contains("kubernetes_secret_v1"));
    folder.export("--secrets write-only", SHOP).exits(0);
    assert!(!folder.read("imports.tf").contains("kubernetes_secret_v1"));
    assert!(folder.read("landfall.yaml").contains("version: 4\n"));

    edit(&folder.path("shop.tf"), "revision = 1", "revision = 5");
    folder.export("", SHOP).exits(0).says("Nothing changed");
    folder.export("--secrets file", SHOP).exits(0);
    assert!(!folder.read("shop.tf").contains("data_wo"));
    assert!(folder.read("moved.tf").contains("removed") && folder.read("imports.tf").contains("shop/db"));

    let empty = "{apiVersion: v1, kind: Secret, metadata: {name: filled-later}}";
    let block = convert("--secrets write-only --forms kubectl", empty).exits(0).stdout;
    assert!(
        block.contains("kubernetes_secret_v1") && block.contains("data_wo_revision"),
        "{block}"
    );
    convert("--secrets write-only --import", empty).exits(2);

    let other = "{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: shop}, stringData: {a: b}}";
    let partly_switched = Folder::exported("").export("--secrets write-only", other);
    partly_switched.says("still holds the values of Secret/shop/db");

    let folder = Folder::exported("--secrets write-only");
    folder.decide("Secret/shop/db", "{form: kubectl}");
    folder
        .export("", SHOP)
        .exits(3)
        .says("keeps a Secret's values in the state");
    assert!(!folder.read("shop.tf").contains("kubectl_manifest"));
}
