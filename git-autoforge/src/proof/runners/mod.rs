//! The test runners: how each is started, and how its report is read.
//!
//! `script` writes the shell script that runs one set of tests in an export. All that it learns
//! comes back on its standard output, so it works the same in the sandbox and on another machine.
//! `report` reads that output.

mod arguments;
mod cargo;
mod failure;
mod go;
mod junit;
mod records;
mod report;
mod script;
mod shell;
mod suite;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

pub use report::Output;
pub use script::{REPORTERS, script};
use serde::{Deserialize, Serialize};

use super::syntax::{Definition, removable_at};
use super::test_files::{TestPaths, is_javascript};
use super::test_part::Part;
use super::tree::{Files, Tree, extension, inside, join};
use crate::config::Validation;
use crate::git::Repo;
use crate::journal::{Omission, TestOutcome, TestResult};
use crate::model::{CommitId, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    Pytest,
    Unittest,
    Node,
    Jest,
    Vitest,
    Go,
    Cargo,
}

impl Runner {
    fn runs(self, path: &str) -> bool {
        match self {
            Self::Pytest | Self::Unittest => extension(path) == "py",
            Self::Node | Self::Jest | Self::Vitest => is_javascript(path),
            Self::Go => extension(path) == "go",
            Self::Cargo => extension(path) == "rs",
        }
    }

    /// The name of a made-up test, as this runner prints it.
    pub fn example(self) -> &'static str {
        match self {
            Self::Pytest => "tests/test_cart.py::test_refund",
            Self::Unittest => "tests.test_cart.CartTest.test_refund",
            Self::Node | Self::Jest | Self::Vitest => "cart > refunds in full",
            Self::Go => "TestTotal/full_refund",
            Self::Cargo => "cart::tests::refunds_in_full",
        }
    }
}

/// The runners that the settings start on this commit.
pub fn known_runners(repo: &Repo, settings: &Validation, commit: &CommitId) -> Result<Vec<Runner>> {
    let suites = suite::suites(settings, &Tree::at(repo, commit)?);
    Ok(suites.into_iter().map(|suite| suite.runner).collect())
}

/// What is needed of an export to understand a report from it.
pub struct Project<'a> {
    pub files: &'a dyn Files,
    pub paths: &'a TestPaths,
    pub missing_names: &'a HashSet<String>,
    /// Where the export was.
    pub top: String,
}

impl Project<'_> {
    /// The path from the top to a file that a runner in `folder` named.
    fn locate(&self, named: &str, folder: &str) -> String {
        let named = named.trim().trim_start_matches("file://");
        let named = percent_encoding::percent_decode_str(named).decode_utf8_lossy();
        if named.starts_with(['/', '<']) {
            return inside(&self.top, &named).unwrap_or(&named).into();
        }
        let (path, ending) = (join(folder, &named), format!("/{named}"));
        let by_name = || {
            self.files.paths().into_iter().find(|path| path.ends_with(&ending)).map(String::from)
        };
        if self.files.has(&path) { path } else { by_name().unwrap_or(format!("<{named}>")) }
    }
}

/// What the script says before each start of a command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Header {
    method: Method,
    folder: String,
    files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Method {
    Runner(Runner),
    /// `validation.test` on all the files, in the hope of a JUnit report.
    Junit,
    /// `validation.test` on one file, or on this name.
    Alone(Option<String>),
    /// `validation.commands`.
    Commands,
    /// Nothing can run the files, for this reason.
    None(TestOutcome),
    /// Nothing can run the test of this name alone.
    NoName(String),
}

/// One start of a command.
#[derive(Debug)]
struct Attempt {
    header: Header,
    lines: Vec<String>,
    /// `None` if the time ran out.
    status: Option<i32>,
}

impl Attempt {
    /// The outcome of a test that started and did not end.
    fn unfinished(&self) -> TestOutcome {
        if self.status.is_some() { TestOutcome::Killed } else { TestOutcome::TimedOut }
    }
}

/// What one attempt shows.
#[derive(Debug, Default)]
struct Reading {
    results: Vec<TestResult>,
    /// The files that the runner got to.
    started: BTreeSet<String>,
    /// Whether a test ended the runner before it got to the other files.
    was_cut_short: bool,
    omit: BTreeSet<Omission>,
    /// What the runner printed that belongs to no test.
    output: String,
}

impl Reading {
    /// Leaves out the part of a test file that has a compiler's error. `error` has the line and
    /// the column as its second and third groups.
    fn omit_error(
        &mut self,
        project: &Project<'_>,
        path: &str,
        error: &regex::Captures<'_>,
        message: &str,
        tests_in: fn(&str, &dyn Files) -> Vec<Definition>,
    ) {
        let (text, number) = (project.files.text(path).unwrap_or_default(), |group: usize| {
            error[group].parse().unwrap_or(1)
        });
        let Some(bytes) = removable_at(path, &text, number(2), number(3)) else { return };
        let is_in_tests = match Part::of(project.paths, path) {
            Some(Part::Inline) => {
                super::syntax::rust_test_items(&text).iter().any(|it| it.contains(&(bytes.end - 1)))
            }
            part => part.is_some(),
        };
        if !is_in_tests
            || !self
                .omit
                .insert(Omission { path: path.into(), bytes: Some((bytes.start, bytes.end)) })
        {
            return;
        }
        for test in
            tests_in(path, project.files).iter().filter(|it| bytes.contains(&(it.bytes.end - 1)))
        {
            self.results.push(
                TestResult::new(path, &test.name, TestOutcome::NotLoaded).with_output(message),
            );
        }
    }
}
