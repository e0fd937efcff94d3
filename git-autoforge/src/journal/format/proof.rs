//! What was found out about a replacement or a fix after validation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::TestSource;
use crate::model::CommitId;

/// What a replan knows from the start about the code that its replacement is tested against.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofPlan {
    /// False where the old change is an outsider's: its code is then neither run nor shown.
    pub may_run_old_code: bool,
    /// Oldest first.
    pub reviewed: Vec<ReviewedCommit>,
    /// Each list has the ids of one finding and its repeats, which one test may prove together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewedCommit {
    pub commit: CommitId,
    /// The ids of the findings that were made on it.
    pub findings: Vec<String>,
}

/// The agent's reason why old tests need not pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    pub path: String,
    pub reason: String,
    /// If it names none, it excuses every test in the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
}

/// What comparing the candidate's files with the base's and the old change's shows. Nothing is run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// The candidate's tests.
    pub own: TestSource,
    /// The base's tests, with the old change's edits to them.
    pub reference: TestSource,
    /// The reference's files that the old change added or changed.
    pub old_tests: Vec<String>,
    /// The reference's other files that the candidate could have silenced.
    pub exposed_tests: Vec<String>,
    /// For each test that the result names, the candidate's files that may have it.
    pub named: BTreeMap<String, Vec<String>>,
    /// The reviewed commits that are in this clone.
    pub available: Vec<CommitId>,
    /// For a fix, which has no plan of its own: as in [`ProofPlan`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Vec<String>>,
    pub likeness: Likeness,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Likeness {
    /// The candidate's new lines, without tests, comments, generated files, moved and blank lines.
    pub new_lines: usize,
    /// The percentage of those that one version of the old change has too.
    pub copied: Option<u8>,
    /// A reviewed version whose code is the same as the candidate's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<CommitId>,
    pub size: Size,
    /// `None` where a shallow clone does not reach the start of the old change.
    pub old_size: Option<Size>,
    /// The paths that only the old change touches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// The paths that only the candidate touches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub added: u64,
    pub removed: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub old_tests: Vec<OldTestFile>,
    /// Whether the candidate fails every test of the old change that the base fails too.
    pub fails_like_the_base: bool,
    /// One for each row of the ledger.
    pub ledger: Vec<CheckedRow>,
    /// One for each finding.
    pub findings: Vec<CheckedFinding>,
    pub likeness: Likeness,
    pub gaps: Vec<Gap>,
    /// Whether a CI job that nobody can check reported all this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_ci: bool,
}

/// How the candidate does on one file of the reference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldTestFile {
    pub path: String,
    /// That of its worst test.
    pub result: OldTestResult,
    pub reason: Option<String>,
    /// Empty if no runner named any.
    pub tests: Vec<OldTest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldTest {
    pub name: String,
    pub result: OldTestResult,
    /// The agent's explanation, how it fails, or why it does not count.
    pub reason: Option<String>,
}

/// In the order in which a test decides the result of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OldTestResult {
    Failed,
    Explained,
    Passed,
    /// It passed on its second try.
    Flaky,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedRow {
    pub findings: Vec<String>,
    pub disposition: String,
    /// The weakest of its findings' checks.
    pub check: Check,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckedFinding {
    pub id: String,
    pub check: Check,
    /// The test that proves it, or that passes.
    pub test: Option<String>,
    /// Why it is not proven.
    pub reason: Option<String>,
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// Nothing was run.
    Claimed,
    /// Its test passes on the candidate.
    Passing,
    /// Its test passes on the candidate, and fails in the code that was reviewed.
    Proven,
}

/// Why less was measured than could be. It is no free text, since it is published.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    OutsidersCode,
    NoCommonHistory,
    NoTestCommand,
    OnlyExitStatus,
    TooManyOldCommits,
    /// The old head or the base could not be set up, and the user chose to go on.
    NotSetUp,
}

/// A second agent's judgement of the candidate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    pub findings: Vec<AuditedFinding>,
    /// Explanations that do not hold, and what the candidate lacks.
    pub missing: Vec<String>,
    /// Why there is no judgement, if the auditor gave none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
    /// Whether it is unfinished because the user turned it off.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub turned_off: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditedFinding {
    pub finding: String,
    pub resolved: bool,
    pub evidence: String,
}

impl Likeness {
    pub fn is_mostly_copied(&self) -> bool {
        self.new_lines >= 30 && self.copied.is_some_and(|percent| percent >= 90)
    }
}

impl OldTestFile {
    pub fn of(path: String, tests: Vec<OldTest>) -> Self {
        let worst = tests.iter().min_by_key(|test| test.result);
        let (result, reason) = match worst {
            Some(test) if test.result == OldTestResult::Flaky => (OldTestResult::Passed, None),
            Some(test) => (test.result, test.reason.clone()),
            None => (OldTestResult::Skipped, None),
        };
        Self { path, result, reason, tests }
    }

    /// Its tests, or the file as one test if none has a name.
    pub fn entries(&self) -> Vec<OldTest> {
        if !self.tests.is_empty() {
            return self.tests.clone();
        }
        vec![OldTest { name: self.path.clone(), result: self.result, reason: self.reason.clone() }]
    }

    /// A test's name, with this file's path unless the name begins with it.
    pub fn label(&self, test: &OldTest) -> String {
        if test.name.starts_with(&self.path) {
            test.name.clone()
        } else {
            format!("{}: {}", self.path, test.name)
        }
    }
}

impl Proof {
    /// Whether any test was seen to pass on the candidate.
    pub fn has_a_pass(&self) -> bool {
        !self.old_tests_that(OldTestResult::Passed).is_empty()
            || self.findings.iter().any(|finding| finding.check != Check::Claimed)
    }

    /// The label and the reason of each old test with this result.
    pub fn old_tests_that(&self, result: OldTestResult) -> Vec<(String, String)> {
        let tests = self.old_tests.iter().flat_map(|file| {
            let wanted = file.entries().into_iter().filter(|test| test.result == result);
            wanted.map(|test| (file.label(&test), test.reason.unwrap_or_default()))
        });
        tests.collect()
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

impl std::fmt::Display for Check {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::fmt::Display for OldTestResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
