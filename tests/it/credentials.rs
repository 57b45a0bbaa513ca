//! A credential outside a Secret becomes a variable, and what only looks like one stays in the HCL.

use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::support::{ControlPlane, Run, assert_is_private, convert, edit, files_in, isolated, landfall};

const PASSWORD: &str = "canary-7Hq2x9LmZ4";

fn config_map(name: &str, data: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}\n")
}

fn secret(data: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: db}}, stringData: {{{data}}}}}\n")
}

/// The files that hold the text.
fn holding(folder: &Path, text: &str) -> Vec<String> {
    let files = files_in(folder).into_iter();
    files
        .filter(|(_, content)| content.contains(text))
        .map(|(path, _)| path)
        .collect()
}

#[test]
fn a_credential_and_its_copies_become_variables_unless_someone_keeps_it() {
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    let input = config_map("a", &format!("DB_PASSWORD: {PASSWORD}")) + &config_map("b", &format!("other: {PASSWORD}"));
    landfall("convert --strict -o {}", folder, &input)
        .exits(0)
        .says("[credential]");
    assert_eq!(holding(folder, PASSWORD), ["secrets.auto.tfvars"]);
    landfall("convert -o {}", folder, &input)
        .exits(0)
        .says("Nothing changed");

    for decision in [
        "fields: {data.DB_PASSWORD: keep}",
        "accepted: [credential data.DB_PASSWORD]",
    ] {
        let scratch = tempdir().unwrap();
        let record = format!("{{version: 2, decisions: {{objects: {{ConfigMap/default/a: {{{decision}}}}}}}}}");
        fs::write(scratch.path().join("landfall.yaml"), record).unwrap();
        let run = landfall("convert -o {}", scratch.path(), &input).exits(0);
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        assert!(holding(scratch.path(), PASSWORD).contains(&"default.tf".into()));
    }
}

#[test]
fn a_literal_that_the_folder_has_is_named_and_stays_until_it_changes() {
    let config = format!("app.ini: \"1\\n2\\n3\\n4\\n5\\n6\\n7\\npassword = {PASSWORD}\\n\"");
    let fields = [("DB_PASSWORD", format!("DB_PASSWORD: {PASSWORD}")), ("app.ini", config)];
    for flags in ["", "--forms manifest", "--forms kubectl", "--extract-files"] {
        for (key, data) in &fields {
            let scratch = tempdir().unwrap();
            let (folder, input) = (scratch.path(), config_map("a", data));
            let record = format!(
                "{{version: 2, decisions: {{objects: {{ConfigMap/default/a: {{fields: {{'data[\"{key}\"]': keep}}}}}}}}}}"
            );
            fs::write(folder.join("landfall.yaml"), record).unwrap();
            landfall(&format!("convert {flags} -o {{}}"), folder, &input).exits(0);
            // As a folder is that has the literal, and no decision about it.
            let mut record: serde_yaml::Value = serde_yaml::from_str(&files_in(folder)["landfall.yaml"]).unwrap();
            record.as_mapping_mut().unwrap().remove("decisions");
            fs::write(folder.join("landfall.yaml"), serde_yaml::to_string(&record).unwrap()).unwrap();

            let run = landfall("convert -o {}", folder, &input).exits(0);
            run.says("the folder has it in plain text").says("Nothing changed");
            landfall("convert -o {}", folder, input.replace("canary", "newer")).exits(0);
            assert_eq!(holding(folder, "newer"), ["secrets.auto.tfvars"], "{flags} {key}");
        }
    }
}

/// Config files with credentials: one that fits a heredoc, and one that does not.
fn config_files() -> String {
    let text =
        format!("host: db # main\\npassword: \\\"{PASSWORD}\\\"\\nurl: db://app:${{x}}@db\\nkey=$Zq81kd02LmX7 z\\n");
    config_map(
        "a",
        &format!("unix: \"{text}\", windows: \"{}\"", text.replace("\\n", "\\r\\n")),
    ) + &secret("key: Zq81kd02LmX7")
}

#[test]
fn a_config_file_stays_in_the_hcl_around_its_credentials() {
    for form in ["typed", "manifest,typed", "kubectl"] {
        let scratch = tempdir().unwrap();
        let folder = scratch.path();
        landfall(&format!("convert --forms {form} -o {{}}"), folder, config_files()).exits(0);
        assert_eq!(holding(folder, PASSWORD), ["secrets.auto.tfvars"]);
        assert_eq!(holding(folder, "Zq81kd02"), ["secrets.auto.tfvars"]);
        assert!(
            !holding(folder, "main").contains(&"secrets.auto.tfvars".into()),
            "{form}"
        );
        landfall("convert -o {}", folder, config_files())
            .exits(0)
            .says("Nothing changed");
    }
}

#[test]
fn a_config_file_with_variables_is_adopted_and_rebuilt_byte_for_byte() {
    let Some(plane) = ControlPlane::start() else { return };
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    let forms = ["typed", "manifest", "kubectl"];
    let named = |form: &str| {
        config_files()
            .replace("name: a", &format!("name: {form}"))
            .replace("name: db", &format!("name: {form}"))
    };
    plane.apply(&forms.map(named).concat());
    let decisions = forms
        .map(|form| format!("ConfigMap/default/{form}: {{form: {form}}}"))
        .join(", ");
    fs::write(
        folder.join("landfall.yaml"),
        format!("{{version: 2, decisions: {{objects: {{{decisions}}}}}}}"),
    )
    .unwrap();
    let data = || plane.kubectl_line("get configmap typed manifest kubectl --output=jsonpath={.items[*].data}");
    let before = data();

    plane.landfall("export configmaps,secrets -o {}", folder).exits(0);
    assert_eq!(holding(folder, PASSWORD), ["secrets.auto.tfvars"]);
    plane.adopt(folder);
    assert_eq!(data(), before);
    plane.landfall("diff -o {}", folder).exits(0);
    plane.kubectl_line("delete configmap typed manifest kubectl");
    fs::remove_file(folder.join("imports.tf")).unwrap();
    plane.apply_export(folder);
    assert_eq!(data(), before);
}

