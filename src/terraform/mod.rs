//! Running `terraform` or `tofu`, reading its plan and its state, and pushing a state. Nothing here applies.

mod address;
mod attributes;
mod backend;
mod backend_block;
mod backend_config;
mod backend_kinds;
mod clone;
mod code;
mod downloads;
mod encryption;
mod fetch;
mod flavour;
mod marks;
mod old_release;
mod plan;
mod route;
mod saved_plan;
mod seed;
mod state_file;
mod state_format;
mod terragrunt;
mod transition;
mod unnamed_file;
mod variables;
mod yaml_body;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use flavour::Flavour;
use tokio::process::Command;
use unnamed_file::UnnamedFile;

pub use address::Address;
pub use attributes::typed_object;
pub use backend::{
    InitNeed, StatePlace, TERRAGRUNT_CACHE, TERRAGRUNTS_BACKEND, data_folder, describe_state, file_of_state,
    has_local_state, init_need, is_terragrunt, lacks_a_state_place, plans_remotely, state_place, working_folder,
};
pub use backend_block::Backend;
pub use backend_config::{BackendConfig, NewBackend};
pub use backend_kinds::{BACKEND_KINDS, BackendKind};
pub use code::{CodeError, CodeFile, CodeTree, Module, MovedBlocks, ROOT, code_files, is_local_source};
pub use downloads::SharedDownloads;
pub use encryption::encrypting_root;
pub use fetch::{NoState, read_state_file};
pub use flavour::LOCK_FILE;
pub use plan::{Action, Plan, ResourceChange};
pub use route::{
    CONTEXT_VARIABLE, LOCAL_FILE, Override, PATH_VARIABLE, PlanTarget, SEPARATOR, committed_backend, led_by,
    variable_block,
};
pub use state_file::Instance;
pub use state_format::{StateFault, StateFile};
pub use transition::Transition;
pub use variables::{Assignment, assignments_in, files_of_values, from_environment, given_value, value_of_variable};
pub use yaml_body::yaml_body;

use crate::object::printable;
use crate::secret::SensitiveValues;
use backend_config::BackendError;

const ERROR_LINES: usize = 30;

/// The one place that starts either program. By default each root gets the one that suits it.
#[derive(Debug, Clone, Default)]
pub struct Terraform {
    /// What `--terraform` names.
    named: Option<PathBuf>,
    target: PlanTarget,
    /// What must not be relayed from its output.
    sensitive: SensitiveValues,
    /// Whether a plan may run on a remote backend, which gets a copy of the folder for that.
    pub may_upload: bool,
    /// What `init` is given beside the backend's block.
    pub backend_config: BackendConfig,
}

#[derive(Debug, thiserror::Error)]
pub enum TerraformError {
    #[error("neither terraform nor tofu is on the PATH; install one, or name it with --terraform")]
    NotFound,
    #[error(
        "the lock file in {root} was made by {maker}, and the other program would rewrite it; use {maker}, or run the other's `init` there yourself to switch"
    )]
    OtherProgram { root: PathBuf, maker: &'static str },
    #[error(
        "{0} is Terragrunt's, which is not on the PATH; install it, or give --state what `terragrunt state pull` prints"
    )]
    NoTerragrunt(PathBuf),
    #[error(transparent)]
    Backend(#[from] BackendError),
    #[error(
        "the kubeconfig that Terraform would read has no context {context:?}; with your context for this cluster, run `landfall export -o {folder} --values-only`"
    )]
    LacksContext { folder: PathBuf, context: String },
    #[error("{root} has no value for {names}; {advice}")]
    LacksValues {
        root: PathBuf,
        names: String,
        advice: String,
    },
    #[error("the state of {root} {fault}")]
    State { root: PathBuf, fault: StateFault },
    #[error("cannot run {program} ({}); check the path that --terraform gives", .source.kind())]
    Start { program: String, source: io::Error },
    #[error("`{command}` failed in {root}; correct what it reports, then try again:\n{output}")]
    Failed {
        command: String,
        root: PathBuf,
        output: String,
    },
    #[error(
        "{0} has a remote or cloud backend, so a plan may upload the folder, secret values included; `verify` and `adopt` do that only with --allow-upload, and `landfall verify --plan FILE` judges the JSON of a plan that ran there"
    )]
    WouldUpload(PathBuf),
    #[error("what Terraform printed in {0} is not the JSON that Terraform 1.7 or later writes; upgrade it")]
    Unreadable(PathBuf),
    #[error("the plan of {root} cannot be judged ({problem}); read it yourself, or upgrade Landfall")]
    Unknown { root: PathBuf, problem: String },
    #[error("{file} is no plan ({problem}); give the file of `plan -out`, or what `show -json` prints of that")]
    NoPlan { file: PathBuf, problem: String },
}

