//! Finds the real programs, and runs programs out of reach of any ambient cluster.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use super::launchers::config_with_launchers;

/// etcd, the Kubernetes servers, kubectl, Terraform, OpenTofu, the providers and Helm.
pub struct Tools {
    path: String,
    terraform_config: PathBuf,
}

impl Tools {
    /// Installs them at the first call. Without them the calling test is reported as skipped, or fails in CI.
    pub fn find() -> Option<&'static Self> {
        static FOUND: OnceLock<Result<Tools, String>> = OnceLock::new();
        if does_without_tools() {
            return None;
        }
        FOUND
            .get_or_init(Self::install)
            .as_ref()
            .inspect_err(|reason| report_skip(reason))
            .ok()
    }

    fn install() -> Result<Self, String> {
        let script = r#"settings=$("$0") && eval "$settings" && printf '%s\n%s' "$PATH" "${TF_CLI_CONFIG_FILE-}""#;
        let output = Command::new("bash")
            .args(["-c", script])
            .arg(project_file("demo/install-tools"))
            .output();
        let output = output.map_err(|error| format!("bash cannot be run: {error}"))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let Some((path, config)) = printed.split_once('\n') else {
            return Err(String::from_utf8_lossy(&output.stderr).trim().into());
        };
        let config = Path::new(config);
        // Where the script settles for the PATH, a configuration is the user's own.
        let is_installed = config.with_file_name("env/plugins").is_dir();
        let terraform_config = if is_installed {
            config_with_launchers(config).map_err(|error| format!("No launchers for the providers: {error}"))?
        } else {
            config.into()
        };
        Ok(Self {
            path: path.into(),
            terraform_config,
        })
    }

    /// An [`isolated`] command that finds the tools, and whose Terraform finds the providers.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = isolated(program);
        command
            .env("PATH", &self.path)
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_INPUT", "0")
            // Terraform and its providers live for seconds, and would spend much of that collecting garbage.
            .env("GOGC", "800")
            // Other tests keep the other cores busy, where idle threads of Go's would only spin.
            .env("GOMAXPROCS", "1")
            // Otherwise Terraform and a provider each make a key whenever the provider starts.
            .env("TF_DISABLE_PLUGIN_TLS", "1");
        if !self.terraform_config.as_os_str().is_empty() {
            command.env("TF_CLI_CONFIG_FILE", &self.terraform_config);
        }
        command
    }
}

/// For a program that conda-forge lacks. Without it the calling test is reported as skipped, or fails in CI.
pub fn has_program(name: &str) -> bool {
    if does_without_tools() {
        return false;
    }
    let is_there = which::which(name).is_ok();
    if !is_there {
        report_skip(&format!(
            "Not on the PATH: {name}. Install it with the system's package manager."
        ));
    }
    is_there
}

/// `LANDFALL_NO_TOOLS` asks for only the tests that need none, also in CI. The calling test is then reported as skipped.
fn does_without_tools() -> bool {
    let is_asked = env::var_os("LANDFALL_NO_TOOLS").is_some();
    if is_asked {
        say_skipped("LANDFALL_NO_TOOLS is set.");
    }
    is_asked
}

fn report_skip(reason: &str) {
    assert!(
        env::var_os("CI").is_none(),
        "CI skips no test, and this one lacks its tools. {reason}"
    );
    say_skipped(reason);
}

/// For a test that the version of a tool in use cannot run.
pub fn say_skipped(reason: &str) {
    let test = std::thread::current();
    // Unlike eprintln, this is not captured by the test runner.
    writeln!(io::stderr(), "SKIPPED {}. {reason}", test.name().unwrap_or("a test")).ok();
}

/// A command that sees no kubeconfig, no in-cluster settings, and none of the user's Terraform or Helm variables.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if ["KUBE", "TF_", "HELM_"]
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command
        .env("KUBECONFIG", "/nonexistent/kubeconfig")
        .env("HELM_CONFIG_HOME", "/nonexistent/helm")
        // On a test's small input, Landfall would spend a third of its time having huge pages cleared.
        .env("MIMALLOC_ALLOW_THP", "0")
        .stdin(Stdio::null());
    command
}

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The standard output of a program that must have succeeded.
#[track_caller]
pub fn succeeded(output: Output) -> String {
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{}\n{stdout}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    stdout.into_owned()
}
