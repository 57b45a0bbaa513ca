//! Running a step's command with the terminal given back, so that Terraform can ask its own question.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use regex::Regex;

use crate::object::printable;
use crate::secret::SensitiveValues;
use crate::status::{Call, CommandLine};
use crate::terraform::relayed;

/// Of what a failed program has printed. The rest stays in the terminal's own history.
const MOST_LINES: usize = 8;

/// It blocks, so that nothing ends Landfall while Terraform is still writing its state.
pub fn run(title: &str, command: &CommandLine, sensitive: &SensitiveValues) -> Result<String, String> {
    println!("\n$ {}", printable(&command.to_string()));
    for call in &command.calls {
        let ended = run_call(call, command.is_piped_to_bash, sensitive);
        let cause = ended.unwrap_or_else(|error| Some(format!("{} cannot be run: {}", call.program, error.kind())));
        if let Some(cause) = cause {
            return Err(format!("“{title}” did not finish. {cause}"));
        }
    }
    Ok(format!("“{title}” has run."))
}

/// Gives the cause of a failure.
fn run_call(call: &Call, is_piped_to_bash: bool, sensitive: &SensitiveValues) -> io::Result<Option<String>> {
    let mut command = match call.program.as_str() {
        "landfall" => Command::new(std::env::current_exe()?),
        program => Command::new(program),
    };
    command.args(&call.arguments).envs(call.environment.iter().cloned());
    let (errors, errors_writer) = io::pipe()?;
    command.stderr(errors_writer.try_clone()?);
    let mut children = Vec::<Child>::new();
    if is_piped_to_bash {
        let mut writer = command.stdout(Stdio::piped()).spawn()?;
        let script = writer.stdout.take().map_or(Stdio::null(), Stdio::from);
        children.push(writer);
        command = Command::new("bash");
        command.stdin(script).stderr(errors_writer.try_clone()?);
    }
    children.push(command.spawn()?);
    // The pipe ends only when no copy of its other end is left here.
    drop((command, errors_writer));
    let said = relay(errors, sensitive);
    let mut failure = None;
    for mut child in children {
        failure = failure.or(Some(child.wait()?).filter(|status| !status.success()));
    }
    Ok(failure.map(|status| match said.is_empty() {
        true => format!("It was cancelled, or ended with {status}."),
        false => format!("It said:\n{said}"),
    }))
}

/// Shows each line as it comes, and gives those that tell the cause, without colours and frames.
fn relay(errors: impl Read, sensitive: &SensitiveValues) -> String {
    let (mut lines, colour) = (Vec::new(), Regex::new("\x1b\\[[0-9;]*m").ok());
    for line in BufReader::new(errors).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        eprintln!("{}", &*sensitive.make_safe(&line));
        let plain = colour.as_ref().map_or(line.clone(), |it| it.replace_all(&line, ""));
        lines.push(plain.trim_start_matches(['╷', '│', '╵']).trim().to_owned());
    }
    let first_error = lines.iter().position(|line| line.to_lowercase().starts_with("error"));
    let start = first_error.unwrap_or(lines.len().saturating_sub(MOST_LINES));
    relayed(&lines[start..].join("\n"), sensitive)
}
