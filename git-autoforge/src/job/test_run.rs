//! Compares a candidate with the code that it replaces, and runs tests on either.

use std::collections::BTreeSet;
use std::path::Path;

use super::command_run::shared_folder;
use crate::git::objects::Objects;
use crate::journal::{self, Answer, Candidate, Comparison, Likeness, Outcome, TestSet};
use crate::model::{CommitId, Error, Result, ReviewHistory, Round};
use crate::phase::{FixWork, JobView};
use crate::proof::select::{TestEdits, reference};
use crate::proof::{self, Change, Collected, Tester};
use crate::state_dirs::StateDirs;
use crate::ui::Progress;
use crate::validate::Validator;

pub(super) fn compare(view: JobView<'_>, progress: &Progress) -> Result<Comparison> {
    match view.job.candidate().filter(|_| view.job.is_fix()) {
        Some(fix) => compare_fix(view, fix),
        None => compare_replacement(view, progress),
    }
}

/// The tests of the change are run too, because the validation commands may not cover them.
fn compare_fix(view: JobView<'_>, fix: &Candidate) -> Result<Comparison> {
    let (repo, spec, paths) = (&view.workspace.repo, &view.job.spec, view.workspace.test_paths()?);
    let FixWork { own, merged } = FixWork::read(view, &fix.head)?;
    let (edits, change) =
        (TestEdits::of(repo, &paths, &own)?, Change::read(repo, &spec.base, &spec.start)?);
    // A base that has changed some behaviour has changed its tests with it.
    let reference = match &merged {
        Some(base) => reference(base, change.as_ref()),
        None => reference(&spec.start, None),
    };
    let of_change = change.as_ref().map(|it| TestEdits::of(repo, &paths, it)?.own()).transpose()?;
    let exposed = edits.exposed(&reference)?.into_iter().chain(of_change.into_iter().flatten());
    Ok(Comparison {
        own: edits.source(),
        reference,
        old_tests: Vec::new(),
        exposed_tests: BTreeSet::from_iter(exposed).into_iter().collect(),
        named: edits.locate(fix.claims().flat_map(|(_, tests)| tests))?,
        available: vec![spec.start.clone()],
        repeats: repeats_in(&ReviewHistory::from_stored(view.load_context()?.findings).rounds),
        likeness: Likeness::default(),
    })
}

fn compare_replacement(view: JobView<'_>, progress: &Progress) -> Result<Comparison> {
    let (repo, plan, base) = (&view.workspace.repo, &view.transaction.plan, &view.job.spec.base);
    let (Some(candidate), Some(old_change)) = (view.job.candidate(), &plan.old) else {
        return Err(Error::usage("there is no replacement to compare with an old change"));
    };
    progress.stage(&format!("comparing {} with {}", candidate.head.short(), old_change.change.url));
    let own = Change::read(repo, base, &candidate.head)?
        .ok_or_else(|| Error::refused("the candidate does not descend from the base"))?;
    let (old, paths) = (Change::read(repo, base, &old_change.head)?, view.workspace.test_paths()?);
    let edits = TestEdits::of(repo, &paths, &own)?;
    let reference = reference(base, old.as_ref().filter(|_| plan.proof.may_run_old_code));

    let old_tests = old.as_ref().map(|old| TestEdits::of(repo, &paths, old)?.own()).transpose()?;
    let (old_tests, mut exposed_tests) =
        (old_tests.unwrap_or_default(), edits.exposed(&reference)?);
    exposed_tests.retain(|path| !(plan.proof.may_run_old_code && old_tests.contains(path)));
    let available = reviewed_commits(view)?;
    Ok(Comparison {
        own: edits.source(),
        reference,
        old_tests,
        exposed_tests,
        named: edits.locate(candidate.claims().flat_map(|(_, tests)| tests))?,
        repeats: Vec::new(),
        likeness: proof::likeness(
            repo,
            &paths,
            (&own, old.as_ref()),
            &available,
            plan.kept_paths(),
        )?,
        available,
    })
}

