//! A team's story, from the first export to a merge of two branches, with the workflows of the docs as its CI.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::branches::{commit, git};
use crate::support::{ControlPlane, LANDFALL, Run, edit, project_file};
use crate::write_only::{has_write_only, value_of};

const SHOP: &str = r#"
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, stringData: {password: Zq7first9Xw}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: cart, image: "cart:1", env: [{name: API_TOKEN, value: Kp4token8Vb}]}]
"#;

/// A home folder with a kubeconfig and a repository, and no variable that leads Terraform anywhere.
struct Machine<'a> {
    plane: &'a ControlPlane,
    home: TempDir,
}

impl<'a> Machine<'a> {
    fn new(plane: &'a ControlPlane, context: &str) -> Self {
        let home = tempdir().expect("a folder");
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": context,
            "clusters": [{"name": "a", "cluster": plane.cluster_entry()}],
            "users": [{"name": "a", "user": {"token": plane.token("admin")}}],
            "contexts": [{"name": context, "context": {"cluster": "a", "user": "a"}}],
        });
        for folder in [".kube", "repository"] {
            fs::create_dir(home.path().join(folder)).expect("a writable folder");
        }
        fs::write(home.path().join(".kube/config"), kubeconfig.to_string()).expect("a writable file");
        Self { plane, home }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.home.path().join("repository").join(file)
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = self.plane.command("bash");
        let programs = Path::new(LANDFALL).parent().expect("a folder");
        command
            .args(["-eo", "pipefail", "-c", &format!("PATH=$0:$PATH\n{script}")])
            .arg(programs)
            .current_dir(self.path(""))
            .env("HOME", self.home.path())
            .env("GITHUB_STEP_SUMMARY", "/dev/stdout");
        for name in ["KUBECONFIG", "KUBE_CONFIG_PATH", "TF_VAR_kubeconfig_path"] {
            command.env_remove(name);
        }
        command
    }

    fn run(&self, script: &str) -> Run {
        Run::of(&mut self.shell(script), b"")
    }

    /// Every step but the one that installs Landfall, as after a merge.
    fn run_workflow(&self, name: &str, variables: &[(&str, &str)]) -> Run {
        let text = fs::read_to_string(project_file("docs/workflows").join(name)).expect("a workflow");
        let workflow: Value = serde_yaml::from_str(&text).expect("YAML");
        let jobs = workflow["jobs"].as_object().expect("jobs").values();
        let steps = jobs.flat_map(|job| job["steps"].as_array().expect("steps"));
        let scripts = steps.filter_map(|step| step["run"].as_str());
        let scripts: Vec<_> = scripts.filter(|it| !it.starts_with("cargo install")).collect();
        let kubeconfig = fs::read_to_string(self.home.path().join(".kube/config")).expect("a kubeconfig");
        let mut shell = self.shell(&scripts.join("\n"));
        shell.env("KUBECONFIG_TEXT", kubeconfig).envs(variables.iter().copied());
        Run::of(&mut shell, b"")
    }

    fn pull(&self, other: &Self) {
        git(&self.path(""), "clean --quiet --force");
        git(
            &self.path(""),
            &format!("pull --quiet {} main", other.path("").display()),
        );
    }
}

