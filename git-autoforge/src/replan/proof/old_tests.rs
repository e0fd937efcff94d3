//! The old change's tests, run on the candidate. Pure.

use super::{Inputs, MOST_WITH_OUTPUT};
use crate::engine::{Flow, TestResults, digest};
use crate::journal::{OldTest, OldTestResult, Overlay, TestCase, TestOutcome, TestStage};

pub(super) struct OldTests<'a> {
    inputs: Inputs<'a>,
    /// Those that pass on the old head. Only they count.
    counted: Vec<Counted<'a>>,
    skipped: Vec<(&'a str, &'static str)>,
    /// In the order in which they are laid.
    overlays: Vec<Overlay>,
}

struct Counted<'a> {
    path: &'a str,
    /// An index into `overlays`.
    overlay: usize,
    /// Files that are run together share their case.
    case: TestCase,
}

impl<'a> OldTests<'a> {
    /// Finds out which tests count, and whether `validation.test` passes a made-up name there.
    /// `also` runs afterwards in the same export.
    pub fn on_old_head(inputs: Inputs<'a>, also: Option<TestStage>) -> Flow<(Self, bool)> {
        let Inputs { state, comparison, .. } = inputs;
        let mut tests =
            Self { inputs, counted: Vec::new(), skipped: Vec::new(), overlays: Vec::new() };
        if !inputs.plan.may_run_old_code {
            return Ok((
                tests.skip_all("its author has no write access; see --include-outsiders"),
                false,
            ));
        }
        let on_old_head = |cases, also| {
            let stages = [TestStage { overlay: None, cases }].into_iter().chain(also).collect();
            inputs.run(inputs.old_head, stages)
        };
        let alone = |path: &str| state.test_case(None, Some(&argument(path)));
        let mut ignores_names = false;
        if state.config.test.is_some() && !comparison.only_support {
            let cases = comparison.old_tests.iter().map(|path| alone(path));
            let results =
                on_old_head(cases.chain([inputs.made_up_name()]).collect(), also.clone())?;
            ignores_names = results.passed(&inputs.made_up_name());
            if !ignores_names {
                tests.overlays.push(comparison.old_files.clone());
                for path in &comparison.old_tests {
                    match why_skipped(results.outcome(&alone(path))) {
                        Some(why) => tests.skipped.push((path, why)),
                        None => tests.count(path, 0, Some(&argument(path))),
                    }
                }
                return Ok((tests, false));
            }
        }
        if comparison.old_tests.is_empty() || state.config.commands.is_empty() {
            return Ok((tests.skip_all("there is no command to run it with"), ignores_names));
        }
        let together = state.test_case(None, None);
        let tests = match why_skipped(on_old_head(vec![together.clone()], also)?.outcome(&together))
        {
            Some(why) => tests.skip_all(why),
            None => tests.count_together(),
        };
        Ok((tests, ignores_names))
    }

    fn skip_all(mut self, why: &'static str) -> Self {
        self.skipped.extend(self.inputs.comparison.old_tests.iter().map(|path| (&**path, why)));
        self
    }

    fn count(&mut self, path: &'a str, overlay: usize, argument: Option<&str>) {
        let case = self.inputs.state.test_case(self.overlays.get(overlay), argument);
        self.counted.push(Counted { path, overlay, case });
    }

    /// `validation.commands` cannot say which file failed. So that one explanation does not excuse
    /// them all, the others are first run without the explained ones.
    fn count_together(mut self) -> Self {
        let (all, paths) = (&self.inputs.comparison.old_files, &self.inputs.comparison.old_tests);
        let explained: Vec<_> =
            paths.iter().filter(|path| self.explanation(path).is_some()).collect();
        if !explained.is_empty() {
            self.overlays.push(Overlay {
                files: all.files.iter().filter(|path| !explained.contains(path)).cloned().collect(),
                digest: digest(&serde_json::json!([all.digest, explained]).to_string()),
                ..all.clone()
            });
        }
        self.overlays.push(all.clone());
        for path in paths {
            self.count(path, usize::from(explained.contains(&path)), None);
        }
        self
    }

