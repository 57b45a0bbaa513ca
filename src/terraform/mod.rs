//! Running `terraform` or `tofu`, reading its plan and its state, and pushing a state. Nothing here applies.

mod downloads;
mod encryption;
mod held;
mod holdings;
mod old_release;
mod plan;
mod plan_file;
mod seed;
mod state;
mod state_file;

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use plan_file::PlanFile;
use tokio::process::Command;

pub use downloads::SharedDownloads;
pub use encryption::encrypting_root;
pub use held::{Extent, Held, typed_object};
pub use holdings::{Holding, Holdings, StateFault};
pub use plan::{Action, Plan, ResourceChange, yaml_body};
pub use state::State;
pub use state_file::{Instance, StateFile};

use crate::object::{SensitiveValues, printable};
use crate::workspace::plans_remotely;

const ERROR_LINES: usize = 30;

#[derive(Debug, Clone)]
pub struct Terraform {
    program: PathBuf,
    /// What must not be relayed from its output.
    sensitive: SensitiveValues,
    /// Whether a plan may run on a remote backend, which gets a copy of the folder for that.
    pub may_upload: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum TerraformError {
    #[error("neither terraform nor tofu is on the PATH; install one, or name it with --terraform")]
    NotFound,
    #[error("cannot run {program} ({}); check the path that --terraform gives", .source.kind())]
    Start { program: String, source: io::Error },
    #[error("`{command}` failed in {root}; correct what it reports, then try again:\n{output}")]
    Failed {
        command: String,
        root: PathBuf,
        output: String,
    },
    #[error(
        "{0} has a remote or cloud backend, so a plan may upload the folder, secret values included; `landfall verify` and `landfall adopt` do that only with --allow-upload"
    )]
    WouldUpload(PathBuf),
    #[error("what Terraform printed in {0} is not the JSON that Terraform 1.7 or later writes; upgrade it")]
    Unreadable(PathBuf),
    #[error("the plan of {root} cannot be judged ({problem}); read it yourself, or upgrade Landfall")]
    Unknown { root: PathBuf, problem: String },
}

impl Terraform {
    pub fn find(program: Option<&Path>) -> Result<Self, TerraformError> {
        match program {
            Some(program) => Ok(Self::at(which::which(program).unwrap_or_else(|_| program.into()))),
            None => Self::installed().into_iter().next().ok_or(TerraformError::NotFound),
        }
    }

    /// Those of `terraform` and `tofu` that are on the PATH, in that order.
    fn installed() -> Vec<Self> {
        let programs = ["terraform", "tofu"]
            .into_iter()
            .filter_map(|name| which::which(name).ok());
        programs.map(Self::at).collect()
    }

    fn at(program: PathBuf) -> Self {
        Self {
            program: std::path::absolute(&program).unwrap_or(program),
            sensitive: SensitiveValues::default(),
            may_upload: false,
        }
    }

    pub fn hiding(&self, sensitive: &SensitiveValues) -> Self {
        Self {
            program: self.program.clone(),
            sensitive: sensitive.clone(),
            may_upload: self.may_upload,
        }
    }

