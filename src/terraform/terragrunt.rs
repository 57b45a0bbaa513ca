//! Running Terraform through Terragrunt, which alone knows the backend of its roots.

use std::path::Path;

use tokio::process::Command;

use super::TerraformError;

pub(super) const PROGRAM: &str = "terragrunt";

/// The command, without Terraform's own words. `terraform` is the program that it is to run, if that is settled.
pub(super) fn command(root: &Path, terraform: Option<&Path>) -> Result<Command, TerraformError> {
    let program = which::which(PROGRAM).map_err(|_| TerraformError::NoTerragrunt(root.into()))?;
    let mut command = Command::new(std::path::absolute(&program).unwrap_or(program));
    // Reading a state must not write the user's lock file, and what Terraform prints must come through as it is.
    command.args(["run", "--no-auto-init", "--tf-forward-stdout", "--no-color"]);
    if let Some(terraform) = terraform {
        command.arg("--tf-path").arg(terraform);
    }
    command.arg("--");
    Ok(command)
}
