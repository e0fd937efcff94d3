//! What was found out about a replacement after validation. All of it needs format version 2.

use serde::{Deserialize, Serialize};

use crate::model::CommitId;

/// What a replan knows from the start about the code that its replacement is tested against.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofPlan {
    /// False where the old change is an outsider's: its code is then neither run nor shown.
    pub may_run_old_code: bool,
    /// Oldest first.
    pub reviewed: Vec<ReviewedCommit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewedCommit {
    pub commit: CommitId,
    /// The ids of the findings that were made on it.
    pub findings: Vec<String>,
}

/// The agent's reason why an old test need not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    pub path: String,
    pub reason: String,
}

/// What comparing the candidate's files with the old change's shows. Nothing is run for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// The old change's test files that get a result each.
    pub old_tests: Vec<String>,
    /// Whether `old_tests` are only support files, which cannot be run one at a time.
    pub only_support: bool,
    /// The old change's test and support files.
    pub old_files: Overlay,
    /// The candidate's.
    pub own_files: Overlay,
    /// The ledger's test names that are in a test file, and so can be carried to another commit.
    pub portable_names: Vec<String>,
    /// The reviewed commits that are in this clone.
    pub available: Vec<CommitId>,
    pub likeness: Likeness,
}

/// Test files of one commit, to be laid over an export of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overlay {
    pub commit: CommitId,
    pub files: Vec<String>,
    /// The other side's own new tests, which would clash with these.
    pub remove: Vec<String>,
    /// Of all the names and contents. Results are kept for as long as it is the same.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Likeness {
    /// The candidate's new lines, without tests, lock and generated files, moved and blank lines.
    pub new_lines: usize,
    /// The percentage of those that one version of the old change has too.
    pub copied: Option<u8>,
    pub size: Size,
    /// `None` where a shallow clone does not reach the start of the old change.
    pub old_size: Option<Size>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub added: u64,
    pub removed: u64,
}

/// Tests that run in one export, after its overlay has been laid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestStage {
    pub overlay: Option<Overlay>,
    pub cases: Vec<TestCase>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    /// Of the command, the overlay and the argument. With the commit, it names a result.
    pub digest: String,
    /// The argument for `validation.test`. With none, `validation.commands` are run.
    pub argument: Option<String>,
    /// Whether a failure is tried a second time.
    pub retry: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub digest: String,
    pub outcome: TestOutcome,
    /// The redacted end of a failure's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestOutcome {
    Passed,
    Failed,
    /// It was not found, or did not import or compile.
    NotLoaded,
    TimedOut,
    /// The export or its set-up failed.
    NotRun,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub old_tests: Vec<OldTest>,
    /// Whether the candidate fails every old test that the base fails too.
    pub fails_like_the_base: bool,
    /// One for each row of the ledger.
    pub ledger: Vec<CheckedRow>,
    pub likeness: Likeness,
    pub gaps: Vec<Gap>,
    /// Whether a CI job that nobody can check reported all this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_ci: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldTest {
    pub path: String,
    pub result: OldTestResult,
    /// The agent's explanation, or why it was skipped.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OldTestResult {
    Passed,
    Failed,
    Explained,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedRow {
    pub findings: Vec<String>,
    pub disposition: String,
    pub check: RowCheck,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RowCheck {
    /// Nothing was run.
    Claimed,
    /// Its tests pass on the candidate, but were not seen to fail on the old code.
    Passing,
    /// Its tests pass on the candidate, and fail on the old code.
    Proven,
}

/// Why there is less evidence than there could be. It is no free text, since it is published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    OutsidersCode,
    NoCommonHistory,
    NoTestCommand,
    TestCommandPassesAnyName,
    TooManyOldCommits,
}

/// A second agent's judgement of the candidate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    pub findings: Vec<AuditedFinding>,
    /// Explanations that do not hold, and what the issue asks and the candidate lacks.
    pub missing: Vec<String>,
    /// Why there is no judgement, if the auditor gave none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditedFinding {
    pub finding: String,
    pub resolved: bool,
    pub evidence: String,
}

impl Likeness {
    pub fn is_copy(&self) -> bool {
        self.new_lines >= 30 && self.copied.is_some_and(|percent| percent >= 90)
    }
}

impl Proof {
    pub fn old_tests_that(&self, result: OldTestResult) -> impl Iterator<Item = &OldTest> {
        self.old_tests.iter().filter(move |test| test.result == result)
    }

    /// The findings that the agent says it has not dealt with.
    pub fn unresolved(&self) -> impl Iterator<Item = &String> {
        let rows = self.ledger.iter().filter(|row| row.disposition == "unresolved");
        rows.flat_map(|row| &row.findings)
    }
}

impl Audit {
    pub fn passed(&self) -> bool {
        self.unfinished.is_none()
            && self.missing.is_empty()
            && self.findings.iter().all(|finding| finding.resolved)
    }
}

impl std::fmt::Display for RowCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
