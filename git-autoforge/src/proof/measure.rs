//! Compares the results of the same tests on two commits.

use std::collections::BTreeSet;

use serde::Serialize;

use super::select::{TestEdits, reference};
use super::syntax::definitions;
use super::test_names::own_name;
use super::tree::{Files, Tree};
use super::{Change, Results, TestPaths};
use crate::git::Repo;
use crate::journal::{
    OldTest, OldTestFile, OldTestResult, TestOutcome, TestReport, TestResult, TestSet, TestSource,
};
use crate::model::{CommitId, Result};

pub const ONLY_A_STATUS: &str =
    "only an exit status was seen, as the test command writes no report";

pub fn set_of(source: &TestSource, files: Vec<String>) -> TestSet {
    TestSet { source: source.clone(), files, names: Vec::new(), omit: Vec::new() }
}

/// The failure on older code that makes a passing test a proof, or else the reason why it is none.
/// `older_name` says what that code is, as in "the base".
pub fn failure_of<'a>(
    test: &TestResult,
    older: &'a Results,
    older_name: &str,
) -> Result<&'a TestResult, String> {
    let there = older.of(&test.path, &test.name);
    if !test.basis.is_report() || there.is_some_and(|result| !result.basis.is_report()) {
        return Err(ONLY_A_STATUS.into());
    }
    match (test.outcome, older.outcome(&test.path, &test.name), there) {
        (TestOutcome::Flaky, ..) => Err(format!("it {}", test.outcome.describe())),
        (_, TestOutcome::Failed, Some(failure)) => Ok(failure),
        (_, TestOutcome::Passed, _) => Err(format!("it passes on {older_name} too")),
        (_, outcome, _) => Err(format!("on {older_name} it {}", outcome.describe())),
    }
}

/// How a change does on one file of tests. A test counts if it passes on one of the `witnesses`,
/// the commits that the tests come from, which `witness_name` names.
pub fn kept(path: &str, here: &Results, witnesses: &[&Results], witness_name: &str) -> OldTestFile {
    let all = || [here].into_iter().chain(witnesses.iter().copied());
    let mut seen = BTreeSet::new();
    let names = all().flat_map(|results| results.tests_in(path)).map(|test| test.name.as_str());
    let names: Vec<_> = names.filter(|name| seen.insert(*name)).collect();
    // A name that holds a time or a random value differs in each run.
    let are_renamed = here.find(path, "").is_none()
        && here.tests_in(path).all(|test| test.outcome.is_pass())
        && all().all(|results| results.tests_in(path).count() <= here.tests_in(path).count());

    let judge = |name: &str| {
        let outcome = here.outcome(path, name);
        let counts = witnesses.iter().any(|results| results.outcome(path, name).is_pass());
        let it = format!("it {}", outcome.describe());
        let (result, reason) = match outcome {
            TestOutcome::Passed => (OldTestResult::Passed, None),
            TestOutcome::Flaky => (OldTestResult::Flaky, Some(it)),
            TestOutcome::NotCarried | TestOutcome::NoRunner => (OldTestResult::Skipped, Some(it)),
            TestOutcome::Missing if are_renamed && !name.is_empty() => {
                (OldTestResult::Skipped, Some("it has another name here, and passes".into()))
            }
            _ if counts => (OldTestResult::Failed, Some(it)),
            _ => {
                (OldTestResult::Skipped, Some(format!("{it}, and does not pass on {witness_name}")))
            }
        };
        OldTest { name: name.into(), result, reason }
    };
    if names.is_empty() {
        return OldTestFile {
            reason: judge("").reason,
            ..OldTestFile::of(path.into(), Vec::new())
        };
    }
    OldTestFile::of(path.into(), names.into_iter().map(judge).collect())
}

