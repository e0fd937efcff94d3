//! Compares a candidate with the old change, and runs tests on either.

use std::collections::BTreeSet;
use std::path::Path;

use super::command_run::validator;
use crate::git::objects::Objects;
use crate::journal::{self, Answer, Comparison, Outcome, TestOutcome, TestResult, TestStage};
use crate::model::{CommitId, Error, Result};
use crate::phase::JobView;
use crate::proof::{self, Change};
use crate::ui::Progress;
use crate::validate::{CommandOutcome, Validator};

pub(super) fn compare(view: JobView<'_>, progress: &Progress) -> Result<Comparison> {
    let (repo, plan) = (&view.workspace.repo, &view.transaction.plan);
    let (Some(candidate), Some(old_change)) = (view.job.candidate(), &plan.old) else {
        return Err(Error::usage("there is no replacement to compare with an old change"));
    };
    progress.stage(&format!("comparing {} with {}", candidate.head.short(), old_change.change.url));
    let own = Change::read(repo, &view.job.spec.base, &candidate.head)?
        .ok_or_else(|| Error::refused("the candidate does not descend from the base"))?;
    let old = Change::read(repo, &view.job.spec.base, &old_change.head)?;
    let paths = view.workspace.test_paths()?;
    proof::compare(repo, &paths, (&own, old.as_ref()), candidate, reviewed_commits(view)?)
}

/// A force-push leaves reviewed commits that only the forge has, and perhaps no longer.
fn reviewed_commits(view: JobView<'_>) -> Result<Vec<CommitId>> {
    let (repo, plan) = (&view.workspace.repo, &view.transaction.plan);
    let reviewed = plan.proof.reviewed.iter().map(|it| &it.commit);
    let reviewed = BTreeSet::from_iter(reviewed);
    let is_here = |objects: &Objects, commit: &CommitId| objects.commit(commit.into()).is_ok();
    if let Some(remote) = view.workspace.connection.remote() {
        let objects = Objects::open(repo)?.offline();
        for commit in reviewed.iter().filter(|commit| !is_here(&objects, commit)) {
            // One that is gone only means less evidence.
            let _ = remote.fetch(&[format!(
                "{commit}:{}",
                journal::pin_name(&view.transaction.task, commit)
            )]);
        }
    }
    let objects = Objects::open(repo)?.offline();
    Ok(reviewed.into_iter().filter(|commit| is_here(&objects, commit)).cloned().collect())
}

pub(super) fn start(
    view: JobView<'_>,
    dir: &Path,
    commit: &CommitId,
    stages: &[TestStage],
    progress: &Progress,
) -> Result<()> {
    let workspace = view.workspace;
    let own = view.job.candidate().map(|candidate| &candidate.head);
    let is_old = |commit: &CommitId| Some(commit) != own && *commit != view.job.spec.base;
    let overlays = stages.iter().filter_map(|stage| stage.overlay.as_ref());
    let runs_old_code = is_old(commit) || overlays.map(|it| &it.commit).any(is_old);
    let whose = match commit {
        _ if Some(commit) == own => "the replacement",
        _ if is_old(commit) => "the old code",
        _ => "the base",
    };
    progress.stage(&format!("running tests on {whose}, {}", commit.short()));
    if is_old(commit) {
        journal::pin(&workspace.repo, &view.transaction.task, commit)?;
    }
    // What the old code leaves in a build cache must not reach the replacement's validation.
    let old_code_dirs = workspace.state_dirs.for_old_code();
    let state_dirs = if runs_old_code { &old_code_dirs } else { &workspace.state_dirs };
    Validator::new(&workspace.repo, &workspace.config, state_dirs, progress)?
        .start_tests(dir, commit, stages)
}

/// Waits for the tests. `None` means that they are lost.
pub(super) fn collect(
    view: JobView<'_>,
    dir: &Path,
    commit: &CommitId,
    stages: &[TestStage],
    progress: &Progress,
) -> Result<Option<Answer>> {
    let validator = validator(view.workspace, progress)?;
    let outcome = validator.finish(dir)?;
    let tail = match &outcome {
        CommandOutcome::Lost { reason } => {
            progress.warn(&format!("no answer from the tests: {reason}"));
            return Ok(None);
        }
        CommandOutcome::Interrupted => {
            return Ok(Some(Answer::unsuccessful(Outcome::Interrupted, "interrupted")));
        }
        CommandOutcome::Failed { tail, .. } | CommandOutcome::TimedOut { tail } => tail.as_str(),
        CommandOutcome::Passed => "",
    };
    let mut tests = validator.test_results(dir, &outcome)?;
    if tests.is_empty() {
        let why = format!("validation.setup failed or timed out:\n{tail}");
        return Ok(Some(not_run(view, commit, stages, why)));
    }
    // Only the agent reads output, and only that of its own commit.
    if !is_candidate(view, commit) {
        tests.iter_mut().for_each(|result| result.output.clear());
    }
    Ok(Some(Answer { tests, ..Answer::succeeded("") }))
}

fn is_candidate(view: JobView<'_>, commit: &CommitId) -> bool {
    view.job.candidate().is_some_and(|candidate| candidate.head == *commit)
}

/// Old code that cannot be set up gives no evidence. The candidate has to be tested, so that waits.
pub(super) fn not_run(
    view: JobView<'_>,
    commit: &CommitId,
    stages: &[TestStage],
    why: String,
) -> Answer {
    if is_candidate(view, commit) {
        return Answer::unsuccessful(Outcome::Unavailable, why);
    }
    let tests = stages.iter().flat_map(|stage| &stage.cases).map(|case| TestResult {
        digest: case.digest.clone(),
        outcome: TestOutcome::NotRun,
        output: String::new(),
    });
    Answer { tests: tests.collect(), stderr: why, ..Answer::succeeded("") }
}
