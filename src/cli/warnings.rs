//! Printing diagnostics, and keeping them to about a screen however large the cluster is.

use std::sync::atomic::{AtomicBool, Ordering};

use super::output;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Files;

/// Up to this many are shown whatever they say. Past it, the codes share that number.
const MOST_SHOWN: usize = 10;
/// In lines.
const LONGEST_DIFF: usize = 20;

static SHOWS_ALL: AtomicBool = AtomicBool::new(false);

/// For `--all-warnings`.
pub(super) fn show_all(is_asked: bool) {
    SHOWS_ALL.store(is_asked, Ordering::Relaxed);
}

pub(super) fn print(warnings: &[Diagnostic]) {
    if SHOWS_ALL.load(Ordering::Relaxed) || warnings.len() <= MOST_SHOWN {
        warnings.iter().map(with_its_diff).for_each(output::warning);
    } else {
        folded(warnings).iter().for_each(output::warning);
    }
}

pub(super) fn about_input(files: &Files) -> Vec<Diagnostic> {
    files.warnings.iter().map(|said| Code::Input.says(said)).collect()
}

fn with_its_diff(warning: &Diagnostic) -> String {
    let diff = warning.diff.as_deref().unwrap_or_default();
    let mut lines = vec![warning.to_string()];
    lines.extend(diff.lines().take(LONGEST_DIFF).map(String::from));
    let more = diff.lines().count().saturating_sub(LONGEST_DIFF);
    lines.extend((more > 0).then(|| format!("and {more} more lines, which --report has")));
    lines.join("\n  ")
}

/// The first few of each code, and at least one, with the number of those that are not shown.
fn folded(warnings: &[Diagnostic]) -> Vec<String> {
    let mut codes = Vec::new();
    for warning in warnings {
        if !codes.contains(&warning.code) {
            codes.push(warning.code);
        }
    }
    let share = (MOST_SHOWN / codes.len()).max(1);
    let mut lines = Vec::new();
    for code in codes {
        let alike: Vec<_> = warnings.iter().filter(|warning| warning.code == code).collect();
        // Counting a single one would take the line that showing it takes.
        let shown = if alike.len() == share + 1 { alike.len() } else { share };
        lines.extend(alike.iter().copied().take(shown).map(with_its_diff));
        if alike.len() > shown {
            lines.push(format!(
                "and {} more like that; --all-warnings shows them",
                alike.len() - shown
            ));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_warning_is_shown_among_thousands_of_another_code() {
        let guess = |number| {
            Code::Credential
                .says("it looks like one")
                .about(format!("ConfigMap/c{number}"))
        };
        let mut warnings: Vec<_> = (0..5000).map(guess).collect();
        warnings.insert(2500, Code::Departed.says("Service/cart no longer exists"));
        let lines = folded(&warnings);
        assert_eq!(lines[4], "ConfigMap/c4: it looks like one [credential]");
        let rest = [
            "and 4995 more like that; --all-warnings shows them",
            "Service/cart no longer exists [departed]",
        ];
        assert_eq!(lines[5..], rest);
    }
}
