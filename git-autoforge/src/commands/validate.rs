//! `git autoforge validate`.

use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;

use crate::config::{Config, FILE_NAME, nested};
use crate::git::Repo;
use crate::model::text::{counted, shell_word};
use crate::model::{CommitId, Error, Exit, Result};
use crate::process::interrupt;
use crate::state_dirs::StateDirs;
use crate::ui::{Ui, one_line};
use crate::validate::{CommandOutcome, Validator, base};

const EXAMPLES: &str = "\
Examples:
  git autoforge validate
      Validate HEAD.
  git autoforge validate origin/topic --keep
      Validate another commit, and keep the exports for debugging.
  git -c autoforge.validation.runner='ssh buildbox' autoforge validate
      Run the commands on another machine.";

/// Run the project's validation commands on a clean copy of a commit
///
/// Each of validation.commands starts from an untouched export of the commit, after validation.setup,
/// so uncommitted and ignored files have no effect. The first failure stops the run. The end of its
/// output is shown, and the same command is tried on the commit's base, to tell whether the failure
/// is new.
///
/// The exit status is 0 if all passed, 1 if one failed or timed out, and 4 if one could not
/// finish.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// The commit to validate
    #[arg(default_value = "HEAD")]
    commit: String,

    /// Keep each copy of the commit, with the command's whole output beside it
    #[arg(long)]
    keep: bool,

    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Validated {
    commit: CommitId,
    /// Those that ran, in order.
    commands: Vec<Run>,
    /// After a failure, how the same command does on the base.
    base: Option<BaseRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

#[derive(Serialize)]
struct Run {
    command: String,
    /// Null when it did not run to its end.
    exit_code: Option<i32>,
    timed_out: bool,
    setup_failed: bool,
    seconds: f64,
    /// The end of a failure's output.
    output: Option<String>,
    export: Option<PathBuf>,
}

#[derive(Serialize)]
struct BaseRun {
    branch: String,
    commit: CommitId,
    /// Null when it could not be run.
    fails: Option<bool>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let repo = Repo::discover()?;
    let config = Config::load(&repo)?;
    nested::warn_of_all(&repo);
    let commit = repo.resolve(&args.commit)?.ok_or_else(|| {
        Error::usage(format!("{} is not a commit in this repository", shell_word(&args.commit)))
            .with_next("name a branch, tag or commit; only what is committed can be validated")
    })?;
    let report = validate(&repo, &config, commit, args.keep, (!args.json).then_some(ui), ui)?;
    if args.json {
        ui.json(&report);
    }
    Ok(report.error.map_or(Exit::Done, |error| error.exit))
}

/// Validates a commit that is about to be pushed, and prints the report.
pub fn for_hook(repo: &Repo, config: &Config, commit: &CommitId, ui: &Ui) -> Result<Exit> {
    let report = validate(repo, config, commit.clone(), false, Some(ui), ui)?;
    Ok(report.error.map_or(Exit::Done, |error| error.exit))
}

/// `results` is where each result is printed as it comes, if anywhere.
fn validate(
    repo: &Repo,
    config: &Config,
    commit: CommitId,
    keep: bool,
    results: Option<&Ui>,
    ui: &Ui,
) -> Result<Validated> {
    let mut report = Validated { commit, commands: Vec::new(), base: None, error: None };
    let (commands, progress) = (&config.validation.commands, ui.progress());
    if commands.is_empty() {
        progress.warn("no validation commands are set, so nothing was validated");
        ui.hint(&format!(
            "list them in {FILE_NAME}, under [validation]: commands = [\"make test\"]"
        ));
        return Ok(report);
    }
    interrupt::catch();
    let state_dirs = StateDirs::of(repo)?;
    state_dirs.claim();
    crate::forge::learn_credentials(repo, &config.forge, progress);
    let mut validator = Validator::new(repo, config, &state_dirs, progress)?;
    // Several commands share one set-up, unless each is to keep its own export.
    let shared = (commands.len() > 1 && !keep).then(|| validator.scratch_folder()).transpose()?;
    if let Some(folder) = &shared {
        validator = validator.sharing(folder.path.clone());
    }
    let say = |line: &str| results.into_iter().for_each(|ui| ui.out(line));

    for command in commands {
        progress.stage(&format!("Running {} on {}", quoted(command), report.commit.short()));
        let started = Instant::now();
        let (outcome, export) = if keep {
            validator.run_and_keep(&report.commit, command).map(|(v, export)| (v, Some(export)))?
        } else {
            (validator.run(&report.commit, command)?, None)
        };
        let run = Run::new(command, &outcome, started, export);
        run.lines().iter().for_each(|line| say(line));
        report.commands.push(run);
        report.error = failure(&outcome, command, &report.commit, config, keep);
        let Some(error) = &report.error else { continue };
        if error.exit == Exit::Refused {
            report.base = try_base(repo, &validator, &report.commit, command, ui);
            report.base.iter().for_each(|base| say(&base.sentence(&report.commit)));
        }
        ui.error(error);
        return Ok(report);
    }
    say(&format!("{} passed {}", report.commit.short(), counted(commands.len(), "command")));
    Ok(report)
}

fn failure(
    outcome: &CommandOutcome,
    command: &str,
    commit: &CommitId,
    config: &Config,
    keep: bool,
) -> Option<Error> {
    let (command, commit) = (quoted(command), commit.short());
    let again = format!("git autoforge validate {commit}");
    let mut error = match outcome {
        CommandOutcome::Passed => return None,
        CommandOutcome::Failed { exit_code, in_setup, .. } => {
            let what = if *in_setup { "validation.setup" } else { &command };
            Error::refused(format!("{what} failed on {commit} with exit status {exit_code}"))
        }
        CommandOutcome::TimedOut { .. } => {
            let limit = humantime::format_duration(config.validation.timeout);
            Error::refused(format!(
                "{command} timed out on {commit}: validation.timeout is {limit}"
            ))
        }
        CommandOutcome::Interrupted => Error::unavailable(format!("{command} was interrupted")),
        CommandOutcome::Lost { reason } => {
            Error::unavailable(format!("{command} neither passed nor failed: {reason}"))
        }
    };
    let suggests_keep = error.exit == Exit::Refused && !keep;
    error.next = Some(if suggests_keep { format!("{again} --keep") } else { again });
    Some(error)
}

/// Trouble here is only a warning, since the commit's own failure is reported either way.
fn try_base(
    repo: &Repo,
    validator: &Validator,
    commit: &CommitId,
    command: &str,
    ui: &Ui,
) -> Option<BaseRun> {
    let warn = |error: &Error| ui.progress().warn(&format!("the base was not tried: {error}"));
    let base = base::of(repo, commit).inspect_err(warn).ok()??;
    let stage = format!("Running {} on the base, {}", quoted(command), base.commit.short());
    ui.progress().stage(&stage);
    let fails = match validator.run(&base.commit, command).inspect_err(warn) {
        Ok(CommandOutcome::Passed) => Some(false),
        Ok(CommandOutcome::Failed { .. } | CommandOutcome::TimedOut { .. }) => Some(true),
        Ok(CommandOutcome::Interrupted | CommandOutcome::Lost { .. }) | Err(_) => None,
    };
    Some(BaseRun { branch: base.branch, commit: base.commit, fails })
}

impl Run {
    fn new(
        command: &str,
        outcome: &CommandOutcome,
        started: Instant,
        export: Option<PathBuf>,
    ) -> Self {
        let (exit_code, output) = match outcome {
            CommandOutcome::Passed => (Some(0), None),
            CommandOutcome::Failed { exit_code, tail, .. } => {
                (Some(*exit_code), Some(tail.clone()))
            }
            CommandOutcome::TimedOut { tail } => (None, Some(tail.clone())),
            CommandOutcome::Interrupted | CommandOutcome::Lost { .. } => (None, None),
        };
        Self {
            command: command.into(),
            exit_code,
            timed_out: matches!(outcome, CommandOutcome::TimedOut { .. }),
            setup_failed: matches!(outcome, CommandOutcome::Failed { in_setup: true, .. }),
            seconds: (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0,
            output,
            export,
        }
    }

    fn lines(&self) -> Vec<String> {
        let outcome = match self.exit_code {
            Some(0) => "passed",
            Some(_) => "failed",
            None if self.timed_out => "timed out",
            None => "unfinished",
        };
        let place = if self.setup_failed { ", in the set-up" } else { "" };
        let mut lines =
            vec![format!("{outcome}: {} ({:.1}s{place})", one_line(&self.command), self.seconds)];
        let output = self.output.iter().flat_map(|output| output.lines());
        lines.extend(output.map(|line| format!("  | {line}")));
        lines.extend(self.export.iter().map(|export| format!("  kept in {}", export.display())));
        lines
    }
}

impl BaseRun {
    fn sentence(&self, commit: &CommitId) -> String {
        let base = format!("The base, {} on {},", self.commit.short(), self.branch);
        match self.fails {
            Some(true) => format!("{base} fails it too."),
            Some(false) => format!("{base} passes it: the failure is new in {}.", commit.short()),
            None => format!("{base} could not be tried."),
        }
    }
}

fn quoted(command: &str) -> String {
    format!("`{}`", one_line(command))
}