#[test]
fn a_team_shares_one_state_through_clones_pull_requests_and_a_nightly_check() {
    let Some(plane) = ControlPlane::start().filter(has_write_only) else {
        return;
    };
    plane.apply(SHOP);
    let [laptop, ci] = ["prod", "ci"].map(|context| Machine::new(&plane, context));
    for machine in [&laptop, &ci] {
        git(&machine.path(""), "init --quiet --initial-branch main");
    }
    let deployment = || plane.get_json(&["deployment/cart", "--namespace=shop"]);
    let as_found = deployment()["spec"].clone();

    let export = "landfall export -n shop -o terraform --secrets write-only --backend kubernetes \
                  --backend-config secret_suffix=shop";
    laptop.run(export).exits(0);
    commit(&laptop.path(""));

    ci.pull(&laptop);
    let adopt = "landfall adopt --yes terraform";
    ci.run(adopt)
        .exits(1)
        .says(r#"no context "prod""#)
        .says("--values-only");
    let fill = "landfall export -o terraform --values-only";
    edit(&ci.path("terraform/landfall.yaml"), "uid: ", "uid: other-");
    ci.run(fill).exits(1).says("is another cluster");
    assert!(!ci.path("terraform/kubeconfig_override.tf").exists());
    git(&ci.path(""), "checkout --quiet .");
    ci.run(fill).exits(0);
    let state = r#"the kubernetes backend (secret_suffix "shop"), workspace "default""#;
    ci.run(adopt).exits(0).says(state);
    edit(&ci.path("terraform/backend.tf"), r#""shop""#, r#""moved""#);
    ci.run(adopt).exits(1).says("a copy of the old one");
    git(&ci.path(""), "checkout --quiet .");
    fs::remove_file(ci.path("terraform/secrets.auto.tfvars")).unwrap();
    let without_values = ci.run("landfall verify terraform").exits(1);
    without_values.says("has no value for var.").says("--values-only");
    ci.run_workflow("pull-request.yml", &[]).exits(0);
    ci.run("landfall handover terraform | bash").exits(0);
    assert_eq!(deployment()["spec"], as_found);
    assert_eq!(git(&ci.path(""), "status --porcelain --untracked-files=no"), "");
    assert!(!ci.path("terraform/terraform.tfstate").exists());

    // An image bump and a rotation, in one pull request.
    edit(&laptop.path("terraform/shop.tf"), "cart:1", "cart:2");
    edit(&laptop.path("terraform/shop.tf"), "revision = 1", "revision = 2");
    commit(&laptop.path(""));
    ci.pull(&laptop);
    let rotated = [("TF_VAR_secret_db", r#"{password = "Zq7second9Xw"}"#)];
    let review = ci.run_workflow("pull-request.yml", &rotated).exits(0).stdout;
    assert!(
        review.contains("cart:2") && review.contains("data.password") && !review.contains("Zq7"),
        "{review}"
    );
    assert_eq!(
        deployment()["spec"]["template"]["spec"]["containers"][0]["image"],
        "cart:2"
    );
    assert_eq!(value_of(&plane, "db", "password"), b"Zq7second9Xw");

    // Someone makes a hot-fix, and the nightly check finds it.
    plane.kubectl_line("set image deployment/cart cart=cart:3 --namespace=shop");
    plane.kubectl_line(r#"patch secret db --namespace=shop --patch={"stringData":{"password":"Zq7third9Xw"}}"#);
    let drift = ci.run_workflow("nightly.yml", &[]).exits(3).stdout;
    assert!(
        drift.contains("cart:3") && drift.contains("data.password") && !drift.contains("Zq7"),
        "{drift}"
    );
    assert_eq!(git(&ci.path(""), "diff"), "");
    laptop
        .run("terraform -chdir=terraform init && landfall export -o terraform")
        .exits(0);
    commit(&laptop.path(""));

    for name in ["blue", "green"] {
        plane.kubectl_line(&format!("create configmap {name} --namespace=shop --from-literal=a=b"));
        git(&laptop.path(""), &format!("checkout --quiet -b {name} main"));
        laptop
            .run(&format!("landfall export configmap/{name} -n shop -o terraform"))
            .exits(0);
        commit(&laptop.path(""));
    }
    git(&laptop.path(""), "checkout --quiet main");
    git(&laptop.path(""), "merge --quiet --no-edit blue green");
    ci.pull(&laptop);
    let applied = ci.run_workflow("pull-request.yml", &[]).exits(0).stdout;
    assert!(applied.contains("2 imported"), "{applied}");
    assert_eq!(
        deployment()["spec"]["template"]["spec"]["containers"][0]["image"],
        "cart:3"
    );
    assert_eq!(value_of(&plane, "db", "password"), b"Zq7third9Xw");
    ci.run("landfall handover terraform | bash").exits(0);
    ci.run_workflow("nightly.yml", &[]).exits(0);
}
