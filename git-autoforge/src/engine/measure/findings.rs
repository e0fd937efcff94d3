//! The tests that a result names, and what they show about each finding. Pure.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::{Inputs, MOST_WITH_OUTPUT, quoted_output};
use crate::engine::Flow;
use crate::journal::{Basis, Check, CheckedFinding, CheckedRow, TestOutcome, TestResult, TestSet};
use crate::model::CommitId;
use crate::model::text::some_of;
use crate::proof::Results;
use crate::proof::measure::{ONLY_A_STATUS, failure_of, set_of};

/// Each costs an export and a `validation.setup`.
const MOST_OLD_COMMITS: usize = 3;

pub(super) struct NamedTests<'a> {
    inputs: Inputs<'a>,
    pub here: Results,
    on_old_code: HashMap<&'a CommitId, Results>,
}

impl<'a> NamedTests<'a> {
    pub fn on_candidate(inputs: Inputs<'a>) -> Flow<Self> {
        let named = &inputs.comparison.named;
        let files = BTreeSet::from_iter(named.values().flatten().cloned());
        let names = named.keys().filter(|name| !files.contains(*name)).cloned().collect();
        let set = TestSet { names, ..set_of(&inputs.comparison.own, files.into_iter().collect()) };
        let here = inputs.run(&inputs.candidate.head, set)?;
        Ok(Self { inputs, here, on_old_code: HashMap::new() })
    }

    /// What was reported for the files that a name is in, apart from their tests.
    fn file_results(&self, name: &str) -> impl Iterator<Item = &TestResult> {
        let files = self.inputs.comparison.named.get(name).into_iter().flatten();
        files.flat_map(|path| self.here.find(path, "").or(self.here.find(path, path)))
    }

    /// Whether nothing that was run could have told this test from the others.
    fn cannot_be_run(&self, name: &str) -> bool {
        let is_blind = |it: &TestResult| {
            it.outcome == TestOutcome::NoRunner || it.basis == Basis::SharedStatus
        };
        self.file_results(name).chain(self.here.find("", name)).any(is_blind)
    }

    /// The tests that a name means, if they all pass. A group may also have some that are skipped.
    fn passing(&self, name: &str) -> Option<Vec<&TestResult>> {
        let mut tests = self.here.named(name);
        tests.retain(|test| test.outcome != TestOutcome::Skipped);
        let is_complete = self
            .file_results(name)
            .all(|it| !it.name.is_empty() || it.outcome == TestOutcome::Missing)
            || tests.iter().all(|test| test.name == name);
        let pass = !tests.is_empty() && tests.iter().all(|test| test.outcome.is_pass());
        (pass && is_complete && !self.cannot_be_run(name)).then_some(tests)
    }

    /// The named tests that do not pass on the candidate, for the agent.
    pub fn problems(&self) -> Vec<String> {
        let names = self.inputs.comparison.named.keys();
        let names = names.filter(|name| !self.cannot_be_run(name) && self.passing(name).is_none());
        let whose = if self.inputs.job.is_fix() { "the fix's" } else { "the ledger's" };
        let describe = |(index, name): (usize, &String)| {
            let own = self.here.named(name).into_iter().filter(|test| !test.outcome.is_pass());
            let of_file = self
                .file_results(name)
                .find(|it| !it.outcome.is_pass() && it.outcome != TestOutcome::Missing);
            let Some(result) = own.min_by_key(|test| test.outcome).or(of_file) else {
                let reported: Vec<_> =
                    self.here.tests().map(|test| format!("{:?}", test.name)).collect();
                let reported =
                    if reported.is_empty() { "no test".into() } else { some_of(&reported) };
                return format!(
                    "{whose} test {name:?} does not exist on your commit; the runner reported {reported}"
                );
            };
            let output = quoted_output(Some(result).filter(|_| index < MOST_WITH_OUTPUT));
            format!(
                "{whose} test {name:?} does not pass on your commit: it {}{output}",
                result.outcome.describe()
            )
        };
        names.enumerate().map(describe).collect()
    }

    fn names_for(&self, id: &'a String) -> impl Iterator<Item = &'a String> + use<'a> {
        let claims = self.inputs.candidate.claims().filter(move |(ids, _)| ids.contains(id));
        claims.flat_map(|(_, tests)| tests)
    }

    fn tests_for(&self, id: &'a String) -> Vec<&TestResult> {
        self.names_for(id).flat_map(|name| self.passing(name)).flatten().collect()
    }

    /// The findings that a test could prove, each with the commit on which it was made.
    fn provable(&self) -> impl Iterator<Item = (&'a String, &'a CommitId)> {
        let Inputs { plan, comparison, .. } = self.inputs;
        let rounds = plan
            .reviewed
            .iter()
            .filter(|it| plan.may_run_old_code && comparison.available.contains(&it.commit));
        let findings = rounds.flat_map(|round| round.findings.iter().map(|id| (id, &round.commit)));
        findings.filter(|(id, _)| self.tests_for(id).iter().any(|test| test.basis.is_report()))
    }

