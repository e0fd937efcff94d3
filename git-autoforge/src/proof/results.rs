//! The results of one set of tests on one commit. Pure.

use super::test_names::{parents, select};
use crate::journal::{TestOutcome, TestReport, TestResult, TestSet};

/// Each start takes out what the compiler refused last, and few files need more than three.
const MOST_STARTS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Results(Vec<TestResult>);

impl Results {
    /// Has `run` start the runner, and again for tests that another one kept from running.
    pub fn gather<E>(
        set: TestSet,
        mut run: impl FnMut(&TestSet) -> Result<TestReport, E>,
    ) -> Result<Self, E> {
        let mut results = Self::default();
        let mut next = Some(set).filter(|set| !set.files.is_empty() || !set.names.is_empty());
        for _ in 0..MOST_STARTS {
            let Some(set) = next else { break };
            let report = run(&set)?;
            results.0.retain(|known| !known.name.is_empty() || !set.files.contains(&known.path));
            for result in report.results {
                if results.find(&result.path, &result.name).is_none() {
                    results.0.push(result);
                }
            }
            next = report.again;
        }
        Ok(results)
    }

    /// Gives these files the results of `other`.
    pub fn replace(&mut self, files: &[String], other: Self) {
        self.0.retain(|result| !files.contains(&result.path));
        self.0.extend(other.0);
    }

    pub fn all(&self) -> &[TestResult] {
        &self.0
    }

    /// The tests that were reported by name.
    pub fn tests(&self) -> impl Iterator<Item = &TestResult> {
        self.0.iter().filter(|result| !result.name.is_empty())
    }

    pub fn tests_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a TestResult> {
        self.tests().filter(move |result| result.path == path)
    }

    pub fn find(&self, path: &str, name: &str) -> Option<&TestResult> {
        self.0.iter().find(|result| result.name == name && result.path == path)
    }

    /// The result that decides a test: its own, that of a test around it, or that of its file.
    pub fn of(&self, path: &str, name: &str) -> Option<&TestResult> {
        let own = self.find(path, name);
        let parent = || parents(name).find_map(|parent| self.find(path, parent));
        own.filter(|own| !own.outcome.is_pass())
            .or_else(|| parent().filter(|parent| !parent.outcome.is_pass()))
            .or(own)
            .or_else(|| self.find(path, ""))
    }

    pub fn outcome(&self, path: &str, name: &str) -> TestOutcome {
        self.of(path, name).map_or(TestOutcome::Missing, |result| result.outcome)
    }

    /// The tests that a person or an agent means by this name.
    pub fn named(&self, name: &str) -> Vec<&TestResult> {
        select(name, self.tests().map(|test| (test.path.as_str(), test.name.as_str(), test)))
    }
}
