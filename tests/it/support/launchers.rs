//! A mirror in which each provider is a script that starts the real one.
//!
//! Terraform hashes each provider's package at every command. For 100 MB that is a good part of a small plan.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::NamedTempFile;

/// Takes the configuration that `demo/install-tools` wrote, and gives one that leads Terraform to the scripts.
pub(super) fn config_with_launchers(config: &Path) -> io::Result<PathBuf> {
    let (providers, mirror) = (config.with_file_name("env/plugins"), config.with_file_name("launchers"));
    for entry in walkdir::WalkDir::new(&providers) {
        let provider = entry?.into_path();
        if provider.is_file() {
            let quoted = provider.to_string_lossy().replace('\'', r"'\''");
            let launcher = mirror.join(provider.strip_prefix(&providers).expect("inside"));
            write_whole(&launcher, &format!("#!/bin/sh\nexec '{quoted}' \"$@\"\n"))?;
        }
    }
    let config = config.with_file_name("launchers.tfrc");
    let installation = format!(
        "provider_installation {{\n  filesystem_mirror {{ path = {} }}\n}}\n",
        json!(mirror)
    );
    write_whole(&config, &installation)?;
    Ok(config)
}

/// Another run of the tests may be using the file, so it never sees half of it.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|written| written == text) {
        return Ok(());
    }
    let folder = path.parent().expect("a folder");
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    file.into_temp_path().persist(path).map_err(io::Error::from)
}