    /// The reviewed commits that have provable findings: the old head, then those with the most.
    fn commits(&self) -> Vec<&'a CommitId> {
        let all: Vec<_> = self.provable().map(|(_, commit)| commit).collect();
        let mut commits = Vec::from_iter(BTreeSet::from_iter(all.iter().copied()));
        commits.sort_by_key(|it| {
            let count = all.iter().filter(|other| *other == it).count();
            // Of two with as many findings, the one that was reviewed later comes first.
            let round = self.inputs.plan.reviewed.iter().rposition(|round| round.commit == **it);
            (*it != self.inputs.old_head, Reverse((count, round)))
        });
        commits
    }

    pub fn leaves_commits_out(&self) -> bool {
        self.commits().len() > MOST_OLD_COMMITS
    }

    pub fn run_on(&mut self, commit: &'a CommitId) -> Flow {
        let ids = self.provable().filter(|(_, made_on)| *made_on == commit);
        let files: BTreeSet<_> =
            ids.flat_map(|(id, _)| self.tests_for(id)).map(|test| test.path.clone()).collect();
        let set = set_of(&self.inputs.comparison.own, files.into_iter().collect());
        self.on_old_code.insert(commit, self.inputs.run(commit, set)?);
        Ok(())
    }

    pub fn run_on_reviewed_commits(&mut self) -> Flow {
        self.commits().into_iter().take(MOST_OLD_COMMITS).try_for_each(|commit| self.run_on(commit))
    }

    /// Each passing test of a finding, with its failure on the reviewed code or why it proves nothing.
    fn options(&self, id: &'a String) -> Vec<(&TestResult, Result<&TestResult, String>)> {
        let Inputs { job, plan, comparison, .. } = self.inputs;
        let commit = plan
            .reviewed
            .iter()
            .find(|round| round.findings.contains(id))
            .map(|round| &round.commit);
        let failure = |test: &TestResult| match commit {
            _ if !test.basis.is_report() => Err(ONLY_A_STATUS.into()),
            _ if !plan.may_run_old_code => Err("the old code was not run".into()),
            None => Err("the commit on which the finding was made is not known".into()),
            Some(commit) => match self.on_old_code.get(commit) {
                Some(results) if job.is_fix() => failure_of(test, results, self.inputs.base_name()),
                Some(results) => failure_of(test, results, "the reviewed code"),
                None if comparison.available.contains(commit) => {
                    Err("the reviewed commit was not among the three that were tested".into())
                }
                None => Err("the reviewed commit could not be fetched".into()),
            },
        };
        self.tests_for(id).into_iter().map(|test| (test, failure(test))).collect()
    }

    /// One test proves one finding and its repeats.
    pub fn findings(&self) -> Vec<CheckedFinding> {
        let ids = self.inputs.ids;
        let first_of = |id: &'a String| {
            self.inputs
                .plan
                .repeats
                .iter()
                .find(|chain| chain.contains(id))
                .map_or(id, |chain| &chain[0])
        };
        // A finding with few tests that fail chooses first, and of two alike the newer one.
        let mut order: Vec<_> = ids.iter().rev().map(|id| (id, self.options(id))).collect();
        order.sort_by_key(|(_, options)| {
            options.iter().filter(|(_, failure)| failure.is_ok()).count()
        });

        let (mut proved, mut checked) = (HashMap::<(&str, &str), &String>::new(), HashMap::new());
        for (id, options) in order {
            let failures = options.iter().filter_map(|(_, failure)| failure.as_ref().ok().copied());
            let owner = |failure: &TestResult| {
                proved.get(&(failure.path.as_str(), failure.name.as_str())).copied()
            };
            let of_a_repeat = failures
                .clone()
                .find(|it| owner(it).is_some_and(|other| first_of(other) == first_of(id)));
            let proof = of_a_repeat.or(failures.clone().find(|it| owner(it).is_none()));
            let (check, test, reason) = match (proof, failures.clone().next(), options.first()) {
                (Some(test), ..) => (Check::Proven, Some(test), None),
                (None, Some(test), _) => {
                    let other = owner(test).map_or("", String::as_str);
                    (
                        Check::Passing,
                        Some(test),
                        Some(format!("its test proves {other}, and one test proves one finding")),
                    )
                }
                (None, None, Some((test, reason))) => {
                    (Check::Passing, Some(*test), reason.clone().err())
                }
                _ if self.names_for(id).next().is_some() => (
                    Check::Claimed,
                    None,
                    Some("no command is set that can run its test alone".into()),
                ),
                _ => (Check::Claimed, None, Some("no test is named for it".into())),
            };
            if let Some(test) = proof {
                proved.entry((&test.path, &test.name)).or_insert(id);
            }
            checked.insert(
                id,
                CheckedFinding {
                    id: id.clone(),
                    check,
                    test: test.map(|it| it.name.clone()),
                    reason,
                },
            );
        }
        ids.iter().filter_map(|id| checked.remove(id)).collect()
    }

    pub fn rows(&self, findings: &[CheckedFinding]) -> Vec<CheckedRow> {
        let rows = self.inputs.candidate.ledger.iter().map(|row| {
            let own = findings.iter().filter(|finding| row.findings.contains(&finding.id));
            let weakest = own.map(|finding| finding.check).min().filter(|_| !row.tests.is_empty());
            let (findings, disposition) = (row.findings.clone(), row.disposition.clone());
            CheckedRow { findings, disposition, check: weakest.unwrap_or(Check::Claimed) }
        });
        rows.collect()
    }
}
