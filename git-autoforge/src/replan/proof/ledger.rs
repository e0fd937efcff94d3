//! The tests that the ledger names, run on the candidate and on the code that was reviewed. Pure.

use std::collections::{BTreeSet, HashMap};

use super::{Inputs, MOST_WITH_OUTPUT};
use crate::engine::{Flow, TestResults};
use crate::journal::{CheckedRow, LedgerRow, RowCheck, TestCase, TestOutcome, TestStage};
use crate::model::CommitId;

/// Each costs an export and a `validation.setup`.
const MOST_OLD_COMMITS: usize = 3;

pub(super) struct LedgerTests<'a> {
    inputs: Inputs<'a>,
    /// For each row, the commit of its newest finding, if its tests could be run there.
    wanted: Vec<Option<&'a CommitId>>,
    /// The ones of those that are tested.
    chosen: Vec<&'a CommitId>,
}

impl<'a> LedgerTests<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        let Inputs { plan, comparison, candidate, old_head, .. } = inputs;
        let rounds = plan.reviewed.iter().enumerate();
        let round_of: HashMap<_, _> =
            rounds.flat_map(|(round, it)| it.findings.iter().map(move |id| (id, round))).collect();
        let can_run = plan.may_run_old_code && inputs.state.config.test.is_some();
        let commit_of = |row: &LedgerRow| {
            let commit = &plan.reviewed
                [*row.findings.iter().filter_map(|id| round_of.get(id)).max()?]
            .commit;
            let is_portable = row.tests.iter().any(|name| comparison.portable_names.contains(name));
            (can_run && is_portable && comparison.available.contains(commit)).then_some(commit)
        };
        let wanted: Vec<_> = candidate.ledger.iter().map(commit_of).collect();

        // The old head is exported anyway if it has tests. The others go by their findings.
        let findings_on = |commit: &CommitId| {
            let rows = candidate.ledger.iter().zip(&wanted).filter(|(_, it)| **it == Some(commit));
            rows.map(|(row, _)| row.findings.len()).sum::<usize>()
        };
        let exported = Some(old_head).filter(|_| !comparison.old_tests.is_empty());
        let mut chosen =
            Vec::from_iter(BTreeSet::from_iter(wanted.iter().copied().flatten().chain(exported)));
        chosen.sort_by_cached_key(|it| (Some(*it) != exported, std::cmp::Reverse(findings_on(it))));
        chosen.truncate(MOST_OLD_COMMITS);
        Self { inputs, wanted, chosen }
    }

    pub fn leaves_commits_out(&self) -> bool {
        self.wanted.iter().flatten().any(|commit| !self.chosen.contains(commit))
    }

    /// Each once, and none without a command to run them with.
    fn names(&self) -> BTreeSet<&'a String> {
        let names = self.inputs.candidate.ledger.iter().flat_map(|row| &row.tests);
        names.filter(|_| self.inputs.state.config.test.is_some()).collect()
    }

    fn here(&self, name: &str) -> TestCase {
        self.inputs.state.test_case(None, Some(name))
    }

    fn carried(&self, name: &str) -> TestCase {
        self.inputs.state.test_case(Some(&self.inputs.comparison.own_files), Some(name))
    }

    pub fn on_candidate(&self) -> Option<TestStage> {
        let cases: Vec<_> = self.names().into_iter().map(|name| self.here(name)).collect();
        (!cases.is_empty()).then(|| TestStage {
            overlay: None,
            cases: [self.inputs.made_up_name()].into_iter().chain(cases).collect(),
        })
    }

    /// To share the export in which the old tests run.
    pub fn on_old_head(&self) -> Option<TestStage> {
        Some(self.on_old_commit(self.inputs.old_head)).filter(|stage| !stage.cases.is_empty())
    }

    fn on_old_commit(&self, commit: &CommitId) -> TestStage {
        let comparison = self.inputs.comparison;
        let rows = self.inputs.candidate.ledger.iter().zip(&self.wanted);
        let names = rows.filter(|(_, it)| **it == Some(commit)).flat_map(|(row, _)| &row.tests);
        let names: BTreeSet<_> =
            names.filter(|name| comparison.portable_names.contains(name)).collect();
        let cases = names.into_iter().map(|name| self.carried(name)).collect();
        TestStage { overlay: Some(comparison.own_files.clone()), cases }
    }

    /// The named tests that do not pass on the candidate, for the agent.
    pub fn problems(&self, on_candidate: &TestResults<'_>) -> Vec<String> {
        let cases = self.names().into_iter().map(|name| (name, self.here(name)));
        let describe = |(index, (name, case)): (usize, (&String, TestCase))| {
            let output = if index < MOST_WITH_OUTPUT {
                on_candidate.quoted_output(&case)
            } else {
                String::new()
            };
            format!("the ledger's test {name:?} does not exist or fails on your commit{output}")
        };
        cases.filter(|(_, case)| !on_candidate.passed(case)).enumerate().map(describe).collect()
    }

    /// The named tests have passed on the candidate, which means nothing unless `names_count`.
    pub fn check_rows(&self, names_count: bool) -> Flow<Vec<CheckedRow>> {
        let has_run = names_count && self.inputs.state.config.test.is_some();
        let mut results = HashMap::new();
        for commit in self.chosen.iter().filter(|_| has_run) {
            results.insert(*commit, self.inputs.run(commit, vec![self.on_old_commit(commit)])?);
        }
        let check = |(row, commit): (&LedgerRow, &Option<&CommitId>)| {
            let on_old_code = commit.and_then(|commit| results.get(commit));
            let fails_there = |name: &String| {
                on_old_code.is_some_and(|it| it.outcome(&self.carried(name)) == TestOutcome::Failed)
            };
            let check = match &row.tests[..] {
                names if names.is_empty() || !has_run => RowCheck::Claimed,
                names if names.iter().any(fails_there) => RowCheck::Proven,
                _ => RowCheck::Passing,
            };
            CheckedRow {
                findings: row.findings.clone(),
                disposition: row.disposition.clone(),
                check,
            }
        };
        Ok(self.inputs.candidate.ledger.iter().zip(&self.wanted).map(check).collect())
    }
}
