//! Which of the two programs a root is for. Each rewrites a lock file that the other has made.

use std::path::{Path, PathBuf};

use super::TerraformError;
use super::encryption::encrypts;
use crate::files::{list, read};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flavour {
    Terraform,
    OpenTofu,
}

impl Flavour {
    pub fn command(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::OpenTofu => "tofu",
        }
    }

    /// From what `version` prints.
    pub fn of_version(printed: &str) -> Option<Self> {
        printed.lines().find_map(|line| match line.split_once(" v")?.0 {
            "Terraform" => Some(Self::Terraform),
            "OpenTofu" => Some(Self::OpenTofu),
            _ => None,
        })
    }

    /// The one that made the root's lock file.
    pub fn of_lock_in(root: &Path) -> Option<Self> {
        Self::of_lock(&read(&root.join(LOCK_FILE)).ok()??)
    }

    /// The header counts first, since OpenTofu can be told to use Terraform's registry.
    fn of_lock(lock: &str) -> Option<Self> {
        let signs = [
            ("\"tofu init\"", Self::OpenTofu),
            ("\"terraform init\"", Self::Terraform),
            ("registry.opentofu.org/", Self::OpenTofu),
            ("registry.terraform.io/", Self::Terraform),
        ];
        let (_, flavour) = signs.into_iter().find(|(sign, _)| lock.contains(sign))?;
        Some(flavour)
    }
}

/// The program on the PATH that suits the root.
pub fn installed_for(root: &Path) -> Result<PathBuf, TerraformError> {
    let installed = |flavour: Flavour| which::which(flavour.command()).ok();
    let programs = (installed(Flavour::Terraform), installed(Flavour::OpenTofu));
    match (Flavour::of_lock_in(root), programs) {
        (_, (None, None)) => Err(TerraformError::NotFound),
        (Some(maker), _) => installed(maker).ok_or_else(|| TerraformError::OtherProgram {
            root: root.into(),
            maker: maker.command(),
        }),
        (None, (_, Some(tofu))) if uses_only_opentofu(root) => Ok(tofu),
        (None, (Some(program), _) | (_, Some(program))) => Ok(program),
    }
}

fn uses_only_opentofu(root: &Path) -> bool {
    let is_opentofus = |name: &String| name.ends_with(".tofu") || name.ends_with(".tofu.json");
    list(root).unwrap_or_default().iter().any(is_opentofus) || encrypts(root)
}

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_tells_its_maker_by_its_header_or_else_by_its_registry() {
        let header = "# This file is maintained automatically by \"tofu init\".\n";
        let provider = |registry: &str| format!("provider \"registry.{registry}/hashicorp/helm\" {{}}\n");
        for (lock, maker) in [
            (header.to_owned() + &provider("terraform.io"), Some(Flavour::OpenTofu)),
            (provider("opentofu.org"), Some(Flavour::OpenTofu)),
            (provider("terraform.io"), Some(Flavour::Terraform)),
            (String::new(), None),
        ] {
            assert_eq!(Flavour::of_lock(&lock), maker, "{lock}");
        }
    }
}