#[test]
fn an_ordinary_word_in_a_secret_changes_nothing_else() {
    let scratch = tempdir().unwrap();
    let words = secret("SEARCH_BACKEND: elasticsearch, password: administrator, ZONE_NAME: America/New_York");
    let input = words
        + &config_map(
            "a",
            "elasticsearch.yml: \"name: elasticsearch\\nrole: administrator\\n\", tz: America/New_York",
        );
    landfall("convert --strict -o {}", scratch.path(), &input).exits(0);
    assert_eq!(files_in(scratch.path())["default.tf"].matches("var.").count(), 1);
    landfall("convert -o {}", scratch.path(), &input)
        .exits(0)
        .says("Nothing changed");
}

#[test]
fn ciphertext_and_the_names_of_keys_are_no_credentials() {
    let input = "
apiVersion: example.com/v1
kind: Bundle
metadata: {name: a}
spec:
  encryptedData: {DB_PASSWORD: AgB3kq9ZxT0mVw1Lr8Yc5NfHs2}
  data: [{secretKey: key00001, remoteRef: {key: db}}]
  passwordSecret: {secretName: db, password: admin-password}
  env: [{name: TLS_SECRET, value: web-certificate}, {name: API_TOKEN, value: 'vault:apps/web#token'}]
";
    let run = convert("", input).exits(0);
    assert!(
        !run.stderr.contains("credential") && !run.stdout.contains("var."),
        "{run:?}"
    );
}

#[test]
fn the_values_of_one_file_go_to_an_ignored_file_beside_it() {
    let scratch = tempdir().unwrap();
    let (folder, input) = (scratch.path(), secret(&format!("password: {PASSWORD}")));
    fs::write(folder.join(".gitignore"), "*.log").unwrap();
    landfall("convert -o {}/main.tf", folder, &input)
        .exits(0)
        .says("which git ignores");
    assert_eq!(holding(folder, PASSWORD), ["secrets.auto.tfvars"]);
    assert_eq!(files_in(folder)[".gitignore"], "*.log\nsecrets.auto.tfvars\n");
    assert_eq!(files_in(folder).len(), 3);
    let values = folder.join("secrets.auto.tfvars");
    assert_is_private(&values);

    // Another file's Secret of the same name.
    landfall("convert -o {}/other.tf", folder, input.replace("canary", "other")).exits(1);
    edit(&values, PASSWORD, "mine");
    landfall("convert -o {}/main.tf", folder, &input)
        .exits(1)
        .says("has other values for secret_db");
    assert_eq!(holding(folder, "mine"), ["secrets.auto.tfvars"]);
    landfall("convert -x -o {}/main.tf", folder, &input).exits(0);
    assert_eq!(holding(folder, PASSWORD), ["secrets.auto.tfvars"]);
}

#[test]
fn no_value_goes_to_a_file_that_git_would_commit() {
    let scratch = tempdir().unwrap();
    let (folder, input) = (scratch.path(), secret(&format!("password: {PASSWORD}")));
    let git = |words: &str| Run::of(isolated("git").args(words.split(' ')).current_dir(folder), b"");
    git("init").exits(0);
    fs::write(folder.join(".gitignore"), "secrets.auto.tfvars\n!*.auto.tfvars\n").unwrap();
    landfall("convert -o {}", folder, &input).exits(0);
    git("check-ignore secrets.auto.tfvars").exits(0);

    git("add --force secrets.auto.tfvars").exits(0);
    for output in ["{}", "{}/main.tf -x"] {
        let run = landfall(
            &format!("convert -o {output}"),
            folder,
            input.replace("canary", "newer"),
        );
        run.exits(1).says("git rm --cached");
        assert!(
            !fs::read_to_string(folder.join("secrets.auto.tfvars"))
                .unwrap()
                .contains("newer")
        );
    }
}

#[test]
fn the_value_of_a_users_sensitive_variable_is_never_committed() {
    let json = format!("{{\"licence\": \"{PASSWORD}\"}}");
    let hcl = format!("\u{feff}licence = \"{PASSWORD}\"\r\n");
    // The last one is outside the folder, so only the block tells where the value came from.
    for (file, text, code) in [
        ("tf/terraform.tfvars", &hcl, 0),
        ("tf/env/prod.tfvars", &hcl, 0),
        ("tf/x.auto.tfvars.json", &json, 0),
        ("prod.tfvars", &hcl, 3),
    ] {
        let scratch = tempdir().unwrap();
        let folder = &scratch.path().join("tf");
        landfall("convert -o {}", folder, config_map("a", "licence: none")).exits(0);
        fs::create_dir(folder.join("env")).unwrap();
        fs::write(scratch.path().join(file), text).unwrap();
        fs::write(
            folder.join("mine.tf"),
            "variable \"licence\" {\n  sensitive = true\n}\n",
        )
        .unwrap();
        edit(&folder.join("default.tf"), "\"none\"", "var.licence");

        let applied = config_map("a", &format!("licence: {PASSWORD}"));
        let run = landfall("convert -o {}", folder, &applied).exits(code);
        assert!(!run.stderr.contains(PASSWORD));
        landfall("convert --prefer disk -o {}", folder, &applied).exits(0);
        assert!(
            holding(folder, PASSWORD).iter().all(|path| path.contains(".tfvars")),
            "{file}"
        );
        assert!(files_in(folder)["default.tf"].contains("= var.licence"));
    }
}
