//! The tests of the base and of the old change, run on the candidate. Pure.

use super::{Inputs, MOST_WITH_OUTPUT, quoted_output};
use crate::engine::Flow;
use crate::journal::{
    Basis, Explanation, OldTestFile, OldTestResult, Omission, TestOutcome, TestSet,
};
use crate::model::text::some_of;
use crate::proof::measure::{kept, set_of};
use crate::proof::{Results, test_names};

pub(super) struct OldTests<'a> {
    inputs: Inputs<'a>,
    set: TestSet,
    pub here: Results,
    on_old_head: Results,
    on_base: Results,
}

impl<'a> OldTests<'a> {
    pub fn on_candidate(inputs: Inputs<'a>) -> Flow<Self> {
        let Inputs { comparison, candidate, plan, .. } = inputs;
        let old = comparison.old_tests.iter().filter(|_| plan.may_run_old_code);
        let set =
            set_of(&comparison.reference, old.chain(&comparison.exposed_tests).cloned().collect());
        let mut here = inputs.run(&candidate.head, set.clone())?;

        // One status cannot say which file failed. So that an explanation does not excuse them
        // all, the others are run again without the files that are explained.
        let (explained, others): (Vec<_>, Vec<_>) = set
            .files
            .iter()
            .cloned()
            .partition(|path| candidate.old_tests.iter().any(|it| it.path == *path));
        let share_a_failure =
            here.all().iter().any(|it| it.basis == Basis::SharedStatus && !it.outcome.is_pass());
        if share_a_failure && !explained.is_empty() {
            let omit = explained.into_iter().map(|path| Omission { path, bytes: None }).collect();
            let without = TestSet { omit, ..set_of(&set.source, others.clone()) };
            here.replace(&others, inputs.run(&candidate.head, without)?);
        }
        Ok(Self { inputs, set, here, on_old_head: Results::default(), on_base: Results::default() })
    }

    fn has_old_tests(&self) -> bool {
        self.inputs.plan.may_run_old_code && !self.inputs.comparison.old_tests.is_empty()
    }

    fn can_run(&self) -> bool {
        self.here.all().iter().any(|result| result.outcome != TestOutcome::NoRunner)
    }

    pub fn run_on_old_head(&mut self) -> Flow {
        if self.has_old_tests() && self.can_run() {
            let set = set_of(&self.set.source, self.inputs.comparison.old_tests.clone());
            self.on_old_head = self.inputs.run(self.inputs.old_head, set)?;
        }
        Ok(())
    }

    /// The base has something to add only about a test that does not pass on the candidate.
    pub fn run_on_base(&mut self) -> Flow {
        let is_settled = |path: &str, name: &str, outcome: TestOutcome| {
            let counts = self.on_old_head.outcome(path, name).is_pass();
            outcome.is_pass()
                || outcome == TestOutcome::NoRunner
                || (counts && self.explanation(path, name).is_none())
        };
        let old = self.on_old_head.tests().map(|it| (&it.path, &it.name));
        let mut all = self.here.all().iter().map(|it| (&it.path, &it.name)).chain(old);
        let are_settled =
            all.all(|(path, name)| is_settled(path, name, self.here.outcome(path, name)));
        if !are_settled {
            self.on_base = self.inputs.run(self.inputs.job.builds_on(), self.set.clone())?;
        }
        Ok(())
    }

    pub fn lacks_a_set_up(&self) -> bool {
        let mut results = self.on_old_head.all().iter().chain(self.on_base.all());
        results.any(|result| result.outcome == TestOutcome::NotSetUp)
    }

    fn explanation(&self, path: &str, name: &str) -> Option<&'a Explanation> {
        let is_named = |wanted: &String| {
            let all = [&self.here, &self.on_old_head, &self.on_base];
            let tests = all.into_iter().flat_map(|results| results.tests_in(path));
            test_names::select(wanted, tests.map(|it| (path, it.name.as_str(), &it.name)))
                .iter()
                .any(|it| *it == name)
        };
        // Where only a file has a result, the names in it cannot be told apart.
        let excuses = |it: &&Explanation| {
            it.tests.is_empty() || name == path || it.tests.iter().any(is_named)
        };
        self.inputs.candidate.old_tests.iter().filter(|it| it.path == path).find(excuses)
    }

    pub fn results(&self) -> Vec<OldTestFile> {
        let Inputs { comparison, plan, .. } = self.inputs;
        let witness =
            if self.has_old_tests() { "the old head or the base" } else { self.inputs.base_name() };
        let mut files = Vec::new();
        for path in &self.set.files {
            let mut file = kept(path, &self.here, &[&self.on_old_head, &self.on_base], witness);
            for test in file.tests.iter_mut().filter(|test| test.result == OldTestResult::Failed) {
                if let Some(explanation) = self.explanation(path, &test.name) {
                    (test.result, test.reason) =
                        (OldTestResult::Explained, Some(explanation.reason.clone()));
                }
            }
            files.push(if file.tests.is_empty() {
                file
            } else {
                OldTestFile::of(file.path, file.tests)
            });
        }
        let not_run = comparison
            .old_tests
            .iter()
            .filter(|path| !plan.may_run_old_code && !self.set.files.contains(path));
        files.extend(not_run.map(|path| OldTestFile {
            reason: Some(
                "its author is not known to have write access; see --include-outsiders".into(),
            ),
            ..OldTestFile::of(path.clone(), Vec::new())
        }));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    /// The failures that have no explanation, for the agent.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for file in self.results() {
            let failed: Vec<_> =
                file.tests.iter().filter(|test| test.result == OldTestResult::Failed).collect();
            // The tests of a file that does not load all have the same cause.
            let cause =
                |name: &str| self.here.of(&file.path, name).map(|it| (it.outcome, &it.output));
            for group in failed.chunk_by(|a, b| cause(&a.name) == cause(&b.name)) {
                let labels: Vec<_> = group.iter().map(|test| file.label(test)).collect();
                let name = &group[0].name;
                let there = if self.on_old_head.outcome(&file.path, name).is_pass() {
                    "the old change"
                } else {
                    self.inputs.base_name()
                };
                let here = self.here.outcome(&file.path, name).describe();
                let output =
                    self.here.of(&file.path, name).filter(|_| problems.len() < MOST_WITH_OUTPUT);
                problems.push(format!(
                    "the old test {} passes on {there} and {here} here; fix the code, or explain it in old_tests{}",
                    some_of(&labels),
                    quoted_output(output)
                ));
            }
        }
        problems
    }

    /// A candidate that passes no test which the old change made pass may do nothing at all.
    pub fn fails_like_the_base(&self) -> bool {
        let is_new = |path: &str, name: &str| {
            let on_base = self.on_base.outcome(path, name);
            !self.on_base.all().is_empty() && !on_base.is_pass() && on_base != TestOutcome::NotSetUp
        };
        let passing = self.on_old_head.tests().filter(|test| test.outcome.is_pass());
        let new = passing.filter(|test| is_new(&test.path, &test.name));
        let here = new.map(|test| self.here.outcome(&test.path, &test.name));
        let mut here = here.filter(|outcome| *outcome != TestOutcome::NotCarried).peekable();
        here.peek().is_some() && here.all(|outcome| !outcome.is_pass())
    }
}
