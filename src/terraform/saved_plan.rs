//! A plan that was made elsewhere, as Atlantis and HCP Terraform keep one.

use std::path::Path;

use super::plan::Plan;
use super::{Terraform, TerraformError};

/// What `plan -out` writes is a zip file.
const ZIP_MAGIC: &[u8] = b"PK";

impl Terraform {
    /// Reads the file of `plan -out`, for which `root` needs its providers, or the JSON that `show -json` prints of it.
    pub async fn saved_plan(&self, root: &Path, file: &Path) -> Result<Plan, TerraformError> {
        let refuse = |problem: String| TerraformError::NoPlan {
            file: file.into(),
            problem,
        };
        let unreadable = |error: std::io::Error| refuse(format!("it cannot be read: {}", error.kind()));
        let mut bytes = std::fs::read(file).map_err(unreadable)?;
        if bytes.starts_with(ZIP_MAGIC) {
            self.init(root).await?;
            let mut show = self.command(root, &["show", "-json", "-no-color"])?;
            show.arg(std::path::absolute(file).map_err(unreadable)?);
            bytes = self.finish(show, root, "show").await?;
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // The parser's own message could quote a value.
        let json: serde_json::Value = serde_json::from_str(&text).map_err(|error| {
            refuse(format!(
                "it is not one JSON value, at line {}, column {}",
                error.line(),
                error.column()
            ))
        })?;
        if json.get("planned_values").is_none() {
            return Err(refuse("it has no planned values".into()));
        }
        Plan::read(&json).map_err(refuse)
    }
}
