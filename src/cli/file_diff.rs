//! The change of a file as a unified diff, without sensitive values.

use std::time::Duration;

use similar::TextDiff;

use crate::export::Visibility;
use crate::files::FileChange;
use crate::object::printable;

pub(super) fn as_text(file: &FileChange, visibility: Visibility<'_>) -> String {
    let Some(diff) = unified(file, visibility) else {
        return format!("{}: secret values differ, and are not shown\n", printable(&file.path));
    };
    for_terminal(&diff)
}

pub(super) fn for_terminal(diff: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n";
    diff.lines().map(line).collect()
}

/// `None` where all that differs is secret.
pub(super) fn unified(file: &FileChange, visibility: Visibility<'_>) -> Option<String> {
    let [before, after] = [&file.before, &file.after].map(|text| visibility.hcl(text.as_deref().unwrap_or_default()));
    if file.is_secret() || before == after && !before.is_empty() {
        return None;
    }
    let side = |text: &Option<String>, prefix: &str| {
        if text.is_some() {
            format!("{prefix}/{}", file.path)
        } else {
            "/dev/null".into()
        }
    };
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(5))
        .diff_lines(&before, &after);
    Some(
        diff.unified_diff()
            .header(&side(&file.before, "a"), &side(&file.after, "b"))
            .to_string(),
    )
}