    fn explanation(&self, path: &str) -> Option<&'a String> {
        self.inputs.candidate.old_tests.iter().find(|it| it.path == path).map(|it| &it.reason)
    }

    /// What to run on the candidate, or on the base.
    pub fn stages(&self) -> Vec<TestStage> {
        let stage = |(index, overlay): (usize, &Overlay)| {
            let counted = self.counted.iter().filter(|it| it.overlay == index);
            let mut cases: Vec<_> = counted.map(|it| it.case.clone()).collect();
            cases.dedup();
            TestStage { overlay: Some(overlay.clone()), cases }
        };
        self.overlays.iter().enumerate().map(stage).collect()
    }

    /// The failures that have no explanation, for the agent.
    pub fn problems(&self, on_candidate: &TestResults<'_>) -> Vec<String> {
        let is_unexplained = |it: &&Counted<'_>| {
            !on_candidate.passed(&it.case) && self.explanation(it.path).is_none()
        };
        let failed: Vec<_> = self.counted.iter().filter(is_unexplained).collect();
        let describe = |(index, group): (usize, &[&Counted<'_>])| {
            let paths: Vec<_> = group.iter().map(|it| it.path).collect();
            let what = match &group[0].case.argument {
                Some(_) => {
                    format!("the old test {} passes on the old change and fails here", paths[0])
                }
                None => format!(
                    "validation.commands fail here with the old change's {} in place",
                    paths.join(", ")
                ),
            };
            let output = match on_candidate.outcome(&group[0].case) {
                TestOutcome::TimedOut => " (it timed out)".into(),
                _ if index < MOST_WITH_OUTPUT => on_candidate.quoted_output(&group[0].case),
                _ => String::new(),
            };
            format!("{what}; fix the code, or explain it in old_tests{output}")
        };
        failed.chunk_by(|a, b| a.case == b.case).enumerate().map(describe).collect()
    }

    /// A candidate that passes no test which the base fails may do nothing at all. The base is
    /// tested only if something failed.
    pub fn fails_like_the_base(&self, on_candidate: &TestResults<'_>) -> Flow<bool> {
        if self.counted.iter().all(|it| on_candidate.passed(&it.case)) {
            return Ok(false);
        }
        let on_base = self.inputs.run(&self.inputs.job.spec.base, self.stages())?;
        let base_fails = |it: &&Counted<'_>| {
            !matches!(on_base.outcome(&it.case), TestOutcome::Passed | TestOutcome::NotRun)
        };
        let mut new_behaviour = self.counted.iter().filter(base_fails).peekable();
        Ok(new_behaviour.peek().is_some() && new_behaviour.all(|it| !on_candidate.passed(&it.case)))
    }

    pub fn results(&self, on_candidate: &TestResults<'_>) -> Vec<OldTest> {
        let counted = self.counted.iter().map(|it| match self.explanation(it.path) {
            _ if on_candidate.passed(&it.case) => (it.path, OldTestResult::Passed, None),
            Some(reason) => (it.path, OldTestResult::Explained, Some(reason.as_str())),
            None => (it.path, OldTestResult::Failed, None),
        });
        let skipped =
            self.skipped.iter().map(|&(path, why)| (path, OldTestResult::Skipped, Some(why)));
        let mut results: Vec<_> = counted
            .chain(skipped)
            .map(|(path, result, reason)| OldTest {
                path: path.into(),
                result,
                reason: reason.map(String::from),
            })
            .collect();
        results.sort_by(|a, b| a.path.cmp(&b.path));
        results
    }
}

/// A file's name can look like an option too.
fn argument(path: &str) -> String {
    if path.starts_with(['-', '@', '+', ' ']) { format!("./{path}") } else { path.to_owned() }
}

fn why_skipped(on_old_head: TestOutcome) -> Option<&'static str> {
    match on_old_head {
        TestOutcome::Passed => None,
        TestOutcome::NotRun => Some("the old head could not be set up"),
        _ => Some("it does not pass on the old head"),
    }
}
