//! A comment for a pull request, in which whatever comes from a cluster or from code stays text.

use crate::object::{counted, printable};

/// GitHub takes 65,536 characters, and a workflow may add some of its own.
const MOST_BYTES: usize = 60_000;
/// So that one long diff does not crowd out the others.
const MOST_DIFF_LINES: usize = 200;
const LONGEST_LINE: usize = 400;

/// One object or resource.
pub struct Section {
    pub needs_a_look: bool,
    pub subject: String,
    pub words: String,
    pub diff: String,
}

/// Every section is named before any diff is shown, those that need a look first.
pub fn comment(title: &str, counts: &[String], mut sections: Vec<Section>) -> String {
    let counts: Vec<_> = counts
        .iter()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let mut text = format!("### {title}\n\n{}\n\n", counts.join(", "));
    sections.sort_by_key(|section| !section.needs_a_look);
    let mut room = MOST_BYTES.saturating_sub(text.len());
    let mut fits = |part: &String| room.checked_sub(part.len()).map(|left| room = left).is_some();
    let lines: Vec<_> = sections.iter().map(line_of).take_while(&mut fits).collect();
    let (mut diffs_left_out, unnamed) = (0, sections.len() - lines.len());
    for (line, section) in lines.iter().zip(&sections) {
        text += line;
        match Some(folded(&section.diff)).filter(|_| !section.diff.is_empty()) {
            Some(diff) if fits(&diff) => text += &diff,
            Some(_) => diffs_left_out += 1,
            None => {}
        }
    }
    if unnamed + diffs_left_out > 0 {
        let (diffs, entries) = (counted(diffs_left_out, "diff"), counted(unnamed, "more item"));
        text += &format!(
            "This comment has no room for {diffs} and {entries}. The command shows all without `--markdown`.\n"
        );
    }
    text
}

fn line_of(section: &Section) -> String {
    let mark = if section.needs_a_look { "❌" } else { "✅" };
    format!(
        "{mark} **{}**<br>{}\n\n",
        inline_code(&section.subject),
        inline_code(&section.words)
    )
}

/// In a code span nothing is a link, a mention or markup.
fn inline_code(text: &str) -> String {
    let ticks = "`".repeat(longest_run_of_backticks(text) + 1);
    format!("{ticks} {} {ticks}", printable(text))
}

fn folded(diff: &str) -> String {
    let shortened = |line: &str| printable(line).chars().take(LONGEST_LINE).collect::<String>() + "\n";
    let mut shown: String = diff.lines().take(MOST_DIFF_LINES).map(shortened).collect();
    let more = diff.lines().count().saturating_sub(MOST_DIFF_LINES);
    if more > 0 {
        shown += &format!("@@ and {} @@\n", counted(more, "more line"));
    }
    let fence = "`".repeat(longest_run_of_backticks(&shown).max(2) + 1);
    format!("<details><summary>Diff</summary>\n\n{fence}diff\n{shown}{fence}\n\n</details>\n\n")
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn section(text: &str, diff: String) -> Section {
        Section {
            needs_a_look: true,
            subject: text.into(),
            words: text.into(),
            diff,
        }
    }

    #[test]
    fn no_text_can_end_its_code_span_or_its_fence() {
        let text = comment("t", &[], vec![section("a`` @all\n# b", " ````\n </details>\n".into())]);
        assert!(text.contains("``` a`` @all\\n# b ```"), "{text}");
        assert!(text.contains("`````diff\n ````\n </details>\n`````\n"), "{text}");
    }

    #[test]
    fn a_long_comment_names_everything_and_says_which_diffs_it_lacks() {
        let sections = (0..100).map(|number| section(&format!("item-{number}"), "+ a line of a diff\n".repeat(500)));
        let text = comment("t", &[], sections.collect());
        assert!(text.len() < 65_000 && text.contains("item-99"));
        assert!(
            text.contains("300 more lines") && text.contains("has no room for 8"),
            "{}",
            &text[text.len() - 200..]
        );
    }
}
