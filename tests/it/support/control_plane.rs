//! A real control plane on loopback, for the length of one test.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use landfall::internals::object::{items, text_of};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use super::pool::Loan;
use super::{Tools, kubeconfig, succeeded};

/// etcd, the API server and the controllers, as `demo/control-plane` runs them. Pods stay pending.
///
/// The test has it to itself and finds it as new, though an earlier test may have used the same processes.
pub struct ControlPlane {
    tools: &'static Tools,
    servers: Loan,
    /// What kubectl and Helm keep between their runs.
    home: TempDir,
    /// How much of the audit log is from earlier tests.
    audit_start: usize,
}

impl ControlPlane {
    /// None where the tools are missing, which [`Tools::find`] has then reported.
    pub fn start() -> Option<Self> {
        Self::start_several().map(|[plane]| plane)
    }

    /// For a test that needs two at once. Two calls of `start` could wait for ever on another test that does so too.
    pub fn start_several<const COUNT: usize>() -> Option<[Self; COUNT]> {
        let tools = Tools::find()?;
        Some(Loan::take(tools).map(|servers| Self {
            tools,
            audit_start: servers.read("audit.log").rfind('\n').map_or(0, |end| end + 1),
            servers,
            home: TempDir::with_prefix("landfall-home-").expect("a temporary folder"),
        }))
    }

    /// Kills the API server, and returns once a new one is ready at the same address.
    pub fn restart_api_server(&mut self) {
        self.servers.restart_api_server();
    }

    /// The administrator's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.servers.folder().join("kubeconfig")
    }

    /// The `cluster` entry of a kubeconfig.
    pub fn cluster_entry(&self) -> Value {
        let kubeconfig: Value = serde_json::from_str(&self.servers.read("kubeconfig")).expect("JSON");
        kubeconfig["clusters"][0]["cluster"].clone()
    }

    /// A kubeconfig with another `user` entry, such as `{"token": plane.token("alice")}`.
    pub fn kubeconfig_for(&self, user: Value) -> NamedTempFile {
        kubeconfig(self.cluster_entry(), user)
    }

    /// Of `admin`, or of `alice` or `bob`, who have no rights until a test grants some.
    pub fn token(&self, user: &str) -> String {
        self.servers.read(&format!("{user}.token"))
    }

    /// The files of a new client certificate and its key.
    pub fn issue_certificate(&self, user: &str) -> (PathBuf, PathBuf) {
        let home = self.servers.folder();
        fs::write(home.join("client.ext"), "extendedKeyUsage=clientAuth\n").expect("a writable folder");
        let authority = "-CA client-ca.crt -CAkey client-ca.key -CAcreateserial -extfile client.ext";
        for arguments in [
            format!("req -new -newkey rsa:2048 -nodes -subj /CN={user} -keyout {user}.key -out {user}.csr"),
            format!("x509 -req -in {user}.csr {authority} -out {user}.crt"),
        ] {
            succeeded(run(self
                .command("openssl")
                .args(arguments.split(' '))
                .current_dir(home)));
        }
        (home.join(format!("{user}.crt")), home.join(format!("{user}.key")))
    }

    /// A command for which kubectl, Helm, Landfall and an exported Terraform root all lead to this cluster.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.tools.command(program);
        command
            .env("KUBECONFIG", self.kubeconfig())
            .env("KUBE_CONFIG_PATH", self.kubeconfig())
            .env("TF_VAR_kubeconfig_path", self.kubeconfig());
        command.env("KUBECACHEDIR", self.home.path().join("cache"));
        for name in ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"] {
            command.env(name, self.home.path().join(name));
        }
        command
    }

    /// What a kubectl that must succeed printed.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> String {
        succeeded(run(self.command("kubectl").args(arguments)))
    }

    /// As `kubectl`, with the arguments split at spaces.
    #[track_caller]
    pub fn kubectl_line(&self, words: &str) -> String {
        self.kubectl(&words.split_whitespace().collect::<Vec<_>>())
    }

    /// Whether the server is older than Kubernetes 1.`minor`, as it is in some runs of `tests/versions`.
    pub fn is_older_than(&self, minor: u32) -> bool {
        let version: Value = serde_json::from_str(&self.kubectl_line("get --raw /version")).expect("JSON");
        text_of(&version["minor"]).parse::<u32>().expect("a number") < minor
    }

    /// `kubectl get ARGUMENTS --output json`.
    #[track_caller]
    pub fn get_json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.kubectl(&[&["get", "--output=json"], arguments].concat())).expect("JSON")
    }

    /// Applies manifests on the client's side, as most people do, with namespaces and CRDs first.
    #[track_caller]
    pub fn apply(&self, yaml: &str) {
        let file = NamedTempFile::new_in(self.home.path()).expect("a temporary file");
        let source = format!("--filename={}", file.path().display());
        fs::write(&file, yaml).expect("a writable file");
        let printed = self.kubectl(&[
            "patch",
            "--local",
            "--type=merge",
            "--patch={}",
            "--output=json",
            &source,
        ]);
        let (first, rest): (Vec<Value>, Vec<Value>) = serde_json::Deserializer::from_str(&printed)
            .into_iter::<Value>()
            .map(|object| object.expect("JSON"))
            .partition(|object| object["kind"] == "Namespace" || object["kind"] == "CustomResourceDefinition");
        for objects in [first, rest].iter().filter(|objects| !objects.is_empty()) {
            let list = json!({ "apiVersion": "v1", "kind": "List", "items": objects });
            fs::write(&file, list.to_string()).expect("a writable file");
            self.kubectl(&["apply", "--validate=false", &source]);
            objects.iter().for_each(|object| self.wait_until_usable(object));
        }
    }

    /// A pod needs its namespace's default account, and discovery lags behind a new CRD.
    fn wait_until_usable(&self, object: &Value) {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let is_served = || {
            items(&object["spec"]["versions"])
                .iter()
                .any(|version| version["served"] == true)
        };
        let probe = match object["kind"].as_str() {
            Some("Namespace") => vec!["get", "serviceaccount/default", "--namespace", name],
            Some("CustomResourceDefinition") if is_served() => vec!["get", name],
            _ => return,
        };
        for _ in 0..300 {
            if run(self.command("kubectl").args(&probe)).status.success() {
                return;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
        panic!("{name} never became usable");
    }

    pub fn terraform(&self, root: &Path, arguments: &[&str]) -> Output {
        run(self.command("terraform").args(arguments).current_dir(root))
    }

    /// Every audit event of this test so far but the control plane's own. Each request has one for each `stage`.
    pub fn audit_log(&self) -> Vec<Value> {
        let log = self.servers.read("audit.log");
        let whole_lines = log[self.audit_start..]
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        whole_lines
            .map(|line| serde_json::from_str(line).expect("an audit event"))
            .collect()
    }

    /// One audit event for each request that Landfall has sent.
    pub fn landfall_requests(&self) -> Vec<Value> {
        let is_ours = |event: &Value| {
            event["userAgent"]
                .as_str()
                .is_some_and(|agent| agent.starts_with("landfall/"))
        };
        self.audit_log()
            .into_iter()
            .filter(|event| event["stage"] == "RequestReceived" && is_ours(event))
            .collect()
    }
}

fn run(command: &mut Command) -> Output {
    command
        .output()
        .unwrap_or_else(|error| panic!("{:?} cannot be run: {error}", command.get_program()))
}
