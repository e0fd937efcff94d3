//! `git autoforge prove`.

use serde::Serialize;

use crate::config::{Config, FILE_NAME, nested};
use crate::git::Repo;
use crate::journal::{OldTestResult, TestReport, TestSet};
use crate::model::text::{counted, shell_word};
use crate::model::{CommitId, Error, Exit, Result};
use crate::process::interrupt;
use crate::proof::measure::{self, Measurement, OwnCheck, OwnTest};
use crate::proof::{Change, Collected, TestPaths, Tester};
use crate::state_dirs::StateDirs;
use crate::target::Target;
use crate::ui::{Progress, Ui, one_line};
use crate::validate::{Validator, base};

const EXAMPLES: &str = "\
Examples:
  git autoforge prove
      Measure the current branch against the commit where it left the default branch.
  git autoforge prove 12
      Measure pull request 12.
  git autoforge prove HEAD --against HEAD~
      Measure the last commit.";

/// Check that a change's tests fail without it, and that it silences no older test
///
/// Each test that the change adds or changes is run on the change, and on the base's code. It is
/// proven if it passes here, and there fails an assertion or raises an error in the code under
/// test. The base's own versions of the tests, helpers and runner settings that the change edits
/// are run on the change too. Use `validate` to run all the other tests.
///
/// No agent is used, and nothing is written. The exit status is 1 if one of the change's tests
/// fails, or one of the base's no longer passes.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// A pull request, or a branch or commit
    #[arg(value_name = "NUMBER|REV", default_value = "HEAD")]
    target: String,

    /// Compare the change with this commit or branch, from where they diverged [default: its base branch]
    #[arg(long, value_name = "REV")]
    against: Option<String>,

    /// Run the code of a pull request whose author has no write access
    #[arg(long)]
    include_outsiders: bool,

    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Proved {
    commit: CommitId,
    base: CommitId,
    tests: Vec<OwnTest>,
    base_tests: Vec<BaseTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

#[derive(Serialize)]
struct BaseTest {
    path: String,
    name: String,
    result: OldTestResult,
    reason: Option<String>,
    #[serde(skip)]
    output: String,
}

/// The change to measure, and the settings to measure it with.
struct Subject {
    repo: Repo,
    config: Config,
    head: CommitId,
    base: Option<CommitId>,
    is_outsiders: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let progress = ui.progress();
    let Subject { repo, mut config, head, base, is_outsiders } = subject(&args, progress)?;
    let base = args.against.as_ref().map(|it| resolve(&repo, it)).transpose()?.or(base);
    let change = base.map(|base| Change::read(&repo, &base, &head)).transpose()?.flatten();
    let change = change.ok_or_else(|| {
        Error::usage(format!(
            "this clone does not have the commit where {} left its base",
            head.short()
        ))
        .with_next(
            "name the base with --against; in a shallow clone, run `git fetch --unshallow` first",
        )
    })?;
    use_guess_if_unset(&repo, &mut config, progress)?;

    interrupt::catch();
    let state_dirs = StateDirs::of(&repo)?;
    state_dirs.claim();
    crate::forge::learn_credentials(&repo, &config.forge, progress);
    let state_dirs = if is_outsiders { state_dirs.for_old_code() } else { state_dirs };
    let paths = TestPaths::new(&config.validation.test_paths)?;
    let validator = Validator::new(&repo, &config, &state_dirs, progress)?;
    let scratch = validator.scratch_folder()?;
    let tester = Tester { validator: validator.sharing(scratch.path.clone()), paths: &paths };
    let measured = measure::change(&repo, &paths, &change, |commit, set| {
        let whose = if *commit == change.head { "the change" } else { "the base" };
        progress.stage(&format!(
            "running {} on {whose}, {}",
            counted(set.files.len(), "test file"),
            commit.short()
        ));
        run_tests(&tester, commit, set)
    });
    drop(scratch);

    let report = Proved::new(&change, measured?);
    if args.json {
        ui.json(&report);
    } else {
        report.lines().iter().for_each(|line| ui.out(line));
    }
    report.error.iter().for_each(|error| ui.error(error));
    Ok(report.error.map_or(Exit::Done, |error| error.exit))
}

fn resolve(repo: &Repo, revision: &str) -> Result<CommitId> {
    repo.resolve(revision)?.ok_or_else(|| {
        Error::usage(format!("{} is not a commit in this repository", shell_word(revision)))
            .with_next(
                "name a pull request, a branch or a commit; only what is committed is measured",
            )
    })
}

fn subject(args: &Args, progress: &Progress) -> Result<Subject> {
    let (repo, target) = (Repo::discover()?, args.target.as_str());
    // A short commit id can be all digits too, but no pull request has so long a number.
    let is_number = target.len() < 7 && target.trim_start_matches('#').parse::<u64>().is_ok();
    if !is_number && crate::forge::parse_change_url(target).is_none() {
        let (config, head) = (Config::load(&repo)?, resolve(&repo, target)?);
        nested::warn_of_all(&repo);
        let base = base::of(&repo, &head)?.map(|base| base.commit);
        return Ok(Subject { repo, config, head, base, is_outsiders: false });
    }
    let (target, connected) = Target::find(repo, "prove", Some(target), None, progress)?;
    let is_outsiders = !crate::replan::may_run_code_of(&connected.workspace, &target)?;
    if is_outsiders && !args.include_outsiders {
        return Err(Error::refused(format!(
            "{} was not run, as its author has no write access",
            target.change.url
        ))
        .with_next(format!(
            "read its code, then: git autoforge prove {} --include-outsiders",
            shell_word(&args.target)
        )));
    }
    let (workspace, base) = (connected.workspace, Some(connected.base.commit));
    Ok(Subject {
        repo: workspace.repo,
        config: workspace.config,
        head: target.head,
        base,
        is_outsiders,
    })
}

/// A project that has not run `init` gets the commands that `init` would write.
fn use_guess_if_unset(repo: &Repo, config: &mut Config, progress: &Progress) -> Result<()> {
    let settings = &mut config.validation;
    if settings.test.is_some() || !settings.commands.is_empty() {
        return Ok(());
    }
    let guess =
        repo.work_tree().map(|top| crate::setup::guess::validation(repo, top)).transpose()?;
    let guess = guess.filter(|guess| !guess.commands.is_empty()).ok_or_else(|| {
        Error::usage("no command is set that runs the tests, and none could be guessed")
            .with_next(format!("set validation.commands or validation.test in {FILE_NAME}"))
    })?;
    progress.warn(&format!(
        "no validation commands are set, so those for {} are guessed",
        guess.tools.join(", ")
    ));
    settings.commands = guess.commands;
    if settings.setup.is_empty() {
        settings.setup = guess.setup;
    }
    Ok(())
}

/// A set-up that fails is tried a second time, as it often needs the network.
fn run_tests(tester: &Tester<'_>, commit: &CommitId, set: &TestSet) -> Result<TestReport> {
    let mut output = String::new();
    for _ in 0..2 {
        let job = tester.validator.scratch_folder()?;
        tester.start(&job.path, commit, set)?;
        match tester.collect(&job.path, commit, set)? {
            Collected::Report(report) => return Ok(report),
            Collected::SetUpFailed(tail) => output = tail,
            Collected::Interrupted => return Err(Error::unavailable("the tests were interrupted")),
            Collected::Lost { reason } => {
                return Err(Error::unavailable(format!("the tests gave no answer: {reason}")));
            }
        }
    }
    Err(Error::unavailable(format!(
        "validation.setup failed twice on {}:\n{output}",
        commit.short()
    ))
    .with_next(format!("git autoforge validate {} --keep", commit.short())))
}

impl Proved {
    fn new(change: &Change, measured: Measurement) -> Self {
        let Measurement { tests, base_tests, base_results } = measured;
        let mut flat = Vec::new();
        for file in base_tests {
            flat.extend(file.entries().into_iter().map(|test| {
                BaseTest {
                    output: base_results
                        .of(&file.path, &test.name)
                        .map(|it| it.output.clone())
                        .unwrap_or_default(),
                    path: file.path.clone(),
                    name: test.name,
                    result: test.result,
                    reason: test.reason,
                }
            }));
        }
        let failing = tests.iter().filter(|test| test.check == OwnCheck::Failing).count();
        let broken = flat.iter().filter(|test| test.result == OldTestResult::Failed).count();
        let problems = [(failing, "of its own"), (broken, "of the base")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        let problems: Vec<_> =
            problems.map(|(count, whose)| format!("{} {whose}", counted(count, "test"))).collect();
        let error = (!problems.is_empty()).then(|| {
            Error::refused(format!(
                "{} does not pass {}",
                change.head.short(),
                problems.join(" and ")
            ))
        });
        Self {
            commit: change.head.clone(),
            base: change.start.clone(),
            tests,
            base_tests: flat,
            error,
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut show = |label: String,
                        path: &str,
                        name: &str,
                        reason: &Option<String>,
                        output: &str| {
            let place = if name.starts_with(path) { String::new() } else { format!("{path}: ") };
            let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
            lines.push(one_line(&format!("{label}: {place}{name}{reason}")));
            let output: Vec<_> = output.lines().collect();
            lines.extend(
                output[output.len().saturating_sub(12)..].iter().map(|line| format!("  | {line}")),
            );
        };
        for test in &self.tests {
            let output = if test.check == OwnCheck::Failing { &test.output } else { "" };
            show(
                format!("{:?}", test.check).to_lowercase(),
                &test.path,
                &test.name,
                &test.reason,
                output,
            );
        }
        for test in self.base_tests.iter().filter(|test| test.result != OldTestResult::Passed) {
            let output = if test.result == OldTestResult::Failed { &test.output } else { "" };
            show(
                format!("base test {}", test.result),
                &test.path,
                &test.name,
                &test.reason,
                output,
            );
        }
        let proven = self.tests.iter().filter(|test| test.check == OwnCheck::Proven).count();
        let (commit, base) = (self.commit.short(), self.base.short());
        lines.push(match self.tests.len() {
            0 => format!("{commit} adds and changes no test since {base}."),
            all => format!(
                "{commit} adds or changes {} since {base}: {proven} proven.",
                counted(all, "test")
            ),
        });
        let passes =
            |test: &&BaseTest| matches!(test.result, OldTestResult::Passed | OldTestResult::Flaky);
        lines.push(match (self.base_tests.iter().filter(passes).count(), self.base_tests.len()) {
            (_, 0) => "It edits nothing that could silence a test of the base.".into(),
            (passed, all) => format!(
                "It could have silenced {} of the base: {passed} passed.",
                counted(all, "test")
            ),
        });
        lines
    }
}