impl Terraform {
    pub fn new(program: Option<&Path>) -> Self {
        // It is started in another folder.
        let absolute = |program: &Path| {
            let found = which::which(program).unwrap_or_else(|_| program.into());
            std::path::absolute(&found).unwrap_or(found)
        };
        Self {
            named: program.map(absolute),
            ..Self::default()
        }
    }

    /// For plans of a folder: it relays none of the sensitive values, and leads them to the target.
    pub fn for_plans(&self, sensitive: &SensitiveValues, target: PlanTarget) -> Self {
        let mut sensitive = sensitive.clone();
        self.backend_config.learn_credentials(&mut sensitive);
        Self {
            target,
            sensitive,
            ..self.clone()
        }
    }

    fn program(&self, root: &Path) -> Result<PathBuf, TerraformError> {
        match &self.named {
            Some(program) => Ok(program.clone()),
            None => flavour::installed_for(root).map(|found| std::path::absolute(&found).unwrap_or(found)),
        }
    }

    /// `terraform`, `tofu` or `terragrunt`, as the user would type it in this root.
    pub fn name(&self, root: &Path) -> String {
        match self.program(root) {
            _ if is_terragrunt(root) => terragrunt::PROGRAM.into(),
            Ok(program) => program.file_stem().unwrap_or_default().to_string_lossy().into(),
            Err(_) => Flavour::of_lock_in(root).unwrap_or(Flavour::Terraform).command().into(),
        }
    }

    /// The program that the user would type in another folder, and the option that leads it to the root.
    pub fn as_typed(&self, root: &Path) -> (String, String) {
        let named = self.named.as_ref().map(|program| program.display().to_string());
        match is_terragrunt(root) {
            true => (terragrunt::PROGRAM.into(), format!("--working-dir={}", root.display())),
            false => (
                named.unwrap_or_else(|| self.name(root)),
                format!("-chdir={}", root.display()),
            ),
        }
    }

    /// The program that a flag has named.
    pub fn named(&self) -> Option<&Path> {
        self.named.as_deref()
    }

    pub fn check_installed(&self, root: &Path) -> Result<(), TerraformError> {
        let command = self.command(root, &[])?;
        let found = which::which(command.as_std().get_program());
        found
            .map(drop)
            .map_err(|_| self.cannot_start(root, std::io::ErrorKind::NotFound.into()))
    }

    /// Whether the kubeconfig that a plan would read has the root's context.
    pub fn check_context(&self, root: &Path) -> Result<(), TerraformError> {
        clone::check_context(root, |root| self.target.missing_context(root))
    }

