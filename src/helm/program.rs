//! Running `helm` to fetch a chart and to render it. Nothing here changes a cluster.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::chart::Chart;
use crate::diagnostic::ChartSource;
use crate::object::{Object, ObjectId, Release, objects_in, text_of, yaml_text};
use crate::source::{Cluster, Discovery, Target};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Helm {
    program: PathBuf,
    target: Target,
    /// The flags that tell `helm template` the version and the APIs of the cluster, which it does not ask for.
    capabilities: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// It can look nothing up, as on an empty cluster.
    Install,
    Upgrade,
}

/// One dry run.
pub(super) struct Rendering<'a> {
    pub mode: Mode,
    pub id: &'a ObjectId,
    pub is_in_config_maps: bool,
    pub values: &'a Value,
    pub chart: &'a OsStr,
    pub flags: Vec<String>,
}

impl Helm {
    /// `None` where it is not on the PATH. Those who have Helm 4 often keep the provider's version as `helm3`.
    pub async fn find(cluster: &Cluster, discovery: &Discovery) -> Option<Self> {
        let program = which::which("helm3").or_else(|_| which::which("helm"));
        let program = std::path::absolute(program.ok()?).ok()?;
        let mut apis = BTreeSet::new();
        for kind in discovery.kinds.iter().filter(|kind| !kind.is_release()) {
            apis.extend([kind.api_version(), format!("{}/{}", kind.api_version(), kind.kind)]);
        }
        let mut capabilities: Vec<_> = apis.iter().map(|api| format!("--api-versions={api}")).collect();
        capabilities.extend(
            cluster
                .version()
                .await
                .map(|version| format!("--kube-version={version}")),
        );
        Some(Self {
            program,
            target: cluster.target().clone(),
            capabilities,
        })
    }

    /// Gives the path of the chart, which is put into `scratch` unless it is on the disk already.
    pub(super) async fn fetch(
        &self,
        release: &Release,
        chart: &Chart,
        folder: &Path,
        scratch: &Path,
    ) -> Result<PathBuf, String> {
        let name = release.chart.name();
        let mut pull = self.command(scratch);
        pull.arg("pull")
            .args(chart.version.iter().map(|it| format!("--version={it}")));
        match (&chart.source, &chart.login) {
            (ChartSource::Path(path), _) => return Ok(ChartSource::locate(path, folder)),
            (ChartSource::Rebuilt, _) => return write_chart(&chart.files, scratch).map_err(|error| error.to_string()),
            (_, Some(repository)) => pull.args(["--", &format!("{repository}/{name}")]),
            (ChartSource::Repository(url), _) => pull.args([&format!("--repo={url}"), "--", name]),
            (ChartSource::Registry(registry), _) => pull.args(["--", &format!("{registry}/{name}")]),
            (ChartSource::Package(url), _) => pull.args(["--", url]),
        };
        run(pull, "").await?;
        let package = scratch.read_dir().ok().and_then(|mut entries| entries.next()?.ok());
        Ok(package.ok_or("helm pull gave no package")?.path())
    }

    /// Such as `v3.19.0`.
    pub(super) async fn version(&self, folder: &Path) -> Result<String, String> {
        let mut command = self.command(folder);
        command.args(["version", "--template={{.Version}}"]);
        run(command, "").await
    }

    /// What the `crds/` folders of a chart and its subcharts hold.
    pub(super) async fn crds(&self, chart: &Path) -> Result<Vec<Object>, String> {
        let mut command = self.command(chart.parent().unwrap_or(chart));
        command.args(["show", "crds", "--"]).arg(chart);
        // Helm prints the files with no line between them.
        let printed = run(command, "").await?;
        Ok(objects_in(&printed.replace("\napiVersion:", "\n---\napiVersion:")))
    }