    /// `terraform` or `tofu`, as the user would type it.
    pub fn name(&self) -> String {
        self.program.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub async fn init(&self, root: &Path) -> Result<(), TerraformError> {
        self.finish(self.init_command(root), root, "init").await.map(drop)
    }

    fn init_command(&self, root: &Path) -> Command {
        let mut command = self.command(root, &["init", "-no-color", "-input=false"]);
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    pub fn check_may_plan(&self, root: &Path) -> Result<(), TerraformError> {
        match plans_remotely(root) && !self.may_upload {
            true => Err(TerraformError::WouldUpload(root.into())),
            false => Ok(()),
        }
    }

    pub async fn plan(&self, root: &Path) -> Result<Plan, TerraformError> {
        self.check_may_plan(root)?;
        let file = PlanFile::new().map_err(|source| TerraformError::Start {
            program: self.name(),
            source,
        })?;
        let out = format!("-out={}", file.path());
        self.run_with(
            root,
            &["plan", "-no-color", "-input=false", "-lock=false", &out],
            Some(&file),
        )
        .await?;
        let json = self
            .run_with(root, &["show", "-json", &file.path()], Some(&file))
            .await?;
        let plan = serde_json::from_slice(&json).map_err(|_| TerraformError::Unreadable(root.into()))?;
        Plan::read(&plan).map_err(|problem| TerraformError::Unknown {
            root: root.into(),
            problem,
        })
    }

    /// The root's state as JSON, or nothing if it has none. It takes no lock, and changes nothing.
    pub async fn pull(&self, root: &Path) -> Result<Vec<u8>, TerraformError> {
        self.run(root, &["state", "pull"]).await
    }

    /// As `pull`, by whichever program can.
    pub async fn pull_with_either(root: &Path) -> Result<Vec<u8>, TerraformError> {
        Self::run_either(root, &["state", "pull"]).await
    }

    /// Empty where the backend has none, or does not tell.
    pub async fn workspaces_with_either(root: &Path) -> Vec<String> {
        let listed = Self::run_either(root, &["workspace", "list"]).await.unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        listed
            .split_whitespace()
            .filter(|word| *word != "*")
            .map(Into::into)
            .collect()
    }

    /// A root that one of the two programs initialised may be refused by the other.
    async fn run_either(root: &Path, arguments: &[&str]) -> Result<Vec<u8>, TerraformError> {
        let mut first_error = None;
        for terraform in Self::installed() {
            match terraform.run(root, arguments).await {
                Ok(output) => return Ok(output),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or(TerraformError::NotFound))
    }

    /// Replaces the root's state, under Terraform's own lock. It runs to its end even if Landfall stops waiting.
    pub async fn push(&self, root: &Path, state: Vec<u8>) -> Result<(), TerraformError> {
        let command = self.push_command(root, &state)?;
        self.finish(command, root, "state push").await.map(drop)
    }

    /// Gives a root with no backend its first state, whatever workspace and data folder the environment selects.
    pub async fn push_to_copy(&self, root: &Path, state: Vec<u8>) -> Result<(), TerraformError> {
        let mut command = self.push_command(root, &state)?;
        command.env_remove("TF_WORKSPACE").env_remove("TF_DATA_DIR");
        self.finish(command, root, "state push").await.map(drop)
    }

    fn push_command(&self, root: &Path, state: &[u8]) -> Result<Command, TerraformError> {
        let mut command = self.command(root, &["state", "push", "-no-color", "-"]);
        let file = tempfile::tempfile().and_then(|mut file| {
            file.write_all(state)?;
            file.rewind().map(|()| file)
        });
        command.stdin(file.map_err(|source| self.cannot_start(source))?);
        Ok(command)
    }

    pub async fn state(&self, root: &Path) -> Result<State, TerraformError> {
        let json = self.pull(root).await?;
        if json.trim_ascii().is_empty() {
            return Ok(State::default());
        }
        let state = serde_json::from_slice(&json).map_err(|_| TerraformError::Unreadable(root.into()))?;
        Ok(State::read(&state))
    }

    async fn run(&self, root: &Path, arguments: &[&str]) -> Result<Vec<u8>, TerraformError> {
        self.run_with(root, arguments, None).await
    }

    async fn run_with(
        &self,
        root: &Path,
        arguments: &[&str],
        plan: Option<&PlanFile>,
    ) -> Result<Vec<u8>, TerraformError> {
        let input = plan.map_or(Ok(Stdio::null()), PlanFile::as_input);
        let mut command = self.command(root, arguments);
        command
            .stdin(input.map_err(|source| self.cannot_start(source))?)
            .kill_on_drop(true);
        self.finish(command, root, arguments[0]).await
    }

    fn command(&self, root: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(root).env("TF_IN_AUTOMATION", "1");
        // Go's default has a plan spend a quarter of its time collecting garbage. This halves that, for more memory.
        if std::env::var_os("GOGC").is_none() {
            command.env("GOGC", "200");
        }
        command
    }

    fn cannot_start(&self, source: io::Error) -> TerraformError {
        TerraformError::Start {
            program: self.program.display().to_string(),
            source,
        }
    }

    /// `what` names the command in messages.
    async fn finish(&self, mut command: Command, root: &Path, what: &str) -> Result<Vec<u8>, TerraformError> {
        let done = command.output().await.map_err(|source| self.cannot_start(source))?;
        tracing::debug!(program = self.name(), command = what, root = %root.display(), status = %done.status, "ran");
        if done.status.success() {
            return Ok(done.stdout);
        }
        let output = relayed(&String::from_utf8_lossy(&done.stderr), &self.sensitive);
        Err(TerraformError::Failed {
            command: format!("{} {what}", self.name()),
            root: root.into(),
            output,
        })
    }
}

/// The first lines of an error, without sensitive values.
fn relayed(said: &str, sensitive: &SensitiveValues) -> String {
    let said = sensitive.mask(said);
    let mut lines = Vec::new();
    // A file of values that does not parse has taught nothing, and Terraform quotes its faulty line.
    let mut quotes_values = false;
    for line in said.lines() {
        let is_blank = line.trim().is_empty();
        if !is_blank && !quotes_values {
            lines.push(format!("  {}", printable(line)));
        }
        let names_values = line.trim_start().starts_with("on ") && line.contains(".tfvars");
        quotes_values = names_values || quotes_values && !is_blank;
    }
    lines.truncate(ERROR_LINES);
    lines.join("\n")
}