/// A test that a change adds or changes.
#[derive(Debug, Serialize)]
pub struct OwnTest {
    pub path: String,
    pub name: String,
    pub check: OwnCheck,
    pub reason: Option<String>,
    #[serde(skip)]
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OwnCheck {
    Proven,
    Passing,
    Failing,
    Skipped,
}

pub struct Measurement {
    pub tests: Vec<OwnTest>,
    /// The base's files that the change could have silenced.
    pub base_tests: Vec<OldTestFile>,
    /// Their results on the change, with the output of failures.
    pub base_results: Results,
}

/// Measures a change against its start. Each commit is visited once, so that one set-up will do.
pub fn change(
    repo: &Repo,
    paths: &TestPaths,
    change: &Change,
    mut run: impl FnMut(&CommitId, &TestSet) -> Result<TestReport>,
) -> Result<Measurement> {
    let (edits, base) = (TestEdits::of(repo, paths, change)?, reference(&change.start, None));
    let (own, exposed) =
        (set_of(&edits.source(), edits.own()?), set_of(&base, edits.exposed(&base)?));
    let mut on = |commit, set: &TestSet| Results::gather(set.clone(), |set| run(commit, set));
    let (own_here, exposed_here) = (on(&change.head, &own)?, on(&change.head, &exposed)?);
    let (exposed_there, own_there) = (on(&change.start, &exposed)?, on(&change.start, &own)?);

    let (start, head, mut tests) =
        (Tree::at(repo, &change.start)?, Tree::at(repo, &change.head)?, Vec::new());
    for path in &own.files {
        let [before, after] = [&start, &head].map(|tree| sources_in(tree, path));
        for test in own_here.all().iter().filter(|test| test.path == *path) {
            let source = |all: &[(String, String)]| -> Vec<String> {
                let own = all.iter().filter(|(name, _)| name == own_name(&test.name));
                own.map(|(_, source)| source.clone()).collect()
            };
            let is_edited = source(&before) != source(&after)
                || (test.name == *path && start.differs(&head, path));
            // A table or a fixture can change a test whose own text is the same.
            let as_it_was =
                exposed_there.find(path, &test.name).map(|result| result.outcome.is_pass());
            let is_changed = as_it_was != Some(own_there.outcome(path, &test.name).is_pass());
            let is_broken = as_it_was == Some(true)
                && !test.outcome.is_pass()
                && exposed_here.outcome(path, &test.name).is_pass();
            if is_edited || is_changed || is_broken || test.name.is_empty() {
                tests.push(own_test(test, &own_there));
            }
        }
    }
    let kept = |path: &String| kept(path, &exposed_here, &[&exposed_there], "the base");
    Ok(Measurement {
        tests,
        base_tests: exposed.files.iter().map(kept).collect(),
        base_results: exposed_here,
    })
}

/// The name and the text, without white space, of each definition in a file.
fn sources_in(tree: &Tree, path: &str) -> Vec<(String, String)> {
    let text = tree.text(path).unwrap_or_default();
    let all = definitions(path, &text).into_iter();
    all.map(|it| (it.name, text[it.bytes].split_whitespace().collect())).collect()
}

fn own_test(test: &TestResult, on_base: &Results) -> OwnTest {
    use TestOutcome::{Missing, NoRunner, NotCarried, Skipped};
    let it = Some(format!("it {}", test.outcome.describe()));
    let (check, reason) = match failure_of(test, on_base, "the base") {
        _ if matches!(test.outcome, Skipped | Missing | NotCarried | NoRunner) => {
            (OwnCheck::Skipped, it)
        }
        _ if !test.outcome.is_pass() => (OwnCheck::Failing, it),
        Ok(_) => (OwnCheck::Proven, None),
        Err(reason) => (OwnCheck::Passing, Some(reason)),
    };
    let name = if test.name.is_empty() { &test.path } else { &test.name };
    OwnTest {
        path: test.path.clone(),
        name: name.clone(),
        check,
        reason,
        output: test.output.clone(),
    }
}
