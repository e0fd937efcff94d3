//! The part of an Actions job's log that says why it failed.

use jiff::Timestamp;

const STEP_START: &str = "##[group]Run ";
const GROUP_END: &str = "##[endgroup]";
const ERROR: &str = "##[error]";
const CLEANUP: &str = "Post job cleanup.";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct ActionsStep {
    /// The first line of its script, or its action. `None` outside the workflow's own steps.
    pub command: Option<String>,
    /// Up to its last error, without times and colours.
    pub output: String,
}

/// The steps that reported an error, in order, or else the last step. There can be several,
/// because a step may be allowed to fail, or may run after a failure.
pub fn failing_steps(log: &str) -> Vec<ActionsStep> {
    let (mut failing, mut last) = (Vec::new(), None);
    let (mut step, mut error_end, mut is_in_header) = (ActionsStep::default(), None, false);
    let mut finish = |mut step: ActionsStep, error_end: Option<usize>| match error_end {
        Some(end) => {
            step.output.truncate(end);
            failing.push(step);
        }
        None if step.command.is_some() || last.is_none() => last = Some(step),
        None => {}
    };
    for line in log.lines().map(plain) {
        let command = line.strip_prefix(STEP_START).map(str::to_owned);
        if command.is_some() || line == CLEANUP {
            is_in_header = command.is_some();
            let next = ActionsStep { command, output: String::new() };
            finish(std::mem::replace(&mut step, next), error_end.take());
        } else if line == GROUP_END {
            is_in_header = false;
        // The header repeats the script, and lists the step's environment.
        } else if !is_in_header || line.starts_with(ERROR) {
            step.output += line.strip_prefix("##[group]").unwrap_or(&line);
            step.output.push('\n');
            if line.starts_with(ERROR) {
                error_end = Some(step.output.len());
            }
        }
    }
    finish(step, error_end);
    if failing.is_empty() { last.into_iter().collect() } else { failing }
}

fn plain(line: &str) -> String {
    // A long log is joined from parts, each of which starts with a byte order mark.
    let line = line.trim_start_matches('\u{feff}');
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let text = if first.parse::<Timestamp>().is_ok() { rest } else { line };
    // A progress bar redraws itself after a carriage return.
    let shown = text.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default();
    anstream::adapter::strip_str(shown).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(lines: &[&str]) -> Vec<(String, String)> {
        let log = lines.iter().map(|line| format!("2026-07-08T08:48:20.9036104Z {line}\r\n"));
        let steps = failing_steps(&format!("\u{feff}{}", String::from_iter(log)));
        steps.into_iter().map(|it| (it.command.unwrap_or_default(), it.output)).collect()
    }

    #[test]
    fn only_the_output_of_failing_steps_is_kept() {
        let steps = read(&[
            "##[group]Run make lint",
            "##[endgroup]",
            "##[error]Process completed with exit code 2.",
            "##[group]Run make",
            "##[endgroup]",
            "built",
            "##[group]Run make test",
            "env:",
            "  REGION: north",
            "##[endgroup]",
            "10%\r100%",
            "##[group]cart",
            "\x1b[31mFAILED\x1b[0m total",
            "##[endgroup]",
            "##[error]Process completed with exit code 1.",
            "Cleaning up orphan processes",
        ]);
        let exit = |code| format!("##[error]Process completed with exit code {code}.\n");
        let tests = format!("100%\ncart\nFAILED total\n{}", exit(1));
        assert_eq!(steps, [("make lint".into(), exit(2)), ("make test".into(), tests)]);
    }

    #[test]
    fn without_an_error_the_last_step_is_kept() {
        let lines =
            ["Runner 2", "##[group]Run make", "##[endgroup]", "slow", CLEANUP, "git config"];
        assert_eq!(read(&lines), [("make".into(), "slow\n".into())]);
        assert_eq!(read(&["no steps"]), [(String::new(), "no steps\n".into())]);
    }

    #[test]
    fn an_error_before_the_first_step_is_kept() {
        let error = "##[error]Unable to resolve action";
        assert_eq!(read(&[error]), [(String::new(), format!("{error}\n"))]);
    }
}
