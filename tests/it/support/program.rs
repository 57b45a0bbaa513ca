//! Runs the `landfall` binary, and reads the folders that it writes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{ControlPlane, isolated};

pub const LANDFALL: &str = env!("CARGO_BIN_EXE_landfall");

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        command
            .env("LANDFALL_CONFIG", "/nonexistent/config.yaml")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().expect("the program starts");
        let mut stdin = child.stdin.take().expect("a pipe");
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().expect("the program ends")
        });
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8 output");
        Self {
            code: output.status.code().expect("no signal ended it"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "`{words}` is not in:\n{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("JSON on stdout")
    }
}

/// Runs with no cluster in reach. `{}` among the words stands for `folder`.
pub fn landfall(words: &str, folder: &Path, input: impl AsRef<[u8]>) -> Run {
    Run::of(with_words(&mut isolated(LANDFALL), words, folder), input.as_ref())
}

/// `landfall convert`, from stdin to stdout.
pub fn convert(flags: &str, input: impl AsRef<[u8]>) -> Run {
    landfall(&format!("convert {flags}"), Path::new(""), input)
}

impl ControlPlane {
    pub fn landfall(&self, words: &str, folder: &Path) -> Run {
        Run::of(with_words(&mut self.command(LANDFALL), words, folder), b"")
    }
}

fn with_words<'a>(command: &'a mut Command, words: &str, folder: &Path) -> &'a mut Command {
    command.args(
        words
            .split_whitespace()
            .map(|word| word.replace("{}", &folder.to_string_lossy())),
    )
}

/// Every file of a folder by its path, but for what Terraform keeps there.
pub fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let is_ours = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with(".terraform") && !name.starts_with("terraform.tf")
    };
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_ours)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let path = |entry: &walkdir::DirEntry| {
        entry
            .path()
            .strip_prefix(folder)
            .expect("inside")
            .to_string_lossy()
            .into_owned()
    };
    entries
        .map(|entry| (path(&entry), std::fs::read_to_string(entry.path()).expect("text")))
        .collect()
}

/// A temporary folder with the files of one of the project's.
pub fn copy_of(path: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().expect("a temporary folder");
    for (name, text) in files_in(&super::project_file(path)) {
        let file = copy.path().join(name);
        std::fs::create_dir_all(file.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(file, text).expect("a writable file");
    }
    copy
}

/// Replaces the first occurrence, as a person with an editor would.
#[track_caller]
pub fn edit(file: &Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(file).expect("a file to edit");
    assert!(text.contains(old), "`{old}` is not in:\n{text}");
    std::fs::write(file, text.replacen(old, new, 1)).expect("a writable file");
}

/// Only its owner may read it. Windows has no such modes, so there it need only exist.
#[track_caller]
pub fn assert_is_private(file: &Path) {
    assert!(file.is_file(), "{file:?}");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = file.metadata().expect("a file").permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{file:?}");
    }
}

/// A chart of version 1.0.0, with these files beside its `Chart.yaml`.
pub fn write_chart(folder: &Path, name: &str, files: &[(&str, &str)]) {
    let metadata = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
    for (path, text) in files.iter().chain(&[("Chart.yaml", metadata.as_str())]) {
        let file = folder.join(path);
        std::fs::create_dir_all(file.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(file, text).expect("a writable file");
    }
}

/// The manifests in `tests/cases`, by name.
pub fn cases() -> BTreeMap<String, String> {
    files_in(&super::project_file("tests/cases"))
        .into_iter()
        .filter_map(|(path, text)| {
            Some((
                path.strip_suffix(".yaml").filter(|name| !name.contains('/'))?.into(),
                text,
            ))
        })
        .collect()
}

/// The entry of a report for the object with this name.
#[track_caller]
pub fn reported<'a>(report: &'a Value, object: &str) -> &'a Value {
    let objects = report["objects"].as_array().expect("a list of objects");
    objects
        .iter()
        .find(|entry| entry["object"] == object)
        .unwrap_or_else(|| panic!("{object} is not in {report:#}"))
}