/// The ids of each finding that was raised more than once, with those of its repeats.
pub fn repeats_in(rounds: &[Round]) -> Vec<Vec<String>> {
    let chains = crate::triage::chains(rounds).into_iter().filter(|chain| chain.len() > 1);
    chains.map(|chain| chain.into_iter().map(|(_, it)| it.id.clone()).collect()).collect()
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
            // One that is gone proves no finding, and the description says why.
            let _ = remote.fetch(&[format!(
                "{commit}:{}",
                journal::pin_name(&view.transaction.task, commit)
            )]);
        }
    }
    let objects = Objects::open(repo)?.offline();
    Ok(reviewed.into_iter().filter(|commit| is_here(&objects, commit)).cloned().collect())
}

fn is_candidate(view: JobView<'_>, commit: &CommitId) -> bool {
    view.job.candidate().is_some_and(|candidate| candidate.head == *commit)
}

fn with_tester<T>(
    view: JobView<'_>,
    state_dirs: &StateDirs,
    progress: &Progress,
    act: impl FnOnce(Tester<'_>) -> Result<T>,
) -> Result<T> {
    let workspace = view.workspace;
    let validator = Validator::new(&workspace.repo, &workspace.config, state_dirs, progress)?;
    let validator = validator.sharing(shared_folder(workspace, view.transaction));
    act(Tester { validator, paths: &workspace.test_paths()? })
}

pub(super) fn start(
    view: JobView<'_>,
    dir: &Path,
    commit: &CommitId,
    tests: &TestSet,
    progress: &Progress,
) -> Result<()> {
    let workspace = view.workspace;
    let is_old = !is_candidate(view, commit) && commit != view.job.builds_on();
    let whose = match commit {
        _ if is_old => "the old code",
        _ if view.job.is_fix() && is_candidate(view, commit) => "the fix",
        _ if view.job.is_fix() => "the code before the fix",
        _ if is_candidate(view, commit) => "the replacement",
        _ => "the base",
    };
    progress.stage(&format!("running tests on {whose}, {}", commit.short()));
    if is_old {
        journal::pin(&workspace.repo, &view.transaction.task, commit)?;
    }
    // What old code leaves in a build cache must not reach a validation. Nor must what an
    // outsider's tests leave, although keeping them apart costs a second set-up.
    let has_outsiders_tests =
        tests.source.edits.is_some() && view.transaction.options.include_outsiders;
    let old_code_dirs = workspace.state_dirs.for_old_code();
    let state_dirs =
        if is_old || has_outsiders_tests { &old_code_dirs } else { &workspace.state_dirs };
    with_tester(view, state_dirs, progress, |tester| tester.start(dir, commit, tests))
}

/// Waits for the tests. `None` means that they are lost.
pub(super) fn collect(
    view: JobView<'_>,
    dir: &Path,
    commit: &CommitId,
    tests: &TestSet,
    progress: &Progress,
) -> Result<Option<Answer>> {
    let collect = |tester: Tester<'_>| tester.collect(dir, commit, tests);
    Ok(Some(match with_tester(view, &view.workspace.state_dirs, progress, collect)? {
        Collected::Lost { reason } => {
            progress.warn(&format!("no answer from the tests: {reason}"));
            return Ok(None);
        }
        Collected::Interrupted => Answer::unsuccessful(Outcome::Interrupted, "interrupted"),
        Collected::SetUpFailed(tail) => {
            not_run(view, commit, format!("validation.setup failed or timed out:\n{tail}"))
        }
        Collected::Report(mut report) => {
            // Only the agent reads output, and only that of its own commit.
            if !is_candidate(view, commit) {
                report.results.iter_mut().for_each(|result| result.output.clear());
            }
            Answer { report: Some(Box::new(report)), ..Answer::succeeded("") }
        }
    }))
}

/// The candidate has passed its set-up before, so for it the trouble is with this machine.
pub(super) fn not_run(view: JobView<'_>, commit: &CommitId, why: String) -> Answer {
    let outcome = if is_candidate(view, commit) { Outcome::Unavailable } else { Outcome::Failed };
    Answer::unsuccessful(outcome, why)
}
