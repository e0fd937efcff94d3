//! Tests that are run on a commit, and what their runner reported.

use serde::{Deserialize, Serialize};

use crate::model::CommitId;

/// One commit's tests, with their helpers, snapshots and runner settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestSource {
    pub commit: CommitId,
    /// The start and the head of a change whose edits to the tests are merged in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<(CommitId, CommitId)>,
    /// The same for two commits whose tests are the same, so that results can be reused.
    pub digest: String,
}

/// The tests for one start of a runner.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestSet {
    pub source: TestSource,
    pub files: Vec<String>,
    /// Names of tests, for a `validation.test` that writes no report in which to look them up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omit: Vec<Omission>,
}

/// Part of a test file that is left out, because it would keep the other tests from running.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Omission {
    pub path: String,
    /// `None` leaves out the whole file.
    pub bytes: Option<(usize, usize)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestReport {
    pub results: Vec<TestResult>,
    /// What to run next, if one test kept others from running.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub again: Option<TestSet>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub path: String,
    /// As the runner prints it. If empty, this is the outcome of the file's unreported tests.
    pub name: String,
    pub outcome: TestOutcome,
    #[serde(default, skip_serializing_if = "Basis::is_report")]
    pub basis: Basis,
    /// The redacted end of a failure's output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// If one name is reported twice in a run, the outcome that comes first here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestOutcome {
    /// An assertion failed, or the code under test raised an error.
    Failed,
    /// It failed outside the code under test, as it does for a missing name or data file.
    Errored,
    NotLoaded,
    TimedOut,
    /// Its runner ended before it did.
    Killed,
    Flaky,
    Passed,
    /// Skipped, ignored, a todo, or expected to fail.
    Skipped,
    /// Its runner did not mention it.
    Missing,
    /// It is inside a source file that this commit does not have.
    NotCarried,
    NoRunner,
    NotSetUp,
}

/// What an outcome was read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    #[default]
    Report,
    /// The exit status of a command that was given this file or name.
    Status,
    /// The exit status of a command that runs all the tests.
    SharedStatus,
}

impl Basis {
    pub fn is_report(&self) -> bool {
        *self == Self::Report
    }
}

impl TestResult {
    pub fn new(path: &str, name: &str, outcome: TestOutcome) -> Self {
        let (path, name) = (path.to_owned(), name.to_owned());
        Self { path, name, outcome, basis: Basis::Report, output: String::new() }
    }

    #[must_use]
    pub fn with_output(self, output: impl Into<String>) -> Self {
        Self { output: if self.outcome.is_pass() { String::new() } else { output.into() }, ..self }
    }
}

impl TestOutcome {
    pub fn is_pass(self) -> bool {
        matches!(self, Self::Passed | Self::Flaky)
    }

    /// Completes "it …". These words are published, which a test's output never is.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Failed => "fails",
            Self::Errored => {
                "fails outside the code under test, as for a missing name, parameter or file"
            }
            Self::NotLoaded => "does not load or compile",
            Self::TimedOut => "timed out",
            Self::Killed => "was cut short, as its runner ended",
            Self::Flaky => "is flaky: it passed only on a second try",
            Self::Passed => "passes",
            Self::Skipped => "is skipped, or expected to fail",
            Self::Missing => "is not in the runner's report",
            Self::NotCarried => "cannot be run, as the source file that it is in is not there",
            Self::NoRunner => "cannot be run, as no command is set that runs it",
            Self::NotSetUp => "could not be run, as validation.setup failed",
        }
    }
}
