//! Gets tests run, each at most once on a commit. Pure.

use std::collections::HashMap;

use super::{Flow, State, digest};
use crate::journal::{Effect, Job, Overlay, TestCase, TestOutcome, TestResult, TestStage};
use crate::model::CommitId;

/// What is known of tests on one commit.
pub struct TestResults<'a>(HashMap<&'a str, &'a TestResult>);

impl<'a> TestResults<'a> {
    /// From all of a job's attempts: a correction changes nothing about other commits.
    fn of(job: &'a Job, commit: &CommitId) -> Self {
        let runs = job.invocations.iter().filter(
            |it| matches!(&it.effect, Effect::Test { commit: tested, .. } if tested == commit),
        );
        let results = runs.filter_map(|it| it.answer.as_ref()).flat_map(|answer| &answer.tests);
        Self(results.map(|result| (result.digest.as_str(), result)).collect())
    }

    pub fn outcome(&self, case: &TestCase) -> TestOutcome {
        self.0.get(case.digest.as_str()).map_or(TestOutcome::NotRun, |result| result.outcome)
    }

    pub fn passed(&self, case: &TestCase) -> bool {
        self.outcome(case) == TestOutcome::Passed
    }

    /// Each line is marked, so that a test cannot print what looks like our own words.
    pub fn quoted_output(&self, case: &TestCase) -> String {
        let output = self.0.get(case.digest.as_str()).map_or("", |result| &result.output);
        output.trim().lines().map(|line| format!("\n  | {line}")).collect()
    }
}

impl<'a> State<'a> {
    /// `argument` is for `validation.test`; with none, the case runs `validation.commands`.
    pub fn test_case(self, overlay: Option<&Overlay>, argument: Option<&str>) -> TestCase {
        let commands: Vec<_> = match argument {
            Some(_) => self.config.test.iter().map(|it| &it.digest).collect(),
            None => self.config.commands.iter().map(|it| &it.digest).collect(),
        };
        let identity = serde_json::json!([commands, overlay.map(|it| &it.digest), argument]);
        let digest = digest(&identity.to_string());
        TestCase { digest, argument: argument.map(String::from), retry: true }
    }

    /// Runs the cases that have no result on this commit yet, all in one export.
    pub fn run_tests(
        self,
        job: &'a Job,
        commit: &CommitId,
        mut stages: Vec<TestStage>,
    ) -> Flow<TestResults<'a>> {
        let known = TestResults::of(job, commit);
        for stage in &mut stages {
            stage.cases.retain(|case| !known.0.contains_key(case.digest.as_str()));
        }
        stages.retain(|stage| !stage.cases.is_empty());
        if !stages.is_empty() {
            let cases = stages.iter().flat_map(|stage| &stage.cases);
            let digest = digest(&cases.map(|case| case.digest.as_str()).collect::<String>());
            self.run_watched(Effect::Test { commit: commit.clone(), stages, digest })?;
        }
        Ok(known)
    }
}
