//! The command of each step. It works from any folder, and leads to the cluster that the user has named.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::files::shell_word;
use crate::source::Connection;
use crate::terraform::Terraform;

/// Programs that run one after the other, for as long as each succeeds.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandLine {
    pub calls: Vec<Call>,
    /// Whether what the last one prints is a script to run.
    pub is_piped_to_bash: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub environment: Vec<(&'static str, String)>,
    pub program: String,
    pub arguments: Vec<String>,
}

pub struct Commands<'a> {
    pub folder: PathBuf,
    /// With the target of its plans.
    pub terraform: Terraform,
    connection: &'a Connection,
}

impl<'a> Commands<'a> {
    pub fn new(folder: &Path, terraform: Terraform, connection: &'a Connection) -> Self {
        Self {
            folder: absolute(folder),
            terraform,
            connection,
        }
    }

    /// Each root with whether its local state is to move to a backend.
    pub fn init(&self, roots: &[(&str, bool)]) -> CommandLine {
        let call = |(root, moves_state): &(&str, bool)| {
            let mut call = self.terraform_call(root, "init");
            call.arguments.extend(moves_state.then(|| "-migrate-state".into()));
            call.arguments
                .extend(self.terraform.backend_config.options_to_show(&self.folder.join(root)));
            call
        };
        CommandLine::of(roots.iter().map(call).collect())
    }

    pub fn apply(&self, root: &str) -> CommandLine {
        let mut call = self.terraform_call(root, "apply");
        let (options, environment) = self.terraform.target_settings(&self.folder.join(root));
        call.arguments.extend(options);
        CommandLine::of(vec![Call { environment, ..call }])
    }

    pub fn adopt(&self) -> CommandLine {
        self.landfall(&["adopt"], &self.named_terraform())
    }

    pub fn hand_over(&self) -> CommandLine {
        CommandLine {
            is_piped_to_bash: true,
            ..self.landfall(&["handover"], &self.named_terraform())
        }
    }

    pub fn export(&self) -> CommandLine {
        self.landfall(&["export", "-o"], &[])
    }

    pub fn fill_values(&self) -> CommandLine {
        self.landfall(&["export", "-o"], &["--values-only".into()])
    }

    pub fn status(&self) -> CommandLine {
        self.landfall(&["status"], &self.named_terraform())
    }

    fn terraform_call(&self, root: &str, step: &str) -> Call {
        let root = absolute(&self.folder.join(root));
        let (program, place) = self.terraform.as_typed(&root);
        Call {
            environment: Vec::new(),
            program,
            arguments: vec![place, step.into()],
        }
    }

    fn named_terraform(&self) -> Vec<String> {
        Vec::from_iter(self.terraform.named().map(|it| format!("--terraform={}", it.display())))
    }

    /// The folder stands between the two lists of words.
    fn landfall(&self, before: &[&str], after: &[String]) -> CommandLine {
        let connection = Connection {
            kubeconfig: self.connection.kubeconfig.as_deref().map(absolute),
            ..self.connection.clone()
        };
        let mut arguments: Vec<_> = before.iter().map(ToString::to_string).collect();
        arguments.push(self.folder.display().to_string());
        arguments.extend_from_slice(after);
        arguments.extend(connection.flags().iter().map(|(name, value)| format!("{name}={value}")));
        CommandLine::of(vec![Call {
            environment: Vec::new(),
            program: "landfall".into(),
            arguments,
        }])
    }
}

fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    path.components().collect()
}

impl CommandLine {
    fn of(calls: Vec<Call>) -> Self {
        Self {
            calls,
            is_piped_to_bash: false,
        }
    }
}

/// As a shell takes it.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls: Vec<_> = self.calls.iter().map(ToString::to_string).collect();
        let pipe = if self.is_piped_to_bash { " | bash" } else { "" };
        write!(f, "{}{pipe}", calls.join(" && "))
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.environment {
            write!(f, "{name}={} ", shell_word(value))?;
        }
        f.write_str(&shell_word(&self.program))?;
        for argument in &self.arguments {
            // Only the value of an option needs quotes.
            match argument.split_once('=').filter(|_| argument.starts_with('-')) {
                Some((option, value)) => write!(f, " {option}={}", shell_word(value))?,
                None => write!(f, " {}", shell_word(argument))?,
            }
        }
        Ok(())
    }
}