    /// What the chart renders with the release's own values. `settings` are arguments of `--set`.
    pub(super) async fn render_again(
        &self,
        mode: Mode,
        release: &Release,
        chart: &Path,
        settings: &[String],
    ) -> Result<Vec<Object>, String> {
        let mut flags: Vec<_> = settings.iter().map(|setting| format!("--set={setting}")).collect();
        flags.extend((mode == Mode::Upgrade).then(|| "--reset-values".into()));
        let rendering = Rendering {
            mode,
            id: &release.id,
            is_in_config_maps: release.is_in_config_maps,
            values: &release.values,
            chart: chart.as_os_str(),
            flags,
        };
        self.render(chart.parent().unwrap_or(chart), rendering).await
    }

    /// `folder` is where relative paths lead from.
    pub(super) async fn render(&self, folder: &Path, rendering: Rendering<'_>) -> Result<Vec<Object>, String> {
        let Rendering { mode, id, .. } = rendering;
        let mut command = self.command(folder);
        command.env(
            "HELM_DRIVER",
            if rendering.is_in_config_maps {
                "configmap"
            } else {
                "secret"
            },
        );
        match mode {
            Mode::Install => command.args(["template", "--no-hooks"]).args(&self.capabilities),
            Mode::Upgrade => command.args(["upgrade", "--dry-run=server", "--output=json"]),
        };
        // The values hold passwords, so they are in no file and no argument.
        command.args(["--values=-", &format!("--namespace={}", id.namespace)]);
        command
            .args(rendering.flags)
            .args(["--", &id.name])
            .arg(rendering.chart);
        let printed = run(command, &yaml_text(rendering.values)).await?;
        if mode == Mode::Install {
            return Ok(objects_in(&printed));
        }
        // A registry's client says what it has pulled, before the JSON.
        let json = printed
            .find('{')
            .and_then(|start| serde_json::from_str::<Value>(&printed[start..]).ok());
        Ok(objects_in(text_of(&json.ok_or("helm printed no JSON")?["manifest"])))
    }

    /// It reaches the cluster that Landfall reads, as the same user, whatever Helm's own variables say.
    fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        let leads_elsewhere = |name: &OsString| name.to_string_lossy().starts_with("HELM_KUBE");
        for name in std::env::vars_os().map(|(name, _)| name).filter(leads_elsewhere) {
            command.env_remove(name);
        }
        let Target {
            kubeconfig_paths,
            context,
            acting_as,
            ..
        } = &self.target;
        if !kubeconfig_paths.is_empty() {
            command.env("KUBECONFIG", std::env::join_paths(kubeconfig_paths).unwrap_or_default());
            command.env("HELM_KUBECONTEXT", context);
        }
        if let Some((user, groups)) = acting_as {
            command
                .env("HELM_KUBEASUSER", user)
                .env("HELM_KUBEASGROUPS", groups.join(","));
        }
        command.current_dir(folder).kill_on_drop(true);
        command
    }
}

/// Gives what the program printed, or its error on one line.
async fn run(mut command: Command, input: &str) -> Result<String, String> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let cannot_run = |error: std::io::Error| format!("helm cannot be run ({})", error.kind());
    let mut child = command.spawn().map_err(cannot_run)?;
    let stdin = child.stdin.take();
    // A program that stops reading says why itself.
    let feed = async { stdin?.write_all(input.as_bytes()).await.ok() };
    let ended = tokio::time::timeout(PATIENCE, async { tokio::join!(feed, child.wait_with_output()).1 }).await;
    let output = ended
        .map_err(|_| format!("helm gave no answer within {PATIENCE:?}"))?
        .map_err(cannot_run)?;
    tracing::debug!(status = %output.status, "ran helm");
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let error = said.split_once("Error: ").map_or(&*said, |(_, error)| error);
    let lines = error.lines().map(str::trim).filter(|line| !line.is_empty());
    let first_lines: Vec<_> = lines.take(3).collect();
    Err(first_lines.join(" "))
}

fn write_chart(files: &[(String, String)], scratch: &Path) -> std::io::Result<PathBuf> {
    let chart = scratch.join("chart");
    for (name, text) in files {
        let path = chart.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&chart))?;
        std::fs::write(path, text)?;
    }
    Ok(chart)
}
