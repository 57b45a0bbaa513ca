//! Results to stdout; progress, warnings and summaries to stderr.

pub(super) mod markdown;

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Failure;
use crate::object::printable;
use crate::secret::{SafeText, SensitiveValues};

/// What no output may show, from the moment that it is known.
static SENSITIVE: LazyLock<RwLock<SensitiveValues>> = LazyLock::new(RwLock::default);

pub(super) fn hide(sensitive: &SensitiveValues) {
    let mut known = SENSITIVE.write().unwrap_or_else(PoisonError::into_inner);
    known.extend(sensitive);
}

pub(super) fn known_values() -> RwLockReadGuard<'static, SensitiveValues> {
    SENSITIVE.read().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn result(text: &str) -> Result<(), Failure> {
    to_stdout(&known_values().make_safe(text))
}

pub(super) fn json(value: serde_json::Value) -> Result<(), Failure> {
    to_stdout(&known_values().safe_json(value))
}

/// HCL or a script.
pub(super) fn code(code: &str) -> Result<(), Failure> {
    to_stdout(&SafeText::of_code(code))
}

pub(super) fn to_stdout(text: &SafeText) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(source) if source.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Write {
            path: "stdout".into(),
            source,
        }),
        // Whoever closed the pipe has read all that they want. The work goes on, and decides the exit code.
        _ => Ok(()),
    }
}

pub(super) fn say(line: impl Display) {
    let line = known_values().make_safe(&line.to_string());
    // Nothing can be done about a closed stderr.
    let _ = io::stderr().write_all(format!("{}\n", printable(&line)).as_bytes());
}

pub(super) fn warning(message: impl Display) {
    say_lines(&format!("warning: {message}"));
}

pub(super) fn error(message: impl Display) {
    say_lines(&format!("error: {message}"));
}

/// A value may span lines, so the whole is masked first.
fn say_lines(text: &str) {
    let text = known_values().make_safe(text);
    text.lines().for_each(say);
}

/// A bar on a terminal, and nothing in a pipe. It vanishes when dropped.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::new(0)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn show(&self, doing: &str, done: usize, total: usize) {
        if self.0.message().is_empty() && !self.0.is_hidden() {
            self.0.enable_steady_tick(Duration::from_millis(100));
        }
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
        self.0
            .set_message(printable(&known_values().make_safe(doing)).into_owned());
    }
}
