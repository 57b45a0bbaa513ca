//! Initialising several roots with one download of each provider.

use std::fs;
use std::path::{Path, PathBuf};

use super::flavour::LOCK_FILE;
use super::{Terraform, TerraformError};

const CACHE_VARIABLE: &str = "TF_PLUGIN_CACHE_DIR";

pub struct SharedDownloads {
    /// `None` where the user has a cache already, or none can be made.
    cache: Option<PathBuf>,
    /// The lock file of the root that was initialised last.
    last_lock: Option<PathBuf>,
}

impl SharedDownloads {
    /// The roots link to the providers in `cache`, so it has to outlast the command.
    pub fn new(cache: Option<PathBuf>) -> Self {
        let is_made = |cache: &PathBuf| fs::create_dir_all(cache).is_ok();
        let cache = cache.filter(|_| std::env::var_os(CACHE_VARIABLE).is_none());
        Self {
            cache: cache.filter(is_made).and_then(|cache| std::path::absolute(cache).ok()),
            last_lock: None,
        }
    }

    /// It may write a cached provider anew, so no other root may run meanwhile.
    ///
    /// Terraform trusts a cached provider only if the root's lock file has its checksum. So a root that has no lock file
    /// starts from another root's, and `init` drops from it what this one does not need.
    pub async fn init(&mut self, terraform: &Terraform, root: &Path) -> Result<(), TerraformError> {
        let lock = root.join(LOCK_FILE);
        let lender = self.last_lock.as_ref().filter(|_| !lock.exists());
        let is_lent = lender.is_some_and(|lender| fs::copy(lender, &lock).is_ok());
        let mut outcome = self.run_init(terraform, root).await;
        // This root may ask for other versions.
        if outcome.is_err() && is_lent && fs::remove_file(&lock).is_ok() {
            outcome = self.run_init(terraform, root).await;
        }
        outcome?;
        self.last_lock = Some(lock);
        Ok(())
    }

    async fn run_init(&self, terraform: &Terraform, root: &Path) -> Result<(), TerraformError> {
        let mut command = terraform.init_command(root).await?;
        command.envs(self.cache.iter().map(|cache| (CACHE_VARIABLE, cache)));
        terraform.finish(command, root, "init").await.map(drop)
    }
}
