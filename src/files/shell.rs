//! How a sentence or a shell names a folder.

use std::path::Path;

/// A folder as a sentence names it.
pub fn folder_name(path: &Path) -> String {
    match path == Path::new(".") {
        true => "the current folder".into(),
        false => path.display().to_string(),
    }
}

pub fn folder_word(path: &Path) -> String {
    let path = path.to_string_lossy().trim_end_matches('/').to_owned();
    shell_word(&if path.starts_with('-') {
        format!("./{path}")
    } else {
        path
    })
}

/// The text as one word of a shell command. No shell can take a NUL, so that is spelt out.
pub fn shell_word(text: &str) -> String {
    let text = text.replace('\0', "\\0");
    shlex::try_quote(&text).map(String::from).unwrap_or_default()
}