    /// The options and the environment variables that lead a plan or an apply to the cluster that the user has named.
    pub fn target_settings(&self, root: &Path) -> (Vec<String>, Vec<(&'static str, String)>) {
        self.target.settings_for(root)
    }

    pub async fn init(&self, root: &Path) -> Result<(), TerraformError> {
        let command = self.init_command(root).await?;
        self.finish(command, root, "init").await.map(drop)
    }

    /// Refuses an `init` that would choose another state than the team's, or rewrite the lock file for another program.
    async fn init_command(&self, root: &Path) -> Result<Command, TerraformError> {
        let options = self.backend_config.init_options(root)?;
        clone::check_context(root, PlanTarget::missing_context_of_backend)?;
        // A name does not tell which of the two a program is.
        if let Some(maker) = Flavour::of_lock_in(root).filter(|_| self.named.is_some()) {
            let mut version = self.command(root, &["version"])?;
            version.env("CHECKPOINT_DISABLE", "1");
            let printed = self.finish(version, root, "version").await.unwrap_or_default();
            if Flavour::of_version(&String::from_utf8_lossy(&printed)).is_some_and(|named| named != maker) {
                let (root, maker) = (root.into(), maker.command());
                return Err(TerraformError::OtherProgram { root, maker });
            }
        }
        let mut command = self.command(root, &["init", "-no-color", "-input=false"])?;
        command.args(options);
        Ok(command)
    }

    pub fn check_may_plan(&self, root: &Path) -> Result<(), TerraformError> {
        match plans_remotely(root) && !self.may_upload {
            true => Err(TerraformError::WouldUpload(root.into())),
            false => Ok(()),
        }
    }

    pub async fn plan(&self, root: &Path) -> Result<Plan, TerraformError> {
        self.check_may_plan(root)?;
        self.check_context(root)?;
        let cannot_start = |source| self.cannot_start(root, source);
        let plan_and_show = async |file: &UnnamedFile| {
            let mut plan = self.command(root, &["plan", "-no-color", "-input=false", "-lock=false"])?;
            let path = file.path_for(&mut plan).map_err(cannot_start)?;
            let (options, environment) = self.target.settings_for(root);
            plan.arg(format!("-out={path}")).args(options).envs(environment);
            self.finish(plan, root, "plan").await?;

            let mut show = self.command(root, &["show", "-json", "-no-color"])?;
            let path = file.path_for(&mut show).map_err(cannot_start)?;
            show.arg(path);
            self.finish(show, root, "show").await
        };
        let json = UnnamedFile::with(b"")
            .map_err(cannot_start)?
            .lend(plan_and_show)
            .await?;
        let plan = serde_json::from_slice(&json).map_err(|_| TerraformError::Unreadable(root.into()))?;
        Plan::read(&plan).map_err(|problem| TerraformError::Unknown {
            root: root.into(),
            problem,
        })
    }

    /// Replaces the root's state, under Terraform's own lock. It runs to its end even if Landfall stops waiting.
    pub async fn push(&self, root: &Path, state: Vec<u8>) -> Result<(), TerraformError> {
        let command = self.command(root, &["state", "push", "-no-color"])?;
        self.finish_push(command, root, &state).await
    }

    /// Gives a copy of the root with no backend its first state, whatever workspace and data folder are selected.
    pub async fn push_to_copy(&self, root: &Path, copy: &Path, state: Vec<u8>) -> Result<(), TerraformError> {
        let mut command = prepared(Command::new(self.program(root)?), copy, &["state", "push", "-no-color"]);
        command.env_remove("TF_WORKSPACE").env_remove("TF_DATA_DIR");
        self.finish_push(command, root, &state).await
    }

    async fn finish_push(&self, mut command: Command, root: &Path, state: &[u8]) -> Result<(), TerraformError> {
        let cannot_start = |source| self.cannot_start(root, source);
        let push = async |file: &UnnamedFile| {
            let path = file.path_for(&mut command).map_err(cannot_start)?;
            command.arg(path).kill_on_drop(false);
            self.finish(command, root, "state push").await.map(drop)
        };
        UnnamedFile::with(state).map_err(cannot_start)?.lend(push).await
    }

    async fn run(&self, root: &Path, arguments: &[&str]) -> Result<Vec<u8>, TerraformError> {
        self.finish(self.command(root, arguments)?, root, arguments[0]).await
    }

    fn command(&self, root: &Path, arguments: &[&str]) -> Result<Command, TerraformError> {
        let command = if is_terragrunt(root) {
            // Otherwise its own settings choose the program.
            let is_settled = self.named.is_some() || Flavour::of_lock_in(root).is_some();
            terragrunt::command(root, is_settled.then(|| self.program(root)).transpose()?.as_deref())?
        } else {
            Command::new(self.program(root)?)
        };
        Ok(prepared(command, root, arguments))
    }

    fn cannot_start(&self, root: &Path, source: io::Error) -> TerraformError {
        TerraformError::Start {
            program: self.program(root).unwrap_or_default().display().to_string(),
            source,
        }
    }

    /// `what` names the command in messages.
    async fn finish(&self, mut command: Command, root: &Path, what: &str) -> Result<Vec<u8>, TerraformError> {
        let done = command
            .output()
            .await
            .map_err(|source| self.cannot_start(root, source))?;
        tracing::debug!(program = self.name(root), command = what, root = %root.display(), status = %done.status, "ran");
        if done.status.success() {
            return Ok(done.stdout);
        }
        let said = String::from_utf8_lossy(&done.stderr);
        if let Some(error) = clone::missing_values(root, &said) {
            return Err(error);
        }
        let output = relayed(&said, &self.sensitive);
        Err(TerraformError::Failed {
            command: format!("{} {what}", self.name(root)),
            root: root.into(),
            output,
        })
    }
}

fn prepared(mut command: Command, root: &Path, arguments: &[&str]) -> Command {
    command.args(arguments).current_dir(root).env("TF_IN_AUTOMATION", "1");
    command.stdin(Stdio::null()).kill_on_drop(true);
    // Go's default has a plan spend a quarter of its time collecting garbage. This halves that, for more memory.
    if std::env::var_os("GOGC").is_none() {
        command.env("GOGC", "200");
    }
    // The wrapper of GitHub's setup action copies all that is printed, so plans and states, to the step's outputs.
    if cfg!(unix) && std::env::var_os("GITHUB_OUTPUT").is_some() {
        command.env("GITHUB_OUTPUT", "/dev/null");
    }
    command
}

/// The first lines of an error, without sensitive values.
pub fn relayed(said: &str, sensitive: &SensitiveValues) -> String {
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
