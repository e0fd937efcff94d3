//! What the agent and the auditor are shown of the old change and of the proof.

use std::collections::BTreeSet;

use serde_json::json;

use crate::engine::{FixSummary, ProofSummary};
use crate::journal::OldTestResult;
use crate::model::Result;
use crate::phase::{ContextFile, JobView};
use crate::proof::select::TestEdits;
use crate::proof::{Change, known_runners, paths_only_in};

/// Anything larger is data, which an agent would not read.
const LARGEST_FILE: usize = 1 << 20;

/// The old change, if the job may see anything of it. Even an outsider's paths are their text.
fn old_change(view: JobView<'_>, file: ContextFile) -> Result<Option<Change>> {
    let plan = &view.transaction.plan;
    let may_see = view.workspace.proves()
        && plan.proof.may_run_old_code
        && view.phase().context.contains(&file);
    let Some(old) = plan.old.as_ref().filter(|_| may_see) else { return Ok(None) };
    Change::read(&view.workspace.repo, &view.job.spec.base, &old.head)
}

/// The files under `old-tests/`, redacted. Of a Rust source file, only its tests are there.
pub(super) fn old_tests(view: JobView<'_>) -> Result<Vec<(String, Vec<u8>)>> {
    let Some(old) = old_change(view, ContextFile::OldTests)? else { return Ok(Vec::new()) };
    let paths = view.workspace.test_paths()?;
    let edits = TestEdits::of(&view.workspace.repo, &paths, &old)?;
    let files = edits.files().filter(|(_, content)| content.len() <= LARGEST_FILE).map(
        |(path, content)| {
            let text = String::from_utf8_lossy(content);
            let redacted = view.workspace.gate.redact(&text);
            let content = if redacted == text { content } else { redacted.as_bytes() };
            (format!("{}/{path}", ContextFile::OldTests.name()), content.to_vec())
        },
    );
    Ok(files.collect())
}

/// The file `old.diff`, redacted.
pub(super) fn old_diff(view: JobView<'_>) -> Result<Option<(String, Vec<u8>)>> {
    let Some(old) = old_change(view, ContextFile::OldDiff)? else { return Ok(None) };
    let patch = view.workspace.repo.patch(&old.start, &old.head)?;
    Ok(Some((
        ContextFile::OldDiff.name().into(),
        view.workspace.gate.redact(&patch).as_bytes().to_vec(),
    )))
}

/// The paths that the old change touches and the work so far does not: one on each line.
pub(super) fn dropped_paths(view: JobView<'_>) -> Result<String> {
    let Some(old) = old_change(view, ContextFile::OldTests)? else { return Ok(String::new()) };
    let head = view.transaction.candidate().map_or(&view.job.spec.start, |it| &it.head);
    let own = Change::read(&view.workspace.repo, &view.job.spec.base, head)?;
    Ok(paths_only_in(&old, own.as_ref()).join("\n"))
}

/// Examples of how a result names a test in this project. With none, no test can be run alone.
pub(super) fn test_name_examples(view: JobView<'_>) -> Result<Vec<&'static str>> {
    let (workspace, settings) = (view.workspace, &view.workspace.config.validation);
    let names_tests = view.job.is_fix() || view.phase().context.contains(&ContextFile::OldTests);
    if !workspace.proves() || !names_tests {
        return Ok(Vec::new());
    }
    let runners = known_runners(&workspace.repo, settings, view.job.builds_on())?;
    let examples: BTreeSet<_> = runners.into_iter().map(|runner| runner.example()).collect();
    let custom = (examples.is_empty() && settings.test.is_some()).then_some("tests/refund.sh");
    Ok(examples.into_iter().chain(custom).collect())
}

/// The text of `proof.json`: the agent's claims beside the results of testing them.
pub(super) fn proof(view: JobView<'_>) -> Option<String> {
    if !view.phase().context.contains(&ContextFile::Proof) {
        return None;
    }
    let Some(ProofSummary { proof, .. }) = ProofSummary::of(view.transaction) else {
        return proof_of_last_fix(view);
    };
    let rows =
        view.transaction.candidate()?.ledger.iter().zip(&proof.ledger).map(|(row, checked)| {
            let mut row = json!(row);
            row["check"] = json!(checked.check);
            row
        });
    let may_see_old = view.transaction.plan.proof.may_run_old_code;
    let old_tests = proof.old_tests.iter().filter(|file| may_see_old || !file.tests.is_empty());
    let document = json!({
        "ledger": rows.collect::<Vec<_>>(),
        "findings": proof.findings,
        "dropped_paths": if may_see_old { &proof.likeness.dropped[..] } else { &[] },
        "fails_every_old_test_that_the_base_fails": proof.fails_like_the_base,
        "copied": proof.likeness.copied,
        "same_code_as": proof.likeness.same_as,
        "new_lines": proof.likeness.new_lines,
        "old_tests": old_tests.collect::<Vec<_>>(),
    });
    Some(format!("{document:#}\n"))
}

/// For a review that follows a fix.
fn proof_of_last_fix(view: JobView<'_>) -> Option<String> {
    let last =
        view.transaction.standing_fixes().next_back().filter(|it| it.number + 1 == view.job.number);
    let fix = FixSummary::of(last?)?;
    let excused = fix.proof.old_tests_that(OldTestResult::Explained).into_iter();
    let remarks = fix.remarks();
    let document = json!({
        "commit": fix.candidate.head,
        "findings": fix.proof.findings,
        "excused_tests": Vec::from_iter(excused.map(|(test, reason)| json!({ "test": test, "reason": reason }))),
        "remarks": Vec::from_iter(remarks),
    });
    Some(format!("{document:#}\n"))
}
