//! Branches that export different objects merge in git, and the merged folder is whole.

use std::fs;
use std::path::Path;

use crate::support::{cases, edit, isolated, succeeded};
use crate::workspace::{Folder, SHOP};

/// A git that reads nobody's settings.
#[track_caller]
pub fn git(folder: &Path, words: &str) -> String {
    let mut command = isolated("git");
    command
        .env("GIT_CONFIG_GLOBAL", "/nonexistent/gitconfig")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(words.split(' '));
    succeeded(command.current_dir(folder).output().expect("git runs"))
}

#[track_caller]
pub fn commit(folder: &Path) {
    git(folder, "add --all");
    git(folder, "commit --quiet --message change");
}

fn tracked(flags: &str) -> Folder {
    let folder = Folder::exported(flags);
    git(folder.0.path(), "init --quiet --initial-branch main");
    commit(folder.0.path());
    folder
}

/// Exports each input on a branch of its own, and then merges them all.
fn merge(folder: &Folder, inputs: &[String]) {
    let path = folder.0.path();
    for (number, input) in inputs.iter().enumerate() {
        git(path, &format!("checkout --quiet -B branch-{number} main"));
        folder.export("--prefer cluster", input).exits(0);
        commit(path);
    }
    git(path, "checkout --quiet main");
    for number in 0..inputs.len() {
        git(path, &format!("merge --quiet --no-edit branch-{number}"));
    }
}

fn object(kind: &str, namespace: &str, name: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}, namespace: {namespace}}}, data: {{a: YQ==}}}}\n"
    )
}

fn namespace(name: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}\n")
        + &object("ConfigMap", name, "config")
}

#[test]
fn branches_with_neighbouring_objects_merge_in_every_layout() {
    for layout in ["namespace", "object", "kind", "roots"] {
        let folder = tracked(&format!("--layout {layout}"));
        let inputs = [
            object("ConfigMap", "shop", "flag-a"),
            object("ConfigMap", "shop", "flag-b-override"),
            object("Secret", "shop", "key-a"),
            object("Secret", "shop", "key-b"),
            object("ConfigMap", "blue", "one"),
            object("ConfigMap", "blue", "two"),
            namespace("east"),
            namespace("west"),
            cases()["crd-with-status"].clone(),
        ];
        merge(&folder, &inputs);
        let everything = format!("{SHOP}{}", inputs[..8].concat());
        folder.export("", &everything).exits(0);
        assert_eq!(git(folder.0.path(), "status --porcelain"), "", "{layout}");
        assert!(folder.read("landfall.yaml").contains("version: 4\n"));
        assert!(!git(folder.0.path(), "ls-files").contains("_override.tf"));
    }
}

#[test]
fn branches_that_take_changes_of_neighbouring_objects_merge() {
    let folder = tracked("");
    let objects = ["a", "b"].map(|name| object("ConfigMap", "shop", name));
    merge(&folder, &[objects.concat()]);
    let changed = objects.map(|object| object.replace("YQ==", "later"));
    merge(&folder, &changed);
    folder.export("", &changed.concat()).exits(0).says("Nothing changed");
    assert_eq!(folder.read("shop.configmap_a.tf").matches("later").count(), 2);
}

#[test]
fn an_added_object_is_merged_decided_and_renamed_like_any_other() {
    let folder = tracked("");
    let flag = object("ConfigMap", "shop", "flag");
    merge(&folder, std::slice::from_ref(&flag));
    edit(
        &folder.path("shop.configmap_flag.tf"),
        "data = {",
        "# Ours.\n  data = {",
    );
    let record = folder.read("landfall.yaml");
    let decided = "decisions: {objects: {ConfigMap/shop/flag: {label: banner}}}";
    fs::write(folder.path("landfall.yaml"), record.replace("decisions: {}", decided)).unwrap();
    folder.export("", &flag.replace("YQ==", "later")).exits(0);

    let block = folder.read("shop.configmap_flag.tf");
    assert!(
        ["# Ours.", "later", "\"banner\""].iter().all(|it| block.contains(it)),
        "{block}"
    );
    assert!(folder.read("landfall.d/shop.configmap_flag.yaml").contains(".banner\n"));
}

#[test]
fn a_review_folds_the_base_away() {
    let folder = tracked("");
    merge(&folder, &[namespace("east")]);
    let bases = git(folder.0.path(), "ls-files .landfall/*.json");
    assert_eq!(bases, ".landfall/base.east.json\n.landfall/base.json\n");
    for base in bases.lines() {
        let attribute = git(folder.0.path(), &format!("check-attr linguist-generated {base}"));
        assert!(attribute.ends_with(": set\n"), "{attribute}");
    }
}
