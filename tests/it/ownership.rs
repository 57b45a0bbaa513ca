//! No export leads to a plan that destroys an object or manages it twice, whatever people have done to the folder.

use std::fs;

use crate::support::{edit, files_in};
use crate::workspace::{Folder, SHOP};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}, data: {mode: old}}";

fn resources(folder: &Folder) -> usize {
    let files = files_in(folder.0.path());
    files
        .iter()
        .filter(|(path, _)| path.ends_with(".tf"))
        .map(|(_, text)| text.matches("resource \"").count())
        .sum()
}

fn write(folder: &Folder, file: &str, text: &str) {
    fs::create_dir_all(folder.path(file).parent().expect("a folder")).expect("a writable folder");
    fs::write(folder.path(file), text).expect("a writable file");
}

/// Cuts a block out of `shop.tf`.
fn cut_block(folder: &Folder, header: &str) -> String {
    let text = folder.read("shop.tf");
    let start = text.find(header).expect("the block");
    let block = &text[start..start + text[start..].find("\n}\n").expect("its end") + 3];
    edit(&folder.path("shop.tf"), block, "");
    block.into()
}

#[test]
fn each_line_keeps_its_own_end_and_a_heredoc_gains_no_carriage_return() {
    let folder = Folder::exported("");
    let pasted = format!("# a pasted note\r\n{}", folder.read("shop.tf"));
    write(&folder, "shop.tf", &pasted);
    folder.export("", &SHOP.replace("red", "green")).exits(0);
    assert_eq!(folder.read("shop.tf"), pasted.replace("\"red\"", "\"green\""));
    assert!(
        folder.read(".gitattributes").contains("*.tf text eol=lf")
            && folder.read(".gitattributes").contains("files/** -text")
    );

    write(
        &folder,
        "shop.tf",
        &format!("\u{feff}{}", pasted.replace("\r\n", "\n").replace('\n', "\r\n")),
    );
    folder
        .export(
            "--prefer cluster",
            &SHOP.replace("small", "large").replace("two", "TWO"),
        )
        .exits(0)
        .says("Windows line ends");
    let merged = folder.read("shop.tf");
    assert!(
        merged.starts_with('\u{feff}') && merged.contains("\"large\"\r\n") && merged.contains("TWO\n"),
        "{merged:?}"
    );
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay_and_a_shared_file_gets_nothing_added() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, common) = (Folder::empty(), Folder::empty());
    write(&common, "variables.tf", "variable \"stage\" {}\n");
    symlink(common.path("variables.tf"), folder.path("variables.tf")).unwrap();
    folder.export("", MAP).exits(0);
    assert!(folder.path("variables.tf").is_symlink() && folder.read("landfall_variables.tf").contains("kube_context"));
    assert_eq!(common.read("variables.tf"), "variable \"stage\" {}\n");

    fs::rename(folder.path("shop.tf"), common.path("shop.tf")).unwrap();
    symlink(common.path("shop.tf"), folder.path("shop.tf")).unwrap();
    fs::hard_link(folder.path(".landfall/base.json"), common.path("base.json")).unwrap();
    fs::set_permissions(common.path("shop.tf"), fs::Permissions::from_mode(0o640)).unwrap();
    folder.export("", &MAP.replace("old", "new")).exits(0);
    assert!(
        folder.path("shop.tf").is_symlink()
            && common.read("shop.tf").contains("new")
            && common.read("base.json").contains("new")
    );
    assert_eq!(
        common.path("shop.tf").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn a_save_that_fails_midway_is_undone_and_never_replayed() {
    let folder = Folder::empty();
    folder.export("", MAP).exits(0);
    let before = files_in(folder.0.path());
    // Whoever runs the test may be allowed to write anywhere, so a file stands in the way of a new root.
    write(&folder, "crds", "not a folder");
    let crd = fs::read_to_string(crate::support::project_file("tests/cases/crd-with-status.yaml")).unwrap();
    folder
        .export("", &format!("{}\n---\n{crd}", MAP.replace("old", "new")))
        .exits(1)
        .says("cannot write");
    fs::remove_file(folder.path("crds")).unwrap();
    assert_eq!(files_in(folder.0.path()), before);

    edit(&folder.path("shop.tf"), "resource", "# my edit\nresource");
    folder.export("", &MAP.replace("old", "new")).exits(0);
    assert!(folder.read("shop.tf").contains("# my edit") && folder.read("shop.tf").contains("\"new\""));
}

#[test]
fn an_interrupted_save_is_undone_rather_than_written_over_a_later_edit() {
    let interrupted = || {
        let folder = Folder::empty();
        let step = |path: &str| serde_json::json!({"path": path, "before": "# old\n", "after": "# new\n"});
        write(
            &folder,
            ".landfall/committed/journal.json",
            &serde_json::json!([step("placed.tf"), step("waiting.tf")]).to_string(),
        );
        write(&folder, ".landfall/committed/1", "# new\n");
        write(&folder, "placed.tf", "# new\n");
        write(&folder, "waiting.tf", "# old\n");
        folder
    };
    let texts = |folder: &Folder| ["placed.tf", "waiting.tf"].map(|file| folder.read(file));
    for (edited, wanted) in [
        ("placed.tf", ["# mine\n", "# new\n"]),
        ("waiting.tf", ["# old\n", "# mine\n"]),
    ] {
        let folder = interrupted();
        write(&folder, edited, "# mine\n");
        folder.export("", "").exits(0);
        assert_eq!(texts(&folder), wanted);
    }
    let folder = interrupted();
    ["placed.tf", "waiting.tf"]
        .iter()
        .for_each(|file| write(&folder, file, "# mine\n"));
    folder.export("", "").exits(1).says("neither completed nor undone");
    assert_eq!(texts(&folder), ["# mine\n"; 2]);
}

#[test]
fn a_lost_record_is_made_again_from_the_base_or_the_blocks_are_passed_over() {
    for forms in ["typed", "manifest,typed", "kubectl"] {
        let flags = format!("--allow-restart --forms {forms}");
        let folder = Folder::exported(&flags);
        let before = files_in(folder.0.path());
        fs::remove_file(folder.path("landfall.yaml")).unwrap();
        folder.export(&flags, SHOP).exits(0);
        assert_eq!(files_in(folder.0.path()), before, "{forms}");

        fs::remove_file(folder.path("landfall.yaml")).unwrap();
        fs::remove_file(folder.path(".landfall/base.json")).unwrap();
        folder.export(&flags, SHOP).exits(0).says("the folder already has");
        assert_eq!(resources(&folder), 4);
    }
}

#[test]
fn a_lost_record_never_puts_a_variables_value_back_in_the_hcl() {
    let folder = Folder::exported("");
    let field = r#"'spec.template.spec.containers[name="cart"].env[name="API_TOKEN"].value'"#;
    folder.decide(
        "Deployment.apps/shop/cart",
        &format!("{{fields: {{{field}: variable}}}}"),
    );
    folder.export("", SHOP).exits(0);
    fs::remove_file(folder.path("landfall.yaml")).unwrap();
    folder.export("", SHOP).exits(0);
    assert!(!folder.read("shop.tf").contains("literal-token"));
}

#[test]
fn a_block_that_people_made_their_own_is_neither_rewritten_nor_written_again() {
    const HEADER: &str = "resource \"kubernetes_config_map_v1\" \"settings\" {";
    type Change = fn(&Folder);
    let changes: [(Change, &str); 6] = [
        (
            |folder| edit(&folder.path("shop.tf"), HEADER, &format!("{HEADER}\n  count = 1")),
            "settings",
        ),
        (
            |folder| edit(&folder.path("shop.tf"), "name      = \"settings\"", "name = var.name"),
            "settings",
        ),
        (
            |folder| edit(&folder.path("shop.tf"), HEADER, &HEADER.replace("settings", "mine")),
            "mine",
        ),
        (
            |folder| {
                write(
                    folder,
                    "parts/main.tf",
                    &cut_block(folder, HEADER).replace("\"settings\"\n", "var.name\n"),
                );
                write(
                    folder,
                    "mine.tf",
                    "module \"parts\" {\n  source = \"./parts\"\n  name = \"settings\"\n  namespace = \"shop\"\n}\n",
                );
            },
            "module.parts.kubernetes_config_map_v1.settings",
        ),
        (
            |folder| {
                cut_block(folder, HEADER);
                write(
                    folder,
                    "mine.tf",
                    "moved {\n  from = kubernetes_config_map_v1.settings\n  to = module.far.kubernetes_config_map_v1.this\n}\n",
                );
            },
            "module.far.kubernetes_config_map_v1.this",
        ),
        (
            |folder| {
                cut_block(folder, HEADER);
                write(
                    folder,
                    "mine.tf",
                    "module \"far\" {\n  source = \"example.com/far/kubernetes\"\n}\n",
                );
            },
            "module.far",
        ),
    ];
    for (change, holder) in changes {
        let folder = Folder::exported("");
        change(&folder);
        edit(
            &folder.path("shop.tf"),
            "kubernetes_config_map_v1.settings.metadata[0].name",
            "local.settings",
        );
        let before = files_in(folder.0.path());
        let changed = SHOP.replace("red", "green");
        for _ in 0..2 {
            folder
                .export("", &changed)
                .exits(0)
                .says("data.colour changed in the cluster")
                .says(&format!("{holder} is yours to update"));
        }
        assert!(
            !folder
                .export("--prefer disk", &changed)
                .exits(0)
                .stderr
                .contains("changed in the cluster")
        );
        assert!(
            !folder
                .export("", &changed)
                .exits(0)
                .stderr
                .contains("changed in the cluster")
        );
        for (path, text) in files_in(folder.0.path())
            .into_iter()
            .filter(|(path, _)| path.ends_with(".tf"))
        {
            assert_eq!(text, before[&path], "{holder}");
        }
    }
}

#[test]
fn a_repeated_block_or_an_import_claims_objects_that_were_never_recorded() {
    let folder = Folder::empty();
    let own = r#"locals { maps = ["a"] }
resource "kubernetes_config_map_v1" "all" {
  for_each = toset(local.maps)
  metadata {
    name      = each.key
    namespace = "shop"
  }
}
import {
  to = module.far.kubernetes_config_map_v1.this
  id = "shop/b"
}
"#;
    write(&folder, "main.tf", own);
    let input = ["a", "b", "c"]
        .map(|name| MAP.replace("name: a", &format!("name: {name}")))
        .join("\n---\n");
    folder
        .export("", &input)
        .exits(0)
        .says("1 object")
        .says("already has kubernetes_config_map_v1.all")
        .says("already has module.far");
}

#[test]
fn a_kind_of_another_group_is_another_object() {
    let folder = Folder::empty();
    write(
        &folder,
        "main.tf",
        "resource \"kubernetes_service_v1\" \"web\" {\n  metadata {\n    name = \"web\"\n  }\n}\n",
    );
    folder
        .export(
            "",
            "{apiVersion: serving.example.com/v1, kind: Service, metadata: {name: web}, spec: {a: b}}",
        )
        .exits(0);
    assert!(folder.read("default.tf").contains("serving.example.com"));
}

#[test]
fn a_save_is_refused_where_the_result_would_own_an_object_twice_or_repeat_a_name() {
    let folder = Folder::empty();
    folder.export("", MAP).exits(0);
    let block = folder.read("shop.tf");
    for (copy, reason) in [
        (block.replace("\"a\" {", "\"b\" {"), "has two blocks"),
        (block.clone(), "stands twice"),
    ] {
        write(&folder, "theirs.tf", &copy);
        folder.export("", &MAP.replace("old", "new")).exits(1).says(reason);
        assert_eq!(folder.read("shop.tf"), block);
    }
    // The same name in another cluster is another object.
    write(
        &folder,
        "theirs.tf",
        &block.replace("\"a\" {", "\"b\" {\n  provider = kubernetes.staging"),
    );
    folder.export("", &MAP.replace("old", "new")).exits(0);
}

#[test]
fn two_objects_that_two_branches_gave_one_address_are_told_apart() {
    let (folder, theirs) = (Folder::empty(), Folder::empty());
    let other = MAP.replace("shop", "annex").replace("old", "other");
    folder.export("", MAP).exits(0);
    theirs.export("", &other).exits(0);
    write(
        &folder,
        "annex.tf",
        &theirs.read("annex.tf").replace("\"a\" {", "\"a_b\" {"),
    );
    write(
        &folder,
        "landfall.yaml",
        &(folder.read("landfall.yaml") + "  ConfigMap/annex/a: kubernetes_config_map_v1.a\n"),
    );
    let blocks = || [folder.read("shop.tf"), folder.read("annex.tf")];
    let before = blocks();
    folder.export("", &format!("{MAP}\n---\n{other}")).exits(0);
    assert_eq!(blocks(), before);
    assert!(
        folder
            .read("landfall.yaml")
            .contains("ConfigMap/annex/a: kubernetes_config_map_v1.a_b")
    );
}

#[test]
fn a_change_that_would_replace_an_adopted_object_is_refused() {
    let folder = Folder::exported("--allow-restart");
    folder
        .export("", &SHOP.replace("app: cart", "app: basket"))
        .exits(1)
        .says("since spec.selector changes");
    assert!(!folder.read("shop.tf").contains("basket"));
}

#[test]
fn a_manifest_whose_api_version_changes_is_forgotten_and_imported_with_its_edits() {
    let folder = Folder::empty();
    let store = "{apiVersion: example.com/v1beta1, kind: Store, metadata: {name: orders}, spec: {size: 3}}";
    folder.export("", store).exits(0);
    edit(&folder.path("default.tf"), "size = 3", "size = 4");
    folder.export("", &store.replace("v1beta1", "v1")).exits(0);
    assert!(
        folder
            .read("moved.tf")
            .starts_with("removed {\n  from = kubernetes_manifest.store_orders\n")
    );
    let import = "to = kubernetes_manifest.store_orders_v1\n  id = \"apiVersion=example.com/v1,";
    assert!(folder.read("imports.tf").contains(import) && folder.read("imports.tf").matches("import").count() == 1);
    assert!(
        folder.read("default.tf").contains("\"store_orders_v1\"") && folder.read("default.tf").contains("size = 4")
    );
    folder
        .export("", &store.replace("v1beta1", "v1"))
        .exits(0)
        .says("Nothing changed");
}

#[test]
fn no_two_objects_share_a_variable_nor_take_one_of_the_users() {
    let secret = |name: &str, value: &str| {
        format!("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, data: {{k: '{value}'}}}}\n")
    };
    let (binary, text) = (secret("db", "/w=="), secret("db-base64", "dGV4dA=="));
    for exports in [
        vec![binary.clone() + &text],
        vec![text.clone(), binary.clone() + &text],
        vec![text.clone(), binary.clone()],
    ] {
        let folder = Folder::empty();
        write(&folder, "mine.tf", "variable \"secret_db_2_base64\" {}\n");
        exports.iter().for_each(|input| drop(folder.export("", input).exits(0)));
        assert_eq!(folder.read("variables.tf").matches("variable \"secret_").count(), 2);
        assert!(!folder.read("default.tf").contains("secret_db_2_base64"));
        folder
            .export("", &(binary.clone() + &text))
            .exits(0)
            .says("Nothing changed");
    }
}

#[test]
fn an_old_provider_is_named_and_strict_refuses() {
    let required = "terraform {\n  required_providers {\n    kubernetes = { source = \"hashicorp/kubernetes\", version = \"~> 2.32\" }\n  }\n}\n";
    let lock = "provider \"registry.opentofu.org/hashicorp/kubernetes\" {\n  version = \"2.32.0\"\n}\n";
    for (file, text) in [("versions.tf", required), (".terraform.lock.hcl", lock)] {
        let folder = Folder::empty();
        write(&folder, file, text);
        folder.export("--strict", MAP).exits(3).says(file).says("2.32");
        write(&folder, file, &text.replace("2.32", "3.1"));
        folder.export("--strict", MAP).exits(0);
    }
}

#[test]
fn a_flag_or_a_decision_that_matches_nothing_is_reported_and_a_malformed_path_is_an_error() {
    let folder = Folder::exported("");
    folder
        .export("--exclude configmap/setings --include hook --prefer disk", SHOP)
        .exits(0)
        .says("--exclude configmap/setings matches nothing")
        .says("--include hook matches")
        .says("--prefer has no conflict");
    assert!(
        !folder
            .export("--exclude configmap/settings", SHOP)
            .exits(0)
            .stderr
            .contains("matches nothing")
    );
    folder.decide("ConfigMap/shop/setings", "{form: manifest}");
    folder
        .export("", SHOP)
        .exits(0)
        .says("decisions about ConfigMap/shop/setings");
    folder.decide("ConfigMap/shop/settings", "{fields: {data.color: drop}}");
    folder
        .export("", SHOP)
        .exits(0)
        .says("the field data.color matches nothing");
    for path in ["'data[colour]'", "data..colour"] {
        folder.decide("ConfigMap/shop/settings", &format!("{{fields: {{{path}: drop}}}}"));
        folder.export("", SHOP).exits(1).says("is no field path");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_listed_is_an_error() {
    let folder = Folder::empty();
    std::os::unix::fs::symlink("circle", folder.path("circle")).unwrap();
    let error = landfall::internals::workspace::Workspace::open(&folder.path("circle"))
        .err()
        .unwrap();
    assert!(error.to_string().contains("cannot list"), "{error}");
}

#[test]
fn a_conflict_shows_both_values_and_the_log_shows_none() {
    let folder = Folder::exported("");
    edit(&folder.path("shop.tf"), "\"red\"", "\"blue\"");
    let flags = format!("--log {}", folder.path("debug.log").display());
    folder
        .export(&flags, &SHOP.replace("red", "green"))
        .exits(3)
        .says("on disk (\"blue\") and in the cluster (\"green\")");
    let log = folder.read("debug.log");
    assert!(
        log.contains("Secret/shop/db") && log.contains("kubernetes_config_map_v1.settings"),
        "{log}"
    );
    assert!(
        ["first-secret", "literal-token", "blue", "green"]
            .iter()
            .all(|value| !log.contains(value)),
        "{log}"
    );
}
